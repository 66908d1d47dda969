"""Work that moves out of nested loops with early exits, and work that only looks as if it could."""
# case: a=f64(4, 4), b=f64(4, 4), n=4
# case: a=f64(4, 4), b=f64(4, 4), n=0
import numpy as np


def main(a, b, n):
    total = np.zeros((4, 4))
    for i in range(n):
        for j in range(n):
            if j > i:
                break
            total = total + np.tanh(a @ a.T) * (b * i) + np.exp(b)
            if total[0, 0] > 1e6:
                return total
        if i == 1:
            b = b * 0.5
    c, d = a, b
    for i in range(n):
        c, d = d, c
        total = total + c * 2
    return total

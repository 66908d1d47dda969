import numpy as np


def main(n):
    a = np.zeros(6)
    for outer in range(n):
        for i in range(5, 0, -2):
            if (i + outer) % 3 == 0:
                continue
            a[i] += outer
            print(i)
        for j in range(6):
            if a[j] > 4:
                break
            a[j] += 1
    return a

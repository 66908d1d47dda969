"""Lists of lists, a stack of tuples, and a run-time list of objects of two classes and of different closures."""
# case: n=0, x=f64(3)
# case: n=5, x=f64(3)
# types: n=int; x=f64[?]
import numpy as np


class Scale:
    def __init__(self, by):
        self.by = by

    def __call__(self, x):
        return x * self.by


class Shift:
    def __init__(self, by):
        self.by = by

    def __call__(self, x):
        self.by += 1.0
        return x + self.by


def main(n, x):
    table = [[0] * (n + 1) for _ in range(n + 1)]
    for i in range(n + 1):
        for j in range(n + 1):
            table[i][j] = 1 if i == 0 or j == 0 else table[i - 1][j] + table[i][j - 1] / 2
    print(table[-1])

    stack, seen = [(0, n, x)], []
    while stack:
        low, high, carried = stack.pop()
        if high - low > 1:
            middle = (low + high) // 2
            stack.extend([(low, middle, carried * 0.5), (middle, high, carried + 1.0)])
        else:
            seen.append(carried)

    layers = []
    for i in range(n):
        layers.append(Scale(i + 0.5) if i % 2 else Shift(x.copy()))
        layers.append(np.tanh if i > 2 else lambda v, i=i: v - i)
    y = x
    for _ in range(2):
        for layer in layers:
            y = layer(y)
    return np.stack(seen), y, x

"""One loop for each kind of dependence. The test names them by the line of their write."""

import numpy as np


def main(n):
    a, b, m = np.ones(99), np.ones(99), np.ones((9, 9))
    backwards = a[::-1]
    for i in range(n):
        a[i] = a[i] + b[i + 1]  # none: each turn has its own element
    for i in range(1, n):
        a[i] = a[i - 1]  # reads the last turn's
    for i in range(n):
        b[i] = b[i + 2]  # reads before a later turn writes
    for i in range(n):
        a[2 * i] = a[2 * i + 1]  # none: even and odd
    for i in range(n):
        m[i, 0] = m[i + 1, 1]  # none: two columns
    for i in range(n):
        b[0] = b[0] + a[i]  # one element on every turn
    for i in range(n):
        a[i] = backwards[i]  # a view of the same memory
    for i in range(n):
        a[i] = a[i - 1]  # a[-1] is the last element
    for i in range(n):
        m[i, i] = m[i + 1, i + 2]  # none: the axes ask for different distances
    for i in range(n):
        a[int(b[i]) % 3] = 1.0  # an index from data
    return a, b, m

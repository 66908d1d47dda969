# ufunc.at costs what its indices pick: the loop would not end in time if each call went over the array.
# case: n=200000, picks=i64(6, hi=3)
import numpy as np


def main(n, picks):
    counts = np.zeros(10 * n)
    for i in range(n):
        np.add.at(counts, i, 1.0)
    for i in range(0, n, 10):
        np.add.at(counts, picks + i, 0.5)
    grid = np.zeros((2, 3, 3), int)
    np.add.at(grid, (slice(None), picks, picks[::-1]), np.arange(12).reshape(2, 6))
    np.maximum.at(grid, (picks % 2, slice(1, None), picks), np.arange(12).reshape(6, 2))
    return counts.sum(), counts[:12], grid

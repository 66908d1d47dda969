"""Rows, columns and diagonals in loops whose indices are tested once, with buffers that change places."""
# case: m=f64(9, 19), k=i32(9, 19, lo=-50, hi=50), rows=9, stride=2
# case: m=f64(9, 19), k=i32(9, 19, lo=-50, hi=50), rows=9, stride=-2
# case: m=f64(9, 19), k=i32(9, 19, lo=-50, hi=50), rows=9, stride=3
# case: m=f64(9, 19), k=i32(9, 19, lo=-50, hi=50), rows=10, stride=1
import numpy as np


def smooth(new, old, rows):
    for i in range(1, rows - 1):
        for j in range(1, old.shape[1] - 1):
            new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])


def main(m, k, rows, stride):
    u, v = m.copy(), m * 2
    before = u + 0
    for _ in range(3):
        smooth(v, u, rows)
        u, v = v, u
    smooth(u, u, rows)
    smooth(v.T, u.T, 19)
    counts = k.copy()
    largest = counts[0, 0]
    for i in range(rows):
        counts[i, i * stride] += counts[i, 18 - i]
    for i in range(1, rows):
        for j in range(19):
            counts[i, j] += counts[i - 1, j] * 3
            if counts[i, j] > largest:
                largest = counts[i, j]
    return u, v, before, counts, largest

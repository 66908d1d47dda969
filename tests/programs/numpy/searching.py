"""Searching, counting, picking and sets."""
# case: k=i64(12, hi=6), x=f64(3, 4), t=0.25
# case: k=i64(1, hi=6), x=f64(2, 2), t=-9.0

import numpy as np


def main(k, x, t):
    ordered = np.sort(x, axis=None)
    placed = x.copy()
    np.put_along_axis(placed, x.argmax(1, keepdims=True), 0, 1)
    return (
        (np.bincount(k), np.bincount(k, minlength=9), np.bincount(k, k * t), np.bincount(k[:0]), np.bincount([1, 1])),
        (np.searchsorted(ordered, t), ordered.searchsorted(x, side="right"), np.searchsorted([1, 2, 2, 3], k, "right")),
        (np.digitize(x, [-1, 0, 1]), np.digitize(k, [4, 2], True), np.interp(x, [-1, 0, 1], [5, 1, 2])),
        (np.unique(k), np.unique(k, return_counts=True), np.unique(k, True, True), np.isin(k, [1, 3])),
        (np.union1d(k, [9]), np.intersect1d(k, k + 1), np.setdiff1d(k, [0, 1]), np.histogram(x, 3)),
        (
            np.histogram(k, [0, 2, 5]),
            np.histogram(x, 4, (-1, 1)),
            np.lexsort((-k, k % 2)),
            np.argsort(k, kind="stable"),
        ),
        (np.where(x > t), np.argwhere(x > t), np.flatnonzero(k), np.unravel_index(x.argmax(), x.shape)),
        (np.ravel_multi_index((k, k), (6, 7)), np.take(x, [0, 3]), x.take(1, axis=1), np.take(k, 0), x.item(1)),
        (np.take_along_axis(x, x.argsort(0), 0), placed, np.select([x > 1, x < t], [x, -x], 7)),
    )

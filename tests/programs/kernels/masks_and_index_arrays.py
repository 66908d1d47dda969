"""Masks and index arrays on arrays of any layout, with sparse, dense and empty selections."""
# case: x=f64(6, 7, 19), picks=i64(40, lo=-6, hi=6), extra=0
# case: x=f64(6, 7, 19), picks=i64(40, lo=-6, hi=6), extra=1
import numpy as np


def digest(x):
    weights = np.arange(x.size).reshape(x.shape) % 7 + 1
    return x.shape, float((x * weights).sum())


def main(x, picks, extra):
    x = np.floor(x * 4)
    for y in (x, x.T, x[::-1, :, ::2]):
        for bar in (-99, 0, 8, 99):
            mask = y > bar
            print(digest(y[mask]), digest(y[mask[:, :, 0]]), digest(y[mask[:, 0, 0]]), digest(np.argwhere(mask)))
            y[mask] += 1
            y[mask[:, :, 1]] = y[0, 0]
            y[1, mask[0]] = -y[2, mask[0]]
        y[picks, picks[::-1], picks] = picks
        print(digest(y[picks, picks, picks[::-1]]), digest(y.cumsum(1)), digest((y > 0).cumsum(0)))
    print(np.bincount(picks + 6, weights=picks * 0.5, minlength=14), np.bincount(picks[:0], minlength=2))
    print(np.unique(picks, return_inverse=True)[1], np.unique(picks, return_counts=True)[1])
    order = np.argsort(picks, kind="stable")
    order[order] = order[::-1]
    print(order)
    mask = x > 0
    x[mask] = np.arange(mask.sum() + extra)
    return digest(x)

"""Reductions, gathers and joins of arrays whose axes lie in any order in memory."""
# case: x=f32(20, 30, 9), last=8
# case: x=f32(20, 30, 9), last=9
import numpy as np


def digest(x):
    weights = np.arange(x.size).reshape(x.shape) % 7 + 1
    return x.shape, float((x * weights).sum())


def main(x, last):
    x = np.floor(x * 4)
    for y in (x, x.T, x.transpose(1, 0, 2), x[::-1, ::2]):
        print(digest(y.sum(axis=0)), digest(y.max(axis=1)), digest(y.min(axis=(0, 2))), digest(y.sum(axis=(1, 2))))
        print(digest(y[np.array([1, -1])]), digest(y[:, :, np.array([[0, -2], [3, 3]])]))
        print(digest(np.concatenate((y, y[:, :2], y[:, :0]), axis=1)), digest(y[:, :, :3] - y[0, 0, :3]))
    return digest(x[:, :, np.array([0, last])])

"""Lists that change, and tuples of run-time length, serve as shapes, axes and indices."""
# case: n=0, x=f64(2,3,4)
# case: n=2, x=f64(2,3,4)
# case: n=4, x=f64(2,3,4)
import numpy as np


def unfold(x, mode):
    return x.transpose([mode] + [axis for axis in range(x.ndim) if axis != mode]).reshape(x.shape[mode], -1)


def unbroadcast(gradient, shape):
    axes = []
    for axis, size in enumerate(shape):
        if size == 1:
            axes.append(axis)
    return gradient.sum(axis=tuple(axes), keepdims=True)


def main(n, x):
    shape = list(x.shape)
    shape[1] = 1
    column = [1] * x.ndim
    column[n % 3] = -1
    place = [0, 0]
    place[0] += n
    place[1] += 1
    grid = np.zeros((5, 5))
    grid[tuple(place)] = 1
    others = [size for axis, size in enumerate(x.shape) if axis != 1]
    grown = [1, 2]
    alias = grown if n else [3, 4]
    alias[0] = 7
    if n > 1:
        alias.append(5)
    print(len(grown), tuple(grown), np.uint64(0xCBF29CE484222325) >> np.uint64(n))
    summed = x.mean(axis=tuple(range(n)))
    return (
        (x.sum(1).reshape(shape), np.arange(3).reshape(column), np.ones(shape), np.zeros(others), grid),
        (unfold(x, 1), unfold(x, n % 3), unbroadcast(x, (n // 2, 3, 1)), summed, np.arange(np.float32(x[0, 0, 0]), 4)),
    )

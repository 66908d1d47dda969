"""Axes move, and arrays are split, repeated, rolled and padded, also by amounts known only at run time."""
# case: x=i64(2, 3, 4, hi=99), axis=1, n=2
# case: x=i64(4, 1, 2, hi=99), axis=-1, n=5
# types: x=i64[?,?,?]; axis=int; n=int

import numpy as np


def main(x, axis, n):
    m, v = x[0], x[0, 0]
    return (
        (np.moveaxis(x, 0, -1), np.moveaxis(x, axis, 0), np.swapaxes(x, axis, 0), x.mT, np.squeeze(x), x[:1].squeeze()),
        (np.expand_dims(v, (0, axis)), x.ravel("F"), x.transpose((1, 0, 2)), x.reshape([-1, 2]), x[0, 0, 0].reshape(1)),
        (np.flip(x), np.flip(x, axis), np.flipud(m), np.fliplr(m), np.rot90(m, n), np.rot90(m, axis)),
        (np.roll(x, n), np.roll(x, -n, axis), np.roll(x, (1, n), (0, 2)), np.roll(m, 1, (0, 1)), np.roll(v[:0], n)),
        (np.pad(v, n), np.pad(m, (1, n)), np.pad(m, ((0, 1), (n, 0)), constant_values=-1), np.pad(m, [(1, 2)])),
        (np.pad(m, n, "edge"), np.pad(m, n, mode="wrap"), np.pad(m, n, "reflect"), np.pad(m, (n, 1), "symmetric")),
        (np.pad(m, 1, constant_values=((1, 2), (3, 4))), np.pad(v * 0.5, (0, n), constant_values=np.inf)),
        (np.array_split(x, n, axis), np.array_split(v, 3), np.split(v, [1, n]), np.split(v, np.arange(n))),
        (np.split(x, x.shape[0]), np.hsplit(m, 2), np.vsplit(x, 2), np.split(v, (n,))),
        (
            np.repeat(m, n),
            m.repeat(2, axis),
            np.repeat(v, v % 3),
            np.repeat(n, 2),
            np.tile(v, n),
            np.tile(m, (2, 1, n)),
        ),
        (np.concatenate((m, m * 0.5), axis), np.concatenate((m, v), None), np.concatenate(([n], v)), np.stack((n, 1))),
        (np.hstack((v, n)), np.hstack((m, m)), np.vstack((m, v)), np.dstack((m, m)), np.column_stack((v, m.T))),
        (np.append(v, n), np.append(m, m, 0), np.insert(v, 1, n), np.insert(m, -1, v, 0), np.delete(m, 0, 1)),
        (np.delete(v, [0, -1]), np.atleast_2d(v), np.atleast_1d(n), np.broadcast_arrays(v, m), np.shape([n, 1])),
    )

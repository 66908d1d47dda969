"""Keywords and mixed types in the functions that make, join and pad arrays."""
# case: a=f64(2, 6), u=u8(3), big=np.array([2**60 + 1]), bases=np.array([2.0, 3.0, 10.0]), n=-1

import numpy as np


def main(a, u, big, bases, n):
    unsigned = big.astype(np.uint64) + 2
    print(np.concatenate((big, unsigned), dtype=np.int64), np.stack((big, unsigned), dtype=np.int64))
    print(np.pad(u, 1, constant_values=n), np.concatenate((u, 7), axis=None).dtype, np.append(u, 7).dtype)
    print(np.broadcast_shapes((10**6, 1), (10**6,)), len(np.arange(np.uint8(5), np.uint8(2))))
    tall = np.zeros((7, 2))
    np.fill_diagonal(tall, bases, wrap=True)
    return (
        (a.reshape(3, 4, order="F"), np.reshape(a, (n, 3), "F"), np.moveaxis(a[None], (0, 1), (n, 0)), tall),
        (np.logspace(0, 2, 3, base=bases), np.linspace(0, bases, 4, axis=n), np.meshgrid(u, bases, sparse=True)),
        (np.insert(u, [2, 0], [8, 9]), np.rot90(a, n, (1, 0)), np.pad(a, 2, "mean", stat_length=2)),
    )

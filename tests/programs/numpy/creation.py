"""Ranges, grids, diagonals and triangles."""
# case: n=4, k=1, t=0.1, m=i32(3, 4, lo=1)
# case: n=1, k=-2, t=-2.5, m=i32(4, 2, lo=1)
# case: n=0, k=0, t=3.0, m=i32(1, 1, lo=1)

import numpy as np


def main(n, k, t, m):
    filled = m.copy()
    np.fill_diagonal(filled, 0)
    return (
        (np.arange(k, n), np.arange(n, k, -3), np.arange(0, 1, t), np.arange(t, n), np.arange(n, dtype=np.float32)),
        (np.arange(np.int32(n)), np.arange(0, 2, 0.5, dtype=int), np.arange(250, 256 + n, dtype=np.uint8)),
        (np.linspace(0, t, n), np.linspace(k, 5, n, endpoint=False), np.linspace(0, 9, n, dtype=int)),
        (np.linspace(np.float32(t), 1, 3), np.linspace(m[0], 0, 3), np.linspace(0, 1, 5, retstep=True)),
        (np.logspace(0, k, 3), np.zeros(()), np.zeros([n, 2]), np.full((2, 3), [1, 2, 3]), np.full(2, t, np.int8)),
        (np.full(2, True), np.full(n, m[0, 0]), np.full_like(m, t), np.ones_like([t]), np.zeros_like(t)),
        (np.eye(n, k=k), np.eye(n, 3, k, bool), np.identity(n), np.tri(n, 2, k), np.tril(m > 2, k), np.triu(m[0], k)),
        (np.diag(m), np.diag(m, k), np.diag(m[0]), np.diag(m[0], k), m.diagonal(k), np.trace(m, k), filled),
        (np.diagonal(np.stack((m, -m)), 0, 2, 0), np.triu_indices(n, k), np.tril_indices(3), np.indices((2, n))),
        (np.meshgrid(m[0], np.arange(n)), np.meshgrid([1, 2], [t], [3, 4, 5], indexing="ij")),
    )

"""Long rows, reductions in several stages, and products large enough for a library, on strided operands."""
# case: x=f32(3, 140, 130), w=f32(130, 260), rows=i64(50, lo=-140, hi=140)
import numpy as np


def main(x, w, rows):
    products = (x @ w[:, :100], x[0].T @ x[1], x[:, ::-1] @ w[:, ::2], x[0] @ w[:, 0], w[:, 0] @ w)
    sums = ((x * x).sum(), x.max(axis=(0, 2)), (x[:, 1:] - x[:, :-1]).min(axis=1), (x > 0).any(axis=0))
    return products, sums, x[:, rows] + w[:, 3], np.concatenate([x[0], w.T])

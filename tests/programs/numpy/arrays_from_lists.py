"""The element type and the rank of an array follow what a list holds when the program runs."""
# case: n=3, x=f32(4, 2)
# case: n=1, x=f32(4, 2)
# case: n=0, x=f32(4, 2)

import numpy as np


def main(n, x):
    integers = [i * i for i in range(n)]
    mixed = [i if i < 2 else i / 2 for i in range(n)]
    rows = [x[i] for i in range(n)]
    nested = [[i + j for j in range(2)] for i in range(n)]
    total = 0
    for i in range(n):
        total += 0.5
    return (
        (np.array(integers), np.array(mixed), np.array(rows), np.array(nested), np.array([total, 1])),
        (np.array(integers, np.uint8), np.array(rows, float), np.array([(i, i > 0) for i in range(n)])),
        (np.array([x[0], [1, 2]]), np.array([[x[0], x[1]], [x[2], x[3]]]), np.array([]), np.array([[], []])),
        (np.array([x[0, 0], 1]), np.array([x[0, 0], True]), np.array([np.array(n), 2]), np.array([2.7, n], int)),
        (np.array(range(n)), np.array(range(1, 7, 2), float), np.array(n, ndmin=2), np.array([0] * n + [1])),
        (np.sum(integers), np.sum(rows, axis=0), np.mean(mixed + [1]), np.cumsum(integers), np.any(integers)),
        (np.stack(integers + [1]), np.stack(nested + [[5, 6]], axis=1), np.concatenate(nested + [[5]])),
        (np.vstack(rows + [x[0]]), np.hstack(rows + [x[0]]), np.column_stack(rows + [x[0]]), np.concatenate(x)),
        (x[:n].tolist(), x[0].tolist(), np.fromiter(range(n), float)),
    )

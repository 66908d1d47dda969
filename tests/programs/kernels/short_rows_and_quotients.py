"""Sums into short rows, and divisions by constants, which must keep their bits."""
# types: x=f64[?,?,?]
# case: x=f64(6, 5, 3)
# case: x=f64(6, 5, 16)
# case: x=f64(3, 5, 21)
import numpy as np


def main(x):
    totals, largest = np.zeros(x.shape[2]), np.zeros((len(x), x.shape[2]))
    for i in range(2):
        totals += np.sum(x[i:] * x[0], axis=(0, 1))
        largest += np.max(x[:, i:] + i, axis=1)
    values = np.concatenate((x.ravel(), x[0, 0] * 1e-307, [0.0, -0.0, np.inf, 1.7e308, 5e-324]))
    quotients = np.zeros((3, len(values)))
    for i in range(len(values)):
        quotients[0, i], quotients[1, i], quotients[2, i] = values[i] / 9.0, values[i] / -7.0, values[i] / 1000.0
        if i > len(values):  # An exit keeps the loop out of vectors.
            break
    wanted = values / np.array([[9.0], [-7.0], [1000.0]])
    return totals, largest, (quotients.view(np.int64) != wanted.view(np.int64)).sum()

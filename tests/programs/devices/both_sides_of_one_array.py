"""The host and a device take turns at one array, through views, containers and values read before a write."""
# case: x=f32(6, 6), i=2
import numpy as np


def main(x, i):
    y = x + x
    before = y.copy()
    kept = [y, y[1:, ::-1]]
    y[i, 1] = 7.0
    y += y.T
    y[0] = np.sort(y[1])
    y[1:] += y[:-1]
    x[...] = x @ before
    history = []
    for k in range(i + 1):
        history.append(y + before)
        y[k] = 0.0
    return before, kept, np.stack(history), float(y[3, 3]), x

"""Each turn makes a new array."""

import numpy as np


def main(n):
    t = 0.0
    for i in range(n):
        a = np.zeros(2048)
        a[i % 16] = 1.0
        t += a.sum()
    return t

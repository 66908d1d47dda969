"""In a stream, two slots may hold one array."""

import numpy as np


def main(n):
    a = np.zeros(9)
    b = a if n > 2 else np.ones(9)
    for i in range(n):
        a[i + 1] = b[i]
    return a

"""Takes as much of the device as it is told to, or none."""
import numpy as np


def main(n):
    if n == 0:
        return 0.0
    return float(np.ones(n, np.float32).sum())

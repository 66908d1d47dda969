"""A moving average whose state lasts from call to call."""

import numpy as np

level = np.zeros(3, dtype=np.float32)


def main(sample, weight):
    level[:] += weight * (sample - level)
    return level

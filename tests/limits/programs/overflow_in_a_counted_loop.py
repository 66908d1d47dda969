import numpy as np


def main(factor):
    values = np.zeros(40, dtype=np.int64)
    for i in range(40):
        values[i] = i * factor
    return values[39]

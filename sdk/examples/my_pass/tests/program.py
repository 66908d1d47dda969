import numpy as np


def main(n):
    x = np.arange(n) * 0.5
    return x**5 + x**9

import numpy as np


def main(shift):
    x = np.arange(3.0) - shift
    print("before")
    y = np.sqrt(x)
    print("after")
    return y

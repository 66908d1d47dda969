import numpy as np
from my_ops import softshrink


def main(limit):
    return softshrink(np.array([-2.0, -0.25, 0.5, 3.0]), limit)

"""What CPython imports in place of the plugin."""

import numpy as np


def mean(a, b):
    return np.add(a, b) * 0.5


def mix(a, b):
    return np.add(np.multiply(a, 31), b)

"""What CPython imports. graft does not read this file: the plugin claims the name."""

import numpy as np


def softsign(x, scale=1.0):
    return x / (scale + np.abs(x))

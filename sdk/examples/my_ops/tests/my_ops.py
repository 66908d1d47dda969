"""What CPython imports. graft does not read this file: the plugin claims the name."""

import numpy as np


def softshrink(x, limit):
    return x - np.clip(x, -limit, limit)

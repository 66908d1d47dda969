"""That the target is read-only is noticed before that the index is out of range."""
# case: x=f64(3), i=1
# case: x=f64(3), i=7
# types: x=f64[?]; i=int
import numpy as np


def main(x, i):
    view = np.broadcast_to(x, (2, 3))
    view[0, i] = 1.0
    return x

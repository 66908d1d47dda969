"""LinAlgError and AxisError are reported with ValueError, their base."""
# case: which=0, m=f64(2, 3)
# case: which=1, m=f64(2, 3)
# case: which=2, m=f64(2, 3)
# case: which=3, m=f64(2, 3)
# case: which=4, m=f64(2, 3)
# case: which=5, m=f64(2, 3)

import numpy as np
from numpy.linalg import LinAlgError


def main(which, m):
    if which == 0:
        np.linalg.det(m)
    elif which == 1:
        np.linalg.inv(m[0])
    elif which == 2:
        np.linalg.cholesky(-m @ m.T)
    elif which == 3:
        raise np.linalg.LinAlgError("no convergence")
    elif which == 4:
        raise LinAlgError
    np.swapaxes(m, 0, which)

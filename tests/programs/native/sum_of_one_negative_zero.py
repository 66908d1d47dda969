"""A sum starts from +0, also where it has a single element."""
# case: x=f64(3), n=2
import numpy as np


def main(x, n):
    for turn in range(n):
        zeros = -np.abs(x) * (0 * turn)
        print(zeros[:1].sum(), zeros[None].sum(0), zeros[:, None].sum(1) * 2, zeros[:1].max())

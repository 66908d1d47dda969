"""A stencil written element by element: Jacobi sweeps over a plate."""
# case: plate=f64(200, 200), sweeps=50
import numpy as np


def main(plate, sweeps):
    old, new = plate.copy(), plate.copy()
    for _ in range(sweeps):
        for i in range(1, old.shape[0] - 1):
            for j in range(1, old.shape[1] - 1):
                new[i, j] = 0.25 * (old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1])
        old, new = new, old
    return np.abs(old).sum()

"""Complex systems of several panels, and a singular one."""
# types: a=f64[?,?]
# case: a=f64(53, 53)
# case: a=f64(3, 3)
import numpy as np


def main(a):
    z = a + 1j * a[::-1].T
    try:
        np.linalg.inv(np.array([[1, 1j], [1j, -1]]) * len(a))
    except np.linalg.LinAlgError as error:
        print(error)
    solutions = np.linalg.solve(z, z[:, :19] * z[:, :1]), np.linalg.solve(z.T, a[0]), np.linalg.inv(z)[0]
    return [(x.real, x.imag) for x in solutions]

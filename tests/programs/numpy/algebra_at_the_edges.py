"""Infinities, long sums, stacks of matrices and writable results in products and numpy.linalg."""
# case: m=np.array([[np.inf, 1.0], [1.0, 2.0]]), stack=f64(2, 3, 3), n=6000

import numpy as np


def main(m, stack, n):
    print(np.linalg.matrix_power(m, 2), np.linalg.inv(m), np.linalg.det(m), np.linalg.slogdet(np.eye(3)))
    print(np.linalg.det(np.arange(1.0, 10.0).reshape(3, 3) * m[0, 1]))
    halves = np.full(n, 0.1, np.float16)
    print(np.convolve(halves, np.ones_like(halves), "valid"), np.einsum("i,i,i", halves, halves, halves))
    for dtype in (np.float32, np.float64):
        tenths = np.full(10 * n, 0.1, dtype)
        error = np.correlate(tenths, np.ones_like(tenths))[0] / (float(tenths[0]) * len(tenths)) - 1
        print(abs(error) < 300 * np.finfo(dtype).eps)
    solved = np.linalg.solve(stack, stack[0, 0]), np.linalg.det(stack), np.linalg.cholesky(stack @ stack.mT, upper=True)
    np.einsum("bii->bi", stack)[:] = 0
    norms = tuple(np.linalg.norm(stack, order, (1, 2)) for order in (2, -2, "nuc"))
    return solved, norms, stack, np.cross(stack[0], stack[1], axis=0)

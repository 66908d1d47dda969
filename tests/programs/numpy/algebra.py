"""Products, einsum, convolution and numpy.linalg."""
# case: a=f64(3, 3), b=f32(3, 5), t=f32(2, 3, 5), v=f64(3), n=3
# case: a=f64(6, 6), b=f32(6, 2), t=f32(1, 6, 2), v=f64(6), n=-1

import numpy as np


def main(a, b, t, v, n):
    return (
        (np.dot(b, 2.0), np.dot(v, t), np.dot(a, t), np.dot(t, b.T), np.inner(b, t), np.vdot(b, b), np.outer(b, n)),
        (np.tensordot(t, b), np.tensordot(a, t, (0, 1)), np.kron(a, v), np.cross(a[:, :3], v[:3]), np.polyval(v, b)),
        (np.einsum("ij,jk->ik", a, b), np.einsum("ii", a), np.einsum("ii->i", a), np.einsum("ji", b)),
        (np.einsum("bij,bkj->bik", t, t), np.einsum("i,ij,j", v, a, v), np.einsum("...j,...j->...", t, b)),
        (np.einsum("i,j", v, b[0]), np.einsum("bij->j", t), np.einsum("bij,ij->", t, b), np.einsum("ij,ij->i", b, b)),
        (np.convolve(v, b[0]), np.convolve(v, b[0], "same"), np.convolve(b[0], v, "valid"), np.correlate(v, b[0])),
        (np.correlate(v, b[0], "same"), np.correlate(b[0], v, "full"), np.linalg.norm([3, 4])),
        (np.linalg.norm(v, 1), np.linalg.norm(v, np.inf), np.linalg.norm(b, 2, 1), np.linalg.norm(v, n)),
        (np.linalg.norm(b, "fro"), np.linalg.norm(b, 1), np.linalg.norm(t, axis=(1, 2)), np.linalg.norm(t)),
        (np.linalg.solve(a, v), np.linalg.solve(a, b), np.linalg.inv(a), np.linalg.det(a), np.linalg.slogdet(a)),
        (np.linalg.cholesky(a @ a.T), np.linalg.matrix_power(a, n), np.linalg.inv(np.triu(b[:2, :2]))),
    )

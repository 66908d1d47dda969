"""Products too large to be inlined: transposed, reversed, batched, with vectors, and with work fused in."""
# case: a=f32(70, 45), b=f32(45, 83), c=f32(3, 45, 20)
import numpy as np


def digest(x):
    weights = np.arange(x.size).reshape(x.shape) % 7 + 1
    return x.shape, float((x * weights).sum())


def main(a, b, c):
    a, b, c = np.floor(a * 2), np.floor(b * 2), np.floor(c * 2)
    print(digest(a @ b), digest(b.T @ a.T), digest(a[::-1] @ b[:, ::2]), digest(a.T @ a))
    print(digest(a @ c), digest(c.transpose(0, 2, 1) @ b), digest(c.transpose(0, 2, 1) @ c))
    print(digest(a @ b[:, 0]), digest(a[0] @ b), digest(b.T @ a[0]), digest(a[:, :3] @ b[:3, :3]))
    print(digest(np.maximum(a @ b + b[0], 0)), digest(a @ b + a[:, :1]), digest(a[:, :0] @ b[:0] + b[1]))
    return digest(np.minimum(np.maximum(a.astype(np.float64) @ b.astype(np.float64), -3.0), 6.0))

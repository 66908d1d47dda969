"""Gradient descent, with weights updated in place."""
import numpy as np


def main(n):
    x = np.sin(np.arange(48, dtype=np.float32)).reshape(8, 6)
    a, b = x.T @ x / 16, x[:6, :2].copy()
    for _ in range(n):
        hidden = np.tanh(x @ a)
        error = hidden @ b - x[:, 4:]
        back = (error @ b.T) * (1 - hidden * hidden)
        b -= 0.01 * (hidden.T @ error)
        a -= 0.01 * (x.T @ back)
    return float((a @ b).sum())

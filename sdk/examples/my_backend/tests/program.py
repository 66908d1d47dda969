import numpy as np


def main(n):
    x = np.arange(n * 3, dtype=np.float32).reshape(n, 3) / 10
    for _ in range(n):
        x = np.tanh(x @ x.T @ x) - 0.5
    return x

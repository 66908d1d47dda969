"""Slices of one array, read and assigned in each turn."""
import numpy as np


def main(n):
    u = np.sin(np.arange(100.0)).reshape(10, 10).copy()
    for _ in range(n):
        u[1:-1, 1:-1] = 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return float(u.sum())

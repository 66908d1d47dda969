"""A fused expm1 keeps the digits of tiny arguments, the sign of zero, and its range up to overflow."""
# case: n=2
import numpy as np


def main(n):
    x = np.array([0.0, -0.0, 1e-30, -1e-9, 0.3, -0.7, 5.0, -20.0, -800.0, 88.5, 709.5, 710.0, np.inf, -np.inf, np.nan])
    wide, narrow = x, x.astype(np.float32)
    for i in range(n):
        wide, narrow = np.expm1(x * i), np.expm1((x * i).astype(np.float32))
    return np.log(np.abs(wide)), np.log(np.abs(narrow)), np.signbit(wide[:-1]), np.signbit(narrow[:-1])

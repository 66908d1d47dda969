"""Inline sine, cosine and log1p in every quadrant, near their zeros, and on huge and special arguments."""
# case: x=np.array([0.0, -0.0, 1e-30, 0.7, 1.5707963267948966, 3.141592653589793, -2.5, 4.0, 5.5, 710.0, 1e6, 1e22, np.inf, np.nan, -1.0]), turns=2
# case: x=np.array([0.0, -0.0, 1e-30, 0.7, 1.5707963267948966, 3.141592653589793, -2.5, 4.0, 5.5, 710.0, 1e6, 1e22, np.inf, np.nan, -1.0], 'float32'), turns=2
import numpy as np


def main(x, turns):
    for turn in range(turns):
        x = -x if turn else x
        sine, cosine, logarithm = np.sin(x), np.cos(x), np.log1p(x)
        for i in range(x.shape[0]):
            print(f"{sine[i]:.4g} {cosine[i]:.4g} {logarithm[i]:.4g}")
    return np.sin(x), np.cos(x)

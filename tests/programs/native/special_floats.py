"""Inline exp, log, tanh, extremes and casts on NaN, infinities, zeros and the ends of the range."""
# case: x=np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-310, 1e-40, 88.0, -100.0, 1.5, -2.5, 1e-9, 3.0]), turns=2
# case: x=np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-45, 1e-40, 88.0, -100.0, 1.5, -2.5, 1e-9, 3.0], 'float32'), turns=2
import numpy as np


def main(x, turns):
    y = x
    for turn in range(turns):
        y = y * 1 if turn else y
        grown, logged, squashed = np.exp(y), np.log(y), np.tanh(y)
        for i in range(y.shape[0]):
            print(f"{grown[i]:.2g} {logged[i]:.4g} {squashed[i]:.4g}")
        print(np.maximum(y, 1), np.sign(y), y % 2, y // 2)
        print(y.max(), y[1:].max(), y[1:].min(), y.argmax(), y[1:].argmin(), y[::-1].argmin(), y[3:].argmax())
    return y

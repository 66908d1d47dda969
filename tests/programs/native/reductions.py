"""Reductions in a loop over each set of axes, with rows that are short, long, odd and of a run-time length."""
# case: x=f32(3, 5, 7), turns=2
# case: x=f64(2, 1, 67), turns=2
# case: x=f32(9, 4, 5000), turns=2
# case: x=i32(4, 3, 19, lo=-5, hi=5), turns=2
import numpy as np


def main(x, turns):
    results = []
    for turn in range(turns):
        y = x + turn
        results.append((y * y).sum() * 1.0)
        results.append(float(np.abs(y).sum(axis=0).max()))
        results.append(float((np.abs(y) + 1).sum(axis=(0, 2)).min()))
        results.append(float((y - 1).max(axis=1).sum() + (y * 2).argmin(axis=2).sum()))
        weights = np.exp(y - y.max(axis=2, keepdims=True))
        weights = weights / weights.sum(axis=2, keepdims=True)
        results.append(float((weights * weights).sum()))
        results.append(float((np.abs(y[:, :, turn:]) * 2).sum() + (y > 0).any(axis=2).sum() + (y > -9).all()))
    return np.array(results, dtype=np.float32)

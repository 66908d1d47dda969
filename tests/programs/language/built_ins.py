"""Reductions, conversions and tests of type, on Python numbers and NumPy scalars."""

# case: n=5, t=2.675, x=f32(4)
# case: n=-25, t=-0.5, x=f32(1)
# case: n=0, t=1e16, x=f32(0)
# types: n=int; t=float; x=f32[?]
import math

import numpy as np


def loud(value):
    print("saw", value)
    return value


def kind(value):
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, int | np.integer):
        return "integer"
    if isinstance(value, (float, np.floating)):
        return "real"
    return "array" if isinstance(value, np.ndarray) else type(value).__name__


def main(n, t, x):
    print(abs(n), abs(t), int(t), float(n), bool(n), round(t), round(t, 2), round(n, -1), divmod(n, 4), divmod(t, 2))
    print(min(n, t), max(n, t), min(n, 3, -1), max((1, n)), min(0.0, -0.0), max(math.nan, t), max(t, math.nan))
    print(sum(range(n)), sum((t, 1), 10), sum(i * t for i in range(n)), sum((i for i in range(n)), 0.5), sum([]))
    print(any(loud(i) > 1 for i in range(n)), all(loud(v) for v in (n, t, 1)), any([]), all(x > -9), pow(n, 5, 7))
    print(max((i % 3 for i in range(n)), default=None), min(range(-2, 3), key=lambda i: abs(i - t)))
    print([kind(v) for v in (n > 0, n, t, np.int8(1), np.float32(1), x, None, "s", (), [])], type(n) is int)
    print(x.dtype == np.float32, x.dtype != float, x.dtype == "float32", isinstance(np.float64(1), float))
    return sum(x), max(x), min(v * 2 for v in x), list(x)

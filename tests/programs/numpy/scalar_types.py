"""A scalar type such as np.float32 is a class, and its dtype is another value that compares equal to it."""
# case: x=f32(3), n=2

import numpy as np


def main(x, n):
    print(np.float32, np.int64, np.bool_, x.dtype, x.dtype.type, type(x[0]), np.dtype(np.uint8))
    print(repr(np.float32), repr(x.dtype), str(np.float64), f"{np.int8} {x.dtype}", (np.float32, x.dtype))
    print(x.dtype == np.float32, np.float32 == x.dtype, x.dtype.type is np.float32, np.float32 == np.float64)
    print(np.float32 == "float32", x.dtype == "float32", np.float64 == float, np.dtype(float) == float)
    print(callable(np.float32), callable(x.dtype), np.float32.__name__, x.dtype in (np.float32, np.float64))
    print(isinstance(x[0], np.float32), isinstance(x[0], x.dtype.type), np.issubdtype(np.float32, np.floating))
    kind = np.float32 if n > 1 else np.int16
    return kind(n), x.astype(kind), np.zeros(n, kind), np.finfo(np.float32).eps

"""Arrays print with NumPy's digits, notation, line breaks and summaries."""
# case: x=f64(3, 4), k=i64(40, lo=-99, hi=5000), scale=1.0
# case: x=f64(2, 9), k=i64(7, lo=0, hi=9), scale=1e7

import numpy as np


def main(x, k, scale):
    print(x * scale)
    print((x * scale).astype(np.float32))
    print(x * 1e-5, x[0] * 1e120, x.astype(np.float16))
    print(k, k > 50, k / 8, k.astype(np.uint64), sep="\n")
    print([x, k, k > 50, x.astype(np.float32), k.astype(np.int32)[:17]])
    print(np.array([np.nan, scale, -np.inf]), np.array([np.nan, 1e-9]), np.array([np.inf]), np.array([-0.0, scale]))
    print(np.array([1.0, 1000.0]), np.array([1.0, 1001.0]), np.array([1e-4], np.float32), np.array([0.999999999]))
    print(np.arange(24).reshape(2, 1, 3, 4) * k[0], (np.arange(8.0).reshape(2, 2, 2),))
    print(np.arange(2000) * k[0], np.arange(1400.0).reshape(7, 200) / 4, np.ones((8, 2, 70), bool), sep="\n")
    print([np.arange(2000), np.zeros((40, 40), np.float32)])
    print(x[:0], [x[:0], k[:0], np.array(scale), np.array(True), np.array(3, np.int8)], np.array(scale))

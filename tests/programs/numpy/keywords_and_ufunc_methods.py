"""The keywords `out`, `where` and `dtype`, the methods of universal functions, and less common functions."""
# case: x=f64(3, 4), k=i64(6, hi=3), n=5
# case: x=f64(4, 2), k=i64(2, hi=3), n=1

import math

import numpy as np


def main(x, k, n):
    totals, peaks, sums = np.zeros_like(x), np.zeros(3, np.int32), np.zeros(x.shape[1])
    np.add.at(totals, k, x[0])
    np.maximum.at(peaks, k, k * n)
    x.sum(axis=0, out=sums)
    holes = np.where(x == x.max(), np.nan, x)
    print(math.fsum([0.1] * n), math.fsum((1e100, 1.0, -1e100, 1e-100, n)), math.fsum((1.0, 2.0**-53, 2.0**-200)))
    print(np.issubdtype(x.dtype, np.floating), np.issubdtype(k.dtype, np.unsignedinteger), np.issubdtype(int, np.int64))
    return (
        (totals, peaks, sums, np.cumsum(k, out=np.zeros_like(k)), np.sum(x, 1, None, None, True)),
        (np.divide(1, k, out=np.zeros(len(k)), where=k != 0), np.exp(x, dtype=np.float32), np.add(k, 1, dtype=float)),
        (np.add.reduce(x), np.logical_or.reduce([k > 1, k < 1]), np.bitwise_xor.reduce(k), np.logaddexp.reduce(x, 1)),
        (np.maximum.accumulate(x, 1), np.add.accumulate(k), np.subtract.outer(k, x), np.gcd(k * 4, -6), np.lcm(k, n)),
        (np.diff(k, prepend=0), np.diff(x, axis=0, append=x[:1]), np.gradient(x), np.gradient(k, 0.5)),
        (np.nanstd(holes, 0), np.nanvar(holes, ddof=1), np.nanargmax(holes), np.nanargmin(holes, 1)),
        (np.resize(k, (n, 2)), np.compress(k > 0, k), np.fromfunction(lambda i, j: i - j, (2, n)), np.hanning(n)),
    )

"""Element types of operators at the edges: bools, narrow and unsigned integers, weak Python numbers."""
# case: b=mask(5), u=u8(5, hi=256), i=i32(5, lo=-99, hi=99), k=i64(5, lo=-9), f=f32(5), n=3
# case: b=mask(3), u=u8(3, hi=256), i=i32(3, lo=-99, hi=99), k=i64(3, lo=-9), f=f32(3), n=100

import numpy as np


def main(b, u, i, k, f, n):
    small, big, half = i.astype(np.int8), k.astype(np.uint64), f.astype(np.float16)
    return (
        (b * b, b // True, b % True, b**b, b << b, b / b, b**2, b**3, b & n, ~b, abs(b), b + 1.5),
        (u + small, u.astype(np.uint16) + small, u.astype(np.uint32) + i, big + k, big + u, big * n, big >> 3),
        (half + u, half + small.astype(np.int16), half * f, half + n, f + small, f + u.astype(np.uint32)),
        (big < k, k <= big, big == -n, big > n, small < 1000 * n, u == -1, u != 256, f == 0.1, i < 0.5),
        (u / 300, small / small, -u, u - n, u * n, u**2, small**3, i // 0, i % 0, i << 40, u >> 2),
        (f**2, f**3, f**-1, abs(f) ** 0.5, f**n, 2**u, k**2.0, n ** abs(k), f // 0.25, -f % 0.3),
        (np.sqrt(u), np.sqrt(b), np.sqrt(small.astype(np.int16)), np.exp(n), np.floor(i), np.rint(i), np.abs(-n)),
        (np.add(n, 1), np.maximum(n, 2.5), np.maximum(b, b), np.arctan2(f, n), np.square(b), np.sign(u)),
        (np.where(b, u, 300), np.where(b, 1, 0.5), np.where(b, f, 0), np.where(n, 1, 2), np.where(k, b, False)),
        (u[0] + 1, i[0] * 0.5, f[0] * n, k[0] / 2, u[0] + small[0], np.array(n) + 1, np.array(1.5, np.float32) * f[0]),
        (f + [1] * len(f), (1, 2) * k[:2], k[:2] == [1, 2], np.sum([n, 2.5]), np.exp((0, 1)), np.max([u, u // 2])),
        (np.clip(u, -5, 300), np.clip(i, None, n), np.clip(n, 0, 10), f.clip(min=0), np.clip(i, -0.5, f)),
        (np.uint8(n), np.int8(k[0] * 100), np.float32(k), np.int32(2.9), np.bool_(0.1), np.float64(), f.dtype.type(n)),
        (i.astype(float), f.astype(int), f.astype("int16"), np.zeros(1, "f4"), np.zeros(1, int), np.ones(1, bool)),
        (f.dtype == np.float32, f.dtype != i.dtype, k.dtype == int, b.dtype == bool, f.dtype == "float64"),
        (np.result_type(u, small) == np.int16, f.itemsize, f.nbytes, f.dtype.kind == "f", f.dtype.itemsize),
        (np.finfo(np.float32).eps, np.finfo(float).max, np.finfo(f.dtype).tiny, np.iinfo(np.int32).max),
    )

"""Each function shares memory with its argument exactly where NumPy's does."""
# case: m=f64(3, 4)

import numpy as np


def shares(function, m):
    base = m.copy()
    result = function(base)
    before = result.sum()
    base += 1.0
    return result.sum() != before


def main(m):
    print(shares(np.asarray, m), shares(np.array, m), shares(np.copy, m), shares(np.ascontiguousarray, m))
    print(shares(np.ravel, m), shares(lambda a: a[:, 0].ravel(), m), shares(lambda a: a[:, 0].reshape(-1), m))
    print(shares(lambda a: a.flatten(), m), shares(lambda a: a.T.reshape(-1), m), shares(np.squeeze, m))
    print(shares(lambda a: a.astype(float), m), shares(lambda a: a.astype(float, copy=False), m))
    print(shares(lambda a: +a, m), shares(lambda a: a**1, m), shares(lambda a: a.sum(axis=()), m))
    print(shares(np.flip, m), shares(np.diag, m), shares(lambda a: np.split(a, 3)[1], m), shares(np.tril, m))
    print(shares(lambda a: a[[0]], m), shares(lambda a: a[np.array(0)], m), shares(lambda a: a[np.int64(0)], m))
    print(shares(lambda a: np.roll(a, 0), m), shares(lambda a: np.pad(a, 0), m), shares(lambda a: np.tile(a, 1), m))
    print(shares(lambda a: np.concatenate([a]), m), shares(lambda a: np.broadcast_to(a, (2, 3, 4)), m))
    target = np.zeros(4, np.float32)
    np.add(m[0], m[1], out=target)
    np.maximum(target, 0, out=target)
    np.clip(m[2], -0.5, 0.5, out=m[2])
    m[0].fill(2)
    m[1, ::-1].sort()
    np.copyto(m[:, 0], 9, where=m[:, 1] > 0)
    return target, m

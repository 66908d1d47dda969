"""Axes, counts, dtypes and flags that reach NumPy as run-time values or with several possible types."""

# case: x=f32(6,4), n=2, t=0.5

import math

import numpy as np


def red(f, x, axis=None, keepdims=False):
    return f(x, axis=axis, keepdims=keepdims)


def rec(x, n):
    if n == 0:
        return x
    a, b = np.split(x, 2, axis=-1)
    return rec(
        np.pad(np.concatenate([b, a], axis=-1), (0, 0), mode="constant") + np.linalg.norm(x, axis=1, keepdims=True),
        n - 1,
    )


def halves(x, k, axis):
    return np.split(x, k, axis)


def conv(x, dt):
    return x.astype(dt)


def main(x, n, t):
    out = [
        red(f, x, a, kd)
        for f in (np.sum, np.max, np.var, np.mean, np.argmax)
        for a in (0, 1, -1)
        for kd in (True, False)
    ]
    lo = 0
    for i in range(n):
        lo += 0.25
    acc = 0
    for r in x:
        acc = acc + r
    best = None
    for r in x:
        best = r if best is None else np.maximum(best, r)
    sizes = [1, 2]
    sizes.append(n + 1)
    return (
        (
            out,
            rec(x, n),
            halves(x, 1, 0),
            halves(x, 2, 0),
            halves(x, 3, 0),
            halves(x, 6, 0),
            halves(x, 2, 1),
            halves(x, 4, 1),
            halves(x, n, 1),
        ),
        (
            conv(x, np.int32),
            conv(x, float),
            conv(x, "float16"),
            conv(x, bool),
            conv(x, np.float32 if n else np.float64),
        ),
        (
            np.clip(x, lo, 1),
            np.full(2, lo),
            np.array([lo, lo]),
            np.arange(lo, 3),
            np.linspace(lo, 1, 3),
            np.where(x > 0, lo, x),
            math.floor(lo),
            x**lo if lo < 0 else x * lo,
            np.pad(x, 1, constant_values=lo),
        ),
        (
            acc,
            np.sum(acc),
            acc.shape,
            best,
            np.stack([best, acc]),
            x[: 2**n],
            np.zeros(2**n),
            x.reshape(2**n, -1),
            np.arange(2**n),
            np.eye(2**n),
            np.roll(x, 2**n),
            x[2**n],
            np.split(x, 2**n, 1),
        ),
        (
            np.split(x, sizes),
            np.split(x, np.cumsum(sizes)[:-1]),
            np.array(sizes) @ x[:3],
            x[sizes],
            np.prod(sizes),
            np.searchsorted(sizes, 2),
            np.diag(sizes),
            np.outer(sizes, sizes),
            np.sort(sizes),
            np.dot(sizes, sizes),
        ),
        (
            np.zeros((n, 1, n)).squeeze(),
            x[:n, :1].squeeze() + 1,
            x.sum(axis=None if n else 0),
            x[(None if n else 1) :],
            np.linalg.norm(x, ord=n - 1, axis=1),
            np.searchsorted(x[0], t, side="left" if n else "right"),
        ),
    )

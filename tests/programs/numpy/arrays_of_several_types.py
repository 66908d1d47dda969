"""Arrays made from lists that may be empty have several possible types, and every function takes them."""

# case: x=f32(6,3), n=4, t=0.0
# case: x=f32(6,3), n=0, t=9.0
import numpy as np


def main(x, n, t):
    rows, idx, vals, pairs = [], [], [], []
    for i in range(n):
        if x[i, 0] > t - 5:
            rows.append(x[i] * 2)
            idx.append(i)
            vals.append(x[i, 1])
            pairs.append((i, i % 3))
    a, k, v, p = np.array(rows), np.array(idx), np.array(vals), np.array(pairs)
    print(a.shape, k.dtype, v.size, len(p))
    if len(rows) == 0:
        return a, k
    r, c = a.shape
    h = np.zeros(3, np.float32)
    for row in a:
        h = np.tanh(h + row)
    a[0] += 1
    k[0] = 2
    y = x.copy()
    y[p[:, 0], p[:, 1]] = v
    for i, j in p:
        y[i, j] += 1
    s = 0
    for i in range(k.sum()):
        s += i
    print(f"{k.max():d} {v.mean():.3f}", k.tolist(), [1, 2, 3, 4, 5][k[0]], (1, 2, 3)[k[0]])
    return (
        (
            h,
            y,
            s,
            r,
            c,
            a.T @ a,
            a.mean(0),
            a.var(axis=1),
            np.linalg.norm(a, axis=1),
            np.pad(a, ((1, 0), (0, 1))),
            np.diag(a),
            np.tril(a),
        ),
        (
            np.bincount(k),
            np.searchsorted(v, v[0]),
            np.roll(a, 1, axis=1),
            np.split(a, 3, axis=1),
            np.concatenate((a, x)),
            np.stack((k, k)),
        ),
        (
            np.argsort(a, axis=1),
            np.zeros(k[0]),
            np.arange(k[0]),
            np.eye(k[0]),
            x[: k[0]],
            x.reshape(k[0], -1),
            k << 1,
            np.roll(x, k[0]),
            np.linspace(0, 1, k[0]),
        ),
        (
            np.nonzero(a > 0),
            a[a > 0],
            a.reshape(-1, 1).squeeze(1),
            a.transpose(1, 0),
            a.swapaxes(0, 1),
            np.outer(k, v),
            np.dot(a, h),
            np.where(a > 0, a, 0),
        ),
        (
            np.array_equal(a, x),
            np.broadcast_to(v, (2, len(v))),
            np.expand_dims(a, 2),
            a.argmax(1),
            a.cumsum(1),
            np.zeros_like(a),
            np.clip(k, 0, 2),
            np.pad(v, k[0]),
            np.split(x, k[0]),
        ),
    )

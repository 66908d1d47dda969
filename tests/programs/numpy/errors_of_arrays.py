"""Arrays raise NumPy's errors."""
# case: which=0, u=u8(3), m=f64(2, 3), n=300
# case: which=1, u=u8(3), m=f64(2, 3), n=300
# case: which=2, u=u8(3), m=f64(2, 3), n=300
# case: which=3, u=u8(3), m=f64(2, 3), n=300
# case: which=4, u=u8(3), m=f64(2, 3), n=300
# case: which=5, u=u8(3), m=f64(2, 3), n=300
# case: which=6, u=u8(3), m=f64(2, 3), n=300
# case: which=7, u=u8(3), m=f64(2, 3), n=300
# case: which=8, u=u8(3), m=f64(2, 3), n=300
# case: which=9, u=u8(3), m=f64(2, 3), n=300
# case: which=10, u=u8(3), m=f64(2, 3), n=300
# case: which=11, u=u8(3), m=f64(2, 3), n=300
# case: which=12, u=u8(3), m=f64(2, 3), n=300
# case: which=13, u=u8(3), m=f64(2, 3), n=300
# case: which=14, u=u8(3), m=f64(2, 3), n=300
# case: which=15, u=u8(3), m=f64(2, 3), n=300
# case: which=16, u=u8(3), m=f64(2, 3), n=300
# case: which=17, u=u8(3), m=f64(2, 3), n=300
# case: which=18, u=u8(3), m=f64(2, 3), n=300
# case: which=19, u=u8(3), m=f64(2, 3), n=300

import numpy as np


def main(which, u, m, n):
    if which == 0:
        u + n
    elif which == 1:
        u[0] = n
    elif which == 2:
        u[:] = np.nan
    elif which == 3:
        u += 0.5
    elif which == 4:
        m[0] += m
    elif which == 5:
        u.astype(int) ** -n
    elif which == 6:
        m[u > 0]
    elif which == 7:
        m[[0, 1], [0, 1, 2]]
    elif which == 8:
        m[:, [n]] = 0
    elif which == 9:
        m[0, 0] = u
    elif which == 10:
        bool(u)
    elif which == 11:
        np.array([u, u[: n - 299]])
    elif which == 12:
        m.sum(axis=n)
    elif which == 13:
        m[: n - 300].max()
    elif which == 14:
        np.split(u, n - 298)
    elif which == 15:
        np.zeros(-n)
    elif which == 16:
        np.bincount([1, -n])
    elif which == 17:
        np.linalg.inv(np.zeros((2, 2)) * n)
    elif which == 18:
        np.broadcast_to(u, (2, 3))[0, 0] = 1
    elif which == 19:
        np.stack([u for _ in range(n - 300)])

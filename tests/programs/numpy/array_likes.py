"""Matrices, nditer, views between complex and real arrays, and values whose type only the run shows."""
# case: n=3

import json

import numpy as np


def main(n):
    a = np.arange(6.0).reshape(2, 3) + n
    m = np.matrix(a)
    print(
        m * m.T,
        np.dot(m.T, [1, 2]),
        m[:, 1],
        m.sum(1),
        np.round((m * m.T).I, 3),
        a @ np.linalg.pinv(m) * 0 + 1,
        np.sum(a.flat),
    )
    steps = np.nditer(a, flags=["multi_index"], op_flags=["readwrite"])
    for x in steps:
        x[...] = x * sum(steps.multi_index)
    pairs = a.T.copy().view(complex)
    pairs[0, 0] = 5j
    floats = (pairs * 2).view(float)
    print(a, pairs, floats, np.frombuffer(a.tobytes(), offset=32), np.partition(-a[1], 0)[0])
    print(np.genfromtxt(["# x,y", f"1,{n}", ",4"], delimiter=","))
    settings = json.loads('{"count": %d, "step": 0.5, "name": "run", "start": [1, 2]}' % n)
    print(np.ones(settings["count"]) * settings["step"], np.array(settings["start"]))

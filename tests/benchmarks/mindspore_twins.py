"""The workloads on arrays as a MindSpore user would write them for graph mode.

A trip count is a tensor, so that the loop stays a loop. The workloads on scalars, single elements and slices
assigned in place have no twin, nor has the Kalman filter: each of their tiny operations would be a kernel launch.
"""

# The twins are written like the workloads, which have no annotations.
# mypy: allow-untyped-defs

import mindspore
import numpy as np
from mindspore import Tensor, ops


def gru_decode(embed, u, out, steps):
    h = ops.zeros((1, 32), mindspore.float32)
    token, checksum, step = Tensor(0), Tensor(0), Tensor(0)
    while step < steps:
        e, g = ops.gather(embed, (token + step) % 64, 0).reshape(96), (h @ u)[0]
        z, r = ops.sigmoid(e[:32] + g[:32]), ops.sigmoid(e[32:64] + g[32:64])
        candidate = ops.tanh(e[64:] + r * g[64:])
        h = candidate + z * (h - candidate)
        token = (h @ out).argmax().astype(mindspore.int64)
        checksum, step = checksum + token, step + 1
    return h[0], checksum.reshape(())


def gelu_norm(x, gain, bias):
    y = ops.gelu(x, approximate="tanh")
    centred = y - y.mean(axis=1, keep_dims=True)
    return centred / ops.sqrt((centred * centred).mean(axis=1, keep_dims=True) + 1e-5) * gain + bias


def mlp_train(x, y, w1, w2, steps):
    a, b, step = w1, w2, Tensor(0)
    while step < steps:
        hidden = ops.tanh(x @ a)
        error = hidden @ b - y
        back = (error @ b.T) * (1.0 - hidden * hidden)
        a, b, step = a - 0.0005 * (x.T @ back), b - 0.0005 * (hidden.T @ error), step + 1
    return a, b


def nbody(position, velocity, mass, steps):
    x, v, step = position, velocity, Tensor(0)
    while step < steps:
        apart = x.reshape(1, -1, 3) - x.reshape(-1, 1, 3)
        squared = (apart * apart).sum(axis=2) + 0.5
        v = v + 0.001 * (apart * (mass / (squared * ops.sqrt(squared))).expand_dims(2)).sum(axis=1)
        x, step = x + 0.001 * v, step + 1
    return x, v


def monte_carlo(shocks, strike, barrier):
    price = ops.ones(shocks.shape[1], mindspore.float32)
    alive, day = price, Tensor(0)
    while day < shocks.shape[0]:
        price = price * ops.exp(0.0001 + 0.02 * ops.gather(shocks, day, 0))
        alive, day = alive * (price >= barrier), day + 1
    return (alive * ops.relu(price - strike)).mean().astype(mindspore.float64)


def prepare(name, inputs):
    """A call of the compiled twin, or None."""
    if name not in globals():
        return None
    mindspore.set_context(mode=mindspore.GRAPH_MODE)
    mindspore.jit(ops.neg)(Tensor(np.ones(1, np.float32))).asnumpy()  # Keeps start-up out of the compile time.
    twin = mindspore.jit(globals()[name])
    arguments = [value if isinstance(value, float) else Tensor(value) for value in inputs.values()]

    def call():
        result = twin(*arguments)
        return [part.asnumpy() for part in result] if isinstance(result, tuple) else result.asnumpy()

    return call

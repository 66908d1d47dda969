"""A write through `reshape` or `ravel` reaches a new array exactly where NumPy's layout makes that a view."""
# case: a=f64(3, 4), t=f32(2, 3, 4), n=2
# case: a=f64(2, 2), t=f32(3, 2, 2), n=1

import numpy as np


def is_written_through(array):
    before = array.sum()
    array.reshape(-1)[0] += 1000
    return bool(abs(array.sum() - before) > 500)


class Layer:
    def __init__(self, weights):
        self.weights = weights.T * 0.5

    def clear_first(self):
        self.weights.ravel()[0] = 0.0


def main(a, t, n):
    print(is_written_through(a * 2), is_written_through(a.T * 2), is_written_through((a.T * 2).T))
    print(is_written_through(a.T + np.ones(a.T.shape)), is_written_through(np.exp(a.T).astype(np.float32)))
    print(is_written_through(a.T.copy()), is_written_through(np.copy(a.T)), is_written_through(np.zeros_like(a.T)))
    print(is_written_through(a[:, [0, 1]]), is_written_through(a[[0, 1]]), is_written_through(a[:, a[0] > -9]))
    print(is_written_through(np.concatenate((a.T, a.T))), is_written_through(t.T.sum(n)))
    print(is_written_through(np.zeros((2, 3), order="F")), is_written_through(np.asfortranarray(a).T))

    grid = a.T
    for _ in range(n):
        grid = grid * 0.5 + 1
    layers = [Layer(a), Layer(a.T)]
    for layer in layers:
        layer.clear_first()
    return is_written_through(grid), layers[0].weights, layers[1].weights

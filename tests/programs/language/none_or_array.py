"""A value that starts as None and later is an array goes into NumPy's functions."""

# case: x=f64(3), turns=1
# case: x=f64(4), turns=4
# types: x=f64[?]; turns=int
import numpy as np


class Cache:
    def __init__(self):
        self.keys = None

    def add(self, key):
        self.keys = key[None] if self.keys is None else np.vstack([self.keys, key])
        return np.dot(self.keys, key)


def settle(x):
    previous = None
    for turn in range(10):
        current = x > turn - 2
        print(current == previous, previous != current, np.array(1.0) == None)
        if np.array_equal(current, previous):
            break
        previous = current
    return turn, np.array_equal(None, None)


def main(x, turns):
    cache, best = Cache(), None
    for turn in range(turns):
        scores = cache.add(x * turn)
        if best is None or scores[-1] > 1:
            best = x + turn
    return scores, np.linalg.norm(best), np.sort(best), np.zeros_like(best), np.outer(best, x), settle(x)

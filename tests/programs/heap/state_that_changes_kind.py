"""Globals, fields and captured variables hold values of different kinds over time."""
# case: n=0, x=f32(3)
# case: n=4, x=f32(5)
# types: n=int; x=f32[?]
import numpy as np

cache = None
history = []
scale = 1


class Average:
    def __init__(self):
        self.value = 0
        self.last = None

    def add(self, x):
        self.value = self.value * 0.5 + x
        change = 0.0 if self.last is None else float(np.abs(x - self.last).max())
        self.last = x
        return change


def cached(x):
    global cache, scale
    if cache is None:
        cache = np.zeros_like(x)
    cache += x * scale
    scale = scale / 2
    history.append(cache.copy())
    return cache


def main(n, x):
    average, changes = Average(), 0
    best = ()

    def consider(value):
        nonlocal best
        if len(best) == 0 or value > best[0]:
            best = (value, len(history))

    for i in range(n):
        changes += average.add(cached(x * i) * 1)
        consider(float(x[i]))
    print(best, scale, len(history), average.last is None)
    return average.value, changes, cache, history

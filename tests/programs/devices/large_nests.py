"""Loops over elements that are large enough for a device: with totals, pivots, arrays of their own and checks."""
# case: x=f64(150, 130), n=150

import math

import numpy as np

WEIGHTS = np.array([0.25, 0.5, 0.25])


class Field:
    def __init__(self, values):
        self.values = values
        self.smooth = np.zeros(values.shape, np.float32)
        self.gain = 2.0

    def blur(self):
        rows, columns = self.values.shape
        for j in range(columns):
            for i in range(rows):
                total = 0.0
                for k in range(3):
                    total += WEIGHTS[k] * self.values[i - k, j]
                self.smooth[i, j] = total * self.gain


def escape_time(x, y):
    a, b, steps = 0.0, 0.0, 0
    while a * a + b * b < 4 and steps < 20:
        a, b = a * a - b * b + x, 2 * a * b + y
        steps += 1
    return steps


def shortest_paths(d, count):
    for k in range(count):
        for i in range(len(d)):
            for j in range(len(d)):
                d[i, j] = min(d[i, j], d[i, k] + d[k, j])


def moments(x):
    largest, total, above = 0.0, 0, 0
    for i in range(len(x)):
        sums = np.zeros(3)
        for j in range(x.shape[1]):
            sums[j % 3] += x[i, j] ** 2
        first, second, third = sums[0], sums[1], sums[2]
        total += first - third
        largest = max(largest, second)
        if second > first:
            above += 1
    return largest, total, above


def roots(x, out):
    for i in range(len(x)):
        for j in range(x.shape[1]):
            out[i, j] = math.sqrt(x[i, j] + 200 - i)


def main(x, n):
    field = Field(x)
    field.blur()
    times = np.zeros((n, n), np.int16)
    for i in range(n - 1, -1, -1):
        for j in range(n):
            times[i, j] = escape_time(i / 50 - 2, j / 75 - 1)
    distances = np.abs(x[:130]) + 0.5
    shortest_paths(distances, 3)
    out = np.zeros(x.shape)
    roots(x, out)
    return field.smooth.sum(axis=0), times.sum(axis=1), distances.sum(axis=1), moments(x), out.sum(axis=1)

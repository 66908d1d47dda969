"""Past the limit on variants, calls with other numbers and sizes share one copy and still get their own results."""
# case: x=f32(2, 3, 4), n=3
# types: x=f32[2,3,4]; n=int
import numpy as np


def ramp(count, start, keep):
    return (np.arange(count) + start).reshape(1, count).sum(axis=1, keepdims=keep)


def along(x, axis, scale):
    return x.sum(axis=axis) * scale


def pick(values, index):
    return values[index]


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def main(x, n):
    ramps = [ramp(c, s, c % 2 == 0) for c, s in ((1, 2), (2, 3), (3, 4), (4, 5), (5, 6), (6, 7), (7, 8), (8, 9))]
    more = ramp(9, 1, True), ramp(10, 1, True), ramp(11, 1, True), ramp(12, 1, True), ramp(13, 1, True), ramp(14, n, True)
    first = along(x, 0, 1), along(x, 1, 2), along(x, 2, 3), along(x, -1, 4), along(x, 0, 5), along(x, 1, 6)
    second = along(x, 2, 7), along(x, 0, 8), along(x, 1, 9), along(x, 2, 10), along(x, 0, 11), along(x, -2, 12)
    mixed = (1, 2.5, x, True, None, (n, n), "s", 7, 8.5, 9, x[0], 11)
    picks = pick(mixed, 0), pick(mixed, 1), pick(mixed, 2), pick(mixed, 3), pick(mixed, 5), pick(mixed, 7)
    later = pick(mixed, 8), pick(mixed, 9), pick(mixed, 10), pick(mixed, 11), pick(mixed, -2) * 2, pick(mixed, -1) + 1
    return ramps, more, first, second, picks, later, fibonacci(15), fibonacci(n)

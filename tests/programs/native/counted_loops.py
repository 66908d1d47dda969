"""Loops whose indices are tested once: each gives the result of the loop that tests them on every turn."""
# case: x=f64(67), y=f64(67), start=0, stop=60, shift=1
# case: x=f64(67), y=f64(67), start=0, stop=66, shift=1
# case: x=f64(67), y=f64(67), start=3, stop=64, shift=-3
# case: x=f64(67), y=f64(67), start=-5, stop=40, shift=2
# case: x=f64(67), y=f64(67), start=0, stop=40, shift=-7
# case: x=f64(67), y=f64(67), start=9, stop=9, shift=0
# case: x=f64(67), y=f64(67), start=80, stop=9, shift=0
# case: x=f64(67), y=f64(67), start=4, stop=5, shift=0
# case: x=f64(67), y=f64(67), start=0, stop=67, shift=1
# case: x=f64(67), y=f64(50), start=0, stop=60, shift=0
# case: x=f64(67), y=f64(67), start=1, stop=9, shift=-69
import numpy as np


def rising(out, source, start, stop, shift):
    for i in range(start, stop):
        out[i] = 0.5 * source[i + shift] + 1.0


def falling(out, source, start, stop, shift):
    for i in range(stop - 1, start - 1, -1):
        out[i] = 0.5 * source[i + shift] + 1.0


def mirrored(out, source, start, stop):
    for i in range(start, stop):
        out[i] += source[stop - 1 - i]


def into_one(out, source, start, stop):
    for i in range(start, stop):
        out[20] += source[i]


def with_exits(out, source, start, stop):
    i = start
    while i < stop:
        if source[i] > 2.0:
            break
        if source[i] < 0.0:
            i += 1
            continue
        out[i] = -source[i]
        i += 1
    return i


def all_loops(out, source, start, stop, shift):
    rising(out, source, start, stop, shift)
    falling(out, source, start, stop, shift)
    mirrored(out, source, start, stop)
    into_one(out, source, start, stop)
    return with_exits(out, source, start, stop)


def main(x, y, start, stop, shift):
    apart, same, reversed_, gaps = x.copy(), x.copy(), x.copy(), np.zeros(2 * x.shape[0])
    overlapping = np.concatenate((x, x))
    ends = [
        all_loops(apart, y, start, stop, shift),
        all_loops(same, same, start, stop, shift),
        all_loops(overlapping[2:69], overlapping[:67], start, stop, shift),
        all_loops(overlapping[:67], overlapping[66:133], start, stop, shift),
        all_loops(reversed_, reversed_[::-1], start, stop, shift),
        all_loops(gaps[::2], y, start, stop, shift),
    ]
    return apart, same, overlapping, reversed_, gaps, ends

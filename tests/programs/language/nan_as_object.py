"""A container finds a NaN that is the very object asked for, and no other NaN."""
# case: x=1e999, n=2
# case: x=1.5, n=1

import math

import numpy as np


def main(x, n):
    one, other = x - x, x - x
    print(one in [one], one in [other], (one,) == (one,), (one,) == (other,), [one] != [one], one == one)
    items = [0.5]
    for _ in range(n):
        items.append(one)
        items.append(x * 0.0)
    print(items.count(one), items.index(one), items == items, items == list(items), other in items)
    items.remove(one)
    print(len(items), {"k": one} == {"k": one}, (one, 1) < (one, 2), (one, 1) < (other, 2))
    print(math.nan in [math.nan], np.nan in (1.0, np.nan), math.nan in [np.nan], float("nan") in [float("nan")])
    values = np.array([one, 2.0])
    first = values[0]
    print(first in [first], values[0] in [values[0]], one in values, first in values.tolist())
    copies = [np.float64(first), first.copy(), first.astype(np.float64), +first, first.sum(), np.squeeze(first)]
    copies += [first.transpose(), np.transpose(first), first.T]
    print([copy in [first] for copy in copies], [copy in [copy] for copy in copies], +one in [one], float(one) in [one])
    halves = np.full(3000, one, np.float16)
    print(sum((halves[i], 1) == (halves[i - 1], 1) for i in range(len(halves))))

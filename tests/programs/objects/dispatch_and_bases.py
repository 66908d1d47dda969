"""singledispatch, and subclasses of tuple, of named tuples and of the containers of collections."""
# case: n=3

import collections
import copy
import numbers
from functools import singledispatch, singledispatchmethod
from typing import Deque

import numpy as np


class Shape:
    @singledispatchmethod
    def scaled(self, factor):
        return "by anything"

    @scaled.register
    def _(self, factor: int):
        return factor


class Circle(Shape):
    pass


@singledispatch
def describe(value):
    return "thing"


@describe.register
def _(value: Shape):
    return "shape"


@describe.register(numbers.Number)
def _(value):
    return value + 1


@describe.register(bool)
@describe.register(type(None))
def _(value):
    return "flag"


@describe.register
def _(value: list | tuple):
    return [describe(item) for item in value]


class Vector(tuple):
    def __new__(cls, x, y):
        return super().__new__(cls, (x, y))

    def __add__(self, other):
        return Vector(self[0] + other[0], self[1] + other[1])


class Doubled(collections.namedtuple("Doubled", "x y")):
    def __new__(cls, x, y=0):
        return super().__new__(cls, 2 * x, y)


class Window(collections.deque):
    def average(self):
        return np.mean(self)


class Groups(collections.defaultdict):
    def __init__(self):
        super().__init__(list)


class Bag(collections.Counter):
    pass


class Upper(collections.UserDict):
    def __setitem__(self, key, value):
        super().__setitem__(key.upper(), value)


def main(n):
    print([describe(value) for value in [Circle(), n, True, None, "s"] * n], describe([1.5, (Shape(),)]))
    print(Circle().scaled(n), Circle().scaled(0.5))
    v = Vector(n, 2)
    print(v + v, "%d %d" % v, sorted([v, Vector(1, 1)]), {v: 1}[n, 2], isinstance(v, tuple), np.array(v), *v)
    d = Doubled(n)
    print(d, d._replace(y=1), Doubled._make([n, n]), copy.copy(d), [getattr(d, name) for name in "xy" * n])
    window, groups, bag, queue = Window([1], 2), Groups(), Bag("abb"), Deque()
    for i in range(n):
        window.append(i)
        groups[i % 2].append(i)
        bag["z"] += 1
        queue.appendleft(i)
    print(window, window.average(), groups, bag, bag.most_common(1), Upper(a=n), np.sum(queue))

"""Tuples nest, unpack, slice and concatenate; named tuples have fields, defaults and methods."""

# case: i=0, x=f64(3, 2)
# case: i=-2, x=f64(3, 4)
# case: i=3, x=f64(3, 2)
# types: i=int; x=f64[?,?]
import collections
from typing import NamedTuple, Tuple

Pair = Tuple[int, int]
Point = collections.namedtuple("Point", "x, y z", defaults=[9])


class Span(NamedTuple):
    """A span."""

    low: int
    high: int = 10

    def width(self):
        return self.high - self.low

    @property
    def middle(self):
        return (self.low + self.high) / 2


def main(i, x):
    numbers = (1, i, 3) + (4,) * 2
    first, *middle, last = numbers
    (a, b), [c, *rest] = (i, 2.5), numbers[::-2]
    print(first, middle, last, a, b, c, rest, numbers[1:-1], numbers[-100:2], numbers[3:1], (*numbers[:2], *middle))
    top, *others = x
    r0, r1, r2 = x
    point = Point(i, y=2)
    print(point, point._replace(z=i), point[-1], len(point), point._fields, point._asdict(), point == (i, 2, 9))
    print(Span(i).width(), Span(high=4, low=i).middle, isinstance(point, tuple), isinstance(point, Span))
    print(tuple(k * i for k in range(4)), tuple([k for k in numbers]), tuple(zip(numbers, "ab")), numbers.count(4))
    q, k = (x[0] * scale for scale in (2, 0.5))
    lows, highs = zip(*[(1, 2.0), (i, 4.0)])
    print(lows, highs, tuple(reversed(numbers)), tuple(range(x.ndim)))
    return top, others, r0 + r1 + r2, q, k, (10, 20, 30)[i], (abs, lambda v: v + 1, lambda v: -v)[i](5)

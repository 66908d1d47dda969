"""A tuple may have a run-time length, also as the arguments of a call."""

# case: n=3, x=f64(3, 2)
# case: n=1, x=f64(3, 2)
# case: n=0, x=f64(3, 2)
# types: n=int; x=f64[?,2]
import numpy as np


def weigh(first, *others):
    return first + 10 * sum(others) + len(others)


def volume(a, b, c):
    return a * b * c


def main(n, x):
    rows = tuple(x[i] * i for i in range(n + (n < 3)))
    numbers = tuple(range(2, n + 2))
    print(numbers, numbers + (1,), (1, 2) * n, numbers[1:], (5, 6, 7)[n:], [numbers, (numbers, 1)], f"{numbers}")
    print(numbers == (2, 3, 4), numbers < (2, 3), 3 in numbers, bool(numbers), isinstance(numbers, tuple))
    grown = ()
    for i in range(n * 15):
        grown += (i,)
    print(len(grown), grown[-2:], *numbers, sep="-")
    print(tuple(i for i in range(100) if i % 30 == n), range(n), {"a": n}.items())
    print(weigh(1, *numbers), max(-1, -2, *numbers))
    print(weigh(*numbers))
    print(volume(*numbers))
    return np.stack(rows), np.array(numbers), x[0] + tuple(float(v) for v in x[1]), (numbers, [numbers])

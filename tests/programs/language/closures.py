"""Closures see variables, not values; nested functions recurse and call their siblings."""

# case: n=0
# case: n=5
# types: n=int
import functools
import operator

LOG = []


def traced(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        LOG.append(len(args))
        return function(*args, **keywords)

    return wrapper


@traced
def area(width, /, height=2, *, unit=1):
    return width * height * unit


def remember(value, seen=[]):
    seen.append(value)
    return len(seen)


def main(n):
    base = n * 2

    def is_even(k):
        return True if k == 0 else is_odd(k - 1)

    def is_odd(k):
        return k != 0 and (lambda: is_even(k - 1 + base - base))()

    def later():
        return defined_later + 1

    defined_later = n
    first = later()
    defined_later += 10
    readers = []
    for i in range(n):
        square = i * i
        readers.append(lambda: square)
    total = 0

    def add(amount):
        nonlocal total
        total += amount

    for reader in readers:
        add(reader())
    print(is_even(n), is_odd(n), first, later(), total, area(n), area(n, 3, unit=2), LOG, remember(n), remember(1))
    print(functools.reduce(operator.mul, range(1, n + 1), 1), list(map(lambda a, b: a - b, range(n), (3, 2, 1))))
    return (lambda *values: values)(*range(3), n), callable(add), later.__name__ == "later"

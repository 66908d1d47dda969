"""Ranges whose bounds are further apart than an int can say."""
# case: low=-9223372036854775808, high=9223372036854775807, step=4611686018427387904, measure=True
# case: low=-9223372036854775807, high=9223372036854775807, step=9223372036854775807, measure=True
# case: low=-5, high=9223372036854775807, step=3, measure=True
# case: low=-9223372036854775808, high=9223372036854775807, step=2, measure=False
# case: low=-9223372036854775808, high=9223372036854775807, step=2, measure=True
# case: low=9223372036854775807, high=-9223372036854775808, step=-9223372036854775808, measure=True
# case: low=9223372036854775807, high=-9223372036854775808, step=5, measure=True
# case: low=3, high=17, step=5, measure=True
# types: low=int; high=int; step=int; measure=bool
import sys


def first(values):
    taken = []
    for value in values:
        if len(taken) == 5:
            break
        taken.append(value)
    return taken


def main(low, high, step, measure):
    print(first(range(low, high, step)), bool(range(low, high, step)))
    print(first(range(low, high)), first(range(high, low, -1)), first(range(high, low, -7)))
    print(first(range(-1, sys.maxsize)), first(range(-sys.maxsize, sys.maxsize, 2**62)))
    if measure:
        print(len(range(low, high, step)), first(reversed(range(low, high, step))))

"""A generator inside enumerate runs turn by turn with its loop, and np.fromiter takes one."""

# case: n=0
# case: n=5
# types: n=int
import numpy as np


def loud(value):
    print("made", value)
    return value


def main(n):
    for position, value in enumerate(loud(k * k) for k in range(n) if k != 1):
        if position == 1:
            continue
        print(position, value)
        if position == 2:
            break
    else:
        print("exhausted")
    for position, value in enumerate((k for k in range(n)), start=1):
        print(position, value)
    pairs = [(position, value) for position, value in enumerate(k + 0.5 for k in range(n))]
    mixed = tuple(position * value for position, value in enumerate(item for item in (1, 2.5, n)))
    print(pairs, mixed, sum(position for position, _ in enumerate(k for k in range(n) for _ in range(k))))
    return np.fromiter((k * k for k in range(n)), float), np.fromiter((k for k in range(n)), dtype=np.int8)

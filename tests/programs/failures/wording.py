"""Errors whose class, text or cause a handler can tell apart from Python's. tests/python/messages.txt has many more."""
# case: n=5, x=f64(3)

import numpy as np


def deleted(n):
    del n
    try:
        return n  # noqa: F821
    except UnboundLocalError as error:
        return str(error)


def passed_on(x):
    """An error in graft's own words may be kept and raised again, as long as nothing reads them."""
    try:
        try:
            np.where(x > 0, x, x[1:])
        except ValueError as error:
            raise error
    except ValueError as error:
        return type(error).__name__


def main(n, x):
    print(deleted(n), passed_on(x))
    counts = np.arange(n)
    for step in range(5):
        try:
            if step == 0:
                x + x[1:]
            elif step == 1:
                counts += 0.5
            elif step == 2:
                np.broadcast_to(x, (2, 3))[0, 0] = 1
            elif step == 3:
                {1: 2}[n]
            else:
                [1][n]
        except Exception as error:
            print(type(error).__name__, error)

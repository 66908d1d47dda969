"""An exception remembers the one that was being handled, and sys.exc_info tells that one."""
# case: n=0
# case: n=1

import sys


class Wrapped(Exception):
    pass


class Failing:
    def __enter__(self):
        return self

    def __exit__(self, kind, error, trace):
        raise Wrapped("on leaving")


def chain(error):
    names = []
    while error is not None:
        names.append(type(error).__name__)
        error = error.__context__
    return names


def in_handler(n):
    try:
        return 1 // n
    except ZeroDivisionError:
        try:
            return [1][n + 1]
        except IndexError as inner:
            print(chain(inner), sys.exc_info()[0].__name__)
        raise Wrapped("again")


def in_cleanup(n):
    try:
        with Failing():
            return 1 // n
    finally:
        raise KeyError(n)


def in_circle(n):
    try:
        raise ValueError(n)
    except ValueError as first:
        try:
            raise Wrapped
        except Wrapped:
            raise first


def main(n):
    for function in (in_handler, in_cleanup, in_circle):
        try:
            print(function(n))
        except Exception as error:
            print(chain(error))
        print(sys.exc_info()[1])

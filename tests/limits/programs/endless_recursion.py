"""A call that is not a tail call, and never returns."""


def f(n):
    return f(n + 1) + 1


def main(n):
    return f(n)

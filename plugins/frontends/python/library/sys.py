"""The little of the sys module that numerical programs use."""

maxsize = 9223372036854775807


def setrecursionlimit(limit, /):
    """Only memory limits recursion."""

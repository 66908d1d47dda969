"""The little of the sys module that numerical programs use."""

import builtins

maxsize = 9223372036854775807
byteorder = "little"
platform = "linux"
version = "3.11.0 (graft)"
version_info = __op.tuple(
    3, 11, 0, "final", 0, name="sys.version_info", fields=("major", "minor", "micro", "releaselevel", "serial")
)


def setrecursionlimit(limit, /):
    """Only memory limits recursion. A program that lowers CPython's limit wants it to be reached."""
    if limit < 1:
        raise ValueError("recursion limit must be greater or equal than 1")
    if limit < 1000:
        raise NotImplementedError("graft does not count the depth of calls; pass the depth along, and test it")
    __op.store(__op.py.global_cell(name="limit of recursion"), __op.np.index(limit))


def getrecursionlimit():
    cell = __op.py.global_cell(name="limit of recursion")
    return __op.load(cell) if __op.is_set(cell) else 1000


def get_int_max_str_digits():
    return _digit_limit()


def set_int_max_str_digits(maxdigits):
    if maxdigits != 0 and maxdigits < 640:
        raise ValueError("maxdigits must be 0 or larger than 640")
    __op.store(__op.py.global_cell(name="most digits of an int"), __op.np.index(maxdigits))


class float_info:
    max = 1.7976931348623157e308
    max_exp = 1024
    max_10_exp = 308
    min = 2.2250738585072014e-308
    min_exp = -1021
    min_10_exp = -307
    dig = 15
    mant_dig = 53
    epsilon = 2.220446049250313e-16
    radix = 2


def exc_info():
    handled = builtins._handled()
    return (None, None, None) if handled is None else (type(handled), handled, builtins._traceback())


def exit(status=None, /):
    raise SystemExit(status)


class path:
    """Modules are found while compiling, so lowering/search_path.cpp has dealt with these calls."""

    def append(folder, /):
        pass

    def insert(position, folder, /):
        pass

"""graft collects cycles by itself, so a program's wishes change nothing."""


def enable():
    __op.store(__op.py.global_cell(name="collection is enabled"), True)


def disable():
    __op.store(__op.py.global_cell(name="collection is enabled"), False)


def isenabled():
    cell = __op.py.global_cell(name="collection is enabled")
    return __op.load(cell) if __op.is_set(cell) else True


def collect(generation=2):
    """The count of what it found cannot be known, so any use of the result is refused."""
    return __op.tuple(name="unsupported the result of gc.collect")

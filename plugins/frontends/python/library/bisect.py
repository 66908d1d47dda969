"""The bisect module."""


def _search(a, lo, hi, key, goes_before):
    if lo < 0:
        raise ValueError("lo must be non-negative")
    lo, hi = __op.np.index(lo), len(a) if hi is None or hi == -1 else __op.np.index(hi)
    while lo < hi:
        middle = (lo + hi) // 2
        if goes_before(a[middle] if key is None else key(a[middle])):
            hi = middle
        else:
            lo = middle + 1
    return lo


def bisect_left(a, x, lo=0, hi=None, *, key=None):
    return _search(a, lo, hi, key, lambda item: not item < x)


def bisect_right(a, x, lo=0, hi=None, *, key=None):
    return _search(a, lo, hi, key, lambda item: x < item)


def insort_left(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a, x, lo=0, hi=None, *, key=None):
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


bisect = bisect_right
insort = insort_right

"""NumPy's functions that sort, search and pick elements, and those of sets."""

import collections
import itertools


def _check_sort_kind(kind, stable):
    """Every kind of sort is the stable one, which is a valid result of the others."""
    if kind not in ("quicksort", "mergesort", "heapsort", "stable"):
        if not (__op.py.is_kind(kind, kind="known") and kind[:1] in ("q", "m", "h", "s", "Q", "M", "H", "S")):
            raise ValueError("sort kind must be one of 'quick', 'heap', or 'stable'")
    if stable is not None:
        raise ValueError("`kind` and `stable` can't be provided at the same time")


def _along_some_axis(a, axis):
    """As _along, for the functions that take a scalar for a vector."""
    a = asarray(a)
    return _along(a[None] if a.ndim == 0 else a, axis)


def sort(a, axis=-1, kind=None, *, stable=None):
    if kind is not None:
        _check_sort_kind(kind, stable)
    a, axis = _along(a, axis)
    return _in_order_of(__op.sort(a, axis), a)


def argsort(a, axis=-1, kind=None, *, stable=None):
    if kind is not None:
        _check_sort_kind(kind, stable)
    a, axis = _along_some_axis(a, axis)
    return __op.argsort(a, axis)


def _check_pivots(kth, length):
    kth = asarray(kth)
    if not _is_integer(kth):
        raise (ValueError if _is_bool(kth) else TypeError)("Partition index must be integer")
    if kth.ndim > 0:
        __op.py.refuse("a partition at several positions is not supported", "use np.sort or np.argsort")
    if length > 0 and not -length <= kth < length:
        raise ValueError("kth is out of bounds")


def partition(a, kth, axis=-1, kind="introselect"):
    """A full sort is one of the valid results."""
    a, axis = _along(a, axis)
    _check_pivots(kth, a.shape[axis])
    return sort(a, axis)


def argpartition(a, kth, axis=-1, kind="introselect"):
    a, axis = _along_some_axis(a, axis)
    _check_pivots(kth, a.shape[axis])
    return argsort(a, axis)


def lexsort(keys, axis=-1):
    if len(keys) == 0:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    first = asarray(keys[0])
    for key in keys:
        if shape(key) != first.shape:
            raise ValueError("all keys need to be the same shape")
    if first.ndim == 0:
        return argsort(first, axis)[0]
    order = argsort(first, __op.np.index(axis))
    for key in keys[1:]:
        order = __op.gather_elements(order, argsort(__op.gather_elements(asarray(key), order, axis), axis), axis)
    return order


def searchsorted(a, v, side="left", sorter=None):
    a, v = asarray(a), asarray(v)
    if a.ndim != 1:
        raise ValueError("searchsorted needs a sorted array of one dimension")
    if side != "left" and side != "right":
        raise ValueError("search side must be 'left' or 'right'")
    common = result_type(a, v)
    a, v = asarray(a, common), asarray(v, common)
    if sorter is not None:
        return _unwrap(_search_through(a, asarray(sorter), v, side == "right"))
    if side == "left":
        return _unwrap(__op.search_sorted(a, v, right=False))
    return _unwrap(__op.search_sorted(a, v, right=True))


def _sorts_before(a, b):
    return (a < b) | (isnan(b) & ~isnan(a))


def _search_through(a, sorter, v, is_right):
    """Bisects for all values at once. Putting `a` in order first would cost its whole length."""
    if sorter.ndim != 1 or not _is_integer(sorter):
        raise TypeError("sorter must be an array of integers with one dimension")
    if len(sorter) != len(a) or sorter.dtype == uint64:
        raise ValueError("sorter must have the size of a, and fit in int64")
    low, high = zeros(v.shape, int64), full(v.shape, len(a))
    while any(low < high):
        middle = minimum((low + high) // 2, len(a) - 1)
        places = sorter[middle]
        if any((places < 0) | (places >= len(a))):
            raise ValueError("Sorter index out of range.")
        is_later = ~_sorts_before(v, a[places]) if is_right else _sorts_before(a[places], v)
        low, high = where(is_later & (low < high), middle + 1, low), where(is_later | (low >= high), high, middle)
    return low


def digitize(x, bins, right=False):
    bins = asarray(bins)
    if bins.ndim != 1:
        raise ValueError("bins must have one dimension")
    side = "left" if right else "right"
    if not any(bins[:-1] > bins[1:]):
        return searchsorted(bins, x, side)
    if not any(bins[:-1] < bins[1:]):
        return len(bins) - searchsorted(bins[::-1], x, side)
    raise ValueError("bins must be monotonically increasing or decreasing")


def interp(x, xp, fp, left=None, right=None, period=None):
    x, xp, fp = asarray(x, float64), asarray(xp, float64), asarray(fp, float64)
    if xp.ndim != 1 or fp.ndim != 1 or len(xp) == 0 or len(xp) != len(fp):
        raise ValueError("xp and fp must have one dimension and the same length, and not be empty")
    if period is not None:
        return _periodic_interp(x, xp, fp, _magnitude(period))
    low = maximum(searchsorted(xp, x, "right") - 1, 0)
    high = minimum(low + 1, len(xp) - 1)
    slope = (fp[high] - fp[low]) / (xp[high] - xp[low])
    # Next to an infinity one end gives NaN, and the other the infinity.
    inside = slope * (x - xp[low]) + fp[low]
    inside = where(isnan(inside), slope * (x - xp[high]) + fp[high], inside)
    is_level = isnan(inside) & (fp[low] == fp[high]) & (~isnan(x) | (len(xp) == 1))
    inside = where((x == xp[low]) | is_level, fp[low], inside)
    above = where(x > xp[-1], fp[-1] if right is None else __op.np.float(right), inside)
    return _unwrap(where(x < xp[0], fp[0] if left is None else __op.np.float(left), above))


def _periodic_interp(x, xp, fp, period):
    if period == 0:
        raise ValueError("period must be a non-zero value")
    order = argsort(xp % period)
    xp, fp = (xp % period)[order], fp[order]
    return interp(x % period, concatenate((xp[-1:] - period, xp, xp[:1] + period)), concatenate((fp[-1:], fp, fp[:1])))


# Positions


def nonzero(a):
    a = asarray(a)
    if a.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed.")
    found = __op.nonzero(a)
    return tuple(found[axis] for axis, _ in enumerate(a.shape))


def flatnonzero(a):
    return __op.nonzero(_flat(a))[0]


def argwhere(a):
    return __op.nonzero(asarray(a)).T


def _fastest_last(items, order):
    """Items for each axis, so that the last is the one whose index changes fastest."""
    if order != "C" and order != "F":
        raise ValueError("only 'C' or 'F' order is permitted")
    return items if order == "C" else items[::-1]


def _whole_numbers(indices):
    indices = asarray(indices)
    if _is_float(indices):
        raise TypeError("only int indices permitted")
    return asarray(indices, int64)


def unravel_index(indices, shape, order="C"):
    rest, sizes = _whole_numbers(indices), _fastest_last(__op.np.indices(shape), order)
    if any((rest < 0) | (rest >= _product_of(sizes))) or (len(sizes) == 0 and rest.ndim > 0):
        raise ValueError("index is out of bounds for array with this size")
    return _fastest_last(_unraveled(rest, sizes), order)


def ndindex(*shape):
    sizes = __op.np.indices(shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape)
    for extent in sizes:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
    return itertools.product(*tuple(range(extent) for extent in sizes))


def _brought_within(indices, extent, mode):
    if mode == "wrap":
        return indices % extent
    if mode == "clip":
        return clip(indices, 0, extent - 1)
    raise ValueError("clipmode must be one of 'clip', 'raise', or 'wrap'")


def ravel_multi_index(multi_index, dims, mode="raise", order="C"):
    sizes = __op.np.indices(dims)
    modes = tuple(mode for _ in sizes) if isinstance(mode, str) else mode
    if len(multi_index) != len(sizes) or len(modes) != len(sizes):
        raise ValueError("there must be one array of coordinates, and one mode, for each dimension")
    axes = tuple((_whole_numbers(multi_index[axis]), extent, modes[axis]) for axis, extent in enumerate(sizes))
    flat, is_valid = int64(0), True
    for coordinate, extent, treatment in _fastest_last(axes, order):
        if treatment != "raise":
            coordinate = _brought_within(coordinate, extent, treatment)
        flat, is_valid = flat * extent + coordinate, is_valid & (coordinate >= 0) & (coordinate < extent)
    if not all(is_valid):
        raise ValueError("invalid entry in coordinates array")
    return flat


# Picking and placing


def _as_indices(indices):
    """NumPy converts Python's floats, but not an array of them."""
    if __op.py.is_kind(indices, kind="tensor") and _is_float(indices):
        raise TypeError("Cannot cast array data from a float to int64 according to the rule 'safe'")
    return asarray(indices, int64)


def take(a, indices, axis=None, out=None, mode="raise"):
    a, axis = _along_some_axis(a, axis)
    indices = _as_indices(indices)
    if a.shape[axis] == 0 and size(indices) > 0 and a.shape.count(0) == 1:
        raise IndexError("cannot do a non-empty take from an empty axes.")
    if mode != "raise":
        indices = _brought_within(indices, a.shape[axis], mode)
    taken = _unwrap(__op.gather(a, indices, axis))
    return taken if out is None else _copied_into(taken, out)


def _along_axis_subscript(a, indices, axis):
    if not _is_integer(indices):
        raise IndexError("`indices` must be an integer array")
    if a.ndim != indices.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    return tuple(
        indices if number == axis else arange(extent).reshape(__op.np.along(a, number, extent, 1))
        for number, extent in enumerate(a.shape)
    )


def _check_flat_indices(indices, axis):
    if axis is None and indices.ndim != 1:
        raise ValueError("when axis=None, `indices` must have a single dimension.")


def take_along_axis(arr, indices, axis=-1):
    _check_flat_indices(indices, axis)
    arr, axis = _along(arr, axis)
    return arr[_along_axis_subscript(arr, indices, axis)]


def put_along_axis(arr, indices, values, axis):
    _check_flat_indices(indices, axis)
    arr, axis = _along(__op.np.require_contiguous(arr) if axis is None else arr, axis)
    arr[_along_axis_subscript(arr, indices, axis)] = values


def compress(condition, a, axis=None, out=None):
    if ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return take(a, flatnonzero(condition), axis, out)


def copyto(dst, src, casting="same_kind", where=True):
    if not __op.py.is_kind(dst, kind="tensor"):
        raise TypeError("copyto() argument 1 must be a numpy.ndarray")
    src = asarray(src, result_type(src, dst)) if _is_weak(src) and casting != "equiv" else asarray(src)
    _require_castable(src.dtype, dst.dtype, casting)
    if where is True:
        dst[...] = src
    else:
        values = empty_like(dst)
        values[...] = src
        dst[...] = _choose(broadcast_to(_as_mask(where), dst.shape), values, dst)


def _common_dtype(choices, default):
    """As result_type, for a list of any length. A Python number counts only by its kind."""
    strong, weak = bool_, False
    for choice in choices:
        if _is_weak(choice):
            weak = weak * (0.0 if _is_float(choice) else 0)
        else:
            strong = result_type(strong, asarray(choice))
    return result_type(strong, weak, _operand(default))


def select(condlist, choicelist, default=0):
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError("there must be as many choices as conditions, and at least one")
    common = _common_dtype(choicelist, default)
    result = asarray(default).astype(common)
    for condition, choice in zip(condlist[::-1], choicelist[::-1]):
        condition, choice = asarray(condition), asarray(choice)
        if not _is_bool(condition):
            raise TypeError("invalid entry in condlist: should be boolean ndarray")
        _require_castable(choice.dtype, common, "same_kind")
        result = where(condition, asarray(choice, common), result)
    return _row_major(result)


# Sets


def _unique_parts(values, order, equal_nan, inverse_shape, return_index, return_inverse, return_counts):
    """The results of `unique` for the items along the first axis. `order` sorts them, unless only they are asked for."""
    ordered = sort(values) if order is None else values[order]
    differs = ordered[1:] != ordered[:-1]
    is_first = ones(len(values), bool_)
    if values.ndim > 1:
        is_first[1:] = any(differs, _named_axes(values, None)[1:])
    else:
        is_first[1:] = differs & ~isnan(ordered[:-1]) if equal_nan else differs
    results = (ordered[is_first],)
    if return_index:
        results += (order[is_first],)
    if return_inverse:
        inverse = zeros(len(values), int64)
        inverse[order] = cumsum(is_first) - 1
        results += (inverse.reshape(inverse_shape),)
    if return_counts:
        results += (diff(append(flatnonzero(is_first), len(values))),)
    return results


def unique(ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *, equal_nan=True):
    ar = asarray(ar)
    wanted = (return_index, return_inverse, return_counts)
    if axis is None or ar.ndim == 1:
        values, _ = _along(ar, axis)
        order = argsort(values) if return_index or return_inverse else None
        results = _unique_parts(values, order, equal_nan, ar.shape, *wanted)
    else:
        items = moveaxis(ar, __op.np.axis(ar, axis), 0)
        columns = items.reshape(len(items), _product_of(items.shape[1:])).T
        order = lexsort(columns[::-1]) if len(columns) > 0 else arange(len(items))
        results = _unique_parts(items, order, False, (len(items),), *wanted)
        results = (moveaxis(ascontiguousarray(results[0]), 0, axis),) + results[1:]
    return results[0] if len(results) == 1 else results


_UniqueAllResult = collections.namedtuple("UniqueAllResult", "values indices inverse_indices counts")
_UniqueCountsResult = collections.namedtuple("UniqueCountsResult", "values counts")
_UniqueInverseResult = collections.namedtuple("UniqueInverseResult", "values inverse_indices")

unique_all = lambda x, /: _UniqueAllResult(*unique(x, True, True, True, equal_nan=False))
unique_counts = lambda x, /: _UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))
unique_inverse = lambda x, /: _UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def _is_among_sorted(element, known):
    return (searchsorted(known, element) != searchsorted(known, element, "right")) & ~isnan(element)


def isin(element, test_elements, assume_unique=False, invert=False, *, kind=None):
    element, known = asarray(element), sort(test_elements, None)
    if kind is not None and kind != "sort" and (kind != "table" or _is_float(element) or _is_float(known)):
        raise ValueError("`kind` must be None, 'sort', or for integers and bools 'table'")
    if _is_integer(element) and _is_integer(known) and _is_float(result_type(element, known)):
        # No element type holds both a uint64 and a signed integer, but they share only what uint64 holds.
        found = _is_among_sorted(element.astype(uint64), known[known >= 0].astype(uint64)) & (element >= 0)
    else:
        found = _is_among_sorted(element, known)
    return asarray(found != __op.np.truth(invert))


def union1d(ar1, ar2):
    return unique(concatenate((ar1, ar2), None))


def intersect1d(ar1, ar2, assume_unique=False, return_indices=False):
    if not return_indices:
        values = sort(concatenate((_flat(ar1), _flat(ar2)) if assume_unique else (unique(ar1), unique(ar2))))
        return values[:-1][values[1:] == values[:-1]]
    first, first_places = (_flat(ar1), arange(size(ar1))) if assume_unique else unique(ar1, True)
    second, second_places = (_flat(ar2), arange(size(ar2))) if assume_unique else unique(ar2, True)
    order = argsort(concatenate((first, second)))
    values, places = concatenate((first, second))[order], concatenate((first_places, second_places))[order]
    is_shared = values[1:] == values[:-1]
    return values[:-1][is_shared], places[:-1][is_shared], places[1:][is_shared]


def setdiff1d(ar1, ar2, assume_unique=False):
    values = _flat(ar1) if assume_unique else unique(ar1)
    return values[~isin(values, ar2)]


def setxor1d(ar1, ar2, assume_unique=False):
    values = sort(concatenate((_flat(ar1), _flat(ar2)) if assume_unique else (unique(ar1), unique(ar2))))
    differs = ones(len(values) + 1, bool_)
    differs[1:-1] = values[1:] != values[:-1]
    return values[differs[1:] & differs[:-1]]

"""NumPy's functions that sort, search, count and pick elements."""

import itertools


def sort(a, axis=-1, kind=None, *, stable=None):
    a, axis = _along(a, axis)
    return __op.sort(a, axis)


def argsort(a, axis=-1, kind=None, *, stable=None):
    a, axis = _along(atleast_1d(a), axis)
    return __op.argsort(a, axis)


def lexsort(keys):
    order = arange(len(keys[0]))
    for key in keys:
        order = order[argsort(asarray(key)[order])]
    return order


def searchsorted(a, v, side="left", sorter=None):
    a, v = asarray(a) if sorter is None else asarray(a)[sorter], asarray(v)
    common = result_type(a, v)
    if side == "left":
        return _unwrap(__op.search_sorted(asarray(a, common), asarray(v, common), right=False))
    if side == "right":
        return _unwrap(__op.search_sorted(asarray(a, common), asarray(v, common), right=True))
    raise ValueError("search side must be 'left' or 'right'")


def digitize(x, bins, right=False):
    bins = asarray(bins)
    side = "left" if right else "right"
    if all(bins[:-1] <= bins[1:]):
        return searchsorted(bins, x, side)
    if all(bins[:-1] >= bins[1:]):
        return len(bins) - searchsorted(bins[::-1], x, side)
    raise ValueError("bins must be monotonically increasing or decreasing")


def interp(x, xp, fp, left=None, right=None):
    x, xp, fp = asarray(x, float64), asarray(xp, float64), asarray(fp, float64)
    if len(xp) == 0 or len(xp) != len(fp):
        raise ValueError("xp and fp must have the same length, and not be empty")
    low = maximum(searchsorted(xp, x, "right") - 1, 0)
    high = minimum(low + 1, len(xp) - 1)
    inside = where(x == xp[low], fp[low], (fp[high] - fp[low]) / (xp[high] - xp[low]) * (x - xp[low]) + fp[low])
    above = where(x > xp[-1], fp[-1] if right is None else right, inside)
    return _unwrap(where(x < xp[0], fp[0] if left is None else left, above))


# Positions


def nonzero(a):
    a = asarray(a)
    if a.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed.")
    found = __op.nonzero(a)
    return tuple(found[axis] for axis in _axes_of(a, None))


def flatnonzero(a):
    return __op.nonzero(_flat(a))[0]


def argwhere(a):
    return __op.nonzero(asarray(a)).T


def unravel_index(indices, shape):
    rest, sizes = asarray(indices), __op.np.indices(shape)
    if any((rest < 0) | (rest >= prod(sizes))):
        raise ValueError("index is out of bounds for array with this size")
    rest, coordinates = asarray(rest, int64), ()
    for extent in sizes[::-1]:
        rest, coordinates = rest // extent, (rest % extent,) + coordinates
    return coordinates


def ndindex(*shape):
    sizes = __op.np.indices(shape[0] if len(shape) == 1 and isinstance(shape[0], tuple) else shape)
    for extent in sizes:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
    return itertools.product(*tuple(range(extent) for extent in sizes))


def ravel_multi_index(multi_index, dims):
    flat = 0
    for axis, extent in enumerate(__op.np.indices(dims)):
        coordinate = asarray(multi_index[axis], int64)
        if any((coordinate < 0) | (coordinate >= extent)):
            raise ValueError("invalid entry in coordinates array")
        flat = flat * extent + coordinate
    return flat


# Picking and placing


def _as_indices(indices):
    indices = __op.np.array(indices, empty="i64")
    if _is_float(indices):
        raise TypeError("Cannot cast array data from a float to int64 according to the rule 'safe'")
    return asarray(indices, int64)


def take(a, indices, axis=None):
    a, axis = _along(a, axis)
    return _unwrap(__op.gather(a, _as_indices(indices), axis))


def _along_axis_subscript(a, indices, axis):
    if a.ndim != indices.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    grids = _open_grids(tuple(arange(extent) for extent in a.shape))
    return tuple(indices if number == axis else grid for number, grid in enumerate(grids))


def take_along_axis(arr, indices, axis=-1):
    arr, axis = _along(arr, axis)
    return arr[_along_axis_subscript(arr, indices, axis)]


def put_along_axis(arr, indices, values, axis):
    arr[_along_axis_subscript(arr, indices, __op.np.axis(arr, axis))] = values


def compress(condition, a, axis=None):
    return take(a, flatnonzero(condition), axis)


def copyto(dst, src, *, where=True):
    __op.np.output(__op.np.where(where, src, dst), dst)


def select(condlist, choicelist, default=0):
    if len(condlist) != len(choicelist):
        raise ValueError("list of cases must be same length as list of conditions")
    result = default
    for condition, choice in zip(condlist[::-1], choicelist[::-1]):
        result = where(condition, choice, result)
    return result


# Counting


def bincount(x, weights=None, minlength=0):
    x, minlength = _as_indices(x), __op.np.index(minlength)
    if x.ndim != 1:
        raise ValueError("bincount needs an array of one dimension")
    if minlength < 0 or any(x < 0):
        raise ValueError("bincount takes no negative values")
    length = _larger(__op.np.int(max(x)) + 1, minlength) if len(x) > 0 else minlength
    amounts = broadcast_to(int64(1), x.shape) if weights is None else asarray(weights, float64)
    if amounts.ndim != 1 or len(amounts) != len(x):
        raise ValueError("The weights and list don't have the same length.")
    return __op.scatter_nd(zeros(length, amounts.dtype), x[:, None], amounts, reduction="add")


def _even_edges(values, count, limits):
    if limits is not None:
        low, high = limits
    elif values.size == 0:
        low, high = values.dtype.type(0), values.dtype.type(1)
    else:
        low, high = min(values), max(values)
    if count < 1 or not (isfinite(low) and isfinite(high) and low <= high):
        raise ValueError("a histogram needs at least one bin and a finite range")
    margin = 0.5 if low == high else 0.0
    return linspace(low - margin, high + margin, count + 1, dtype=values.dtype if _is_float(values) else float64)


def histogram(a, bins=10, range=None):
    values = _flat(a)
    edges = asarray(bins) if _names_positions(bins) else _even_edges(values, bins, range)
    if any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    ordered = sort(values)
    return diff(concatenate((searchsorted(ordered, edges[:-1]), searchsorted(ordered, edges[-1:], "right")))), edges


# Sets


def unique(ar, return_index=False, return_inverse=False, return_counts=False):
    values = _flat(ar)
    order = argsort(values) if return_index or return_inverse else None
    ordered = sort(values) if order is None else values[order]
    is_first = ones(len(values), bool_)
    is_first[1:] = (ordered[1:] != ordered[:-1]) & ~isnan(ordered[:-1])
    results = (ordered[is_first],)
    if return_index:
        results += (order[is_first],)
    if return_inverse:
        inverse = zeros(len(values), int64)
        inverse[order] = cumsum(is_first) - 1
        results += (inverse.reshape(shape(ar)),)
    if return_counts:
        results += (diff(append(flatnonzero(is_first), len(values))),)
    return results[0] if len(results) == 1 else results


def isin(element, test_elements, *, invert=False):
    element, known = asarray(element), sort(test_elements, None)
    found = (searchsorted(known, element) != searchsorted(known, element, "right")) & ~isnan(element)
    return asarray(found != invert)


def union1d(ar1, ar2):
    return unique(append(ar1, ar2))


def intersect1d(ar1, ar2):
    values = sort(append(unique(ar1), unique(ar2)))
    return values[1:][values[1:] == values[:-1]]


def setdiff1d(ar1, ar2):
    values = unique(ar1)
    return values[~isin(values, ar2)]

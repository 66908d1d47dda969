"""NumPy's reductions and statistics."""


def sum(a, axis=None, dtype=None, out=None, keepdims=False):
    return __op.np.reduce(a, axis, dtype, keepdims, out, kind="sum")


def prod(a, axis=None, dtype=None, out=None, keepdims=False):
    return __op.np.reduce(a, axis, dtype, keepdims, out, kind="product")


def mean(a, axis=None, dtype=None, out=None, keepdims=False):
    return __op.np.reduce(a, axis, dtype, keepdims, out, kind="mean")


def any(a, axis=None, out=None, keepdims=False):
    return __op.np.reduce(a, axis, None, keepdims, out, kind="any")


def all(a, axis=None, out=None, keepdims=False):
    return __op.np.reduce(a, axis, None, keepdims, out, kind="all")


def _with_initial(a, axis, initial):
    """One more element along each reduced axis."""
    a = asarray(a)
    for number in _axes_of(a, axis):
        a = __op.pad(a, tuple(0 for _ in a.shape), __op.np.along(a, number, 1, 0), a.dtype.type(initial))
    return a


def max(a, axis=None, out=None, keepdims=False, initial=None):
    a = a if initial is None else _with_initial(a, axis, initial)
    return __op.np.reduce(a, axis, None, keepdims, out, kind="maximum")


def min(a, axis=None, out=None, keepdims=False, initial=None):
    a = a if initial is None else _with_initial(a, axis, initial)
    return __op.np.reduce(a, axis, None, keepdims, out, kind="minimum")


amax = max
amin = min


def argmax(a, axis=None, *, keepdims=False):
    return __op.np.arg_reduce(a, axis, keepdims, kind="maximum")


def argmin(a, axis=None, *, keepdims=False):
    return __op.np.arg_reduce(a, axis, keepdims, kind="minimum")


def cumsum(a, axis=None, dtype=None, out=None):
    return __op.np.cumulate(a, axis, dtype, out, kind="sum")


def cumprod(a, axis=None, dtype=None, out=None):
    return __op.np.cumulate(a, axis, dtype, out, kind="product")


def ptp(a, axis=None, *, keepdims=False):
    return max(a, axis, keepdims=keepdims) - min(a, axis, keepdims=keepdims)


def count_nonzero(a, axis=None, *, keepdims=False):
    return sum(asarray(a, bool_), axis, keepdims=keepdims)


def trace(a, offset=0, axis1=0, axis2=1):
    return sum(diagonal(a, offset, axis1, axis2), -1)


def _border(a, values, axis):
    return broadcast_to(values, __op.np.along(a, axis, 1, None)) if ndim(values) == 0 else values


def diff(a, n=1, axis=-1, prepend=None, append=None):
    a = asarray(a)
    if prepend is not None and n != 0:
        a = concatenate((_border(a, prepend, axis), a), axis)
    if append is not None and n != 0:
        a = concatenate((a, _border(a, append, axis)), axis)
    if n < 0:
        raise ValueError("order must be non-negative")
    if n == 1:
        return _difference(a, axis)
    for _ in range(n):
        a = _difference(a, axis)
    return a


def _difference(a, axis):
    later, earlier = _part(a, axis, 1, None), _part(a, axis, None, -1)
    return later != earlier if _is_bool(a) else later - earlier


def _slope(f, spacing, axis):
    f = moveaxis(f, axis, 0)
    if len(f) < 2:
        raise ValueError("Shape of array too small to calculate a numerical gradient")
    spacing = __op.np.float(spacing) if ndim(spacing) == 0 else __op.py.refuse("uneven spacing is not supported", "use np.diff")
    parts = ((f[1:2] - f[:1]) / spacing, (f[2:] - f[:-2]) / (2.0 * spacing), (f[-1:] - f[-2:-1]) / spacing)
    return moveaxis(concatenate(parts), 0, axis)


def gradient(f, *varargs, axis=None):
    f = _as_floats(f)
    axes = _axes_of(f, axis)
    if len(varargs) > 1 and len(varargs) != len(axes):
        raise TypeError("invalid number of arguments")
    spacings, axes = _paired(varargs if len(varargs) > 0 else (1.0,), axes)
    slopes = tuple(_slope(f, spacing, number) for spacing, number in zip(spacings, axes))
    return slopes[0] if len(slopes) == 1 else slopes


def trapezoid(y, x=None, dx=1.0, axis=-1):
    y = moveaxis(y, axis, -1)
    if x is not None:
        dx = diff(x if ndim(x) == 1 else moveaxis(x, axis, -1))
    return sum(dx * (y[..., 1:] + y[..., :-1]) / 2.0, -1)


# Moments


def var(a, axis=None, dtype=None, *, ddof=0, keepdims=False):
    deviation = __op.np.binary(a, __op.np.reduce(a, axis, dtype, True, None, kind="mean"), operator="-")
    total = __op.np.reduce(deviation * deviation, axis, dtype, keepdims, None, kind="sum")
    freedom = __op.np.float(__op.np.count(a, axis) - ddof)
    return total / __op.maximum(freedom, 0.0)


def std(a, axis=None, dtype=None, *, ddof=0, keepdims=False):
    return sqrt(var(a, axis, dtype, ddof=ddof, keepdims=keepdims))


def average(a, axis=None, weights=None, *, keepdims=False):
    if weights is None:
        return mean(a, axis, keepdims=keepdims)
    a, weights = asarray(a), asarray(weights)
    weights = asarray(weights, result_type(a, weights) if _is_float(a) else float64)
    if weights.ndim != a.ndim:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        weights = weights.reshape(__op.np.along(a, axis, a.shape[axis], 1))
    elif weights.shape != a.shape:
        raise TypeError("Axis must be specified when shapes of a and weights differ.")
    total = sum(weights, axis, keepdims=keepdims)
    if any(total == 0):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    return sum(a * weights, axis, keepdims=keepdims) / total


def _variables(m, rowvar):
    m = asarray(m, float64)
    return m[None] if m.ndim == 1 else m if rowvar else m.T


def cov(m, y=None, rowvar=True, bias=False, ddof=None):
    rows = _variables(m, rowvar) if y is None else concatenate((_variables(m, rowvar), _variables(y, rowvar)))
    if ddof is None:
        ddof = 0 if bias else 1
    centred = rows - mean(rows, 1, keepdims=True)
    return squeeze(centred @ centred.T * divide(1, _larger(rows.shape[1] - ddof, 0)))


def corrcoef(x, y=None, rowvar=True):
    covariance = cov(x, y, rowvar)
    if covariance.ndim != 2:
        return covariance / covariance
    spread = sqrt(diag(covariance))
    return clip(covariance / spread[:, None] / spread, -1, 1)


# Order statistics


def _sorted_along(a, axis):
    """The values in order along the first axis."""
    return sort(a, None) if axis is None else sort(moveaxis(a, axis, 0), 0)


def _keeping_axes(result, a, axis, keepdims):
    if not keepdims:
        return _unwrap(result)
    return result.reshape(_units(a) if axis is None else __op.np.along(a, axis, 1, None))


def median(a, axis=None, *, keepdims=False):
    a = asarray(a)
    ordered = _sorted_along(a, axis)
    middle = mean(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1], 0)
    return _keeping_axes(where(any(isnan(ordered[-1:]), 0), nan, middle), a, axis, keepdims)


def quantile(a, q, axis=None):
    ordered, q = _sorted_along(a, axis), _operand(q)
    if not all((q >= 0) & (q <= 1)):
        raise ValueError("Quantiles must be in the range [0, 1]")
    position = (len(ordered) - 1) * q
    below = floor(position).astype(int64)
    low, high = ordered[below], ordered[minimum(below + 1, len(ordered) - 1)]
    if __op.py.is_kind(q, kind="number"):
        share = position - __op.np.int(below)
    else:
        share = (position - below.astype(q.dtype)).reshape(q.shape + _units(ordered)[1:])
    between = where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))
    return _unwrap(where(isnan(ordered[-1]), ordered[-1], between))


def percentile(a, q, axis=None):
    return quantile(a, _operand(q) / 100, axis)


# Reductions that skip NaN


def _without_nan(a, replacement):
    a = asarray(a)
    return where(isnan(a), replacement, a) if _is_float(a) else a


def nansum(a, axis=None, *, keepdims=False):
    return sum(_without_nan(a, 0), axis, keepdims=keepdims)


def nanmean(a, axis=None, *, keepdims=False):
    a = asarray(a)
    if not _is_float(a):
        return mean(a, axis, keepdims=keepdims)
    return (nansum(a, axis, keepdims=keepdims) / sum(~isnan(a), axis, keepdims=keepdims)).astype(a.dtype)


def _extreme_number(extreme, a, axis, keepdims, neutral):
    found = extreme(_without_nan(a, neutral), axis, keepdims=keepdims)
    return _unwrap(where(all(isnan(a), axis, keepdims=keepdims), nan, found)) if _is_float(found) else found


def nanmax(a, axis=None, *, keepdims=False):
    return _extreme_number(max, a, axis, keepdims, -inf)


def nanmin(a, axis=None, *, keepdims=False):
    return _extreme_number(min, a, axis, keepdims, inf)


def nanvar(a, axis=None, *, ddof=0, keepdims=False):
    a = _as_floats(a)
    squares = where(isnan(a), 0, square(a - nanmean(a, axis, keepdims=True)))
    freedom = sum(~isnan(a), axis, keepdims=keepdims) - ddof
    return _unwrap(where(freedom > 0, sum(squares, axis, keepdims=keepdims) / freedom, nan).astype(a.dtype))


def nanstd(a, axis=None, *, ddof=0, keepdims=False):
    return sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


def _with_some_number(a, axis, neutral):
    if any(all(isnan(a), axis)):
        raise ValueError("All-NaN slice encountered")
    return _without_nan(a, neutral)


def nanargmax(a, axis=None):
    return argmax(_with_some_number(a, axis, -inf), axis)


def nanargmin(a, axis=None):
    return argmin(_with_some_number(a, axis, inf), axis)

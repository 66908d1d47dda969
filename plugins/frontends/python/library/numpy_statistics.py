"""NumPy's weighted means, covariances, quantiles and histograms."""

# Weighted means and covariances


def _spread_weights(weights, a, axes):
    """Weights that have the sizes of these axes, in a shape that broadcasts against `a`."""
    if weights.shape != tuple(a.shape[axis] for axis in axes):
        raise ValueError("Shape of weights must be consistent with shape of a along specified axis.")
    if len(axes) > 1:
        weights = weights.transpose(argsort(axes))
    return weights.reshape(tuple(size if axis in axes else 1 for axis, size in enumerate(a.shape)))


def average(a, axis=None, weights=None, returned=False, *, keepdims=False):
    a = asarray(a)
    axes = _named_axes(a, axis)
    if weights is None:
        result = mean(a, axes, keepdims=keepdims)
        total = result.dtype.type(a.size / result.size)
    else:
        weights = asarray(weights)
        if weights.shape != a.shape:
            if axis is None:
                raise TypeError("Axis must be specified when shapes of a and weights differ.")
            weights = _spread_weights(weights, a, axes)
        common = result_type(a, weights) if _is_float(a) else float64
        weights = _widened(asarray(weights, common))
        total = sum(weights, axes, keepdims=keepdims)
        if any(total == 0):
            raise ZeroDivisionError("Weights sum to zero, can't be normalized")
        result = __op.np.construct(sum(a * weights, axes, keepdims=keepdims) / total, common)
    return (result, _unwrap(full(result.shape, total, result.dtype))) if returned else result


def _variables(m, rowvar, dtype):
    """A row for each variable."""
    m = asarray(m, dtype)
    if m.ndim > 2:
        raise ValueError("the observations have more than 2 dimensions")
    return atleast_2d(m) if m.ndim < 2 or rowvar else m.T


def _observation_weights(weights, count):
    weights = asarray(weights, float64)
    if weights.ndim > 1 or weights.shape[0] != count:
        raise RuntimeError("there must be one weight for each observation")
    if any(weights < 0):
        raise ValueError("weights cannot be negative")
    return weights


def cov(m, y=None, rowvar=True, bias=False, ddof=None, fweights=None, aweights=None, *, dtype=None):
    if ddof is None:
        ddof = 0 if bias else 1
    elif ddof != int(ddof):
        raise ValueError("ddof must be integer")
    dtype = __op.np.dtype(dtype)
    if not _is_float(dtype):
        raise TypeError("a covariance is computed in floats only")
    rows = _variables(m, rowvar, dtype)
    if len(rows) == 0:
        return zeros((0, 0))
    if y is not None:
        rows = concatenate((rows, _variables(y, rowvar or len(atleast_2d(y)) == 1, dtype)))
    count = rows.shape[1]
    if fweights is None and aweights is None:
        centred = rows - mean(rows, 1, keepdims=True)
        return squeeze(centred @ centred.T * __op.np.float(divide(1, maximum(count - ddof, 0))))
    if fweights is not None and any(rint(asarray(fweights, float64)) != fweights):
        raise TypeError("fweights must be integer")
    frequencies = 1.0 if fweights is None else _observation_weights(fweights, count)
    reliabilities = 1.0 if aweights is None else _observation_weights(aweights, count)
    weights = frequencies * reliabilities
    centred = asarray(rows - average(rows, 1, weights, keepdims=True), dtype)
    freedom = sum(weights) - ddof * (sum(weights * reliabilities) / sum(weights))
    return squeeze(centred @ (centred * weights).T * (1 / maximum(freedom, 0)))


def corrcoef(x, y=None, rowvar=True, *, dtype=None):
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim != 2:
        return covariance / covariance
    spread = sqrt(diag(covariance))
    return clip(covariance / spread[:, None] / spread, -1, 1)


# Order statistics. They never use the leave that `overwrite_input` gives, to scramble the array.


def _sorted_rows(a, axis, axes):
    """The values in order along the first axis."""
    return sort(a, None) if axis is None else sort(_as_rows(a, axes), 0)


def median(a, axis=None, out=None, overwrite_input=False, keepdims=False):
    a = asarray(a)
    axes = _named_axes(a, axis)
    ordered = _sorted_rows(a, axis, axes)
    middle = mean(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1], 0)
    if _is_float(a):
        middle = where(any(isnan(ordered[-1:]), 0), nan, middle)
    return _statistic_into(_keeping_axes(middle, a, axes, keepdims), out)


def _statistic_into(result, out):
    _require_same_type(out, result.dtype)
    return __op.np.deliver(result, out)


def _picked_position(method, count, q):
    """The position for the methods that pick one of the values, and otherwise None."""
    if method == "lower":
        return floor((count - 1) * q)
    if method == "higher":
        return ceil((count - 1) * q)
    if method == "nearest":
        return rint((count - 1) * q)
    if method == "inverted_cdf":
        return maximum(ceil(count * q - 1), 0)
    if method == "closest_observation":
        position = count * q - 1 - 0.5
        return maximum(where((position == floor(position)) & (position % 2 == 1), position, floor(position) + 1), 0)
    return (count - 1) * q if method == "linear" and not _is_float(q) else None


def _plotting_position(count, q, alpha, beta):
    """The family of Hyndman and Fan."""
    return count * q + (alpha + q * (1 - alpha - beta)) - 1


def _interpolated_position(method, count, q):
    if method == "linear":
        return (count - 1) * q
    if method == "midpoint":
        return 0.5 * (floor((count - 1) * q) + ceil((count - 1) * q))
    if method == "averaged_inverted_cdf":
        return count * q - 1
    if method == "interpolated_inverted_cdf":
        return _plotting_position(count, q, 0, 1)
    if method == "hazen":
        return _plotting_position(count, q, 0.5, 0.5)
    if method == "weibull":
        return _plotting_position(count, q, 0, 0)
    if method == "median_unbiased":
        return _plotting_position(count, q, 1 / 3, 1 / 3)
    if method == "normal_unbiased":
        return _plotting_position(count, q, 3 / 8, 3 / 8)
    raise ValueError(f"'{method}' is not a valid method")


def _interpolate(ordered, method, q, is_weak):
    position, last = _interpolated_position(method, len(ordered), q), len(ordered) - 1
    below = floor(position).astype(int64)
    low, high = ordered[clip(below, 0, last)], ordered[clip(below + 1, 0, last)]
    # Past the last value NumPy counts from -1. The share shows only where that value is infinite.
    share = position - where(below >= last, -1, maximum(below, 0))
    if method == "averaged_inverted_cdf":
        share = where(share == 0, 0.5, 1.0)
    share = asarray(share, position.dtype)
    share = __op.np.float(share) if is_weak else share.reshape(q.shape + _units(ordered)[1:])
    return where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))


def _quantile(a, q, is_weak, axis, out, method, keepdims):
    """With a weak `q`, which was a Python number, the result keeps the float type of `a`."""
    a = asarray(a)
    if not all((q >= 0) & (q <= 1)) or (q.size == 0 and q.ndim > 1):
        raise ValueError("Quantiles must be in the range [0, 1], and percentiles in [0, 100]")
    axes = _named_axes(a, axis)
    if q.ndim > 2:
        raise ValueError("q must be a scalar or 1d")
    ordered = _row_major(_sorted_rows(a, axis, axes))
    picked = _picked_position(method, len(ordered), q)
    result = _interpolate(ordered, method, q, is_weak) if picked is None else ordered[picked.astype(int64)]
    if _is_float(a):
        result = where(isnan(ordered[-1]), nan, result)
        # NumPy returns the NaN of the array itself, in its type, where the result is one number.
        if result.ndim == 0 and out is None and result.dtype != a.dtype and isnan(ordered[-1]):
            return _keeping_axes(ordered[-1], a, axes, keepdims)
    return _statistic_into(_keeping_axes(result, a, axes, keepdims, q.shape), out)


def _is_weak(x):
    return __op.py.is_kind(x, kind="number") and not _is_bool(x)


def quantile(a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False):
    return _quantile(a, asarray(q), _is_weak(q), axis, out, method, keepdims)


def percentile(a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False):
    return _quantile(a, asarray(divide(q, 100)), _is_weak(q), axis, out, method, keepdims)


def _of_numbers(statistic, a, axis, keepdims):
    """A statistic of vectors, on each line of the array without its NaNs. Its own axes come first."""
    axes = _named_axes(a, axis)
    rows = _as_rows(a, axes)
    lines = rows.reshape(len(rows), _product_of(rows.shape[1:])).T
    sample = asarray(statistic(zeros(1, a.dtype)))
    results = full(sample.shape + (len(lines),), nan, sample.dtype)
    for number, line in enumerate(lines):
        if not all(isnan(line)):
            results[..., number] = statistic(line[~isnan(line)])
    return _keeping_axes(results.reshape(sample.shape + rows.shape[1:]), a, axes, keepdims, sample.shape)


def nanmedian(a, axis=None, out=None, overwrite_input=False, keepdims=False):
    a = asarray(a)
    if not _is_float(a):
        return median(a, axis, out, False, keepdims)
    return _statistic_into(_of_numbers(median, a, axis, keepdims), out)


def nanquantile(a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False):
    a = asarray(a)
    if a.size == 0:
        return nanmean(a, axis, None, out, keepdims)
    if not _is_float(a):
        return quantile(a, q, axis, out, False, method, keepdims)
    return _statistic_into(_of_numbers(lambda line: quantile(line, q, method=method), a, axis, keepdims), out)


def nanpercentile(a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False):
    return nanquantile(a, q / 100 if _is_weak(q) else divide(q, 100), axis, out, False, method, keepdims)


# Counting


def bincount(x, /, weights=None, minlength=0):
    if ndim(x) != 1:
        raise ValueError("bincount needs an array of one dimension")
    x, minlength = _as_indices(x), __op.np.index(minlength)
    if minlength < 0 or any(x < 0):
        raise ValueError(
            "'minlength' must not be negative" if minlength < 0 else "'list' argument must have no negative elements"
        )
    if len(x) == 0:
        return zeros(minlength, int64)
    amounts = broadcast_to(int64(1), x.shape) if weights is None else asarray(weights, float64)
    if amounts.ndim != 1 or len(amounts) != len(x):
        raise ValueError("The weights and list don't have the same length.")
    return _totals_by_bin(x, amounts, _larger(__op.np.int(max(x)) + 1, minlength))


def _totals_by_bin(bins, amounts, count):
    return __op.scatter_nd(zeros(count, amounts.dtype), bins[:, None], amounts, reduction="add")


def _even_edges(values, count, limits):
    count = __op.np.index(count)
    if limits is not None:
        low, high = limits
    elif values.size == 0:
        low, high = values.dtype.type(0), values.dtype.type(1)
    else:
        low, high = min(values), max(values)
    if count < 1 or not (isfinite(low) and isfinite(high) and low <= high):
        raise ValueError("a histogram needs at least one bin and a finite range")
    common = result_type(low, high, values, 0.0)
    margin = 0.5 if low == high else 0.0
    edges = linspace(low - margin, high + margin, count + 1, dtype=common)
    if any(edges[:-1] >= edges[1:]):
        raise ValueError("Too many bins for data range.")
    return edges


def _bin_edges(values, bins, limits):
    if isinstance(bins, str):
        return _estimated_edges(values, bins, limits)
    if ndim(bins) == 0:
        return _even_edges(values, bins, limits)
    edges = asarray(bins)
    if edges.ndim != 1 or any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must have one dimension and increase monotonically, when an array")
    return edges


def _weights_by_bin(values, weights, edges, are_even):
    """What lies outside goes to one more bin at either end. The last bin includes its end."""
    amounts = asarray(weights, float64 if _is_float(weights) else None)
    if are_even:  # Such edges are finite floats.
        bins = searchsorted(concatenate((edges[:-1], nextafter(edges[-1:], inf))), values, "right")
    else:
        bins = searchsorted(edges, values, "right") - (values == edges[-1])
    return _totals_by_bin(bins, amounts, len(edges) + 1)[1:-1].astype(weights.dtype)


def _histogram_values(a, bins, weights):
    a = asarray(a)
    if weights is not None and shape(weights) != a.shape:
        raise ValueError("weights should have the same shape as a.")
    if weights is not None and isinstance(bins, str):
        raise TypeError("Automated estimation of the number of bins is not supported for weighted data")
    return _flat(a.astype(uint8) if _is_bool(a) else a)


def histogram(a, bins=10, range=None, density=None, weights=None):
    values = _histogram_values(a, bins, weights)
    edges = _bin_edges(values, bins, range)
    are_even = isinstance(bins, str) or ndim(bins) == 0
    if weights is None and are_even:
        counts = _weights_by_bin(values, broadcast_to(int64(1), values.shape), edges, True)
    elif weights is None:
        ordered = sort(values)
        counts = diff(concatenate((searchsorted(ordered, edges[:-1]), searchsorted(ordered, edges[-1:], "right"))))
    else:
        counts = (
            _weights_by_bin(values, _flat(weights), edges, are_even) if len(edges) > 0 else _flat(weights)[:0].copy()
        )
    return (counts / asarray(diff(edges), float64) / sum(counts) if density else counts), edges

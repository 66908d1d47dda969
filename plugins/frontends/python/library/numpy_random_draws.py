"""The methods of NumPy's generators. `rng` is a Generator, a RandomState, or None for the shared RandomState.

Those named _draw_* serve both classes, _legacy_* are RandomState's, and _modern_* are Generator's.
"""

_is_legacy = lambda rng: rng is None or rng._is_legacy()
_sizes_of = lambda size: tuple(_size(extent) for extent in __op.np.indices(size))


def _drawn_shape(size, parameters):
    """None for a single number."""
    if size is not None:
        return _sizes_of(size)
    common = broadcast_shapes(*tuple(shape(parameter) for parameter in parameters))
    return common if len(common) > 0 else None


def _draw(rng, name, size, *parameters):
    sizes = _drawn_shape(size, parameters)
    values = tuple(__op.np.float(p) if ndim(p) == 0 else broadcast_to(asarray(p, float64), sizes) for p in parameters)
    return __op.np.random.draw(_state_of(rng), sizes, *values, distribution=name, legacy=_is_legacy(rng))


def _plain_draw(rng, name, size):
    sizes = None if size is None else _sizes_of(size)
    return __op.np.random.draw(_state_of(rng), sizes, distribution=name, legacy=_is_legacy(rng))


# Distributions

_draw_beta = lambda rng, a, b, size=None: _draw(rng, "beta", size, a, b)
_draw_chisquare = lambda rng, df, size=None: _draw(rng, "chisquare", size, df)
_draw_exponential = lambda rng, scale=1.0, size=None: _draw(rng, "exponential", size, scale)
_draw_f = lambda rng, dfnum, dfden, size=None: _draw(rng, "f", size, dfnum, dfden)
_draw_gamma = lambda rng, shape, scale=1.0, size=None: _draw(rng, "gamma", size, shape, scale)
_draw_geometric = lambda rng, p, size=None: _draw(rng, "geometric", size, p)
_draw_gumbel = lambda rng, loc=0.0, scale=1.0, size=None: _draw(rng, "gumbel", size, loc, scale)
_draw_laplace = lambda rng, loc=0.0, scale=1.0, size=None: _draw(rng, "laplace", size, loc, scale)
_draw_logistic = lambda rng, loc=0.0, scale=1.0, size=None: _draw(rng, "logistic", size, loc, scale)
_draw_lognormal = lambda rng, mean=0.0, sigma=1.0, size=None: _draw(rng, "lognormal", size, mean, sigma)
_draw_negative_binomial = lambda rng, n, p, size=None: _draw(rng, "negative_binomial", size, n, p)
_draw_normal = lambda rng, loc=0.0, scale=1.0, size=None: _draw(rng, "normal", size, loc, scale)
_draw_pareto = lambda rng, a, size=None: _draw(rng, "pareto", size, a)
_draw_poisson = lambda rng, lam=1.0, size=None: _draw(rng, "poisson", size, lam)
_draw_power = lambda rng, a, size=None: _draw(rng, "power", size, a)
_draw_rayleigh = lambda rng, scale=1.0, size=None: _draw(rng, "rayleigh", size, scale)
_draw_standard_cauchy = lambda rng, size=None: _plain_draw(rng, "standard_cauchy", size)
_draw_standard_exponential = lambda rng, size=None: _draw(rng, "exponential", size, 1.0)
_draw_standard_gamma = lambda rng, shape, size=None: _draw(rng, "gamma", size, shape, 1.0)
_draw_standard_t = lambda rng, df, size=None: _draw(rng, "standard_t", size, df)
_draw_triangular = lambda rng, left, mode, right, size=None: _draw(rng, "triangular", size, left, mode, right)
_draw_vonmises = lambda rng, mu, kappa, size=None: _draw(rng, "vonmises", size, mu, kappa)
_draw_wald = lambda rng, mean, scale, size=None: _draw(rng, "wald", size, mean, scale)
_draw_weibull = lambda rng, a, size=None: _draw(rng, "weibull", size, a)
_draw_zipf = lambda rng, a, size=None: _draw(rng, "zipf", size, a)

_legacy_rand = lambda rng, *sizes: _plain_draw(rng, "random", sizes if len(sizes) > 0 else None)
_legacy_randn = lambda rng, *sizes: _plain_draw(rng, "standard_normal", sizes if len(sizes) > 0 else None)
_legacy_random = lambda rng, size=None: _plain_draw(rng, "random", size)
_legacy_standard_normal = lambda rng, size=None: _plain_draw(rng, "standard_normal", size)


def _typed_draw(rng, name, size, dtype, out):
    dtype = __op.np.dtype(dtype)
    if dtype != float64 and dtype != float32:
        raise TypeError(f"Unsupported dtype {dtype!r} for {name}")
    if out is None:
        drawn = _plain_draw(rng, name if dtype == float64 else name + "_single", size)
        return __op.np.float(drawn) if size is None else drawn
    if out.dtype != dtype:
        raise TypeError("Supplied output array has the wrong type")
    if size is not None and _sizes_of(size) != out.shape:
        raise ValueError("size must match out.shape when used together")
    __op.np.require_contiguous(out)[...] = _typed_draw(rng, name, out.shape, dtype, None)
    return out


_modern_random = lambda rng, size=None, dtype=None, out=None: _typed_draw(rng, "random", size, dtype, out)


def _modern_standard_normal(rng, size=None, dtype=None, out=None):
    return _typed_draw(rng, "standard_normal", size, dtype, out)


def _draw_uniform(rng, low=0.0, high=1.0, size=None):
    length = subtract(high, low, dtype=float64)
    if not all(isfinite(length)):
        raise OverflowError("Range exceeds valid bounds")
    return _draw(rng, "uniform", size, low, length)


def _draw_binomial(rng, n, p, size=None):
    return _draw(rng, "binomial", size, __op.np.int(n) if ndim(n) == 0 else _as_indices(n), p)


# Distributions of vectors

_batch_of = lambda size: () if size is None else _sizes_of(size)


def _draw_multinomial(rng, n, pvals, size=None):
    chances = asarray(pvals, float64)
    if chances.ndim != 1 or ndim(n) != 0:
        __op.py.refuse("multinomial takes one count and one vector of probabilities", "call it in a loop")
    if n < 0 or not all((chances >= 0) & (chances <= 1)) or sum(chances[:-1]) > 1.0 + 1e-12:
        raise ValueError("n < 0, or pvals are no probabilities")
    counts = zeros((_product_of(_batch_of(size)), len(chances)), int64)
    for row in counts:
        left, share = __op.np.int(n), 1.0
        for outcome in range(len(chances) - 1):
            chance = __op.np.float(fmin(fmax(chances[outcome] / share, 0.0), 1.0))
            count = __op.np.random.draw(_state_of(rng), None, __op.np.float(left), chance, distribution="binomial")
            row[outcome], left, share = count, left - count, share - __op.np.float(chances[outcome])
            if left <= 0:
                break
        row[-1] = left
    return counts.reshape(_batch_of(size) + chances.shape)


def _break_sticks(rng, alpha, rows):
    """Where all weights are small, their gamma variates could all be zero."""
    later = cumsum(alpha[::-1])[::-1]
    for row in rows:
        rest = 1.0
        for position in range(len(alpha) - 1):
            share = _draw_beta(rng, alpha[position], later[position + 1])
            row[position] = rest * share
            rest *= 1.0 - share
        row[-1] = rest


def _draw_dirichlet(rng, alpha, size=None):
    alpha = asarray(alpha, float64)
    if alpha.ndim != 1 or any(alpha <= 0 if _is_legacy(rng) else alpha < 0):
        raise ValueError("alpha must be a vector of positive weights")
    if not _is_legacy(rng) and max(alpha) < 0.1:
        rows = zeros((_product_of(_batch_of(size)), len(alpha)))
        _break_sticks(rng, alpha, rows)
        return rows.reshape(_batch_of(size) + alpha.shape)
    parts = _draw_standard_gamma(rng, alpha, _batch_of(size) + alpha.shape)
    return parts * (1.0 / cumsum(parts, -1)[..., -1:])


def _draw_multivariate_normal(rng, mean, cov, size=None, check_valid="warn", tol=1e-8, *, method="svd"):
    mean, cov = asarray(mean), asarray(cov, float64)
    if mean.ndim != 1 or cov.ndim != 2 or cov.shape != (len(mean), len(mean)):
        raise ValueError("mean must be a vector, and cov a square matrix of its length")
    normals = _plain_draw(rng, "standard_normal", _batch_of(size) + mean.shape)
    if method == "cholesky":
        return mean + normals @ _cholesky(cov).T
    if method != "svd":
        __op.py.refuse("the method must be 'svd' or 'cholesky'", "leave `method` out")
    left, values, right = _svd(cov)
    if check_valid == "raise" and not allclose(right.T * values @ right, cov, tol, tol):
        raise ValueError("covariance is not symmetric positive-semidefinite.")
    return mean + normals @ (sqrt(values)[:, None] * right if _is_legacy(rng) else (left * sqrt(values)).T)


# Integers


def _integer_bound(bound, dtype, sizes):
    if dtype != int64 and (dtype != uint64 or not isinstance(bound, (uint64, ndarray))):
        if any((bound < 0) | (bound > 1) if _is_bool(dtype) else (bound < _lowest(dtype)) | (bound > _highest(dtype))):
            raise ValueError(f"a bound is out of bounds for {dtype.name}")
    return __op.np.construct(bound, dtype) if ndim(bound) == 0 else broadcast_to(asarray(bound, dtype), sizes)


def _whole_bound(bound):
    if ndim(bound) > 0:
        return asarray(bound, int64)
    return bound if isinstance(bound, uint64) else __op.np.int(bound)


def _modern_integers(rng, low, high=None, size=None, dtype=int64, endpoint=False):
    dtype = __op.np.dtype(dtype)
    if _is_float(dtype):
        raise TypeError(f"Unsupported dtype {dtype!r} for integers")
    low, high = (0, _whole_bound(low)) if high is None else (_whole_bound(low), _whole_bound(high))
    sizes = _drawn_shape(size, (low, high))
    low, high = _integer_bound(low, dtype, sizes), _integer_bound(high if endpoint else high - 1, dtype, sizes)
    return __op.np.random.integers(_state_of(rng), sizes, low, high, method="masked" if _is_legacy(rng) else "lemire")


def _legacy_randint(rng, low, high=None, size=None, dtype=int):
    drawn = _modern_integers(rng, low, high, size, dtype)
    return drawn.item() if isinstance(drawn, generic) and __op.py.is_kind(dtype, kind="function") else drawn


def _legacy_random_integers(rng, low, high=None, size=None):
    return _modern_integers(rng, 1 if high is None else low, low if high is None else high, size, int64, True)


# Shuffles and choices

_shuffled_positions = lambda rng, count: __op.np.random.permutation(_state_of(rng), count, method="masked")


def _draw_shuffle(rng, x, axis=0):
    if isinstance(x, list):
        items = list(x)
        for target, source in enumerate(_shuffled_positions(rng, len(x))):
            x[target] = items[source]
    else:
        x[...] = take(x, _shuffled_positions(rng, _only_of_arrays(x, "shuffle").shape[axis]), axis)


def _draw_permutation(rng, x, axis=0):
    if isinstance(x, (int, integer)):
        return _shuffled_positions(rng, _larger(__op.np.index(x), 0))
    x = asarray(x)
    return take(x, _shuffled_positions(rng, x.shape[axis]), axis)


def _modern_permuted(rng, x, *, axis=None, out=None):
    x = asarray(x)
    lines = x.reshape(1, -1).copy() if axis is None else moveaxis(x, axis, -1).copy()
    for line in lines.reshape(_product_of(lines.shape[:-1]), lines.shape[-1]):
        _draw_shuffle(rng, line)
    return __op.np.output(lines.reshape(x.shape) if axis is None else moveaxis(lines, -1, axis), out)


def _checked_chances(p, population):
    tolerance = sqrt(finfo(p.dtype if isinstance(p, ndarray) and _is_float(p) else float64).eps)
    p = array(p, float64)
    if p.ndim != 1 or len(p) != population:
        raise ValueError("'a' and 'p' must have same size")
    if any(p < 0):
        raise ValueError("probabilities are not non-negative")
    if not abs(sum(p) - 1.0) <= tolerance:
        raise ValueError("probabilities do not sum to 1")
    return p


def _weighted_positions(rng, chances, count):
    totals = cumsum(chances)
    return searchsorted(totals / totals[-1], _plain_draw(rng, "random", count), "right")


def _different_weighted_positions(rng, chances, count):
    """Draws as many as are missing, keeps the first of each, and gives those no further chance."""
    if count_nonzero(chances > 0) < count:
        raise ValueError("Fewer non-zero entries in p than size")
    found = zeros(0, int64)
    while len(found) < count:
        chances[found] = 0.0
        drawn = _weighted_positions(rng, chances, count - len(found))
        found = concatenate((found, drawn[sort(unique(drawn, True)[1])]))
    return found


def _chosen_positions(rng, population, count, replace, p, shuffle):
    if population <= 0 and count > 0:
        raise ValueError("a cannot be empty unless no samples are taken")
    if not replace and count > population:
        raise ValueError("Cannot take a larger sample than population when 'replace=False'")
    if p is not None:
        chances = _checked_chances(p, population)
        if replace:
            return _weighted_positions(rng, chances, count)
        return _different_weighted_positions(rng, chances, count)
    if replace:
        return _modern_integers(rng, population, None, count)
    if _is_legacy(rng):
        return _shuffled_positions(rng, population)[:count]
    return __op.np.random.sample(_state_of(rng), population, count, int(shuffle))


def _holds_plain_objects(items):
    """Whether the types show that NumPy would keep each item as it is, in an array of objects."""
    if __op.py.is_kind(items, kind="tuple") and len(items) == 0 or not __op.py.holds_objects(items):
        return False
    if len(items) == 0:
        raise ValueError("'a' cannot be empty unless no samples are taken")
    return __op.py.by_type(_is_plain_object, items[0])


def _is_plain_object(x):
    return __op.py.is_kind(x, kind="object") and not isinstance(x, numbers.Number) and not hasattr(x, "__getitem__")


def _modern_choice(rng, a, size=None, replace=True, p=None, axis=0, shuffle=True):
    if size is None and isinstance(a, (list, tuple)) and _holds_plain_objects(a):
        return a[int(_chosen_positions(rng, len(a), 1, replace, p, shuffle)[0])]
    a = asarray(a)
    if (a.ndim == 0 and _is_float(a)) or (a.ndim > 1 and _is_legacy(rng)):
        raise ValueError("a must be 1-dimensional or an integer")
    population = int(a) if a.ndim == 0 else a.shape[axis]
    positions = _chosen_positions(rng, population, _product_of(_batch_of(size)), replace, p, shuffle)
    if size is None:
        return int(positions[0]) if a.ndim == 0 else take(a, positions[0], axis)
    positions = positions.reshape(_sizes_of(size))
    return positions if a.ndim == 0 else asarray(take(a, positions, axis))


_legacy_choice = lambda rng, a, size=None, replace=True, p=None: _modern_choice(rng, a, size, replace, p)

"""NumPy's polynomials. The functions of `numpy` put the highest power first, and those of `numpy.polynomial` last."""


def _is_polynomial(p):
    return __op.py.is_kind(p, kind="object") and isinstance(p, poly1d)


def _coefficients(p):
    return p.coeffs if _is_polynomial(p) else _as_1d(p)


def _like_operands(coefficients, *operands):
    """A poly1d if one of the operands is."""
    for operand in operands:
        if _is_polynomial(operand):
            return poly1d(coefficients)
    return coefficients


def _with_length(p, length):
    return concatenate((zeros(_larger(length - len(p), 0), p.dtype), p))


def polyadd(a1, a2):
    p, q = _coefficients(a1), _coefficients(a2)
    return _like_operands(_with_length(p, len(q)) + _with_length(q, len(p)), a1, a2)


def polysub(a1, a2):
    p, q = _coefficients(a1), _coefficients(a2)
    return _like_operands(_with_length(p, len(q)) - _with_length(q, len(p)), a1, a2)


def _without_leading_zeros(p):
    kept = trim_zeros(p, "f")
    return kept if len(kept) > 0 else zeros(1, p.dtype)


def polymul(a1, a2):
    p, q = _without_leading_zeros(_coefficients(a1)), _without_leading_zeros(_coefficients(a2))
    return _like_operands(convolve(p, q), a1, a2)


def polydiv(u, v):
    divisor = _coefficients(v) + 0.0
    rest = asarray(_coefficients(u) + 0.0, result_type(_coefficients(u) + 0.0, divisor))
    quotient = zeros(_larger(len(rest) - len(divisor) + 1, 1), rest.dtype)
    for position in range(len(rest) - len(divisor) + 1):
        quotient[position] = 1.0 / divisor[0] * rest[position]
        rest[position : position + len(divisor)] -= quotient[position] * divisor
    while len(rest) > 1 and allclose(rest[0], 0, 1e-14):
        rest = rest[1:]
    return _like_operands(quotient, u, v), _like_operands(rest, u, v)


def _order_of_change(m):
    if int(m) < 0:
        raise ValueError("the order of a derivative or an integral must not be negative")
    return int(m)


def polyder(p, m=1):
    derivative = _coefficients(p)
    if _order_of_change(m) == 0:
        return _like_operands(derivative, p)
    derivative = asarray(derivative, result_type(derivative, int64))
    for _ in range(int(m)):
        derivative = derivative[:-1] * arange(len(derivative) - 1, 0, -1)
    return _like_operands(derivative, p)


def polyint(p, m=1, k=None):
    integral, constants = _coefficients(p), _as_1d(0.0 if k is None else k)
    if _order_of_change(m) == 0:
        return _like_operands(integral, p)
    if len(constants) != 1 and len(constants) < m:
        raise ValueError("k must be a scalar or a rank-1 array of length 1 or >m.")
    integral = asarray(integral, result_type(integral, constants, float64))
    for turn in range(int(m)):
        integral = append(integral / arange(len(integral), 0, -1), constants[turn % len(constants)])
    return _like_operands(integral, p)


def vander(x, N=None, increasing=False):
    x = asarray(x)
    if x.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    powers = ones((len(x), len(x) if N is None else N), promote_types(x.dtype, int64))
    rising = powers if increasing else powers[:, ::-1]
    for column in range(1, powers.shape[1]):
        rising[:, column] = rising[:, column - 1] * x
    return powers


def _with_roots(zeros_of):
    product = ones(1, zeros_of.dtype)
    for root in zeros_of:
        product = convolve(product, array((1, -root), zeros_of.dtype))
    if iscomplexobj(product) and all(sort(zeros_of) == sort(conjugate(zeros_of))):
        return product.real.copy()
    return product


def poly(seq_of_zeros):
    given = _as_1d(seq_of_zeros)
    if given.ndim > 2 or (given.ndim == 2 and (given.shape[0] != given.shape[1] or len(given) == 0)):
        raise ValueError("input must be 1d or non-empty square 2d array.")
    if len(given) == 0:
        return 1.0
    if given.ndim == 2:
        return _with_roots(_eigvals(given))
    return _with_roots(given if iscomplexobj(given) or given.dtype == float32 else asarray(given, float64))


def roots(p):
    p = _coefficients(p)
    if p.ndim != 1:
        raise ValueError("Input must be a rank-1 array.")
    places = flatnonzero(p)
    if len(places) == 0:
        return zeros(0)
    kept, at_zero = p[places[0] : places[-1] + 1] * 1.0, len(p) - 1 - places[-1]
    if len(kept) == 1:
        return zeros(at_zero)
    # The roots are the eigenvalues of the companion matrix.
    companion = eye(len(kept) - 1, k=-1, dtype=kept.dtype)
    companion[0] = -kept[1:] / kept[0]
    found = _eigvals(companion)
    return concatenate((found, zeros(at_zero, found.dtype)))


def _fitted_columns(x, y, deg, rcond, w, increasing):
    """Least squares, with the columns of powers scaled to one length. Also gives what the covariance needs."""
    x, y = asarray(x) + 0.0, asarray(y) + 0.0
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if x.ndim != 1 or len(x) == 0 or not 1 <= y.ndim <= 2 or len(x) != len(y):
        raise TypeError("expected a vector x that is not empty, and y of its length")
    if w is not None and shape(w) != x.shape:
        raise TypeError("expected a weight for each x")
    rcond = len(x) * finfo(x.dtype).eps if rcond is None else rcond
    powers = vander(x, int(deg) + 1, increasing)
    if w is not None:
        powers, y = powers * asarray(w)[:, None], (y.T * asarray(w)).T
    scale = _norm(powers, axis=0)
    scale = where(scale == 0, 1, scale) if increasing else scale
    solution, squares, rank, values = _lstsq(powers / scale, y, rcond)
    return (solution.T / scale).T, (squares, rank, values, rcond), powers / scale, scale


def polyfit(x, y, deg, rcond=None, full=False, w=None, cov=False):
    found, report, powers, scale = _fitted_columns(x, y, deg, rcond, w, False)
    if full:
        return (found, *report)
    if not cov:
        return found
    if cov != "unscaled" and len(powers) <= len(scale):
        raise ValueError("the number of data points must exceed order to scale the covariance matrix")
    spread = _inverse(powers.T @ powers) / outer(scale, scale)
    factor = 1 if cov == "unscaled" else report[0] / (len(powers) - len(scale))
    return found, (spread if found.ndim == 1 else spread[:, :, None]) * factor


class poly1d:
    def __init__(self, c_or_r, r=False):
        coefficients = _coefficients(poly(c_or_r) if r else c_or_r)
        if coefficients.ndim > 1:
            raise ValueError("Polynomial must be 1d only.")
        self.coeffs = self.c = self.coef = self.coefficients = _without_leading_zeros(coefficients)
        self.order = self.o = len(self.coeffs) - 1

    @property
    def roots(self):
        return roots(self.coeffs)

    @property
    def r(self):
        return self.roots

    def __getitem__(self, power):
        return self.coeffs[self.order - power] if 0 <= power <= self.order else self.coeffs.dtype.type(0)

    def __pow__(self, exponent):
        if int(exponent) != exponent or exponent < 0:
            raise ValueError("Power to non-negative integers only.")
        product = ones(1, self.coeffs.dtype)
        for _ in range(int(exponent)):
            product = polymul(self.coeffs, product)
        return poly1d(product)

    def __truediv__(self, other):
        return poly1d(self.coeffs / other) if isscalar(other) else polydiv(self, poly1d(other))

    def __repr__(self):
        return "poly1d(" + repr(self.coeffs)[6:-1] + ")"

    def __str__(self):
        return __op.py.refuse("the text of a poly1d is not supported", "print its coeffs")

    __call__ = lambda self, x: polyval(self.coeffs, x)
    __iter__ = lambda self: iter(self.coeffs)
    __len__ = lambda self: self.order
    __eq__ = lambda self, other: array_equal(self.coeffs, other.coeffs)
    __neg__ = lambda self: poly1d(-self.coeffs)
    __add__ = __radd__ = lambda self, other: polyadd(self, other)
    __sub__ = lambda self, other: polysub(self, other)
    __rsub__ = lambda self, other: polysub(other, self)
    __mul__ = __rmul__ = lambda self, other: poly1d(self.coeffs * other) if isscalar(other) else polymul(self, other)
    deriv = lambda self, m=1: polyder(self, m)
    integ = lambda self, m=1, k=0: polyint(self, m, k)


# The lowest power first


def _falling(c):
    """The coefficients as floats, the highest power first and without zeros before it."""
    c = _as_1d(c)
    if c.ndim != 1 or len(c) == 0:
        raise ValueError("the coefficients must be a vector that is not empty")
    return _without_leading_zeros(c[::-1] * 1.0)


_rising = lambda p: _without_leading_zeros(p)[::-1].copy()


def _rising_polyval(x, c, tensor=True):
    c = _as_1d(c) * 1.0
    x = x if isscalar(x) else asarray(x)
    if tensor and not isscalar(x):
        c = c.reshape(c.shape + _units(x))
    value = c[-1] + x * 0
    for position in range(len(c) - 2, -1, -1):
        value = c[position] + value * x
    return value


def _rising_polyfit(x, y, deg, rcond=None, full=False, w=None):
    found, report, _, _ = _fitted_columns(x, y, __op.np.index(deg), rcond, w, True)
    return (found, list(report)) if full else found


def _rising_polyder(c, m=1):
    c = _as_1d(c) * 1.0
    return c[:1] * 0 if m >= len(c) else asarray(polyder(c[::-1], m), c.dtype)[::-1].copy()


def _rising_polyroots(c):
    p = _falling(c)
    if len(p) < 3:
        return -p[1:] / p[0]
    companion = eye(len(p) - 1, k=-1, dtype=p.dtype)
    companion[:, -1] = -p[:0:-1] / p[0]
    return sort(_eigvals(companion))


def _legendre_and_slope(x, degree):
    earlier, value = ones_like(x), x
    for n in range(2, degree + 1):
        earlier, value = value, ((2 * n - 1) * x * value - (n - 1) * earlier) / n
    return value, degree * (earlier - x * value) / (1 - x * x)


def _leggauss(deg):
    """The nodes are the eigenvalues of the matrix of the recurrence, after one step of Newton's method."""
    if deg < 1:
        raise ValueError("deg must be a positive integer")
    steps = arange(1.0, __op.np.index(deg))
    nodes = _eigvalsh(diag(steps / sqrt(4 * steps * steps - 1), -1))
    nodes = nodes - divide(*_legendre_and_slope(nodes, deg))
    weights = 2 / ((1 - nodes * nodes) * _legendre_and_slope(nodes, deg)[1] ** 2)
    return (nodes - nodes[::-1]) / 2, (weights + weights[::-1]) / 2


class polynomial:
    class polynomial:
        polyadd = lambda c1, c2: _rising(polyadd(_falling(c1), _falling(c2)))
        polyder = _rising_polyder
        polyfit = _rising_polyfit
        polyfromroots = lambda roots: _as_1d(poly(roots))[::-1].astype(result_type(asarray(roots), 1.0))
        polymul = lambda c1, c2: _rising(convolve(_falling(c1), _falling(c2)))
        polyroots = _rising_polyroots
        polysub = lambda c1, c2: _rising(polysub(_falling(c1), _falling(c2)))
        polyval = _rising_polyval
        polyvander = lambda x, deg: vander(_as_1d(x), deg + 1, True).astype(result_type(asarray(x), 0.0))

    class chebyshev:
        chebfit = lambda x, y, deg: _series_fit(_chebyshev_step, x, y, deg)
        chebgauss = _chebyshev_gauss
        chebval = lambda x, c: _series_value(_chebyshev_step, x, c)
        chebvander = lambda x, deg: _series_columns(_chebyshev_step, x, deg)

    class hermite:
        hermfit = lambda x, y, deg: _series_fit(_hermite_step, x, y, deg)
        hermgauss = lambda deg: _gauss_rule(_hermite_step, deg, sqrt(pi))
        hermval = lambda x, c: _series_value(_hermite_step, x, c)
        hermvander = lambda x, deg: _series_columns(_hermite_step, x, deg)

    class hermite_e:
        hermefit = lambda x, y, deg: _series_fit(_normal_hermite_step, x, y, deg)
        hermegauss = lambda deg: _gauss_rule(_normal_hermite_step, deg, sqrt(2 * pi))
        hermeval = lambda x, c: _series_value(_normal_hermite_step, x, c)
        hermevander = lambda x, deg: _series_columns(_normal_hermite_step, x, deg)

    class laguerre:
        lagfit = lambda x, y, deg: _series_fit(_laguerre_step, x, y, deg)
        laggauss = lambda deg: _gauss_rule(_laguerre_step, deg, 1.0)
        lagval = lambda x, c: _series_value(_laguerre_step, x, c)
        lagvander = lambda x, deg: _series_columns(_laguerre_step, x, deg)

    class legendre:
        legfit = lambda x, y, deg: _series_fit(_legendre_step, x, y, deg)
        leggauss = _leggauss
        legval = lambda x, c: _series_value(_legendre_step, x, c)
        legvander = lambda x, deg: _series_columns(_legendre_step, x, deg)

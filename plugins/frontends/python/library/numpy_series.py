"""Series of orthogonal polynomials. A family is its recurrence: for n, the numbers a, b and c of
P[n + 1] = (a x + b) P[n] - c P[n - 1]."""

_chebyshev_step = lambda n: (2.0 if n > 0 else 1.0, 0.0, 1.0)
_legendre_step = lambda n: ((2 * n + 1) / (n + 1), 0.0, n / (n + 1))
_hermite_step = lambda n: (2.0, 0.0, 2.0 * n)
_normal_hermite_step = lambda n: (1.0, 0.0, 1.0 * n)
_laguerre_step = lambda n: (-1 / (n + 1), (2 * n + 1) / (n + 1), n / (n + 1))


def _series_value(step, x, c):
    """By Clenshaw's method."""
    c = _as_1d(c) * 1.0
    x = x if isscalar(x) else asarray(x)
    c = c if isscalar(x) else c.reshape(c.shape + _units(x))
    value = c[-1] + x * 0
    later = value * 0
    for n in range(len(c) - 2, -1, -1):
        a, b, _ = step(n)
        value, later = c[n] + (a * x + b) * value - step(n + 1)[2] * later, value
    return value


def _series_columns(step, x, deg):
    if deg < 0:
        raise ValueError("deg must be non-negative")
    x = _as_1d(x) + 0.0
    columns = ones((deg + 1,) + x.shape, x.dtype)
    for n in range(deg):
        a, b, c = step(n)
        columns[n + 1] = (a * x + b) * columns[n] - (c if n > 0 else 0.0) * columns[n - 1]
    return moveaxis(columns, 0, -1)


def _series_fit(step, x, y, deg):
    columns = _series_columns(step, x, deg)
    scale = _norm(columns, axis=0)
    scale = where(scale == 0, 1, scale)
    return (_lstsq(columns / scale, asarray(y) + 0.0, len(columns) * finfo(columns.dtype).eps)[0].T / scale).T


def _gauss_rule(step, deg, total_weight):
    """The nodes are the eigenvalues of the recurrence's symmetric matrix, after one step of Newton's method. The
    recurrence of the polynomials of norm 1 gives their slopes, and the sums of squares that the weights are made from."""
    if deg < 1:
        raise ValueError("deg must be a positive integer")
    centres = array([-step(n)[1] / step(n)[0] for n in range(deg)], float64)
    links = sqrt(array([step(n + 1)[2] / (step(n)[0] * step(n + 1)[0]) for n in range(deg)], float64))
    nodes, squares = _eigvalsh(diag(centres) + diag(links[:-1], -1)), zeros(deg)
    for _ in range(2):
        earlier, value, earlier_slope, slope, squares = zeros(deg), ones(deg), zeros(deg), zeros(deg), zeros(deg)
        for n in range(deg):
            squares = squares + value * value
            earlier_slope, slope = (
                slope,
                (value + (nodes - centres[n]) * slope - links[n - 1] * earlier_slope) / links[n],
            )
            earlier, value = value, ((nodes - centres[n]) * value - links[n - 1] * earlier) / links[n]
        nodes = nodes - value / slope
    weights = total_weight / squares
    return (nodes, weights) if any(centres) else ((nodes - nodes[::-1]) / 2, (weights + weights[::-1]) / 2)


def _chebyshev_gauss(deg):
    if deg < 1:
        raise ValueError("deg must be a positive integer")
    return cos(pi * arange(1, 2 * deg, 2) / (2.0 * deg)), full(deg, pi / deg)

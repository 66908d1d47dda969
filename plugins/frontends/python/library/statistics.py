"""The statistics module.

Python computes means and variances exactly and rounds once. For floats, these functions carry twice a float's
precision instead, as pairs of a rounded value and its error.
"""

import math
import random
import scipy
from fractions import Fraction

StatisticsError = __op.tuple(name="exception StatisticsError")


def _at_least(count, data, message):
    items = list(data)
    if len(items) < count:
        raise StatisticsError(message)
    return items


def _sample(items):
    """A number of the type in which the items combine."""
    total = items[0] * 0
    for item in items:
        total += item * 0
    return total


def _is_exact(sample):
    if not isinstance(sample, (int, float, Fraction)):
        __op.py.refuse("statistics takes ints, floats and fractions", "use NumPy's functions, or convert with tolist()")
    return not isinstance(sample, float)


def _exact_result(value, sample):
    if isinstance(sample, Fraction):
        return value
    return value.numerator if value.denominator == 1 else float(value)


def _halves(x):
    spread = x * 134217729.0
    high = spread - (spread - x)
    return high, x - high


def _pair_product(a, b):
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    return product, error if math.isfinite(error) else 0.0


def _pair_quotient(terms, count):
    """The sum of the floats over the count."""
    quotient = math.fsum(terms) / count
    if not math.isfinite(quotient):
        return quotient, 0.0
    product, error = _pair_product(quotient, float(count))
    return quotient, math.fsum(terms + [-product, -error]) / count


def mean(data):
    items = _at_least(1, data, "mean requires at least one data point")
    return __op.py.by_type(_mean, items, _sample(items))


def _mean(items, sample):
    if _is_exact(sample):
        return _exact_result(Fraction(sum(items)) / len(items), sample)
    value, error = _pair_quotient([float(item) for item in items], len(items))
    return type(sample)(value + error)


def _squares_about(items, centre):
    """Floats whose sum is that of the squared distances from a pair."""
    terms = []
    for item in items:
        distance, error = math._exact_sum(float(item), -centre[0])
        error -= centre[1]
        terms.extend(_pair_product(distance, distance))
        terms.append((2.0 * distance + error) * error)
    return terms


def _spread(items, centre, divisor, takes_root, sample):
    if _is_exact(sample):
        middle = Fraction(sum(items)) / len(items) if centre is None else centre
        exact = Fraction(sum([(item - middle) * (item - middle) for item in items])) / divisor
        if not takes_root:
            return _exact_result(exact, sample)
        value, error = _pair_quotient([float(exact.numerator)], exact.denominator)
    elif centre is None:
        middle = _pair_quotient([float(item) for item in items], len(items))
        value, error = _pair_quotient(_squares_about(items, middle), divisor)
    else:
        value, error = _pair_quotient([float((item - centre) * (item - centre)) for item in items], divisor)
    if not takes_root:
        return type(sample)(value + error)
    root = math.sqrt(value)
    square, square_error = _pair_product(root, root)
    return root + ((value - square) - square_error + error) / (2.0 * root) if root > 0.0 else root


def _measure_spread(data, centre, lost, takes_root, name):
    items = _at_least(1 + lost, data, f"{name} requires at least {'two data points' if lost else 'one data point'}")
    sample = _sample(items) if centre is None else _sample(items) + centre * 0
    return __op.py.by_type(_spread, items, centre, len(items) - lost, takes_root, sample)


variance = lambda data, xbar=None: _measure_spread(data, xbar, 1, False, "variance")
pvariance = lambda data, mu=None: _measure_spread(data, mu, 0, False, "pvariance")
stdev = lambda data, xbar=None: _measure_spread(data, xbar, 1, True, "stdev")
pstdev = lambda data, mu=None: _measure_spread(data, mu, 0, True, "pstdev")


def fmean(data, weights=None):
    items = _at_least(1, data, "fmean requires at least one data point")
    if weights is None:
        return math.fsum(items) / len(items)
    factors = list(weights)
    if len(factors) != len(items):
        raise StatisticsError("data and weights must be the same length")
    if math.fsum(factors) == 0.0:
        raise StatisticsError("sum of weights must be non-zero")
    return math.fsum([item * factor for item, factor in zip(items, factors)]) / math.fsum(factors)


def geometric_mean(data):
    items = list(data)
    if len(items) == 0 or any(item <= 0 for item in items):
        raise StatisticsError("geometric mean requires a non-empty dataset containing positive numbers")
    return math.exp(fmean([math.log(item) for item in items]))


def _weighted_harmonic_mean(items, weights):
    if len(weights) != len(items):
        raise StatisticsError("Number of weights does not match data size")
    if any(weight < 0 for weight in weights):
        raise StatisticsError("harmonic mean does not support negative values")
    if any(weight != 0 and item == 0 for item, weight in zip(items, weights)):
        return 0
    total = sum(Fraction(weight / item) for item, weight in zip(items, weights) if weight != 0)
    if total <= 0:
        raise StatisticsError("Weighted sum must be positive")
    exact = sum(Fraction(weight) for weight in weights) / total
    return exact if isinstance(_sample(items) + _sample(weights), Fraction) else float(exact)


def harmonic_mean(data, weights=None):
    items = _at_least(1, data, "harmonic_mean requires at least one data point")
    if any(item < 0 for item in items):
        raise StatisticsError("harmonic mean does not support negative values")
    if weights is not None:
        return _weighted_harmonic_mean(items, list(weights))
    if len(items) == 1:
        return items[0]
    if any(item == 0 for item in items):
        return 0
    inverses = [1 / item for item in items]
    if isinstance(_sample(inverses), Fraction):
        return len(items) / sum(inverses)
    value, error = _pair_quotient([float(inverse) for inverse in inverses], len(items))
    product, product_error = _pair_product(1.0 / value, value)
    return 1.0 / value + ((1.0 - product) - product_error - error / value) / value


def _in_order(data):
    return sorted(_at_least(1, data, "no median for empty data"))


def median(data):
    items = _in_order(data)
    half = len(items) // 2
    return items[half] if len(items) % 2 == 1 else (items[half - 1] + items[half]) / 2


def median_low(data):
    items = _in_order(data)
    return items[(len(items) - 1) // 2]


def median_high(data):
    items = _in_order(data)
    return items[len(items) // 2]


def multimode(data):
    counts = {}
    for item in list(data):
        counts[item] = counts.get(item, 0) + 1
    most = max(counts.values(), default=0)
    return [item for item, count in counts.items() if count == most]


def mode(data):
    return multimode(_at_least(1, data, "no mode for empty data"))[0]


def quantiles(data, *, n=4, method="exclusive"):
    if n < 1:
        raise StatisticsError("n must be at least 1")
    items = sorted(_at_least(2, data, "must have at least two data points"))
    if method != "exclusive" and method != "inclusive":
        raise ValueError(f"Unknown method: {method!r}")
    cuts = []
    for cut in range(1, n):
        # In n-ths of the distance between two items.
        place = cut * (len(items) - 1) if method == "inclusive" else cut * (len(items) + 1) - n
        below = min(max(place // n, 0), len(items) - 2)
        part = place - below * n
        cuts.append((items[below] * (n - part) + items[below + 1] * part) / n)
    return cuts


def _check_pairs(x, y, name):
    if len(x) != len(y):
        raise StatisticsError(f"{name} requires that both inputs have same number of data points")
    if len(x) < 2:
        raise StatisticsError(f"{name} requires at least two data points")


def _joint_spread(x, y):
    x_mean, y_mean = fmean(x), fmean(y)
    return math.fsum([(a - x_mean) * (b - y_mean) for a, b in zip(x, y)])


def covariance(x, y, /):
    _check_pairs(x, y, "covariance")
    return _joint_spread(x, y) / (len(x) - 1)


def correlation(x, y, /):
    _check_pairs(x, y, "correlation")
    scale = math.sqrt(_joint_spread(x, x) * _joint_spread(y, y))
    if scale == 0.0:
        raise StatisticsError("at least one of the inputs is constant")
    return _joint_spread(x, y) / scale


def linear_regression(x, y, /, *, proportional=False):
    _check_pairs(x, y, "linear regression")
    spread = math.fsum([a * a for a in x]) if proportional else _joint_spread(x, x)
    if spread == 0.0:
        raise StatisticsError("x is constant")
    slope = (math.fsum([a * b for a, b in zip(x, y)]) if proportional else _joint_spread(x, y)) / spread
    line = __op.py.namedtuple("LinearRegression", "slope intercept", ())
    return line(slope, 0.0 if proportional else fmean(y) - slope * fmean(x))


def median_grouped(data, interval=1.0):
    items = _in_order(data)
    middle = items[len(items) // 2]
    below, equal = items.index(middle), items.count(middle)
    return (float(middle) - interval / 2.0) + interval * (len(items) / 2 - below) / equal


class NormalDist(object):
    def __init__(self, mu=0.0, sigma=1.0):
        if sigma < 0.0:
            raise StatisticsError("sigma must be non-negative")
        self._mu, self._sigma = float(mu), float(sigma)

    @classmethod
    def from_samples(cls, data):
        items = list(data)
        return cls(mean(items), stdev(items))

    mean = median = mode = property(lambda self: self._mu)
    stdev = property(lambda self: self._sigma)
    variance = property(lambda self: self._sigma * self._sigma)

    def _require_spread(self, name):
        if self._sigma == 0.0:
            raise StatisticsError(name + "() not defined when sigma is zero")

    def samples(self, n, *, seed=None):
        gauss = random.gauss if seed is None else random.Random(seed).gauss
        return [gauss(self._mu, self._sigma) for _ in range(n)]

    def pdf(self, x):
        self._require_spread("pdf")
        distance = x - self._mu
        return math.exp(distance * distance / (-2.0 * self.variance)) / math.sqrt(math.tau * self.variance)

    def cdf(self, x):
        self._require_spread("cdf")
        return 0.5 * (1.0 + math.erf((x - self._mu) / (self._sigma * math.sqrt(2.0))))

    def overlap(self, other):
        """The area under both curves, from the points at which they cross."""
        narrow, wide = (other, self) if (other._sigma, other._mu) < (self._sigma, self._mu) else (self, other)
        narrow._require_spread("overlap")
        gap, apart = wide.variance - narrow.variance, abs(wide._mu - narrow._mu)
        if gap == 0:
            return 1.0 - math.erf(apart / (2.0 * narrow._sigma * math.sqrt(2.0)))
        middle = narrow._mu * wide.variance - wide._mu * narrow.variance
        reach = narrow._sigma * wide._sigma * math.sqrt(apart * apart + gap * math.log(wide.variance / narrow.variance))
        first, second = (middle + reach) / gap, (middle - reach) / gap
        return 1.0 - (abs(wide.cdf(first) - narrow.cdf(first)) + abs(wide.cdf(second) - narrow.cdf(second)))

    def inv_cdf(self, p):
        if p <= 0.0 or p >= 1.0:
            raise StatisticsError("p must be in the range 0.0 < p < 1.0")
        self._require_spread("inv_cdf")
        return self._mu + float(scipy.special.ndtri(p)) * self._sigma

    def quantiles(self, n=4):
        return [self.inv_cdf(position / n) for position in range(1, n)]

    def zscore(self, x):
        self._require_spread("zscore")
        return (x - self._mu) / self._sigma

    def __add__(self, other):
        if isinstance(other, NormalDist):
            return NormalDist(self._mu + other._mu, math.hypot(self._sigma, other._sigma))
        return NormalDist(self._mu + other, self._sigma)

    def __eq__(self, other):
        return (self._mu, self._sigma) == (other._mu, other._sigma) if isinstance(other, NormalDist) else NotImplemented

    __radd__ = __add__
    __sub__ = lambda self, other: self + -other
    __rsub__ = lambda self, other: -(self - other)
    __mul__ = __rmul__ = lambda self, factor: NormalDist(self._mu * factor, self._sigma * abs(factor))
    __truediv__ = lambda self, divisor: NormalDist(self._mu / divisor, self._sigma / abs(divisor))
    __pos__ = lambda self: NormalDist(self._mu, self._sigma)
    __neg__ = lambda self: NormalDist(-self._mu, self._sigma)
    __hash__ = lambda self: hash((self._mu, self._sigma))
    __repr__ = lambda self: f"{type(self).__name__}(mu={self._mu!r}, sigma={self._sigma!r})"

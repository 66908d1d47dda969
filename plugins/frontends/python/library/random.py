"""The random module. `rng` is an instance of Random, or None for the one that the module's functions share.

A generator holds its state in a tensor; see graft/ops/random.hpp.
"""

import bisect
import functools
import math
import numpy

_VERSION = 3


def _new_state(seed):
    if seed is None:
        return __op.np.random.seed(__op.np.random.entropy(), method="twister_key")
    if isinstance(seed, float):
        word = numpy.array([hash(seed)]).view(numpy.uint64)[0]
        words = numpy.array([word & 0xFFFFFFFF, word >> 32])
        return __op.np.random.seed(words if words[1] else words[:1], method="twister_key")
    if not isinstance(seed, int):
        __op.py.refuse("only a number or None can be the seed of the module random", "make an int of the seed")
    return __op.np.random.seed(numpy._seed_words(abs(seed)), method="twister_key")


def _state_of(rng):
    if rng is not None:
        return rng._state
    cell = __op.np.random.shared(of="python")
    if not __op.is_set(cell):
        __op.store(cell, _new_state(None))
    return __op.load(cell)


def _replace_state(rng, state):
    # In place, since an application may hold the array.
    _state_of(rng)[...] = state


def _seed(rng, a=None, version=2):
    _replace_state(rng, _new_state(a))


def _getstate(rng):
    state = _state_of(rng)
    return _VERSION, tuple(state[:-2].tolist()), __op.np.random.spare(state) if state[-2] else None


def _setstate(rng, state):
    version, words, spare = state
    if version != _VERSION or len(words) != 625 or not 0 <= words[-1] <= 624:
        raise ValueError("invalid state")
    made = numpy.zeros(627, numpy.uint64)
    made[:-2] = numpy.array(words, numpy.uint64)
    if spare is not None:
        __op.np.random.set_spare(made, float(spare))
    _replace_state(rng, made)


# Integers

_between = lambda rng, low, high: __op.np.random.integers(_state_of(rng), None, low, high, method="python")


def _randbytes(rng, n):
    words = [_few_bits(rng, min(32, 8 * (n - start))).to_bytes(min(4, n - start), "little") for start in range(0, n, 4)]
    return b"".join(words)


def _getrandbits(rng, k, /) -> "wide":
    if k < 64 or not _has_large():
        return _few_bits(rng, k)
    bits = 0
    for start in range(0, k, 32):
        bits |= _few_bits(rng, min(k - start, 32)) << start
    return bits


def _below_large(rng, count):
    drawn = _getrandbits(rng, count.bit_length())
    while drawn >= count:
        drawn = _getrandbits(rng, count.bit_length())
    return drawn


def _few_bits(rng, k):
    if k < 0:
        raise ValueError("number of bits must be non-negative")
    bits = 0
    for start in range(0, k, 32):
        word = __op.np.random.integers(_state_of(rng), None, 0, 0xFFFFFFFF, method="masked")
        bits |= word >> max(start + 32 - k, 0) << start
    return bits


def _whole(bound):
    if isinstance(bound, float) and bound != int(bound):
        raise ValueError("non-integer argument for randrange()")
    return int(bound)


def _randrange(rng, start, stop=None, step=1):
    if _is_large(start) or _is_large(stop):
        return _from_large_range(rng, 0 if stop is None else start, start if stop is None else stop, _whole(step))
    choices = range(_whole(start)) if stop is None else range(_whole(start), _whole(stop), _whole(step))
    if len(choices) == 0:
        bounds = f"{choices.start}, {choices.stop}, {choices.stop - choices.start}"
        raise ValueError(
            "empty range for randrange()" + (f" ({bounds})" if stop is not None and choices.step == 1 else "")
        )
    return choices.start + choices.step * _between(rng, 0, len(choices) - 1)


def _from_large_range(rng, start, stop, step) -> "wide":
    count = 0 if step == 0 else -((_whole(start) - _whole(stop)) // step)
    if count <= 0:
        raise ValueError("empty range for randrange()")
    return _whole(start) + step * _below_large(rng, count)


def _randint(rng, a, b):
    if _is_large(a) or _is_large(b):
        return _from_large_range(rng, a, b + 1, 1)
    low, high = _whole(a), _whole(b)
    if low > high:
        raise ValueError(f"empty range for randrange() ({low}, {high + 1}, {high + 1 - low})")
    return _between(rng, low, high)


# Sequences


def _choice(rng, seq):
    if len(seq) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return seq[_between(rng, 0, len(seq) - 1)]


def _running_totals(amounts):
    totals = []
    for amount in amounts:
        totals.append(totals[-1] + amount if totals else amount)
    return totals


def _choices(rng, population, weights=None, *, cum_weights=None, k=1):
    count = len(population)
    if weights is None and cum_weights is None:
        return [population[int(_random(rng) * count)] for _ in range(k)]
    if weights is not None and cum_weights is not None:
        raise TypeError("Cannot specify both weights and cumulative weights")
    totals = cum_weights if weights is None else _running_totals(weights)
    if len(totals) != count:
        raise ValueError("The number of weights does not match the population")
    whole = float(totals[-1])
    if not 0.0 < whole < math.inf:
        raise ValueError("Total of weights must be " + ("greater than zero" if whole <= 0.0 else "finite"))
    return [population[bisect.bisect_right(totals, _random(rng) * whole, 0, count - 1)] for _ in range(k)]


def _shuffle(rng, x):
    for last in range(len(x) - 1, 0, -1):
        other = _between(rng, 0, last)
        x[last], x[other] = x[other], x[last]


def _sample_from_pool(rng, count, k):
    pool, picked = [position for position in range(count)], []
    for last in range(count - 1, count - 1 - k, -1):
        place = _between(rng, 0, last)
        picked.append(pool[place])
        pool[place] = pool[last]
    return picked


def _sample_by_rejection(rng, count, k):
    taken, picked = set(), []
    while len(picked) < k:
        position = _between(rng, 0, count - 1)
        if position not in taken:
            taken.add(position)
            picked.append(position)
    return picked


def _sample_positions(rng, count, k):
    if not 0 <= k <= count:
        raise ValueError("Sample larger than population or is negative")
    # CPython takes the method that needs less of its own memory, and the numbers depend on that choice.
    limit = 21 + (1 << 2 * math.ceil(math.log(k * 3, 4)) if k > 5 else 0)
    return _sample_from_pool(rng, count, k) if count <= limit else _sample_by_rejection(rng, count, k)


def _sample(rng, population, k, *, counts=None):
    if isinstance(population, (dict, set, frozenset, numpy.ndarray)):
        raise TypeError("Population must be a sequence.  For dicts or sets, use sorted(d).")
    if counts is None:
        return [population[position] for position in _sample_positions(rng, len(population), k)]
    totals = _running_totals(counts)
    if len(totals) != len(population) or totals[-1] <= 0:
        raise ValueError("There must be a count for each item, and their total must be greater than zero")
    return [population[bisect.bisect_right(totals, place)] for place in _sample_positions(rng, totals[-1], k)]


# Real numbers

_random = lambda rng: __op.np.random.draw(_state_of(rng), None, distribution="random")
_gauss = lambda rng, mu=0.0, sigma=1.0: mu + __op.np.random.draw(_state_of(rng), None, distribution="gauss") * sigma
_uniform = lambda rng, a, b: a + (b - a) * _random(rng)
_expovariate = lambda rng, lambd: -math.log(1.0 - _random(rng)) / lambd
_lognormvariate = lambda rng, mu, sigma: math.exp(_normalvariate(rng, mu, sigma))
_paretovariate = lambda rng, alpha: math.pow(1.0 - _random(rng), -1.0 / alpha)
_weibullvariate = lambda rng, alpha, beta: alpha * math.pow(-math.log(1.0 - _random(rng)), 1.0 / beta)


def _triangular(rng, low=0.0, high=1.0, mode=None):
    share = _random(rng)
    if mode is not None and high == low:
        return low
    peak = 0.5 if mode is None else (mode - low) / (high - low)
    if share > peak:
        return high + (low - high) * math.sqrt((1.0 - share) * (1.0 - peak))
    return low + (high - low) * math.sqrt(share * peak)


def _normalvariate(rng, mu=0.0, sigma=1.0):
    """The ratio of uniforms, by Kinderman and Monahan."""
    while True:
        across, level = _random(rng) - 0.5, 1.0 - _random(rng)
        ratio = 1.7155277699214135 * across / level
        if ratio * ratio / 4.0 <= -math.log(level):
            return mu + ratio * sigma


def _large_gamma(rng, alpha):
    """Cheng's method."""
    root = math.sqrt(2.0 * alpha - 1.0)
    while True:
        share = _random(rng)
        if 1e-7 < share < 0.9999999:
            level = share * share * (1.0 - _random(rng))
            exponent = math.log(share / (1.0 - share)) / root
            x = alpha * math.exp(exponent)
            bound = alpha - math.log(4.0) + (alpha + root) * exponent - x
            if bound + (1.0 + math.log(4.5)) - 4.5 * level >= 0.0 or bound >= math.log(level):
                return x


def _small_gamma(rng, alpha):
    """The method of Ahrens and Dieter."""
    whole = (math.e + alpha) / math.e
    while True:
        area = whole * _random(rng)
        x = math.pow(area, 1.0 / alpha) if area <= 1.0 else -math.log((whole - area) / alpha)
        if _random(rng) <= (math.exp(-x) if area <= 1.0 else math.pow(x, alpha - 1.0)):
            return x


def _gammavariate(rng, alpha, beta):
    if alpha <= 0.0 or beta <= 0.0:
        raise ValueError("gammavariate: alpha and beta must be > 0.0")
    if alpha == 1.0:
        return -math.log(1.0 - _random(rng)) * beta
    return (_large_gamma(rng, alpha) if alpha > 1.0 else _small_gamma(rng, alpha)) * beta


def _betavariate(rng, alpha, beta):
    first = _gammavariate(rng, alpha, 1.0)
    return first / (first + _gammavariate(rng, beta, 1.0)) if first else 0.0


def _vonmisesvariate(rng, mu, kappa):
    """The method of Best and Fisher."""
    if kappa <= 1e-6:
        return math.tau * _random(rng)
    half = 0.5 / kappa
    radius = half + math.sqrt(1.0 + half * half)
    while True:
        cosine = math.cos(math.pi * _random(rng))
        share, level = cosine / (radius + cosine), _random(rng)
        if level < 1.0 - share * share or level <= (1.0 - share) * math.exp(share):
            angle = math.acos((1.0 / radius + cosine) / (1.0 + 1.0 / radius * cosine))
            return (mu + angle if _random(rng) > 0.5 else mu - angle) % math.tau


class Random:
    def __init__(self, x=None):
        self._state = _new_state(x)

    betavariate = _betavariate
    choice = _choice
    choices = _choices
    expovariate = _expovariate
    gammavariate = _gammavariate
    gauss = _gauss
    getrandbits = _getrandbits
    randbytes = _randbytes
    getstate = _getstate
    lognormvariate = _lognormvariate
    normalvariate = _normalvariate
    paretovariate = _paretovariate
    randint = _randint
    random = _random
    randrange = _randrange
    sample = _sample
    seed = _seed
    setstate = _setstate
    shuffle = _shuffle
    triangular = _triangular
    uniform = _uniform
    vonmisesvariate = _vonmisesvariate
    weibullvariate = _weibullvariate


betavariate = functools.partial(_betavariate, None)
choice = functools.partial(_choice, None)
choices = functools.partial(_choices, None)
expovariate = functools.partial(_expovariate, None)
gammavariate = functools.partial(_gammavariate, None)
gauss = functools.partial(_gauss, None)
getrandbits = functools.partial(_getrandbits, None)
getstate = functools.partial(_getstate, None)
lognormvariate = functools.partial(_lognormvariate, None)
normalvariate = functools.partial(_normalvariate, None)
paretovariate = functools.partial(_paretovariate, None)
randbytes = functools.partial(_randbytes, None)
randint = functools.partial(_randint, None)
random = functools.partial(_random, None)
randrange = functools.partial(_randrange, None)
sample = functools.partial(_sample, None)
seed = functools.partial(_seed, None)
setstate = functools.partial(_setstate, None)
shuffle = functools.partial(_shuffle, None)
triangular = functools.partial(_triangular, None)
uniform = functools.partial(_uniform, None)
vonmisesvariate = functools.partial(_vonmisesvariate, None)
weibullvariate = functools.partial(_weibullvariate, None)

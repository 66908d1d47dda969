"""The math module. Its functions take any real number, compute on Python floats, and raise CPython's errors."""

e = 2.718281828459045
inf = 1e999
nan = __op.np.named_nan(1)
pi = 3.141592653589793
tau = 6.283185307179586


def _unless(x, is_outside):
    return __op.check(x, __op.bit_not(is_outside), error="ValueError", message="math domain error")


def _positive(x):
    x = __op.py.float(x)
    return _unless(x, __op.less_equal(x, 0.0))


def _not_infinite(x):
    x = __op.py.float(x)
    return _unless(x, __op.is_inf(x))


def _in_range(result, argument):
    """Only an infinite argument may give an infinite result."""
    fits = __op.bit_or(__op.bit_not(__op.is_inf(result)), __op.is_inf(__op.py.float(argument)))
    return __op.check(result, fits, error="OverflowError", message="math range error")


acos = lambda x, /: __op.acos(_unless(__op.py.float(x), fabs(x) > 1.0))
acosh = lambda x, /: __op.acosh(_unless(__op.py.float(x), __op.py.float(x) < 1.0))
asin = lambda x, /: __op.asin(_unless(__op.py.float(x), fabs(x) > 1.0))
asinh = lambda x, /: __op.asinh(__op.py.float(x))
atan = lambda x, /: __op.atan(__op.py.float(x))
atan2 = lambda y, x, /: __op.atan2(__op.py.float(y), __op.py.float(x))
atanh = lambda x, /: __op.atanh(_unless(__op.py.float(x), fabs(x) >= 1.0))
cbrt = lambda x, /: __op.np.cbrt(__op.py.float(x))
ceil = lambda x, /: __op.py.by_type(_ceil, x)
cos = lambda x, /: __op.cos(_not_infinite(x))
cosh = lambda x, /: _in_range(__op.cosh(__op.py.float(x)), x)
degrees = lambda x, /: __op.py.float(x) * (180.0 / pi)
erf = lambda x, /: __op.erf(__op.py.float(x))
erfc = lambda x, /: __op.np.erfc(__op.py.float(x))
exp = lambda x, /: _in_range(__op.exp(__op.py.float(x)), x)
exp2 = lambda x, /: _in_range(__op.np.exp2(__op.py.float(x)), x)
expm1 = lambda x, /: _in_range(__op.expm1(__op.py.float(x)), x)
fabs = lambda x, /: __op.abs(__op.py.float(x))
floor = lambda x, /: __op.py.by_type(_floor, x)
isfinite = lambda x, /: fabs(x) < inf
isinf = lambda x, /: __op.is_inf(__op.py.float(x))
isnan = lambda x, /: __op.is_nan(__op.py.float(x))
log10 = lambda x, /: _logarithm(x, lambda y: __op.log10(y))
log1p = lambda x, /: __op.log1p(_unless(__op.py.float(x), __op.py.float(x) <= -1.0))
log2 = lambda x, /: _logarithm(x, lambda y: __op.log2(y))
radians = lambda x, /: __op.py.float(x) * (pi / 180.0)
sin = lambda x, /: __op.sin(_not_infinite(x))
sinh = lambda x, /: _in_range(__op.sinh(__op.py.float(x)), x)
sqrt = lambda x, /: __op.sqrt(_unless(__op.py.float(x), __op.less(__op.py.float(x), 0.0)))
tan = lambda x, /: __op.tan(_not_infinite(x))
tanh = lambda x, /: __op.tanh(__op.py.float(x))
trunc = lambda x, /: __op.py.by_type(_trunc, x)


def _ceil(x):
    if _is_large(x):
        return x
    if not __op.py.is_kind(x, kind="object"):
        return int(__op.ceil(x))
    return x.__ceil__() if __op.py.defines(x, name="__ceil__") else ceil(__op.py.float(x))


def _floor(x):
    if _is_large(x):
        return x
    if not __op.py.is_kind(x, kind="object"):
        return int(__op.floor(x))
    return x.__floor__() if __op.py.defines(x, name="__floor__") else floor(__op.py.float(x))


def _trunc(x):
    if __op.py.defines(x, name="__trunc__"):
        return x.__trunc__()
    if not isinstance(x, (int, float)):
        raise TypeError("the type does not define a __trunc__ method")
    return int(x)


def ldexp(x, i, /):
    if not isinstance(i, int):
        raise TypeError("Expected an int as second argument to ldexp.")
    return _in_range(__op.np.ldexp(__op.py.float(x), __op.py.index(i)), x)


def _logarithm(x, of_float):
    """An int may be too large for a float."""
    if _is_large(x) and (bits := x.bit_length()) > 1023:
        return of_float(_positive(x / __op.integers.apply(1, bits, function="<<"))) + of_float(2.0) * bits
    return of_float(_positive(x))


def log(x, base=None, /):
    logarithm = _logarithm(x, lambda y: __op.log(y))
    return logarithm if base is None else logarithm / log(base)


def pow(x, y, /):
    x, y = __op.py.float(x), __op.py.float(y)
    is_outside = isfinite(x) & isfinite(y) & (((x == 0.0) & (y < 0.0)) | ((x < 0.0) & (__op.floor(y) != y)))
    result = __op.power(_unless(x, is_outside), y)
    return _in_range(result, __op.maximum(fabs(x), fabs(y)))


def fmod(x, y, /):
    x, y = __op.py.float(x), __op.py.float(y)
    return __op.fmod(_unless(x, (isinf(x) & (y == y)) | ((y == 0.0) & (x == x))), y)


def copysign(x, y, /):
    return __op.copy_sign(__op.py.float(x), __op.py.float(y))


def modf(x, /):
    x = __op.py.float(x)
    return copysign(__op.select(isinf(x), 0.0, x - __op.trunc(x)), x), __op.trunc(x)


def _not_a_pole(x):
    return _unless(x, (x <= 0.0) & (x == __op.floor(x)) & isfinite(x))


def gamma(x, /):
    x = __op.py.float(x)
    return _in_range(__op.np.gamma(_not_a_pole(_unless(x, x == -inf))), x)


def lgamma(x, /):
    return _in_range(__op.np.log_gamma(_not_a_pole(__op.py.float(x))), x)


def remainder(x, y, /):
    x, y = __op.py.float(x), __op.py.float(y)
    return __op.np.nearest_remainder(_unless(x, (isinf(x) & (y == y)) | ((y == 0.0) & (x == x))), y)


def nextafter(x, y, /):
    return __op.np.next_after(__op.py.float(x), __op.py.float(y))


def ulp(x, /):
    x = fabs(x)
    if not isfinite(x):
        return x
    return x - nextafter(x, 0.0) if isinf(nextafter(x, inf)) else nextafter(x, inf) - x


def frexp(x, /):
    x = __op.py.float(x)
    if x == 0.0 or not isfinite(x):
        return x, 0
    exponent = int(__op.np.binary_exponent(x)) + 1
    return __op.np.ldexp(x, -exponent), exponent


def hypot(*coordinates):
    length = 0.0
    for coordinate in coordinates:
        length = __op.np.hypot(length, __op.py.float(coordinate))
    return length


def dist(p, q, /):
    if len(p) != len(q):
        raise ValueError("both points must have the same number of dimensions")
    length = 0.0
    for a, b in zip(p, q):
        length = __op.np.hypot(length, __op.py.float(a) - __op.py.float(b))
    return length


def isclose(a, b, *, rel_tol=1e-09, abs_tol=0.0):
    a, b = __op.py.float(a), __op.py.float(b)
    if rel_tol < 0.0 or abs_tol < 0.0:
        raise ValueError("tolerances must be non-negative")
    gap = fabs(a - b)
    is_near = (gap <= __op.py.float(rel_tol) * __op.maximum(fabs(a), fabs(b))) | (gap <= __op.py.float(abs_tol))
    return (a == b) | (isfinite(a) & isfinite(b) & is_near)


def prod(iterable, /, *, start=1) -> "wide":
    for factor in iterable:
        start = start * factor
    return start


def fsum(iterable, /):
    """Keeps the exact total as floats that do not overlap, in ascending order, and rounds it once."""
    parts, special = [], 0.0
    for item in iterable:
        value = __op.py.float(item)
        if not isfinite(value):
            if isinf(special) and value == -special:
                raise ValueError("-inf + inf in fsum")
            special += value
            parts = []
            continue
        errors = []
        for part in parts:
            value, error = _exact_sum(value, part)
            if error != 0.0:
                errors.append(error)
        if not isfinite(value):
            raise OverflowError("intermediate overflow in fsum")
        errors.append(value)
        parts = errors
    return special if special != 0.0 else _round_parts(parts)


def _exact_sum(a, b):
    """The rounded sum, and what the rounding lost."""
    total = a + b
    return total, (b - (total - a) if fabs(a) >= fabs(b) else a - (total - b))


def _round_parts(parts):
    total, error = 0.0, 0.0
    while len(parts) > 0 and error == 0.0:
        total, error = _exact_sum(total, parts.pop())
    # A tie was rounded to even, but the smaller parts break it.
    if len(parts) > 0 and (error > 0.0) == (parts[-1] > 0.0) and (total + 2.0 * error) - total == 2.0 * error:
        return total + 2.0 * error
    return total


# Integers


def gcd(*integers):
    divisor = 0
    for integer in integers:
        divisor = __op.py.by_type(_gcd, divisor, _any_int(integer))
    return abs(divisor)


def _gcd(a, b):
    if _is_large(a) or _is_large(b):
        return __op.integers.apply(a, b, function="gcd")
    while b != 0:
        a, b = b, a % b
    return a


def lcm(*integers) -> "wide":
    multiple = 1
    for integer in integers:
        factor = abs(_any_int(integer))
        if factor != 0:
            multiple //= gcd(multiple, factor)
        multiple = __op.integers.exact(multiple, factor, operator="*") if _has_large() else multiple * factor
    return __op.integers.fit(multiple, operator="+") if _has_large() else multiple


def _natural(n):
    n = __op.py.index(n)
    return __op.check(n, n >= 0, error="ValueError", message="the argument must not be negative")


def isqrt(n, /):
    if _is_large(n):
        return __op.integers.apply(n, function="isqrt")
    n = __op.py.index(n)
    n = __op.check(n, n >= 0, error="ValueError", message="isqrt() argument must be nonnegative")
    root = __op.np.int(sqrt(n))
    return root - (root * root > n)


def perm(n, k=None, /) -> "wide":
    if k is None:
        return factorial(n)
    if _has_large():
        return __op.integers.fit(__op.integers.apply(_any_int(n), _any_int(k), function="perm"), operator="+")
    n, k = _natural(n), _natural(k)
    if k > n:
        return 0
    count = 1
    for taken in range(k):
        count *= n - taken
    return count


def factorial(n, /) -> "wide":
    if _has_large():
        return __op.integers.fit(__op.integers.apply(_any_int(n), function="factorial"), operator="+")
    return perm(n, n)


def comb(n, k, /) -> "wide":
    if _has_large():
        return __op.integers.fit(__op.integers.apply(_any_int(n), _any_int(k), function="comb"), operator="+")
    n, k = _natural(n), _natural(k)
    if k > n:
        return 0
    count = 1
    for taken in range(1, min(k, n - k) + 1):
        # Cancelling first keeps every step within the final value.
        shared = gcd(count, taken)
        count = count // shared * ((n - taken + 1) // (taken // shared))
    return count

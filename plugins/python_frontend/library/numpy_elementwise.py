"""NumPy's functions of single elements."""

# Those that are one primitive

negative = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="negate")
positive = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="positive")
absolute = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="abs")
sign = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sign")
invert = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="bit_not")
exp = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="exp")
expm1 = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="expm1")
log = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log")
log1p = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log1p")
log2 = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log2")
log10 = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log10")
sqrt = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sqrt")
sin = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sin")
cos = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="cos")
tan = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="tan")
arcsin = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="asin")
arccos = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="acos")
arctan = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="atan")
sinh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sinh")
cosh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="cosh")
tanh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="tanh")
arcsinh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="asinh")
arccosh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="acosh")
arctanh = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="atanh")
floor = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="floor")
ceil = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="ceil")
trunc = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="trunc")
rint = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="round")
isnan = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="is_nan")
isinf = lambda x, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="is_inf")

add = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="add")
subtract = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="subtract")
multiply = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="multiply")
divide = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="divide")
floor_divide = lambda a, b, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="floor_divide")
)
remainder = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="remainder")
fmod = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="fmod")
power = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="power")
minimum = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="minimum")
maximum = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="maximum")
arctan2 = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="atan2")
bitwise_and = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="bit_and")
bitwise_or = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="bit_or")
bitwise_xor = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="bit_xor")
left_shift = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="shift_left")
right_shift = lambda a, b, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="shift_right")
)
equal = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="equal")
not_equal = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="not_equal")
less = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="less")
less_equal = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="less_equal")
greater = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="greater")
greater_equal = lambda a, b, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="greater_equal")
)
matmul = lambda a, b, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="matmul")

abs = absolute
acos = arccos
acosh = arccosh
asin = arcsin
asinh = arcsinh
atan = arctan
atan2 = arctan2
atanh = arctanh
bitwise_not = invert
fix = trunc
mod = remainder
pow = power
true_divide = divide


def _real(x):
    """x in the float type that the functions of real numbers choose for it."""
    x = asarray(x)
    return asarray(x, __op.np.result_type(x, real=True))


def _reals(a, b):
    common = __op.np.result_type(_operand(a), _operand(b), real=True)
    return asarray(a, common), asarray(b, common)


# Logic and classification


def logical_and(a, b, out=None):
    return bitwise_and(__op.np.construct(a, bool_), __op.np.construct(b, bool_), out)


def logical_or(a, b, out=None):
    return bitwise_or(__op.np.construct(a, bool_), __op.np.construct(b, bool_), out)


def logical_xor(a, b, out=None):
    return bitwise_xor(__op.np.construct(a, bool_), __op.np.construct(b, bool_), out)


def logical_not(x, out=None):
    return invert(__op.np.construct(x, bool_), out)


def isfinite(x, out=None):
    return invert(isnan(x) | isinf(x), out)


def isposinf(x):
    return equal(x, inf)


def isneginf(x):
    return equal(x, -inf)


def signbit(x):
    x = _real(x)
    return (x < 0) | (1 / x < 0)


def isclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False):
    a, b = _operand(a), _operand(b) * 1.0
    close = (absolute(a - b) <= atol + rtol * absolute(b)) & isfinite(b) | equal(a, b)
    return close | (isnan(a) & isnan(b) & equal_nan)


def allclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False):
    return __op.np.truth(all(isclose(a, b, rtol, atol, equal_nan)))


def _same_answer(a, answer):
    """What comparing each element with None gives."""
    return _unwrap(full(a.shape, answer))


def array_equal(a1, a2, equal_nan=False):
    if (a1 is None or a2 is None) and not equal_nan:
        return a1 is None and a2 is None
    a1, a2 = asarray(a1), asarray(a2)
    if a1.ndim != a2.ndim or a1.shape != a2.shape:
        return False
    if equal_nan:
        return __op.np.truth(all((a1 == a2) | (isnan(a1) & isnan(a2))))
    return __op.np.truth(all(a1 == a2))


# Choosing


def where(condition, *choices):
    if len(choices) == 0:
        return nonzero(condition)
    if len(choices) != 2:
        raise ValueError("either both or neither of x and y should be given")
    return __op.np.where(condition, choices[0], choices[1])


def _bound_for(a, bound, other_end, keep):
    """A Python int outside the range of `a`, on the side where it clips nothing, counts as the end of that range."""
    if _is_integer(a) and __op.py.is_kind(bound, kind="number") and _is_integer(bound):
        return keep(bound, other_end(a))
    return bound


def clip(a, a_min=None, a_max=None, out=None, *, min=None, max=None):
    low = min if a_min is None else a_min
    high = max if a_max is None else a_max
    a = asarray(a)
    if low is None and high is None:
        return positive(a, out)
    if low is not None:
        a = maximum(_bound_for(a, low, _lowest, _larger), a)
    if high is not None:
        a = minimum(_bound_for(a, high, _highest, _smaller), a)
    return __op.np.output(a, out)


def fmin(a, b):
    return _unwrap(where(isnan(a), b, where(isnan(b), a, minimum(a, b))))


def fmax(a, b):
    return _unwrap(where(isnan(a), b, where(isnan(b), a, maximum(a, b))))


def nan_to_num(x, *, nan=0.0, posinf=None, neginf=None):
    x = asarray(x)
    if not _is_float(x):
        return _unwrap(x.copy())
    high = finfo(x.dtype).max if posinf is None else asarray(posinf, x.dtype)
    low = finfo(x.dtype).min if neginf is None else asarray(neginf, x.dtype)
    return _unwrap(where(isnan(x), asarray(nan, x.dtype), where(x == inf, high, where(x == -inf, low, x))))


def heaviside(x1, x2):
    x1, x2 = _reals(x1, x2)
    return _unwrap(where(x1 == 0, x2, maximum(sign(x1), 0)))


# Arithmetic


def square(x, out=None):
    return __op.np.output(asarray(x) ** 2, out)


def reciprocal(x, out=None):
    x = _real_only(x)
    return divide(1, x, out)


def _real_only(x):
    x = asarray(x)
    if not _is_float(x):
        __op.py.refuse("this function is supported for floats only", "convert the array with astype(float)")
    return x


def fabs(x, out=None):
    return absolute(_real(x), out)


def exp2(x, out=None):
    return power(2, _real(x), out)


def cbrt(x):
    x = _real(x)
    root = copysign(power(absolute(x), 1 / 3), x)
    # One step of Newton's method makes the roots of cubes exact.
    return _unwrap(where(isfinite(x) & (x != 0), root - (root - x / (root * root)) / 3, x))


def float_power(a, b):
    return power(asarray(a, float64), asarray(b, float64))


def divmod(a, b):
    return floor_divide(a, b), remainder(a, b)


def modf(x):
    x = _real(x)
    return copysign(where(isinf(x), 0, x - trunc(x)), x), trunc(x)


def copysign(a, b):
    a, b = _reals(a, b)
    return _unwrap(where(signbit(b), -absolute(a), absolute(a)))


def hypot(a, b):
    a, b = _reals(a, b)
    largest = maximum(absolute(a), absolute(b))
    # Scaling by a power of two is exact, and keeps the squares in range.
    scale = where(largest > 2.0**500, 2.0**-600, where(largest < 2.0**-500, 2.0**600, 1.0))
    length = asarray(sqrt(square(a * scale) + square(b * scale)) / scale, a.dtype)
    return _unwrap(where(isinf(a) | isinf(b), inf, length))


def logaddexp(a, b):
    a, b = _reals(a, b)
    return maximum(a, b) + log1p(exp(where(a == b, 0, -absolute(a - b))))


def radians(x):
    return _real(x) * (pi / 180.0)


def degrees(x):
    return _real(x) * (180.0 / pi)


deg2rad = radians
rad2deg = degrees


def sinc(x):
    angle = pi * asarray(x)
    return _unwrap(where(angle == 0, 1, sin(angle) / angle))


def round(a, decimals=0, out=None):
    a = asarray(a)
    decimals = __op.np.index(decimals)
    if _is_integer(a) and decimals >= 0:
        return positive(a, out)
    if decimals == 0:
        return rint(a, out)
    scale = 10.0 ** __op.abs(decimals)
    rounded = rint(a * scale) / scale if decimals > 0 else rint(a / scale) * scale
    return __op.np.output(rounded.astype(a.dtype) if _is_integer(a) else rounded, out)


around = round


def gcd(a, b):
    common = result_type(_operand(a), _operand(b))
    if not _is_integer(common):
        raise TypeError("gcd is defined for integers only")
    a, b = broadcast_arrays(absolute(asarray(a, common)), absolute(asarray(b, common)))
    while any(b != 0):
        a, b = where(b != 0, b, a), asarray(a % b)
    return positive(a)


def lcm(a, b):
    return absolute(floor_divide(a, gcd(a, b)) * b)


# Methods of the functions of two elements


def _ufunc_outer(function, a, b):
    a, b = asarray(a), asarray(b)
    return function(a.reshape(a.shape + _units(b)), b)


def _ufunc_reduce(function, array, axis=0, *, keepdims=False):
    reductions = ((add, sum), (multiply, prod), (maximum, max), (minimum, min), (logical_or, any), (logical_and, all))
    for known, reduction in reductions:
        if function is known:
            return reduction(array, axis, keepdims=keepdims)
    array = asarray(array)
    rows = _flat(array) if axis is None else moveaxis(array, axis, 0)
    if len(rows) == 0:
        raise NotImplementedError("graft does not know the identity of this function")
    return _keeping_axes(_ufunc_accumulate(function, rows)[-1, ...], array, axis, keepdims)


def _ufunc_accumulate(function, array, axis=0):
    if function is add:
        return cumsum(array, axis)
    if function is multiply:
        return cumprod(array, axis)
    rows = moveaxis(array, axis, 0)
    rows = rows.astype(function(rows[:0], rows[:0]).dtype)
    for position in range(1, len(rows)):
        rows[position] = function(rows[position - 1], rows[position])
    return moveaxis(rows, 0, axis)


def _ufunc_at(function, a, indices, b):
    positions = arange(a.size).reshape(a.shape)[indices]
    elements = a.flatten()
    for position, value in zip(_flat(positions), _flat(broadcast_to(b, positions.shape))):
        elements[position] = asarray(function(elements[position], value))
    a[...] = elements.reshape(a.shape)

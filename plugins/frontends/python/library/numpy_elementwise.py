"""NumPy's functions of single elements.

A universal function that is no primitive converts its operands with `np.ufunc_inputs`, which knows its element types,
and ends with `np.ufunc_output`. Its parameter `where` hides the function of that name, so it uses `_choose`.
"""

# Those that are one primitive

negative = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="negate")
positive = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="positive")
absolute = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="abs")
sign = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sign")
invert = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="bit_not")
exp = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="exp")
expm1 = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="expm1")
log = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log")
log1p = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log1p")
log2 = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log2")
log10 = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="log10")
sqrt = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sqrt")
sin = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sin")
cos = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="cos")
tan = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="tan")
arcsin = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="asin")
arccos = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="acos")
arctan = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="atan")
sinh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="sinh")
cosh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="cosh")
tanh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="tanh")
arcsinh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="asinh")
arccosh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="acosh")
arctanh = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="atanh")
floor = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="floor")
ceil = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="ceil")
trunc = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="trunc")
rint = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="round")
isnan = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="is_nan")
isinf = lambda x, /, out=None, *, where=True, dtype=None: __op.np.ufunc(x, out, where, dtype, name="is_inf")

add = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="add")
subtract = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="subtract")
multiply = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="multiply")
divide = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="divide")
floor_divide = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="floor_divide")
)
remainder = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="remainder")
)
fmod = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="fmod")
power = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="power")
minimum = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="minimum")
maximum = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="maximum")
arctan2 = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="atan2")
bitwise_and = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="bit_and")
)
bitwise_or = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="bit_or")
bitwise_xor = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="bit_xor")
)
left_shift = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="shift_left")
)
right_shift = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="shift_right")
)
equal = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="equal")
not_equal = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="not_equal")
)
less = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="less")
less_equal = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="less_equal")
)
greater = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="greater")
greater_equal = lambda a, b, /, out=None, *, where=True, dtype=None: (
    __op.np.ufunc(a, b, out, where, dtype, name="greater_equal")
)
matmul = lambda a, b, /, out=None, *, dtype=None: __op.np.ufunc(a, b, out, True, dtype, name="matmul")
copysign = lambda a, b, /, out=None, *, where=True, dtype=None: __op.np.ufunc(a, b, out, where, dtype, name="copy_sign")

abs = absolute
acos = arccos
acosh = arccosh
asin = arcsin
asinh = arcsinh
atan = arctan
atan2 = arctan2
atanh = arctanh
bitwise_invert = invert
bitwise_left_shift = left_shift
bitwise_not = invert
bitwise_right_shift = right_shift
mod = remainder
pow = power
true_divide = divide


_choose = lambda condition, a, b: __op.np.where(condition, a, b)


def _widened(x):
    """A formula of several steps computes float16 as float32, so that it rounds once."""
    return x.astype(float32) if x.dtype == float16 else x


# Logic and classification


def _truths(x, dtype):
    if dtype is not None and not _is_bool(dtype):
        raise TypeError("a logical function gives bools only")
    return __op.np.construct(_operand(x), bool_)


def logical_and(a, b, /, out=None, *, where=True, dtype=None):
    return bitwise_and(_truths(a, dtype), _truths(b, dtype), out, where=where)


def logical_or(a, b, /, out=None, *, where=True, dtype=None):
    return bitwise_or(_truths(a, dtype), _truths(b, dtype), out, where=where)


def logical_xor(a, b, /, out=None, *, where=True, dtype=None):
    return bitwise_xor(_truths(a, dtype), _truths(b, dtype), out, where=where)


def logical_not(x, /, out=None, *, where=True, dtype=None):
    return invert(_truths(x, dtype), out, where=where)


def isfinite(x, /, out=None, *, where=True, dtype=None):
    return invert(isnan(x, dtype=dtype) | isinf(x), out, where=where)


def isposinf(x, out=None):
    return equal(x, inf, out)


def isneginf(x, out=None):
    return equal(x, -inf, out)


def signbit(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="signbit")
    return __op.np.ufunc_output(copysign(1, x) < 0, out, where)


def isclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False):
    a, b = _operand(a), _operand(b) * 1.0
    close = less_equal(_magnitude(a - b), _operand(atol) + _operand(rtol) * _magnitude(b)) & isfinite(b) | equal(a, b)
    return close | (isnan(a) & isnan(b) & __op.np.truth(equal_nan))


def _magnitude(x):
    """Unlike `absolute`, it leaves a Python number weak."""
    return __op.np.unary(x, operator="abs")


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


def array_equiv(a1, a2):
    a1, a2 = asarray(a1), asarray(a2)
    for first, second in zip(a1.shape[::-1], a2.shape[::-1]):
        if first != second and first != 1 and second != 1:
            return False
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


def clip(a, a_min=..., a_max=..., out=None, *, min=..., max=..., dtype=None):
    # An ellipsis stands for an argument that is left out, since None means no bound.
    if a_min is ... and a_max is ...:
        return _clip(a, None if min is ... else min, None if max is ... else max, out, dtype=dtype)
    if a_min is ...:
        raise TypeError("clip() needs a_min with a_max; pass None for no bound")
    if min is not ... or max is not ...:
        raise ValueError("clip() takes either a_min and a_max, or min and max")
    return _clip(a, a_min, None if a_max is ... else a_max, out, dtype=dtype)


def _clip(a, min=None, max=None, out=None, *, dtype=None):
    a = asarray(a)
    if min is None and max is None:
        return positive(a, out, dtype=dtype)
    if max is None:
        return maximum(_bound_for(a, min, _lowest, _larger), a, out, dtype=dtype)
    if min is None:
        return minimum(_bound_for(a, max, _highest, _smaller), a, out, dtype=dtype)
    low, high = _operand(_bound_for(a, min, _lowest, _larger)), _operand(_bound_for(a, max, _highest, _smaller))
    common = result_type(a, low, high) if dtype is None else dtype
    return minimum(high, maximum(low, a, dtype=common), out, dtype=common)


def fmin(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="fmin")
    return __op.np.ufunc_output(_choose(isnan(a), b, _choose(isnan(b), a, minimum(a, b))), out, where)


def fmax(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="fmax")
    return __op.np.ufunc_output(_choose(isnan(a), b, _choose(isnan(b), a, maximum(a, b))), out, where)


def nan_to_num(x, copy=True, nan=0.0, posinf=None, neginf=None):
    if copy is not None and not copy and not __op.py.is_kind(x, kind="tensor"):
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    x = asarray(x)
    if not _is_float(x):
        return _unwrap(array(x) if copy else x)
    high = finfo(x.dtype).max if posinf is None else asarray(posinf, x.dtype)
    low = finfo(x.dtype).min if neginf is None else asarray(neginf, x.dtype)
    finite = where(isnan(x), asarray(nan, x.dtype), where(x == inf, high, where(x == -inf, low, x)))
    return _unwrap(finite if copy else __op.np.output(finite, x))


def heaviside(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="heaviside")
    return __op.np.ufunc_output(_choose(a == 0, b, maximum(sign(a), 0)), out, where)


# Arithmetic


def square(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="square")
    return __op.np.ufunc_output(x * x, out, where)


def reciprocal(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="reciprocal")
    return __op.np.ufunc_output(divide(1, x).astype(x.dtype) if _is_integer(x) else 1 / x, out, where)


def fabs(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="fabs")
    return __op.np.ufunc_output(absolute(x), out, where)


def exp2(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="exp2")
    return __op.np.ufunc_output(power(2, x), out, where)


def cbrt(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="cbrt")
    wide = _widened(x)
    root = sign(wide) * power(absolute(wide), 1 / 3)
    # One step of Newton's method makes the roots of cubes exact.
    root = _choose(isfinite(wide) & (wide != 0), root - (root - wide / (root * root)) / 3, wide)
    return __op.np.ufunc_output(asarray(root, x.dtype), out, where)


def float_power(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="float_power")
    return __op.np.ufunc_output(_in_joint_order(__op.power(a, b), a, b), out, where)


def divmod(a, b, /, *, out=(None, None), where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="divmod")
    return _two_outputs(floor_divide(a, b), remainder(a, b), out, where)


def modf(x, /, *, out=(None, None), where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="modf")
    return _two_outputs(copysign(_choose(isinf(x), 0, x - trunc(x)), x), trunc(x), out, where)


def _two_outputs(first, second, out, where):
    if not isinstance(out, tuple):
        raise TypeError("'out' must be a tuple of arrays")
    first_out, second_out = out
    return __op.np.ufunc_output(first, first_out, where), __op.np.ufunc_output(second, second_out, where)


def _root_of_squares(a, b):
    return sqrt(square(a) + square(b))


def _corrected_root_of_squares(a, b):
    """One step of Newton's method, with Borges's forms of the residual, in which the large terms cancel exactly."""
    root = _root_of_squares(a, b)
    # Unlike absolute and maximum, these keep all derivatives at zero and at ties.
    a, b = _choose(a < 0, -a, a), _choose(b < 0, -b, b)
    larger, smaller = _choose(a < b, b, a), _choose(a < b, a, b)
    near, far = root - smaller, root - larger
    if_near = larger * (2 * near - larger) + (near - 2 * (larger - smaller)) * near
    if_far = 2 * far * (larger - 2 * smaller) + ((4 * far - smaller) * smaller + far * far)
    return root - _choose(root <= 2 * smaller, if_near, if_far) / _choose(root == 0, 1, 2 * root)


def _length_by(root, a, b):
    largest = maximum(absolute(a), absolute(b))
    # Scaling by a power of two is exact, and keeps the squares in range.
    is_large, is_small = largest > 2.0**400, largest < 2.0**-400
    scale = _choose(is_large, 2.0**-700, _choose(is_small, 2.0**700, 1.0))
    length = root(a * scale, b * scale) * _choose(is_large, 2.0**700, _choose(is_small, 2.0**-700, 1.0))
    return _choose(isinf(a) | isinf(b), inf, asarray(length, a.dtype))


def hypot(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="hypot")
    root = _corrected_root_of_squares if a.dtype == float64 else _root_of_squares
    return __op.np.ufunc_output(_length_by(root, a, b), out, where)


def _length_of_parts(a, b):
    """Within 1.25 units in the last place, which is better than NumPy's absolute value of a complex array."""
    a, b = __op.np.ufunc_inputs(a, b, None, name="hypot")
    return __op.np.ufunc_output(_length_by(_root_of_squares, a, b), None, True)


def logaddexp(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="logaddexp")
    x, y = _widened(a), _widened(b)
    total = maximum(x, y) + log1p(exp(_choose(x == y, 0, -absolute(x - y))))
    return __op.np.ufunc_output(asarray(total, a.dtype), out, where)


def radians(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="radians")
    return __op.np.ufunc_output(asarray(_widened(x) * (pi / 180.0), x.dtype), out, where)


def degrees(x, /, out=None, *, where=True, dtype=None):
    (x,) = __op.np.ufunc_inputs(x, dtype, name="degrees")
    return __op.np.ufunc_output(asarray(_widened(x) * (180.0 / pi), x.dtype), out, where)


deg2rad = radians
rad2deg = degrees


def sinc(x):
    angle = pi * asarray(x)
    return _unwrap(where(angle == 0, 1, sin(angle) / angle))


def fix(x, out=None):
    return trunc(x, out)


def round(a, decimals=0, out=None):
    a = asarray(a)
    decimals = __op.np.index(decimals)
    if out is not None and out.size != a.size:
        raise ValueError("invalid output shape")
    if _is_integer(a) and decimals >= 0:
        return positive(a, out)
    if decimals == 0:
        return rint(a, out)
    if _is_bool(a) and out is None:
        raise TypeError("bools cannot be rounded to decimals")
    # Unlike Python's power, this one may be infinite.
    scale = __op.power(10.0, __op.abs(__op.np.float(decimals)))
    if out is not None:
        # NumPy keeps each step in `out`.
        rint(multiply(a, scale, out) if decimals > 0 else divide(a, scale, out), out)
        return divide(out, scale, out) if decimals > 0 else multiply(out, scale, out)
    rounded = _column_major_like(rint(a * scale) / scale if decimals > 0 else rint(a / scale) * scale, a)
    return rounded if _is_float(a) else rounded.astype(a.dtype)


around = round


def _common_divisor(a, b):
    """Euclid's algorithm, with either sign. The lowest integer has no magnitude to start from."""
    a, b = broadcast_arrays(a, b)
    while any(b != 0):
        a, b = where(b != 0, b, a), asarray(fmod(a, b))
    return a


def gcd(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="gcd")
    return __op.np.ufunc_output(_in_joint_order(_row_major(absolute(_common_divisor(a, b))), a, b), out, where)


def lcm(a, b, /, out=None, *, where=True, dtype=None):
    a, b = __op.np.ufunc_inputs(a, b, dtype, name="lcm")
    multiple = absolute(floor_divide(a, _common_divisor(a, b))) * absolute(b)
    return __op.np.ufunc_output(_in_joint_order(_row_major(multiple), a, b), out, where)

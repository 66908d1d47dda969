"""The universal functions of complex numbers.

A formula takes the real and the imaginary part of each operand. It gives the two parts of the result, or a real result.
"""


def _formula_operands(inputs, dtype):
    """The parts in one element type. A real operand counts as a complex one whose imaginary part is zero."""
    inputs = tuple(_operand(value) for value in inputs)
    part = _part_dtype(result_type(*inputs, 1j) if dtype is None else dtype)
    parts = ()
    for value in inputs:
        for is_imaginary in (False, True):
            parts += (_unwrap(asarray(_part_of(value, is_imaginary), part)),)
    return parts


def _computed_complex(real, imag):
    """The parts must lie in memory alike, or a reshape could view one and copy the other."""
    return _complex(real, _in_order_of(imag, real) if real.ndim > 1 else imag)


def _by_formula(formula, arguments):
    inputs, (out, mask, dtype) = arguments[:-3], arguments[-3:]
    if dtype is not None and not _involves_complex(dtype):
        __op.py.refuse("a function of complex numbers takes no real dtype", "convert the result with astype")
    if not _involves_complex((inputs, dtype)):
        __op.py.refuse("a complex `out` needs a complex operand", "assign the result with out[...] = result")
    if (formula is _formula_add or formula is _formula_subtract) and _involves_complex(out) and mask is True:
        # Neither part needs the other, so each goes straight to its place.
        (x, y, u, v), function = _formula_operands(inputs, dtype), add if formula is _formula_add else subtract
        function(x, u, out.real)
        function(y, v, out.imag)
        return out
    result = formula(*_formula_operands(inputs, dtype))
    if isinstance(result, tuple):
        result = _computed_complex(_unwrap(result[0]), _unwrap(result[1]))
    return _stored(_unwrap(result), out, mask)


def _stored(result, out, mask=True):
    """What a function returns that may have to write into `out`."""
    if not _involves_complex(out):
        if out is not None and _involves_complex(result):
            raise TypeError("Cannot cast a complex result to a real output with casting rule 'same_kind'")
        return result if out is None and mask is True else __op.np.ufunc_output(result, out, mask)
    __op.np.ufunc_output(_part_of(result, False), out.real, mask)
    __op.np.ufunc_output(_part_of(result, True), out.imag, mask)
    return out


_swapped = lambda parts: (parts[1], parts[0])
_scaled_parts = lambda parts, factor: (parts[0] * factor, parts[1] * factor)
_chosen_parts = lambda condition, a, b: (where(condition, a[0], b[0]), where(condition, a[1], b[1]))

# Arithmetic

_formula_add = lambda x, y, u, v: (x + u, y + v)
_formula_subtract = lambda x, y, u, v: (x - u, y - v)
_formula_multiply = lambda x, y, u, v: (x * u - y * v, x * v + y * u)
_formula_negative = lambda x, y: (-x, -y)
_formula_positive = lambda x, y: (+x, +y)
_formula_conjugate = lambda x, y: (+x, -y)
_formula_square = lambda x, y: (x * x - y * y, x * y + y * x)
_formula_absolute = lambda x, y: _length_of_parts(x, y)
_formula_rint = lambda x, y: (rint(x), rint(y))


def _formula_divide(x, y, u, v):
    """Smith's method: dividing by the larger part first keeps the steps from overflowing."""
    is_wide = absolute(u) >= absolute(v)
    larger, smaller = _chosen_parts(is_wide, (u, v), (v, u))
    ratio = where(larger == 0, smaller, smaller / larger)
    scale = 1 / where(larger == 0, absolute(larger), larger + smaller * ratio)
    return _scaled_parts(_chosen_parts(is_wide, (x + y * ratio, y - x * ratio), (x * ratio + y, y * ratio - x)), scale)


def _formula_reciprocal(x, y):
    is_wide = absolute(y) <= absolute(x)
    ratio = where(is_wide, y / x, x / y)
    scale = where(is_wide, x + y * ratio, x * ratio + y)
    return where(is_wide, 1, ratio) / scale, -where(is_wide, ratio, 1) / scale


def _formula_sign(x, y):
    length = hypot(x, y)
    along_axis = _chosen_parts(isinf(x), (sign(x), 0), (0, sign(y)))
    direction = _chosen_parts(isinf(x) != isinf(y), along_axis, (x / length, y / length))
    return _chosen_parts(length == 0, (0, 0), direction)


# Tests. NumPy orders complex numbers by their real parts first.

_formula_equal = lambda x, y, u, v: (x == u) & (y == v)
_formula_not_equal = lambda x, y, u, v: (x != u) | (y != v)
_formula_less = lambda x, y, u, v: (x < u) & ~isnan(y) & ~isnan(v) | (x == u) & (y < v)
_formula_less_equal = lambda x, y, u, v: _formula_less(x, y, u, v) | _formula_equal(x, y, u, v)
_formula_greater = lambda x, y, u, v: _formula_less(u, v, x, y)
_formula_greater_equal = lambda x, y, u, v: _formula_less_equal(u, v, x, y)
_formula_isnan = lambda x, y: isnan(x) | isnan(y)
_formula_isinf = lambda x, y: isinf(x) | isinf(y)
_formula_isfinite = lambda x, y: isfinite(x) & isfinite(y)

# Powers and logarithms


def _times(factor, part):
    """A part that is zero stays so beside a factor that is not finite."""
    return where((part == 0) & ~isfinite(factor), where(factor < 0, -part, part), factor * part)


def _is_on_axis(x, y):
    """Somewhere on the imaginary axis, which settles one part of many results."""
    return (x == 0) & ~isfinite(y)


def _is_far_out(x, y):
    """Where the length is infinite or zero, and the angle is undefined. C's standard gives the results there."""
    return isinf(x) & ~isfinite(y)


def _formula_exp(x, y):
    length = exp(x)
    limit = length, where(x > 0, nan, copysign(length, y))
    return _chosen_parts(_is_far_out(x, y), limit, (length * cos(y), _times(length, sin(y))))


_formula_exp2 = lambda x, y: _formula_exp(x * 0.6931471805599453, y * 0.6931471805599453)
_formula_expm1 = lambda x, y: (expm1(x) * cos(y) - 2 * square(sin(y / 2)), exp(x) * sin(y))
_formula_log1p = lambda x, y: (log(hypot(x + 1, y)), arctan2(y, x + 1))
_formula_log2 = lambda x, y: _scaled_parts(_formula_log(x, y), 1.4426950408889634)
_formula_log10 = lambda x, y: _scaled_parts(_formula_log(x, y), 0.4342944819032518)


def _formula_log(x, y):
    length, larger, smaller = hypot(x, y), maximum(absolute(x), absolute(y)), minimum(absolute(x), absolute(y))
    # Near the unit circle the length has lost the digits that count.
    near = log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2
    return where((length > 0.75) & (length < 1.5), near, log(length)), arctan2(y, x)


def _formula_sqrt(x, y):
    larger = where(isinf(y), inf, sqrt(absolute(x) / 2 + hypot(x, y) / 2))
    smaller = where(isinf(y) | (larger == 0), y, y / (2 * larger))
    return _chosen_parts(x >= 0, (larger, smaller), (absolute(smaller), copysign(larger, y)))


def _whole_power(x, y, exponent):
    """By repeated squaring, which is exact for small integers."""
    if exponent == 2:
        return _formula_square(x, y)
    if exponent == 0:
        return _unwrap(ones_like(x)), _unwrap(zeros_like(x))
    rest, square = _magnitude(exponent), (+x, +y)
    while rest % 2 == 0:
        rest, square = rest // 2, _formula_square(*square)
    # NumPy starts from 1 for all but the smallest exponents, which shows if a part is infinite.
    result = square if 0 < exponent <= 3 else _formula_multiply(x.dtype.type(1), x.dtype.type(0), *square)
    while rest > 1:
        rest, square = rest // 2, _formula_square(*square)
        if rest % 2 == 1:
            result = _formula_multiply(*result, *square)
    if exponent > 0:
        return result
    return _formula_divide(x.dtype.type(1), x.dtype.type(0), *result)


def _formula_power(x, y, u, v):
    is_whole = u.ndim == 0 and v == 0 and u == floor(u) and absolute(u) < 100
    # NumPy's result then depends on the C library, and on whether `**` or np.power was written.
    if (not is_whole or u == -1) and (any(isinf(x) | isinf(y)) or any(isinf(u) | isinf(v))):
        raise NotImplementedError("graft does not compute this complex power of an infinity; mask such elements")
    if is_whole:
        real, imag = _whole_power(x, y, int(u))
        return _unwrap(real), _unwrap(imag)
    general = _formula_exp(*_formula_multiply(u, v, *_formula_log(x, y)))
    of_zero = where(u > 0, 0, nan).astype(x.dtype)
    real, imag = _chosen_parts((x == 0) & (y == 0), (of_zero, of_zero), general)
    real, imag = _chosen_parts((u == 0) & (v == 0), (1, 0), (real, imag))
    return _unwrap(real), _unwrap(imag)


def _complex_float_power(a, b, out, where, dtype):
    return power(a, b, out, where=where, dtype=complex128)


# Circular and hyperbolic functions. Swapping the parts before and after turns an odd one of each kind into the other.

_formula_sinh = lambda x, y: (where(_is_far_out(x, y), inf, _times(cos(y), sinh(x))), _times(cosh(x), sin(y)))
_formula_sin = lambda x, y: _swapped(_formula_sinh(y, x))
_formula_cos = lambda x, y: _formula_cosh(-y, x)
_formula_tan = lambda x, y: _swapped(_formula_tanh(y, x))
_formula_arcsinh = lambda x, y: _swapped(_formula_arcsin(y, x))
_formula_arctan = lambda x, y: _swapped(_formula_arctanh(y, x))


def _formula_cosh(x, y):
    imag = where(_is_on_axis(x, y), 0, _times(sinh(x), sin(y)))
    return where(_is_far_out(x, y), inf, cosh(x) * cos(y)), imag


def _formula_tanh(x, y):
    scale = square(sinh(x)) + square(cos(y))
    real = where(isinf(x) | (absolute(x) > 20) & isfinite(y), sign(x), sinh(x) * cosh(x) / scale)
    imag = where(_is_far_out(x, y) | (y == 0) & isnan(x), copysign(0, y), sin(y) * cos(y) / scale)
    return where(_is_on_axis(x, y), x, real), imag


# Kahan's formulas, which take the side of a branch cut from the sign of a zero


def _formula_arcsin(x, y):
    (a, b), (c, d) = _formula_sqrt(1 - x, -y), _formula_sqrt(1 + x, y)
    is_far = _formula_isinf(x, y)
    across = where(is_far, absolute(y), a * c - b * d)
    return where(_is_on_axis(x, y), x, arctan2(x, across)), where(is_far, copysign(inf, y), arcsinh(a * d - b * c))


def _formula_arccos(x, y):
    (a, b), (c, d) = _formula_sqrt(1 - x, -y), _formula_sqrt(1 + x, y)
    real = where(_is_on_axis(x, y), pi / 2, 2 * arctan2(a, c))
    limit = arctan2(absolute(y), x), copysign(inf, -y)
    return _chosen_parts(_formula_isinf(x, y), limit, (real, arcsinh(c * b - d * a)))


def _formula_arccosh(x, y):
    (a, b), (c, d) = _formula_sqrt(x - 1, y), _formula_sqrt(x + 1, y)
    imag = where(_is_on_axis(x, y), pi / 2, 2 * arctan2(b, c))
    return _chosen_parts(_formula_isinf(x, y), (inf, arctan2(y, x)), (arcsinh(a * c + b * d), imag))


def _formula_arctanh(x, y):
    size = absolute(x)
    real = log1p(4 * size / (square(1 - size) + y * y)) / 4
    imag = arctan2(2 * y, (1 - x) * (1 + x) - y * y) / 2
    is_far = _formula_isinf(x, y)
    real = where(is_far | _is_on_axis(x, y), 0, real)
    return copysign(real, x), where(is_far & ~isnan(y), copysign(pi / 2, y), imag)

"""NumPy's functions of whole arrays, for complex ones.

Most belong to a family, whose routine gets the function, the names of its parameters and the arguments.
"""

# Those whose own code suits complex arrays

_UNCHANGED = (
    "allclose angle append apply_along_axis apply_over_axes array_equal array_equiv array_repr array_str array2string "
    "asarray_chkfinite ascontiguousarray asfortranarray astype atleast_1d atleast_2d atleast_3d block broadcast_arrays "
    "column_stack common_type compress cumulative_sum diagflat dstack ediff1d empty_like extract fromfunction "
    "geomspace hstack imag iscomplex iscomplexobj isdtype isfortran isreal isrealobj isscalar issubdtype iterable logspace "
    "matvec meshgrid ndenumerate ones_like poly polyadd polyder polydiv polyfit polyint polymul polysub polyval "
    "promote_types real real_if_close roots sort_complex trapezoid trim_zeros unstack vander vecdot vecmat vstack "
    "zeros_like"
)

# Those that only move or add elements, and so work on each part alone

_BY_PARTS = (
    "_attribute_T _flat _method_swapaxes _method_transpose "
    "_sliding_window_view array_split broadcast_to cumsum diag diagonal diff dsplit expand_dims flip "
    "fliplr flipud gradient hsplit linspace matrix_transpose mean moveaxis nan_to_num repeat resize roll "
    "rollaxis rot90 split squeeze sum swapaxes take take_along_axis tile trace transpose tril triu vsplit"
)


def _is_data(name, position):
    return position == 0 or name in ("stop", "out", "initial", "prepend", "append")


def _part_of_argument(name, position, value, is_imaginary):
    if name == "dtype":
        if value is not None and not _involves_complex(value):
            _refuse_discarding()
        return _part_dtype(value)
    if name == "out" and value is not None and not _involves_complex(value):
        _refuse_discarding()
    if _is_data(name, position):
        return _part_of(value, is_imaginary)
    if _involves_complex(value):
        __op.py.refuse("this argument cannot be complex", "apply the function to .real and .imag")
    return value


def _on_part(function, names, arguments, is_imaginary):
    parts = tuple(_part_of_argument(name, at, arguments[at], is_imaginary) for at, name in enumerate(names))
    return __op.np.call(function, *parts)


def _paired_parts(real, imag, source):
    if __op.py.is_kind(real, kind="tuple"):
        return tuple(_complex(first, second, source) for first, second in zip(real, imag))
    if isinstance(real, list):
        return [_complex(first, second, source) for first, second in zip(real, imag)]
    return _complex(real, imag, source)


def _by_parts(function, names, arguments):
    if _is_sequence(arguments[0]):
        return __op.np.call(function, asarray(arguments[0]), *arguments[1:])
    real, imag = _on_part(function, names, arguments, False), _on_part(function, names, arguments, True)
    for position, name in enumerate(names):
        if name == "out" and arguments[position] is not None:
            return arguments[position]
    return _paired_parts(real, imag, arguments[0])


# These ask whether an array has gaps, which a part alone does not tell.


def _settled_order(a, order):
    return order if order != "A" else "F" if isfortran(asarray(a)) else "C"


def _complex_ravel(a, order):
    return _flat(_contiguous(_in_order(a, order)))


def _complex_reshape(a, shape, order, copy):
    if _is_sequence(a):
        return reshape(asarray(a), shape, order, copy=copy)
    order = _settled_order(a, order)
    return _complex(reshape(a.real, shape, order, copy=copy), reshape(a.imag, shape, order, copy=copy), a)


def _complex__method_reshape(x, first, rest, order, copy):
    return reshape(x, first if len(rest) == 0 else (first, *rest), order, copy=copy)


def _complex__method_flatten(x, order):
    return _flat(_in_order(x, order)).copy()


def _complex__method_copy(x, order):
    return array(x, order="C" if order is None else order) if isinstance(x, ndarray) else x


def _complex_round(a, decimals, out):
    a = asarray(a)
    if out is not None and not _involves_complex(out):
        _refuse_discarding()
    rounded = _complex(round(a.real, decimals), round(a.imag, decimals))
    return _stored(_ordered(rounded, "K", a) if a.ndim > 1 else rounded, out)


def _complex_copy(a, order):
    return array(a, order=order)


def _complex_delete(arr, obj, axis):
    arr = asarray(arr)
    return _column_major_like(_complex(delete(arr.real, obj, axis), delete(arr.imag, obj, axis)), arr)


# Those whose first argument is a sequence of arrays

_JOINED_BY_PARTS = "concatenate stack"


def _joined_by_parts(function, names, arguments):
    real = _on_part(function, names, arguments, False)
    if not _involves_complex(arguments[1:]) and not iscomplexobj(arguments[0]):
        return real
    return _computed_complex(real, _on_part(function, names, arguments, True))


# Those that make real values, here in a complex dtype

_FROM_REAL = "arange eye identity ndarray ones tri zeros"


def _from_real(function, names, arguments):
    real = __op.np.call(function, *tuple(_part_dtype(value) for value in arguments))
    return _complex(real, zeros_like(real))


# Those that look at no element

_OF_REAL_PART = (
    "_attribute_ndim _attribute_shape _attribute_size _layout diag_indices_from ndim shape size "
    "tril_indices_from triu_indices_from"
)


def _of_real_part(function, names, arguments):
    return __op.np.call(function, _part_of(arguments[0], False), *arguments[1:])


# Those that only ask whether an element is zero

_BY_TRUTH = "all any argwhere count_nonzero flatnonzero nonzero"


def _by_truth(function, names, arguments):
    return __op.np.call(function, asarray(arguments[0]) != 0, *arguments[1:])


# Those that are linear in each of their first two arguments

_BILINEAR = "convolve cross dot inner kron matmul outer tensordot"


def _multiplied_out(product, done, rest):
    """The parts of a product of real and complex factors, from products of real ones. None stands for zero."""
    if len(rest) == 0:
        return product(*done), None
    if not _involves_complex(rest[0]):
        return _multiplied_out(product, done + rest[:1], rest[1:])
    a, b = _multiplied_out(product, done + (rest[0].real,), rest[1:])
    c, d = _multiplied_out(product, done + (rest[0].imag,), rest[1:])
    return (a, c) if b is None else (a - d, b + c)


def _product_of_factors(product, factors, out):
    real, imag = _multiplied_out(product, (), tuple(asarray(factor) for factor in factors))
    return _stored(real if imag is None else _complex(real, imag), out)


def _bilinear(function, names, arguments):
    others, out = arguments[2:], None
    if len(others) > 0 and names[2] == "out":
        others, out = (None,) + others[1:], others[0]
    if _involves_complex(others):
        __op.py.refuse("a product takes no complex dtype", "convert an operand with astype")
    return _product_of_factors(lambda a, b: __op.np.call(function, a, b, *others), arguments[:2], out)


def _complex_einsum(subscripts, operands, out, dtype, casting, optimize):
    if not isinstance(subscripts, str):
        subscripts, operands = _spelled_out((subscripts, *operands))
    operands = tuple(asarray(operand, dtype) for operand in operands)
    return _product_of_factors(lambda *factors: einsum(subscripts, *factors), operands, out)


_complex_vdot = lambda a, b: conjugate(_flat(a)) @ _flat(b)
_complex_correlate = lambda a, v, mode: _product_of_factors(lambda x, y: correlate(x, y, mode), (a, conjugate(v)), None)

# Single functions


def _complex__part(x, axis, start, stop, step):
    return _complex(_part(x.real, axis, start, stop, step), _part(x.imag, axis, start, stop, step), x)


def _complex_full(shape, fill_value, dtype, order):
    value = asarray(fill_value, dtype)
    return _complex(full(shape, value.real, None, order), full(shape, value.imag, None, order))


def _complex_full_like(a, fill_value, dtype, order, shape):
    a = asarray(a)
    value = asarray(fill_value, a.dtype if dtype is None else dtype)
    real = full_like(a.real, value.real, value.real.dtype, order, shape=shape)
    return _complex(real, full_like(real, value.imag)) if iscomplexobj(value) else real


def _complex_fill_diagonal(a, val, wrap):
    values = asarray(val, a.dtype)
    fill_diagonal(a.real, values.real, wrap)
    fill_diagonal(a.imag, values.imag, wrap)


def _complex_fromiter(iter, dtype, count):
    return array(list(iter) if count < 0 else _first_items(iter, count), dtype)


def _complex_where(condition, choices):
    condition = asarray(condition) != 0 if _involves_complex(condition) else condition
    if not _involves_complex(choices):
        return where(condition, *choices)
    x, y, u, v = _formula_operands(choices, None)
    return _computed_complex(where(condition, x, u), where(condition, y, v))


def _complex_pad(array, pad_width, mode, constant_values, stat_length, end_values, reflect_type, settings):
    if mode not in ("constant", "edge", "wrap", "reflect", "symmetric") or len(settings) > 0:
        raise NotImplementedError("graft does not pad complex arrays in this mode")
    array = asarray(array)
    if not iscomplexobj(array):
        _refuse_discarding()
    values = (..., ...) if constant_values is ... else _parts_of(constant_values)
    real = pad(array.real, pad_width, mode, constant_values=values[0], reflect_type=reflect_type)
    imag = pad(array.imag, pad_width, mode, constant_values=values[1], reflect_type=reflect_type)
    return _column_major_like(_complex(real, imag), array)


def _complex_isclose(a, b, rtol, atol, equal_nan):
    a, b = _operand(a), _operand(b)
    close = less_equal(absolute(subtract(a, b)), atol + rtol * absolute(b)) & isfinite(b) | equal(a, b)
    return close | (isnan(a) & isnan(b) & __op.np.truth(equal_nan))


def _require_plain(*options):
    for option in options:
        if option is not None and option is not True:
            __op.py.refuse("for complex numbers, this function takes only an axis", "leave the other arguments out")


def _complex_prod(a, axis, dtype, out, keepdims, initial, where):
    _require_plain(initial, where)
    a = asarray(a, dtype)
    axes = _named_axes(a.real, axis)
    real, imag = _as_rows(a.real, axes), _as_rows(a.imag, axes)
    total = _unwrap(ones(real.shape[1:], a.dtype))
    for row in _complex(real, imag, a):
        total = total * row
    return _stored(_keeping_axes(total, a, axes, keepdims), out)


def _complex_cumprod(a, axis, dtype, out):
    totals = array(_flat(a) if axis is None else a, dtype)
    rows = moveaxis(totals, 0 if axis is None else axis, 0)
    for position in range(1, len(rows)):
        rows[position] = rows[position - 1] * rows[position]
    return _stored(totals, out)


def _complex_var(a, axis, dtype, out, ddof, keepdims, where, mean, correction):
    _require_plain(dtype, mean, correction)
    a = asarray(a)
    return add(*tuple(var(part, axis, None, None, ddof, keepdims, where=where) for part in (a.real, a.imag)), out)


def _complex_std(a, axis, dtype, out, ddof, keepdims, where, mean, correction):
    return sqrt(_complex_var(a, axis, dtype, None, ddof, keepdims, where, mean, correction), out)


def _complex_argsort(a, axis, kind, stable):
    a = _flat(a) if axis is None else asarray(a)
    # A NaN in either part sends the number to the end.
    return lexsort((a.imag, a.real, 2 * isnan(a.real) + isnan(a.imag)), -1 if axis is None else axis)


def _complex_sort(a, axis, kind, stable):
    a = asarray(a)
    in_order = take_along_axis(a, argsort(a, axis), axis)
    return _ordered(in_order, "K", a) if in_order.ndim > 1 else in_order


def _complex_extreme_position(a, axis, keepdims, is_largest):
    """The first NaN wins, and else the first of the largest or the smallest."""
    a = asarray(a)
    extreme = max if is_largest else min
    worst = -inf if is_largest else inf
    is_tied = a.real == extreme(a.real, axis, keepdims=True)
    is_best = is_tied & (a.imag == extreme(where(is_tied, a.imag, worst), axis, keepdims=True))
    return argmax(2 * isnan(a) + is_best, axis, keepdims=keepdims)


def _complex_extreme(a, axis, out, keepdims, initial, where, is_largest):
    _require_plain(initial, where)
    a = asarray(a)
    positions = _complex_extreme_position(a, axis, True, is_largest)
    found = _flat(a)[positions] if axis is None else take_along_axis(a, positions, axis)
    return _stored(found if keepdims else _flat(found)[0] if axis is None else squeeze(found, axis)[()], out)


_complex_argmax = lambda a, axis, out, keepdims: _stored(_complex_extreme_position(a, axis, keepdims, True), out)
_complex_argmin = lambda a, axis, out, keepdims: _stored(_complex_extreme_position(a, axis, keepdims, False), out)
_complex_max = lambda a, axis, out, keepdims, initial, where: _complex_extreme(
    a, axis, out, keepdims, initial, where, True
)
_complex_min = lambda a, axis, out, keepdims, initial, where: _complex_extreme(
    a, axis, out, keepdims, initial, where, False
)


def _complex__method_view(x, dtype):
    if dtype is None:
        return x[...]
    floats = (_side_by_side(x) if iscomplexobj(x) else x).view(_part_dtype(dtype))
    if not _involves_complex(dtype):
        return floats
    if floats.ndim == 0 or floats.shape[-1] % 2 != 0 or floats.strides[-1] != floats.itemsize:
        raise ValueError("To change to a dtype of a different size, the last axis must be contiguous and divide evenly")
    return __op.np.complex(floats[..., ::2], floats[..., 1::2])


def _side_by_side(z):
    """A view in which each real part is followed by its imaginary part. Asking for the strides makes them lie so."""
    real = z.real
    if real.ndim == 0 or (real.shape[-1] > 1 and real.size > 0 and real.strides[-1] != z.itemsize):
        raise ValueError("To change to a dtype of a different size, the last axis must be contiguous")
    if real.size > 0 and _byte_range(z.imag)[0] != _byte_range(real)[0] + real.itemsize:
        raise NotImplementedError("graft keeps the parts of this array apart; view a copy of it")
    return _as_strided(real, real.shape[:-1] + (2 * real.shape[-1],), real.strides[:-1] + (real.itemsize,))


def _complex_interp(x, xp, fp, left, right, period):
    if _involves_complex((x, xp, period)):
        _refuse_discarding()
    fp = asarray(fp)
    real = interp(x, xp, fp.real, _part_of(left, False), _part_of(right, False), period)
    imag = interp(x, xp, fp.imag, _part_of(left, True), _part_of(right, True), period)
    return _complex(real, imag) if iscomplexobj(fp) else real


# Linear algebra. A complex matrix a + ib acts like the real one [[a, -b], [b, a]].


def _complex__norm(x, ord, axis, keepdims):
    x = asarray(x)
    if len(_axes_of(x, axis)) == 2 and (ord == 2 or ord == -2 or ord == "nuc"):
        return _matrix_norm(x, ord, _named_axes(x.real, axis), keepdims)
    return _norm(absolute(x), ord, axis, keepdims)


def _solve_one_complex(a, b):
    part = result_type(_linalg_dtype(a.real), _linalg_dtype(b.real))
    columns = b[:, None] if b.ndim == 1 else b
    parts = tuple(asarray(x, float64) for x in (a.real, a.imag, columns.real, columns.imag))
    real, imag, is_regular = __op.np.linalg.solve_complex(*parts)
    if not is_regular:
        raise _LinAlgError("Singular matrix")
    if b.ndim == 1:
        real, imag = real[:, 0].copy(), imag[:, 0].copy()
    return _complex(asarray(real, part), asarray(imag, part))


def _complex__solve(a, b):
    a, b = _square_matrices(a), asarray(b)
    if a.ndim == 2 and 1 <= b.ndim <= 2 and iscomplexobj(a):
        return _solve_one_complex(a, b)
    doubled = concatenate((concatenate((a.real, -a.imag), -1), concatenate((a.imag, a.real), -1)), -2)
    axis = -1 if b.ndim == 1 else -2
    real, imag = split(_solve(doubled, concatenate((b.real, b.imag), axis)), 2, axis)
    return _complex(real.copy(), imag.copy()) if iscomplexobj(a) or iscomplexobj(b) else real.copy()


def _complex__inverse(a):
    a = _square_matrices(a)
    return _solve(a, eye(a.shape[-1], dtype=a.real.dtype))


def _each_complex_matrix(function, result_shape, a):
    """The function may overwrite the matrix that it gets."""
    count = _product_of(a.shape[:-2])
    results = zeros((count,) + result_shape, result_type(a, complex64))
    for number, matrix in enumerate(array(a, complex128).reshape((count,) + a.shape[-2:])):
        results[number] = function(matrix)
    return results.reshape(a.shape[:-2] + result_shape)


def _turn_and_logarithm(a):
    turn, logarithm = complex128(1), float64(0)
    for k in range(len(a)):
        pivot = k + int(argmax(absolute(a[k:, k])))
        if a[pivot, k] == 0:
            return array((0j, -inf))
        if pivot != k:
            a[[k, pivot]], turn = a[[pivot, k]], -turn
        turn, logarithm = turn * sign(a[k, k]), logarithm + log(absolute(a[k, k]))
        a[k + 1 :] -= outer(a[k + 1 :, k] / a[k, k], a[k])
    return array((turn, logarithm))


def _complex__slogdet(a):
    parts = _each_complex_matrix(_turn_and_logarithm, (2,), _square_matrices(a))
    return _SlogdetResult(_unwrap(parts[..., 0].copy()), _unwrap(parts.real[..., 1].copy()))


def _complex__determinant(a):
    turn, logarithm = _complex__slogdet(a)
    return turn * exp(logarithm)


def _hermitian_root(lower):
    for k in range(len(lower)):
        column = lower[k:, k] - lower[k:, :k] @ conjugate(lower[k, :k])
        if not column.real[0] > 0:
            raise _LinAlgError("Matrix is not positive definite")
        lower[k:, k] = column / sqrt(column.real[0])
        lower[k, k] = sqrt(column.real[0])
    return tril(lower)


def _complex__cholesky(a, upper):
    a = _square_matrices(a)
    lower = _each_complex_matrix(_hermitian_root, a.shape[-2:], a.mT if upper else a)
    return lower.mT.copy() if upper else lower

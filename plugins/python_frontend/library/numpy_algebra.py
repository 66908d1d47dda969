"""NumPy's products, polynomials and numpy.linalg."""


def dot(a, b, out=None):
    a, b = __op.np.array(a), __op.np.array(b)
    if a.ndim == 0 or b.ndim == 0:
        product = a * b
        # BLAS adds the product to zeros, which drops the sign of a zero.
        through_blas = _is_float(product) and product.itemsize > 2 and 0 < product.ndim <= 2
        return __op.np.output(product + 0.0 if through_blas and product.size > 1 else product, out)
    if a.ndim == 1 or b.ndim <= 2:
        return __op.np.ufunc(a, b, out, True, None, name="matmul")
    return __op.np.output(tensordot(a, b, (-1, -2)), out)


def vdot(a, b):
    return _flat(a) @ _flat(b)


def inner(a, b):
    a, b = asarray(a), asarray(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else _unwrap(tensordot(a, b, (-1, -1)))


def outer(a, b, out=None):
    column, row = __op.np.view(__op.np.array(a), -1, 1, name="reshape"), __op.reshape(__op.np.array(b), -1)
    return __op.np.ufunc(column, row, out, True, None, name="multiply")


def _product_of(sizes):
    product = 1
    for extent in sizes:
        product *= extent
    return product


def _free_and_summed(a, summed):
    """The axes that are not summed, their sizes, and the sizes of the summed ones."""
    summed, free = tuple(__op.np.axis(a, axis) for axis in summed), ()
    for axis in _axes_of(a, None):
        if axis not in summed:
            free += (axis,)
    return free, tuple(a.shape[axis] for axis in free), tuple(a.shape[axis] for axis in summed)


def tensordot(a, b, axes=2):
    a, b = asarray(a), asarray(b)
    if _is_sequence(axes):
        summed_a, summed_b = __op.np.indices(axes[0]), __op.np.indices(axes[1])
    else:
        summed_a, summed_b = _axes_of(a, None)[a.ndim - axes :], _axes_of(b, None)[:axes]
    free_a, rows, inner_a = _free_and_summed(a, summed_a)
    free_b, columns, inner_b = _free_and_summed(b, summed_b)
    if inner_a != inner_b:
        raise ValueError("shape-mismatch for sum")
    left = transpose(a, free_a + summed_a).reshape(_product_of(rows), _product_of(inner_a))
    right = transpose(b, summed_b + free_b).reshape(_product_of(inner_b), _product_of(columns))
    return (left @ right).reshape(rows + columns)


def einsum(subscripts, *operands, optimize=False):
    return __op.np.einsum(subscripts, *tuple(asarray(operand) for operand in operands))


def kron(a, b):
    a, b = _with_rank(asarray(a), ndim(b)), _with_rank(asarray(b), ndim(a))
    axes = _axes_of(a, None)
    spread = expand_dims(a, tuple(2 * axis + 1 for axis in axes)) * expand_dims(b, tuple(2 * axis for axis in axes))
    return spread.reshape(tuple(a.shape[axis] * b.shape[axis] for axis in axes))


def cross(a, b):
    a, b = asarray(a), asarray(b)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise NotImplementedError("cross is supported for vectors of three elements only")
    return roll(a, -1, -1) * roll(b, 1, -1) - roll(a, 1, -1) * roll(b, -1, -1)


def convolve(a, v, mode="full"):
    a, v = atleast_1d(a), atleast_1d(v)
    if a.ndim != 1 or v.ndim != 1 or len(a) == 0 or len(v) == 0:
        raise ValueError("convolve needs two vectors that are not empty")
    common = result_type(a, v)
    longer, shorter = asarray(a, common), asarray(v, common)
    if len(longer) < len(shorter):
        longer, shorter = shorter, longer
    result = zeros(len(longer) + len(shorter) - 1, common)
    for position in range(len(shorter)):
        result[position : position + len(longer)] += longer * shorter[position]
    if mode == "full":
        return result
    if mode == "same":
        return result[(len(shorter) - 1) // 2 :][: len(longer)]
    if mode == "valid":
        return result[len(shorter) - 1 : len(longer)]
    raise ValueError("mode must be one of 'valid', 'same', or 'full'")


def correlate(a, v, mode="valid"):
    a, v = asarray(a), asarray(v)
    return convolve(a, v[::-1], mode) if len(a) >= len(v) else convolve(v, a[::-1], mode)[::-1]


def polyval(p, x):
    p, x = asarray(p), asarray(x)
    value = zeros(x.shape, result_type(p, x))[()]
    for coefficient in p:
        value = value * x + coefficient
    return value


# numpy.linalg


def _as_floats(a):
    a = __op.np.array(a)
    return a if _is_float(a) else __op.np.astype(a, float64)


def _vector_norm(x, ord, axis, keepdims):
    if ord == 2:
        return sqrt(sum(x * x, axis, keepdims=keepdims))
    if ord == 1:
        return sum(absolute(x), axis, keepdims=keepdims)
    if ord == inf:
        return max(absolute(x), axis, keepdims=keepdims, initial=0)
    if ord == -inf:
        return min(absolute(x), axis, keepdims=keepdims)
    if ord == 0:
        return sum(x != 0, axis, x.dtype, keepdims=keepdims)
    return sum(absolute(x) ** __op.np.float(ord), axis, keepdims=keepdims) ** (1 / __op.np.float(ord))


def _matrix_norm(x, ord, axes, keepdims):
    if ord == 1 or ord == -1:
        totals = sum(absolute(x), axes[0], keepdims=True)
    elif ord == inf or ord == -inf:
        totals = sum(absolute(x), axes[1], keepdims=True)
    elif __op.py.is_kind(ord, kind="known"):
        __op.py.refuse("this norm of a matrix is not supported", "use 'fro', 1 or np.inf")
    else:
        raise NotImplementedError("this norm of a matrix is not supported")
    return max(totals, axes, keepdims=keepdims) if ord > 0 else min(totals, axes, keepdims=keepdims)


def _norm(x, ord=None, axis=None, keepdims=False):
    x = _as_floats(x)
    if ord is None and not _is_sequence(axis):
        return sqrt(sum(x * x, axis, keepdims=keepdims))
    axes = _axes_of(x, axis)
    if len(axes) != 1 and len(axes) != 2:
        raise ValueError("Improper number of dimensions to norm.")
    if ord is None or (len(axes) == 2 and ord == "fro"):
        return sqrt(sum(x * x, axes, keepdims=keepdims))
    return _vector_norm(x, ord, axes, keepdims) if len(axes) == 1 else _matrix_norm(x, ord, axes, keepdims)


def _square_matrix(a):
    """A float64 copy, as NumPy factorizes in that type."""
    a = array(a, float64)
    if a.ndim > 2:
        __op.py.refuse("stacks of matrices are not supported here", "loop over the matrices")
    if a.ndim < 2 or a.shape[0] != a.shape[1]:
        raise ValueError("the array must be a square matrix")
    return a


def _factorize(a):
    """LU with row pivoting: both triangles in one matrix, the order of the rows, and its parity."""
    lu = _square_matrix(a)
    order, parity = arange(len(lu)), 1.0
    for k in range(len(lu)):
        pivot = k + argmax(absolute(lu[k:, k]))
        if pivot != k:
            lu[[k, pivot]] = lu[[pivot, k]]
            order[[k, pivot]] = order[[pivot, k]]
            parity = -parity
        if lu[k, k] != 0:
            lu[k + 1 :, k] *= 1 / lu[k, k]
            lu[k + 1 :, k + 1 :] -= outer(lu[k + 1 :, k], lu[k, k + 1 :])
    return lu, order, parity


def _solve(a, b):
    lu, order, _ = _factorize(a)
    b = _as_floats(b)
    if b.ndim > 2:
        __op.py.refuse("stacks of matrices are not supported here", "loop over the matrices")
    if len(b) != len(lu):
        raise ValueError("solve: the operands differ in their core dimension")
    if any(diag(lu) == 0):
        raise ValueError("Singular matrix")
    x = b[order].astype(float64)
    for k in range(len(lu)):
        x[k] -= lu[k, :k] @ x[:k]
    for k in range(len(lu) - 1, -1, -1):
        x[k] = (x[k] - lu[k, k + 1 :] @ x[k + 1 :]) / lu[k, k]
    return asarray(x, result_type(_as_floats(a), b))


def _inverse(a):
    a = _as_floats(a)
    return _solve(a, eye(len(a), dtype=a.dtype))


def _signed_log_determinant(a):
    lu, _, parity = _factorize(a)
    return parity * prod(sign(diag(lu))) + 0.0, sum(log(absolute(diag(lu))))


def _determinant(a):
    sign, logarithm = _signed_log_determinant(a)
    return (sign * exp(logarithm)).astype(_as_floats(a).dtype)


def _slogdet(a):
    return tuple(value.astype(_as_floats(a).dtype) for value in _signed_log_determinant(a))


def _cholesky(a):
    lower = _square_matrix(a)
    for k in range(len(lower)):
        column = lower[k:, k] - lower[k:, :k] @ lower[k, :k]
        if column[0] <= 0:
            raise ValueError("Matrix is not positive definite")
        lower[k:, k] = column / sqrt(column[0])
    return asarray(tril(lower), _as_floats(a).dtype)


def _matrix_power(a, n):
    a = asarray(a)
    if a.ndim != 2 or a.shape[0] != a.shape[1]:
        raise ValueError("the array must be a square matrix")
    if n < 0:
        if not _is_float(a):
            raise NotImplementedError("negative powers are supported for floats only")
        a, n = _inverse(a), -n
    result = eye(len(a), dtype=a.dtype)
    while n > 0:
        if n % 2 == 1:
            result = result @ a
        a, n = a @ a, n // 2
    return result


class linalg:
    cholesky = _cholesky
    det = _determinant
    inv = _inverse
    matrix_power = _matrix_power
    norm = _norm
    slogdet = _slogdet
    solve = _solve

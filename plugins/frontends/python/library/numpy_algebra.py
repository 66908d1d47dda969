"""NumPy's products, convolutions and polynomials."""


def _factors(a, b):
    """Both as arrays. In second place an empty list has no type of its own, and takes that of the first."""
    a = __op.np.array(a)
    return a, (asarray(b, a.dtype) if _is_sequence(b) and size(b) == 0 else __op.np.array(b))


def _uses_blas(a, b):
    common = result_type(a, b)
    return _is_float(common) and common.itemsize > 2 and a.ndim <= 2 and b.ndim <= 2


def _scaled(a, b):
    """The product where one operand has no axes."""
    product = a * b
    if _uses_blas(a, b) and product.ndim > 0 and product.size > 1:
        # BLAS adds the product to zeros, which drops the sign of a zero, and adds nothing for a factor of zero.
        return _row_major(where((a if a.ndim == 0 else b) == 0, 0, product + 0.0))
    return product


def dot(a, b, out=None):
    a, b = _factors(a, b)
    if a.ndim == 0 or b.ndim == 0:
        if out is not None and not _uses_blas(a, b):
            return _unwrap(multiply(a, b, out))
        product = _scaled(a, b)
    else:
        product = a @ b if a.ndim == 1 or b.ndim <= 2 else tensordot(a, b, (-1, -2))
    if out is None:
        return product
    if out.dtype != product.dtype or out.shape != product.shape:
        raise ValueError("output array is not acceptable (must have the right datatype and shape)")
    __op.np.require_contiguous(out)[...] = product
    return _unwrap(out)


def vdot(a, b, /):
    a, b = _factors(a, b)
    return _flat(a) @ _flat(b)


def inner(a, b, /):
    a, b = _factors(a, b)
    return _scaled(a, b) if a.ndim == 0 or b.ndim == 0 else _unwrap(tensordot(a, b, (-1, -1)))


def outer(a, b, out=None):
    return multiply(__op.np.view(__op.np.array(a), -1, 1, name="reshape"), _flat(b), out)


def _product_of(sizes):
    product = 1
    for extent in sizes:
        product *= extent
    return product


def _free_and_summed(a, summed):
    """The axes that are not summed, their sizes, and the sizes of the summed ones."""
    inner_sizes = tuple(a.shape[axis] for axis in summed)
    summed, free = _checked_axes(a, summed), ()
    for axis in _axes_of(a, None):
        if axis not in summed:
            free += (axis,)
    return free, tuple(a.shape[axis] for axis in free), inner_sizes


def tensordot(a, b, axes=2):
    a, b = asarray(a), asarray(b)
    if _is_sequence(axes):
        of_a, of_b = axes
        summed_a, summed_b = __op.np.indices(of_a), __op.np.indices(of_b)
    elif axes > a.ndim or axes > b.ndim:
        raise IndexError("there are more axes to sum over than an array has")
    else:
        axes = _larger(__op.np.index(axes), 0)
        summed_a, summed_b = _axes_of(a, None)[a.ndim - axes :], _axes_of(b, None)[:axes]
    free_a, rows, inner_a = _free_and_summed(a, summed_a)
    free_b, columns, inner_b = _free_and_summed(b, summed_b)
    if inner_a != inner_b:
        raise ValueError("shape-mismatch for sum")
    left = transpose(a, free_a + summed_a).reshape(_product_of(rows), _product_of(inner_a))
    right = transpose(b, summed_b + free_b).reshape(_product_of(inner_b), _product_of(columns))
    return (left @ right).reshape(rows + columns)


def _subscript_letters(labels):
    letters = ""
    for label in labels:
        letters += "..." if label is ... else "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[label]
    return letters


def _spelled_out(arguments):
    """The subscripts and the operands of einsum(a, [0, 1], b, [1, 2], [0, 2])."""
    subscripts = _subscript_letters(arguments[1])
    for labels in arguments[3::2]:
        subscripts += "," + _subscript_letters(labels)
    if len(arguments) % 2 == 0:
        return subscripts, arguments[::2]
    return subscripts + "->" + _subscript_letters(arguments[-1]), arguments[:-1:2]


def einsum(subscripts, *operands, out=None, dtype=None, casting="safe", optimize=False):
    if not isinstance(subscripts, str):
        subscripts, operands = _spelled_out((subscripts, *operands))
    # `optimize` chooses the order of the products. That changes the rounding, and the layout, which NumPy leaves open.
    if isinstance(optimize, str) and optimize != "greedy" and optimize != "optimal" and len(operands) > 2:
        raise KeyError("Path name %s not found", optimize)
    arrays = tuple(asarray(operand) for operand in operands)
    if out is None and dtype is None and casting == "safe":
        return __op.np.einsum(subscripts, *arrays)
    if out is None and len(arrays) == 1 and __op.np.einsum_is_view(subscripts, arrays[0]):
        return __op.np.einsum(subscripts, *arrays)
    working = __op.np.dtype(dtype) if dtype is not None else result_type(*arrays, bool_ if out is None else out)
    result = __op.np.einsum(subscripts, *tuple(asarray(a, working) for a in arrays))
    if out is not None:
        if out.ndim != result.ndim:
            raise ValueError("einsum: `out` does not have the number of dimensions of the result")
        broadcast_to(result, out.shape)
    for a in arrays:
        _require_castable(a.dtype, working, casting)
    if out is None:
        return result
    # The sums are read back from `out`, so the cast goes both ways.
    _require_castable(working, out.dtype, casting)
    _require_castable(out.dtype, working, casting)
    out[...] = asarray(result)
    return out


def kron(a, b):
    a, b = _with_rank(asarray(a), ndim(b)), _with_rank(asarray(b), ndim(a))
    axes = _axes_of(a, None)
    spread = expand_dims(a, tuple(2 * axis + 1 for axis in axes)) * expand_dims(b, tuple(2 * axis for axis in axes))
    return spread.reshape(tuple(a.shape[axis] * b.shape[axis] for axis in axes))


def _cross_last_axes(a, b):
    if a.shape[-1] == 3 and b.shape[-1] == 3:
        return roll(a, -1, -1) * roll(b, 1, -1) - roll(a, 1, -1) * roll(b, -1, -1)
    if not (2 <= a.shape[-1] <= 3 and 2 <= b.shape[-1] <= 3):
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    z = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    if a.shape[-1] == 3:
        return stack((-(a[..., 2] * b[..., 1]), a[..., 2] * b[..., 0], z), -1)
    if b.shape[-1] == 3:
        return stack((a[..., 1] * b[..., 2], -(a[..., 0] * b[..., 2]), z), -1)
    return asarray(z)


def cross(a, b, axisa=-1, axisb=-1, axisc=-1, axis=None):
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = asarray(a), asarray(b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("At least one array has zero dimension")
    a, b = a if axisa == -1 else moveaxis(a, axisa, -1), b if axisb == -1 else moveaxis(b, axisb, -1)
    product = _row_major(_cross_last_axes(a, b))
    return product if axisc == -1 or a.shape[-1] + b.shape[-1] == 4 else moveaxis(product, -1, axisc)


def _convolution_window(longer, shorter, mode):
    """Where the mode's part of the full convolution starts, and its length."""
    if mode == "full" or mode == 2:
        return 0, longer + shorter - 1
    if mode == "same" or mode == 1:
        return (shorter - 1) // 2, longer
    if mode == "valid" or mode == 0:
        return shorter - 1, longer - shorter + 1
    raise ValueError("mode must be one of 'valid', 'same', or 'full'")


def _sum_of_taps(signal, taps, start, stop, first, count):
    total = zeros(count, signal.dtype)
    for position in range(start, _smaller(stop, len(taps))):
        shift = position - first
        low, high = _larger(shift, 0), _smaller(shift + len(signal), count)
        total[low:high] += signal[low - shift : high - shift] * taps[position]
    return total


def _convolution(signal, taps, first, count):
    """Floats are summed in short blocks, and the blocks in float64, so that a long sum stays accurate."""
    if not _is_float(signal) or len(taps) <= 8:
        return _sum_of_taps(signal, taps, 0, len(taps), first, count)
    block_length = _larger(__op.np.int(len(taps) ** 0.5), 8) if signal.dtype == float64 else 8
    total = zeros(count)
    for start in range(0, len(taps), block_length):
        total += _sum_of_taps(signal, taps, start, start + block_length, first, count)
    return asarray(total, signal.dtype)


def convolve(a, v, mode="full"):
    a, v = _as_1d(a), _as_1d(v)
    if a.ndim != 1 or v.ndim != 1 or len(a) == 0 or len(v) == 0:
        raise ValueError("convolve needs two vectors that are not empty")
    common = result_type(a, v)
    working = float32 if common == float16 else common
    longer, shorter = asarray(a, working), asarray(v, working)
    if len(longer) < len(shorter):
        longer, shorter = shorter, longer
    return asarray(_convolution(longer, shorter, *_convolution_window(len(longer), len(shorter), mode)), common)


def correlate(a, v, mode="valid"):
    a, v = asarray(a), asarray(v)
    if a.ndim != 1 or v.ndim != 1:
        raise ValueError("correlate needs two vectors")
    return convolve(a, v[::-1], mode) if len(a) >= len(v) else convolve(v, a[::-1], mode)[::-1]


def polyval(p, x):
    p, x = p.coeffs if _is_polynomial(p) else asarray(p), asarray(x)
    if len(p) == 0:
        return zeros_like(x)
    value = (zeros_like(x) if x.ndim > 1 else x.dtype.type(0)) * x + p[0]
    for position in range(1, len(p)):
        value = value * x + p[position]
    return value

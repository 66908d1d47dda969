"""NumPy's functions that make arrays."""


def asarray(a, dtype=None):
    return __op.np.array(a, dtype)


asanyarray = asarray


def array(object, dtype=None, *, copy=True, ndmin=0):
    result = __op.np.array(object, dtype, copy=True) if copy else __op.np.array(object, dtype)
    return result if ndmin == 0 else _with_rank(result, ndmin)


def _with_rank(a, rank):
    return a if a.ndim >= rank else _with_rank(a[None], rank)


def copy(a):
    return __op.np.array(a, None, copy=True)


def astype(x, dtype):
    return __op.np.astype(x, dtype)


def ascontiguousarray(a, dtype=None):
    return __op.np.contiguous(atleast_1d(asarray(a, dtype)))


def fromiter(iter, dtype):
    return asarray(list(iter), dtype)


def full(shape, fill_value, dtype=None):
    return __op.np.full(fill_value, shape, dtype)


def zeros(shape, dtype=None):
    return __op.np.full(0.0, shape, dtype)


def ones(shape, dtype=None):
    return __op.np.full(1.0, shape, dtype)


def full_like(a, fill_value, dtype=None, *, shape=None):
    a = __op.np.array(a)
    return __op.np.full(
        fill_value, __op.np.shape(a) if shape is None else shape, __op.np.result_type(a) if dtype is None else dtype
    )


def zeros_like(a, dtype=None, *, shape=None):
    return full_like(a, 0, dtype, shape=shape)


def ones_like(a, dtype=None, *, shape=None):
    return full_like(a, 1, dtype, shape=shape)


empty = zeros
empty_like = zeros_like


def fromfunction(function, shape, *, dtype=float64):
    return function(*meshgrid(*tuple(arange(size, dtype=dtype) for size in shape), indexing="ij"))


def _raised_cosine(count, level, swing):
    return ones(1) if count == 1 else level + swing * cos(pi * arange(1 - count, count, 2) / (count - 1))


def hanning(M):
    return _raised_cosine(M, 0.5, 0.5)


def hamming(M):
    return _raised_cosine(M, 0.54, 0.46)


# Ranges


def arange(start=0, stop=None, step=None, dtype=None):
    step = 1 if step is None else step
    if stop is None:
        return __op.np.arange(0, start, step, dtype)
    return __op.np.arange(start, stop, step, dtype)


def linspace(start, stop, num=50, endpoint=True, retstep=False, dtype=None):
    num = __op.np.index(num)
    if num < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    working = result_type(_operand(start), _operand(stop), 0.0)
    start, stop = asarray(start, working), asarray(stop, working)
    parts = num - 1 if endpoint else num
    step = (stop - start) / _larger(parts, 1)
    positions = arange(num).reshape((-1,) + _units(step))
    points = where((positions == parts) & (parts > 0), stop, positions.astype(working) * step + start)
    if dtype is not None:
        points = (floor(points) if _is_integer(dtype) else points).astype(dtype)
    if retstep:
        return points, (step if parts > 0 else nan)
    return points


def _units(a):
    """A 1 for each axis."""
    return tuple(1 for _ in a.shape)


def logspace(start, stop, num=50, endpoint=True, base=10.0, dtype=None):
    return asarray(power(base, linspace(start, stop, num, endpoint)), dtype)


def meshgrid(*xi, indexing="xy"):
    vectors = tuple(_flat(x) for x in xi)
    sizes = tuple(len(vector) for vector in vectors)
    grids = tuple(broadcast_to(grid, sizes) for grid in _open_grids(vectors))
    if indexing == "xy" and len(xi) > 1:
        return tuple(grid.swapaxes(0, 1).copy() for grid in grids)
    return tuple(grid.copy() for grid in grids)


def _open_grids(vectors):
    """Each vector along an axis of its own."""
    frame = zeros(tuple(1 for _ in vectors))
    return tuple(vector.reshape(__op.np.along(frame, axis, len(vector), 1)) for axis, vector in enumerate(vectors))


def _positions(selection):
    selection = __op.np.array(selection, empty="i64")
    return nonzero(selection)[0] if _is_bool(selection) else selection


def ix_(*args):
    return _open_grids(tuple(_positions(selection) for selection in args))


def indices(dimensions, dtype=int64):
    return stack(meshgrid(*tuple(arange(size, dtype=dtype) for size in dimensions), indexing="ij"))


# Diagonals and triangles


def _diagonal_numbers(rows, columns):
    """For each element of a matrix, the `k` of its diagonal."""
    rows = __op.np.index(rows)
    columns = rows if columns is None else __op.np.index(columns)
    if rows < 0 or columns < 0:
        raise ValueError("negative dimensions are not allowed")
    return __op.subtract(__op.iota(columns), __op.expand_dims(__op.iota(rows), 1))


def eye(N, M=None, k=0, dtype=None):
    return __op.np.astype(_diagonal_numbers(N, M) == k, dtype)


def identity(n, dtype=None):
    return eye(n, dtype=dtype)


def tri(N, M=None, k=0, dtype=None):
    return __op.np.astype(_diagonal_numbers(N, M) <= k, dtype)


def _diagonals_of(m):
    if m.ndim == 0:
        raise TypeError("a triangle needs an array with axes")
    return _diagonal_numbers(m.shape[-2] if m.ndim > 1 else m.shape[0], m.shape[-1])


def tril(m, k=0):
    m = asarray(m)
    return __op.np.where(_diagonals_of(m) <= k, m, False)


def triu(m, k=0):
    m = asarray(m)
    return __op.np.where(_diagonals_of(m) >= k, m, False)


def tril_indices(n, k=0, m=None):
    return nonzero(_diagonal_numbers(n, m) <= k)


def triu_indices(n, k=0, m=None):
    return nonzero(_diagonal_numbers(n, m) >= k)


def diag_indices(n):
    positions = arange(n)
    return positions, positions


def diagonal(a, offset=0, axis1=0, axis2=1):
    a = asarray(a)
    if a.ndim < 2:
        raise ValueError("diag requires an array of at least two dimensions")
    axis1, axis2 = __op.np.axis(a, axis1), __op.np.axis(a, axis2)
    if axis1 == axis2:
        raise ValueError("axis1 and axis2 cannot be the same")
    a = __op.np.move_axis(__op.np.move_axis(a, axis1, -1), axis2 - (axis2 > axis1), -1)
    return __op.diagonal(a, __op.np.index(offset))


def diag(v, k=0):
    v = asarray(v)
    k = __op.np.index(k)
    if v.ndim == 2:
        return __op.diagonal(v, k)
    if v.ndim != 1:
        raise ValueError("Input must be 1- or 2-d.")
    columns = v if k == 0 else __op.pad(v, _larger(k, 0), _larger(-k, 0), v.dtype.type(0))
    return __op.np.where(_diagonal_numbers(len(columns), None) == k, columns, False)


def fill_diagonal(a, val):
    if a.ndim != 2:
        __op.py.refuse("fill_diagonal is supported for matrices only", "assign through index arrays")
    positions = arange(_smaller(a.shape[0], a.shape[1]))
    values = _flat(asarray(val, a.dtype))
    a[positions, positions] = values[positions % len(values)]

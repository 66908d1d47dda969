"""NumPy's functions that rearrange, join, split and pad arrays."""


def shape(a):
    return __op.np.shape(a)


def ndim(a):
    return __op.np.rank(a)


def size(a, axis=None):
    return __op.np.count(a, axis)


# Views


def reshape(a, shape):
    return __op.np.view(a, shape, name="reshape")


def _flat(a):
    """As ravel, for callers that do not care whether it is a view."""
    return __op.reshape(__op.np.array(a), -1)


def _in_order(a, order):
    if order != "C" and order != "F":
        __op.py.refuse("the order must be the constant 'C' or 'F'", "transpose the array instead")
    return asarray(a) if order == "C" else asarray(a).T


def ravel(a, order="C"):
    return __op.reshape(__op.np.contiguous(_in_order(a, order)), -1)


def transpose(a, axes=None):
    return __op.np.reverse_axes(a) if axes is None else __op.np.view(a, axes, name="transpose")


permute_dims = transpose


def matrix_transpose(x):
    return __op.np.swap_axes(x, -1, -2)


def swapaxes(a, axis1, axis2):
    return __op.np.swap_axes(a, axis1, axis2)


def moveaxis(a, source, destination):
    return __op.np.move_axis(a, source, destination)


def expand_dims(a, axis):
    return __op.np.view(__op.np.array(a), axis, name="expand_dims")


def squeeze(a, axis=None):
    return __op.np.squeeze(a) if axis is None else __op.np.view(a, axis, name="squeeze")


def broadcast_to(array, shape):
    return __op.np.view(__op.np.array(array), shape, name="broadcast")


def broadcast_shapes(*args):
    frame = zeros((), bool_)
    for sizes in args:
        frame = frame | broadcast_to(False, sizes)
    return frame.shape


def broadcast_arrays(*args):
    common = broadcast_shapes(*tuple(shape(a) for a in args))
    return tuple(broadcast_to(a, common) for a in args)


def atleast_1d(a):
    return _with_rank(asarray(a), 1)


def atleast_2d(a):
    return _with_rank(asarray(a), 2)


def atleast_3d(a):
    a = atleast_2d(a)
    return a[..., None] if a.ndim == 2 else a


def _axes_of(a, axis):
    """The axes that an `axis` argument names."""
    return tuple(number for number, _ in enumerate(a.shape)) if axis is None else __op.np.indices(axis)


def flip(m, axis=None):
    m = asarray(m)
    for number in _axes_of(m, axis):
        m = _part(m, number, None, None, -1)
    return _unwrap(m)


def flipud(m):
    return flip(m, 0)


def fliplr(m):
    return flip(m, 1)


def rot90(m, k=1):
    m = asarray(m)
    if k % 2 == 0:
        return m[:, :] if k % 4 == 0 else m[::-1, ::-1]
    return (m[:, ::-1] if k % 4 == 1 else m[::-1]).swapaxes(0, 1)


# Joining


def _each(function, arrays):
    """Maps a sequence, and keeps its length fixed if it is."""
    if __op.np.has_fixed_length(arrays):
        return tuple(function(a) for a in arrays)
    return [function(a) for a in arrays]


def concatenate(arrays, axis=0, *, dtype=None):
    if axis is None:
        return concatenate(_each(_flat, arrays), dtype=dtype)
    if __op.np.can_join(arrays):
        return __op.np.array(__op.np.join(arrays, axis), dtype)
    if len(arrays) == 0:
        raise ValueError("need at least one array to concatenate")
    joined = __op.np.join((arrays[0],), axis)
    for position in range(1, len(arrays)):
        joined = __op.np.join((joined, arrays[position]), axis)
    return asarray(joined, dtype)


concat = concatenate


def stack(arrays, axis=0, *, dtype=None):
    if __op.np.can_join(arrays):
        return __op.np.array(__op.np.join(arrays, axis, stack=True), dtype)
    return __op.np.move_axis(__op.np.array(arrays, dtype, copy=True, never_empty=True), 0, axis)


def vstack(tup):
    return concatenate(_each(atleast_2d, tup))


def dstack(tup):
    return concatenate(_each(atleast_3d, tup), 2)


def hstack(tup):
    arrays = _each(atleast_1d, tup)
    if len(arrays) == 0:
        raise ValueError("need at least one array to concatenate")
    return concatenate(arrays, 0 if arrays[0].ndim == 1 else 1)


def _as_columns(a):
    a = asarray(a)
    return a.reshape(-1, 1) if a.ndim < 2 else a


def column_stack(tup):
    return concatenate(_each(_as_columns, tup), 1)


def append(arr, values, axis=None):
    return concatenate((arr, values), axis)


def _along(a, axis):
    """The array and the axis for a function that flattens where the axis is None."""
    if axis is None:
        return _flat(a), 0
    a = asarray(a)
    return a, __op.np.axis(a, axis)


def insert(arr, obj, values, axis=None):
    arr, axis = _along(arr, axis)
    position = __op.np.index(obj)
    if not -arr.shape[axis] <= position <= arr.shape[axis]:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {arr.shape[axis]}")
    values = moveaxis(_with_rank(asarray(values, arr.dtype), arr.ndim), 0, axis)
    values = broadcast_to(values, __op.np.along(arr, axis, values.shape[axis], None))
    return concatenate((_part(arr, axis, None, position), values, _part(arr, axis, position, None)), axis)


def delete(arr, obj, axis=None):
    arr, axis = _along(arr, axis)
    kept = ones(arr.shape[axis], bool_)
    kept[__op.np.array(obj, empty="i64") if _is_sequence(obj) else obj] = False
    return __op.gather(arr, flatnonzero(kept), axis)


# Splitting


def _split_at(a, positions, axis):
    if __op.np.has_fixed_length(positions):
        bounds = (0, *positions, None)
        return [*tuple(_part(a, axis, start, stop) for start, stop in zip(bounds, bounds[1:]))]
    parts, start = [], 0
    for position in positions:
        parts.append(_part(a, axis, start, position))
        start = __op.np.index(position)
    parts.append(_part(a, axis, start, None))
    return parts


def _names_positions(argument):
    return _is_sequence(argument) or ndim(argument) > 0


def array_split(ary, indices_or_sections, axis=0):
    ary = asarray(ary)
    total = ary.shape[axis]
    if _names_positions(indices_or_sections):
        return _split_at(ary, indices_or_sections, axis)
    count = __op.np.int(indices_or_sections)
    if count <= 0:
        raise ValueError("number sections must be larger than 0.")
    each, longer = total // count, total % count

    def section(number):
        return _part(
            ary, axis, number * each + _smaller(number, longer), (number + 1) * each + _smaller(number + 1, longer)
        )

    if __op.py.is_kind(count, kind="known") and count <= 16:
        return [*tuple(section(number) for number in range(count))]
    return [section(number) for number in range(count)]


def split(ary, indices_or_sections, axis=0):
    if not _names_positions(indices_or_sections) and shape(ary)[axis] % indices_or_sections != 0:
        raise ValueError("array split does not result in an equal division")
    return array_split(ary, indices_or_sections, axis)


def vsplit(ary, indices_or_sections):
    if ndim(ary) < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return split(ary, indices_or_sections, 0)


def hsplit(ary, indices_or_sections):
    return split(ary, indices_or_sections, 1 if ndim(ary) > 1 else 0)


# Repeating and shifting


def _paired(a, b):
    """Two tuples with one length; one of a single item is repeated."""
    if len(a) == len(b):
        return a, b
    if len(a) != 1 and len(b) != 1:
        raise ValueError("shape mismatch: objects cannot be broadcast to a single shape")
    return (tuple(a[0] for _ in b), b) if len(a) == 1 else (a, tuple(b[0] for _ in a))


def _roll_axis(a, shift, axis):
    length = __op.dim(a, axis)
    cut = length - __op.remainder(shift, length)
    rolled = __op.concat((_part(a, axis, cut, None), _part(a, axis, None, cut)), axis)
    # This tells the types that the shape is the same.
    return __op.reshape(rolled, a.shape)


def roll(a, shift, axis=None):
    a = asarray(a)
    if axis is None:
        return __op.reshape(roll(_flat(a), shift, 0), a.shape)
    shifts, axes = _paired(__op.np.indices(shift), __op.np.indices(axis))
    for one_shift, one_axis in zip(shifts, axes):
        a = _roll_axis(a, one_shift, one_axis)
    return a


def resize(a, new_shape):
    values, count = _flat(a), _product_of(__op.np.indices(new_shape))
    if len(values) == 0:
        return zeros(new_shape, values.dtype)
    return values[arange(count) % len(values)].reshape(new_shape)


def repeat(a, repeats, axis=None):
    a, axis = _along(a, axis)
    if any(less(repeats, 0)):
        raise ValueError("repeats may not contain negative values.")
    if not _names_positions(repeats):
        count = __op.np.index(repeats)
        return __op.gather(a, arange(a.shape[axis] * count) // count, axis)
    counts = broadcast_to(asarray(repeats, int64), a.shape[axis])
    return __op.gather(a, searchsorted(cumsum(counts), arange(sum(counts)), "right"), axis)


def tile(A, reps):
    counts = __op.np.indices(reps)
    result = _with_rank(copy(A), len(counts))
    for position, count in enumerate(counts):
        axis = position + result.ndim - len(counts)
        if count < 0:
            raise ValueError("negative dimensions are not allowed")
        result = __op.gather(result, arange(result.shape[axis] * count) % result.shape[axis], axis)
    return result


# Padding


def _pair(value):
    if not _names_positions(value):
        return value, value
    if len(value) > 2:
        raise ValueError("expected one value, or the values before and after")
    return value[0], value[-1]


def _pairs(value, a):
    """What comes before and after each axis."""
    if not _names_positions(value) or not _names_positions(value[0]):
        return tuple(_pair(value) for _ in a.shape)
    if len(value) == 1:
        return tuple(_pair(value[0]) for _ in a.shape)
    if len(value) != a.ndim:
        raise ValueError("expected a pair of values for each axis")
    return tuple(_pair(value[axis]) for axis in _axes_of(a, None))


def _pad_sources(length, before, after, mode):
    """The position that each element along a padded axis comes from."""
    if length == 0 and before + after > 0:
        raise ValueError("can't extend an empty axis using modes other than 'constant'")
    positions = arange(-before, length + after)
    if mode == "edge":
        return clip(positions, 0, length - 1)
    if mode == "wrap":
        return positions % length
    if mode == "reflect":
        return minimum(positions % (2 * length - 2), -positions % (2 * length - 2))
    if mode == "symmetric":
        return minimum(positions % (2 * length), (-1 - positions) % (2 * length))
    return _unsupported_pad_mode(mode)


def _unsupported_pad_mode(mode):
    if __op.py.is_kind(mode, kind="known"):
        __op.py.refuse("this mode of padding is not supported", "use constant, edge, wrap, reflect or symmetric")
    raise NotImplementedError(f"the mode '{mode}' of padding is not supported")


def _width(value):
    value = __op.np.index(value)
    return __op.check(value, value >= 0, error="ValueError", message="index can't contain negative values")


def pad(array, pad_width, mode="constant", *, constant_values=0):
    a = asarray(array)
    widths = _pairs(pad_width, a)
    before, after = tuple(_width(pair[0]) for pair in widths), tuple(_width(pair[1]) for pair in widths)
    if mode != "constant":
        for axis in _axes_of(a, None):
            a = __op.gather(a, _pad_sources(a.shape[axis], before[axis], after[axis], mode), axis)
        return a
    if not _names_positions(constant_values):
        return __op.pad(a, before, after, a.dtype.type(constant_values))
    nothing = tuple(0 for _ in widths)
    for axis, values in enumerate(_pairs(constant_values, a)):
        a = __op.pad(a, __op.np.along(a, axis, before[axis], 0), nothing, a.dtype.type(values[0]))
        a = __op.pad(a, nothing, __op.np.along(a, axis, after[axis], 0), a.dtype.type(values[1]))
    return a

"""Methods and operators of lists, tuples, dicts and ranges. `x.NAME` of a list is `_list_NAME`, and so on."""

# Comparisons


def _same_array(a, b):
    if not __op.py.has_operation(name="address_of"):
        raise NotImplementedError("telling whether two arrays are one needs the plugin table_ops in the pipeline")
    if __op.py.array_address(a) == __op.py.array_address(b):
        return True
    # An array that the application passes twice arrives as two.
    first, second = __op.np.layout(a, reads_layout=True), __op.np.layout(b, reads_layout=True)
    if first[0] + first[1] == second[0] + second[1] and first[3] == second[3] and a.shape == b.shape and a.size > 0:
        raise NotImplementedError("graft cannot tell whether two arrays that show the same memory alike are one")
    return False


def _matches(a, b):
    return __op.py.same_item(a, b) or bool(a == b)


def _equal_sequences(a, b):
    if __op.py.may_nest(a) or __op.py.may_nest(b):
        return _equal_nested(a, b)
    return _equal_items(a, b)


def _equal_nested(a, b) -> "recursive":
    return _equal_items(a, b)


def _equal_items(a, b):
    return len(a) == len(b) and all(_matches(x, y) for x, y in zip(a, b))


def _equal_dicts(a, b) -> "recursive":
    return len(a) == len(b) and all(key in b and _matches(a[key], b[key]) for key in __op.py.keys_in_any_order(a))


def _name_of_type(value):
    return "function" if __op.py.is_kind(value, kind="function") else type(value).__name__


def _has_no_order(value):
    """Such an item is no fault in (priority, item) until two priorities are equal."""
    if __op.py.is_kind(value, kind="object"):
        return not (
            isinstance(value, (int, float, str))
            or __op.py.defines(value, name="__lt__")
            or __op.py.defines(value, name="__gt__")
            or __op.py.defines(value, name="__le__")
            or __op.py.defines(value, name="__ge__")
        )
    return value is None or _is_exact_dict(value) or __op.py.is_kind(value, kind="function")


def _order_sequences(a, b, operator):
    if __op.py.may_nest(a) or __op.py.may_nest(b):
        return _order_nested(a, b, operator)
    return _order_items(a, b, operator)


def _order_nested(a, b, operator) -> "recursive":
    return _order_items(a, b, operator)


def _order_items(a, b, operator):
    for x, y in zip(a, b):
        if not _matches(x, y):
            if _has_no_order(x) and _has_no_order(y):
                raise TypeError(
                    f"'{operator}' not supported between instances of '{_name_of_type(x)}' and '{_name_of_type(y)}'"
                )
            return __op.py.binary(x, y, operator=operator)
    return __op.py.binary(len(a), len(b), operator=operator)


def _contains(container, item):
    return __op.py.by_type(_has_item, container, (item,))


def _has_item(container, wrapped):
    item = __op.item(wrapped, 0)
    if __op.py.is_kind(container, kind="tensor"):
        return bool((container == item).any())
    if __op.py.is_kind(container, kind="object") and hasattr(container, "__contains__"):
        return bool(container.__contains__(item))
    if __op.py.is_kind(container, kind="class") and __op.py.defines(container, name="__class_contains__"):
        return container.__class_contains__(container, item)
    if __op.py.is_of(container, family="builtin"):
        return container.__contains__(item)
    if isinstance(container, str):
        return __op.py.has_substring(container, item)
    if __op.py.is_of(container, family="dict"):
        _require_hashable(item)
        __op.py.look_up_often(container, (item, __op.py.values_in_any_order(container)))
        return any(_matches(key, item) for key in __op.py.keys_in_any_order(container))
    if isinstance(container, range) and isinstance(item, int):
        steps, rest = divmod(item - container.start, container.step)
        return rest == 0 and 0 <= steps < len(container)
    return any(_matches(element, item) for element in container)


def _list_count(sequence, item, /):
    return sum(_matches(element, item) for element in sequence)


def _list_index(sequence, item, start=..., stop=None, /):
    if start is not ...:
        for position in _slice_positions(slice(start, stop), len(sequence)):
            if _matches(sequence[position], item):
                return position
        raise ValueError(_absence_text(sequence, item))
    for position, element in enumerate(sequence):
        if _matches(element, item):
            return position
    raise ValueError(_absence_text(sequence, item))


def _absence_text(sequence, item):
    if isinstance(sequence, tuple):
        return "tuple.index(x): x not in tuple"
    kind = "list" if isinstance(sequence, list) else "deque"
    return f"{item!r} is not in {kind}" if __op.py.holds_plain([item]) else f"the value is not in {kind}"


_tuple_count = _list_count
_tuple_index = _list_index

# Slices


def _slice_bound(bound, fallback, length, low):
    if bound is None:
        return fallback
    position = __op.py.index(bound)
    position = __op.select(position < 0, __op.add(position, length), position)
    return __op.minimum(__op.maximum(position, low), __op.add(length, low))


def _slice_positions(part, length):
    step = 1 if part.step is None else __op.np.index(part.step)
    if step == 0:
        raise ValueError("slice step cannot be zero")
    if step > 0:
        return range(_slice_bound(part.start, 0, length, 0), _slice_bound(part.stop, length, length, 0), step)
    return range(_slice_bound(part.start, length - 1, length, -1), _slice_bound(part.stop, -1, length, -1), step)


def _slice_list(items, part):
    return [items[position] for position in _slice_positions(part, len(items))]


def _slice_range(whole, part):
    picked = _slice_positions(part, len(whole))
    start, step = whole.start, whole.step
    return range(start + picked.start * step, start + picked.stop * step, picked.step * step)


def _index_range(whole, position):
    if not -len(whole) <= position < len(whole):
        raise IndexError("range object index out of range")
    return whole.start + (position + len(whole) if position < 0 else position) * whole.step


def _require_index(sequence, index, message):
    """For a sequence that is kept in a list, whose error would name a list."""
    if not -len(sequence) <= index < len(sequence):
        raise IndexError(message)


def _assign_slice(items, part, iterable):
    positions = _slice_positions(part, len(items))
    if __op.py.is_kind(iterable, kind="list") and len(iterable) == len(positions) and positions.step == 1:
        # If it is the list itself, each item goes to its own place.
        for offset in range(len(positions)):
            items[positions.start + offset] = iterable[offset]
        return
    values = list(iterable)
    if len(values) == len(positions):
        for position, value in zip(positions, values):
            items[position] = value
        return
    if positions.step != 1:
        raise ValueError(f"attempt to assign sequence of size {len(values)} to extended slice of size {len(positions)}")
    tail = items[positions.start + len(positions) :]
    while len(items) > positions.start:
        items.pop()
    items.extend(values)
    items.extend(tail)


# Lists


def _list_append(items, item, /):
    __op.list_append(items, item)


def _list_insert(items, position, item, /):
    __op.list_insert(items, __op.np.index(position), item)


def _may_be_shape(items, item):
    return __op.py.is_kind(len(items), kind="known") and len(items) < 16 and isinstance(item, int)


def _unshared_after_append(items, item):
    """For a list that nothing shares: a short one is replaced, so that its length stays known."""
    if _may_be_shape(items, item):
        return [*tuple(items), item]
    items.append(item)
    return items


def _unshared_after_insert(items, position, item):
    if _may_be_shape(items, item) and __op.py.is_kind(position, kind="known"):
        return [*tuple(items)[: __op.np.index(position)], item, *tuple(items)[position:]]
    items.insert(position, item)
    return items


def _list_pop(items, position=-1, /):
    return __op.list_pop(items, __op.np.index(position))


def _delete_run(items, start, count):
    for position in range(start, __op.list_length(items) - count):
        __op.list_set(items, position, __op.list_get(items, __op.add(position, count)))
    for _ in range(count):
        __op.list_pop(items, -1)


def _list_remove(items, item, /):
    for position, element in enumerate(items):
        if _matches(element, item):
            items.pop(position)
            return
    raise ValueError("list.remove(x): x not in list")


def _list_clear(items):
    __op.list_clear(items)


def _list_copy(items):
    return list(items)


def _list_extend(items, iterable, /):
    if isinstance(iterable, list):
        # Counted, since it may be the list that grows.
        for _, item in zip(range(len(iterable)), iterable):
            __op.list_append(items, item)
    else:
        for item in iterable:
            __op.list_append(items, item)


def _list_reverse(items):
    last = len(items) - 1
    for position in range(len(items) // 2):
        items[position], items[last - position] = items[last - position], items[position]


def _concatenate_lists(a, b):
    items = []
    items.extend(a)
    items.extend(b)
    return items


def _repeat_list(items, count):
    repeated = []
    for _ in range(count):
        for item in items:
            __op.list_append(repeated, item)
    return repeated


def _repeat_in_place(items, count):
    items[:] = items * count


def _sorted_positions(keys, reverse):
    """A stable merge sort that, like Python's, only asks `<`."""
    if __op.py.holds_plain(keys):
        return __op.sorted_positions(keys, reverse)
    count = len(keys)
    order = [position for position in range(count)]
    spare = [position for position in range(count)]
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for target in range(start, stop):
                if left == middle or (right < stop and _comes_before(keys[order[right]], keys[order[left]], reverse)):
                    spare[target] = order[right]
                    right += 1
                else:
                    spare[target] = order[left]
                    left += 1
        order, spare = spare, order
        width *= 2
    return order


def _comes_before(a, b, reverse):
    # With NaN there is no order, and the result would depend on the details of CPython's sort.
    if _is_scalar(a) and _is_scalar(b) and (a != a or b != b):
        raise NotImplementedError("graft does not sort lists that hold NaN; use np.sort")
    return bool(b < a if reverse else a < b)


def sorted(iterable, /, *, key=None, reverse=False):
    items = list(iterable)
    if key is None and (in_order := __op.py.sort_strings(items)) is not None:
        return list(in_order[::-1] if reverse else in_order)
    keys = items if key is None else [key(item) for item in items]
    return [items[position] for position in _sorted_positions(keys, reverse)]


def _list_sort(items, *, key=None, reverse=False):
    for position, item in enumerate(sorted(items, key=key, reverse=reverse)):
        items[position] = item


# Named tuples


def _tuple__asdict(record):
    return dict(zip(record._fields, record))


def _tuple__replace(record, /, **changes):
    for name in changes:
        if name not in record._fields:
            raise ValueError(f"got an unexpected field name: {name!r}")
    return __op.py.plain_class(type(record))(*(changes.get(name, value) for name, value in zip(record._fields, record)))


def _class__make(kind, iterable):
    return __op.py.plain_class(kind)(*iterable)


def _new_named_tuple(kind, /, *arguments, **keywords):
    return __op.py.plain_class(kind)(*arguments, **keywords)


# Dicts that are records. Loops over them are unrolled, so that each turn has a constant key.


def _dict_keys(entries):
    return __op.tuple(entries, name="view keys")


def _dict_values(entries):
    return __op.tuple(entries, name="view values")


def _dict_items(entries):
    return __op.tuple(entries, name="view items")


def _dict_copy(entries):
    return dict(entries)


def _require_hashable(key):
    """A record compares keys, and has no other use for their hashes."""
    __op.py.by_type(_hash_if_mutable, key)


def _hash_if_mutable(key):
    if isinstance(key, (list, dict, set, bytearray)) or __op.py.is_kind(key, kind="tensor"):
        hash(key)


def _dict_get(entries, key, default=None, /):
    _require_hashable(key)
    __op.py.look_up_often(entries, (key, __op.py.values_in_any_order(entries)))
    for name in __op.py.keys_in_any_order(entries):
        if name == key:
            return entries[name]
    return default


def _dict_update(entries, others=(), /, **named):
    for key, value in __op.py.pairs(others) + __op.py.pairs(named):
        entries[key] = value


def _look_up(entries, key):
    _require_hashable(key)
    __op.py.look_up_often(entries, (key, __op.py.values_in_any_order(entries)))
    for name in __op.py.keys_in_any_order(entries):
        if name == key:
            return entries[name]
    raise KeyError(key)


def _assign_key(entries, key, value):
    for name in __op.py.keys_in_any_order(entries):
        if name == key:
            entries[name] = value
            return
    raise NotImplementedError(f"graft cannot add the key {key!r} to a dict; give it all its keys where it is made")

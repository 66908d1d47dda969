"""Sets and frozensets: the record (index, keys), a table without values.

The order of a set depends on the order in which keys came and went, and on when it was resized. So each function here
takes the same steps as CPython's.
"""

# Making


def _new_set():
    return __op.tuple(__op.table_new(order="set"), __op.py.open_list(()), name="set sets builtin")


def _frozen(made):
    return __op.tuple(__op.item(made, 0), __op.item(made, 1), name="frozenset sets builtin")


def _like_set(model, made):
    return _frozen(made) if __op.py.is_of(model, family="frozenset") else made


def _add_each(target, items):
    for item in __op.py.open_list(items):
        _set_add(target, item)
    return target


def _make_set(items):
    return _add_each(_new_set(), items)


def _constant_set(items):
    """CPython's compiler makes the frozenset twice, the second time in the order of the first."""
    return _frozen(_make_set(list(_make_set(items))))


def _is_exact_dict(value):
    return isinstance(value, dict) and type(value) is dict


def _update_set(target, source):
    __op.py.by_type(_merge_into_set, target, source)
    return target


def _merge_into_set(target, source):
    index = __op.item(target, 0)
    if __op.py.is_of(source, family="sets"):
        if len(source) == 0 or __op.item(target, 1) is __op.item(source, 1):
            return
        __op.table_reserve(index, len(source))
        if __op.table_adopt(index, __op.item(source, 0)):
            for item in source:
                __op.list_append(__op.item(target, 1), item)
            return
    elif _is_exact_dict(source):
        __op.table_reserve(index, len(source))
        if __op.py.is_of(source, family="dict"):
            source = tuple(source)
    _add_each(target, source)


def set(iterable=..., /):
    return _new_set() if iterable is ... else _update_set(_new_set(), iterable)


def frozenset(iterable=..., /):
    return iterable if __op.py.is_of(iterable, family="frozenset") else _frozen(set(iterable))


def _set_copy(items):
    return set(items)


def _frozenset_copy(items):
    return items


# Keys


def _sets__len(items):
    return __op.table_size(__op.item(items, 0))


def _find_member(items, item):
    """A set cannot be a member, but may be searched for like the equal frozenset."""
    return __op.py.find_key(items, _frozen(item) if __op.py.is_of(item, family="set") else item)


def _sets__contains(items, item):
    return _find_member(items, item) >= 0


def _set_add(items, item, /):
    if __op.py.find_key(items, item, adds=True) < 0:
        __op.list_append(__op.item(items, 1), item)


def _drop_member(items, item):
    position = _find_member(items, item)
    if position >= 0:
        __op.table_remove(__op.item(items, 0), position, __op.item(items, 1))
    return position >= 0


def _set_discard(items, item, /):
    _drop_member(items, item)


def _set_remove(items, item, /):
    if not _drop_member(items, item):
        raise KeyError(item)


def _set_pop(items):
    position = __op.table_choose(__op.item(items, 0))
    if position < 0:
        raise KeyError("pop from an empty set")
    item = __op.list_get(__op.item(items, 1), position)
    __op.table_remove(__op.item(items, 0), position, __op.item(items, 1))
    return item


def _set_clear(items):
    __op.table_clear(__op.item(items, 0))
    __op.list_clear(__op.item(items, 1))


def _sets__iter(items):
    return __op.tuple(items, 0, __op.table_stamp(__op.item(items, 0)), 1, name="iterator members entries builtin")


def _members__advance(iterator):
    items, cursor = __op.item(iterator, 0), _cursor(iterator)
    rest = __op.tuple(items, __op.add(cursor, 1), __op.item(iterator, 2), 1, name="iterator members entries builtin")
    return __op.list_get(__op.item(items, 1), __op.table_position(__op.item(items, 0), cursor)), rest


def _frozenset__hash(items):
    return __op.combine_hashes([hash(item) for item in items], unordered=True)


def _sets__repr(items):
    body = "{" + repr(list(items))[1:-1] + "}" if items else ""
    return f"frozenset({body})" if __op.py.is_of(items, family="frozenset") else body or "set()"


# Comparisons. The keys and the items of a dict have them too.


def _is_like_set(value):
    return __op.py.is_of(value, family="sets") or __op.py.is_of(value, family="keyset")


def _require_like_set(value):
    if not _is_like_set(value):
        raise TypeError("unsupported operand type: this operator needs two sets")
    return value


def _is_plain_set(value):
    return __op.py.by_type(
        lambda value: __op.py.is_of(value, family="sets") and __op.py.holds_plain(__op.item(value, 1)), value
    )


def _are_plain_sets(a, b):
    """Kernels can then compare all their keys in one go."""
    is_plain = _is_plain_set(a) and _is_plain_set(b)
    return __op.py.is_kind(is_plain, kind="known") and is_plain


def _is_within(a, b):
    if _are_plain_sets(a, b):
        return __op.table_within(__op.item(a, 0), __op.item(a, 1), __op.item(b, 0), __op.item(b, 1))
    return len(a) <= len(b) and all(item in b for item in a)


def _sets__eq(a, b):
    return _is_like_set(b) and len(a) == len(b) and _is_within(a, b)


def _sets__le(a, b):
    return _is_within(a, _require_like_set(b))


def _sets__ge(a, b):
    return _is_within(_require_like_set(b), a)


def _sets__lt(a, b):
    return len(a) < len(_require_like_set(b)) and _is_within(a, b)


def _sets__gt(a, b):
    return len(a) > len(_require_like_set(b)) and _is_within(b, a)


def _as_set(iterable):
    return iterable if __op.py.is_of(iterable, family="sets") else set(iterable)


def _sets_issubset(items, other, /):
    return _is_within(items, _as_set(other))


def _sets_issuperset(items, other, /):
    return all(item in items for item in __op.py.open_list(other))


def _sets_isdisjoint(items, other, /):
    return not any(item in items for item in __op.py.open_list(other))


_keyset__eq = _sets__eq
_keyset__ne = _builtin__ne
_keyset__le = _sets__le
_keyset__ge = _sets__ge
_keyset__lt = _sets__lt
_keyset__gt = _sets__gt
_keyset_isdisjoint = _sets_isdisjoint

# New sets


def _are_one_set(a, b):
    return __op.py.is_of(b, family="sets") and __op.item(a, 1) is __op.item(b, 1)


def _picked(candidates, judge, verdict):
    picked = _new_set()
    if _are_plain_sets(candidates, judge):
        index, keys = __op.item(candidates, 0), __op.item(candidates, 1)
        positions = __op.table_select(index, keys, __op.item(judge, 0), __op.item(judge, 1), verdict)
        if len(positions) > 0:
            __op.table_enter(__op.item(picked, 0), index, positions)
        for position in positions:
            __op.list_append(__op.item(picked, 1), __op.list_get(keys, position))
        return picked
    for item in __op.py.open_list(candidates):
        if (item in judge) == verdict:
            _set_add(picked, item)
    return picked


def _intersect(a, b):
    if _are_one_set(a, b):
        return set(a)
    if __op.py.is_of(b, family="sets") and len(b) > len(a):
        return _picked(a, b, True)
    return _picked(b, a, True)


def _subtract(a, b):
    if (__op.py.is_of(b, family="sets") or _is_exact_dict(b)) and len(a) >> 2 <= len(b):
        return _picked(a, b, False)
    return _remove_each(set(a), b)


def _remove_each(items, other):
    if _are_one_set(items, other):
        _set_clear(items)
        return items
    for item in __op.py.open_list(other):
        _drop_member(items, item)
    __op.table_tidy(__op.item(items, 0))
    return items


def _toggle_each(items, other):
    if _are_one_set(items, other):
        _set_clear(items)
        return items
    for item in other if _is_exact_dict(other) else _as_set(other):
        if not _drop_member(items, item):
            _set_add(items, item)
    return items


def _sets_union(items, *others):
    united = set(items)
    for other in others:
        if not _are_one_set(items, other):
            _update_set(united, other)
    return _like_set(items, united)


def _sets_intersection(items, *others):
    if len(others) == 0:
        return _like_set(items, set(items))
    common = _intersect(items, others[0])
    for other in others[1:]:
        common = _intersect(common, other)
    return _like_set(items, common)


def _sets_difference(items, *others):
    if len(others) == 0:
        return _like_set(items, set(items))
    rest = _subtract(items, others[0])
    for other in others[1:]:
        _remove_each(rest, other)
    return _like_set(items, rest)


def _sets_symmetric_difference(items, other, /):
    return _like_set(items, _toggle_each(set(other), items))


def _sets__or(a, b):
    return _keyset__or(a, b) if __op.py.is_of(b, family="keyset") else _sets_union(a, _require_like_set(b))


def _sets__and(a, b):
    return (
        _keyset__and(b, a) if __op.py.is_of(b, family="keyset") else _like_set(a, _intersect(a, _require_like_set(b)))
    )


def _sets__sub(a, b):
    return _keyset__sub(a, b) if __op.py.is_of(b, family="keyset") else _like_set(a, _subtract(a, _require_like_set(b)))


def _sets__xor(a, b):
    return (
        _keyset__xor(a, b) if __op.py.is_of(b, family="keyset") else _sets_symmetric_difference(a, _require_like_set(b))
    )


# Changing a set


def _set_update(items, *others):
    for other in others:
        _update_set(items, other)


def _set_difference_update(items, *others):
    for other in others:
        _remove_each(items, other)


def _set_symmetric_difference_update(items, other, /):
    _toggle_each(items, other)


def _set_intersection_update(items, *others):
    common = _sets_intersection(items, *others)
    __op.table_assign(__op.item(items, 0), __op.item(common, 0))
    __op.list_clear(__op.item(items, 1))
    _list_extend(__op.item(items, 1), __op.item(common, 1))


def _set__ior(a, b):
    return _update_set(a, b) if __op.py.is_of(b, family="sets") else a | b


def _set__isub(a, b):
    return _remove_each(a, b) if __op.py.is_of(b, family="sets") else _sets__sub(a, b)


def _set__ixor(a, b):
    return _toggle_each(a, b) if __op.py.is_of(b, family="sets") else _sets__xor(a, b)


def _set__iand(a, b):
    if not __op.py.is_of(b, family="sets"):
        return _sets__and(a, b)
    _set_intersection_update(a, b)
    return a


# The operators of a dict's keys and items, whose other operand may be any iterable.


def _view_as_set(view):
    shows_keys = __op.py.is_of(view, family="dict_keys") or __op.py.is_kind(view, kind="view keys")
    return set(__op.item(view, 0) if shows_keys else view)


def _keyset__or(a, b):
    return _update_set(_view_as_set(a), b)


def _keyset__sub(a, b):
    return _remove_each(_view_as_set(a), b)


def _keyset__xor(a, b):
    return _toggle_each(_view_as_set(a), b)


def _keyset__and(view, other):
    if __op.py.is_of(other, family="set") and len(view) <= len(other):
        return _picked(view, other, True)
    if __op.py.is_of(other, family="keyset") and len(other) > len(view):
        return _picked(view, other, True)
    return _picked(other, view, True)


def _keyset__ror(a, b):
    return _keyset__or(b, a)


def _keyset__rsub(a, b):
    return _keyset__sub(b, a)


def _keyset__rxor(a, b):
    return _keyset__xor(b, a)


_keyset__rand = _keyset__and

"""The copy module.

A deep copy must copy each object once, however often it meets it. One table of all copies would mix their types, so
each type has its own, whose keys are a serial number of the call and the original's address. The `memo` that a program
sees holds only that number, under the key 0.
"""

import builtins


def copy(x):
    return __op.py.by_type(_shallow, x)


def _has_cells(x):
    return __op.py.is_kind(x, kind="object") and __op.py.has_address(x)


def _is_container(x):
    return isinstance(x, (list, dict, bytearray)) or __op.py.is_of(x, family="set") or __op.py.is_of(x, family="deque")


def _require_plain_state(x):
    for hook in ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__"):
        if __op.py.defines(x, name=hook):
            __op.py.refuse("copying does not use the methods for pickling", "define __copy__ and __deepcopy__")


def _shallow(x):
    if __op.py.is_kind(x, kind="object") and __op.py.defines(x, name="__copy__"):
        return x.__copy__()
    if _has_cells(x):
        _require_plain_state(x)
        if __op.py.defines(x, name="_container_type_"):
            __op.py.refuse("an object of a subclass of a container cannot be copied", "call its class on it")
        made = __op.py.blank(x, is_hidden=True)
        __op.py.for_cells(_copy_cell, x, made, lambda value: value)
        return made
    if __op.py.is_kind(x, kind="tensor"):
        return x.copy(order="K")
    if __op.py.is_kind(x, kind="tuple") and __op.py.defines(x, name="__new__"):
        return type(x)(*x)
    if __op.py.is_kind(x, kind="iterator"):
        __op.py.refuse("an iterator cannot be copied", "make a list of it first")
    return x.copy() if _is_container(x) else x


def _copy_cell(source, target, convert):
    if __op.is_set(source):
        __op.store(target, convert(__op.load(source)))


def _counters():
    """How many deep copies have begun, the last that began outside all others, and how many hooks are running."""
    cell = __op.py.copies_of(None)
    if not __op.is_set(cell):
        __op.store(cell, [0, 0, 0])
    return __op.load(cell)


def deepcopy(x, memo=None):
    if memo is None and __op.py.is_kind(x, kind="tensor"):
        return copy(x)
    counters = _counters()
    if memo is None:
        memo = dict.fromkeys(())
    if 0 not in memo:
        counters[0] += 1
        memo[0] = counters[0]
        if counters[2] == 0:
            counters[1] = counters[0]
    return _deep(x, memo)


def _deep(x, memo):
    return __op.py.by_type(_deep_by_type, x, memo)


def _deep_by_type(x, memo):
    if __op.py.is_kind(x, kind="unbound"):
        return x
    if isinstance(x, tuple) and not _has_cells(x):
        items = tuple(_deep(item, memo) for item in x)
        return items if type(x) is tuple else type(x)(*items)
    if __op.py.is_kind(x, kind="partial") or (isinstance(x, frozenset) and not _has_cells(x)):
        return _require_constant(x)
    if __op.py.is_kind(x, kind="tensor"):
        return _deep_array(x, memo)
    builtins._give_address(x)
    return _deep_once(x, memo) if _has_cells(x) or _is_container(x) else _shallow(x)


def _require_constant(x):
    """For what would need new objects inside it."""
    if __op.py.holds_objects(x):
        raise NotImplementedError("graft's deepcopy does not copy objects that are keys, in sets or bound to methods")
    return x


def _known_copies(x):
    cell, outermost = __op.py.copies_of(x), _counters()[1]
    if not __op.is_set(cell) or __op.load(cell)[0] != outermost:
        __op.store(cell, (outermost, dict.fromkeys(())))
    return __op.load(cell)[1]


def _deep_array(x, memo):
    known, key = _known_copies(x), (__op.py.index(memo[0]), __op.py.array_address(x))
    if key not in known:
        known[key] = x, _shallow(x)
    return known[key][1]


def _deep_once(x, memo) -> "recursive":
    known, key = _known_copies(x), (__op.py.index(memo[0]), __op.py.address(x))
    if key[1] != 0 and key in known:
        return known[key][1]
    if _has_cells(x) and __op.py.defines(x, name="__deepcopy__"):
        _counters()[2] += 1
        made = x.__deepcopy__(memo)
        _counters()[2] -= 1
        known[key] = x, made
        return made
    _require_plain_state(x)
    made = __op.py.blank(x) if _has_cells(x) else x.copy()
    # The original stays alive, so that its address is not used again.
    known[key] = x, made
    if _has_cells(x):
        __op.py.for_cells(_copy_cell, x, made, lambda value: _deep(value, memo))
    elif isinstance(x, dict):
        for name, value in x.items():
            made[_require_constant(name)] = _deep(value, memo)
    elif isinstance(x, set):
        _require_constant(x)
    else:
        for position in range(len(x)):
            made[position] = _deep(x[position], memo)
    return made

"""Python's built-in functions.

`__op.NAME(operands, attribute=value)` is the IR operation NAME. Tests of types fold when a function is specialized,
unless the value is a union. So a function whose branches suit only some types is called through `__op.py.by_type`.
`...` as a default means that no value was given.
"""

Ellipsis = ...

# Types. isinstance knows these functions by their names.


def bool(value=False, /):
    return __op.py.truth(value)


def int(value=0, /, base=...):
    if base is not ...:
        return __op.py.by_type(_parse_int, value, base)
    return __op.py.to_number(value, dtype="i64")


def float(value=0.0, /):
    return __op.py.to_number(value, dtype="f64")


def str(object="", encoding=None, errors="strict"):
    if encoding is not None:
        return object.decode(encoding, errors)
    return __op.py.format(object, "", conversion="str")


def tuple(iterable=(), /):
    return __op.py.tuple(iterable)


def list(iterable=(), /):
    return __op.py.list(iterable)


def dict(items=(), /, **named):
    return __op.py.dict(__op.py.pairs(items), __op.py.pairs(named))


def object():
    return _Plain()


def range(first, stop=..., step=1, /):
    if stop is ...:
        return __op.py.range(0, __op.py.index(first), 1)
    return __op.py.range(__op.py.index(first), __op.py.index(stop), __op.py.index(step))


def slice(first, stop=..., step=None, /):
    if stop is ...:
        return __op.tuple(None, first, None, name="slice ")
    return __op.tuple(first, stop, step, name="slice ")


def type(value, /):
    return __op.py.type(value)


def isinstance(value, kinds, /):
    return __op.py.isinstance(value, kinds)


def callable(value, /):
    return __op.py.callable(value)


def getattr(value, name, default=..., /):
    if default is not ... and __op.py.is_kind(name, kind="known"):
        return __op.py.by_type(_attribute_or, value, name, default)
    if default is ... or hasattr(value, name):
        if not __op.py.is_kind(name, kind="known"):
            return __op.py.by_type(_computed_attribute, value, name)
        return __op.py.getattr(value, name=name, raises=True)
    return default


def hasattr(value, name, /):
    if not __op.py.is_kind(name, kind="known"):
        return __op.py.by_type(_has_computed_attribute, value, name)
    return __op.py.hasattr(value, name=name)


def _global_or(cell, built_in):
    return __op.load(cell) if __op.is_set(cell) else built_in


# Text


def print(*values, sep=" ", end="\n", file=None, flush=False):
    if file is None or __op.py.is_of(file, family="stdout"):
        __op.py.print(values, sep, end)
    else:
        file.write((" " if sep is None else sep).join([str(value) for value in values]))
        file.write("\n" if end is None else end)
        if flush:
            file.flush()


def _print_all(values, sep, end):
    __op.print(sep.join([str(value) for value in values]), end)


def _stdout_write(_, string, /):
    __op.print(string)
    return len(string)


def _stderr_write(_, string, /):
    writer = __op.py.global_cell(name="writer of standard error")
    if __op.is_set(writer):
        __op.load(writer)(string)
    else:
        __op.print_error(string)
    return len(string)


def _stream_writelines(stream, lines, /):
    for line in lines:
        stream.write(line)


def _stream_flush(_):
    """Nothing is held back."""


def repr(value, /):
    return __op.py.format(value, "", conversion="repr")


def format(value, spec="", /):
    return __op.py.format(value, spec)


# Numbers


def abs(value, /):
    return __op.py.unary(value, operator="abs")


def divmod(a, b, /):
    return __op.py.by_type(_divmod, a, b)


def _divmod(a, b):
    if __op.py.defines(a, name="__divmod__"):
        return a.__divmod__(b)
    if __op.py.defines(b, name="__rdivmod__"):
        return b.__rdivmod__(a)
    if __op.py.is_kind(a, kind="number") and __op.py.is_kind(b, kind="number"):
        if (isinstance(a, float) or isinstance(b, float)) and b == 0:
            raise ZeroDivisionError("float divmod()")
    return a // b, a % b


def pow(base, exp, mod=None) -> "wide":
    if mod is None:
        return __op.py.binary(base, exp, operator="**")
    if __op.py.is_kind(base, kind="object") and __op.py.defines(base, name="__pow__"):
        return base.__pow__(exp, mod)
    return __op.py.by_type(_modular_power, _any_int(base), _any_int(exp), _any_int(mod))


def round(number, ndigits=None):
    return __op.py.by_type(_round, number, ndigits)


def _round(number, ndigits):
    if _is_large(number):
        return number if ndigits is None else _round_int(number, __op.np.index(ndigits))
    if __op.py.defines(number, name="__round__"):
        return number.__round__() if ndigits is None else number.__round__(ndigits)
    if __op.py.is_kind(number, kind="scalar") and ndigits is not None:
        return number.round(ndigits)
    if number is None or isinstance(number, (str, list, tuple, dict)) or __op.py.is_of(number, family="builtin"):
        raise TypeError(f"type {type(number).__name__} doesn't define __round__ method")
    if not _is_scalar(number):
        __op.py.refuse("round() takes a number", "use np.round for an array")
    if ndigits is None:
        return int(__op.round(number))
    digits = __op.np.index(ndigits)
    if isinstance(number, float):
        return __op.np.round_decimal(number, digits)
    return _round_int(number, digits)


def _is_scalar(value):
    return __op.py.is_kind(value, kind="number") or __op.py.is_kind(value, kind="scalar")


# Iterators. Where a loop takes one at once, the front end calls the function with the underscore. Otherwise the
# program may hold on to it, so its state goes into a cell.


def _share(iterator):
    if __op.py.is_kind(iterator, kind="iterator shared") or _is_generator(iterator):
        return iterator
    return __op.tuple(__op.ref(iterator), name="iterator shared")


def _enumerate(iterable, start=0):
    return __op.tuple(__op.py.iter(iterable), 0, __op.np.index(start), name="iterator enumerate")


def _zip(*iterables, strict=False):
    return __op.py.zip(*(__op.py.iter(iterable) for iterable in iterables), strict=strict)


def _zip_rows(rows):
    """What `zip(*rows)` gives, as something to iterate over."""
    if __op.py.is_kind(rows, kind="tuple"):
        return _zip(*rows)
    if len(rows) == 0:
        return ()
    if not isinstance(rows[0], (tuple, list, str, range)) and not __op.py.is_kind(rows[0], kind="tensor"):
        return _zip_iterators([iter(row) for row in rows])
    width = min([len(row) for row in rows])
    return tuple(tuple([row[column] for row in rows]) for column in range(width))


def _zip_iterators(iterators):
    while True:
        items = []
        for iterator in iterators:
            if not __op.py.has_next(iterator):
                return
            items.append(__op.py.next(iterator)[0])
        yield tuple(items)


def _shared_zip_rows(rows):
    return iter(_zip_rows(rows))


def _map(function, iterable, /, *iterables):
    return __op.tuple(_zip(iterable, *iterables), function, name="iterator map")


def _reversed(sequence, /):
    return __op.py.reversed(sequence)


def enumerate(iterable, start=0):
    return _share(_enumerate(iterable, start))


def zip(*iterables, strict=False):
    return _share(_zip(*iterables, strict=strict))


def map(function, iterable, /, *iterables):
    return _share(_map(function, iterable, *iterables))


def filter(function, iterable, /):
    return (element for element in iterable if (element if function is None else function(element)))


def _chain_static_from_iterable(iterables, /):
    """That of itertools."""
    return (element for iterable in iterables for element in iterable)


def reversed(sequence, /):
    return _share(_reversed(sequence))


def iter(iterable, sentinel=..., /):
    if sentinel is not ...:
        return _calls_until(iterable, sentinel)
    return _share(__op.py.iter(iterable))


def next(iterator, default=..., /):
    if __op.py.is_kind(iterator, kind="object"):
        return iterator.__next__() if default is ... else next(_pull(iterator), default)
    if __op.py.has_next(iterator):
        return __op.py.next(iterator)[0]
    return _stop(iterator) if default is ... else default


def _exhausted(default):
    if default is ...:
        raise StopIteration
    return default


def _export_list(items):
    return [__op.py.export(item) for item in items]


def _gather(iterator):
    return [element for element in iterator]


# Reductions. For a generator the front end calls _NAME_start, then _NAME_step for each element, then _NAME_finish.


def len(value, /):
    return __op.py.len(value)


def any(iterable, /):
    return any(iterable)


def all(iterable, /):
    return all(iterable)


def sum(iterable, /, start=0) -> "wide":
    for element in iterable:
        start = start + element
    return start


def _sum_start(_, /, start=0):
    return start


def _sum_step(total, element) -> "wide":
    return total + element


def _sum_finish(total):
    return total


def _choose(condition, chosen, otherwise):
    """Without a branch where both are scalars of one type."""
    if _is_scalar(chosen) and _is_scalar(otherwise) and type(chosen) is type(otherwise):
        return __op.select(condition, chosen, otherwise)
    return chosen if condition else otherwise


def _better(best, candidate, is_max):
    return __op.py.by_type(_better_of_types, best, candidate, is_max)


def _better_of_types(best, candidate, is_max):
    return _choose(bool(candidate > best if is_max else candidate < best), candidate, best)


def _extreme_step(state, element):
    is_max, key, default, best = state
    rank = element if key is None else key(element)
    if best is None or (rank > best[0] if is_max else rank < best[0]):
        return is_max, key, default, (rank, element)
    return state


def _extreme_finish(state):
    is_max, _, default, best = state
    if best is not None:
        return best[1]
    if default is ...:
        raise ValueError("max() arg is an empty sequence" if is_max else "min() arg is an empty sequence")
    return default


def _extreme(values, key, default, is_max):
    if len(values) > 1 and default is not ...:
        raise TypeError("cannot specify a default for min() or max() with multiple positional arguments")
    if len(values) == 2 and key is None:
        return _better(values[0], values[1], is_max)
    if len(values) == 1 and key is None and _are_plain_sets(values[0], values[0]):
        keys = __op.item(values[0], 1)
        position = __op.table_extreme(__op.item(values[0], 0), keys, is_max)
        if position >= 0:
            return __op.list_get(keys, position)
    iterator = __op.py.iter(values[0] if len(values) == 1 else values)
    if not __op.py.has_next(iterator):
        return _extreme_finish((is_max, key, default, None))
    best, rest = __op.py.next(iterator)
    if key is None:
        for element in rest:
            best = _better(best, element, is_max)
        return best
    best_rank = key(best)
    for element in rest:
        rank = key(element)
        if rank > best_rank if is_max else rank < best_rank:
            best, best_rank = element, rank
    return best


def min(*values, key=None, default=...):
    return _extreme(values, key, default, False)


def max(*values, key=None, default=...):
    return _extreme(values, key, default, True)


def _min_start(_, /, *, key=None, default=...):
    return False, key, default, None


def _max_start(_, /, *, key=None, default=...):
    return True, key, default, None


_min_step = _max_step = _extreme_step
_min_finish = _max_finish = _extreme_finish

"""The functools module."""


def partial(function, /, *arguments, **keywords):
    return __op.py.partial(function, arguments, keywords)


def reduce(function, iterable, initial=..., /):
    iterator = __op.py.iter(iterable)
    if initial is ...:
        if not __op.py.has_next(iterator):
            raise TypeError("reduce() of empty iterable with no initial value")
        initial, iterator = __op.py.next(iterator)
    for element in iterator:
        initial = function(initial, element)
    return initial


def cached_property(function):
    return __op.tuple(function, name="descriptor cached")


def total_ordering(cls):
    if __op.py.defines(cls, name="__lt__"):
        return _with_orderings(cls, "__lt__", "__le__", "__gt__", "__ge__")
    if __op.py.defines(cls, name="__le__"):
        return _with_orderings(cls, "__le__", "__lt__", "__ge__", "__gt__")
    if __op.py.defines(cls, name="__gt__"):
        return _with_orderings(cls, "__gt__", "__ge__", "__lt__", "__le__")
    if __op.py.defines(cls, name="__ge__"):
        return _with_orderings(cls, "__ge__", "__gt__", "__le__", "__lt__")
    raise ValueError("must define at least one ordering operation: < > <= >=")


def _with_orderings(cls, root, sibling, mirror, opposite):
    """For `<` as the root, the others are `<=`, `>` and `>=`."""
    is_strict = root == "__lt__" or root == "__gt__"
    rules = (
        (sibling, lambda holds, a, b: (holds or a == b) if is_strict else (holds and a != b)),
        (mirror, lambda holds, a, b: (not holds and a != b) if is_strict else (not holds or a == b)),
        (opposite, lambda holds, a, b: not holds),
    )
    for name, rule in rules:
        if not __op.py.defines(cls, name=name):
            cls = __op.py.with_member(cls, (_ordering(root, rule),), name=name)
    return cls


def _ordering(root, rule):
    def decide(holds, a, b):
        return holds if holds is NotImplemented else rule(holds, a, b)

    return lambda self, other: __op.py.by_type(decide, getattr(self, root)(other), self, other)


def wraps(wrapped):
    return lambda wrapper: __op.py.wraps(wrapper, wrapped)


def update_wrapper(wrapper, wrapped):
    if not __op.py.is_kind(wrapper, kind="object"):
        __op.py.refuse("a function cannot be changed after it is made", "put @functools.wraps above it")
    wrapper.__name__, wrapper.__wrapped__ = wrapped.__name__, wrapped
    return wrapper


def lru_cache(maxsize=128, typed=False):
    if maxsize is not None and not isinstance(maxsize, int):
        return _new_cached(maxsize, 128, typed)
    return lambda function: _new_cached(function, None if maxsize is None else max(maxsize, 0), typed)


def cache(function, /):
    return _new_cached(function, None, False)


def cmp_to_key(mycmp):
    return lambda value: __op.tuple(mycmp, value, name="KeyWrapper builtin")


def partialmethod(function, /, *arguments, **keywords):
    return lambda self, *more, **named: function(self, *arguments, *more, **(keywords | named))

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


def wraps(wrapped):
    return lambda wrapper: wrapper

"""Functions that choose by the class of an argument. Each case is a record named after its class, so that it keeps its
own function in a list of all of them."""

_NO_MATCH = 1000
_ABSTRACT = 998


def _distance(value, kind):
    """How far the class is from that of the value."""
    if not isinstance(value, kind):
        return _NO_MATCH
    if kind is object:
        return _ABSTRACT + 1
    if __op.py.is_kind(kind, kind="module") or __op.py.is_kind(kind, kind="type"):
        return 0 if value is None or __op.py.is_kind(kind, kind="type scalar") else _ABSTRACT
    if __op.py.is_kind(value, kind="object") and not isinstance(value, complex):
        return type(value).__mro__.index(kind) if kind in type(value).__mro__ else _ABSTRACT
    if isinstance(value, BaseException):
        return len(type(value).__mro__) - len(kind.__mro__)
    return 0 if type(value) is kind else 1


def _distance_of_case(case, value):
    return _distance(value, __op.item(case, 0))


def _call_case(case, value, arguments, keywords):
    if not isinstance(value, __op.item(case, 0)):
        raise SystemError("a case was chosen for another class")
    return __op.item(case, 1)(*arguments[0], value, *arguments[1], **keywords)


class _Dispatcher(object):
    def __init__(self, function):
        self._cases, self.__wrapped__ = [], function
        self.register(object, function)

    __name__ = property(lambda self: self.__wrapped__.__name__)

    def register(self, cls, func=None):
        if func is None:
            return lambda function: self.register(cls, function)
        if __op.py.is_kind(cls, kind="type union"):
            for position in tuple(range(__op.list_length(cls))):
                self.register(__op.item(cls, position), func)
        else:
            kind = type(None) if cls is None else cls
            self._cases.append(__op.tuple(kind, func, name="case " + __op.py.class_key(kind)))
        return func

    def _choose(self, before, value, after, keywords):
        """Of two cases for one class, the later one counts."""
        chosen, least = 0, _NO_MATCH
        for position, case in enumerate(self._cases):
            distance = __op.py.by_type(_distance_of_case, case, value)
            if distance == least == _ABSTRACT:
                raise NotImplementedError("graft's singledispatch cannot choose between two abstract classes")
            if distance <= least:
                chosen, least = position, distance
        return __op.py.by_type(_call_case, self._cases[chosen], value, (before, after), keywords)

    def __call__(self, value, /, *arguments, **keywords):
        return self._choose((), value, arguments, keywords)


class singledispatchmethod(_Dispatcher):
    def __get__(self, instance, owner=None):
        return lambda value, /, *arguments, **keywords: self._choose((instance,), value, arguments, keywords)


def singledispatch(func):
    return _Dispatcher(func)


def _register_by_annotation(register, function, annotation):
    """`@register` above a function whose first annotation is this one."""
    is_ours = __op.py.is_kind(register, kind="partial functools._Dispatcher.register")
    return register(annotation, function) if is_ours else register(function)

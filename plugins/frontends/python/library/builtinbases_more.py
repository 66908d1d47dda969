"""The classes that stand for tuple, frozenset and the containers of `collections` when a program inherits from them."""


def _holding(cls, contents):
    made = object.__new__(cls)
    object.__setattr__(made, "_contents", contents)
    return made


class tuple(_Container):
    _container_type_ = builtins.tuple

    def __new__(cls, iterable=(), /):
        return _holding(cls, builtins.tuple(_plain(iterable)))

    __init__ = lambda self, *_, **__: None
    __hash__ = lambda self: hash(self._contents)
    __reversed__ = lambda self: __op.py.reversed(self._contents)
    __getitem__ = lambda self, index: self._contents[index]
    __add__ = _delegated("+")
    __radd__ = _reflected("+")
    __mul__ = __rmul__ = _delegated("*")


class frozenset(_SetOperators):
    _container_type_ = builtins.frozenset

    def __new__(cls, iterable=(), /):
        return _holding(cls, builtins.frozenset(_plain(iterable)))

    __init__ = lambda self, *_, **__: None
    __hash__ = lambda self: hash(self._contents)
    __repr__ = lambda self: f"{type(self).__name__}({'{' + repr(builtins.list(self))[1:-1] + '}' if self else ''})"


def _unsupported_in_subclass(self, *_):
    return __op.py.refuse("a subclass of this container does not have this method", "convert it to its base first")


class deque(_Subscriptable):
    """Only `__init__` knows the longest length, so it makes the contents."""

    _container_type_ = collections.deque

    def __new__(cls, /, *_, **__):
        return _holding(cls, collections.deque())

    def __init__(self, iterable=(), maxlen=None):
        object.__setattr__(self, "_contents", collections.deque(iterable, maxlen))

    __repr__ = lambda self: type(self).__name__ + repr(self._contents)[len("deque") :]
    __iadd__ = _in_place("+")
    __add__ = __mul__ = __rmul__ = copy = _unsupported_in_subclass


class defaultdict(dict):
    _container_type_ = collections.defaultdict
    default_factory = None

    def __new__(cls, /, *_, **__):
        return _holding(cls, builtins.dict.fromkeys(()))

    def __init__(self, default_factory=None, source=(), /, **named):
        self.default_factory = default_factory
        self._contents.update(_plain(source), **named)

    def __missing__(self, key):
        if self.default_factory is None:
            raise KeyError(key)
        self[key] = value = self.default_factory()
        return value

    __repr__ = lambda self: f"{type(self).__name__}({self.default_factory!r}, {self._contents!r})"
    __or__ = __ror__ = copy = _unsupported_in_subclass


class Counter(dict):
    """Its methods count through those that a subclass overrides."""

    _container_type_ = collections.Counter

    def __init__(self, iterable=None, /, **named):
        self.update(iterable, **named)

    __missing__ = lambda self, key: 0
    __repr__ = lambda self: type(self).__name__ + repr(self._contents)[len("Counter") :]
    __add__ = _delegated("+")
    __sub__ = _delegated("-")
    __and__ = _delegated("&")
    copy = lambda self: type(self)(self)
    __iadd__ = __isub__ = __iand__ = __ior__ = __pos__ = __neg__ = _unsupported_in_subclass

    def update(self, iterable=None, /, **named):
        if isinstance(iterable, builtins.dict) and not self:
            self._contents.update(_plain(iterable))
        else:
            _count_into(self, iterable, 1)
        _count_into(self, named, 1)

    def subtract(self, iterable=None, /, **named):
        _count_into(self, iterable, -1)
        _count_into(self, named, -1)


def _count_into(counter, source, sign):
    if isinstance(source, builtins.dict):
        for key, count in source.items():
            counter[key] = counter.get(key, 0) + sign * count
    elif source is not None:
        for key in source:
            counter[key] = counter.get(key, 0) + sign

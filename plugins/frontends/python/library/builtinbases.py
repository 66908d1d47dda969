"""The classes that stand for built-in containers and for those of collections.abc when a program inherits from them.

An object of a subclass of list, dict or set holds a real container, `_contents`. The front end looks there for the
attributes that the class lacks. As in Python, those methods do not call the ones that the subclass overrides.
"""

import abc
import builtins
import collections


def _plain(value):
    is_wrapped = __op.py.is_kind(value, kind="object") and __op.py.defines(value, name="_container_type_")
    return value._contents if is_wrapped else value


def _delegated(symbol):
    return lambda self, other: _on_contents(self, other, symbol, False)


def _reflected(symbol):
    return lambda self, other: _on_contents(self, other, symbol, True)


def _on_contents(container, other, symbol, is_reflected):
    if __op.py.is_kind(other, kind="object") and not __op.py.defines(other, name="_container_type_"):
        return NotImplemented
    if is_reflected:
        return __op.py.binary(_plain(other), container._contents, operator=symbol)
    return __op.py.binary(container._contents, _plain(other), operator=symbol)


def _in_place(symbol):
    def update(self, other):
        __op.py.inplace(self._contents, _plain(other), operator=symbol)
        return self

    return update


class _Container(object):
    def __new__(cls, /, *_, **__):
        made = object.__new__(cls)
        kind = cls._container_type_
        object.__setattr__(made, "_contents", builtins.dict.fromkeys(()) if kind is builtins.dict else kind())
        return made

    __class_getitem__ = lambda self, parameters: self
    __len__ = lambda self: len(self._contents)
    __iter__ = lambda self: __op.py.iter(self._contents)
    __contains__ = lambda self, item: item in self._contents
    __repr__ = lambda self: repr(self._contents)
    __eq__ = _delegated("==")
    __ne__ = _delegated("!=")
    __lt__ = _delegated("<")
    __le__ = _delegated("<=")
    __gt__ = _delegated(">")
    __ge__ = _delegated(">=")


class _Subscriptable(_Container):
    __reversed__ = lambda self: __op.py.reversed(self._contents)
    __getitem__ = lambda self, index: self._contents[index]

    def __setitem__(self, index, value):
        self._contents[index] = value

    def __delitem__(self, index):
        del self._contents[index]


class list(_Subscriptable):
    _container_type_ = builtins.list

    def __init__(self, iterable=(), /):
        self._contents.clear()
        self._contents.extend(iterable)

    __add__ = _delegated("+")
    __radd__ = _reflected("+")
    __iadd__ = _in_place("+")
    __mul__ = __rmul__ = _delegated("*")
    __imul__ = _in_place("*")


class dict(_Subscriptable):
    _container_type_ = builtins.dict

    def __init__(self, source=(), /, **named):
        self._contents.update(_plain(source), **named)

    def __getitem__(self, key):
        if __op.py.defines(self, name="__missing__") and key not in self._contents:
            return self.__missing__(key)
        return self._contents[key]

    __or__ = _delegated("|")
    __ror__ = _reflected("|")
    __ior__ = _in_place("|")


class OrderedDict(dict):
    """Unlike those of dict, its methods call the ones that a subclass overrides."""

    _container_type_ = collections.OrderedDict

    def __init__(self, source=(), /, **named):
        OrderedDict.update(self, source, **named)

    def update(self, source=(), /, **named):
        MutableMapping.update(self, source, **named)

    def setdefault(self, key, default=None):
        if key in self:
            return self[key]
        self[key] = default
        return default

    def __repr__(self):
        return f"{type(self).__name__}({builtins.list(self.items()) if self else ''})"

    move_to_end = lambda self, key, last=True: self._contents.move_to_end(key, last)
    copy = lambda self: type(self)(self)
    __or__ = __ror__ = __ior__ = lambda self, other: _refuse_merging()


def _refuse_merging():
    return __op.py.refuse("a subclass of OrderedDict cannot be merged with |", "use update")


class _SetOperators(_Container):
    __or__ = _delegated("|")
    __and__ = _delegated("&")
    __sub__ = _delegated("-")
    __xor__ = _delegated("^")
    __ror__ = _reflected("|")
    __rand__ = _reflected("&")
    __rsub__ = _reflected("-")
    __rxor__ = _reflected("^")


class set(_SetOperators):
    _container_type_ = builtins.set

    def __init__(self, iterable=(), /):
        self._contents.clear()
        self._contents.update(_plain(iterable))

    __repr__ = lambda self: f"{type(self).__name__}({self._contents if self._contents else ''})"
    __ior__ = _in_place("|")
    __iand__ = _in_place("&")
    __isub__ = _in_place("-")
    __ixor__ = _in_place("^")


# What `vars(x)` and `x.__dict__` give: a dict that reads and writes the attributes of the object.


class _Attributes(dict):
    def __new__(cls, owner):
        return object.__new__(cls)

    def __init__(self, owner):
        self._owner = owner

    @property
    def _contents(self):
        return {name: self[name] for name in __op.load(__op.py.attribute_order(self._owner)).split()}

    def __contains__(self, name):
        order = __op.load(__op.py.attribute_order(self._owner))
        return isinstance(name, str) and " " not in name and f" {name} " in order

    def __getitem__(self, name):
        if name in self:
            for known in (name,) if __op.py.is_kind(name, kind="known") else __op.py.attribute_names(self._owner):
                if known == name:
                    return __op.py.bound_or(__op.load(__op.py.own_cell(self._owner, name=known)), message=known)
        raise KeyError(name)

    def get(self, name, default=None, /):
        return self[name] if name in self else default

    def __setitem__(self, name, value):
        for known in (name,) if __op.py.is_kind(name, kind="known") else __op.py.attribute_names(self._owner):
            if known == name:
                builtins._note_attribute(__op.py.attribute_order(self._owner), known, False)
                return __op.store(__op.py.own_cell(self._owner, name=known), value)
        raise NotImplementedError(
            f"graft cannot add the attribute {name!r} while the program runs; assign it in __init__"
        )

    def update(self, source=(), /, **named):
        for name, value in __op.py.pairs(source) + __op.py.pairs(named):
            self[name] = value

    def _refuse(self, *_):
        return __op.py.refuse("__dict__ cannot be changed in this way", "use setattr or delattr")

    __delitem__ = __ior__ = clear = pop = popitem = setdefault = _refuse


# collections.abc


def _required():
    return abc.abstractmethod(_not_defined)


def _not_defined(self, *_):
    raise NotImplementedError("graft cannot call an abstract method of collections.abc")


class _Abstract(object):
    __slots__ = ()
    _abc_impl = None
    __class_getitem__ = lambda self, parameters: self


class Callable(_Abstract):
    __slots__ = ()
    __call__ = _required()


class Container(_Abstract):
    __slots__ = ()
    __contains__ = _required()


class Hashable(_Abstract):
    __slots__ = ()
    __hash__ = _required()


class Iterable(_Abstract):
    __slots__ = ()
    __iter__ = _required()


class Sized(_Abstract):
    __slots__ = ()
    __len__ = _required()


class Collection(Sized, Iterable, Container):
    __slots__ = ()


class Iterator(Iterable):
    __slots__ = ()
    __next__ = _required()
    __iter__ = lambda self: self


class Sequence(Collection):
    __slots__ = ()
    __getitem__ = _required()
    __iter__ = lambda self: builtins._subscripts(self)
    __reversed__ = lambda self: builtins._reversed_by_index(self)
    __contains__ = lambda self, value: any(builtins._matches(item, value) for item in self)
    count = lambda self, value: builtins._list_count(self, value)
    index = lambda self, value: builtins._list_index(builtins._subscripts(self), value)


class MutableSequence(Sequence):
    __slots__ = ()
    __setitem__ = __delitem__ = insert = _required()

    def append(self, value):
        self.insert(len(self), value)

    def extend(self, values):
        for value in builtins.list(values):
            self.append(value)

    def __iadd__(self, values):
        self.extend(values)
        return self

    def pop(self, index=-1):
        value = self[index]
        del self[index]
        return value

    def remove(self, value):
        del self[self.index(value)]

    def reverse(self):
        builtins._list_reverse(self)

    def clear(self):
        while len(self) > 0:
            self.pop()


class Mapping(Collection):
    __slots__ = ()
    __getitem__ = _required()

    def __contains__(self, key):
        try:
            self[key]
        except KeyError:
            return False
        return True

    def get(self, key, default=None):
        try:
            return self[key]
        except KeyError:
            return default

    keys = lambda self: KeysView(self)
    values = lambda self: ValuesView(self)
    items = lambda self: ItemsView(self)

    def __eq__(self, other):
        if isinstance(other, (builtins.dict, Mapping)):
            return builtins.dict(self.items()) == builtins.dict(other.items())
        return NotImplemented


class MutableMapping(Mapping):
    __slots__ = ()
    __setitem__ = __delitem__ = _required()

    def pop(self, key, default=...):
        try:
            value = self[key]
        except KeyError:
            if default is ...:
                raise
            return default
        del self[key]
        return value

    def popitem(self):
        for key in self:
            return key, MutableMapping.pop(self, key)
        raise KeyError

    def clear(self):
        while len(self) > 0:
            self.popitem()

    def setdefault(self, key, default=None):
        try:
            return self[key]
        except KeyError:
            self[key] = default
        return default

    def update(self, source=(), /, **named):
        for key, value in builtins._pairs_of(source):
            self[key] = value
        for key, value in named.items():
            self[key] = value


class _View(object):
    def __init__(self, mapping):
        self._mapping = mapping

    __len__ = lambda self: len(self._mapping)
    __repr__ = lambda self: f"{type(self).__name__}({self._mapping!r})"

    def __eq__(self, other):
        return __op.py.refuse("the views of a Mapping cannot be compared", "convert them to sets or lists first")


class KeysView(_View):
    __iter__ = lambda self: __op.py.iter(self._mapping)
    __contains__ = lambda self, key: key in self._mapping


class ValuesView(_View):
    __iter__ = lambda self: map(lambda key: self._mapping[key], self._mapping)


class ItemsView(_View):
    __iter__ = lambda self: map(lambda key: (key, self._mapping[key]), self._mapping)

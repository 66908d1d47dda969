"""The built-ins that deal with classes and objects, and the methods that all objects and all exceptions have.

A function whose first parameter is called `self` becomes a method when a class holds it.
"""

import builtinbases


def issubclass(cls, kinds, /):
    return __op.py.issubclass(cls, kinds)


def super(cls, instance, /):
    return __op.py.super(instance, cls)


def setattr(instance, name, value, /):
    if __op.py.is_kind(name, kind="known"):
        __op.py.setattr(instance, (value,), name=name)
    else:
        __op.py.by_type(_assign_computed, instance, name, (value,))


def _assign_computed(instance, name, values):
    for known in __op.py.attribute_names(instance, members=True):
        if not callable(getattr(type(instance), known, None)) and known == name:
            return __op.py.setattr(instance, values, name=known)
    raise NotImplementedError(f"graft cannot add the attribute {name!r} while the program runs; assign it in __init__")


def delattr(instance, name, /):
    __op.py.delattr(instance, name=_attribute_name(name))


def _attribute_name(name):
    if not __op.py.is_kind(name, kind="known"):
        __op.py.refuse("the name of an attribute must be known when the program is compiled", "use a dict")
    return name


def vars(instance, /):
    return __op.py.by_type(builtinbases._Attributes, instance)


def _note_attribute(order, name, is_listed):
    if not is_listed and f" {name} " not in __op.load(order):
        __op.store(order, f"{__op.load(order)}{name} ")


def _forget_attribute(order, name):
    __op.store(order, __op.load(order).replace(f" {name} ", " "))


def _can_read(value, name):
    try:
        getattr(value, name)
    except AttributeError:
        return False
    return True


def _attribute_or(value, name, default):
    """The program's code that computes an attribute must run only once."""
    if __op.py.defines(value, name="__getattr__") or __op.py.defines(value, name=name):
        try:
            return __op.py.getattr(value, name=name, raises=True)
        except AttributeError:
            return default
    return __op.py.getattr(value, name=name, raises=True) if hasattr(value, name) else default


def _computed_attribute(value, name):
    for known in __op.py.attribute_names(value, members=True):
        if known == name:
            return getattr(value, known)
    _require_listed(value, name)
    raise AttributeError(f"{type(value).__name__!r} object has no attribute {name!r}")


def _has_computed_attribute(value, name):
    for known in __op.py.attribute_names(value, members=True):
        if known == name:
            return hasattr(value, known)
    _require_listed(value, name)
    return False


def _require_listed(value, name):
    has_others = __op.py.defines(value, name="__getattr__") or __op.py.defines(value, name="_container_type_")
    if has_others or name.startswith("__") or (isinstance(value, tuple) and name.startswith(("_", "count", "index"))):
        raise NotImplementedError(f"graft cannot look for the attribute {name!r} while the program runs")


def id(value, /):
    return __op.py.by_type(_address, value)


def _give_address(value):
    """Only a list that may change has an address."""
    if __op.py.is_kind(value, kind="list") and len(value) > 0:
        value[0] = value[0]
    elif __op.py.is_kind(value, kind="list") and __op.py.is_kind(len(value), kind="known"):
        value.clear()


def _address(value):
    _give_address(value)
    if value is not None and not __op.py.has_address(value):
        __op.py.refuse("id() takes only objects, and containers that can change", "compare the values themselves")
    return __op.py.address(value)


def staticmethod(function, /):
    return __op.tuple(function, name="descriptor staticmethod")


def classmethod(function, /):
    return __op.tuple(function, name="descriptor classmethod")


def property(fget=None, fset=None, fdel=None, doc=None):
    return __op.tuple(fget, fset, fdel, name="descriptor property")


_property_attribute_fget = lambda self: __op.item(self, 0)
_property_attribute_fset = lambda self: __op.item(self, 1)
_property_attribute_fdel = lambda self: __op.item(self, 2)
_property_getter = lambda self, function: property(function, self.fset, self.fdel)
_property_setter = lambda self, function: property(self.fget, function, self.fdel)
_property_deleter = lambda self, function: property(self.fget, self.fset, function)


class _Plain(object):
    __slots__ = ()


class _object:
    @staticmethod
    def __new__(cls, /, *_, **__):
        return __op.py.blank(cls)

    def __init__(self):
        pass

    @classmethod
    def __init_subclass__(cls):
        pass

    def __eq__(self, other):
        return True if self is other else NotImplemented

    def __ne__(self, other):
        return __op.py.by_type(_negated, self.__eq__(other))

    def __setattr__(self, name, value):
        __op.py.setattr(self, (value,), name=_attribute_name(name), direct=True)

    def __delattr__(self, name):
        __op.py.delattr(self, name=_attribute_name(name), direct=True)

    def __repr__(self):
        return f"<{self.__module__}.{type(self).__qualname__} object at {id(self):#x}>"

    def __str__(self):
        return repr(self)

    def __format__(self, spec):
        if spec != "":
            raise TypeError(f"unsupported format string passed to {type(self).__name__}.__format__")
        return str(self)


class _any_value:
    """The special methods of numbers, strings, containers and arrays that mean just what the syntax does."""

    __abs__ = lambda self: abs(self)
    __bool__ = lambda self: bool(self)
    __contains__ = lambda self, item: item in self
    __format__ = lambda self, spec: format(self, spec)
    __getitem__ = lambda self, index: self[index]
    __hash__ = lambda self: hash(self)
    __iter__ = lambda self: iter(self)
    __len__ = lambda self: len(self)
    __neg__ = lambda self: -self
    __repr__ = lambda self: repr(self)
    __str__ = lambda self: str(self)

    def __setitem__(self, index, value):
        self[index] = value


def _identical_values(a, b):
    """`is` of two strings, floats or ints. Whether equal ones are one object is mostly up to CPython."""
    if a != b and (a == a or b == b):
        return False
    if isinstance(a, int) and -5 <= a <= 256:
        return True
    raise NotImplementedError(
        f"graft cannot tell whether two equal values of type '{type(a).__name__}' are one; use =="
    )


def _require_distinct_members(a, b):
    if a == b:
        raise NotImplementedError("graft finds the aliases in an enumeration only among constants")


def _text_of_class(self):
    return f"<class '{self.__module__}.{self.__qualname__}'>"


def _function_text(self):
    return f"<function {self.__qualname__} at {hash(self) & 0xFFFFFFFFFFF0:#x}>"


def _negated(answer):
    return answer if answer is NotImplemented else not answer


def _itself(self, *_):
    return self


def _type_mro(cls):
    return list(cls.__mro__)


def _declined_text(self):
    return "NotImplemented"


def _built_in_type_text(self):
    if self.__name__ in ("deque", "defaultdict", "Counter", "OrderedDict"):
        return f"<class 'collections.{self.__name__}'>"
    return f"<class '{'numpy.' if self.__name__ == 'ndarray' else ''}{self.__name__}'>"


def _reversed_by_index(sequence):
    return _map(sequence.__getitem__, range(len(sequence) - 1, -1, -1))


def _calls_until(function, sentinel):
    while True:
        try:
            value = function()
        except StopIteration:
            return
        if _matches(sentinel, value):
            return
        yield value


# Exceptions


def _with_cause(exception, cause):
    """A built-in exception has a cell for its cause only in a program that reads one."""
    exception, cause = _instance_of(exception), _instance_of(cause)
    if __op.py.is_kind(exception, kind="exception"):
        if __op.list_length(exception) > 1:
            __op.store(__op.item(exception, 1), cause)
    else:
        exception.__cause__ = cause
    return exception


def _instance_of(exception):
    return exception() if isinstance(exception, type) else exception


def _exception_init(self, *arguments):
    __op.py.setattr(self, (arguments,), name="args", direct=True)


def _exception_str(self) -> "recursive":
    return __op.py.by_type(_arguments_text, __op.py.arguments_for_text(self), str)


def _key_error_str(self) -> "recursive":
    return __op.py.by_type(_arguments_text, self.args, repr)


def _arguments_text(arguments, convert):
    if len(arguments) == 0:
        return ""
    return convert(arguments[0]) if len(arguments) == 1 else repr(arguments)


def _detailed_str(self):
    if __op.py.is_kind(self, kind="exception") and len(__op.item(self, 0)) == 1:
        return str(__op.py.arguments_for_text(self)[0])
    if len(self.args) > 1:
        raise NotImplementedError(f"graft has no text for a {type(self).__name__} with several arguments")
    return _exception_str(self)


def _exception_repr(self) -> "recursive":
    arguments = self.args
    return type(self).__name__ + (f"({arguments[0]!r})" if len(arguments) == 1 else repr(arguments))


def _is_from_system(arguments):
    """Such an OSError has only its message, as in "[Errno 2] No such file or directory: 'name'"."""
    return len(arguments) == 1 and isinstance(arguments[0], str) and arguments[0].startswith("[Errno ")


def _os_error_args(arguments):
    if not _is_from_system(arguments):
        return arguments
    number, _, rest = arguments[0].removeprefix("[Errno ").partition("] ")
    return int(number), rest.partition(": ")[0]


def _os_error_part(parts, position):
    return parts[position] if len(parts) > 1 else None


_os_error_errno = lambda arguments: __op.py.by_type(_os_error_part, _os_error_args(arguments), 0)
_os_error_strerror = lambda arguments: __op.py.by_type(_os_error_part, _os_error_args(arguments), 1)


def _os_error_filename(arguments):
    if not _is_from_system(arguments):
        return arguments[2] if len(arguments) > 2 else None
    quoted = arguments[0].partition(": ")[2]
    if "\\" in quoted:
        raise NotImplementedError(f"graft has only the quoted form of this file's name, {quoted}")
    return quoted[1:-1] if quoted else None


def _exception_value(self):
    return self.args[0] if len(self.args) > 0 else None


# `del` and `match`


def _delete_item(container, index):
    if __op.py.is_of(container, family="builtin") or (
        __op.py.is_kind(container, kind="object") and __op.py.defines(container, name="__delitem__")
    ):
        container.__delitem__(index)
    elif isinstance(container, list):
        _delete_from_list(container, index)
    elif isinstance(container, dict):
        container.pop(index)
    else:
        raise TypeError(f"'{type(container).__name__}' object doesn't support item deletion")


def _delete_from_list(items, index):
    if not isinstance(index, slice):
        position = __op.py.index(index)
        if not -len(items) <= position < len(items):
            raise IndexError("list assignment index out of range")
        items.pop(position)
        return
    doomed = _slice_positions(index, len(items))
    if len(doomed) == 0:
        return
    kept = min(doomed[0], doomed[-1])
    for position in range(kept, len(items)):
        if position not in doomed:
            items[kept] = items[position]
            kept += 1
    while len(items) > kept:
        items.pop()


def _without_keys(mapping, keys):
    return {key: value for key, value in mapping.items() if key not in keys}

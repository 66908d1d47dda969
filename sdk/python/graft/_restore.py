"""Makes Python's objects from a program's lists, records and cells, and writes changes into those that were passed."""

import builtins
import collections
import copy
import enum
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from types import MethodType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from . import _generators, _native
from ._attribute_order import AttributeOrders
from ._composites import complex_from
from ._places import MISSING
from ._raw import Cell, Record
from ._survey import Survey, attributes_of

_RAW = frozenset({list, tuple, Record, Cell})
#: The cell in which some objects list their attributes, as they have got them.
_ORDER = " order"
_CONTAINERS: dict[str, type] = {
    "dict": dict,
    "table": dict,
    "set": set,
    "bytearray": bytearray,
    "Counter": collections.Counter,
    "OrderedDict": collections.OrderedDict,
    "defaultdict": collections.defaultdict,
}


def _identity(raw: Any) -> int:
    """A record is a value, which the program may have copied. What it is the same as shows in its cells and lists."""
    parts = [item for item in raw.items[::-1] if isinstance(item, (Cell, list))] if isinstance(raw, Record) else []
    return id(parts[0] if parts else raw)


def _outline(raw: Any) -> Any:
    """Equal for records that stand for the same function, class or module."""
    if isinstance(raw, Record) and raw.name == "object graft._Model":
        return raw.name, (dict(zip(raw.fields, raw.items)) | dict(_filled_cells(raw)))["_identity"]
    if isinstance(raw, Record):
        return raw.name, *(() if raw.name.startswith("class ") else map(_outline, raw.items))
    return tuple(map(_outline, raw)) if type(raw) is tuple else raw if isinstance(raw, (str, int, np.dtype)) else None


def _filled_cells(record: Record) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(record.fields, record.items):
        is_hidden = record.name != "dict" and name.startswith(" ")
        if not is_hidden and isinstance(cell, Cell) and cell.items and getattr(cell.items[0], "name", "") != "unbound ":
            yield name, cell.items[0]


def _real_arrays(raw: Any) -> Iterator[Any]:
    """All the arrays inside that are not the parts of complex ones."""
    waiting, seen = [raw], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            yield item
        elif type(item) in _RAW and id(item) not in seen:
            seen.add(id(item))
            if not getattr(item, "name", "").startswith("object numpy.ndarray#"):
                waiting += getattr(item, "items", item)


def _arrange(target: Any, keys: list[Any], layout: tuple[int, ...]) -> Any:
    """Gives a set the order that it had in the program. It keeps its own objects as keys."""
    own = {key: key for key in target}
    if len(own) == len(keys):
        _native.arrange_set(target, [own[key] for key in keys], layout)
    return target


def _supplied(name: str) -> Any:
    """A module, or a public member of one, by its dotted name."""
    module, _, member = name.rpartition(".")
    found = sys.modules.get(name) or getattr(sys.modules.get(module), member, MISSING)
    return MISSING if member.startswith("_") else found


class Outputs(tuple[Any, ...]):
    """The results of a model, by position or by name."""

    names: tuple[str, ...] = ()

    def __getitem__(self, key: Any) -> Any:
        return dict(self.items())[key] if isinstance(key, str) else super().__getitem__(key)

    def keys(self) -> tuple[str, ...]:
        return self.names

    def items(self) -> Iterator[tuple[str, Any]]:
        return zip(self.names, self)


class Restorer:
    def __init__(
        self, classes: Mapping[str, type], functions: Mapping[str, Any], orders: AttributeOrders | None = None
    ) -> None:
        self.classes, self.functions, self.orders = classes, functions, orders
        self.made: dict[Any, Any] = {}
        #: The functions and classes that were passed, by their outlines.
        self.code: dict[Any, Any] = {}
        #: The complex arrays that had to be copied together, each with its two parts.
        self.joined: list[tuple[Any, ...]] = []
        #: Those of dicts and sets come last, as their keys must be whole.
        self.unfilled: collections.deque[Callable[[], None]] = collections.deque()

    def take_back(self, survey: Survey, lists: tuple[Any, ...], spared: set[int]) -> dict[int, Any]:
        """`lists` are the survey's parameters after the call. The members whose addresses are `spared` stay as they
        are, and the result has what is filled in their place."""
        stand_ins = {}
        for whole, parts in survey.composites.values():
            if type(whole) is np.ndarray:
                self.made[id(parts[0]), id(parts[1])] = whole
        for raws in lists[-1] if survey.pools and lists else ():
            self.code.update(zip(map(_outline, raws), survey.code()))
        for pool, raws in zip(survey.pools, lists[len(survey.roots) + 1 :: 2]):
            for member, raw in zip(pool.members, raws):
                self.made[_identity(raw)] = member
                if id(member) in spared:
                    stand_ins[id(member)] = copy.copy(member)
                if pool.kind != "generator":
                    self._fill_later(stand_ins.get(id(member), member), raw)
        return stand_ins

    def identify(self, raw: Any, target: Any, is_changed: bool) -> None:
        """Says which of Python's containers a value of the program is."""
        self.made[_identity(raw)] = target
        if is_changed:
            self._fill_later(target, raw)

    def restore(self, raw: Any) -> Any:
        result = self._start(raw)
        while self.unfilled:
            self.unfilled.popleft()()
        return result

    def protect_split_arrays(self, *raws: Any) -> None:
        """A copy no longer shares memory with other results. A write would show that, so it must fail."""
        if not self.joined:
            return
        spans = [(part, whole) for whole, *parts in self.joined for part in parts]
        spans += [(array, array) for array in _real_arrays(raws)]
        earlier: list[tuple[Any, Any]] = []
        for part, whole in sorted(spans, key=lambda span: byte_bounds(span[0])):
            earlier = [span for span in earlier if byte_bounds(span[0])[1] > byte_bounds(part)[0]]
            for other_part, other in earlier:
                if other is not whole and "c" in (whole.dtype.kind, other.dtype.kind):
                    if (whole.flags.writeable or other.flags.writeable) and np.shares_memory(part, other_part):
                        whole.flags.writeable = other.flags.writeable = False
            earlier.append((part, whole))

    def _fill_later(self, target: Any, raw: Any) -> None:
        add = self.unfilled.append if type(target) in _CONTAINERS.values() else self.unfilled.appendleft
        add(lambda: self._fill(target, raw))

    def _all(self, raws: list[Any]) -> list[Any]:
        return raws if _RAW.isdisjoint(map(type, raws)) else [self._start(raw) for raw in raws]

    def _fill(self, target: Any, raw: Any) -> None:
        if isinstance(raw, list):
            target[:] = self._all(raw)
        elif raw.name.startswith("object "):
            self._fill_object(target, dict(_filled_cells(raw)), raw)
        elif isinstance(target, dict):
            self._fill_dict(target, raw)
        elif isinstance(target, set):
            items = self._all(raw.items[1])
            target -= target.difference(items)
            target.update(items)
            _arrange(target, items, raw.items[0])
        elif isinstance(target, bytearray):
            target[:] = raw.items[0]
        else:
            target.clear()
            target.extend(self._all(raw.items[0][::-1] + raw.items[1]))

    def _fill_dict(self, target: dict[Any, Any], raw: Record) -> None:
        if raw.name == "dict":
            pairs = [(name, self._start(value)) for name, value in _filled_cells(raw)]
        else:
            pairs = list(zip(self._all(raw.items[1]), self._all(raw.items[2])))
        if isinstance(target, collections.defaultdict) and len(raw.items) > 3 and raw.name != "dict":
            target.default_factory = self._start(raw.items[3])
        # Another thread may be reading a dict that the call has only read.
        if list(target) != [key for key, _ in pairs[: len(target)]]:
            target.clear()
        for key, value in pairs:
            target[key] = value

    def _fill_object(self, target: Any, attributes: dict[str, Any], record: Record) -> None:
        base = next((base for base in (list, dict, set) if isinstance(target, base)), None)
        if base and (contents := attributes.pop("_contents", None)) is not None:
            plain = self._start(contents)
            self.unfilled.append(lambda: self._copy_later(base, target, plain))
        present = attributes_of(target)
        for name in present.keys() & record.fields - attributes.keys():
            object.__delattr__(target, name)
        added = [name for name in attributes if name not in present]
        if _ORDER in record.fields:
            listed = [name for name in record.items[record.fields.index(_ORDER)].items[0].split() if name in attributes]
            if [name for name in present if name in listed] != listed[: len(listed) - len(added)]:
                for name in vars(target).keys() & listed:
                    del vars(target)[name]
            added = listed
        elif len(added) > 1 and self.orders:
            added = self.orders.sorted(type(target), added)
        for name in dict.fromkeys([*added, *attributes]):
            object.__setattr__(target, name, self._start(attributes[name]))

    def _copy_later(self, base: Any, target: Any, plain: Any) -> None:
        """The subclass's own methods have run in the program, and must not run again."""
        self.unfilled.append(lambda: base.__init__(target, plain))

    def _start(self, raw: Any) -> Any:
        if type(raw) is tuple:
            return tuple(map(self._start, raw))
        if type(raw) not in _RAW:
            return raw
        if _identity(raw) in self.made:
            return self.made[_identity(raw)]
        target = [] if isinstance(raw, list) else self._empty(raw)
        if target is None:
            return self._value(raw)
        self.made[_identity(raw)] = target
        self._fill_later(target, raw)
        return target

    def _empty(self, record: Record) -> Any:
        """A container or an object to be filled; None for a record that does not change."""
        kind, _, subject = record.name.partition(" ")
        cls: Any = self.classes.get(subject)
        if kind == "object" and cls and not issubclass(cls, enum.Enum):
            return next(base for base in cls.__mro__ if base.__module__ == "builtins").__new__(cls)
        if record.name == "object types.SimpleNamespace":
            return SimpleNamespace()
        if record.name == "deque builtin":
            return collections.deque(maxlen=record.items[3])
        is_container = kind in _CONTAINERS and (kind == "dict" or subject.endswith("builtin"))
        return _CONTAINERS[kind]() if is_container else None

    def _value(self, record: Record) -> Any:
        kind, _, subject = record.name.partition(" ")
        items = record.items
        if self.code and (known := self.code.get(_outline(record), MISSING)) is not MISSING:
            return known
        if kind == "object" and (value := self._library_object(subject, record)) is not MISSING:
            return value
        if kind in ("class", "namedtuple") and subject in self.classes:
            return self.classes[subject]
        if kind in ("closure", "module", "class") and (not items or kind == "class"):
            if (value := self.functions.get(subject, _supplied(subject))) is not MISSING:
                return value
        if kind == "partial":
            return self._partial(*items)
        if kind == "tuple":
            return tuple(self._all(items[0]))
        if kind == "frozenset":
            keys = self._all(items[1])
            return _arrange(frozenset(keys), keys, items[0])
        if kind == "bytes":
            return items[0].encode(errors="surrogateescape")
        if record.name == "int large builtin":
            data = items[0].encode(errors="surrogateescape")
            return int.from_bytes(data[:-1], "little") * (-1 if data[-1] else 1)
        if kind in ("range", "slice"):
            return getattr(builtins, kind)(*items[:3])
        if kind == "ellipsis":
            return ...
        if kind == "exception" and hasattr(builtins, subject):
            return getattr(builtins, subject)(*self._start(items[0])) if items else getattr(builtins, subject)
        if record.name.startswith("type scalar "):
            return np.dtype(items[0]).type
        if record.fields and " " not in record.name:
            named: Any = self.classes.get(kind) or collections.namedtuple(kind, record.fields, rename=True)  # type: ignore[misc]
            return named._make(map(self._start, items))
        what = "a function that it has made" if kind == "closure" else f"a value of the kind '{record.name.strip()}'"
        raise TypeError(f"{what} cannot leave a compiled function; make it outside, or give a list or a number")

    def _library_object(self, name: str, record: Record) -> Any:
        parts = record.items[1:]
        if name == "builtins.complex":
            return complex(*parts)
        if name.startswith(("numpy.ndarray#", "numpy.complex")):
            key = id(parts[0]), id(parts[1])
            if key not in self.made:
                whole = self.made[key] = complex_from(*parts)
                if isinstance(whole, np.ndarray) and whole.base is None:
                    self.joined.append((whole, *parts))
            return self.made[key]
        if name == "graft._Logger":
            return sys.modules["logging"].getLogger(parts[0])
        if name == "numpy._ComplexDtype":
            return np.result_type(parts[0], np.complex64)
        if (cls := self.classes.get(name)) and issubclass(cls, enum.Enum):
            return list(cls)[parts[0]]
        attributes = dict(zip(record.fields[1:], parts)) | dict(_filled_cells(record))
        if name == "graft._Outputs":
            outputs = Outputs(self._start(attributes["_values"]))
            outputs.names = attributes["_names"]
            return outputs
        if name == "fractions.Fraction":
            from fractions import Fraction

            return Fraction(*list(attributes.values())[:2])
        if generator := _generators.from_state(name, attributes.get("_state")):
            return self.made.setdefault(_identity(record), generator)
        return MISSING

    def _partial(self, callee: Any, arguments: tuple[Any, ...], keywords: Record) -> Any:
        function, values = self._start(callee), self._start(arguments)
        named = {key: self._start(value) for key, value in zip(keywords.fields, keywords.items)}
        if len(values) == 1 and not named and function in (getattr(type(values[0]), function.__name__, None),):
            return MethodType(function, values[0])
        return functools.partial(function, *values, **named)

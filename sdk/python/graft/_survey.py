"""Describes the values of a call, so that the program can rebuild them and Python can take back what it has changed.

Numbers, strings and arrays are passed as they are. Lists, dicts, sets and objects are gathered in *pools* of like ones,
and a value refers to one by its position there. So shared objects stay shared, and cycles need no care. The program
makes each pool in a list that it was given, where the application can still see it after the call.
"""

import collections
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _device, _generators, _native
from ._bundle import is_code
from ._composites import assembling, is_large_int, parts_of
from ._errors import Unsupported
from ._types import SIMPLE_CLASSES, is_literal, is_row_major, one_of, plain_type

if TYPE_CHECKING:
    from ._bundle import Bundle

_MOST_KEYS_IN_A_TYPE = 32
#: The same once strings are compiled in, as for a model's weights that are passed on with `**`.
_MOST_CONSTANT_KEYS = 4096
_DEEPEST = 30
_SEQUENCES = (list, set, bytearray, collections.deque)
_TABLES = (dict, collections.Counter, collections.OrderedDict, collections.defaultdict)

#: Which simple values are compiled in, where the program cannot take them at run time: none, or these.
CONSTANT_CLASSES: list[tuple[type, ...]] = [(), (str, bool), (str, bool, int, float)]


class Slot:
    """The values at one position: a parameter, an attribute of a class, or the items of the lists of a pool.

    Each of its *options* is ("plain", type), ("constant", key), ("tuple", class, length) or ("pool", number).
    """

    def __init__(self, survey: "Survey", depth: int, takes_constants: bool = False) -> None:
        if depth > _DEEPEST:
            raise Unsupported(f"an argument is nested more than {_DEEPEST} deep", "build it from objects of a class")
        self.survey, self.depth, self.takes_constants = survey, depth, takes_constants
        #: For each option its constant, its slots or its pool.
        self.options: dict[tuple[Any, ...], Any] = {}
        self.own_pools: dict[object, Pool] = {}

    def option_of(self, value: Any) -> tuple[Any, ...]:
        if not (self.takes_constants and type(value) in self.survey.constant_classes) and (name := plain_type(value)):
            return "plain", name
        if id(value) in self.survey.places:
            return "pool", self.survey.places[id(value)][0].number
        if (array := self.survey.device_array(value)) is not None:
            return "plain", array._type()
        if (parts := self.survey.parts(value)) is not None:
            return "tuple", type(value), len(parts)
        if is_literal(value):
            return "constant", repr(value)
        return ("constant", id(value)) if is_code(value) else ("pool", self.survey.add(value, self).number)

    def add(self, value: Any) -> None:
        option = self.option_of(value)
        if option[0] == "plain" and isinstance(value, np.ndarray) and not is_row_major(value):
            self.survey.is_row_major = False
        if option[0] == "tuple":
            if option not in self.options:
                self.options[option] = [
                    Slot(self.survey, self.depth + 1, self.takes_constants) for _ in range(option[2])
                ]
            for slot, item in zip(self.options[option], self.survey.parts(value)):
                slot.add(item)
        elif option not in self.options:
            self.options[option] = (
                value if option[0] == "constant" else option[0] == "pool" and self.survey.pools[option[1]]
            )

    def add_all(self, values: Any) -> None:
        classes = dict.fromkeys(map(type, values))
        if classes.keys() <= SIMPLE_CLASSES and not (int in classes and any(map(is_large_int, values))):
            values = [kind() for kind in sorted(classes, key=repr)]
        for value in values:
            self.add(value)

    def signature(self) -> tuple[Any, ...]:
        return tuple(
            (option, *(slot.signature() for slot in (held if option[0] == "tuple" else ())))
            for option, held in self.options.items()
        )

    def code(self) -> list[Any]:
        """The functions, classes and modules among its values."""
        found = [held for option, held in self.options.items() if option[0] == "constant" and not is_literal(held)]
        parts = [slot for option, held in self.options.items() if option[0] == "tuple" for slot in held]
        return found + [value for slot in parts for value in slot.code()]

    @property
    def is_plain(self) -> bool:
        """Whether its values are passed as they are."""
        if len(self.options) == 1:
            [(option, held)] = self.options.items()
            if option[:2] == ("tuple", tuple):
                return all(slot.is_plain for slot in held)
        return all(option[0] == "plain" for option in self.options)

    def type(self) -> str:
        """With several options that are not plain, a value is a tuple of lists, of which one has an item."""
        types = [self._type_of(option) for option in self.options]
        return one_of(types) if len(types) < 2 or self.is_plain else f"({', '.join(f'list<{one}>' for one in types)})"

    def _type_of(self, option: tuple[Any, ...]) -> str:
        if option[0] == "tuple":
            return f"({', '.join(slot.type() for slot in self.options[option])})"
        return {"plain": option[1], "pool": "int", "constant": "none"}[option[0]]  # type: ignore[no-any-return]

    def encode(self, value: Any) -> Any:
        option = self.option_of(value)
        data: Any
        if option[0] == "tuple":
            data = tuple(slot.encode(item) for slot, item in zip(self.options[option], self.survey.parts(value)))
        elif option[0] == "plain":
            data = value.view(np.ndarray) if type(value) is np.memmap else self.survey.lent.get(id(value), value)
        else:
            data = self.survey.places[id(value)][1] if option[0] == "pool" else None
        return (
            data
            if len(self.options) == 1 or self.is_plain
            else tuple([data] if one == option else [] for one in self.options)
        )

    def encode_all(self, values: Any) -> list[Any]:
        return (
            list(values)
            if set(map(type, values)) <= SIMPLE_CLASSES and self.is_plain
            else [self.encode(value) for value in values]
        )

    def decoding(self, data: str, bundle: "Bundle") -> str:
        """An expression that undoes `encode`."""
        if self.is_plain:
            return data
        if len(self.options) == 1:
            return self._decoding(next(iter(self.options)), data, bundle)
        cases = [self._decoding(option, f"{data}[{i}][0]", bundle) for i, option in enumerate(self.options)]
        return "(" + "".join(f"{case} if {data}[{i}] else " for i, case in enumerate(cases[:-1])) + cases[-1] + ")"

    def _decoding(self, option: tuple[Any, ...], data: str, bundle: "Bundle") -> str:
        held = self.options[option]
        if option[0] == "tuple":
            return assembling(option[1], [slot.decoding(f"{data}[{i}]", bundle) for i, slot in enumerate(held)], bundle)
        if option[0] == "constant":
            return bundle.reference(held)
        return f"pool{held.number}[{data}]" if option[0] == "pool" else data


def attributes_of(instance: Any) -> dict[str, Any]:
    slots = (
        name
        for cls in type(instance).__mro__
        for name, member in vars(cls).items()
        if type(member).__name__ == "member_descriptor" and name != "__dict__"
    )
    return {name: getattr(instance, name) for name in slots if hasattr(instance, name)} | getattr(
        instance, "__dict__", {}
    )


class Pool:
    """`kind` is sequence, table, dict, object or generator. A `dict` has few keys, all strings, which are its `detail`.

    The detail of a sequence or a table is its class, with the arguments that make an empty one.
    """

    def __init__(self, survey: "Survey", kind: str, detail: Any, depth: int) -> None:
        self.survey, self.kind, self.detail, self.depth = survey, kind, detail, depth
        self.number = len(survey.pools)
        self.members: list[Any] = []
        self.slots: dict[str, Slot] = {}
        #: Attributes that some of the objects lack.
        self.optional: set[str] = set()
        self.states: list[_generators.State] = []

    def slot(self, name: str) -> Slot:
        if name not in self.slots:
            self.slots[name] = Slot(self.survey, self.depth + 1, takes_constants=self.kind == "dict")
        return self.slots[name]

    def look_into(self, member: Any) -> None:
        if self.kind == "table":
            self.slot("values").add_all(member.values())
        if self.kind in ("sequence", "table"):
            self.slot("items").add_all(member)
            if self.detail == (set,):
                self.slot("layout").add(0)
        elif self.kind != "generator":
            named = member if self.kind == "dict" else attributes_of(member)
            if member is not self.members[0]:
                self.optional |= named.keys() ^ self.slots.keys()
            for name, value in named.items():
                self.slot(name).add(value)

    def signature(self) -> tuple[Any, ...]:
        return (
            self.kind,
            self.detail,
            *((name, name in self.optional, slot.signature()) for name, slot in self.slots.items()),
        )

    def type(self) -> str:
        if self.kind == "generator":
            return f"list<{self.detail[1]}>"
        parts = [f"list<{slot.type()}>" if self._is_listed(name) else slot.type() for name, slot in self.slots.items()]
        return f"list<({', '.join(parts)})>"

    def _is_listed(self, name: str) -> bool:
        return self.kind in ("sequence", "table") or name in self.optional

    def encode(self) -> list[Any]:
        if self.kind == "generator":
            self.states = [_generators.read_state(member) for member in self.members]
            return list(self.states)
        return [tuple(self._encode_parts(member)) for member in self.members]

    def _encode_parts(self, member: Any) -> Any:
        named = attributes_of(member) if self.kind == "object" else member
        for name, slot in self.slots.items():
            if self.detail == (set,) and name == "layout":
                yield _native.layout_of_set(member)
            elif self.kind in ("sequence", "table"):
                yield slot.encode_all(member.values() if name == "values" else member)
            elif name in self.optional:
                yield [slot.encode(named[name])] if name in named else []
            else:
                yield slot.encode(named[name])

    def making(self, bundle: "Bundle") -> str:
        """A statement that makes the members. All but a `dict` start empty, since they may hold each other."""
        parts = [
            f"{name!r}: {slot.decoding(f'parts[{i}]', bundle)}" for i, (name, slot) in enumerate(self.slots.items())
        ]
        if self.kind == "object":
            is_namespace = (self.detail.__module__, self.detail.__name__) == ("argparse", "Namespace")
            cls = f"{bundle.library}._Namespace" if is_namespace else bundle.reference(self.detail)
            made = f"{bundle.library}._blank({cls})"
        elif self.kind == "generator":
            made = f"{bundle.library}.{self.detail[0]}(parts)"
        elif self.kind == "dict":
            made = f"{{{', '.join(parts)}}}"
        elif self.detail[0] is list:
            made = "parts[0]" if self.slot("items").is_plain else "[]"
        else:
            made = f"{bundle.reference(self.detail[0])}({', '.join(map(bundle.reference, self.detail[1:]))})"
        return f"for parts in data{self.number}: pool{self.number}.append({made})"

    def filling(self, bundle: "Bundle") -> list[str]:
        lines = []
        if self.kind == "object":
            for i, (name, slot) in enumerate(self.slots.items()):
                loop, data = (f"for item in parts[{i}]: ", "item") if name in self.optional else ("", f"parts[{i}]")
                lines.append(f"{loop}object.__setattr__(member, {name!r}, {slot.decoding(data, bundle)})")
        elif self.kind == "table":
            key, value = self.slot("items").decoding("key", bundle), self.slot("values").decoding("value", bundle)
            lines.append(f"for value, key in zip(parts[0], parts[1]): member[{key}] = {value}")
        elif self.kind == "sequence" and not (self.detail[0] is list and self.slot("items").is_plain):
            method = "add" if self.detail[0] is set else "append"
            lines.append(f"for item in parts[0]: member.{method}({self.slot('items').decoding('item', bundle)})")
            lines += [f"{bundle.library}._arranged(member, parts[1])"] * (method == "add")
        header = f"for member, parts in zip(pool{self.number}, data{self.number}):"
        return [header, *(f"    {line}" for line in lines)] if lines else []


class Survey:
    def __init__(self, values: list[Any], constants: int) -> None:
        self.constant_classes = CONSTANT_CLASSES[constants]
        self.pools: list[Pool] = []
        self.places: dict[int, tuple[Pool, int]] = {}
        self.values = values
        self.is_row_major = True
        #: Each value that is made of parts, with these, by its address.
        self.composites: dict[int, tuple[Any, tuple[Any, ...]]] = {}
        #: The arrays that are on a GPU, by their address.
        self.lent: dict[int, _device.DeviceArray] = {}
        self._shared_pools: dict[object, Pool] = {}
        self._unseen: list[tuple[Pool, Any]] = []
        self.roots = [Slot(self, 0, takes_constants=True) for _ in values]
        for slot, value in zip(self.roots, values):
            slot.add(value)
        for pool, member in self._unseen:
            pool.look_into(member)
        self.signature = (
            self.is_row_major,
            [slot.signature() for slot in self.roots],
            [pool.signature() for pool in self.pools],
        )

    def device_array(self, value: Any) -> _device.DeviceArray | None:
        if id(value) not in self.lent and _device.is_on_device(value):
            self.lent[id(value)] = _device.borrow(value)
            self.is_row_major &= self.lent[id(value)]._is_row_major()
        return self.lent.get(id(value))

    def parts(self, value: Any) -> Any:
        if type(value) is tuple:
            return value
        if id(value) not in self.composites and (parts := parts_of(value)) is not None:
            self.composites[id(value)] = value, parts
        return self.composites[id(value)][1] if id(value) in self.composites else None

    def code(self) -> list[Any]:
        """The program puts these in its last parameter, so that the application knows them when they come back."""
        slots = [*self.roots, *(slot for pool in self.pools for slot in pool.slots.values())]
        factories = [pool.detail[1] for pool in self.pools if pool.kind == "table" and len(pool.detail) > 1]
        return [value for slot in slots for value in slot.code()] + [one for one in factories if one is not None]

    def add(self, value: Any, slot: Slot) -> Pool:
        """Objects share a pool by their class, and containers by where they were first seen."""
        kind, detail = _kind_of(value, _MOST_CONSTANT_KEYS if self.constant_classes else _MOST_KEYS_IN_A_TYPE)
        pools = self._shared_pools if kind in ("object", "generator") else slot.own_pools
        if (kind, detail) not in pools:
            pools[kind, detail] = Pool(self, kind, detail, 0 if kind == "object" else slot.depth)
            self.pools.append(pools[kind, detail])
        pool = pools[kind, detail]
        self.places[id(value)] = pool, len(pool.members)
        pool.members.append(value)
        self._unseen.append((pool, value))
        return pool

    def parameters(self) -> list[tuple[str, str]]:
        listed = [(f"value{i}", slot.type()) for i, slot in enumerate(self.roots)]
        for pool in self.pools:
            listed += [(f"data{pool.number}", pool.type()), (f"pool{pool.number}", "list<never>")]
        return listed + [("code", "list<never>")] * bool(self.pools)

    def encode(self) -> list[Any]:
        listed = [slot.encode(value) for slot, value in zip(self.roots, self.values)]
        for pool in self.pools:
            listed += [pool.encode(), []]
        return listed + [[]] * bool(self.pools)

    def rebuilding(self, bundle: "Bundle") -> list[str]:
        """Statements that make all pools. A key of a set or a table must be whole before it is hashed."""
        made_first = [pool for pool in self.pools if pool.kind != "dict"] + self._dicts_from_the_inside()
        filled_first = sorted(self.pools, key=lambda pool: pool.kind == "table" or pool.detail == (set,))
        lines = [pool.making(bundle) for pool in made_first]
        lines += [line for pool in filled_first for line in pool.filling(bundle)]
        if self.pools and (code := self.code()):
            lines.append(f"code.append(({', '.join(map(bundle.reference, code))},))")
        return lines

    def _dicts_from_the_inside(self) -> list[Pool]:
        import graphlib

        def inner(slot: Slot) -> list[Pool]:
            found = [held for option, held in slot.options.items() if option[0] == "pool" and held.kind == "dict"]
            return found + [
                pool
                for option, held in slot.options.items()
                if option[0] == "tuple"
                for part in held
                for pool in inner(part)
            ]

        needs = {
            pool: [one for slot in pool.slots.values() for one in inner(slot)]
            for pool in self.pools
            if pool.kind == "dict"
        }
        try:
            return list(graphlib.TopologicalSorter(needs).static_order())
        except graphlib.CycleError:
            raise Unsupported("a dict holds itself", "make it an object of a class") from None


def _kind_of(value: Any, most_keys: int) -> tuple[str, Any]:
    cls = type(value)
    if cls in _SEQUENCES:
        return "sequence", (cls, (), value.maxlen) if cls is collections.deque else (cls,)
    if cls is dict and 0 < len(value) <= most_keys and all(type(key) is str for key in value):
        return "dict", tuple(value)
    if cls in _TABLES:
        return "table", (cls, value.default_factory) if cls is collections.defaultdict else (cls,)
    if cls is SimpleNamespace:
        return "object", cls
    if isinstance(value, np.ndarray):
        cause = f"graft cannot take this {type(value).__name__} of {value.dtype}"
        raise Unsupported(cause, "pass an aligned np.ndarray of bools or numbers in the machine's byte order")
    if maker := _generators.kind_of(value):
        return "generator", (maker, _generators.type_of_state(value))
    # Only classes that are written in Python keep all their state in attributes.
    is_heap_type, is_immutable_type = 1 << 9, 1 << 8
    if (
        any(cls.__flags__ & (is_heap_type | is_immutable_type) != is_heap_type for cls in type(value).__mro__[:-1])
        or type(value) is object
    ):
        raise Unsupported(
            f"graft cannot take a value of the type '{type(value).__name__}'",
            "pass numbers, strings, arrays, tuples, lists, dicts, sets, or objects that hold these",
        )
    return "object", type(value)

"""Lets the caller of a loaded program see what that does to the lists and dicts among its arguments."""

import collections
import re
from collections.abc import Iterator
from typing import Any

from ._restore import Restorer
from ._types import SIMPLE_CLASSES

_CONTAINERS = (list, dict, tuple)


def has_fixed_list(kind: str) -> bool:
    """Whether a type has a part such as [int, float]. The program works on its own copy of such an argument."""
    return bool(re.search(r"(^|[ (<])\[", re.sub(r'"(\\.|[^"])*"', "", kind)))


def _pairs(value: Any, shown: Iterator[Any]) -> Iterator[tuple[Any, Any, bool]]:
    """Each list and dict inside the value, with what it has become, and whether that is anything else."""
    items = value
    if type(value) is not tuple:
        raw = next(shown)
        yield value, raw, next(shown)
        items = value if type(value) is list else [value[key] for key in raw.fields]
    if not SIMPLE_CLASSES.issuperset(map(type, items)):
        for item in items:
            if type(item) in _CONTAINERS:
                yield from _pairs(item, shown)


def write_back(restorer: Restorer, values: tuple[Any, ...], outcomes: tuple[Any, ...]) -> None:
    """`outcomes` are as graft_instance_exchange gives them for watched arguments."""
    pairs = [
        pair
        for value, outcome in zip(values, outcomes)
        if type(value) in _CONTAINERS
        for pair in _pairs(value, iter(outcome))
    ]
    counts = collections.Counter(id(value) for value, _, _ in pairs)
    for value, _, is_changed in pairs:
        if is_changed and counts[id(value)] > 1:
            raise RuntimeError(
                f"the program has changed a {type(value).__name__} that it was given twice, and it saw two copies; "
                "pass distinct ones, or use graft.jit"
            )
    for value, raw, is_changed in pairs:
        restorer.identify(raw, value, is_changed)
    restorer.restore(None)

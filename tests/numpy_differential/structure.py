"""What the tables of functions that make, convert and rearrange arrays have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from comparison import EXACT, leaves
from generators import INTEGERS, Draw, Generator, Source, array, integer, one_of, rarely, several
from tables import Entry, Rules, code

size = rarely(integer(-1, 1), integer(0, 4))
sizes = one_of(size, several(size, 0, 3), several(size, 0, 3), array(INTEGERS, shape=(), within=(0, 4)))
casting = one_of("no", "equiv", "safe", "same_kind", "same_kind", "unsafe", "unsafe")
# NumPy leaves the order of the others to the layout in memory.
order = one_of("C", "F", "F")
any_order = one_of("C", "F", "A", "K", None)


def dtype_of(value: Any) -> np.dtype[Any]:
    """Of an array, or as an argument spells it."""
    return np.dtype(eval(value.text)) if isinstance(value, Source) else np.asarray(value).dtype


def is_undefined_cast(values: Any, target: Any) -> bool:
    """C leaves open what a float becomes in an integer type that it does not fit."""
    if target is None or dtype_of(target).kind not in "iu":
        return False
    limits = np.iinfo(dtype_of(target))
    floats = [np.asarray(leaf, float) for leaf in leaves(values) if np.asarray(leaf).dtype.kind == "f"]
    return not all(np.all((part > limits.min - 1) & (part < limits.max + 1)) for part in floats)


def casts(source: str, *targets: str, weight: float = 1) -> Rules:
    """For a function that converts the argument `source` to the type of one of `targets`."""

    def is_open(arguments: dict[str, Any]) -> bool:
        return any(is_undefined_cast(arguments[source], arguments.get(name)) for name in targets or ["dtype"])

    return Rules(EXACT, is_open=is_open, weight=weight)


def writes_through(expression: str, ranks: Sequence[int] = (0, 1, 2, 3), **generators: Generator) -> list[Entry]:
    """Tells a view of `{a}` from a copy, and a writable result from a read-only one."""
    source = array(ranks=ranks, within=(2, 9))
    return code(f"made = {expression}\nmade[...] = 0\nmade", Rules(EXACT, weight=0.5), a=source, **generators)


def new_shape(name: str) -> Generator:
    """A shape that mostly has as many elements as the argument `name`, and may hold a -1."""

    def generate(draw: Draw) -> Any:
        extents = [*draw.shape(name), *[1] * draw.chance(0.3)]
        draw.values.shuffle(extents)
        if len(extents) > 1 and draw.chance(0.5):
            extents[:2] = [extents[0] * extents[1]]
        if extents and draw.values.random() < 0.4:
            extents[draw.values.randrange(len(extents))] = draw.values.choice([-1, -1, -1, -2, 2])
        return extents[0] if len(extents) == 1 and draw.chance(0.5) else draw.form.choice([tuple, list])(extents)

    return generate


def permutation(name: str) -> Generator:
    """The axes of the argument `name` in some order; rarely with a wrong one."""

    def generate(draw: Draw) -> Any:
        rank = len(draw.shape(name))
        chosen = [number - rank * draw.values.randint(0, 1) for number in draw.values.sample(range(rank), rank)]
        if chosen and draw.values.random() < 0.1:
            chosen[-1] = draw.values.choice([chosen[0], rank])
        return draw.form.choice([tuple, list])(chosen[draw.chance(0.05) :])

    return generate

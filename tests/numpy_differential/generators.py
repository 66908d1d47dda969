"""How the tables draw arguments. A generator is a function from a Draw to a plain Python or NumPy value."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

BOOL = ("bool",)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float16", "float32", "float64")
NUMBERS = INTEGERS + FLOATS
# Floats come twice, since most code paths are theirs.
ALL = BOOL + INTEGERS + FLOATS + FLOATS

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Source:
    """An argument that stands in the program as this text, such as `np.float32` or a lambda."""

    text: str

    def as_dtype(self) -> np.dtype[Any]:
        return np.dtype(eval(self.text))


class GrowingList(list[Any]):
    """A list of Python numbers whose length graft learns only at run time."""


@dataclass
class Draw:
    """What a generator draws from.

    One program is compiled and then called several times. `form` gives the same numbers each time, and decides all
    that the program's text and types depend on. `values` gives new ones for each call, unless the argument is a
    constant. What is drawn from `form` must not depend on what was drawn from `values`.
    """

    form: random.Random
    values: random.Random
    arguments: dict[str, Any]  # those drawn so far, in the order of the table; one that is left out is absent
    result: Callable[[], Any]  # NumPy's result with only those, or None if it raises

    def __getitem__(self, name: str) -> Any:
        return self.arguments[name]

    def shape(self, name: str) -> Shape:
        return np.shape(self.arguments[name])

    def chance(self, probability: float) -> bool:
        return self.form.random() < probability


Generator = Callable[[Draw], Any]
ShapeRule = Shape | Callable[[Draw], Sequence[int]] | None


@dataclass(frozen=True)
class Marked:
    generator: Generator
    is_constant: bool = False
    is_required: bool = False
    is_positional: bool = False

    def __call__(self, draw: Draw) -> Any:
        return self.generator(draw)


def marks_of(generator: Generator) -> Marked:
    return generator if isinstance(generator, Marked) else Marked(generator)


def constant(generator: Generator) -> Marked:
    """For a parameter that graft must know when it compiles."""
    return replace(marks_of(generator), is_constant=True)


def always(generator: Generator) -> Marked:
    """For an optional parameter that is never left out."""
    return replace(marks_of(generator), is_required=True)


def positional(generator: Generator) -> Marked:
    """For a parameter that is always given, and by its position."""
    return replace(always(generator), is_positional=True)


# Choices


def one_of(*options: Any) -> Generator:
    """Each option is a value or a generator. Repeat one to make it more likely."""

    def generate(draw: Draw) -> Any:
        option = draw.form.choice(options)
        return option(draw) if callable(option) else option

    return generate


def rarely(odd: Any, usual: Any) -> Generator:
    return one_of(odd, *[usual] * 9)


def several(generator: Generator, least: int = 1, most: int = 3, kinds: Sequence[type] = (tuple, list)) -> Generator:
    return lambda draw: draw.form.choice(kinds)([generator(draw) for _ in range(draw.form.randint(least, most))])


def integer(low: int, high: int) -> Generator:
    """A Python int between the two, inclusive."""
    return lambda draw: draw.values.randint(low, high)


def flag(draw: Draw) -> bool:
    return draw.values.random() < 0.6


def dtype(names: Sequence[str] = ALL) -> Generator:
    def generate(draw: Draw) -> Source:
        name = draw.form.choice(names)
        built_in = {"bool": "bool", "int64": "int", "float64": "float"}.get(name, f"np.{name}")
        return Source(draw.form.choice([f"np.{name}", f"np.{name}", f'"{name}"', built_in]))

    return generate


# Elements and arrays


def element(
    values: random.Random, kind: np.dtype[Any], special: float, within: tuple[float, float] | None, extremes: bool
) -> Any:
    """`special` is the chance of NaN, an infinity, a signed zero or an extreme of the type."""
    if kind.kind == "b":
        return values.random() < 0.5
    low, high = within or (-6, 9)
    if kind.kind == "f":
        if values.random() < special:
            limits = np.finfo(kind)
            ends = [float(limits.max), float(limits.min), float(limits.tiny), float(limits.smallest_subnormal)]
            return values.choice([math.nan, math.inf, -math.inf, 0.0, -0.0] * 3 + ends * extremes)
        value = values.uniform(low, high)
        # Whole numbers and halves give ties, and hit the edges of domains.
        return min(max(values.choice([value, value, float(round(value)), round(2 * value) / 2]), low), high)
    lowest, highest = int(np.iinfo(kind).min), int(np.iinfo(kind).max)
    if values.random() < special:
        return values.choice([lowest, lowest + 1, highest, highest - 1, highest // 2 + 1, 0])
    low = max(int(low), lowest)
    return values.randint(low, max(min(int(high), highest), low))


def any_shape(draw: Draw, ranks: Sequence[int] = (0, 1, 1, 2, 2, 3), empty: bool = True) -> Shape:
    sizes = [1, 2, 2, 3, 3, 4, 5] * 2 + [0] * empty
    shape = [draw.form.choice(sizes) for _ in range(draw.form.choice(ranks))]
    if shape and draw.chance(0.08):
        shape[-1] = draw.form.randint(17, 40)  # longer than a vector register
    return tuple(shape)


def same_shape(name: str) -> Callable[[Draw], Shape]:
    return lambda draw: draw.shape(name)


def broadcasts_to(name: str) -> Callable[[Draw], Shape]:
    """A shape that broadcasts to that of an earlier argument; rarely one that does not."""

    def generate(draw: Draw) -> Shape:
        shape = draw.shape(name)
        if draw.chance(0.04):
            return any_shape(draw)
        if draw.chance(0.5):
            return shape
        return tuple(1 if draw.chance(0.3) else size for size in shape[draw.form.randint(0, len(shape)) :])

    return generate


def broadcasts_with(name: str) -> Callable[[Draw], Shape]:
    """As broadcasts_to, but it may also have more axes."""
    return lambda draw: (2, *draw.shape(name)) if draw.chance(0.1) else broadcasts_to(name)(draw)


def array(
    dtypes: Sequence[str] = ALL,
    ranks: Sequence[int] = (0, 1, 1, 2, 2, 3),
    *,
    shape: ShapeRule = None,
    like: str = "",
    special: bool = True,
    within: tuple[float, float] | None = None,
    empty: bool = True,
    extremes: bool = True,
) -> Generator:
    """An ndarray. Half of the time it has the dtype of the argument `like`. With `within` it has no special values.

    Without `extremes` it lacks the largest and smallest floats, with which the order of a sum decides about overflow.
    """

    def generate(draw: Draw) -> Any:
        kind = np.dtype(draw.form.choice(dtypes))
        if like in draw.arguments and draw.chance(0.5) and np.asarray(draw[like]).dtype.name in dtypes:
            kind = np.asarray(draw[like]).dtype
        sizes = any_shape(draw, ranks, empty) if shape is None else tuple(shape(draw) if callable(shape) else shape)
        share = draw.values.choice([0, 0, 0.15, 0.6]) if special and not within else 0
        items = [element(draw.values, kind, share, within, extremes) for _ in range(math.prod(sizes))]
        return np.array(items, kind).reshape(sizes)

    return generate


def array_like(generator: Generator) -> Generator:
    """Sometimes turns the array into a NumPy scalar, a Python number, a list or a tuple."""

    def generate(draw: Draw) -> Any:
        value = generator(draw)
        # Python's ints have 64 bits in graft.
        is_python = draw.chance(0.4 if value.ndim == 0 else 0.12) and value.dtype != np.uint64
        if value.ndim == 0:
            return value.item() if is_python else value[()] if draw.chance(0.6) else value
        if not is_python or value.size > 12:
            return value
        return draw.form.choice([list, tuple, GrowingList if value.ndim == 1 and value.size else list])(value.tolist())

    return generate


def operand(*arguments: Any, **options: Any) -> Generator:
    """Whatever NumPy takes for an array. The parameters are those of `array`."""
    return array_like(array(*arguments, **options))


def partner(name: str, dtypes: Sequence[str] = ALL, **options: Any) -> Generator:
    """A second operand for the argument `name`."""
    return operand(dtypes, shape=broadcasts_with(name), like=name, **options)


def scalar(dtypes: Sequence[str] = ALL, **options: Any) -> Generator:
    """A Python number, a NumPy scalar or an array without axes."""
    return operand(dtypes, shape=(), **options)


def number(dtypes: Sequence[str] = ("bool", "int64", "int64", "float64", "float64"), **options: Any) -> Generator:
    """A Python number."""
    return lambda draw: array(dtypes, shape=(), **options)(draw).item()


def mask(name: str) -> Generator:
    return operand(BOOL, shape=broadcasts_to(name))


def output(draw: Draw) -> Any:
    """An array for `out`: mostly with the dtype and shape of the result. It must come last in the table."""
    result = draw.result()
    if not isinstance(result, (np.ndarray, np.generic)):
        return array()(draw)
    dtypes = ALL if draw.chance(0.3) else [result.dtype.name]
    return array(dtypes, shape=(2, *result.shape) if draw.chance(0.07) else result.shape, special=False)(draw)


def method_output(draw: Draw) -> Any:
    """As `output`, but none for a NumPy scalar, whose methods return an `out` without axes as a new scalar."""
    return None if isinstance(draw.arguments.get("a"), np.generic) else output(draw)


# Axes


def axis(name: str, *, none: bool = False, extra: int = 0) -> Generator:
    """An axis of the argument `name`, which may be negative and is rarely out of range. `extra` adds to the rank."""

    def generate(draw: Draw) -> Any:
        rank = len(draw.shape(name)) + extra
        if none and draw.chance(0.15):
            return None
        if rank == 0 or draw.values.random() < 0.06:
            return draw.values.choice([rank, -rank - 1])
        return draw.values.randrange(-rank, rank)

    return generate


def axes(name: str, *, none: bool = True, extra: int = 0) -> Generator:
    """An axis, or a tuple of them in which one is rarely repeated or out of range."""

    def generate(draw: Draw) -> Any:
        rank = len(draw.shape(name)) + extra
        if draw.chance(0.6):
            return axis(name, none=none, extra=extra)(draw)
        chosen = draw.values.sample(range(rank), draw.form.randint(0, rank))
        if chosen and draw.values.random() < 0.08:
            chosen[-1] = draw.values.choice([chosen[0], rank])
        return tuple(number - rank if draw.values.random() < 0.3 else number for number in chosen)

    return generate

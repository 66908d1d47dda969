"""Element types, the attributes and methods of arrays, and subscripts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from comparison import EXACT, Closeness
from generators import (
    ALL,
    BOOL,
    INTEGERS,
    NUMBERS,
    Draw,
    Generator,
    Source,
    array,
    array_like,
    axis,
    constant,
    dtype,
    flag,
    integer,
    number,
    one_of,
    operand,
    rarely,
    scalar,
    several,
)
from structure import any_order, casting, casts, is_undefined_cast, new_shape, order, permutation, writes_through
from tables import Rules, call, code


def numpy_scalar(dtypes: Sequence[str] = ALL) -> Generator:
    return lambda draw: array(dtypes, shape=())(draw)[()]


exact = Rules(EXACT)
whole = one_of(number(["int64", "bool"]), numpy_scalar(INTEGERS))
named = Rules(observe="{}.name")
numpy_value = one_of(array(), array(), numpy_scalar())
typed = one_of(dtype(), dtype(), numpy_value, number())
spelling = one_of(*"? b B h H i I l L e f d b1 i2 u4 <f4 half single double intc intp uint".split())
ABSTRACT_TYPES = "generic number inexact floating integer signedinteger unsignedinteger"
abstract_type = one_of(*(Source(f"np.{name}") for name in ABSTRACT_TYPES.split()))
FLOAT_LIMITS = (
    "bits eps epsneg iexp machep max maxexp min minexp negep nexp nmant precision resolution smallest_normal "
    "smallest_subnormal tiny dtype.name"
)


def starred(generator: Generator) -> Generator:
    """A method takes the integers one by one, or as one sequence."""

    def generate(draw: Draw) -> Any:
        value = generator(draw)
        return tuple(value) if np.ndim(value) and draw.chance(0.5) else (value,)

    return generate


def position(draw: Draw, extent: int) -> int:
    if extent == 0 or draw.values.random() < 0.04:
        return draw.values.choice([extent, -extent - 1])
    return draw.values.randrange(-extent, extent)


def component(draw: Draw, rest: tuple[int, ...], picked: tuple[int, ...]) -> tuple[Any, int]:
    """One part of a subscript for the axes `rest`, and how many of them it takes."""
    kind = draw.form.choice(["integer", "integer", "slice", "slice", "indices", "indices", "mask", "new", "dots"])
    if kind == "new":
        return None, 0
    if kind == "dots":
        return ..., draw.form.randint(0, len(rest))
    extent = rest[0] if rest else 1
    if kind == "slice":
        bound = one_of(None, integer(-6, 6), scalar(INTEGERS, within=(-6, 6)))
        return slice(bound(draw), bound(draw), one_of(None, None, integer(1, 3), integer(-3, -1))(draw)), 1
    if kind == "mask":
        shape = rarely((2,), rest[: draw.form.randint(1, 3)] or (1,))(draw)
        return operand(BOOL, shape=shape)(draw), len(shape)
    shape = () if kind == "integer" else rarely((3,), picked)(draw)
    index_type = draw.form.choice([*INTEGERS, *["int64"] * 12, "float64"])
    places = np.array([position(draw, extent) for _ in range(int(np.prod(shape)))], int).reshape(shape)
    return array_like(lambda _: (abs(places) if index_type[0] == "u" else places).astype(index_type))(draw), 1


def subscript(draw: Draw) -> Any:
    rest, parts = draw.shape("a"), []
    picked = draw.form.choice([(2,), (2,), (1,), (0,), (2, 2)])
    while draw.chance(0.85 if rest else 0.15):
        part, count = component(draw, rest, picked)
        parts.append(np.asarray(part)[()] if isinstance(part, np.generic) else part)
        rest = rest[count:]
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], tuple) and draw.chance(0.7) else tuple(parts)


def assigned(draw: Draw) -> Any:
    """A value that mostly fits what the subscript selects."""
    try:
        shape = np.shape(draw["a"][draw["index"]])
    except (IndexError, ValueError, TypeError):
        shape = ()
    fitting = operand(shape=one_of((), (), shape, shape, shape[1:])(draw), like="a")
    return one_of(fitting, fitting, operand(shape=one_of((1, *shape), (2,))(draw), within=(0, 9)))(draw)


def assigns_undefined(arguments: dict[str, Any]) -> bool:
    """A wrong subscript has an entry of its own, since with a wrong value too either error may come first."""
    try:
        arguments["a"][arguments["index"]]
    except IndexError:
        return True
    return is_undefined_cast(arguments["value"], arguments["a"])


indexed = array(ranks=(0, 1, 2, 2, 3, 3, 4))
assigning = Rules(EXACT, is_open=assigns_undefined, weight=8)

CALLS = [
    call("np.dtype", named, dtype=constant(one_of(dtype(), spelling, None))),
    call("np.result_type", named, arrays_and_dtypes=several(typed, 1, 4, [tuple])),
    call("np.promote_types", named, type1=dtype(), type2=dtype()),
    call("np.can_cast", Rules(weight=3), from_=typed, to=dtype(), casting=casting),
    call("np.isscalar", element=one_of(operand(), scalar(), None, "text")),
    call("np.issubdtype", arg1=dtype(), arg2=one_of(dtype(), abstract_type)),
    code(
        "isinstance({value}, {kind})",
        None,
        " ".join(f"np.{name}" for name in [*ABSTRACT_TYPES.split(), "ndarray"]),
        value=operand(ranks=(0, 0, 1)),
        kind=one_of(abstract_type, Source("np.ndarray")),
    ),
    code(
        "limits = np.finfo({dtype})\n" + ", ".join(f"limits.{name}" for name in FLOAT_LIMITS.split()),
        exact,
        "np.finfo",
        dtype=one_of(dtype(), scalar()),
    ),
    code(
        "limits = np.iinfo({dtype})\nlimits.min, limits.bits, limits.kind, limits.dtype.name, limits.max",
        exact,
        "np.iinfo",
        dtype=dtype(),
    ),
    code("np.dtype({dtype}).type({value})", casts("value", weight=4), dtype=dtype(), value=operand(ranks=(0, 0, 0, 1))),
    code(
        "kind = np.dtype({dtype})\nkind.name, kind.kind, kind.itemsize, kind.type(1)",
        exact,
        "attribute.name attribute.kind attribute.type",
        dtype=dtype(),
    ),
    call("attribute.T attribute.mT attribute.shape attribute.ndim attribute.size", exact, x=numpy_value),
    call("attribute.itemsize attribute.nbytes", x=numpy_value),
    code("({x}).real", exact, "attribute.real", x=one_of(numpy_value, number())),
    call("attribute.dtype", named, x=numpy_value),
    call(
        "ndarray.astype",
        casts("x", weight=3),
        x=numpy_value,
        dtype=dtype(),
        order=any_order,
        casting=casting,
        copy=flag,
    ),
    call("ndarray.copy", exact, x=numpy_value, order=any_order),
    call("ndarray.tolist", exact, x=numpy_value),
    call(
        "ndarray.compress",
        exact,
        x=array(ranks=(1, 2, 3), empty=False),
        condition=operand(ranks=(1,)),
        axis=axis("x", none=True),
    ),
    call("ndarray.fill", casts("value", "x", weight=2), x=array(), value=rarely(operand(within=(0, 9)), scalar())),
    call("ndarray.flatten", exact, x=numpy_value, order=constant(order)),
    call("ndarray.item", exact, x=numpy_value, index=starred(several(integer(-2, 2), 0, 3, [tuple]))),
    call(
        "ndarray.reshape",
        exact,
        x=numpy_value,
        first=new_shape("x"),
        rest=one_of((), (), (1,), (-1,)),
        order=constant(order),
        copy=constant(one_of(None, True)),
    ),
    call("ndarray.transpose", exact, x=numpy_value, axes=one_of((), (None,), starred(permutation("x")))),
    call(
        "ndarray.sort",
        Rules(Closeness(0, zero_signs=False)),
        x=array(),
        axis=axis("x"),
        kind=one_of(None, "stable", "quicksort", "bubble"),
        stable=one_of(None, flag),
    ),
    code("({x}).is_integer()", None, "ndarray.is_integer", x=one_of(number(["float64"]), numpy_scalar(NUMBERS))),
    code("({x}).bit_length()", None, "ndarray.bit_length", x=whole),
    code("({x}).bit_count()", None, "ndarray.bit_count", x=whole),
    writes_through("{a}.astype({a}.dtype, copy={copy})", copy=flag),
    code("{a}.astype(float, casting='lossy')", Rules(weight=0.1), a=array()),
    writes_through("{a}.flatten()"),
    writes_through("{a}.real.T"),
    code("{a}[{index}]", Rules(EXACT, weight=10), a=indexed, index=subscript),
    code("part = {a}[{index}]\npart += part\npart", Rules(EXACT, weight=3), a=indexed, index=subscript),
    code("{a}[{index}] = {value}\nNone", assigning, a=indexed, index=subscript, value=assigned),
    code("{a}[{index}] = 1\nNone", Rules(EXACT, weight=3), a=indexed, index=subscript),
    code("{a}[{index}] += {value}\nNone", Rules(weight=3), a=indexed, index=subscript, value=scalar(within=(0, 9))),
    code("{a}[: {n}], {a}[{n}]", exact, a=array(ranks=(1,)), n=numpy_scalar(INTEGERS)),
    code("{a}[:: {step}]", exact, a=array(), step=integer(-1, 1)),
    code("{a}[:] = range(len({a}))\n{a}[1:] = {a}[:-1]\n{a}[range(0, len({a}), 2)]", exact, a=array(ranks=(1,))),
]

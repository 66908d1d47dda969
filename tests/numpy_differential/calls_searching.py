"""Sorting, searching, picking and sets."""

from typing import Any

import numpy as np
from calls_elementwise import ANY_ZERO
from comparison import EXACT, SUMMED
from generators import (
    ALL,
    BOOL,
    INTEGERS,
    NUMBERS,
    Draw,
    Generator,
    always,
    array,
    array_like,
    axis,
    flag,
    integer,
    mask,
    method_output,
    number,
    one_of,
    operand,
    partner,
    rarely,
    same_shape,
    scalar,
    several,
)
from tables import Rules, call


def ascending(generator: Generator) -> Generator:
    return lambda draw: np.sort(generator(draw))


def distinct(generator: Generator) -> Generator:
    """Small numbers of which none repeats."""

    def generate(draw: Draw) -> Any:
        values = generator(draw)
        return (
            np.array(draw.values.sample(range(values.size + 4), values.size)).astype(values.dtype).reshape(values.shape)
        )

    return generate


def keys(draw: Draw) -> Any:
    shape = array()(draw).shape
    key = operand(shape=rarely((2,), shape), within=draw.form.choice([(0, 2), None]))
    return one_of(several(key, 0, 3), several(key, 2, 3), array(shape=(2, *shape), within=(0, 2)))(draw)


def sorter(draw: Draw) -> Any:
    return np.argsort(np.atleast_1d(draw["a"])).astype(
        draw.form.choice(["int64", "int64", "int32", "uint8", "float64"])
    )


def positions_along(draw: Draw) -> Any:
    shape, number = list(draw.shape("arr")), draw.arguments.get("axis", -1)
    if number is None or not -len(shape) <= number < len(shape):
        return array(INTEGERS, (1, 1, 2), within=(-1, 1))(draw)
    size, shape[number] = shape[number], 2
    return array(
        ALL if draw.chance(0.1) else INTEGERS, shape=tuple(shape), within=(-size, size - 1 + draw.chance(0.1))
    )(draw)


def coordinates(draw: Draw) -> Any:
    count, shape = np.size(draw["dims"]) + draw.chance(0.1), array(ranks=(0, 1, 2))(draw).shape
    one = rarely(operand(within=(-3, 6)), operand(INTEGERS, shape=shape, within=draw.form.choice([(0, 1), (-3, 6)])))
    return one_of(several(one, count, count), array(INTEGERS, shape=(count, *shape), within=(0, 1)))(draw)


def choices(draw: Draw) -> Any:
    count = len(draw["condlist"]) + draw.chance(0.05)
    return several(one_of(number(), operand(shape=one_of((), (3,), (2, 1)))), count, count)(draw)


def orders_half_nans(arguments: dict[str, Any]) -> bool:
    """Among rows of float16, NumPy puts NaN first, and among those of other floats last."""
    values = np.asarray(arguments["ar"])
    return arguments["axis"] is not None and values.dtype == "f2" and values.ndim > 1 and bool(np.isnan(values).any())


def takes_nothing(arguments: dict[str, Any]) -> bool:
    """NumPy checks the indices while it copies, and so not if an axis before theirs is empty."""
    return 0 in np.shape(arguments["a"])[: arguments["axis"] or 0]


kind = one_of("quicksort", "stable", "mergesort", "heapsort", "bubble", None)
vector = rarely(array(ranks=(0, 2)), array(ranks=(1,)))
side = rarely("middle", one_of("left", "right"))
sizes = one_of(integer(1, 9), several(integer(2, 4), 1, 3), several(integer(0, 4), 0, 3))
order = rarely("K", one_of("C", "F"))
mode = rarely("fold", one_of("raise", "wrap", "clip"))
sets = Rules(ANY_ZERO, weight=2)

CALLS = [
    call("np.sort", Rules(ANY_ZERO), a=operand(), axis=axis("a", none=True), kind=kind, stable=flag),
    # Only a stable sort has one result where elements tie.
    call(
        "np.argsort ndarray.argsort",
        a=distinct(array(NUMBERS, (0, 1, 2))),
        axis=axis("a", none=True),
        kind=kind,
        stable=flag,
    ),
    call("np.argsort", a=operand(), axis=axis("a", none=True), kind=always(one_of("stable"))),
    call("np.lexsort", Rules(weight=2), keys=keys, axis=integer(-2, 1)),
    call(
        "np.searchsorted ndarray.searchsorted",
        a=array_like(rarely(array(ranks=(0, 2)), ascending(array(ranks=(1,))))),
        v=operand(like="a"),
        side=side,
    ),
    call("np.searchsorted ndarray.searchsorted", a=vector, v=operand(like="a"), side=side, sorter=always(sorter)),
    call(
        "np.digitize",
        x=operand(),
        bins=one_of(
            ascending(array(ranks=(1,), special=False)),
            lambda draw: np.sort(array(ranks=(1,), special=False)(draw))[::-1],
            array(special=False),
        ),
        right=flag,
    ),
    call(
        "np.interp",
        Rules(SUMMED, weight=2),
        x=operand(extremes=False),
        xp=rarely(array(ranks=(0, 2)), ascending(distinct(array(NUMBERS, (1,))))),
        fp=operand(shape=rarely((2,), same_shape("xp")), extremes=False),
        left=scalar(),
        right=scalar(),
        period=one_of(50, -64.5, 0),
    ),
    call("np.nonzero ndarray.nonzero np.flatnonzero np.argwhere", a=operand()),
    call(
        "np.unravel_index",
        indices=rarely(operand(special=False), operand(INTEGERS, within=(0, 5))),
        shape=sizes,
        order=order,
    ),
    call(
        "np.ravel_multi_index",
        Rules(weight=2),
        dims=sizes,
        multi_index=coordinates,
        mode=one_of(mode, several(mode, 2, 2)),
        order=order,
    ),
    call(
        "np.ndindex",
        Rules(observe="list({})"),
        shape=one_of(
            several(integer(-1, 3), 0, 3, [tuple]), several(several(integer(0, 3), 1, 2, [tuple]), 1, 1, [tuple])
        ),
    ),
    call(
        "np.take ndarray.take",
        Rules(EXACT, is_open=takes_nothing, weight=2),
        a=operand(),
        indices=rarely(
            operand(within=(0, 2)),
            one_of(operand(INTEGERS, (0, 1, 2), within=(-1, 1)), operand(INTEGERS, (0, 1), special=False)),
        ),
        axis=axis("a", none=True),
        mode=mode,
        out=method_output,
    ),
    call("np.take_along_axis", Rules(EXACT), arr=array(), axis=axis("arr", none=True), indices=positions_along),
    call(
        "np.put_along_axis",
        Rules(EXACT),
        arr=array(),
        axis=axis("arr", none=True),
        indices=positions_along,
        values=scalar(within=(0, 9)),
    ),
    call(
        "np.compress",
        Rules(EXACT),
        a=operand(),
        condition=rarely(operand(), operand(BOOL, (1,))),
        axis=axis("a", none=True),
        out=method_output,
    ),
    call(
        "np.copyto",
        Rules(
            EXACT,
            weight=3,
            is_open=lambda arguments: (
                arguments["casting"] == "unsafe" and not np.all(np.abs(np.asarray(arguments["src"], float) - 50) <= 50)
            ),
        ),
        dst=rarely(scalar(), array()),
        src=one_of(partner("dst"), number(), integer(-300, 300)),
        casting=one_of("no", "equiv", "safe", "same_kind", "unsafe"),
        where=rarely(operand(), mask("dst")),
    ),
    call(
        "np.select",
        Rules(EXACT, weight=2),
        condlist=several(rarely(operand(shape=(3,)), operand(BOOL, shape=one_of((3,), (2, 3), ()))), 0, 3),
        choicelist=choices,
        default=scalar(within=(-1, 9)),
    ),
    call(
        "np.unique",
        Rules(ANY_ZERO, is_open=orders_half_nans, weight=4),
        ar=one_of(operand(), operand(within=(0, 1))),
        return_index=flag,
        return_inverse=flag,
        return_counts=flag,
        axis=axis("ar", none=True),
        equal_nan=flag,
    ),
    call("np.isin", sets, element=operand(), test_elements=operand(), invert=flag),
    call(
        "np.isin",
        element=distinct(array(NUMBERS, (1, 2))),
        test_elements=distinct(array(NUMBERS, (1,))),
        assume_unique=flag,
    ),
    call("np.union1d np.setdiff1d", sets, ar1=operand(), ar2=operand(like="ar1")),
    call("np.intersect1d", sets, ar1=operand(), ar2=operand(like="ar1"), return_indices=flag),
    call(
        "np.intersect1d",
        ar1=distinct(array(NUMBERS, (1, 2))),
        ar2=distinct(array(NUMBERS, (1,))),
        assume_unique=flag,
        return_indices=flag,
    ),
    call("np.setdiff1d", ar1=distinct(array(NUMBERS, (1, 2))), ar2=distinct(array(NUMBERS, (1,))), assume_unique=flag),
]

"""The methods of universal functions."""

from typing import Any

import numpy as np
from calls_elementwise import NEEDS_OUT
from calls_reductions import NARROW_OUT, SAME_OUT, fitting_output, is_undefined_cast, summands
from comparison import SUMMED
from generators import (
    BOOL,
    INTEGERS,
    NUMBERS,
    Draw,
    Source,
    always,
    array,
    axes,
    axis,
    dtype,
    flag,
    integer,
    mask,
    number,
    one_of,
    operand,
    output,
)
from tables import Rules, call, code

NAMES = "add multiply maximum minimum subtract divide fmin fmax hypot logaddexp logical_and logical_or logical_xor"
NAMES += " bitwise_and bitwise_or bitwise_xor gcd lcm equal less"
function = one_of(*(Source(f"np.{name}") for name in NAMES.split() + NAMES.split()[:4]))
rules = Rules(SUMMED, is_open=is_undefined_cast, refusals=NARROW_OUT | SAME_OUT, weight=8)


def subscript(draw: Draw) -> Any:
    """Index arrays with repeats, masks, integers and slices."""
    shape = draw.shape("a")
    picks = draw.form.choice([(4,), (4,), (2, 3), (0,)])

    def component(size: int) -> Any:
        positions = operand(
            INTEGERS, shape=one_of(picks, picks, picks[-1:]), within=(-size, size - 1 + draw.chance(0.05))
        )
        return one_of(
            positions, positions, integer(0, max(size - 1, 0)), slice(None), slice(1, None), array(BOOL, shape=(size,))
        )(draw)

    if shape and draw.chance(0.3):
        return component(shape[0]) if draw.chance(0.7) else (..., component(shape[-1]))
    return tuple(component(size) for size in shape[: draw.form.randint(1, 3)])


def updates(draw: Draw) -> Any:
    try:
        shape = np.shape(draw["a"][draw["indices"]])
    except IndexError:
        shape = ()
    # For a vector, NumPy 2.4 reads past the end of values that have to be broadcast.
    dropped = draw.form.choice([0, 0, 1 if draw["a"].ndim > 1 else 0, 9])
    return operand(shape=shape[dropped:], like="a", within=(0, 5))(draw)


CALLS = [
    call(
        "ufunc.reduce",
        rules,
        function=function,
        array=summands(),
        axis=axes("array"),
        dtype=dtype(),
        keepdims=flag,
        initial=number(within=(0, 5)),
        where=mask("array"),
        out=output,
    ),
    call(
        "ufunc.accumulate",
        rules,
        function=function,
        array=summands(),
        axis=axis("array", none=True),
        dtype=dtype(),
        out=fitting_output,
    ),
    call(
        "ufunc.outer",
        Rules(SUMMED, refusals=NEEDS_OUT, weight=2),
        function=function,
        a=summands(ranks=(0, 1, 2)),
        b=summands(ranks=(0, 1, 2), like="a"),
        dtype=dtype(),
        out=output,
        where=mask("b"),
    ),
    call(
        "ufunc.at",
        Rules(SUMMED, weight=6),
        function=one_of(*(Source(f"np.{name}") for name in "add add add multiply maximum minimum bitwise_or".split())),
        a=array(ranks=(0, 1, 1, 1, 2, 2, 3), within=(0, 5)),
        indices=subscript,
        b=always(updates),
    ),
    code("np.negative.at({a}, {indices})", a=array(NUMBERS, (1, 2)), indices=subscript),
]

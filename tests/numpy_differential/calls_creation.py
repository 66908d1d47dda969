"""Functions that make arrays."""

import math
from typing import Any

from comparison import EXACT, SUMMED, Closeness
from generators import (
    ALL,
    BOOL,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    Draw,
    Source,
    always,
    any_shape,
    array,
    axis,
    constant,
    dtype,
    flag,
    integer,
    one_of,
    operand,
    partner,
    rarely,
    scalar,
    several,
)
from structure import any_order, casts, is_undefined_cast, order, sizes, writes_through
from tables import Rules, call, code

exact = Rules(EXACT)
size = integer(-1, 5)
offset = integer(-5, 5)
# A range between two uint32 may wrap around, and then has gigabytes.
small = scalar([name for name in ALL if name != "uint32"], within=(-6, 9))
copying = one_of(None, flag)


def shape_of_value(draw: Draw) -> Any:
    """A shape that `fill_value` mostly broadcasts to."""
    return any_shape(draw, (0, 1)) + draw.shape("fill_value")[draw.chance(0.1) :]


def fills(arguments: dict[str, Any]) -> bool:
    return is_undefined_cast(arguments["fill_value"], arguments.get("dtype", arguments.get("a", 0.0)))


def ends(arguments: dict[str, Any]) -> bool:
    return any(is_undefined_cast(arguments[name], arguments.get("dtype", 0.0)) for name in ("start", "stop"))


def nested(draw: Draw) -> Any:
    """Items of mixed types and one shape."""
    return several(operand(shape=any_shape(draw, (0, 0, 1, 2))), 0, 3)(draw)


step = one_of(integer(-3, 3), scalar(FLOATS + SIGNED, within=(1, 3)), -0.75, 0.1, math.inf)
spacing = {"num": size, "endpoint": flag, "axis": axis("start", extra=1)}
index_vector = one_of(operand(INTEGERS + BOOL, (1,), within=(0, 3)), operand(ranks=(0, 1, 1, 2)))

CALLS = [
    call("np.asarray np.asanyarray", casts("a"), a=one_of(operand(), nested), dtype=dtype(), copy=copying),
    call("np.asarray", casts("a"), a=one_of(operand(), nested), dtype=dtype(), order=always(any_order)),
    call("np.array", casts("object"), object=one_of(operand(), nested), dtype=dtype(), order=always(any_order)),
    call("np.asanyarray", exact, a=operand(), order=always(any_order)),
    writes_through("np.asarray({a}, order={order})", order=any_order),
    call(
        "np.array",
        casts("object", weight=3),
        object=one_of(operand(), nested),
        dtype=dtype(),
        copy=copying,
        ndmin=constant(integer(-1, 4)),
    ),
    call("np.ascontiguousarray np.asfortranarray", casts("a"), a=operand(), dtype=dtype()),
    call("np.astype", casts("x"), x=operand(), dtype=dtype(), copy=flag),
    call("np.copy", exact, a=operand(), order=any_order),
    call("np.fromiter", casts("iter"), iter=several(scalar(), 0, 4), dtype=dtype(), count=size),
    code("np.fromiter((2 * n for n in range({n})), {dtype}, {count})", exact, n=size, dtype=dtype(), count=size),
    code("items = map(abs, [-1, -2, -3])\nnp.fromiter(items, int, {count}), list(items)", exact, count=size),
    code("np.array(range({start}, {stop}), {dtype})", exact, start=offset, stop=integer(-5, 300), dtype=dtype()),
    writes_through("np.asarray({a}, {dtype}, copy={copy})", dtype=one_of(None, dtype()), copy=copying),
    writes_through("np.array({a}, copy={copy}, ndmin=2)", copy=copying),
    writes_through("np.astype({a}, {a}.dtype, copy={copy})", copy=flag),
    writes_through("np.copy({a})"),
    call("np.zeros np.ones", exact, shape=sizes, dtype=dtype(), order=rarely("K", order)),
    call("np.zeros_like np.ones_like", exact, a=operand(), dtype=dtype(), order=any_order, shape=sizes),
    call("np.empty", Rules(observe="np.zeros_like({})"), shape=sizes, dtype=dtype(), order=order),
    call(
        "np.empty_like",
        Rules(observe="np.zeros_like({})"),
        prototype=operand(),
        dtype=dtype(),
        order=any_order,
        shape=sizes,
    ),
    call(
        "np.full",
        Rules(EXACT, is_open=fills, weight=2),
        fill_value=operand(),
        shape=shape_of_value,
        dtype=dtype(),
        order=order,
    ),
    call(
        "np.full_like",
        Rules(EXACT, is_open=fills, weight=2),
        a=operand(),
        fill_value=one_of(scalar(), partner("a")),
        dtype=dtype(),
        order=any_order,
        shape=shape_of_value,
    ),
    call(
        "np.fromfunction",
        function=one_of(Source("lambda *grids: grids"), Source("lambda *grids: sum(grids)")),
        shape=several(size, 1, 3),
        dtype=dtype(NUMBERS),
    ),
    code("np.fromfunction(lambda i, scale: i * scale, ({n},), scale={scale})", n=size, scale=small),
    call("np.hanning np.hamming", Rules(SUMMED), M=one_of(integer(-1, 12), small)),
    call(
        "np.arange",
        Rules(SUMMED, weight=4, refusals={"cannot count in bools": "np.arange(2, dtype=bool)"}),
        first=always(small),
        stop=small,
        step=step,
        dtype=dtype(),
    ),
    call("np.arange", Rules(SUMMED), first=small, stop=always(small), start=always(small)),
    code("np.arange(start={start}, stop={stop}), np.arange(stop={stop})", start=offset, stop=offset),
    call(
        "np.linspace",
        Rules(SUMMED, is_open=ends, weight=3),
        start=operand(ranks=(0, 0, 1, 2)),
        stop=partner("start"),
        retstep=flag,
        dtype=dtype(),
        **spacing,
    ),
    call(
        "np.logspace",
        Rules(Closeness(32, cancels=True), weight=2),
        start=operand(ranks=(0, 0, 1), within=(-2, 2)),
        stop=partner("start", within=(-2, 2)),
        base=partner("start", within=(1, 4)),
        dtype=dtype(FLOATS),
        **spacing,
    ),
    call(
        "np.meshgrid",
        exact,
        xi=several(operand(ranks=(0, 1, 1, 1, 2)), 0, 3, [tuple]),
        copy=flag,
        sparse=flag,
        indexing=rarely("ji", one_of("xy", "ij")),
    ),
    writes_through("np.meshgrid({a}, 1, copy={copy}, sparse={sparse})[0]", (1,), copy=flag, sparse=flag),
    call("np.ix_", exact, args=several(index_vector, 0, 3, [tuple])),
    call(
        "np.indices",
        exact,
        dimensions=one_of(integer(0, 4), several(integer(0, 4), 0, 3)),
        dtype=dtype(NUMBERS),
        sparse=flag,
    ),
    code("np.indices(({n}, 2))", exact, n=size),
    call("np.eye np.tri", exact, N=size, M=size, k=offset, dtype=dtype()),
    call("np.identity", exact, n=size, dtype=dtype()),
    call("np.tril np.triu", exact, m=operand(), k=offset),
    call("np.tril_indices np.triu_indices", exact, n=size, k=offset, m=size),
    call("np.diag_indices", exact, n=size, ndim=constant(integer(0, 3))),
    call(
        "np.diagonal ndarray.diagonal",
        exact,
        a=operand(ranks=(1, 2, 2, 3, 4)),
        offset=offset,
        axis1=axis("a"),
        axis2=axis("a"),
    ),
    call("np.diag", exact, v=operand(), k=offset),
    writes_through("np.diagonal({a})", (2, 3)),
    writes_through("np.diag({a})", (1, 2)),
    call(
        "np.fill_diagonal",
        Rules(EXACT, is_open=lambda arguments: is_undefined_cast(arguments["val"], arguments["a"]), weight=2),
        a=one_of(array(ranks=(1, 2, 2, 2, 3)), array(shape=(7, 2)), array(shape=(2, 2, 2))),
        val=operand(),
        wrap=flag,
    ),
]

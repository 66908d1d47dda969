"""Products, convolutions, polynomials and numpy.linalg."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from comparison import SUMMED, leaves
from generators import (
    ALL,
    FLOATS,
    Draw,
    Generator,
    any_shape,
    array,
    axes,
    axis,
    constant,
    dtype,
    flag,
    integer,
    one_of,
    operand,
    output,
    rarely,
)
from structure import casting, is_undefined_cast, writes_through
from tables import Rules, call, code


def has_extreme_floats(arguments: dict[str, Any]) -> bool:
    """Whether a sum of such terms overflows depends on their order and on the precision of the running total."""
    floats = [np.asarray(leaf) for leaf in leaves(list(arguments.values())) if np.asarray(leaf).dtype.kind == "f"]
    sizes = [np.abs(part[np.isfinite(part) & (part != 0)]) for part in floats]
    return any(np.any((part > 1e4) | (part < 1e-4)) for part in sizes)


summed = Rules(SUMMED, is_open=has_extreme_floats)


def shaped(rule: Any, like: str = "a") -> Generator:
    return rarely(operand(), operand(shape=rule, like=like))


def dot_shape(draw: Draw) -> Any:
    shape = any_shape(draw)
    return shape[:-2] + draw.shape("a")[-1:] + shape[-1:] * (len(shape) > 1) if shape else ()


def summed_axes(draw: Draw) -> Any:
    """For tensordot, where `b` starts with the last axes of `a`."""
    rank = len(draw.shape("a"))
    count = draw.form.randint(0, rank)
    pairs = (list(range(-count, 0)), tuple(range(count)))
    return one_of(count, rarely(integer(-1, 4), count), pairs, (-1, 0), rarely(((0, 0), (0, 1)), pairs))(draw)


EQUATIONS = (
    "ij,jk->ik ij,jk ii ii->i ji ij-> ij->j i,i i,j ij,ij->i bij,bjk->bik i,ij,j ...j,...j->... i...->... ,ij "
    "iij->ji ij,kj,kl->li ...ij,jk ij->ii i->j"
).split()


def einsum_operands(draw: Draw) -> Any:
    extents = {label: draw.form.choice([0, 1, 2, 2, 3, 3, 4]) for label in "bijkl."}
    terms = draw["subscripts"].partition("->")[0].replace("...", ".").split(",")
    shapes = [tuple(rarely(1, extents[label])(draw) for label in term) for term in terms]
    return tuple(operand(shape=shape)(draw) for shape in shapes)


def einsum_is_open(arguments: dict[str, Any]) -> bool:
    is_cast = any(is_undefined_cast(arguments["operands"], arguments.get(name)) for name in ("dtype", "out"))
    # An infinity times terms of both signs is NaN, unless the terms are summed first. graft does so where it has more
    # than two operands, and NumPy with `optimize` or along an axis that is broadcast.
    has_infinity = any(np.isinf(part).any() for part in arguments["operands"])
    # NumPy takes a repeated axis of size 0 for one whose size it has yet to see.
    has_empty_diagonal = "ii" in arguments["subscripts"] and np.size(arguments["operands"][0]) == 0
    is_reordered = has_infinity and (
        len(arguments["operands"]) > 2 or any(1 in np.shape(part) for part in arguments["operands"])
    )
    return is_cast or has_extreme_floats(arguments) or is_reordered or has_empty_diagonal


def vectors(draw: Draw) -> Any:
    return any_shape(draw, (0, 0, 1)) + (draw.form.choice([3, 3, 3, 2, 2, 4]),)


def square(draw: Draw) -> Any:
    extent = draw.form.choice([0, 1, 2, 2, 3, 3, 4])
    return rarely(any_shape(draw), any_shape(draw, (0, 0, 0, 1, 2))[:2] + (extent, extent))(draw)


def matrices(draw: Draw) -> Any:
    """Well conditioned, with rows that need swapping, or exactly singular."""
    a = array(ALL[1:], shape=square, within=(-2, 2))(draw)
    if a.ndim < 2 or a.shape[-1] != a.shape[-2] or a.size == 0:
        return a
    a[..., range(a.shape[-1]), range(a.shape[-1])] += 9
    if draw.values.random() < 0.15:
        a[..., draw.values.randrange(a.shape[-1])] = 0
    return a[..., ::-1, :] if draw.values.random() < 0.4 else a


def lacks_axes(arguments: dict[str, Any]) -> bool:
    """With too few axes and sizes that differ, tensordot raises the error that it comes upon first."""
    count = arguments.get("axes", 2)
    fewest = min(np.ndim(arguments["a"]), np.ndim(arguments["b"]))
    wanted = count if isinstance(count, int) else np.size(count[0])
    return has_extreme_floats(arguments) or 0 < fewest < wanted


def norm_is_open(arguments: dict[str, Any]) -> bool:
    """LAPACK complains on standard output if it is asked for the singular values of an infinite matrix."""
    is_infinite = np.ndim(arguments["x"]) > 1 and np.isinf(arguments["x"]).any()
    return has_extreme_floats(arguments) or (is_infinite and arguments.get("ord") in (2, -2, "nuc"))


def with_special(draw: Draw) -> Any:
    a = array(FLOATS[1:], shape=(3, 3), within=(-2, 2))(draw) + 9 * np.eye(3, dtype="f4")
    a[draw.values.randrange(3), draw.values.randrange(3)] = draw.values.choice([math.inf, -math.inf, math.nan])
    return a


def right_side(draw: Draw) -> Any:
    rows = draw.shape("a")[-1:]
    return one_of(rows, (*rows, 2), (*draw.shape("a")[:-1], 1), (2, 1, *rows, 3), any_shape(draw))(draw)


mode = one_of("full", "same", "valid", "full", "same", "valid", integer(0, 3), "circular")
signal = rarely(operand(), operand(ranks=(1,)))
norm_order = one_of(None, None, 0, 1, -1, 2, -2, 3, 0.5, math.inf, -math.inf, "fro", "nuc")
factorized = Rules(SUMMED, weight=2)

CALLS = [
    call("np.dot", replace(summed, weight=3), a=operand(), b=shaped(dot_shape), out=output),
    call("ndarray.dot", summed, a=operand(), other=shaped(dot_shape), out=output),
    call("np.vdot", summed, a=operand(), b=shaped(lambda draw: draw.shape("a")[::-1])),
    call("np.inner", summed, a=operand(), b=shaped(lambda draw: any_shape(draw, (0, 1)) + draw.shape("a")[-1:])),
    call("np.outer", a=operand(), b=operand(), out=output),
    call("np.kron", a=operand(), b=operand()),
    call(
        "np.tensordot",
        Rules(SUMMED, is_open=lacks_axes, weight=2),
        a=operand(),
        b=shaped(lambda draw: draw.shape("a")[draw.form.randint(0, 2) :] + any_shape(draw, (0, 1))),
        axes=constant(summed_axes),
    ),
    call(
        "np.einsum",
        Rules(SUMMED, is_open=einsum_is_open, weight=5),
        subscripts=constant(one_of(*EQUATIONS)),
        operands=einsum_operands,
        dtype=dtype(),
        casting=casting,
        optimize=one_of(False),
        out=output,
    ),
    code(
        "np.einsum('ij,jk,kl', {a}, {a}, {a}, optimize={optimize}).copy()",
        summed,
        a=array(FLOATS, shape=(3, 3), special=False),
        optimize=one_of(flag, "greedy", "optimal", "fastest"),
    ),
    writes_through("np.einsum('...ii->...i', {a}[: min({a}.shape), : min({a}.shape)])", (2,)),
    writes_through("np.einsum('ii->i', np.broadcast_to({a}[:1], (2, 2)))", (1,)),
    writes_through("np.einsum('ij->ji', {a})", (2,)),
    call(
        "np.cross",
        replace(summed, weight=2),
        a=rarely(operand(), operand(shape=vectors)),
        b=shaped(vectors),
        axisa=axis("a"),
        axisb=axis("b"),
        axisc=axis("a"),
        axis=axis("a", none=True),
    ),
    call("np.convolve np.correlate", replace(summed, weight=2), a=signal, v=signal, mode=mode),
    call("np.polyval", p=rarely(operand(), operand(ranks=(1,))), x=operand()),
    call(
        "np.linalg.norm",
        Rules(SUMMED, is_open=norm_is_open, weight=5),
        x=operand(),
        ord=norm_order,
        axis=axes("x"),
        keepdims=flag,
    ),
    code("np.linalg.norm({x}, {ord})", summed, x=operand(ranks=(1,)), ord=integer(-2, 4)),
    call("np.linalg.inv np.linalg.det np.linalg.slogdet", factorized, a=rarely(with_special, matrices)),
    call("np.linalg.solve", factorized, a=rarely(with_special, matrices), b=operand(shape=right_side, special=False)),
    call("np.linalg.cholesky", factorized, a=rarely(with_special, matrices), upper=flag),
    call("np.linalg.matrix_power", factorized, a=one_of(with_special, matrices, matrices), n=integer(-3, 5)),
    writes_through("np.linalg.matrix_power({a}[:2, :2], {n})", (2,), n=integer(0, 2)),
    code("raise np.linalg.LinAlgError('no')\nNone", Rules(weight=0.1)),
    code("raise np.exceptions.AxisError('no')\nNone", Rules(weight=0.1)),
]

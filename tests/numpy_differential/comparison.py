"""When a value of graft's counts as NumPy's."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Closeness:
    # The error allowed in floats, in units of the type's epsilon.
    epsilons: float
    # Whether terms may cancel. The error is then relative to the largest input or result, in the narrowest float.
    cancels: bool = False
    zero_signs: bool = True
    # Whether the result may have been computed in a narrower float, and then widened for `out`.
    may_be_widened: bool = False


EXACT = Closeness(0)
ROUNDED = Closeness(8)
SUMMED = Closeness(32, cancels=True, zero_signs=False)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, list)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def wrong_floats(got: Any, want: Any, closeness: Closeness, inputs: list[Any]) -> Any:
    limits = np.finfo(want.dtype)
    epsilon, scale = float(limits.eps), np.maximum(np.abs(want.astype(float)), float(limits.tiny))
    if closeness.may_be_widened:
        limits = next(np.finfo(kind) for kind in ("f2", "f4", "f8") if np.array_equal(want.astype(kind), want, True))
        epsilon, scale = float(limits.eps), np.maximum(scale, float(limits.tiny))
    if closeness.cancels:
        numbers = [
            np.asarray(leaf) for leaf in leaves(inputs) if isinstance(leaf, (int, float, np.ndarray, np.generic))
        ]
        for numbers_of_one in [want, *numbers]:
            magnitudes = np.abs(numbers_of_one.astype(float))
            scale = np.maximum(scale, np.max(magnitudes, initial=0, where=np.isfinite(magnitudes)))
            if numbers_of_one.dtype.kind == "f":
                epsilon = max(epsilon, float(np.finfo(numbers_of_one.dtype).eps))
    error = np.abs(got.astype(float) - want.astype(float))
    is_right = (got == want) | (np.isfinite(want) & (error <= closeness.epsilons * epsilon * scale))
    if closeness.zero_signs:
        is_right &= (want != 0) | (got != 0) | (np.signbit(got) == np.signbit(want))
    return ~(is_right | (np.isnan(got) & np.isnan(want)))


def nest_of(array: Any) -> list[int]:
    """The axes that have a place in memory, from the outermost to the innermost."""
    if array is None or array.size == 0:
        return []
    return sorted((axis for axis in range(array.ndim) if array.shape[axis] > 1), key=lambda axis: -array.strides[axis])


def kind_of(value: Any) -> str:
    """All that must be equal besides the elements."""
    if isinstance(value, np.ndarray):
        return f"an array {value.dtype}{list(value.shape)}"
    if isinstance(value, np.generic):
        return f"a scalar {value.dtype}"
    if isinstance(value, (tuple, list)):
        # A tuple of run-time length leaves graft as a list, so the program itself reports which one it has.
        return f"a sequence of {len(value)} {' '.join(getattr(value, '_fields', ()))}".rstrip()
    return f"a Python {type(value).__name__}"


def difference(got: Any, want: Any, closeness: Closeness, inputs: list[Any]) -> str:
    """The first way in which two values differ, or an empty string."""
    if kind_of(got) != kind_of(want):
        return f"is {kind_of(got)}, expected {kind_of(want)}"
    if isinstance(want, (tuple, list)):
        problems = (difference(a, b, closeness, inputs) for a, b in zip(got, want))
        return next((f"item {index} {problem}" for index, problem in enumerate(problems) if problem), "")
    got, want = np.asarray(got), np.asarray(want)
    is_wrong = wrong_floats(got, want, closeness, inputs) if want.dtype.kind == "f" else np.asarray(got != want)
    if not is_wrong.any():
        return ""
    place = tuple(np.argwhere(is_wrong)[0].tolist())
    return f"has {got.item(place)!r} at {list(place)}, expected {want.item(place)!r}"

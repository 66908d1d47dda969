"""Values that do not change themselves, and that the program puts together from their parts."""

import functools
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._types import SIMPLE_CLASSES, is_named_tuple

if TYPE_CHECKING:
    from ._bundle import Bundle


def is_complex_array(value: object) -> bool:
    return type(value) is np.ndarray and value.dtype in (np.complex64, np.complex128) and value.flags.aligned


def is_large_int(value: object) -> bool:
    return type(value) is int and not -(2**63) <= value < 2**63


def parts_of(value: Any) -> tuple[Any, ...] | None:
    """None for any other value."""
    kind = type(value)
    if kind is tuple or is_named_tuple(kind):
        return tuple(value)
    if kind in (complex, np.complex64, np.complex128) or is_complex_array(value):
        return value.real, value.imag
    if (kind.__module__, kind.__name__) == ("fractions", "Fraction"):
        return value.as_integer_ratio()  # type: ignore[no-any-return]
    if kind is bytes:
        return (np.frombuffer(value, np.uint8),)
    if is_large_int(value):
        return (np.frombuffer(value.to_bytes(value.bit_length() // 8 + 1, "big", signed=True), np.uint8),)
    if kind is frozenset and SIMPLE_CLASSES.issuperset(map(type, value)):
        return list(value), _native.layout_of_set(value)
    if kind is MethodType and isinstance(getattr(value.__func__, "__wrapped__", value.__func__), FunctionType):
        return (value.__func__, value.__self__) if type(value.__self__).__module__ != "random" else None
    if kind is functools.partial:
        return (value.func, value.args, *([value.keywords] if value.keywords else []))
    return None


def assembling(kind: type, parts: list[str], bundle: "Bundle") -> str:
    """An expression that undoes `parts_of`."""
    if kind is functools.partial:
        parts = [star + part for star, part in zip(("", "*", "**"), parts)]
    listed = "".join(part + ", " for part in parts)
    if kind is bytes:
        return f"bytes({parts[0]}.tolist())"
    if kind is frozenset:
        return f"{bundle.library}._arranged(frozenset({parts[0]}), {parts[1]})"
    if kind is int:
        return f"int.from_bytes(bytes({parts[0]}.tolist()), signed=True)"
    if kind in (np.ndarray, np.complex64, np.complex128):
        return f"{bundle.library}._complex({listed})"
    return f"{'' if kind is tuple else bundle.reference(functools.partial if kind is MethodType else kind)}({listed})"


def complex_from(real: Any, imag: Any) -> Any:
    """A view where the parts are those of a complex array, and otherwise a new array or scalar."""
    dtype = np.result_type(real.dtype, np.complex64)
    if not isinstance(real, np.ndarray):
        return dtype.type(complex(real, imag))
    if imag.ctypes.data == real.ctypes.data + real.itemsize and real.strides == imag.strides and real.size:
        # Two real arguments may happen to lie like that.
        if getattr(real.base, "dtype", dtype) == dtype:
            pairs = np.lib.stride_tricks.as_strided(real, (*real.shape, 2), (*real.strides, real.itemsize))
            return pairs.view(dtype)[..., 0]
    made = np.empty_like(real, dtype)
    made.real, made.imag = real, imag
    return made

"""Compiles and calls programs in this process, through libgraft's C API (graft/embed.h)."""

import ctypes
from collections import namedtuple
from ctypes import POINTER, byref, c_char_p, c_double, c_int64, c_size_t, c_uint16, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

NONE, BOOL, INT, FLOAT, STRING, TENSOR, TUPLE, LIST = range(8)
WRITABLE, SCALAR = 1, 2
REFUSED, WRONG_TYPES, RAISED = 1, 2, 3
DTYPE_CODES = {
    "f4": 1,
    "u1": 2,
    "i1": 3,
    "u2": 4,
    "i2": 5,
    "i4": 6,
    "i8": 7,
    "b1": 9,
    "f2": 10,
    "f8": 11,
    "u4": 12,
    "u8": 13,
}
DTYPES = {code: np.dtype(name) for name, code in DTYPE_CODES.items()}
TIME_LIMIT, MEMORY_LIMIT = 60.0, 1 << 30


class Payload(ctypes.Union):
    _fields_ = [("integer", c_int64), ("real", c_double), ("address", c_void_p)]


class Data(ctypes.Structure):
    _fields_ = [
        ("kind", c_uint16),
        ("dtype", c_uint16),
        ("flags", c_uint32),
        ("count", c_size_t),
        ("payload", Payload),
        ("dims", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("keys", POINTER(c_char_p)),
    ]


class FailureFields(ctypes.Structure):
    _fields_ = [
        ("kind", c_uint32),
        ("name", c_char_p),
        ("message", c_char_p),
        ("file", c_char_p),
        ("line", c_uint32),
        ("column", c_uint32),
        ("report", c_char_p),
    ]


class Declaration(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_char_p)]


class EntryRequest(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("parameters", POINTER(Declaration)), ("parameter_count", c_size_t)]


class CompileOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("pipeline", c_char_p),
        ("settings", c_void_p),
        ("plugin_path", c_char_p),
        ("entries", POINTER(EntryRequest)),
        ("entry_count", c_size_t),
        ("state", c_void_p),
        ("state_count", c_size_t),
        ("imports", c_void_p),
        ("import_count", c_size_t),
        ("time_limit", c_double),
        ("memory_limit", c_size_t),
        ("callbacks", c_void_p * 3),
    ]


class InstanceOptions(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("threads", c_uint32),
        ("seed", c_uint64),
        ("memory_limit", c_size_t),
        ("time_limit", c_double),
        ("imports", c_void_p),
        ("import_count", c_size_t),
        ("callbacks", c_void_p * 5),
    ]


class Failure(Exception):
    def __init__(self, fields: FailureFields) -> None:
        super().__init__(fields.report.decode())
        self.kind: int = fields.kind
        self.name: str = fields.name.decode()
        self.message: str = fields.message.decode()
        self.line: int = fields.line


def to_data(value: Any, alive: list[Any]) -> Data:
    """A view of the value. What it points to is added to `alive`."""
    if isinstance(value, (np.ndarray, np.generic)):
        array = np.asarray(value)
        sizes = c_int64 * array.ndim
        dims, strides = sizes(*array.shape), sizes(*(stride // array.itemsize for stride in array.strides))
        alive += [array, dims, strides]
        flags = WRITABLE if array is value else 0
        code = DTYPE_CODES[array.dtype.str[1:]]
        return Data(TENSOR, code, flags, array.ndim, Payload(address=array.ctypes.data), dims, strides)
    if isinstance(value, int):
        return Data(BOOL if isinstance(value, bool) else INT, payload=Payload(integer=value))
    if isinstance(value, float):
        return Data(FLOAT, payload=Payload(real=value))
    items: Any
    if isinstance(value, str):
        kind, items = STRING, ctypes.create_string_buffer(value.encode(), len(value.encode()))
    else:
        kind, items = LIST, (Data * len(value))(*(to_data(item, alive) for item in value))
    alive.append(items)
    return Data(kind, count=len(items), payload=Payload(address=ctypes.addressof(items)))


def tensor_from(data: Data) -> Any:
    dtype, shape = DTYPES[data.dtype], data.dims[: data.count]
    if 0 in shape:
        return np.empty(shape, dtype)
    first = np.frombuffer(memoryview((ctypes.c_char * dtype.itemsize).from_address(data.payload.address)), dtype)
    strides = [stride * dtype.itemsize for stride in data.strides[: data.count]]
    array = np.lib.stride_tricks.as_strided(first, shape, strides).copy("K")
    return array[()] if data.flags & SCALAR else array


def from_data(data: Data) -> Any:
    if data.kind == NONE:
        return None
    if data.kind in (BOOL, INT):
        return bool(data.payload.integer) if data.kind == BOOL else data.payload.integer
    if data.kind == FLOAT:
        return data.payload.real
    if data.kind == STRING:
        return ctypes.string_at(data.payload.address, data.count).decode()
    if data.kind == TENSOR:
        return tensor_from(data)
    items = [from_data(item) for item in ctypes.cast(data.payload.address, POINTER(Data))[: data.count]]
    if data.keys:
        fields: Any = [key.decode() for key in data.keys[: data.count]]
        return namedtuple("Result", fields)(*items)
    return items if data.kind == LIST else tuple(items)


class Library:
    def __init__(self, path: Path) -> None:
        self.c = ctypes.CDLL(str(path))
        for function in (self.c.graft_program_create, self.c.graft_instance_create, self.c.graft_instance_call):
            function.restype = POINTER(FailureFields)
        self.c.graft_program_entry.restype = c_void_p

    def check(self, fields: Any) -> None:
        if fields:
            failure = Failure(fields.contents)
            self.c.graft_failure_destroy(fields)
            raise failure


class Compiled:
    """The function `main` of a file, ready to be called. Creating it and calling it may raise a Failure."""

    def __init__(self, library: Library, path: Path, types: dict[str, str], pipeline: str) -> None:
        self.library = library
        declared = (Declaration * len(types))(
            *(Declaration(name.encode(), text.encode()) for name, text in types.items())
        )
        options = CompileOptions(
            size=ctypes.sizeof(CompileOptions),
            pipeline=pipeline.encode(),
            entries=ctypes.pointer(EntryRequest(b"main", declared, len(types))),
            entry_count=1,
            time_limit=TIME_LIMIT,
        )
        limits = InstanceOptions(ctypes.sizeof(InstanceOptions), 1, 0, MEMORY_LIMIT, TIME_LIMIT)
        program, self.instance = c_void_p(), c_void_p()
        library.check(library.c.graft_program_create(bytes(path), byref(options), byref(program)))
        try:
            library.check(library.c.graft_instance_create(program, byref(limits), byref(self.instance)))
            self.entry = c_void_p(library.c.graft_program_entry(program, c_size_t(0)))
        finally:
            library.c.graft_program_destroy(program)

    def __call__(self, *arguments: Any) -> Any:
        alive: list[Any] = []
        items, result = (Data * len(arguments))(*(to_data(value, alive) for value in arguments)), Data()
        call = self.library.c.graft_instance_call
        self.library.check(call(self.instance, self.entry, items, c_size_t(len(items)), byref(result)))
        return from_data(result)

    def close(self) -> None:
        self.library.c.graft_instance_destroy(self.instance)

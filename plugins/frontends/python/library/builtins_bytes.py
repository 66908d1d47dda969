"""bytes, the record (string of raw bytes); bytearray, the record (list of ints); and the bytes of an int."""


def _wrap_bytes(raw):
    return __op.tuple(raw, name="bytes builtin")


def bytes(source=b"", encoding=None, errors="strict"):
    return __op.py.by_type(_make_bytes, source, encoding, errors)


def _make_bytes(source, encoding, errors):
    if isinstance(source, str) != (encoding is not None):
        raise TypeError(
            "string argument without an encoding" if encoding is None else "encoding without a string argument"
        )
    if isinstance(source, str):
        return source.encode(encoding, errors)
    if __op.py.is_of(source, family="bytes"):
        return source
    if __op.py.is_of(source, family="bytearray"):
        return _wrap_bytes(__op.string_of_bytes(__op.item(source, 0)))
    if __op.py.is_kind(source, kind="tensor"):
        __op.py.refuse("bytes() of an array is not supported", "pass array.tolist()")
    if not _is_scalar(source):
        return _wrap_bytes(__op.string_of_bytes(list(source)))
    if source < 0:
        raise ValueError("negative count")
    return b"".ljust(source, b"\0")


def _str_encode(string, /, encoding="utf-8", errors="strict"):
    return _wrap_bytes(__op.string_encode(string, encoding, errors))


def _bytes_decode(data, /, encoding="utf-8", errors="strict"):
    return __op.string_decode(_as_text(data), encoding, errors)


def _is_like_bytes(value):
    return __op.py.is_of(value, family="bytes") or __op.py.is_of(value, family="bytearray")


def _raw(data):
    if not _is_like_bytes(data):
        raise TypeError(f"a bytes-like object is required, not '{_name_of_type(data)}'")
    return __op.item(_as_text(data), 0)


def _bytes__len(data):
    return __op.string_size(data)


def _bytes__getitem(data, index):
    if isinstance(index, slice):
        return __op.string_slice(data, index.start, index.stop, index.step)
    return __op.string_item(data, index)


def _bytes__iter(data):
    return __op.tuple(data, 0, name="iterator octets builtin")


def _bytes__reversed(data):
    return data[::-1]


def _octets__has_next(iterator):
    return __op.item(iterator, 1) < __op.string_size(__op.item(iterator, 0))


def _octets__advance(iterator):
    data, position = __op.item(iterator, 0), __op.item(iterator, 1)
    return __op.string_item(data, position), __op.tuple(data, __op.add(position, 1), name="iterator octets builtin")


def _bytes__contains(data, part):
    return _str_find(_as_text(data), part) >= 0


def _bytes__add(a, b):
    return _wrap_bytes(_raw(a) + _raw(b))


def _bytes__mul(data, count):
    return _wrap_bytes(_repeat_string(_raw(data), count))


def _bytes__mod(data, values):
    return _format_percent(data.decode("latin-1"), values, True).encode("latin-1")


def _bytes__repr(data):
    quote = '"' if b"'" in data and b'"' not in data else "'"
    return "b" + quote + "".join([_escaped_byte(byte, quote) for byte in data]) + quote


def _escaped_byte(byte, quote):
    place = ("\t\n\r\\" + quote).find(chr(byte))
    if place >= 0:
        return "\\" + ("tnr\\" + quote)[place]
    return chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}"


def _bytes_join(separator, iterable, /):
    return __op.string_join(separator, [__op.py.by_type(_as_text, part) for part in iterable])


def _bytes_zfill(data, width, /):
    return data.decode("latin-1").zfill(width).encode("latin-1")


def _bytes_hex(data, /, sep="", bytes_per_sep=1):
    out, group = "", abs(bytes_per_sep)
    for position, byte in enumerate(data):
        if position > 0 and group > 0 and (position if bytes_per_sep < 0 else len(data) - position) % group == 0:
            out += sep if isinstance(sep, str) else sep.decode()
        out += f"{byte:02x}"
    return out


def _bytes_static_fromhex(string, /):
    values = []
    for word in string.split():
        if len(word) % 2 == 1 or word.strip("0123456789abcdefABCDEF"):
            raise ValueError("non-hexadecimal number found in fromhex() arg")
        for start in range(0, len(word), 2):
            values.append(__op.parse_integer(word[start : start + 2], 16))
    return bytes(values)


def _bytes_static_maketrans(sources, targets, /):
    if len(sources) != len(targets):
        raise ValueError("maketrans arguments must have same length")
    table = [byte for byte in range(256)]
    for source, target in zip(sources, targets):
        table[source] = target
    return bytes(table)


def _bytes_translate(data, table, /, delete=b""):
    if table is not None and len(table) != 256:
        raise ValueError("translation table must be 256 characters long")
    return bytes([byte if table is None else table[byte] for byte in data if byte not in delete])


_bytes__hash = lambda data: __op.plain_hash(_raw(data))
_bytes__eq = _bytearray__eq = lambda a, b: _is_like_bytes(b) and _raw(a) == _raw(b)
_bytes__lt = _bytearray__lt = lambda a, b: _raw(a) < _raw(b)
_bytes__le = _bytearray__le = lambda a, b: _raw(a) <= _raw(b)
_bytes__gt = _bytearray__gt = lambda a, b: _raw(a) > _raw(b)
_bytes__ge = _bytearray__ge = lambda a, b: _raw(a) >= _raw(b)
_bytes__rmul = _bytes__mul
_bytes_find = _str_find
_bytes_rfind = _str_rfind
_bytes_index = _str_index
_bytes_rindex = _str_rindex
_bytes_count = _str_count
_bytes_startswith = _str_startswith
_bytes_endswith = _str_endswith
_bytes_split = _str_split
_bytes_rsplit = _str_rsplit
_bytes_splitlines = _str_splitlines
_bytes_partition = _str_partition
_bytes_rpartition = _str_rpartition
_bytes_strip = _str_strip
_bytes_lstrip = _str_lstrip
_bytes_rstrip = _str_rstrip
_bytes_removeprefix = _str_removeprefix
_bytes_removesuffix = _str_removesuffix
_bytes_replace = _str_replace
_bytes_ljust = _str_ljust
_bytes_rjust = _str_rjust
_bytes_center = _str_center
_bytes_expandtabs = _str_expandtabs

# bytearray


def _wrap_bytearray(values):
    return __op.tuple(__op.py.open_list(values), name="bytearray builtin")


def bytearray(source=b"", encoding=None, errors="strict"):
    return _wrap_bytearray(list(bytes(source, encoding, errors)))


def _byte(value):
    if not 0 <= value < 256:
        raise ValueError("byte must be in range(0, 256)")
    return __op.np.index(value)


def _require_byte_index(data, index):
    if __op.py.may_catch() and not isinstance(index, slice):
        _require_index(data, __op.py.index(index), "bytearray index out of range")


def _bytearray__getitem(data, index):
    _require_byte_index(data, index)
    return _wrap_bytearray(__op.item(data, 0)[index]) if isinstance(index, slice) else __op.item(data, 0)[index]


def _bytearray__setitem(data, index, value):
    _require_byte_index(data, index)
    __op.item(data, 0)[index] = [_byte(byte) for byte in value] if isinstance(index, slice) else _byte(value)


def _bytearray__delitem(data, index):
    _require_byte_index(data, index)
    _delete_from_list(__op.item(data, 0), index)


def _bytearray_extend(data, iterable, /):
    __op.item(data, 0).extend([_byte(byte) for byte in iterable])


def _bytearray__iadd(data, other):
    _bytearray_extend(data, _wrap_bytes(_raw(other)))
    return data


def _on_bytes(data, name):
    """The method of that name of a copy as bytes, with bytearrays in its result."""
    return lambda *arguments, **named: _as_bytearrays(getattr(bytes(data), name)(*arguments, **named))


def _as_bytearrays(value):
    if isinstance(value, list):
        return [bytearray(part) for part in value]
    return bytearray(value) if isinstance(value, bytes) else value


_bytearray__len = lambda data: len(__op.item(data, 0))
_bytearray__iter = lambda data: __op.item(data, 0)
_bytearray__reversed = lambda data: _reversed(__op.item(data, 0))
_bytearray__add = lambda a, b: bytearray(_bytes__add(a, b))
_bytearray__mul = _bytearray__rmul = lambda data, count: _wrap_bytearray(__op.item(data, 0) * count)
_bytearray__repr = lambda data: f"bytearray({bytes(data)!r})"
_bytearray_append = lambda data, value: __op.item(data, 0).append(_byte(value))
_bytearray_insert = lambda data, position, value: __op.item(data, 0).insert(position, _byte(value))
_bytearray_pop = lambda data, position=-1: __op.item(data, 0).pop(position)
_bytearray_remove = lambda data, value: __op.item(data, 0).remove(value)
_bytearray_reverse = lambda data: __op.item(data, 0).reverse()
_bytearray_clear = lambda data: __op.item(data, 0).clear()
_bytearray_copy = lambda data: bytearray(data)
_bytearray_static_fromhex = lambda string: bytearray(_bytes_static_fromhex(string))
_bytearray__contains = _bytes__contains
_bytearray_decode = _bytes_decode
_bytearray_hex = _bytes_hex
_bytearray_attribute_count = lambda data: _on_bytes(data, "count")
_bytearray_attribute_find = lambda data: _on_bytes(data, "find")
_bytearray_attribute_rfind = lambda data: _on_bytes(data, "rfind")
_bytearray_attribute_index = lambda data: _on_bytes(data, "index")
_bytearray_attribute_startswith = lambda data: _on_bytes(data, "startswith")
_bytearray_attribute_endswith = lambda data: _on_bytes(data, "endswith")
_bytearray_attribute_join = lambda data: _on_bytes(data, "join")
_bytearray_attribute_split = lambda data: _on_bytes(data, "split")
_bytearray_attribute_strip = lambda data: _on_bytes(data, "strip")
_bytearray_attribute_replace = lambda data: _on_bytes(data, "replace")
_bytearray_attribute_lower = lambda data: _on_bytes(data, "lower")
_bytearray_attribute_upper = lambda data: _on_bytes(data, "upper")

# The bytes of an int


def _is_big_endian(byteorder):
    if byteorder != "big" and byteorder != "little":
        raise ValueError("byteorder must be either 'little' or 'big'")
    return byteorder == "big"


def _int_to_bytes(number, /, length=1, byteorder="big", *, signed=False):
    is_big = _is_big_endian(byteorder)
    if length < 0:
        raise ValueError("length argument must be non-negative")
    if number < 0 and not signed:
        raise OverflowError("can't convert negative int to unsigned")
    if number >> max(8 * length - signed, 0) not in (0, -1):
        raise OverflowError("int too big to convert")
    return bytes([number >> 8 * (length - 1 - place if is_big else place) & 255 for place in range(length)])


def _int_static_from_bytes(source, byteorder="big", *, signed=False) -> "wide":
    data = bytes(source) if _is_big_endian(byteorder) else bytes(source)[::-1]
    number = -1 if signed and len(data) > 0 and data[0] >= 128 else 0
    for byte in data:
        number = number * 256 + byte
    return number

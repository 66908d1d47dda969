"""Arrays in .npz archives and in files of raw bytes, and tables of text with gaps."""

import builtinbases

_ZIP_STORED = 0
_ZIP_DEFLATED = 8


def _zip_member(name, contents, method, offset) -> "recursive":
    """The member as it lies in the archive, and its entry in the directory at the end."""
    stored = _wrap_bytes(__op.file.deflate(_raw(contents))) if method == _ZIP_DEFLATED else contents
    if offset + len(contents) >= 1 << 31:
        raise NotImplementedError("graft writes no .npz archive of over 2 GiB; use np.save")
    two, four = lambda number: number.to_bytes(2, "little"), lambda number: number.to_bytes(4, "little")
    # The version, the flag for names in UTF-8, and the first of January 1980.
    fields = two(20) + two(0x800) + two(method) + two(0) + two(0x21) + four(__op.file.checksum(_raw(contents)))
    fields += four(len(stored)) + four(len(contents)) + two(len(name)) + two(0)
    return b"PK\3\4" + fields + name + stored, b"PK\1\2" + two(20) + fields + bytes(10) + four(offset) + name


def _save_archive(file, unnamed, named, method):
    file = os.fspath(file)
    path = (file if file.endswith(".npz") else file + ".npz") if isinstance(file, str) else file.name
    members, directory, offset = [], [], 0
    for name, value in tuple(named.items()) + tuple((f"arr_{k}", one) for k, one in enumerate(unnamed)):
        stream = __op.file.scratch()
        __op.file.save(stream, asarray(value), path + "/" + name)
        __op.file.seek(stream, 0, 0)
        member, entry = _zip_member(f"{name}.npy".encode(), _wrap_bytes(__op.file.read(stream, -1)), method, offset)
        __op.file.close(stream)
        members.append(member)
        directory.append(entry)
        offset += len(member)
    listing = b"".join(directory)
    end = b"PK\5\6" + bytes(4) + len(members).to_bytes(2, "little") * 2 + len(listing).to_bytes(4, "little")
    opened = open(path, "wb") if isinstance(file, str) else file
    opened.writelines(members + [listing, end + offset.to_bytes(4, "little") + bytes(2)])
    opened.close() if isinstance(file, str) else opened.flush()


def savez(file, *args, allow_pickle=True, **kwds):
    _save_archive(file, args, kwds, _ZIP_STORED)


def savez_compressed(file, *args, allow_pickle=True, **kwds):
    _save_archive(file, args, kwds, _ZIP_DEFLATED)


class _Archive(builtinbases.Mapping):
    def __init__(self, path):
        self._path, self._file = path, open(path, "rb")
        self.files = [name.removesuffix(".npy") for name in __op.file.members(self._file._stream).split("\0")[:-1]]

    __enter__ = lambda self: self
    __exit__ = close = lambda self, *_: self._file.close()
    __iter__ = lambda self: __op.py.iter(self.files)
    __len__ = lambda self: len(self.files)
    __contains__ = lambda self, key: key.removesuffix(".npy") in self.files

    def __getitem__(self, key):
        if key not in self:
            raise KeyError(f"{key} is not a file in the archive")
        name = key.removesuffix(".npy")
        stream = __op.file.member(self._file._stream, name + ".npy")
        # Of a name that is computed, only the archive says what to expect.
        known = self._path + "/" + (name if __op.py.is_kind(name, kind="known") else "")
        stored, is_transposed = __op.file.load(stream, known)
        __op.file.close(stream)
        return stored.T if is_transposed else stored


# Raw bytes


def _from_bytes(data, dtype, count):
    dtype = __op.np.dtype(dtype)
    length = len(data) // dtype.itemsize if count < 0 else _smaller(count, len(data) // dtype.itemsize)
    return array([byte for byte in data[: length * dtype.itemsize]], uint8).view(dtype)


def frombuffer(buffer, dtype=float, count=-1, offset=0):
    if not isinstance(buffer, bytes):
        __op.py.refuse("np.frombuffer cannot share the memory of what may change", "pass bytes(buffer)")
    if not 0 <= offset <= len(buffer):
        raise ValueError(f"offset must be non-negative and no greater than buffer length ({len(buffer)})")
    if count < 0 and (len(buffer) - offset) % __op.np.dtype(dtype).itemsize != 0:
        raise ValueError("buffer size must be a multiple of element size")
    found = _from_bytes(buffer[offset:], dtype, count)
    if len(found) < count:
        raise ValueError("buffer is smaller than requested size")
    return broadcast_to(found, found.shape)


def fromfile(file, dtype=float, count=-1, sep="", offset=0):
    file = os.fspath(file)
    opened = open(file, "rb") if isinstance(file, str) else file
    if sep != "":
        return fromstring(opened.read().decode(), dtype, count, sep=sep)
    opened.seek(offset, 1)
    return _from_bytes(opened.read(-1 if count < 0 else count * __op.np.dtype(dtype).itemsize), dtype, count)


def _method_tofile(x, file, /):
    file = os.fspath(file)
    opened = open(file, "wb") if isinstance(file, str) else file
    opened.write(x.tobytes())
    opened.close() if isinstance(file, str) else opened.flush()


# Tables with gaps


def _number_or(field, dtype, filling):
    try:
        if not _is_float(dtype):
            return int(field) if field.strip().lstrip("+-").isdecimal() else int(float(field))
        return float(field)
    except ValueError:
        return filling


def genfromtxt(
    fname,
    dtype=float,
    comments="#",
    delimiter=None,
    skip_header=0,
    skip_footer=0,
    *,
    filling_values=None,
    usecols=None,
    unpack=None,
    max_rows=None,
    encoding=None,
    ndmin=0,
):
    if dtype is None or _is_bool(__op.np.dtype(dtype)) or not (delimiter is None or isinstance(delimiter, str)):
        __op.py.refuse("np.genfromtxt reads only numbers of one dtype, between delimiters", "use the module csv")
    dtype, fname = __op.np.dtype(dtype), os.fspath(fname)
    filling = (nan if _is_float(dtype) else -1) if filling_values is None else filling_values
    columns = (usecols,) if isscalar(usecols) else usecols
    rows = []
    for number, line in enumerate(_open_table(fname, "r", encoding) if isinstance(fname, str) else fname):
        line = line.decode("latin-1" if encoding is None else encoding) if isinstance(line, bytes) else line
        line = (line if comments is None else line.partition(comments)[0]).strip(" \r\n")
        if number >= skip_header and (fields := line.split(delimiter if line else None)):
            rows.append(fields)
        if len(rows) == max_rows:
            break
    del rows[_larger(len(rows) - skip_footer, 0) :]
    width = len(columns) if columns is not None else len(rows[0]) if rows else 1
    values = []
    for height, fields in enumerate(rows):
        if columns is not None:
            fields = [_table_field(fields, column, height) for column in columns]
        if len(fields) != width:
            raise ValueError(f"row {height + 1} has {len(fields)} columns instead of {width}")
        values.extend([_number_or(field, dtype, filling) for field in fields])
    table = _squeezed_table(array(values, dtype).reshape(len(rows), width), ndmin, isscalar(usecols))
    return table.T if unpack else table

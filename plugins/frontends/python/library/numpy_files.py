"""Arrays in files: the .npy format, and tables of numbers as text."""

import os


def save(file, arr, allow_pickle=True):
    file = os.fspath(file)
    if not isinstance(file, str):
        __op.file.save(_binary_stream(file), asarray(arr), None)
        return file.flush()
    path = file if file.endswith(".npy") else file + ".npy"
    opened = open(path, "wb")
    __op.file.save(opened._stream, asarray(arr), path)
    opened.close()


def _binary_stream(file):
    if file._encoding is not None:
        raise TypeError("the file must be open in binary mode")
    return file._stream


def load(file, mmap_mode=None, allow_pickle=False):
    if mmap_mode is not None:
        __op.py.refuse("np.load cannot map a file", "leave out mmap_mode")
    file = os.fspath(file)
    if isinstance(file, str) and __op.py.is_kind(file, kind="known") and file.endswith(".npz"):
        return _Archive(file)
    opened = open(file, "rb") if isinstance(file, str) else file
    stored, is_transposed = __op.file.load(_binary_stream(opened), opened.name)
    if isinstance(file, str):
        opened.close()
    return stored.T if is_transposed else stored


def _open_table(path, mode, encoding):
    if path.endswith((".gz", ".bz2", ".xz", ".lzma")):
        raise NotImplementedError("graft neither reads nor writes compressed tables")
    if mode == "r" and __op.file.kind(path) == 0:
        raise FileNotFoundError(path + " not found.")
    return open(path, mode, encoding=encoding)


def savetxt(fname, X, fmt="%.18e", delimiter=" ", newline="\n", header="", footer="", comments="# ", encoding=None):
    fname = os.fspath(fname)
    file = _open_table(fname, "w", encoding) if isinstance(fname, str) else fname
    write = lambda line: _write_table_line(file, line + newline, encoding)
    table = __op.py.by_type(_as_table, asarray(X))
    if not isinstance(fmt, str):
        if len(fmt) != table.shape[1]:
            raise AttributeError(f"fmt has wrong shape.  {fmt}")
        fmt = delimiter.join(fmt)
    elif fmt.count("%") == 1:
        fmt = delimiter.join([fmt for _ in range(table.shape[1])])
    elif fmt.count("%") != table.shape[1]:
        raise ValueError(f"fmt has wrong number of % formats:  {fmt}")
    if header:
        write(comments + header.replace("\n", "\n" + comments))
    for row in table:
        write(fmt % tuple(list(row)))
    if footer:
        write(comments + footer.replace("\n", "\n" + comments))
    if isinstance(fname, str):
        file.close()


def _as_table(x):
    if x.ndim == 0 or x.ndim > 2:
        raise ValueError(f"Expected 1D or 2D array, got {x.ndim}D array instead")
    return x if x.ndim == 2 else x[:, None]


def _write_table_line(file, line, encoding):
    is_binary = __op.py.is_kind(file, kind="object builtins._File") and file._encoding is None
    file.write(line.encode("latin-1" if encoding is None else encoding) if is_binary else line)


def loadtxt(
    fname,
    dtype=float,
    comments="#",
    delimiter=None,
    converters=None,
    skiprows=0,
    usecols=None,
    unpack=False,
    ndmin=0,
    encoding=None,
    max_rows=None,
):
    if converters is not None:
        __op.py.refuse("np.loadtxt takes no converters", "read the lines with open(), and convert them")
    if ndmin < 0 or ndmin > 2:
        raise ValueError(f"Illegal value of ndmin keyword: {ndmin}")
    if skiprows < 0 or (max_rows is not None and max_rows < 0):
        raise ValueError("argument must be nonnegative")
    if delimiter is not None and (len(delimiter) != 1 or delimiter in "\r\n"):
        raise TypeError("the delimiter must be a single character, and no line end")
    dtype = __op.np.dtype(dtype)
    marks = () if comments is None else (comments,) if isinstance(comments, str) else comments
    columns = (usecols,) if isscalar(usecols) else usecols
    fname = os.fspath(fname)
    lines = _open_table(fname, "r", encoding) if isinstance(fname, str) else fname
    values, height, width, seen = [], 0, 1 if columns is None else len(columns), 0
    for line in lines:
        seen += 1
        if max_rows == 0:
            break
        line = line.decode("latin-1" if encoding is None else encoding) if isinstance(line, bytes) else line
        fields = _table_fields(line, marks, delimiter)
        if seen <= skiprows or not fields:
            continue
        if columns is not None:
            fields = [_table_field(fields, column, height) for column in columns]
        if height > 0 and len(fields) != width:
            raise ValueError(f"the number of columns changed from {width} to {len(fields)} at row {height + 1}")
        for field in fields:
            values.append(_table_number(field, dtype))
        height, width = height + 1, len(fields)
        if height == max_rows:
            break
    table = _squeezed_table(array(values, dtype).reshape(height, width), ndmin, isscalar(usecols))
    return table.T if unpack else table


def _table_fields(line, marks, delimiter):
    for mark in marks:
        line = line.partition(mark)[0]
    line = line.rstrip("\r\n")
    return line.split(delimiter if line else None)


def _table_field(fields, column, row):
    if column >= len(fields) or column < -len(fields):
        raise ValueError(f"invalid column index {column} at row {row + 1} with {len(fields)} columns")
    return fields[column]


def _table_number(field, dtype):
    field = field.strip()
    if "_" in field or not field.isascii():
        raise ValueError(f"could not convert string {field!r} to {dtype.name}")
    if _is_float(dtype):
        return float(field)
    number = int(field)
    if not _is_bool(dtype) and (number < _lowest(dtype) or (dtype.itemsize < 8 and number > _highest(dtype))):
        raise ValueError(f"could not convert string {field!r} to {dtype.name}")
    return number


def _squeezed_table(table, ndmin, is_column):
    """Without its axes of size 1, as far as `ndmin` allows. So the rank depends on the data."""
    if ndmin == 2:
        return table
    if ndmin == 0 and table.size == 1:
        return table.reshape(())
    return table.reshape(-1) if is_column or table.shape[0] == 1 or table.shape[1] == 1 else table

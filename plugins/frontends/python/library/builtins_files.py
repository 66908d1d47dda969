"""`open` and its files, on the operations of the plugin file_ops. A file of bytes has None as its encoding."""


def _path_text(path):
    """Any other value stays as it is."""
    return __op.py.by_type(_path_text_by_type, path)


def _path_text_by_type(path):
    return path.__fspath__() if __op.py.defines(path, name="__fspath__") else path


def open(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None):
    file = _path_text(file)
    if isinstance(file, int):
        __op.py.refuse("open() cannot take a file descriptor", "pass a path")
    if not isinstance(file, str):
        raise TypeError("the path must be a string")
    if "b" in mode:
        if encoding is not None or errors is not None or newline is not None:
            raise ValueError("binary mode takes no encoding, errors or newline")
        return _file(__op.file.open(file, mode, "plain", False), file, mode, None, None, "", buffering)
    if buffering == 0:
        raise ValueError("can't have unbuffered text I/O")
    if newline is not None and newline != "" and newline != "\n":
        if newline != "\r" and newline != "\r\n":
            raise ValueError(f"illegal newline value: {newline}")
        if "r" in mode or "+" in mode:
            raise NotImplementedError("graft reads files only with newline=None, '' or '\\n'")
    encoding, errors = "utf-8" if encoding is None else encoding, "strict" if errors is None else errors
    line_ends = "translated" if newline is None else "any" if newline == "" else "plain"
    stream = __op.file.open(file, mode, line_ends, len("\xe9".encode(encoding, "ignore")) > 1)
    return _file(stream, file, mode, encoding, errors, "" if newline is None else newline, buffering)


def _standard_input():
    cell = __op.py.global_cell(name="standard input")
    if not __op.is_set(cell):
        __op.store(cell, open("/dev/stdin", newline="\n"))
    return __op.load(cell)


def input(prompt="", /):
    print(prompt, end="")
    line = _standard_input().readline()
    if line == "":
        raise EOFError("EOF when reading a line")
    return line.removesuffix("\n")


def _file(stream, name, mode, encoding, errors, newline, buffering):
    names = "_stream name mode _encoding _errors _newline _buffering"
    return __op.py.instance(_File, stream, name, mode, encoding, errors, newline, buffering, attributes=names)


def _read_from(file, size, line):
    if file._encoding is None and file.closed:
        raise ValueError("readline of closed file" if line else "read of closed file")
    data = _wrap_bytes(__op.file.read(file._stream, -1 if size is None else __op.np.index(size), line=line))
    if file._encoding is None:
        return data
    if ahead := __op.file.look_ahead(file._stream):
        _wrap_bytes(ahead).decode(file._encoding, file._errors)
    return data.decode(file._encoding, file._errors)


class _File:
    def __new__(cls, *_):
        return __op.py.refuse("the class of a file cannot be called", "use open()")

    def __enter__(self):
        if self.closed:
            raise ValueError("I/O operation on closed file.")
        if self._buffering < 2:
            __op.file.hold(self._stream)
        return self

    def __exit__(self, *_):
        self.close()

    def __iter__(self):
        while line := self.readline():
            yield line

    def __next__(self):
        if line := self.readline():
            return line
        raise StopIteration

    @property
    def closed(self):
        return __op.file.is_closed(self._stream)

    def close(self):
        __op.file.close(self._stream)

    def flush(self):
        __op.file.flush(self._stream)

    def read(self, size=-1, /):
        return _read_from(self, size, False)

    def readline(self, size=-1, /):
        return _read_from(self, size, True)

    def readlines(self, hint=-1, /):
        lines, total = [], 0
        while line := self.readline():
            lines.append(line)
            total += len(line)
            if hint is not None and 0 < hint < total:
                break
        return lines

    def write(self, data, /):
        if self._encoding is None:
            if self.closed:
                raise ValueError("write to closed file")
            __op.file.write(self._stream, _raw(data))
            if self._buffering == 0:
                self.flush()
        elif not isinstance(data, str):
            raise TypeError(f"write() argument must be str, not {'None' if data is None else _name_of_type(data)}")
        else:
            written = data.replace("\n", self._newline) if self._newline else data
            __op.file.write(self._stream, _raw(written.encode(self._encoding, self._errors)))
            if self._buffering == 1 and ("\n" in data or "\r" in data):
                self.flush()
        return len(data)

    def writelines(self, lines, /):
        for line in lines:
            self.write(line)

    def seek(self, offset, whence=0, /):
        if self._encoding is not None and whence != 0 and offset != 0:
            raise OSError("a text file can only seek from its start")
        return __op.file.seek(self._stream, __op.np.index(offset), __op.np.index(whence))

    def tell(self):
        if self._encoding is not None:
            self.flush()
        return self.seek(0, 1)

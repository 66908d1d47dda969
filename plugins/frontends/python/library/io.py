"""The io module's text and bytes in memory."""

UnsupportedOperation = __op.tuple(name="exception UnsupportedOperation")


class StringIO(object):
    def __init__(self, initial_value=""):
        self._text, self._position, self.closed = initial_value or "", 0, False

    __enter__ = __iter__ = lambda self: self
    __exit__ = lambda self, *_: self.close()
    flush = lambda self: None
    readlines = lambda self: list(self)

    def __next__(self):
        if line := self.readline():
            return line
        raise StopIteration

    def close(self):
        self.closed = True

    def getvalue(self):
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._text

    def tell(self):
        return self.seek(0, 1)

    def seek(self, position, whence=0, /):
        end = len(self.getvalue())
        if position < 0 and whence == 0:
            raise ValueError(f"Negative seek position {position}")
        if position != 0 and whence != 0:
            raise OSError("Can't do nonzero cur-relative seeks")
        self._position = position if whence == 0 else self._position if whence == 1 else end
        return self._position

    def read(self, size=-1, /):
        taken = self.getvalue()[self._position : None if size is None or size < 0 else self._position + size]
        self._position += len(taken)
        return taken

    def readline(self):
        end = self.getvalue().find("\n", self._position)
        return self.read(-1 if end < 0 else end + 1 - self._position)

    def write(self, text, /):
        if not isinstance(text, str):
            raise TypeError(f"string argument expected, got '{type(text).__name__}'")
        if self._position == len(self.getvalue()):
            self._text += text
        elif text:
            self._text = (
                self._text[: self._position].ljust(self._position, "\0")
                + text
                + self._text[self._position + len(text) :]
            )
        self._position += len(text)
        return len(text)

    def writelines(self, lines, /):
        for line in lines:
            self.write(line)


class BytesIO(object):
    """Each byte is one character of a StringIO."""

    def __init__(self, initial_bytes=b""):
        self._text = StringIO(bytes(initial_bytes).decode("latin-1"))

    closed = property(lambda self: self._text.closed)
    __enter__ = __iter__ = lambda self: self
    __exit__ = close = lambda self, *_: self._text.close()
    __next__ = lambda self: next(self._text).encode("latin-1")
    flush = lambda self: None
    getvalue = lambda self: self._text.getvalue().encode("latin-1")
    read = lambda self, size=-1, /: self._text.read(size).encode("latin-1")
    readline = lambda self: self._text.readline().encode("latin-1")
    readlines = lambda self: list(self)
    tell = lambda self: self._text.tell()
    write = lambda self, data, /: self._text.write(data.decode("latin-1"))

    def seek(self, position, whence=0, /):
        return self._text.seek(position if whence == 0 else max(self._text.seek(0, whence) + position, 0))

"""np.nditer over arrays, one element at a time."""


def _require_row_major_order(a, order):
    if order != "C" and order != "K":
        __op.py.refuse("np.nditer takes only the orders 'C' and 'K'", "transpose the array first")
    if order == "K" and a.ndim > 0:
        steps = array(a.strides)[array(a.shape) > 1]
        if any(steps < 0) or any(steps[1:] > steps[:-1]):
            raise NotImplementedError("graft's np.nditer does not follow this memory order; pass order='C'")


class nditer:
    def __init__(self, op, flags=(), op_flags=None, *, order="K"):
        for flag in flags:
            if flag != "multi_index" and flag != "c_index" and flag != "zerosize_ok" and flag != "refs_ok":
                raise NotImplementedError(f"graft's np.nditer lacks the flag {flag!r}")
        given = tuple(asarray(one) for one in op) if _is_sequence(op) else (asarray(op),)
        for one in given:
            _require_row_major_order(one, order)
        self.operands, self.shape = given, broadcast_shapes(*tuple(one.shape for one in given))
        self.itersize, self.iterindex, self._has_started = _product_of(self.shape), 0, False
        if self.itersize == 0 and "zerosize_ok" not in flags:
            raise ValueError("Iteration of zero-sized operands is not enabled")

    finished = property(lambda self: self.iterindex >= self.itersize)
    index = property(lambda self: self.iterindex)
    multi_index = property(lambda self: _unraveled(self._position(), self.shape))
    value = property(lambda self: self[0] if len(self.operands) == 1 else tuple(self._view(a) for a in self.operands))
    __enter__ = __iter__ = lambda self: self
    __exit__ = close = lambda self, *_: None
    __getitem__ = lambda self, operand: self._view(self.operands[operand])

    def __setitem__(self, operand, value):
        self[operand][...] = value

    def _position(self):
        if self.finished:
            raise ValueError("Iterator is past the end")
        return self.iterindex

    def _view(self, a):
        places = self.multi_index[len(self.shape) - a.ndim :]
        return a[tuple(place % extent for place, extent in zip(places, a.shape)) + (...,)]

    def iternext(self):
        self.iterindex = _smaller(self.iterindex + 1, self.itersize)
        return not self.finished

    def reset(self):
        self.iterindex, self._has_started = 0, False

    def __next__(self):
        if self.finished or (self._has_started and not self.iternext()):
            raise StopIteration
        self._has_started = True
        return self.value

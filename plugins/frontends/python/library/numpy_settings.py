"""NumPy's version and its handling of floating-point errors, which graft does not detect."""

__version__ = "2.4.0"


def _error_modes():
    cell = __op.py.global_cell(name="modes of floating-point errors")
    return __op.load(cell) if __op.is_set(cell) else ("warn", "warn", "ignore", "warn")


def geterr():
    modes = _error_modes()
    return {"divide": modes[0], "over": modes[1], "under": modes[2], "invalid": modes[3]}


def seterr(all=None, divide=None, over=None, under=None, invalid=None):
    earlier, given = geterr(), tuple(all if mode is None else mode for mode in (divide, over, under, invalid))
    for mode in given:
        if mode is not None and mode != "ignore" and mode != "warn":
            raise NotImplementedError("graft does not detect floating-point errors; test the result with np.isfinite")
    modes = tuple(usual if mode is None else mode for mode, usual in zip(given, _error_modes()))
    __op.store(__op.py.global_cell(name="modes of floating-point errors"), modes)
    return earlier

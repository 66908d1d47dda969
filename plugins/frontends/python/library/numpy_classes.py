"""NumPy's classes. They serve only for issubdtype and isinstance, which knows them by their names."""


def _not_constructible():
    return __op.py.refuse("this NumPy class can only be used with isinstance", "make arrays with np.array or np.zeros")


def ndarray(*_, **__):
    return _not_constructible()


generic = lambda *_: _not_constructible()
number = lambda *_: _not_constructible()
inexact = lambda *_: _not_constructible()
floating = lambda *_: _not_constructible()
integer = lambda *_: _not_constructible()
signedinteger = lambda *_: _not_constructible()
unsignedinteger = lambda *_: _not_constructible()


def issubdtype(arg1, arg2):
    for abstract in (generic, number, inexact, floating, integer, signedinteger, unsignedinteger):
        if arg2 is abstract:
            return isinstance(dtype(arg1).type(0), abstract)
    return dtype(arg1) == dtype(arg2)

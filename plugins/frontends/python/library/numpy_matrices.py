"""np.matrix: an object that holds an array of rank 2, and multiplies as a matrix."""

_GIVES_MATRIX = (
    " abs absolute add around ceil clip conj cos divide dot exp floor log matmul maximum minimum multiply ones_like power"
    " round sin sqrt square subtract tanh transpose zeros_like _inverse _matrix_power _method_dot _pinv _solve "
)
_IGNORES_MATRIX = (
    " all allclose any argmax argmin array array_equal asarray copy diag max mean min ndim shape size sum _determinant"
    " _eigvals _matrix_rank _norm "
)
_REDUCES_MATRIX = " all any argmax argmin max mean min sum "

_unwrapped = lambda x: x.A if isinstance(x, matrix) else x
_as_matrix = lambda x: matrix(x, copy=False) if isinstance(x, ndarray) else x


def _call_with_matrix(function, name, arguments):
    """Stands for the call of one of NumPy's functions that has a matrix among its arguments."""
    word = " " + name + " "
    has_matrix = True in tuple(isinstance(argument, matrix) for argument in arguments)
    if not has_matrix or (word not in _GIVES_MATRIX and word not in _IGNORES_MATRIX):
        __op.py.refuse("this function of NumPy does not take a matrix", "pass np.asarray of it")
    found = __op.np.call(function, *tuple(_unwrapped(argument) for argument in arguments))
    if word in _REDUCES_MATRIX and arguments[1] is not None:
        return _as_matrix(found.reshape(-1, 1) if arguments[1] % 2 == 1 else found)
    gives_matrix = word in _GIVES_MATRIX and (name != "_solve" or isinstance(arguments[1], matrix))
    return _as_matrix(found) if gives_matrix else found


def _on_elements(symbol):
    return lambda self, other: _as_matrix(__op.py.binary(self.A, _unwrapped(other), operator=symbol))


def _on_elements_reflected(symbol):
    return lambda self, other: _as_matrix(__op.py.binary(_unwrapped(other), self.A, operator=symbol))


def _on_elements_in_place(symbol):
    def update(self, other):
        __op.py.inplace(self.A, _unwrapped(other), operator=symbol)
        return self

    return update


class matrix:
    def __init__(self, data, dtype=None, copy=True):
        if isinstance(data, str):
            __op.py.refuse("a matrix cannot be made from text", "pass a list of rows")
        given = array(_unwrapped(data), dtype) if copy else asarray(_unwrapped(data), dtype)
        if given.ndim > 2:
            raise ValueError("matrix must be 2-dimensional")
        self.A = atleast_2d(given)

    A1 = property(lambda self: self.A.ravel())
    T = property(lambda self: _as_matrix(self.A.T))
    H = property(lambda self: _as_matrix(conj(self.A.T)))
    I = property(lambda self: _as_matrix(_inverse(self.A) if self.shape[0] == self.shape[1] else linalg.pinv(self.A)))
    shape = property(lambda self: self.A.shape)
    size = property(lambda self: self.A.size)
    dtype = property(lambda self: self.A.dtype)
    ndim = 2
    transpose = getT = lambda self: self.T
    getA = lambda self: self.A
    getI = lambda self: self.I
    copy = lambda self: matrix(self.A.copy())
    dot = lambda self, other: dot(self, other)
    flatten = lambda self: _as_matrix(self.A.flatten())
    reshape = lambda self, *sizes: _as_matrix(self.A.reshape(*sizes))
    item = lambda self, *index: self.A.item(*index)
    tolist = lambda self: self.A.tolist()
    sum = lambda self, axis=None: sum(self, axis)
    mean = lambda self, axis=None: mean(self, axis)
    max = lambda self, axis=None: max(self, axis)
    min = lambda self, axis=None: min(self, axis)
    __len__ = lambda self: len(self.A)
    __iter__ = lambda self: map(_as_matrix, self.A)
    __bool__ = lambda self: __op.np.truth(self.A)
    __neg__ = lambda self: _as_matrix(-self.A)
    __abs__ = lambda self: _as_matrix(absolute(self.A))
    __str__ = lambda self: str(self.A)
    __add__ = _on_elements("+")
    __sub__ = _on_elements("-")
    __truediv__ = _on_elements("/")
    __matmul__ = _on_elements("@")
    __eq__ = _on_elements("==")
    __ne__ = _on_elements("!=")
    __lt__ = _on_elements("<")
    __le__ = _on_elements("<=")
    __gt__ = _on_elements(">")
    __ge__ = _on_elements(">=")
    __radd__ = _on_elements_reflected("+")
    __rsub__ = _on_elements_reflected("-")
    __rtruediv__ = _on_elements_reflected("/")
    __rmatmul__ = _on_elements_reflected("@")
    __iadd__ = _on_elements_in_place("+")
    __isub__ = _on_elements_in_place("-")
    __itruediv__ = _on_elements_in_place("/")
    __mul__ = lambda self, other: _as_matrix(dot(self.A, other if isscalar(other) else asmatrix(other).A))
    __rmul__ = lambda self, other: _as_matrix(dot(other, self.A))
    __pow__ = lambda self, count: _as_matrix(linalg.matrix_power(self.A, count))
    __repr__ = lambda self: __op.py.refuse("the repr of a matrix is not supported", "print it by itself, or use .A")

    def __imul__(self, other):
        self.A[...] = (self * other).A
        return self

    def __getitem__(self, index):
        found = self.A[tuple(_unwrapped(part) for part in index) if isinstance(index, tuple) else _unwrapped(index)]
        is_column = isinstance(index, tuple) and len(index) > 1 and isscalar(index[1])
        return _as_matrix(found[:, None] if is_column and found.ndim == 1 else found)

    def __setitem__(self, index, value):
        is_column = isinstance(index, tuple) and isinstance(index[0], slice) and isscalar(index[1])
        (self.A[index][:, None] if is_column else self.A)[... if is_column else _unwrapped(index)] = _unwrapped(value)


def asmatrix(data, dtype=None):
    return matrix(data, dtype, False)

"""The operator module."""

add = lambda a, b, /: a + b
sub = lambda a, b, /: __op.py.binary(a, b, operator="-")
mul = lambda a, b, /: a * b
matmul = lambda a, b, /: __op.py.binary(a, b, operator="@")
truediv = lambda a, b, /: __op.py.binary(a, b, operator="/")
floordiv = lambda a, b, /: __op.py.binary(a, b, operator="//")
mod = lambda a, b, /: a % b
pow = lambda a, b, /: __op.py.binary(a, b, operator="**")
neg = lambda a, /: __op.py.unary(a, operator="-")
eq = lambda a, b, /: a == b
ne = lambda a, b, /: a != b
lt = lambda a, b, /: a < b
le = lambda a, b, /: a <= b
gt = lambda a, b, /: a > b
ge = lambda a, b, /: a >= b
index = lambda a, /: __op.np.index(a)


def itemgetter(position, /):
    return lambda container: container[position]

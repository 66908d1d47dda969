"""The operator module."""

import builtins

add = concat = lambda a, b, /: a + b
sub = lambda a, b, /: a - b
mul = lambda a, b, /: a * b
matmul = lambda a, b, /: a @ b
truediv = lambda a, b, /: a / b
floordiv = lambda a, b, /: a // b
mod = lambda a, b, /: a % b
pow = lambda a, b, /: a**b
lshift = lambda a, b, /: a << b
rshift = lambda a, b, /: a >> b
and_ = lambda a, b, /: a & b
or_ = lambda a, b, /: a | b
xor = lambda a, b, /: a ^ b

iadd = iconcat = lambda a, b, /: __op.py.inplace(a, b, operator="+")
isub = lambda a, b, /: __op.py.inplace(a, b, operator="-")
imul = lambda a, b, /: __op.py.inplace(a, b, operator="*")
imatmul = lambda a, b, /: __op.py.inplace(a, b, operator="@")
itruediv = lambda a, b, /: __op.py.inplace(a, b, operator="/")
ifloordiv = lambda a, b, /: __op.py.inplace(a, b, operator="//")
imod = lambda a, b, /: __op.py.inplace(a, b, operator="%")
ipow = lambda a, b, /: __op.py.inplace(a, b, operator="**")
ilshift = lambda a, b, /: __op.py.inplace(a, b, operator="<<")
irshift = lambda a, b, /: __op.py.inplace(a, b, operator=">>")
iand = lambda a, b, /: __op.py.inplace(a, b, operator="&")
ior = lambda a, b, /: __op.py.inplace(a, b, operator="|")
ixor = lambda a, b, /: __op.py.inplace(a, b, operator="^")

neg = lambda a, /: -a
pos = lambda a, /: +a
invert = inv = lambda a, /: ~a
abs = lambda a, /: builtins.abs(a)
index = lambda a, /: _any_int(a)
not_ = lambda a, /: not a
truth = lambda a, /: bool(a)

eq = lambda a, b, /: a == b
ne = lambda a, b, /: a != b
lt = lambda a, b, /: a < b
le = lambda a, b, /: a <= b
gt = lambda a, b, /: a > b
ge = lambda a, b, /: a >= b
is_ = lambda a, b, /: __op.py.same(a, b)
is_not = lambda a, b, /: not is_(a, b)

contains = lambda a, b, /: b in a
countOf = lambda a, b, /: list(a).count(b)
indexOf = lambda a, b, /: list(a).index(b)
getitem = lambda a, b, /: a[b]
call = lambda function, /, *arguments, **keywords: function(*arguments, **keywords)


def setitem(a, b, c, /):
    a[b] = c


def delitem(a, b, /):
    del a[b]


def itemgetter(position, /, *others):
    if len(others) == 0:
        return lambda container: container[position]
    return lambda container: tuple(container[each] for each in (position, *others))


def attrgetter(path, /, *others):
    if len(others) == 0:
        return lambda value: _follow(value, path)
    return lambda value: tuple(_follow(value, each) for each in (path, *others))


def _follow(value, path):
    for name in tuple(path.split(".")) if "." in path else (path,):
        value = getattr(value, name)
    return value


def methodcaller(name, /, *arguments, **keywords):
    return lambda value: getattr(value, name)(*arguments, **keywords)


def length_hint(obj, default=0, /):
    if __op.py.is_kind(obj, kind="iterator"):
        __op.py.refuse("graft does not know how much an iterator has left", "make a list of it first")
    return (
        len(obj) if hasattr(obj, "__len__") else obj.__length_hint__() if hasattr(obj, "__length_hint__") else default
    )

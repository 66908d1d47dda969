"""The base classes that keep their contents in the attribute `data`."""

_contents_of = lambda value: value.data if isinstance(value, (UserDict, UserList)) else value


class UserDict(builtinbases.MutableMapping):
    def __init__(self, source=None, /, **named):
        self.data = dict.fromkeys(())
        self.update(() if source is None else source, **named)

    __len__ = lambda self: len(self.data)
    __iter__ = lambda self: __op.py.iter(self.data)
    __contains__ = lambda self, key: key in self.data
    __repr__ = lambda self: repr(self.data)

    def __getitem__(self, key):
        if __op.py.defines(self, name="__missing__") and key not in self.data:
            return self.__missing__(key)
        return self.data[key]

    def __setitem__(self, key, item):
        self.data[key] = item

    def __delitem__(self, key):
        del self.data[key]


class UserList(builtinbases.MutableSequence):
    def __init__(self, initlist=None):
        self.data = [] if initlist is None else list(_contents_of(initlist))

    __len__ = lambda self: len(self.data)
    __contains__ = lambda self, item: item in self.data
    __repr__ = lambda self: repr(self.data)
    __eq__ = lambda self, other: self.data == _contents_of(other)
    __lt__ = lambda self, other: self.data < _contents_of(other)
    __le__ = lambda self, other: self.data <= _contents_of(other)
    __gt__ = lambda self, other: self.data > _contents_of(other)
    __ge__ = lambda self, other: self.data >= _contents_of(other)
    __add__ = lambda self, other: type(self)(self.data + list(_contents_of(other)))
    __radd__ = lambda self, other: type(self)(list(_contents_of(other)) + self.data)
    __mul__ = __rmul__ = lambda self, n: type(self)(self.data * n)
    __getitem__ = lambda self, i: type(self)(self.data[i]) if isinstance(i, slice) else self.data[i]
    append = lambda self, item: self.data.append(item)
    insert = lambda self, i, item: self.data.insert(i, item)
    pop = lambda self, i=-1: self.data.pop(i)
    remove = lambda self, item: self.data.remove(item)
    clear = lambda self: self.data.clear()
    copy = lambda self: type(self)(self)
    count = lambda self, item: self.data.count(item)
    index = lambda self, item, *bounds: self.data.index(item, *bounds)
    reverse = lambda self: self.data.reverse()
    sort = lambda self, **options: self.data.sort(**options)
    extend = lambda self, other: self.data.extend(_contents_of(other))

    def __iadd__(self, other):
        self.data.extend(_contents_of(other))
        return self

    def __setitem__(self, i, item):
        self.data[i] = item

    def __delitem__(self, i):
        del self.data[i]

"""A program that shows its progress with tqdm runs without the bar, which would go to standard error."""

import builtins


def _has_length(value):
    return __op.py.defines(value, name="__len__") or (
        not __op.py.is_kind(value, kind="object") and hasattr(value, "__len__")
    )


class tqdm(object):
    def __init__(self, iterable=None, desc=None, total=None, *_, initial=0, **__):
        self.iterable, self.desc, self.n = iterable, desc or "", initial
        self.total = len(iterable) if total is None and _has_length(iterable) else total

    __iter__ = lambda self: __op.py.iter(self.iterable)
    __len__ = lambda self: self.total if self.iterable is None else len(self.iterable)
    __enter__ = lambda self: self
    __exit__ = close = clear = refresh = set_postfix = set_postfix_str = lambda self, *_, **__: None
    set_description = set_description_str = lambda self, desc=None, refresh=True: None

    def update(self, n=1):
        self.n += n

    @staticmethod
    def write(s, file=None, end="\n"):
        print(s, file=file, end=end)


def trange(*bounds, **options):
    return tqdm(builtins.range(*bounds), **options)


_tqdm = tqdm
_trange = trange


class auto:
    tqdm = _tqdm
    trange = _trange

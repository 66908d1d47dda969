"""The collections module."""


def namedtuple(typename, field_names, *, defaults=None):
    return __op.py.namedtuple(typename, field_names, () if defaults is None else tuple(defaults))

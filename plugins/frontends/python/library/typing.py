"""The names of the typing module that matter at run time. The front end knows NamedTuple, and ignores all others."""

TYPE_CHECKING = False


def TypeVar(name, *constraints, **options):
    return __op.tuple(name="module typing")


def cast(kind, value):
    return value

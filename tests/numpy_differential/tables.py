"""The entries of the tables. Each file calls_*.py has a list CALLS of them.

call("np.sum ndarray.sum", Rules(SUMMED), a=operand(), axis=axes("a"), keepdims=flag, out=output)
code("{a} + {b}", a=operand(), b=partner("a"))
"""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from comparison import ROUNDED, Closeness
from generators import Generator
from signatures import repeated_names, signatures

# The beginnings of the names whose parameters the tables need not cover. These have a state, give no array, or have a
# result that NumPy leaves open, and the programs in tests/programs and tests/files test them.
IN_PROGRAMS = (
    "np.random.",
    "np.load",
    "np.save",
    "np.testing.",
    "np.genfromtxt",
    "np.frombuffer",
    "np.fromfile",
    "ndarray.tofile",
    "np.nditer",
    "np.matrix",
    "np.asmatrix",
    "np.seterr",
    "np.geterr",
    "np.complex64.",
    "np.complex128.",
    "np.csingle.",
    "np.cdouble.",
    "np.printoptions",
    "np.set_printoptions",
    "np.vectorize",
    "np.partition",
    "np.argpartition",
    "ndarray.partition",
    "ndarray.argpartition",
    "np.shares_memory",
    "np.may_share_memory",
    "np.lib.stride_tricks.as_strided",
)


@dataclass(frozen=True)
class Rules:
    closeness: Closeness = ROUNDED
    # What to return in place of the result `{}`, such as "str({})" for a dtype or "list({})" for an iterator.
    observe: str = "{}"
    # Whether NumPy leaves the result open for these arguments, as for a cast of NaN to an integer.
    is_open: Callable[[dict[str, Any]], bool] = lambda arguments: False
    # Words of a refusal that may pass, with an expression that NumPy computes and graft must refuse with them.
    refusals: dict[str, str] = field(default_factory=dict)
    # How many programs it gets, relative to --count.
    weight: float = 1.0


@dataclass(frozen=True)
class Entry:
    name: str
    generators: dict[str, Generator]
    rules: Rules
    template: str = ""
    covers: tuple[str, ...] = ()
    table: str = ""


def call(names: str, rules: Rules | None = None, /, **generators: Generator) -> list[Entry]:
    """Calls of the library's functions, which are separated by spaces and named as in signatures.py.

    There is a generator for each parameter, by its name in the library, and they are drawn in the order given. That of
    a starred parameter gives a tuple. The first parameter of a method is its object. Optional parameters are often left
    out, and each argument goes by position or by keyword as the library's signature allows.
    """
    return [Entry(name, generators, rules or Rules()) for name in names.split()]


def code(template: str, rules: Rules | None = None, covers: str = "", /, **generators: Generator) -> list[Entry]:
    """Any code, with `{name}` for each argument. Its last line is the result; `covers` names the functions it tests."""
    return [Entry(template.replace("\n", "; "), generators, rules or Rules(), template, tuple(covers.split()))]


def load_entries() -> list[Entry]:
    return [
        replace(entry, table=path.stem.removeprefix("calls_"))
        for path in sorted(Path(__file__).parent.glob("calls_*.py"))
        for group in importlib.import_module(path.stem).CALLS
        for entry in group
    ]


def gaps(entries: list[Entry]) -> Iterator[str]:
    """What the library has and the tables lack, and the reverse."""
    yield from (f"the library defines {name} twice" for name in repeated_names())
    covered = {name for entry in entries for name in entry.covers}
    drawn: dict[str, set[str]] = {}
    for entry in entries:
        if not entry.template:
            drawn.setdefault(entry.name, set()).update(entry.generators)
    for name in sorted((covered | set(drawn)) - set(signatures())):
        yield f"{name} is not in the library"
    for name, parameters in signatures().items():
        names = {parameter.name for parameter in parameters}
        if name in drawn:
            yield from (f"{name} has no generator for '{missing}'" for missing in sorted(names - drawn[name]))
            yield from (f"{name} has no parameter '{surplus}'" for surplus in sorted(drawn[name] - names))
        elif name.startswith(IN_PROGRAMS):
            continue
        elif name not in covered or any(parameter.is_optional for parameter in parameters):
            yield f"{name} has no entry"

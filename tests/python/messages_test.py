"""The text of a caught error is CPython's, or else it cannot be read. messages.txt has the statements."""

import re
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any

import graft
import numpy as np

#: Each has a value and a type. A statement is run with them as constants, and again as run-time values.
VARIABLES = {
    "zero": ("0", "int"),
    "five": ("5", "int"),
    "minus": ("-1", "int"),
    "nought": ("0.0", "float"),
    "half": ("0.5", "float"),
    "infinity": ("1e999", "float"),
    "word": ("'abc'", "str"),
    "empty": ("''", "str"),
    "items": ("[1, 2, 3]", "list<int>"),
    "no_items": ("[]", "list<int>"),
    "pair": ("(1, 2)", "(int, int)"),
    "table": ("{'a': 1}", "{a: int}"),
    "members": ("{1, 2}", ""),
    "vector": ("np.arange(3.0)", "f64[?]"),
    "longer": ("np.arange(4.0)", "f64[?]"),
    "no_elements": ("np.zeros(0)", "f64[?]"),
    "counts": ("np.arange(3)", "i64[?]"),
    "matrix": ("np.ones((2, 3))", "f64[?,?]"),
}
DEFINITIONS = {
    "np": "import numpy as np",
    "function": "def function(a, b, c=0):\n    pass",
    "Point": "class Point:\n    def __init__(self, x):\n        self.x = x\n"
    "    size = property(lambda self: 1)\n    def method(self):\n        pass",
    "Pair": "import collections\nPair = collections.namedtuple('Pair', 'a b')",
    "Record": "import dataclasses\n@dataclasses.dataclass(frozen=True)\nclass Record:\n    a: int",
    "Colour": "import enum\nclass Colour(enum.Enum):\n    RED = 1",
}
MODULES = "bisect cmath collections fractions functools heapq itertools json math os random re statistics struct"
WITHHELD = "withheld"


def program_for(statement: str, passes_values: bool) -> tuple[str, dict[str, str]]:
    """Its source, and the types of its parameters."""
    names = dict.fromkeys(re.findall(r"\w+", statement))
    used = {name: VARIABLES[name] for name in names if name in VARIABLES}
    types = {name: kind for name, (_, kind) in used.items() if passes_values and kind}
    lines = [f"import {name}" for name in MODULES.split() if name in names]
    lines += [text for name, text in DEFINITIONS.items() if name in names or name == "np"]
    lines += [f"def main({', '.join(types)}):"]
    lines += [f"    {name} = {value}" for name, (value, _) in used.items() if name not in types]
    lines += ["    try:", f"        {statement}", "    except (Exception, TypeError) as error:"]
    return "\n".join([*lines, "        return str(error)", "    return 'passed'", ""]), types


def values_for(types: dict[str, str]) -> list[Any]:
    return [eval(VARIABLES[name][0], {"np": np}) for name in types]


def in_python(source: str, types: dict[str, str]) -> Any:
    scope: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore"):
        exec(source, scope)
        return scope["main"](*values_for(types))


def in_graft(source: str, types: dict[str, str]) -> Any:
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        file.write(source)
        file.flush()
        try:
            return graft.load(file.name, types=types, pipeline="reference")(*values_for(types))
        except (graft.CompileError, NotImplementedError) as error:
            return f"{WITHHELD}: {error}"


class Messages(unittest.TestCase):
    def test_each_text_is_that_of_python_or_withheld(self) -> None:
        for line in Path(__file__).with_name("messages.txt").read_text(encoding="utf-8").splitlines():
            if not line or line.startswith("#"):
                continue
            with self.subTest(line):
                withheld = []
                for passes_values in (False, True):
                    program = program_for(line.removeprefix("? "), passes_values)
                    want, got = in_python(*program), in_graft(*program)
                    self.assertNotEqual(want, "passed")
                    withheld.append(got.startswith(WITHHELD))
                    if not (withheld[-1] and line.startswith("? ")):
                        self.assertEqual(got, want)
                self.assertEqual(any(withheld), line.startswith("? "), "take off the mark")

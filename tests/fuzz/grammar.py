"""What random programs are made of.

In a template, `<kind>` is any expression of that kind, `<$kind>` is a variable that is read or changed in place,
and `<=kind>` is a variable that is assigned. Integers stay small and array floats stay multiples of a quarter, so
nothing overflows or rounds, and all pipelines must print the same text.
"""

PRELUDE = """\
import functools
from collections import namedtuple

import numpy as np

Pair = namedtuple("Pair", ["number", "vector"])
calls = 0
shared = np.arange(4)


class Box:
    def __init__(self, number, vector):
        self.number = number
        self.vector = vector

    def add(self, amount):
        self.number = (self.number + amount) % 97
        self.vector[amount % 4] = self.number
        return self.number


def loud(value):
    global calls
    calls += 1
    print("loud", calls, value)
    return value


def poke(vector, value):
    vector[value % 4] = value % 97
    return value


def apply(function, value):
    return function(value)

"""

PARAMETERS = {"n": "int", "m": "int", "t": "number", "flag": "bool"}

# Expressions that need no variable and nest no further than a vector.
LEAVES = {
    "int": ["0", "1", "2", "3", "7", "-1", "-5", "40", "calls"],
    "bool": ["True", "False"],
    "number": ["0", "1", "0.5", "-2.25", "0.1"],
    "optional": ["None", "3"],
    "word": ['"a"', '"b"'],
    "vector": ["np.arange(4)", "np.array([3, -1, 4, 1])", "np.zeros(4, dtype=np.int64)", "shared"],
    "reals": ["np.ones(4)", "(np.arange(4) * 0.25)"],
    "matrix": ["np.arange(16).reshape(4, 4)", "np.eye(4, dtype=np.int64)"],
    "run": ["np.arange(3)", "np.zeros(0, dtype=np.int64)"],
    "list": ["[1, 2]", "[5]", "[]"],
    "vectors": ["[np.arange(4)]", "[shared, np.ones(4, dtype=np.int64)]"],
    "pair": ["Pair(1, np.arange(4))"],
    "box": ["Box(2, np.arange(4))"],
    "table": ['{"number": 0, "vector": np.arange(4)}'],
    "function": ["abs", "loud", "(lambda x: x % 5)"],
}

EXPRESSIONS = {
    "int": [
        "(<int> + <int>) % 101",
        "(<int> - <int>) // 2",
        "(<int> * <int> % 97 - 40)",
        "(<int> // (<int> % 3 + 1))",
        "(<int> % -7)",
        "(<int> ^ <int>)",
        "-(<int>)",
        "min(<int>, <int>)",
        "(<int> if <bool> else <int>)",
        "(<int> or <int>)",
        "(<optional> or 0)",
        "int(<bool>)",
        "round(<number>)",
        "int(<vector>[<int> % 4])",
        "int(<matrix>[<int> % 4, -1])",
        "int(<matrix>[<int> % 4][<int> % 4])",
        "int(<vector>.sum() % 97)",
        "int(<vector>.argmax())",
        "int(<vector> @ <vector> % 97)",
        "int(<run>.sum() % 97)",
        "len(<run>)",
        "len(<list>)",
        "sum(<list>) % 97",
        "sum(<int> + e for e in <list>[:3]) % 97",
        "(<int>, <int>, <int>)[<int> % 3]",
        "<pair>.number",
        "<box>.number",
        "<box>.add(<int>)",
        '<table>["number"]',
        "<function>(<int>)",
        "apply(<function>, <int>)",
        "loud(<int>)",
        "poke(<vector>, <int>)",
    ],
    "bool": [
        "(<int> < <int>)",
        "(<int> % 2 == 0)",
        "(<int> <= <int> < <int>)",
        "(<number> >= <number>)",
        "(<bool> and <bool>)",
        "(<bool> or <bool>)",
        "(not <bool>)",
        "(<optional> is None)",
        "(<int> in <list>)",
        "(<word> == <word>)",
        "isinstance(<number>, int)",
        "bool((<vector> > <int>).any())",
    ],
    "number": [
        "<int>",
        "(<number> + <number>) % 64",
        "(<number> * <number> % 32 - 9)",
        "(<number> / 3)",
        "(<number> // 0.75 % 50)",
        "max(<number>, <number>)",
        "(<number> if <bool> else <number>)",
        "float(<reals>[<int> % 4])",
        "float(<reals>.sum())",
    ],
    "optional": ["<int>", "(<int> if <bool> else None)"],
    "word": ["(<word> if <bool> else <word>)"],
    "vector": [
        "((<vector> + <vector>) % 97)",
        "(<vector> * <int> % 97)",
        "(<vector> // <vector>)",
        "np.maximum(<vector>, <int>)",
        "np.where(<vector> > <vector>, <vector>, <int>)",
        "np.array([<int>, <int>, 2, <int>])",
        "np.full(4, <int>)",
        "<vector>.copy()",
        "<vector>[::-1]",
        "<vector>[<vector> % 4]",
        "np.sort(<vector>)",
        "np.roll(<vector>, <int>)",
        "(<vector>.cumsum() % 97)",
        "<matrix>[<int> % 4]",
        "<matrix>[:, <int> % 4]",
        "<matrix>.max(axis=<int> % 2)",
        "(<matrix>.sum(axis=0) % 97)",
        "(<matrix> @ <vector> % 97)",
        "<reals>.astype(np.int64)",
        "(<vector> if <bool> else <vector>)",
        "<vectors>[-1]",
        "<pair>.vector",
        "<box>.vector",
        '<table>["vector"]',
    ],
    "reals": [
        "(<vector> * 0.25 % 16)",
        "((<reals> - <reals>) % 16)",
        "(np.floor(<reals> * <reals> + 0.5) % 16)",
        "(<matrix> @ <reals> % 16)",
        "np.minimum(<reals>, 3.5)",
        "<reals>[::-1]",
    ],
    "matrix": [
        "((<matrix> + <vector>) % 97)",
        "(<matrix> @ <matrix> % 97)",
        "(<vector>[:, None] * <vector> % 97)",
        "<matrix>.T",
        "<matrix>[::-1]",
        "<matrix>.copy()",
        "np.tril(<matrix>, <int> % 3)",
        "np.stack((<vector>, <vector>, shared, <vector>))",
    ],
    "run": [
        "<vector>[<int> % 5 :]",
        "<vector>[<vector> > <int>]",
        "<run>[:: <int> % 2 * 3 - 1]",
        "np.arange(<int> % 5)",
        "np.concatenate((<run>, <run>))[:6]",
        "(<run> * 3 % 97)",
        "np.array(<list>, dtype=np.int64)",
        "np.stack(<vectors>)[:, 1]",
    ],
    "list": [
        "[<int>, <int>]",
        "(<list> + <list>)[:5]",
        "<list>[1:]",
        "([<int>] * (<int> % 3))",
        "[(e + <int>) % 97 for e in <list>[:3] if <bool>]",
        "[int(e) for e in <run>]",
        "(<list> if <bool> else <list>)",
    ],
    "vectors": ["[<vector>, <vector>]", "[row for row in <matrix>]", "([<vector>] * (<int> % 2 + 1))"],
    "pair": ["Pair(<int>, <vector>)", "(<pair> if <bool> else <pair>)"],
    "box": ["Box(<int>, <vector>)", "(<box> if <bool> else <box>)"],
    "table": ['{"number": <int>, "vector": <vector>}'],
    "function": [
        "(lambda x: (x + <int>) % 97)",
        "functools.partial(poke, <vector>)",
        "<box>.add",
        "(<function> if <bool> else <function>)",
        "(<function>, <function>, abs)[<int> % 3]",
    ],
}

STATEMENTS = [
    "<=int> = (<$int> + <int>) % 97",
    "<=int>, <=int> = <$int>, <$int>",
    "<=int>, <=vector> = <pair>",
    "<=vector>, <=vector> = <$vector>, <$vector>",
    "<=vector> += <vector> % 3",
    "<=reals> %= 2.5",
    "<=matrix> -= <matrix> % 3",
    "<$vector>[<int> % 4] = <int>",
    "<$vector>[<int> % 4] += 1",
    "<$vector>[1:] = <vector>[:-1]",
    "<$vector>[:2] += <vector>[1:3] % 5",
    "<$vector>[<vector> > <int>] = <int>",
    "<$vector>[<vector> % 4] = <int>",
    "<$vector>.sort()",
    "<$reals>[...] = <reals>",
    "<$matrix>[<int> % 4] = <vector>",
    "<$matrix>[<int> % 4][<int> % 4] = <int>",
    "<$matrix>[:, <int> % 4] //= 2",
    "<$matrix>[...] = <matrix>",
    "<$run>[::2] = <int>",
    "<$list>.append(<int>)",
    "<$list>.reverse()",
    "<$list>.extend(<list>[:2])",
    "<$vectors>.append(<vector>)",
    "<$vectors>[0] = <vector>",
    "<$box>.number = <int>",
    "<$box>.vector = <vector>",
    '<$table>["number"] = <int>',
    '<$table>["vector"] = <vector>',
    "<function>(<int>)",
    "print(<int>, <bool>, <number>, <optional>, <word>)",
    "print(<vector>, <reals>)",
    "print(<list>, <run>)",
    "print(f'{<int>:4d} {<number>:.2f}')",
]

FAILING_STATEMENTS = [
    "<int> // (<int> % 5)",
    "<=number> = <number> / (<int> % 4)",
    "<=int> = int(<vector>[<int> % 6])",
    "<$vector>[<int> % 5] = <int>",
    "<=int> = <$list>.pop()",
    "<$list>[<int> % 2] = <int>",
    "<=run> = (<run> + <run>) % 97",
    "<run>.max()",
    "assert <bool> or <bool>, loud(<int>)",
]

# How a variable of each kind is printed; the others print as they are.
SHOWN = {"box": "{0}.number, {0}.vector", "function": "{0}(3)"}

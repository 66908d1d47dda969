"""Writes a random program of array statements for a seed: the work that is fused, vectorized and done in place.

Expressions are built for a wanted shape, whose sizes are literals or arguments. Elements are small whole numbers in
every element type, so no order of summation or fused multiply-add changes a result.
"""

import random
import re
from dataclasses import dataclass

Shape = tuple[str, ...]

PRELUDE = """\
import numpy as np


def made(shape, seed, dtype):
    count = 1
    for size in shape:
        count *= size
    positions = np.arange(count) + seed
    return (positions * positions // 3 % 7).astype(dtype).reshape(shape)


def show(x):
    flat = np.ravel(x) + 0.0
    print(x.dtype, x.shape, flat[:4], (flat * (np.arange(flat.size) % 13 + 1)).sum() + 0.0)

"""

DTYPES = {"int": ["int64", "int64", "int32", "int16", "uint8", "int8"], "real": ["float32", "float64"]}

# `<family>` has the wanted shape, `<family?>` broadcasts to it, and `same` is the wanted family.
ARITHMETIC = [
    "<same> + <same?>",
    "<same?> - <same>",
    "<same> * <same?> % 7",
    "<same> ** 2 % 7",
    "<same> + <bool?>",
    "<same> // 2",
    "-<same>",
    "abs(<same>)",
    "np.sign(<same>)",
    "np.maximum(<same>, <same?>)",
    "np.minimum(<same?>, <same>)",
    "np.clip(<same>, 1, 4)",
    "np.where(<bool?>, <same>, <same?>)",
    "np.where(<bool>, <same?>, <same?>)",
]
ELEMENTWISE = {
    "int": [
        *ARITHMETIC,
        "<int> & <int?>",
        "<int> >> 1",
        "<int> // <int?>",
        "<int> % <int?>",
        "<real>.astype(np.int32)",
        "<bool>.astype(np.uint8)",
    ],
    "real": [
        *ARITHMETIC,
        "<real> + <int?>",
        "np.floor(<int> / 3)",
        "np.ceil(<real> * 0.25)",
        "np.floor(np.sqrt(abs(<real>)))",
        "<int>.astype(np.float32)",
    ],
    "bool": [
        "<int> < <int?>",
        "<real> >= <real?>",
        "<real?> == <int>",
        "<bool> & <bool?>",
        "~<bool>",
        "<bool> ^ <bool?>",
    ],
}


@dataclass
class Variable:
    name: str
    shape: Shape
    family: str


def spelled(shape: Shape) -> str:
    return f"({''.join(f'{size}, ' for size in shape)})"


def at_axis(axis: int, component: str) -> str:
    return f"[{':, ' * axis}{component}]"


def replaced(shape: Shape, axis: int, *sizes: str) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


class ArrayGenerator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.sizes = [self.random.choice([name, name, "2", "3", "4", "8", "17"]) for name in "abc"]
        self.variables: list[Variable] = []
        self.counters = ["k"]
        self.lines = ["def main(a, b, c, k):"]

    def program(self, size: int) -> str:
        for number in range(6):
            shape = tuple(self.random.choices(self.sizes, k=self.random.choice([1, 1, 2, 2, 2, 3])))
            family = self.random.choice(["int", "real", "real"])
            self.lines.append(f"    v{number} = {self.new_array(shape, family)}")
            self.variables.append(Variable(f"v{number}", shape, family))
        self.statements(size // 2, 1)
        self.lines += [f"    show({variable.name})" for variable in self.variables]
        return "\n".join([PRELUDE, *self.lines, ""])

    # Expressions

    def new_array(self, shape: Shape, family: str) -> str:
        dtype = self.random.choice(DTYPES[family])
        return f"made({spelled(shape)}, {self.random.randrange(9)}, np.{dtype})"

    def position(self, size: str) -> str:
        return self.random.choice(["0", "-1", f"{self.random.choice(self.counters)} % ({size})"])

    def view(self, variable: Variable) -> tuple[str, Shape]:
        source, shape = variable.name, variable.shape
        while shape and self.random.random() < 0.5:
            axis = self.random.randrange(len(shape))
            shorter = replaced(shape, axis, f"{shape[axis]} - 1") if shape[axis].isalnum() else None
            ways = [
                (".T", shape[::-1]),
                (at_axis(axis, "::-1"), shape),
                (at_axis(axis, self.position(shape[axis])), replaced(shape, axis)),
                *((at_axis(axis, part), shorter) for part in ("1:", ":-1") if shorter),
            ]
            suffix, shape = self.random.choice(ways)
            source += suffix
        return source, shape

    def leaf(self, shape: Shape, family: str) -> str:
        if family == "bool":
            return f"({self.leaf(shape, self.random.choice(['int', 'real']))} > {self.random.randrange(5)})"
        for variable in self.random.choices(self.variables, k=200):
            source, found = self.view(variable)
            if found == shape and variable.family == family:
                return source
        return self.new_array(shape, family)

    def broadcastable(self, shape: Shape, family: str, depth: int) -> str:
        way = self.random.random()
        if way < 0.2 and family != "bool":
            return self.random.choice(["2", "(k % 5)"] if family == "int" else ["3.0", "float(k % 5)"])
        if way < 0.4 and shape:
            axis = self.random.randrange(len(shape))
            return f"np.expand_dims({self.expression(replaced(shape, axis), family, depth)}, {axis})"
        return self.expression(shape[self.random.randint(0, len(shape)) :] if way < 0.6 else shape, family, depth)

    def expression(self, shape: Shape, family: str, depth: int) -> str:
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf(shape, family)
        if self.random.random() < 0.2 and len(shape) < 3:
            return f"({self.reduction(shape, family, depth - 1)})"
        if self.random.random() < 0.2 and shape and family != "bool":
            return f"({self.rearrangement(shape, family, depth - 1)})"

        def operand(hole: re.Match[str]) -> str:
            build = self.broadcastable if hole[2] else self.expression
            return build(shape, family if hole[1] == "same" else hole[1], depth - 1)

        filled = re.sub(r"<(\w+)(\??)>", operand, self.random.choice(ELEMENTWISE[family]))
        return f"({filled})"

    def reduction(self, shape: Shape, family: str, depth: int) -> str:
        axis, size = self.random.randint(0, len(shape)), self.random.choice(self.sizes)
        if family != "bool" and self.random.random() < 0.3:
            left, right = (*shape[:1], size), (size, *shape[1:])
            return f"{self.expression(left, family, depth)} % 7 @ ({self.expression(right, family, depth)} % 7) % 7"
        whole = self.expression((*shape[:axis], size, *shape[axis:]), family, depth)
        if family == "bool":
            return f"{whole}.{self.random.choice(['any', 'all'])}({axis})"
        ways = ["sum", "sum", "max", "min", *(["argmax", "argmin"] if family == "int" else [])]
        # Sums of unsigned integers are uint64, which would turn into floats next to signed ones.
        return f"({whole} * np.int16(1)).{self.random.choice(ways)}({axis}) % 7"

    def rearrangement(self, shape: Shape, family: str, depth: int) -> str:
        axis = self.random.randrange(len(shape))
        if self.random.random() < 0.2:
            return f"{self.expression(shape[::-1], family, depth)}.T"
        whole = self.expression(shape, family, depth)
        return self.random.choice(
            [
                f"np.roll({whole}, {self.random.choice(self.counters)}, {axis})",
                f"np.sort({whole}, {axis})",
                f"({whole} * np.int16(1)).cumsum({axis}) % 7",
                f"{whole}.T.reshape({spelled(shape)})",
                whole + at_axis(axis, "::-1"),
                whole + at_axis(axis, f"np.arange({shape[axis]}) // 2"),
            ]
        )

    # Statements

    def store(self) -> str:
        variable = self.random.choice(self.variables)
        family = variable.family
        target, shape = self.view(variable)
        value = self.broadcastable(shape, family, self.random.randint(0, 3))
        if not shape:
            return f"show({self.expression(shape, family, 3)})"
        whole = self.expression(variable.shape, family, 3)
        small = f"np.asarray({value} % 7, {variable.name}.dtype)"
        rebind = f"{variable.name} = ({whole} % 7).astype({variable.name}.dtype)"
        return self.random.choice(
            [
                f"{target}[...] = {value} % 7",
                f"{target}[...] = {self.leaf(shape, family)}",
                f"{target}[...] += {small}; {variable.name} %= 7",
                f"{target}[{self.expression(shape, 'bool', 2)}] = {self.random.randrange(7)}",
                f"{variable.name}[{', '.join(map(self.position, variable.shape))}] = k % 7",
                f"show({self.expression(shape, family, 3)})",
                rebind,
                rebind,
            ]
        )

    def element_loop(self) -> list[str]:
        """A loop over the elements of two views, which may overlap. One in thirty runs past the end."""
        variable = self.random.choice(self.variables)
        target, shape = self.view(variable)
        if not shape:
            return [self.store()]
        axis = self.random.randrange(len(shape))
        size = shape[axis]

        def element(name: str) -> str:
            moving = self.random.choice(["e", "e", "e + 1", "e - 1", f"{size} - 2 - e", "0"])
            return f"{name}[{', '.join(replaced(tuple(map(self.position, shape)), axis, moving))}]"

        stop = f"{size} - 1" if self.random.randrange(30) else f"{size} + 1"
        turns = self.random.choice([stop, f"1, {stop}", f"{stop} - 1, 0, -1"])
        written, first, second = element("p"), element("p"), element("q")
        body = [
            f"{written} = ({first} + {second}) % 7",
            f"{written} = max({first}, {second})",
            f"{written} = {second}",
            f"if {first} < {second}: {written} = e % 7",
        ]
        return [
            f"p, q = {target}, {self.leaf(shape, variable.family)}",
            f"for e in range({turns}):",
            f"    {self.random.choice(body)}",
        ]

    def statements(self, count: int, depth: int) -> None:
        margin = "    " * depth
        for _ in range(count):
            way = self.random.random() * depth**2
            if way < 0.4:
                self.counters.append(f"i{depth}")
                self.lines.append(f"{margin}for i{depth} in range({self.random.choice(['3', 'k % 4'])}):")
                self.statements(self.random.randint(1, 3), depth + 1)
                self.counters.pop()
            elif way < 0.5:
                self.lines.append(f"{margin}if {self.expression((), 'bool', 2)}:")
                self.statements(2, depth + 1)
            elif self.random.random() < 0.2:
                self.lines += [margin + line for line in self.element_loop()]
            else:
                self.lines.append(margin + self.store())


def generate(seed: int, size: int) -> tuple[str, dict[str, object]]:
    """The source, and the arguments of its `main`."""
    generator = ArrayGenerator(seed)
    arguments: dict[str, object] = {name: generator.random.choice([1, 2, 3, 5, 9, 16, 37]) for name in "abc"}
    return generator.program(size), {**arguments, "k": generator.random.randint(1, 11)}

"""Writes a random program of control flow, closures and containers. It ends, and reads only bound variables."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import grammar

HOLE = re.compile(r"<([$=]?)(\w+)>")
DEEPEST_BLOCK = 4


@dataclass
class Scope:
    """What the statements of one block can use."""

    readable: dict[str, str] = field(default_factory=dict)  # names and their kinds
    assignable: set[str] = field(default_factory=set)
    functions: list[str] = field(default_factory=list)  # from int to int
    in_loop: bool = False
    result: str = ""


class NoSuchVariable(Exception):
    """The template needs a variable of a kind that is not in scope."""


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines: list[str] = []
        self.depth = 0
        self.names = 0
        self.scope = Scope()
        # Few kinds in a program make its variables meet more often.
        self.kinds = ["int", "vector", *self.random.sample(sorted(grammar.LEAVES), 4)]

    def program(self, size: int) -> str:
        with self.block(f"def main({', '.join(grammar.PARAMETERS)}):"):
            self.scope.readable.update(grammar.PARAMETERS)
            self.scope.assignable.update(grammar.PARAMETERS)
            for kind in self.kinds:
                self.define(kind)
            self.statements(size)
            for name, kind in self.scope.readable.items():
                self.emit(f"print({grammar.SHOWN.get(kind, '{0}').format(name)})")
            self.emit("print(calls, shared)")
        return "\n".join([grammar.PRELUDE, *self.lines, ""])

    # Expressions

    def variable(self, kind: str, assigned: bool = False) -> str:
        names = [name for name, held in self.scope.readable.items() if held == kind]
        names = [name for name in names if not assigned or name in self.scope.assignable]
        if not names:
            raise NoSuchVariable
        return self.random.choice(names)

    def expression(self, kind: str, depth: int) -> str:
        if kind in ("int", "function") and self.scope.functions and self.random.random() < 0.1:
            function = self.random.choice(self.scope.functions)
            return function if kind == "function" else f"{function}({self.expression(kind, depth - 1)})"
        if depth > 0 and self.random.random() < 0.6:
            return f"({self.fill(self.random.choice(grammar.EXPRESSIONS[kind]), depth - 1)})"
        if kind in self.scope.readable.values() and self.random.random() < 0.8:
            return self.variable(kind)
        return self.random.choice(grammar.LEAVES[kind])

    def fill(self, template: str, depth: int = 2) -> str:
        def replacement(hole: re.Match[str]) -> str:
            mark, kind = hole.groups()
            return self.variable(kind, mark == "=") if mark else self.expression(kind, depth)

        if "lambda" not in template:
            return HOLE.sub(replacement, template)
        outer, self.scope = self.scope, self.captured_scope()
        filled = HOLE.sub(replacement, template)
        self.scope = outer
        return filled

    def captured_scope(self) -> Scope:
        """Closures do not see variables that hold functions, or they could come to call themselves for ever."""
        readable = {name: kind for name, kind in self.scope.readable.items() if kind != "function"}
        return Scope(readable, functions=list(self.scope.functions))

    # Statements

    def emit(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    @contextmanager
    def block(self, header: str, loop: bool = False) -> Iterator[None]:
        self.emit(header)
        outer = self.scope
        self.scope = Scope(
            dict(outer.readable), set(outer.assignable), list(outer.functions), outer.in_loop or loop, outer.result
        )
        self.depth += 1
        yield
        self.depth -= 1
        self.scope = outer

    def statements(self, count: int = 0) -> None:
        simple: list[tuple[Callable[[], None], float]] = [
            (self.define, 3),
            (self.assign, 4),
            (lambda: self.emit(self.fill(self.random.choice(grammar.STATEMENTS))), 14),
            (lambda: self.emit(self.fill(self.random.choice(grammar.FAILING_STATEMENTS))), 0.5),
            (self.leave, 1),
        ]
        compound = [(self.branch, 2), (self.for_loop, 1.5), (self.while_loop, 0.5), (self.function, 1)]
        choices, weights = zip(*simple, *(compound if self.depth < DEEPEST_BLOCK else []))
        wanted = count or self.random.randint(1, 3)
        while wanted > 0:
            try:
                self.random.choices(choices, weights)[0]()
                wanted -= 1
            except NoSuchVariable:
                continue

    def bind(self, name: str, kind: str) -> None:
        self.scope.readable[name] = kind
        self.scope.assignable.add(name)

    def define(self, kind: str = "") -> None:
        kind = kind or self.random.choice(self.kinds)
        name = self.name(kind)
        self.emit(self.fill(f"{name} = <{kind}>"))
        self.bind(name, kind)

    def assign(self) -> None:
        kind = self.random.choice(self.kinds)
        self.emit(self.fill(f"<={kind}> = <{kind}>"))

    def leave(self) -> None:
        ways = ["break", "continue"] * self.scope.in_loop + ["return <int>"] * bool(self.scope.result)
        if not ways:
            raise NoSuchVariable
        with self.block(self.fill("if <bool>:")):
            self.emit(self.fill(self.random.choice([*ways * 8, "raise ValueError(f'at {<int>}')"])))

    def branch(self) -> None:
        for header in ["if <bool>:", *self.random.choice([[], ["else:"], ["elif <bool>:", "else:"]])]:
            with self.block(self.fill(header)):
                self.statements()

    def for_loop(self) -> None:
        source, kind = self.random.choice(
            [
                ("range(<int> % 4)", "int"),
                ("range(2, <int> % 3 - 2, -1)", "int"),
                ("reversed(<list>[:3])", "int"),
                ("(<int>, 0.5, <number>)", "number"),
                ("<matrix>[1:]", "vector"),
                ("<vectors>[:2]", "vector"),
                ("(<function>, <function>)", "function"),
            ]
        )
        name = self.name("each")
        with self.block(self.fill(f"for {name} in {source}:"), loop=True):
            self.bind(name, kind)
            self.statements()
        if self.random.random() < 0.2:
            with self.block("else:"):
                self.statements(1)

    def while_loop(self) -> None:
        fuel = self.name("fuel")
        self.emit(f"{fuel} = 3")
        with self.block(self.fill(f"while {fuel} > 0 and <bool>:"), loop=True):
            self.emit(f"{fuel} -= 1")
            self.statements()

    def function(self) -> None:
        name, argument = self.name("closure"), self.name("argument")
        with self.block(f"def {name}({argument}, depth=2):"):
            candidates = sorted(self.scope.assignable)
            self.scope = self.captured_scope()
            self.scope.result = "int"
            for shared in self.random.sample(candidates, min(len(candidates), 2)):
                if shared in self.scope.readable:
                    self.emit(f"nonlocal {shared}")
                    self.scope.assignable.add(shared)
            self.bind(argument, "int")
            self.statements()
            if self.random.random() < 0.4:
                call = f"{name}(<int>, depth - 1)"
                with self.block("if depth > 0:"):
                    self.emit(self.fill(self.random.choice([f"return {call}", f"{argument} = ({call} + <int>) % 97"])))
            self.emit(self.fill("return <int>"))
        self.scope.functions.append(name)


def generate(seed: int, size: int) -> tuple[str, dict[str, object]]:
    """The source, and the arguments of its `main`."""
    generator = Generator(seed)
    pick = generator.random
    arguments = {"n": pick.randint(-9, 9), "m": pick.randint(0, 50), "t": pick.randint(-9, 9) / 4}
    return generator.program(size), {**arguments, "flag": pick.random() < 0.5}

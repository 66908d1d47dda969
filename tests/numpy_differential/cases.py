"""Draws the arguments of an entry, and writes the program that calls it."""

import copy
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from generators import Draw, GrowingList, Source, marks_of
from signatures import Parameter, signatures
from tables import Entry

# The views through which an array reaches the call, each with the array that it is taken of.
LAYOUTS = {
    "": lambda value: value,
    ".T": lambda value: value.T,
    ".swapaxes(0, -1)[::-1]": lambda value: value[::-1].swapaxes(0, -1),
    ".transpose(ROTATED)": lambda value: np.moveaxis(value, -1, 0),
    "[::-1]": lambda value: value[::-1],
    "[..., ::2]": lambda value: value.repeat(2, -1),
}


# graft follows NumPy's memory order only where a program can tell, as by a write through `reshape`.
ORDER_PROBE = [
    "like = None",
    "if isinstance(result, np.ndarray) and result.ndim > 1:",
    "    like = np.zeros_like(result, bool)",
    "    like.reshape(-1)[:0] = True",
]
ORDER = "the memory order"


@dataclass(frozen=True)
class Argument:
    value: Any
    is_constant: bool = False
    by_keyword: bool = False
    layout: str = ""
    has_fixed_shape: bool = True


Arguments = dict[str, Argument]


def literal(value: Any) -> str:
    if isinstance(value, np.ndarray):
        items = [literal(item if value.dtype == np.uint64 else item.item()) for item in value.flat]
        if value.ndim == 0:
            return f"np.array({items[0]}, np.{value.dtype})"
        return f"np.array([{', '.join(items)}], np.{value.dtype})" + f".reshape{value.shape}" * (value.ndim > 1)
    if isinstance(value, np.generic):
        return f"np.{value.dtype}({literal(value.item())})"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value).replace("inf", "np.inf").replace("nan", "np.nan")
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    return "(-9223372036854775807 - 1)" if isinstance(value, int) and value == -(2**63) else repr(value)


def type_text(value: Any, has_fixed_shape: bool) -> str:
    if isinstance(value, GrowingList):
        return f"list<{type_text(value[0], True) if value else 'int'}>"
    if not isinstance(value, (np.ndarray, np.generic)):
        return type(value).__name__
    name = "bool" if value.dtype == bool else f"{value.dtype.kind}{8 * value.itemsize}"
    if isinstance(value, np.generic):
        return name
    return f"{name}[{','.join(str(size) if has_fixed_shape else '?' for size in value.shape)}]"


@dataclass
class Program:
    """A function `main` that makes one call, and the run-time arguments of `main`."""

    lines: list[str] = field(default_factory=list)
    types: dict[str, str] = field(default_factory=dict)
    inputs: list[Any] = field(default_factory=list)
    # The expressions that `main` returns, by what they tell. The first is the result.
    observations: dict[str, str] = field(default_factory=lambda: {"the result": "result"})

    @property
    def source(self) -> str:
        body = "".join(f"    {line}\n" for line in [*self.lines, f"return ({', '.join(self.observations.values())},)"])
        return f"import math\nimport numpy as np\ndef main({', '.join(self.types)}):\n{body}"

    def catching(self) -> "Program":
        """The same call, with the text of its error as the result."""
        body = [f"    {line}" for line in self.lines]
        lines = ["result = ''", "try:", *body, "except (Exception, TypeError) as error:", "    result = str(error)"]
        return Program(lines, self.types, self.inputs)

    def listing(self) -> str:
        types = "; ".join(f"{name}={text}" for name, text in self.types.items())
        return f"# types: {types}\n{self.source}# main({', '.join(map(literal, self.inputs))})"

    def run_in_python(self) -> Any:
        scope: dict[str, Any] = {}
        exec(self.source, scope)
        return scope["main"](*copy.deepcopy(self.inputs))

    def expression(self, name: str, value: Any, argument: Argument) -> str:
        """Adds what the value needs to the program, and gives the text that stands for it."""
        if isinstance(value, Source):
            return value.text
        if value is None or value is Ellipsis:
            return "None" if value is None else "..."
        if isinstance(value, slice):
            return "slice" + self.expression(name, (value.start, value.stop, value.step), argument)
        if type(value) in (tuple, list):
            items = [self.expression(f"{name}_{index}", item, argument) for index, item in enumerate(value)]
            return f"[{', '.join(items)}]" if type(value) is list else f"({', '.join(items)}{',' * (len(items) == 1)})"
        is_array = isinstance(value, np.ndarray)
        layout = argument.layout if is_array and value.ndim > 0 else ""
        if is_array:
            value = LAYOUTS[layout](value).copy("C")
            self.observations[f"afterwards, {name}"] = name
        # The type `bool` is Python's, so NumPy's cannot be an input.
        if isinstance(value, np.bool) and not argument.is_constant:
            return f"np.bool({self.expression(name, bool(value), argument)})"
        if not argument.is_constant:
            self.types[name] = type_text(value, argument.has_fixed_shape)
            self.inputs.append(value)
        elif is_array:
            self.lines.append(f"{name} = {literal(value)}")
        else:
            return f"({literal(value)})" if literal(value).startswith("-") else literal(value)
        return name + layout.replace("ROTATED", str((*range(1, np.ndim(value)), 0)))


def parameters_of(entry: Entry) -> list[Parameter]:
    if entry.template:
        return [Parameter(name, False, True, False) for name in entry.generators]
    return signatures()[entry.name]


def call_text(entry: Entry, arguments: Arguments, texts: dict[str, str]) -> str:
    parameters, (owner, _, member) = parameters_of(entry), entry.name.partition(".")
    function = entry.name
    if owner in ("attribute", "ndarray", "ufunc"):
        function, parameters = f"{texts[parameters[0].name]}.{member}", parameters[1:]
    if owner == "attribute":
        return function
    parts, is_positional = [], True
    has_star = any(parameter.is_starred for parameter in parameters)
    for parameter in parameters:
        argument = arguments.get(parameter.name)
        prefers_keyword = argument and argument.by_keyword and parameter.by_keyword
        if argument is None or not parameter.by_position or (prefers_keyword and not has_star):
            is_positional = False
        if argument and parameter.is_starred:
            parts += [texts[parameter.name][1:-1].rstrip(",")] if argument.value else []
        elif argument:
            parts.append(texts[parameter.name] if is_positional else f"{parameter.name}={texts[parameter.name]}")
    return f"{function}({', '.join(parts)})"


def write_program(entry: Entry, arguments: Arguments) -> Program:
    program = Program()
    # The underscore keeps a parameter such as `max` from hiding a built-in.
    texts = {name: program.expression(f"{name}_", argument.value, argument) for name, argument in arguments.items()}
    text = entry.template.format(**texts) if entry.template else call_text(entry, arguments, texts)
    *statements, last = text.split("\n")
    program.lines += [*statements, f"result = {entry.rules.observe.format(last)}"]
    program.observations["whether the result is a list"] = "isinstance(result, list)"
    program.lines += ORDER_PROBE
    program.observations[ORDER] = "like"
    return program


def draw_arguments(entry: Entry, seed: str, variation: int) -> Arguments:
    """The variations of one seed differ in run-time values, and so can mostly share a compiled program."""
    arguments: Arguments = {}
    parameters = {parameter.name: parameter for parameter in parameters_of(entry)}
    share_of_constants, share_given = map(random.Random(seed).choice, [(0, 0.4, 0.4, 1), (0.2, 0.4, 0.7)])

    def result() -> Any:
        try:
            return write_program(entry, arguments).run_in_python()[0]
        except Exception:
            return None

    for name, generator in entry.generators.items():
        marks = marks_of(generator)
        form = random.Random(f"{seed} {name}")
        if name not in parameters or (
            parameters[name].is_optional and not marks.is_required and form.random() > share_given
        ):
            continue
        is_constant = form.random() < share_of_constants or marks.is_constant
        layout = form.choice(["", "", *LAYOUTS])
        by_keyword = form.random() < (0.7 if parameters[name].is_optional else 0.04) and not marks.is_positional
        argument = Argument(None, is_constant, by_keyword, layout, form.random() < 0.5)
        values = random.Random(f"{seed} {name} {0 if is_constant else variation}")
        value = generator(Draw(form, values, {key: given.value for key, given in arguments.items()}, result))
        is_object = entry.name.startswith("ndarray.") and name == next(iter(parameters))
        if is_object and isinstance(value, (list, tuple)):
            value = np.array(value)
        elif is_object and isinstance(value, (int, float)) and hasattr(np.ndarray, entry.name.partition(".")[2]):
            value = np.array(value)[()]
        arguments[name] = replace(argument, value=value)
    return arguments


def fewer(entry: Entry, arguments: Arguments) -> Iterator[Arguments]:
    """The cases that lack one optional argument."""
    for parameter in parameters_of(entry):
        if parameter.is_optional and parameter.name in arguments:
            yield {name: argument for name, argument in arguments.items() if name != parameter.name}


def simpler(entry: Entry, arguments: Arguments) -> Iterator[Arguments]:
    """Cases that are one step simpler."""
    yield from fewer(entry, arguments)
    arrays = {name: given.value for name, given in arguments.items() if isinstance(given.value, np.ndarray)}
    for name in arrays:
        if arguments[name].layout:
            yield arguments | {name: replace(arguments[name], layout="")}
    # Axes of one size are halved together, so that the shapes still agree.
    for size in sorted({size for value in arrays.values() for size in value.shape if size > 1}, reverse=True):
        for half in (slice(size // 2), slice(size // 2, None)):
            halves = {name: [half if n == size else slice(None) for n in value.shape] for name, value in arrays.items()}
            yield arguments | {
                name: replace(arguments[name], value=arrays[name][tuple(index)])
                for name, index in halves.items()
                if index
            }

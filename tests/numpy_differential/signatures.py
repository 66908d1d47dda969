"""The public functions of graft's library and their parameters, read from its source."""

import ast
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "plugins/frontends/python/library"
# The library finds attributes and methods by these prefixes.
OWNERS = {"_attribute_": "attribute.", "_method_": "ndarray.", "_ufunc_attribute_": "attribute.", "_ufunc_": "ufunc."}


@dataclass(frozen=True)
class Parameter:
    name: str
    is_optional: bool
    by_position: bool
    by_keyword: bool
    is_starred: bool = False


def parameters_of(arguments: ast.arguments) -> list[Parameter]:
    positional = arguments.posonlyargs + arguments.args
    required = len(positional) - len(arguments.defaults)
    found = [Parameter(arg.arg, i >= required, True, arg in arguments.args) for i, arg in enumerate(positional)]
    if arguments.vararg:
        found.append(Parameter(arguments.vararg.arg, False, True, False, is_starred=True))
    for arg, default in zip(arguments.kwonlyargs, arguments.kw_defaults):
        found.append(Parameter(arg.arg, default is not None, False, True))
    return [parameter for parameter in found if not parameter.name.startswith("_")]


def definitions(statements: list[ast.stmt]) -> dict[str, ast.AST]:
    found: dict[str, ast.AST] = {}
    for statement in statements:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            found[statement.name] = statement
        elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            found[statement.targets[0].id] = statement.value
    return found


def statements_of(pattern: str) -> list[ast.stmt]:
    return [node for path in sorted(LIBRARY.glob(pattern)) for node in ast.parse(path.read_text()).body]


def repeated_names() -> list[str]:
    """The files of NumPy share a namespace, in which a second definition would silently replace the first."""
    counts = Counter(name for statement in statements_of("numpy*.py") for name in definitions([statement]))
    return [name for name, count in counts.items() if count > 1]


def module_signatures(prefix: str, pattern: str) -> dict[str, list[Parameter]]:
    scope = definitions(statements_of(pattern))
    found: dict[str, list[Parameter]] = {}

    def add(name: str, node: ast.AST) -> None:
        while isinstance(node, ast.Name):
            node = scope[node.id]
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            found[name] = parameters_of(node.args)
        elif isinstance(node, ast.ClassDef):
            members = definitions(node.body)
            if isinstance(constructor := members.get("__init__"), ast.FunctionDef):
                found[name] = parameters_of(constructor.args)[1:]
            else:
                for member, value in members.items():
                    add(f"{name}.{member}", value)

    for name, node in scope.items():
        if not name.startswith("_"):
            add(prefix + name, node)
        elif mark := next((mark for mark in OWNERS if name.startswith(mark)), ""):
            add(OWNERS[mark] + name.removeprefix(mark), node)
    return found


@cache
def signatures() -> dict[str, list[Parameter]]:
    """By names such as np.sum, np.linalg.norm, math.sin, ndarray.sum, attribute.T and ufunc.reduce."""
    return module_signatures("np.", "numpy*.py") | module_signatures("math.", "math.py")

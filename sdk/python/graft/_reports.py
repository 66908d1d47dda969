"""Lets compiled code log and warn through the interpreter, whose levels, filters and handlers then apply.

The other half is graft_reports.py in the compiler's library.
"""

import ast
import builtins
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from types import CodeType, FrameType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._bundle import Bundle

_REPORTS = frozenset("debug info warning error critical log warn exception".split())
SUPPORTED = {
    "logging": _REPORTS - {"warn"} | {"getLogger", "basicConfig", "disable"},
    "warnings": {"warn", "simplefilter", "filterwarnings", "resetwarnings", "catch_warnings"},
}
Place = tuple[str, int, str]
_NOWHERE = ("", 0, "")


def is_logger(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("logging"), "Logger", ()))


def reference(value: Any, bundle: "Bundle") -> str | None:
    """An expression for one of the two modules, for a member of one, or for a logger."""
    if is_logger(value):
        if type(value).__module__ != "logging" or sys.modules["logging"].getLogger(value.name) is not value:
            return bundle.refusal("graft takes only a plain logger that getLogger has made", "use graft.python")
        return f"{bundle.reporter('logging')}.getLogger({value.name!r})"
    name = getattr(value, "__name__", "")
    for module, members in SUPPORTED.items():
        if value is sys.modules.get(module, NotImplemented):
            return bundle.reporter(module)
        if getattr(value, "__module__", None) in (module, f"_{module}"):
            if name in members:
                return bundle.named(name, f"{bundle.reporter(module)}.{name}")
            return bundle.refusal(f"compiled code cannot use '{module}.{name}'", f"set up {module} before the call")
    return None


def _located(expression: str, model: ast.AST) -> ast.expr:
    made = ast.parse(expression, mode="eval").body
    for part in ast.walk(made):
        ast.copy_location(part, model)
    return made


def _warns_of_caller(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or "warn" not in ast.unparse(node.func):
        return False
    return len(node.args) > 2 or any(keyword.arg == "stacklevel" for keyword in node.keywords)


def _own_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(tree):
        if not isinstance(child, (ast.FunctionDef, ast.Lambda, ast.ClassDef)):
            yield child
            yield from _own_nodes(child)


def add_callers(statements: list[Any], bundle: "Bundle") -> None:
    """A function that warns with a `stacklevel` gets the place of each call that names it, as the keyword `_caller`."""
    functions: list[Any] = [one for one in statements if isinstance(one, ast.FunctionDef) and hasattr(one, "origin")]
    warners = set()
    for function in functions:
        calls: list[Any] = [node for node in _own_nodes(function) if _warns_of_caller(node) and _has_place(node)]
        for call in calls:
            call.keywords.append(ast.copy_location(ast.keyword("_caller", _located("_caller", call)), call))
        if calls:
            warners.add(function.origin)
            function.args.kwonlyargs.append(ast.arg("_caller"))
            function.args.kw_defaults.append(_located(repr(_NOWHERE), function))
    for function in functions if warners else ():
        for node in list(_own_nodes(function)):
            if isinstance(node, ast.Call) and getattr(bundle.value_of(node.func), "__code__", None) in warners:
                place = repr((function.origin.co_filename, node.lineno, function.origin.co_name))
                node.keywords.append(ast.copy_location(ast.keyword("_caller", _located(place, node)), node))


def _has_place(call: Any) -> bool:
    return any(keyword.arg == "_place" for keyword in call.keywords) and ast.unparse(call.func).rstrip(
        "_0123456789"
    ).endswith("warn")


def add_places(tree: Any, bundle: "Bundle", file: str = "", function: str = "") -> None:
    """Gives each call that may log or warn its place in the user's source."""
    if code := getattr(tree, "origin", None):
        file, function = code.co_filename, code.co_name
    elif isinstance(tree, (ast.FunctionDef, ast.Lambda)):
        function = getattr(tree, "name", "<lambda>")
    for child in ast.iter_child_nodes(tree):
        add_places(child, bundle, file, function)
    if not isinstance(tree, ast.Call) or not file:
        return
    callee = tree.func
    is_method = isinstance(callee, ast.Attribute) and callee.attr in _REPORTS
    value = bundle.value_of(callee.value if isinstance(callee, ast.Attribute) else callee)
    owner = value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", "")).strip("_")
    place = _located(repr((file, callee.end_lineno if is_method else tree.lineno, function)), tree)
    if owner in SUPPORTED and (is_method or (isinstance(callee, ast.Name) and value.__name__ in _REPORTS)):
        tree.keywords.append(ast.copy_location(ast.keyword("_place", place), tree))
    elif is_method and isinstance(callee, ast.Attribute) and not isinstance(value, (ModuleType, type)):
        placing = ast.Call(ast.parse(f"{bundle.library}._at_place", mode="eval").body, [callee.value, place], [])
        for part in (placing, *ast.walk(placing.func)):
            ast.copy_location(part, callee.value)
        callee.value = placing


class Reporter(threading.local):
    """Serves the requests of one compilation. Each names a method, and gets an int."""

    def __init__(self, classes: Mapping[str, type], entry: CodeType) -> None:
        self._classes, self._entry = classes, (entry.co_filename, entry.co_name)
        self._catchers: list[Any] = []

    def __call__(self, request: str, arguments: tuple[Any, ...]) -> int:
        return int(getattr(self, request)(*arguments) or 0)

    def _category(self, name: str) -> Any:
        return self._classes.get(name) or getattr(builtins, name)

    def least_level(self, name: str) -> int:
        logger = sys.modules["logging"].getLogger(name)
        return sys.maxsize if logger.disabled else max(logger.getEffectiveLevel(), logger.manager.disable + 1)

    def effective_level(self, name: str) -> Any:
        return sys.modules["logging"].getLogger(name).getEffectiveLevel()

    def set_level(self, name: str, level: int | str) -> None:
        sys.modules["logging"].getLogger(name).setLevel(level)

    def disable(self, level: int) -> None:
        sys.modules["logging"].disable(level)

    def configure(self, names: tuple[str, ...], values: tuple[Any, ...]) -> None:
        sys.modules["logging"].basicConfig(**dict(zip(names, values)))

    def log(self, name: str, level: int, message: str, place: Place) -> None:
        logger, (file, line, function) = sys.modules["logging"].getLogger(name), place
        logger.handle(logger.makeRecord(logger.name, level, file, line, message, (), None, function))

    def warn(self, message: str, category: str, stacklevel: int, place: Place, called_at: Place) -> None:
        caller: FrameType = sys._getframe()
        while caller.f_back and caller.f_globals.get("__package__") == __package__:
            caller = caller.f_back
        places = [place] if called_at == _NOWHERE else [place, called_at]
        if stacklevel <= len(places):
            file, line, _ = places[max(stacklevel, 1) - 1]
        elif places[-1][::2] == self._entry:
            for _ in range(stacklevel - len(places) - 1):
                caller = caller.f_back or caller
            file, line = caller.f_code.co_filename, caller.f_lineno
        else:
            file, line = f"<a caller of {places[-1][0]}:{places[-1][1]}>", 0
        modules = [one for one in list(sys.modules.values()) if vars(one).get("__file__") == file]
        scope = vars(modules[0]) if modules else caller.f_globals
        registry = scope.setdefault("__warningregistry__", {})
        warnings.warn_explicit(message, self._category(category), file, line, scope.get("__name__"), registry)

    def add_filter(self, action: Any, message: str, category: str, module: str, line: int, append: bool) -> None:
        warnings.filterwarnings(action, message, self._category(category), module, line, append)

    def reset_filters(self) -> None:
        warnings.resetwarnings()

    def keep_filters(self) -> None:
        self._catchers.append(warnings.catch_warnings())
        self._catchers[-1].__enter__()

    def restore_filters(self) -> None:
        self._catchers.pop().__exit__(None, None, None)

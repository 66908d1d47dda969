"""Writes one source file that holds a function and all the code that it reaches, as the interpreter has it now.

Code and constants from outside are written into the file, and a *guard* notes where each came from. A compilation is
valid while its guards find the same objects. Any other value, such as a global array, is an *input*, which each call
passes.
"""

import ast
import builtins
import collections
import enum
import functools
import math
import re
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from . import _exceptions, _printing, _reports
from ._body import Body
from ._callback import Callback
from ._classes import class_definition
from ._composites import parts_of
from ._errors import Place, Unsupported
from ._places import MISSING, Variable
from ._sources import NoSource, definition_of, is_installed
from ._types import is_literal
from ._wrappers import is_wrapper

PATH = "<jit>.py"
_NEXT_LINE = "\\\n"
_SUPPLIED = frozenset({"numpy", "scipy", "mpi4py", "graft"}) | sys.stdlib_module_names
_SEARCHED = ("builtins", "numpy", "numpy.linalg", "numpy.fft", "numpy.random", "math", "random", "operator", "graft",
             "functools", "itertools", "collections", "heapq", "bisect", "scipy.special", "mpi4py.MPI")  # fmt: skip
#: graft has its own version of these, which knows nothing of the interpreter's.
_WITH_STATE = frozenset(
    """builtins.input decimal gc numpy.__version__ numpy.geterr os.environ os.getenv platform sys.exc_info sys.stdin
    sys.version sys.version_info traceback""".split()
)


def _write_error(text: str) -> None:
    if sys.stderr is not None:
        sys.stderr.write(text)


_STANDARD_ERROR = Callback(_write_error, None)


class Input(NamedTuple):
    variable: Variable
    name: str
    #: The program assigns it, so it gets a list of the value.
    is_assigned: bool


def is_code(value: object) -> bool:
    """Whether the value is compiled in, where others are passed."""
    kinds = (
        FunctionType,
        BuiltinFunctionType,
        ModuleType,
        type,
        enum.Enum,
        Callback,
        np.ufunc,
        functools.partial,
        re.Pattern,
    )
    package = type(value).__module__.partition(".")[0]
    return (
        isinstance(value, kinds)
        or hasattr(value, "__wrapped__")
        or _reports.is_logger(value)
        or package in ("graft", "mpi4py", "_struct")
        or (package in _SUPPLIED and callable(value))
    )


def _holds_data(value: Any) -> bool:
    """Whether it is a function together with values that may change."""
    if isinstance(value, functools.partial):
        return not all(is_literal(part) or is_code(part) for part in (*value.args, *value.keywords.values()))
    return isinstance(value, MethodType) and parts_of(value) is not None


def _keep_breaks_before_attributes(tree: ast.AST) -> None:
    """Python reports an attribute, and the call of a method, at the line of its name."""
    waiting: list[Any] = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Attribute) and node.end_lineno != node.lineno and node.attr.isidentifier():
            # What the rewriting has added has one place for all its parts.
            if (node.value.end_lineno, node.value.end_col_offset) != (node.end_lineno, node.end_col_offset):
                node.attr = _NEXT_LINE + node.attr
        if not isinstance(node, ast.JoinedStr):
            waiting += ast.iter_child_nodes(node)


def _package_inside(wrapper: Any) -> str:
    package = (wrapper.__module__ or "").partition(".")[0]
    return "__main__" if package in _SUPPLIED else package


class Bundle:
    def __init__(self, entry: FunctionType, changing: set[tuple[int, str]], assigned: set[tuple[int, str]]) -> None:
        """`changing` and `assigned` list the variables that are inputs whatever they hold. It adds to `assigned`, and
        is then of no use itself."""
        self._entry_code = entry.__code__
        self.guards: list[tuple[Variable, object]] = []
        self.inputs: list[Input] = []
        self.callbacks: dict[str, Callback] = {}
        self._reporter: Callback | None = None
        self.classes: dict[str, type] = {}
        self.class_definitions: dict[type, ast.ClassDef] = {}
        #: The user's functions by their names in the file; MISSING where several have that name.
        self.functions: dict[str, Any] = {}
        #: What the code takes from modules that graft supplies.
        self.library_names: set[str] = set()
        #: "numpy" and "python", for the shared generators of random numbers that it may use.
        self.generators: set[str] = set()
        self._own_package = (
            (entry.__module__ or "").partition(".")[0] if not is_wrapper(entry) else _package_inside(entry)
        )
        self._changing, self._assigned = changing, assigned
        self.statements: list[ast.stmt] = []
        self._names: dict[int, tuple[str, object]] = {}
        self._values: dict[str, object] = {}
        self._variables: dict[tuple[int, str], str] = {}
        self._unfinished: list[Callable[[], None]] = []
        self._count = 0
        self.defines_classes = False
        #: Whether the arguments of built-in exceptions must be brought back.
        self.keeps_arguments = False
        #: Attributes of classes that may change. Each becomes an input once the code mentions its name.
        self.class_data: list[Variable] = []
        self.mentioned: set[str] = set()
        #: The target and the value of what the entry must assign for these.
        self.class_assignments: list[tuple[str, str]] = []
        self.library = self.imported("graft")
        self.function = entry
        self.entry = self.reference(entry)
        self.finish()

    # Names

    def _new_name(self, stem: str) -> str:
        self._count += 1
        return f"{stem.strip('_') if stem.isidentifier() else 'value'}_{self._count}_"

    def add(self, text: str) -> None:
        self.statements.extend(ast.parse(text).body)

    def state_refusal(self, module: str, member: str) -> str | None:
        if module not in _WITH_STATE and f"{module}.{member}" not in _WITH_STATE:
            return None
        name = f"{module}.{member}".removeprefix("builtins.").rstrip(".")
        return self.refusal(f"compiled code cannot share '{name}' with the interpreter", "use it outside")

    def imported(self, module: str, member: str = "") -> str:
        if refusal := self.state_refusal(module, member):
            return refusal
        known = self._variables.get((0, f"{module}:{member}"))
        if known is None:
            known = self._variables[0, f"{module}:{member}"] = self._new_name(member or module.rpartition(".")[2])
            statement = f"from {module} import {member} as {known}" if member else f"import {module} as {known}"
            self.statements[:0] = ast.parse(statement).body  # In front of any default that needs it.
            self.library_names.add(member)
            if module == "argparse":
                self.follow_standard_error()
            self.generators |= {"random": {"python"}, "numpy.random": {"numpy"}}.get(module, set())
        return known

    def named(self, stem: str, expression: str) -> str:
        name = self._new_name(stem)
        self.add(f"{name} = {expression}")
        return name

    def refusal(self, cause: str, way_out: str) -> str:
        """An expression that refuses the program if it is reached."""
        return f"{self.library}._refuse({cause!r}, {way_out!r})"

    def is_users(self, module_name: str | None) -> bool:
        """Whether the module's code is compiled along, where graft has its own version of others or refuses them."""
        package = (module_name or "").partition(".")[0]
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        return package == self._own_package or not (package in _SUPPLIED or is_installed(file))

    # Values that are compiled in

    def reference(self, value: Any) -> str:
        """An expression for a literal or for code."""
        if is_literal(value):
            return self._literal(value)
        if id(value) not in self._names:
            self._names[id(value)] = self._define(value), value
            self._values[self._names[id(value)][0]] = value
        return self._names[id(value)][0]

    def _literal(self, value: Any) -> str:
        if isinstance(value, np.dtype):
            return f"{self.imported('numpy')}.dtype({value.name if value.isnative else value.str!r})"
        if isinstance(value, np.generic):
            return f"{self.imported('numpy')}.{type(value).__name__}({self._literal(value.item())})"
        if isinstance(value, tuple):
            return f"({''.join(self._literal(item) + ', ' for item in value)})"
        if isinstance(value, (slice, range)):
            return f"{type(value).__name__}{self._literal((value.start, value.stop, value.step))}"
        if isinstance(value, complex):
            return f"complex{self._literal((value.real, value.imag))}"
        if isinstance(value, float) and not math.isfinite(value):
            return f"({'-' * (value < 0)}{self.imported('math')}.{abs(value)})"
        return "..." if value is ... else f"({value!r})"

    def _define(self, value: Any) -> str:
        if reporting := _reports.reference(value, self):
            return reporting
        if isinstance(value, ModuleType):
            is_users = self.is_users(value.__name__)
            return self._new_name(value.__name__) if is_users else self.imported(value.__name__)
        if isinstance(value, Callback):
            name = f"interpreter.function{len(self.callbacks)}"
            self.callbacks[name] = value
            return self.imported(*name.split("."))
        if operation := getattr(value, "graft_operation", None):
            return self.imported(*operation.rsplit(".", 1))
        if isinstance(value, enum.Enum):
            return f"{self.reference(type(value))}[{value.name!r}]"
        if isinstance(value, FunctionType) and (is_wrapper(value) or self.is_users(value.__globals__.get("__name__"))):
            return self._define_function(value)
        if isinstance(value, FunctionType) and value.__code__.co_qualname == "contextmanager.<locals>.helper":
            if self.is_users(value.__module__):
                return self._define_function(value, f"{self.imported('contextlib')}.contextmanager")
        if isinstance(value, type) and self.is_users(value.__module__):
            return self._define_class(value)
        if isinstance(value, functools.partial) and not _holds_data(value):
            parts = [*map(self.reference, (value.func, *value.args))]
            parts += [f"{key}={self.reference(part)}" for key, part in value.keywords.items()]
            return f"{self.imported('functools')}.partial({', '.join(parts)})"
        if describe := getattr(type(value), "_as_source", None):
            return str(describe(value, self))
        return self._find_supplied(value) or self._refuse_value(value)

    def _find_supplied(self, value: Any) -> str | None:
        name = getattr(value, "__name__", "")
        for module in _SEARCHED:
            members = vars(sys.modules[module]) if module in sys.modules else {}
            names = (
                [name]
                if members.get(name) is value
                else [key for key, item in members.items() if item is value and key[0] != "_"]
            )
            if names:
                return names[0] if module == "builtins" else self.imported(module, names[0])
        module = getattr(value, "__module__", None) or ""
        if getattr(sys.modules.get(module), name, None) is value and not self.is_users(module):
            return self.imported(module, name)
        remade = self._remade(value)
        return remade if remade is None or remade.isidentifier() else self.named(name, remade)

    def _remade(self, value: Any) -> str | None:
        """An expression for what a library has made of the user's function or text."""
        kind, refer = type(value).__name__, self.reference
        if kind == "CPUDispatcher":  # Another compiler does not change what a function gives.
            return refer(value.__wrapped__)
        if kind == "_lru_cache_wrapper":
            return f"{self.imported('functools')}.lru_cache(**{value.cache_parameters()})({refer(value.__wrapped__)})"
        if type(value) is np.vectorize and not value.excluded and value.signature is None:
            types = value.otypes and f"[{', '.join(refer(np.dtype(one)) for one in value.otypes)}]"
            return f"{self.imported('numpy')}.vectorize({refer(value.pyfunc)}, otypes={types})"
        if isinstance(value, re.Pattern):
            return f"{self.imported('re')}.compile({value.pattern!r}, {value.flags})"
        if kind == "Struct":
            return f"{self.imported('struct')}.Struct({value.format!r})"
        if type(value).__module__ == "operator":
            maker, arguments = value.__reduce__()
            return f"{refer(maker)}(*{refer(arguments)})" if is_literal(arguments) else None
        return None

    def _refuse_value(self, value: Any) -> str:
        name = getattr(value, "__qualname__", None) or type(value).__name__
        return self.refusal(
            f"graft cannot compile '{name}'", "have the interpreter run it, with graft.python(f, returns=...)"
        )

    def _bind(self, value: Any, definition: ast.FunctionDef | ast.ClassDef) -> str:
        """A definition keeps its name unless that hides a built-in. Other code uses a name that nothing hides."""
        alias = self._names[id(value)][0]
        if hasattr(builtins, definition.name):
            definition.name = alias
        self.statements.append(definition)
        if definition.name != alias:
            self.add(f"{alias} = {definition.name}")
        return alias

    def _define_function(self, function: Any, decorator: str = "") -> str:
        try:
            definition = self.function_definition(function.__wrapped__ if decorator else function, function.__name__)
            definition.decorator_list = [ast.parse(decorator, mode="eval").body] if decorator else []
        except NoSource as error:
            return self.refusal(str(error), "define it in a file or a notebook, or call it through graft.python")
        self._names[id(function)] = self._new_name(function.__name__), function
        alias = self._bind(function, definition)
        self.functions[definition.name] = MISSING if definition.name in self.functions else function
        return alias

    def _define_class(self, cls: type) -> str:
        if self.is_users(type(cls).__module__):
            return self.refusal(f"the class '{cls.__name__}' has a metaclass", "use it through graft.python")
        if issubclass(cls, collections.OrderedDict):
            return self.refusal(f"the class '{cls.__name__}' inherits from OrderedDict", "hold one in an attribute")
        self._names[id(cls)] = self._new_name(cls.__name__), cls
        self._values[self._names[id(cls)][0]] = cls
        definition = self.class_definitions[cls] = class_definition(self, cls)
        taken = sum(name.partition("#")[0] == definition.name for name in self.classes)
        self.classes[f"{definition.name}#{taken + 1}" if taken else definition.name] = cls
        return self._bind(cls, definition)

    def function_definition(self, function: FunctionType, name: str) -> ast.FunctionDef:
        """Its body is rewritten later, so that what the top level runs is defined first."""
        found = definition_of(function)
        if isinstance(found, ast.Lambda):
            body = ast.copy_location(ast.Return(found.body), found.body)
            found = ast.copy_location(ast.FunctionDef("", found.args, [body], [], None, None), found)
        found.name = name if name.isidentifier() else "anonymous"
        found.decorator_list, found.returns = [], None
        if not is_wrapper(function):  # An error there is reported at the user's function.
            found.__dict__["origin"] = function.__code__
        self.guard(Variable((function, "__code__")))
        self._unfinished.append(lambda: Body(self, function, found).rewrite())
        return found

    def follow_print_options(self) -> None:
        variable = Variable((_printing.watcher, "changes"))
        if not self._is_guarded(variable) and (changes := self.guard(variable)):
            self.add(f"{self.imported('numpy')}.set_printoptions({_printing.keywords(changes)})")

    def follow_standard_error(self) -> None:
        if not any(callback is _STANDARD_ERROR for callback in self.callbacks.values()):
            self.add(f"{self.library}._use_standard_error(lambda text: {self.reference(_STANDARD_ERROR)}(text))")

    def reporter(self, module: str) -> str:
        """A name for what stands for `logging` or `warnings`."""
        self._reporter = self._reporter or Callback(_reports.Reporter(self.classes, self._entry_code), int)
        self.reference(self._reporter)
        if (0, module) not in self._variables:
            self._variables[0, module] = self.named(module, f"{self.library}._{module}")
        return self._variables[0, module]

    @property
    def reports(self) -> bool:
        return self._reporter is not None

    @functools.cached_property
    def users_callbacks(self) -> list[Callback]:
        return [one for one in self.callbacks.values() if one not in (_STANDARD_ERROR, self._reporter)]

    def follow_reports(self) -> None:
        """A callback may change a level at any time."""
        for statement in self.statements:
            _reports.add_places(statement, self)
        _reports.add_callers(self.statements, self)
        send = f"lambda request, arguments: {self.reference(self._reporter)}(request, arguments)"
        self.add(f"{self.library}._use_reporter({send}, {not self.users_callbacks})")

    def note_raised_exceptions(self) -> None:
        for statement in self.statements:
            _exceptions.note_each_raise(statement, self.library)

    def _is_guarded(self, variable: Variable) -> bool:
        return any(variable.identity == known.identity for known, _ in self.guards)

    def exception_classes(self) -> list[str]:
        return [self.reference(cls) for cls in self.classes.values() if issubclass(cls, BaseException)]

    def finish(self) -> None:
        while True:
            while self._unfinished:
                self._unfinished.pop(0)()
            needed = next((one for one in self.class_data if one[1] in self.mentioned), None)
            if needed is None:
                break
            self.class_data.remove(needed)
            target = f"{self.reference(needed[0])}.{needed[1]}"
            self.class_assignments.append((target, self._input(needed, self.is_assigned(needed))))
        # The hook has run for the classes that exist, and is left out so that it does not run for them again.
        if self.defines_classes and any("__init_subclass__" in vars(cls) for cls in self.classes.values()):
            raise Unsupported("a class statement may need an __init_subclass__", "define the class outside")

    # Variables

    def guard(self, variable: Variable) -> Any:
        value = variable.read()
        self.guards.append((variable, value))
        return value

    def variable(self, variable: Variable, is_assigned: bool) -> str | None:
        """An expression for it; None if it has no value."""
        if is_assigned:
            self.note_assignment(variable)
        if variable.identity not in self._variables:
            value = variable.read()
            is_assigned = self.is_assigned(variable)
            if value is MISSING and not is_assigned:
                # A global of this name would hide the built-in.
                if not self._is_guarded(variable):
                    self.guard(variable)
                return None
            if self.is_constant(variable):
                self._variables[variable.identity] = self.reference(self.guard(variable))
            else:
                self._variables[variable.identity] = self._input(variable, is_assigned)
        return self._variables[variable.identity]

    def _input(self, variable: Variable, is_assigned: bool) -> str:
        self.inputs.append(Input(variable, self._new_name(variable[1]), is_assigned))
        return self.inputs[-1].name + "[0]" * is_assigned

    def note_assignment(self, variable: Variable) -> None:
        self._assigned.add(variable.identity)

    def is_assigned(self, variable: Variable) -> bool:
        return variable.identity in self._assigned

    def is_constant(self, variable: Variable) -> bool:
        value = variable.read()
        is_steady = is_code(value) or (is_literal(value) and variable.identity not in self._changing)
        return is_steady and not self.is_assigned(variable) and not _holds_data(value)

    def value_of(self, node: ast.expr) -> Any:
        """The module, class or function that a rewritten expression names."""
        return self._values.get(node.id, MISSING) if isinstance(node, ast.Name) else MISSING

    # The file

    def text(self) -> str:
        for statement in self.statements:
            _keep_breaks_before_attributes(ast.fix_missing_locations(statement))
        return "".join(ast.unparse(statement) + "\n" for statement in self.statements)

    def locate(self, file: str, line: int, column: int) -> Place | None:
        """Walks the statements beside their text, down to the smallest node that starts at the place or holds it."""
        if file != PATH:
            return Place(file, line, column) if line else None
        pairs = list(zip(self.statements, ast.parse(self.text()).body))
        place, code, name = None, None, ""
        while pairs:
            ours, written = pairs.pop()
            if hasattr(written, "lineno"):
                start, end = (written.lineno, written.col_offset), (written.end_lineno, written.end_col_offset)
                if not start <= (line, column - 1) < end:
                    continue
                pairs.clear()
                if hasattr(ours, "origin"):
                    code, name = ours.origin, ours.origin.co_name
                elif isinstance(ours, (ast.FunctionDef, ast.Lambda)):
                    name = getattr(ours, "name", "<lambda>")
                place = code and Place(code.co_filename, ours.lineno, ours.col_offset + 1, name)
                if place and isinstance(ours, ast.Attribute) and ours.attr.startswith(_NEXT_LINE):
                    offset = (ours.end_col_offset or 0) - len(ours.attr.removeprefix(_NEXT_LINE))
                    place = place._replace(line=ours.end_lineno or ours.lineno, column=max(offset, 0) + 1)
            pairs += zip(ast.iter_child_nodes(ours), ast.iter_child_nodes(written))  # type: ignore[arg-type]
        return place

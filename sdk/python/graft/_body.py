"""Rewrites the body of one function for the file that `Bundle` writes."""

import ast
import sys
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from ._callback import python
from ._exceptions import has_more_than_messages
from ._imports import Importer
from ._places import MISSING, Variable
from ._printing import makes_text
from ._reports import SUPPORTED
from ._scopes import Rewriter, parameters_of
from ._types import is_literal

if TYPE_CHECKING:
    from ._bundle import Bundle


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


class _Leftovers(ast.NodeTransformer):
    """Refuses the ways to reach a variable of the interpreter that the rewriting cannot follow."""

    def __init__(self, bundle: "Bundle") -> None:
        self.bundle = bundle

    def _refused(self, node: ast.expr, cause: str) -> ast.expr:
        refusal = _expression(self.bundle.refusal(cause, "write the attribute out, as in `name.attribute`"))
        for part in ast.walk(refusal):
            ast.copy_location(part, node)
        return refusal

    def visit_Name(self, node: ast.Name) -> ast.expr:
        value = self.bundle.value_of(node)
        if isinstance(value, ModuleType) and self.bundle.is_users(value.__name__):
            return self._refused(node, f"the module '{value.__name__}' cannot be used as a value")
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "id", "")
        owner = self.bundle.value_of(node.args[0]) if node.args else MISSING
        reads, writes = name in ("getattr", "hasattr", "vars"), name in ("setattr", "delattr")
        if (isinstance(owner, FunctionType) and (reads or writes)) or (isinstance(owner, type) and writes):
            return self._refused(node, f"{name} cannot reach the attributes of '{owner.__name__}'")
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.bundle.defines_classes = True
        return self.generic_visit(node)


class Body:
    """Rewrites one function, and answers the Rewriter's questions."""

    def __init__(self, bundle: "Bundle", function: FunctionType, definition: ast.FunctionDef) -> None:
        self.bundle, self.function, self.definition = bundle, function, definition
        self.cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        self.copies: dict[str, str] = {}
        #: Names that only an `import` in the function binds.
        self.imported: dict[str, Variable] = {}

    def rewrite(self) -> None:
        constants = (node.value for node in ast.walk(self.definition) if isinstance(node, ast.Constant))
        self.bundle.mentioned |= {value for value in constants if isinstance(value, str)}  # For getattr.
        if makes_text(self.definition):
            self.bundle.follow_print_options()
        self.bundle.keeps_arguments |= has_more_than_messages(self.definition)
        Importer(self.bundle, self.function, self.definition, self.imported).visit(self.definition)
        Rewriter(self).rewrite_body(self.definition)
        _Leftovers(self.bundle).visit(self.definition)
        for parameter in parameters_of(self.definition.args):
            parameter.annotation = None
        lines = self._take_defaults() + [f"{local} = {name}" for name, local in self.copies.items()]
        prologue = ast.parse("\n".join(lines)).body
        for node in (part for statement in prologue for part in ast.walk(statement)):
            ast.copy_location(node, self.definition)
        self.definition.body[:0] = prologue

    def _take_defaults(self) -> list[str]:
        """A default is the object that the function has, and not its expression. One that is no literal is filled in by
        the statements that this returns."""
        arguments = self.definition.args
        positional = self.bundle.guard(Variable((self.function, "__defaults__"))) if arguments.defaults else ()
        values = dict(zip([one.arg for one in arguments.posonlyargs + arguments.args][::-1], (positional or ())[::-1]))
        values |= self.function.__kwdefaults__ or {}
        lines = []

        def default(name: str) -> ast.expr:
            if is_literal(values[name]):
                return _expression(self.bundle.reference(values[name]))
            lines.append(f"if {name} is ...: {name} = {self.bundle.variable(Variable((values, name)), False)}")
            return _expression("...")

        arguments.defaults = [default(one.arg) for one in arguments.posonlyargs + arguments.args if one.arg in values]
        arguments.kw_defaults = [default(one.arg) if one.arg in values else None for one in arguments.kwonlyargs]
        return lines

    def _read(self, variable: Variable, is_assigned: bool) -> ast.expr | None:
        text = self.bundle.variable(variable, is_assigned)
        if text is None:
            return None
        name = text.removesuffix("[0]")
        if any(name == one.name for one in self.bundle.inputs):
            # A local variable is quicker in a loop than a global.
            text = text.replace(name, self.copies.setdefault(name, name + "here"))
        return _expression(text)

    def name(self, name: str, is_global: bool, is_assigned: bool) -> ast.expr | None:
        if name == "__class__":
            return None
        if name in self.imported:
            return self._read(self.imported[name], False)
        holder = self.function.__globals__ if is_global else self.cells.get(name, self.function.__globals__)
        if holder is self.function.__globals__ and name not in holder:
            if refusal := self.bundle.state_refusal("builtins", name):
                return _expression(refusal)
        return self._read(Variable((holder, name)), is_assigned)

    def attribute(self, node: ast.Attribute) -> ast.expr | None:
        owner = self.bundle.value_of(node.value)
        is_assigned = not isinstance(node.ctx, ast.Load)
        if isinstance(owner, ModuleType) and self.bundle.is_users(owner.__name__):
            missing = self.bundle.refusal(
                f"the module '{owner.__name__}' has no attribute '{node.attr}'", "correct the name"
            )
            return self._read(Variable((vars(owner), node.attr)), is_assigned) or _expression(missing)
        if isinstance(owner, FunctionType) and self.bundle.is_users(owner.__module__) and node.attr[:2] != "__":
            return self._read(Variable((vars(owner), node.attr)), is_assigned)
        if isinstance(owner, ModuleType) and owner.__name__ in SUPPORTED and hasattr(owner, node.attr):
            return _expression(self.bundle.reference(getattr(owner, node.attr)))
        if isinstance(owner, ModuleType) and (refusal := self.bundle.state_refusal(owner.__name__, node.attr)):
            return _expression(refusal)
        if isinstance(owner, ModuleType):
            self.bundle.library_names.add(node.attr)
        if owner is np and node.attr in ("set_printoptions", "seterr"):
            return _expression(
                self.bundle.refusal(f"the interpreter would not see this np.{node.attr}", "call it outside")
            )
        if owner is sys and node.attr == "stderr":
            self.bundle.follow_standard_error()
        if owner is np and node.attr == "random":
            self.bundle.generators.add("numpy")
        self.bundle.mentioned.add(node.attr)
        if isinstance(node.ctx, ast.Store) and isinstance(owner, type) and node.attr in vars(owner):
            self.bundle.note_assignment(Variable((owner, node.attr)))
            return None
        is_class = isinstance(owner, type) or ast.unparse(node.value).endswith(("cls", ".__class__", "type(self)"))
        if is_assigned and is_class:
            cause = f"the interpreter would not see this assignment to the class's attribute '{node.attr}'"
            return _expression(self.bundle.refusal(cause, "keep the value in a global or in an object") + "[0]")
        return None

    def call(self, node: ast.Call) -> ast.expr | None:
        """`graft.python(...)` is evaluated here and now."""
        if getattr(node.func, "attr", None) != "python" and getattr(node.func, "id", None) != "python":
            return None
        cells = {name: Variable((cell, name)).read() for name, cell in self.cells.items()}

        def evaluate(part: ast.expr) -> Any:
            return eval(compile(ast.Expression(part), "<call>", "eval"), self.function.__globals__ | cells)

        if evaluate(node.func) is not python:
            return None
        for name in {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}:
            variable = Variable((self.cells.get(name, self.function.__globals__), name))
            if variable.read() is not MISSING:
                self.bundle.guard(variable)
        return _expression(self.bundle.reference(evaluate(node)))

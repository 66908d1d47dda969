from collections.abc import Callable, Sequence
from typing import Any

version: str
installation: str

# Programs

class Program:
    def save(self, path: str, /) -> None: ...
    def text(self) -> str: ...
    def entries(self) -> dict[str, tuple[list[tuple[str, str]], list[str]]]: ...
    def state(self) -> list[tuple[str, str]]: ...
    def imports(self) -> list[tuple[str, str]]: ...

def compile(
    path: str,
    tick: Callable[[], None],
    source: str | None = None,
    pipeline: str = "cpu",
    settings: Sequence[str] = (),
    entry: str = "main",
    types: Sequence[tuple[str, str]] = (),
    imports: Sequence[tuple[str, str]] = (),
    call_globals: Sequence[str] = (),
    sharing: int = 0,
) -> Program: ...

class Runner:
    def __init__(self, program: Program, imports: dict[str, Any], threads: int, seed: int, /) -> None: ...
    def call(
        self, entry: str, arguments: tuple[Any, ...], watches: bool = False, /
    ) -> tuple[BaseException | None, Any, Any]: ...

def from_dlpack(capsule: object, /) -> tuple[Any, ...]: ...
def to_dlpack(
    address: int,
    element: tuple[int, int],
    shape: Sequence[int],
    steps: Sequence[int],
    is_writable: bool,
    device: tuple[int, int],
    owner: object,
    /,
) -> Any: ...
def layout_of_set(members: set[Any] | frozenset[Any], /) -> list[int]: ...
def arrange_set(members: set[Any] | frozenset[Any], keys: list[Any], layout: tuple[int, ...], /) -> None: ...

class Dispatcher:
    def __init__(self, bind: Callable[..., tuple[Any, ...]], arity: int, /) -> None: ...
    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any: ...
    def _remember(
        self, values: tuple[Any, ...], variant: object, runner: Runner, guards: list[Any], inputs: list[Any], /
    ) -> None: ...
    def _forget(self) -> None: ...

# The IR. A handle may be used only during the call of the pass or the expansion that got it.

class Type:
    """Its text is that of the IR."""

    is_tensor: bool
    is_scalar: bool
    is_mutable: bool
    dtype: str | None
    shape: list[int | None]
    children: list[Type]
    value: Any
    """What a constant holds, or None."""

class Node:
    op: str | None
    type: Type
    operands: list[Node]
    """Without the tokens."""
    users: list[Node]
    attrs: dict[str, Any]
    function: Function | None
    location: str
    is_constant: bool
    is_parameter: bool
    has_effects: bool
    exists: bool
    def set_operand(self, index: int, value: Operand, /) -> None: ...
    def set_attrs(self, attrs: dict[str, Any], /) -> None: ...
    def replace_uses(self, other: Node, /) -> None: ...
    def replace(self, other: Node, /) -> None:
        """Replaces its uses and erases it."""
    def erase(self) -> None: ...

Operand = Node | bool | int | float | str | tuple[Any, ...] | None

class Function:
    name: str
    parameters: list[Node]
    body: list[Node]
    value: Node
    """The constant that stands for it."""
    attrs: dict[str, Any]
    result: Node
    def add_parameter(self, type: Type, /) -> Node: ...
    def with_types(self) -> Function:
        """Has the specializer type a function that the pass has made."""

class Module:
    functions: list[Function]
    def create_function(self, name: str, /) -> Function: ...
    def run_pass(self, name: str, /) -> bool: ...

class Builder:
    @staticmethod
    def before(node: Node, /) -> Builder: ...
    @staticmethod
    def after(node: Node, /) -> Builder: ...
    @staticmethod
    def at_end_of(function: Function, /) -> Builder: ...
    def constant(self, value: Operand, /) -> Node: ...
    def scalar(self, dtype: str, value: float, /) -> Node: ...
    def apply(self, op: str, /, *operands: Operand, **attrs: Any) -> Node:
        """Infers the type. The result may be a constant."""

def register_plugin(plugin: object, /) -> None: ...
def rewrite(module: Module, rules: Sequence[Any], /) -> bool: ...

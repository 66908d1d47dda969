"""The decorator. The extension's Dispatcher takes the calls that it has a shortcut for, and these methods the rest."""

import functools
import linecache
import os
import sys
import threading
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from . import _native, _raw
from ._bundle import Bundle
from ._errors import CompileError, Place, Unsupported, compile_error, raise_failure, refusal
from ._sources import NoSource, definition_of, remember_source
from ._survey import CONSTANT_CLASSES, Survey
from ._variant import Options, Variant
from ._wrappers import is_wrapper

if TYPE_CHECKING:
    from ._display import Report

_MOST_VARIANTS = 64


def _binder(function: FunctionType) -> Callable[..., tuple[Any, ...]]:
    """A function with the same parameters, which returns their values."""
    code = function.__code__
    stars = [star for star, flag in (("*", 4), ("**", 8)) if code.co_flags & flag]
    count = code.co_argcount + code.co_kwonlyargcount
    names = code.co_varnames[: count + len(stars)]
    starred = {star: star + name for star, name in zip(stars, names[count:])}
    parameters = list(names[: code.co_argcount])
    if code.co_posonlyargcount:
        parameters.insert(code.co_posonlyargcount, "/")
    parameters += [
        starred.get("*", "*" * bool(code.co_kwonlyargcount)),
        *names[code.co_argcount : count],
        starred.get("**", ""),
    ]
    binder: FunctionType = eval(
        f"lambda {', '.join(filter(None, parameters))}: ({''.join(name + ', ' for name in names)})"
    )
    binder.__defaults__, binder.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
    binder.__qualname__ = function.__qualname__
    return binder


def _numpy_acts_on_errors() -> bool:
    return not {"ignore", "warn"}.issuperset(np.geterr().values())


def _numpy_warnings_raise() -> bool:
    """A filter with a text, a module or a line may or may not apply to one of them."""
    for action, text, category, module, line in warnings.filters:
        if issubclass(RuntimeWarning, category) and (action == "error" or not (text or module or line)):
            return action == "error" and "warn" in np.geterr().values()
    return False


class Function(_native.Dispatcher):
    """A function that is compiled when it is called, once for each combination of types."""

    __module__ = "graft"
    __wrapped__: Any

    def __init__(self, function: FunctionType, options: Options) -> None:
        code = function.__code__
        takes_only_positions = not code.co_kwonlyargcount and not code.co_flags & 12
        super().__init__(_binder(function), code.co_argcount if takes_only_positions else -1)
        functools.update_wrapper(self, function)  # type: ignore[arg-type]
        remember_source(function)
        self._options = options
        self._variants: list[Variant] = []
        #: Variables that were compiled in as constants, and have changed since.
        self._changing: set[tuple[int, str]] = set()
        self._has_told_of_interpreter = False
        self._locks: dict[int, threading.RLock] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<graft.jit {self.__wrapped__.__qualname__}>"

    def _as_source(self, bundle: Bundle) -> str:
        return bundle.reference(self.__wrapped__)

    def _with_options(self, options: Options) -> "Function":
        return Function(self.__wrapped__, options)

    # Calls

    def _errors_have_effects(self) -> bool:
        return _numpy_acts_on_errors() or _numpy_warnings_raise()

    def _call_slowly(self, values: tuple[Any, ...], overlaps: bool = False) -> Any:
        try:
            variant, survey = self._find(values, overlaps) or self._compile(values, overlaps)
        except Unsupported as error:
            raise refusal(self._place(), *error.args) from None
        if variant.uses_numpy and _numpy_warnings_raise() and not survey.lent and not is_wrapper(self.__wrapped__):
            return self._call_in_interpreter(values)
        if variant.uses_numpy and _numpy_acts_on_errors():
            raise NotImplementedError(
                f"compiled code does not detect floating-point errors, so it cannot follow np.seterr(**{np.geterr()}); "
                "call it inside `with np.errstate(all='ignore')`, and test its result with np.isfinite"
            )
        if variant.is_plain and not overlaps and not survey.lent:
            places = [one.variable for one in variant.bundle.inputs]
            self._remember(tuple(survey.values), variant, variant.runner, variant.bundle.guards, places)
        failure, result = variant.run(survey)
        return result if failure is None else self._conclude(variant, values, failure, None)

    def _call_in_interpreter(self, values: tuple[Any, ...]) -> Any:
        """A filter for all warnings is not aimed at this function, so it is no cause for a refusal."""
        if not self._has_told_of_interpreter:
            self._has_told_of_interpreter = True
            print(
                f"graft: the interpreter runs '{self.__wrapped__.__qualname__}' while NumPy's warnings are errors; "
                "ignore RuntimeWarning to run it compiled",
                file=sys.stderr,
            )
        code = self.__wrapped__.__code__
        count = code.co_argcount + code.co_kwonlyargcount
        named = dict(zip(code.co_varnames[code.co_argcount : count], values[code.co_argcount :]))
        more = values[count] if code.co_flags & 4 else ()
        return self.__wrapped__(
            *values[: code.co_argcount], *more, **named, **(values[-1] if code.co_flags & 8 else {})
        )

    def _conclude(self, variant: Variant, values: tuple[Any, ...], failure: BaseException | None, result: Any) -> Any:
        if failure is None:
            restorer = variant.restorer()
            restored = restorer.restore(result)
            restorer.protect_split_arrays(result)
            return restored
        if isinstance(failure, _raw.Failure) and failure.name == "OverlapError":
            return self._call_slowly(values, overlaps=True)
        raise_failure(failure, variant.bundle.locate, variant.bundle.classes)

    def _find(self, values: tuple[Any, ...], overlaps: bool) -> tuple[Variant, Survey] | None:
        for variant in list(self._variants):
            if changed := variant.changed_guards():
                self._changing.update(changed)
                self._variants = [other for other in self._variants if other is not variant]
                self._forget()
            elif variant.overlaps == overlaps and (survey := variant.survey(values)).signature == variant.signature:
                return variant, survey
        return None

    def _place(self) -> Place:
        function = self.__wrapped__
        while is_wrapper(function) or isinstance(function, Function):
            function = getattr(function, "__wrapped__", None)
        code = getattr(function, "__code__", self.__wrapped__.__code__)
        return Place(code.co_filename, code.co_firstlineno)

    def _compile(self, values: tuple[Any, ...], overlaps: bool) -> tuple[Variant, Survey]:
        # A child process must not wait for a thread of its parent.
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            if found := self._find(values, overlaps):
                return found
            variant = self._first_that_compiles(values, overlaps)
            self._variants = [variant, *self._variants[: _MOST_VARIANTS - 1]]
            return variant, variant.survey(values)

    def _first_that_compiles(self, values: tuple[Any, ...], overlaps: bool) -> Variant:
        """Some arguments must be known when compiling, such as the `mode` of a NumPy function."""
        try:
            definition_of(self.__wrapped__)
        except NoSource as error:
            raise refusal(
                self._place(), str(error), "define the function in a file or a notebook, and run that again"
            ) from None
        refused: CompileError | None = None
        tried = set()
        for constants in range(len(CONSTANT_CLASSES)):
            variant = Variant(self.__wrapped__, values, self._changing, constants, overlaps)
            if variant.source in tried:
                continue
            tried.add(variant.source)
            try:
                variant.compile(self.__wrapped__.__qualname__, self._options)
                return variant
            except _raw.Failure as failure:
                if failure.kind == _raw.INTERRUPTED:
                    raise_failure(failure)
                refused = refused or compile_error(failure, variant.bundle.locate, self._place())
        assert refused is not None
        raise refused

    # Looking inside

    def _latest(self) -> Variant:
        if not self._variants:
            raise ValueError(f"'{self.__wrapped__.__qualname__}' has not been compiled yet; call it first")
        return self._variants[0]

    def ir(self) -> str:
        """The IR of the latest compilation, after all passes."""
        return self._latest().program.text()

    def report(self) -> "Report":
        """The latest compilation pass by pass, as a page that a notebook shows."""
        from ._display import Report

        return Report(self._latest(), self._options)

    def _repr_html_(self) -> str | None:
        from ._display import overview

        return overview(self) if self._variants else None

    # Pickling

    @functools.cached_property
    def _plain(self) -> FunctionType:
        """The function under a name that leads to it, since its own leads to this object. pickle writes that name, and
        cloudpickle the code where the other process could not import it."""
        function = self.__wrapped__
        plain = FunctionType(
            function.__code__, function.__globals__, function.__name__, function.__defaults__, function.__closure__
        )
        plain.__kwdefaults__, plain.__module__ = function.__kwdefaults__, function.__module__
        plain.__qualname__ = function.__qualname__ + "._plain"
        return plain

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.__wrapped__
        is_decorated = _look_up(function.__module__, function.__qualname__) is self
        files = {code.co_filename for code in _code_near(function)}
        sources = {file: linecache.getlines(file) for file in files}
        return _unpickle, (self._plain if is_decorated else function, self._options, sources)


def _code_near(function: FunctionType) -> list[CodeType]:
    """In a notebook, a function's helpers may be in other cells."""
    values = [
        getattr(value, "__wrapped__", value) if isinstance(value, Function) else value
        for value in list(function.__globals__.values())
    ]
    values += [
        member
        for value in values
        if isinstance(value, type) and value.__module__ == function.__module__
        for member in vars(value).values()
    ]
    return [
        value.__code__
        for value in (function, *values)
        if isinstance(value, FunctionType) and value.__globals__ is function.__globals__
    ]


def _look_up(module: str, path: str) -> Any:
    return functools.reduce(lambda holder, name: getattr(holder, name, None), path.split("."), sys.modules.get(module))


def _unpickle(function: FunctionType, options: Options, sources: dict[str, list[str]]) -> Function:
    name = function.__qualname__.removesuffix("._plain")
    known = _look_up(function.__module__, name)
    if isinstance(known, Function) and known._plain is function:
        return known
    for file, lines in sources.items():
        if not linecache.getlines(file):
            linecache.cache[file] = (0, None, lines, file)
    function.__qualname__ = name
    return Function(function, options)


@overload
def jit(
    function: Callable[..., Any],
    /,
    *,
    pipeline: str = ...,
    cache: bool = ...,
    threads: int = ...,
    settings: dict[str, object] | None = ...,
) -> Function: ...
@overload
def jit(
    *, pipeline: str = ..., cache: bool = ..., threads: int = ..., settings: dict[str, object] | None = ...
) -> Callable[[Callable[..., Any]], Function]: ...
def jit(
    function: Any = None,
    /,
    *,
    pipeline: str = "cpu",
    cache: bool = True,
    threads: int = 0,
    settings: dict[str, object] | None = None,
) -> Any:
    """Compiles a function together with all that it calls. It behaves as before, only faster.

    `pipeline` is a shipped one or a YAML file, and `settings` maps "PASS.OPTION" to values. `cache` keeps compiled code
    on disk. `threads` bounds the threads of one call; 0 allows one for each CPU.
    """
    options = Options(str(pipeline), cache, threads, tuple(f"{key}={value}" for key, value in (settings or {}).items()))

    def decorate(plain: Any) -> Function:
        if isinstance(plain, Function):
            return plain._with_options(options)
        if not isinstance(plain, FunctionType):
            raise TypeError(f"graft.jit takes a function that is written in Python, and not a '{type(plain).__name__}'")
        return Function(plain, options)

    return decorate if function is None else decorate(function)

"""Programs that are loaded from files."""

import functools
import os
import threading
import warnings
from typing import Any

from . import _compiler, _native, _raw, _wrappers
from ._bundle import Bundle
from ._errors import compile_error, raise_failure
from ._function import Function
from ._loaded_arguments import has_fixed_list, write_back
from ._restore import Outputs, Restorer
from ._types import one_of, plain_type
from ._variant import Options


def _type_of(value: Any) -> str:
    if type(value) is tuple:
        return f"({', '.join(map(_type_of, value))})"
    if type(value) is list:
        return f"list<{one_of(list(dict.fromkeys(map(_type_of, value))))}>"
    if type(value) is dict:
        import json

        entries = [f"{json.dumps(key, ensure_ascii=False)}: {_type_of(item)}" for key, item in value.items()]
        return f"{{{', '.join(entries)}}}"
    if not plain_type(value):
        raise TypeError(f"a loaded program cannot take a value of the type '{type(value).__name__}'")
    return plain_type(value)


def _listed(value: Any) -> Any:
    """An ONNX model takes an array of strings as nested lists."""
    return value.tolist() if getattr(getattr(value, "dtype", None), "kind", "") in ("U", "O", "T") else value


def _stamp(path: str) -> tuple[int, int] | None:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


class Model:
    """A compiled program with its state. Calls from several threads take turns."""

    __module__ = "graft"

    def __init__(
        self, path: str, entry: str, threads: int, seed: int, imports: dict[str, Any], options: dict[str, Any]
    ) -> None:
        self._path, self._entry, self._threads, self._seed, self._imports, self._options = (
            path,
            entry,
            threads,
            seed,
            imports,
            options,
        )
        self._stamp = _stamp(path)
        self._is_onnx = path.lower().endswith(".onnx")
        self._has_strings = False
        self._locks: dict[int, threading.RLock] = {}
        self._program: _native.Program | None = None
        if options.get("types") or not path.lower().endswith(".py"):
            self._compile()

    def _compile(self) -> _native.Program:
        if self._program is None:
            declared = [
                (name, callback.result_type)
                for name, callback in self._imports.items()
                if hasattr(callback, "result_type")
            ]
            try:
                program = _compiler.compile_program(
                    os.path.basename(self._path), self._path, entry=self._entry, imports=declared, **self._options
                )
            except _raw.Failure as failure:
                raise compile_error(failure) from None
            if self._entry not in program.entries():
                raise ValueError(f"the program has no entry '{self._entry}', but only {', '.join(program.entries())}")
            parameters, self._results = program.entries()[self._entry]
            self._names = [name for name, _ in parameters]
            for name in [name for name, kind in parameters if has_fixed_list(kind)]:
                warnings.warn(
                    f"the type of '{name}' has a list of a fixed length, so the program works on a copy of that "
                    "argument, and you will not see its changes; use list<...> or a tuple in the type",
                    stacklevel=4,
                )
            self._has_strings = self._is_onnx and any("str" in str(kind) for _, kind in parameters)
            self._runner = _native.Runner(program, self._imports, self._threads, self._seed)
            self._program = program
        return self._program

    def _take_types_from(self, positional: tuple[Any, ...], named: dict[str, Any]) -> None:
        import ast

        with open(self._path, "rb") as file:
            definitions = [
                node
                for node in ast.parse(file.read()).body
                if isinstance(node, ast.FunctionDef) and node.name == self._entry
            ]
        names = [one.arg for node in definitions[-1:] for one in node.args.posonlyargs + node.args.args]
        self._options["types"] = [
            (name, _type_of(value)) for name, value in (dict(zip(names, positional)) | named).items()
        ]

    def __call__(self, /, *positional: Any, **named: Any) -> Any:
        if self._is_onnx and (others := named.keys() - self._names) and others <= self._weight_names:
            return self._with_weights(positional, named)
        if self._has_strings:
            positional, named = tuple(map(_listed, positional)), {name: _listed(one) for name, one in named.items()}
        return self._call(self._entry, positional, named)

    def _as_source(self, bundle: Bundle) -> str:
        """Compiled code does not call this program. It reads the model's file again, and compiles it along."""
        if not self._is_onnx:
            return bundle.refusal("compiled code can only call a model from an .onnx file", "use graft.python")
        if _stamp(self._path) != self._stamp:
            return bundle.refusal(f"'{self._path}' has changed since it was loaded", "load it again")
        bundle.library_names.add("load")  # The file is no part of the key of the cache.
        return f"{bundle.library}._Model({self._path!r}, {id(self)})"

    @functools.cached_property
    def _with_weights(self) -> Function:
        options = Options(self._options["pipeline"], False, self._threads, tuple(self._options["settings"]))
        return Function(_wrappers.model_call(self), options)

    @functools.cached_property
    def _weight_names(self) -> set[str]:
        return set(self.weights)

    @property
    def weights(self) -> dict[str, Any]:
        """Copies of an ONNX model's floating-point weights, by name. A call takes others in their place as keywords."""
        if not self._is_onnx:
            raise AttributeError("only a model from an .onnx file has weights")
        return dict(Function(_wrappers.model_weights(self), Options("reference", cache=False))())

    def _call(self, entry: str, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        with self._locks.setdefault(os.getpid(), threading.RLock()):
            if self._program is None:
                self._take_types_from(positional, named)
                self._compile()
            rest = self._names[len(positional) :]
            if unknown := named.keys() - rest:
                raise TypeError(
                    f"the program has no input '{min(unknown)}' left; its inputs are {', '.join(self._names)}"
                )
            values, restorer = (*positional, *(named.get(name, ...) for name in rest)), Restorer({}, {})
            try:
                failure, result, outcomes = self._runner.call(entry, values, not self._is_onnx)
            except _raw.Failure as error:
                failure, outcomes = error, None
            if outcomes and not self._is_onnx:
                write_back(restorer, values, outcomes)
        if failure is not None:
            raise_failure(failure)
        result = restorer.restore(result)
        if not self._results:
            return result
        outputs = Outputs(result if type(result) is tuple else (result,))
        outputs.names = tuple(self._results)
        return outputs

    @property
    def inputs(self) -> dict[str, str]:
        """The type of each parameter."""
        return dict(self._compile().entries()[self._entry][0])

    def ir(self) -> str:
        return self._compile().text()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .graft file, which applications load without Python."""
        try:
            self._compile().save(os.fspath(path))
        except _raw.Failure as failure:
            raise OSError(failure.message) from None

    def __reduce__(self) -> tuple[Any, ...]:
        """The copy starts from the state that the program's top level makes."""
        import tempfile

        if self._program is None:
            return Model, (self._path, self._entry, self._threads, self._seed, self._imports, self._options)
        with tempfile.TemporaryDirectory() as folder:
            self.save(os.path.join(folder, "model.graft"))
            with open(os.path.join(folder, "model.graft"), "rb") as file:
                return _unpickle, (file.read(), self._entry, self._threads, self._seed, self._imports)


def _unpickle(saved: bytes, entry: str, threads: int, seed: int, imports: dict[str, Any]) -> Model:
    import tempfile

    with tempfile.NamedTemporaryFile(suffix=".graft") as file:
        file.write(saved)
        file.flush()
        return Model(file.name, entry, threads, seed, imports, {})


def load(
    path: str | os.PathLike[str],
    *,
    entry: str = "main",
    types: dict[str, str] | None = None,
    pipeline: str = "cpu",
    settings: dict[str, object] | None = None,
    imports: dict[str, Any] | None = None,
    threads: int = 0,
    seed: int = 0,
) -> Model:
    """Loads an .onnx, .py, .gir or .graft file.

    `types` gives the types of parameters, as in {"x": "f32[?,8]"}. A .py file without them is compiled for those of its
    first call. `imports` maps "module.name" to a graft.python function that the program may call.
    """
    path = os.path.abspath(os.path.expanduser(path))
    os.stat(path)
    options = {
        "types": list((types or {}).items()),
        "pipeline": str(pipeline),
        "settings": [f"{key}={value}" for key, value in (settings or {}).items()],
        "sharing": _compiler.SHARE_RESULTS if path.lower().endswith(".py") else 0,
    }
    return Model(path, entry, threads, seed, imports or {}, options)

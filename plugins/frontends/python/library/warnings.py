"""The warnings module. A filter is an action, and a test of a warning's text, class, module and line."""

import re
import sys


def _state():
    """The filters, and the warnings that have been shown since those last changed."""
    cell = __op.py.global_cell(name="state of warnings")
    if not __op.is_set(cell):
        __op.store(cell, (__op.py.open_list(()), dict.fromkeys(())))
    return __op.load(cell)


def _action(warning, text, line):
    """The line is None if it is unknown. A filter that may or may not apply answers None."""
    doubts = []
    for action, applies in _state()[0]:
        verdict = applies(warning, text, line)
        if verdict is None:
            doubts.append(action)
        elif verdict:
            _require_one_outcome(action, doubts)
            return action
    _require_one_outcome("default", doubts)
    return "ignore" if isinstance(warning, (PendingDeprecationWarning, ImportWarning, ResourceWarning)) else "default"


def _require_one_outcome(action, others):
    if any((other == "error") != (action == "error") for other in others):
        raise NotImplementedError("graft cannot tell if a filter's module or line makes this warning an error")


def warn(message, category=None, stacklevel=1, source=None):
    warning = message if isinstance(message, Warning) else (UserWarning if category is None else category)(message)
    place = __op.py.global_cell(name="place of a warning")
    file, line = __op.load(place) if __op.is_set(place) else ("<unknown>", 0)
    action = _action(warning, str(warning), line if stacklevel <= 1 else None)
    text, shown = f"{type(warning).__name__}: {warning}", _state()[1]
    key = text if action == "once" else f"{file} {text}" if action == "module" else f"{file}:{line} {text}"
    if action == "error":
        raise warning
    if action == "always" or (action != "ignore" and key not in shown):
        shown[key] = None
        sys.stderr.write(f"{file}:{line}: {text}\n" if stacklevel <= 1 else f"<a caller of {file}:{line}>: {text}\n")


def filterwarnings(action, message="", category=Warning, module="", lineno=0, append=False):
    if action == "error" and issubclass(RuntimeWarning, category):
        __op.py.refuse(
            "graft does not detect NumPy's floating-point errors, so it cannot raise them",
            "name another category, such as UserWarning, or test the result with np.isfinite",
        )
    if action not in ("error", "ignore", "always", "default", "module", "once"):
        raise AssertionError(f"invalid action: {action!r}")
    if module != "" and action != "ignore":
        __op.py.refuse("graft does not know the module that a warning comes from", "leave `module` out")

    def applies(warning, text, line):
        has_text = message == "" or re.match(message, text, re.IGNORECASE) is not None
        if not (has_text and isinstance(warning, category) and (lineno == 0 or line is None or lineno == line)):
            return False
        return True if module == "" and (lineno == 0 or line is not None) else None

    filters, shown = _state()
    filters.insert(len(filters) if append else 0, (action, applies))
    shown.clear()


def simplefilter(action, category=Warning, lineno=0, append=False):
    filterwarnings(action, "", category, "", lineno, append)


def resetwarnings():
    _state()[0].clear()
    _state()[1].clear()


class catch_warnings:
    def __init__(self, *, record=False, action=None, category=Warning):
        if record:
            __op.py.refuse("warnings cannot be recorded", "test for their cause")
        self._action, self._category, self._filters = action, category, []

    def __enter__(self):
        self._filters = list(_state()[0])
        if self._action is not None:
            simplefilter(self._action, self._category)

    def __exit__(self, kind, error, trace):
        resetwarnings()
        _state()[0].extend(self._filters)

"""What `try` and `with` do with a failure. `caught` is a pair: the failure, and its exception object or None."""

_KERNEL_ERRORS = (
    ValueError,
    TypeError,
    IndexError,
    KeyError,
    ZeroDivisionError,
    OverflowError,
    AttributeError,
    NameError,
    UnboundLocalError,
    RuntimeError,
    NotImplementedError,
    BufferError,
    EOFError,
    UnicodeDecodeError,
    UnicodeEncodeError,
    OSError,
    FileExistsError,
    FileNotFoundError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
    __op.tuple(name="exception UnsupportedOperation"),
    __op.tuple(name="exception re.error"),
    __op.tuple(name="exception AxisError"),
    __op.tuple(name="exception LinAlgError"),
)
_UFuncTypeError = __op.tuple(name="exception UFuncTypeError")
_MpiError = __op.tuple(name="exception MPI.Exception")


def _note_raised(exception):
    __op.store(__op.py.global_cell(name="raised exception"), exception)


def _forget_raised():
    _note_raised(None)


def _message_of(exception):
    if __op.py.is_kind(exception, kind="exception KeyError") and __op.py.is_kind(exception.args, kind="tuple"):
        if len(exception.args) == 1 and not _has_text(exception.args[0]):
            return "an object"
    elif __op.py.may_catch() and __op.py.is_kind(exception, kind="exception"):
        return __op.py.by_type(_text_in_any_words, __op.item(exception, 0), exception)
    return str(exception)


def _text_in_any_words(arguments, exception):
    if len(arguments) != 1:
        return str(exception)
    return __op.py.by_type(lambda only: only if isinstance(only, str) else str(exception), arguments[0])


def _reworded(exception, message):
    return type(exception)(__op.in_pythons_words(message, ""))


def _require_parts(exception):
    """For some errors graft has the text, but not the parts that Python makes it from."""
    if not isinstance(exception, OverflowError) or str(exception).startswith("(34, "):
        raise NotImplementedError(f"graft has only the text of this {type(exception).__name__}; use str()")


def _has_text(key):
    is_plain = isinstance(key, str) or __op.py.holds_plain([key])
    return is_plain or __op.py.is_of(key, family="builtin") or __op.py.defines(key, name="__repr__")


def _caught(failure):
    raised = __op.load(__op.py.global_cell(name="raised exception"))
    _forget_raised()
    return failure, raised


def _raise_again(caught):
    _note_raised(caught[1])
    return __op.raise_again(caught[0])


def _fail_in_generator(caught):
    """A StopIteration must not look like the generator's end."""
    if caught[1] is not None and isinstance(caught[1], StopIteration):
        raise RuntimeError("generator raised StopIteration")
    return _raise_again(caught)


def _handles(caught, pattern):
    if caught[1] is not None:
        return isinstance(caught[1], pattern)
    name = __op.failure_name(caught[0])
    for kind in _KERNEL_ERRORS:
        if isinstance(kind(), pattern) and name == kind.__name__:
            return True
    return isinstance(Exception(), pattern)


def _exception(caught, pattern):
    """The exception, which is known to match the pattern."""
    if caught[1] is not None:
        return __op.py.narrow(caught[1], pattern, matches=True)
    name, message = __op.failure_name(caught[0]), __op.failure_message(caught[0])
    worded = __op.in_pythons_words(message, __op.failure_origins(caught[0]))
    for kind in _KERNEL_ERRORS:
        if isinstance(kind(), pattern) and name == kind.__name__:
            if kind is TypeError and message.startswith("Cannot cast from "):
                return _UFuncTypeError(worded)
            if kind is RuntimeError and message.startswith("MPI reports: "):
                return _MpiError(message.removeprefix("MPI reports: "))
            return kind(worded)
    raise NotImplementedError("graft has no exception object for this " + name + ": " + message)


def _traceback():
    """graft keeps no frames, so a program can only tell it from None."""
    return object()


def _leave_after_failure(leave, caught):
    if __op.py.is_kind(leave, kind="partial builtins._File.__exit__"):
        return leave()  # It ignores the exception, which may be of many classes.
    exception = _exception(caught, BaseException)
    return leave(type(exception), exception, _traceback())

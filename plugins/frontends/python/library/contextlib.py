"""Context managers."""

import builtins


class _FromGenerator:
    def __init__(self, generator):
        self.generator = generator

    def __enter__(self):
        for value in self.generator:
            return value
        raise RuntimeError("generator didn't yield")

    def __exit__(self, kind, exception, traceback):
        if exception is None:
            for _ in self.generator:
                raise RuntimeError("generator didn't stop")
            return False
        try:
            self.generator.throw(exception)
        except StopIteration:
            return True
        raise RuntimeError("generator didn't stop after throw()")


def contextmanager(function):
    return lambda *arguments, **keywords: _FromGenerator(function(*arguments, **keywords))


class suppress:
    def __init__(self, *kinds):
        self.kinds = kinds

    def __enter__(self):
        return None

    def __exit__(self, kind, exception, traceback):
        return exception is not None and isinstance(exception, self.kinds)


class nullcontext:
    def __init__(self, enter_result=None):
        self.result = enter_result

    def __enter__(self):
        return self.result

    def __exit__(self, kind, exception, traceback):
        return False


class closing:
    def __init__(self, thing):
        self.thing = thing

    def __enter__(self):
        return self.thing

    def __exit__(self, kind, exception, traceback):
        self.thing.close()


class ExitStack:
    def __init__(self):
        self._exits = []

    def enter_context(self, cm):
        entered = cm.__enter__()
        self._exits.append(cm.__exit__)
        return entered

    def callback(self, callback, /, *arguments, **keywords):
        def leave(*_):
            callback(*arguments, **keywords)

        self._exits.append(leave)
        return callback

    def close(self):
        self.__exit__(None, None, None)

    def __enter__(self):
        return self

    def __exit__(self, kind, exception, traceback):
        return _unwind(self._exits, exception)


def _leave(leave, exception):
    if exception is None:
        return bool(leave(None, None, None))
    return bool(leave(type(exception), exception, builtins._traceback()))


def _unwind(exits, exception) -> "recursive":
    """Returns whether the exception, if there is one, has been swallowed."""
    while exits:
        try:
            if __op.py.by_type(_leave, exits.pop(), exception):
                exception = None
        except BaseException as newer:
            if not _unwind(exits, newer):
                raise
            return True
    return exception is None

"""The exception that is being handled. Only a program that can ask for it calls these."""


def _handled():
    cell = __op.py.global_cell(name="handled exception")
    return __op.load(cell) if __op.is_set(cell) else None


def _end_handling(outer):
    __op.store(__op.py.global_cell(name="handled exception"), outer)


def _begin_handling(caught):
    outer = _handled()
    _end_handling(caught[1])
    return outer


def _set_context(exception, contexts):
    """The context is in a tuple, so that its classes do not multiply those of the exception."""
    if __op.py.is_kind(exception, kind="object"):
        exception.__context__ = contexts[0]
    elif exception is not None and __op.list_length(exception) > 2:
        __op.store(__op.item(exception, 2), contexts[0])


def _address_of_exception(exception):
    if __op.py.is_kind(exception, kind="object"):
        return __op.py.address(exception)
    return __op.address_of(__op.item(exception, 2)) if exception is not None and __op.list_length(exception) > 2 else 0


def _context_and_address(exception):
    return exception.__context__, _address_of_exception(exception)


def _cut_link_to(address) -> "recursive":
    """So that the chain from the handled exception has an end. Returns whether that one itself has the address."""
    earlier, link = None, _handled()
    while link is not None:
        following, found = __op.py.by_type(_context_and_address, link)
        if found == address:
            __op.py.by_type(_set_context, earlier, (None,))
            return earlier is None
        earlier, link = link, following
    return False


def _link_to_handled(exception):
    handled = _handled()
    if handled is not None and not _cut_link_to(__op.py.by_type(_address_of_exception, exception)):
        __op.py.by_type(_set_context, exception, (handled,))


def _raised_now(exception):
    exception = _instance_of(exception)
    if isinstance(exception, BaseException):
        _link_to_handled(exception)
    return exception


def _with_context(caught) -> "recursive":
    """A failure is first caught before any handler around it ends, so what was handled when it began still is."""
    exception = _exception(caught, BaseException)
    if exception.__context__ is None:
        _link_to_handled(exception)
    return caught[0], exception


def _leave_while_handling(leave, caught):
    outer = _begin_handling(caught)
    try:
        is_swallowed = bool(_leave_after_failure(leave, caught))
    except BaseException as newer:
        _link_to_handled(newer)
        _end_handling(outer)
        __op.py.raise_own(newer)
    _end_handling(outer)
    return is_swallowed

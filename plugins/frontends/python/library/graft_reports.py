"""What stands for `logging` and `warnings` under graft.jit. It hands all to the interpreter; see graft/_reports.py."""


def _use_reporter(send, keeps_levels):
    __op.store(__op.py.global_cell(name="reporter"), (send, keeps_levels, dict.fromkeys(())))


def _reporter():
    return __op.load(__op.py.global_cell(name="reporter"))


def _forget_levels():
    _reporter()[2].clear()


def _request(name, *arguments):
    _forget_levels()
    return _reporter()[0](name, arguments)


def _least_level(name):
    """A message that is not logged should cost no call of the interpreter."""
    send, keeps_levels, levels = _reporter()
    if not keeps_levels or name not in levels:
        levels[name] = send("least_level", (name,))
    return levels[name]


def _at_place(value, place):
    return __op.py.by_type(_placed_if_logger, value, place)


def _placed_if_logger(value, place):
    return _Logger(value.name, place) if isinstance(value, _Logger) else value


def _required_place(place):
    if place is None:
        __op.py.refuse(
            "graft cannot tell the line that this report comes from", "call the function or method by its name"
        )
    return place


class _Logger:
    def __new__(cls, name, place=None):
        return __op.py.instance(cls, name, place, attributes="name _place")

    debug = lambda self, msg, *args, _place=None: self.log(10, msg, *args, _place=_place)
    info = lambda self, msg, *args, _place=None: self.log(20, msg, *args, _place=_place)
    warning = lambda self, msg, *args, _place=None: self.log(30, msg, *args, _place=_place)
    error = lambda self, msg, *args, _place=None: self.log(40, msg, *args, _place=_place)
    critical = lambda self, msg, *args, _place=None: self.log(50, msg, *args, _place=_place)

    def getEffectiveLevel(self):
        return _request("effective_level", self.name)

    def isEnabledFor(self, level):
        return level >= _least_level(self.name)

    def setLevel(self, level):
        _request("set_level", self.name, level)

    def exception(self, msg, *args, _place=None):
        if self.isEnabledFor(40):
            raise NotImplementedError("graft keeps no traceback to log; use error()")

    def log(self, level, msg, *args, _place=None):
        if self.isEnabledFor(level):
            values = args[0] if len(args) == 1 and isinstance(args[0], dict) and args[0] else args
            place = _required_place(self._place if _place is None else _place)
            _request("log", self.name, level, str(msg) % values if args else str(msg), place)


def _root_logger():
    """The functions of the module give it a handler if it has none."""
    if "" not in _reporter()[2]:
        _request("configure", (), ())
        _reporter()[2][""] = 0
    return _Logger("root")


class _logging:
    debug = lambda msg, *args, _place=None: _root_logger().debug(msg, *args, _place=_place)
    info = lambda msg, *args, _place=None: _root_logger().info(msg, *args, _place=_place)
    warning = lambda msg, *args, _place=None: _root_logger().warning(msg, *args, _place=_place)
    error = lambda msg, *args, _place=None: _root_logger().error(msg, *args, _place=_place)
    critical = lambda msg, *args, _place=None: _root_logger().critical(msg, *args, _place=_place)
    exception = lambda msg, *args, _place=None: _root_logger().exception(msg, *args)
    log = lambda level, msg, *args, _place=None: _root_logger().log(level, msg, *args, _place=_place)

    def getLogger(name=None):
        return _Logger(name or "root")

    def basicConfig(**options):
        _request("configure", tuple(options), tuple(options.values()))

    def disable(level=50):
        _request("disable", level)


class _CaughtWarnings(object):
    def __init__(self, *, record=False, action=None, category=Warning):
        if record:
            __op.py.refuse("warnings cannot be recorded in compiled code", "record them around the call")
        self._action, self._category = action, category

    def __enter__(self):
        _request("keep_filters")
        if self._action is not None:
            _warnings.simplefilter(self._action, self._category)

    def __exit__(self, kind, error, trace):
        _request("restore_filters")


class _warnings:
    catch_warnings = _CaughtWarnings

    def warn(message, category=None, stacklevel=1, source=None, _place=None, _caller=("", 0, "")):
        kind = type(message) if isinstance(message, Warning) else UserWarning if category is None else category
        _request("warn", str(message), kind.__name__, stacklevel, _required_place(_place), _caller)

    def filterwarnings(action, message="", category=Warning, module="", lineno=0, append=False):
        if action == "error":
            __op.py.refuse("compiled code cannot turn warnings into errors", "set that filter around the call")
        _request("add_filter", action, message, category.__name__, module, lineno, append)

    def simplefilter(action, category=Warning, lineno=0, append=False):
        _warnings.filterwarnings(action, "", category, "", lineno, append)

    def resetwarnings():
        _request("reset_filters")

"""The functions of os and os.path for the names of files. Those that look at the disk need the plugin file_ops."""

import builtins

sep = "/"
curdir = "."
pardir = ".."
linesep = "\n"
pathsep = ":"
name = "posix"
devnull = "/dev/null"


def _names_in(listing):
    return builtins._wrap_bytes(listing).decode("utf-8", "replace").split("\0")[:-1]


def _environment():
    """A copy of the process's, since no other program could see a change."""
    cell = __op.py.global_cell(name="environment")
    if not __op.is_set(cell):
        __op.store(cell, dict([line.partition("=")[::2] for line in _names_in(__op.file.environment())]))
    return __op.load(cell)


environ = _environment()
getenv = lambda key, default=None: _environment().get(key, default)
cpu_count = lambda: __op.file.processor_count()
listdir = lambda path=".": _names_in(__op.file.list(fspath(path)))


def fspath(path):
    return builtins._path_text(path)


def getcwd():
    return __op.file.current_folder()


def remove(path):
    __op.file.remove(fspath(path))


def rmdir(path):
    __op.file.remove(fspath(path), folder=True)


def mkdir(path, mode=0o777):
    __op.file.make_folder(fspath(path), __op.np.index(mode))


def makedirs(name, mode=0o777, exist_ok=False):
    whole, end = fspath(name).rstrip("/"), 0
    while (end := whole.find("/", end + 1)) > 0:
        if not path.exists(whole[:end]):
            mkdir(whole[:end])
    if not (exist_ok and path.isdir(name)):
        mkdir(name, mode)


class path:
    sep = "/"
    curdir = "."
    pardir = ".."

    def exists(path):
        return __op.file.kind(fspath(path)) != 0

    def isfile(path):
        return __op.file.kind(fspath(path)) == 1

    def isdir(s):
        return __op.file.kind(fspath(s)) == 2

    def getsize(filename):
        return __op.file.size(fspath(filename))

    def isabs(s):
        return fspath(s).startswith("/")

    def join(a, *p):
        a = fspath(a)
        for part in map(fspath, p):
            a = part if part.startswith("/") else a + part if a == "" or a.endswith("/") else a + "/" + part
        return a

    def split(p):
        p = fspath(p)
        cut = p.rfind("/") + 1
        return p[:cut].rstrip("/") or p[:cut], p[cut:]

    def dirname(p):
        return path.split(p)[0]

    def basename(p):
        return path.split(p)[1]

    def splitext(p):
        """The dots with which a name begins start no extension."""
        p = fspath(p)
        has_extension = "." in path.basename(p).lstrip(".")
        cut = p.rfind(".") if has_extension else len(p)
        return p[:cut], p[cut:]

    def normpath(path):
        return _normalized(fspath(path))

    def abspath(path):
        return _absolute(fspath(path))

    def realpath(filename):
        return __op.file.real_path(fspath(filename))


def _absolute(name):
    return _normalized(name if path.isabs(name) else path.join(getcwd(), name))


def _normalized(name):
    slashes = len(name) - len(name.lstrip("/"))
    root = "//" if slashes == 2 else "/" if slashes > 0 else ""  # POSIX gives exactly two a meaning of their own.
    if "//" not in name and "/." not in name and not name.startswith(".") and name[-1:] not in "/":
        return name  # A constant stays one.
    parts = []
    for part in name.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part != "" and part != "." and not (part == ".." and root):
            parts.append(part)
    return root + "/".join(parts) or "."

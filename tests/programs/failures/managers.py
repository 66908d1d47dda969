"""Context managers see the exception, and may end it. Exceptions of the program keep their attributes."""
# case: n=1
# case: n=3
# case: n=9

from contextlib import contextmanager, suppress


class TooMany(ValueError):
    def __init__(self, count):
        super().__init__(f"{count} is too many")
        self.count = count


class Logged:
    def __init__(self, ends):
        self.ends = ends

    def __enter__(self):
        print("enter")
        return 5

    def __exit__(self, kind, error, traceback):
        print("exit", kind.__name__ if kind else None, traceback is None)
        return self.ends


@contextmanager
def nested(log):
    log.append(1)
    try:
        yield len(log)
    finally:
        log.pop()


def checked(n):
    with Logged(False) as five:
        if n > 2:
            raise TooMany(n + five)
        return five


def main(n):
    log = []
    with Logged(True), nested(log) as level:
        print(level, checked(n))
    with suppress(ZeroDivisionError):
        print(1 / (n - 1), log)
    try:
        checked(n)
    except TooMany as error:
        print(error, error.count)
    return checked(n - 2)

"""The count of enumerate is an int like any other."""


def main(start):
    last = 0
    for last, _ in enumerate(range(3), start):
        pass
    return last

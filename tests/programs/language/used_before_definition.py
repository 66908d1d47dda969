"""The top level runs in order: a function that it calls cannot see a later definition."""

# case:


def early():
    return later()


print("start")
early()


def later():
    return 1


def main():
    return early()

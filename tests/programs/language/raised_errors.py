"""Errors of the language name Python's class and line, also in statements of several lines."""

# case: which=0, n=3
# case: which=1, n=3
# case: which=2, n=1
# case: which=3, n=0
# case: which=4, n=0
# case: which=5, n=2
# case: which=6, n=0
# case: which=7, n=0
# case: which=8, n=0
# types: which=int; n=int


def main(which, n):
    items = list(range(n))
    if which == 0:
        a, b = items
    elif which == 1:
        items[n] = 0
    elif which == 2:
        a, b, *c = items
    elif which == 3:
        print(
            1,
            1 // n,
        )
    elif which == 4:
        raise NotImplementedError
    elif which == 5:
        error = KeyError(n)
        raise error
    elif which == 6:
        (items
         .pop())  # fmt: skip
    elif which == 7:
        best = None if n == 0 else n
        return best + 1
    return max(items)

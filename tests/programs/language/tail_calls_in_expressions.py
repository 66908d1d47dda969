"""The last operand of a returned conditional, `and` or `or` is a tail call, and the other paths keep their values."""

# case: n=0
# case: n=50001
# types: n=int


def count(n, total):
    return total if n == 0 else count(n - 1, total + n)


def is_even(n):
    return n == 0 or (n != 1 and is_even(n - 2))


def main(n):
    first_true = lambda a, b: a or b or None
    print(first_true(n, 0.0), first_true(0, "b"), (lambda a: a and [a])(n))
    return count(n, 0), is_even(n)

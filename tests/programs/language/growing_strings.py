# Strings that grow in a recursion are run-time values. One that shrinks stays a constant, and so can be sliced.
# case: n=3
def indent(depth, pad):
    print(pad + "x")
    if depth:
        indent(depth - 1, pad + "  ")


def double(n, pad):
    print(len(pad))
    if n > 0:
        double(n - 1, pad + pad)


def words(n, prefix):
    if n == 0:
        print(prefix)
        return
    for letter in ("a", "b", "c"):
        words(n - 1, prefix + letter)


def backwards(text):
    return text if len(text) <= 1 else backwards(text[1:]) + text[0]


def main(n):
    indent(n, "")
    double(6 * n, "-")
    words(n - 1, "")
    print(backwards("the quick brown fox jumps over the lazy dog"))
    print("ab" * n, "ab" * -n, "ab" * (n + 4), len("ab" * 1000 * 1000 * n))
    items = [1, 2] * 8
    items = items + items + items + items + items + items + items + items
    items = items + items + items + items + items + items + items + items + items + [n]
    print(len(items), items[-1], sum(items))

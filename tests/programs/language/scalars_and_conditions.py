"""Chained comparisons, short circuits and membership give Python's values, not only its truth."""

# case: a=0, b=3, t=0.5
# case: a=2, b=0, t=-0.0
# case: a=-7, b=-7, t=1e300
# types: a=int; b=int; t=float


def main(a, b, t):
    print(a or b, a and b, t or a, None or a, a and None, not t, not (), not "x")
    print(a < b < 5, a <= b != t >= -1, 0 < a < 1 < 1 // a, a == b == -7)
    print(a in (0, 1), b not in [3, 4], t in (0, 0.5), "w" in {"w": 1}, a in range(-7, 3, 3), None in (a, None))
    nothing = None if a else b
    print(nothing is None, nothing is not None, nothing == 3, (a > 0) is True, a is None)
    print(1 if a > 0 else -1 if a < 0 else 0, -9223372036854775808, 0xFF + 0o7 + 0b11 + 1_000)
    if (total := a + b) > 2 and not (t < 0 or a == b):
        print("large", total)
    print((a, b) == (0, 3), (a, t) != (b, t), (a, b) < (a, 1), [a, b] >= [a], (1, (a,)) == (1, (2,)), (a,) == [a])
    return True + True, a // 2, a % -3, -a >> 1, a / 4, 2**b, t * a

"""Python's operators are exact at the edges of int and float."""
# case: a=7, b=-2, x=2.5, y=-0.75, flag=True
# case: a=-9007199254740993, b=3, x=-9007199254740992.0, y=1e300, flag=False
# case: a=9223372036854775807, b=1000000007, x=9223372036854775808.0, y=1e-300, flag=True
# case: a=0, b=-5, x=-0.0, y=3.0, flag=False


def main(a, b, x, y, flag):
    print(a / b, a / 3, a / 4, 1 / b, b / (abs(a) | 1))
    print(a // b, a % b, x // y, x % y, a // y, a % y)
    print(a == x, a < x, x <= a, a != x, x > a, a >= y, a < 0.5, flag == 1.0, flag < x)
    print(-a, +a, ~a, abs(a), abs(x), -x, -flag, +flag, ~flag, abs(flag))
    print(flag + flag, flag * x, flag & True, flag | a, flag ^ flag, flag << 3, flag / 2, flag // True)
    print(a >> 3, a >> 70, b << 20, a & b, a | b, a ^ b)
    print(b**2, b**0, b**-1, 2 ** (b % 7), 2 ** (b % 7 - 3), x**2, x**3, abs(x) ** 0.5, 2.0 ** (b % 9), 2 ** (y % 4))
    print(int(y % 100), int(-2.7), int(flag), float(a), float(flag), bool(x), bool(a))
    print(round(y % 10, 2), round(x, 1), round(2.675 + flag, 2), round(x * 1000, -2), round(50.0 + flag, -2))
    print((x * 1.0).is_integer(), a.bit_length(), b.bit_count())

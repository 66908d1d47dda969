"""Decimal arithmetic under each kind of rounding."""
# case: text="-12.3450", n=7
# case: text="2e-9", n=-3

import decimal
from decimal import Decimal


def main(text, n):
    a, b = Decimal(text), Decimal(n)
    for rounding in [decimal.ROUND_HALF_EVEN, decimal.ROUND_FLOOR, decimal.ROUND_HALF_UP] * (n != 0):
        decimal.setcontext(decimal.Context(prec=5, rounding=rounding))
        print(a + b, a * b, a / b, a % b, -a, round(a, 2), f"{a:>12,.2f}")
    with decimal.localcontext(prec=2):
        print(+a)
    print([a], a < n, int(a), float(a), a.normalize(), Decimal(0.1), abs(a).sqrt(), b**n)
    try:
        a / 0
    except ZeroDivisionError as error:
        print(error)

"""Rational numbers, in lowest terms and with a positive denominator."""

import builtins
import math


class Fraction:
    def __new__(cls, numerator=0, denominator=None):
        return __op.py.by_type(_convert, numerator, denominator)

    @classmethod
    def from_float(cls, number):
        return Fraction(number)

    real = property(lambda self: self)
    imag = 0

    def as_integer_ratio(self):
        return self.numerator, self.denominator

    def limit_denominator(self, max_denominator=1000000):
        """The last convergent of the continued fraction that fits, or the best fraction between it and the next."""
        if max_denominator < 1:
            raise ValueError("max_denominator should be at least 1")
        if self.denominator <= max_denominator:
            return self
        top_before, bottom_before, top, bottom = 0, 1, 1, 0
        dividend, divisor = self.numerator, self.denominator
        while bottom == 0 or dividend // divisor <= (max_denominator - bottom_before) // bottom:
            term = dividend // divisor
            top_before, bottom_before, top, bottom = top, bottom, top_before + term * top, bottom_before + term * bottom
            dividend, divisor = divisor, dividend % divisor
        steps = (max_denominator - bottom_before) // bottom
        between = _exact(top_before + steps * top, bottom_before + steps * bottom)
        # The two differ by 1 over their denominators' product, and the convergent is off by
        # divisor / (bottom * denominator).
        return _exact(top, bottom) if divisor <= self.denominator // (2 * between.denominator) else between

    __add__ = lambda self, other: _operator(self, other, _sum, "+")
    __radd__ = lambda self, other: _operator(other, self, _sum, "+")
    __sub__ = lambda self, other: _operator(self, other, _difference, "-")
    __rsub__ = lambda self, other: _operator(other, self, _difference, "-")
    __mul__ = lambda self, other: _operator(self, other, _product, "*")
    __rmul__ = lambda self, other: _operator(other, self, _product, "*")
    __truediv__ = lambda self, other: _operator(self, other, _quotient, "/")
    __rtruediv__ = lambda self, other: _operator(other, self, _quotient, "/")
    __floordiv__ = lambda self, other: _operator(self, other, _whole_quotient, "//")
    __rfloordiv__ = lambda self, other: _operator(other, self, _whole_quotient, "//")
    __mod__ = lambda self, other: _operator(self, other, _remainder, "%")
    __rmod__ = lambda self, other: _operator(other, self, _remainder, "%")
    __divmod__ = lambda self, other: (self // other, self % other)
    __rdivmod__ = lambda self, other: (other // self, other % self)

    def __pow__(self, exponent):
        if isinstance(exponent, int):
            return _power(self, exponent)
        if isinstance(exponent, Fraction):
            return _power(self, exponent.numerator) if exponent.denominator == 1 else float(self) ** float(exponent)
        return float(self) ** exponent

    def __rpow__(self, base):
        if self.denominator == 1 and self.numerator >= 0:
            return base**self.numerator
        if isinstance(base, int):
            return Fraction(base) ** self
        return base**self.numerator if self.denominator == 1 else base ** float(self)

    def __eq__(self, other):
        if isinstance(other, (int, Fraction)):
            return self.numerator == other.numerator and self.denominator == other.denominator
        if isinstance(other, complex):
            return other.imag == 0.0 and _compare(self, other.real, "==")
        return _compare(self, other, "==")

    __lt__ = lambda self, other: _compare(self, other, "<")
    __le__ = lambda self, other: _compare(self, other, "<=")
    __gt__ = lambda self, other: _compare(self, other, ">")
    __ge__ = lambda self, other: _compare(self, other, ">=")

    __pos__ = conjugate = lambda self: self
    __neg__ = lambda self: _exact(-self.numerator, self.denominator)
    __abs__ = lambda self: _exact(abs(self.numerator), self.denominator)
    __bool__ = lambda self: self.numerator != 0
    __float__ = lambda self: self.numerator / self.denominator
    __floor__ = lambda self: self.numerator // self.denominator
    __ceil__ = lambda self: -(-self.numerator // self.denominator)
    __int__ = lambda self: math.ceil(self) if self.numerator < 0 else math.floor(self)
    __trunc__ = lambda self: int(self)

    def __round__(self, ndigits=None):
        if ndigits is not None:
            unit = _power(_exact(10, 1), ndigits)
            return round(self * unit) / unit
        whole, rest = divmod(self.numerator, self.denominator)
        return whole + (rest > self.denominator - rest or (rest == self.denominator - rest and whole % 2 == 1))

    def __hash__(self):
        """Equal numbers hash alike, because each is reduced modulo the prime 2**61 - 1."""
        prime = 2305843009213693951
        if self.denominator % prime == 0:
            return hash(math.copysign(math.inf, self.numerator))
        inverse = builtins._modular_inverse(self.denominator, prime) % prime
        product = builtins._multiply_modulo(inverse, abs(self.numerator) % prime, prime)
        return hash(product if self.numerator >= 0 else -product)

    def __repr__(self):
        return f"Fraction({self.numerator}, {self.denominator})"

    def __str__(self):
        return f"{self.numerator}" if self.denominator == 1 else f"{self.numerator}/{self.denominator}"


def _exact(numerator, denominator):
    """From two ints that are in lowest terms already."""
    return __op.py.instance(Fraction, numerator, denominator, attributes="numerator denominator")


def _reduced(numerator, denominator):
    if denominator == 0:
        raise ZeroDivisionError(f"Fraction({numerator}, 0)")
    shared = math.gcd(numerator, denominator) * (-1 if denominator < 0 else 1)
    return _exact(numerator // shared, denominator // shared)


def _convert(numerator, denominator):
    if denominator is not None:
        if isinstance(numerator, Fraction) or isinstance(denominator, Fraction):
            return _quotient(_rational(numerator), _rational(denominator))
        return _reduced(_any_int(numerator), _any_int(denominator))
    if isinstance(numerator, str):
        return _parse(numerator)
    if isinstance(numerator, float):
        return _exact(*float(numerator).as_integer_ratio())
    return _rational(numerator)


def _rational(number):
    return number if isinstance(number, Fraction) else _exact(_any_int(number), 1)


def _parse(text):
    body = text.strip().lower()
    top, slash, bottom = body.partition("/")
    if not body or body.strip("0123456789+-._/e") or " " in body or (slash and not bottom[:1].isdigit()):
        raise ValueError(f"Invalid literal for Fraction: {text!r}")
    if slash:
        return _reduced(int(top), int(bottom))
    digits, has_exponent, exponent = body.partition("e")
    whole, _, decimals = digits.partition(".")
    if decimals and not decimals[0].isdigit():
        raise ValueError(f"Invalid literal for Fraction: {text!r}")
    places = (int(exponent) if has_exponent else 0) - len(decimals.replace("_", ""))
    return _power(_exact(10, 1), places) * int(whole + decimals)


def _operator(a, b, exactly, symbol):
    if isinstance(a, (int, Fraction)) and isinstance(b, (int, Fraction)):
        return exactly(_rational(a), _rational(b))
    if isinstance(a, (float, complex)):
        return __op.py.binary(a, float(b), operator=symbol)
    if isinstance(b, (float, complex)):
        return __op.py.binary(float(a), b, operator=symbol)
    return NotImplemented


def _sum(a, b):
    """Common factors are cancelled first, which keeps the steps small."""
    shared = math.gcd(a.denominator, b.denominator)
    top = a.numerator * (b.denominator // shared) + b.numerator * (a.denominator // shared)
    left = math.gcd(top, shared)
    return _exact(top // left, a.denominator // shared * (b.denominator // left))


def _product(a, b):
    one, other = math.gcd(a.numerator, b.denominator), math.gcd(b.numerator, a.denominator)
    return _exact(a.numerator // one * (b.numerator // other), a.denominator // other * (b.denominator // one))


def _quotient(a, b):
    if b.numerator == 0:
        raise ZeroDivisionError(f"Fraction({(a.numerator > 0) - (a.numerator < 0)}, 0)")
    return _product(a, _exact(b.denominator if b.numerator > 0 else -b.denominator, abs(b.numerator)))


_difference = lambda a, b: _sum(a, -b)
_whole_quotient = lambda a, b: math.floor(_quotient(a, b)) if b.numerator else 0 // b.numerator
_remainder = lambda a, b: (
    _difference(a, _product(b, _exact(_whole_quotient(a, b), 1))) if b.numerator else _exact(0 % b.numerator, 1)
)


def _power(base, exponent):
    raised = _exact(int(base.numerator ** abs(exponent)), int(base.denominator ** abs(exponent)))
    return raised if exponent >= 0 else _quotient(_exact(1, 1), raised)


def _compare(a, b, symbol):
    if not isinstance(b, (int, float, Fraction)):
        return NotImplemented
    if isinstance(b, float) and float(a) != b:
        # Rounding keeps the order, so only a tie needs the exact value.
        return __op.py.binary(float(a), b, operator=symbol)
    return __op.py.binary(_order(a, _convert(b, None)), 0, operator=symbol)


def _order(a, b):
    """-1, 0 or 1. It compares the terms of the continued fractions, which needs no large products."""
    top, bottom, other_top, other_bottom, sign = a.numerator, a.denominator, b.numerator, b.denominator, 1
    while top // bottom == other_top // other_bottom:
        rest, other_rest = top % bottom, other_top % other_bottom
        if rest == 0 or other_rest == 0:
            return sign * ((rest > 0) - (other_rest > 0))
        top, bottom, other_top, other_bottom, sign = bottom, rest, other_bottom, other_rest, -sign
    return sign if top // bottom > other_top // other_bottom else -sign

"""Decimal arithmetic on finite numbers. A number is a sign, an int of its digits, and a power of ten."""

import fractions
import math

ROUND_CEILING = "ROUND_CEILING"
ROUND_DOWN = "ROUND_DOWN"
ROUND_FLOOR = "ROUND_FLOOR"
ROUND_HALF_DOWN = "ROUND_HALF_DOWN"
ROUND_HALF_EVEN = "ROUND_HALF_EVEN"
ROUND_HALF_UP = "ROUND_HALF_UP"
ROUND_UP = "ROUND_UP"
ROUND_05UP = "ROUND_05UP"
_LARGEST_EXPONENT = 999999


class DecimalException(ArithmeticError):
    pass


class InvalidOperation(DecimalException):
    pass


class DivisionByZero(DecimalException, ZeroDivisionError):
    pass


def _signal(kind, cause):
    raise kind([_Cause(cause)])


class _Cause(object):
    """CPython's exceptions hold a list of classes."""

    def __init__(self, name):
        self.name = name

    __repr__ = lambda self: f"<class 'decimal.{self.name}'>"


# The context


class Context(object):
    __slots__ = ("prec", "rounding")

    def __init__(self, prec=28, rounding="ROUND_HALF_EVEN"):
        self.prec, self.rounding = prec, rounding

    copy = lambda self: Context(self.prec, self.rounding)


def getcontext() -> "recursive":
    cell = __op.py.global_cell(name="decimal context")
    if not __op.is_set(cell):
        __op.store(cell, Context())
    return __op.load(cell)


def setcontext(context):
    __op.store(__op.py.global_cell(name="decimal context"), context)


class localcontext(object):
    def __init__(self, ctx=None, prec=None, rounding=None):
        model = getcontext() if ctx is None else ctx
        self._inner = Context(model.prec if prec is None else prec, model.rounding if rounding is None else rounding)

    def __enter__(self):
        self._outer = getcontext()
        setcontext(self._inner)
        return self._inner

    __exit__ = lambda self, *_: setcontext(self._outer)


# Rounding. The arithmetic takes a context as the pair of its precision and its rounding.


def _ten_to(count) -> "recursive":
    return int(10 ** max(count, 0))


def _digit_count(digits) -> "recursive":
    count = max(int((digits.bit_length() - 1) * 0.30102999566), 0) + 1
    return count + 1 if digits >= _ten_to(count) else count


def _unknown(value):
    """The value, which the compiler forgets, so that it makes no copy of the arithmetic for it."""
    cell = __op.py.global_cell(name="last " + type(value).__name__ + " of a decimal")
    __op.store(cell, value)
    return __op.load(cell)


def _made(is_negative, digits, exponent):
    cell = __op.py.global_cell(name="last digits of a decimal")
    __op.store(cell, digits)
    parts = _unknown(is_negative), __op.load(cell), _unknown(__op.np.index(exponent))
    return __op.py.instance(Decimal, *parts, attributes="_is_negative _digits _exponent")


_settings = lambda prec, rounding="ROUND_HALF_EVEN": (_unknown(__op.np.index(prec)), _unknown(rounding))
_rounding_or = lambda rounding: _unknown(getcontext().rounding if rounding is None else rounding)
_current = lambda: _settings(getcontext().prec, getcontext().rounding)


def _rescaled(x, exponent, rounding) -> "recursive":
    if exponent <= x._exponent:
        return _made(x._is_negative, x._digits * _ten_to(x._exponent - exponent), exponent)
    unit = _ten_to(exponent - x._exponent)
    kept, twice = x._digits // unit, x._digits % unit * 2
    if rounding.startswith("ROUND_HALF_"):
        is_half_up = rounding == ROUND_HALF_UP or (rounding == ROUND_HALF_EVEN and kept % 2 == 1)
        goes_up = twice > unit or (twice == unit and is_half_up)
    else:
        away = ROUND_FLOOR if x._is_negative else ROUND_CEILING
        goes_up = twice > 0 and (rounding == ROUND_UP or rounding == away or (rounding == ROUND_05UP and kept % 5 == 0))
    return _made(x._is_negative, kept + 1 if goes_up else kept, exponent)


def _rounded(x, context) -> "recursive":
    if abs(x._exponent + _digit_count(x._digits)) >= _LARGEST_EXPONENT:
        raise NotImplementedError("graft's decimal has no number with so large or so small an exponent")
    while (excess := _digit_count(x._digits) - context[0]) > 0:
        x = _rescaled(x, x._exponent + excess, context[1])
    return x


def _trimmed(x, largest_exponent) -> "recursive":
    digits, exponent = x._digits, x._exponent
    while exponent < largest_exponent and digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    return _made(x._is_negative, digits, exponent)


def _finished(is_negative, digits, exponent, is_exact, ideal_exponent, context):
    """From more digits than are needed. One more stands for all that were cut off."""
    if is_exact:
        return _rounded(_trimmed(_made(is_negative, digits, exponent), ideal_exponent), context)
    return _rounded(_made(is_negative, digits * 10 + 1, exponent - 1), context)


# Operators

_signed = lambda x, exponent: (-x._digits if x._is_negative else x._digits) * _ten_to(x._exponent - exponent)


def _sum(a, b, context) -> "recursive":
    exponent = min(a._exponent, b._exponent)
    total = _signed(a, exponent) + _signed(b, exponent)
    zero_is_negative = a._is_negative if a._is_negative == b._is_negative else context[1] == ROUND_FLOOR
    return _rounded(_made(total < 0 or (total == 0 and zero_is_negative), abs(total), exponent), context)


_difference = lambda a, b, context: _sum(a, b.copy_negate(), context)


def _product(a, b, context) -> "recursive":
    return _rounded(_made(a._is_negative != b._is_negative, a._digits * b._digits, a._exponent + b._exponent), context)


def _require_divisor(a, b):
    if not b:
        _signal(DivisionByZero, "DivisionByZero") if a else _signal(InvalidOperation, "DivisionUndefined")


def _quotient(a, b, context) -> "recursive":
    _require_divisor(a, b)
    shift = max(context[0] + 1 + _digit_count(b._digits) - _digit_count(a._digits), 0)
    dividend, ideal = a._digits * _ten_to(shift), a._exponent - b._exponent
    is_negative, is_exact = a._is_negative != b._is_negative, dividend % b._digits == 0
    return _finished(is_negative, dividend // b._digits, ideal - shift, is_exact, ideal, context)


def _whole_quotient(a, b, context) -> "recursive":
    _require_divisor(a, b)
    exponent = min(a._exponent, b._exponent)
    digits = abs(_signed(a, exponent)) // abs(_signed(b, exponent))
    if _digit_count(digits) > context[0]:
        _signal(InvalidOperation, "DivisionImpossible")
    return _made(a._is_negative != b._is_negative, digits, 0)


def _remainder(a, b, context) -> "recursive":
    if a and not b:
        _signal(InvalidOperation, "InvalidOperation")
    exponent = min(a._exponent, b._exponent)
    taken = _whole_quotient(a, b, context)._digits * abs(_signed(b, exponent))
    return _rounded(_made(a._is_negative, abs(_signed(a, exponent)) - taken, exponent), context)


def _power(base, exponent, context) -> "recursive":
    count = int(exponent)
    if _order(Decimal(count), exponent) != 0:
        return _fractional_power(base, exponent, context)
    if not base and count == 0:
        _signal(InvalidOperation, "InvalidOperation")
    if not base and count < 0:
        raise NotImplementedError("graft's decimal has no infinity")
    if not base or count == 0:
        return _made(base._is_negative and count % 2 == 1, 0 if count else 1, 0)
    # Each step rounds, with as many more digits as CPython takes.
    finer = _settings(context[0] + _digit_count(abs(count)) + (2 if count > 0 else 3))
    factor = base if count > 0 else _quotient(Decimal(1), base, finer)
    result = factor
    for bit in bin(abs(count))[3:]:
        result = _product(result, result, finer)
        result = _product(result, factor, finer) if bit == "1" else result
    return _rounded(result, context)


def _order(a, b) -> "recursive":
    exponent = min(a._exponent, b._exponent)
    return _signed(a, exponent) - _signed(b, exponent)


def _compared(a, b, symbol):
    if not isinstance(b, (int, float, Decimal)):
        return NotImplemented
    if isinstance(b, float) and not math.isfinite(b):
        return __op.py.binary(0.0, b, operator=symbol)
    return __op.py.binary(_order(a, Decimal(b)), 0, operator=symbol)


def _arithmetic(a, b, compute):
    return (
        compute(Decimal(a), Decimal(b), _current())
        if isinstance(a, (int, Decimal)) and isinstance(b, (int, Decimal))
        else NotImplemented
    )


def _converted(value):
    if isinstance(value, Decimal):
        return value
    if isinstance(value, str):
        return _from_text(value)
    if isinstance(value, int):
        return _made(value < 0, abs(value + 0), 0)
    if not isinstance(value, float):
        raise TypeError(f"conversion from {type(value).__name__} to Decimal is not supported")
    if not math.isfinite(value):
        raise NotImplementedError("graft's decimal has no infinity and no NaN")
    top, bottom = abs(float(value)).as_integer_ratio()
    halvings = bottom.bit_length() - 1
    return _made(math.copysign(1.0, value) < 0, top * _ten_to(halvings) // bottom, -halvings)


class Decimal:
    def __new__(cls, value="0"):
        return __op.py.by_type(_converted, value)

    from_float = staticmethod(lambda number: Decimal(number))
    __add__ = lambda self, other: _arithmetic(self, other, _sum)
    __radd__ = lambda self, other: _arithmetic(other, self, _sum)
    __sub__ = lambda self, other: _arithmetic(self, other, _difference)
    __rsub__ = lambda self, other: _arithmetic(other, self, _difference)
    __mul__ = lambda self, other: _arithmetic(self, other, _product)
    __rmul__ = lambda self, other: _arithmetic(other, self, _product)
    __truediv__ = lambda self, other: _arithmetic(self, other, _quotient)
    __rtruediv__ = lambda self, other: _arithmetic(other, self, _quotient)
    __floordiv__ = lambda self, other: _arithmetic(self, other, _whole_quotient)
    __rfloordiv__ = lambda self, other: _arithmetic(other, self, _whole_quotient)
    __mod__ = lambda self, other: _arithmetic(self, other, _remainder)
    __rmod__ = lambda self, other: _arithmetic(other, self, _remainder)
    __pow__ = lambda self, other: _arithmetic(self, other, _power)
    __rpow__ = lambda self, other: _arithmetic(other, self, _power)
    __divmod__ = lambda self, other: (self // other, self % other)
    __eq__ = lambda self, other: _compared(self, other, "==")
    __lt__ = lambda self, other: _compared(self, other, "<")
    __le__ = lambda self, other: _compared(self, other, "<=")
    __gt__ = lambda self, other: _compared(self, other, ">")
    __ge__ = lambda self, other: _compared(self, other, ">=")
    __pos__ = lambda self: _sum(self, _made(False, 0, self._exponent), _current())
    __neg__ = lambda self: _difference(_made(False, 0, self._exponent), self, _current())
    __abs__ = lambda self: _rounded(self.copy_abs(), _current())
    __bool__ = lambda self: self._digits != 0
    __int__ = __trunc__ = lambda self: _signed(_rescaled(self, _unknown(0), _unknown(ROUND_DOWN)), 0)
    __floor__ = lambda self: _signed(_rescaled(self, _unknown(0), _unknown(ROUND_FLOOR)), 0)
    __ceil__ = lambda self: _signed(_rescaled(self, _unknown(0), _unknown(ROUND_CEILING)), 0)
    __float__ = lambda self: float(str(self))
    __hash__ = lambda self: hash(fractions.Fraction(*self.as_integer_ratio()))
    __str__ = lambda self: _text(self)
    __repr__ = lambda self: f"Decimal('{_text(self)}')"
    __format__ = lambda self, spec: _formatted(self, spec)
    adjusted = lambda self: self._exponent + _digit_count(self._digits) - 1
    copy_abs = lambda self: _made(False, self._digits, self._exponent)
    copy_negate = lambda self: _made(not self._is_negative, self._digits, self._exponent)
    is_finite = lambda self: True
    is_infinite = is_nan = lambda self: False
    is_signed = lambda self: self._is_negative
    is_zero = lambda self: not self
    sqrt = lambda self: _root(self, _settings(getcontext().prec))
    exp = lambda self: _exponential(self, _settings(getcontext().prec))
    ln = lambda self: _logarithm(self, _settings(getcontext().prec))
    log10 = lambda self: _common_logarithm(self, _settings(getcontext().prec))

    def __round__(self, ndigits=None):
        return (
            _signed(_rescaled(self, _unknown(0), _unknown(ROUND_HALF_EVEN)), 0)
            if ndigits is None
            else self.quantize(_made(False, 1, -ndigits))
        )

    def quantize(self, exp, rounding=None):
        result = _rescaled(self, Decimal(exp)._exponent, _rounding_or(rounding))
        if _digit_count(result._digits) > getcontext().prec:
            _signal(InvalidOperation, "InvalidOperation")
        return result

    def to_integral_value(self, rounding=None):
        return _rescaled(self, max(self._exponent, 0), _rounding_or(rounding))

    def normalize(self):
        return _trimmed(_rounded(self, _current()), _LARGEST_EXPONENT) if self else _made(self._is_negative, 0, 0)

    def as_integer_ratio(self):
        ratio = fractions.Fraction(_signed(self, min(self._exponent, 0)), _ten_to(-self._exponent))
        return ratio.numerator, ratio.denominator

    def as_tuple(self):
        digits = tuple([ord(digit) - ord("0") for digit in _digit_text(self._digits)])
        parts = int(self._is_negative), digits, self._exponent
        return __op.tuple(*parts, name="DecimalTuple", fields=("sign", "digits", "exponent"))

"""Roots, exponentials and logarithms of decimal numbers, and their text."""

import re

# A result can be rounded wrongly only if this many digits after its last one are all 0 or all 9.
_SPARE_DIGITS = 30


def _root(x, context) -> "recursive":
    if x._is_negative and x:
        _signal(InvalidOperation, "InvalidOperation")
    shift = 2 * context[0] + 2 + x._exponent % 2
    square = x._digits * _ten_to(shift)
    root = math.isqrt(square)
    return _finished(x._is_negative, root, (x._exponent - shift) // 2, root * root == square, x._exponent // 2, context)


def _scaled_logarithm(value, one) -> "recursive":
    """Both it and the result count in units of 1 / `one`. Roots bring it near 1, where the series of artanh is quick."""
    roots = 0
    while abs(value - one) * 100 > one:
        value, roots = math.isqrt(value * one), roots + 1
    term = abs(value - one) * one // (value + one)
    square, total, divisor = term * term // one, 0, 1
    while term > 0:
        total, term, divisor = total + term // divisor, term * square // one, divisor + 2
    return (total if value > one else -total) << roots + 1


def _logarithm(x, context) -> "recursive":
    if not x:
        raise NotImplementedError("graft's decimal has no infinity")
    if x._is_negative:
        _signal(InvalidOperation, "InvalidOperation")
    if _order(x, Decimal(1)) == 0:
        return Decimal(0)
    count = _digit_count(x._digits)
    places = context[0] + count + _SPARE_DIGITS
    one = _ten_to(places)
    total = _scaled_logarithm(x._digits * _ten_to(places + 1 - count), one)
    total += x.adjusted() * _scaled_logarithm(10 * one, one)
    return _finished(total < 0, abs(total), -places, False, 0, context)


def _common_logarithm(x, context):
    if x and not x._is_negative and _trimmed(x, _LARGEST_EXPONENT)._digits == 1:
        return _rounded(Decimal(x.adjusted()), context)
    finer = _settings(context[0] + _SPARE_DIGITS)
    return _quotient(_logarithm(x, finer), _logarithm(Decimal(10), finer), context)


def _exponential(x, context) -> "recursive":
    if not x:
        return Decimal(1)
    if x.adjusted() > 6:
        raise NotImplementedError("graft's decimal has no number with so large or so small an exponent")
    places = context[0] + _SPARE_DIGITS
    one = _ten_to(places)
    scaled, tenfold = _signed(_rescaled(x, -places, ROUND_FLOOR), -places), _scaled_logarithm(10 * one, one)
    rest, total, term, divisor = scaled % tenfold, 0, one, 1
    while term > 0:
        total, term, divisor = total + term, term * rest // (one * divisor), divisor + 1
    return _finished(False, total, scaled // tenfold - places, False, 0, context)


def _fractional_power(base, exponent, context):
    if not base and not exponent._is_negative:
        return Decimal(0)
    finer = _settings(context[0] + _SPARE_DIGITS)
    power = _exponential(_product(_logarithm(base, finer), exponent, finer), finer)
    # Rounding off the doubtful digits first lets an exact result, such as that of 4 ** 0.5, come out so.
    result = _rounded(_rounded(power, _settings(context[0] + _SPARE_DIGITS // 2)), context)
    return _rescaled(result, result.adjusted() + 1 - context[0], ROUND_DOWN)


# Text


def _digit_text(digits) -> "recursive":
    """In halves, since `str` has a limit."""
    half = _digit_count(digits) // 2
    if half < 300:
        return str(digits)
    return _digit_text(digits // _ten_to(half)) + _digit_text(digits % _ten_to(half)).zfill(half)


def _from_text(text) -> "recursive":
    plain = text.strip().replace("_", "")
    found = re.fullmatch(r"([-+]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,9}))?", plain)
    if found is None:
        if re.fullmatch(r"(?i)[-+]?(inf(inity)?|s?nan\d*|[\d.]+e[-+]?\d{10,})", plain):
            raise NotImplementedError("graft's decimal has no infinity and no NaN")
        _signal(InvalidOperation, "ConversionSyntax")
    written, digits = found[2] + found[3], 0
    for start in range(0, len(written), 500):
        digits = digits * _ten_to(len(written[start : start + 500])) + int(written[start : start + 500])
    return _made(found[1] == "-", digits, __op.parse_integer(found[4] or "0", 10) - len(found[3]))


def _with_point(digits, places):
    return digits + "0" * -places if places <= 0 else digits[:-places].zfill(1) + "." + digits[-places:].zfill(places)


def _scientific(x, letter):
    digits = _digit_text(x._digits)
    return f"{_with_point(digits, len(digits) - 1)}{letter}{x.adjusted():+}"


def _text(x) -> "recursive":
    is_plain = x._exponent <= 0 and x.adjusted() >= -6
    return "-" * x._is_negative + (
        _with_point(_digit_text(x._digits), -x._exponent) if is_plain else _scientific(x, "E")
    )


def _formatted(x, spec) -> "recursive":
    found = re.fullmatch(r"(.?[<>^])?([-+ ]?)([1-9]\d*)?(,?)(?:\.(\d+))?([fFeE%]?)", spec)
    if found is None or (found[6] == "" and (found[4] or found[5])) or (found[6] in ("e", "E") and not x):
        raise NotImplementedError(f"graft's decimal lacks the format {spec!r}")
    letter, places, rounding = found[6], __op.parse_integer(found[5] or "-1", 10), getcontext().rounding
    if letter == "":
        body = _text(x.copy_abs())
    elif letter in "eE":
        shown = _rounded(x, _settings(places + 1, rounding)) if places >= 0 else x
        body = _scientific(_rescaled(shown, shown.adjusted() - places, rounding) if places >= 0 else x, letter)
    else:
        shown = _made(x._is_negative, x._digits, x._exponent + 2 * (letter == "%"))
        shown = _rescaled(shown, -places if places >= 0 else min(shown._exponent, 0), rounding)
        whole, point, fraction = _with_point(_digit_text(shown._digits), -shown._exponent).partition(".")
        body = (
            (re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", whole) if found[4] else whole)
            + point
            + fraction
            + "%" * (letter == "%")
        )
    return format(("-" if x._is_negative else found[2].strip("-")) + body, (found[1] or ">") + (found[3] or ""))

"""Python's complex numbers. A real operand counts as a complex one whose imaginary part is 0.0, as in Python 3.11."""


class complex:
    def __new__(cls, real=0.0, imag=...):
        return __op.py.by_type(_to_complex, real, imag)

    def conjugate(self):
        return _complex(self.real, -self.imag)

    def __complex__(self):
        return self

    def __pos__(self):
        return self

    def __neg__(self):
        return _complex(-self.real, -self.imag)

    def __bool__(self):
        return (self.real != 0.0) | (self.imag != 0.0)

    def __abs__(self):
        x, y = abs(self.real), abs(self.imag)
        larger, smaller = __op.maximum(x, y), __op.minimum(x, y)
        if (smaller > 1e-100) & (larger < 1e100):
            return _ordinary_length(larger, smaller)
        length = __op.np.hypot(x, y)
        fits = __op.bit_not(__op.is_inf(length)) | __op.is_inf(self.real) | __op.is_inf(self.imag)
        return __op.check(length, fits, error="OverflowError", message="absolute value too large")

    def __eq__(self, other):
        if isinstance(other, complex):
            return (self.real == other.real) & (self.imag == other.imag)
        if isinstance(other, (int, float)):
            return bool(self.real == other) & (self.imag == 0.0)
        return NotImplemented

    def __hash__(self):
        mixed = __op.add(hash(self.real), __op.multiply(hash(self.imag), 1000003))
        return -2 if mixed == -1 else mixed

    __add__ = lambda self, other: _complex_operator(_complex_sum, self, other)
    __radd__ = lambda self, other: _complex_operator(_complex_sum, other, self)
    __sub__ = lambda self, other: _complex_operator(_complex_difference, self, other)
    __rsub__ = lambda self, other: _complex_operator(_complex_difference, other, self)
    __mul__ = lambda self, other: _complex_operator(_complex_product, self, other)
    __rmul__ = lambda self, other: _complex_operator(_complex_product, other, self)
    __truediv__ = lambda self, other: _complex_operator(_complex_quotient, self, other)
    __rtruediv__ = lambda self, other: _complex_operator(_complex_quotient, other, self)
    __pow__ = lambda self, other: _complex_operator(_complex_power, self, other)
    __rpow__ = lambda self, other: _complex_operator(_complex_power, other, self)

    def __repr__(self):
        return _complex_text(self, "", "", False)

    def __format__(self, spec):
        padding, sign, number, has_type = __op.py.complex_spec(spec)
        return format(_complex_text(self, sign, number, has_type), padding)


def _complex(real, imag):
    """From two Python floats."""
    return __op.py.instance(complex, real, imag, attributes="real imag")


def _ordinary_length(larger, smaller):
    """Borges's corrected square root, for parts whose squares are far from overflow. It needs no kernel."""
    length = __op.sqrt(larger * larger + smaller * smaller)
    if length <= 2.0 * smaller:
        gap = length - smaller
        excess = larger * (2.0 * gap - larger) + (gap - 2.0 * (larger - smaller)) * gap
    else:
        gap = length - larger
        excess = 2.0 * gap * (larger - 2.0 * smaller) + ((4.0 * gap - smaller) * smaller + gap * gap)
    return length - __op.divide(excess, 2.0 * length)


def _parse_complex(text):
    body = text.strip()
    if body.startswith("(") and body.endswith(")"):
        body = body[1:-1].strip()
    if (
        body == ""
        or body.lower().replace("infinity", "").replace("inf", "").replace("nan", "").strip("0123456789+-._ej")
        or " " in body
    ):
        raise ValueError("complex() arg is a malformed string")
    if body[-1] not in "jJ":
        return _complex(float(body), 0.0)
    # The imaginary part starts at the last sign that is not an exponent's.
    start = len(body) - 1
    while start > 0 and (body[start] not in "+-" or body[start - 1] in "eE"):
        start -= 1
    imag = body[start:-1]
    return _complex(float(body[:start]) if start else 0.0, float(imag + "1" if imag in ("", "+", "-") else imag))


def _as_complex(number):
    if __op.py.defines(number, name="__complex__"):
        return number.__complex__()
    return _complex(__op.py.float(number), 0.0)


def _to_complex(real, imag):
    if isinstance(real, str) and imag is ...:
        return _parse_complex(real)
    first = _as_complex(real)
    if imag is ...:
        return first
    second = _as_complex(imag)
    return _complex(
        first.real - second.imag if isinstance(imag, complex) else first.real,
        second.real + first.imag if isinstance(real, complex) else second.real,
    )


def _complex_operator(compute, a, b):
    if isinstance(a, (int, float, complex)) and isinstance(b, (int, float, complex)):
        return compute(_as_complex(a), _as_complex(b))
    return NotImplemented


_complex_sum = lambda a, b: _complex(a.real + b.real, a.imag + b.imag)
_complex_difference = lambda a, b: _complex(a.real - b.real, a.imag - b.imag)
_complex_product = lambda a, b: _complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _complex_quotient(a, b):
    """Smith's method: dividing by the larger part first keeps the steps from overflowing."""
    if not b:
        raise ZeroDivisionError("complex division by zero")
    if abs(b.real) >= abs(b.imag):
        ratio = __op.divide(b.imag, b.real)
        real, imag, scale = a.real + a.imag * ratio, a.imag - a.real * ratio, b.real + b.imag * ratio
    else:
        ratio = __op.divide(b.real, b.imag)
        real, imag, scale = a.real * ratio + a.imag, a.imag * ratio - a.real, b.real * ratio + b.imag
    return _complex(__op.divide(real, scale), __op.divide(imag, scale))


def _complex_power(base, exponent):
    if (exponent.imag != 0.0 or exponent.real < 0.0) and not base:
        raise ZeroDivisionError("0.0 to a negative or complex power")
    if exponent.imag == 0.0 and exponent.real == __op.floor(exponent.real) and abs(exponent.real) <= 100.0:
        result = _complex_whole_power(base, int(exponent.real))
    elif not base:
        result = _complex(0.0, 0.0)
    else:
        radius, angle = __op.np.hypot(base.real, base.imag), __op.atan2(base.imag, base.real)
        length, phase = __op.power(radius, exponent.real), angle * exponent.real
        if exponent.imag != 0.0:
            length = __op.divide(length, __op.exp(angle * exponent.imag))
            phase += exponent.imag * __op.log(radius)
        result = _complex(length * __op.cos(phase), length * __op.sin(phase))
    if __op.is_inf(result.real) | __op.is_inf(result.imag):
        raise OverflowError("complex exponentiation")
    return result


def _complex_whole_power(base, exponent):
    one = _complex(1.0, 0.0)
    if exponent == 2:
        return _complex_product(one, _complex_product(base, base))
    result, rest = one, abs(exponent)
    while rest > 0:
        if rest & 1:
            result = _complex_product(result, base)
        base, rest = _complex_product(base, base), rest >> 1
    return result if exponent > 0 else _complex_quotient(one, result)


def _complex_part_text(part, sign, number):
    if number != "":
        return format(part, sign + number)
    return format(part, sign + ".0f") if abs(part) < 1e16 and part == __op.floor(part) else format(part, sign)


def _complex_text(value, sign, number, has_type):
    if not has_type and value.real == 0.0 and __op.copy_sign(1.0, value.real) > 0.0:
        return _complex_part_text(value.imag, sign, number) + "j"
    both = _complex_part_text(value.real, sign, number) + _complex_part_text(value.imag, "+", number) + "j"
    return both if has_type else f"({both})"

"""The text of containers, and formats that are read when the program runs. operations/text.cpp reads constant ones."""

# Containers


def _describe(value):
    """The text of what the operation `format` does not know, and of the containers that hold it."""
    if isinstance(value, range):
        return f"range({value.start}, {value.stop}" + (")" if value.step == 1 else f", {value.step})")
    if isinstance(value, slice):
        return f"slice({value.start!r}, {value.stop!r}, {value.step!r})"
    if value is ...:
        return "Ellipsis"
    if __op.py.is_of(value, family="dict") and __op.py.has_plain_text(tuple(value.values())):
        return __op.format(value, conversion="repr")
    if isinstance(value, (tuple, list, dict)):
        return _describe_container(value, "")
    kind = "keys" if __op.py.is_kind(value, kind="view keys") else "values"
    return f"dict_{'items' if __op.py.is_kind(value, kind='view items') else kind}({list(value)!r})"


def _describe_item(item, around):
    if __op.py.defines(item, name="__repr__"):
        return repr(item)
    is_container = isinstance(item, (tuple, list)) or _is_exact_dict(item)
    return _describe_container(item, around) if is_container and not __op.py.has_plain_text(item) else repr(item)


def _describe_container(value, around) -> "recursive":
    """`around` has the addresses of the containers that are being written, so that one inside itself is cut short."""
    if __op.py.has_operation(name="address_of"):
        if address := __op.py.address(value):
            if f"<{address}>" in around:
                return "[...]" if isinstance(value, list) else "{...}"
            around += f"<{address}>"
    elif isinstance(value, dict):
        return __op.format(value, conversion="repr")
    if isinstance(value, dict):
        entries = [f"{key!r}: {__op.py.by_type(_describe_item, item, around)}" for key, item in value.items()]
        return "{" + ", ".join(entries) + "}"
    items = [__op.py.by_type(_describe_item, item, around) for item in value]
    if isinstance(value, list):
        return f"[{', '.join(items)}]"
    if __op.py.is_kind(value, kind="tuple") and type(value) is not tuple:
        return f"{type(value).__name__}({', '.join([f'{name}={item}' for name, item in zip(value._fields, items)])})"
    return f"({', '.join(items)}{',' if len(value) == 1 else ''})"


# str.format


def _str_format(string, /, *values, **named):
    return __op.py.format_fields(string, values, named)


def _str_format_map(string, named, /):
    return __op.py.format_fields(string, (), named)


def _format_fields(string, values, named):
    return _format_from(string, __op.py.open_list(values), named, 0)[0]


def _closing_brace(string, opening):
    depth = 0
    for position in range(opening, len(string) if string[opening] == "{" else 0):
        depth += (string[position] == "{") - (string[position] == "}")
        if depth == 0:
            return position
    raise ValueError("a single brace in a format string")


def _format_from(string, values, named, count) -> "recursive":
    """Also returns the count of fields without a name, which is -1 once a field had a number."""
    out, position = "", 0
    while position < len(string):
        letter = string[position]
        if letter not in "{}" or string.startswith(letter, position + 1):
            out, position = out + letter, position + 1 + (letter in "{}")
            continue
        end = _closing_brace(string, position)
        field, _, spec = string[position + 1 : end].partition(":")
        name, mark, conversion = field.partition("!")
        if "." in name or "[" in name:
            raise NotImplementedError("graft reads attributes and indices only in a constant format string")
        if name == "" or name.isdecimal():
            if count > 0 if name else count < 0:
                raise ValueError(_switch_text(name != ""))
            if (__op.parse_integer(name, 10) if name else count) >= len(values):
                raise IndexError(f"Replacement index {name or count} out of range for positional args tuple")
            value, count = values[__op.parse_integer(name, 10) if name else count], -1 if name else count + 1
        else:
            value = named[name]
        if "{" in spec:
            spec, count = _format_from(spec, values, named, count)
        if mark and conversion not in ("r", "s", "a"):
            raise ValueError("unknown conversion in a format string")
        out += format(_converted(value, conversion), spec) if mark else format(value, spec)
        position = end + 1
    return out, count


def _switch_text(is_to_manual):
    automatic, manual = "automatic field numbering", "manual field specification"
    return (
        f"cannot switch from {automatic} to {manual}" if is_to_manual else f"cannot switch from {manual} to {automatic}"
    )


def _converted(value, letter):
    return str(value) if letter == "s" else repr(value) if letter == "r" else ascii(value)


# The operator %


def _percent_size(string, position, values, used):
    """A width or a precision, or None; the position after it; and how many values are used by then."""
    if string.startswith("*", position):
        return __op.py.by_type(_percent_integer, _percent_value(values, used), "*"), position + 1, used + 1
    end = position
    while "0" <= string[end : end + 1] <= "9":
        end += 1
    return __op.parse_integer(string[position:end], 10) if end > position else None, end, used


def _percent_value(values, used):
    if used >= len(values):
        raise TypeError("not enough arguments for format string")
    return values[used]


def _percent_integer(value, letter):
    if not (_is_scalar(value) or _is_large(value)) or (letter not in "diu" and isinstance(value, float)):
        raise TypeError(f"%{letter} format: a number is required")
    return int(value)


def _percent_field(value, letter, flags, width, precision, is_bytes):
    """The sign and prefix, and the rest."""
    if letter in "sra" or (is_bytes and letter == "b"):
        if isinstance(value, (bytes, bytearray)) and is_bytes and letter in "sb":
            return "", value.decode("latin-1")[:precision]
        if is_bytes and letter in "sb":
            raise TypeError("%b requires a bytes-like object")
        return "", _converted(value, "a" if is_bytes else letter)[:precision]
    if letter == "c":
        if isinstance(value, str):
            return "", chr(ord(value))
        return "", chr(_percent_integer(value, letter))
    if letter in "diuxXo":
        digits = format(_percent_integer(value, letter), letter if letter in "xXo" else "d")
        prefix = "0" + letter if "#" in flags and letter in "xXo" else ""
        body = digits.lstrip("-").rjust(precision or 0, "0")
    elif letter not in "efgEFG":
        raise ValueError(f"unsupported format character '{letter}'")
    elif _is_scalar(value) or _is_large(value):
        digits = format(float(value), f"{'#' if '#' in flags else ''}.{6 if precision is None else precision}{letter}")
        prefix, body = "", digits.lstrip("-")
    else:
        raise TypeError("must be real number")
    prefix = ("-" if digits[0] == "-" else "+" if "+" in flags else " " if " " in flags else "") + prefix
    return prefix, body.rjust(width - len(prefix), "0") if "0" in flags and "-" not in flags else body


def _format_percent(string, given, is_bytes=False):
    values = __op.py.open_list(given if isinstance(given, tuple) else (given,))
    out, position, used = "", 0, 0
    while (start := string.find("%", position)) >= 0:
        out, position, key = out + string[position:start], start + 1, None
        if string.startswith("%", position):
            out, position = out + "%", position + 1
            continue
        if string.startswith("(", position):
            end = string.index(")", position)
            key, position = string[position + 1 : end], end + 1
        flags = ""
        while string.startswith(("-", "+", " ", "#", "0"), position):
            flags, position = flags + string[position], position + 1
        width, position, used = _percent_size(string, position, values, used)
        width, precision = width or 0, None
        if width < 0:
            flags, width = flags + "-", -width
        if string.startswith(".", position):
            precision, position, used = _percent_size(string, position + 1, values, used)
            precision = max(precision or 0, 0)
        position += string.startswith(("h", "l", "L"), position)
        if position == len(string):
            raise ValueError("incomplete format")
        if key is None:
            value, used = _percent_value(values, used), used + 1
        elif isinstance(given, dict):
            value, used = given[key], 1
        else:
            raise TypeError("format requires a mapping")
        prefix, body = __op.py.by_type(_percent_field, value, string[position], flags, width, precision, is_bytes)
        out += (prefix + body).ljust(width) if "-" in flags else (prefix + body).rjust(width)
        position += 1
    if used < len(values) and not isinstance(given, (dict, list)):
        raise TypeError("not all arguments converted during string formatting")
    return out + string[position:]

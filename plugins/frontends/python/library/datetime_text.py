"""Dates and times as text, in the C locale."""

import re

_SHORTHANDS = (("c", "%a %b %e %H:%M:%S %Y"), ("D", "%m/%d/%y"), ("x", "%m/%d/%y"), ("F", "%Y-%m-%d")) + (
    (("T", "%H:%M:%S"), ("X", "%H:%M:%S"), ("R", "%H:%M"))
)


def _iso_clock(moment, timespec):
    whole = f"{moment.hour:02}:{moment.minute:02}:{moment.second:02}.{moment.microsecond:06}"
    if timespec == "auto":
        return whole if moment.microsecond else whole[:8]
    return whole[: {"hours": 2, "minutes": 5, "seconds": 8, "milliseconds": 12, "microseconds": 15}[timespec]]


def _field_text(moment, letter):
    numbers = [moment.year % 100, moment.month, moment.day, moment.hour, (moment.hour + 11) % 12 + 1]
    if letter in "ymdHIMS":
        return f"{(numbers + [moment.minute, moment.second])['ymdHIMS'.index(letter)]:02}"
    if letter in "aA":
        return calendar.day_name[moment.weekday()][: 3 if letter == "a" else 9]
    if letter in "bB":
        return calendar.month_name[moment.month][: 3 if letter == "b" else 9]
    if letter not in "Yefjwup%":
        raise NotImplementedError(f"graft's strftime lacks %{letter}")
    day_of_year = moment.toordinal() - _day_number(moment.year, 1, 0)
    texts = [str(moment.year), f"{moment.day:2}", f"{moment.microsecond:06}", f"{day_of_year:03}"]
    texts += [str(moment.isoweekday() % 7), str(moment.isoweekday()), "AM" if moment.hour < 12 else "PM", "%"]
    return texts["Yefjwup%".index(letter)]


def _formatted(moment, form) -> "recursive":
    shorthands = dict(_SHORTHANDS)
    form = re.sub("%(.)", lambda found: shorthands.get(found[1], found[0]), form)
    return re.sub("%(.)", lambda found: _field_text(moment, found[1]), form)


def _field_pattern(piece):
    if not piece.startswith("%") or piece == "%%":
        return r"\s+" if piece.isspace() else re.escape(piece[-1])
    if piece == "%b" or piece == "%B":
        return "(" + "|".join([name[: 3 if piece == "%b" else 9] for name in calendar.month_name if name]) + ")"
    patterns = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": "1[0-2]|0?[1-9]", "%d": r"3[01]|[12]\d|[0 ]?[1-9]"}
    patterns |= {"%H": r"2[0-3]|[01]?\d", "%M": r"[0-5]?\d", "%S": r"6[01]|[0-5]?\d", "%f": r"\d{1,6}"}
    if piece not in patterns:
        raise NotImplementedError(f"graft's strptime lacks {piece}")
    return "(" + patterns[piece] + ")"


def _parsed(text, form) -> "recursive":
    pieces = [found[0] for found in re.finditer(r"%.|\s+|.", form)]
    found = re.match("".join([_field_pattern(piece) for piece in pieces]), text, re.IGNORECASE)
    if found is None:
        raise ValueError(f"time data {text!r} does not match format {form!r}")
    if found.end() < len(text):
        raise ValueError("unconverted data remains: " + text[found.end() :])
    parts = [1900, 1, 1, 0, 0, 0, 0]
    for position, letter in enumerate([piece[1] for piece in pieces if piece[0] == "%" and piece != "%%"], 1):
        word = found[position]
        if letter in "bB":
            parts[1] = calendar.month_abbr.index(word[:3].title())
            continue
        number = __op.parse_integer(word.ljust(6, "0") if letter == "f" else word.strip(), 10)
        parts["YmdHMSfy".index(letter) % 7] = number + (0 if letter != "y" else 2000 if number < 69 else 1900)
    return datetime(parts[0], parts[1], parts[2], parts[3], parts[4], parts[5], parts[6])


def _from_iso_text(text, may_have_clock):
    if re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", text) is None or (
        len(text) > 10 and not may_have_clock
    ):
        raise NotImplementedError(f"graft reads only ISO times such as 2000-12-31 23:59:59.5, and not {text!r}")
    digits = re.sub(r"\D", "", text).ljust(20, "0")
    number = lambda start, count: __op.parse_integer(digits[start : start + count], 10)
    return datetime(number(0, 4), number(4, 2), number(6, 2), number(8, 2), number(10, 2), number(12, 2), number(14, 6))

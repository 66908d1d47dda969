"""Dates, times and durations without time zones. The texts of dates are in datetime_text.py."""

import calendar
import math
import time as _clock

MINYEAR = 1
MAXYEAR = 9999
_DAY = 86400000000
_DAY_OF_1970 = 719163


def _comparison(symbol):
    def compare(self, other):
        is_alike = __op.py.defines(other, name="_kind") and other._kind == self._kind
        return __op.py.binary(self._key(), other._key(), operator=symbol) if is_alike else NotImplemented

    return compare


class _Ordered(object):
    __eq__ = _comparison("==")
    __lt__ = _comparison("<")
    __le__ = _comparison("<=")
    __gt__ = _comparison(">")
    __ge__ = _comparison(">=")
    __hash__ = lambda self: hash(self._key())


# Durations


def _nearest(dividend, divisor) -> "wide":
    """The quotient, with a half rounded to the even side."""
    quotient, twice = dividend // divisor, 2 * abs(dividend % divisor)
    return quotient + 1 if twice > abs(divisor) or (twice == abs(divisor) and quotient % 2 == 1) else quotient


def _microseconds_in(amounts):
    """As in CPython, the fractions of a microsecond are summed apart, and rounded once."""
    total, rest = 0, 0.0
    for amount, unit in amounts:
        if not abs(amount) * float(unit) < 2.0**60:
            raise NotImplementedError("graft has no duration of more than 36,000 years")
        if isinstance(amount, float):
            fraction, whole = math.modf(amount)
            fraction, more = math.modf(fraction * unit)
            total, rest = total + int(whole) * unit + int(more), rest + fraction
        else:
            total += __op.py.index(amount) * unit
    return total - total % 2 + round(rest + total % 2) if abs(rest) % 1 == 0.5 else total + round(rest)


class timedelta(_Ordered):
    _kind = "timedelta"

    def __init__(self, days=0, seconds=0, microseconds=0, milliseconds=0, minutes=0, hours=0, weeks=0):
        short = (microseconds, 1), (milliseconds, 1000), (seconds, 1000000), (minutes, 60000000)
        self._length = _microseconds_in(short + ((hours, 3600000000), (days, _DAY), (weeks, 7 * _DAY)))

    days = property(lambda self: self._length // _DAY)
    seconds = property(lambda self: self._length % _DAY // 1000000)
    microseconds = property(lambda self: self._length % 1000000)
    total_seconds = lambda self: self._length / 1000000
    _key = lambda self: self._length
    __bool__ = lambda self: self._length != 0
    __neg__ = lambda self: _lasting(-self._length)
    __pos__ = lambda self: _lasting(self._length)
    __abs__ = lambda self: _lasting(abs(self._length))
    __add__ = lambda self, other: _lasting(self._length + other._length) if _is_duration(other) else NotImplemented
    __sub__ = lambda self, other: _lasting(self._length - other._length) if _is_duration(other) else NotImplemented
    __mod__ = lambda self, other: _lasting(self._length % other._length) if _is_duration(other) else NotImplemented
    __divmod__ = lambda self, other: (self // other, self % other)

    def __mul__(self, other) -> "wide":
        if not isinstance(other, (int, float)):
            return NotImplemented
        top, bottom = other.as_integer_ratio()
        return _lasting(_nearest((self._length + 2**64 - 2**64) * top, bottom))

    __rmul__ = __mul__

    def __truediv__(self, other) -> "wide":
        if not isinstance(other, (int, float)):
            return self._length / other._length if _is_duration(other) else NotImplemented
        top, bottom = other.as_integer_ratio()
        return _lasting(_nearest((self._length + 2**64 - 2**64) * bottom, top))

    def __floordiv__(self, other):
        if _is_duration(other):
            return self._length // other._length
        return _lasting(self._length // other) if isinstance(other, int) else NotImplemented

    def __str__(self):
        days = f"{self.days} day{'' if abs(self.days) == 1 else 's'}, " if self.days else ""
        clock = f"{self.seconds // 3600}:{self.seconds // 60 % 60:02}:{self.seconds % 60:02}"
        return days + clock + (f".{self.microseconds:06}" if self.microseconds else "")

    def __repr__(self):
        parts = [("days", self.days), ("seconds", self.seconds), ("microseconds", self.microseconds)]
        return "datetime.timedelta(" + (", ".join([f"{name}={count}" for name, count in parts if count]) or "0") + ")"


_is_duration = lambda value: isinstance(value, timedelta)
_lasting = lambda microseconds: timedelta(0, 0, microseconds)

# Dates


def _day_number(year, month, day):
    """The first of January of the year 1 is day 1."""
    before = (367 * month - 362) // 12 - (0 if month <= 2 else 1 if calendar.isleap(year) else 2)
    return 365 * (year - 1) + calendar._leap_years_before(year) + before + day


def _date_parts(number) -> "recursive":
    if not 1 <= number <= _day_number(MAXYEAR, 12, 31):
        raise OverflowError("date value out of range")
    year, month = number // 366 + 1, 12
    while _day_number(year + 1, 1, 1) <= number:
        year += 1
    while _day_number(year, month, 1) > number:
        month -= 1
    return year, month, number - _day_number(year, month, 0)


def _in_range(value, name, low, high):
    value = __op.py.index(value)
    if not low <= value <= high:
        raise ValueError(f"{name} must be in {low}..{high}")
    return value


def _or(value, usual):
    return usual if value is None else value


def _require_no_zone(zone):
    if zone is not None:
        __op.py.refuse("graft's datetime has no time zones", "add a timedelta to a time without a zone")


class date(_Ordered):
    _kind = "date"

    def __init__(self, year, month, day):
        if not MINYEAR <= year <= MAXYEAR:
            raise ValueError(f"year {year} is out of range")
        self.year, self.month, self.day = __op.py.index(year), _in_range(month, "month", 1, 12), __op.py.index(day)
        if not 1 <= day <= calendar._days_in(year, month):
            raise ValueError("day is out of range for month")

    today = staticmethod(lambda: datetime.now().date())
    fromtimestamp = staticmethod(lambda timestamp: datetime.fromtimestamp(timestamp).date())
    fromordinal = classmethod(lambda cls, number: cls(*_date_parts(number)))
    fromisoformat = staticmethod(lambda text: _from_iso_text(text, False).date())
    toordinal = lambda self: _day_number(self.year, self.month, self.day)
    _key = toordinal
    weekday = lambda self: (self.toordinal() - 1) % 7
    isoweekday = lambda self: self.weekday() + 1
    isoformat = __str__ = lambda self: f"{self.year:04}-{self.month:02}-{self.day:02}"
    strftime = lambda self, format: _formatted(datetime(self.year, self.month, self.day), format)
    ctime = lambda self: self.strftime("%c")
    __format__ = lambda self, spec: self.strftime(spec) if spec else str(self)
    __repr__ = lambda self: f"datetime.date({self.year}, {self.month}, {self.day})"

    def replace(self, year=None, month=None, day=None):
        return date(_or(year, self.year), _or(month, self.month), _or(day, self.day))

    def isocalendar(self):
        thursday = self.toordinal() - self.weekday() + 3
        year = _date_parts(thursday)[0]
        parts = year, (thursday - _day_number(year, 1, 1)) // 7 + 1, self.isoweekday()
        return __op.tuple(*parts, name="datetime.IsoCalendarDate", fields=("year", "week", "weekday"))

    def __add__(self, other):
        return date.fromordinal(self.toordinal() + other.days) if _is_duration(other) else NotImplemented

    __radd__ = __add__

    def __sub__(self, other):
        if type(other) is date:
            return timedelta(self.toordinal() - other.toordinal())
        return date.fromordinal(self.toordinal() - other.days) if _is_duration(other) else NotImplemented


# Times


def _set_clock(self, hour, minute, second, microsecond, zone):
    _require_no_zone(zone)
    self.hour, self.minute = _in_range(hour, "hour", 0, 23), _in_range(minute, "minute", 0, 59)
    self.second, self.microsecond = _in_range(second, "second", 0, 59), _in_range(microsecond, "microsecond", 0, 999999)


_since_midnight = lambda self: ((self.hour * 60 + self.minute) * 60 + self.second) * 1000000 + self.microsecond


def _clock_arguments(self):
    rest = f", {self.second}, {self.microsecond}" if self.microsecond else f", {self.second}" if self.second else ""
    return f"{self.hour}, {self.minute}{rest}"


class time(_Ordered):
    _kind = "time"
    tzinfo = None

    def __init__(self, hour=0, minute=0, second=0, microsecond=0, tzinfo=None):
        self.hour = self.minute = self.second = self.microsecond = 0
        _set_clock(self, hour, minute, second, microsecond, tzinfo)

    _key = _since_midnight
    isoformat = __str__ = lambda self, timespec="auto": _iso_clock(self, timespec)
    strftime = lambda self, format: _formatted(datetime.combine(date(1900, 1, 1), self), format)
    __format__ = lambda self, spec: self.strftime(spec) if spec else str(self)
    __repr__ = lambda self: f"datetime.time({_clock_arguments(self)})"


def _moment(microseconds):
    """From the count since the start of day 0."""
    seconds = microseconds % _DAY // 1000000
    clock = seconds // 3600, seconds // 60 % 60, seconds % 60, microseconds % 1000000
    return datetime(*_date_parts(microseconds // _DAY), *clock)


def _from_timestamp(microseconds, is_local):
    offset = __op.np.zone_offset(microseconds // 1000000) if is_local else 0
    return _moment(microseconds + offset * 1000000 + _DAY_OF_1970 * _DAY)


class datetime(date):
    _kind = "datetime"
    tzinfo = None

    def __init__(self, year, month, day, hour=0, minute=0, second=0, microsecond=0, tzinfo=None):
        super().__init__(year, month, day)
        self.hour = self.minute = self.second = self.microsecond = 0
        _set_clock(self, hour, minute, second, microsecond, tzinfo)

    @staticmethod
    def now(tz=None):
        _require_no_zone(tz)
        return _from_timestamp(_clock.time_ns() // 1000, True)

    today = staticmethod(lambda: datetime.now())
    utcnow = staticmethod(lambda: _from_timestamp(_clock.time_ns() // 1000, False))
    fromtimestamp = staticmethod(lambda timestamp: _from_timestamp(timedelta(0, timestamp)._length, True))
    utcfromtimestamp = staticmethod(lambda timestamp: _from_timestamp(timedelta(0, timestamp)._length, False))
    combine = staticmethod(lambda date, time: _moment(date.toordinal() * _DAY + _since_midnight(time)))
    fromisoformat = staticmethod(lambda text: _from_iso_text(text, True))
    strptime = staticmethod(lambda text, format: _parsed(text, format))
    _key = lambda self: self.toordinal() * _DAY + _since_midnight(self)
    date = lambda self: date(self.year, self.month, self.day)
    time = lambda self: time(self.hour, self.minute, self.second, self.microsecond)
    isoformat = lambda self, sep="T", timespec="auto": f"{self.date()}{sep}{_iso_clock(self, timespec)}"
    strftime = lambda self, format: _formatted(self, format)
    __str__ = lambda self: self.isoformat(" ")
    __repr__ = lambda self: f"datetime.datetime({self.year}, {self.month}, {self.day}, {_clock_arguments(self)})"
    __add__ = __radd__ = lambda self, other: (
        _moment(self._key() + other._length) if _is_duration(other) else NotImplemented
    )

    def __sub__(self, other):
        if isinstance(other, datetime):
            return _lasting(self._key() - other._key())
        return _moment(self._key() - other._length) if _is_duration(other) else NotImplemented

    def replace(self, year=None, month=None, day=None, hour=None, minute=None, second=None, microsecond=None):
        clock = _or(hour, self.hour), _or(minute, self.minute), _or(second, self.second)
        days = _or(year, self.year), _or(month, self.month), _or(day, self.day)
        return datetime(*days, *clock, _or(microsecond, self.microsecond))

    def timestamp(self):
        """A local time that exists twice, or not at all, has the offset from before the clocks were changed."""
        local = self._key() // 1000000 - _DAY_OF_1970 * 86400
        before, after = __op.np.zone_offset(local - 86400), __op.np.zone_offset(local + 86400)
        is_after = __op.np.zone_offset(local - before) != before and __op.np.zone_offset(local - after) == after
        return local - (after if is_after else before) + self.microsecond / 1e6

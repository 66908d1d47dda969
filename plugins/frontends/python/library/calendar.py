"""The arithmetic of the calendar module."""

import datetime

day_name = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
day_abbr = tuple(name[:3] for name in day_name)
month_name = ("", "January", "February", "March", "April", "May", "June") + (
    ("July", "August", "September", "October", "November", "December")
)
month_abbr = tuple(name[:3] for name in month_name)
MONDAY = 0
TUESDAY = 1
WEDNESDAY = 2
THURSDAY = 3
FRIDAY = 4
SATURDAY = 5
SUNDAY = 6

isleap = lambda year: year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
_leap_years_before = lambda year: (year - 1) // 4 - (year - 1) // 100 + (year - 1) // 400
leapdays = lambda y1, y2: _leap_years_before(y2) - _leap_years_before(y1)
_days_in = lambda year, month: 28 + isleap(year) if month == 2 else 30 + (month + month // 8) % 2
weekday = lambda year, month, day: datetime.date(2000 + year % 400, month, day).weekday()
monthrange = lambda year, month: (weekday(year, month, 1), _days_in(year, month))

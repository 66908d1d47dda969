"""Dates, durations and their text."""
# case: n=59
# case: n=-400

import calendar
import time
from datetime import date, datetime, timedelta


def main(n):
    day, span = date(2024, 1, 1) + timedelta(n), timedelta(days=n / 7, seconds=1.25)
    moment = datetime(2000, 2, 29, 13, 5) + span
    print(day, [day, span, moment], span, span * 1.5, moment - datetime(1999, 1, 1), day < date(2024, 1, 1))
    print(f"{moment:%a %d %b %Y, %I%p %j}", datetime.strptime(f"{day} 7:05", "%Y-%m-%d %H:%M"), day.isocalendar())
    try:
        date(2023, 2, abs(n))
    except ValueError as error:
        print(error)
    print(calendar.monthrange(day.year, day.month), time.gmtime(n * 1e6), date.fromisoformat(day.isoformat()) == day)

"""The time of day, as parts and as text."""

import datetime


def _parts(seconds, is_local):
    whole = time_ns() // 1000000000 if seconds is None else int(seconds // 1)
    moment = datetime._from_timestamp(whole * 1000000, is_local)
    day_of_year = moment.toordinal() - datetime._day_number(moment.year, 1, 0)
    # Summer time is the larger of the offsets that a year has.
    offsets = [__op.np.zone_offset(whole + quarter * 7889400) for quarter in range(-2, 3)]
    is_summer = int(is_local and offsets[2] > min(offsets))
    clock = moment.hour, moment.minute, moment.second
    names = "tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"
    parts = moment.year, moment.month, moment.day, *clock, moment.weekday(), day_of_year, is_summer
    return __op.tuple(*parts, name="time.struct_time", fields=names)


localtime = lambda seconds=None, /: _parts(seconds, True)
gmtime = lambda seconds=None, /: _parts(seconds, False)
strftime = lambda format, t=None, /: datetime.datetime(*(localtime() if t is None else t)[:6]).strftime(format)
asctime = lambda t=None, /: strftime("%c", t)
ctime = lambda seconds=None, /: asctime(localtime(seconds))

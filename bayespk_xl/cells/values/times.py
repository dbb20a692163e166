"""A cell as a time: hours, a date, a time of day, or a date and time as seconds."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bayespk_xl.cells.grid import Cell, as_text, quoted, read_at
from bayespk_xl.cells.values.durations import to_the_second
from bayespk_xl.cells.values.numbers import bare_number, settled, written
from bayespk_xl.cells.values.stamps import ABBREVIATIONS, DAY, FIRST_SERIAL, Stamp, serial_stamp, stamp
from bayespk_xl.cells.values.units import TIME, is_unit
from bayespk_xl.dosing.clock import SERIAL_ZERO, Clock
from bayespk_xl.dosing.records import MAX_HOURS
from bayespk_xl.errors import PKError

WrittenTime = float | Stamp
"""Hours, or a date and time that `on_clock` turns into hours."""

NO_DATE = 'Add the date, or if these are hours, head the column "time (h)".'
NO_TIME_OF_DAY = "the date has no time of day. Add it, as in 2026-03-04 08:30."


def written_time(cell: Cell, unit: str = "") -> WrittenTime:
    """Hours, or a date with or without its time. `unit` is that of a bare number, if it is no date."""
    number = None if isinstance(cell, str) and ":" in cell else written(cell)
    if number and not number.censored and (not number.unit or is_unit(number.unit)):
        value, unit = settled(number).value, number.unit or unit
        if not unit and isinstance(cell, str) and re.fullmatch(r"0\d\d\d", cell.strip()):
            raise PKError(f"the time {quoted(cell)} has no date. {NO_DATE}")
        if unit or value <= FIRST_SERIAL:
            return to_the_second(TIME.convert(value, unit))
        return serial_stamp(value)
    found = stamp(cell)
    if found is None:
        raise PKError(
            f"the time {quoted(cell)} cannot be read. Enter hours, or a date and time as in 2026-03-04 08:30."
        )
    if found.day is None:
        raise PKError(f"the time {quoted(cell)} has no date. Add the date, or enter hours as a number.")
    return found


def read_date(cell: Cell) -> Stamp:
    """A date, with its time unless that is midnight."""
    number = written(cell)
    if number and not number.unit and 1 < number.value < 1e6:
        found: Stamp | None = serial_stamp(number.value)
    else:
        found = stamp(f"{number.value:.0f}" if number and not number.unit else cell)
    if found is None or found.day is None:
        raise PKError(f"the date {quoted(cell)} cannot be read. Enter it with its year, as in 2026-03-04.")
    return found


def time_of_day(cell: Cell, compact: bool = False) -> Stamp:
    """`compact` says that the column writes 08:30 as 830, so that 5 is five past midnight."""
    number = written(cell)
    found = stamp(cell)
    if found is None and number and number.is_bare:
        value = number.value
        if value > FIRST_SERIAL:
            found = serial_stamp(value)
        elif 0 <= value < 1 and not (isinstance(cell, str) and len(cell.strip()) == 4 and value):
            found = Stamp(None, round(value * DAY))
        elif value.is_integer() and (compact or value > 24):
            found = stamp(f"{value:04.0f}")
    if found is None:
        raise PKError(f"the time {quoted(cell)} is not a clear time of day. Enter it as in 08:30.")
    return found


def hour_of_day(cell: Cell) -> float:
    """A number from 1 to 24 is the hour itself.

    >>> [hour_of_day(cell) for cell in ("06:30", 0.25, 7, "0730")]
    [6.5, 6.0, 7.0, 7.5]
    """
    number = bare_number(cell)
    if number is not None and 1 <= number <= 24 and not as_text(cell).startswith("00"):
        return number
    seconds = time_of_day(cell).seconds
    if seconds is None:
        raise PKError(f"{quoted(cell)} is not a time of day. Enter one such as 06:00.")
    return round(seconds / 60) / 60


def on_clock(moment: WrittenTime, clock: Clock, name: str) -> float:
    """A time from outside the tables, in the case's hours.

    >>> on_clock(written_time("2026-03-05 19:30"), Clock(datetime(2026, 3, 4, 8)), "time")
    35.5
    """
    if isinstance(moment, Stamp):
        if clock.origin is None:
            raise PKError(f"{name} is a date, but the tables are in hours. Enter hours.")
        seconds = read_at(name, moment, lambda stamp: stamp_seconds(stamp, clock.zone, clock.day_first))
        hours = clock.hours(clock.wall_time(SERIAL_ZERO + timedelta(seconds=seconds)))
    elif clock.origin is None:
        hours = moment
    else:
        raise PKError(f"{name} is {moment:g} h, but the tables have dates. Enter a date and time.")
    if not abs(hours) < MAX_HOURS:
        raise PKError(f"{name} is out of range. Check it.")
    return hours


def stamp_seconds(moment: Stamp, zone: str | None, day_first: bool | None) -> int:
    """Seconds from the spreadsheet's day zero: on the wall clock, or with a zone in universal time."""
    day = moment.day or 0
    if moment.order == "either":
        if day_first is None:
            one, other = (SERIAL_ZERO + timedelta(n or 0) for n in (day, moment.month_first_day))
            raise PKError(
                f"the date could be {one.day} {one:%B} or {other.day} {other:%B %Y}. "
                f"Write it as {one:%Y-%m-%d}, "
                'or enter the "date order" with the patient\'s details: "day first" or "month first".'
            )
        day = day if day_first else moment.month_first_day or 0
    elif moment.order and day_first is not None and day_first != (moment.order == "day"):
        raise PKError(f'the date has the {moment.order} first, unlike the "date order". Correct one of them.')
    if not -DAY < day < 2 * 10**5:
        raise PKError("the date is out of range. Check its year.")
    seconds = day * DAY + (moment.seconds or 0)
    if zone is None:
        return seconds
    if moment.offset is not None:
        return seconds - moment.offset
    wall = SERIAL_ZERO + timedelta(seconds=seconds)
    if not moment.abbreviation:
        return seconds - _offset(wall, zone)
    stated = ABBREVIATIONS[moment.abbreviation][1]
    if timedelta(seconds=stated) not in (ZoneInfo(zone).utcoffset(wall.replace(fold=n)) for n in (0, 1)):
        raise PKError(
            f'the time is in {moment.abbreviation.upper()}, which {zone} was not then. Correct "time zone" '
            "in the patient's details."
        )
    return seconds - stated


def _offset(wall: datetime, zone: str) -> int:
    early, late = (ZoneInfo(zone).utcoffset(wall.replace(fold=fold)) or timedelta() for fold in (0, 1))
    if early < late:
        raise PKError(
            f"{wall:%Y-%m-%d %H:%M} did not occur in {zone}, as the clocks went forward. Correct it."
        )
    if early > late:
        first, second = (
            f"{wall.replace(tzinfo=ZoneInfo(zone), fold=fold):%Y-%m-%d %H:%M%z}" for fold in (0, 1)
        )
        raise PKError(
            f"this time came twice, as the clocks went back. Enter {first} for the first or {second}."
        )
    return round(early.total_seconds())

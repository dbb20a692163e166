"""When the doses table says that no drug was given, so that the checks do not take a dose to be missing."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.tables.time_columns import time_column
from bayespk_xl.cells.values.times import on_clock
from bayespk_xl.dosing.clock import Clock
from bayespk_xl.errors import PKError


class WithheldTimes(NamedTuple):
    times: tuple[float, ...] = ()
    """The hours of the rows that were held, missed, stopped or paused. Rows at one time count once."""
    stopped: tuple[float, ...] = ()
    """Of those, the ones that were stopped or discontinued."""


def withheld_times(rows: Table | None, clock: Clock) -> WithheldTimes:
    """`rows` are those that `skip_not_given` returned."""
    if rows is None:
        return WithheldTimes()
    times, stopped = set(), set()
    for index, action in enumerate(rows.cells("action")):
        if (hours := _row_time(rows, index, clock)) is not None:
            times.add(hours)
            if action in ("stop", "discontinued"):
                stopped.add(hours)
    return WithheldTimes(tuple(sorted(times)), tuple(sorted(stopped)))


def _row_time(rows: Table, index: int, clock: Clock) -> float | None:
    """Of a row that is set aside. It needs no time that can be read, and has no say in how the others are."""
    with suppress(PKError):
        (time,) = time_column(rows.one_row(index), "time", "date").values
        return None if time is None else on_clock(time, clock, "time")
    return None

"""The kinds of argument that are a time, a length of time, an amount or a route."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from bayespk_xl.cells.arguments import Reader, one_cell
from bayespk_xl.cells.grid import Cell, as_text, filled_rows, is_blank, quoted, read_at
from bayespk_xl.cells.records.dose_words import read_route
from bayespk_xl.cells.values.durations import length_of_time
from bayespk_xl.cells.values.numbers import settled, written
from bayespk_xl.cells.values.stamps import Stamp
from bayespk_xl.cells.values.times import NO_TIME_OF_DAY, WrittenTime, hour_of_day, written_time
from bayespk_xl.cells.values.units import AMOUNT
from bayespk_xl.dosing.records import MAX_HOURS
from bayespk_xl.errors import PKError


def _moment(cell: Cell) -> WrittenTime:
    moment = written_time(cell)
    if isinstance(moment, Stamp) and moment.seconds is None:
        raise PKError(NO_TIME_OF_DAY)
    return moment


def read_moments(value: Any, name: str) -> tuple[WrittenTime, ...] | None:
    """The times in a range, row by row. Blank cells and a header are skipped."""
    filled = filled_rows(value, name)
    cells = [
        (number, cell) for number, row in zip(*filled, strict=True) for cell in row if not is_blank(cell)
    ]
    if cells and as_text(cells[0][1]).lower() in ("time", "times", "time (h)"):
        del cells[0]
    return tuple(read_at(name, cell, _moment, number) for number, cell in cells) or None


def _length(cell: Cell, what: str) -> float:
    hours = length_of_time(cell, what)
    if not 0 <= hours < MAX_HOURS:
        raise PKError(f"{quoted(cell)} cannot be. Enter it in hours.")
    return hours


_read_interval = one_cell(lambda cell: _length(cell, "interval"))
_read_length = one_cell(lambda cell: _length(cell, "value"))


def read_hours(value: Any, name: str) -> float | None:
    return (_read_interval if "interval" in name else _read_length)(value, name)


def _amount(cell: Cell) -> float:
    number = written(cell)
    if number is None or number.censored or not 0 <= number.value < 1e12:
        raise PKError(f"{quoted(cell)} is not an amount. Enter it in mg.")
    return AMOUNT.convert(settled(number).value, number.unit)


read_moment = one_cell(_moment)
read_amount = one_cell(_amount)
read_morning = one_cell(hour_of_day, skippable=True)
read_typed_route = one_cell(read_route, skippable=True)

Moment = Annotated[WrittenTime | None, Reader(read_moment)]
Moments = Annotated[tuple[WrittenTime, ...] | None, Reader(read_moments)]
Hours = Annotated[float | None, Reader(read_hours)]
Amount = Annotated[float | None, Reader(read_amount)]
TimeOfDay = Annotated[float | None, Reader(read_morning)]
Route = Annotated[Literal["iv", "oral"] | None, Reader(read_typed_route)]

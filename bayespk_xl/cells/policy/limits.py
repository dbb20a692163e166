"""The limits table: a row for each limit, a column for each, or labels down the side."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any

from bayespk_xl.cells.arguments import Reader
from bayespk_xl.cells.grid import (
    Cell,
    FilledRows,
    as_text,
    filled_rows,
    is_blank,
    quoted,
    read_at,
    refuse_errors,
)
from bayespk_xl.cells.memo import by_content
from bayespk_xl.cells.policy.targets import NO_LIMIT, SCOPE, refuse_doubtful_points, scopes
from bayespk_xl.cells.records.dose_words import read_route
from bayespk_xl.cells.tables.headers import Heading, Vocabulary, layout
from bayespk_xl.cells.tables.table import TITLE_ROWS, Table, table_under
from bayespk_xl.cells.values.durations import length_of_time
from bayespk_xl.cells.values.numbers import settled, written
from bayespk_xl.cells.values.units import AMOUNT, RATE, unit_key
from bayespk_xl.cells.values.words import meanings, one_of, read_yes_no, word
from bayespk_xl.dosing.choice.policy import LevelLimit, LimitRow
from bayespk_xl.errors import PKError
from bayespk_xl.models.dialysis_schemes import LIMITS as DIALYSIS_LIMITS
from bayespk_xl.models.practice import FIGURES


def _capped(side: str, *names: str) -> str:
    words = ("max", "maximum", "greatest") if side == "max" else ("min", "minimum", "least")
    return ", ".join(f"{each} {name}" for each in words for name in names)


_LOAD = ("load", "loading dose")
_AMOUNTS = {
    "dose_step": "dose step, step, dose increment, increment, round to",
    "min_dose": _capped("min", "dose", "single dose"),
    "max_dose": _capped("max", "dose", "single dose", "per dose"),
    "max_daily": _capped("max", "daily", "daily dose", "per day", "dose per day"),
    "min_load": _capped("min", *_LOAD),
    "max_load": _capped("max", *_LOAD),
    "min_continuous_load": _capped("min", "continuous load"),
    "max_continuous_load": _capped("max", "continuous load"),
}
_ONLY_PER_KG: tuple[str, ...] = ("min_load", "min_continuous_load", "max_continuous_load")
_LEVELS = {
    "hold_above": "hold above, hold level",
    "resume_below": "resume below, resume level",
    "continuous_hold_above": "continuous hold above, continuous hold level",
    "continuous_resume_below": "continuous resume below, continuous resume level",
    "trough_floor": "trough floor",
    "trough_ceiling": "trough ceiling",
    "rescue_until": "rescue until",
}
_HOURS = {"max_gap_hours": _capped("max", "gap hours", "gap")}
_HOURS |= {key: key.replace("_", " ") for key, figure in FIGURES.items() if figure["unit"] == "h"}
_ON_DIALYSIS = {key: key.replace("_", " ") for key in DIALYSIS_LIMITS}
_LEVELS |= {key: name for key, name in _ON_DIALYSIS.items() if "level" in key}
_HOURS |= {key: name for key, name in _ON_DIALYSIS.items() if "interval" in key}
_ONLY_PER_KG += tuple(key.removesuffix("_per_kg") for key in DIALYSIS_LIMITS if "_m" in key)
_SWITCHES = ("cleared_by_kidneys", "level_first", "waits_for_levels")
_NAMES = {
    **_ON_DIALYSIS,
    **_LEVELS,
    **_HOURS,
    **{key: key.replace("_", " ") for key in (*_SWITCHES, *FIGURES) if key not in _HOURS},
    "max_rise": _capped("max", "rise", "increase"),
    **_AMOUNTS,
    **{f"{key}_per_kg": names.replace(",", " per kg,") + " per kg" for key, names in _AMOUNTS.items()},
    "doses": "doses, dose, amounts, amount",
    "strengths": "strengths, tablet strengths, tablet sizes, tablets",
    "intervals": "intervals, interval",
    "infusion_hours": "infusion hours, duration, infusion duration, infusion time",
    "max_infusion_rate": _capped("max", "infusion rate", "rate") + ", infusion rate",
    "route": "route",
    "dosing_weight": "dosing weight",
    "continuous": "continuous, continuous infusion",
}
_ACROSS = Vocabulary(_NAMES | SCOPE)
_DOWN = Vocabulary(
    {"limit": "limit, setting, name, item", "value": "value, values", "unit": "unit, units", **SCOPE},
    required=(("limit",), ("value",)),
)
_WORDS: dict[str, Callable[[Cell], object]] = {
    "route": read_route,
    "dosing_weight": one_of(
        meanings({"actual": "actual, total", "adjusted": "adjusted"}), "weight", '"actual" or "adjusted"'
    ),
    **dict.fromkeys(("continuous", *_SWITCHES), read_yes_no),
}
_LIKE_A_LIMIT = re.compile(
    r"\b(max|min|cap|limit|dos|step|interv|load|rate|daily|hold|resum|trough)", re.IGNORECASE
)
_KNOWN = "doses, intervals, dose step, min dose, max dose, max daily, infusion hours or max infusion rate"

_Entry = tuple[Heading, Cell, tuple[str, str, int, str]]


@by_content(32)
def read_limits(value: Any, name: str = "limits") -> tuple[LimitRow, ...]:
    """A label that is not known gets a message, since a limit that is passed over no longer protects.

    >>> [row[:2] for row in read_limits([["Intervals", "8, 12"], ["Max dose (mg/kg)", 20]])]
    [('intervals', (8.0, 12.0)), ('max_dose_per_kg', 20.0)]
    """
    filled = filled_rows(value, name)
    refuse_errors(filled, name)
    refuse_doubtful_points(filled, name)
    rows = []
    for heading, cell, scope in () if filled.is_skipped else _entries(filled, name):
        if not is_blank(cell):
            key, setting = read_at(name, cell, partial(_setting, heading), scope[2], heading.text)
            rows.append(LimitRow(key, setting, *scope))
    return tuple(rows)


def unit_of_limit(name: str, level_unit: str) -> str:
    if name.endswith("_per_kg"):
        return "mg/kg"
    units = {"intervals": "h", "infusion_hours": "h", "max_infusion_rate": "mg/h"}
    units |= {key: figure["unit"] for key, figure in FIGURES.items()}
    units |= dict.fromkeys(_LEVELS, level_unit) | dict.fromkeys(_HOURS, "h")
    return "" if name in _WORDS else units.get(name, "mg")


def _entries(filled: FilledRows, name: str) -> Iterator[_Entry]:
    for top, row in enumerate(filled.rows[:TITLE_ROWS]):
        down, across = layout(_DOWN, row), layout(_ACROSS, row)
        if not down.lacks:
            return _by_row(table_under(filled, top, down, name))
        cells = [cell for cell in row if not is_blank(cell)]
        first = _ACROSS.heading(cells[0]) if cells else None
        if len(across.headings) > 1 or (first and len(cells) == 1 and not _labels_follow(filled, top)):
            return _by_column(table_under(filled, top, across, name))
        if first or not all(isinstance(cell, str) for cell in cells):
            return _by_label(filled.part(top), name)
    return _by_label(filled, name)


def _labels_follow(filled: FilledRows, top: int) -> bool:
    return any(_ACROSS.heading(cell) for row in filled.rows[top + 1 : top + 30] for cell in row)


def _heading(label: Cell, name: str, row: int | None = None) -> Heading:
    heading = _ACROSS.heading(label)
    if heading is None or heading.key not in _NAMES:
        raise PKError(f"the limit {quoted(label)} is not known. Use a name such as {_KNOWN}.", name, row)
    return heading


def _by_row(table: Table) -> Iterator[_Entry]:
    columns = zip(table.cells("limit"), table.cells("value"), table.read("unit", as_text), strict=True)
    for (label, cell, unit), scope in zip(columns, scopes(table), strict=True):
        if not is_blank(cell):
            heading = _heading(label, table.name, scope[2])
            yield heading._replace(unit=unit or heading.unit), cell, scope


def _by_column(table: Table) -> Iterator[_Entry]:
    for label in table.unused:
        if _LIKE_A_LIMIT.search(label) and not _ACROSS.heading(label):
            _heading(label, table.name)
    scoped = scopes(table)
    for key in sorted(table.columns.keys() & _NAMES.keys()):
        units = table.read(f"{key} unit", as_text)
        for cell, unit, scope in zip(table.columns[key], units, scoped, strict=True):
            yield table.headings[key]._replace(unit=unit or table.unit(key)), cell, scope


def _by_label(filled: FilledRows, name: str) -> Iterator[_Entry]:
    for number, row in zip(*filled, strict=True):
        label, *cells = [cell for cell in row if not is_blank(cell)] or [None]
        if cells:
            heading = _heading(label, name, number)
            values = [cells[0], *(cell for cell in cells[1:] if written(cell))]
            if cells[1:] and isinstance(cells[1], str) and re.fullmatch(r"(m|mc|µ|u|)g\S*|h|min", cells[1]):
                heading = heading._replace(unit=cells[1])
            yield from ((heading, cell, ("", "", number, "")) for cell in values)


def _setting(heading: Heading, cell: Cell) -> tuple[str, Any]:
    key, unit = heading.key, heading.unit
    if key in _WORDS:
        return key, _WORDS[key](cell)
    if key == "infusion_hours":
        return key, length_of_time(cell, "duration", unit)
    if key in _HOURS:
        return key, math.inf if word(cell) in NO_LIMIT else length_of_time(cell, "interval", unit)
    if key in _LEVELS or key == "max_rise":
        return key, _safety_limit(key, cell, unit)
    if key in FIGURES and FIGURES[key]["unit"] == "mg":
        return key, math.inf if word(cell) in NO_LIMIT else AMOUNT.convert(*_number(cell, unit))
    if key in FIGURES:
        value, unit = _number(cell, unit)
        return key, value / 100 if unit == "%" else value
    if key == "intervals":
        return key, () if word(cell) in NO_LIMIT else tuple(_interval(i, unit) for i in _items(cell, True))
    if key in ("doses", "strengths"):
        return key, tuple(_dose(item, unit) for item in _items(cell, False))
    if word(cell) in NO_LIMIT:
        value = math.inf if key.startswith("max") and "load_per" not in key else 0.0
    else:
        value, unit = _number(cell, unit)
    if key == "max_infusion_rate":
        return key, RATE.convert(value, unit)
    mass, *per = unit_key(unit).split("/")
    if set(per) - {"kg", "days" if "daily" in key else "dose"}:
        raise PKError(f"it cannot be read in {quoted(unit)}. Enter it in mg or mg/kg.")
    if key.endswith("_per_kg") and mass and "kg" not in per:
        raise PKError(f"it is per kg, but its unit is {quoted(unit)}. Enter it in mg/kg.")
    if "kg" in per and not key.endswith("_per_kg"):
        key += "_per_kg"
    if key in _ONLY_PER_KG:
        raise PKError("it goes by weight. Enter it with the unit mg/kg.")
    return key, AMOUNT.convert(value, mass)


def _safety_limit(key: str, cell: Cell, unit: str) -> float | LevelLimit:
    """A level keeps its unit until the drug is known. A rise is a factor, or a per cent."""
    none = 0.0 if key == "trough_floor" else math.inf
    value, unit = (none, "") if word(cell) in NO_LIMIT else _number(cell, unit)
    if key != "max_rise":
        if not value and key != "trough_floor":
            raise PKError('0 would apply to every level. Enter a level, or "none".')
        return LevelLimit(value, unit)
    factor = 1 + value / 100 if unit == "%" else value
    if not (1 < factor <= 10 or factor == math.inf) or unit not in ("", "%", "x", "×", "times"):
        raise PKError(
            f"{quoted(cell)} is not a factor above 1 and up to 10. Enter 1.5 for half as much again."
        )
    return factor


def _number(cell: Cell, unit: str) -> tuple[float, str]:
    number = written(cell)
    if number is None or number.censored or not 0 <= number.value < 1e9:
        raise PKError(f'{quoted(cell)} is not an amount. Enter a number, or "none".')
    number = number._replace(unit=number.unit or unit)
    return settled(number).value, number.unit


def _dose(cell: Cell, unit: str) -> float:
    if not (amount := AMOUNT.convert(*_number(cell, unit))):
        raise PKError("0 is not a dose. Remove it.")
    return amount


def _interval(cell: Cell, unit: str) -> float:
    hours = length_of_time(cell, "interval", unit)
    if hours % 0.5 or not 0.5 <= hours <= 4_400:
        raise PKError(f'{quoted(cell)} is not an interval. List whole hours, as in "8; 12; 24".')
    return hours


def _items(cell: Cell, whole: bool) -> Sequence[Cell]:
    """A list in one cell. A bare comma parts whole numbers; elsewhere it may be a decimal mark."""
    if not isinstance(cell, str):
        return [cell]
    parted = whole or (cell.count(",") > 1 and not re.search(r"[;]|, ", cell))
    items = re.split(rf";|,{'' if parted else ' '}| or | and |(?<=\d) (?=[1-9])", as_text(cell))
    items = [item.strip() for item in items if item.strip()]
    if not whole and any(re.fullmatch(r"[1-9]\d+,\d{3,}.*", item) for item in items):
        raise PKError(f'{quoted(cell)} could be one dose or two. Part them with ";", as in "500; 750".')
    last = written(items[-1]) if items else None
    if last and last.unit:  # "0.5, 1 g" is all in grams
        items = [f"{item} {last.unit}" if (n := written(item)) and not n.unit else item for item in items]
    return items


LimitCells = Annotated[tuple[LimitRow, ...], Reader(read_limits)]

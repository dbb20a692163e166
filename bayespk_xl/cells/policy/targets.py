"""The targets table: a row for each measure, with its low and high limit."""

from __future__ import annotations

import math
import re
from typing import Annotated, Any

from bayespk_xl.cells.arguments import Reader
from bayespk_xl.cells.grid import Cell, FilledRows, as_text, filled_rows, quoted
from bayespk_xl.cells.memo import by_content
from bayespk_xl.cells.tables.columns import lengths_of_time
from bayespk_xl.cells.tables.headers import Vocabulary
from bayespk_xl.cells.tables.table import Table, find_table
from bayespk_xl.cells.values.numbers import Written, could_be_either, settled, tidied, written
from bayespk_xl.cells.values.words import meanings, one_of, word
from bayespk_xl.dosing.choice.policy import GROUPS, OBESE, TargetRow
from bayespk_xl.dosing.choice.targets import DELAY
from bayespk_xl.errors import PKError
from bayespk_xl.models.protocol import MEASURES

MAX_COURSE_DOSES = 500
NO_LIMIT = ("none", "no limit")
SCOPE = {
    "drug": "drug, medicine",
    "group": "group, patients, patient group, population",
    "indication": "indication",
}
"""The columns that say to whom a row applies."""

_VOCABULARY = Vocabulary(
    {
        "measure": "measure, quantity; target, metric, parameter, name",
        "low": "low, lower, min, minimum, from, lower limit, at least",
        "high": "high, upper, max, maximum, to, upper limit, at most",
        "hours": "hours, hours after dose, time",
        "unit": "unit, units",
        "infusion": "infusion, applies to, for",
        "doses": "doses, number of doses, course doses, count",
        "interval": "interval, course interval",
        **SCOPE,
    },
    required=(("measure",), ("low", "high")),
    hint='It needs the columns "measure", "low" and "high".',
)
_MEASURES = {word(name): name for name in MEASURES} | meanings(
    {
        "AUC24": "AUC 24, AUC0-24, AUC 0-24, daily AUC",
        "peak": "Cmax",
        "trough": "Cmin",
        "average": "Cavg, Css",
        "AUC24/MIC": "AUC/MIC",
        "course AUC": "cumulative AUC, total AUC, cAUC",
    }
)
_LEVEL_AT = re.compile(
    r"(level|delay)(?:ed)? (?:at )?(\d+(?:[.,]\d+)?) ?(h|min)[a-z]*(?: after(?: the)? dose)?", re.I
)
_GROUPS = {group: group for group in GROUPS} | meanings(
    {
        "": "all, all patients, any",
        "adults": "adult",
        "children": "child, paediatric, pediatric",
        "neonates": "neonate, neonatal",
        OBESE: "obesity, obese, obese adults",
    }
)
_INFUSIONS = meanings({True: "continuous, continuous infusion", False: "intermittent, intermittent doses"})


def _read_drug(cell: Cell) -> str:
    """Blank for all drugs. A class would be taken for a drug of the hospital's own, and apply to nobody."""
    if word(cell) in ("all", "any", "all drugs"):
        return ""
    if re.search(r"(osides?|peptides?|lactams?|(in|ic|ole|penem|ant|or)s)$", word(cell)):
        raise PKError(f"{quoted(cell)} seems to be a class of drugs. Name each drug.")
    return tidied(as_text(cell))


def scopes(table: Table) -> list[tuple[str, str, int, str]]:
    """Each row's drug, group, number and indication."""
    groups = table.read("group", one_of(_GROUPS, "group", f"{', '.join(GROUPS)}, or nothing for all"))
    drugs = table.read("drug", _read_drug)
    columns = zip(drugs, groups, table.rows, table.read("indication", as_text), strict=True)
    return [(drug or "", group or "", row, named or "") for drug, group, row, named in columns]


def refuse_doubtful_points(filled: FilledRows, name: str) -> None:
    """Where another cell has a decimal comma, as in 1,5, the text 2.000 may well be two thousand."""
    texts = [(row, cell) for row, cells in zip(*filled, strict=True) for cell in cells if type(cell) is str]
    numbers = [(row, number) for row, text in texts if (number := written(text))]
    if any(number.mark == "," and not number.either for _, number in numbers):
        for row, number in numbers:
            if number.either and number.mark == ".":
                raise PKError(could_be_either(number).problem, name, row)


@by_content(32)
def read_targets(value: Any, name: str = "targets") -> tuple[TargetRow, ...]:
    """
    >>> read_targets([["Measure", "Low", "High"], ["level at 30 min", 6, None]])[0][:4]
    ('level', 6.0, None, 0.5)
    """
    filled = filled_rows(value, name)
    refuse_doubtful_points(filled, name)
    table = find_table(filled, name, _VOCABULARY)
    columns = zip(
        table.read("measure", _measure),
        table.read("low", lambda cell: _end(cell, 0.0)),
        table.read("high", lambda cell: _end(cell, math.inf)),
        lengths_of_time(table, "hours"),
        table.read("unit", as_text),
        table.read("infusion", one_of(_INFUSIONS, "infusion", '"continuous" or "intermittent"')),
        table.read("doses", _count),
        lengths_of_time(table, "interval"),
        scopes(table),
        strict=True,
    )
    rows = []
    for index, (named, low, high, hours, unit, continuous, doses, interval, scope) in enumerate(columns):
        if named is None:
            if low or high or doses:
                raise table.problem(index, "there is no measure. Enter one, such as AUC24.")
            continue
        measure, hours, own_unit = named[0], named[1] or hours or None, named[2]
        if (measure in ("level", DELAY)) != bool(hours) and (low or high):
            raise table.problem(
                index, 'a level, and no other measure, has a time. Enter it as "level at 1 h".'
            )
        units = {
            end.unit or unit or own_unit or table.unit(key)
            for key, end in (("low", low), ("high", high))
            if end and 0 < end.value < math.inf
        }
        if len(units - {""}) > 1:
            raise table.problem(index, "low and high are in different units. Use one.")
        unit = max(units, default="")
        ends = [end and end.value / (100 if unit == "%" else 1) for end in (low, high)]
        if measure == "fT>MIC" and any(1 < (end or 0) < math.inf for end in ends):
            raise table.problem(index, 'fT>MIC is a share of the time. Enter 40% as 0.4 or as "40%".')
        rows.append(
            TargetRow(measure, ends[0], ends[1], hours, unit, bool(continuous), doses, interval, *scope)
        )
    return tuple(rows)


def _measure(cell: Cell) -> tuple[str, float | None, str]:
    """With its hours and the unit in its brackets."""
    name, _, unit = as_text(cell).partition("(")
    unit = unit.rstrip(") ")
    if timed := _LEVEL_AT.fullmatch(name.strip()):
        hours = float(timed[2].replace(",", ".")) / (1 if timed[3].lower() == "h" else 60)
        return timed[1].lower(), hours, unit
    if word(name) not in _MEASURES:
        listed = ", ".join(MEASURES).replace("level", '"level at 1 h"')
        raise PKError(f"the measure {quoted(cell)} is not known. Enter one of {listed}.")
    return _MEASURES[word(name)], None, unit


def _end(cell: Cell, unlimited: float) -> Written:
    if word(cell) in NO_LIMIT:
        return Written(unlimited)
    number = written(cell)
    if number is None or number.value < 0 or number.censored == (">" if unlimited else "<"):
        raise PKError(f'{quoted(cell)} is not a limit. Enter a number, or "none".')
    return settled(number)


def _count(cell: Cell) -> int:
    number = written(cell)
    if number is None or number.value % 1 or not 1 <= number.value <= MAX_COURSE_DOSES:
        raise PKError(
            f"{quoted(cell)} is not a number of doses. Enter a whole number up to {MAX_COURSE_DOSES}."
        )
    return int(number.value)


TargetCells = Annotated[tuple[TargetRow, ...], Reader(read_targets)]

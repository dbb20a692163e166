"""A patient table with its labels down the side."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from bayespk_xl.cells.grid import (
    Cell,
    FilledRows,
    is_blank,
    quoted,
    refuse_error,
)
from bayespk_xl.cells.records.patient_listing import refuse_unclear_label
from bayespk_xl.cells.records.patient_words import SETTINGS, Labels
from bayespk_xl.cells.tables.headers import LOOSE_RANK, Heading
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import Table, as_column
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import COVARIATE_MEASURES, is_unit, unit_key
from bayespk_xl.cells.values.words import SEXES, YES_NO, word
from bayespk_xl.errors import PKError


class _Row(NamedTuple):
    heading: Heading
    number: int
    cells: list[Cell]


def is_value(cell: Cell) -> bool:
    return not is_blank(cell) and (
        not isinstance(cell, str)
        or cell[0] == "#"
        or bool(written(cell))
        or word(cell) in SEXES
        or word(cell) in YES_NO
    )


def side_table(filled: FilledRows, side: int, known: Labels) -> Table:
    """Each label's row becomes a column. `side` is the place of the labels in each row."""
    skipped: dict[int, Aside] = {}
    found = _labelled_rows(filled, side, known, skipped)
    records = _records(found)
    columns = zip(found, zip(*records, strict=True), strict=True)
    table = Table(
        "patient",
        {key: row.heading for key, row in found.items()},
        {key: as_column(cells) for key, cells in columns if not all(map(is_blank, cells))},
        range(len(records)),
    )
    table.skipped, table.label_rows = skipped, {key: row.number for key, row in found.items()}
    return table


def _labelled_rows(
    filled: FilledRows, side: int, known: Labels, skipped: dict[int, Aside]
) -> dict[str, _Row]:
    """The best row for each key. A unit may stand beside the value."""
    found: dict[str, _Row] = {}
    for number, row in zip(*filled, strict=True):
        label, *cells = row[side:] or [None]
        refuse_error(label, "patient", number)
        heading = known.heading(label)
        if heading is None or heading.key in ("unit", "test", "result"):
            if heading is None and any(map(written, cells)):
                refuse_unclear_label(known, label, number)
            skipped[number] = Aside(Reason.NOT_NEEDED)
            continue
        for index, cell in enumerate(cells):
            if _is_unit_of(heading.key, cell):
                heading, cells[index] = heading._replace(unit=cell.strip(" ()[]")), None
        _refuse_unit_in_comment(heading, cells, number)
        if all(map(is_blank, cells)) or (heading.key == "patient" and word(cells[0]) == "value"):
            continue
        rival = found.get(heading.key)
        if (
            rival
            and (rival.heading.rank == heading.rank or LOOSE_RANK in (rival.heading.rank, heading.rank))
            and (rival.heading.unit != heading.unit or rival.cells != cells)
        ):
            raise PKError(
                f"{quoted(heading.text)} is also in row {rival.number}. Remove one, "
                'or add a "time" row and put each value in a column of its own.',
                "patient",
                number,
            )
        if not rival or heading.rank < rival.heading.rank:
            found[heading.key] = _Row(heading, number, cells)
    return found


def _records(found: dict[str, _Row]) -> list[Sequence[Cell]]:
    """The columns beside the labels. After the first, text is a comment unless its column has a time."""
    columns = list(zip_longest(*(row.cells for row in found.values())))
    first = next((at for at, column in enumerate(columns) if any(map(is_value, column))), 0)
    if all(is_blank(cell) for column in columns[:first] for cell in column):
        del columns[:first]
    timed = [position for position, key in enumerate(found) if key in ("time", "date")]
    return [
        tuple(map(_unless_comment, column)) if index and all(is_blank(column[at]) for at in timed) else column
        for index, column in enumerate(columns)
    ]


def _is_unit_of(key: str, cell: Cell) -> bool:
    if (
        not isinstance(cell, str)
        or key == "sex"
        or (key in SETTINGS and key not in ("time", "as of", "decided at"))
    ):
        return False
    return is_unit(cell.strip(" ()[]")) and (key == "age" or word(cell) not in YES_NO)


def _refuse_unit_in_comment(heading: Heading, cells: Sequence[Cell], row: int) -> None:
    """176 beside "lb, on the bed scale" must not pass as kg."""
    measure = COVARIATE_MEASURES.get(heading.key)
    if measure is None or heading.unit or not any(n and not n.unit for n in map(written, cells)):
        return
    others = {unit_key(unit) for unit, factor in measure.factors.items() if factor != 1} - {"in"}
    for cell in cells:
        words = word(cell).removeprefix("in ").split() if isinstance(cell, str) and len(cell) < 200 else []
        if words and unit_key(words[0]) in others:
            raise PKError(
                f"{quoted(cell)} may be the unit. Put the unit in a cell of its own.", "patient", row
            )


def _unless_comment(cell: Cell) -> Cell:
    number = written(cell)
    return (
        None if isinstance(cell, str) and not (number and (not number.unit or is_unit(number.unit))) else cell
    )

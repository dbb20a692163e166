"""A table of levels with a column for each test, such as "Vancomycin trough" and "Vancomycin random"."""

from __future__ import annotations

from bayespk_xl.cells.grid import is_blank, quoted
from bayespk_xl.cells.records.lab_words import NO_LEVEL_UNITS
from bayespk_xl.cells.records.names import Match, analyte
from bayespk_xl.cells.tables.headers import LOOSE_RANK, Vocabulary
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import unit_key


def join_levels(table: Table, known: Vocabulary) -> None:
    """A further column of levels fills the blanks of the first. A row has one time, so it has one level."""
    first = table.headings.get("level")
    for column in [each for each in table.others if first and each.key == "level"]:
        heading, cells = known.heading(column.header), [column.cells.get(row) for row in table.rows]
        assert first and heading
        is_a_test = heading.rank in (first.rank, LOOSE_RANK) or first.rank == LOOSE_RANK
        has_results = any(written(cell, flagged=True) for cell in cells)
        if not (is_a_test and has_results) or unit_key(heading.unit) in NO_LEVEL_UNITS:
            continue  # the same result again, as a number, or words about it
        table.others.remove(column)
        for index, (own, cell) in enumerate(zip(list(table.cells("level")), cells, strict=True)):
            if is_blank(own) and not is_blank(cell):
                table.put(index, heading, cell, heading.unit or table.cells("level unit")[index])
            elif not is_blank(cell) and (cell != own or heading.unit != first.unit):
                problem = f"the columns {quoted(first.text)} and {quoted(heading.text)} both give the level."
                raise table.problem(index, f"{problem} Give each level a row of its own, with its time.")


def skip_other_results(table: Table) -> None:
    """A row with other tests' results and no level is not a level that is awaited."""
    others = [column for column in table.others if analyte(column.header, ()).match is Match.OTHER]
    if others and "drug" not in table.columns:
        reasons = [
            Reason.OTHER_TEST
            if is_blank(level) and any(written(column.cells.get(row), flagged=True) for column in others)
            else None
            for row, level in zip(table.rows, table.cells("level"), strict=True)
        ]
        table.skip(reasons)

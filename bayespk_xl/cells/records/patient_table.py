"""Finding the patient table, whose labels run along the top or down the side."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from bayespk_xl.cells.grid import (
    PLAIN,
    Cell,
    FilledRows,
    Grid,
    filled_rows,
    is_blank,
    refuse_errors,
)
from bayespk_xl.cells.records.lab_grid import as_listing
from bayespk_xl.cells.records.local_terms import NO_TERMS, LocalTerms
from bayespk_xl.cells.records.patient_listing import read_measurements
from bayespk_xl.cells.records.patient_words import SETTINGS, Labels, covariates_used, vocabulary
from bayespk_xl.cells.records.side_labels import is_value, side_table
from bayespk_xl.cells.tables.headers import Heading, Layout, layout
from bayespk_xl.cells.tables.table import TITLE_ROWS, Table, table_under
from bayespk_xl.cells.values.units import COVARIATE_MEASURES, is_unit
from bayespk_xl.models.model import Model

_WEAK = frozenset(
    ("patient", "unit", "test", "result", "drug", "date", "author", "status", "specimen", "exclude", "end")
)
"""Words that also occur in titles, so they do not show where the labels are."""


def patient_table(value: Any, models: tuple[Model, ...], terms: LocalTerms = NO_TERMS) -> Table:
    known = terms.headers("patient", vocabulary(covariates_used(models)))
    filled = as_listing(filled_rows(value, "patient"), known, "patient")
    rows = filled.rows
    if not rows:
        return Table("patient", {}, {}, ())
    header = layout(known, rows[0])
    number_below = len(rows) > 1 and rows[1] and type(rows[1][0]) in PLAIN
    if number_below and header.keys[0] and len(header.headings) > 1:  # the labels can only be along the top
        table = table_under(filled, 0, header, "patient")
    else:
        table = _either_way(filled, known)
    if "unit" in table.columns and "result" not in table.columns:
        _lend_units(table)
    read_measurements(table, known, terms)
    return table


def _score(known: Labels, cells: Sequence[Cell]) -> tuple[int, int]:
    """How much a row or a column looks like the labels: its telling ones, then all."""
    keys = {heading.key for cell in cells if (heading := known.heading(cell))}
    if "sex" in keys:
        keys -= {"male", "female"}
    return len(keys - _WEAK) + 2 * ({"test", "result"} <= keys), len(keys)


def _either_way(filled: FilledRows, known: Labels) -> Table:
    rows = filled.rows[:TITLE_ROWS]
    across = [_score(known, row) for row in rows]
    for top, row in enumerate(rows):
        header = layout(known, row)
        if "result" in header.headings and _is_listing(header, rows[top + 1 :], known):
            return table_under(filled, top, header, "patient")
    down = [_score(known, column) for column in zip_longest(*(row[:4] for row in filled.rows[:500]))]
    top, side = across.index(max(across)), down.index(max(down))
    if max(across[top], down[side]) == (0, 0):
        refuse_errors(filled.part(0, 500), "patient")
        return Table("patient", {}, {}, ())
    sideways = down[side] > across[top]
    if across[top][0] == down[side][0] <= 1:
        pairs = [(known.heading(row[side]), row[side + 1]) for row in rows if side + 1 < len(row)]
        sideways = sideways or any(_could_follow(label, cell, known, len(rows) == 1) for label, cell in pairs)
    if sideways:
        return side_table(filled, side, known)
    return table_under(filled, top, layout(known, rows[top]), "patient")


def _is_listing(header: Layout, body: Grid, known: Labels) -> bool:
    """A bare "measurement, value" is better read as labels down the side, which units may follow."""
    timed = not header.headings.keys().isdisjoint(("time", "date"))
    if "test" not in header.keys:
        return timed
    place = header.keys.index("test")
    labels = {label.key for row in body if place < len(row) and (label := known.heading(row[place]))}
    return labels.isdisjoint(("time", "date")) and (timed or header.keys.index("result") != place + 1)


def _could_follow(label: Heading | None, cell: Cell, known: Labels, alone: bool) -> bool:
    """Whether the cell beside a label is its value, and not the next header."""
    if label is None or is_blank(cell):
        return False
    if label.key in COVARIATE_MEASURES or label.key == "time" or (label.key in _WEAK and not alone):
        return is_value(cell) and label.key not in _WEAK
    return is_value(cell) or ((alone or label.key in SETTINGS) and not known.heading(cell))


def _lend_units(table: Table) -> None:
    """A column headed "unit" belongs to the measurement before it, unless it names a ward."""
    keys = list(table.columns)
    owner = next((key for key in reversed(keys[: keys.index("unit")]) if key not in SETTINGS), None)
    cells = table.columns["unit"]
    if owner and any(isinstance(cell, str) and is_unit(cell) for cell in cells):
        table.columns.setdefault(f"{owner} unit", cells)

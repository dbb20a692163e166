"""A listing's column of reference ranges, which may be the only place where it gives its units."""

from __future__ import annotations

import re

from bayespk_xl.cells.grid import as_text
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.numbers import tidied
from bayespk_xl.cells.values.words import word

_HEADER = re.compile(r"\b(range|rng|ref|referen\w+|riferimento|normal(es)?|norm(al)?(bereich|werte?))\b")
_UNIT = re.compile(r"(?:[<>≤≥=\d.,–() -]|to )*\d\)? ?\(?([^\W\d][^ ()]*/[^ ()]+)\)?")


def is_of_ranges(header: str) -> bool:
    return bool(_HEADER.search(word(header)))


def lend_range_units(table: Table, key: str) -> None:
    """Give the results under `key` the units that end their ranges, if the table states no others."""
    if table.unit(key) or not table.columns.keys().isdisjoint((f"{key} unit", "unit")):
        return
    for column in table.others:
        if is_of_ranges(column.header):
            found = (_UNIT.fullmatch(tidied(as_text(column.cells.get(row))[:60])) for row in table.rows)
            if any(units := [parts and parts[1] for parts in found]):
                table.columns[f"{key} unit"] = units
                return

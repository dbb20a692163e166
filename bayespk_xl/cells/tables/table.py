"""A range with a header row, as columns of cells that know where the user finds them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress, zip_longest
from typing import Any, NamedTuple

from bayespk_xl.cells.grid import (
    PLAIN,
    Cell,
    FilledRows,
    Value,
    as_text,
    filled_rows,
    is_blank,
    quoted,
    refuse_errors,
    refuse_unreadable,
)
from bayespk_xl.cells.tables.headers import Heading, Layout, Vocabulary, layout
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.values.numbers import tidied
from bayespk_xl.cells.values.units import is_unit
from bayespk_xl.cells.values.words import YES_NO, word
from bayespk_xl.errors import PKError

LARGEST = 1e9
"""No time, amount or measurement comes near this."""
TITLE_ROWS = 50
"""The header is among this many first rows that hold something."""
NOTHING = frozenset(("", "-", "--", "–", "—", ".", "n/a", "na", "___", "null"))
"""What listings put in a cell that has no value. As a status it is not taken to mean "given"."""
_COMPARED = ("drug", "test", "specimen", "comment", "level")
"""A second column of these is compared with the rows that are used, as is any that is not read."""
_FOOTER = re.compile(
    r"\W*(total|printed|page \d|end of|report|exported|generated|source|note|\d+ rows)", re.I
)


class Numbers(list[float]):
    """A column whose every cell is a number of an ordinary size, so that none needs reading."""

    __slots__ = ()


class OtherColumn(NamedTuple):
    """A column that holds something, and is not read."""

    header: str
    cells: Mapping[int, Cell]
    """By the row's number."""
    key: str | None
    """What its header names, if a better column has that role."""
    follows: str | None
    """The key of the column before it."""


class Table:
    """A column that is blank throughout is not in `columns`."""

    __slots__ = (
        "columns",
        "headings",
        "inferred",
        "label_rows",
        "name",
        "notes",
        "others",
        "rows",
        "skipped",
        "unused",
    )

    def __init__(
        self,
        name: str,
        headings: Mapping[str, Heading],
        columns: dict[str, Sequence[Cell]],
        rows: Sequence[int],
    ) -> None:
        self.name = name
        self.headings = headings
        self.columns = columns
        self.rows = rows
        """Each record's number in the range."""
        self.skipped: dict[int, Aside] = {}
        """Why rows were set aside, by number."""
        self.notes: dict[int, str] = {}
        """What was done with rows that are used and give no record of their own."""
        self.label_rows: Mapping[str, int] | None = None
        """Where labels run down the side, each key's row."""
        self.unused: Sequence[str] = ()
        """The headers of the other columns."""
        self.others: list[OtherColumn] = []
        self.inferred: tuple[str, ...] = ()
        """The keys of the columns that are known by what they hold."""

    def row(self, index: int, key: str = "") -> int:
        if self.label_rows is None:
            return self.rows[index]
        return self.label_rows.get(key) or min(self.label_rows.values())

    def problem(self, index: int, text: object, key: str = "") -> PKError:
        return PKError(str(text), self.name, self.row(index, key), column=key)

    def unit(self, key: str) -> str:
        """The unit in a column's header."""
        return self.headings[key].unit if key in self.headings else ""

    def cells(self, key: str) -> Sequence[Cell]:
        return self.columns.get(key) or (None,) * len(self.rows)

    def bare_numbers(self, key: str) -> Numbers | None:
        """A column, if all its cells are numbers in the header's unit."""
        cells = self.columns.get(key)
        return cells if type(cells) is Numbers and f"{key} unit" not in self.columns else None

    def read(self, key: str, read: Callable[[Cell], Value]) -> list[Value | None]:
        """A column through a reader of one cell, whose messages gain their place. Blanks give None."""
        cells = self.columns.get(key)
        if not cells:
            return [None] * len(self.rows)
        first = cells[0]
        if (type(first) is str or type(cells) is Numbers) and cells.count(first) == len(cells):
            return [self._read(first, 0, key, read)] * len(cells)
        return [None if cell is None else self._read(cell, i, key, read) for i, cell in enumerate(cells)]

    def _read(self, cell: Cell, index: int, key: str, read: Callable[[Cell], Value]) -> Value | None:
        if isinstance(cell, str):
            if cell.strip().lower() in NOTHING and (key != "status" or not cell.strip()):
                return None
            if cell[0] == "#" or len(cell) > 200:
                refuse_unreadable(cell, self.name, self.row(index, key), key)
        try:
            return read(cell)
        except PKError as error:
            raise self.problem(index, error, key) from None

    def skip(self, reasons: Sequence[Reason | None], key: str = "") -> None:
        """Set aside each row that has a reason. The column `key` shows it."""
        if any(reasons):
            rows = zip(self.rows, reasons, self.cells(key), strict=True)
            self.skipped.update((row, Aside(why, as_text(cell))) for row, why, cell in rows if why)
            rest = self.only([not why for why in reasons])
            self.rows, self.columns = rest.rows, rest.columns

    def only(self, kept: Sequence[bool]) -> Table:
        """A table of some of the rows."""
        columns = _filled_columns((key, tuple(compress(cells, kept))) for key, cells in self.columns.items())
        part = Table(self.name, self.headings, columns, list(compress(self.rows, kept)))
        part.label_rows, part.others = self.label_rows, self.others
        return part

    def one_row(self, index: int) -> Table:
        columns = {key: cells[index : index + 1] for key, cells in self.columns.items()}
        return Table(self.name, self.headings, columns, [self.rows[index]])

    def adopt(self, column: OtherColumn, key: str) -> None:
        """Read another column as the one for a key."""
        self.others.remove(column)
        self.columns[key] = [column.cells.get(row) for row in self.rows]
        self.headings = {**self.headings, key: Heading(key, "", column.header, 0)}
        self.unused = [header for header in self.unused if as_text(header) != column.header]
        self.inferred += (key,)

    def put(self, index: int, heading: Heading, value: Cell, unit: Cell) -> None:
        """Enter a value with its own unit, in a column that may be new."""
        for key, cell in ((heading.key, value), (f"{heading.key} unit", unit or None)):
            column = self.columns.get(key)
            if type(column) is not list:
                column = self.columns[key] = list(column or [None] * len(self.rows))
            column[index] = cell
        units = Heading(f"{heading.key} unit", "", f"{heading.key} unit", 0)
        self.headings = {heading.key: heading._replace(unit=""), units.key: units, **self.headings}

    def skip_without(self, keys: Sequence[str]) -> None:
        """Leave out the rows that are blank in all these columns, such as a template's spare rows."""
        if type(self.columns.get(keys[0])) is Numbers:
            return
        rows = zip(*map(self.cells, keys), strict=True)
        self.skip([Reason.EMPTY if all(map(is_blank, cells)) else None for cells in rows])


def find_table(value: Any, name: str, vocabulary: Vocabulary) -> Table:
    """The table in a range, below any title. A blank range, or a header alone, gives no rows."""
    filled = filled_rows(value, name)
    for top, row in enumerate(filled.rows):
        header = layout(vocabulary, row)
        if not header.lacks:
            return table_under(filled, top, header, name)
        if top == TITLE_ROWS:
            break
    return _without_header(filled, name, vocabulary)


def table_under(filled: FilledRows, top: int, header: Layout, name: str) -> Table:
    """The table whose header is the filled row at index `top`."""
    numbers, rows = filled
    body = rows[top + 1 :]
    cells = list(zip_longest(*body))
    columns = _filled_columns(zip(header.keys, cells, strict=False))
    table = Table(name, header.headings, columns, numbers[top + 1 :])
    if top or header.unused:
        refuse_errors(filled.part(0, top + 1), name)
        table.unused = header.unused
        for index, heading in header.twins:
            _take_twin(table, heading, cells[index] if index < len(cells) else (), numbers[top])
        for number, row in zip(numbers[:top], rows, strict=False):
            if sum(1 for key, cell in zip(header.keys, row, strict=False) if key and type(cell) in PLAIN) > 1:
                raise PKError("there are values above the header row. Move them below it.", name, number)
            table.skipped[number] = Aside(Reason.LAYOUT)
    if len(cells) > len(columns):
        table.others = _other_columns(table, header, rows[top], cells)
    if cells and type(columns.get(header.keys[0] or "")) is not Numbers:
        _skip_furniture(table, rows[top], body)
    return table


def _other_columns(
    table: Table, header: Layout, texts: Sequence[Cell], columns: Sequence[Sequence[Cell]]
) -> list[OtherColumn]:
    twins = {
        index: heading.key for index, heading in header.twins if table.headings[heading.key] is not heading
    }
    taken = {index for index, _ in header.twins} - twins.keys()
    found, follows = [], None
    for index, (cells, key, text) in enumerate(zip_longest(columns, header.keys, texts)):
        if not key and cells and index not in header.ignored and index not in taken and any(cells):
            by_row = dict(zip(table.rows, cells, strict=True))
            found.append(OtherColumn(as_text(text), by_row, twins.get(index), follows))
        follows = key
    return found


def _filled_columns(columns: Iterable[tuple[str | None, Sequence[Cell]]]) -> dict[str, Sequence[Cell]]:
    """Those that have a key and hold something."""
    return {key: as_column(cells) for key, cells in columns if key and (any(cells) or 0 in cells)}


def as_column(cells: Sequence[Cell]) -> Sequence[Cell]:
    """The cells, as `Numbers` if they are. The length of a vector is large or NaN if any part of it is."""
    try:
        if PLAIN.issuperset(map(type, cells)) and math.hypot(*cells) < LARGEST:
            return Numbers(map(float, cells))
    except OverflowError:
        pass
    return cells


def _take_twin(table: Table, heading: Heading, cells: Sequence[Cell], header_row: int) -> None:
    """Of two columns for one thing, use the one that is filled in. What was due is no guide, though."""
    key = heading.key
    first, taken = table.headings[key], table.columns.get(key, ())
    if all(map(is_blank, cells)) or (heading.rank > first.rank and key in ("time", "date", "amount")):
        return
    if all(map(is_blank, taken)):
        table.columns[key], table.headings = as_column(cells), {**table.headings, key: heading}
        table.unused = [text for text in table.unused if tidied(text) != heading.text]
    elif key in ("level", "result") and "___" in taken:  # a masked result, whose number is in its own column
        table.columns[key] = [other if own == "___" else own for own, other in zip(taken, cells, strict=True)]
    elif (
        heading.rank == first.rank
        and key not in _COMPARED
        and (list(cells) != list(taken) or heading.unit != first.unit)
    ):
        raise PKError(
            f"the columns {quoted(first.text)} and {quoted(heading.text)} "
            f"both give the {key.replace('_', ' ')}. Remove or rename one.",
            table.name,
            header_row,
        )


def _skip_furniture(table: Table, header: Sequence[Cell], body: Sequence[Sequence[Cell]]) -> None:
    """Leave out what a printed listing has besides its records: a row of units, headers again, a footer."""
    reasons = [Reason.LAYOUT if row == header or _is_footer(row) else None for row in body]
    first = {
        key: cells[0] for key, cells in table.columns.items() if as_text(cells[0]).lower() not in NOTHING
    }
    if first and all(_is_unit_or_format(*pair) for pair in first.items()):
        units = {key: table.headings[key]._replace(unit=cell.strip(" ()[]")) for key, cell in first.items()}
        table.headings, reasons[0] = {**table.headings, **units}, Reason.LAYOUT
    table.skip(reasons)


def _is_unit_or_format(key: str, cell: Cell) -> bool:
    if not isinstance(cell, str) or key == "sex" or key.endswith("unit") or word(cell[:40]) in YES_NO:
        return False
    return is_unit(cell.strip(" ()[]")) or bool(re.fullmatch(r"(dd|mm|yy|hh|ss|[-/.: ()])+", cell[:40], re.I))


def _is_footer(row: Sequence[Cell]) -> bool:
    if not isinstance(row[0], str):
        return False
    first = row[0][:40]
    if first[:3] in ("---", "===", "___") and not any(re.search(r"[^\W_]", as_text(cell)) for cell in row):
        return True
    return bool(_FOOTER.match(first)) and (word(first) == "total" or all(map(is_blank, row[1:])))


def _without_header(filled: FilledRows, name: str, vocabulary: Vocabulary) -> Table:
    top = filled.part(0, TITLE_ROWS)
    refuse_errors(top, name)
    rows = [(n, row) for n, row in zip(*top, strict=True) if not all(map(is_blank, row))]
    headers = [(n, layout(vocabulary, row)) for n, row in rows]
    if not rows or (len(filled.rows) == 1 and (headers[0][1].headings or filled.is_skipped)):
        return Table(name, {}, {}, ())
    number, best = max(headers, key=lambda pair: len(pair[1].headings))
    if best.headings:
        raise PKError(f'no column is headed "{best.lacks[0]}". {vocabulary.hint}', name, number)
    raise PKError(f"no header row was found. Include it in the range. {vocabulary.hint}", name)

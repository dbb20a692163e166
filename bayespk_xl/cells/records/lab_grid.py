"""A cumulative report, with a row for each test and a column for each sample's time, as a listing."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

from bayespk_xl.cells.grid import MAX_COLUMNS, MAX_ROWS, PLAIN, Cell, FilledRows, as_text, is_blank, quoted
from bayespk_xl.cells.records.identity import IDENTITY_COLUMNS
from bayespk_xl.cells.records.names import Match, analyte
from bayespk_xl.cells.records.reference_ranges import is_of_ranges
from bayespk_xl.cells.tables.headers import Vocabulary, layout
from bayespk_xl.cells.tables.table import NOTHING, TITLE_ROWS
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.stamps import FIRST_SERIAL, LAST_SERIAL, stamp
from bayespk_xl.cells.values.words import word
from bayespk_xl.errors import PKError

_OF_A_TEST = frozenset(("test", "drug", "unit", "level unit", "specimen"))
"""The keys of the columns that may stand before the results."""
_MARKS = frozenset(("exclude", "confirmed"))
_YEAR = 366


def as_listing(filled: FilledRows, known: Vocabulary, name: str) -> FilledRows:
    """A row for each result, numbered as the row that it stands in. Any other table stays as it is."""
    for top, row in enumerate(filled.rows[:TITLE_ROWS]):
        if not layout(known, row).headings.keys() <= _OF_A_TEST | _MARKS | IDENTITY_COLUMNS.keys():
            break
        samples = _samples(row, known)
        below = (layout(known, each).headings.keys() for each in filled.rows[top:TITLE_ROWS])
        if samples and all(keys.isdisjoint(("time", "date")) for keys in below):
            header = ("test", *row[1 : samples.start], *row[samples.stop :], "date", "time", "result")
            results = islice(_results(filled.part(top), samples, name), MAX_ROWS)
            records = [(filled.numbers[top], header), *results]
            if len(records) > MAX_ROWS:
                raise PKError(f"there are {MAX_ROWS:,} results or more. Leave out the oldest.", name)
            return FilledRows([number for number, _ in records], [cells for _, cells in records])
    return filled


def _samples(row: Sequence[Cell], known: Vocabulary) -> slice | None:
    """The columns that are headed by dates, if this is a report's header row. Its first has the tests."""
    dated = [index for index, cell in enumerate(row) if _day(cell)]
    if not dated or dated[0] == 0:
        return None
    keys = layout(known, row).keys
    labelled = [
        index for index, cell in enumerate(row) if index and index not in dated and not is_blank(cell)
    ]
    before, after = [i for i in labelled if i < dated[0]], [i for i in labelled if i > dated[-1]]
    is_no_title = len(dated) > 1 or (is_blank(row[0]) and labelled)
    has_tests = keys[0] in _OF_A_TEST or (keys[0] is None and is_no_title)
    described = all(
        keys[i] in _OF_A_TEST - {"test", "drug"} or is_of_ranges(as_text(row[i])) or word(row[i]) in _MARKS
        for i in labelled
    )
    if has_tests and described and labelled == before + after:
        return slice(dated[0], after[0] if after else MAX_COLUMNS)
    return None


def _day(cell: Cell) -> float | None:
    if (number := written(cell)) and number.is_bare:
        return number.value if FIRST_SERIAL < number.value < LAST_SERIAL else None
    moment = stamp(cell)
    return moment.day if moment else None


def _is_date_near(cell: Cell, day: float) -> bool:
    """A number is a date only if it is near the others."""
    own = _day(cell)
    return own is not None and (abs(own - day) < _YEAR or stamp(cell) is not None)


def _is_clock_time(cell: Cell) -> bool:
    if type(cell) in PLAIN:
        return 0 <= cell < 1
    moment = stamp(cell)
    return moment is not None and moment.day is None


def _results(filled: FilledRows, samples: slice, name: str) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """The first row has the dates. Clock times may stand below them, and a further page has its own."""
    heading, dates, times = as_text(filled.rows[0][0]), filled.rows[0][samples], None
    start = _day(dates[0]) or 0
    marks = [index for index, cell in enumerate(filled.rows[0]) if word(cell) in _MARKS]
    unheaded = [index for index in range(1, samples.start) if is_blank(filled.rows[0][index])]
    below_dates = True
    for number, short in zip(*filled.part(1), strict=True):
        row = [*short, *[None] * (len(filled.rows[0]) - len(short))]
        test, cells = as_text(row[0]), row[samples]
        about = (*row[: samples.start], *row[samples.stop : len(filled.rows[0])])
        results = [cell for cell in cells if as_text(cell).lower() not in NOTHING]
        are_dates = [_is_date_near(cell, start) for cell in results]
        if results and all(are_dates) and test in ("", heading):
            dates, times, below_dates = cells, None, True
            continue
        if any(are_dates) and analyte(test, ()).match is not Match.OTHER:
            problem = f"the dates beside {quoted(test)} may head the results below."
            raise PKError(f"{problem} If so, clear that cell; if not, remove the row.", name, number)
        if any(written(row[index], flagged=True) for index in unheaded):
            raise PKError("a result has no date above it. Enter when the sample was drawn.", name, number)
        if results[1:] and any(not is_blank(row[index]) for index in marks):
            raise PKError(
                "the mark could be for any of the row's results. Give that one a row of its own.",
                name,
                number,
            )
        if below_dates and not test and results and all(map(_is_clock_time, results)):
            times = cells
        else:
            for cell, date, time in zip_longest(cells, dates, times or ()):
                if as_text(cell).lower() not in NOTHING:
                    yield number, (*about, *((date, time) if times else (None, date)), cell)
        below_dates = False

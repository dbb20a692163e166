"""Columns whose headers are not known. One takes a role that the table lacks, if all that it holds fits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from bayespk_xl.cells.grid import as_text
from bayespk_xl.cells.records import patient_words
from bayespk_xl.cells.records.dose_words import action_of, route_of
from bayespk_xl.cells.records.lab_words import state_of
from bayespk_xl.cells.records.name_words import (
    BLOOD,
    JOINING,
    OTHER_SPECIMENS,
    words_of,
)
from bayespk_xl.cells.records.names import Match, Name, words_in
from bayespk_xl.cells.records.reference_ranges import is_of_ranges
from bayespk_xl.cells.tables.headers import IGNORE
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.tables.table import NOTHING, OtherColumn, Table
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.stamps import stamp
from bayespk_xl.cells.values.units import is_unit
from bayespk_xl.cells.values.words import SEXES, YES_NO, word

NameOf = Callable[[str], Name]
_OTHER_QUESTIONS = re.compile(
    r"\b(scan\w*|barcode\w*|override|prn|cosign\w*|witness\w*|abnormal|critical|fasting)\b"
)
"""Headers of a yes or no that leaves the row as it is."""
_BESIDE_THE_POINT = re.compile(
    r"\b(order(ed)? (status|dose|amount|route)|allerg\w+|indication|diagnosis|concomitant|ward|department"
    r"|dept|location|room|bed|nurse|user|by|provider|prescriber|initials|priority"
    rf"|frequency|sig|schedul\w+|due)\b| (av|af|von|durch|par|por|da)$|{_OTHER_QUESTIONS.pattern}"
)
"""Headers of what is about the order, the staff or the place, and not about what was given or measured."""
_REMARKS = words_of(
    "comment comments note notes remark remarks reason kommentar bemerkung commentaire opmerking"
)
_PLAINLY_GIVEN = frozenset(("given", "bag"))


def _texts(table: Table, column: OtherColumn) -> list[str]:
    """The column's cells in the rows that are left."""
    texts = (as_text(column.cells.get(row))[:300] for row in table.rows)
    return ["" if text.lower() in NOTHING else text for text in texts]


def is_remark(column: OtherColumn) -> bool:
    return not _REMARKS.isdisjoint(word(column.header).split())


def telling_columns(table: Table, name_of: NameOf | None = None) -> Iterator[tuple[OtherColumn, list[str]]]:
    """The columns that may say what a row is, with their texts."""
    for column in list(table.others):
        header, texts = word(column.header), _texts(table, column)
        if header.startswith(IGNORE) or not any(texts):
            continue
        is_beside_the_point = _BESIDE_THE_POINT.search(header) or is_of_ranges(header)
        if not is_beside_the_point or _fills_a_gap(table, column, texts, name_of):
            yield column, texts


def _fills_a_gap(table: Table, column: OtherColumn, texts: Sequence[str], name_of: NameOf | None) -> bool:
    """Whether it plainly holds what the table lacks, which outweighs its header."""
    distinct = set(texts)
    if "status" not in table.columns:
        worded = (text for text in distinct if word(text) not in YES_NO)
        if divides_by_answer(table, column, texts) or {"withheld", "missed", "void"} & {
            *map(action_of, worded)
        }:
            return True
    if (
        "route" not in table.columns
        and "route" in word(column.header)
        and all(map(route_of, distinct - {""}))
    ):
        return True
    if name_of and "drug" not in table.columns and Match.SAME in {name_of(text).match for text in distinct}:
        return True
    return completes_the_dates(table, texts)


def divides_by_answer(table: Table, column: OtherColumn, texts: Sequence[str]) -> bool:
    """Whether a question that is not known has a yes in some rows only."""
    answers = {text if written(text) else YES_NO.get(word(text), text) for text in set(texts)}
    if answers not in ({True, False}, {True, ""}, {True, False, ""}) or is_wide(table):
        return False
    return not (_OTHER_QUESTIONS.search(word(column.header)) or holds_a_covariate(column))


def infer_names(table: Table, key: str, name_of: NameOf) -> None:
    """Take the column that names drugs or tests, where none is headed so, or that one holds unknown codes."""

    def share_known(texts: Sequence[str]) -> float:
        return sum(name_of(text).match in (Match.SAME, Match.OTHER) for text in texts) / len(texts)

    if not table.rows or (key in table.columns and share_known([as_text(c) for c in table.columns[key]])):
        return
    found = [
        ((any(name_of(text).match is Match.SAME for text in texts), share), column)
        for column, texts in telling_columns(table, name_of)
        if not is_remark(column) and (share := share_known(texts)) >= 0.5
    ]
    if found:
        table.adopt(max(found, key=lambda pair: pair[0])[1], key)


def infer_roles(table: Table, value: str) -> None:
    """Take the columns of statuses, routes, specimens and units. `value` is the key of amounts or results."""
    for column, texts in telling_columns(table):
        filled = set(filter(None, texts))
        if is_remark(column):
            continue
        if table.name == "doses":
            actions = set(map(action_of, filled))
            fits = {
                "status": all(texts) and None not in actions and bool(actions & _PLAINLY_GIVEN),
                "route": all(map(route_of, filled)),
            }
        else:
            states = set(map(state_of, filled))
            fits = {"status": None not in states and "final" in states and "flag" not in word(column.header)}
            fits["specimen"] = all(map(names_a_specimen, filled))
        if column.follows == value or (table.name == "patient" and column.follows):
            fits[f"{column.follows} unit"] = all(map(names_a_unit, filled)) and "unit" not in table.columns
        if key := next((key for key, fit in fits.items() if fit and key not in table.columns), None):
            table.adopt(column, key)


def skip_voided(table: Table) -> None:
    """An entry that was made in error is void, whichever column of statuses says so."""
    for column in table.others:
        if column.key == "status":
            void = [action_of(text) == "void" for text in _texts(table, column)]
            table.skip([Reason.VOIDED if flag else None for flag in void])


def is_wide(table: Table) -> bool:
    """With a column for each measurement, a word such as "clotted" is another measurement's."""
    return table.name == "patient" and "test" not in table.columns


def names_a_specimen(text: str) -> bool:
    words = set(words_in(text)) - JOINING - {"other", "body", "random", "spot", "h"}
    return bool(words) and words <= BLOOD | OTHER_SPECIMENS


def names_a_unit(text: str) -> bool:
    return is_unit(text) and len(text) > (text != "g") and word(text) not in (*YES_NO, *SEXES)


def holds_a_covariate(column: OtherColumn) -> bool:
    heading = patient_words.vocabulary(frozenset()).heading(column.header)
    return heading is not None and heading.key not in patient_words.SETTINGS


def completes_the_dates(table: Table, texts: Sequence[str]) -> bool:
    """Whether these are clock times, beside dates that have none."""
    if "time" in table.columns or "date" not in table.columns:
        return False
    timed = any(moment and moment.seconds for moment in map(stamp, table.columns["date"]))
    return not timed and all((moment := stamp(text)) and moment.day is None and ":" in text for text in texts)

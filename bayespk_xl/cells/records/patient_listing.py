"""The measurements in a patient table that come from a laboratory: by rows, with statuses and specimens."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

from bayespk_xl.cells.grid import Cell, as_text, is_blank, quoted
from bayespk_xl.cells.records.column_doubts import refuse_telling
from bayespk_xl.cells.records.drug_rows import local_names, not_understood
from bayespk_xl.cells.records.lab_words import state_of
from bayespk_xl.cells.records.local_terms import LocalTerms, translate
from bayespk_xl.cells.records.names import Match, Name, is_like_any, specimen_is_blood, without_unit
from bayespk_xl.cells.records.other_columns import infer_names, infer_roles, skip_voided
from bayespk_xl.cells.records.patient_words import Labels, is_covariate
from bayespk_xl.cells.records.reference_ranges import lend_range_units
from bayespk_xl.cells.records.results import at_one_time, keep_standing, read_mark
from bayespk_xl.cells.tables.headers import IGNORE
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import NOTHING, Table, as_column
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import unit_key
from bayespk_xl.cells.values.words import word
from bayespk_xl.dosing.thresholds import RECORD
from bayespk_xl.errors import PKError

_OF_A_LISTING = ("test", "result", "unit", "time", "date", "status", "specimen", "exclude")
_SIFTING = frozenset(("status", "specimen", "exclude", "result"))
_OF_THE_PERSON = ("sex", "male", "female", "age", "renal_replacement")
"""What stays true of the patient, though the row's measurement is set aside."""


def read_measurements(table: Table, known: Labels, terms: LocalTerms) -> None:
    """Leave a column for each covariate, with only the results that stand."""
    if not table.others and _SIFTING.isdisjoint(table.columns):
        return
    if "result" in table.columns:
        local = terms.of_kind("name")
        infer_names(table, "test", lambda text: known.name(local.get(word(text), text))[1])
    infer_roles(table, "result")
    if "result" in table.columns:
        lend_range_units(table, "result")
    translate(table, terms)
    join_columns(table, known)
    listing = "test" in table.columns and "result" in table.columns
    if listing:
        _spread_tests(table, known, terms)
    elif "result" in table.columns and not table.columns.keys().isdisjoint(("time", "date")):
        raise table.problem(0, 'no column says which test each result is of. Head it "test".')
    elif table.columns.keys().isdisjoint(("time", "date")) and not any(map(state_of, table.cells("status"))):
        table.columns.pop("status", None)  # the patient's own, such as "inpatient"
    for key in list(table.columns):
        if is_covariate(key) and key not in _OF_THE_PERSON:
            _sift(table, key, known if listing else None)


def _sift(table: Table, key: str, known: Labels | None) -> None:
    """Blank the results of one covariate that do not stand."""
    filled = [not is_blank(cell) for cell in table.columns[key]]
    own = table.only(filled)
    own.columns["index"] = list(compress(range(len(filled)), filled))  # joined tables repeat row numbers
    own.skip([Reason.EXCLUDED if mark else None for mark in own.read("exclude", read_mark)], key)
    skip_voided(own)
    keep_standing(own, key)
    refuse_telling(own, key, (lambda text: known.name(text)[1]) if known else None)
    results = dict(zip(own.cells("index"), own.cells(key), strict=True))
    table.columns[key] = as_column([results.get(index) for index in range(len(filled))])
    if table.label_rows is None:
        awaited = compress(own.rows, map(is_blank, own.cells(key)))
        table.skipped |= dict.fromkeys(awaited, Aside(Reason.NO_RESULT)) | own.skipped
    if all(map(is_blank, results.values())):
        del table.columns[key]


def join_columns(table: Table, known: Labels) -> None:
    """A second column of one covariate, such as "Creatinine, POC", fills the blanks of the first."""
    for column in list(table.others):
        cells = [column.cells.get(row) for row in table.rows]
        index = next((index for index, cell in enumerate(cells) if written(cell, True)), None)
        if index is None:
            continue
        heading = known.heading(column.header)
        if heading is None:
            refuse_unclear_label(known, column.header, table.row(index))
        elif heading.key in known.measured and heading.key in table.columns:
            table.others.remove(column)
            for index, cell in enumerate(cells):
                first = table.columns[heading.key][index]
                if is_blank(first) and not is_blank(cell):
                    table.put(index, heading, cell, heading.unit)
                elif not is_blank(cell) and cell != first and heading.unit == table.unit(heading.key):
                    problem = f"{quoted(column.header)} differs from the other {heading.key} in this row."
                    raise table.problem(index, f"{problem} Keep one.")


def refuse_unclear_label(known: Labels, label: Cell, row: int) -> None:
    """Stop at a label beside numbers that names a covariate, with words that are not understood."""
    key, name = known.name(as_text(label))
    if name.match is Match.DOUBTFUL and name.unknown and not known.ignores(as_text(label)):
        raise PKError(
            f'{quoted(label)} may or may not be the {key}. If it is, write "{key}"; if not, write '
            '"ignore". To answer once for all, add the header to the local terms.',
            "patient",
            row,
        )


def _spread_tests(table: Table, known: Labels, terms: LocalTerms) -> None:
    """A listing with a row for each result, as a column for each test."""
    units: Sequence[Cell] = table.columns.get("result unit") or table.cells("unit")
    unknown = defaultdict(list)
    rows = zip(local_names(table, "test", terms), table.columns["result"], units, strict=True)
    for index, (text, result, unit) in enumerate(rows):
        heading, (key, name) = known.heading(text), known.name(text)
        if name.aside and key == "creatinine" and unit_key(as_text(unit)) in ("mg/dl", "umol/l"):
            name = name.in_the_unit_sought()
        if as_text(result).lower() in NOTHING:
            if text:
                table.skipped[table.rows[index]] = Aside(Reason.NO_RESULT)
        elif heading and heading.key not in _OF_A_LISTING:
            own_unit = heading.unit if without_unit(text)[1] or name.match is not Match.DOUBTFUL else ""
            if name.match is Match.DOUBTFUL and heading.unit and not own_unit:
                raise not_understood(table, index, "test", key, name)
            table.put(index, heading, result, unit or own_unit or table.unit("result"))
        elif _is_in_doubt(table, index, text, name):
            if not key:
                raise table.problem(index, "the result has no test, unlike others. Enter its name.", "test")
            raise not_understood(table, index, "test", key, name)
        else:
            reason = Reason.LOCALLY_IGNORED if text == IGNORE else name.aside or Reason.OTHER_TEST
            table.skipped[table.rows[index]] = Aside(reason, as_text(table.columns["test"][index]))
            if name.match is Match.UNKNOWN and text != IGNORE and not _is_withdrawn(table, index):
                unknown[text].append(index)
    if unknown and "creatinine" in table.columns:
        _refuse_stand_ins(table, unknown.values(), units)


def _refuse_stand_ins(table: Table, unknown: Iterable[list[int]], units: Sequence[Cell]) -> None:
    """Stop at an unknown test with a creatinine's unit and size, unless it differs from one beside it."""
    creatinine, results = table.columns["creatinine"], table.columns["result"]
    beside = {
        i: [creatinine[j] for j in group if creatinine[j]] for group in at_one_time(table) for i in group
    }
    keys = [unit_key(as_text(unit)) for unit in units]
    for indices in unknown:
        if any(beside[i] and not is_like_any(results[i], beside[i], RECORD.same_result) for i in indices):
            continue
        for index in (index for index in indices if not beside[index]):
            same_unit = (cell for cell, key in zip(creatinine, keys, strict=True) if key == keys[index])
            if is_like_any(results[index], same_unit):
                raise not_understood(table, index, "test", "creatinine", Name(Match.UNKNOWN))


def _is_in_doubt(table: Table, index: int, text: str, name: Name) -> bool:
    """A result with no test's name may be a further one of the test above it."""
    return (name.match is Match.DOUBTFUL or not text) and not _is_withdrawn(table, index)


def _is_withdrawn(table: Table, index: int) -> bool:
    """Whether the row is set aside whatever its test."""
    status, specimen, exclude = (table.cells(key)[index] for key in ("status", "specimen", "exclude"))
    return state_of(status) == "void" or specimen_is_blood(specimen) is False or bool(exclude)

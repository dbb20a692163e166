"""Sheets of many patients' records: which table each one is, and which column says whose a row is."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bayespk_xl.cells.grid import Cell, FilledRows, as_text, is_blank, quoted, refuse_errors
from bayespk_xl.cells.records import dose_words, lab_words, patient_words
from bayespk_xl.cells.records.dose_words import DOSES
from bayespk_xl.cells.records.drug_rows import name_reader
from bayespk_xl.cells.records.identity import IDENTITY_COLUMNS
from bayespk_xl.cells.records.level_columns import join_levels
from bayespk_xl.cells.records.listing_terms import for_listing
from bayespk_xl.cells.records.local_terms import NO_TERMS, LocalTerms
from bayespk_xl.cells.records.names import analyte
from bayespk_xl.cells.records.other_columns import infer_names
from bayespk_xl.cells.records.patient_listing import join_columns
from bayespk_xl.cells.tables.headers import Layout, Vocabulary, layout
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.tables.table import TITLE_ROWS, Table, table_under
from bayespk_xl.cells.values.words import word
from bayespk_xl.cells.ward.nonmem_columns import EMPTY, EVENTS, is_header, time_unit
from bayespk_xl.cells.ward.nonmem_labels import label_faults
from bayespk_xl.cells.ward.nonmem_rows import data_rows
from bayespk_xl.errors import PKError
from bayespk_xl.models.model import Model

_IDENTITY = Vocabulary(
    {**IDENTITY_COLUMNS, "identifier": IDENTITY_COLUMNS["identifier"] + "; USUBJID, SUBJID"}
)
_OF_THE_PATIENT = frozenset(
    ("as of", "date of birth", "time zone", "date order", "dialysis days", "dialysis time")
)
"""The settings that count wherever they stand."""
_OF_A_TEST = frozenset(("test", "result", "unit", "result unit", "status", "specimen"))
_OUR_REPORTS = frozenset(("urgency", "earlier levels", "left out because"))
_TREATMENTS = Vocabulary(
    {
        "time": "start, start time",
        "end": "end, end time, stop, stop time",
        "RRT": "kind, modality, renal replacement",
    },
    [("time",), ("end",), ("RRT",)],
)
"""A table of dialysis, whose keys are headers of a patient table."""
_SHORT_NAMES = {"wgt": "weight", "bw": "weight", "hgt": "height"}


class Sheet(NamedTuple):
    name: str
    filled: FilledRows
    separator: str = ""
    """Of a text file, where a stray one shifts the rest of its row."""

    @property
    def title(self) -> str:
        """The sheet's own name, or the text file's without its ending."""
        file, _, sheet = self.name.partition(", sheet ")
        return word(sheet or file.rpartition(".")[0])


class Listing(NamedTuple):
    """A sheet read as one kind of table: "patient", "doses", "levels", or NONMEM's "events"."""

    kind: str
    source: str
    table: Table
    """Its column "identifier" says whose each row is."""
    faults: dict[int, str]
    """What is wrong with some rows, by number."""
    is_of_all: bool = True
    """False for a table of treatments, which lists only some of the patients."""


class _Found(NamedTuple):
    sheet: Sheet
    top: int
    kinds: tuple[str, ...]
    faults: Mapping[int, str] = {}
    is_of_all: bool = True

    @property
    def header(self) -> Sequence[Cell]:
        return self.sheet.filled.rows[self.top]


class Recogniser:
    def __init__(self, models: tuple[Model, ...], terms: LocalTerms = NO_TERMS) -> None:
        self._identity = _IDENTITY
        for table in ("patient", "doses", "levels"):
            self._identity = terms.headers(table, self._identity)
        self._used = patient_words.covariates_used(models)
        self._of_listing = for_listing(terms).headers("patient", patient_words.vocabulary(self._used))
        self._test_named = name_reader(analyte, models[0].drug, terms)
        self._model = models[0]
        self._uses_time = any(model.uses_time for model in models)
        drug = models[0].drug if len({model.drug for model in models}) == 1 else ""
        self._vocabularies = {
            "patient": terms.headers("patient", patient_words.vocabulary(self._used)),
            "doses": terms.headers("doses", dose_words.vocabulary(drug)),
            "levels": terms.headers("levels", lab_words.vocabulary(drug)),
            "events": EVENTS,
        }

    def of_files(self, sheets: Sequence[Sheet]) -> tuple[list[Listing], list[str]]:
        """The tables that the sheets hold, known by their headers, and the sheets that hold none."""
        searched = [(sheet, self._find(sheet)) for sheet in sheets]
        found = [each for _, each in searched if each]
        unused = [sheet.name for sheet, each in searched if not each and sheet.filled.rows]
        for kind, columns in (("doses", '"time" and "amount"'), ("levels", '"time" and "level"')):
            if not any({kind, "events"} & {*each.kinds} for each in found):
                raise PKError(
                    f'no table of {kind} was found. It needs a header row with "id", {columns}, or '
                    "NONMEM's ID, TIME, AMT and DV." + f" Not used: {', '.join(unused[:5])}." * bool(unused)
                )
        about = (layout(self._vocabularies["patient"], e.header) for e in found if "patient" in e.kinds)
        time_counts = self._uses_time or any("time" in header.headings for header in about)
        found = [
            _data_only(e, time_counts) if e.kinds == ("events",) else e
            for e in _with_one_id(found, self._identity)
        ]
        listings = [self._listing(each, kind) for each in found for kind in each.kinds]
        known = {
            key
            for each in listings
            if each.kind == "patient" and each.is_of_all
            for key in each.table.columns
        }
        for each in found:
            if "patient" not in each.kinds and (beside := self._covariates_beside(each, known)):
                listings.append(beside)
        return listings, unused

    def of_ranges(self, sheets: Sequence[Sheet]) -> list[Listing]:
        """Sheets that are named "patient", "doses", "levels" or "treatments", after what each must be."""
        found = []
        for sheet in sheets:
            if sheet.name == "treatments":
                found.append(self._treatments(sheet))
                continue
            known, rows = self._vocabularies[sheet.name], sheet.filled.rows[:TITLE_ROWS]
            headers = ((top, layout(known, row)) for top, row in enumerate(rows) if _ids(row, self._identity))
            tops = [(len(header.headings) < 2, top) for top, header in headers if not header.lacks]
            if tops:
                found.append(_Found(sheet, min(tops)[1], (sheet.name,)))
                continue
            refuse_errors(sheet.filled.part(0, TITLE_ROWS), sheet.name)
            if sum(not is_blank(cell) for row in rows for cell in row) > 1:
                raise PKError(
                    f'{sheet.name}: no header row with "id" was found. Include it. {known.hint}'.strip()
                )
        return [self._listing(each, each.kinds[0]) for each in _with_one_id(found, self._identity)]

    def _treatments(self, sheet: Sheet) -> _Found:
        for top, row in enumerate(sheet.filled.rows[:TITLE_ROWS]):
            if not (treatments := layout(_TREATMENTS, row)).lacks and _ids(row, self._identity):
                return _as_patient_table(sheet, top, treatments)
        refuse_errors(sheet.filled.part(0, TITLE_ROWS), sheet.name)
        raise PKError('no header row with "id", "start", "end" and "kind" was found. Include it.', sheet.name)

    def _find(self, sheet: Sheet) -> _Found | None:
        doubt = ""
        for top, row in enumerate(sheet.filled.rows[:TITLE_ROWS]):
            if not _OUR_REPORTS.isdisjoint(map(word, row)):
                return None
            if not (treatments := layout(_TREATMENTS, row)).lacks and _ids(row, self._identity):
                return _as_patient_table(sheet, top, treatments)
            kinds, place = self._kinds(sheet.title, row), f"{sheet.name}, row {sheet.filled.numbers[top]}"
            if kinds and _ids(row, self._identity):
                return _Found(sheet, top, kinds)
            if kinds and (kinds != ("patient",) or len(self._about_patient(row)) > 1):
                doubt = doubt or f'{place}: no column says whose each row is. Head it "id".'
            elif _ids(row, self._identity) and {"time", "date"} & layout(DOSES, row).headings.keys():
                doubt = doubt or f'{place}: no column is headed "amount", "level" or a covariate. Rename it.'
        if doubt:
            raise PKError(doubt)
        return None

    def _kinds(self, title: str, row: Sequence[Cell]) -> tuple[str, ...]:
        if is_header(row):
            return ("events",)
        headers = {kind: layout(self._vocabularies[kind], row) for kind in ("doses", "levels")}
        kinds = tuple(kind for kind, header in headers.items() if not header.lacks)
        if len(kinds) == 2:
            if headers["levels"].headings["level"].unit.lower() == "mg/ml":  # the strength of the solution
                return ("doses",)
            return tuple(kind for kind in kinds if kind[:-1] in title) or kinds
        return kinds or ("patient",) * bool(self._about_patient(row))

    def _about_patient(self, row: Sequence[Cell]) -> set[str]:
        keys = layout(self._vocabularies["patient"], row).headings.keys()
        return {key for key in keys if key not in patient_words.SETTINGS or key in _OF_THE_PATIENT}

    def _listing(self, found: _Found, kind: str, header: Sequence[Cell] | None = None) -> Listing:
        (name, (numbers, rows), separator), top = found.sheet, found.top
        rows = [*rows[:top], header or found.header, *rows[top + 1 :]]
        table = _table(FilledRows(numbers, rows), top, self._vocabularies[kind], name)
        for key, cells in table.columns.items():
            if key != "identifier" and not EMPTY.isdisjoint(cells):
                table.columns[key] = [None if cell in EMPTY else cell for cell in cells]
        if kind == "levels":
            join_levels(table, self._vocabularies[kind])
        if len(found.kinds) == 2 and kind != "patient":
            _keep_own_rows(table, kind)
        if kind == "patient" and header is None:
            join_columns(table, self._of_listing)
        table.others = [other for other in table.others if not self._is_read(other.header, found, kind)]
        width = len(found.header)
        faults = {
            number: f"{name}, row {number}: it does not have one value for each header. If a value holds "
            f'"{separator}", put it in quotation marks.'
            for number, row in zip(numbers[top:], rows[top:], strict=True)
            if separator and (any(row[width:]) or (separator == " " and len(row) < width))
        }
        if kind == "events":
            faults = dict(label_faults(table, self._model)) | faults
        return Listing(kind, name, table, {**found.faults, **faults}, found.is_of_all)

    def _is_read(self, header: str, found: _Found, kind: str) -> bool:
        """Whether a column that one kind of table leaves is read as part of another."""
        rest = (self._vocabularies[other] for other in found.kinds if other != kind)
        return bool(self._about_patient([header])) or any(known.heading(header) for known in rest)

    def _header_of_tests(self, found: _Found) -> str:
        """Of a column that is known by the names that it holds."""
        table = self._listing(found, "levels").table
        infer_names(table, "drug", self._test_named)
        return table.headings["drug"].text if table.inferred else ""

    def _covariates_beside(self, found: _Found, known: Collection[str]) -> Listing | None:
        """Those that stand in a table of doses or levels, unless a patient table has them."""
        names = [_SHORT_NAMES.get(word(c), c) if word(c) not in self._used else c for c in found.header]
        if found.kinds == ("levels",):
            names = [
                h.key if (h := self._of_listing.heading(c)) and h.key in _OF_A_TEST and not h.unit else c
                for c in names
            ]
            if of_tests := self._header_of_tests(found):
                names = ["test" if as_text(c) == of_tests else c for c in names]
        columns = layout(self._vocabularies["patient"], names)
        wanted = {key for key in self._about_patient(names) if key not in known}
        if found.kinds == ("levels",) and {"test", "result"} <= columns.headings.keys():
            wanted |= _OF_A_TEST
        if not wanted:
            return None
        header = [name if key in wanted else None for name, key in zip(names, columns.keys, strict=True)]
        own = layout(self._vocabularies[found.kinds[0]], found.header)
        for index, key in enumerate(own.keys):
            if key in ("time", "date", "identifier"):
                unit = own.headings[key].unit
                if found.kinds == ("events",) and key == "time":
                    unit = time_unit(own.headings)
                header[index] = f"{key} ({unit})" if unit else key
        listing = self._listing(found, "patient", header)
        if found.kinds != ("events",):  # there a row with none still ends an interval
            listing.table.skip_without(sorted(wanted))
        return listing


def _as_patient_table(sheet: Sheet, top: int, treatments: Layout) -> _Found:
    numbers, rows = sheet.filled
    header = [
        cell if key is None else f"{key} ({unit})" if (unit := treatments.headings[key].unit) else key
        for key, cell in zip(treatments.keys, rows[top], strict=True)
    ]
    filled = FilledRows(numbers, [*rows[:top], header, *rows[top + 1 :]])
    return _Found(sheet._replace(filled=filled), top, ("patient",), is_of_all=False)


def _data_only(found: _Found, time_counts: bool) -> _Found:
    filled, faults = data_rows(found.sheet.name, found.sheet.filled, found.top, time_counts)
    return _Found(found.sheet._replace(filled=filled), 0, found.kinds, faults)


def _table(filled: FilledRows, top: int, vocabulary: Vocabulary, name: str) -> Table:
    """A row of units that is not understood would leave every patient's values in the wrong unit."""
    numbers, rows = filled.numbers, list(filled.rows)
    under = rows[top + 1] if top + 1 < len(rows) else ()
    wordy = under and not any(as_text(cell).lstrip("<>.")[:1].isdigit() for cell in under)
    if wordy:
        rows[top + 1] = [None if cell in ("-", "–", ".") else cell for cell in under]
    table = table_under(FilledRows(numbers, rows), top, layout(vocabulary, rows[top]), name)
    if wordy and table.rows and table.rows[0] == numbers[top + 1] and is_blank(table.cells("identifier")[0]):
        for cell in (cells[0] for cells in table.columns.values() if not is_blank(cells[0])):
            raise PKError(
                f"the row has no id, and {quoted(cell)} is not a known unit. "
                "Enter the id, or put the units in the headers and remove the row.",
                name,
                table.rows[0],
            )
    return table


def _ids(row: Sequence[Cell], identity: Vocabulary) -> dict[str, int]:
    """The places of the columns that could identify the patient, by name, best first."""
    found = [(heading, index) for index, cell in enumerate(row) if (heading := identity.heading(cell))]
    found.sort(key=lambda pair: (pair[0].key, pair[0].rank))
    return {re.sub(r"\W", "", word(heading.text)): index for heading, index in found}


def _with_one_id(found: Sequence[_Found], identity: Vocabulary) -> list[_Found]:
    """Each header with one column named "identifier": the best that all the tables share, or else its own."""
    choices = [_ids(each.header, identity) for each in found]
    shared = [name for name in (choices[0] if choices else ()) if all(name in each for each in choices)]
    renamed = []
    for each, choice in zip(found, choices, strict=True):
        header = [
            None if (heading := identity.heading(cell)) and heading.key == "identifier" else cell
            for cell in each.header
        ]
        header[choice[shared[0]] if shared else next(iter(choice.values()))] = "identifier"
        numbers, rows = each.sheet.filled
        filled = FilledRows(numbers, [*rows[: each.top], header, *rows[each.top + 1 :]])
        renamed.append(each._replace(sheet=each.sheet._replace(filled=filled)))
    return renamed


def _keep_own_rows(table: Table, kind: str) -> None:
    """In one long table of doses and levels, a row is what it has a value for."""
    rows = zip(*map(table.cells, ("amount", "rate") if kind == "doses" else ("level",)), strict=True)
    table.skip([Reason.EMPTY if all(is_blank(c) or c in (0, "0") for c in row) else None for row in rows])

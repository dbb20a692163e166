"""The patient's identifier, which shows whether all the rows are one person's."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayespk_xl.cells.grid import as_text, quoted
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.words import word

IDENTITY_COLUMNS = {
    "identifier": "identifier, patient identifier; patient id, pt id, pat id; MRN, MRN number, medical "
    "record number; hospital number, hospital no, patient number, patient no, Patientennummer, "
    "Patienten-ID, Pat-Nr, IPP, patiëntnummer, patiëntnr, personnummer, CPR, fødselsnummer, NHC; NHS "
    "number; subject, subject id, subject number; ID, ID number",
    "patient": "patient name, pt name; patient",
}


def refuse_two_patients(tables: Sequence[Table]) -> None:
    """Within a table every row names one patient. Between tables, like is compared with like."""
    seen: dict[str, str] = {}
    for table in tables:
        for key in IDENTITY_COLUMNS:
            if key in table.columns:
                _refuse_another_patient(table, key, seen)


def _refuse_another_patient(table: Table, key: str, seen: dict[str, str]) -> None:
    """`seen` has the first identifier of each kind: in this column, under this header, and of this form."""
    kinds = (f"{table.name} {key}", word(table.headings[key].text))
    texts = table.read(key, as_text)
    for text in filter(None, dict.fromkeys(texts)):
        form = re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", word(text)))
        for kind in (*kinds, form) if "9" in form else kinds:
            first = seen.setdefault(kind, text)
            if first != text and _identity(first) != _identity(text):
                problem = f"the patient is {quoted(text)} here and {quoted(first)} elsewhere."
                raise table.problem(texts.index(text), f"{problem} Give one patient's rows only.", key)


def _identity(text: str) -> tuple[list[str], list[str]]:
    """A person's names may come in any order. The parts of a number may not."""
    parts = word(text).split()
    return sorted(filter(str.isalpha, parts)), [part.lstrip("0") for part in parts if not part.isalpha()]

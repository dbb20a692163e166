"""The patient table's rows of renal replacement, and the sessions to come."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from bayespk_xl.cells.grid import Cell, as_text, quoted
from bayespk_xl.cells.tables.columns import Column, lengths_of_time
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.words import YES_NO, meanings, one_of, word
from bayespk_xl.dosing.records import Kind, Measurement, Series, Treatment
from bayespk_xl.errors import PKError

KEY = "renal_replacement"
KINDS: dict[str, Kind] = {answer: "yes" if means else "no" for answer, means in YES_NO.items()} | meanings(
    {
        "yes": "dialysis",
        "no": "stop, stopped, off",
        "HD": "hd, ihd, hdf, haemodialysis, hemodialysis, intermittent haemodialysis, "
        "intermittent hemodialysis, haemodiafiltration, hemodiafiltration",
        "SLED": "sled, sledd, pirrt",
        "CRRT": "crrt, ckrt, cvvh, cvvhf, cvvhd, cvvhdf",
        "PD": "pd, capd, apd, ccpd, peritoneal, peritoneal dialysis",
    }
)
read_kind = one_of(KINDS, "renal replacement", "HD, SLED, CRRT, PD, yes or no")

_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAYS = {
    spelling: (day,)
    for day, name in enumerate(_NAMES)
    for spelling in (f"{name}s", *(name[:length] for length in range(2, len(name) + 1)))
} | {"m": (0,), "w": (2,), "weds": (2,), "f": (4,), "mwf": (0, 2, 4), "daily": tuple(range(7))}
_DAYS |= dict.fromkeys(("tts", "tths", "tuthsa", "tthsa"), (1, 3, 5))


class Rows(NamedTuple):
    answers: Series
    """The rows with no length, as yes or no."""
    treatments: tuple[Treatment, ...]
    session_hours: float | None
    """A length with no time."""


NO_ROWS = Rows((), (), None)


def read_treatments(table: Table, hours: Mapping[str, Column]) -> Rows:
    """A column headed by a kind, such as "CRRT", makes each yes that kind."""
    kinds = table.read(KEY, read_kind)
    ends = hours.get("treatment end") or [None] * len(kinds)
    answers, treatments, usual = [], [], None
    headed = KINDS.get(word(table.headings[KEY].text)) if KEY in table.headings else None
    rows = zip(kinds, hours["patient"], lengths_of_time(table, "treatment hours"), ends, strict=True)
    for index, (kind, time, length, end) in enumerate(rows):
        if kind == "yes" and headed == "CRRT":
            kind = headed
        if time is None and length is not None and kind not in ("CRRT", "PD"):
            usual, length = length, None
        if kind is None or kind == "no":
            if length is not None:
                problem = "there are treatment hours, but no treatment. Enter HD, SLED, CRRT or PD."
                raise table.problem(index, problem, "treatment hours")
            end = None
        elif length is not None or end is not None:
            end = _end(table, index, kind, time, length, end)
        if kind is not None and end is None:
            answers.append(Measurement(time, float(kind != "no")))
        if kind is not None and kind not in ("yes", "no"):
            start, row = -math.inf if time is None else time, table.row(index, KEY)
            treatments.append(Treatment(start, math.inf if end is None else end, kind, row))
    if len({value for time, value in answers if time is None}) > 1:
        problem = "the renal replacement has several values with no time. Enter when each began."
        raise table.problem(0, problem, KEY)
    answers = sorted(dict.fromkeys(answers), key=lambda m: -math.inf if m.time is None else m.time)
    return Rows(tuple(answers), tuple(treatments), usual)


def _end(
    table: Table, index: int, kind: Kind, start: float | None, length: float | None, end: float | None
) -> float:
    if start is None:
        raise table.problem(index, "the treatment has an end, but no start. Enter its time.", KEY)
    if kind == "yes":
        raise table.problem(index, "the treatment's kind is not given. Enter HD, SLED, CRRT or PD.", KEY)
    if end is None:
        return start + (length or 0.0)
    if -24 < end - start < 0 and "date" in table.columns:  # a clock time, past midnight
        end += 24
    if length is not None and abs(start + length - end) > 0.26:
        raise table.problem(index, "the treatment hours and the end disagree. Keep one.", "end")
    return end


def read_days(cell: Cell) -> tuple[int, ...]:
    """Monday is 0.

    >>> read_days("Mon, Wed and Fri"), read_days("TTS")
    ((0, 2, 4), (1, 3, 5))
    """
    words = [each for each in word(cell).split() if each != "and"]
    is_range = len(words) == 2 and re.search("[-–]", as_text(cell))
    if is_range or not words or not _DAYS.keys() >= {*words}:
        raise PKError(f"the dialysis days {quoted(cell)} are not clear. Name each, as in Mon Wed Fri.")
    return tuple(sorted({day for each in words for day in _DAYS[each]}))

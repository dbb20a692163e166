"""The levels table, typed or pasted from a laboratory's listing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, repeat
from typing import Any

from bayespk_xl.cells.grid import as_text, filled_rows, quoted
from bayespk_xl.cells.records.column_doubts import refuse_named_elsewhere, refuse_telling
from bayespk_xl.cells.records.drug_rows import keep_named, name_reader, named_rows, refuse_doubtful, sole_drug
from bayespk_xl.cells.records.lab_grid import as_listing
from bayespk_xl.cells.records.lab_words import vocabulary
from bayespk_xl.cells.records.level_columns import join_levels, skip_other_results
from bayespk_xl.cells.records.local_terms import LocalTerms, translate
from bayespk_xl.cells.records.names import Match, Name, analyte, is_like_any, without_unit
from bayespk_xl.cells.records.other_columns import infer_names, infer_roles, skip_voided
from bayespk_xl.cells.records.reference_ranges import lend_range_units
from bayespk_xl.cells.records.results import at_one_time, keep_standing, read_mark
from bayespk_xl.cells.records.unbound_levels import mark_unbound, total_or_unbound, with_unbound
from bayespk_xl.cells.tables.columns import Column, censoring, measured
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import Numbers, OtherColumn, Table, find_table
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import Measure, unit_key
from bayespk_xl.cells.values.words import one_of, read_yes_no
from bayespk_xl.dosing.records import Level, Pending
from bayespk_xl.errors import PKError
from bayespk_xl.models.model import Model

_MARKS = frozenset(("exclude", "confirmed"))
_TO_CHECK = frozenset(("name", "comment", "level unit"))
_UNMARKED = repeat((False, False, ""))
_read_sign = one_of(
    {"<": "<", "<=": "<", "≤": "<", ">": ">", ">=": ">", "≥": ">", "=": ""}, "sign", '"<" or ">"'
)
_BELOW_LIMIT = re.compile(
    r"< ?[a-z]|(blq|bql|bloq|lloq|nd|undetect\w+|not detect\w+|none detected|below \D+)$"
)


@lru_cache(maxsize=64)
def _measure(model: Model) -> Measure:
    return Measure("level", model.level_unit, {}, model.level_unit_required, model.molar_mass)


def levels_table(value: Any, drug: str, model: Model, terms: LocalTerms) -> Table:
    """The table with only the rows that are levels of this drug, with or without a result."""
    known = terms.headers("levels", vocabulary(drug))
    table = find_table(as_listing(filled_rows(value, "levels"), known, "levels"), "levels", known)
    if table.others:
        join_levels(table, known)
        infer_names(table, "drug", name_reader(analyte, drug, terms))
        infer_roles(table, "level")
        lend_range_units(table, "level")
    translate(table, terms)
    if "drug" in table.columns:
        drug = drug or sole_drug(table, terms, analyte)
        _skip_other_tests(table, drug, model, terms)
    if "unbound" in table.columns or "name" in table.columns:
        mark_unbound(table, is_usable=bool(model.stated_unbound_fraction))
    table.skip_without(("level", "time", "date"))
    if table.others:
        skip_other_results(table)
        skip_voided(table)
    keep_standing(table, "level")
    if (
        table.others
        or not _TO_CHECK.isdisjoint(table.columns)
        or type(table.columns.get("level")) is not Numbers
    ):
        _refuse_unclear(table.only([not mark for mark in table.read("exclude", read_mark)]), drug, terms)
    return table


def _skip_other_tests(table: Table, drug: str, model: Model, terms: LocalTerms) -> None:
    """A test that is not known is in doubt if its unit could be the drug's, or with none its size."""
    names = named_rows(table, drug, terms, total_or_unbound if model.stated_unbound_fraction else analyte)
    in_names = [without_unit(as_text(cell))[1] for cell in table.cells("drug")]
    if any(in_names):
        table.columns["level unit"] = [
            a or b for a, b in zip(table.cells("level unit"), in_names, strict=True)
        ]
    factors = _unit_factors(table, model)
    are_levels = [name.match is Match.SAME and not name.aside for name in names]
    own, levels = set(compress(factors, are_levels)), list(compress(table.cells("level"), are_levels))
    for index, (name, factor) in enumerate(zip(names, factors, strict=True)):
        if not own:
            may_be_one = factor is not None and (bool(factor) or not name.aside)
        elif factor == 0:
            may_be_one = name.match is Match.UNKNOWN and is_like_any(table.cells("level")[index], levels)
        else:
            may_be_one = factor in own
        if may_be_one:
            names[index] = name.in_the_unit_sought()
        elif name.match is Match.UNKNOWN and factor != 0:
            names[index] = Name(Match.OTHER)
    table.columns["name"] = names
    refuse_named_elsewhere(table, drug, name_reader(analyte, drug, terms))
    keep_named(table, drug, Reason.OTHER_TEST)


def _unit_factors(table: Table, model: Model) -> list[float | None]:
    """What each result's unit is worth in the model's: 0 with no unit, None if it is no drug's level."""
    factors: list[float | None] = []
    for cell, stated in zip(table.cells("level"), table.cells("level unit"), strict=True):
        number, factor = written(cell, flagged=True), None
        unit = (number.unit if number else "") or as_text(stated) or table.unit("level")
        if number and not unit_key(unit).startswith(("mmol", "g/", "mg/dl")):
            with suppress(PKError):
                factor = _measure(model).factor(unit) if unit else 0.0
        factors.append(factor)
    return factors


def _refuse_unclear(table: Table, drug: str, terms: LocalTerms) -> None:
    """Stop at what leaves a level in doubt. Excluding it is one answer, so `table` has only the others."""
    refuse_doubtful(table, drug)
    if "comment" in table.columns:
        remarks = dict(zip(table.rows, table.columns["comment"], strict=True))
        table.others = [*table.others, OtherColumn(table.headings["comment"].text, remarks, "comment", None)]
    refuse_telling(table, "level", name_reader(analyte, drug, terms))
    units = [unit_key(as_text(cell)) for cell in table.cells("level unit")]
    if "drug" not in table.columns and "mg/dl" in units and len(set(units) - {""}) > 1:
        problem = 'the units differ, and no column says which test each row is. Add one, headed "test".'
        raise table.problem(units.index("mg/dl"), problem)
    flagged = {
        i for i, cell in enumerate(table.cells("level")) if re.search(r"^c |\d.*\bc\W*$", as_text(cell), re.I)
    }
    for index in (
        i for group in (at_one_time(table) if flagged else ()) if group[1:] for i in flagged & {*group}
    ):
        problem = (
            'its flag "C" may mean that it corrects the other result at this time. If so, remove that one'
        )
        raise table.problem(index, f"{problem}; if not, remove the flag.")
    for index, cell in enumerate(table.cells("level")):
        if isinstance(cell, str) and _BELOW_LIMIT.match(cell.strip().lower()):
            cure = 'Enter "<" and the limit that the laboratory states, as in <4.'
            raise table.problem(index, f"the level {quoted(cell)} gives no limit. {cure}")


def read_levels(table: Table, times: Column, model: Model) -> tuple[tuple[Level, ...], tuple[Pending, ...]]:
    values = measured(table, "level", _measure(model), flagged=True)
    marks = _UNMARKED if _MARKS.isdisjoint(table.columns) else _marks(table)
    levels, pending = [], []
    rows = zip(table.rows, times, values, _signs(table), marks, strict=False)
    for row, time, value, sign, (excluded, confirmed, reason) in rows:
        if time is None:
            if value is not None and not excluded:
                problem = "the result has no time. Enter when the sample was drawn."
                raise table.problem(table.rows.index(row), problem)
            table.skipped[row] = Aside(Reason.EXCLUDED if excluded else Reason.EMPTY)
        elif value is None:
            pending.append(Pending(time, row))
        else:
            levels.append(Level(time, value, sign, excluded, confirmed, row, reason))
    if "is unbound" in table.columns:
        levels = with_unbound(table, levels)
    return tuple(levels), tuple(sorted(pending))


def _signs(table: Table) -> Sequence[Any]:
    """Whether each level is below or above a limit, by its own cell or by another column."""
    signs = censoring(table, "level")
    if "sign" not in table.columns and "below limit" not in table.columns:
        return signs
    marks = zip(signs, table.read("sign", _read_sign), table.read("below limit", read_yes_no), strict=True)
    return [own or sign or ("<" if below else "") for own, sign, below in marks]


def _marks(table: Table) -> list[tuple[bool, bool, str]]:
    """Whether each level is excluded, whether it is confirmed, and why."""
    rows = zip(
        table.read("exclude", read_mark),
        table.read("confirmed", read_mark),
        table.read("comment", as_text),
        strict=True,
    )
    return [
        (
            bool(out),
            bool(sure),
            next((why for why in (out, sure, comment) if isinstance(why, str)), "") if out or sure else "",
        )
        for out, sure, comment in rows
    ]

"""The doses table, typed or pasted from a medication administration record."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from bayespk_xl.cells.grid import quoted
from bayespk_xl.cells.records.column_doubts import refuse_named_elsewhere, refuse_telling
from bayespk_xl.cells.records.dose_amounts import amounts_and_rates, refuse_combinations
from bayespk_xl.cells.records.dose_routes import settle_routes, skip_other_routes
from bayespk_xl.cells.records.dose_words import vocabulary
from bayespk_xl.cells.records.drug_rows import keep_named, name_reader, named_rows, refuse_doubtful, sole_drug
from bayespk_xl.cells.records.infusion_ends import ENDING, read_durations, with_completions
from bayespk_xl.cells.records.infusions import ALTERING, ChartedRow, plain_doses
from bayespk_xl.cells.records.local_terms import LocalTerms, translate
from bayespk_xl.cells.records.names import Match, medication, names_of
from bayespk_xl.cells.records.other_columns import infer_names, infer_roles, skip_voided
from bayespk_xl.cells.records.repeats import REPEAT_COLUMNS, read_repeats
from bayespk_xl.cells.records.statuses import ESSENTIALS, GIVING, join_lines, skip_not_given
from bayespk_xl.cells.tables.columns import Column
from bayespk_xl.cells.tables.reasons import Reason
from bayespk_xl.cells.tables.table import Table, find_table
from bayespk_xl.dosing.records import Dose
from bayespk_xl.models.library import is_absorbed
from bayespk_xl.models.model import Model

_STATUSES = frozenset(("status", "planned", "left out"))
_ALTERING = ALTERING | ENDING
_ONCE = (repeat(0.0), repeat(0), repeat(False))
"""The interval, repeats and steady state of rows that are one dose each."""


class DoseRows(NamedTuple):
    table: Table
    """Only the rows that give, plan or alter a dose of the drug, with "action" and "route taken"."""
    drug: str
    withheld: Table | None
    unknown: Table | None
    """The rows that were set aside as other drugs, whose names are not known."""


def doses_table(value: Any, drug: str, model: Model, terms: LocalTerms) -> DoseRows:
    """`drug` may be unknown, in which case the table may name it."""
    table = find_table(value, "doses", terms.headers("doses", vocabulary(drug)))
    if table.others:
        infer_names(table, "drug", name_reader(medication, drug, terms))
    unknown = None
    if "drug" in table.columns:
        drug = drug or sole_drug(table, terms, medication)
        unknown = _skip_other_drugs(table, drug, terms)
    if table.others:
        infer_roles(table, "amount")
        skip_voided(table)
    translate(table, terms)
    skip_other_routes(table, "ka" in model.equations or not drug or is_absorbed(names_of(drug)[0]))
    withheld = None
    if _STATUSES.isdisjoint(table.columns):
        table.skip_without(ESSENTIALS)
    else:
        withheld = skip_not_given(table)
    if "amount if blank" in table.columns:
        join_lines(table)
    if "drug" in table.columns:
        refuse_combinations(table)
    settle_routes(table)
    refuse_doubtful(table, drug)
    if table.others:
        refuse_telling(table, "amount", name_reader(medication, drug, terms))
    return DoseRows(table, drug, withheld, unknown)


def _skip_other_drugs(table: Table, drug: str, terms: LocalTerms) -> Table:
    """Returns those of them whose names are not known."""
    names = table.columns["name"] = named_rows(table, drug, terms, medication)
    foreign = [index for index, name in enumerate(names) if name.match in (Match.OTHER, Match.UNKNOWN)]
    if foreign and not any(name.match in (Match.SAME, Match.DOUBTFUL) for name in names):
        raise table.problem(
            foreign[0],
            f"no row is for {drug}; this one is for {quoted(table.columns['drug'][foreign[0]])}. Check the "
            "model, correct the name, or add it to the local terms.",
        )
    refuse_named_elsewhere(table, drug, name_reader(medication, drug, terms))
    unknown = table.only([name.match is Match.UNKNOWN for name in names])
    keep_named(table, drug, Reason.OTHER_DRUG)
    return unknown


def starts(table: Table) -> list[bool] | None:
    """Which rows give a dose, if not all."""
    actions = table.columns.get("action")
    return [action in GIVING for action in actions] if actions else None


def read_doses(
    given: DoseRows, hours: Mapping[str, Any], last_time: Callable[[], float], model: Model, terms: LocalTerms
) -> tuple[Dose, ...]:
    """`last_time` gives the last time in the other tables, to which an infusion that has no end runs."""
    table, times = given.table, hours["doses"]
    if not table.rows:
        return ()
    if None in times:
        raise table.problem(times.index(None), "the dose has no time. Enter when it was given.")
    amounts, rates, flows = amounts_and_rates(table)
    durations = read_durations(table, times, hours.get("end"))
    actions = table.columns.get("action")
    planned = [action == "planned" for action in actions] if actions else repeat(False)
    repeats = _ONCE if REPEAT_COLUMNS.isdisjoint(table.columns) else read_repeats(table, times, last_time)
    routes = table.columns.get("route taken") or repeat(None)
    rows = zip(times, amounts, durations, routes, *repeats, planned, table.rows, strict=False)
    doses = tuple(map(tuple.__new__, repeat(Dose), rows))  # as Dose._make, in a third of the time

    def usual_hours(dose: Dose) -> float | None:
        by_vein = dose.route == "iv" or (dose.route is None and model.routes == ("iv",))
        local = terms.infusion_hours(given.drug, dose.amount) if by_vein else None
        return model.infusion_hours if local is None and by_vein else local

    if rates is not None or None in amounts or (actions and not _ALTERING.isdisjoint(actions)):
        entries = with_completions(_entries(table, doses, rates, flows), table)
        now = max([last_time(), *(dose.time for dose in doses if not dose.planned)])
        doses = tuple(plain_doses(entries, now, usual_hours, table))
    if terms.infusion_times:
        return tuple(d._replace(duration=usual_hours(d)) if d.duration is None else d for d in doses)
    return doses


def _entries(
    table: Table, doses: Sequence[Dose], rates: Column | None, flows: Column | None
) -> list[ChartedRow]:
    """The rows of a record in which an infusion is given by its rate, or is altered."""
    entries = []
    for index, (dose, stated) in enumerate(zip(doses, table.cells("action"), strict=True)):
        action = stated or "given"
        rate, flow = rates[index] if rates else None, flows[index] if flows else None
        if min(rate or 0, flow or 0, dose.duration or 0, dose.amount or 0) < 0:
            raise table.problem(index, "an amount, rate or duration is below zero. Correct it.")
        if dose.amount is None:
            if rate is None and flow is None and action not in _ALTERING:
                raise table.problem(index, "the dose has no amount. Enter it in mg.")
            dose = dose._replace(amount=math.nan)
        elif rate == 0 and action not in _ALTERING:
            rate = None
        entries.append(ChartedRow(action, dose, rate, flow))
    return entries

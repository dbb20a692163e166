"""Medications whose names are not known. One of them may be the drug, under a brand or in another script."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from bayespk_xl.cells.grid import as_text
from bayespk_xl.cells.records.dose_amounts import amounts_and_rates, mass_of, masses_in
from bayespk_xl.cells.records.dose_words import action_of, one_route, route_of
from bayespk_xl.cells.records.drug_rows import not_understood
from bayespk_xl.cells.records.names import routes_in, words_in
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.dosing.records import Dose
from bayespk_xl.dosing.thresholds import RECORD
from bayespk_xl.errors import PKError

_NOT_GIVEN = frozenset(("withheld", "discontinued", "missed", "due", "void"))


def refuse_stand_ins(unknown: Table | None, drug: str, doses: Sequence[Dose]) -> None:
    """Stop at a medication that was given as the drug is.

    Its time says nothing, since one dose may be made up of two products.
    """
    if unknown is None:
        return
    rows = zip(*map(unknown.cells, ("status", "time", "date", "amount")), strict=True)
    for index, (status, *essentials) in enumerate(rows):
        is_given = any(map(as_text, essentials)) and action_of(status) not in _NOT_GIVEN
        if is_given and _may_be_a_dose(unknown.one_row(index), doses):
            raise not_understood(unknown, index, "drug", drug, unknown.cells("name")[index])


def _may_be_a_dose(row: Table, doses: Sequence[Dose]) -> bool:
    """By its route, and its amount or rate. With no dose to compare it with, any in mg may be."""
    name = as_text(row.cells("drug")[0])
    route = route_of(row.cells("route")[0]) or one_route(routes_in(words_in(name)))
    if route and doses and all(route != (dose.route or "iv") for dose in doses):
        return False
    amount = mass_of(row)
    if not amount and (rate := _rate(row)):
        return not doses or any(_is_like(rate * (dose.duration or 1), dose.amount) for dose in doses)
    amounts = [amount] if amount else masses_in(name)
    return any(not doses or any(_is_like(each, dose.amount) for dose in doses) for each in amounts)


def _is_like(amount: float, dose: float) -> bool:
    return dose / RECORD.like_amount <= amount <= dose * RECORD.like_amount


def _rate(row: Table) -> float | None:
    with suppress(PKError):
        return (amounts_and_rates(row)[1] or [None])[0]
    return None

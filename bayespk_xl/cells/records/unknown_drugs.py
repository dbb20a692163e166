"""Medications whose names are not known. One of them may be the drug, under a brand or in another script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from bayespk_xl.cells.grid import as_text
from bayespk_xl.cells.records.dose_amounts import amounts_and_rates
from bayespk_xl.cells.records.dose_words import action_of, one_route, route_of
from bayespk_xl.cells.records.drug_rows import not_understood
from bayespk_xl.cells.records.names import routes_in, words_in
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.numbers import written
from bayespk_xl.cells.values.units import AMOUNT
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
    for index, status in enumerate(unknown.cells("status")):
        if action_of(status) not in _NOT_GIVEN and _may_be_a_dose(unknown.one_row(index), doses):
            raise not_understood(unknown, index, "drug", drug, unknown.cells("name")[index])


def _may_be_a_dose(row: Table, doses: Sequence[Dose]) -> bool:
    """By its route, and its amount or rate. With no dose to compare it with, any in mg may be."""
    name = as_text(row.cells("drug")[0])
    route = route_of(row.cells("route")[0]) or one_route(routes_in(words_in(name)))
    if route and doses and all(route != (dose.route or "iv") for dose in doses):
        return False
    amount, rate = _amount_and_rate(row)
    if rate and not amount:
        return not doses or any(_is_like(rate * (dose.duration or 1), dose.amount) for dose in doses)
    amounts = [amount] if amount else _strengths(name)
    return any(not doses or any(_is_like(each, dose.amount) for dose in doses) for each in amounts)


def _is_like(amount: float, dose: float) -> bool:
    return dose / RECORD.like_amount <= amount <= dose * RECORD.like_amount


def _amount_and_rate(row: Table) -> tuple[float | None, float | None]:
    """In mg and mg/h. Neither is known if the row counts mL, vials or units."""
    with suppress(PKError):
        amounts, rates, _ = amounts_and_rates(row)
        return amounts[0], rates[0] if rates else None
    number = written(row.cells("amount")[0])
    with suppress(PKError):  # it was another cell that could not be read
        unit = (number and number.unit) or as_text(row.cells("amount unit")[0]) or row.unit("amount")
        return AMOUNT.convert(number.value, unit) if number else None, None
    return None, None


def _strengths(name: str) -> list[float]:
    """The masses in a product's name, in mg."""
    numbers = (written(text) for text in re.findall(r"\d[\d.,]* ?m?g\b", name[:300], re.I))
    return [AMOUNT.convert(number.value, number.unit) for number in numbers if number]

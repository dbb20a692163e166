"""How much a row of the doses table gives: in mg, in mL of a solution, or by the hour."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from bayespk_xl.cells.grid import as_text, is_blank, quoted
from bayespk_xl.cells.tables.columns import Column, converted, measured, written_column
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.values.numbers import Written, written
from bayespk_xl.cells.values.units import AMOUNT, FLOW, RATE, STRENGTH, VOLUME, unit_key
from bayespk_xl.cells.values.words import word
from bayespk_xl.errors import PKError

_NOTE = re.compile(r"(?<=[a-z])(?: \(.*\)| in \d.*| ?[/=] ?[\d.,]+ ?ml)$", re.I)
"""What may follow an amount: 1000 mg (12.5 mg/kg), 1 g in 250 mL."""
_SMALLEST_BAG = 50
"""In mL. Less is a vial's content, which is diluted."""


def amounts_and_rates(table: Table) -> tuple[Column, Column | None, Column | None]:
    """Amounts in mg, rates in mg/h, and rates in mL/h of a solution whose strength is not known."""
    bare = table.bare_numbers("amount")
    if bare and "rate" not in table.columns and table.unit("amount") in ("", "mg"):
        return bare, None, None
    if "amount" in table.columns:
        cells = table.columns["amount"]
        table.columns["amount"] = [
            _NOTE.sub("", as_text(c)) if type(c) is str and len(c) < 99 else c for c in cells
        ]
    amounts = written_column(table, "amount", AMOUNT, alike=True)
    rates = written_column(table, "rate", RATE)
    flows: list[Written | None] = [None] * len(rates)
    for index, (amount, rate) in enumerate(zip(amounts, rates, strict=True)):
        if rate and not rate.unit and "drug" in table.columns:
            if not amount or is_blank(table.cells("duration")[index]):
                raise table.problem(
                    index, 'the rate could be mg/h or mL/h. Head it "rate (mg/h)" or "rate (mL/h)".'
                )
            rates[index] = None
        if rate and unit_key(rate.unit).startswith("ml/"):
            flows[index], rates[index] = rate, None
        if amount and re.search(r"/(h|min)$", unit_key(amount.unit)):
            amounts[index] = None
            (flows if unit_key(amount.unit).startswith("ml/") else rates)[index] = amount
    volumes = [amount if amount and unit_key(amount.unit) == "ml" else None for amount in amounts]
    mg = converted(table, "amount", AMOUNT, [None if v else a for a, v in zip(amounts, volumes, strict=True)])
    mg_h, ml_h = converted(table, "rate", RATE, rates), converted(table, "rate", FLOW, flows)
    if any(volumes) or any(flows):
        _use_strengths(table, mg, mg_h, volumes, ml_h)
    given = any(rates) or any(flows)
    return mg, mg_h if given else None, ml_h if given else None


def _use_strengths(
    table: Table, mg: list[float | None], mg_h: list[float | None], ml: Sequence[Written | None], ml_h: Column
) -> None:
    """Turn mL into mg where the row has a concentration, or the bag's amount and volume."""
    strengths, bags = measured(table, "concentration", STRENGTH), measured(table, "volume", VOLUME)
    for index, (strength, bag, volume, flow) in enumerate(zip(strengths, bags, ml, ml_h, strict=True)):
        if volume:
            if not strength:
                problem = 'the amount is in mL. Enter it in mg, or add a column "concentration (mg/mL)".'
                raise table.problem(index, problem)
            mg[index] = volume.value * strength
        if not strength and (amount := mg[index]) and (bag := bag or _bag_in_name(table, index, amount)):
            strength = amount / bag
        if strength and flow is not None and mg_h[index] is None:
            mg_h[index] = flow * strength


def _bag_in_name(table: Table, index: int, amount: float) -> float | None:
    """The mL in "1,250 mg in NS 250 mL". A bag holds somewhat more, so the row's own duration is better."""
    name = next(filter(None, map(as_text, table.cells("drug")[index::-1])), "")[:300]
    volumes = re.findall(r"(?<![\d.,])(\d{2,4}) ?ml\b(?!s?/)", name, re.IGNORECASE)
    is_timed = not all(is_blank(table.cells(key)[index]) for key in ("duration", "end"))
    if is_timed or len(volumes) != 1 or set(masses_in(name)) - {amount}:
        return None
    return float(volumes[0]) if int(volumes[0]) >= _SMALLEST_BAG else None


def mass_of(row: Table) -> float | None:
    """The amount in a table of one row, in mg, whatever its other cells hold. None if it counts vials."""
    keys = ("amount", "amount unit", "concentration", "concentration unit")
    amount = Table(
        row.name, row.headings, {key: row.columns[key] for key in keys if key in row.columns}, row.rows
    )
    with suppress(PKError):
        return amounts_and_rates(amount)[0][0]
    return None


def masses_in(name: str) -> list[float]:
    """Those in a product's name, in mg."""
    numbers = filter(None, map(written, re.findall(r"\d[\d.,]* ?m?g\b", name[:300], re.IGNORECASE)))
    return [
        AMOUNT.convert(n.value * (1000 if n.either and n.unit.lower() == "mg" else 1), n.unit)
        for n in numbers
    ]


def refuse_combinations(table: Table) -> None:
    for index, cell in enumerate(table.cells("drug")):
        if isinstance(cell, str) and re.search(r"\b(pip)?taz|zosyn", word(cell)):
            problem = f"the dose of {quoted(cell)} may include its tazobactam. Enter the piperacillin alone"
            raise table.problem(index, f'{problem} (4 g of 4.5 g), and name the drug "piperacillin".')

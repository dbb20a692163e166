"""The patient table's columns as covariates, in the units that models use."""

from __future__ import annotations

import re

from bayespk_xl.cells.grid import Cell, as_text, quoted
from bayespk_xl.cells.records.patient_words import is_covariate
from bayespk_xl.cells.records.treatments import read_kind
from bayespk_xl.cells.tables.columns import Column, censoring, converted, measured, written_column
from bayespk_xl.cells.tables.table import Numbers, Table
from bayespk_xl.cells.values.numbers import Written, written
from bayespk_xl.cells.values.units import COVARIATE_MEASURES, Measure, unit_key
from bayespk_xl.cells.values.words import YES_NO, read_sex, read_yes_no, word
from bayespk_xl.models.covariates import COVARIATES, SAME_AS, Covariate

_PER_KG = Measure("effluent", "L/h", {**COVARIATES["effluent"].factors, "mL/kg/h": 1e-3, "mL/h/kg": 1e-3})


def covariate_columns(table: Table, used: frozenset[str]) -> list[tuple[str, str, Column]]:
    """Each column's key, the covariate that it gives, and its values."""
    return [
        (key, *_sex(table, used)) if key == "sex" else (key, key, _covariate(table, key))
        for key in list(table.columns)
        if is_covariate(key) or key in used
    ]


def _sex(table: Table, used: frozenset[str]) -> tuple[str, Column]:
    """Words give `male`. A code is kept as `sex`, since only a model that names it says what it means."""
    index, cell = next(((i, cell) for i, cell in enumerate(table.columns["sex"]) if as_text(cell)), (0, None))
    if not written(cell):
        if "sex" in used and cell is not None:
            problem = (
                'the model uses "sex" as a number. Enter its code, or write "male" or "female" in the model.'
            )
            raise table.problem(index, problem, "sex")
        if used.isdisjoint(("male", "female")) and word(cell) in ("unknown", "other", "u", "x"):
            return "male", [None] * len(table.rows)
        return "male", table.read("sex", read_sex)
    if not used.isdisjoint(("male", "female")) and table.columns.keys().isdisjoint(("male", "female")):
        raise table.problem(index, f"the sex {quoted(cell)} could mean either. Enter male or female.", "sex")
    return "sex", _as_it_stands(table, "sex")


def _covariate(table: Table, key: str) -> Column:
    name = SAME_AS.get(key, key)
    if name == "renal_replacement":
        return [None if kind is None else float(kind != "no") for kind in table.read(key, read_kind)]
    if name == "effluent":
        return _effluent(table)
    if measure := COVARIATE_MEASURES.get(name):
        return _measurements(table, key, COVARIATES[name], measure)
    if name in COVARIATES and COVARIATES[name].flag:
        answers = table.read(key, read_yes_no)
        return [None if answer is None else float(answer) for answer in answers]
    return _as_it_stands(table, key)


def _measurements(table: Table, key: str, known: Covariate, measure: Measure) -> Column:
    cells = table.columns[key]
    has_text = type(cells) is not Numbers
    if has_text:
        table.columns[key] = [_in_one_unit(c, measure.name) if type(c) is str else c for c in cells]
    values = measured(table, key, measure, flagged=True, alike=True)
    for index, sign in enumerate(censoring(table, key) if has_text else ()):
        if sign and (key != "mic" or sign == ">"):
            problem = f"the {measure.name} {quoted(cells[index])} is a limit. Enter the value to use."
            raise table.problem(index, problem, key)
    for value in values:
        if value is not None and not known.allows(value):
            index = values.index(value)
            number = written_column(table, key, measure, flagged=True, alike=True)[index]
            assert number
            raise table.problem(index, _impossible(known, measure, number), key)
    return values


def _effluent(table: Table) -> Column:
    """A flow for each kg takes the weight in its row, or else the nearest above it, or else the first."""
    known, numbers = COVARIATES["effluent"], written_column(table, "effluent", _PER_KG)
    flows = converted(table, "effluent", _PER_KG, numbers)
    for index, (number, flow) in enumerate(zip(numbers, flows, strict=True)):
        if number is None or flow is None:
            continue
        if "kg" in unit_key(number.unit):
            weights = _covariate(table, "weight") if "weight" in table.columns else ()
            weight = next(filter(None, (*weights[index::-1], *weights)), None)
            if weight is None:
                raise table.problem(index, "the effluent is for each kg. Enter the weight.", "effluent")
            flows[index] = flow = round(flow * weight, 9)
        if not known.allows(flow):
            problem = f"the effluent cannot be {number.value:g} {number.unit or known.unit}."
            cure = 'Enter it with its unit, as in "2 L/h", "2000 mL/h" or "25 mL/kg/h".'
            raise table.problem(index, f"{problem} {cure}", "effluent")
    return flows


def _in_one_unit(text: str, name: str) -> str:
    """28+3 weeks as days, and 5'10" as inches."""
    if name.endswith("al age") and (
        parts := re.fullmatch(r"(\d\d) ?(?:\+|w[a-z]* ?\+?) ?([0-6]) ?(?:d[a-z]*|w[a-z]*)?", text.strip())
    ):
        return f"{int(parts[1]) * 7 + int(parts[2])} days"
    if name == "height" and (
        parts := re.fullmatch(r"(\d) ?(?:['’′]|ft) ?(\d\d?(?:\.\d+)?) ?(?:[\"”″]|in|'')?", text.strip())
    ):
        return f"{int(parts[1]) * 12 + float(parts[2])} in"
    return text


def _impossible(known: Covariate, measure: Measure, number: Written) -> str:
    unit = number.unit or measure.unit
    problem = f"the {measure.name} cannot be {number.value:.6g} {unit}."
    if likely := known.likely_unit(number.value):
        return f'{problem} If it is in {likely}, head it "{measure.name} ({likely})".'
    return f'{problem} Enter the measured value in {unit}, clear the cell, or enter yes under "exclude".'


def _as_it_stands(table: Table, key: str) -> Column:
    """A covariate of the model's own: yes or no, or numbers that share a unit."""
    if values := table.bare_numbers(key):
        return values
    cells = table.columns[key] = list(map(_answer_as_number, table.columns[key]))
    numbers = written_column(table, key, Measure(key.replace("_", " "), "", {}), flagged=True)
    shared = unit_key(table.unit(key) or next((n.unit for n in numbers if n and n.unit), ""))
    for index, number in enumerate(numbers):
        if number and (
            number.censored or unit_key(number.unit) not in ("", shared) or number.unit[:1] == "/"
        ):
            problem = f"the {key} {quoted(cells[index])} cannot be used."
            raise table.problem(index, f"{problem} Enter a number in the model's unit.", key)
    return [number.value if number else None for number in numbers]


def _answer_as_number(cell: Cell) -> Cell:
    answer = None if written(cell) else YES_NO.get(word(cell))
    return cell if answer is None else float(answer)

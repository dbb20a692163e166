"""The four first arguments of every patient function, as a case."""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple

from bayespk_xl.cells.arguments import GroupReader
from bayespk_xl.cells.grid import as_text, filled_rows, is_blank, refuse_foreign
from bayespk_xl.cells.memo import by_content
from bayespk_xl.cells.model_range import read_models
from bayespk_xl.cells.records.dose_products import on_one_basis
from bayespk_xl.cells.records.doses import doses_table, read_doses, starts
from bayespk_xl.cells.records.identity import refuse_two_patients
from bayespk_xl.cells.records.levels import levels_table, read_levels
from bayespk_xl.cells.records.local_terms import NO_TERMS, LocalTerms
from bayespk_xl.cells.records.patient import MOMENTS, clock_settings, read_patient, setting
from bayespk_xl.cells.records.patient_table import patient_table
from bayespk_xl.cells.records.patient_words import covariates_used, is_covariate
from bayespk_xl.cells.records.stray_covariates import account_for_covariates
from bayespk_xl.cells.records.unknown_drugs import refuse_stand_ins
from bayespk_xl.cells.records.withheld import WithheldTimes, withheld_times
from bayespk_xl.cells.tables.columns import Column
from bayespk_xl.cells.tables.one_clock import on_one_clock
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.cells.tables.time_columns import time_column
from bayespk_xl.cells.terms_argument import TERMS
from bayespk_xl.dosing.case import MAX_DOSES, MAX_LEVELS, Case
from bayespk_xl.dosing.clock import Clock
from bayespk_xl.dosing.records import Dose, Level, Patient, Pending, RowCounts
from bayespk_xl.errors import PKError
from bayespk_xl.models.covariates import FLOWS
from bayespk_xl.models.model import Model
from bayespk_xl.models.product import DoseBasis

_TALL = 1_000
"""A range with more rows loses its blank ones before it is looked up."""


class Records(NamedTuple):
    """What the three tables say, before the case checks one against another."""

    patient: Patient
    doses: tuple[Dose, ...]
    levels: tuple[Level, ...]
    pending: tuple[Pending, ...]
    clock: Clock
    withheld: WithheldTimes
    tables: tuple[Table, Table, Table]
    patient_times: Column
    dose_basis: DoseBasis

    def case(self, models: tuple[Model, ...]) -> Case:
        return Case(
            models,
            self.patient,
            self.doses,
            self.levels,
            self.pending,
            self.clock,
            *self.withheld,
            self.rows(),
            dose_basis=self.dose_basis,
        )

    def rows(self) -> RowCounts:
        """Of doses, levels and dated results. Levels that are excluded or pending count as set aside."""
        set_aside = len(self.pending) + sum([level.excluded for level in self.levels])
        person, *events = self.tables
        used = sum([row not in table.skipped for table in events for row in table.rows]) - set_aside
        results = zip(*(cells for key, cells in person.columns.items() if is_covariate(key)), strict=True)
        used += sum(
            time is not None and not all(map(is_blank, cells))
            for time, cells in zip(self.patient_times, results, strict=False)
        )
        counted = {  # one listing may serve as two tables
            (row, "doses" if table.name == "doses" else aside.shown_by or table.name)
            for table in self.tables
            for row, aside in table.skipped.items()
            if aside.reason.is_of_a_record
        }
        return RowCounts(used, set_aside + len(counted))


def read_case(model: Any, patient: Any, doses: Any, levels: Any, terms: LocalTerms = NO_TERMS) -> Case:
    """A case from ranges, each as a host passes it. Equal content is read once.

    >>> model = [["CL", 4], ["V1", 50], ["sd CL", 0.3], ["additive sd", 2]]
    >>> case = read_case(model, None, [["Time", "Dose", "Duration"], [0, "1.25 g", "90 min"]], None)
    >>> case.doses[0].amount, case.doses[0].duration
    (1250.0, 1.5)
    """
    return _read_case(
        _short(model, "model"),
        _short(patient, "patient"),
        _short(doses, "doses"),
        _short(levels, "levels"),
        terms or None,
    )


def _short(value: Any, name: str) -> Any:
    return filled_rows(value, name) if type(value) in (list, tuple) and len(value) > _TALL else value


models_from = by_content(128)(read_models)


@by_content(256)
def _read_case(model: Any, patient: Any, doses: Any, levels: Any, terms: LocalTerms | None) -> Case:
    return build_case(models_from(model), patient, doses, levels, terms or NO_TERMS)


def build_case(
    models: tuple[Model, ...], patient: Any, doses: Any, levels: Any, terms: LocalTerms = NO_TERMS
) -> Case:
    """A case with no memoising. A table given as `FilledRows` keeps the caller's row numbers."""
    return read_records(models, patient, doses, levels, terms).case(models)


def read_records(
    models: tuple[Model, ...], patient: Any, doses: Any, levels: Any, terms: LocalTerms = NO_TERMS
) -> Records:
    try:
        return _records(models, patient, doses, levels, terms)
    except PKError:
        raise
    except (ValueError, ArithmeticError):  # only a cell that no spreadsheet holds can cause these
        for name, value in (("patient", patient), ("doses", doses), ("levels", levels)):
            refuse_foreign(filled_rows(value, name), name)
        raise


def _records(models: tuple[Model, ...], patient: Any, doses: Any, levels: Any, terms: LocalTerms) -> Records:
    model = models[0]
    person = patient_table(patient, models, terms)
    drug = model.drug or setting(person, "drug", as_text) or ""
    charted = doses_table(doses, drug, model, terms)
    given, drawn = charted.table, levels_table(levels, charted.drug, model, terms)
    tables = person, given, drawn
    if len(given.rows) > MAX_DOSES or len(drawn.rows) > MAX_LEVELS:
        name, limit = ("doses", MAX_DOSES) if len(given.rows) > MAX_DOSES else ("levels", MAX_LEVELS)
        raise PKError(f"there are more than {limit:,}. Leave out the oldest.", name)
    refuse_two_patients(tables)

    clock, hours = _hours(person, given, drawn)
    about = read_patient(person, hours, clock, covariates_used(models))
    account_for_covariates(levels, drawn, about, terms)
    if person.skipped and drawn.skipped and filled_rows(patient, "patient") == filled_rows(levels, "levels"):
        person.skipped |= dict.fromkeys(drawn.rows, Aside(Reason.READ_ELSEWHERE, "levels"))
    results, pending = read_levels(drawn, hours["levels"], model)

    def last_time() -> float:
        times = [about.as_of, *(level.time for level in results)]
        times += [m.time for name, series in about.covariates if name not in FLOWS for m in series]
        return max((time for time in times if time is not None), default=-math.inf)

    history = read_doses(charted, hours, last_time, model, terms)
    refuse_stand_ins(charted.unknown, charted.drug, history)
    history, basis = on_one_basis(given, history, model)
    withheld = withheld_times(charted.withheld, clock)
    return Records(about, history, results, pending, clock, withheld, tables, hours["patient"], basis)


def _hours(person: Table, given: Table, drawn: Table) -> tuple[Clock, dict[str, Column]]:
    """Every column of times in the three tables, on one clock."""
    columns = {
        "doses": time_column(given, "time", "date"),
        "levels": time_column(drawn, "time", "date"),
        "patient": time_column(person, "time", "date", whole_days=True),
    }
    if "end" in given.columns:
        columns["end"] = time_column(given, "end", "end date" if "end date" in given.columns else "date")
    if "end" in person.columns and "renal_replacement" in person.columns:
        columns["treatment end"] = time_column(person, "end", "date")
    for key in MOMENTS:
        if key in person.columns:
            columns[key] = time_column(person, key)
    return on_one_clock(columns, *clock_settings(person), starts(given))


CASE_ARGUMENTS = (
    ("model", "A drug's name, a library model's name, a list of those to average, or a model's two columns"),
    ("patient", "The patient table with its labels: age, sex, weight, height, creatinine and so on"),
    ("doses", "The doses table with its header row: time, amount and duration"),
    ("levels", "The levels table with its header row: time and level"),
)
CaseCells = Annotated[Case, GroupReader(read_case, CASE_ARGUMENTS, TERMS)]

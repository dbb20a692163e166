"""Covariates among the levels, which are not used there. A creatinine must not hide a kidney injury."""

from __future__ import annotations

import math
from typing import Any

from bayespk_xl.cells.records.covariates import covariate_columns
from bayespk_xl.cells.records.listing_terms import for_listing
from bayespk_xl.cells.records.local_terms import LocalTerms
from bayespk_xl.cells.records.patient_table import patient_table
from bayespk_xl.cells.tables.reasons import Aside, Reason
from bayespk_xl.cells.tables.table import Table
from bayespk_xl.dosing.records import Patient
from bayespk_xl.dosing.thresholds import KIDNEYS
from bayespk_xl.errors import PKError


def account_for_covariates(cells: Any, drawn: Table, patient: Patient, terms: LocalTerms) -> None:
    """`drawn` is the levels table in `cells`. A result that the patient has too was not left unused.

    Stop at a creatinine far above all of the patient's.
    """
    if not (drawn.skipped or drawn.others) or not patient.covariates:
        return
    try:
        listing = patient_table(cells, (), for_listing(terms))
        columns = {name: values for _, name, values in covariate_columns(listing, frozenset())}
    except PKError:  # the listing was given for its levels, so its other rows need not be readable
        return
    for name, series in patient.covariates:
        own = [measurement.value for measurement in series]
        for index, value in enumerate(columns.get(name, ())):
            if value is None:
                continue
            row = listing.row(index)
            if any(math.isclose(value, each) for each in own):
                if row in drawn.skipped:
                    drawn.skipped[row] = Aside(Reason.READ_ELSEWHERE, "patient")
            elif name == "creatinine" and value >= KIDNEYS.ratio * max(own):
                raise PKError(
                    f"this creatinine is {value / max(own):.1f} times the highest in the patient table, "
                    "and is not used here. Add it there, or remove the row.",
                    "levels",
                    row,
                )

"""Until there is a level, doses follow the protocol's table, and the model chooses within it.

A model's troughs are then a guess about a slow phase that few studies measured. Ranked on them alone, good
kidneys would wait 36 or 48 h for a second dose under one model, and poor kidneys 24 h under another.
"""

from __future__ import annotations

import math
from dataclasses import replace
from typing import NamedTuple

from bayespk_xl.dosing.choice.candidates import amounts, broken_limits, duration_of, nearest_measurable
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.kidney_function import had_renal_replacement
from bayespk_xl.dosing.regimens import is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.covariates import with_derived
from bayespk_xl.models.formulas import cockcroft_gault
from bayespk_xl.models.protocol import FirstRegimen, Protocol

_ROUNDED = 0.025
"""The share by which a table's one dose may be moved, to be a round amount."""


class Nomogram(NamedTuple):
    """The rows of the protocol's table that apply to a patient. Each has its range of doses in `mg`."""

    rows: tuple[FirstRegimen, ...]
    clearance: float | None
    """In mL/min, if the rows go by it."""
    weight: str
    """Which weight that and the doses are for."""
    is_for_one_dose: bool = False
    """Whether this patient's kidneys leave the doses after the first to levels."""

    @property
    def intervals(self) -> list[float]:
        """None where the kidneys are too poor for any."""
        return sorted({hours for row in self.rows for hours in row.intervals})

    def has_dose(self, dose: float, tolerance: float) -> bool:
        return any(_is_near(dose, row, tolerance) for row in self.rows)

    def has(self, regimen: Regimen, tolerance: float) -> bool:
        return not is_continuous(regimen) and any(
            regimen.interval in row.intervals and _is_near(regimen.dose, row, tolerance) for row in self.rows
        )


def first_regimens(policy: EffectivePolicy) -> Nomogram | None:
    """None once there is a level, or where a hospital's targets, doses or intervals are another scheme's."""
    protocol = policy.protocol
    if not (protocol and _rows(policy)) or policy.case.fitted_levels or policy.on_infusion:
        return None
    intervals = policy.limits.intervals
    if policy.doses or (_has_another_aim(policy, protocol) and not _has_own_start(policy)):
        return None
    if not policy.practice.first_interval and min(intervals, default=0) < min(protocol.limits.intervals):
        return None
    found = nomogram(policy)
    return found if found and not (found.intervals and set(intervals).isdisjoint(found.intervals)) else None


def nomogram(policy: EffectivePolicy) -> Nomogram | None:
    """Whether or not there is a level."""
    table = _rows(policy)
    if not table or "weight" not in policy.covariates:
        return None
    known, clearance = tabled_values(policy)
    rows = [
        _for_patient(row, policy)
        for row in table
        if all(each.name in known and each.holds(known[each.name]) for each in row.applies)
    ]
    if not rows:
        return None
    creatinine = policy.covariates.get("creatinine", 0)
    is_failing = policy.group == "neonates" and creatinine > policy.practice.newborn_creatinine
    return Nomogram(
        tuple(dict.fromkeys(rows)),
        clearance if rows[0].follows_kidneys else None,
        policy.limits.dosing_weight,
        is_failing or all(row.is_for_one_dose for row in rows),
    )


def _has_another_aim(policy: EffectivePolicy, protocol: Protocol) -> bool:
    """A range for the trough that overlaps the protocol's is reached from the same first dose."""
    own, usual = policy.targets[0], protocol.targets[0]
    is_alike = own.measure == usual.measure == "trough" and own.low < usual.high and usual.low < own.high
    return policy.targets != protocol.targets and not is_alike


def _has_own_start(policy: EffectivePolicy) -> bool:
    return bool(policy.practice.first_dose_per_kg or policy.practice.first_interval)


def _rows(policy: EffectivePolicy) -> tuple[FirstRegimen, ...]:
    """A hospital's own first dose or interval makes a table where the protocol has none."""
    if not policy.protocol or policy.protocol.first_regimens or not _has_own_start(policy):
        return policy.protocol.first_regimens if policy.protocol else ()
    least = max(policy.min_dose, policy.limits.dose_step)
    return (
        FirstRegimen(intervals=policy.limits.intervals, mg=(least, policy.max_dose), source="your table"),
    )


def tabled_values(policy: EffectivePolicy) -> tuple[dict[str, float], float | None]:
    """The whole numbers by which a table's rows apply, and the exact creatinine clearance."""
    exact = with_derived(policy.covariates, assume_term=True)
    known: dict[str, float] = {name: math.floor(value + 1e-9) for name, value in exact.items()}
    known.pop("crcl", None)
    known["egfr"] = (
        _child_egfr(exact["age"], exact["creatinine"]) if exact.keys() >= {"age", "creatinine"} else math.inf
    )
    clearance = None
    if exact.keys() >= {"age", "male", "creatinine"} and not had_renal_replacement(policy.case):
        clearance = float(cockcroft_gault(exact["age"], exact["male"], policy.weight, exact["creatinine"]))
        known["crcl"] = round(clearance)
    return known, clearance


def is_clearance_under(policy: EffectivePolicy, limit: float) -> bool:
    """By Cockcroft and Gault, whose equation is for adults."""
    clearance = tabled_values(policy)[1]
    return policy.covariates.get("age", 0) >= 18 and clearance is not None and clearance < limit


def by_protocol(policy: EffectivePolicy, regimens: list[Regimen]) -> list[Regimen]:
    """The regimens that the table leaves, or nothing. Where no dose lies in a row's range, the nearest."""
    table, kept = first_regimens(policy), set()
    for row in table.rows if table else ():
        for interval in row.intervals:
            spaced = [each for each in regimens if each.interval == interval and not is_continuous(each)]
            if table and spaced:
                spaced = _within(table, row, spaced[0], policy) or spaced
            distances = [round(max(row.mg[0] - each.dose, each.dose - row.mg[1], 0), 6) for each in spaced]
            kept |= {each for each, off in zip(spaced, distances, strict=True) if off == min(distances)}
    return sorted(kept)


def _within(table: Nomogram, row: FirstRegimen, like: Regimen, policy: EffectivePolicy) -> list[Regimen]:
    """Like one, with each measurable dose that follows the row and keeps to the range of the table."""
    least, most = min(each.mg[0] for each in table.rows), max(each.mg[1] for each in table.rows)
    if least == most:
        cap = min(most * (1 + _ROUNDED), policy.max_dose, *(each.mg[1] for each in _rows(policy)))
        least = most = nearest_measurable(policy, most, most * (1 - _ROUNDED), max(most, cap))
    regimens = (
        like._replace(dose=dose, duration=duration_of(policy, dose, like.oral))
        for dose in amounts(policy, least, min(most, policy.max_daily))
        if _is_near(dose, row, policy.practice.dose_tolerance)
    )
    return [each for each in regimens if not broken_limits(policy, each)]


def _child_egfr(age: float, creatinine: float) -> float:
    """Pottel's height-independent equation, in mL/min/1.73 m², from the median creatinine for the age."""
    return 107.3 * (0.027 * max(age, 1) + 0.2329) / creatinine


def regimen_begun(policy: EffectivePolicy) -> Regimen | None:
    """The regimen that a single dose begins, in a scheme of peaks. One that may be a load needs a level.

    Its interval is the one typed, or else the shortest of the table's for that dose that is not yet past.
    """
    given, protocol, table = policy.case.given, policy.protocol, None
    if len(given) == 1 and protocol and (policy.aims_at_peak or protocol.interval_nomogram):
        table = None if policy.limits.max_load_per_kg and not policy.case.fitted_levels else nomogram(policy)
    if not table:
        return None
    dose, typed = given[0], [row.interval for row in policy.case.doses if row.interval and not row.planned]
    ahead = [h for h in table.intervals if policy.case.now <= dose.time + h + policy.practice.slack(h)]
    regimens = (Regimen(dose.amount, hours, dose.duration, dose.oral) for hours in typed or ahead)
    return next((each for each in regimens if table.has(each, policy.practice.dose_tolerance)), None)


def _for_patient(row: FirstRegimen, policy: EffectivePolicy) -> FirstRegimen:
    """Under a hospital's own first dose and interval, and its caps."""
    limits, practice = policy.limits, policy.practice
    if practice.first_dose_per_kg:
        row = replace(row, per_kg=(practice.first_dose_per_kg,) * 2, mg=(0.0, math.inf), source="your table")
    if practice.first_interval and row.intervals:
        row = replace(row, intervals=(practice.first_interval,), source="your table")
    if not (row.per_kg or row.mg[0]):
        row = replace(row, per_kg=(limits.min_load_per_kg, limits.max_load_per_kg or math.inf))
    low, high = map(policy.mg, row.per_kg) if row.per_kg else row.mg
    most = min(row.mg[1], policy.max_dose)
    return replace(row, mg=(min(low, most), min(high, most)))


def _is_near(dose: float, row: FirstRegimen, tolerance: float) -> bool:
    return row.mg[0] * (1 - tolerance) <= dose <= row.mg[1] * (1 + tolerance)

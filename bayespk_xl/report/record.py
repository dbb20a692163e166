"""What a note rests on: the values used, and the timed doses and levels."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks.kidneys import KIDNEY_TESTS
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.dose_history import BAG_CHANGE_HOURS, dose_history
from bayespk_xl.dosing.kidney_function import had_renal_replacement, results_of
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY, WEEK, is_continuous
from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.models.covariates import COVARIATES, FROM_TREATMENTS, OF_DIALYSIS, Covariate
from bayespk_xl.models.facts import spoken
from bayespk_xl.models.formulas import OBESE_BMI, adjusted_weight, bmi, cockcroft_gault
from bayespk_xl.report.dialysis import treatments_text
from bayespk_xl.report.formats import creatinine_text, dose_text, figure, hours_text, interval_text, listed
from bayespk_xl.report.templates import Words

_LATEST = 6
"""Runs of doses, and levels, that are listed."""
_TREND = 3
"""Creatinines that are listed after the first."""
_ON_TIME = 0.2
"""The share of an interval by which regular doses may stray."""
_SHORTEST_ROUNDED = 4
"""An interval of so many hours or more is given to the hour."""
_SIZES = {"ffm": "fat-free mass", "lean_weight": "lean weight", "ibw": "ideal weight"}
_INFANT_AGES = frozenset({"postmenstrual_age", "postnatal_age"})
_SAID_APART = frozenset({"weight", "creatinine", "crcl", "mic", "male", "female"})


def record_lines(case: Case) -> Iterator[str]:
    yield f"Doses given: {_doses(case)}"
    yield from _not_given(case)
    if case.dialysis:
        yield f"Renal replacement: {treatments_text(case) or 'none in the past week'}"
    yield from _levels(case)
    yield from _creatinines(case)
    if case.rows:
        yield f"Rows read: {case.rows.used} used, {case.rows.set_aside} set aside"


def values_used(advised: Recommendation) -> Iterator[str]:
    policy = advised.choice.policy
    known, parts = policy.covariates, []
    used = {name for model in advised.case.models for name in model.covariates if name in known}
    used -= {each.flag for each in policy.dosing.interactions if not known.get(each.flag)}
    given = dict(advised.case.patient.covariates).keys()
    assumed = {name for model in advised.case.models for name in used & model.defaults.keys() - given}
    assumed -= {*FROM_TREATMENTS, *OF_DIALYSIS, "renal_replacement"}
    binding = {each.usual.name for each in policy.dosing.sensitivities if each.spoils_total}
    used = (used | (binding & known.keys() & {"serum_albumin"})) - assumed
    if known.get("age", 0) >= 2 and not used.isdisjoint(_INFANT_AGES):
        used = (used - _INFANT_AGES) | {"age"}
    if used & {"male", "female"}:
        parts.append("male" if known["male"] else "female")
    if "weight" in known:
        parts.append(f"weight {known['weight']:.4g} kg")
        if not advised.withheld and policy.limits.dosing_weight == "adjusted":
            parts.append(f"adjusted weight {figure(policy.weight)} kg for limits in mg/kg")
    used -= {*FROM_TREATMENTS, *(set(OF_DIALYSIS) - advised.case.dialysis.bearing), "renal_replacement"}
    if "creatinine" in known and not advised.case.dialysis.hides_creatinine(advised.case.now):
        is_unused = policy.safety.cleared_by_kidneys and not follows_kidneys(advised)
        parts.append(
            f"creatinine {creatinine_text(known['creatinine'])}{', which the model does not use' * is_unused}"
        )
    if policy.safety.cleared_by_kidneys or "creatinine" in used:
        parts += _kidney_function(advised)
    used |= advised.case.dialysis.bearing & given & known.keys()
    parts += (
        _covariate(advised.case, name, known[name])
        + " (assumed)" * (name in OF_DIALYSIS and name not in given)
        for name in sorted(used - _SAID_APART)
    )
    if "mic" in known:
        parts.append(f"MIC {known['mic']:g} mg/L")
    if parts:
        yield f"Values used: {', '.join(parts)}"
    is_on_the_prior = advised.has_plan and not advised.case.fitted_levels
    taken = [_covariate(advised.case, name, known[name]) for name in sorted(assumed) if is_on_the_prior]
    if "serum_albumin" in binding - known.keys() and any(
        each.unbound is None for each in advised.case.levels
    ):
        taken.append("a normal albumin (if it is low, a total level understates the drug)")
    if taken:
        yield f"Not entered, so taken as: {'; '.join(taken)}"


def follows_kidneys(advised: Recommendation) -> bool:
    """Whether a model has a measure of them."""
    return any(not model.covariates.isdisjoint(KIDNEY_TESTS) for model in advised.case.models)


def _kidney_function(advised: Recommendation) -> Iterator[str]:
    """What a pharmacist would work out, and any floor or cap by which the model departs from it."""
    known = advised.choice.policy.covariates
    typical = advised.choice.posterior.leading.subject.typical(advised.case.now)
    if (floored := typical.get("floored_creatinine", 0)) > known.get("creatinine", math.inf):
        yield f"which the model raises to {creatinine_text(float(floored))}"
    own = None
    if known.keys() >= {"age", "male", "weight", "creatinine"} and known["age"] >= 18:
        own = cockcroft_gault(known["age"], known["male"], known["weight"], known["creatinine"])
    if had_renal_replacement(advised.case):
        return
    if own is not None:
        other, weight = "", known["weight"]
        if "height" in known and bmi(weight, known["height"]) >= OBESE_BMI:
            adjusted = own * adjusted_weight(known["male"], weight, known["height"]) / weight
            other = f"; {adjusted:.0f} on adjusted weight"
        yield f"creatinine clearance {own:.0f} mL/min (Cockcroft-Gault, actual weight{other})"
    if (used := typical.get("crcl")) is not None and not (own and math.isclose(used, own, rel_tol=0.02)):
        said = f"{float(used):.0f} mL/min"
        for name, size in _SIZES.items():
            if own and name in typical and math.isclose(own * typical[name] / known["weight"], used):
                said += f" (on {size})"
        yield f"{'which the model takes as' if own else 'creatinine clearance by the model'} {said}"


def _covariate(case: Case, name: str, value: float) -> str:
    if words := dict(case.dosing.covariate_words).get(name):
        return words[bool(value)] if words[1:] else words[0].format(figure(value))
    known = COVARIATES.get(name, Covariate(name, flag=any(name in model.defaults for model in case.models)))
    unit, flag = known.unit, known.flag
    if name == "postnatal_age":
        return (
            f"postnatal age {value * DAY:.0f} h" if value < 2 else f"postnatal age {math.floor(value)} days"
        )
    if name in ("gestational_age", "postmenstrual_age"):
        weeks, days = divmod(math.floor(value * 7 + 0.25), 7)
        return f"{spoken(name)} {weeks}{f'+{days}' * bool(days)} weeks"
    if name == "age" and value < 2:
        return (
            f"age {math.floor(value * 12)} months"
            if value >= 1 / 6
            else f"age {math.floor(value * 365.25)} days"
        )
    if name == "age":
        value = math.floor(value)
    if flag:
        return f"{'no ' * (not value)}{spoken(name)}"
    return f"{spoken(name)} {figure(value)} {unit.removeprefix('fraction')}".rstrip()


def _creatinines(case: Case) -> Iterator[str]:
    """The trend, where there is one to see."""
    results = results_of(case, "creatinine")
    results = results[:1] + results[1:][-_TREND:]
    if results[1:] and not had_renal_replacement(case):
        trend = (f"{creatinine_text(value)} at {Words(case).time(time)}" for time, value in results)
        yield f"Creatinine: {'; '.join(trend)}"


def _doses(case: Case) -> str:
    """Runs of equal doses, by their first and last times."""
    runs, text, history = [], Words(case).time, dose_history(case)
    is_infused = history.present is not None and is_continuous(history.present)
    for run, group in groupby(history.given, key=dose_text):
        doses = list(group)
        gaps = [later.time - earlier.time - earlier.duration for earlier, later in pairwise(doses)]
        is_bagged = is_infused and doses[0].duration >= DAY / 4 and max(gaps, default=0) <= BAG_CHANGE_HOURS
        if is_bagged and not doses[0].every:
            rate = figure(doses[0].amount / doses[0].duration)
            run = f"{rate} mg/h by continuous infusion from {text(doses[0].time)}"
            run += f", the last bag hung at {text(doses[-1].time)}" * bool(doses[1:])
        elif doses[0].every:
            run += f" every {interval_text(doses[0].every)} at steady state, last at {text(doses[-1].time)}"
        elif doses[1:]:
            run += (
                f"{_spacing(doses)}, {len(doses)} doses from {text(doses[0].time)} to {text(doses[-1].time)}"
            )
        else:
            run += f" at {text(doses[0].time)}"
        runs.append(run)
    return "; ".join(["earlier doses not listed"] * (len(runs) > _LATEST) + runs[-_LATEST:]) or "none"


def _spacing(doses: Sequence[DoseEvent]) -> str:
    gaps = [round(later.time - earlier.time, 1) for earlier, later in pairwise(doses)]
    usual = round(median(gaps))
    if min(gaps) == max(gaps) and (gaps[0] == usual or usual < _SHORTEST_ROUNDED):
        return f" every {interval_text(gaps[0])}" if gaps[0] else ""
    if min(gaps) > WEEK - DAY:
        weeks = [figure(gap / WEEK, 2) for gap in gaps[-_LATEST:]]
        return f" at intervals{' lately' * (len(gaps) > _LATEST)} of {listed(weeks)} weeks"
    if all(abs(gap - usual) <= _ON_TIME * usual for gap in gaps):
        return f" about every {usual} h"
    return f" at intervals of {min(gaps):g} to {max(gaps):g} h (the last {gaps[-1]:g} h)"


def _not_given(case: Case) -> Iterator[str]:
    times = dose_history(case).held
    if times:
        earlier = [f"{len(times) - _LATEST} earlier"] * (len(times) > _LATEST)
        yield f"Held or stopped: {'; '.join([*earlier, *map(Words(case).time, times[-_LATEST:])])}"


def when_drawn(case: Case, level: Level) -> str:
    """Where a level lies among the doses, in brackets."""
    before = bisect_left(case.given, level.time, key=lambda dose: dose.time)
    return f" ({_since_dose(case.given[:before], level.time)})" if before else ""


def _since_dose(before: Sequence[DoseEvent], time: float) -> str:
    """Bags that follow each other at one rate are one infusion."""
    running = next((dose for dose in reversed(before) if time < dose.time + dose.duration), None)
    if not running:
        hours = time - before[-1].time
        return f"{hours_text(hours) if hours > WEEK else f'{hours:.3g} h'} after a dose"
    rate, start = figure(running.amount / running.duration), running.time
    for dose in reversed(before):
        if dose.time < start <= dose.time + dose.duration + BAG_CHANGE_HOURS:
            start = dose.time if dose.duration and figure(dose.amount / dose.duration) == rate else start
    steady = before[0].time == start and before[0].duration >= before[0].every > 0
    return f"during an infusion of {rate} mg/h" + f", {time - start:.3g} h after it began" * (not steady)


def _levels(case: Case) -> Iterator[str]:
    def timed(level: Level) -> str:
        return Words(case).reading(level) + when_drawn(case, level)

    def standing(level: Level) -> str:
        is_aside = case.is_early(level) and level not in case.fitted_levels
        return ", too early to use" if is_aside else ", confirmed" * level.confirmed

    used = [level for level in case.levels if not level.excluded]
    latest = [timed(level) + standing(level) for level in used[-_LATEST:]]
    earlier = [f"{len(used) - _LATEST} earlier"] * (len(used) > _LATEST)
    yield f"Levels: {'; '.join(earlier + latest) or 'none'}"
    if excluded := [level for level in case.levels if level.excluded]:
        reasons = (f"{timed(level)}: {level.comment or 'no reason recorded'}" for level in excluded)
        yield f"Levels excluded: {'; '.join(reasons)}"
    if case.pending:
        yield f"Results awaited: {'; '.join(Words(case).time(each.time) for each in case.pending)}"

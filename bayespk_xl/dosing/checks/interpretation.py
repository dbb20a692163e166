"""What changes the meaning of a level or a dose, and is not in the model."""

from __future__ import annotations

import math
from collections.abc import Iterator

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks.finding import NOTE, STOP, WARNING, Code, Finding
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.models.sensitivity import Sensitivity


def interpretation(posterior: Posterior) -> Iterator[Finding]:
    case, dosing = posterior.case, posterior.case.models[0].dosing
    yield from _dose_basis(case)
    if dosing:
        yield from _early_levels(case, dosing.earliest_level_hours)
        found = (finding for each in dosing.sensitivities for finding in _ignored(posterior, each))
        yield from {finding.values["effect"]: finding for finding in found}.values()  # each effect once


def _dose_basis(case: Case) -> Iterator[Finding]:
    name, factor, converted = case.dose_basis
    if converted or factor != 1:
        severity = WARNING if converted else NOTE
        values = {"product": name or None, "factor": factor, "converted": bool(converted)}
        yield Finding.of(Code.SALT, severity, "doses", converted, **values)


def _early_levels(case: Case, least: float) -> Iterator[Finding]:
    """One that was set aside is old news once a later one is fitted."""
    latest = max((level.time for level in case.fitted_levels), default=-math.inf)
    for level in case.levels if least else ():
        if not level.excluded and case.is_early(level):
            is_aside = level not in case.fitted_levels
            severity = WARNING if level.confirmed else STOP
            if is_aside:
                severity = WARNING if level.time > latest else NOTE
            values = {"level": level, "hours": case.hours_after_dose(level), "least": least}
            yield Finding.of(Code.EARLY_LEVEL, severity, "levels", [level.row], is_aside=is_aside, **values)


def _ignored(posterior: Posterior, sensitivity: Sensitivity) -> Iterator[Finding]:
    """A total level that would lead to too much drug is a stop, unless it is corrected or confirmed."""
    case, timeline, usual = posterior.case, posterior.fits[0].subject.timeline, sensitivity.usual
    if usual.name not in timeline.baseline:
        return
    said = {"covariate": usual, "is_flag": usual.is_flag, "effect": sensitivity.effect}
    totals = [each for each in case.fitted_levels if each.unbound is None]
    corrected = [each for each in totals if each.uncorrected is not None and sensitivity.correction]
    totals = [each for each in totals if each.uncorrected is None and not each.confirmed]
    drawn = {level: timeline.at(level.time)[usual.name] for level in totals if sensitivity.spoils_total}
    if spoilt := [level for level, value in drawn.items() if not usual.holds(value)][::-1]:
        level, value = spoilt[0], drawn[spoilt[0]]
        yield Finding.of(
            Code.IGNORED_COVARIATE,
            STOP,
            "levels",
            (each.row for each in spoilt),
            value=value,
            level=level,
            corrected=sensitivity.corrected(level.value, value),
            takes_unbound=bool(case.models[0].stated_unbound_fraction),
            **said,
        )
        return
    if corrected:
        value = timeline.at(corrected[-1].time)[usual.name]
        yield Finding.of(Code.CORRECTED_LEVEL, WARNING, "levels", value=value, **said)
        return
    is_modelled = all(usual.name in model.covariates for model in case.models)
    value = timeline.at(case.now)[usual.name]
    if not usual.holds(value) and (sensitivity.spoils_total or not is_modelled):
        yield Finding.of(Code.IGNORED_COVARIATE, WARNING, "patient", value=value, **said)

"""Pauses in a regular regimen, where doses may have been given and not recorded.

Three questions are asked of a pause. Would its doses still matter? Does the record explain it? Do the levels
decide it, by their Bayes factor? `_verdict` turns the answers into a severity.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks.amounts import usual_protocol
from bayespk_xl.dosing.checks.dates import last_start
from bayespk_xl.dosing.checks.finding import NOTE, STOP, WARNING, Code, Finding, Severity, per_posterior
from bayespk_xl.dosing.checks.goodness_of_fit import typical_patient
from bayespk_xl.dosing.checks.kidneys import is_on_dialysis
from bayespk_xl.dosing.checks.leave_one_out import log_evidence
from bayespk_xl.dosing.dose_history import LATE_HOURS, Gap, dose_history
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level, dose_rows
from bayespk_xl.dosing.thresholds import DATES, MISSING
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent

_LATEST = 5
"""The levels are asked about only so many gaps, since each can take a fit."""


@per_posterior
def missing_doses(posterior: Posterior) -> tuple[Finding, ...]:
    return tuple(_findings(posterior))


def has_missing_doses(posterior: Posterior) -> bool:
    """Whether a dose that would still count may have been given, and no row says."""
    return any(finding.code != Code.STOPPED for finding in missing_doses(posterior))


def _findings(posterior: Posterior) -> Iterator[Finding]:
    """The longest gaps count as wrong dates. A course with no protocol has no regimen to pause."""
    case, dosing = posterior.case, posterior.case.models[0].dosing
    history, drawn = dose_history(case), max((level.time for level in case.fitted_levels), default=-math.inf)
    gaps = [
        gap
        for gap in history.gaps
        if gap.end - gap.last.time <= DATES.longest_gap_hours
        and ((gap.is_long and not gap.follows_load) or drawn > gap.due + LATE_HOURS)
    ]
    has_no_regimen = dosing and dosing.is_given_in_courses and not dosing.protocols
    if gaps and not has_no_regimen and not is_on_dialysis(posterior):
        for index, gap in enumerate(gaps):
            if finding := _judged(gap, posterior, weigh=index >= len(gaps) - _LATEST):
                yield finding
    if history.stopped_at is not None:
        yield Finding.of(Code.STOPPED, NOTE, "doses", time=history.stopped_at)


def _judged(gap: Gap, posterior: Posterior, weigh: bool) -> Finding | None:
    case, last, log_odds = posterior.case, gap.last, 0.0
    later = [level for level in case.fitted_levels if level.time > gap.due]
    with suppress(PKError):  # then nothing speaks for either side
        if not would_raise_levels(posterior.fits[0], sorted((*case.given, *gap.missing)), case.given):
            return None
        if later and weigh:
            log_odds = log_bayes_factor(
                replace(case, doses=(*case.doses, *dose_rows(gap.missing))), posterior
            )
    if not (verdict := _verdict(gap, case, later, log_odds, _high_level(gap, posterior.fits[0]))):
        return None
    severity, grounds = verdict
    since = last.time + last.duration if gap.is_continuous else last.time
    return Finding.of(
        Code.STEADY_STATE if last.every else Code.MISSING_DOSE,
        severity,
        "doses",
        [next(d.row for d in case.doses if d.amount and d.time <= last.time <= last_start(d))],
        since=since,
        hours=gap.end - since,
        continuous=gap.is_continuous,
        held=len(dose_history(case).held_after(last, gap.end)) or None,
        **grounds,
    )


def _verdict(
    gap: Gap, case: Case, later: Sequence[Level], log_odds: float, high: Level | None
) -> tuple[Severity, dict[str, Any]] | None:
    """The first rule that applies, as in the manual's table. `later` are the levels since a dose was due."""
    is_explained = (
        high
        or (later and kidney_injury(case))  # failing kidneys keep a level up too
        or any(level.confirmed for level in later)
        or (case.patient.all_doses and not gap.is_open)
    )
    if log_odds > math.log(MISSING.odds):
        return WARNING if is_explained else STOP, {"given": True}
    is_refuted = log_odds < -math.log(MISSING.odds)
    odds = round(math.exp(log_odds))
    lean = {"odds": odds if odds > 1 else None}
    if _hides_last_dose(gap, case) and not (is_explained or is_refuted):
        return STOP, {"on_top": True, **lean}
    if not gap.is_long or any(row.planned and gap.last.time < row.time <= gap.end for row in case.doses):
        return None  # an overdue dose has a check of its own
    if high:
        return NOTE, {"high_level": high}
    if is_refuted and later[-1].time > gap.end - gap.interval:
        return NOTE, {"not_given": True}
    return WARNING, {"undecided": True, **lean}


def _hides_last_dose(gap: Gap, case: Case) -> bool:
    """If the regimen went on, a dose given now could come on top of one. A single dose shows no regimen."""
    is_regimen = len(case.given) > 1 or bool(gap.last.every)
    return is_regimen and gap.lacks_several and gap.is_open and gap.end == case.patient.as_of


def log_bayes_factor(filled: Case, recorded: Posterior) -> float:
    """How much more probable the levels are with doses filled in."""
    return log_evidence(Posterior(filled).rough) - log_evidence(recorded)


def would_raise_levels(fit: Fit, filled: Sequence[DoseEvent], recorded: Sequence[DoseEvent]) -> bool:
    """Every dose of a course counts towards its total."""
    case, dosing = fit.case, fit.model.dosing
    if dosing and dosing.is_given_in_courses:
        return True
    times = sorted({case.now, *(level.time for level in case.fitted_levels)})
    with_them, without = (fit.mode.levels(times, doses) for doses in (filled, recorded))
    return bool((with_them > MISSING.matters * without).any())


def _high_level(gap: Gap, fit: Fit) -> Level | None:
    """The last level before the gap, if it shows or implies too high a level when the dose was due."""
    since, until = gap.last.time - gap.interval, gap.due + LATE_HOURS
    level = next((level for level in reversed(fit.levels) if since <= level.time <= until), None)
    if level is None or level.censored == "<":
        return None
    when_due, when_drawn = typical_patient(fit).levels([gap.due, level.time], fit.case.given)[:, 0].tolist()
    ceiling = min(_ceilings(gap, fit), default=MISSING.high_without_target * when_due)
    return level if level.value * min(when_due, when_drawn) > ceiling * when_drawn else None


def _ceilings(gap: Gap, fit: Fit) -> list[float]:
    """The drug's own upper limits for a trough, or for the level during a continuous infusion."""
    if (protocol := usual_protocol(fit.subject)) is None:
        return []
    if gap.is_continuous:
        hours = {"trough": 1, "average": 1, "AUC24": 24}
        tops = [target.high / hours[target.measure] for target in protocol.targets if target.measure in hours]
    else:
        tops = [target.high for target in protocol.targets if target.measure == "trough"]
        tops.append(protocol.settings["trough_ceiling"])
    return [top for top in tops if top < math.inf]

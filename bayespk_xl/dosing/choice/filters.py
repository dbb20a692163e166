"""The protocol's filters on the regimens that the limits allow.

1. Before any level, a nomogram sets the interval and the range of doses, unless it takes no account of
   the kidneys, or of what replaces them, and would very probably give too much. If it would probably give too
   little, its doses are extended infusions, where the protocol has them.
2. With a daily target, a day or more between doses is offered only where the drug lasts.
3. Each bag of a continuous infusion holds a whole number of dose steps.
4. With a ceiling on the trough, doses are spaced no further than it needs.
5. A drug that is changed by steps moves by no more than its step, or than is likely to be enough.
6. With a peak as the aim, a high trough lengthens the interval, by no more than will do. The dose is kept
   if it can be.
7. A trough far above the MIC brings a cut, where less drug is all but sure to be on target. One under
   the MIC brings a rise, where the limits allow it.

Short of the last three, the present regimen passes, unless a nomogram by the kidneys rules a drug that
waits for levels. So does a list of doses given outright, and all of a model with none.
"""

from __future__ import annotations

import math
from itertools import pairwise

from bayespk_xl.dosing.choice.attainment import Option, TargetAttainment
from bayespk_xl.dosing.choice.candidates import extended_hours, is_under_the_mic
from bayespk_xl.dosing.choice.confirmed import high_trough, low_peak, measured_peak
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.nomogram import by_protocol, first_regimens, is_clearance_under, nomogram
from bayespk_xl.dosing.choice.steps import by_steps
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous
from bayespk_xl.kinetics.inputs import Regimen


def filtered(assessor: TargetAttainment, regimens: list[Regimen]) -> list[Option]:
    policy = assessor.policy
    if policy.present and not policy.doses and high_trough(policy):
        regimens = [each for each in regimens if each.interval > policy.present.interval] or regimens
        regimens = _without_a_guess_at_the_peak(policy, regimens, policy.present)
    options = _spaced(assessor, regimens)
    if not (policy.present and policy.case.fitted_levels) or policy.doses:
        return options
    options = _at_the_same_dose(assessor, options, policy.present)
    options = by_steps(assessor, options, policy.present)
    if policy.targets[0].measure == "fT>MIC" and policy.trough_range[0] and is_under_the_mic(policy):
        return _with_more(assessor, options, policy.present)
    return _without_surplus(assessor, options, policy.present)


def _without_a_guess_at_the_peak(
    policy: EffectivePolicy, regimens: list[Regimen], present: Regimen
) -> list[Regimen]:
    """A trough says little of the peak, so the protocol's dose is not cut on one."""
    table, tolerance = nomogram(policy), policy.practice.dose_tolerance
    if not (policy.aims_at_peak and table and table.has_dose(present.dose, tolerance)) or measured_peak(
        policy
    ):
        return regimens
    return [each for each in regimens if table.has_dose(each.dose, tolerance)] or regimens


def _with_more(assessor: TargetAttainment, options: list[Option], present: Regimen) -> list[Option]:
    """If the level is a trough on that regimen."""
    latest = LatestLevel(assessor.posterior, assessor.policy.practice.trough_window)
    more = [each for each in options if daily(each.regimen) > daily(present) and not each.is_excessive]
    is_offered = any(is_continuous(each.regimen) == is_continuous(present) for each in more)
    return more if is_offered and latest.is_trough and latest.regimen == present else options


def _at_the_same_dose(assessor: TargetAttainment, options: list[Option], present: Regimen) -> list[Option]:
    longer = [
        each.regimen for each in options if each.within > 0.5 and each.regimen.interval > present.interval
    ]
    if not (assessor.policy.aims_at_peak and longer) or low_peak(assessor.policy):
        return options
    interval = min(each.interval for each in longer)
    near = [each for each in options if each.regimen.interval <= interval]
    if any((each.dose, each.interval) == (present.dose, interval) for each in longer):
        return [each for each in near if each.regimen.dose == present.dose]
    return near


def has_surplus(assessor: TargetAttainment, present: Regimen) -> bool:
    """A low MIC counts as the empirical one, since it is rough and other bacteria may be there."""
    policy, practice = assessor.policy, assessor.policy.practice
    if policy.targets_of(present)[0].measure != "fT>MIC":
        return False
    mic = max(policy.covariates.get("mic", 0), practice.empirical_mic)
    return bool(mic) and assessor.spread("trough", present).median > practice.surplus_over_mic * mic


def _without_surplus(assessor: TargetAttainment, options: list[Option], present: Regimen) -> list[Option]:
    if not has_surplus(assessor, present):
        return options
    less = [
        each
        for each in options
        if daily(each.regimen) < daily(present) and not is_continuous(each.regimen)
        if each.within >= assessor.policy.practice.sure_chance
    ]
    return less or options


def _spaced(assessor: TargetAttainment, regimens: list[Regimen]) -> list[Option]:
    policy = assessor.policy
    regimens = [each for each in regimens if _fills_bags(assessor, each)] or regimens
    if standard := _by_nomogram(assessor, regimens):
        return standard
    intervals = sorted({regimen.interval for regimen in regimens if not is_continuous(regimen)})
    if (
        policy.doses
        or not policy.protocol
        or len(intervals) < 2
        or (intervals[-1] < DAY and not policy.aims_at_peak)
    ):
        return assessor.screen(regimens)
    if all(target.measure.startswith(("AUC24", "average")) for target in policy.targets):
        is_slow = is_clearance_under(policy, policy.practice.daily_clearance)
        longest = max(_longest_that_lasts(assessor, regimens, intervals), DAY * is_slow)
        return assessor.screen([regimen for regimen in regimens if _kept(assessor, regimen, longest)])
    options = assessor.screen(regimens)
    longest = _shortest_that_clears(assessor, options, intervals)
    return [option for option in options if _kept(assessor, option.regimen, longest)]


def _fills_bags(assessor: TargetAttainment, regimen: Regimen) -> bool:
    policy = assessor.policy
    steps = regimen.dose * min(policy.practice.bag_hours / DAY, 1) / policy.limits.dose_step
    is_bagged = is_continuous(regimen) and policy.practice.bag_hours < DAY and regimen != policy.present
    return not is_bagged or abs(math.remainder(steps, 1)) < 1e-6


def _by_nomogram(assessor: TargetAttainment, regimens: list[Regimen]) -> list[Option]:
    policy = assessor.policy
    table, standard = first_regimens(policy), by_protocol(policy, regimens)
    if not (table and standard):
        return []
    options = assessor.screen(standard)
    if (hours := extended_hours(policy)) and not policy.present and all(each.below > 0.5 for each in options):
        options = assessor.screen([each._replace(duration=max(each.duration, hours)) for each in standard])
    allows_for_kidneys = table.clearance or table.is_for_one_dose or policy.is_ranked_on_dialysis
    if not allows_for_kidneys and all(each.above >= policy.practice.first_regimen_excess for each in options):
        return []
    present, is_strict = policy.present, table.clearance and policy.safety.waits_for_levels
    if present and is_strict and not table.has(present, policy.practice.dose_tolerance):
        present = None
    others = [each for each in regimens if (is_continuous(each) or each == present) and each not in standard]
    return options + (assessor.screen(others) if others else [])


def _kept(assessor: TargetAttainment, regimen: Regimen, longest: float) -> bool:
    return regimen.interval <= longest or is_continuous(regimen) or regimen == assessor.policy.present


def _longest_that_lasts(assessor: TargetAttainment, regimens: list[Regimen], intervals: list[float]) -> float:
    for shorter, interval in pairwise(intervals):
        if interval >= DAY and not _lasts(assessor, next(r for r in regimens if r.interval == interval)):
            return shorter
    return intervals[-1]


def _lasts(assessor: TargetAttainment, regimen: Regimen) -> bool:
    trough, average = (assessor.spread(measure, regimen).median for measure in ("trough", "average"))
    return trough >= assessor.policy.practice.least_trough_share * average


def _shortest_that_clears(assessor: TargetAttainment, options: list[Option], intervals: list[float]) -> float:
    """The shortest interval at which the trough is likely to be under its ceiling.

    That is judged for the least dose that reaches the aim with room to spare. Unless the aim is a peak, it
    is a day or more.
    """
    policy = assessor.policy
    ceiling = next((t.high for t in policy.targets if t.measure == "trough" and not t.low), None)
    if ceiling is None or policy.targets[0].measure == "fT>MIC":
        return intervals[-1]
    needed = policy.practice.cleared_chance if policy.case.fitted_levels else 0.5
    for interval in intervals:
        spaced = sorted(option for option in options if option.regimen.interval == interval)
        if spaced and (interval >= DAY or policy.aims_at_peak):
            enough = next(
                (each for each in spaced if each.aim >= policy.practice.least_change * policy.targets[0].low),
                spaced[-1],
            )
            if assessor.distribution("trough", enough.regimen).probability(high=ceiling) >= needed:
                return interval
    return intervals[-1]

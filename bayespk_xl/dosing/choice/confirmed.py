"""A regimen stays while its measured levels are on target, whatever a model's chances say.

A trough says little about a peak, and narrow targets give a low chance even where they were measured.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.attainment import TargetAttainment
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.nomogram import nomogram
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.first_order import FirstOrder, first_order
from bayespk_xl.dosing.kidney_function import has_risen_since, kidney_injury
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY, daily
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.protocol import PEAK_HOURS, Target


class Measured(NamedTuple):
    """The latest of each, on the present dose."""

    peak: Level | None = None
    trough: Level | None = None


def is_confirmed(assessor: TargetAttainment) -> bool:
    """For a protocol with a table of first regimens, whose targets are a peak, a trough or the MIC.

    Until a peak is measured, the protocol's dose stands for one. A trough that is aimed at must be expected
    to stay in range.
    """
    policy, case, present = assessor.policy, assessor.policy.case, assessor.policy.present
    if not (present and policy.protocol and policy.protocol.first_regimens) or kidney_injury(case):
        return False
    if "MIC" in policy.targets_of(present)[0].measure:
        return _covers_the_mic(assessor, present)
    aim, *others = policy.targets
    table, tolerance = nomogram(policy), policy.practice.dose_tolerance
    peak, trough = _measured(policy, present)
    if not table or policy.on_infusion or any(each.measure != "trough" for each in others):
        return False
    is_usual = policy.targets == policy.protocol.targets
    if not case.fitted_levels:
        return policy.aims_at_peak and is_usual and table.has(present, tolerance)
    needs_hand = not (peak and policy.aims_at_peak) or (_meets(peak, aim) and not trough)
    if is_read_by_hand(policy) and needs_hand and _is_on_target_by_hand(assessor, present):
        return True
    if is_unread(policy) and is_usual and table.has(present, tolerance):
        medians = ((t, assessor.spread(t.measure, present, t.hours).median) for t in policy.targets)
        is_steady = not has_risen_since(case, case.fitted_levels[-1].time)
        return is_steady and all(t.low <= median <= t.high for t, median in medians)
    if not trough or has_risen_since(case, trough.time) or not all(_meets(trough, each) for each in others):
        return False
    if aim.measure == "trough":
        return _meets(trough, aim) and aim.low <= assessor.spread("trough", present).median <= aim.high
    if not policy.aims_at_peak or present.interval > max(table.intervals, default=present.interval):
        return False
    return _meets(peak, aim) if peak else is_usual and table.has_dose(present.dose, tolerance)


def is_read_by_hand(policy: EffectivePolicy) -> bool:
    """Whether two levels settle the aim without a model, as for a drug that clears between its doses."""
    clears = policy.protocol and policy.protocol.interval_nomogram and policy.targets[0].measure == "AUC24"
    return policy.aims_at_peak or bool(clears)


def is_unread(policy: EffectivePolicy) -> bool:
    """Whether the aim is a peak, and the only level is neither that nor a trough. The fit must then judge."""
    if not (policy.aims_at_peak and policy.present) or len(policy.case.fitted_levels) != 1:
        return False
    return _measured(policy, policy.present) == Measured()


def _covers_the_mic(assessor: TargetAttainment, present: Regimen) -> bool:
    """By the latest level, if that is a trough, or is drawn on an infusion well after its load."""
    policy, case = assessor.policy, assessor.policy.case
    aim, model, (_, ceiling) = policy.targets_of(present)[0], case.models[0], policy.trough_range
    least = {"fT>MIC": 1 / model.unbound_fraction, "average/MIC": aim.low * policy.on_infusion}.get(
        aim.measure
    )
    if not (case.fitted_levels and least and policy.mic) or aim.high < math.inf:
        return False
    latest = LatestLevel(assessor.posterior, policy.practice.trough_window)
    is_steady = latest.shows_the_rate if policy.on_infusion else latest.is_trough
    if latest.regimen != present or not is_steady or has_risen_since(case, latest.level.time):
        return False
    carried = latest.level.value * latest.decay_until_due
    return not latest.level.censored and least * policy.mic * model.level_scale <= carried <= ceiling


def rises_without_a_peak(policy: EffectivePolicy, is_held: bool) -> Callable[[Regimen], bool]:
    """Whether a regimen gives more than doses that cannot be confirmed, with no low peak to call for it.

    They cannot where the kidneys are too poor for the protocol's table, or worse, or after a single dose
    with one level at most, or where a level holds the dose. That must not lead to more drug than better
    kidneys would get.
    """
    case, present = policy.case, policy.present
    if not (case.given and policy.protocol and policy.protocol.first_regimens and policy.aims_at_peak):
        return lambda _: False
    table, dose = nomogram(policy), case.given[-1].amount
    peak, trough = _measured(policy, present or Regimen(dose, DAY))
    if peak and peak.value < policy.targets[0].low:
        return lambda _: False
    is_full = not table or table.has_dose(dose, policy.practice.dose_tolerance)
    largest = dose if is_full and not (present and (case.given[1:] or case.fitted_levels[1:])) else math.inf
    largest = dose if is_held else largest
    is_worse = not table or bool(trough and has_risen_since(case, trough.time))
    most = daily(present) if present and is_worse else math.inf
    return lambda regimen: regimen.dose > largest or daily(regimen) > most


def low_peak(policy: EffectivePolicy) -> float | None:
    """The measured peak, if that is under its target.

    It counts for nothing in kidney injury, or if an earlier level on no larger a dose reached the target.
    """
    present, aim = policy.present, policy.targets[0] if policy.aims_at_peak else None
    if not (present and aim) or kidney_injury(policy.case):
        return None
    if any(level.value >= aim.low for level in _peaks(policy.case, lambda amount: amount <= present.dose)):
        return None
    peak = measured_peak(policy)
    return peak if peak and peak < aim.low else None


def measured_peak(policy: EffectivePolicy) -> float | None:
    """The latest on the present dose, measured or else by hand."""
    if not (policy.aims_at_peak and (present := policy.present)):
        return None
    peak, by_hand = _measured(policy, present).peak, _by_hand(policy.case, present)
    if peak and not peak.censored:
        return peak.value
    if by_hand and by_hand.shows_the_peak:
        return by_hand.level(policy.targets[0].hours or present.duration)
    return None


def peak_shortfall(policy: EffectivePolicy) -> Callable[[Regimen], float]:
    """How far a regimen would leave a low peak from the middle of its target, in proportion to the dose."""
    peak, present = low_peak(policy), policy.present
    if not (peak and present):
        return lambda _: 0.0
    aim, near = policy.targets[0], policy.practice.dose_tolerance / 2
    middle = math.sqrt(aim.low * min(aim.high, 2 * aim.low))
    return lambda regimen: max(abs(math.log(peak * regimen.dose / present.dose / middle)) - near, 0)


def high_trough(policy: EffectivePolicy) -> Level | None:
    """Where doses should clear: the latest trough on the present dose, if it is over its ceiling."""
    trough = _measured(policy, policy.present).trough if policy.present and is_read_by_hand(policy) else None
    return trough if trough and trough.censored != "<" and trough.value > policy.trough_range[1] else None


def has_peak(case: Case, amount: float) -> bool:
    """Whether a level was drawn soon after a dose of that amount."""
    return bool(_peaks(case, lambda each: each == amount))


def _peaks(case: Case, is_of: Callable[[float], bool]) -> list[Level]:
    """The levels drawn soon after doses of certain amounts."""
    times = [dose.time for dose in case.given if is_of(dose.amount)]
    return [level for level in case.fitted_levels if any(0 < level.time - t <= PEAK_HOURS for t in times)]


def _by_hand(case: Case, present: Regimen) -> FirstOrder | None:
    """If it ends at the latest level, and is of the present regimen."""
    found = first_order(case)
    if not found or found.levels[1] != case.fitted_levels[-1]:
        return None
    return found if found.dose.amount == present.dose and found.regimen in (None, present) else None


def _is_on_target_by_hand(assessor: TargetAttainment, present: Regimen) -> bool:
    """By first-order decay through the two latest levels. The fit must expect the trough to clear too."""
    policy, case = assessor.policy, assessor.policy.case
    found, aim, ceiling = _by_hand(case, present), policy.targets[0], policy.trough_range[1]
    if not found or has_risen_since(case, found.levels[1].time):
        return False
    value = found.level(aim.hours or present.duration) if policy.aims_at_peak else found.auc24 or 0
    return (
        aim.low <= value <= aim.high
        and max(found.level(present.interval), assessor.spread("trough", present).median) <= ceiling
    )


def _measured(policy: EffectivePolicy, present: Regimen) -> Measured:
    """A later level that is neither leaves no trough, since it may tell of a change."""
    doses, slack = dose_history(policy.case).administrations, policy.practice.settling_hours / 2
    found = Measured()
    for level in policy.case.fitted_levels:
        dose = next((each for each in reversed(doses) if each.time < level.time), None)
        if not dose or dose.amount != present.dose:
            found = Measured()
            continue
        hours = level.time - dose.time
        if abs(hours - (policy.targets[0].hours or dose.duration + slack)) <= slack:
            found = found._replace(peak=level)
        else:
            is_trough = abs(hours / present.interval - 1) <= policy.practice.trough_window
            found = found._replace(trough=level if is_trough else None)
    return found


def _meets(level: Level, target: Target) -> bool:
    is_unknown = level.censored == ">" or (level.censored == "<" and target.low > 0)
    return not is_unknown and target.low <= level.value <= target.high

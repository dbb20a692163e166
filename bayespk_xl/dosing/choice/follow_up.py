"""When creatinine is next due, and when the patient is next reviewed."""

from __future__ import annotations

import math
from typing import NamedTuple

from bayespk_xl.dosing.choice.next_level import Purpose, waits_for_troughs
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.remarks import needs_early_level
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.kidney_function import had_renal_replacement, is_creeping, kidney_injury, results_of
from bayespk_xl.dosing.regimens import DAY


class FollowUp(NamedTuple):
    creatinine: float | None
    """None if the drug has nothing to do with the kidneys, or creatinine does not show their function."""
    review: float


def follow_up(advised: Recommendation, morning: float | None = None) -> FollowUp:
    level = None
    if advised.next_level:
        is_series = advised.next_level.purpose == Purpose.SERIES
        level = advised.next_levels(morning)[-1 if is_series else 0].time
    return FollowUp(_creatinine(advised, level), _review(advised, level))


def _creatinine(advised: Recommendation, level: float | None) -> float | None:
    """With the level, if that is in time and not hard upon the last result. Otherwise on a morning round.

    It is daily while it rises, after a high trough, in intensive care, and where doses go by levels. Under a
    hold or an alert, no result is too recent to repeat.
    """
    case, policy, times = advised.case, advised.choice.policy, advised.choice.ward_times
    practice, is_injured = policy.practice, bool(kidney_injury(case))
    is_injured_or_near = is_injured or is_creeping(case, practice.creatinine_creep)
    is_watched = policy.safety.cleared_by_kidneys or policy.dosing.if_injured or is_injured_or_near
    if not is_watched or had_renal_replacement(case):
        return None
    latest = max((time for time, _ in results_of(case, "creatinine")), default=case.now)
    by_levels = not advised.withheld and (advised.transition.undecided or advised.transition.is_hold)
    measured = advised.choice.safety.latest
    is_high = measured and measured.is_trough_above(policy.trough_range[1])
    is_daily = is_injured_or_near or is_high or by_levels or "intensive care" in case.patient.settings
    due = latest + (practice.repeat_level_hours if is_daily else practice.creatinine_hours)
    earliest = case.now if advised.action == Action.HOLD or advised.choice.alerts else latest + DAY / 2
    if is_injured and by_levels:  # the next dose depends on it
        earliest = min(earliest, latest + DAY / 4)
    if level is not None and earliest <= level <= due + practice.on_time_hours:
        return level
    morning = times.morning_before(due)
    if not is_daily and case.now < due < times.morning_before(case.now + DAY):
        morning = times.morning_before(case.now + DAY)  # today's round is past
    if morning < latest + DAY / 2:
        morning = times.hour_before(due)
    return times.by_day(morning) if morning > case.now and not is_injured else morning


def _review(advised: Recommendation, level: float | None) -> float:
    """When the next level's result is due. One from the night waits for the morning, if it safely can.

    A level above an alarm level, or with signs of toxicity, does not wait for another.
    """
    times, practice = advised.choice.ward_times, advised.choice.policy.practice
    turnaround = practice.turnaround_hours
    if advised.shows_toxicity or any(each.code == Code.ALARM_PASSED for each in advised.choice.alerts):
        return times.hour_after(advised.case.now + turnaround)
    drawn = advised.case.now + practice.repeat_level_hours - turnaround if level is None else level
    later = times.by_day(drawn if times.is_by_day(drawn + turnaround) else drawn + turnaround) + turnaround
    can_wait = level is None or later <= needed_by(advised, level)
    return times.hour_after(later if can_wait else drawn + turnaround)


def needed_by(advised: Recommendation, level: float) -> float:
    """The time of the first dose that the result could stop. With no order, it is needed at once."""
    if advised.withheld:
        return math.inf if advised.withheld.code == Code.PROTOCOL_ORDER else level
    transition, policy = advised.transition, advised.choice.policy
    decides = transition.level_first or transition.undecided or transition.course_doses
    is_slow = waits_for_troughs(policy, advised.option.regimen)
    is_restart = transition.action == Action.START and transition.past and policy.safety.level_first
    is_failing = policy.safety.cleared_by_kidneys and kidney_injury(advised.case)
    if not (decides or is_slow or is_restart or is_failing or needs_early_level(advised.choice)):
        return math.inf
    doses = transition.coming + transition.undecided
    return next((dose.time for dose in doses if dose.time >= level), math.inf)

"""Between which times the next level of a standing regimen is worth drawing, and which kind."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.next_level import (
    Purpose,
    Sample,
    Sampling,
    SamplingTimes,
    by_value_of_information,
    waits_for_troughs,
)
from bayespk_xl.dosing.choice.score import is_near_enough
from bayespk_xl.dosing.choice.transition import Action, Transition
from bayespk_xl.dosing.choice.ward_times import WardTimes
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, is_continuous
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_INTO_THE_WINDOW = (1, 2, 4, 6)
"""Hours after the protocol's earliest time, which leave room for a dose that is given late."""
_RIVALS = 40
"""The regimens that a level could lead to."""


class Window(NamedTuple):
    earliest: float = -math.inf
    latest: float = math.inf


ANY_TIME = Window()


def first_window(policy: EffectivePolicy, transition: Transition, is_one_dose: bool) -> Window:
    """When the protocol has the first level drawn. Any time, if that is past or done.

    After one dose with no order to follow, a nomogram's hours would not show whether another may be given.
    """
    case, practice = policy.case, policy.practice
    doses = (*transition.past, *transition.coming, *transition.undecided)
    if case.levels or case.pending or not doses or doses[0].every or transition.is_hold:
        return ANY_TIME
    start = doses[0].time
    earliest, latest = start + practice.first_level_from_hours, start + practice.first_level_by_hours
    if practice.first_level_by_dose <= len(doses):
        place = max(int(practice.first_level_by_dose) - 1, 0)
        before, dose = doses[max(place - 1, 0)], doses[place]
        earliest, latest = dose.time - practice.turnaround_hours - 1, dose.time
        if dose.time - before.time >= DAY:
            # So early a level is still a trough, and its result is in time for the dose.
            latest = max(latest - practice.turnaround_hours, min(case.now, latest))
            evening = WardTimes(case, practice).day_before(latest)
            if dose.time - evening <= practice.trough_window * (dose.time - before.time):
                earliest, latest = min(earliest, evening - 1), evening
    if latest < case.now or (latest == math.inf and not practice.first_level_from_hours):
        return ANY_TIME
    if is_one_dose and policy.protocol and policy.protocol.interval_nomogram:
        latest = start + practice.repeat_level_hours
        earliest = latest - max(_INTO_THE_WINDOW)
    return Window(earliest, latest)


def ranked_times(advised: Recommendation, first: Window, morning: float | None) -> list[Sampling]:
    """Best first, and last those that are too early."""
    policy, transition, regimen = advised.choice.policy, advised.transition, advised.option.regimen
    earliest, until = _window(advised, first)
    later = _kept_up(transition, regimen, until)
    doses = transition.past[-1:] + transition.coming + later
    is_by_troughs = _goes_by_troughs(advised, first)
    is_timed = first != ANY_TIME and policy.aims_at_peak and not is_by_troughs
    hours = earliest - (transition.past + transition.coming)[0].time if is_timed else 0
    every = times = SamplingTimes(advised, until).around(
        doses, morning, [hours + each for each in _INTO_THE_WINDOW] if hours else ()
    )
    if earliest > -math.inf:  # a deadline may come first
        ripe = [each for each in times if each.time >= earliest and not each.purpose]
        last_day = [each for each in times if each.time > times[-1].time - DAY and not each.purpose]
        halfway = -math.inf if transition.level_first else (transition.start + times[-1].time) / 2
        shown = [each for each in last_day if each.time > halfway]
        last_day = shown or last_day
        troughs = [each for each in last_day if each.sample == Sample.TROUGH]
        by_day = [each for each in troughs if advised.choice.ward_times.is_by_day(each.time)]
        has_trough = any(each in by_day for each in ripe) or not (is_by_troughs and by_day)
        is_nearly_ripe = not (has_trough or regimen.oral)
        times = (
            by_day[-1:] if is_nearly_ripe and transition.level_by < math.inf else ripe or last_day or times
        )
    early = [e._replace(purpose=e.purpose or Purpose.EARLY) for e in every if e.time < times[0].time]
    if is_by_troughs or _rechecks_a_trough(advised):
        times = [each for each in times if each.sample == Sample.TROUGH and not each.purpose] or times
        if regimen.oral:  # tablets are judged by the morning's trough
            times = [each for each in times if advised.choice.ward_times.is_morning(each.time)] or times
    if waits_for_troughs(policy, regimen):
        times = [_in_time(policy, each, doses) for each in times]
    return by_value_of_information(advised, times, advised.choice.screening, _RIVALS, later) + early


def _window(advised: Recommendation, first: Window) -> Window:
    """The protocol's, or else a day or two from when a level is worth drawing."""
    case, transition, interval = advised.case, advised.transition, advised.option.regimen.interval
    (earliest, until), practice = first, advised.choice.policy.practice
    if until == math.inf and _is_long_unmeasured(advised):
        earliest, until = -math.inf, transition.start + interval * (transition.start <= case.now)
    elif until == math.inf:
        earliest = max(earliest, _worth_drawing_from(advised))
        if case.fitted_levels and not (
            transition.is_hold or transition.level_first
        ):  # no repeat of a fresh one
            earliest = max(earliest, case.fitted_levels[-1].time + min(interval, DAY) / 2)
        until = max(
            case.now + 2 * DAY, transition.start + interval, earliest + max(DAY, min(interval, 3 * DAY))
        )
    if transition.undecided or kidney_injury(case):
        before = [max(dose.time - practice.turnaround_hours, case.now) for dose in transition.undecided[:1]]
        until = min(until, case.now + practice.repeat_level_hours, *before)
    if transition.undecided:
        earliest = min(earliest, until - practice.turnaround_hours - 1)
    return Window(earliest, until)


def _is_long_unmeasured(advised: Recommendation) -> bool:
    """Whether a drug with a hold level has been given for two days with no usable level."""
    case, transition = advised.case, advised.transition
    if case.fitted_levels or case.pending or advised.choice.policy.hold_levels[0] == math.inf:
        return False
    return bool(transition.past and transition.coming) and case.now - transition.past[0].time >= 2 * DAY


def _worth_drawing_from(advised: Recommendation) -> float:
    """A new regimen needs time to show, and one that is on target needs only a routine check."""
    case, policy, transition, option = advised.case, advised.choice.policy, advised.transition, advised.option
    practice = policy.practice
    if transition.undecided and case.fitted_levels and not (transition.level_first or transition.is_hold):
        decided = min(transition.undecided[0].time, case.now + practice.repeat_level_hours)
        return decided - practice.turnaround_hours - 1
    if transition.is_hold or transition.undecided or not transition.coming:
        return -math.inf
    if transition.action != Action.CONTINUE:
        is_gradual = transition.past and not policy.aims_at_peak
        hours = max(practice.level_after_change_hours, DAY if is_gradual else 0)
        fresh = [level.time + DAY / 2 for level in case.fitted_levels[-1:]]
        return max([transition.start + hours if hours else -math.inf, *fresh])
    is_settled = advised.choice.is_confirmed or option.within >= practice.sure_chance
    if not ((is_settled or is_near_enough(option, policy)) and case.fitted_levels):
        return -math.inf
    if transition.level_by < math.inf:
        return -math.inf
    is_watched = "intensive care" in case.patient.settings or is_continuous(option.regimen)
    is_watched = is_watched or (option.above >= practice.much_excess and not is_settled)
    wait = practice.routine_level_hours / (2 if is_watched else 1)
    return case.fitted_levels[-1].time + wait - practice.on_time_hours


def _goes_by_troughs(advised: Recommendation, first: Window) -> bool:
    """Whether a target is read off a trough. For a peak, the protocol times the first level."""
    policy = advised.choice.policy
    if not policy.aims_at_peak:
        return policy.targets_of(advised.option.regimen)[0].measure in ("trough", "fT>MIC")
    is_before_a_dose = first != ANY_TIME and policy.practice.first_level_by_dose < math.inf
    return bool(advised.case.fitted_levels) or is_before_a_dose


def _rechecks_a_trough(advised: Recommendation) -> bool:
    latest, transition = advised.choice.safety.latest, advised.transition
    return bool(latest and latest.is_trough) and transition.level_by < math.inf and not transition.level_first


def _in_time(policy: EffectivePolicy, sampling: Sampling, doses: tuple[DoseEvent, ...]) -> Sampling:
    """A trough at the dose's own time moves earlier, so that its result is back for that dose."""
    time = sampling.time - policy.practice.turnaround_hours
    is_at_dose = sampling.sample == Sample.TROUGH and any(dose.time == sampling.time for dose in doses)
    return (
        sampling._replace(time=time, on_round=False) if is_at_dose and time >= policy.case.now else sampling
    )


def _kept_up(transition: Transition, regimen: Regimen, until: float) -> tuple[DoseEvent, ...]:
    """The doses after those of the plan, which covers a few days."""
    if transition.undecided or not transition.coming or regimen.interval == THRICE_WEEKLY:
        return ()
    last = transition.coming[-1]
    count = math.floor((until - last.time) / regimen.interval)
    return tuple(last._replace(time=last.time + (each + 1) * regimen.interval) for each in range(count))

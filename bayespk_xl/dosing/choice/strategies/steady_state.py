"""A regimen that is repeated until further notice, and judged at steady state."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.confirmed import low_peak
from bayespk_xl.dosing.choice.latest_level import excluded_high_level
from bayespk_xl.dosing.choice.next_level import (
    Purpose,
    Sample,
    Sampling,
    SamplingTimes,
    by_value_of_information,
    waits_for_troughs,
)
from bayespk_xl.dosing.choice.nomogram import first_regimens
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.score import is_near_enough
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.transition import Action, Transition, transition_to
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, is_continuous
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_ANY_TIME = -math.inf, math.inf
_INTO_THE_WINDOW = (1, 2, 4, 6)
"""Hours after the protocol's earliest time, which leave room for a dose that is given late."""
_RIVALS = 40
"""The regimens that a level could lead to."""


class SteadyState(Strategy):
    def for_option(self, option: Option, is_typed: bool) -> Strategy:
        """One dose at a time with failing or very poor kidneys, or if every regimen is likely too much."""
        is_hopeless = (
            not is_typed and option.is_excessive and option.within < self.policy.practice.fair_chance
        )
        is_hopeless = is_hopeless and Rule.LOW_TROUGH not in self.choice.bound_by
        is_hopeless = is_hopeless and not (
            self.case.fitted_levels and (self.choice.prescribed or low_peak(self.policy))
        )
        is_hopeless = is_hopeless and not (self.policy.aims_at_peak and self.choice.is_standard(option))
        table = None if is_typed else first_regimens(self.policy)
        is_hopeless = is_hopeless or (table is not None and not table.intervals)
        if self.policy.safety.waits_for_levels and (is_hopeless or kidney_injury(self.case)):
            return ByLevels(self.choice, is_hopeless)
        return self

    def propose(self, regimen: Regimen) -> Transition:
        """A nomogram's dose keeps its time. If the fit expects too much then, a fresh level decides."""
        transition, reading = transition_to(self.choice, regimen), self.choice.reading
        if not (reading and regimen == reading.regimen):
            return transition
        due = transition.on_time[0].time
        is_in_doubt = transition.is_hold or self.choice.safety.hold(due)
        if is_in_doubt and due - self.case.now >= self.policy.practice.turnaround_hours:
            return self._after_a_level(transition.starting(due))
        return transition

    def _after_a_level(self, transition: Transition) -> Transition:
        transition = transition.with_level_by(transition.start - self.policy.practice.turnaround_hours)
        limit = min(self.policy.trough_range[1], self.policy.hold_levels[1])
        return transition._replace(level_first=True, resume_below=limit)

    def settle(self, transition: Transition, option: Option) -> Transition:
        practice = self.policy.practice
        is_doubted = excluded_high_level(self.policy) and transition.coming and not transition.level_first
        if is_doubted or self._waits_to_clear(transition, option.regimen):
            transition = self._after_a_level(transition)
        if is_continuous(option.regimen) and transition.action != Action.CONTINUE and self._is_held_on_levels:
            transition = transition.with_level_by(transition.start + practice.recheck_hours)
        return transition.with_level_by(self._first_level(transition)[1])

    @property
    def _is_held_on_levels(self) -> bool:
        return self.policy.hold_levels[0] < math.inf

    def _waits_to_clear(self, transition: Transition, regimen: Regimen) -> bool:
        """Whether doses are spaced out to bring a trough under its ceiling. The next then waits for one."""
        policy, present = self.policy, self.policy.present
        has_ceiling = any(each.measure == "trough" and not each.low for each in policy.targets)
        if not (has_ceiling and present and self.case.fitted_levels and self._is_held_on_levels):
            return False
        if transition.level_first or transition.start - self.case.now < policy.practice.turnaround_hours:
            return False
        return regimen.interval > present.interval

    def _first_level(self, transition: Transition) -> tuple[float, float]:
        """The times between which the protocol has the first level drawn. Any, if that is past or done."""
        practice, doses = self.policy.practice, (*transition.past, *transition.coming, *transition.undecided)
        if self.case.levels or self.case.pending or not doses or doses[0].every or transition.is_hold:
            return _ANY_TIME
        earliest, latest = (
            doses[0].time + h for h in (practice.first_level_from_hours, practice.first_level_by_hours)
        )
        if practice.first_level_by_dose <= len(doses):
            place = max(int(practice.first_level_by_dose) - 1, 0)
            before, dose = doses[max(place - 1, 0)], doses[place]
            earliest, latest = dose.time - practice.turnaround_hours - 1, dose.time
            if dose.time - before.time >= DAY:
                # So early a level is still a trough, and its result is in time for the dose.
                latest = max(latest - practice.turnaround_hours, min(self.case.now, latest))
        is_timed = latest < math.inf or practice.first_level_from_hours
        return (earliest, latest) if is_timed and latest >= self.case.now else _ANY_TIME

    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        transition, regimen, now = recommendation.transition, recommendation.option.regimen, self.case.now
        earliest, until = first = self._first_level(transition)
        if until == math.inf:
            earliest = max(earliest, self._worth_drawing_from(recommendation))
            until = max(
                now + 2 * DAY,
                transition.start + regimen.interval,
                earliest + max(DAY, min(regimen.interval, 3 * DAY)),
            )
            if self._is_held_on_levels and self._is_long_unmeasured(transition):
                earliest, until = -math.inf, transition.start + regimen.interval * (transition.start <= now)
        if transition.undecided or kidney_injury(self.case):
            before = [
                max(dose.time - self.policy.practice.turnaround_hours, now) for dose in transition.undecided
            ]
            until = min(until, now + self.policy.practice.repeat_level_hours, *before[:1])
        later = _kept_up(transition, regimen, until)
        doses = transition.past[-1:] + transition.coming + later
        is_first = first != _ANY_TIME
        is_timed = is_first and self.policy.aims_at_peak and not self._goes_by_troughs(regimen, is_first)
        hours = earliest - (transition.past + transition.coming)[0].time if is_timed else 0
        times = SamplingTimes(recommendation, until).around(
            doses, morning, [hours + later for later in _INTO_THE_WINDOW] if hours else ()
        )
        early = []
        if earliest > -math.inf:  # a deadline may come first
            ripe = [each for each in times if each.time >= earliest and not each.purpose]
            last_day = [each for each in times if each.time > times[-1].time - DAY and not each.purpose]
            early, times = times, ripe or last_day or times
            early = [
                each._replace(purpose=each.purpose or Purpose.EARLY)
                for each in early
                if each.time < times[0].time
            ]
        latest = self.choice.safety.latest
        is_recheck = (
            latest and latest.is_trough and transition.level_by < math.inf and not transition.level_first
        )
        if is_recheck or self._goes_by_troughs(regimen, is_first):
            times = [each for each in times if each.sample == Sample.TROUGH and not each.purpose] or times
            if regimen.oral:  # tablets are judged by the morning's trough
                times = [each for each in times if self.choice.ward_times.is_morning(each.time)] or times
        if waits_for_troughs(self.policy, regimen):
            times = [self._in_time(each, doses) for each in times]
        return by_value_of_information(recommendation, times, self.choice.screening, _RIVALS, later) + early

    def _is_long_unmeasured(self, transition: Transition) -> bool:
        """Whether two days of doses have passed with no usable level."""
        is_long = bool(transition.past) and self.case.now - transition.past[0].time >= 2 * DAY
        return is_long and bool(transition.coming) and not (self.case.fitted_levels or self.case.pending)

    def _in_time(self, sampling: Sampling, doses: tuple[DoseEvent, ...]) -> Sampling:
        """A trough at the dose's own time moves earlier, so that its result is back for that dose."""
        time = sampling.time - self.policy.practice.turnaround_hours
        is_at_dose = sampling.sample == Sample.TROUGH and any(dose.time == sampling.time for dose in doses)
        return (
            sampling._replace(time=time, on_round=False) if is_at_dose and time >= self.case.now else sampling
        )

    def _worth_drawing_from(self, recommendation: Recommendation) -> float:
        """A new regimen needs time to show, and one that is on target needs only a routine check."""
        transition, practice = recommendation.transition, self.policy.practice
        if transition.is_hold or transition.undecided or not transition.coming:
            return -math.inf
        if transition.action != Action.CONTINUE:
            is_gradual = transition.past and not self.policy.aims_at_peak
            hours = max(practice.level_after_change_hours, DAY if is_gradual else 0)
            fresh = [level.time + DAY / 2 for level in self.case.fitted_levels[-1:]]
            return max([transition.start + hours if hours else -math.inf, *fresh])
        option = recommendation.option
        is_settled = self.choice.is_confirmed or option.within >= practice.sure_chance
        is_near = is_near_enough(option, self.policy)
        if not ((is_settled or is_near) and self.case.fitted_levels) or transition.level_by < math.inf:
            return -math.inf
        is_watched = "intensive care" in self.case.patient.settings or is_continuous(option.regimen)
        is_watched = is_watched or (option.above >= practice.much_excess and not is_settled)
        wait = practice.routine_level_hours / (2 if is_watched else 1)
        return self.case.fitted_levels[-1].time + wait - practice.on_time_hours

    def _goes_by_troughs(self, regimen: Regimen, is_first: bool) -> bool:
        """Whether a target is read off a trough. For a peak, the protocol times the first level."""
        measures = [target.measure for target in self.policy.targets_of(regimen)]
        if self.policy.aims_at_peak:
            return bool(self.case.fitted_levels) or (
                is_first and self.policy.practice.first_level_by_dose < math.inf
            )
        return measures[0] in ("trough", "fT>MIC")


def _kept_up(transition: Transition, regimen: Regimen, until: float) -> tuple[DoseEvent, ...]:
    """The doses after those of the plan, which covers a few days."""
    if transition.undecided or not transition.coming or regimen.interval == THRICE_WEEKLY:
        return ()
    last = transition.coming[-1]
    count = math.floor((until - last.time) / regimen.interval)
    return tuple(last._replace(time=last.time + (each + 1) * regimen.interval) for each in range(count))


class ByLevels(SteadyState):
    """Only the next dose is advised, and a level decides the one after it."""

    def __init__(self, choice: Choice, is_hopeless: bool) -> None:
        super().__init__(choice)
        self.is_hopeless = is_hopeless

    def _first_level(self, transition: Transition) -> tuple[float, float]:
        """A nomogram's hours would not show whether another dose may be given."""
        usual, protocol = super()._first_level(transition), self.policy.protocol
        if usual == _ANY_TIME or not (protocol and protocol.interval_nomogram):
            return usual
        latest = (transition.past + transition.coming)[0].time + self.policy.practice.repeat_level_hours
        return latest - max(_INTO_THE_WINDOW), latest

    def settle(self, transition: Transition, option: Option) -> Transition:
        if self.is_hopeless and transition.past and transition.start - self.case.now >= DAY / 2:
            transition = transition.with_level_by(transition.start - self.policy.practice.turnaround_hours)
            transition = transition._replace(level_first=True)
        transition = super().settle(transition, option)
        count = 1 + (bool(transition.first) and is_continuous(option.regimen))  # a load and its infusion
        return transition._replace(coming=transition.coming[:count], undecided=transition.coming[count:])

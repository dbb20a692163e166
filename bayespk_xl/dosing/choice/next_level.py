"""When to draw the next level: practical times, ranked by the expected value of their information."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import timedelta
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from bayespk_xl.dosing.choice.attainment import TargetAttainment
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.steps import new_interactions
from bayespk_xl.dosing.choice.value_of_information import expected_value_of_information
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.practice import USUAL_PRACTICE

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice
    from bayespk_xl.dosing.choice.recommendation import Recommendation


class Sample(Enum):
    TROUGH = auto()
    PEAK = auto()
    AFTER_DOSE = auto()
    IN_INFUSION = auto()
    IN_HOLD = auto()
    BEFORE_RESTART = auto()
    BEFORE_DOSE = auto()
    BEFORE_DECISION = auto()
    PRE_DIALYSIS = auto()
    PROTOCOL = auto()


class Purpose(Enum):
    """Why a time comes first, or why it should not be used."""

    DOSE_DEPENDS = auto()
    WITHIN_A_DAY = auto()
    DEADLINE = auto()
    UNTIL_SETTLED = auto()
    OFF_TARGET = auto()
    ONLY_CHECK = auto()
    LITTLE_GAIN = auto()
    BEFORE_CHANGE = auto()
    AFTER_CHANGE = auto()
    GAIN = auto()
    GUIDES = auto()
    SETTLED = auto()
    ROUTINE = auto()
    STILL_RISING = auto()
    LAST_DOSE = auto()
    SERIES = auto()
    PROTOCOL = auto()
    EARLY = auto()
    TOO_SOON = auto()


class Sampling(NamedTuple):
    time: float
    sample: Sample | None
    """None for the morning round alone."""
    hours: float = 0.0
    """Since the dose began, or for a peak, since it ended."""
    on_round: bool = False
    gain: float | None = None
    """In the chance of choosing a regimen on target. None where the protocol sets the time."""
    purpose: Purpose | None = None


class SamplingTimes:
    """Practical times from now until the next decision, or until the plan needs a level if that is sooner."""

    def __init__(self, recommendation: Recommendation, until: float) -> None:
        self._case, self._policy = recommendation.case, recommendation.choice.policy
        self._transition, self._regimen = transition, _ = (
            recommendation.transition,
            recommendation.option.regimen,
        )
        self._peak_hours = next((target.hours for target in self._policy.targets if target.hours), None)
        settling = self._policy.practice.settling_hours / (2 if self._peak_hours else 1)
        settling = max(settling, self._policy.dosing.earliest_level_hours)
        given = () if transition.infusing else transition.past[-2:]
        doses = (dose for dose in given + transition.coming if dose.duration < DAY / 2)
        self._distributing = [(dose.time, dose.time + dose.duration + settling) for dose in doses]
        self._times = recommendation.choice.ward_times
        self._until = self._times.hour_before(min(until, transition.level_by))
        for start, end in self._distributing:
            if start < self._until < end:
                self._until = start if start >= self._case.now else end

    def around(
        self, doses: Sequence[DoseEvent], morning: float | None, later: Sequence[float] = ()
    ) -> list[Sampling]:
        """In order of time. `later` are hours after a dose starts; by default, the middle of the interval."""
        transition, until = self._transition, self._until
        times = {
            each.time: each
            for each in self._candidates((*doses, *transition.undecided), later)
            if self._case.now <= each.time <= until and not self._is_too_soon(each.time)
            if transition.past or each.time > transition.start
        } or {until: Sampling(until, Sample.BEFORE_DECISION)}
        # A level that must have fallen under a ceiling is not drawn early.
        early = self._policy.practice.turnaround_hours * (0.5 if self._policy.aims_at_peak else 2)
        for time in self._rounds(morning):
            is_stale = transition.level_first and time < until - early
            if (transition.past or time > transition.start) and not is_stale:
                purpose = Purpose.TOO_SOON if self._is_too_soon(time) else None
                times[time] = times.get(time, Sampling(time, None))._replace(on_round=True, purpose=purpose)
        return [times[time] for time in sorted(times)]

    def _candidates(self, doses: Sequence[DoseEvent], later: Sequence[float]) -> list[Sampling]:
        transition, until, turnaround = self._transition, self._until, self._policy.practice.turnaround_hours
        if transition.is_hold:
            is_last = until >= transition.start - turnaround
            return [Sampling(until, Sample.BEFORE_RESTART if is_last else Sample.IN_HOLD)]
        if is_continuous(self._regimen):
            times = (until, *(transition.start + hours for hours in (12, 24, 36, 48)))
            return [Sampling(time, Sample.IN_INFUSION, time - transition.start) for time in times]
        if transition.level_first:
            return [Sampling(until, Sample.BEFORE_DOSE)]
        is_first = until == transition.level_by and not self._case.levels  # it may be early, to be by day
        ahead = max(
            turnaround + 1, is_first * USUAL_PRACTICE.trough_window * min(self._regimen.interval, DAY)
        )
        is_trough = any(until <= dose.time <= until + ahead for dose in doses)
        found = [Sampling(until, Sample.TROUGH)] * is_trough
        found = found or [Sampling(until, Sample.BEFORE_DECISION)] * bool(transition.undecided)
        return found + [each for dose in doses for each in self._after(dose, later)]

    def _after(self, dose: DoseEvent, later: Sequence[float]) -> list[Sampling]:
        """Times that follow a dose given at an odd minute move on to the next quarter of an hour."""
        lateness = round((self._times.hour_after(dose.time) - dose.time) * 3600) % 900 / 3600
        found = self._offsets(dose, later)
        return [found[0], *(each._replace(time=each.time + lateness) for each in found[1:])]

    def _offsets(self, dose: DoseEvent, later: Sequence[float]) -> list[Sampling]:
        trough, interval = Sampling(dose.time, Sample.TROUGH), self._regimen.interval
        if dose.oral:
            return [trough, Sampling(dose.time + 2, Sample.AFTER_DOSE, 2)]
        peak = self._peak_hours or dose.duration + self._policy.practice.settling_hours
        later = later or ((interval // 2,) if interval <= DAY else (12, 24))
        found = [
            trough,
            *(Sampling(dose.time + hours, Sample.AFTER_DOSE, hours) for hours in later if hours > peak),
        ]
        return found + [Sampling(dose.time + peak, Sample.PEAK, peak - dose.duration)] * (
            peak > dose.duration
        )

    def _is_too_soon(self, time: float) -> bool:
        return any(start < time < end - 1e-6 for start, end in self._distributing)

    def _rounds(self, morning: float | None) -> list[float]:
        """`morning` is the hour of the day, or where the tables are in hours, the time of any one round."""
        now, clock = self._case.now, self._case.clock
        days = math.ceil((self._until - now) / DAY) + 1
        if clock.origin is None:
            first = math.inf if morning is None else now + (morning - now) % DAY
            times = [first + day * DAY for day in range(days)]
        else:
            hour = self._policy.practice.morning_hour if morning is None else morning
            if hour >= DAY:
                raise PKError(f"morning: {hour:g} is not an hour of the day. Enter a time such as 06:00.")
            midnight = clock.moment(now).replace(hour=0, minute=0, second=0)
            times = [clock.hours(midnight + timedelta(days=day, hours=hour)) for day in range(days + 1)]
        return [time for time in times if now <= time <= self._until]


def waits_for_troughs(policy: EffectivePolicy, regimen: Regimen) -> bool:
    """Doses over a day apart mean slow clearance, and leave time to see a result."""
    return regimen.interval > DAY and policy.safety.level_first


def is_undisturbed(choice: Choice) -> bool:
    """Whether the record shows no kidney injury, and no interacting drug that is new."""
    return not (kidney_injury(choice.case) or new_interactions(choice.posterior, choice.policy))


def by_value_of_information(
    recommendation: Recommendation,
    times: Sequence[Sampling],
    attainment: TargetAttainment,
    rivals: int,
    later: tuple[DoseEvent, ...] = (),
) -> list[Sampling]:
    """Best first; among near ties a trough, then the morning round, then the earliest.

    Times at night come after those by day. A level could lead to any of the first `rivals` regimens of the
    plan's kind. `later` are doses that follow those of the plan.
    """
    transition, screened = recommendation.transition, recommendation.choice.screened
    infused = is_continuous(recommendation.option.regimen)
    alike = [each for each in screened if is_continuous(each.regimen) == infused] or screened
    gains = expected_value_of_information(
        attainment.posterior,
        attainment.on_target([each.regimen for each in alike[:rivals]]),
        transition.past + transition.coming + later,
        [each.time for each in times],
        same_occasions=attainment.course is not None,
    )
    valued = [each._replace(gain=gain) for each, gain in zip(times, gains.tolist(), strict=True)]
    waiting, ranked = [each for each in valued if each.purpose is None], []
    is_by_day = recommendation.choice.ward_times.is_by_day
    while waiting:
        handy = [each for each in waiting if each.on_round or is_by_day(each.time)] or waiting
        most = max(each.gain or 0 for each in handy)
        tied = [
            each
            for each in handy
            if (each.gain or 0) >= most - recommendation.choice.policy.practice.little_gain
        ]
        ranked.append(
            min(tied, key=lambda each: (each.sample != Sample.TROUGH, not each.on_round, each.time))
        )
        waiting.remove(ranked[-1])
    best, *others = *ranked, *(each for each in valued if each.purpose)
    return [best._replace(purpose=_purpose(recommendation, best)), *others]


def _purpose(recommendation: Recommendation, sampling: Sampling) -> Purpose:
    transition, policy = recommendation.transition, recommendation.choice.policy
    if transition.level_first:
        return Purpose.DOSE_DEPENDS
    if transition.undecided:
        return Purpose.WITHIN_A_DAY
    if transition.level_by < math.inf:
        return Purpose.DEADLINE
    if policy.saturable and transition.action != "continue":
        return Purpose.UNTIL_SETTLED
    kept = policy.present if recommendation.choice.is_confirmed and transition.action == "continue" else None
    if (
        kept
        and recommendation.case.fitted_levels
        and is_undisturbed(recommendation.choice)
        and dose_history(policy.case).since(kept) == -math.inf
    ):
        return Purpose.ROUTINE
    if (sampling.gain or 0) >= policy.practice.little_gain:
        return Purpose.GAIN
    if recommendation.option.within < policy.practice.fair_chance and not recommendation.outranks_chances:
        return Purpose.OFF_TARGET
    if not recommendation.case.fitted_levels:
        return Purpose.ONLY_CHECK
    if transition.action == "continue":
        return Purpose.LITTLE_GAIN
    return Purpose.AFTER_CHANGE if sampling.time > transition.start else Purpose.BEFORE_CHANGE

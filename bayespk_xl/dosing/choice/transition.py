"""From the drug now on board to a regimen: when to start, and with what first dose."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayespk_xl.dosing.choice.candidates import within_daily_limit
from bayespk_xl.dosing.choice.loading_dose import Kind, first_doses
from bayespk_xl.dosing.choice.safety import Hold, Rule
from bayespk_xl.dosing.dose_history import BAG_CHANGE_HOURS, dose_history
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous, repeated
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice

_WAITS = (*range(0, 24, 2), *range(24, 72, 4), *range(72, 168, 8), *range(168, 2_000, 24))
"""The hours at which a hold may end."""


class Action(StrEnum):
    START = "start"
    CONTINUE = "continue"
    CHANGE = "change"
    HOLD = "hold"
    NO_REGIMEN = "no regimen"
    STOP = "stop"


class Transition(NamedTuple):
    action: Action
    """What is done, after any hold."""
    past: tuple[DoseEvent, ...]
    """The doses given. A continuous infusion that is running ends now."""
    coming: tuple[DoseEvent, ...]
    """Nothing, if the level would still be too high after the longest hold."""
    first: Kind = ""
    """What the first coming dose is, if it is not one of the regimen."""
    resume_below: float = math.inf
    """The level that a hold waits for."""
    infusing: bool = False
    """Whether a continuous infusion is running now."""
    on_time: tuple[DoseEvent, ...] = ()
    """The regimen's doses with no wait and no larger first one."""
    waits: tuple[float, ...] = ()
    """The times at which a hold could end."""
    is_hold: bool = False
    hold: Hold | None = None
    """If a measured level is the reason."""
    level_by: float = math.inf
    """The latest time for the next level."""
    level_first: bool = False
    """Whether the next dose depends on that level."""
    bound_by: tuple[Rule, ...] = ()
    undecided: tuple[DoseEvent, ...] = ()
    """Where one dose is advised at a time: those that would follow, if a level allows."""
    course_doses: int = 0
    """How many doses the whole course has, if it has an end."""

    @property
    def start(self) -> float:
        return self.coming[0].time if self.coming else math.inf

    def starting(self, time: float) -> Transition:
        """With no hold and no larger first dose."""
        shift = time - self.on_time[0].time
        coming = tuple(dose._replace(time=dose.time + shift) for dose in self.on_time if time < math.inf)
        return self._replace(coming=coming, first="", is_hold=False, resume_below=math.inf)

    def without_load(self) -> Transition:
        return self.starting(self.start) if self.first else self

    def not_before(self, time: float) -> Transition:
        return self if time <= self.start else self._replace(coming=self.starting(time).coming)

    def held_until(self, time: float, resume_below: float) -> Transition:
        return self.starting(time)._replace(is_hold=True, resume_below=resume_below)

    def restart_times(self, earliest: float) -> list[float]:
        return [time for time in self.waits if time >= max(earliest, self.start)]

    def with_level_by(self, time: float) -> Transition:
        return self._replace(level_by=min(self.level_by, time))

    def bound(self, *rules: Rule) -> Transition:
        return self._replace(bound_by=tuple(dict.fromkeys((*self.bound_by, *rules))))


@lru_cache(maxsize=4)  # the regimen that the user types is often the one ranked first
def transition_to(choice: Choice, regimen: Regimen) -> Transition:
    """As the fit would have it. The safety rules come after."""
    now, policy, present = choice.case.now, choice.policy, choice.policy.present
    past = doses_so_far(choice)
    action = action_of(regimen, present, past)
    if not past:
        begins = choice.ward_times.first_tablet(regimen.interval) if regimen.oral else now
        return Transition(action, past, *first_doses(choice, regimen, past, begins))
    idle = now - past[-1].time - past[-1].duration
    if present and idle > (
        BAG_CHANGE_HOURS if policy.on_infusion else policy.practice.restart_intervals * present.interval
    ):
        action = Action.START
    earliest, due = _when_due(choice, regimen, past, action)
    transition = Transition(action, past, (), infusing=policy.on_infusion and idle <= BAG_CHANGE_HOURS)
    transition = transition._replace(on_time=repeated(regimen, earliest), waits=_waits(choice, earliest))
    ceiling, tolerated = _resume_below(choice, regimen)
    start = _low_enough(choice, transition, ceiling, tolerated)
    if start is None:
        return transition.held_until(math.inf, ceiling)
    held, latest = start > due, max(start, due) + DAY
    if action == Action.CONTINUE and present and start == due:  # a standing order keeps its times
        latest = start
    while not within_daily_limit(policy, past, repeated(regimen, start)) and start < latest:
        start = choice.ward_times.hour_after(start + 0.5)
    if held:
        return transition.held_until(start, ceiling)
    # With no level, an infusion that goes on unchanged is not loaded on a guess.
    unmeasured = transition.infusing and action == "continue" and not choice.case.fitted_levels
    if start > earliest or unmeasured:
        return transition.starting(start)
    coming, first = first_doses(choice, regimen, past, start)
    if _may_run_low(choice, regimen, first) and (sooner := _sooner(choice, regimen, past, start)) < start:
        coming, first = first_doses(choice, regimen, past, sooner)
    return _back_on_schedule(choice, transition._replace(coming=coming, first=first), regimen)


def _may_run_low(choice: Choice, regimen: Regimen, first: Kind) -> bool:
    """For a drug that is loaded: after a lone first dose, or where a low trough shows far too little."""
    policy, present = choice.policy, choice.present
    if not policy.limits.max_load_per_kg or policy.targets[0].measure != "AUC24":
        return False
    if not present:
        return first == "catch-up dose" or regimen.interval > DAY
    is_rise = daily(regimen) > daily(present.regimen) and not (policy.on_infusion or is_continuous(regimen))
    is_accounted_for = dose_history(choice.case).overdue(regimen) is None
    return (
        is_rise
        and is_accounted_for
        and choice.safety.is_low_trough
        and present.below >= policy.practice.sure_chance
    )


def _sooner(choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], due: float) -> float:
    """When the level falls to the regimen's trough. That may be well before the dose is due."""
    free = max(choice.case.now, past[-1].time + past[-1].duration)
    soonest, latest = free, due
    if choice.policy.present:  # any sooner would be an extra dose
        soonest, latest = (
            past[-1].time + regimen.interval / 2,
            due - choice.policy.practice.slack(regimen.interval),
        )
    times = [time for time in (free, *_waits(choice, free)) if soonest <= time < latest]
    trough = choice.assessor.spread("trough", regimen).median
    start = choice.thinned.first_under(trough, partial(Draws.levels, doses=past), times) if times else None
    fits = start is not None and within_daily_limit(choice.policy, past, repeated(regimen, start))
    return start if start is not None and fits else due


def _back_on_schedule(choice: Choice, transition: Transition, regimen: Regimen) -> Transition:
    """A dose that is given a little late does not move those after it."""
    present, (first, *later) = choice.policy.present, transition.coming
    if not present or present.interval != regimen.interval or is_continuous(regimen):
        return transition
    late = first.time - choice.ward_times.rounded(transition.past[-1].time + present.interval)
    coming = (first, *(dose._replace(time=dose.time - late) for dose in later))
    is_slight = first.time == choice.case.now and 0 < late <= choice.policy.practice.on_time_hours
    is_safe = not kidney_injury(choice.case) and within_daily_limit(choice.policy, transition.past, coming)
    return transition._replace(coming=coming) if is_slight and is_safe else transition


def action_of(regimen: Regimen, present: Regimen | None, past: Sequence[DoseEvent]) -> Action:
    """A dose that ran a few minutes over or under its time is still the same order."""
    if not past:
        return Action.START
    present = present or Regimen(past[-1].amount, regimen.interval, past[-1].duration, past[-1].oral)
    close = abs(regimen.duration - present.duration) <= 0.1 * regimen.duration
    return (
        Action.CONTINUE if close and regimen._replace(duration=present.duration) == present else Action.CHANGE
    )


def doses_so_far(choice: Choice) -> tuple[DoseEvent, ...]:
    """A continuous infusion that is running ends now."""
    past = (_cut_short(choice, dose) for dose in dose_history(choice.case).given)
    return tuple(dose for dose in past if dose.amount)


def _cut_short(choice: Choice, dose: DoseEvent) -> DoseEvent:
    run = choice.case.now - dose.time
    if choice.policy.on_infusion and run < dose.duration and not dose.every:
        return dose._replace(amount=dose.amount * run / dose.duration, duration=run)
    return dose


def _when_due(
    choice: Choice, regimen: Regimen, past: Sequence[DoseEvent], action: Action
) -> tuple[float, float]:
    """The earliest start, and the latest that is not a hold."""
    present, last = choice.policy.present, past[-1]
    free = max(choice.case.now, *(dose.time + dose.duration for dose in past[-3:]))
    if choice.policy.on_infusion:
        return free, free if is_continuous(regimen) else free + regimen.interval
    if is_continuous(regimen):
        return free, max(free, last.time + (present.interval if present else DAY / 2))
    times, is_new = choice.ward_times, not present or present.interval != regimen.interval
    due = last.time + regimen.interval
    due = max(free, times.nearest_round(due, regimen.interval) if is_new else times.nearest_hour(due))
    planned = [dose.time for dose in dose_history(choice.case).to_come if dose.time >= free]
    if planned and abs(planned[0] - due) <= choice.policy.practice.slack(regimen.interval):
        return planned[0], planned[0]
    is_larger = present and regimen.dose >= choice.policy.practice.least_change * present.dose
    if present and is_larger and action == "change" and not choice.policy.aims_at_peak:
        # Waiting out a longer interval would leave a gap, which only a drug dosed for its peak wants.
        return min(max(free, times.nearest_hour(last.time + present.interval)), due), due
    return due, due


def _resume_below(choice: Choice, regimen: Regimen) -> tuple[float, float]:
    """The level before a dose that goes with the top of the targets, and the highest that needs no hold."""
    spread, policy = choice.assessor.spread, choice.policy
    if policy.protocol and policy.targets == policy.protocol.targets and policy.safety.level_first:
        hold, resume = policy.hold_levels  # a forecast level holds a dose as a measured one would
        if hold < math.inf and is_continuous(regimen) == policy.on_infusion:
            return resume, resume if kidney_injury(choice.case) else hold
    found, targets = [(math.inf, math.inf)], choice.policy.targets_of(regimen)
    for target in [each for each in targets if each.measure == "trough" and each.high < math.inf] or targets:
        if target.high == math.inf or target.measure.startswith(("peak", "level", "fT")):
            continue
        trough, median = (spread(measure, regimen).median for measure in ("trough", target.measure))
        level = target.high * (trough / median if 0 < median < math.inf else 1)
        tolerated = level * choice.policy.practice.least_change if target.low else level
        if target.low and target.measure == "trough" and choice.policy.hold_levels[0] < math.inf:
            tolerated = max(tolerated, choice.policy.hold_levels[0])  # under the hold level, a cut is enough
        found.append((level, tolerated))
    ceiling, tolerated = min(found)
    step = 1 if ceiling >= 10 else 0.1 if ceiling >= 1 else 0.01  # a threshold for a ward is round
    return (ceiling if ceiling == math.inf else round(math.floor(ceiling / step + 1e-6) * step, 2)), tolerated


def _low_enough(choice: Choice, transition: Transition, ceiling: float, tolerated: float) -> float | None:
    """When the median level has fallen far enough."""
    levels, earliest = partial(Draws.levels, doses=transition.past), transition.on_time[0].time
    if ceiling == math.inf or choice.thinned.is_under(tolerated, levels, earliest):
        return earliest
    return choice.thinned.first_under(ceiling, levels, transition.waits)


def _waits(choice: Choice, earliest: float) -> tuple[float, ...]:
    longest = choice.policy.practice.longest_hold_hours
    present = choice.policy.present
    if present and present.oral:  # tablets keep their times of day
        last = choice.case.given[-1].time
        kept = choice.ward_times.nearest_hour(earliest + (last - earliest + 1) % present.interval - 1)
        return tuple(
            dict.fromkeys([earliest, *np.arange(kept, kept + longest + 1, present.interval).tolist()])
        )
    times, turnaround = choice.ward_times, choice.policy.practice.turnaround_hours
    first, *later = (times.hour_after(earliest) + hours for hours in _WAITS if hours <= longest)
    # The level that ends a hold is drawn and read by day.
    drawn = (times.by_day(time - turnaround * times.is_by_day(time)) for time in later)
    return first, *dict.fromkeys(time + turnaround for time in drawn)

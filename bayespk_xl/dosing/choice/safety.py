"""The safety rules. A model can be wrong about a patient, so these hold whatever it says.

Some rule out every regimen, some rule out single regimens, and the rest settle the timing of a plan, which
passes through `SafetyRules.applied` last. Their levels and steps are the protocol's `SafetyLimits`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from bayespk_xl.dosing.checks.missing_doses import has_missing_doses
from bayespk_xl.dosing.choice import off_protocol
from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.candidates import within_daily_limit
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.steps import new_exposure, new_interactions
from bayespk_xl.dosing.choice.ward_times import WardTimes
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import had_renal_replacement, has_risen_since, kidney_injury
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import daily, is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.dialysis_schemes import is_cleared_by_dialysis

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.strategies.dialysis.plan import DialysisPlan
    from bayespk_xl.dosing.choice.transition import Transition

_MINUTE = 1 / 60
_ROUNDING = 1 + 1e-9


class Rule(StrEnum):
    HOLD_LEVEL = "hold level"
    LOW_TROUGH = "low trough"
    HIGH_TROUGH = "high trough"
    KIDNEY_INJURY = "kidney injury"
    NO_DELAY = "no delay"
    LARGEST_RISE = "largest rise"
    FAR_ABOVE = "far above the protocol"
    OTHER_PROTOCOL = "another protocol"
    UNACCOUNTED = "unaccounted time"
    RETITRATE = "long gap"
    RENAL_REPLACEMENT = "renal replacement"


class Hold(NamedTuple):
    level: Level
    carried: float
    """What it comes to when the dose is due."""
    due: float
    limit: float
    resume_below: float


def _is_measured_again(transition: Transition, hold: Hold) -> bool:
    """Whether a level is too high only as carried forward, and the dose waits for a fresh one to be low."""
    return (
        hold.due > hold.level.time and transition.level_first and transition.resume_below <= hold.resume_below
    )


class SafetyRules:
    def __init__(self, posterior: Posterior, policy: EffectivePolicy) -> None:
        self._posterior, self._policy, self._case = posterior, policy, posterior.case
        self._history, self._limits = dose_history(posterior.case), policy.safety
        self._practice, self._times = policy.practice, WardTimes(posterior.case, policy.practice)
        self.latest = (
            LatestLevel(posterior, policy.practice.trough_window, policy.present)
            if posterior.case.fitted_levels
            else None
        )
        self._injured = self._limits.cleared_by_kidneys and bool(kidney_injury(posterior.case))
        is_cleared = self._limits.cleared_by_kidneys or is_cleared_by_dialysis(self._case.models[0].drug)
        self._is_dialysed = is_cleared and had_renal_replacement(posterior.case)

    @cached_property
    def against_any_regimen(self) -> Rule | None:
        policy, given = self._policy, self._history.given
        if self._is_dialysed and not policy.is_ranked_on_dialysis:
            return Rule.RENAL_REPLACEMENT
        if given and self._case.now - given[-1].time > self._limits.max_gap_hours:
            return Rule.RETITRATE
        if off_protocol.is_far_above(policy):
            return Rule.FAR_ABOVE
        if off_protocol.other_indication(policy) or off_protocol.is_other_regimen(policy):
            return Rule.OTHER_PROTOCOL
        return None

    def broken_by(self, option: Option) -> list[Rule]:
        """The rules against too much drug come first. No rule bears on a first dose."""
        if not self._history.given:
            return []
        regimen, present, broken = option.regimen, self._policy.present, []
        if self._injured and not self._is_no_more_than_now(regimen):
            broken.append(Rule.KIDNEY_INJURY)
        if present:
            one_step = daily(present._replace(dose=present.dose + self._policy.limits.dose_step))
            most = max(self._practice.max_rise * daily(present), one_step)
            if daily(regimen) > min(most, daily(present) + self._practice.max_daily_rise) * _ROUNDING:
                broken.append(Rule.LARGEST_RISE)
        return [*broken, *self._against_the_trough(option)]

    def hold(self, due: float) -> Hold | None:
        """A hold, if the latest level is too high for a dose at that time.

        A trough that is too high holds the next dose however late that is, until a level is low enough.
        """
        latest, (limit, resume) = self.latest, self._policy.hold_levels
        if not latest or limit == math.inf or latest.level.censored == "<":
            return None
        passed = limit if latest.is_above(limit) else resume
        measured = Hold(latest.level, latest.level.value, latest.level.time, passed, resume)
        if self._injured:
            limit = resume  # the level may no longer fall as forecast
        if latest.is_since_last_dose and latest.is_trough_above(limit):
            return measured
        last = self._history.administrations[-1:]
        if last and any(
            level.time > last[0].time + self._usual_interval * (1 - self._practice.trough_window)
            and level.value > limit
            for level in self._case.fitted_levels[:-1]
        ):
            limit = resume  # doses are being held already
        carried = float(latest.carried([due], self._case.given)[0])
        if carried > limit and latest.is_trough and latest.is_above(limit):
            return measured
        return Hold(latest.level, carried, due, limit, resume) if carried > limit else None

    @cached_property
    def hold_without_a_plan(self) -> Hold | None:
        """For the dose that the old order has due next."""
        given = self._history.administrations
        return self.hold(max(self._next_due, self._case.now) if given else -math.inf)

    def applied(self, transition: Transition, option: Option, present: Option | None) -> Transition:
        """A first dose is never delayed or cut."""
        if self._is_dialysed and self._limits.waits_for_levels:
            transition = transition.with_level_by(self._case.now + self._practice.repeat_level_hours)
        if not transition.past:
            return transition
        if self._is_dialysed and transition.first:
            transition = transition.without_load().bound(Rule.RENAL_REPLACEMENT)
        limits, now, due = self._limits, self._case.now, self._due_by_old_order(transition)
        if Rule.HIGH_TROUGH in transition.bound_by:
            transition = transition.without_load()
        if transition.is_hold and not limits.waits_for_levels:
            transition = transition.starting(transition.on_time[0].time)
        if transition.start > due + _MINUTE and self._is_under_target(transition, present, due):
            was_late = transition.start > self._times.hour_after(due)
            ended = transition.past[-1].time + transition.past[-1].duration
            transition = transition.starting(max(self._times.hour_before(due), ended))
            if was_late or not within_daily_limit(self._policy, transition.past, transition.coming):
                transition = transition.bound(Rule.NO_DELAY)
        if self._injured and (transition.first or transition.start < due - _MINUTE):
            start = max(transition.start, self._times.hour_after(due) if due > now else now)
            transition = transition.without_load().not_before(start).bound(Rule.KIDNEY_INJURY)
        is_high = (
            self.latest
            and self.latest.is_since_last_dose
            and self.latest.is_trough_above(self._policy.trough_range[1])
        )
        if is_high and limits.level_first and not is_continuous(option.regimen) and not transition.infusing:
            transition = transition.not_before(self._times.nearest_hour(due))
        if transition.first and (
            self._history.overdue(option.regimen) is not None or has_missing_doses(self._posterior)
        ):
            transition = transition.without_load().bound(Rule.UNACCOUNTED)
        hold = self.hold(min(transition.start, transition.on_time[0].time))
        if hold and not _is_measured_again(transition, hold):
            assert self.latest
            turnaround = self._practice.turnaround_hours
            earliest = max(hold.level.time + self._practice.shortest_hold_hours, now + turnaround)
            if self._injured and not transition.infusing:  # the next day's level and creatinine decide
                repeat = hold.level.time + self._practice.repeat_level_hours
                earliest = max(earliest, self._times.morning_before(repeat) + turnaround)
            times = transition.restart_times(earliest)
            levels = self.latest.carried(times, transition.past) if times else ()
            start = next((t for t, c in zip(times, levels, strict=True) if c < hold.resume_below), math.inf)
            transition = transition.held_until(start, min(hold.resume_below, transition.resume_below)).bound(
                Rule.HOLD_LEVEL
            )
            transition = transition._replace(hold=hold)
        return self._with_level_booked(transition)

    def applied_on_dialysis(self, plan: DialysisPlan) -> DialysisPlan:
        """A level that is too high takes every dose away, and is repeated within a day."""
        hold = self.hold(plan.judged_at) if plan.past and plan.judged_at < math.inf else None
        if hold is None:
            return plan
        repeat = max(hold.level.time + self._practice.repeat_level_hours, self._case.now)
        if session := self._case.dialysis.disturbing(repeat):
            repeat = max(session.start, self._case.now)
        return plan.held(hold, min(plan.level_at, self._times.hour_before(repeat)))

    def after_a_session(
        self, level: LatestLevel | None, last: float | None, lengthening: float, usual: float
    ) -> tuple[float, float, tuple[Rule, Rule]]:
        """The least and the most that may follow a session, and the rules against more and against less.

        `level` is its pre-dialysis level, `last` the dose before it unless that was the first, and
        `lengthening` the ratio of the coming gap to the last.
        """
        (floor, ceiling), step = self._policy.trough_range, self._policy.limits.dose_step
        same = usual if last is None else last
        least, most, against_more = 0.0, max(self._practice.max_rise * same, usual), Rule.LARGEST_RISE
        if level and level.is_above(ceiling):
            most, against_more = min(most, same * max(lengthening, 1)), Rule.HIGH_TROUGH
        elif level and level.is_below(floor):
            least = max(min(same, usual * self._practice.max_rise) * min(lengthening, 1) - step / 2, step)
        return least, most, (against_more, Rule.LOW_TROUGH)

    def _with_level_booked(self, transition: Transition) -> Transition:
        """Before the dose that depends on it, and daily during a hold."""
        now, latest, limits = self._case.now, self.latest, self._limits
        before_dose = max(now, transition.start - self._practice.turnaround_hours)
        if transition.is_hold:
            drawn = latest.level.time if latest and transition.hold else now
            return transition._replace(
                level_by=min(before_dose, max(drawn + self._practice.repeat_level_hours, now)),
                level_first=True,
            )
        if self._injured and limits.level_first and limits.waits_for_levels:
            if (
                latest
                and latest.is_since_last_dose
                and latest.level.time >= transition.start - self._usual_interval / 2
            ):
                return transition.with_level_by(now + self._practice.repeat_level_hours)
            transition = transition.bound(Rule.KIDNEY_INJURY)
            return transition._replace(
                level_by=min(before_dose, now + self._practice.repeat_level_hours),
                level_first=True,
                resume_below=self._policy.hold_levels[1],
            )
        shown = transition.start if transition.action == "change" else now
        if (
            latest
            and not limits.waits_for_levels
            and latest.is_trough
            and latest.is_above(self._policy.trough_range[1])
        ):
            return transition.with_level_by(shown + self._practice.recheck_hours)  # since no dose is held
        if self.is_low_trough or not {Rule.LOW_TROUGH, Rule.HIGH_TROUGH}.isdisjoint(transition.bound_by):
            return transition.with_level_by(shown + self._practice.recheck_hours)
        return transition

    def _against_the_trough(self, option: Option) -> Iterator[Rule]:
        """Held against the regimen that the trough was drawn on.

        A trough under the floor allows no cut, and one over the ceiling no rise. Where the aim follows the
        trough, the forecast is also scaled to pass through it: no change may then leave the target, no
        AUC that is not too high is cut, and a trough out of range that puts its own regimen off target calls
        for a change. A trough that counts as steady is itself the forecast, in proportion to the dose.
        """
        latest, regimen = self.latest, option.regimen
        if not (latest and latest.regimen and latest.is_trough_or_later):
            return
        change, (floor, ceiling) = daily(regimen) / daily(latest.regimen), self._policy.trough_range
        is_high, is_low = latest.is_above(ceiling), self.is_low_trough
        target, scaled = self._policy.targets_of(regimen)[0], math.nan
        if (
            floor
            and not self._policy.saturable
            and target.measure in ("AUC24", "average", "trough")
            and latest.is_trough
            and latest.is_alone
        ):
            is_as_measured = target.measure == "trough" and self._is_steady_trough
            scaled = latest.level.value * change if is_as_measured else option.aim * latest.ratio_to_fit
        too_much = latest.level.censored != "<" and not is_low and scaled > target.high
        too_little = latest.level.censored != ">" and not is_high and scaled < target.low
        is_enough = target.measure == "AUC24" and not is_high and scaled / change <= target.high
        is_cut = change < 1 - self._practice.dose_tolerance  # less is only rounding to a measurable dose
        too_little = too_little or (is_enough and is_cut and latest.level.censored != ">")
        if change > _ROUNDING and (is_high or too_much):
            yield Rule.HIGH_TROUGH
        if (is_high and scaled / change > target.high and change > 1 / self._practice.least_change) or (
            is_high and latest.shows_the_rate and change > self._cut_for(latest.level, ceiling)
        ):
            yield Rule.HIGH_TROUGH
        if change < 1 / _ROUNDING and (is_low or (too_little and self._are_kidneys_steady)):
            yield Rule.LOW_TROUGH
        is_rise = change >= self._practice.least_change and regimen.interval <= latest.regimen.interval
        if is_low and scaled / change < target.low and not is_rise:
            yield Rule.LOW_TROUGH

    @cached_property
    def _is_steady_trough(self) -> bool:
        """Whether it needs no forecast. A new interacting drug would."""
        latest, present = self.latest, self._policy.present
        if not (latest and present and latest.regimen == present) or self._practice.steady_hours == math.inf:
            return False
        hours = latest.level.time - self._history.since(present) + self._practice.on_time_hours
        return hours >= self._practice.steady_hours and not new_interactions(self._posterior, self._policy)

    def _cut_for(self, level: Level, ceiling: float) -> float:
        """The share of the rate that would bring that level under the ceiling, by a change worth making."""
        return min(ceiling / level.value, 1 / self._practice.least_change)

    @cached_property
    def is_low_trough(self) -> bool:
        latest = self.latest
        if not (latest and latest.is_trough and latest.is_alone and self._are_kidneys_steady):
            return False
        return latest.is_below(self._policy.trough_range[0])

    @cached_property
    def _are_kidneys_steady(self) -> bool:
        assert self.latest
        worse = self._injured or has_risen_since(self._case, self.latest.level.time)
        worse = worse or (self._is_dialysed and not self._case.dialysis.running(self.latest.level.time))
        is_inhibited = new_exposure(self._posterior, self._policy) > 1
        return not (worse and self._limits.cleared_by_kidneys) and not is_inhibited

    def _is_no_more_than_now(self, regimen: Regimen) -> bool:
        present = self._policy.present
        if present is None:
            return regimen.dose <= self._history.administrations[-1].amount and not is_continuous(regimen)
        if is_continuous(present):
            return daily(regimen) <= daily(present) * _ROUNDING
        return (
            regimen.dose <= present.dose
            and regimen.interval >= present.interval
            and not is_continuous(regimen)
        )

    def _is_under_target(self, transition: Transition, present: Option | None, due: float) -> bool:
        """By the fit, unless that expects too much drug on board. Or by a trough, whatever the fit says."""
        if present is None or self._policy.targets_of(present.regimen)[0].measure.startswith(
            ("peak", "level")
        ):
            return False
        if self.is_low_trough and self.latest:
            return bool(self.latest.carried([due], transition.past)[0] < transition.resume_below)
        return present.below > 0.5 and not transition.is_hold

    def _due_by_old_order(self, transition: Transition) -> float:
        present, last = self._policy.present, transition.past[-1]
        if present is None:
            return transition.on_time[0].time
        due = (
            self._history.administrations[-1].time
            if is_continuous(present)
            else self._history.next_due(present)
        )
        return max(self._case.now, last.time + last.duration, due)

    @property
    def _next_due(self) -> float:
        return self._history.next_due(Regimen(0.0, self._usual_interval))

    @property
    def _usual_interval(self) -> float:
        present, protocol = self._policy.present, self._policy.protocol
        if present:
            return 0.0 if is_continuous(present) else present.interval
        return protocol.limits.intervals[0] if protocol else 0.0

"""A regimen that is repeated until further notice, and judged at steady state."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.candidates import broken_caps, broken_limits
from bayespk_xl.dosing.choice.confirmed import is_unread, low_peak
from bayespk_xl.dosing.choice.latest_level import excluded_high_level
from bayespk_xl.dosing.choice.level_timing import Window, first_window, ranked_times
from bayespk_xl.dosing.choice.next_level import (
    Sampling,
)
from bayespk_xl.dosing.choice.nomogram import first_regimens
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.steps import is_measured_cut, new_exposure
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.transition import Action, Transition, transition_to
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.indication import stated

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice
    from bayespk_xl.dosing.choice.recommendation import Recommendation


class SteadyState(Strategy):
    def awaited(self) -> Reason | None:
        return self._controlled() or self._no_trough()

    @property
    def is_low(self) -> bool:
        latest = self.choice.safety.latest
        return bool(latest and latest.is_under_the_floor(self.policy.trough_range[0]))

    def _controlled(self) -> Reason | None:
        """A low level changes nothing where the indication says that the illness is controlled."""
        policy, present = self.policy, self.policy.present
        if not (present and self.is_low and stated(self.case.indication_text, policy.dosing.controlled)):
            return None
        is_too_much = broken_caps(policy, present) or self.choice.assess(present).is_excessive
        return None if is_too_much else reason(Code.CONTROLLED)

    def _no_trough(self) -> Reason | None:
        """Tablets that are dosed by their trough wait for one, unless there is a reason for less."""
        latest, present, policy = self.choice.safety.latest, self.policy.present, self.policy
        if not (latest and present and latest.is_in_absorption and latest.regimen == present):
            return None
        if policy.targets[0].measure != "trough" or self.choice.hold or broken_limits(policy, present):
            return None
        option = self.choice.assess(present)
        is_urgent = option.above >= policy.practice.sure_chance or self.choice.safety.broken_by(option)
        return (
            None if is_urgent or new_exposure(self.choice.posterior, policy) != 1 else reason(Code.NO_TROUGH)
        )

    def offered(self, regimens: list[Regimen]) -> list[Regimen]:
        return [self.policy.present] if self.policy.present and self.awaited() else regimens

    def for_option(self, option: Option, is_typed: bool) -> Strategy:
        """One dose at a time with failing or very poor kidneys, or if every regimen is likely too much."""
        is_hopeless = not is_typed and self._is_hopeless(option)
        is_failing = self.policy.safety.cleared_by_kidneys and kidney_injury(self.case)
        if self.policy.safety.waits_for_levels and (is_hopeless or is_failing):
            return ByLevels(self.choice, is_hopeless)
        return self

    def _is_hopeless(self, option: Option) -> bool:
        """The model's chances do not count against what the levels or the protocol call for."""
        choice, policy = self.choice, self.policy
        if (table := first_regimens(policy)) and (table.is_for_one_dose or not table.intervals):
            return True
        if option.is_excessive and choice.hold and policy.safety.level_first and not choice.prescribed:
            return True
        if not option.is_excessive or option.within >= policy.practice.fair_chance:
            return False
        if self.case.fitted_levels:
            return not (Rule.LOW_TROUGH in choice.bound_by or choice.prescribed or low_peak(policy))
        return not (policy.aims_at_peak and choice.is_standard(option))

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
        return transition._replace(level_first=True, resume_below=self.policy.hold_levels[1])

    def settle(self, transition: Transition, option: Option) -> Transition:
        practice = self.policy.practice
        is_doubted = excluded_high_level(self.policy) and transition.coming and not transition.level_first
        if is_doubted or self._waits_to_clear(transition, option.regimen):
            transition = self._after_a_level(transition)
        if is_continuous(option.regimen) and transition.action != Action.CONTINUE and self._is_held_on_levels:
            transition = transition.with_level_by(transition.start + practice.recheck_hours)
        if option.is_excessive and not transition.is_hold and is_measured_cut(self.choice.assessor, option):
            hours = max(practice.level_after_change_hours - option.regimen.interval, DAY)
            transition = transition.with_level_by(
                transition.start + hours if practice.level_after_change_hours else math.inf
            )
        if self.policy.dosing.if_injured and transition.past and kidney_injury(self.case):
            transition = transition.with_level_by(self.case.now + practice.repeat_level_hours)
        if (awaited := self.awaited()) and awaited.code == Code.NO_TROUGH:
            transition = transition.with_level_by(self.case.now + practice.repeat_level_hours)
        return transition.with_level_by(self._first_window(transition).latest)

    @property
    def _is_held_on_levels(self) -> bool:
        return self.policy.hold_levels[0] < math.inf

    def _waits_to_clear(self, transition: Transition, regimen: Regimen) -> bool:
        """Whether doses are spaced out for a high trough, or one is feared. The next then waits for one."""
        policy, present = self.policy, self.policy.present
        has_ceiling = any(each.measure == "trough" and not each.low for each in policy.targets)
        if not (has_ceiling and present and self.case.fitted_levels and self._is_held_on_levels):
            return False
        if transition.level_first or transition.start - self.case.now < policy.practice.turnaround_hours:
            return False
        if is_unread(policy) and not self.choice.reading and regimen.interval >= DAY:
            risk = self.choice.assessor.distribution("trough", regimen).probability(policy.trough_range[1])
            if risk > policy.practice.much_excess:
                return True
        return regimen.interval > present.interval

    def _first_window(self, transition: Transition) -> Window:
        return first_window(self.policy, transition, is_one_dose=isinstance(self, ByLevels))

    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        return ranked_times(recommendation, self._first_window(recommendation.transition), morning)


class ByLevels(SteadyState):
    """Only the next dose is advised, and a level decides the one after it."""

    def __init__(self, choice: Choice, is_hopeless: bool) -> None:
        super().__init__(choice)
        self.is_hopeless = is_hopeless

    def settle(self, transition: Transition, option: Option) -> Transition:
        if self.is_hopeless and transition.past and transition.start - self.case.now >= DAY / 2:
            transition = transition.with_level_by(transition.start - self.policy.practice.turnaround_hours)
            transition = transition._replace(level_first=True)
        transition = super().settle(transition, option)
        count = 1 + (bool(transition.first) and is_continuous(option.regimen))  # a load and its infusion
        return transition._replace(coming=transition.coming[:count], undecided=transition.coming[count:])

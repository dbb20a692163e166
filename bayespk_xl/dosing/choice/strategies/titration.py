"""Drugs whose models are too weak to choose a dose without a level, or to choose one at all.

Where no regimen is ranked, the present one is forecast and a typed one is judged.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.candidates import broken_caps
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.next_level import Purpose, Sample, Sampling
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.strategies.steady_state import SteadyState
from bayespk_xl.dosing.choice.transition import Action, Transition
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import daily, is_continuous, repeated
from bayespk_xl.kinetics.inputs import Regimen

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation


class Titration(SteadyState):
    """The protocol gives the first doses. Each change then rests on a level drawn on the present regimen."""

    def question(self) -> Reason | None:
        history = dose_history(self.case)
        if not history.given:
            return reason(Code.FIRST_DOSE, start=self.policy.dosing.start)
        if wait := history.induction_wait:
            return self._unranked(Code.INDUCTION, due=history.administrations[-1].time + wait, present=None)
        if self._has_guiding_level() or self.awaited():
            return None
        has_level = bool(self.case.fitted_levels)
        return self._unranked(Code.NEEDS_LEVEL, hours=self.policy.practice.guiding_hours, has_level=has_level)

    def awaited(self) -> Reason | None:
        """Before any level the doses may be a load or a titration, which the protocol leads on from."""
        present, policy = self.policy.present, self.policy
        if not (present and self.case.fitted_levels) or self._has_guiding_level() or self.choice.hold:
            return None
        option = self.choice.assess(present)
        is_injured = policy.safety.cleared_by_kidneys and kidney_injury(self.case)
        if (
            is_injured
            or option.is_excessive
            or broken_caps(policy, present)
            or self.choice.safety.broken_by(option)
        ):
            return None
        return reason(Code.AWAITS_LEVEL, hours=policy.practice.guiding_hours)

    def is_measured_on_target(self) -> bool:
        """A trough in range is overruled only if an excess is very likely to come."""
        present, latest, (floor, ceiling) = (
            self.policy.present,
            self.deciding_level(),
            self.policy.trough_range,
        )
        if not (present and latest) or latest.is_below(floor) or latest.is_above(ceiling):
            return False
        return self.choice.assess(present).above < 1 - self.policy.practice.fair_chance

    def deciding_level(self) -> LatestLevel | None:
        latest = self.choice.safety.latest
        is_trough = latest and latest.is_trough_or_later and self.policy.trough_range[0]
        return latest if is_trough and self._has_guiding_level() else None

    def offered(self, regimens: list[Regimen]) -> list[Regimen]:
        """A trough in range allows no rise, and a cut only if an excess is very likely to come.

        Tablets keep their interval while the dose can go up and down at it, since moving the doses would
        change the level that is measured and not the treatment. No interval is more than halved or doubled.
        """
        present, latest, policy = self.policy.present, self.deciding_level(), self.policy
        if not present:
            return regimens
        if self.awaited():
            return [present]
        alike = [each for each in regimens if each.interval == present.interval]
        higher = [daily(each) - daily(present) for each in alike if each.dose > present.dose]
        can_rise = higher and min(higher) <= policy.practice.max_daily_rise
        if present.oral and can_rise and any(each.dose < present.dose for each in alike):
            regimens = alike
        elif alike:
            regimens = [each for each in regimens if 1 / 2 <= each.interval / present.interval <= 2]
        if latest and not latest.is_below(policy.trough_range[0]) and alike:
            nearest = min(alike, key=lambda each: abs(each.dose - present.dose))
            regimens = [each for each in regimens if daily(each) <= daily(nearest)]
            if self.is_measured_on_target():
                return [nearest]
        return self._without_needless_cuts(regimens, present)

    def _without_needless_cuts(self, regimens: list[Regimen], present: Regimen) -> list[Regimen]:
        """A deep cut risks the illness. It is kept for a hold, or where a usual one may not do."""
        latest, policy = self.choice.safety.latest, self.policy
        least = max(daily(present) / 2, daily(present) - policy.practice.usual_daily_cut)
        usual = [each for each in regimens if daily(each) >= least]
        if not (latest and 0 < len(usual) < len(regimens)) or latest.is_above(policy.hold_levels[0]):
            return regimens
        deepest = self.choice.assess(min(usual, key=lambda each: (daily(each), -each.interval)))
        return usual if deepest.above < 0.5 and not self.choice.safety.broken_by(deepest) else regimens

    def for_option(self, option: Option, is_typed: bool) -> Strategy:
        """Failing kidneys interrupt only a drug that they clear."""
        return super().for_option(option, is_typed) if self.policy.safety.cleared_by_kidneys else self

    def propose(self, regimen: Regimen) -> Transition:
        """The model sizes no load. Where there is a hold level, only a measured level holds a dose."""
        if not dose_history(self.case).given:
            return Transition(Action.START, (), repeated(regimen, self.case.now))
        proposed = super().propose(regimen).without_load()
        is_by_level = proposed.is_hold and self.policy.hold_levels[0] < math.inf
        return proposed.starting(proposed.on_time[0].time) if is_by_level else proposed

    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        """The last trough within `recheck_hours` of a change, or of the latest level if nothing changes."""
        practice, now = self.policy.practice, self.case.now
        measured = max((level.time for level in self.case.fitted_levels), default=now)
        if recommendation.withheld or (self.awaited() and recommendation.action == Action.CONTINUE):
            assert self.policy.present
            interval, last = self.policy.present.interval, dose_history(self.case).administrations[-1].time
            due, purpose = self._present_since() + practice.guiding_hours, Purpose.GUIDES
            if self._has_guiding_level():
                due, purpose = measured + practice.recheck_hours - interval, Purpose.ROUTINE
                level = self.choice.safety.latest
                if level and level.is_above(self.policy.trough_range[1]):
                    purpose = Purpose.OFF_TARGET
            count = math.ceil((max(due, now) - last) / interval)
            if (
                not recommendation.withheld
                and (by := recommendation.transition.level_by) < last + count * interval
            ):
                count, purpose = math.floor((by - last) / interval), Purpose.OFF_TARGET
            return [self._sample(last + max(count, 1) * interval, interval, purpose)]
        transition, regimen = recommendation.transition, recommendation.option.regimen
        if transition.is_hold or transition.level_first or is_continuous(regimen):
            return super().next_levels(recommendation, morning)
        is_new = transition.action != Action.CONTINUE
        since = transition.start if is_new else measured
        latest = min(since + practice.recheck_hours, transition.level_by)
        second = (transition.coming + transition.undecided)[1].time  # the first may be off the round
        count = max(math.floor((latest - second) / regimen.interval), 0 if is_new else -1)
        time = max(second + count * regimen.interval, transition.start)
        purpose = Purpose.SETTLED if is_new else Purpose.ROUTINE
        if not is_new and recommendation.option.above > practice.much_excess:
            purpose = Purpose.STILL_RISING
        return [self._sample(time, regimen.interval, purpose)]

    def _sample(self, dose_time: float, interval: float, purpose: Purpose) -> Sampling:
        """Before a dose, or at the target's own hour after the dose before."""
        hours = self.policy.targets[0].hours
        if not hours or hours >= interval:
            return Sampling(dose_time, Sample.TROUGH, purpose=purpose)
        time = dose_time - interval + hours
        return Sampling(time + interval * (time < self.case.now), Sample.AFTER_DOSE, hours, purpose=purpose)

    def _unranked(self, code: Code, **values: object) -> Reason:
        """`present` is forecast, and gets a next level. It is not while a dose is held."""
        return reason(code, **{"present": None if self.choice.hold else self.policy.present, **values})

    def _has_guiding_level(self) -> bool:
        """One above the ceiling counts at once, since it calls for less drug and not for patience."""
        latest = self.choice.safety.latest
        if not (latest and self.policy.present):
            return False
        is_high = latest.is_trough_or_later and latest.is_above(self.policy.trough_range[1])
        hours = 0 if is_high else self.policy.practice.guiding_hours
        return latest.level.time > self._present_since() + hours

    def _present_since(self) -> float:
        """When the present daily dose began. A steady state began long ago."""
        history, present = dose_history(self.case), self.policy.present
        assert present
        doses, amounts = history.administrations, history.cycle or (present.dose,)
        first = len(doses) - 1
        while first and doses[first - 1].amount in amounts and not doses[first].every:
            first -= 1
        if doses[first].every and doses[first].every == present.interval:
            return -math.inf
        for count in range(len(doses) - 1, first + 2 * len(amounts) - 1, -1):  # a change of interval alone
            before = history.regimen_before(doses[count].time)
            if before and not math.isclose(daily(before), daily(present)):
                return doses[count].time
        return doses[first].time


class OwnTarget(Titration):
    """The library's target only spans those of many indications, so ranking needs the patient's own."""

    def question(self) -> Reason | None:
        is_library = self.policy.protocol and self.policy.targets == self.policy.protocol.targets
        if is_library and dose_history(self.case).given:
            return self._unranked(Code.NEEDS_TARGET)
        return super().question()


class Forecast(Titration):
    """The model cannot say what a change of dose would do."""

    def question(self) -> Reason | None:
        return self._unranked(Code.FORECAST_ONLY) if dose_history(self.case).given else super().question()

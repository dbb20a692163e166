"""Drugs whose models are too weak to choose a dose without a level, or to choose one at all.

Where no regimen is ranked, the present one is forecast and a typed one is judged.
"""

from __future__ import annotations

import math
from statistics import fmean
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.candidates import amounts, broken_caps, broken_limits, duration_of
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.next_level import Purpose, Sample, Sampling, is_undisturbed
from bayespk_xl.dosing.choice.protocol_start import protocol_orders
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.strategies.steady_state import SteadyState
from bayespk_xl.dosing.choice.transition import Action, Transition
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.regimens import DAY, WEEK, daily, is_continuous, repeated
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.indication import stated

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_LONG_TERM = 2 * WEEK
"""After so long on a dose, a level in range need not be repeated in a stable patient."""
_LOADS = 2
"""No load by mouth lasts for more intervals."""


class Titration(SteadyState):
    """The protocol gives the first doses. Each change then rests on a level drawn on the present regimen."""

    def question(self) -> Reason | None:
        history = dose_history(self.case)
        is_high = any(each.value > self.policy.trough_range[1] for each in self.case.fitted_levels[-1:])
        is_judged = self.case.fitted_levels and (self.policy.present or is_high)
        orders = [] if is_judged else protocol_orders(self.choice)
        if orders and (orders[0].loads or not (self.policy.present and self._is_established)):
            return reason(Code.PROTOCOL_ORDER, orders=orders, given=len(history.administrations))
        if not history.given:
            return reason(Code.FIRST_DOSE, start=self.policy.dosing.start)
        if wait := history.induction_wait:
            return self._unranked(Code.INDUCTION, due=history.administrations[-1].time + wait, present=None)
        has_level = bool(self.case.fitted_levels)
        if self.policy.present and (has_level or (self._is_established and self.awaited())):
            return None
        return self._unranked(Code.NEEDS_LEVEL, hours=self.policy.practice.guiding_hours, has_level=has_level)

    @property
    def _is_established(self) -> bool:
        """Whether the present dose has been given for too long to be a load, or a step of a titration."""
        present, practice = self.policy.present, self.policy.practice
        assert present
        last = dose_history(self.case).administrations[-1].time
        return last - self._present_since >= max(practice.guiding_hours, _LOADS * present.interval) - 1

    def awaited(self) -> Reason | None:
        """The present regimen goes on, unless there is a reason for less."""
        present, policy = self.policy.present, self.policy
        if trough := super().awaited():
            return trough
        if not present or self._has_guiding_level() or self.choice.hold:
            return None
        option = self.choice.assess(present)
        is_guess = not self.case.fitted_levels and option.above < policy.practice.first_regimen_excess
        if (
            (option.is_excessive and not is_guess)
            or broken_caps(policy, present)
            or set(self.choice.safety.broken_by(option)) - {Rule.LOW_TROUGH}
        ):
            return None
        unless = policy.dosing.rise_only_if * (self.is_low and option.below > 0.5)
        is_so = bool(stated(self.case.indication_text, policy.dosing.uncontrolled))
        top_up = self._top_up(present) if unless else None
        return reason(
            Code.AWAITS_LEVEL, hours=policy.practice.guiding_hours, unless=unless, is_so=is_so, top_up=top_up
        )

    def _top_up(self, present: Regimen) -> DoseEvent | None:
        """By hand, from a level of the past day that only the regular doses have followed."""
        policy, level = self.policy, self.case.fitted_levels[-1]
        later = {dose.amount for dose in self.case.given if dose.time >= level.time}
        if self.case.now - level.time > DAY or later - {present.dose} or policy.trough_range[1] == math.inf:
            return None
        wanted = policy.mg(policy.dosing.top_up_volume) * (fmean(policy.trough_range) - level.value)
        amount = max(amounts(policy, 0, min(wanted, policy.limits.max_load)), default=0.0)
        duration = duration_of(policy, amount, present.oral)
        return DoseEvent(self.case.now, amount, duration, present.oral) if amount else None

    def is_measured_on_target(self) -> bool:
        """A trough in range is overruled only if an excess is very likely to come."""
        present, latest, (floor, ceiling) = (
            self.policy.present,
            self.deciding_level(),
            self.policy.trough_range,
        )
        if not (present and latest) or latest.is_below(floor) or latest.is_above(ceiling):
            return False
        return not self._is_excess_likely(present)

    def _is_excess_likely(self, present: Regimen) -> bool:
        return self.choice.assess(present).above >= 1 - self.policy.practice.fair_chance

    def deciding_level(self) -> LatestLevel | None:
        latest = self.choice.safety.latest
        is_trough = latest and latest.is_trough_or_later and self.policy.trough_range[0]
        return latest if is_trough and self._has_guiding_level() else None

    def offered(self, regimens: list[Regimen]) -> list[Regimen]:
        """No rise without a low trough. A high one is cut, and else only a very likely excess does.

        Tablets keep their interval while the dose can move at it, since moving the doses would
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
        can_fall = any(each.dose < present.dose for each in alike)
        is_high = self.choice.hold or (latest and latest.is_above(policy.trough_range[1]))
        if present.oral and can_fall and (can_rise or is_high):
            regimens = alike
        elif alike:
            regimens = [each for each in regimens if 1 / 2 <= each.interval / present.interval <= 2]
        if present.interval >= WEEK:  # a change takes months to judge, so it is of one thing
            regimens = [
                r for r in regimens if r.dose == present.dose or r.interval == present.interval
            ] or regimens
        if not self._has_guiding_level():
            return [each for each in regimens if daily(each) <= daily(present)] or regimens
        if not (latest and alike):
            return regimens
        nearest = min(alike, key=lambda each: abs(each.dose - present.dose))
        if latest.is_above(policy.trough_range[1]):
            return [each for each in regimens if daily(each) < daily(present)] or [nearest]
        if not latest.is_below(policy.trough_range[0]):
            regimens = [each for each in regimens if daily(each) <= daily(nearest)]
            if self.is_measured_on_target():
                return [nearest]
        elif not self._is_excess_likely(present):
            return [each for each in regimens if daily(each) >= daily(nearest)]
        return regimens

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
        if recommendation.withheld and (orders := recommendation.withheld.values.get("orders")):
            return [Sampling(orders[0].level_at, Sample.TROUGH, purpose=Purpose.GUIDES)]
        if not recommendation.withheld and (awaited := self.awaited()) and awaited.values.get("top_up"):
            time = self.choice.ward_times.morning_before(now + DAY + practice.on_time_hours)
            return [Sampling(time, Sample.BEFORE_DECISION, purpose=Purpose.OFF_TARGET)]
        measured = max((level.time for level in self.case.fitted_levels), default=now)
        if recommendation.withheld or (self.awaited() and recommendation.action == Action.CONTINUE):
            assert self.policy.present
            interval, last = self.policy.present.interval, dose_history(self.case).administrations[-1].time
            due, purpose = self._present_since + practice.guiding_hours, Purpose.GUIDES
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
            return [self._sample(last + max(count, 1) * interval, interval, purpose, math.inf)]
        transition, regimen = recommendation.transition, recommendation.option.regimen
        if transition.is_hold or transition.level_first or is_continuous(regimen):
            return super().next_levels(recommendation, morning)
        is_new = transition.action != Action.CONTINUE
        since = transition.start if is_new else measured
        level, toxic = self.choice.safety.latest, self.policy.dosing.toxic_level
        is_toxic = toxic and level and level.is_above(toxic)
        wait = practice.guiding_hours if is_toxic else practice.recheck_hours
        wait = (
            min(wait, practice.recheck_hours / 2) if is_new and recommendation.option.is_excessive else wait
        )
        latest = min(since + wait, transition.level_by)
        second = (transition.coming + transition.undecided)[1].time  # the first may be off the round
        count = max(math.floor((latest - second) / regimen.interval), 0 if is_new else -1)
        time = max(second + count * regimen.interval, transition.start)
        if (present := self.policy.present) and WEEK <= present.interval < regimen.interval:
            time = transition.start
        is_long_term = (
            bool(present) and now - self._present_since > _LONG_TERM and is_undisturbed(self.choice)
        )
        purpose = Purpose.SETTLED if is_new else Purpose.ROUTINE if is_long_term else Purpose.LITTLE_GAIN
        if is_new and recommendation.shows_toxicity:
            purpose = Purpose.OFF_TARGET
        if not is_new and level and level.is_trough and level.is_below(self.policy.trough_range[0]):
            purpose = Purpose.OFF_TARGET
        if not is_new and recommendation.option.above > practice.much_excess:
            purpose = Purpose.STILL_RISING
        return [self._sample(time, regimen.interval, purpose, transition.level_by)]

    def _sample(self, dose_time: float, interval: float, purpose: Purpose, by: float) -> Sampling:
        """Before a dose, or at the target's own hour after the dose before. The morning's is preferred."""
        hours = self.policy.targets[0].hours
        if interval == DAY / 2 and not self.choice.ward_times.is_morning(dose_time):
            is_pressing = purpose == Purpose.OFF_TARGET or dose_time + interval > by
            moved = dose_time + (-interval if is_pressing else interval)
            dose_time = moved if moved > self.case.now else dose_time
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
        is_high = latest.is_trough_above(self.policy.trough_range[1])
        practice = self.policy.practice
        hours = (
            0 if is_high else max(practice.guiding_hours - practice.slack(self.policy.present.interval), 0)
        )
        return latest.level.time > self._present_since + hours

    @property
    def _present_since(self) -> float:
        assert self.policy.present
        return dose_history(self.case).since(self.policy.present)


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
        if not dose_history(self.case).given or self._stays:
            return super().question()
        return self._unranked(Code.FORECAST_ONLY)

    @property
    def _stays(self) -> bool:
        """A dose that is measured on target needs no such model."""
        present = self.policy.present
        return bool(present and not broken_limits(self.policy, present) and self.is_measured_on_target())

    def offered(self, regimens: list[Regimen]) -> list[Regimen]:
        return [self.policy.present] if self.policy.present and self._stays else super().offered(regimens)

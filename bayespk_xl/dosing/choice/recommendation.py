"""What to do for one patient: a strategy proposes it, and the safety rules have the last word."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice import remarks
from bayespk_xl.dosing.choice.attainment import POINTS, Option, Spread
from bayespk_xl.dosing.choice.candidates import broken_caps
from bayespk_xl.dosing.choice.confirmed import high_trough, is_read_by_hand, low_peak
from bayespk_xl.dosing.choice.next_level import Purpose, Sample, Sampling
from bayespk_xl.dosing.choice.protocol_remarks import on_low_trough, on_toxicity
from bayespk_xl.dosing.choice.ranking import Choice
from bayespk_xl.dosing.choice.reasons import Code, Reason, Withheld, reason
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.steps import has_toxic_signs, is_largest_cut, is_measured_cut
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.strategies.dialysis import dialysis_plan
from bayespk_xl.dosing.choice.strategies.dialysis.plan import DialysisPlan
from bayespk_xl.dosing.choice.transition import Action, Transition
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury, results_of
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import dose_rows
from bayespk_xl.dosing.regimens import DAY, daily, in_bags, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

_LEFT_TO_THE_USER = (Code.RENAL_REPLACEMENT, Code.NEEDS_TARGET, Code.FORECAST_ONLY)


class Recommendation:
    """For the regimen that the user typed, or else the best. Each part is worked out when first asked for.

    Where there is no dose to give, `withheld` says why, and `option` and `transition` raise `Withheld`. They
    do so too on renal replacement, where `on_dialysis` may have doses in place of a ranked regimen.
    """

    def __init__(self, choice: Choice, typed: Regimen | None = None) -> None:
        self.choice, self.case, self.typed = choice, choice.case, typed
        self.later_result = _later_result(choice.case) if typed else None
        self.chosen = typed if self.later_result is None else None
        """A typed regimen is no longer the plan once a later result has come."""

    @cached_property
    def withheld(self) -> Reason | None:
        return self.choice.withheld or (None if self.chosen else self.choice.question)

    @cached_property
    def on_dialysis(self) -> DialysisPlan | None:
        is_due = self.withheld and self.withheld.code == Code.RENAL_REPLACEMENT
        return (
            dialysis_plan(self.choice, self.chosen)
            if is_due and self.case.patient.as_of is not None
            else None
        )

    @property
    def has_plan(self) -> bool:
        return not self.withheld or self.on_dialysis is not None

    @cached_property
    def action(self) -> Action:
        """A wait that ends about when the next dose is due anyway is no hold, unless a level is too high."""
        if self.on_dialysis:
            return self.on_dialysis.action
        if self.withheld:
            if self.choice.hold:
                return Action.HOLD
            return Action.STOP if self.choice.stop else Action.NO_REGIMEN
        transition, policy = self.transition, self.choice.policy
        if not transition.is_hold:
            return transition.action
        present = policy.present
        if transition.hold or not transition.coming or not present or is_continuous(present):
            return Action.HOLD
        if transition.start > transition.past[-1].time + present.interval + policy.practice.slack(
            present.interval
        ):
            return Action.HOLD
        return Action.CONTINUE if self.option.regimen == present else Action.CHANGE

    @property
    def regimen(self) -> Regimen | None:
        return None if self.withheld else self.option.regimen

    @property
    def doses(self) -> tuple[DoseEvent, ...]:
        """Those advised, for about three days or to the end of a course."""
        if self.on_dialysis:
            return self.on_dialysis.doses
        return () if self.withheld else in_bags(self.transition.coming, self.choice.policy.practice.bag_hours)

    @property
    def ranked(self) -> list[Option]:
        return [] if self.choice.withheld or self.choice.question else self.choice.options

    @property
    def reasons(self) -> list[Reason]:
        """All of them, the gravest first."""
        return [*self.leading, *self.remarks]

    @property
    def next_level(self) -> Sampling | None:
        """None where there is no dose or protocol to follow."""
        if self.on_dialysis:
            return self.next_levels()[0] if self.on_dialysis.level_at < math.inf else None
        is_followed = not self.withheld or self.is_by_protocol or self.unchanged
        return next(iter(self.next_levels()), None) if is_followed else None

    @property
    def is_by_protocol(self) -> bool:
        """Whether the protocol says what to do, and no regimen is ranked."""
        return bool(self.withheld and self.withheld.code in (Code.MONITORING_ONLY, Code.PROTOCOL_ORDER))

    @property
    def is_one_at_a_time(self) -> bool:
        return not self.withheld and bool(self.transition.undecided)

    @property
    def is_left_to_the_day(self) -> bool:
        """Whether failing kidneys make the dose after a hold too uncertain to order now."""
        if not self.is_one_at_a_time or is_continuous(self.option.regimen):
            return False
        return bool(self.transition.hold and kidney_injury(self.case))

    @property
    def unchanged(self) -> Option | None:
        """The present regimen, where it is forecast although none is ranked."""
        return self.choice.present if self.withheld and self.withheld.values.get("present") else None

    def next_levels(self, morning: float | None = None) -> list[Sampling]:
        if not (plan := self.on_dialysis) or plan.level_at == math.inf:
            return _next_levels(self, morning)
        is_before = any(each.start == plan.level_at for each in self.case.dialysis.sessions)
        sample = Sample.PRE_DIALYSIS if is_before else Sample.BEFORE_DECISION
        decides = plan.level_first or plan.by_level
        return [
            Sampling(plan.level_at, sample, purpose=Purpose.DOSE_DEPENDS if decides else Purpose.PROTOCOL)
        ]

    @cached_property
    def option(self) -> Option:
        if self.withheld:
            raise Withheld(self.case, [*self.choice.alerts, self.withheld])
        return self.choice.assess(self.chosen) if self.chosen else self.choice.best

    @cached_property
    def strategy(self) -> Strategy:
        if self.withheld:
            return self.choice.strategy
        return self.choice.strategy.for_option(self.option, is_typed=bool(self.chosen))

    @cached_property
    def transition(self) -> Transition:
        choice, option = self.choice, self.option
        require_as_of(self.case)
        proposed = self.strategy.propose(option.regimen).bound(*(() if self.chosen else choice.bound_by))
        if remarks.needs_early_level(choice) and len(doses := proposed.past + proposed.coming) > 1:
            second = doses[1].time - choice.policy.practice.turnaround_hours
            proposed = proposed if proposed.past[1:] else proposed.with_level_by(max(second, self.case.now))
        if self._may_accumulate:
            proposed = proposed.with_level_by(self.case.now + choice.policy.practice.recheck_hours)
        if remarks.is_unmeasured_in_intensive_care(choice) and (doses := proposed.past + proposed.coming):
            due = doses[0].time + choice.policy.practice.intensive_care_level_hours
            proposed = proposed.with_level_by(max(due, self.case.now))
        if proposed.first == "catch-up dose":
            proposed = proposed.with_level_by(proposed.start + max(DAY, option.regimen.interval))
        if self.shows_toxicity:
            proposed = proposed.with_level_by(self.case.now + 3 * DAY)
        safe = choice.safety.applied(proposed, option, choice.present)
        if option.regimen.oral and safe.action == Action.START and not (safe.is_hold or safe.course_doses):
            safe = safe._replace(coming=choice.ward_times.onto_rounds(safe.coming, option.regimen.interval))
        if not safe.course_doses:
            safe = safe._replace(
                coming=choice.ward_times.after_the_first(safe.coming, option.regimen.interval)
            )
        settled = self.strategy.settle(safe, option)
        return settled._replace(level_by=choice.ward_times.hour_before(settled.level_by))

    @cached_property
    def broken(self) -> list[Rule]:
        """The safety rules that the typed regimen breaks. It is kept all the same."""
        if not self.chosen or self.choice.stop:
            return []
        if self.on_dialysis:
            return list(self.on_dialysis.broken)
        rule = self.choice.safety.against_any_regimen
        if self.withheld:
            return [rule] if rule else []
        far_above = [rule] if rule == Rule.FAR_ABOVE and self.chosen == self.choice.policy.present else []
        return list(dict.fromkeys([*far_above, *self.choice.safety.broken_by(self.option)]))

    @cached_property
    def leading(self) -> list[Reason]:
        """What must not be missed by someone who reads the order alone."""
        if self.on_dialysis:
            return list(self._cautions_on_dialysis(self.on_dialysis))
        if self.withheld and self.withheld.code in _LEFT_TO_THE_USER and not self.choice.hold:
            return [*self.choice.alerts, *self._high_level(), self.withheld]
        return [*self.choice.alerts, self.withheld] if self.withheld else list(self._cautions())

    @cached_property
    def remarks(self) -> list[Reason]:
        return list(remarks.on_recommendation(self))

    @cached_property
    def followed(self) -> Case:
        """The case with the advised doses in place of the planned ones."""
        if self.on_dialysis:
            return replace(
                self.case, doses=dose_rows(self.on_dialysis.past) + dose_rows(self.doses, planned=True)
            )
        if self.withheld and self.choice.unranked and not self.choice.hold:
            return self.case
        past = dose_history(self.case).given if self.withheld else self.transition.past
        return replace(self.case, doses=dose_rows(past) + dose_rows(self.doses, planned=True))

    @property
    def forecast(self) -> Posterior:
        """That of `followed`. Doses to come do not change the fit."""
        return Posterior(self.followed, self.choice.posterior.fits)

    @cached_property
    def next_two_days(self) -> list[Spread]:
        """The exposure on each."""
        doses, times = self.transition.past + self.doses, [self.case.now + day * DAY for day in range(3)]
        areas = cache(lambda draws: draws.exposures(times, doses))

        def on(day: int) -> Spread:
            return Spread(*self.choice.posterior.distribution(lambda d: areas(d)[day]).quantiles(POINTS))

        return [on(0), on(1)]

    def _cautions(self) -> Iterator[Reason]:
        transition, option, policy = self.transition, self.option, self.choice.policy
        history = dose_history(self.case)
        if hold := transition.hold:
            if trough := high_trough(policy):  # a later peak is not the reason
                hold = hold._replace(level=trough, due=trough.time) if trough.value > hold.limit else hold
            yield reason(Code.HOLD, hold=hold, is_infused=transition.infusing, by=transition.level_by)
        yield from [reason(Code.TOXIC_SIGNS, is_held=bool(hold))] * self.shows_toxicity
        if history.stopped_at is not None:
            yield reason(Code.WAS_STOPPED, time=history.stopped_at)
        is_now = transition.coming and not (transition.is_hold or transition.course_doses)
        if is_now and (due := history.overdue(option.regimen)) is not None:
            yield reason(Code.OVERDUE, due=due if history.present else None, last=history.given[-1].time)
        yield from (reason(Code.BREAKS_CAP, limit=limit) for limit in broken_caps(policy, option.regimen))
        yield from (reason(Code.BREAKS_RULE, rule=rule) for rule in self.broken)
        if self._may_accumulate:
            yield reason(Code.MAY_ACCUMULATE, chance=option.above)
        elif transition.undecided or (transition.coming and not self.outranks_chances):
            yield from self._on_exposure()
        yield from self._high_level() if policy.hold_levels[0] == math.inf else on_toxicity(self.choice)
        yield from on_low_trough(self.choice)
        if not self.chosen and (awaited := self.strategy.awaited()):
            yield awaited
        if history.cycle and policy.present and not self.chosen:
            yield reason(Code.UNEVEN_DOSES, amounts=history.cycle, present=policy.present)
        if self.typed != self.chosen:
            yield reason(Code.TYPED_LAPSED)

    @cached_property
    def shows_toxicity(self) -> bool:
        """Whether a high trough, or a level that is held, comes with signs in the indication."""
        return not self.withheld and has_toxic_signs(self.choice.policy) and bool(on_toxicity(self.choice))

    @cached_property
    def outranks_chances(self) -> bool:
        """Whether the levels prescribe the regimen, or it is the protocol's first and not clearly off."""
        if self.case.fitted_levels:
            is_for_a_peak = not self.chosen and low_peak(self.choice.policy) and self._clears
            return not self.choice.question and bool(
                is_for_a_peak or self.option.regimen == self.choice.prescribed
            )
        return self.choice.is_standard(self.option)

    @cached_property
    def _may_accumulate(self) -> bool:
        """Whether the fit expects the trough of a regimen that is measured on target to pass its ceiling."""
        if not (self.case.fitted_levels and self.outranks_chances) or self.choice.reading:
            return False
        return not self._clears

    @property
    def _clears(self) -> bool:
        trough = self.choice.assessor.spread("trough", self.option.regimen).median
        return trough <= self.choice.policy.trough_range[1]

    def _cautions_on_dialysis(self, plan: DialysisPlan) -> Iterator[Reason]:
        history, policy = dose_history(self.case), self.choice.policy
        if plan.hold:
            yield reason(Code.HOLD, hold=plan.hold, is_infused=plan.stops_infusion, by=plan.level_at)
        if history.stopped_at is not None:
            yield reason(Code.WAS_STOPPED, time=history.stopped_at)
        if plan.unaccounted is not None:
            yield reason(Code.OVERDUE, due=plan.unaccounted, last=history.given[-1].time)
        if self.chosen:
            yield from (reason(Code.BREAKS_CAP, limit=limit) for limit in broken_caps(policy, self.chosen))
        yield from (reason(Code.BREAKS_RULE, rule=rule) for rule in plan.broken)
        if not policy.safety.waits_for_levels:
            yield from self._high_level(plan.is_high)
        if self.typed != self.chosen:
            yield reason(Code.TYPED_LAPSED)

    def _high_level(self, is_high: bool = False) -> Iterator[Reason]:
        """A trough above the ceiling, where no dose is held."""
        policy, latest = self.choice.policy, self.choice.safety.latest
        if latest and (is_high or latest.is_trough_above(policy.trough_range[1])):
            yield reason(Code.HIGH_LEVEL, level=latest.level, ceiling=policy.trough_range[1])
            yield from on_toxicity(self.choice, is_high)

    def _on_exposure(self) -> Iterator[Reason]:
        transition, option, policy = self.transition, self.option, self.choice.policy
        if option.is_excessive and transition.undecided:
            is_hopeless = bool(transition.hold) and option.above >= policy.practice.sure_chance
            yield reason(Code.EXCESS_IF_KEPT_UP, is_replaceable=is_hopeless and is_read_by_hand(policy))
        elif option.is_excessive:
            code = Code.MAY_ACCUMULATE if Rule.LOW_TROUGH in transition.bound_by else Code.LIKELY_EXCESS
            is_step = is_measured_cut(self.choice.assessor, option) or is_largest_cut(policy, option.regimen)
            yield reason(Code.ONE_STEP if is_step else code, chance=option.above)
        is_kept_up = policy.saturable and not transition.undecided
        is_rise = policy.present is not None and daily(option.regimen) > daily(policy.present)
        is_cut = policy.present is not None and daily(option.regimen) < daily(policy.present)
        is_modest = not (self.chosen or is_rise) and (is_cut or option.below > option.above)
        if (
            is_kept_up
            and not is_modest
            and self.choice.assessor.spread("trough", option.regimen).high == math.inf
        ):
            yield reason(Code.MAY_SATURATE)
        is_sure = option.within < policy.practice.fair_chance or (
            self.case.fitted_levels and option.regimen == policy.present
        )
        awaited = None if self.chosen else self.strategy.awaited()
        is_moot = (transition.undecided and kidney_injury(self.case)) or (
            awaited and awaited.code == Code.CONTROLLED
        )
        latest = self.choice.safety.latest
        is_drifting = awaited and latest and latest.is_trough and not latest.is_below(policy.trough_range[0])
        if option.below > 0.5 and not (transition.hold or is_moot or is_drifting):
            if is_sure or (is_rise and any(each.code == Code.BINDING_LIMIT for each in self.remarks)):
                yield reason(Code.LIKELY_TOO_LOW, is_kept_up=not transition.undecided)
            elif is_rise:
                yield reason(Code.ONE_STEP_UP)


@lru_cache(maxsize=4)
def recommendation(choice: Choice, typed: Regimen | None = None) -> Recommendation:
    return Recommendation(choice, typed)


@lru_cache(maxsize=4)
def _next_levels(advised: Recommendation, morning: float | None) -> list[Sampling]:
    require_as_of(advised.case)
    return advised.strategy.next_levels(advised, morning)


def _later_result(case: Case) -> float | None:
    """The time of the latest level or creatinine, if that is after the decision."""
    times = [level.time for level in case.levels if not level.excluded] + [
        t for t, _ in results_of(case, "creatinine")
    ]
    decided = case.patient.decided_at
    return max(times) if decided is not None and times and max(times) > decided else None


def require_as_of(case: Case) -> None:
    if case.patient.as_of is None:
        raise PKError(
            'advice with a start time needs "as of", the moment of the decision. Enter it.', "patient"
        )

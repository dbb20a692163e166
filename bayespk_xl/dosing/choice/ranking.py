"""One patient under one policy: the regimens on offer, best first, or why there are none."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import groupby

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks import stops
from bayespk_xl.dosing.choice.attainment import Option, TargetAttainment
from bayespk_xl.dosing.choice.candidates import broken_caps, candidates, loads
from bayespk_xl.dosing.choice.confirmed import peak_shortfall, rises_without_a_peak
from bayespk_xl.dosing.choice.filters import filtered
from bayespk_xl.dosing.choice.interval_nomogram import Reading, reading
from bayespk_xl.dosing.choice.nomogram import first_regimens
from bayespk_xl.dosing.choice.off_protocol import (
    fitting_indications,
    is_far_above,
    other_indication,
    policy_for,
)
from bayespk_xl.dosing.choice.policy import Policy
from bayespk_xl.dosing.choice.protocol_remarks import on_toxicity
from bayespk_xl.dosing.choice.reasons import Code, Reason, Withheld, reason
from bayespk_xl.dosing.choice.safety import Hold, Rule, SafetyRules
from bayespk_xl.dosing.choice.score import LEADERS, best_first, contenders
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.strategies.course import Course
from bayespk_xl.dosing.choice.strategies.monitoring import Monitoring
from bayespk_xl.dosing.choice.strategies.set_days import SetDays
from bayespk_xl.dosing.choice.strategies.steady_state import SteadyState
from bayespk_xl.dosing.choice.strategies.titration import Forecast, OwnTarget, Titration
from bayespk_xl.dosing.choice.targets import COURSE
from bayespk_xl.dosing.choice.thinning import DRAWS, ThinnedPosterior, thinned
from bayespk_xl.dosing.choice.ward_times import WardTimes
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import had_renal_replacement
from bayespk_xl.dosing.posterior import posterior
from bayespk_xl.dosing.regimens import daily, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Regimen

_TROUGH_RULES = (Rule.LOW_TROUGH, Rule.HIGH_TROUGH)
"""Where the limits leave no regimen that keeps to these, the nearest will do."""
_STRATEGIES: dict[str, type[Strategy]] = {
    "steady state": SteadyState,
    "set days": SetDays,
    "course": Course,
    "monitoring": Monitoring,
    "titration": Titration,
    "own target": OwnTarget,
    "forecast": Forecast,
}
_FAR_BEHIND = 3
_ALWAYS_LISTED = 8
_SATURABLE_DRAWS = 768
"""Each draw's saturable steady state is a numerical solution, so those are screened on fewer."""


class Choice:
    """Whatever needs a regimen raises `Withheld` where regimens are withheld.

    Where each regimen costs a calculation of its own, all are first screened on a few of the draws. The
    contenders for first place are then worked out in full and ranked again, and the others if they are shown.
    """

    def __init__(self, case: Case, policy: Policy) -> None:
        self.case, self.posterior = case, posterior(case)
        covariates = self.posterior.fits[0].subject.timeline.at(case.now)
        self.policy = policy_for(case, policy, covariates)

    @property
    def strategy(self) -> Strategy:
        """The protocol's, unless one's own target is for a whole course, or is not.

        It refers to this choice, so keeping it would keep the draws alive in a cycle.
        """
        targets, named = self.policy.targets, self.policy.strategy_name
        if targets and targets[0].low and named != "monitoring":
            named = "course" if targets[0].measure == COURSE else named.replace("course", "steady state")
        return _STRATEGIES[named](self)

    @cached_property
    def ward_times(self) -> WardTimes:
        return WardTimes(self.case, self.policy.practice)

    @cached_property
    def safety(self) -> SafetyRules:
        return SafetyRules(self.posterior, self.policy)

    @property
    def best(self) -> Option:
        return self.first(1)[0]

    @property
    def leader(self) -> Option:
        """The regimen that the protocol in force would put first, even if that protocol is in question."""
        return self._leaders[0]

    @property
    def options(self) -> list[Option]:
        """Best first, and those that break a safety rule last. None breaks a limit.

        Costly ones that are far behind are left out, unless listed.
        """
        return self.first(len(self.screened))

    def first(self, count: int) -> list[Option]:
        """So many of `options`."""
        self.refuse(self.withheld or self.question)
        leaders = self._leaders[:count]
        if len(leaders) == count:
            return leaders
        return leaders + self._in_full(self._followers()[: count - len(leaders)])

    @cached_property
    def screened(self) -> list[Option]:
        """Every candidate, best first. Where regimens are costly, the chances are rough."""
        return self._in_order(self._candidates)

    @cached_property
    def broken(self) -> dict[Regimen, list[Rule]]:
        """The safety rules that each candidate breaks."""
        return {option.regimen: self.safety.broken_by(option) for option in self._candidates}

    @cached_property
    def bound_by(self) -> list[Rule]:
        """The rules that kept another regimen from first place."""
        if not any(self.broken.values()) or self.prescribed:
            return []
        unbound = best_first(self._candidates, self.policy, self._rival)[0].regimen
        return list(Counter(self.broken[unbound]) - Counter(self.broken[self.leader.regimen]))

    @cached_property
    def _rival(self) -> Option | None:
        """The present regimen, where the order depends on it: if the aim is a floor."""
        present = self.policy.present
        return self.present if present and self.policy.targets_of(present)[0].high == math.inf else None

    def _gravity(self, option: Option) -> tuple[int, bool, bool, float]:
        """Too much drug is worse than too little. If the limits allow only too little, the most is best.

        That is no reason to start or stop a pump.
        """
        broken = self.broken[option.regimen]
        is_short = Rule.LOW_TROUGH in broken
        is_switch = is_continuous(option.regimen) != self.policy.on_infusion
        return (
            len(broken) - broken.count(Rule.LOW_TROUGH),
            is_switch,
            is_short,
            -daily(option.regimen) * is_short,
        )

    def _in_order(self, options: Sequence[Option]) -> list[Option]:
        groups = groupby(sorted(options, key=self._gravity), self._gravity)
        ranked = [
            option for _, group in groups for option in best_first(list(group), self.policy, self._rival)
        ]
        short = peak_shortfall(self.policy)
        is_judged = self.policy.aims_at_peak and self.case.fitted_levels and self.case.given
        last, ceiling = self.case.given[-1].amount if is_judged else math.inf, self.policy.trough_range[1]

        def for_the_peak(regimen: Regimen) -> tuple[bool, bool, float]:
            """A dose is raised only as far as the trough allows."""
            stays = regimen.dose > last and self.assessor.spread("trough", regimen).median > ceiling
            return self._rises_unmeasured(regimen), stays, short(regimen)

        ranked.sort(key=lambda o: (self._gravity(o), for_the_peak(o.regimen)))
        return sorted(ranked, key=lambda o: o.regimen != self.prescribed)

    @cached_property
    def _rises_unmeasured(self) -> Callable[[Regimen], bool]:
        return rises_without_a_peak(self.policy, is_held=bool(self.hold))

    @cached_property
    def reading(self) -> Reading | None:
        return reading(self.policy)

    @cached_property
    def prescribed(self) -> Regimen | None:
        """What goes first whatever the chances: the nomogram's regimen, or one that is measured on target."""
        regimen = self.reading.regimen if self.reading else self.policy.present
        if regimen not in self.broken or self.broken[regimen]:
            return None
        return regimen if self.reading or (not self.hold and self.strategy.is_measured_on_target()) else None

    @property
    def is_confirmed(self) -> bool:
        """Whether that is the present regimen."""
        return self.prescribed is not None and self.prescribed == self.policy.present

    def is_standard(self, option: Option) -> bool:
        """Whether it is the protocol's first regimen and not very probably off. A peak alone is no reason."""
        policy, table = self.policy, first_regimens(self.policy)
        if not (table and table.has(option.regimen, policy.practice.dose_tolerance)):
            return False
        if max(option.below, option.above) < policy.practice.first_regimen_excess:
            return True
        if policy.protocol and policy.protocol.interval_nomogram:
            return True  # the first level sets the interval
        trough = self.assessor.spread("trough", option.regimen)
        is_clear = option.below > option.above or trough.high <= policy.trough_range[1]
        return policy.aims_at_peak and is_clear

    @cached_property
    def _candidates(self) -> list[Option]:
        assessor = self.screening if self.assessor.has_costly_regimens else self.assessor
        regimens = self.strategy.offered(candidates(self.policy))
        if self.reading and not self.reading.interval:  # above its top line, no shorter interval will do
            longest = self.reading.nomogram.lines[-1][0]
            regimens = [each for each in regimens if each.interval >= longest] or regimens
        options = filtered(assessor, regimens)
        if len(options) < len(regimens) and all(map(self.safety.broken_by, options)):
            options = assessor.screen(regimens)
        read = self.reading.regimen if self.reading else None
        if read and not broken_caps(self.policy, read) and all(each.regimen != read for each in options):
            options = [*options, *assessor.screen([read])]
        return options

    @cached_property
    def present(self) -> Option | None:
        """The regimen that the patient is on, if the doses show one."""
        return self.assess(self.policy.present) if self.policy.present else None

    def assess(self, regimen: Regimen) -> Option:
        """Any regimen, within the limits or not."""
        self.refuse(self.unranked or self.stop)
        for target in self.policy.targets_of(regimen):
            if (target.hours or 0) > regimen.interval:
                raise PKError(
                    f"interval: the target at {target.hours:g} h is past the next dose. Change one."
                )
        return self.assessor.options([regimen])[0]

    @cached_property
    def stop(self) -> Reason | None:
        """The first finding that withholds advice."""
        return next((reason(Code.STOP, finding=finding) for finding in stops(self.posterior)), None)

    @cached_property
    def unranked(self) -> Reason | None:
        """Why no regimen at all suits this drug or this patient."""
        never = self.strategy.never_doses()
        rule = None if never or self.stop else self.safety.against_any_regimen
        if rule == Rule.RENAL_REPLACEMENT:
            policy, is_first = self.policy, not dose_history(self.case).given
            usual = (
                loads(policy)
                if is_first
                and policy.protocol
                and not any(row.follows_kidneys for row in policy.protocol.first_regimens)
                else []
            )
            return reason(
                Code.RENAL_REPLACEMENT,
                waits=policy.safety.waits_for_levels,
                is_first=is_first,
                loads=usual,
                has_plan=bool(policy.scheme),
            )
        return (
            reason(Code.RETITRATE, hours=self.policy.safety.max_gap_hours)
            if rule == Rule.RETITRATE
            else never
        )

    @cached_property
    def withheld(self) -> Reason | None:
        return self.unranked or self.stop or self.strategy.nothing_left()

    @cached_property
    def question(self) -> Reason | None:
        """Why the present regimen is not converted. A typed regimen is still judged."""
        if self.withheld:
            return None
        if rule := self.safety.against_any_regimen:
            given = dose_history(self.case).administrations
            if named := other_indication(self.policy):
                return reason(Code.OTHER_INDICATION, named=named, is_first=not given, choices=self._choices)
            code = Code.FAR_ABOVE if rule == Rule.FAR_ABOVE else Code.OTHER_REGIMEN
            return reason(
                code,
                regimen=self.policy.present,
                dose=given[-1],
                indication=self.policy.indication,
                choices=self._choices,
                fitting=fitting_indications(self.policy),
            )
        if unranked := self.strategy.question():
            return unranked
        broken = [rule for rule in self.broken[self.leader.regimen] if rule not in _TROUGH_RULES]
        return reason(Code.NO_SAFE_REGIMEN, rule=broken[0]) if broken else None

    @property
    def _choices(self) -> list[str]:
        """The indications that have a protocol for this patient."""
        known, group = self.policy.dosing.indications, self.policy.protocol and self.policy.protocol.group
        served = {each.indication for each in self.policy.dosing.protocols if each.group == group}
        return [each.name for each in known if each == known[0] or each.name in served]

    @cached_property
    def alerts(self) -> list[Reason]:
        """What is said first where there is no plan."""
        found = self.strategy.alerts()
        if self.hold:
            is_removed = any(
                self.hold.level.time < s.end <= self.case.now for s in self.case.dialysis.sessions
            )
            is_expected = had_renal_replacement(self.case) and not (
                self.stop or is_removed
            )  # it falls slowly
            by = max(
                self.hold.level.time + self.policy.practice.repeat_level_hours * is_expected, self.case.now
            )
            by = self.ward_times.hour_before(by)
            found.append(reason(Code.HOLD, hold=self.hold, is_infused=self.policy.on_infusion, by=by))
            found += on_toxicity(self)
        with suppress(PKError):  # the limits may need something that is not entered
            found += [reason(Code.CHECK_FIRST)] * is_far_above(self.policy)
            if self.stop and self.safety.against_any_regimen == Rule.RETITRATE:
                found.append(reason(Code.RETITRATE, hours=self.policy.safety.max_gap_hours))
        return found

    @property
    def hold(self) -> Hold | None:
        """Where there is no plan."""
        return self.safety.hold_without_a_plan

    def refuse(self, why: Reason | None) -> None:
        if why:
            raise Withheld(self.case, [*self.alerts, why])

    @cached_property
    def assessor(self) -> TargetAttainment:
        self.refuse(self.unranked or self.stop)
        return self.strategy.attainment(self.posterior)

    @cached_property
    def thinned(self) -> ThinnedPosterior:
        return ThinnedPosterior(self.posterior)

    @cached_property
    def screening(self) -> TargetAttainment:
        """On few draws. Its numbers are not for showing."""
        few = thinned(self.posterior, _SATURABLE_DRAWS if self.policy.saturable else DRAWS)
        return self.assessor if few is self.posterior else self.strategy.attainment(few)

    @cached_property
    def _leaders(self) -> list[Option]:
        if not self.assessor.has_costly_regimens:
            return self.screened
        if self._lists_few:
            kept = [o for i, o in enumerate(self.screened) if i < LEADERS or o.regimen == self.policy.present]
        else:
            least = self._gravity(self.screened[0])
            kept = contenders(
                [o for o in self.screened if self._gravity(o) == least], self.policy, self._rival
            )
        return self._in_order(self._in_full(kept))

    def _followers(self) -> list[Option]:
        """The rest of the list, as screened."""
        if len(self._leaders) == len(self.screened) or self._lists_few:
            return []
        leading = {option.regimen for option in self._leaders}
        floor = 0 if self.policy.doses else max(option.within for option in self.screened) / _FAR_BEHIND
        return [
            option
            for place, option in enumerate(self.screened)
            if option.regimen not in leading
            if option.within >= floor or place < _ALWAYS_LISTED or not self.assessor.is_costly(option.regimen)
        ]

    @property
    def _lists_few(self) -> bool:
        return self.policy.saturable and not (self.policy.doses or self.assessor.course)

    def _in_full(self, screened: Sequence[Option]) -> list[Option]:
        regimens = [option.regimen for option in screened]
        exact = {option.regimen: option for option in self.assessor.options(regimens)}
        return [exact[regimen] for regimen in regimens]


@lru_cache(maxsize=4)
def choice(case: Case, policy: Policy = Policy()) -> Choice:  # noqa: B008 (immutable)
    """Memoised on content, so that all the cells about one patient share one ranking."""
    return Choice(case, policy)

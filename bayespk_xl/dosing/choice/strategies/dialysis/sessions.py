"""A dose after each session of haemodialysis, for the level before the next one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayespk_xl.dosing.choice.attainment import POINTS, Spread
from bayespk_xl.dosing.choice.candidates import amounts
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.strategies.dialysis.plan import (
    DialysisPlan,
    OnDialysis,
    Order,
    PreDialysis,
    Way,
)
from bayespk_xl.dosing.dose_history import LATE_HOURS
from bayespk_xl.dosing.records import Level, Treatment
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.dosing.thresholds import DIALYSIS
from bayespk_xl.inference.weighted import quantile_table
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

_SESSIONS = 3
_USUAL_GAP = 2 * DAY
"""From the start of one session to that of the next."""


class AfterSessions(OnDialysis):
    """With a range, each dose is the one whose median comes nearest to its middle. With only a ceiling, it
    is the largest that keeps the median under it, and each depends on a level."""

    @property
    def applies(self) -> bool:
        is_near = bool(self._coming) and self._coming[0].start <= self.now + DIALYSIS.longest_gap_hours
        is_offered = self.scheme.strategy == "sessions" and self.policy.follows_dialysis
        return is_offered and is_near and not self.policy.on_infusion

    def plan(self, typed: Regimen | None) -> DialysisPlan | None:
        """None where a dose is due now that must wait for a level."""
        load = (
            Order(self.dose(self.now, typed.dose))
            if typed and not self.past
            else None
            if typed
            else self.load
        )
        if not load and self._has_lapsed:
            return None
        orders, bound = [load] if load else [], list[Rule]()
        slots: list[tuple[float, Treatment | None]] = [(each.end, each) for each in self._coming[:_SESSIONS]]
        if not load and (self._owed or self._needs_top_up):
            if not (self.figures.level_low or self._level_since_dose):
                return None
            slots.insert(0, (self.now, self._owed))
        for time, session in slots:
            so_far = self.past + tuple(order.dose for order in orders if order.dose.amount)
            if session and self._has_had_its_dose(session, so_far[-1]):
                continue
            time = max(time, self.free_from(so_far[-1]))
            amount = typed.dose if typed else self._best(time, so_far)
            if not (typed or orders):
                amount, bound = self._within_the_rules(amount, time, session)
            dose = self.dose(time, amount)
            orders.append(Order(dose._replace(duration=typed.duration) if typed else dose, session))
        if not orders:
            return None
        first = orders[0]
        return DialysisPlan(
            Way.AFTER_SESSIONS,
            self.action(first),
            self.past,
            self._with_forecasts(orders),
            level_at=self._next_level(orders),
            level_first=not (self.figures.level_low or load or self._has_level_for(first.after)),
            judged_at=self._judged_at(first.after),
            regimen=typed,
            unaccounted=self._unaccounted if first.dose.amount and not load else None,
            bound_by=tuple(bound),
        )

    @cached_property
    def _coming(self) -> list[Treatment]:
        return self.dialysis.coming

    @cached_property
    def _level_since_dose(self) -> Level | None:
        latest = self.latest
        is_fair = latest and latest.is_since_last_dose and not self.dialysis.disturbing(latest.level.time)
        is_settled = (
            latest and latest.level.time >= self.free_from(self.past[-1]) + DIALYSIS.pre_dialysis_hours
        )
        return latest.level if latest and is_fair and is_settled else None

    def _has_level_for(self, session: Treatment | None) -> bool:
        level = self._level_since_dose
        return bool(
            level and level.time >= (session.start if session else self.now) - DIALYSIS.same_day_hours
        )

    def _has_had_its_dose(self, session: Treatment, last: DoseEvent) -> bool:
        """One that began in it. With only a ceiling, also one too soon before it for a level."""
        return last.time >= session.start - DIALYSIS.pre_dialysis_hours * (not self.figures.level_low)

    def _judged_at(self, session: Treatment | None) -> float:
        if self._level_since_dose and self._has_level_for(session):
            return self._level_since_dose.time
        return session.start if session else self.now

    @cached_property
    def _owed(self) -> Treatment | None:
        """The last session, if no dose has followed it, none was held, and the next is not about to start."""
        over = [each for each in self.dialysis.sessions if each.end <= self.now]
        if not over or self._coming[0].start <= self.now + DIALYSIS.pre_dialysis_hours:
            return None
        last, session = self.history.administrations[-1], over[-1]
        is_held = any(time >= session.start for time in self.history.held_after(last, self.now))
        return None if is_held or self._has_had_its_dose(session, last) else session

    @property
    def _has_lapsed(self) -> bool:
        """Whether two sessions have passed since the last dose or level. A level then comes first."""
        since = max(self.past[-1].time, self.latest.level.time if self.latest else -math.inf)
        return sum(since < each.start and each.end <= self.now for each in self.dialysis.sessions) > 1

    @property
    def _unaccounted(self) -> float | None:
        level, session = self._level_since_dose, self._owed
        is_late = session and self.now > session.end + LATE_HOURS
        return session.end if session and is_late and not (level and level.time > session.end) else None

    @property
    def _needs_top_up(self) -> bool:
        """A measured level is under the range, and the next dose is far off."""
        is_far = self._coming[0].start > self.now + DIALYSIS.pre_dialysis_hours
        return bool(
            is_far and self.latest and self._level_since_dose and self.latest.is_below(self.figures.level_low)
        )

    def _next_start(self, time: float) -> tuple[float, bool]:
        """That of the first session after a time, and whether it is on record."""
        starts = [each.start for each in self.dialysis.sessions]
        following = next((start for start in starts if start > time), math.inf)
        if following <= time + DIALYSIS.longest_gap_hours:
            return following, True
        return max(start for start in starts if start <= time) + _USUAL_GAP, False

    def _most(self, time: float) -> float:
        """Until there is a level, the protocol's dose, with more before a long gap."""
        figures, policy = self.figures, self.policy
        if figures.max_dose_per_kg and self.latest:
            return min(policy.mg(figures.max_dose_per_kg), self.max_dose)
        is_long = self._next_start(time)[0] - time > _USUAL_GAP
        usual = figures.dose or policy.mg(figures.dose_per_kg)
        return self.rounded(usual * self.scheme.long_gap_factor**is_long, self.max_dose)

    def _best(self, time: float, so_far: Sequence[DoseEvent]) -> float:
        figures, most, at = self.figures, self._most(time), [self._next_start(time)[0]]
        least = 0.0 if figures.level_low else self.rounded(self.policy.mg(figures.min_dose_per_kg), most)
        allowed = [0.0] * (not least) + (amounts(self.policy, least, most) or [most])
        few, probe = self.choice.thinned.posterior, self.dose(time, self.usual)
        without = few.values(lambda draws: draws.levels(at, so_far))
        per_mg = (few.values(lambda draws: draws.levels(at, (*so_far, probe))) - without) / probe.amount
        medians = np.asarray(
            quantile_table(without + np.array(allowed)[:, None] * per_mg, few.weights, (0.5,))[0][0]
        )
        if figures.level_low:
            return allowed[int(np.argmin(abs(medians - (figures.level_low + figures.level_high) / 2)))]
        return allowed[max(int(np.sum(medians <= figures.level_high)) - 1, 0)]

    def _within_the_rules(
        self, amount: float, time: float, session: Treatment | None
    ) -> tuple[float, list[Rule]]:
        last = self.history.administrations[-1]
        level = self.latest if self._has_level_for(session) else None
        gaps = self._next_start(time)[0] - time, max((session.start if session else time) - last.time, DAY)
        low, high, rules = self.choice.safety.after_a_session(
            level, last.amount if len(self.past) > 1 else None, gaps[0] / gaps[1], self.usual
        )
        allowed = [0.0, *amounts(self.policy, 0, self._most(time))]
        kept = [each for each in allowed if low <= each <= high] or [max(a for a in allowed if a <= high)]
        best = min(kept, key=lambda each: abs(each - amount))
        return best, [rules[best > amount]] * (best != amount)

    def _with_forecasts(self, orders: Sequence[Order]) -> tuple[Order, ...]:
        doses = self.past + tuple(order.dose for order in orders if order.dose.amount)
        low, high, found = self.figures.level_low, self.figures.level_high, []
        for order in orders:
            time, is_booked = self._next_start(order.dose.time)
            if time < self.free_from(order.dose) + DIALYSIS.pre_dialysis_hours:
                found.append(order)
                continue
            level = self.choice.posterior.distribution(lambda draws, t=time: draws.levels([t], doses)[0])  # type: ignore[misc]
            below, above = level.probability(high=low) if low else 0.0, level.probability(high)
            spread = Spread(*level.quantiles(POINTS))
            forecast = PreDialysis(time, spread, below, max(1 - below - above, 0), above, is_booked)
            found.append(order._replace(leads_to=forecast))
        return tuple(found)

    def _next_level(self, orders: Sequence[Order]) -> float:
        """Before the first session that has none, and that is long enough after a dose."""
        times = [dose.time for dose in (*self.past[-1:], *(order.dose for order in orders)) if dose.amount]
        for session in self._coming:
            is_peak = any(session.start - DIALYSIS.pre_dialysis_hours < time < session.end for time in times)
            if session.start >= self.now and not (is_peak or self._has_level_for(session)):
                return session.start
            if not (self.figures.level_low or is_peak or self._has_level_for(session)):
                return self.level_time(self.now, self.now)
        return self._next_start(orders[-1].dose.time)[0]

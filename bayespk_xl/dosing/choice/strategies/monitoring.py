"""No doses, only levels to watch, as after high-dose methotrexate. Hours count from the latest cycle."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import POINTS
from bayespk_xl.dosing.choice.next_level import Purpose, Sample, Sampling
from bayespk_xl.dosing.choice.reasons import Code, Reason, Withheld, reason
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.transition import Transition
from bayespk_xl.dosing.dose_history import LATE_HOURS, dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.quantities import quantity
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.dosing.thresholds import OUTLIERS
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.protocol import Target

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_LATE_HALF_LIFE = 8
"""Hours. From the second day on, a fall that is no faster than this is usual."""


class Monitoring(Strategy):
    def targets(self) -> tuple[Target, ...]:
        """The alarm levels, in order of time."""
        if any(alarm.low or not alarm.hours for alarm in self.policy.targets):
            raise PKError(
                'this drug has alarm levels only. Enter each as "level at 42 h", with a high.', "targets"
            )
        return tuple(sorted(self._alarms, key=lambda alarm: alarm.hours or 0))

    def never_doses(self) -> Reason:
        is_delayed = any(each.code == Code.DELAYED_CLEARANCE for each in self.alerts())
        return reason(
            Code.MONITORING_ONLY,
            limit=self._limit,
            is_cleared=self._has_fallen_under(self._limit),
            is_delayed=is_delayed,
            was_delayed=self._limit < self._usual_limit,
            by=self._start + self.policy.dosing.rescue_from_hours,
        )

    @property
    def _usual_limit(self) -> float:
        return self.policy.safety.rescue_until or self.policy.dosing.rescue_until

    @property
    def _limit(self) -> float:
        """Lower after a delay, unless the hospital has its own or its assay does not reach so low."""
        levels, lower = self._levels, self.policy.dosing.rescue_until_after_delay
        is_delayed = self._above((*self._delays, *self._alarms), levels) and levels[-1].censored != "<"
        return lower if lower and is_delayed and not self.policy.safety.rescue_until else self._usual_limit

    @property
    def _levels(self) -> list[Level]:
        return [each for each in self.case.fitted_levels if each.time > self._start]

    @property
    def _half_life(self) -> float:
        """Between the cycle's last two levels. 0 if they show none."""
        if not self._levels[1:]:
            return 0.0
        early, late = self._levels[-2:]
        is_fall = early.value > late.value > 0 and not (early.censored or late.censored)
        return (late.time - early.time) / math.log2(early.value / late.value) if is_fall else 0.0

    def _has_fallen_under(self, limit: float) -> bool:
        """Whether the latest level is under it, late enough, and no sudden fall."""
        latest, hours = self.choice.safety.latest, [each.hours for each in self._delays if each.hours]
        if not (latest and hours and latest.is_below(limit)) or self.choice.stop:
            return False
        level, early = latest.level, self.policy.practice.on_time_hours
        if (
            level.time < self._start + min(max(hours), 2 * DAY) - early
            or self.case.levels[-1].time > level.time
        ):
            return False
        is_repeated = any(each.value <= limit for each in self._levels[-2:-1])
        is_gradual = self._half_life >= _LATE_HALF_LIFE or latest.ratio_to_fit * OUTLIERS.off > 1
        return level.confirmed or is_repeated or is_gradual

    def propose(self, regimen: Regimen) -> Transition:
        raise Withheld(self.case, [self.never_doses()])

    def alerts(self) -> list[Reason]:
        """No fit, stop or exclusion hides a level above an alarm level, since it may be true.

        Nothing here ever says that clearance is normal. Under the usual limit, a delay is past.
        """
        if self._has_fallen_under(self._usual_limit):
            return []
        passed, delays = self._passed(self._alarms), self._delays
        high = self._above(delays, self.case.fitted_levels)
        injury = kidney_injury(self.case) if delays and self.case.given else None
        alerts = [passed] if passed else []
        expected = None if high else self._expected_delay()
        if high or injury or expected or (passed and delays and not passed.values["level"].excluded):
            level = high[-1] if high else None
            alerts.append(
                reason(
                    Code.DELAYED_CLEARANCE,
                    level=level,
                    hours=level and level.time - self._start,
                    injury=injury,
                    expected=expected,
                    is_alarmed=bool(passed),
                    antidote_by=self._start + self.policy.dosing.antidote_hours,
                )
            )
            alerts += filter(None, [self._end_of_rescue])
        return alerts

    def _expected_delay(self) -> Target | None:
        """On the second day, the next level of delay, if the cycle's levels say that it will be passed."""
        drawn = max((level.time - self._start for level in self._levels), default=0) + LATE_HOURS
        coming = [(each.hours, each) for each in self._delays if each.hours and drawn < each.hours <= 2 * DAY]
        if drawn < DAY or not coming or self.choice.stop:
            return None
        hours, delay = min(coming, key=lambda pair: pair[0])
        level = quantity(self.choice.posterior, "level", time=self._start + hours).distribution()
        return delay if level.probability(delay.high) > 0.5 else None

    def remarks(self) -> Iterator[Reason]:
        self._require_dose()
        yield from map(self._chance, self.targets())
        if end := self._end_of_rescue:
            yield end

    @property
    def _end_of_rescue(self) -> Reason | None:
        """From this cycle's latest level, which is carried forward even if a check doubts it.

        The fall only slows, so first-order decay through the last two levels gives the earliest time.
        """
        limit, latest = self._limit, self.choice.safety.latest
        if not (limit and latest and latest.level.time > self._start and latest.is_above(limit)):
            return None
        times = [self.choice.ward_times.hour_after(latest.level.time + hours) for hours in range(6, 337, 6)]
        levels = latest.carried(times, self.case.given)
        time = next((time for time, level in zip(times, levels, strict=True) if level < limit), None)
        by_hand = latest.level.time + self._half_life * math.log2(latest.level.value / limit)
        is_sooner = self._half_life and time and by_hand < time - DAY / 2
        earliest = self.choice.ward_times.hour_after(by_hand) if is_sooner else None
        return reason(Code.END_OF_RESCUE, limit=limit, time=time, earliest=earliest)

    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        self._require_dose()
        if self._has_fallen_under(self._limit):
            return []
        elapsed, routine = self.case.now - self._start, {DAY, *(each.hours for each in self._delays)}
        is_calm = self._levels and not self.alerts()
        drawn = max((level.time - self._start for level in self.case.fitted_levels), default=-math.inf)
        since = max(elapsed, drawn + self.policy.practice.on_time_hours)
        hours = [
            alarm.hours
            for alarm in self.targets()
            if alarm.hours and alarm.hours >= since
            if alarm.hours in routine or not is_calm or self._may_pass(alarm)
        ]
        return [
            Sampling(self._start + each, Sample.PROTOCOL, each, purpose=Purpose.PROTOCOL)
            for each in hours or [math.ceil(since / DAY) * DAY]
        ]

    def _may_pass(self, alarm: Target) -> bool:
        """An alarm level of one's own is always measured."""
        chance = self._chance(alarm).values["chance"]
        return alarm not in self.policy.dosing.alarms or chance > self.policy.practice.no_chance

    @property
    def _start(self) -> float:
        return self.case.course_starts[-1]

    @property
    def _infusion_hours(self) -> float:
        """A cycle's infusion may be in parts, as a load and the rest."""
        course = dose_history(self.case).course
        return max((dose.time + dose.duration - self._start for dose in course if dose.duration), default=0)

    @property
    def _delays(self) -> tuple[Target, ...]:
        return self.policy.delays(self._infusion_hours)

    @property
    def _alarms(self) -> list[Target]:
        """A library alarm that a normal long infusion passes gives way to that infusion's own level."""
        dosing = self.policy.dosing
        is_long = self._infusion_hours >= dosing.long_infusion_hours
        higher = {each.hours: each for each in dosing.long_infusion_delays if is_long}
        return [
            max(each, higher.get(each.hours, each), key=lambda alarm: alarm.high)
            if each in dosing.alarms
            else each
            for each in self.policy.targets
        ]

    def _above(self, limits: Sequence[Target], levels: Sequence[Level]) -> list[Level]:
        """A level drawn a little early still stands for the protocol's time."""
        early = self._start - self.policy.practice.on_time_hours
        return [
            level
            for level in levels
            if level.censored != "<"
            if any(
                each.hours and level.time >= early + each.hours and level.value >= each.high
                for each in limits
            )
        ]

    def _passed(self, alarms: Sequence[Target]) -> Reason | None:
        """The latest such level. An excluded one counts only if no other does."""
        if not (found := self._above(alarms, self.case.levels)):
            return None
        level = max(found, key=lambda each: (not each.excluded, each.time))
        return reason(Code.ALARM_PASSED, level=level, hours=level.time - self._start)

    def _chance(self, alarm: Target) -> Reason:
        """There is no forecast if the levels cannot be fitted."""
        time, chance, spread = self._start + (alarm.hours or 0), None, None
        try:
            level = quantity(self.choice.posterior, "level", time=time).distribution()
            chance, spread = level.probability(alarm.high), level.quantiles(POINTS)
        except PKError:
            if not self.alerts():
                raise
        drawn = next(
            (each for each in self.case.fitted_levels[::-1] if abs(each.time - time) <= LATE_HOURS), None
        )
        return reason(
            Code.ALARM_CHANCE,
            alarm=alarm,
            chance=chance,
            spread=spread,
            drawn=drawn,
            passed=self._passed([alarm]),
        )

    def _require_dose(self) -> None:
        if not self.case.doses:
            raise PKError(
                "there are none, and the protocol's times count from the infusion. Enter it.", "doses"
            )

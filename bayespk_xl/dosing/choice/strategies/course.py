"""A set number of doses with a target for their total exposure, as for busulfan."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option, TargetAttainment
from bayespk_xl.dosing.choice.candidates import within_daily_limit
from bayespk_xl.dosing.choice.course_exposure import RestOfCourse
from bayespk_xl.dosing.choice.next_level import (
    Purpose,
    Sample,
    Sampling,
    SamplingTimes,
    by_value_of_information,
)
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.choice.strategies.base import Strategy
from bayespk_xl.dosing.choice.targets import COURSE
from bayespk_xl.dosing.choice.transition import Transition, action_of
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.regimens import DAY, repeated
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.protocol import Target

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_RIVALS = 120
"""The doses are finely spaced, so it takes many to span what a level could lead to."""


class Course(Strategy):
    def targets(self) -> tuple[Target, ...]:
        if not any(target.low for target in self.policy.targets[:1]):
            raise PKError(
                f"{self.case.models[0].drug} is dosed to the protocol's own target. Enter a row for "
                f'"{COURSE}" with its low, high and unit, and the number of doses in the course.',
                "targets",
            )
        return self.policy.targets

    def attainment(self, posterior: Posterior, given: Sequence[DoseEvent] | None = None) -> TargetAttainment:
        self.targets()
        given = dose_history(self.case).course if given is None else given
        return TargetAttainment(
            posterior,
            self.policy,
            RestOfCourse(posterior, given, self.policy.course_doses, self.choice.ward_times),
        )

    @property
    def _rest(self) -> RestOfCourse:
        assert self.choice.assessor.course
        return self.choice.assessor.course

    def nothing_left(self) -> Reason | None:
        rest, target = self._rest, self.targets()[0]
        if rest.remaining <= 0:
            return reason(Code.COURSE_COMPLETE, count=rest.count, exposure=rest.so_far())
        if rest.given and rest.so_far().below((target.low + target.high) / 2) < 0.5:
            return reason(Code.COURSE_TARGET_REACHED, exposure=rest.so_far())
        if len(self.policy.limits.intervals) != 1:
            raise PKError('the course needs the hours between doses. Enter them under "interval".', "targets")
        return None

    def kept_up(self) -> Option | None:
        """One dose shows it, since the course has its interval."""
        if self.choice.present or not self._rest.given:
            return self.choice.present
        last = self._rest.given[-1]
        return self.choice.assess(
            Regimen(last.amount, self.policy.limits.intervals[0], last.duration, last.oral)
        )

    def propose(self, regimen: Regimen) -> Transition:
        past, doses = dose_history(self.case).given, self._rest.doses(regimen)
        if past and not within_daily_limit(self.policy, past, repeated(regimen, doses[0].time)):
            doses = tuple(dose._replace(time=dose.time + 1) for dose in doses)
        action = action_of(regimen, self.policy.present, self._rest.given)
        return Transition(action, past, doses, on_time=doses, course_doses=self._rest.count)

    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        """The next dose is past changing, so its levels must come in time for the one after it."""
        transition, interval = recommendation.transition, recommendation.option.regimen.interval
        until = transition.start + interval - min(interval / 4, 6)
        times = SamplingTimes(recommendation, until).around(transition.coming, morning, later=(4, 6, 8))
        if self._rest.remaining == 1:
            return [times[0]._replace(gain=0.0, purpose=Purpose.LAST_DOSE)]
        if series := self._series(transition.coming, interval):
            return series
        after = self.attainment(self.choice.screening.posterior, self._rest.given + transition.coming[:1])
        return by_value_of_information(recommendation, times, after, _RIVALS)

    def _series(self, coming: Sequence[DoseEvent], interval: float) -> list[Sampling]:
        """The protocol's levels after one dose: the first that is not past, or for a repeat, by day."""
        first = self._rest.given if len(self._rest.given) == 1 and not self.case.fitted_levels else ()
        found = []
        for dose in (*first, *coming[:-1][: math.ceil(DAY / interval)]):
            hours = sorted({min(dose.duration + each, interval) for each in self.policy.dosing.series_hours})
            series = [Sampling(dose.time + h, Sample.AFTER_DOSE, h, purpose=Purpose.SERIES) for h in hours]
            found.append([each for each in series if each.time >= self.case.now])
        if self.case.fitted_levels:
            found.sort(key=lambda series: not all(self.choice.ward_times.is_by_day(e.time) for e in series))
        return next(filter(None, found), [])

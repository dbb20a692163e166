"""A target for a whole course, as for busulfan: the doses given are fixed, and the rest can change."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from bayespk_xl.dosing.choice.ward_times import WardTimes
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.simulator import is_linear
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.errors import PKError
from bayespk_xl.inference.weighted import Distribution
from bayespk_xl.kinetics.inputs import Array, DoseEvent, Regimen

_WASHOUTS = (96.0, 240.0, 2_000.0)
"""Hours after the last dose. Exposure is complete at the first that leaves none to speak of, or the last."""
_TAIL_HOURS = 12.0
_NEGLIGIBLE = 1e-5


class RestOfCourse:
    """`count` is the number of doses in the whole course."""

    def __init__(
        self, posterior: Posterior, given: Sequence[DoseEvent], count: int, times: WardTimes
    ) -> None:
        self._times = times
        self._posterior, self.given, self.count = posterior, tuple(given), count
        self.remaining = count - len({dose.time for dose in given})
        self._linear = all(map(is_linear, posterior.case.models))
        self._areas: dict[tuple[DoseEvent, ...], Array] = {}
        if any(dose.every for dose in given):
            raise PKError("a course cannot start at steady state. Enter each dose that was given.", "doses")

    def doses(self, regimen: Regimen) -> tuple[DoseEvent, ...]:
        """The remaining ones, from when the next is due."""
        case = self._posterior.case
        start = self._times.nearest_hour(
            self.given[-1].time + regimen.interval if self.given else case.course_starts[-1]
        )
        return tuple(
            DoseEvent(start + index * regimen.interval, regimen.dose, regimen.duration, regimen.oral, 0.0)
            for index in range(self.remaining)
        )

    def areas(self, regimen: Regimen) -> tuple[Array, Array]:
        """For each draw, the area under the whole curve in two parts: that which the dose does not change,
        and the rest. Unless levels are proportional to the dose, all of it is in the second."""
        if self._linear:
            return self._area(self.given), regimen.dose * self._area(self.doses(regimen._replace(dose=1.0)))
        return self._area(()), self._area(self.given + self.doses(regimen))

    def so_far(self) -> Distribution:
        """The whole exposure from the doses given."""
        return Distribution(self._area(self.given), self._posterior.weights)

    def of_dose(self, place: int) -> Distribution:
        """What one of the doses given, counted from 0, adds to it."""
        added = self._area(self.given[: place + 1]) - self._area(self.given[:place])
        return Distribution(added, self._posterior.weights)

    def _area(self, doses: tuple[DoseEvent, ...]) -> Array:
        if doses not in self._areas:
            self._areas[doses] = _whole_area(self._posterior, doses)
        return self._areas[doses]


def _whole_area(posterior: Posterior, doses: Sequence[DoseEvent]) -> Array:
    """The level is falling by the end of a washout, so its last hours bound all that is left out."""
    weights = posterior.weights.values
    if not doses:
        return np.zeros_like(weights)
    for hours in _WASHOUTS:
        end = doses[-1].time + doses[-1].duration + hours
        times = [doses[0].time, end - _TAIL_HOURS, end]
        body, tail = posterior.values(partial(Draws.exposures, times=times, doses=doses))
        at_most = tail * ((_WASHOUTS[-1] - hours) / _TAIL_HOURS)
        if np.einsum("d,d", weights, at_most - _NEGLIGIBLE * body) <= 0:
            break
    return body + tail

"""Possible versions of one patient, and what would happen to each."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

import numpy as np

from bayespk_xl.dosing.fitting.area_quadrature import quadrature
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.fitting.subject import Subject, Values
from bayespk_xl.inference.importance_sampling import Simulation
from bayespk_xl.kinetics.episodes import can_resume, episode_at, episodes
from bayespk_xl.kinetics.inputs import Array, DoseEvent

SHOWN_DOSES = 40
"""A curve follows this many."""
_WORTH_SKIPPING, _WORTH_SKIPPING_IF_SATURABLE = 16, 2
"""In doses."""


class Draws:
    """Points in the space of standardised effects, as (effects, draws). Results have the draws last.

    `unfitted(i)` gives further standard normal effects, for occasions that no level has seen. Without it
    they are zero, as at the mode. `checkpoints` holds the amounts in the body at some times, after the doses
    given. The points may leave out the fitted occasions before the one in place `first_occasion`.
    """

    def __init__(
        self,
        subject: Subject,
        points: Array,
        unfitted: Callable[[int], Array] | None = None,
        checkpoints: Mapping[float, Array] = {},
        first_occasion: int = 0,
    ) -> None:
        self.subject, self.model, self.points = subject, subject.model, points
        self.size = points.shape[1]
        self._unfitted, self._first_occasion = unfitted, first_occasion
        self._given, self._amounts = checkpoints, dict(checkpoints)

    @cached_property
    def between(self) -> Array:
        """exp(η)."""
        return np.exp(self.subject.log_effects(self.points))

    def with_unfitted(self, unfitted: Callable[[int], Array]) -> Draws:
        """The same patients, with other effects on the occasions that no level has seen."""
        return Draws(self.subject, self.points, unfitted, self._given)

    def values(self, time: float, occasion: int | None = None, lasting: bool = False) -> Values:
        """Covariates and lines at a moment, on its own occasion unless another is named."""
        within = None
        if self.model.occasion_log_sds:
            within = self._within(self.subject.occasion(time) if occasion is None else occasion)
        return self.subject.individual(
            (self.subject.lasting if lasting else self.subject.typical)(time), self.between, within
        )

    def levels(self, times: Sequence[float], doses: Sequence[DoseEvent] | None = None) -> Array:
        """(times, draws), with no assay error. By default the doses are those given and planned."""
        course = self.simulator(times, self._doses(doses))
        return self.along(course, course.levels)

    def stretches(self) -> list[Simulator]:
        """The history up to the last fitted level, cut at the checkpoints. Nothing if it has none."""
        case = self.subject.case
        ends = [case.fitted_levels[-1].time]
        while (since := self._resumption(ends[0], case.given)) > -math.inf:
            ends.insert(0, since)
        return list(map(self._stretch, ends)) if ends[1:] else []

    def through(self, stretches: Sequence[Simulator]) -> Simulation:
        """The fitted levels, and the amounts at the checkpoints on the way."""
        predicted = np.vstack([self._advance(stretch) for stretch in stretches])
        return Simulation(
            predicted, {each.times[-1]: self._amounts[each.times[-1]] for each in stretches[:-1]}
        )

    def exposures(self, times: Sequence[float], doses: Sequence[DoseEvent] | None = None) -> Array:
        """The area under the curve between each time and the next, as (windows, draws). Times ascend."""
        doses = self._doses(doses)
        course = self.simulator(times, doses)
        if self.model.observed is None:
            return np.diff(self.along(course, course.areas), axis=0)
        lag = float(self.subject.typical(times[0]).get("lag", 0))
        rule = quadrature(times, course.breaks, doses, lag, self.subject.varies("lag"))
        course = self.simulator(rule.times, doses)
        return self.along(course, lambda *effects: rule.areas(course.levels(*effects)))

    def simulator(self, times: Sequence[float], doses: Sequence[DoseEvent]) -> Simulator:
        """It resumes from the latest checkpoint that it can, so the past is simulated only once."""
        return Simulator(self.subject, doses, times, self._resumption(min(times), doses))

    def _resumption(self, time: float, doses: Sequence[DoseEvent]) -> float:
        """The latest checkpoint before a time, up to which these doses are those given. Or −∞."""
        subject, given = self.subject, self.subject.case.given
        for since in sorted((each for each in self._checkpoints if each < time), reverse=True):
            past = bisect_left(given, since, key=attrgetter("time"))
            if tuple(doses[:past]) == tuple(given[:past]) and all(
                d.time >= since for d in doses[past : past + 1]
            ):
                histories, lag = [episodes(each, subject.case.resets) for each in (given, doses)], 0.0
                if "lag" in subject.structural and any(episode_at(h, since).is_steady for h in histories):
                    lag = subject.longest_lag(subject.segments(time, doses, histories[1]).typical)
                if all(can_resume(each, since, lag) for each in histories):
                    return since
        return -math.inf

    def along(self, course: Simulator, compute: Callable[..., Array]) -> Array:
        """`compute(between, within)` for all draws, a batch at a time. If the course resumes, it gets their
        amounts too."""
        result = np.empty(0)
        amounts = [self._amounts_at(course.since)] if course.since > -math.inf else []
        for start in range(0, self.size, course.batch):
            batch = slice(start, start + course.batch)
            within = {occasion: self._within(occasion, batch) for occasion in set(course.occasions)}
            stacked = np.array([within[occasion] for occasion in course.occasions]) if within else None
            with np.errstate(all="ignore"):
                part = compute(self.between[:, batch], stacked, *(each[:, batch] for each in amounts))
            if part.shape[1] == self.size:
                return part
            if not start:
                result = np.empty((len(part), self.size))
            result[:, batch] = part
        return result

    @cached_property
    def _checkpoints(self) -> set[float]:
        """At the doses before a curve starts, before the last level, and before any forecast starts."""
        case, given = self.subject.case, self.subject.case.given
        places = [len(given) - SHOWN_DOSES - 1, len(given) - 2]
        places += [
            bisect_left(given, each.time, key=attrgetter("time")) - 1 for each in case.fitted_levels[-1:]
        ]
        worth = _WORTH_SKIPPING_IF_SATURABLE if "vmax" in self.subject.structural else _WORTH_SKIPPING
        return {*self._given, *(given[place].time for place in places if place >= worth)}

    def _amounts_at(self, time: float) -> Array:
        if time not in self._amounts:
            self._advance(self._stretch(time))
        return self._amounts[time]

    def _stretch(self, until: float) -> Simulator:
        """From the checkpoint before. Its times are the fitted levels' on the way, and then `until`."""
        case = self.subject.case
        since = self._resumption(until, case.given)
        times = [level.time for level in case.fitted_levels if since < level.time <= until]
        return self.simulator([*times, until], case.given)

    def _advance(self, stretch: Simulator) -> Array:
        """It keeps the amounts at the end, and returns the fitted levels."""
        rows, count = self.along(stretch, stretch.advance), len(stretch.times)
        self._amounts[stretch.times[-1]] = rows[count:].copy()
        return rows[: count - 1]

    def _doses(self, doses: Sequence[DoseEvent] | None) -> Sequence[DoseEvent]:
        return self.subject.case.given_and_planned if doses is None else doses

    def _within(self, occasion: int, batch: slice = slice(None)) -> Array:
        """One occasion's standardised effects, as (lines, draws)."""
        fitted, lines = self.subject.fitted_occasions, len(self.model.occasion_log_sds)
        if occasion in fitted:
            first = len(self.subject.effects) + (fitted.index(occasion) - self._first_occasion) * lines
            return self.points[first : first + lines, batch]
        if self._unfitted is None:
            return np.zeros((lines, self.size))[:, batch]
        ahead = occasion - self.subject.new_occasion
        first = (ahead if ahead >= 0 else 10**6 - ahead) * lines
        return np.array([self._unfitted(first + line)[batch] for line in range(lines)])

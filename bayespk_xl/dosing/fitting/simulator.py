"""Levels along a dose history, for any values of the random effects."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayespk_xl.dosing.fitting.subject import Segments, Subject, Values, reach
from bayespk_xl.inference.likelihood import ErrorModel
from bayespk_xl.kinetics import saturable
from bayespk_xl.kinetics.episodes import EpisodicSimulator, Solver, episode_at, episodes, resumed
from bayespk_xl.kinetics.inputs import Array, DoseEvent, of_segments
from bayespk_xl.kinetics.linear import LinearSimulator
from bayespk_xl.kinetics.saturable.drift import DRIFT
from bayespk_xl.models.model import Expression, Model

_MOST_NUMBERS = 1_000_000
_CACHED_DRAWS = 4608
"""So many stay in the processor's cache. The saturable solver makes batches of its own."""


class Simulator:
    """Some doses, and the times at which levels are wanted.

    With `since`, a time at which the history `can_resume`, it starts from each draw's amounts then. Its
    `segments` may be given, if they are known for at least as long.
    """

    def __init__(
        self,
        subject: Subject,
        doses: Sequence[DoseEvent],
        times: Sequence[float],
        since: float = -math.inf,
        segments: Segments | None = None,
    ) -> None:
        self._subject, self._model, self.times = subject, subject.model, times
        if (salt_factor := subject.case.dose_basis.salt_factor) != 1:
            doses = [dose._replace(amount=dose.amount * salt_factor) for dose in doses]
        history, until = episodes(doses, subject.case.resets), max(times)
        if segments is None and since == -math.inf:
            segments = subject.segments(until, doses, history)
        else:
            segments = segments or subject.segments(until, doses, history)
            lag, end = subject.longest_lag(segments.typical), reach(until, history)
            segments = segments.between(since - lag, end)
            if since > -math.inf:
                history = resumed(history, since, until, lag)
                doses = history[0].doses
                if not (doses and doses[0].time < since):  # the body is empty
                    since = -math.inf
        self.since, self.segments, self._history = since, segments, history
        self._changes, self._typical, self.occasions = segments
        solver: Solver
        if "vmax" in subject.structural:
            solver = partial(saturable.SaturableSimulator, tolerance_factor=subject.tolerance_factor)
            most = _MOST_NUMBERS
        else:
            solver, most = partial(LinearSimulator, smooth=subject.smooth_changes(segments)), _CACHED_DRAWS
        self._kinetics = (
            EpisodicSimulator(solver, history, self._changes, times, since)
            if history[1:]
            else solver(doses, self._changes, times, since)
        )
        self.batch = min(max(_MOST_NUMBERS // (len(self._changes) + len(times)) & -2, 512), most)
        """How many draws to pass at a time, to bound memory. It is even, so as not to split a difference."""

    def levels(self, between: Array, within: Array | None, amounts: Array | None = None) -> Array:
        """As (times, draws), in the model's unit. The effects are those of `Subject.individual`."""
        values = self._subject.individual(self._typical, between, within)
        central = self._kinetics.concentrations(self._structural(values), amounts)
        return self._measured(central, values, between, within)

    def advance(self, between: Array, within: Array | None, amounts: Array | None = None) -> Array:
        """The rows of `levels`, and then those of the amounts at the latest time."""
        values = self._subject.individual(self._typical, between, within)
        central, last = self._kinetics.advance(self._structural(values), amounts)
        return np.vstack([self._measured(central, values, between, within), last])

    def _structural(self, values: Values) -> Values:
        return {name: values[name] for name in (*self._subject.structural, DRIFT) if name in values}

    def _measured(self, central: Array, values: Values, between: Array, within: Array | None) -> Array:
        if self._model.continuous_in_time:  # steps keep the amount right, but not the volume that it is in
            held = of_segments(values["v1"], self._segment_of_time)
            within = None if within is None else within[self._segment_of_time]
            values = self._subject.individual(self._typical_at_times, between, within)
            central = central * (held / values["v1"])
        elif self._model.observed and self._changes:
            names = self._model.observed.names & values.keys()
            values = {name: of_segments(values[name], self._segment_of_time) for name in names}
        return observed(self._model, central, values)

    def areas(self, between: Array, within: Array | None, amounts: Array | None = None) -> Array:
        """Exposure since the earliest time, for a model with no `observed` line."""
        values = self._subject.individual(self._typical, between, within)
        areas = self._kinetics.areas(self._structural(values), amounts)
        return areas * self._model.level_scale

    @property
    def breaks(self) -> list[float]:
        """Where the parameters change, or the history starts afresh."""
        return [*self._changes, *(episode.since for episode in self._history[1:])]

    def error_model(self) -> ErrorModel:
        """The error of a level at each time."""
        error = self._model.error

        def sd(expression: Expression | None) -> Any:
            if expression is None or not expression.names:
                return expression.evaluate({}) if expression else 0.0
            return self._subject.spread("the error's SD", expression, self._typical_at_times)

        on_log_scale = error.log_sd is not None
        additive = error.log_sd if on_log_scale else error.additive_sd
        return ErrorModel(sd(additive), sd(error.proportional_sd), on_log_scale, error.sds_add, error.df)

    @cached_property
    def _effective_times(self) -> list[float]:
        """Whose parameters each time has: before a steady-state dose, those just after it."""
        owners = (episode_at(self._history, time) for time in self.times)
        return [
            max(time, math.nextafter(episode.doses[0].time, math.inf)) if episode.is_steady else time
            for time, episode in zip(self.times, owners, strict=True)
        ]

    @cached_property
    def _segment_of_time(self) -> list[int]:
        return [bisect_left(self._changes, time) for time in self._effective_times]

    @cached_property
    def _typical_at_times(self) -> Values:
        values = {name: of_segments(value, self._segment_of_time) for name, value in self._typical.items()}
        return (
            self._subject.at_times(values, self._effective_times)
            if self._model.continuous_in_time
            else values
        )


def observed(model: Model, central: Array, values: Values) -> Array:
    """The level that the laboratory measures, from the central concentration in mg/L."""
    if model.observed is None:
        return central if model.level_scale == 1 else central * model.level_scale
    return np.where(np.isinf(central), central, model.observed.evaluate(values | {"c": central}))


def is_linear(model: Model) -> bool:
    """Whether levels are proportional to the dose."""
    return model.observed is None and "vmax" not in model.equations

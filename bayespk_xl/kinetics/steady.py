"""One dosing interval at steady state."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from bayespk_xl.kinetics.inputs import Array, Parameters, Regimen
from bayespk_xl.kinetics.modal import INSTANT, Phases, absorbed, oral_steady_state, remaining, summed

_MOST_STEPS = 30


class SteadyState(Protocol):
    """Concentrations in mg/L, for each draw. They rise once and fall once in an interval."""

    def concentrations(self, offsets: Array) -> Array:
        """At hours after the start of a dose, given as (k, 1) or (k, draws). 0 is the trough before it."""

    @property
    def average(self) -> Array: ...
    @property
    def maximum(self) -> Array: ...
    @property
    def time_of_maximum(self) -> Any: ...
    @property
    def time_of_minimum(self) -> Any: ...


class LinearSteadyState:
    """Parameters are numbers, or arrays over draws. `like` is another regimen's state under the same ones."""

    def __init__(
        self, parameters: Parameters, regimen: Regimen, like: LinearSteadyState | None = None
    ) -> None:
        self._known_phases: Phases | None = like._known_phases if like else None
        self._parameters, self._regimen = parameters, regimen
        self._dose = regimen.dose * (parameters.get("f", 1.0) if regimen.oral else 1.0)
        self.time_of_minimum = parameters.get("lag", 0.0) % regimen.interval if regimen.oral else 0.0

    @cached_property
    def average(self) -> Array:
        return self._dose / self._regimen.interval / self._parameters["cl"]

    @cached_property
    def maximum(self) -> Array:
        return self.concentrations(np.atleast_2d(self.time_of_maximum))[0]

    @cached_property
    def time_of_maximum(self) -> Any:
        _, interval, duration, oral = self._regimen
        return (
            (self.time_of_minimum + self._rise_hours()) % interval
            if oral
            else (duration or INSTANT) % interval
        )

    def concentrations(self, offsets: Array) -> Array:
        if not self._regimen.oral:
            return summed(self._by_vein(offsets[:, None]))
        interval = self._regimen.interval
        hours = (offsets - self.time_of_minimum) % interval
        amounts = self._oral_amounts(np.where(hours == 0, interval, hours)[:, None])
        return summed(amounts * self._phases.shares) * (self._dose / self._parameters["v1"])

    def share_above(self, level: Any) -> Array:
        """The share of the interval spent above a concentration."""
        _, interval, duration, oral = self._regimen
        if oral or duration >= interval:
            return share_above(self, interval, lambda central: central - level)
        # After the input each phase decays, and during it so does the phase's distance from its plateau.
        duration, exponents, peaks = duration or INSTANT, self._phases.exponents[0], self._peaks[0]
        hours = _hours_above(peaks, exponents, level, interval - duration)
        if duration > INSTANT:
            plateaus = self._plateaus[0]
            gaps = plateaus - peaks * np.exp(exponents * (interval - duration))
            hours += duration - _hours_above(gaps, exponents, plateaus.sum(axis=0) - level, duration)
        return np.where(hours > interval * (1 - 1e-12), 1.0, hours / interval)

    @property
    def _phases(self) -> Phases:
        self._known_phases = self._known_phases or Phases(self._parameters)
        return self._known_phases

    @cached_property
    def _plateaus(self) -> Array:
        """What each phase would add to the concentration if one infusion ran for ever."""
        rate = self._dose / (self._regimen.duration or INSTANT)
        return self._phases.shares * (-rate / self._parameters["v1"]) / self._phases.exponents

    @cached_property
    def _peaks(self) -> Array:
        """What each phase adds as an infusion ends, apart from any infusions that always run."""
        _, interval, duration, _ = self._regimen
        exponents, last = self._phases.exponents, (duration or INSTANT) % interval
        return self._plateaus * (np.expm1(exponents * last) / np.expm1(exponents * interval))

    def _by_vein(self, offsets: Array) -> Array:
        """By phase. Infusions that outlast the interval add up to a constant rate and a shorter one."""
        _, interval, duration, _ = self._regimen
        exponents, (always_running, last) = self._phases.exponents, divmod(duration or INSTANT, interval)
        parts = remaining(exponents, (offsets - last) % interval) * self._peaks
        running = offsets % interval
        running *= running < last
        if running.any():
            parts -= np.expm1(exponents * running) * self._plateaus
        return parts + always_running * self._plateaus if always_running else parts

    @cached_property
    def _on_arrival(self) -> tuple[Array, Array]:
        return oral_steady_state(self._phases.exponents, self._parameters["ka"], self._regimen.interval)

    def _oral_amounts(self, hours: Array) -> Array:
        (phases, gut), since = (
            self._on_arrival,
            absorbed(self._phases.exponents, self._parameters["ka"], hours),
        )
        return phases * since.remaining + gut * since.in_phases

    def _rise_hours(self) -> Array:
        """When absorption has fallen to the outflow, by Newton's method on the log of their ratio."""
        ka, interval = self._parameters["ka"], self._regimen.interval
        exponents, shares = self._phases.exponents, self._phases.shares
        hours = np.minimum(np.minimum(1 / ka, -1 / exponents[:, :1]), interval / 2) / 2
        for _ in range(7):  # the ratio is convex in time, so the steps close in from below
            inflow = ka * self._on_arrival[1] * np.exp(-ka * hours)
            leaving = -exponents * self._oral_amounts(hours)
            outflow = (shares * leaving).sum(axis=1, keepdims=True)
            growth = (shares * exponents * (leaving - inflow)).sum(axis=1, keepdims=True) / outflow
            hours = np.clip(
                hours + np.log(inflow / outflow) / (ka + growth), hours / 4, (hours + interval) / 2
            )
        return hours[0, 0]


def _hours_above(heights: Array, exponents: Array, level: Any, longest: float) -> Array:
    """For how long Σ height · exp(exponent · t) stays above a level, as (phases, draws) give it.

    Its log is convex, so Newton's steps close in from below. Each draw stops when its own step is small.
    """
    heights, exponents = np.broadcast_arrays(heights, exponents)
    level = np.broadcast_to(level, heights.shape[1:])
    at_end = (heights * np.exp(exponents * longest)).sum(axis=0)
    hours = (at_end >= level) * longest + 0 * at_end  # a draw with no value keeps none
    draws = np.flatnonzero((at_end < level) & (level < heights.sum(axis=0)))
    for _ in range(_MOST_STEPS):
        if not len(draws):
            break
        rates = exponents.take(draws, 1)
        terms = heights.take(draws, 1) * np.exp(rates * hours[draws])
        total = terms.sum(axis=0)
        step = np.log(level[draws] / total) * total / (terms * rates).sum(axis=0)
        hours[draws] += step
        draws = draws[step > 1e-5 * longest]
    return hours


def share_above(
    state: SteadyState, interval: float, excess: Callable[[Array], Array], halvings: int = 11
) -> Array:
    """The share of the interval in which `excess(concentration)`, which rises with it, is above zero."""
    peak = np.zeros_like(np.atleast_1d(state.maximum)) + state.time_of_maximum
    rise = (peak - state.time_of_minimum) % interval
    above = np.zeros((2, len(peak)))  # hours before and after the peak
    below = np.stack([-rise, interval - rise])
    at_above = excess(np.atleast_2d(state.maximum)) + above
    at_below = excess(state.concentrations((peak - rise)[None] % interval)) + above
    always, never = at_below[0] > 0, at_above[0] <= 0
    for _ in range(halvings):
        middle = (above + below) / 2
        at_middle = excess(state.concentrations((peak + middle) % interval))
        higher = at_middle > 0
        above, at_above = np.where(higher, middle, above), np.where(higher, at_middle, at_above)
        below, at_below = np.where(higher, below, middle), np.where(higher, at_below, at_middle)
    crossing = above + (below - above) * at_above / (at_above - at_below)
    return np.where(always, 1.0, np.where(never, 0.0, (crossing[1] - crossing[0]) / interval))

"""One dosing interval at steady state under Michaelis-Menten elimination."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from operator import methodcaller

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval
from numpy.typing import NDArray

from bayespk_xl.kinetics.inputs import Array, DoseEvent, Parameters, Regimen
from bayespk_xl.kinetics.modal import INSTANT
from bayespk_xl.kinetics.saturable.integrator import Integrator
from bayespk_xl.kinetics.saturable.interpolation import InterpolationGrid
from bayespk_xl.kinetics.saturable.parameters import (
    Indices,
    batches,
    by_segment,
    equivalent_parameters,
    of_draws,
)
from bayespk_xl.kinetics.saturable.shooting import (
    level_under_infusion,
    periodic_amounts,
    with_earlier_repeats,
)
from bayespk_xl.kinetics.saturable.steps import Rates

_BATCH = 4096
"""So many draws, and their copies for Newton's method, stay in the processor's cache."""
_FEWEST_FOR_GRID = 2048
_SPACING = 0.25
"""Of the grid, in logs."""

Measure = Callable[["_Interval"], Array]
"""A concentration for each draw."""


class SaturableSteadyState:
    """Parameters are numbers, or arrays over draws. A draw whose drug piles up without end is infinite.

    Often the draws differ only in Vmax, Km and F, and perhaps a lone V1. Take as a draw's unit the level
    that its dose rate would hold if infused. Its curve then depends on two numbers: Vmax / (Km V1), and that
    level over Km. So many draws are read from a grid of the two, and only the doubtful ones are solved.
    """

    @np.errstate(all="ignore")
    def __init__(self, parameters: Parameters, regimen: Regimen) -> None:
        (self._parameters,), draws = by_segment(parameters, 1)
        self._regimen, given = regimen, self._parameters
        self.time_of_minimum = given.get("lag", 0.0) % regimen.interval if regimen.oral else 0.0
        absorbed = given.get("f", 1.0) if regimen.oral else 1.0
        self._level = level_under_infusion(given, np.full(draws, regimen.dose / regimen.interval) * absorbed)
        self._settles = self._level != np.inf
        self._solved: dict[bytes, list[tuple[Indices, _Interval]]] = {}

    def concentrations(self, offsets: Array) -> Array:
        """At hours after the start of a dose, (k, 1) or (k, draws). 0 and the interval are the trough."""
        phases = (offsets - self.time_of_minimum) % self._regimen.interval
        phases[phases == 0] = self._regimen.interval
        if phases.shape[1] == 1:
            return np.array([self._measured(methodcaller("at", phase)) for phase in phases])
        found = np.full(phases.shape, np.inf)
        for draws, interval in self._intervals(self._settles):
            found[:, draws] = interval.at(phases[:, draws])
        return found

    @cached_property
    def average(self) -> Array:
        return self._measured(_Interval.average)

    @cached_property
    def maximum(self) -> Array:
        return self._measured(_Interval.peak)

    @cached_property
    def time_of_maximum(self) -> Array:
        hours = np.zeros(len(self._level))
        for draws, interval in self._intervals(self._settles):
            hours[draws] = interval.hours_to_peak
        return (self.time_of_minimum + hours) % self._regimen.interval

    @np.errstate(all="ignore")
    def _measured(self, measure: Measure) -> Array:
        found, unsolved = np.full(len(self._level), np.inf), [self._settles]
        if table := self._table:
            np.multiply(table.shares(measure), self._level, out=found, where=self._settles)
            doubtful = table.doubtful & self._settles
            unsolved = [doubtful, np.isnan(found) & ~doubtful]  # the first serve the other measures too
        for wanted in unsolved:
            for draws, interval in self._intervals(wanted):
                found[draws] = measure(interval)
        return found

    @cached_property
    def _table(self) -> _Table | None:
        """None if it would save little."""
        given = self._parameters
        if len(self._level) <= _FEWEST_FOR_GRID or not Rates.of(given, self._regimen.oral).are_shared:
            return None
        speeds = given["vmax"] / (given["km"] * given["v1"])
        grid = InterpolationGrid(np.log(np.broadcast_arrays(speeds, self._level / given["km"])) / _SPACING)
        return _Table(grid, given, self._regimen) if grid.saves_work else None

    def _intervals(self, wanted: NDArray[np.bool_]) -> list[tuple[Indices, _Interval]]:
        key = wanted.tobytes()
        if key not in self._solved:
            self._solved[key] = [
                (draws, _Interval(of_draws(self._parameters, draws), self._regimen, len(draws)))
                for draws in batches([self._parameters], np.flatnonzero(wanted), _BATCH)
            ]
        return self._solved[key]


class _Table:
    """The solution at the nodes of a grid."""

    def __init__(self, grid: InterpolationGrid, parameters: Parameters, regimen: Regimen) -> None:
        speeds, saturations = np.exp(grid.nodes * _SPACING)
        cleared = speeds / (1 + saturations) + Rates.of(parameters, regimen.oral).cleared
        half_amounts = regimen.dose / regimen.interval / (cleared * saturations)
        nodes = equivalent_parameters(parameters, speeds * half_amounts, half_amounts, 1.0)
        self._grid, self._levels = grid, saturations * nodes["km"]
        self._solution = solution = _Interval(nodes, regimen, len(speeds))
        usual = solution.at(np.array([regimen.interval])), solution.peak(), solution.average()
        self.doubtful = np.logical_or.reduce([grid.doubtful(each / self._levels, 1.0) for each in usual])
        """The draws for which it lacks the trough, the peak or the average."""

    def shares(self, measure: Measure) -> Array:
        """For each draw, the measure over its level under an infusion, or NaN."""
        return np.maximum(self._grid.interpolated(measure(self._solution) / self._levels, 1.0), 0.0)


class _Interval:
    """The solution for draws that have a steady state. Hours count from the dose's arrival, after any lag."""

    @np.errstate(all="ignore")
    def __init__(self, parameters: Parameters, regimen: Regimen, draws: int) -> None:
        self._regimen, self._volume, self._draws = regimen, parameters["v1"], np.arange(draws)
        parameters = {name: value for name, value in parameters.items() if name != "lag"}
        dose = DoseEvent(0.0, regimen.dose, regimen.duration, regimen.oral, regimen.interval)
        self._cycle = cycle = Integrator(with_earlier_repeats([dose], 0.0, 0.0), (), 0.0, regimen.interval)
        amounts, _ = periodic_amounts(cycle, parameters, [dose], draws)
        edges, curves = [0.0], []
        for timed in cycle.steps([parameters], amounts):
            edges.append(timed.end)
            curves.append(timed.step.polynomial())
        self._edges, self._widths = np.array(edges), np.diff(edges)
        self._curves = np.stack(curves, axis=1)
        """The central amount, as (powers of the share of a step, steps, draws)."""

    def at(self, hours: Array) -> Array:
        """The concentration at hours above 0, whose last axis is the draws or has one for all."""
        steps = self._edges[1:-1].searchsorted(hours)
        shares = (hours - self._edges[steps]) / self._widths[steps]
        curves = self._curves[:, steps[0]] if steps.shape == (1,) else self._curves[:, steps, self._draws]
        return self._cycle.cleaned(polyval(shares, curves, tensor=False)) / self._volume

    def peak(self) -> Array:
        return self.at(self.hours_to_peak)

    def average(self) -> Array:
        weights = self._widths / np.arange(1, len(self._curves) + 1)[:, None] / self._regimen.interval
        return self._cycle.cleaned(np.einsum("ps,psd->d", weights, self._curves)) / self._volume

    @cached_property
    def hours_to_peak(self) -> Array:
        """After an oral dose, by bisection in the step that leads uphill from the highest edge."""
        _, interval, duration, oral = self._regimen
        if not oral:
            return np.array([duration % interval or INSTANT])
        steps = self._curves[0].argmax(axis=0)
        steps = np.maximum(steps - (self._curves[1, steps, self._draws] < 0), 0)
        slope = polyder(self._curves[:, steps, self._draws])
        shares = np.full(len(steps), 0.5)
        for halvings in range(2, 14):
            shares += np.copysign(0.5**halvings, polyval(shares, slope, tensor=False))
        return self._edges[steps] + shares * self._widths[steps]

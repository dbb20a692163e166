"""Concentrations along a history under Michaelis-Menten elimination, alone or beside a linear clearance.

Often a history starts with a part in which the draws differ only in Vmax, Km V1 and F, as until the second
occasion. Under one route, the amounts over F then depend on the other two over F. So for many draws that
part is solved on a grid of those two numbers, and for the few draws that the grid leaves in doubt.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from bayespk_xl.kinetics.inputs import Array, DoseEvent, Parameters, compartment_count, draw_count
from bayespk_xl.kinetics.saturable.batch_solver import BatchSolver
from bayespk_xl.kinetics.saturable.interpolation import InterpolationGrid
from bayespk_xl.kinetics.saturable.parameters import (
    Indices,
    batches,
    by_segment,
    common_factors,
    differs,
    equivalent_parameters,
    of_draws,
    possible_draws,
    scales,
)

_BATCH = 4608
"""So many draws stay in the processor's cache."""
_SPACING = np.array([[1 / 16], [1 / 6]])
"""Of the grid, in SDs of the draws' logs. Levels turn sharply where Vmax meets the dose rate."""
_TIMES_PER_DOSE = 3
"""Beyond this many, reading them from a grid is slower than solving."""


class SaturableSimulator:
    """Central concentrations at given times in a history. `changes` are the times between segments."""

    def __init__(
        self,
        doses: Sequence[DoseEvent],
        changes: Sequence[float],
        times: Sequence[float],
        since: float = -math.inf,
        tolerance_factor: float = 1.0,
    ) -> None:
        self._doses, self._changes, self._since = list(doses), list(changes), since
        self._times, self._rows = np.unique(np.asarray(times, dtype=float), return_inverse=True)
        if doses:
            self._solver = BatchSolver(self._doses, self._changes, tolerance_factor)

    def concentrations(self, parameters: Parameters, amounts: Array | None = None) -> Array:
        """In mg/L, as (times, draws). Infinite for a draw that lacks the steady state it should start in."""
        return self._concentrations(parameters, amounts, kept=0)[0]

    def advance(self, parameters: Parameters, amounts: Array | None = None) -> tuple[Array, Array]:
        return self._concentrations(parameters, amounts, compartment_count(parameters))

    def areas(self, parameters: Parameters, amounts: Array | None = None) -> Array:
        """The area under the concentration curve, in mg·h/L, from the earliest time to each time."""
        segments, _ = by_segment(parameters, len(self._changes) + 1)
        areas = self._outputs(segments, draw_count(parameters, amounts), amounts, as_area=True, kept=0)
        areas[1:] -= np.where(np.isinf(areas[:1]), 0.0, areas[:1])
        areas[:1] = 0.0
        return np.maximum(areas, 0.0)[self._rows]

    def _concentrations(
        self, parameters: Parameters, amounts: Array | None, kept: int
    ) -> tuple[Array, Array]:
        segments, draws = by_segment(parameters, len(self._changes) + 1)
        found = self._outputs(segments, draws if amounts is None else amounts.shape[1], amounts, False, kept)
        for row, segment in zip(found, np.searchsorted(self._changes, self._times), strict=False):
            row /= segments[segment]["v1"]
        return found[self._rows], found[len(self._times) :]

    @np.errstate(all="ignore")
    def _outputs(
        self, segments: list[Parameters], draws: int, amounts: Array | None, as_area: bool, kept: int
    ) -> Array:
        """Those of `BatchSolver` at the sorted times, and then `kept` rows for the amounts at the last."""
        times, found = self._times, np.zeros((len(self._times) + kept, draws))
        if not self._doses or not len(times):
            return found
        possible = possible_draws(segments, draws)
        if len(possible) < draws:  # the others would have a say in the steps
            found[:] = np.nan
            if len(possible):
                own = [of_draws(given, possible) for given in segments]
                held = None if amounts is None else amounts[:, possible]
                found[:, possible] = self._outputs(own, len(possible), held, as_area, kept)
            return found
        solver, start, done = self._solver, self._since, 0
        size, end = solver.compartments(segments[0]), float(times[-1]) if kept else None
        if amounts is None and draws > _BATCH and (part := self._interpolated_part(segments, draws, as_area)):
            start, early, amounts = part
            found[: (done := len(early))] = early
        if not kept and done == len(times):
            return found

        def solved(own: list[Parameters], batch: Indices) -> Array:
            if amounts is None:
                outputs, held = solver.from_start(own, len(batch), times, as_area, end)
            else:
                held = amounts[:size].take(batch, 1)
                outputs = solver.onward(own, held, start, times[done:], as_area, end)
            return np.vstack([outputs, held]) if kept else outputs

        _in_batches(solved, segments, found[done : len(times) + min(kept, size)])
        return found

    def _interpolated_part(
        self, segments: list[Parameters], draws: int, as_area: bool
    ) -> tuple[float, Array, Array] | None:
        """When it ends, the outputs until then, and the amounts then. None if a grid would save little."""
        factors = common_factors(segments, self._solver.has_gut)
        vmax, half_amount, absorbed = scales(segments[0])
        end = self._end_of_interpolated_part(len(factors), differs(absorbed), as_area)
        if not any(dose.time < end for dose in self._doses):
            return None
        unit = absorbed if differs(absorbed) and self._doses[0].oral else np.ones(draws)
        logs = np.log([vmax / unit, half_amount / unit])
        centre = logs.mean(axis=1, keepdims=True)
        cell = _SPACING * (logs.std(axis=1, keepdims=True) + 1e-3)
        grid = InterpolationGrid((logs - centre) / cell)
        if not grid.saves_work:
            return None
        at_nodes = [*np.exp(centre + cell * grid.nodes), 1.0 if differs(absorbed) else absorbed]
        nodes = [
            equivalent_parameters(given, *map(np.multiply, at_nodes, factor))
            for given, factor in zip(segments, factors, strict=False)
        ]
        times = self._times[: 0 if as_area else self._times.searchsorted(end, "right")]

        def solved(own: list[Parameters], batch: Indices) -> Array:
            return np.vstack(self._solver.from_start(own, len(batch), times, False, end))

        size = max(dose.amount for dose in self._doses) or 1.0
        rows = solved(nodes, np.arange(grid.nodes.shape[1]))
        found = np.array([grid.interpolated(row, size) * unit for row in rows])
        _in_batches(solved, segments, found, np.flatnonzero(np.isnan(found).any(axis=0)))
        return end, np.maximum(found[: len(times)], 0.0), found[len(times) :]

    def _end_of_interpolated_part(self, alike_segments: int, one_route: bool, as_area: bool) -> float:
        doses, times = self._doses, self._times
        few_times = len(times) <= _TIMES_PER_DOSE * len(doses) and not as_area
        other_route = (dose for dose in doses if one_route and dose.oral != doses[0].oral)
        return min(
            float(times[-1 if few_times else 0]),
            [-math.inf, *self._changes, math.inf][alike_segments],
            *(-math.inf if dose.every else dose.time for dose in other_route),
        )


def _in_batches(
    solved: Callable[[list[Parameters], Indices], Array],
    segments: list[Parameters],
    into: Array,
    draws: Indices | None = None,
) -> Array:
    """Fills in the columns of some draws, or of all."""
    for batch in batches(segments, np.arange(into.shape[1]) if draws is None else draws, _BATCH):
        own = segments if len(batch) == into.shape[1] else [of_draws(given, batch) for given in segments]
        into[:, batch] = solved(own, batch)
    return into

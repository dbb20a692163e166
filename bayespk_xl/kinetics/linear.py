"""Concentrations and exposure in a linear model, in closed form, at a cost linear in the number of events."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import LAG_MARGIN, Array, DoseEvent, Parameters, draw_count, of_segments
from bayespk_xl.kinetics.modal import (
    Absorbed,
    Phases,
    absorbed,
    accumulation,
    infused,
    oral_steady_state,
    remaining,
    summed,
    with_phase_axis,
)
from bayespk_xl.kinetics.schedule import Block, Schedule

_BLOCK_NUMBERS = 32_768
DISPOSITION = ("cl", "v1", "q", "v2", "q3", "v3", "ka")

Arrivals = list[list[Array]]
"""For each leg of a block, what enters the phases in it and is still there at its end."""


class _Walked(NamedTuple):
    """One block of legs."""

    block: Block
    phases: Phases
    volume: Any
    amounts: Array
    """In each phase, at the end of each leg."""
    outflow: Any
    """What left each phase in each leg."""
    gut: Any
    """At the end of the block."""

    def compartments(self) -> Array:
        """The central and peripheral amounts at its end."""
        return self.phases.to_compartments(self.amounts[-1], self.block.segment_of_leg[-1])


class LinearSimulator:
    """A dose history, the times at which parameters change, and the times to be predicted.

    A time exactly at a change belongs to the earlier segment, and a dose to the later. At the changes in
    `smooth`, nothing of `DISPOSITION` changes, so they cost nothing.
    """

    def __init__(
        self,
        doses: Sequence[DoseEvent],
        changes: Sequence[float],
        times: Sequence[float],
        since: float = -math.inf,
        smooth: Container[float] = (),
    ) -> None:
        self._doses, self._changes, self._since = doses, changes, since
        self._rows = [0, *(row for row, change in enumerate(changes, 1) if change not in smooth)]
        self._bends = bends = [changes[row - 1] for row in self._rows[1:]]
        self._times = sorted(set(times))
        self._order = None if self._times == list(times) else np.searchsorted(self._times, times)
        self._stops = sorted({*times, *bends[bisect_right(bends, since) : bisect_left(bends, max(times))]})
        self._wanted = [bisect_left(self._stops, time) for time in self._times]
        """The legs that end at the times."""
        self._schedules: dict[tuple[float, float], Schedule] = {}

    def concentrations(self, parameters: Parameters, amounts: Array | None = None) -> Array:
        """The central concentration in mg/L, as (times, draws)."""
        return self._concentrations(parameters, amounts)[0]

    def advance(self, parameters: Parameters, amounts: Array | None = None) -> tuple[Array, Array]:
        found, end = self._concentrations(parameters, amounts)
        held = [*end.compartments(), *[end.gut] * ("ka" in parameters)]
        return found, np.vstack([each + np.zeros(found.shape[1]) for each in held])

    def areas(self, parameters: Parameters, amounts: Array | None = None) -> Array:
        """The area under the concentration curve, in mg·h/L, from the earliest time to each time.

        What leaves a phase is λ∫u dt, so no quadrature is needed.
        """
        legs = np.empty((len(self._stops), draw_count(parameters, amounts)))
        for each in self._walk(parameters, amounts, legs.shape[1], with_outflow=True):
            factors = -each.phases.shares / (each.phases.exponents * each.volume)
            first, segment_of_leg = each.block.first_leg, each.block.segment_of_leg
            summed(
                each.outflow * _of_legs(factors, segment_of_leg), legs[first : first + len(segment_of_leg)]
            )
        legs[: self._wanted[0] + 1] = 0
        return self._in_order(np.maximum(legs, 0).cumsum(axis=0)[self._wanted])

    def _concentrations(self, parameters: Parameters, amounts: Array | None) -> tuple[Array, _Walked]:
        found, done = np.empty((len(self._times), draw_count(parameters, amounts))), 0
        for each in self._walk(parameters, amounts, found.shape[1], with_outflow=False):
            first, segment_of_leg = each.block.first_leg, each.block.segment_of_leg
            rows = slice(done, done := bisect_left(self._wanted, first + len(segment_of_leg)))
            if legs := [leg - first for leg in self._wanted[rows]]:
                factors = _of_legs(each.phases.shares / each.volume, [segment_of_leg[leg] for leg in legs])
                summed(_of_legs(each.amounts, legs) * factors, out=found[rows])
        return self._in_order(found), each

    def _in_order(self, rows: Array) -> Array:
        """That of the times as they were given."""
        return rows if self._order is None else rows[self._order]

    def _walk(
        self, parameters: Parameters, initial: Array | None, draws: int, with_outflow: bool
    ) -> Iterator[_Walked]:
        """Where disposition changes, every compartment keeps its drug."""
        state: Any = 0.0
        gut: Any = 0.0
        before: _Walked | None = None
        for block in self._blocks(parameters.get("lag", 0.0), draws):
            segments, segment_of_leg = block.segments, block.segment_of_leg
            if not before or segments != before.block.segments:
                rows = segments if len(self._rows) > len(self._changes) else self._rows[segments]
                local = {n: of_segments(parameters[n], rows) for n in DISPOSITION if n in parameters}
                phases = Phases(local)
            if before and segments.start >= before.block.segments.stop:
                state = phases.from_compartments(before.compartments(), 0)
            elif not before and initial is not None:
                state, gut = phases.from_compartments(initial, 0), initial[-1]
            exponents = _of_legs(phases.exponents, segment_of_leg)
            amounts = np.empty((len(segment_of_leg), exponents.shape[1], draws))
            arrivals: Arrivals = [[] for _ in segment_of_leg]
            inflow = np.zeros_like(amounts) if with_outflow else None
            if block.infusions:
                _add_infusions(block, exponents, arrivals, inflow)
            if "ka" in local:
                ka = _of_legs(with_phase_axis(local["ka"]), segment_of_leg)
                over_legs = absorbed(exponents, ka, block.leg_hours)
                new_in_gut = _add_oral_doses(block, parameters, exponents, ka, arrivals, inflow)
                gut = _add_absorption(over_legs, gut, new_in_gut, arrivals, inflow)
                kept = over_legs.remaining
            else:
                kept = remaining(exponents, block.leg_hours, out=amounts)
            previous = 0
            for leg, segment in enumerate(segment_of_leg):
                if segment != previous and "v2" in local:
                    state = phases.from_compartments(phases.to_compartments(state, previous), segment)
                amount = np.multiply(kept[leg], state, out=amounts[leg])
                for arrival in arrivals[leg]:
                    amount += arrival
                if inflow is not None:
                    inflow[leg] += state - amount
                state, previous = amount, segment
            yield (before := _Walked(block, phases, with_phase_axis(local["v1"]), amounts, inflow, gut))

    def _blocks(self, lag: Any, draws: int) -> list[Block]:
        if type(lag) is not np.ndarray:
            lags = (float(lag) * (1 - LAG_MARGIN), float(lag) * (1 + LAG_MARGIN))
        else:  # a power of two, so that most calls share one schedule
            lags = (0.0, 2.0 ** math.frexp(np.max(lag, where=lag < 1e4, initial=1.0))[1])
        if lags not in self._schedules:
            self._schedules[lags] = Schedule(
                self._doses, self._changes, self._bends, self._since, self._stops, lags
            )
        return self._schedules[lags].blocks(max(_BLOCK_NUMBERS >> max(draws - 1, 127).bit_length(), 4))


def _add_infusions(block: Block, exponents: Array, arrivals: Arrivals, inflow: Array | None) -> None:
    since_end, hours, amount = block.infusion_columns
    first = block.first_leg
    exponents = _of_legs(exponents, [part.leg - first for part in block.infusions])
    left = remaining(exponents, since_end)
    left *= infused(exponents, hours, amount)
    for row, part in enumerate(block.infusions):
        arrival = left[row] * accumulation(_row(exponents, row), part.every) if part.every else left[row]
        arrivals[part.leg - first].append(arrival)
        if inflow is not None:
            inflow[part.leg - first] += part.amount * part.repeats


def _add_oral_doses(
    block: Block, parameters: Parameters, exponents: Array, ka: Any, arrivals: Arrivals, inflow: Any
) -> Arrivals:
    """Returns what each leg's doses leave in the gut at its end."""
    new_in_gut: Arrivals = [[] for _ in arrivals]
    if not block.oral_doses:
        return new_in_gut
    since_dose, since_dose_at_start, amount = block.oral_columns
    legs = [part.leg - block.first_leg for part in block.oral_doses]
    segments = [part.segment for part in block.oral_doses]
    lag, available = (
        _of_legs(with_phase_axis(parameters.get(name, default)), segments)
        for name, default in (("lag", 0.0), ("f", 1.0))
    )
    arrived = available * (amount * ((since_dose_at_start <= lag) & (lag < since_dose)))
    exponents, ka = _of_legs(exponents, legs), _of_legs(ka, legs)
    in_phases, in_gut, kept = absorbed(exponents, ka, np.maximum(since_dose - lag, 0))
    steady_states: dict[tuple[int, float], tuple[Array, Array]] = {}
    for row, (leg, part) in enumerate(zip(legs, block.oral_doses, strict=True)):
        entered = arrived[row]
        if part.every:
            if (key := (block.segment_of_leg[leg], part.every)) not in steady_states:
                steady_states[key] = oral_steady_state(_row(exponents, row), _row(ka, row), part.every)
            before, built_up = steady_states[key]
            arrivals[leg].append(before * kept[row] * entered)
            entered = entered * built_up
        arrivals[leg].append(in_phases[row] * entered)
        new_in_gut[leg].append(in_gut[row] * entered)
        if inflow is not None:
            inflow[leg] += arrived[row] * part.repeats
    return new_in_gut


def _add_absorption(
    over_legs: Absorbed, gut: Any, new_in_gut: Arrivals, arrivals: Arrivals, inflow: Any
) -> Any:
    """Takes what the gut holds before the block, and returns what it holds after."""
    for leg, new in enumerate(new_in_gut):
        arrivals[leg].append(gut * over_legs.in_phases[leg])
        at_start, gut = gut, sum(new, gut * over_legs.in_gut[leg])
        if inflow is not None:
            inflow[leg] += at_start - gut
    return gut


def _of_legs(values: Any, rows: list[int]) -> Any:
    """Rows of an array over (segments, phases, draws). What is the same in all of them stays as it is."""
    if getattr(values, "ndim", 0) < 3 or len(values) == 1 or rows == list(range(len(values))):
        return values
    return values[rows[0], None] if rows.count(rows[0]) == len(rows) else values.take(rows, axis=0)


def _row(values: Any, row: int) -> Any:
    return values[row if len(values) > 1 else 0] if np.ndim(values) == 3 else values

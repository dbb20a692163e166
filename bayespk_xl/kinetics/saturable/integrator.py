"""Integrates the Michaelis-Menten equations from event to event, for many draws at once."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import Array, DoseEvent, Parameters
from bayespk_xl.kinetics.saturable.drift import DRIFT
from bayespk_xl.kinetics.saturable.envelope import Run, envelope, equal_cycles
from bayespk_xl.kinetics.saturable.parameters import differs
from bayespk_xl.kinetics.saturable.step_size import NEAR_HOURS, StepSizeController
from bayespk_xl.kinetics.saturable.steps import Step, Stepper

_ROUNDING = 1e-9
"""In doses. A smaller amount is none."""
_FRESH_START_HOURS = 720.0
"""After so long a pause, the steps that suited earlier doses say nothing."""
_OVERHEAD_DRAWS = 1500
"""A step for no draws at all costs as much as this many add."""
_LONGEST_ENVELOPE = 128
"""In cycles. It bounds memory."""
_ABSORPTION_TIMES = 14
"""After so many times 1 / ka, under a millionth of a dose is left in the gut."""
_SUDDEN_HOURS, _SUDDEN_TOLERANCE = 0.5, 6e-5
"""A dose is taken as a delayed bolus if it is absorbed so soon, and the relative error is so small."""


class TimedStep(NamedTuple):
    """One step in its place. Its times are arrays over the draws where a lag differs between them."""

    start: Any
    end: Any
    segment: int
    step: Step


class Leg(NamedTuple):
    """The time between two events that all draws share. A lag may end inside it."""

    start: float
    end: float
    segment: int
    infusion: float
    bolus: float
    oral_doses: list[DoseEvent]
    """The oral doses that may set off for the gut in it."""

    @property
    def pattern(self) -> Hashable:
        """The same for legs that differ only in when they start."""
        doses = tuple((round(dose.time - self.start, 6), dose.amount) for dose in self.oral_doses)
        return round(self.end - self.start, 6), self.segment, self.infusion, self.bolus, doses


Legs = Sequence[tuple[Leg, list[tuple[Any, Any]]]]
"""Each with its `Integrator.arrivals`."""


class Integrator:
    """The doses between two times. Those before `start` count if still being infused or still lagging.

    `lag` is one that every oral dose has in every draw, if there is one. No step then ends at the swallowing.
    """

    def __init__(
        self, doses: Sequence[DoseEvent], changes: Sequence[float], start: float, end: float, lag: float = 0.0
    ) -> None:
        self.start, self.end = start, end
        self.has_gut = any(dose.oral for dose in doses)
        self._changes = changes
        self._largest = max(dose.amount for dose in doses) or 1.0
        events = {*changes, *(dose.time + lag * dose.oral for dose in doses)}
        events |= {dose.time + dose.duration for dose in doses if not dose.oral}
        edges = [start, *sorted(time for time in events if start < time < end), end]
        self._legs: list[Leg] = []
        running: list[DoseEvent] = []
        taken = 0
        for begin, finish in pairwise(edges):
            due = doses[taken : (taken := bisect_right(doses, begin, taken, key=lambda dose: dose.time))]
            running = [dose for dose in (*running, *due) if dose.time + dose.duration > begin]
            infusion = math.fsum(dose.amount / dose.duration for dose in running)
            boluses = [
                dose for dose in due if not dose.oral and dose.time == dose.time + dose.duration == begin
            ]
            bolus = math.fsum(dose.amount for dose in boluses)
            oral_doses = [dose for dose in due if dose.oral]
            self._legs.append(Leg(begin, finish, bisect_right(changes, begin), infusion, bolus, oral_doses))

    def steps(
        self,
        segments: Sequence[Parameters],
        amounts: Array,
        tolerance_factor: float = 1.0,
        wanted: Sequence[float] | None = None,
        as_area: bool = False,
    ) -> Iterator[TimedStep]:
        """The steps in order, which move `amounts` in place.

        A segment's parameters are numbers, or arrays over the draws. If only some ascending times are
        `wanted`, a sudden absorption that holds none of them may be passed over. So may equal cycles, unless
        it is the area up to those times that is wanted.
        """
        legs = list(zip(self._legs, self.arrivals(segments), strict=True))
        read = None if wanted is None else [*wanted, self.end]
        solver = _LegSolver(segments, self.has_gut, self._largest, tolerance_factor, amounts.shape[1], read)
        seen = None if as_area else read
        done = 0
        for first, run in self._runs.items() if seen else ():
            if any(segments[leg.segment].get(DRIFT) for leg in self._legs[first : first + run.legs]):
                continue
            yield from solver.steps(legs[done:first], amounts, seen)
            done = first + run.legs * run.cycles
            cycles = [legs[start : start + run.legs] for start in range(first, done, run.legs)]
            yield from solver.steps_in_run(cycles, amounts, seen or [])
        yield from solver.steps(legs[done:], amounts, seen)

    @cached_property
    def _runs(self) -> dict[int, Run]:
        return equal_cycles([leg.pattern for leg in self._legs])

    def cleaned(self, amounts: Array) -> Array:
        """Without the traces that rounding leaves where there is no drug."""
        return np.where(amounts < _ROUNDING * self._largest, 0.0, amounts)

    def arrivals(self, segments: Sequence[Parameters]) -> Iterator[list[tuple[Any, Any]]]:
        """For each leg, when drug reaches the gut and how much, in order of time for each draw."""
        waiting: list[tuple[Any, Any]] = []
        for leg in self._legs:
            for dose in leg.oral_doses:
                given = segments[bisect_right(self._changes, dose.time)]
                time, absorbed = dose.time, dose.amount * given.get("f", 1.0)
                if "lag" in given:  # an impossible one, NaN, must show in its own draw
                    time, absorbed = time + np.fmax(given["lag"], 0.0), absorbed + 0 * given["lag"]
                waiting.append((time, absorbed))
            if not any(isinstance(time, np.ndarray) for time, _ in waiting):
                yield sorted((each for each in waiting if leg.start <= each[0] < leg.end), key=itemgetter(0))
                waiting = [each for each in waiting if each[0] >= leg.end]
                continue
            times, amounts = (np.array(np.broadcast_arrays(*column)) for column in zip(*waiting, strict=True))
            waiting = [waiting[row] for row in np.flatnonzero(times.max(1) >= leg.end)]
            inside = (times >= leg.start) & (times < leg.end)
            times, amounts = np.where(inside, times, leg.end), amounts * inside
            if len(times) > 1:
                order = np.argsort(times, axis=0)[: inside.sum(0).max()]
                times, amounts = np.take_along_axis(times, order, 0), np.take_along_axis(amounts, order, 0)
            yield list(zip(times, amounts, strict=True))


class _LegSolver:
    """For one batch of draws. It keeps the steps that suited earlier legs."""

    def __init__(
        self,
        segments: Sequence[Parameters],
        has_gut: bool,
        dose: float,
        tolerance_factor: float,
        draws: int,
        read: Sequence[float] | None,
    ) -> None:
        """`read` holds the ascending times at which results are read. With None, any may be."""
        self._read, self._slack = read, tolerance_factor
        self._segments, self._has_gut, self._dose, self._draws = segments, has_gut, dose, draws
        self._new_controller = partial(StepSizeController, dose, tolerance_factor)
        self._controller, self._infusion = self._new_controller(), 0.0
        self._segment = -1
        self._steppers: dict[tuple[int, bool], Stepper] = {}

    def steps(
        self, legs: Legs, amounts: Array, wanted: Sequence[float] | None, copies: int = 1
    ) -> Iterator[TimedStep]:
        """`amounts` may hold several copies of the draws, side by side."""
        for leg, arrivals in legs:
            controller = self._controller
            if leg.bolus or leg.infusion != self._infusion:
                amounts[0] += leg.bolus
                self._infusion = leg.infusion
                controller.restart("bolus" if leg.bolus else "infusion" if leg.infusion else "washout")
            seen = wanted[bisect_right(wanted, leg.start, hi=len(wanted) - 1)] if wanted else -math.inf
            if copies == 1 and seen < leg.end + NEAR_HOURS:
                seen = -math.inf
            if copies > 1:
                arrivals = [(_tiled(time, copies), _tiled(absorbed, copies)) for time, absorbed in arrivals]
            for (start, absorbed), (end, _) in pairwise([(leg.start, None), *arrivals, (leg.end, None)]):
                if absorbed is None and not differs(end) and end == start:
                    continue
                held = self._without_empty_gut(amounts)
                stepper = self._stepper(leg.segment, copies, held is amounts and self._has_gut)
                if absorbed is not None:
                    ka = self._segments[leg.segment]["ka"]
                    if held is not amounts and self._is_sudden(stepper, held, ka, start, end):
                        step = stepper.sudden_absorption(held, leg.infusion, start, absorbed, ka)
                        yield TimedStep(start, (start := start + 1 / ka), leg.segment, step)
                        step.move(held)
                        controller.restart("bolus")
                    else:
                        held, stepper = amounts, self._stepper(leg.segment, copies, True)
                        amounts[-1] += absorbed
                        controller.restart("oral", 1 / np.max(ka))
                unseen = seen - (end.max() if isinstance(end, np.ndarray) else end)
                for begin, finish, step in controller.steps(stepper, held, leg.infusion, start, end, unseen):
                    yield TimedStep(begin, finish, leg.segment, step)
            if leg.end - leg.start > _FRESH_START_HOURS:
                self._controller = self._new_controller()

    def steps_in_run(
        self, cycles: Sequence[Legs], amounts: Array, wanted: Sequence[float]
    ) -> Iterator[TimedStep]:
        """Of those of some equal cycles that hold a wanted time, and of any that are cheaper to solve."""
        edges = [cycles[0][0][0].start, *(cycle[-1][0].end for cycle in cycles)]
        is_wanted = np.diff(np.searchsorted(wanted, edges, "right")) > 0
        copies = len(amounts) - self._has_gut + 7
        cost = (2 * _OVERHEAD_DRAWS + copies * self._draws) / (_OVERHEAD_DRAWS + self._draws)
        # Doses from before the run must have been absorbed, and the first cycle holds the fastest changes.
        done, resume, reach = 0, bisect_right(edges, edges[0] + self._absorption_hours), _LONGEST_ENVELOPE
        while done < len(cycles):
            ahead = is_wanted[done : done + reach]
            if done < resume or len(ahead) - ahead.sum() < 2 * cost:
                yield from self.steps(cycles[done], amounts, wanted)
                done, reach = done + 1, min(2 * reach, _LONGEST_ENVELOPE)
                continue
            cycle = partial(self._after, cycles[done])
            path = envelope(cycle, amounts, len(ahead), self._dose, self._has_gut, self._slack)
            for place in np.flatnonzero(ahead[: len(path)]).tolist():
                yield from self.steps(
                    cycles[done + place], (path[place - 1] if place else amounts).copy(), wanted
                )
            amounts[:] = path[-1]
            done, reach = done + len(path), min(4 * len(path) + 8, _LONGEST_ENVELOPE)
            if len(path) < cost:
                resume = done + math.ceil(cost)

    def _after(self, legs: Legs, copies: Array) -> Array:
        amounts = np.hstack(list(copies))
        for _ in self.steps(legs, amounts, [legs[-1][0].end], len(copies)):
            pass
        return amounts.reshape(len(amounts), len(copies), -1).swapaxes(0, 1)

    def _without_empty_gut(self, amounts: Array) -> Array:
        """A view of the compartments that must be solved."""
        if not (self._has_gut and np.abs(amounts[-1]).max() < _ROUNDING * self._dose):
            return amounts
        amounts[-1] = 0.0
        return amounts[:-1]

    def _is_sudden(self, stepper: Stepper, amounts: Array, ka: Any, start: Any, end: Any) -> bool:
        """Whether a dose is absorbed far faster than anything else happens, and before anything is read."""
        if self._read is None or any(map(differs, (ka, start, end))):
            return False
        absorbed_by = start + _ABSORPTION_TIMES / ka
        return (
            absorbed_by < min(end, start + _SUDDEN_HOURS)
            and bisect_right(self._read, start) == bisect_right(self._read, absorbed_by)
            and stepper.absorption_error(amounts, start, ka) < self._slack * _SUDDEN_TOLERANCE
        )

    def _stepper(self, segment: int, copies: int, has_gut: bool) -> Stepper:
        if segment != self._segment:
            self._segment, self._steppers = segment, {}
        if (copies, has_gut) not in self._steppers:
            given = {name: _tiled(value, copies) for name, value in self._segments[segment].items()}
            self._steppers[copies, has_gut] = Stepper(given, has_gut, copies * self._draws, self._dose)
        return self._steppers[copies, has_gut]

    @cached_property
    def _absorption_hours(self) -> float:
        """Until next to nothing of a dose is left in any draw's gut."""
        hours = (given.get("lag", 0.0) + 10 / given["ka"] for given in self._segments if self._has_gut)
        return max((float(np.nan_to_num(each).max()) for each in hours), default=0.0)


def _tiled(value: Any, copies: int) -> Any:
    return np.tile(value, copies) if copies > 1 and differs(value) else value

"""A dose history cut into legs, each with constant parameters and ending at a time of interest.

This is the part of a linear calculation that is the same for every draw, so it is done once.
"""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.kinetics.modal import INSTANT

_SHORTEST_RUN = 4


class Infusion(NamedTuple):
    """The part of an intravenous dose that falls in one leg."""

    leg: int
    since_end: float
    hours: float
    amount: float
    every: float
    repeats: int = 1
    """How many times its amount enters in the leg."""


class OralDose(NamedTuple):
    """An oral dose that, depending on its lag, may reach the gut in this leg."""

    leg: int
    since_dose: float
    since_dose_at_start: float
    amount: float
    every: float
    segment: int
    repeats: int = 1


Part = TypeVar("Part", Infusion, OralDose)


class Block(NamedTuple):
    """Consecutive legs, few enough that their arrays stay in the processor's cache.

    Columns have the shape (entries, 1, 1), or are one number where all entries are equal.
    """

    first_leg: int
    segments: slice
    segment_of_leg: list[int]
    """Counted from the start of `segments`."""
    leg_hours: Any
    infusions: list[Infusion]
    infusion_columns: tuple[Any, ...]
    oral_doses: list[OralDose]
    oral_columns: tuple[Any, ...]


class Schedule:
    """The doses of each leg, for lags that lie within `lags`. Leg 0 starts at `since`.

    Disposition changes at `bends`, which are some of the `changes`.
    """

    def __init__(
        self,
        doses: Sequence[DoseEvent],
        changes: Sequence[float],
        bends: Sequence[float],
        since: float,
        stops: list[float],
        lags: tuple[float, float],
    ) -> None:
        self._bends, self._since, self._stops = bends, since, stops
        self._infusions, self._oral_doses = _by_leg(doses, changes, [since, *stops], lags)
        self._loads = [1 + len(a) + len(b) for a, b in zip(self._infusions, self._oral_doses, strict=True)]
        self._load = sum(self._loads)
        self._blocks: dict[int, list[Block]] = {}

    def blocks(self, size: int) -> list[Block]:
        """Each has about `size` legs and doses."""
        size = min(size, self._load)
        if size not in self._blocks:
            self._blocks[size], first, load = [], 0, 0
            for end, more in enumerate(self._loads, 1):
                load += more
                if load >= size or end == len(self._loads):
                    self._blocks[size].append(self._block(first, end))
                    first, load = end, 0
        return self._blocks[size]

    def _block(self, first: int, end: int) -> Block:
        edges = [self._stops[max(first - 1, 0)], *self._stops[first:end]]
        own = [bisect_left(self._bends, edge) for edge in edges[1:]]
        if not first and self._since > -math.inf:
            edges[0] = self._since
        by_vein = [part for parts in self._infusions[first:end] for part in parts]
        by_mouth = [part for parts in self._oral_doses[first:end] for part in parts]
        return Block(
            first,
            slice(own[0], own[-1] + 1),
            [segment - own[0] for segment in own],
            np.array([later - earlier for earlier, later in pairwise(edges)], dtype=float).reshape(-1, 1, 1),
            by_vein,
            _columns(by_vein),
            by_mouth,
            _columns(by_mouth),
        )


def _by_leg(
    doses: Sequence[DoseEvent], changes: Sequence[float], starts: list[float], lags: tuple[float, float]
) -> tuple[list[list[Infusion]], list[list[OralDose]]]:
    stops = starts[1:]
    infusions: list[list[Infusion]] = [[] for _ in stops]
    oral_doses: list[list[OralDose]] = [[] for _ in stops]
    for time, amount, duration, oral, every in _unrolled(doses, stops[0] - lags[1]):
        if oral:
            segment = bisect_right(changes, time)
            last = min(bisect_right(stops, time + lags[1]), len(stops) - 1)
            for leg in range(bisect_right(stops, time + lags[0]), last + 1):
                oral_doses[leg].append(
                    OralDose(leg, stops[leg] - time, starts[leg] - time, amount, every, segment)
                )
            continue
        end = time + duration
        if time < starts[0] and end <= starts[0]:
            continue
        for leg in range(bisect_right(stops, time), len(stops)):
            stop = stops[leg]
            if time >= starts[leg] and end <= stop:
                infusions[leg].append(Infusion(leg, stop - end, duration or INSTANT, amount, every))
            else:
                hours = min(end, stop) - max(time, starts[leg])
                infusions[leg].append(
                    Infusion(leg, max(stop - end, 0.0), hours, amount * hours / duration, 0.0)
                )
            if end <= stop:
                break
    return (
        [_with_runs_summed(parts, 0.0, math.inf) for parts in infusions],
        [_with_runs_summed(parts, lags[1], lags[0]) for parts in oral_doses],
    )


def _with_runs_summed(parts: list[Part], longest_lag: float, shortest_lag: float) -> list[Part]:
    """A regular run is a steady state up to its last dose, less one that ended before its first."""
    if len(parts) < _SHORTEST_RUN:
        return parts

    def pattern(pair: tuple[Part, Part]) -> float | None:
        """The interval, if they are alike and both arrive in the leg, whatever their lag."""
        earlier, later = pair
        if earlier[3:] != later[3:] or later.every or later[1] <= longest_lag:
            return None
        if isinstance(earlier, OralDose):
            alike = earlier.since_dose_at_start <= shortest_lag
        else:
            alike = earlier.hours == later[2]
        return round(earlier[1] - later[1], 9) if alike else None

    summed = parts[:1]
    for interval, pairs in groupby(pairwise(parts), pattern):
        earlier, later = zip(*pairs, strict=True)
        is_first_free = summed[-1] is earlier[0]  # or else it ends the run before
        if interval and interval > 0 and (count := len(later) + is_first_free) >= _SHORTEST_RUN:
            leg, since, *rest = summed.pop() if is_first_free else earlier[0]
            before = earlier[0]._make([leg, since + interval * is_first_free, *rest])
            summed.append(later[-1]._replace(every=interval, repeats=count))
            summed.append(before._replace(amount=-before.amount, every=interval, repeats=0))
        else:
            summed += later
    return summed


def _unrolled(doses: Sequence[DoseEvent], horizon: float) -> list[DoseEvent]:
    """The doses, with steady states written out back to a dose that ended before `horizon`."""
    result = []
    for dose in doses:
        while dose.every and dose.time + dose.duration >= horizon:
            result.append(dose._replace(every=0.0))
            dose = dose._replace(time=dose.time - dose.every)
        result.append(dose)
    return result


def _columns(parts: Sequence[tuple[float, ...]]) -> tuple[Any, ...]:
    """The three fields after `leg`. The first is always an array."""
    if not parts:
        return ()
    _, since, *others = list(zip(*parts, strict=True))[:4]
    return (
        np.array(since, dtype=float).reshape(-1, 1, 1),
        *(c[0] if c.count(c[0]) == len(c) else np.array(c)[:, None, None] for c in others),
    )

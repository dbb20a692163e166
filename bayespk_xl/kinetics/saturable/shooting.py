"""The periodic steady state under Michaelis-Menten elimination, by the shooting method.

With Φ(y) as the amounts one dosing cycle after y, Newton's method solves Φ(y) = y.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayespk_xl.kinetics.inputs import Array, DoseEvent, Parameters
from bayespk_xl.kinetics.linear import DISPOSITION, LinearSimulator
from bayespk_xl.kinetics.saturable.integrator import Integrator
from bayespk_xl.kinetics.saturable.parameters import of_draws

_MOST_ROUNDS = 12
_DIFFERENCE_STEP = 1e-3
_ROUGH = 50.0
"""The factor on the tolerance of the first integrations."""
_NEAR, _CONVERGED = 0.03, 1e-3
"""Relative corrections, as a root mean square. The error that the last one leaves is about their product."""
_LONGEST_LAG = 100
"""In intervals. Doses from further back that are still to arrive are left out."""


def with_earlier_repeats(doses: Sequence[DoseEvent], start: float, lag: float) -> list[DoseEvent]:
    """The doses, with the earlier repeats that have not wholly entered the body by `start`."""
    repeats = []
    for dose in doses:
        if dose.every:
            reach = dose.duration + (min(lag, _LONGEST_LAG * dose.every) if dose.oral else 0.0)
            earlier = range(1, math.floor((dose.time + reach - start) / dose.every) + 1)
            repeats += [dose._replace(time=round(dose.time - n * dose.every, 9)) for n in earlier]
    return sorted([*repeats, *doses])


def level_under_infusion(parameters: Parameters, rate: Any) -> Array:
    """The C at which CL C + Vmax C / (Km + C) equals the dose rate, or infinity."""
    clearance, km = parameters.get("cl", 0.0), parameters["km"]
    half_gap = (parameters["vmax"] + clearance * km - rate) / 2
    root = np.abs(half_gap) + np.sqrt(half_gap**2 + clearance * rate * km)
    return np.where(half_gap > 0, rate * km / root, np.where(root == 0, np.inf, root / clearance))


def periodic_amounts(
    cycle: Integrator, parameters: Parameters, doses: Sequence[DoseEvent], draws: int
) -> tuple[Array, NDArray[np.bool_]]:
    """The amounts that one whole cycle returns to, and which draws have none and stay empty."""
    period = cycle.end - cycle.start
    ones = np.ones(draws)
    volumes = np.array([parameters[name] * ones for name in ("v1", "v2", "v3") if name in parameters])
    rate = ones * sum(d.amount / d.every * (parameters.get("f", 1.0) if d.oral else 1.0) for d in doses)
    level = level_under_infusion(parameters, rate)
    amounts = np.zeros((len(volumes) + cycle.has_gut, draws))
    if cycle.has_gut:
        for arrivals in cycle.arrivals([parameters]):
            for time, absorbed in arrivals:
                amounts[-1] += absorbed * np.exp(parameters["ka"] * (time - cycle.end))
        amounts[-1] /= -np.expm1(-parameters["ka"] * period)
    settling = np.flatnonzero((level < np.inf) & (level > 0))
    if len(settling):
        own, infused = of_draws(parameters, settling), (level * volumes)[:, settling]
        cleared = (rate / level)[settling]
        amounts[: len(volumes), settling] = _if_linear(own, cleared, doses, cycle.end)[: len(volumes)]
        amounts[:, settling] = _by_newton(cycle, own, amounts[:, settling], infused, rate[settling] * period)
    return amounts, level == np.inf


def _if_linear(parameters: Parameters, clearance: Array, doses: Sequence[DoseEvent], end: float) -> Array:
    """The periodic amounts just before a time, under a constant clearance."""
    latest = [d._replace(time=d.time + (math.ceil((end - d.time) / d.every) - 1) * d.every) for d in doses]
    linear = {name: np.atleast_2d(parameters[name]) for name in (*DISPOSITION, "f") if name in parameters}
    return LinearSimulator(sorted(latest), (), [end]).advance(linear | {"cl": clearance[None]})[1]


def _by_newton(
    cycle: Integrator, parameters: Parameters, amounts: Array, infused: Array, given: Array
) -> Array:
    """`amounts` is a first guess, whose gut has settled. `given` is what a cycle takes in, and `infused` is
    what the body would hold if that came evenly.

    Long steps give the first iterates and the Jacobian, and short ones correct the result. All draws go
    on until the end, so that they can be differenced.
    """
    body = amounts[: len(infused)]
    # The cycle passes through the infusion's level, and strays from it by no more than its doses can explain.
    swing = 2 * given * infused / infused[0]
    lowest, highest = np.maximum(infused - swing, 0.0), infused + swing
    np.fmin(np.fmax(body, lowest), highest, out=body)
    tolerance_factor, moved = _ROUGH, math.inf
    for rounds in range(_MOST_ROUNDS):
        scale, slow = body + 1e-4 * swing, rounds >= _MOST_ROUNDS / 2
        if moved <= _NEAR or slow:
            tolerance_factor = 1.0
        if moved > _NEAR or slow:
            gain, inverse = _linearised(
                cycle, parameters, amounts, _DIFFERENCE_STEP * scale, tolerance_factor
            )
        else:
            gain = _gains(cycle, parameters, amounts, tolerance_factor)
        better = np.clip(body + np.einsum("ijd,jd->id", inverse, gain), lowest, highest)
        moved = math.sqrt(np.fmax(np.square((better - body) / scale), 0.0).mean())
        body[:] = better
        if moved < _CONVERGED and tolerance_factor == 1.0:
            break
    return amounts


def _gains(cycle: Integrator, parameters: Parameters, starts: Array, tolerance_factor: float) -> Array:
    """The body's, over one cycle. Near Vmax every trace counts, so what is left in the gut is added."""
    gains = starts.copy()
    for _ in cycle.steps([parameters], gains, tolerance_factor, (), as_area=True):
        pass
    gains -= starts
    if cycle.has_gut:
        gains[0] += gains[-1]
    return gains[: len(gains) - cycle.has_gut]


def _linearised(
    cycle: Integrator, parameters: Parameters, amounts: Array, differences: Array, tolerance_factor: float
) -> tuple[Array, Array]:
    """The body's gain over one cycle, and the inverse of I − J, where J is the cycle's Jacobian."""
    size, draws = differences.shape
    starts = np.repeat(amounts[:, None], size + 1, axis=1)
    starts[range(size), range(size)] += differences
    copies = of_draws(parameters, np.tile(np.arange(draws), size + 1))
    gains = _gains(cycle, copies, starts.reshape(len(amounts), -1), tolerance_factor).reshape(
        size, size + 1, draws
    )
    identity = np.broadcast_to(np.eye(size)[:, :, None], (size, size, draws))
    system = np.hstack([(gains[:, size:] - gains[:, :size]) / differences, identity])
    for row in range(size):  # I − J is diagonally dominant by columns, so it needs no pivoting.
        pivot = system[row] / np.maximum(system[row, row], 1e-12)
        system -= system[:, row, None] * pivot
        system[row] = pivot
    return gains[:, size], system[:, size:]

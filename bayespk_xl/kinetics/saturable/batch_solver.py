"""A dose history under Michaelis-Menten elimination, solved for one batch of draws."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.polynomial.polynomial import polyval

from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Array, DoseEvent, Parameters
from bayespk_xl.kinetics.saturable.drift import DRIFT
from bayespk_xl.kinetics.saturable.integrator import Integrator
from bayespk_xl.kinetics.saturable.parameters import common_lag, differs
from bayespk_xl.kinetics.saturable.runge_kutta import ORDER
from bayespk_xl.kinetics.saturable.shooting import periodic_amounts, with_earlier_repeats

MAX_CYCLE_DOSES = 200
_CLEAR_OF_DOSES = math.pi * 1e-5
"""Hours by which a cycle ends before the history, so that rounding cannot put a dose in both or neither."""
_POWERS = np.arange(ORDER + 1.0)


class BatchSolver:
    """Its outputs, as (times, draws), are central amounts, or else areas under the concentration curve
    from some fixed time. They are infinite for a draw that lacks the steady state it should start in."""

    def __init__(self, doses: Sequence[DoseEvent], changes: Sequence[float], tolerance_factor: float) -> None:
        self._doses, self._changes, self._slack = doses, changes, tolerance_factor
        self._repeated = [dose for dose in doses if dose.every]
        self.start = doses[0].time
        if self._repeated:
            self.start = min([self.start, *changes[:1]]) - _CLEAR_OF_DOSES
            self._period = _common_period(self._repeated)
        self.has_gut = any(dose.oral for dose in doses)

    def compartments(self, parameters: Parameters) -> int:
        """A gut counts only if a dose enters it."""
        return sum(name in parameters for name in ("v1", "v2", "v3")) + self.has_gut

    def from_start(
        self,
        segments: Sequence[Parameters],
        draws: int,
        times: Array,
        as_area: bool,
        end: float | None = None,
    ) -> tuple[Array, Array]:
        """The outputs at sorted times, and the amounts at `end` if one is given."""
        if not self._repeated:
            amounts = np.zeros((self.compartments(segments[0]), draws))
            return self.onward(segments, amounts, self.start, times, as_area, end), amounts
        start, period = self.start, self._period
        cycle = Integrator(self._with_earlier_repeats(segments), (), start - period, start)
        settled, unsettled = periodic_amounts(cycle, segments[0], self._repeated, draws)
        amounts = settled.copy()
        found = self.onward(segments, amounts, start, times, as_area, end)
        if earlier := np.count_nonzero(times <= start):
            cycles_back = (start - times[:earlier]) // period
            phases = np.minimum(times[:earlier] + cycles_back * period, start)
            phases, rows = np.unique([*phases, start], return_inverse=True)
            in_cycle = _outputs(cycle, segments, settled, phases, as_area, start, self._slack)[rows]
            found[:earlier] = in_cycle[:-1] - as_area * (cycles_back[:, None] + 1) * in_cycle[-1]
        found[:, unsettled] = amounts[:, unsettled] = np.inf
        return found, amounts

    def onward(
        self,
        segments: Sequence[Parameters],
        amounts: Array,
        start: float,
        times: Array,
        as_area: bool,
        end: float | None = None,
    ) -> Array:
        """The outputs after a time at which the amounts are known. They are moved in place, to any `end`."""
        # Otherwise the integrator aims far beyond the last time, so that the times asked for move no step.
        far = drift.end if (drift := segments[-1].get(DRIFT)) else 1e9
        goal, until = (max(times[-1], far), times[-1]) if end is None else (end, math.inf)
        unsettled = np.isinf(amounts[0])
        lag = common_lag(segments)
        integrator = Integrator(self._with_earlier_repeats(segments), self._changes, start, goal, lag)
        found = _outputs(integrator, segments, amounts, times, as_area, until, self._slack)
        found[:, unsettled] = amounts[:, unsettled] = np.inf
        return found

    def _with_earlier_repeats(self, segments: Sequence[Parameters]) -> Sequence[DoseEvent]:
        if not self._repeated:
            return self._doses
        lag = float(np.nan_to_num(segments[0].get("lag", 0.0)).max())
        return with_earlier_repeats(self._doses, self.start - self._period, lag)


def _outputs(
    integrator: Integrator,
    segments: Sequence[Parameters],
    amounts: Array,
    times: Array,
    as_area: bool,
    until: float,
    tolerance_factor: float,
) -> Array:
    """Zero for the times before the integrator's start."""
    listed, found = times.tolist(), np.zeros((len(times), amounts.shape[1]))
    so_far = np.zeros(amounts.shape[1])
    for start, end, segment, step in integrator.steps(segments, amounts, tolerance_factor, listed, as_area):
        volume, own_times = segments[segment]["v1"], differs(start) or differs(end)
        earliest, latest = (np.min(start), np.max(end)) if own_times else (start, end)
        if as_area:  # the mean amount since the step began
            step = step._replace(curve=step.curve / (_POWERS[:, None] + 1))
        rows = range(bisect_right(listed, earliest), bisect_right(listed, latest))
        polynomial = step.polynomial() if rows and own_times else None
        for row in rows:
            hours = listed[row] - start
            share = hours / (end - start)
            if polynomial is None:
                value = integrator.cleaned((share**_POWERS).dot(step.curve) @ step.rows)
            else:
                value = integrator.cleaned(polyval(share, polynomial, tensor=False))
            inside = (share > 0) & (share <= 1) if own_times else True
            np.copyto(found[row], so_far + value * (hours / volume) if as_area else value, where=inside)
        if (np.min(end) if own_times else end) >= until:
            break
        if as_area:
            so_far += step.curve.sum(axis=0) @ step.rows * ((end - start) / volume)
    return found


def _common_period(doses: Sequence[DoseEvent]) -> float:
    """The hours after which all of the repeated doses come round together."""
    longest = max(dose.every for dose in doses)
    for multiple in range(1, MAX_CYCLE_DOSES):
        counts = [multiple * longest / dose.every for dose in doses]
        if sum(counts) <= MAX_CYCLE_DOSES and all(math.isclose(n, round(n)) for n in counts):
            return multiple * longest
    raise PKError(
        "doses: the steady-state rows have intervals that do not come round together. "
        "Check the intervals, or give the rows a count instead."
    )

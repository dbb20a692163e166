"""What is drawn: concentration through time, and the density of a quantity."""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.draws import SHOWN_DOSES
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.errors import PKError
from bayespk_xl.inference.predictive import Prediction, predictive_quantiles
from bayespk_xl.inference.weighted import Distribution, coarse_table, quantile_table
from bayespk_xl.kinetics.inputs import Array

CURVE_POINTS = 200
MAX_CURVE_POINTS = 10_000
_MOST_DRAWS = 70_000
_POOLED_DRAWS = 8192
"""Of averaged models, whose errors partly cancel. An awkward average keeps half its draws."""
_MOST_NUMBERS = CURVE_POINTS * _MOST_DRAWS
"""So the default times take one pass through the history."""


class Curve(NamedTuple):
    times: Array
    median: Array
    low: Array
    high: Array
    """The credible band, for the true concentration."""
    measured_low: Array
    measured_high: Array
    """The predictive band, for a new level with its own error."""
    population: Array
    """The typical patient with these covariates."""


def curve(posterior: Posterior, times: Sequence[float] | None = None, coverage: float = 0.9) -> Curve:
    """Concentration from the doses given and planned."""
    case = posterior.case
    times = default_times(case) if times is None else times
    if len(times) > MAX_CURVE_POINTS:
        raise PKError(f"times: there are more than {MAX_CURVE_POINTS:,}. Ask for fewer.")
    tails = ((1 - coverage) / 2, (1 + coverage) / 2)
    draws = len(posterior.weights.values)
    if draws > (most := min(max(_POOLED_DRAWS, draws // 2) if posterior.fits[1:] else draws, _MOST_DRAWS)):
        posterior = posterior.thinned(most)
    step = max(_MOST_NUMBERS // len(posterior.weights.values), 1)
    parts = [_bands(posterior, times[start : start + step], tails) for start in range(0, len(times), step)]
    return Curve._make([np.array(times), *np.concatenate(parts, axis=1)])


def _bands(posterior: Posterior, times: Sequence[float], tails: tuple[float, float]) -> Array:
    """The fields of a `Curve` after its times."""
    fits, several = posterior.fits, len(posterior.fits) > 1
    courses = [fit.draws.simulator(times, posterior.case.given_and_planned) for fit in fits]
    levels = [fit.draws.along(course, course.levels) for fit, course in zip(fits, courses, strict=True)]
    typical = np.mean([fit.typical.levels(times)[:, 0] for fit in fits], axis=0)
    credible, table = quantile_table(
        np.hstack(levels) if several else levels[0], posterior.weights, (0.5, *tails)
    )
    predictions = [
        Prediction(weight, coarse_table(values, fit.weights) if several else table, course.error_model())
        for fit, values, weight, course in zip(fits, levels, posterior.model_weights, courses, strict=True)
    ]
    with np.errstate(all="ignore"):
        measured = predictive_quantiles(predictions, tails)
    return np.vstack([credible, measured * (credible[-1] > 0), typical])


def default_times(case: Case, count: int = CURVE_POINTS) -> list[float]:
    """Times that show the latest doses with their peaks and troughs, and what follows."""
    doses = case.given_and_planned[-SHOWN_DOSES:]
    if not doses:
        raise PKError("doses: there are none, so there is no curve. Enter a dose, given or planned.")
    last = doses[-1]
    gap = last.every or (last.time - doses[-2].time if len(doses) > 1 else 0) or 24.0
    begin = doses[0].time
    if len(doses) == len(case.given_and_planned):
        begin = min([begin, *(level.time for level in case.fitted_levels)])
    end = max(last.time + max(gap, last.duration), case.now, *(level.time + 1 for level in case.levels[-1:]))
    times = {begin, end}
    for dose in doses:
        times |= {dose.time, dose.time + (dose.duration or 1 / 60)}
    ordered = sorted(time for time in times if time <= end)
    gaps = [(early - late, early, late) for early, late in pairwise(ordered)]
    heapq.heapify(gaps)
    while len(ordered) < count:  # split the widest gap, nearer its start, where the curve bends most
        _, early, late = heapq.heappop(gaps)
        middle = early + 0.4 * (late - early)
        ordered.append(middle)
        heapq.heappush(gaps, (1.3 * (early - middle), early, middle))
        heapq.heappush(gaps, (middle - late, middle, late))
    return sorted(round(time * 3600) / 3600 for time in ordered)


def densities(prior: Distribution, posterior: Distribution, count: int = 100) -> tuple[Array, Array, Array]:
    """Evenly spaced values that span both distributions, and the density of each there."""
    ends = [
        each.quantile(p) for each, tail in ((prior, 0.02), (posterior, 0.002)) for p in (tail / 2, 1 - tail)
    ]
    ends += [each.quantile(p) for each in (prior, posterior) for p in (0.1, 0.5, 0.9) if np.isinf(ends).any()]
    finite = [end for end in ends if end < np.inf]
    if not finite or min(finite) == max(finite):
        raise PKError("quantity: it has one value only, or no steady state, so it has no density to draw.")
    values, step = np.linspace(min(finite), max(finite), count, retstep=True)
    return values, prior.density(values, step), posterior.density(values, step)

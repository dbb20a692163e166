"""Each level beside what was expected of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayespk_xl.dosing.checks.goodness_of_fit import typical_patient
from bayespk_xl.dosing.checks.leave_one_out import LeaveOneOut
from bayespk_xl.dosing.checks.posterior_predictive import (
    PosteriorPredictive,
    posterior_predictives,
    two_sided_p_value,
)
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level
from bayespk_xl.errors import PKError
from bayespk_xl.inference.weighted import quantile_table
from bayespk_xl.kinetics.inputs import Array, DoseEvent


class Expectation(NamedTuple):
    """Of a level's result, from the other fitted levels."""

    median: float
    low: float
    high: float
    below: float | None = None
    """The chance of a result below this one, or below its limit."""
    probability: float | None = None
    """The chance of a result at least this far out, on either side."""


class LevelFit(NamedTuple):
    time: float
    row: int
    status: str
    """ "used", "confirmed", "excluded", "pending", "too early" or "before first dose"."""
    level: Level | None
    population: float
    individual: float
    expected: Expectation | None
    """None with no drug on board, or where the other levels cannot be fitted."""


def level_fits(posterior: Posterior, coverage: float = 0.9) -> list[LevelFit]:
    """Every level, pending ones too, in order of time."""
    points = (0.5, (1 - coverage) / 2, (1 + coverage) / 2)
    return sorted((*_fitted(posterior, points), *_unfitted(posterior, points)), key=lambda fit: fit.time)


def _fitted(posterior: Posterior, points: tuple[float, ...]) -> Iterator[LevelFit]:
    """From the doses given, as in the fit."""
    levels = posterior.case.fitted_levels
    if not levels:
        return
    left_out = LeaveOneOut(posterior)
    typical = _typical(posterior, levels, posterior.case.given)
    own = _medians(posterior, left_out.predictions)
    for index, level in enumerate(levels):
        try:
            expected = _expectation(left_out[index].predictive, level, points)
        except PKError:
            expected = None
        status = "confirmed" if level.confirmed else "used"
        yield LevelFit(level.time, level.row, status, level, typical[index], own[index], expected)


def _unfitted(posterior: Posterior, points: tuple[float, ...]) -> Iterator[LevelFit]:
    """These are forecasts, so planned doses count, as they do in the curve."""
    case, fitted = posterior.case, set(posterior.case.fitted_levels)
    results = [level for level in case.levels if level not in fitted]
    levels = [*results, *(Level(time, 0.0, row=row) for time, row in case.pending)]
    if not levels:
        return
    made = posterior_predictives(posterior, levels, case.given_and_planned)
    typical = _typical(posterior, levels, case.given_and_planned)
    by_model = zip(*(predictive.parts for predictive in made), strict=True)
    own = _medians(posterior, [np.array([part.predicted for part in parts]) for parts in by_model])
    for index, level in enumerate(levels):
        result = level if index < len(results) else None
        status = "pending" if result is None else "excluded" if level.excluded else "before first dose"
        status = "too early" if result and not level.excluded and case.is_early(level) else status
        expected = _expectation(made[index], result, points) if own[index] > 0 else None
        yield LevelFit(level.time, level.row, status, result, typical[index], own[index], expected)


def _typical(posterior: Posterior, levels: Sequence[Level], doses: Sequence[DoseEvent]) -> list[float]:
    times = [level.time for level in levels]
    return np.mean(
        [typical_patient(fit).levels(times, doses)[:, 0] for fit in posterior.fits], axis=0
    ).tolist()


def _medians(posterior: Posterior, by_model: list[Array]) -> list[float]:
    return quantile_table(np.hstack(by_model), posterior.weights, (0.5,))[0][0].tolist()


def _expectation(
    predictive: PosteriorPredictive, result: Level | None, points: tuple[float, ...]
) -> Expectation:
    median, low, high = predictive.quantiles(points)
    if result is None or not result.value >= 0:  # an excluded result may be no number
        return Expectation(median, low, high)
    below = predictive.below(result.value)
    return Expectation(median, low, high, below, two_sided_p_value(result, below))

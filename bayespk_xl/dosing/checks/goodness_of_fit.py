"""How far the best-fitting patient is from typical, and the levels from that patient."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr

from bayespk_xl.dosing.checks.posterior_predictive import SMALLEST
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.kinetics.inputs import Array


class GoodnessOfFit(NamedTuple):
    """Summed squared normal scores at the MAP. In a linear model the total is χ² on `levels` degrees."""

    total: float
    of_effects: float
    levels: int
    p_value: float
    """Under a mixture prior, the mean of each component's."""


def goodness_of_fit(fit: Fit) -> GoodnessOfFit:
    levels, error_model = fit.levels, fit.likelihood.error_model
    with np.errstate(all="ignore"):
        errors = error_model.normal_score(
            error_model.residual(fit.likelihood.values, fit.predictions(fit.mode))
        )[:, 0]
    of_levels, previous = 0.0, None
    for index, level in enumerate(levels):
        if level.censored:
            square = -2 * log_ndtr(errors[index] if level.censored == "<" else -errors[index])
        else:
            square = errors[index] ** 2
            if fit.model.error.correlation_hours and previous is not None:
                r = fit.link(level.time - levels[previous].time)
                square = (errors[index] - r * errors[previous]) ** 2 / (1 - r * r)
            previous = index
        of_levels += square * fit.discount(level)
    of_effects = float((fit.mode.points**2).sum())
    prior, total = fit.prior, of_effects + float(of_levels)
    if_wide = total - float((fit.mode.points[: prior.between] ** 2).sum()) * (1 - prior.wide_factor**-2)
    narrow, wide = chdtrc(len(levels), [total, if_wide]).tolist()
    return GoodnessOfFit(total, of_effects, len(levels), narrow + prior.wide_share * (wide - narrow))


def typical_patient(fit: Fit) -> Draws:
    return fit.typical


def ratios_to_typical(fit: Fit) -> Array:
    """Each fitted level over the prediction for the typical patient."""
    return (np.fmax(fit.likelihood.values, SMALLEST) / np.fmax(fit.typical_levels, SMALLEST))[:, 0]

"""Whether levels that are all low are more probable at ten times their values.

Such levels have no other level to contradict them, and they raise the dose. An average of models with wide
priors can explain almost anything, so each model is asked by itself, with its prior as published.
"""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

from bayespk_xl.dosing.checks.goodness_of_fit import ratios_to_typical
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.thresholds import OUTLIERS
from bayespk_xl.errors import PKError

_LEAST_WEIGHT = 1e-12


def tenfold_odds(posterior: Posterior) -> float:
    """The largest Bayes factor among the models that expect every level to be far higher. Else 0.

    A laboratory's limit is no typed number, and stays as it is.
    """
    case, log_odds = posterior.case, -math.inf
    measured = [not level.censored for level in case.fitted_levels]
    doubting = [
        fit
        for fit in posterior.fits
        if any(measured) and ratios_to_typical(fit)[measured].max() * OUTLIERS.off < 1
    ]
    if not doubting:
        return 0.0
    raised = replace(
        case,
        levels=tuple(each if each.censored else each._replace(value=10 * each.value) for each in case.levels),
    )
    for fit in doubting:
        with suppress(PKError):  # then they are no more probable
            gain = _log_evidence_as_published(Fit(raised, fit.model).rough()) - _log_evidence_as_published(
                fit.whole
            )
            log_odds = max(log_odds, gain + sum(measured) * math.log(10))  # the Jacobian
    return math.exp(min(log_odds, 100))


def _log_evidence_as_published(fit: Fit) -> float:
    """The marginal likelihood without the prior's wide component, up to a constant of the model."""
    return fit.sample.log_marginal_likelihood + math.log(max(1 - fit.wide_weight, _LEAST_WEIGHT))

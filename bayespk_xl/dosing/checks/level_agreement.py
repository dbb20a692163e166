"""Whether the levels agree with one another and with the model.

One wrong level pulls the posterior, and then makes the right ones look wrong. So the level most likely to be
at fault is reported and set aside, and the rest are judged without it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from bayespk_xl.dosing.checks.finding import STOP, WARNING, Code, Finding
from bayespk_xl.dosing.checks.goodness_of_fit import goodness_of_fit, ratios_to_typical
from bayespk_xl.dosing.checks.leave_one_out import LeaveOneOut
from bayespk_xl.dosing.checks.outlier_test import OutlierTest, outlier_test
from bayespk_xl.dosing.checks.posterior_predictive import PosteriorPredictive
from bayespk_xl.dosing.checks.slow_clearance import explained
from bayespk_xl.dosing.checks.tenfold_error import tenfold_odds
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.quantities import quantity
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.thresholds import FIT, OUTLIERS
from bayespk_xl.errors import PKError

_MOST_SET_ASIDE = 4
_MOST_TRIED = 3
_RIVAL_LOG_ODDS = 2
"""A second suspect is named if it comes this near the first."""


class _Suspect(NamedTuple):
    log_odds: float
    """That this is the level at fault, up to a constant."""
    place: int
    level: Level
    test: OutlierTest
    predictive: PosteriorPredictive
    is_rough: bool


def level_agreement(posterior: Posterior) -> list[Finding]:
    """If the posterior cannot be computed, the likely cause comes first and the failure last."""
    try:
        posterior.weights  # noqa: B018 (it computes the posterior)
    except PKError as error:
        failure = Finding.of(Code.NO_POSTERIOR, STOP, "levels", error=str(error))
        return [*_findings(posterior, fitted=False), failure]
    return list(dict.fromkeys(explained(each, posterior) for each in _findings(posterior)))


def _findings(posterior: Posterior, aside: Sequence[int] = (), fitted: bool = True) -> Iterator[Finding]:
    """`aside` holds the rows already reported, which `posterior` leaves out.

    It is not `fitted` if its draws could not be computed.
    """
    if not posterior.case.fitted_levels:
        return
    together = _together(posterior) if fitted else None
    if together and together.code == Code.IMPLAUSIBLE_LEVELS:
        yield together
        return
    if fitted and (all_low := _all_tenfold_low(posterior)):
        yield all_low
        return
    if len(aside) < _MOST_SET_ASIDE:
        left_out = LeaveOneOut(posterior)
        if suspects := _suspects(posterior, left_out, fitted):
            others = left_out.without(suspects[0].place)
            yield _stray_level(suspects, posterior if fitted else None, others, aside)
            with suppress(PKError):
                yield from _findings(others, [*aside, suspects[0].level.row])
            return
    if together:
        yield together


def _suspects(posterior: Posterior, left_out: LeaveOneOut, fitted: bool) -> list[_Suspect]:
    """The surprising levels, by how probable the records are if that one alone is a wild number.

    A rough verdict on the first is checked by fitting the patient without it, if that can be done.
    """
    levels, error_model = posterior.case.fitted_levels, posterior.fits[0].likelihood.error_model
    places: Iterable[int] = range(len(levels))
    if not fitted:  # each try that leaves the culprit in fails slowly, so only the oddest levels are tried
        logs = np.log(ratios_to_typical(posterior.fits[0]))
        places = np.argsort(-np.abs(logs - np.median([0, *logs])), kind="stable")[:_MOST_TRIED].tolist()
    floor = 0.0 if error_model.on_log_scale else float(np.max(error_model.additive))
    is_lenient = len(posterior.fits) > 1 or posterior.fits[0].model.wide_share > 0
    least_odds = tenfold_odds(posterior) if fitted and is_lenient and len(levels) == 1 else 0.0

    def tested(place: int, refit: bool) -> list[_Suspect]:
        level = levels[place]
        predictive, log_evidence, is_rough = left_out.refitted(place) if refit else left_out[place]
        found = outlier_test(level, predictive, len(levels), least_odds)
        # A wild number is spread evenly over three decades, and is beyond a limit one time in three.
        log_odds = log_evidence - math.log(3 if level.censored else 7 * (level.value + floor))
        return [_Suspect(log_odds, place, level, found, predictive, is_rough)] if found else []

    suspects = []
    for place in places:
        with suppress(PKError):
            suspects += tested(place, refit=not fitted)
    suspects.sort(key=lambda suspect: -suspect.log_odds)
    with suppress(PKError):
        while suspects and suspects[0].is_rough:
            suspects[:1] = tested(suspects[0].place, refit=True)
    return suspects


def _stray_level(
    suspects: list[_Suspect], posterior: Posterior | None, others: Posterior, aside: Sequence[int]
) -> Finding:
    log_odds, _, level, test, predictive, _ = suspects[0]
    median, low, high = predictive.quantiles((0.5, 0.05, 0.95))
    ratio = level.value / median if median else math.inf
    rivals = [each.level.row for each in suspects[1:] if each.log_odds > log_odds - _RIVAL_LOG_ODDS]
    return Finding.of(
        Code.IMPLAUSIBLE_LEVEL if test.implausible else Code.SURPRISING_LEVEL,
        STOP if test.implausible and not level.confirmed else WARNING,
        "levels",
        [level.row],
        level=level,
        censored=bool(level.censored),
        confirmed=level.confirmed,
        alone=not others.case.fitted_levels,
        expected=(median, low, high),
        ratio=ratio,
        high=bool(ratio > 1),
        without=_estimates(others),
        including=_estimates(posterior) if posterior else None,
        p_value=test.p_value,
        times_off=test.times_off,
        slip_odds=test.slip_odds,
        strictest=bool(others.fits[1:]) and not others.case.fitted_levels,
        aside=tuple(aside) or None,
        rival=rivals[0] if rivals else None,
    )


def _together(posterior: Posterior) -> Finding | None:
    """Whether even the best-fitting model seldom gives such levels, taken as a whole."""
    best = min(map(goodness_of_fit, posterior.fits), key=lambda each: (-each.p_value, each.total))
    if best.p_value >= FIT.warn_chance or best.levels < 2:
        return None
    levels, ratios = posterior.case.fitted_levels, ratios_to_typical(posterior.leading)
    ratio, far = float(np.median(ratios)), OUTLIERS.far_off
    values = {"p_value": best.p_value, "count": len(levels), "high": ratio > 1}
    if ratios.min() > 1 or ratios.max() < 1:
        values["ratio"] = ratio
    all_far = (ratios.min() > far / 2 and ratio > far) or (ratios.max() < 2 / far and ratio < 1 / far)
    alike = ratios.max() < far * ratios.min()
    if all_far and alike and best.p_value < FIT.stop_chance and not any(each.confirmed for each in levels):
        furthest = [levels[place] for place in np.argsort(-np.abs(np.log(ratios)), kind="stable")]
        rows = (level.row for level in furthest)
        return Finding.of(Code.IMPLAUSIBLE_LEVELS, STOP, "levels", rows, level=furthest[0], **values)
    code = Code.UNUSUAL_PATIENT if best.of_effects >= best.total / 2 else Code.POOR_FIT
    return Finding.of(code, WARNING, "levels", **values)


def _all_tenfold_low(posterior: Posterior) -> Finding | None:
    """Levels in a wrong unit agree with one another, so none is an outlier."""
    levels = posterior.case.fitted_levels
    if len(levels) < 2 or any(level.confirmed for level in levels):
        return None
    if (odds := tenfold_odds(posterior)) <= OUTLIERS.stop_slip_odds:
        return None
    places = np.argsort(ratios_to_typical(posterior.leading), kind="stable")
    furthest = [levels[place] for place in places if not levels[place].censored]
    rows = (level.row for level in furthest)
    return Finding.of(Code.IMPLAUSIBLE_LEVELS, STOP, "levels", rows, level=furthest[0], slip_odds=odds)


def _estimates(posterior: Posterior) -> dict[str, float] | None:
    """None if they cannot be computed."""
    names = [name for name in ("cl", "vmax", "v1") if all(name in m.equations for m in posterior.case.models)]
    with suppress(PKError):
        return {name: quantity(posterior, name).statistic() for name in names}
    return None

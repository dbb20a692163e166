"""How doubtful one level is, given what the others predict of it.

A chance is multiplied by the number of levels, and odds are divided by it, before they meet a threshold
(Bonferroni). So a long course raises no more false alarms than a short one.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from bayespk_xl.dosing.checks.posterior_predictive import PosteriorPredictive, two_sided_p_value
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.thresholds import OUTLIERS


class OutlierTest(NamedTuple):
    """Of a level that fails it."""

    p_value: float
    """The chance of a result at least this far out, on either side."""
    implausible: bool
    times_off: float | None = None
    """If its distance from what is expected makes it implausible: the factor that it passes."""
    slip_odds: float | None = None
    """If that makes it doubtful: how much more probable it is with a slipped decimal point."""


def outlier_test(
    level: Level, predictive: PosteriorPredictive, levels: int, least_odds: float = 0.0
) -> OutlierTest | None:
    """None for an ordinary level. `levels` counts it with the others.

    The further off a level is, the less rare it need be. A wide error or a laboratory's limit can hide a
    slipped decimal point from that rule, so a low level is also tried at ten times its value.
    `least_odds` is what a stricter model makes of that.
    """
    below = predictive.below(level.value)
    p_value, is_low = two_sided_p_value(level, below), below < 0.5
    if p_value >= 0.5 and least_odds <= OUTLIERS.warn_slip_odds:
        return None

    def is_off(times: float) -> bool:
        if is_low:
            return predictive.below(level.value * times) < 0.5
        return predictive.below(level.value / times) > 0.5

    adjusted = p_value * levels
    odds = max(_odds_of_a_slip(level, predictive) if is_low and is_off(OUTLIERS.off) else 0.0, least_odds)
    if is_low and not level.censored and is_off(OUTLIERS.wrong_unit):
        return OutlierTest(p_value, True, times_off=OUTLIERS.wrong_unit)
    if adjusted < OUTLIERS.stop_chance_if_off and is_off(OUTLIERS.off):
        return OutlierTest(p_value, True)
    rare = OUTLIERS.stop_chance_if_far_below if is_low and levels > 1 else OUTLIERS.stop_chance_if_far_off
    is_far = adjusted < rare and is_off(OUTLIERS.far_off)
    if odds > OUTLIERS.warn_slip_odds * levels:
        return OutlierTest(p_value, is_far or odds > OUTLIERS.stop_slip_odds * levels, slip_odds=odds)
    if is_far:
        return OutlierTest(p_value, True, times_off=OUTLIERS.far_off)
    return OutlierTest(p_value, False) if adjusted < OUTLIERS.warn_chance else None


def _odds_of_a_slip(level: Level, predictive: PosteriorPredictive) -> float:
    """How much more probable the result is if its decimal point slipped one place to the left."""
    log_ratio = predictive.log_chance(level._replace(value=10 * level.value)) - predictive.log_chance(level)
    crowding = 1 if level.censored else 10  # a slip packs results ten times as densely
    return crowding * math.exp(min(log_ratio, 100))

"""The interval that a level after the first dose calls for, read off the protocol's nomogram.

One level in the fall says little about the peak, and models know the slow last phase poorly. So the dose
stays, and the nomogram outranks their chances.
"""

from __future__ import annotations

from typing import NamedTuple

from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.nomogram import nomogram
from bayespk_xl.dosing.kidney_function import has_risen_since, kidney_injury
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.protocol import IntervalNomogram


class Reading(NamedTuple):
    nomogram: IntervalNomogram
    scaled: float
    """The level, in proportion to the nomogram's dose."""
    interval: float | None
    """The nomogram's. None above its top line."""
    regimen: Regimen | None
    """At the first interval from that on which the limits allow."""


def reading(policy: EffectivePolicy) -> Reading | None:
    """Of a lone level in the nomogram's hours after a protocol's dose, with steady kidneys."""
    case, protocol = policy.case, policy.protocol
    if not (protocol and (chart := protocol.interval_nomogram)) or policy.doses:
        return None
    if len(case.given) != 1 or len(case.fitted_levels) != 1 or case.given[0].every:
        return None
    dose, level, table = case.given[0], case.fitted_levels[0], nomogram(policy)
    hours = level.time - dose.time
    is_usual = table and table.intervals and table.has_dose(dose.amount, policy.practice.dose_tolerance)
    if not (is_usual and policy.targets == protocol.targets and chart.hours[0] <= hours <= chart.hours[1]):
        return None
    if level.censored == ">" or kidney_injury(case) or has_risen_since(case, level.time):
        return None
    scaled = level.value * max(policy.mg(chart.dose_per_kg) / dose.amount, 1)
    interval = chart.interval(hours, scaled)
    allowed = (each for each in policy.limits.intervals if interval and each >= interval)
    regimens = (Regimen(dose.amount, each, dose.duration, dose.oral) for each in allowed)
    return Reading(chart, scaled, interval, next(regimens, None))

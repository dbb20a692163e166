"""The usual hand calculation from two levels in one interval (Sawchuk and Zaske), for checking ours.

    k = ln(C1 / C2) / (t2 − t1)

The levels are extended along that slope to the end of the infusion and of the interval. After a first dose
the volume follows from the peak, and AUC24 = daily dose / (k V). After a later one steady state is assumed,
and the area is a trapezium for the infusion and a logarithmic one for the rest.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.dose_history import GAP_INTERVALS, dose_history
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.protocol import PEAK_HOURS


class FirstOrder(NamedTuple):
    dose: DoseEvent
    levels: tuple[Level, Level]
    half_life: float
    peak: float
    """At the end of the infusion."""
    regimen: Regimen | None = None
    trough: float | None = None
    auc24: float | None = None
    """These need the regimen that the levels were drawn on."""
    is_first_dose: bool = False

    @property
    def shows_the_peak(self) -> bool:
        """Whether the first level is near enough to the dose for the line to be drawn back to it."""
        return self.levels[0].time - self.dose.time - self.dose.duration <= PEAK_HOURS

    def level(self, hours: float) -> float:
        """So long after the dose began."""
        return self.peak * math.exp(-math.log(2) * (hours - self.dose.duration) / self.half_life)


def first_order(case: Case) -> FirstOrder | None:
    """From the latest intravenous dose that has two falling levels after its end: its first and its last."""
    history, after = dose_history(case), dict[int, list[Level]]()
    doses = history.administrations
    for level in case.fitted_levels:
        index = bisect_left(doses, level.time, key=lambda dose: dose.time) - 1
        if index >= 0 and not level.censored and level.time >= doses[index].time + doses[index].duration:
            after.setdefault(index, []).append(level)
    pairs = [(index, found[0], found[-1]) for index, found in after.items() if not doses[index].oral]
    pairs = [pair for pair in pairs if pair[1].value > pair[2].value > 0 and pair[1].time < pair[2].time]
    if not pairs:
        return None
    index, early, late = pairs[-1]
    dose, rate = doses[index], math.log(early.value / late.value) / (late.time - early.time)
    exponent = rate * (early.time - dose.time - dose.duration)
    if exponent > 5:  # the line would be extended far beyond what the levels show
        return None
    found = FirstOrder(dose, (early, late), math.log(2) / rate, early.value * math.exp(exponent))
    regimen = history.regimen_before(early.time) or history.present
    if not regimen or is_continuous(regimen) or regimen.interval <= dose.duration:
        return found
    if late.time > dose.time + GAP_INTERVALS * regimen.interval:  # the regimen was not kept up
        return found
    trough = found.level(regimen.interval)
    if is_first := not (index or dose.every):
        filling = -math.expm1(-rate * dose.duration) / (rate * dose.duration) if dose.duration else 1.0
        auc24 = daily(regimen) / (rate * dose.amount * filling / found.peak)
    else:
        auc24 = (
            (dose.duration * (found.peak + trough) / 2 + (found.peak - trough) / rate)
            * DAY
            / regimen.interval
        )
    return found._replace(regimen=regimen, trough=trough, auc24=auc24, is_first_dose=is_first)

"""What the latest level says by itself, whatever the fit makes of it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from bayespk_xl.dosing.checks.goodness_of_fit import typical_patient
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.thinning import ThinnedPosterior
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.inference.weighted import quantile_table
from bayespk_xl.kinetics.inputs import Array, DoseEvent, Regimen
from bayespk_xl.models.practice import USUAL_PRACTICE


def excluded_high_level(policy: EffectivePolicy) -> Level | None:
    """One that would hold doses should it be true, where the past day has no other to go by."""
    case = policy.case
    recent = [each for each in case.levels if case.now - each.time <= policy.practice.repeat_level_hours]
    is_by_troughs = policy.safety.level_first and not (policy.aims_at_peak or policy.on_infusion)
    if not is_by_troughs or not all(each.excluded for each in recent):
        return None
    return next((each for each in reversed(recent) if each.value > policy.hold_levels[0]), None)


class LatestLevel:
    """Of a case that has a fitted level. Of two at one time, it is the higher."""

    def __init__(self, posterior: Posterior, trough_window: float, present: Regimen | None = None) -> None:
        self._window = trough_window
        self._posterior, self._case = posterior, posterior.case
        self._history = history = dose_history(posterior.case)
        self.level: Level = posterior.case.fitted_levels[-1]
        self.regimen = history.regimen_before(self.level.time)
        """The one that it was drawn on."""
        before = bisect_left(history.administrations, self.level.time, key=lambda dose: dose.time)
        self._dose = history.administrations[before - 1] if before else None
        self.is_since_last_dose = before == len(history.administrations)
        if self.is_since_last_dose and not self.regimen:  # the protocol may say what a single dose begins
            self.regimen = present

    @cached_property
    def intervals_after_dose(self) -> float | None:
        """1 for a trough on time. A level during a continuous infusion counts as one."""
        if not (self.regimen and self._dose):
            return None
        since = self.level.time - self._dose.time
        if is_continuous(self.regimen):
            return 1 + max(since - self._dose.duration, 0) / self._dose.duration
        return since / self.regimen.interval

    @property
    def is_trough(self) -> bool:
        return abs((self.intervals_after_dose or 0) - 1) <= self._window

    @property
    def is_at_the_end(self) -> bool:
        """Of its interval. For a slow drug, a level from much earlier still stands for a trough."""
        return abs((self.intervals_after_dose or 0) - 1) <= USUAL_PRACTICE.trough_window

    @property
    def is_trough_or_later(self) -> bool:
        return (self.intervals_after_dose or 0) >= 1 - self._window

    @property
    def is_in_absorption(self) -> bool:
        """Whether it follows a tablet too closely to tell of the trough, and the past day has no other."""
        if not (self._dose and self._dose.oral and self.intervals_after_dose) or self.is_trough_or_later:
            return False
        others = [each for each in self._case.fitted_levels[:-1] if self.level.time - each.time < DAY]
        return self.intervals_after_dose < 1 / 2 and not others

    @property
    def shows_the_rate(self) -> bool:
        """Whether it was drawn on a continuous infusion, and long enough after the load."""
        is_infused = self.regimen is not None and is_continuous(self.regimen)
        return is_infused and self.level.time - self._history.given[0].time >= DAY / 2

    @property
    def decay_until_due(self) -> float:
        """The share of it that is left at the end of its interval."""
        if not (self.regimen and self._dose) or is_continuous(self.regimen):
            return 1.0
        before = [dose for dose in self._case.given if dose.time < self.level.time]
        return float(self.carried([self._dose.time + self.regimen.interval], before)[0]) / self.level.value

    @property
    def is_alone(self) -> bool:
        """Whether no peak was drawn in the interval before it. A peak and a trough settle the exposure."""
        if not (self.regimen and self._dose) or is_continuous(self.regimen):
            return True
        until = self._dose.time + self.regimen.interval / 2
        return not any(self._dose.time < level.time <= until for level in self._case.fitted_levels)

    def is_above(self, limit: float) -> bool:
        value, censored = self.level.value, self.level.censored
        return censored != "<" and (value > limit or (value == limit and censored == ">"))

    def is_trough_above(self, limit: float) -> bool:
        """A later level counts too, since the trough was higher still."""
        return (self.is_trough_or_later or self._ends_the_first_interval) and self.is_above(limit)

    @property
    def _ends_the_first_interval(self) -> bool:
        doses = self._history.administrations
        if not doses[1:] or self._dose != doses[0] or doses[1].amount != doses[0].amount:
            return False
        return doses[1].time - self.level.time <= self._window * (doses[1].time - doses[0].time)

    def is_below(self, limit: float) -> bool:
        value, censored = self.level.value, self.level.censored
        return censored != ">" and (value < limit or (value == limit and censored == "<"))

    def is_under_the_floor(self, floor: float) -> bool:
        """An earlier level counts too, since the trough will be lower still. One that is overdue does not."""
        share = self.intervals_after_dose or 0
        return USUAL_PRACTICE.trough_window < share <= 1 + self._window and self.is_below(floor)

    @cached_property
    def ratio_to_fit(self) -> float:
        fitted = float(self._curve([self.level.time], self._case.given)[0])
        return self.level.value / fitted if fitted > 0 else 1.0

    def carried(self, times: Sequence[float], doses: Sequence[DoseEvent]) -> Array:
        """The patient's median curve, scaled to pass through the level."""
        return self.ratio_to_fit * self._curve([max(time, self.level.time) for time in times], doses)

    def _curve(self, times: Sequence[float], doses: Sequence[DoseEvent]) -> Array:
        try:
            few = ThinnedPosterior(self._posterior).posterior
        except PKError:  # the levels cannot be fitted, and may be true all the same
            return typical_patient(self._posterior.fits[0]).levels(times, doses)[:, 0]
        levels = few.values(lambda draws: draws.levels(times, doses))
        return np.asarray(quantile_table(levels, few.weights, (0.5,))[0][0])

"""Levels whose place among the doses makes them doubtful."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks.finding import NOTE, STOP, WARNING, Code, Finding
from bayespk_xl.dosing.dose_history import SHORT_INFUSION_HOURS
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.dosing.thresholds import SAMPLING
from bayespk_xl.kinetics.episodes import episode_at
from bayespk_xl.kinetics.inputs import DoseEvent

_SECOND = 1 / 3600


class _Place(NamedTuple):
    """Where a level lies among the doses."""

    level: Level
    dose: DoseEvent
    """The latest before it. A steady-state dose stands for its earlier repeats."""
    inflow_ends: float
    """When the last of the infusions begun before it ends."""


def during_infusion(posterior: Posterior) -> Iterator[Finding]:
    """It is a stop if the dose would rest on it alone. A course's levels are a planned series."""
    case = posterior.case
    for level, dose, _ in _places_in(case):
        if _hours_since_end(level, dose) < -_SECOND / 2:
            recent = [each for each in case.fitted_levels if each.time > level.time - DAY]
            decides = recent == [level] and case.dosing.protocols
            severity = STOP if decides and not case.dosing.is_given_in_courses else WARNING
            yield Finding.of(
                Code.DURING_INFUSION,
                NOTE if level.confirmed else severity,
                "levels",
                [level.row],
                level=level,
            )


def sampling_times(posterior: Posterior) -> Iterator[Finding]:
    case, fit = posterior.case, posterior.fits[0]
    places = _places_in(case)
    soon_after = [
        level.row
        for level, dose, _ in places
        if 0
        <= _hours_since_end(level, dose) + _SECOND / 2
        < np.clip(dose.duration, *SAMPLING.distribution_hours)
    ]
    if soon_after:
        yield Finding.of(Code.DISTRIBUTION_PHASE, NOTE, "levels", soon_after)
    yield from _rises(fit, places)
    if not all(model.error.correlation_hours for model in case.models):
        close = [p for p in pairwise(case.fitted_levels) if p[1].time - p[0].time < SAMPLING.close_hours]
        if close:
            yield Finding.of(
                Code.CLOSE_LEVELS,
                NOTE,
                "levels",
                (level.row for pair in close for level in pair),
                hours=SAMPLING.close_hours,
            )


def _hours_since_end(level: Level, dose: DoseEvent) -> float:
    """Of a short infusion. Any other dose is long over."""
    is_short = not dose.oral and dose.duration <= SHORT_INFUSION_HOURS and dose.duration != dose.every
    return level.time - dose.time - dose.duration if is_short else math.inf


def _places_in(case: Case) -> list[_Place]:
    by_episode = groupby(case.fitted_levels, lambda level: episode_at(case.episodes, level.time))
    return [place for episode, levels in by_episode for place in _places(list(levels), episode.doses)]


def _places(levels: Sequence[Level], doses: Sequence[DoseEvent]) -> Iterator[_Place]:
    count, ends = 0, -math.inf
    for level in levels:
        while count < len(doses) and doses[count].time < level.time:
            ends = max(ends, doses[count].time + doses[count].duration)
            count += 1
        earlier = [
            dose._replace(time=dose.time - dose.every * ((dose.time - level.time) // dose.every + 1))
            for dose in (doses[count:] if not count else ())
            if dose.every
        ]
        if earlier:
            yield _Place(level, max(earlier), max(dose.time + dose.duration for dose in earlier))
        else:
            yield _Place(level, doses[count - 1], ends)


def _rises(fit: Fit, places: list[_Place]) -> Iterator[Finding]:
    for index, ((first, dose, inflow_ends), (second, next_dose, _)) in enumerate(pairwise(places)):
        rises = second.value > first.value and first.censored != ">" and second.censored != "<"
        if not rises or dose != next_dose or not inflow_ends - _SECOND / 2 <= first.time < second.time:
            continue
        if dose.oral:
            typical = fit.subject.typical(dose.time)
            absorbed = dose.time + 2 * typical.get("lag", 0) + SAMPLING.absorption_times / typical["ka"]
            if first.time < absorbed:
                continue
        error_model, values = fit.likelihood.error_model, fit.likelihood.values
        variances = np.broadcast_to(error_model.variance(values), values.shape)[index : index + 2]
        rise = error_model.difference(values[index + 1], values[index]).item() / math.sqrt(variances.sum())
        real = bool(error_model.normal_score(np.array(rise)) > SAMPLING.real_rise)
        severity = WARNING if real and not (first.confirmed or second.confirmed) else NOTE
        yield Finding.of(
            Code.RISING_LEVEL,
            severity,
            "levels",
            (second.row, first.row),
            first=first,
            second=second,
            real=real,
        )

"""A first dose that is larger than the regimen's, to make up for drug that is not yet on board."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from bayespk_xl.dosing.choice.candidates import (
    amounts,
    continuous_loads,
    duration_of,
    extended_hours,
    loads,
    within_daily_limit,
)
from bayespk_xl.dosing.choice.nomogram import first_regimens
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.regimens import DAY, is_continuous, repeated
from bayespk_xl.kinetics.inputs import Array, DoseEvent, Regimen

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice

Kind = Literal["", "loading dose", "catch-up dose"]


class FirstDoses(NamedTuple):
    doses: tuple[DoseEvent, ...]
    first: Kind = ""
    """What the first dose is, if it is not one of the regimen."""


def first_doses(choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], start: float) -> FirstDoses:
    """The doses from `start` on, with a larger first one where the protocol has one and it is needed."""
    plain = repeated(regimen, start)
    if is_continuous(regimen):
        load = _load_before_infusion(choice, regimen, past, plain)
        if load:
            return FirstDoses((load, *repeated(regimen, start + load.duration)), "loading dose")
    elif not past:
        if load := _load(choice, regimen, plain):
            return FirstDoses((load, *plain[1:]), "loading dose")
    elif larger := _catch_up(choice, regimen, past, plain):
        return FirstDoses((larger, *plain[1:]), "catch-up dose")
    return FirstDoses(plain)


def _load(choice: Choice, regimen: Regimen, plain: tuple[DoseEvent, ...]) -> DoseEvent | None:
    """Where the aim is a peak, or a hospital has replaced the protocol's first dose, that is all of it."""
    policy = choice.policy
    allowed, table = loads(policy), first_regimens(policy)
    if duration_of(policy, regimen.dose) < regimen.duration == extended_hours(policy):
        return plain[0]._replace(duration=duration_of(policy, regimen.dose))  # an extended one would be slow
    is_own = policy.practice.first_dose_per_kg and policy.protocol and policy.protocol.first_regimens
    if not allowed or (table and (not table.intervals or policy.aims_at_peak or is_own)):
        return None
    load = _nearest(choice, allowed, regimen.dose + _shortfall(choice, regimen, (), plain), plain[0])
    return (
        load
        if load.amount >= choice.policy.practice.least_change * regimen.dose
        and load.duration < regimen.interval
        else None
    )


def _load_before_infusion(
    choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], plain: tuple[DoseEvent, ...]
) -> DoseEvent | None:
    """From the protocol's range, scaled to what is missing."""
    if not choice.policy.limits.max_continuous_load_per_kg:
        return None
    missing = _share_missing(choice, regimen, past, plain[0].time) if past else 1.0
    allowed = continuous_loads(choice.policy, missing) if missing else []
    return _nearest(choice, allowed, _shortfall(choice, regimen, past, plain), plain[0]) if allowed else None


def _share_missing(choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], start: float) -> float:
    """Of an infusion's steady level. It counts as none unless the level is far under target."""
    spread, target = choice.assessor.spread, choice.policy.targets_of(regimen)[0]
    steady = least = spread("average", regimen).median
    if target.low and target.measure != "fT>MIC":
        least *= min(target.low / spread(target.measure, regimen, target.hours).median, 1)
    if not choice.thinned.is_under(
        choice.policy.practice.load_below * least, partial(Draws.levels, doses=past), start
    ):
        return 0.0
    level = choice.posterior.distribution(lambda draws: draws.levels([start], past)[0])
    return 1 - level.quantile(0.5) / steady


def _catch_up(
    choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], plain: tuple[DoseEvent, ...]
) -> DoseEvent | None:
    """For a drug that is loaded, where the next day would fall short of a daily target."""
    policy, first = choice.policy, plain[0]
    target = policy.targets_of(regimen)[0]
    if not policy.limits.max_load_per_kg or target.measure != "AUC24":
        return None
    if not choice.thinned.is_under(target.low, partial(_daily_area, regimen, past + plain), first.time):
        return None
    most = min(regimen.dose + _shortfall(choice, regimen, past, plain), policy.max_dose)
    for amount in reversed(policy.doses or amounts(policy, regimen.dose, most)):
        duration = max(duration_of(policy, amount, first.oral), first.duration)
        larger = first._replace(amount=amount, duration=duration)
        fits = (
            choice.policy.practice.least_change * regimen.dose <= amount <= most
            and duration < regimen.interval
        )
        if fits and within_daily_limit(policy, past, (larger, *plain[1:])):
            return larger
    return None


def _nearest(choice: Choice, allowed: Sequence[float], ideal: float, first: DoseEvent) -> DoseEvent:
    amount = min(allowed, key=lambda each: abs(each - ideal))
    return first._replace(amount=amount, duration=duration_of(choice.policy, amount, first.oral))


def _shortfall(
    choice: Choice, regimen: Regimen, past: tuple[DoseEvent, ...], plain: tuple[DoseEvent, ...]
) -> float:
    """The mg to add to the first dose, for the first day to have its exposure at steady state."""
    first = plain[0]
    extra = first._replace(duration=duration_of(choice.policy, first.amount, first.oral))

    def median(doses: Sequence[DoseEvent]) -> float:
        area = choice.posterior.distribution(
            lambda draws: _daily_area(regimen, doses, draws, [first.time])[0]
        )
        return area.quantile(0.5)

    as_is, with_extra = median(past + plain), median(sorted((*past, *plain, extra)))
    return extra.amount * (choice.assessor.spread("AUC24", regimen).median - as_is) / (with_extra - as_is)


def _daily_area(regimen: Regimen, doses: Sequence[DoseEvent], draws: Draws, starts: Sequence[float]) -> Array:
    """The AUC24 over the day from each start, or over the regimen's interval if that is longer."""
    hours = max(DAY, regimen.interval)
    return np.vstack([draws.exposures([start, start + hours], doses) for start in starts]) * (DAY / hours)

"""Doses that look like a slipped decimal point or the wrong unit.

A dose cannot be confirmed as a level can, so only an amount that no protocol could mean is a stop.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from statistics import median_low
from typing import NamedTuple

from bayespk_xl.dosing.checks.finding import STOP, WARNING, Code, Finding
from bayespk_xl.dosing.dose_history import SHORT_INFUSION_HOURS
from bayespk_xl.dosing.fitting.subject import Subject
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.records import Dose
from bayespk_xl.dosing.thresholds import AMOUNTS
from bayespk_xl.errors import PKError
from bayespk_xl.models.protocol import Dosing, Protocol
from bayespk_xl.models.suitability import protocol_for


class UsualRange(NamedTuple):
    """The library's limits for this patient, in mg. They span the variants of the indication."""

    least: float = 0.0
    most: float = math.inf
    """The largest dose or load."""
    daily: float = math.inf
    hourly: float = math.inf
    load: float = 0.0
    """The largest load of a drug whose loads dwarf its other doses."""


def amounts(posterior: Posterior) -> Iterator[Finding]:
    """Each dose is held against the library's range, and then against the patient's usual dose."""
    doses = [dose for dose in posterior.case.doses if dose.amount]
    limits, running = usual_range(posterior.fits[0].subject), _parts_of_infusions(doses)
    separate = [dose.amount for dose in doses if dose not in running]
    usual_dose = median_low([amount for amount in separate if amount >= limits.least] or separate or [0.0])
    rates = [dose.amount / hours for dose in doses if (hours := dose.duration or 0) > SHORT_INFUSION_HOURS]
    usual_rate = median_low(rates or [0.0])
    rows: dict[_Doubt, list[int]] = {}
    for dose in doses:
        hours = dose.duration or 0.0
        if hours > SHORT_INFUSION_HOURS:
            most = max(limits.most, limits.daily * math.ceil(hours / 24))
            doubt = _doubt(dose.amount, limits.least * min(hours / 24, 1), most, usual_rate * hours)
        elif dose in running:
            doubt = _doubt(dose.amount, 0.0, limits.most, dose.amount)
        elif dose is doses[0] and usual_dose < dose.amount <= limits.load:
            doubt = None
        else:
            doubt = _doubt(dose.amount, limits.least, limits.most, usual_dose)
        if doubt:
            rows.setdefault(doubt, []).append(dose.row)
    for (is_stop, amount, against, limit), alike in rows.items():
        values = {"amount": amount, against: limit, "ratio": amount / limit}
        yield Finding.of(Code.DOSE_AMOUNT, STOP if is_stop else WARNING, "doses", alike, **values)


class _Doubt(NamedTuple):
    is_stop: bool
    amount: float
    against: str
    limit: float


def _doubt(amount: float, least: float, most: float, usual: float) -> _Doubt | None:
    if amount > AMOUNTS.warn_above * most:
        is_stop = amount > AMOUNTS.stop_above * most or amount >= AMOUNTS.warn_off_usual * usual
        return _Doubt(is_stop, amount, "most", most)
    if amount < AMOUNTS.warn_below * least:
        return _Doubt(amount < AMOUNTS.stop_below * least, amount, "least", least)
    if (off := max(amount / usual, usual / amount)) >= AMOUNTS.warn_off_usual:
        return _Doubt(off >= AMOUNTS.stop_off_usual, amount, "usual", usual)
    return None


def usual_protocol(subject: Subject) -> Protocol | None:
    """The library's targets and limits, whatever the hospital's are."""
    try:
        named = (each.name for each in subject.case.indication.named)
        found = (protocol_for(subject.model, subject.timeline.baseline, name) for name in (*named, ""))
        return next(filter(None, found), None)
    except PKError:  # there is no age to choose them by
        return None


def usual_range(subject: Subject) -> UsualRange:
    known, protocol = subject.timeline.baseline, usual_protocol(subject)
    if protocol is None:
        return UsualRange()
    dosing = subject.case.dosing
    names = {each.name for each in dosing.indications if each.variant_of == protocol.indication != ""}
    variants = [
        each for each in dosing.protocols if each.group == protocol.group and each.indication in names
    ]
    own, *_ = ranges = [_range_of(each, known, dosing) for each in (protocol, *variants)]
    return own._replace(least=min(each.least for each in ranges), most=max(each.most for each in ranges))


def _range_of(protocol: Protocol, known: Mapping[str, float], dosing: Dosing) -> UsualRange:
    limits, weight = protocol.limits, known.get("weight", math.inf)
    daily = min(limits.max_daily, limits.max_daily_per_kg * weight)
    most = min(limits.max_dose, limits.max_dose_per_kg * weight, daily)
    load = min(limits.max_load, limits.max_load_per_kg * weight) if limits.max_load_per_kg else 0.0
    lean_weight = min(known.get("weight", 0.0), AMOUNTS.heaviest_for_smallest)
    least = max(limits.min_dose, limits.min_dose_per_kg * lean_weight, limits.dose_step)
    is_far_larger = load > 2 * most or bool(dosing.after_load_hours)
    rounded_up = load * (1 + protocol.practice.dose_tolerance)
    return UsualRange(least, max(most, load), daily, limits.max_infusion_rate, rounded_up * is_far_larger)


def _parts_of_infusions(doses: list[Dose]) -> set[Dose]:
    """Long infusions, and the pieces into which changes of rate cut them: amounts follow lengths."""
    starts = {round(dose.time, 3) for dose in doses if dose.duration}
    ends = {round(dose.time + dose.duration, 3) for dose in doses if dose.duration}
    return {
        dose
        for dose in doses
        if dose.duration
        and (
            dose.duration > SHORT_INFUSION_HOURS
            or dose.duration == dose.interval
            or round(dose.time, 3) in ends
            or round(dose.time + dose.duration, 3) in starts
        )
    }

"""The protocol's own first doses of a titrated drug, worked out for one patient."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from bayespk_xl.dosing.choice.candidates import amounts, duration_of, no_dose_fits
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.nomogram import tabled_values
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.start import Start

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice


class ProtocolOrder(NamedTuple):
    start: Start
    loads: tuple[DoseEvent, ...]
    """Those still to give."""
    regimen: Regimen
    since: float
    """When the regimen's next dose is due."""
    second: float
    """And the one after it."""
    level_at: float
    weight: float | None
    """If the doses go by it."""


def protocol_orders(choice: Choice) -> list[ProtocolOrder]:
    """One for each route, the usual first. Once doses are given, only the one that they follow."""
    policy, given = choice.policy, dose_history(choice.case).administrations
    if not (policy.protocol and policy.protocol.starts) or "weight" not in policy.covariates or policy.doses:
        return []
    known, _ = tabled_values(policy)
    by_route = {
        row.route or policy.limits.route: _with_own(policy, row)
        for row in policy.protocol.starts
        if all(each.name in known and each.holds(known[each.name]) for each in row.applies)
        if (row.route or policy.limits.route) in choice.case.models[0].routes
    }
    rows = sorted(by_route.items(), key=lambda pair: pair[0] != policy.limits.route)
    followed = [
        _order(choice, row, route == "oral", given, choice.case.now)
        for route, row in rows
        if not given or _is_followed(policy, row, route == "oral", given)
    ]
    if followed or not (begins := _after_own_load(choice, given)):
        return followed
    unloaded = [(route, row._replace(remark="")) for route, row in rows[:1] if not row.waits]
    return [_order(choice, row, route == "oral", (), begins) for route, row in unloaded]


def _after_own_load(choice: Choice, given: Sequence[DoseEvent]) -> float | None:
    """When regular doses begin, after a load that is on record and not in the protocol."""
    policy, hours = choice.policy, choice.policy.dosing.after_load_hours
    is_load = dose_history(choice.case).is_loading(given) or (
        len(given) == 1 and given[0].amount > policy.max_dose
    )
    if not (given and is_load) or choice.case.now > given[-1].time + hours:
        return None
    due = given[-1]._replace(time=given[-1].time + policy.limits.intervals[0])
    return max(
        choice.ward_times.onto_rounds([given[-1], due], policy.limits.intervals[0])[1].time, choice.case.now
    )


def _with_own(policy: EffectivePolicy, row: Start) -> Start:
    """A hospital's first dose and interval are those that follow the load."""
    practice = policy.practice
    if practice.first_dose_per_kg:
        row = row._replace(dose=practice.first_dose_per_kg * (1 if row.per_kg else policy.weight))
    return row._replace(interval=practice.first_interval or row.interval)


def _amount(policy: EffectivePolicy, row: Start, place: int) -> float:
    """Of a dose, counted from 0: the nearest that can be given, within the limits."""
    is_load, limits = place < len(row.waits), policy.limits
    wanted = (row.load if is_load else row.dose) * (policy.weight if row.per_kg else 1)
    most = min(policy.max_dose, policy.max_daily * max(row.interval / DAY, 1 / math.ceil(DAY / row.interval)))
    if is_load:
        most = max(most, min(limits.max_load, policy.mg(limits.max_load_per_kg)))
    if not (allowed := amounts(policy, 0, most)):
        raise no_dose_fits()
    return min(allowed, key=lambda each: (round(abs(each - wanted), 6), -each))


def _is_followed(policy: EffectivePolicy, row: Start, oral: bool, given: Sequence[DoseEvent]) -> bool:
    """Whether the record begins with the protocol's doses at its times, and none is overdue.

    Failing kidneys end that once the load is given.
    """
    case, practice = policy.case, policy.practice
    if given[0].every or case.patient.all_doses is False or dose_history(case).held:
        return False
    if len(given) >= len(row.waits) and policy.safety.cleared_by_kidneys and kidney_injury(case):
        return False
    slack = [row.wait(place) * (practice.trough_window if place else 1 / 2) for place in range(len(given))]
    return (
        all(dose.oral == oral for dose in given)
        and all(
            abs(math.log(dose.amount / _amount(policy, row, place))) <= math.log(practice.far_above)
            for place, dose in enumerate(given)
        )
        and all(abs(b.time - a.time - row.wait(n)) <= slack[n] for n, (a, b) in enumerate(pairwise(given)))
        and case.now <= given[-1].time + row.wait(len(given) - 1) + practice.on_time_hours
    )


def _order(
    choice: Choice, row: Start, oral: bool, given: Sequence[DoseEvent], begins: float
) -> ProtocolOrder:
    """An amount that has been given stays, for the rest of its stage."""
    policy, count, loads = choice.policy, len(given), len(row.waits)

    def dose(place: int, time: float) -> DoseEvent:
        is_begun = given and ((count <= loads) == (place < loads) or row.load == row.dose)
        amount = min(given[-1].amount, policy.max_dose if place >= loads else math.inf) if is_begun else 0
        amount = amount or _amount(policy, row, place)
        return DoseEvent(time, amount, duration_of(policy, amount, oral), oral)

    times = [*(each.time for each in given)] or [begins]
    while len(times) <= max(loads, count) or times[-1] < times[0] + row.level_hours - row.interval / 4:
        wait = row.wait(len(times) - 1)
        pair = [dose(0, times[-1]), dose(0, times[-1] + wait)]
        due = choice.ward_times.onto_rounds(pair, wait)[1].time if oral and not times[1:] else pair[1].time
        times.append(choice.ward_times.nearest_hour(due))
    first = dose(max(loads, count), times[max(loads, count)])
    level_at = times[-1]
    if row.interval < DAY and not choice.ward_times.is_morning(level_at):
        level_at += row.interval
    return ProtocolOrder(
        row,
        tuple(dose(place, times[place]) for place in range(count, loads)),
        Regimen(first.amount, row.interval, first.duration, oral),
        first.time,
        next((time for time in times if time > first.time), first.time + row.interval),
        level_at,
        policy.weight if row.per_kg else None,
    )

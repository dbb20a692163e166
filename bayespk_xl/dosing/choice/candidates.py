"""The regimens and loading doses that the limits allow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from bayespk_xl.dosing.case import administration_problem
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy, Origin
from bayespk_xl.dosing.choice.measurable import measurable_steps, tablets
from bayespk_xl.dosing.quantities import regimen as checked
from bayespk_xl.dosing.regimens import DAY, continuous_infusion, daily, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen

MAX_REGIMENS = 2_000
_FINEST = 1.02
"""Doses closer together than this ratio are not worth telling apart."""
_ROUNDING = 1 + 1e-9


class Limit(NamedTuple):
    """One that a regimen breaks or is held back by, with what it comes to for this patient."""

    name: str
    value: float = 0.0


def no_dose_fits() -> PKError:
    return PKError("no dose fits them all. Check the dose step, the least and the greatest dose.", "limits")


def candidates(policy: EffectivePolicy) -> list[Regimen]:
    limits, present = policy.limits, policy.present
    oral = limits.route == "oral"
    if problem := administration_problem(policy.case.models, limits.route, 0.0):
        raise PKError(f"limits, route: {problem}")
    regimens = []
    if limits.intervals:
        most = min(policy.max_dose, policy.max_daily * max(limits.intervals[-1] / DAY, 1))
        doses = policy.doses or amounts(policy, policy.min_dose, most)
        if present and policy.aims_at_peak and not broken_limits(policy, present):
            doses = sorted({*doses, present.dose})  # to be given at another interval
        timed = [(d, duration_of(policy, d, oral)) for d in doses if policy.min_dose <= d * _ROUNDING]
        if (extended := extended_hours(policy)) and is_under_the_mic(policy) and not oral:
            timed += [(dose, extended) for dose, hours in timed if hours < extended]
        latest = max(target.hours or 0 for target in policy.targets)
        for interval in limits.intervals:
            cap = min(policy.max_dose, policy.max_daily / _in_a_day(interval)) * _ROUNDING
            regimens += [
                Regimen(dose, interval, hours, oral)
                for dose, hours in dict.fromkeys([*timed, *_at_the_cap(policy, cap / _ROUNDING)])
                if dose <= cap and hours < interval >= latest
            ]
    if limits.continuous and not oral and policy.continuous_targets and (regimens or not limits.intervals):
        most = min(policy.max_daily, limits.max_infusion_rate * DAY)
        if policy.max_daily == math.inf:
            most = min(most, max(map(daily, regimens), default=policy.max_dose))
        regimens += [continuous_infusion(amount) for amount in amounts(policy, policy.min_dose, most)]
    if present and present not in regimens and present.oral == oral and not broken_limits(policy, present):
        kind = (*present[:2], is_continuous(present))
        regimens = [each for each in regimens if (*each[:2], is_continuous(each)) != kind] + [present]
    if not regimens:
        raise no_dose_fits()
    if len(regimens) > MAX_REGIMENS:
        raise PKError(
            f"they allow more than {MAX_REGIMENS:,} regimens. List fewer doses or intervals.", "limits"
        )
    return regimens


def _at_the_cap(policy: EffectivePolicy, cap: float) -> list[tuple[float, float]]:
    """Doses that go up by weight may step over the largest that can be given."""
    if policy.doses or not policy.limits.dose_step_per_kg or not policy.min_dose <= cap < math.inf:
        return []
    dose = nearest_measurable(policy, cap, policy.min_dose, cap)
    oral = policy.limits.route == "oral"
    return [(each, duration_of(policy, each, oral)) for each in amounts(policy, dose, dose)]


def extended_hours(policy: EffectivePolicy) -> float:
    """The length of an extended infusion. 0 if the protocol has none, or the hospital sets the time."""
    is_own = policy.settings.get("infusion_hours", (0, None))[1] == Origin.OWN
    return 0.0 if is_own else policy.practice.extended_infusion_hours


def is_under_the_mic(policy: EffectivePolicy) -> bool:
    return any(level.value <= policy.mic for level in policy.case.fitted_levels[-1:])


def amounts(policy: EffectivePolicy, least: float, most: float) -> list[float]:
    """Multiples of the dose step in a range."""
    if most == math.inf:
        raise PKError("nothing caps the dose. Enter a max dose or a max daily dose.", "limits")
    step = policy.limits.dose_step
    stride = max(policy.mg(policy.limits.dose_step_per_kg) / step, 1)
    first, last = max(math.ceil(least / step / _ROUNDING), 1), math.floor(most / step * _ROUNDING)
    counts, index = set(), max(math.floor(first / stride), 1)
    while index * stride < last + stride / 2:
        counts.add(min(max(round(index * stride), first), last))
        index = max(index + 1, math.floor(index * _FINEST))
    found = {
        nearest_measurable(policy, count * step, first * step, last * step)
        for count in counts
        if first <= last
    }
    strengths = policy.limits.strengths if policy.limits.route == "oral" else ()
    is_own = (
        policy.settings["dose_step"][1] == Origin.OWN
        and policy.settings.get("strengths", (0, 0))[1] != Origin.OWN
    )
    return sorted(dose for dose in found if dose and (is_own or not strengths or tablets(dose, strengths)))


def nearest_measurable(policy: EffectivePolicy, dose: float, least: float, most: float) -> float:
    """The nearest round amount in a range. A step of one's own is kept as it stands."""
    steps = [policy.limits.dose_step]
    if policy.protocol and policy.settings["dose_step"][1] != Origin.OWN:
        steps = measurable_steps(dose, steps[0], policy.practice.dose_precision)
    for step in steps:
        lowest, highest = math.ceil(least / step / _ROUNDING), math.floor(most / step * _ROUNDING)
        if lowest <= highest:
            return round(float(min(max(round(dose / step), lowest), highest) * step), 9)
    return round(float(dose), 9)


def loads(policy: EffectivePolicy) -> list[float]:
    """Before intermittent doses."""
    return _loads(policy, policy.limits.min_load_per_kg, policy.limits.max_load_per_kg)


def continuous_loads(policy: EffectivePolicy, share: float) -> list[float]:
    """Before an infusion, where a share of the full load is needed."""
    limits = policy.limits
    return _loads(
        policy, share * limits.min_continuous_load_per_kg, share * limits.max_continuous_load_per_kg
    )


def _loads(policy: EffectivePolicy, least_per_kg: float, most_per_kg: float) -> list[float]:
    """Where the cap or the step leaves nothing in the range, the largest dose below it."""
    most = min(policy.mg(most_per_kg), policy.limits.max_load)
    return amounts(policy, policy.mg(least_per_kg), most) or amounts(policy, 0, most)[-1:]


def duration_of(policy: EffectivePolicy, dose: float, oral: bool = False) -> float:
    """The usual length of an infusion, or as many half hours as keep it within the greatest rate."""
    if oral:
        return 0.0
    needed = dose / policy.limits.max_infusion_rate / _ROUNDING
    usual = policy.limits.infusion_hours
    return float(usual) if needed <= usual else math.ceil(2 * needed) / 2


def broken_caps(policy: EffectivePolicy, regimen: Regimen) -> list[Limit]:
    """The limits on how much and how fast."""
    (dose, interval, duration, oral), fastest = regimen, policy.limits.max_infusion_rate
    in_a_day = daily(regimen) if is_continuous(regimen) else dose * _in_a_day(interval)
    broken = {
        Limit("max_dose", policy.max_dose): not is_continuous(regimen) and dose > policy.max_dose * _ROUNDING,
        Limit("max_daily", policy.max_daily): in_a_day > policy.max_daily * _ROUNDING,
        Limit("max_infusion_rate", fastest): not oral and dose / fastest > duration * _ROUNDING,
    }
    return list(compress(broken, broken.values()))


def broken_limits(policy: EffectivePolicy, regimen: Regimen) -> list[Limit]:
    limits, (dose, interval, duration, oral), infused = policy.limits, regimen, is_continuous(regimen)
    is_listed = bool(policy.doses) and not infused
    is_off_step = abs(math.remainder(dose / limits.dose_step, 1)) > 1e-6
    broken = {
        Limit("infusion_hours", limits.infusion_hours): not oral and duration < limits.infusion_hours,
        Limit("min_dose", policy.min_dose): dose * _ROUNDING < policy.min_dose,
        Limit("doses"): is_listed and dose not in policy.doses,
        Limit("dose_step", limits.dose_step): not is_listed and is_off_step,
        Limit("continuous"): infused and not (limits.continuous and policy.continuous_targets),
        Limit("intervals"): not infused and interval not in limits.intervals,
    }
    return [*broken_caps(policy, regimen), *compress(broken, broken.values())]


def typed_regimen(
    policy: EffectivePolicy,
    dose: float | None,
    interval: float | None,
    duration: float | None,
    route: str | None,
) -> Regimen | None:
    """What the user typed, completed from the limits. None if the dose and interval are blank."""
    if not (dose or interval):
        return None
    if not (dose and interval):
        raise PKError(f"{'interval' if dose else 'dose'} is blank. Enter both the dose and the interval.")
    oral = (route or ("iv" if duration else policy.limits.route)) == "oral"
    if not oral and not duration:  # some hosts pass a blank as 0, so a bolus needs limits that allow one
        present = policy.present
        duration = duration_of(policy, dose)
        if present and present[:2] == (dose, interval) and not present.oral:
            duration = max(duration, present.duration)
    regimen = checked(policy.case, dose, interval, duration, "oral" if oral else "iv")
    if regimen.duration > regimen.interval:
        raise PKError(f"duration: {regimen.duration:g} h is longer than the interval. Check both.")
    if interval < 1:
        raise PKError(f"interval: {interval:g} h is too short for a regimen. Enter it in hours.")
    return continuous_infusion(daily(regimen)) if is_continuous(regimen) else regimen


def within_daily_limit(
    policy: EffectivePolicy, past: Sequence[DoseEvent], coming: Sequence[DoseEvent]
) -> bool:
    """Whether the change adds too much to any 24 h. A loading dose counts as an ordinary one."""
    usual = coming[-1]
    if len(coming) < 2 or usual.duration >= DAY or policy.max_daily == math.inf:
        return True
    most = max(policy.max_daily, usual.amount * math.ceil(DAY / (usual.time - coming[-2].time)))
    doses = [past[0]._replace(amount=min(past[0].amount, usual.amount)), *past[1:]][-50:] + list(coming)

    def since(dose: DoseEvent, time: float) -> float:
        inside = dose.time + dose.duration - time
        return min(max(inside / dose.duration, 0), 1) if dose.duration > DAY / 4 else float(dose.time > time)

    return all(
        sum(dose.amount * since(dose, last.time - DAY + 1e-6) for dose in doses if dose.time <= last.time)
        <= most * (1 + 1e-9)
        for last in coming
    )


def _in_a_day(interval: float) -> int:
    """The most doses that start within 24 h."""
    return math.ceil(DAY / interval / _ROUNDING)

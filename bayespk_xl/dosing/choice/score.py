"""The order of regimens: by one score, and then a rule for keeping the present one.

The score is the chance of meeting every target, less a share for the chance of excess and for each thing that
makes a regimen harder to give. Those shares multiply, and the chance is log-concave in the dose, so that a
patient who clears less is never ranked towards more drug.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.targets import COURSE
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous

LEADERS = 3

_LARGE_DOSE = 0.75
_ROUGHNESS = 0.04
"""Times its square root, how far a chance counted on a thinned sample may be off."""


def best_first(options: Sequence[Option], policy: EffectivePolicy, present: Option | None) -> list[Option]:
    """`present` is the patient's regimen, whether or not it is among the options."""
    ranked = sorted(
        options, key=lambda option: (_tier(option, present, policy), -score(option, policy), option)
    )
    practice = policy.practice
    first, kept = ranked[0], next((option for option in ranked if _is_unchanged(option, policy)), None)
    if kept and _tier(kept, present, policy) == _tier(first, present, policy):
        is_nearly_as_good = kept.within > first.within - min(practice.clear_gain, first.within / 10)
        is_as_safe = kept.within >= practice.no_chance and kept.above <= first.above + practice.clear_risk
        will_do = is_near_enough(kept, policy) and kept.within > first.within - practice.fair_chance
        if (is_nearly_as_good and is_as_safe) or will_do:
            ranked.insert(0, ranked.pop(ranked.index(kept)))
    return ranked


def is_near_enough(option: Option, policy: EffectivePolicy) -> bool:
    """Whether levels put the best estimate clearly inside the target. A change would then chase noise."""
    is_near = max(option.below, option.above) < policy.practice.tolerated_miss
    return is_near and _is_measured(policy) and not kidney_injury(policy.case)


def _is_measured(policy: EffectivePolicy) -> bool:
    return bool(policy.case.fitted_levels)


def _is_unchanged(option: Option, policy: EffectivePolicy) -> bool:
    """A course is begun by its first dose, and so is a regimen whose interval a level sets."""
    is_begun = policy.targets[0].measure == COURSE or (policy.protocol and policy.protocol.interval_nomogram)
    if policy.present or not is_begun:
        return option.regimen == policy.present
    return any(dose.amount == option.regimen.dose for dose in dose_history(policy.case).course[-1:])


def score(option: Option, policy: EffectivePolicy) -> float:
    """With next to no chance, the distance of the medians from the targets decides."""
    practice = policy.practice
    regimen, present, interval = option.regimen, policy.present, option.regimen.interval
    nearness = math.log(practice.no_chance) - 5 * _miss(option, policy)
    value = max(math.log(option.within) if option.within else -math.inf, nearness)
    if not _is_even_handed(policy):
        value += practice.aversion_to_excess * math.log(1.01 - option.above)
    if policy.targets_of(regimen)[0].high == math.inf:
        value -= practice.aversion_to_drug * math.log(daily(regimen))
    return value - (
        practice.cost_of_each_dose * max(DAY / interval, 1)
        + practice.cost_of_frequent_doses * (interval < DAY / 2)
        + practice.cost_of_shifting_times * bool(DAY % interval and interval % DAY)
        + practice.cost_of_new_interval * bool(present and interval != present.interval)
        + practice.cost_of_large_dose
        * (regimen.dose > _LARGE_DOSE * policy.max_dose and not is_continuous(regimen))
    )


def _is_even_handed(policy: EffectivePolicy) -> bool:
    """Until the first level, too little AUC is as bad as too much, which takes days to harm.

    Not in intensive care, where forecasts run low. So it is too after a level under the floor for troughs.
    """
    is_even = "intensive care" not in policy.case.patient.settings
    if _is_measured(policy):
        is_even = policy.case.fitted_levels[-1].value < policy.trough_range[0]
    return is_even and policy.targets[0].measure == "AUC24"


def _miss(option: Option, policy: EffectivePolicy) -> float:
    """Where a level will set the interval, the first dose goes by its peak alone."""
    if _is_measured(policy) or not (policy.protocol and policy.protocol.interval_nomogram):
        return option.miss
    aim = policy.targets[0]
    return max(math.log(aim.low / option.aim), math.log(option.aim / aim.high), 0)


def contenders(rough: Sequence[Option], policy: EffectivePolicy, present: Option | None) -> list[Option]:
    """Of options in order of their rough chances, those that the exact ones could put first."""
    peers = [option for option in rough if _tier(option, present, policy) == _tier(rough[0], present, policy)]
    floor = max(score(option, policy) for option in peers) - _ROUGHNESS / math.sqrt(max(rough[0].within, 0.1))
    close = {option for option in peers if option.regimen == policy.present or score(option, policy) >= floor}
    return [option for place, option in enumerate(rough) if place < LEADERS or option in close]


def _tier(option: Option, present: Option | None, policy: EffectivePolicy) -> tuple[bool, ...]:
    """Whatever their scores, these go after the others.

    Starting or stopping a pump is the ward's choice. With saturable elimination an excess has no bound. Where
    the aim is a floor and the present regimen gives no excess, less drug is not the way to reach it. After a
    level, no dose is changed to one whose best estimate is at the edge of the target or beyond.
    """
    regimen = option.regimen
    is_floor = policy.targets_of(regimen)[0].high == math.inf
    return (
        is_continuous(regimen) != policy.on_infusion,
        policy.saturable and option.is_excessive,
        _is_measured(policy) and max(option.below, option.above) > policy.practice.edge_chance,
        bool(
            is_floor
            and present
            and present.above < policy.practice.clear_risk
            and daily(regimen) < daily(present.regimen)
        ),
    )

"""A ward changes a dose by a step and measures again: a level can mislead, and a deep cut risks the illness.

A change goes beyond the protocol's usual step only as far as the first dose that would probably do.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from bayespk_xl.dosing.choice.attainment import Option, TargetAttainment
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.regimens import daily, is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.indication import stated
from bayespk_xl.models.protocol import Interaction

_ROUNDING = 1e-9


def by_steps(assessor: TargetAttainment, options: list[Option], present: Regimen) -> list[Option]:
    """An interacting drug may be offset in one step. A low trough allows the largest safe rise."""
    policy, now = assessor.policy, daily(present)
    practice = policy.practice
    factor = math.prod(e.exposure for e in policy.dosing.interactions if policy.covariates.get(e.flag))
    if _is_held(policy):
        least = (1 - practice.max_cut_after_hold) * now
    else:
        least = max((1 - practice.max_cut) * now, now - practice.usual_daily_cut)
    least, most = min(least, now / factor), max(practice.usual_rise * now, now / factor)
    alike = [each for each in options if is_continuous(each.regimen) == is_continuous(present)]
    bearable = _in_proportion(assessor) if least and not policy.saturable else math.inf

    def is_low_enough(option: Option) -> bool:
        is_likely = not option.is_excessive and daily(option.regimen) <= bearable
        return is_likely or is_measured_cut(assessor, option)

    cut = _reach(alike, now, -1, now - least, is_low_enough)
    rise = _reach(alike, now, 1, most - now, lambda each: each.below <= 0.5)
    cut = min(cut, _reach(alike, now, -1, _largest_cut(policy, now), lambda _: True))
    latest = LatestLevel(assessor.posterior, practice.trough_window)
    if latest.is_trough and latest.is_below(policy.trough_range[0]):
        rise = math.inf
    return [each for each in options if -cut - _ROUNDING <= daily(each.regimen) - now <= rise + _ROUNDING]


def is_measured_cut(assessor: TargetAttainment, option: Option) -> bool:
    """Whether a cut answers a high trough in proportion. Only a model that is sure overrules that."""
    policy = assessor.policy
    if policy.targets[0].measure != "trough" or policy.practice.max_cut == 1 or not policy.case.fitted_levels:
        return False
    is_enough = daily(option.regimen) <= _in_proportion(assessor) < math.inf
    return is_enough and option.above < policy.practice.sure_chance


def is_largest_cut(policy: EffectivePolicy, regimen: Regimen) -> bool:
    """Whether one more dose step would take more than a change may."""
    less = regimen._replace(dose=regimen.dose - policy.limits.dose_step)
    now = daily(policy.present or regimen)
    return 0 < now - daily(regimen) <= _largest_cut(policy, now) < now - daily(less)


def has_toxic_signs(policy: EffectivePolicy) -> bool:
    """Whether the indication names any, and the latest level is over the ceiling."""
    levels = policy.case.fitted_levels[-1:]
    is_high = any(each.value > policy.trough_range[1] and each.censored != "<" for each in levels)
    return is_high and bool(stated(policy.case.indication_text, policy.dosing.toxic_signs))


def _largest_cut(policy: EffectivePolicy, now: float) -> float:
    """In mg a day, enough or not."""
    practice, toxic = policy.practice, policy.dosing.toxic_level or policy.hold_levels[0]
    is_shown = has_toxic_signs(policy)
    levels = [each.value for each in policy.case.fitted_levels[-1:] if each.value > toxic or is_shown]
    return max([practice.max_daily_cut, *(now * max(practice.max_cut, 1 - toxic / each) for each in levels)])


def _in_proportion(assessor: TargetAttainment) -> float:
    """The daily dose that would bring a high trough to its ceiling, and offset a new interaction, by hand."""
    policy = assessor.policy
    latest, ceiling = LatestLevel(assessor.posterior, policy.practice.trough_window), policy.trough_range[1]
    factor = max(new_exposure(assessor.posterior, policy) * (1 - policy.practice.dose_tolerance), 1)
    if not (latest.regimen and latest.is_trough and (latest.is_above(ceiling) or factor > 1)):
        return math.inf
    return daily(latest.regimen) * min(ceiling / latest.level.value, 1) / factor


def new_interactions(posterior: Posterior, policy: EffectivePolicy) -> dict[Interaction, float]:
    """Drugs whose effect the latest level cannot yet show: 1 if it has begun, and -1 if it has ceased."""
    if not (levels := posterior.case.fitted_levels):
        return {}
    then = posterior.fits[0].subject.timeline.at(levels[-1].time - policy.practice.recheck_hours)
    return {
        each: change
        for each in policy.dosing.interactions
        if (change := policy.covariates.get(each.flag, 0) - then.get(each.flag, 0))
    }


def new_exposure(posterior: Posterior, policy: EffectivePolicy) -> float:
    """What those drugs multiply the exposure by."""
    return math.prod(each.exposure**change for each, change in new_interactions(posterior, policy).items())


def _reach(
    options: Sequence[Option], now: float, way: int, usual: float, will_do: Callable[[Option], bool]
) -> float:
    """How far the daily dose may move one way, in mg. The smallest change is always within reach."""
    moves = (way * (daily(each.regimen) - now) for each in options if will_do(each))
    return max(usual, min((move for move in moves if move > _ROUNDING), default=math.inf))


def _is_held(policy: EffectivePolicy) -> bool:
    """Whether the latest level, or any since the last dose, is above the hold level."""
    levels, last = policy.case.fitted_levels, policy.case.given[-1].time
    return any(
        each.value > policy.hold_levels[0] for each in levels if each.time > last or each == levels[-1]
    )

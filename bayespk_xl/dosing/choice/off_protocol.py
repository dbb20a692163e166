"""Which protocol a patient is on, and signs that the doses are another's."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.nomogram import nomogram, regimen_begun
from bayespk_xl.dosing.choice.policy import Policy
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, daily, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.models.indication import USUAL_PROTOCOL, spelled, with_variants


def policy_for(case: Case, own: Policy, covariates: Mapping[str, float]) -> EffectivePolicy:
    policy = _by_indication(case, own, covariates)
    with suppress(PKError):  # whatever needs the targets or limits will say what is wrong with them
        if not policy.present and (begun := regimen_begun(policy)):
            return replace(policy, present=begun)
    return policy


def _by_indication(case: Case, own: Policy, covariates: Mapping[str, float]) -> EffectivePolicy:
    """That of the indication which the text names, or of its variant if only that fits the doses."""
    policy = EffectivePolicy(case, own, covariates, dose_history(case).present)
    named, known = case.indication.named, policy.dosing.indications
    if len(named) != 1:
        return replace(policy, indication=known[0]) if known else policy
    first, *variants = (replace(policy, indication=each) for each in with_variants(named[0], known))
    if variants and not case.indication.converts and not _fits(first):
        return next(filter(_fits, variants), first)
    return first


def fitting_indications(policy: EffectivePolicy) -> list[str]:
    """The others whose protocols the doses on record could be of."""
    others = (each for each in policy.dosing.indications if each != policy.indication)
    return [each.name for each in others if _fits(replace(policy, indication=each))]


def is_far_above(policy: EffectivePolicy) -> bool:
    """Whether the last dose, or the present regimen's day, is far above both the library's and one's own."""
    return _applies(policy) and _is_far_above(policy)


def other_indication(policy: EffectivePolicy) -> list[str]:
    """What the text names, if that is several protocols or one that is lacking, and no row supplies it."""
    said = policy.case.indication
    if not _applies(policy) or policy.has_own_protocol:
        return []
    if said.named[1:] or policy.lacks_protocol:
        return [each.name for each in said.named]
    return [said.unknown] * bool(said.unknown)


def is_other_regimen(policy: EffectivePolicy) -> bool:
    """Whether the present regimen's timing, or the dose that it began with, is not this protocol's."""
    return _applies(policy) and _is_other_regimen(policy)


def _fits(policy: EffectivePolicy) -> bool:
    with suppress(PKError):  # the limits may need something that is not entered
        return bool(policy.protocol) and not (
            policy.lacks_protocol or _is_far_above(policy) or _is_other_regimen(policy)
        )
    return False


def _is_far_above(policy: EffectivePolicy) -> bool:
    doses, present = dose_history(policy.case).administrations, policy.present
    if not doses:
        return False

    def exceeds(limits: EffectivePolicy) -> bool:
        load = min(limits.limits.max_load, limits.mg(limits.limits.max_load_per_kg))
        is_regimen = present is not None and _is_established(policy)
        largest = limits.max_dose if is_regimen else max(limits.max_dose, load)
        if not policy.on_infusion and doses[-1].amount > policy.practice.far_above * largest:
            return True
        return (
            present is not None
            and is_regimen
            and daily(present) > policy.practice.far_above * limits.max_daily
        )

    return exceeds(policy) and exceeds(replace(policy, own=Policy()))


def _is_other_regimen(policy: EffectivePolicy) -> bool:
    present, practice = policy.present, policy.practice
    if not (present and policy.protocol and _is_established(policy)) or is_continuous(present):
        return False
    intervals = (*policy.limits.intervals, *policy.protocol.limits.intervals)
    if present.interval * practice.far_interval <= min(intervals):
        return True
    if present.oral and present.interval >= practice.far_interval * max(intervals):
        return True  # a prolonged-release product
    first = None if policy.has_own_protocol else nomogram(policy)
    if not (first and first.clearance and policy.safety.waits_for_levels):
        return False
    doses = dose_history(policy.case).administrations
    days = [round((later.time - earlier.time) / DAY) for earlier, later in pairwise(doses)]
    is_on_set_days = present.interval == THRICE_WEEKLY or set(days[-3:]) == {2, 3}
    if is_on_set_days != (THRICE_WEEKLY in intervals):
        return True
    if min(intervals) not in first.intervals or any(dose.amount != present.dose for dose in doses):
        return False
    is_spaced_out = min((present.interval, *(DAY * each for each in days))) >= practice.far_interval * max(
        first.intervals
    )
    is_small = present.dose < practice.far_below * min(row.mg[0] for row in first.rows)
    # A small dose points to a protocol with smaller ones. Under the least of them, it is an underdose.
    others = (
        row
        for each in policy.dosing.protocols
        if each.group == policy.protocol.group
        for row in each.first_regimens
    )
    least = min((policy.mg(row.per_kg[0]) for row in others if row.per_kg), default=0)
    is_least = (
        policy.indication in policy.case.indication.named and min(row.mg[0] for row in first.rows) <= least
    )
    return is_spaced_out or (is_small and not is_least)


def _applies(policy: EffectivePolicy) -> bool:
    """Not once the text says that the patient is to be brought onto this protocol, if that can be done."""
    if policy.indication and policy.indication.is_product:
        return policy.protocol is not None
    said = policy.case.indication
    is_asked = USUAL_PROTOCOL in spelled(policy.case.indication_text) or (
        said.converts and len(said.named) == 1 and not policy.lacks_protocol
    )
    return policy.protocol is not None and not is_asked


def _is_established(policy: EffectivePolicy) -> bool:
    """Whether the present regimen is more than the wait between a load and the next dose."""
    amounts = [dose.amount for dose in dose_history(policy.case).administrations[-2:]]
    is_typed = any(row.interval for row in policy.case.doses if row.amount in amounts[-1:])
    return is_typed or policy.on_infusion or (len(amounts) == 2 and amounts[0] == amounts[1])

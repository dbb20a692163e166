"""What must be said beside a ranking or a plan."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import POINTS, Spread
from bayespk_xl.dosing.choice.candidates import Limit, broken_limits
from bayespk_xl.dosing.choice.effective_policy import Origin
from bayespk_xl.dosing.choice.nomogram import Nomogram, first_regimens, is_clearance_under
from bayespk_xl.dosing.choice.protocol_remarks import on_interactions, on_pregnancy, on_protocol
from bayespk_xl.dosing.choice.ranking import Choice
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.dose_history import LATE_HOURS, dose_history
from bayespk_xl.dosing.kidney_function import KidneyInjury, kidney_injury, results_of
from bayespk_xl.dosing.posterior import posterior
from bayespk_xl.dosing.records import Measurement
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.covariates import COVARIATES

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.recommendation import Recommendation


def on_recommendation(advised: Recommendation) -> Iterator[Reason]:
    choice, case = advised.choice, advised.case
    yield from on_pregnancy(choice.policy)
    if advised.withheld:
        yield from choice.strategy.remarks()
        if advised.on_dialysis and advised.on_dialysis.bound_by:
            yield reason(Code.BOUND_BY, rules=advised.on_dialysis.bound_by)
        if advised.on_dialysis and (planned := dose_history(case).to_come):
            yield reason(Code.PLANNED_DOSES, overdue=None, agree=False, surplus=planned[0], is_undecided=True)
        if choice.unranked and (injury := kidney_injury(case)):
            yield reason(Code.KIDNEY_INJURY, injury=injury)
    else:
        yield from on_protocol(advised)
        yield from _on_doses(advised)
    if choice.policy.dosing.interactions:
        yield from on_interactions(advised)
    if advised.typed and not choice.strategy.never_doses():
        decided, later = case.patient.decided_at, advised.later_result
        yield reason(
            Code.TYPED_REGIMEN, regimen=advised.typed, decided=decided, later=later, rules=advised.broken
        )
    if (mic := choice.policy.covariates.get("mic", 0)) >= choice.policy.dosing.review_mic:
        yield reason(
            Code.HIGH_MIC, mic=mic, is_in_target=any("MIC" in t.measure for t in choice.policy.targets)
        )


def on_ranking(choice: Choice) -> Iterator[Reason]:
    """That no regimen has a fair chance, what set the first interval, and what would do better."""
    if choice.strategy.awaited():
        return
    best, practice = choice.best, choice.policy.practice
    table = first_regimens(choice.policy)
    is_standard = bool(table and table.has(best.regimen, practice.dose_tolerance))
    is_settled = choice.prescribed or choice.is_standard(best) or (is_standard and best.below > best.above)
    if best.within < practice.fair_chance and not (choice.bound_by or is_settled):
        yield reason(
            Code.POOR_CHANCE,
            chance=best.within if best.within >= practice.no_chance else None,
            is_uncertain=min(best.below, best.above) > practice.fair_chance,
            but_for_excess=any(o.is_excessive and o.within >= practice.fair_chance for o in choice.screened),
        )
    if table and (is_standard or best.regimen != choice.policy.present):
        code = (
            Code.FIRST_INTERVAL
            if table.clearance and choice.policy.safety.waits_for_levels
            else Code.FIRST_REGIMEN
        )
        yield reason(code, table=table, is_followed=is_standard, cap=_cap(choice, table))
    elif better := _better_infusion(choice):
        yield better
    elif best.within <= 0.5 and not (choice.bound_by or choice.prescribed):
        yield from _binding_limit(choice)


def _cap(choice: Choice, table: Nomogram) -> Limit | None:
    """The limit that keeps a first dose well under the table's for that weight."""
    policy, regimen = choice.policy, choice.best.regimen
    least = min(policy.mg(row.per_kg[0]) if row.per_kg else 0 for row in table.rows)
    near, most = 1 - policy.practice.dose_tolerance, max(row.mg[1] for row in table.rows)
    if regimen.dose >= near * least:
        return None
    if daily(regimen) >= near * policy.max_daily:
        return Limit("max_daily", policy.max_daily)
    return Limit("max_dose", most) if regimen.dose >= near * most else None


def _better_infusion(choice: Choice) -> Reason | None:
    infusion = next((option.regimen for option in choice.screened if is_continuous(option.regimen)), None)
    if not infusion or is_continuous(choice.best.regimen) or choice.broken[infusion]:
        return None
    if choice.best.below <= 0.5 or choice.prescribed:
        return None
    chance, policy = choice.assess(infusion).within, choice.policy
    if is_by_mic := policy.targets[0].measure == "fT>MIC":  # compared on the same aim
        model = choice.case.models[0]
        least = policy.mic * model.level_scale / model.unbound_fraction
        chance = choice.assessor.distribution("average", infusion).probability(least)
    is_better = chance >= choice.best.within + 2 * choice.policy.practice.clear_gain
    values = {"chance": chance, "bag_hours": policy.practice.bag_hours, "is_by_mic": is_by_mic}
    return reason(Code.INFUSION_GAIN, regimen=infusion, **values) if is_better else None


def needs_early_level(choice: Choice) -> bool:
    """Whether the first interval may be too short for this patient."""
    policy, table = choice.policy, first_regimens(choice.policy)
    if not (policy.safety.level_first and policy.safety.waits_for_levels):
        return False
    if not table:
        is_poor = is_clearance_under(policy, policy.practice.poor_clearance)
        return is_poor and not (choice.case.fitted_levels or is_continuous(choice.leader.regimen))
    if not table.intervals or not table.has(choice.leader.regimen, policy.practice.dose_tolerance):
        return choice.leader.regimen != policy.present or not table.intervals
    ceilings = (each.high for each in policy.targets if each.measure == "trough" and not each.low)
    return choice.leader.regimen.interval >= DAY and any(
        choice.assessor.distribution("trough", choice.leader.regimen).probability(ceiling)
        > policy.practice.much_excess
        for ceiling in ceilings
    )


def is_unmeasured_in_intensive_care(choice: Choice) -> bool:
    """Whether the dose rests on a forecast that real patients have shown to be unreliable."""
    case = choice.case
    is_doubted = "intensive care" in case.patient.settings and choice.policy.dosing.intensive_care_caution
    return bool(is_doubted and not case.fitted_levels)


def _on_doses(advised: Recommendation) -> Iterator[Reason]:
    choice, option, transition = advised.choice, advised.option, advised.transition
    if limits := broken_limits(choice.policy, option.regimen):
        yield reason(Code.BREAKS_LIMITS, limits=limits)
    if choice.policy.is_ranked_on_dialysis:
        yield reason(Code.ON_CRRT, waits=choice.policy.safety.waits_for_levels)
    if transition.bound_by:
        yield reason(Code.BOUND_BY, rules=transition.bound_by)
    if is_unmeasured_in_intensive_care(choice):
        caution = choice.policy.dosing.intensive_care_caution
        yield reason(Code.INTENSIVE_CARE, caution=caution)
    if dose_history(advised.case).to_come:
        yield _planned_doses(advised)
    if injury := kidney_injury(advised.case):
        yield _outlook(advised, injury)
    if not choice.question:
        if option.within < choice.best.within - choice.policy.practice.clear_gain:
            yield reason(Code.BETTER_REGIMEN, regimen=choice.best.regimen, chance=choice.best.within)
        yield from on_ranking(choice)


def _planned_doses(advised: Recommendation) -> Reason:
    """The last that is overdue, and the first that the plan does not have."""
    transition, planned = advised.transition, dose_history(advised.case).to_come
    overdue = [dose for dose in planned if dose.time < advised.case.now]
    ahead, coming = planned[len(overdue) :], advised.doses
    agree = all(
        abs(dose.time - own.time) <= LATE_HOURS and (dose.amount, dose.oral) == (own.amount, own.oral)
        for dose, own in zip(ahead, coming, strict=False)
    )
    is_open_ended = coming and not (transition.undecided or transition.course_doses)
    surplus = ahead if not agree else () if is_open_ended else ahead[len(coming) :]
    return reason(
        Code.PLANNED_DOSES,
        overdue=overdue[-1].time if overdue else None,
        agree=bool(ahead and not surplus),
        surplus=surplus[0] if surplus else None,
        is_undecided=bool(agree and transition.undecided),
    )


def _outlook(advised: Recommendation, injury: KidneyInjury) -> Reason:
    """The second day's exposure if the regimen were kept up, with and without a further rise."""
    case, transition = advised.case, advised.transition
    doses, window = (
        transition.past + transition.coming + transition.undecided,
        [case.now + DAY, case.now + 2 * DAY],
    )
    time, value = results_of(case, "creatinine")[-1]
    covariates, creatinine = dict(case.patient.covariates), value + injury.rate * (window[1] - time)
    creatinine = min(creatinine, COVARIATES["creatinine"].high)
    covariates["creatinine"] += (Measurement(window[1], creatinine),)
    worse = posterior(replace(case, patient=case.patient._replace(covariates=tuple(covariates.items()))))
    rising, settled = (
        Spread(*each.distribution(lambda draws: draws.exposures(window, doses)[0]).quantiles(POINTS))
        for each in (worse, advised.choice.posterior)
    )
    return reason(Code.KIDNEY_INJURY, injury=injury, creatinine=creatinine, rising=rising, settled=settled)


def _binding_limit(choice: Choice) -> Iterator[Reason]:
    """Found by trying a regimen just past the limits."""
    best, gain = choice.best, choice.policy.practice.clear_gain
    for beyond, limit in _just_beyond(choice):
        tried = choice.assess(beyond)
        if tried.within > best.within + gain or tried.miss < best.miss - gain:
            origin = choice.policy.settings.get("max_dose", (0, None))[1]
            yield reason(Code.BINDING_LIMIT, limit=limit, is_derived=origin == Origin.DOSES)
            return


def _just_beyond(choice: Choice) -> Iterator[tuple[Regimen, Limit]]:
    policy, best = choice.policy, choice.best
    regimen, step = best.regimen, policy.limits.dose_step
    if best.below > best.above:
        more = regimen._replace(dose=regimen.dose * 1.2)
        if daily(more) > policy.max_daily:
            yield more, Limit("max_daily", policy.max_daily)
        most = min(policy.max_dose, max(policy.doses, default=policy.max_dose))
        if more.dose > most and not is_continuous(regimen):
            yield more, Limit("max_dose", most)
        if policy.saturable and not policy.doses:
            yield regimen._replace(dose=regimen.dose + step / 2), Limit("dose_step", step)
        return
    is_longest = policy.limits.intervals[1:] and regimen.interval == policy.limits.intervals[-1] >= DAY
    if (
        is_longest
        and not (regimen.oral or is_continuous(regimen))
        and best.above > policy.practice.much_excess
    ):
        yield regimen._replace(interval=regimen.interval * 1.5), Limit("intervals", regimen.interval)
    least = max(policy.min_dose, min(policy.doses, default=step))
    if regimen.dose * 0.8 < least:
        yield regimen._replace(dose=regimen.dose * 0.8), Limit("min_dose", least)

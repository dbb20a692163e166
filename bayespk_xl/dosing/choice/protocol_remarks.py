"""What must be said of the protocol in force."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import POINTS, Spread
from bayespk_xl.dosing.choice.course_exposure import RestOfCourse
from bayespk_xl.dosing.choice.effective_policy import EffectivePolicy
from bayespk_xl.dosing.choice.reasons import Code, Reason, reason
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.interactions import changes
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY, daily, is_continuous
from bayespk_xl.models.protocol import Target

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.ranking import Choice
    from bayespk_xl.dosing.choice.recommendation import Recommendation

_CHILDBEARING = (10, 55)


def on_protocol(advised: Recommendation) -> Iterator[Reason]:
    """Beside a plan that has doses."""
    policy, case, regimen = advised.choice.policy, advised.case, advised.option.regimen
    if policy.indication and policy.protocol and not advised.choice.question:
        yield reason(
            Code.PROTOCOL,
            indication=policy.indication,
            own=policy.own_indications,
            group=policy.protocol.group,
            is_named=bool(case.indication.named),
            doubted=[each.name for each in case.indication.doubted],
            set_aside=policy.rows_set_aside,
        )
    if advised.choice.reading:
        yield reason(Code.NOMOGRAM, reading=advised.choice.reading)
    elif advised.choice.is_confirmed and regimen == policy.present and case.fitted_levels:
        yield reason(Code.CONFIRMED)
    if regimen.interval == THRICE_WEEKLY and advised.doses[1:]:
        yield reason(Code.SET_DAYS, times=[dose.time for dose in advised.doses[:3]])
    if is_continuous(regimen) and (hours := policy.practice.bag_hours) <= DAY:
        yield reason(Code.BAGS, hours=hours, amount=regimen.dose * hours / regimen.interval)
    label = min(policy.dosing.label_daily, policy.mg(policy.dosing.label_daily_per_kg))
    if daily(regimen) > label * (1 + policy.practice.dose_tolerance):
        yield reason(Code.OFF_LABEL, most=round(label))
    if "mic" not in policy.covariates and any("MIC" in t.measure for t in policy.targets_of(regimen)):
        yield reason(Code.ASSUMED_MIC, mic=policy.mic)
    if policy.protocol and policy.protocol.monitoring and not case.fitted_levels:
        yield reason(Code.MONITORING, text=policy.protocol.monitoring)
    if (rest := advised.choice.assessor.course) and rest.given and case.fitted_levels:
        yield _dose_exposure(rest, policy.targets[0], case.fitted_levels[-1].time)
    if policy.dosing.test_dose_per_kg and (history := dose_history(case)).course != history.given:
        yield reason(Code.TEST_DOSE, dose=history.given[0])
    elif case.may_begin_with_test_dose and len(case.given) == 1 and regimen.dose > 2 * case.given[0].amount:
        yield reason(Code.MAY_BE_TEST_DOSE, dose=case.given[0])


def _dose_exposure(rest: RestOfCourse, target: Target, measured: float) -> Reason:
    """Of the first dose, and of the last that a level follows."""
    last = max((place for place, dose in enumerate(rest.given) if dose.time < measured), default=0)
    areas = [
        (place + 1, rest.given[place], Spread(*rest.of_dose(place).quantiles(POINTS)))
        for place in sorted({0, last})
    ]
    return reason(Code.DOSE_EXPOSURE, areas=areas, each=(target.low + target.high) / 2 / rest.count)


def on_pregnancy(policy: EffectivePolicy) -> list[Reason]:
    """A sex or an age that is not entered rules nothing out."""
    known, (least, most) = policy.covariates, _CHILDBEARING
    is_possible = not known.get("male") and least <= known.get("age", least) < most
    return [reason(Code.PREGNANCY, text=policy.dosing.if_childbearing)] * bool(
        is_possible and policy.dosing.if_childbearing
    )


def on_low_trough(choice: Choice) -> list[Reason]:
    """What to look into before the dose is raised."""
    policy, latest = choice.policy, choice.safety.latest
    is_low = policy.dosing.if_low and latest and latest.is_under_the_floor(policy.trough_range[0])
    return [reason(Code.LOW_LEVEL, text=policy.dosing.if_low)] * bool(is_low)


def on_toxicity(choice: Choice, is_high: bool = False) -> list[Reason]:
    """What to look for in the patient, after a level that is held or a trough above the ceiling."""
    policy, latest = choice.policy, choice.safety.latest
    if not (latest and policy.dosing.if_high):
        return []
    is_high = is_high or latest.is_trough_above(policy.trough_range[1])
    text = f"{policy.dosing.if_high} {policy.dosing.if_toxic * latest.is_above(policy.dosing.toxic_level)}"
    return [reason(Code.TOXICITY, text=text.rstrip())] * bool(is_high or choice.hold)


def on_interactions(advised: Recommendation) -> Iterator[Reason]:
    """With or without a plan. A level that calls for a hold may be due to a drug that nobody has entered."""
    policy, case, is_said = advised.choice.policy, advised.case, False
    for each in policy.dosing.interactions:
        past = [
            change for change in changes(case.patient, each) if change.time is None or change.time <= case.now
        ]
        if not any(change.value for change in past):
            continue
        time, is_on = past[-1]
        is_recent = time is not None and case.now - time <= policy.practice.interaction_hours
        if is_on or is_recent:
            is_said = True
            yield reason(
                Code.INTERACTION,
                interaction=each,
                is_on=bool(is_on),
                time=time,
                recheck=policy.practice.recheck_hours if is_recent and not advised.choice.hold else None,
            )
    latest, (floor, ceiling) = advised.choice.safety.latest, policy.trough_range
    is_off = latest and latest.is_trough_or_later and (latest.is_above(ceiling) or latest.is_below(floor))
    if policy.dosing.interactions and is_off and not is_said:
        yield reason(Code.ASK_INTERACTION, interactions=policy.dosing.interactions)

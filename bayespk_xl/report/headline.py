"""What to do now, in a sentence or two."""

from __future__ import annotations

import math
from collections.abc import Container
from itertools import pairwise

from bayespk_xl.dosing.choice.confirmed import is_read_by_hand
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import DAY, daily, is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.models.indication import stated
from bayespk_xl.report.dialysis import dialysis_summary
from bayespk_xl.report.reasons import error_text, reason_text, reasons_text
from bayespk_xl.report.templates import Words

NO_ADVICE = "no advice"
CAUTIONS = (Code.BREAKS_CAP, Code.BREAKS_RULE, Code.LIKELY_EXCESS, Code.MAY_SATURATE)
"""Their words go on from "this regimen"."""
_BEFORE_ORDER = (Code.WAS_STOPPED, Code.OVERDUE, Code.TOXIC_SIGNS)


def headline(advised: Recommendation) -> tuple[str, str]:
    """A word that says whether there is a plan, and the summary.

    Where there is none the word is never "hold", which a workbook takes to mean a plan. The summary still
    says first that no dose is to be given.
    """
    try:
        if not advised.has_plan:
            return Action.STOP if advised.choice.stop else Action.NO_REGIMEN, summary(advised)
        return advised.action, summary(advised)
    except PKError as error:
        return without_a_plan(advised, error)


def proposal_mark(advised: Recommendation) -> str:
    """It leads a plan on which nobody has decided. A hold waits for no decision."""
    is_proposed = advised.has_plan and not advised.chosen
    return "Proposed: " * (is_proposed and not (advised.on_dialysis or advised.transition).hold)


def without_a_plan(advised: Recommendation, error: PKError) -> tuple[str, str]:
    return NO_ADVICE, f"{reasons_text(advised.choice.alerts, advised.case)} {error_text(error)}".lstrip()


def summary(advised: Recommendation, booked: float | None = None, apart: Container[Code] = ()) -> str:
    """A note gives the time booked for the next level beside it, and some reasons on lines apart."""
    case, reasons = advised.case, [each for each in advised.leading if each.code not in apart]
    if booked is not None and not advised.withheld:
        reasons = [
            r._replace(values={**r.values, "by": booked}) if r.code == Code.HOLD else r for r in reasons
        ]
    if advised.on_dialysis:
        return dialysis_summary(advised, advised.on_dialysis)
    if advised.withheld:
        stop = advised.choice.stop
        return reasons_text([*reasons[:-1], stop] if stop else reasons, case)

    def said(*codes: Code) -> str:
        return reasons_text((each for each in reasons if each.code in codes), case)

    cautions = "; it ".join(reason_text(each, case) for each in reasons if each.code in CAUTIONS)
    caution = f"CAUTION: this regimen {cautions}." * bool(cautions)
    after = said(*set(Code) - {Code.HOLD, *CAUTIONS, *_BEFORE_ORDER})
    order = _order(advised, has_follow_up=booked is not None) + _product(advised)
    if advised.transition.hold:
        parts = said(Code.HOLD, Code.TOXIC_SIGNS), order, said(Code.WAS_STOPPED), caution, after
    else:
        parts = said(Code.WAS_STOPPED, Code.TOXIC_SIGNS), caution, said(Code.OVERDUE), order, after
    return " ".join(filter(None, parts))


def _order(advised: Recommendation, has_follow_up: bool) -> str:
    transition, policy = advised.transition, advised.choice.policy
    doses = transition.coming + transition.undecided
    weight = policy.covariates.get("weight") if policy.group in ("neonates", "children") else None
    waits = transition.is_hold or transition.resume_below < math.inf
    return Words(advised.case, weight)(
        _waiting(advised) if waits else _giving(advised) + _review(advised) * (not has_follow_up),
        regimen=advised.option.regimen,
        present=policy.present,
        dose=doses[0] if doses else None,
        start=transition.start,
        second=doses[1].time if doses[1:] else None,
        low=transition.resume_below,
        by=transition.level_by,
        resume=policy.hold_levels[1],
        due=_left_out(advised),
        hours=transition.start - advised.case.now,
        days=policy.practice.longest_hold_hours / DAY,
    )


def _product(advised: Recommendation) -> str:
    policy = advised.choice.policy
    named = policy.indication if policy.indication and policy.indication.is_product else None
    if not named:
        return ""
    brands = stated(advised.case.indication_text, named.brands)
    if len(brands) != 1:
        return f" The product is {named.name}: order it by brand." * (named != policy.dosing.indications[0])
    return f" Order it by brand, as {brands[0]}{f' ({named.name})' * (named.name not in brands)}."


def _left_out(advised: Recommendation) -> float | None:
    """When the old order's next dose is due, if the plan has none near that time."""
    policy, history = advised.choice.policy, dose_history(advised.case)
    if not (policy.present and history.given) or policy.on_infusion or history.stopped_at is not None:
        return None
    old = (
        policy.present._replace(interval=DAY)
        if advised.choice.reading or _is_inferred(advised)
        else policy.present
    )  # a first dose may be ordered daily
    due, slack = history.next_due(old), policy.practice.slack(old.interval)
    coming = advised.transition.coming
    is_early = advised.transition.start < due and all(abs(dose.time - due) > 1 for dose in coming)
    is_left_out = is_early or advised.case.now - slack <= due < advised.transition.start - slack
    return advised.choice.ward_times.nearest_hour(due) if is_left_out and due > advised.case.now else None


def _is_inferred(advised: Recommendation) -> bool:
    """Whether the protocol, and not the record, has a single dose begin a regimen of over a day."""
    present = advised.choice.policy.present
    return bool(present and present.interval > DAY and not dose_history(advised.case).present)


def _is_one_dose(advised: Recommendation) -> bool:
    return bool(advised.transition.undecided) and not is_continuous(advised.option.regimen)


def _waiting(advised: Recommendation) -> str:
    """The template for a dose that depends on a level."""
    transition, regimen, policy = advised.transition, advised.option.regimen, advised.choice.policy
    verb = (
        "restart with"
        if advised.action == Action.HOLD
        else "continue"
        if regimen == policy.present and _left_out(advised) is None
        else "change to"
    )
    then = "give one dose of {dose:dose}" if _is_one_dose(advised) else f"{verb} {{regimen:regimen}}"
    if transition.hold and not transition.coming:
        return "Measure daily until it is under {low:limit}, which may take over {days:g} days."
    if advised.is_left_to_the_day:
        return (
            "Measure daily. Once it is under {low:limit}, decide on a single dose from that day's level and "
            "creatinine."
        )
    if transition.hold:
        once = "Once" if transition.start <= advised.case.now + DAY else "Measure daily, and once"
        return f"{once} it is under {{low:limit}}, {then}: probably at {{start:time}}."
    if not transition.coming:
        return (
            "Hold. The level is not expected to fall to {low:limit} or less within {days:g} days. Give no "
            "dose until a level shows that it has."
        )
    if advised.action == Action.HOLD:
        daily = " daily" * (transition.level_by < transition.start - policy.practice.turnaround_hours)
        return (
            f"{'Stop the infusion' if transition.infusing else 'Hold'} for about {{hours:.0f}} h. Check a "
            f"level{daily}, and if it is {{low:limit}} or less, {then} {{start:when}}."
        )
    if transition.infusing and is_continuous(regimen):
        return f"Check a level now. If it is {{low:limit}} or less, {then}. If not, stop the infusion."
    if verb == "change to" and not (transition.infusing or _is_one_dose(advised)):
        return (
            f"Change to {{regimen:regimen}}.{_leave_out(advised)} Check a level before the next dose. "
            "If it is {low:limit} or less, give that dose {start:when}. If not, hold."
        )
    return (
        f"{_leave_out(advised)} ".lstrip()
        + ("Stop the infusion, and check" if transition.infusing else "Check")
        + " a level before the next dose. "
        f"If it is {{low:limit}} or less, {then} {{start:when}}. If not, hold."
    ) + _later_doses(advised) * _is_one_dose(advised)


def _later_doses(advised: Recommendation) -> str:
    is_replaceable = kidney_injury(advised.case) and is_read_by_hand(advised.choice.policy)
    return (
        " If creatinine is still rising, first discuss another antibiotic." * bool(is_replaceable)
        + " Decide each later dose with a new level and creatinine."
    )


def _leave_out(advised: Recommendation) -> str:
    return " Leave out any dose ordered for {due:time}." * (_left_out(advised) is not None)


def _review(advised: Recommendation) -> str:
    transition = advised.transition
    if transition.course_doses or _is_one_dose(advised):
        return ""
    if transition.undecided or kidney_injury(advised.case):
        return " Review it with a level and creatinine within 24 h."
    return " Check a level by {by:time}." * (transition.level_by < math.inf)


def _giving(advised: Recommendation) -> str:
    """The template for a dose that is to be given."""
    transition, option, action = advised.transition, advised.option, advised.action
    if count := transition.course_doses:
        adjusted = " Levels will adjust the later ones." * (not advised.case.fitted_levels and count > 1)
        verb = {Action.START: "Give", Action.CONTINUE: "Continue with"}.get(action, "Change to")
        which = (
            f"the remaining {len(transition.coming)} of {count}"
            if len(transition.coming) < count
            else f"all {count}"
        )
        return f"{verb} {{regimen:regimen}} for {which} doses, starting {{start:when}}.{adjusted}"
    stop = "Stop the infusion now. " * (transition.infusing and not is_continuous(option.regimen))
    if _is_one_dose(advised):
        has_limit = advised.choice.policy.hold_levels[1] < math.inf
        lead = "Check a level, then give" if transition.level_first else "Give"
        then = (
            "Creatinine has risen: decide the dose after it, due at {second:time}, with a new level and "
            "creatinine."
        )
        then = (
            "Give no more until a level " + ("is under {resume:limit}." if has_limit else "has been seen.")
            if option.is_excessive or not kidney_injury(advised.case)
            else then
        )
        return f"{stop}{lead} one dose of {{dose:dose}} {{start:when}}.{_leave_out(advised)} {then}"
    if transition.infusing and is_continuous(option.regimen) and action != Action.CONTINUE:
        if transition.first:
            return "Give an extra dose of {dose:dose} {start:when}, then run {regimen:regimen}."
        return "Change the rate of the running infusion {start:when}, to {regimen:regimen}."
    if transition.first:
        then = "then {regimen:regimen} " + (
            "straight after it" if is_continuous(option.regimen) else "from {second:time}"
        )
        return (
            f"{stop}Give a {transition.first} of {{dose:dose}} {{start:when}}, {then}.{_leave_out(advised)}"
        )
    is_moved = (
        transition.coming[1:]
        and abs(transition.coming[1].time - transition.start - option.regimen.interval) > 0.01
    )
    if action == Action.CONTINUE:
        after = ", and the one after at {second:time}" * bool(is_moved)
        due = f" The next dose is due {{start:when}}{after}." * (not transition.infusing)
        verb = "Loading is complete. Go on with" if _ends_a_load(advised) else "Continue"
        return f"{verb} {{regimen:regimen}}.{due}{_leave_out(advised)}"
    after = ", with the next at {second:time}" * bool(is_moved)
    verb = "Change to" if advised.choice.policy.present else "Follow with"
    if action == Action.START:
        verb = "Restart with" if transition.past else "Start"
    order = f"{verb} {{regimen:regimen}}, beginning {{start:when}}{after}.{_leave_out(advised)}"
    if condition := rise_condition(advised):
        return f"If {condition}, {order[0].lower()}{order[1:]} Otherwise continue {{present:regimen}}."
    return stop + order


def _ends_a_load(advised: Recommendation) -> bool:
    """Whether the protocol's induction is over, and no dose has yet been given at the regimen's interval."""
    doses, interval = dose_history(advised.case).administrations, advised.option.regimen.interval
    waits = [later.time - earlier.time for earlier, later in pairwise(doses)]
    return bool(advised.case.dosing.induction_hours and waits) and max(waits) < 0.75 * interval


def rise_condition(advised: Recommendation) -> str:
    """What a rise depends on, for a drug that is dosed by its effect."""
    policy = advised.choice.policy
    if advised.chosen or advised.action != Action.CHANGE or not policy.present:
        return ""
    if stated(advised.case.indication_text, policy.dosing.uncontrolled):
        return ""
    clause = (policy.indication and policy.indication.rise_only_if) or policy.dosing.rise_only_if
    return clause * (daily(advised.option.regimen) > daily(policy.present))

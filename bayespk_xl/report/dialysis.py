"""A plan on renal replacement, and the treatments that it rests on, in words."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.strategies.dialysis.plan import DialysisPlan, Order, PreDialysis, Way
from bayespk_xl.dosing.records import Treatment
from bayespk_xl.report.formats import TREATMENTS, listed, mg, percent
from bayespk_xl.report.reasons import reason_text, reasons_text
from bayespk_xl.report.templates import Words

_LATEST = 4
"""Treatments that are listed."""
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def dialysis_summary(advised: Recommendation, plan: DialysisPlan) -> str:
    case, reasons = advised.case, advised.leading

    def said(*codes: Code) -> str:
        return reasons_text((each for each in reasons if each.code in codes), case)

    broken = [reason_text(each, case) for each in reasons if each.code in (Code.BREAKS_CAP, Code.BREAKS_RULE)]
    parts = (
        said(Code.HOLD) or "Stop the infusion now." * plan.stops_infusion,
        said(Code.WAS_STOPPED),
        f"CAUTION: this regimen {'; it '.join(broken)}." * bool(broken),
        said(Code.OVERDUE),
        _order(advised, plan),
        said(Code.HIGH_LEVEL, Code.TOXICITY, Code.TYPED_LAPSED),
    )
    return " ".join(filter(None, parts))


def _order(advised: Recommendation, plan: DialysisPlan) -> str:
    words = Words(advised.case)
    if plan.way == Way.BY_LEVELS:
        return _by_levels(words, plan)
    if plan.hold:
        return words("Decide the next dose once a level is under {low:level}.", low=plan.hold.resume_below)
    return _after_sessions(advised, plan) if plan.way == Way.AFTER_SESSIONS else _scheduled(advised, plan)


def _session(words: Words, session: Treatment) -> str:
    if session.share < 1:
        return f"the session on {words.time(session.start).rpartition(' ')[0]}"
    return words("the session that ends at {end:time}", end=session.end)


def _when(words: Words, order: Order) -> str:
    is_ahead = order.after and order.dose.time > words.case.now
    return (
        f"after {_session(words, order.after)}" if order.after and is_ahead else words.when(order.dose.time)
    )


def _dose(words: Words, plan: DialysisPlan, order: Order) -> str:
    text = words("{dose:dose}", dose=order.dose) if order.dose.amount else "no dose"
    if not order.is_load:
        return text
    return f"the rest of the load, {text}," if plan.past else f"a loading dose of {text}"


def _level_when(words: Words, time: float) -> str:
    session = next((each for each in words.case.dialysis.sessions if each.start == time), None)
    if session and session.share < 1:
        return f"before {_session(words, session)}"
    return words("before the session at {time:time}", time=time) if session else words.when(time)


def _by_levels(words: Words, plan: DialysisPlan) -> str:
    dialysis, check = words.case.dialysis, _level_when(words, plan.level_at)
    is_untimed = dialysis.has_sessions and not any(each.share == 1 for each in dialysis.coming)
    for order in plan.orders:
        give = f"{_dose(words, plan, order)} {_when(words, order)}"
        if order.is_load:
            lead = f"Give {give}."
        else:
            today = ", or after today's session if there is one" * is_untimed
            lead = (
                words("The level is {level:result}: give one dose of ", level=plan.measured)
                + f"{give}{today}."
            )
        return f"{lead} Give no more until a level has been seen: check one {check}."
    (low, full), *smaller = plan.by_level
    rule = words("Under {low:level}, give one dose of {dose:dose}", low=low, dose=full)
    for high, dose in smaller:
        rule += words("; from {low:g} to under {high:g}, {dose:dose}", low=low, high=high, dose=dose)
    rule += ". On a dialysis day, give it after the session" * (is_untimed or bool(dialysis.coming))
    rule += words(". At {top:g} or more, give none, and repeat the level daily.", top=plan.by_level[-1][0])
    if plan.hold:
        return rule
    if plan.measured:
        return (
            words("The level is {level:result}: give no dose yet. ", level=plan.measured)
            + f"Repeat it {check}. {rule}"
        )
    return f"Give no dose until a level has been seen: check one {check}. {rule}"


def _after_sessions(advised: Recommendation, plan: DialysisPlan) -> str:
    words, (first, *later) = Words(advised.case), plan.orders
    text = f"Give {_dose(words, plan, first)} {_when(words, first)}."
    hold, check = advised.choice.policy.hold_levels[0], _level_when(words, plan.level_at)
    if plan.level_first:
        text = words(f"Check a level {check}. If it is {{hold:level}} or less, g{text[1:]}", hold=hold)
    if later:
        amounts = (
            f"{mg(each.dose.amount) if each.dose.amount else 'none'} {_when(words, each)}" for each in later
        )
        text += f" Then, as levels allow: {'; '.join(amounts)}."
    if not plan.level_first:
        text += f" Check a level {check}."
    return text + words(
        " If a pre-dialysis level is above {hold:level}, omit that session's dose.", hold=hold
    )


def _scheduled(advised: Recommendation, plan: DialysisPlan) -> str:
    words, first = Words(advised.case), plan.orders[0]
    verb = {"start": "Start", "continue": "Continue"}.get(plan.action, "Change to")
    text = words(f"{verb} {{regimen:regimen}}, with the next dose ", regimen=plan.regimen) + _when(
        words, first
    )
    if first.is_load:
        text = words(
            "Give a loading dose of {dose:dose} now, then {regimen:regimen}, beginning ",
            dose=first.dose,
            regimen=plan.regimen,
        )
        text += _when(words, plan.orders[1])
    elif not plan.past:
        text = words("Start {regimen:regimen}, beginning now", regimen=plan.regimen)
    text += ". On dialysis days, time a dose for the end of the session" * advised.case.dialysis.has_sessions
    return f"{text}.{' Do not wait for a level.' * (not advised.choice.policy.safety.waits_for_levels)}"


class Item(NamedTuple):
    name: str
    text: str
    numbers: tuple[float, ...] = ()
    is_said_apart: bool = False
    """Whether a sheet or a note has it in another place."""


def dialysis_items(advised: Recommendation, plan: DialysisPlan) -> Iterator[Item]:
    words, scheme = Words(advised.case), advised.choice.policy.scheme
    if plan.way == Way.SCHEDULED and plan.orders:
        yield Item("dose times", f"{'; '.join(words.time(order.dose.time) for order in plan.orders)}.")
    forecasts = [(order, order.leads_to) for order in plan.orders if order.leads_to]
    if scheme and forecasts:
        span = f"{scheme.doses.level_low:g} to" if scheme.doses.level_low else "at most"
        text = f"A pre-dialysis level of {span} {words.level(scheme.doses.level_high)}."
        yield Item("target", text, is_said_apart=True)
    for number, (order, level) in enumerate(forecasts, 1):
        yield Item(f"forecast {number}", f"{_forecast(words, order, level)} {_chances(level)}", level.spread)
        yield Item(f"chance {number}", _chances(level), (level.within,), is_said_apart=True)
    basis = "The library has no dose for this treatment: check it against your unit's protocol."
    if scheme:
        basis = " ".join(filter(None, (_why(advised, plan), scheme.advice)))
        yield Item("source", f"{scheme.source.rstrip('.')}.", is_said_apart=True)
    yield from [Item("dialysis dosing", basis)] * bool(basis)


def _forecast(words: Words, order: Order, level: PreDialysis) -> str:
    dose = mg(order.dose.amount) if order.dose.amount else "no dose"
    session = _level_when(words, level.time) if level.is_booked else f"two days on, {words.when(level.time)},"
    return words(
        f"With {dose} {_when(words, order)}, the level {session} should be {{spread:spread}}.",
        spread=level.spread,
    )


def _chances(level: PreDialysis) -> str:
    below = f", too low {percent(level.below, '<', '>')}" * bool(level.below)
    return f"In range {percent(level.within, '<', '>')}{below}, too high {percent(level.above, '<', '>')}."


def _why(advised: Recommendation, plan: DialysisPlan) -> str:
    """Why a dose is cut, or why doses go by levels and what would allow more."""
    dialysis, policy = advised.case.dialysis, advised.choice.policy
    if plan.is_cut:
        return "This is less than the usual dose, which by the measured level would leave too high a trough."
    if plan.way != Way.BY_LEVELS or policy.scheme is None:
        return ""
    if dialysis.has_stopped:
        return "One dose at a time for a week, while the kidneys' own function is unknown."
    if dialysis.kind == "yes":
        return "One dose at a time. For more, enter the kind of treatment: HD, SLED, CRRT or PD."
    if not policy.scheme.strategy:
        cavity = " Doses into the cavity are not counted: follow your unit's protocol for those." * (
            dialysis.kind == "PD"
        )
        return f"One dose at a time: no model supports a regimen on {TREATMENTS[dialysis.kind]}.{cavity}"
    if not policy.follows_dialysis:
        return "One dose at a time: this model does not follow the treatment, as the drug's default does."
    if dialysis.kind == "HD" and not dialysis.coming:
        return "One dose at a time. For a dose after each session, enter the dialysis days or the sessions."
    return "One dose at a time, until the level is in range and the treatment is steady."


def treatments_text(case: Case) -> str:
    """The status, the latest treatments and the schedule."""
    words, dialysis, patient = Words(case), case.dialysis, case.patient
    running = dialysis.running(case.now)
    is_said_below = running and running.start > -math.inf and running.kind == dialysis.kind == "CRRT"
    parts = [status_text(case)] if dialysis.kind != "no" and not is_said_below else []
    if days := [_DAYS[day] for day in patient.dialysis_days]:
        hour = patient.dialysis_time
        parts.append(listed(days) + ("" if hour is None else f" at {int(hour):02}:{round(hour % 1 * 60):02}"))
    begun = [each for each in case.treatments if -math.inf < each.start <= case.now]
    for each in begun[-_LATEST:]:
        end = " to {end:time}" * (each.end < math.inf)
        span = (
            _session(words, each)
            if each.share < 1
            else words(f"{{kind}} from {{start:time}}{end}", **each._asdict())
        )
        parts.append(span + " (assumed)" * each.assumed)
    return "; ".join(parts)


def status_text(case: Case) -> str:
    name = TREATMENTS[case.dialysis.kind]
    latest = case.dialysis.latest
    if case.dialysis.has_stopped and latest:
        return Words(case)(f"{name}, stopped at {{end:time}}", end=latest.end)
    return name

"""The note for the prescriber: an assessment, the order, and what they rest on, as plain text to paste."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks import Code as Found
from bayespk_xl.dosing.checks import Finding, Severity, findings
from bayespk_xl.dosing.choice.follow_up import follow_up
from bayespk_xl.dosing.choice.reasons import Code, Reason
from bayespk_xl.dosing.choice.recommendation import Recommendation, require_as_of
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.models.model import Model
from bayespk_xl.report.assessment import assessment
from bayespk_xl.report.expected import OF_THE_PROTOCOL, expected_lines
from bayespk_xl.report.findings import finding_text
from bayespk_xl.report.formats import listed
from bayespk_xl.report.headline import summary
from bayespk_xl.report.next_level import next_level_text
from bayespk_xl.report.plan import Kind, Line, plan_lines
from bayespk_xl.report.reasons import reason_text, reasons_text
from bayespk_xl.report.record import record_lines, values_used
from bayespk_xl.report.rescue import spent_remarks
from bayespk_xl.report.templates import Words

_BLANK = "_" * 20
_ELSEWHERE = (Code.STOP, Code.CONFIRMED, Code.NOMOGRAM, Code.ASK_INTERACTION, *OF_THE_PROTOCOL)
_TO_CHECK = (Code.HIGH_LEVEL, Code.TOXICITY, Code.LOW_LEVEL)
_NOT_IN_A_HOLD = (Code.BOUND_BY, Code.BINDING_LIMIT, Code.POOR_CHANCE, Code.INFUSION_GAIN)


def note(advised: Recommendation, policy: str = "", morning: float | None = None) -> list[str]:
    """Paragraphs, with an empty one between the parts. `policy` is its name and version.

    A stop withholds it, unless there is a typed decision to document or the drug is only monitored.
    """
    choice, case = advised.choice, advised.case
    choice.refuse(None if advised.typed else _stop(advised))
    require_as_of(case)
    is_proposed = advised.has_plan and not advised.chosen
    details, lines = dict(case.patient.details), [] if _stop(advised) else plan_lines(advised)
    heading = "PROPOSED PLAN" if is_proposed else "PLAN"
    booked = advised.next_levels(morning)[0].time if lines and advised.next_level else None
    apart = () if advised.on_dialysis else (*_TO_CHECK, *[Code.END_OF_RESCUE] * bool(lines))
    checks = reasons_text((r for r in advised.leading if r.code in apart and r.code in _TO_CHECK), case)
    parts = (
        _heading(advised),
        [f"ASSESSMENT: {assessment(advised)}", f"{heading}: {summary(advised, booked, apart)}"],
        [f"Also: {checks}"] * bool(checks),
        [*_dose_times(advised), *_follow_up(advised, morning), *_remarks(advised, lines)],
        [f"Comment: {details['comment']}"] if details.get("comment") else [],
        expected_lines(advised, lines),
        [*values_used(advised), *record_lines(case), *_basis(advised, lines, policy)],
        [
            f"{role}: {details.get(key) or _BLANK}    Signed: {_BLANK}    Date and time: {_BLANK}"
            for role, key in (("Author", "author"), ("Second check", "checker"))
        ],
    )
    return [paragraph for part in map(list, parts) if part for paragraph in (*part, "")][:-1]


def _stop(advised: Recommendation) -> Reason | None:
    """Alarm levels and rescue are never withheld."""
    return None if advised.choice.unranked else advised.choice.stop


def _heading(advised: Recommendation) -> Iterator[str]:
    case, given = advised.case, dose_history(advised.case).course
    identifier, indication = (
        dict(case.patient.details).get(key) or _BLANK for key in ("identifier", "indication")
    )
    is_whole = given and not given[0].every and case.patient.all_doses is not False
    day = f"    Day {_days_since(case, given[0].time) + 1} of therapy" if is_whole else ""
    yield f"{case.models[0].drug.upper()} DOSING NOTE".strip()
    yield f"Patient: {identifier}    Indication: {indication}"
    yield f"As of: {case.clock.ward_text(case.now, with_year=True)}{day}"


def _days_since(case: Case, time: float) -> int:
    """By the calendar, where times are dates."""
    if case.clock.origin is None:
        return math.floor((case.now - time) / DAY)
    return (case.clock.moment(case.now).date() - case.clock.moment(time).date()).days


def _dose_times(advised: Recommendation) -> Iterator[str]:
    """Of a standing order with several doses a day."""
    clock, regimen = advised.case.clock, advised.regimen
    if not regimen or clock.origin is None or regimen.interval >= DAY or DAY % regimen.interval:
        return
    doses = advised.doses[1 : 1 + round(DAY / regimen.interval)]
    if doses[1:] and not advised.transition.is_hold:
        yield f"Dose times: {listed(sorted(f'{clock.moment(dose.time):%H:%M}' for dose in doses))}."


def _follow_up(advised: Recommendation, morning: float | None) -> Iterator[str]:
    if _stop(advised):
        return
    words, due = Words(advised.case), follow_up(advised, morning)
    if sample := next_level_text(advised, morning):
        yield f"Next level: {sample}"
    if due.creatinine is not None:
        yield "Next creatinine: " + (
            "now." if due.creatinine <= advised.case.now else words("by {t:time}.", t=due.creatinine)
        )
    yield words("Review: {t:time}, or sooner if the patient changes.", t=due.review)


def _remarks(advised: Recommendation, lines: list[Line]) -> Iterator[str]:
    """Kidney injury is said once: by its check, which is about the next dose, if there is one to give."""
    warnings = _warnings(advised)
    remarks = [line for line in lines if line.kind == Kind.REMARK and line.item not in _ELSEWHERE]
    spent = spent_remarks(advised)
    remarks = [line for line in remarks if line.item not in spent]
    if advised.action == Action.HOLD or advised.is_one_at_a_time:
        remarks = [line for line in remarks if line.item not in _NOT_IN_A_HOLD]
    if {Code.LIKELY_TOO_LOW, Code.BINDING_LIMIT, Code.ONE_STEP} & {each.code for each in advised.reasons}:
        remarks = [line for line in remarks if line.item != Code.POOR_CHANCE]
    if advised.has_plan and any(each.code == Found.KIDNEY_INJURY for each in warnings):
        remarks = [line for line in remarks if line.item != Code.KIDNEY_INJURY]
    elif any(line.item == Code.KIDNEY_INJURY for line in remarks):
        warnings = [each for each in warnings if each.code != Found.KIDNEY_INJURY]
    if any(line.item == Code.HIGH_MIC for line in remarks):
        warnings = [each for each in warnings if each.code != Found.MIC]
    yield from (line.labelled for line in remarks)
    if any(line.item == Code.ASK_INTERACTION for line in lines):
        yield "Interacting drugs: none is on record. Check whether one has started or stopped."
    if _stop(advised):
        typed = next(each for each in advised.remarks if each.code == Code.TYPED_REGIMEN)
        yield f"Typed regimen: {reason_text(typed, advised.case)}"
    for each in warnings:
        label = "Kidneys" if each.code == Found.KIDNEY_INJURY else "Open check"
        yield f"{label}: {finding_text(_without_parameters(each, advised.case), advised.case)}"


def _without_parameters(finding: Finding, case: Case) -> Finding:
    """A prescriber has no use for a model's parameters, or for the name of its file."""
    named = {}
    if finding.code == Found.OUTSIDE_STUDIED_RANGE:
        model = next(each for each in case.models if each.name == finding.values["model"])
        named = {"model": f"{_cited(model)}'s model"}
    return replace(finding, values={**finding.values, "without": None, "including": None, **named})


def _warnings(advised: Recommendation) -> list[Finding]:
    return [each for each in findings(advised.choice.posterior) if each.severity == Severity.WARNING]


def _basis(advised: Recommendation, lines: list[Line], policy: str) -> Iterator[str]:
    if not (_warnings(advised) or advised.choice.stop):
        yield "Open checks: none"
    models = [f"Based on: {_sources(advised.case)}"] * bool(lines)
    if basis := "; ".join([*models, *[f"policy: {policy}"] * bool(policy)]):
        yield f"{basis[0].upper()}{basis[1:]}"


def _cited(model: Model) -> str:
    """A library model's first author and year."""
    if not model.facts:
        return model.name
    author = re.split(r" [A-Z]{1,4}\b", model.facts.citation)[0]
    return f"{author} {model.facts.name.split()[0].rpartition('-')[2]}"


def _sources(case: Case) -> str:
    return f"population model{'s' * bool(case.models[1:])}, {listed(list(map(_cited, case.models)))}"

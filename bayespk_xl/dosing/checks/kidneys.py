"""Kidney function that is failing, replaced or out of date."""

from __future__ import annotations

from collections.abc import Iterator

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks.finding import NOTE, WARNING, Code, Finding
from bayespk_xl.dosing.kidney_function import had_renal_replacement, kidney_injury, results_of
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.dosing.thresholds import KIDNEYS
from bayespk_xl.models.covariates import CIRCUITS, FLOWS

KIDNEY_TESTS = ("creatinine", "crcl", "cystatin_c")


def is_on_dialysis(posterior: Posterior) -> bool:
    """Or was in the past week, with a drug whose doses then follow no clock."""
    return had_renal_replacement(posterior.case) and _is_cleared_by_kidneys(posterior.case)


def _is_cleared_by_kidneys(case: Case) -> bool:
    protocols = case.dosing.protocols
    return not protocols or protocols[0].safety.cleared_by_kidneys


def kidneys(posterior: Posterior) -> Iterator[Finding]:
    case = posterior.case
    if case.dialysis:
        yield from _dialysis(posterior)
    if case.dialysis.hides_creatinine(case.now):
        return
    if rise := kidney_injury(case):
        yield Finding.of(
            Code.KIDNEY_INJURY,
            WARNING,
            "patient",
            rise=rise,
            latest=rise.latest if rise.latest != rise.after else None,
            baseline=rise.baseline if rise.baseline < rise.before else None,
            is_cleared=_is_cleared_by_kidneys(case),
            advice=case.dosing.if_injured or None,
        )
    for name, _ in case.patient.covariates:
        if name in KIDNEY_TESTS and any(name in model.covariates for model in case.models):
            yield from _stale(case, name)


def _dialysis(posterior: Posterior) -> Iterator[Finding]:
    case, dialysis = posterior.case, posterior.case.dialysis
    if not (is_on_dialysis(posterior) or any(model.follows_treatments for model in case.models)):
        return
    kind = "HD" if dialysis.kind == "yes" else dialysis.kind
    unfit = [
        m
        for m in case.models
        if not m.follows(kind) or (dialysis.has_stopped and m.covariates.isdisjoint(CIRCUITS.values()))
    ]
    if unfit and kind != "no":
        yield Finding.of(Code.RENAL_REPLACEMENT, WARNING, "patient", model=unfit[0].name)
    used = {name for model in case.models if model.follows_treatments for name in model.covariates}
    flows = {
        name: dialysis.assumed[name]
        for name in FLOWS
        if name in used & dialysis.bearing & {*dialysis.assumed}
    }
    is_untimed = "session_running" in used and dialysis.has_untimed_sessions
    if flows or is_untimed:
        effluent, blood_flow = flows.get("effluent"), flows.get("blood_flow")
        yield Finding.of(
            Code.DIALYSIS_ASSUMED,
            WARNING,
            "patient",
            effluent=effluent,
            blood_flow=blood_flow,
            is_untimed=is_untimed,
        )
    for level in case.fitted_levels:
        if session := dialysis.disturbing(level.time):
            severity = NOTE if level.confirmed else WARNING
            yield Finding.of(
                Code.DURING_DIALYSIS,
                severity,
                "levels",
                [level.row],
                level=level,
                end=session.end,
                is_during=level.time < session.end,
            )


def _stale(case: Case, name: str) -> Iterator[Finding]:
    results = results_of(case, name)
    age = case.now - (results[-1][0] if results else case.start)
    if age > KIDNEYS.stale_hours:
        yield Finding.of(Code.STALE_CREATININE, WARNING if results else NOTE, "patient", test=name, hours=age)

"""How the view of a consult is made: what is shown, what is withheld, and in what tone."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks import Code as Found
from bayespk_xl.dosing.checks import Finding, Severity, findings
from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.candidates import typed_regimen
from bayespk_xl.dosing.choice.policy import Policy
from bayespk_xl.dosing.choice.ranking import Choice, choice
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation, recommendation
from bayespk_xl.dosing.fitting.parameter_table import parameters
from bayespk_xl.dosing.posterior import Posterior, posterior
from bayespk_xl.dosing.regimens import is_continuous
from bayespk_xl.errors import PKError
from bayespk_xl.models.description import describe
from bayespk_xl.models.facts import spoken
from bayespk_xl.models.model import Model
from bayespk_xl.report.chart import chart_of
from bayespk_xl.report.findings import finding_text
from bayespk_xl.report.formats import (
    capitalised,
    figure,
    listed,
    measure_text,
    mg,
    percent,
    regimen_text,
    scale_and_unit,
    target_text,
)
from bayespk_xl.report.headline import headline, proposal_mark, without_a_plan
from bayespk_xl.report.in_force import limits_in_force, targets_in_force
from bayespk_xl.report.next_level import next_level_text, purpose_text, sample_text
from bayespk_xl.report.note import note
from bayespk_xl.report.plan import Kind, plan_lines, targets_text
from bayespk_xl.report.reasons import breaches_text
from bayespk_xl.report.view import (
    Check,
    ModelRow,
    NextLevel,
    ParameterRow,
    PlanLine,
    Problem,
    RegimenRow,
    Setting,
    State,
    Tone,
    Typed,
    View,
)

RANKED, FOREMOST, SAMPLING_TIMES = 15, 5, 8
_ENTERED_AS = {"male": "sex", "female": "sex", "postnatal_age": "age", "postmenstrual_age": "age"}
_OF_THE_MODEL = (
    Found.OPTIONS,
    Found.CAUTION,
    Found.SMALL_STUDY,
    Found.GRADE,
    Found.DISPUTE,
    Found.PROVENANCE,
)
_ALARMS = (Code.HOLD, Code.CHECK_FIRST, Code.ALARM_PASSED, Code.DELAYED_CLEARANCE)
_CAUTIONS = (
    Code.BREAKS_LIMITS,
    Code.BOUND_BY,
    Code.KIDNEY_INJURY,
    Code.POOR_CHANCE,
    Code.HIGH_MIC,
    Code.INTENSIVE_CARE,
)


class Context(NamedTuple):
    """What the reader knows beside the case."""

    policy_title: str
    morning: float | None
    is_creatinine_molar: bool
    doubts: Sequence[Problem]
    """They are shown as warnings."""
    unit_of_limit: Callable[[str, str], str]


def not_ready(problems: Sequence[Problem]) -> View:
    return View(State.NOT_READY, Tone.WAITING, problems[0].text, problems=tuple(problems))


def needs_text(models: Sequence[Model]) -> str:
    """Every kind of age follows from the one that is entered, with a baby's gestation."""
    needed = {_ENTERED_AS.get(name, name) for model in models for name in model.needed}
    needed |= {"creatinine" for model in models if model.ignores_dialysed_creatinine}  # that from before it
    optional = {name for model in models for name in model.defaults} - {"renal_replacement"}
    needs, uses = (listed(sorted(map(spoken, names))) for names in (needed, optional))
    return f"The model needs {needs}." * bool(needs) + f" Enter {uses} if that applies." * bool(uses)


def shown_findings(case: Case) -> tuple[Finding, ...]:
    """If there is no stop or warning, the first says so."""
    found = findings(posterior(case))
    is_clear = all(finding.severity == Severity.NOTE for finding in found)
    return (Finding(Found.ALL_CLEAR, Severity.NOTE), *found) if is_clear else found


def view_of(case: Case, policy: Policy, typed: Typed, context: Context) -> View:
    """Raises where the checks cannot be run, so that no dose is ever shown unchecked."""
    chosen, checks = choice(case, policy), _checks(case, context.doubts)
    advised: Recommendation | None
    try:
        is_judged = not (chosen.stop or chosen.strategy.never_doses())
        advised = recommendation(chosen, typed_regimen(chosen.policy, *typed) if is_judged else None)
        view = _advice(advised, context)
        advised = None if view.state == State.NO_ADVICE else advised
    except PKError as error:
        advised, text = None, without_a_plan(recommendation(chosen), error)[1]
        view = View(State.NO_ADVICE, Tone.CAUTION, text[:1].upper() + text[1:])
    if chosen.stop and typed.dose and not chosen.strategy.never_doses():
        with suppress(PKError):  # a decision is documented, even where no advice is given
            decided = recommendation(chosen, typed_regimen(chosen.policy, *typed))
            view = replace(view, note=tuple(note(decided, context.policy_title, context.morning)))
    if not view.has_plan and chosen.hold:
        view = replace(view, state=State.HOLD)
    leading = advised.leading if advised else chosen.alerts
    if chosen.stop or any(reason.code in _ALARMS for reason in leading):
        view = replace(view, tone=Tone.ALARM)
    with suppress(PKError):  # the headline says what the ranking lacks
        view = _with_policy(view, chosen, context)
        view = _with_regimens(view, chosen, advised)
    with suppress(PKError):  # a stop says that there is no fit
        view = replace(view, chart=chart_of(chosen, advised, context.is_creatinine_molar))
        view = _with_fit(view, chosen.posterior)
    stops, warnings = (sum(check.severity == each for check in checks) for each in list(Severity)[:2])
    used, set_aside = case.rows or (0, 0)
    return replace(
        view,
        checks=checks,
        checks_heading=f"{_counted(stops, 'stop')}, {_counted(warnings, 'warning')}",
        rows_used=used,
        rows_set_aside=set_aside,
        rows_text=f"{_counted(used, 'row')} used, {set_aside} set aside",
    )


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _checks(case: Case, doubts: Sequence[Problem]) -> tuple[Check, ...]:
    checks = [Check(Severity.WARNING, doubt.text) for doubt in doubts]
    for found in shown_findings(case):
        if not (doubts and found.code == Found.ALL_CLEAR):
            is_of_model = found.severity == Severity.NOTE and found.code in _OF_THE_MODEL
            checks.append(Check(found.severity, finding_text(found, case), is_of_model))
    return tuple(sorted(checks, key=lambda each: (list(Severity).index(Severity(each.severity)), each[2])))


def _advice(advised: Recommendation, context: Context) -> View:
    """A stop withholds all but the headline."""
    word, text = headline(advised)
    state = State(word)
    if state == State.NO_ADVICE or advised.choice.stop:
        return View(state, Tone.CAUTION, text)
    state = State.BY_PROTOCOL if advised.is_by_protocol else state
    has_plan, morning = advised.has_plan, context.morning
    is_proposed = has_plan and not advised.chosen
    lines = [
        PlanLine(capitalised(line.label), line.text, line.item in _CAUTIONS)
        for line in plan_lines(advised)
        if line.kind != Kind.ORDER
    ]
    sample = next_level_text(advised, morning)
    times = advised.next_levels(morning)[:SAMPLING_TIMES] if sample else []
    is_calm = has_plan and state != State.HOLD and all(r.code == Code.TYPED_LAPSED for r in advised.leading)
    return View(
        state,
        Tone.CALM if is_calm else Tone.CAUTION,
        proposal_mark(advised) + text,
        has_plan=has_plan,
        is_proposed=is_proposed,
        plan=(*[PlanLine("Next level", sample)] * bool(sample), *lines),
        next_levels=tuple(
            NextLevel(
                advised.case.clock.ward_text(each.time),
                sample_text(advised, each),
                "" if each.gain is None else f"{each.gain:.0%}",
                purpose_text(advised, each, morning),
            )
            for each in times
        ),
        note=tuple(note(advised, context.policy_title, morning)),
    )


def _with_regimens(view: View, chosen: Choice, advised: Recommendation | None) -> View:
    """A slip in the typed regimen leaves the ranking."""
    if chosen.withheld:
        return view
    ranked = [] if chosen.question else chosen.first(RANKED)
    named = {str(rank): option for rank, option in enumerate(ranked, 1)}
    with suppress(PKError):  # a target may lie past its next dose
        named |= {"Present": chosen.present} if chosen.present else {}
    if advised and advised.typed:
        named["Decided" if advised.chosen else "Last decided"] = chosen.assess(advised.typed)
    if not named:
        return view
    rows = dict(zip(named, _regimen_rows(chosen, named), strict=True))
    options = list(named.values())
    first, *others = *options[: min(FOREMOST, len(ranked))], *options[len(ranked) :]
    heading, other = targets_text(chosen, first), ""
    for option in others:
        if (own := targets_text(chosen, option)) != heading:
            kind = "Continuous infusions" if is_continuous(option.regimen) else "Intermittent doses"
            other = f"{kind} are scored on {own}."
    return replace(
        view,
        targets_heading=heading,
        other_targets=other,
        ranked=tuple(rows.values())[: len(ranked)],
        present=rows.get("Present"),
        typed=rows.get("Decided") or rows.get("Last decided"),
    )


def _regimen_rows(chosen: Choice, named: dict[str, Option]) -> Iterator[RegimenRow]:
    summaries = chosen.assessor.summaries(list(dict.fromkeys(option.regimen for option in named.values())))
    for label, option in named.items():
        regimen = option.regimen
        target, numbers = summaries[regimen]
        scale = scale_and_unit(target.measure, chosen.case.models[0])[0]
        aim = _spread([number * scale for number in numbers[9:]])
        within, below, above = (percent(p, "<", ">") for p in (option.within, option.below, option.above))
        broken = chosen.safety.broken_by(option)
        yield RegimenRow(
            label,
            regimen_text(regimen),
            f"{measure_text(target)}{' %' * (scale != 1)} {aim}",
            *(within, below, above, _spread(numbers[:3]), _spread(numbers[3:6]), _spread(numbers[6:9])),
            f"Breaks a safety rule: it {breaches_text(broken)}." if broken else "",
            Typed(regimen.dose, regimen.interval, regimen.duration, "oral" if regimen.oral else "iv"),
            *(_figure(numbers[3]), _figure(numbers[6])),
            (option.below, option.within, option.above),
        )


def _figure(value: float) -> str:
    return "∞" if value == math.inf else figure(value)


def _spread(values: Sequence[float], digits: Callable[[float], str] = _figure) -> str:
    """
    >>> _spread([474.2, 327, math.inf])
    '474 (327–∞)'
    """
    median, low, high = map(digits, values)
    return f"{median} ({low}–{high})"


def _with_policy(view: View, chosen: Choice, context: Context) -> View:
    model = chosen.case.models[0]
    targets = (Setting(kind, target_text(t, model), t.source) for kind, t in targets_in_force(chosen))
    limits = []
    for name, value, in_mg, source in limits_in_force(chosen):
        unit = context.unit_of_limit(name, model.level_unit)
        text = f"{value if isinstance(value, str) else f'{value:g}'} {unit}".rstrip()
        text += f" ({mg(round(in_mg, 1))})" if in_mg else ""
        limits.append(Setting(name.replace("_", " "), text, source))
    return replace(view, targets=tuple(targets), limits=tuple(limits))


def _with_fit(view: View, fitted: Posterior) -> View:
    def digits(value: float) -> str:
        return _figure(value) if abs(value) >= 0.1 else f"{value:.3g}"

    rows, models = [], []
    for fit, weight in zip(fitted.fits, fitted.model_weights, strict=True):
        name, facts = fit.model.name, describe(fit.model)
        models.append(ModelRow(name, percent(weight, "<", ">"), facts["population"], facts["citation"]))
        for row in parameters(fitted, fit):
            varies = row.low != row.high
            alone = "not determined" * (row.shrinkage is not None)
            rows.append(
                ParameterRow(
                    row.name,
                    digits(row.population),
                    alone if row.data_only is None else digits(row.data_only),
                    _spread((row.median, row.low, row.high), digits) if varies else digits(row.median),
                    "" if row.shrinkage is None else f"{row.shrinkage:.0%}",
                    name,
                )
            )
    return replace(view, parameters=tuple(rows), models=tuple(models))

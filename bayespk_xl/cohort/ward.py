"""Each patient of a ward in one row: where they stand, what to give, and how soon to look."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from bayespk_xl.cohort.members import Fault
from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.checks import Code as Check
from bayespk_xl.dosing.checks import Finding, Severity, findings
from bayespk_xl.dosing.choice.attainment import POINTS
from bayespk_xl.dosing.choice.candidates import typed_regimen
from bayespk_xl.dosing.choice.policy import Policy
from bayespk_xl.dosing.choice.ranking import Choice
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.strategies.dialysis.plan import DialysisPlan
from bayespk_xl.dosing.fitting.steady_forecast import SteadyForecast
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.quantities import quantity
from bayespk_xl.errors import PKError
from bayespk_xl.models.model import STRUCTURAL_LINES, Model
from bayespk_xl.report.findings import finding_text
from bayespk_xl.report.formats import NO_STEADY_STATE, regimen_text, scale_and_unit
from bayespk_xl.report.headline import proposal_mark, without_a_plan
from bayespk_xl.report.plan import targets_text
from bayespk_xl.report.view import Typed
from bayespk_xl.report.ward import ward_advice

URGENCIES = {
    "hold": "A measured level is above the hold level",
    "stop": "A check withholds the regimen",
    "alarm": "An alarm level is passed, or well may be",
    "kidney injury": "Creatinine has risen sharply",
    "no result": "The records need correcting",
    "above target": "More likely above target than not",
    "below target": "More likely below target than not",
    "dialysis": "On or just off dialysis, with a plan for the next doses",
    "not judged": "With no targets or limits, or no doses for dialysis",
    "no regimen yet": "The doses show none, or are still the protocol's first",
    "uncertain": "No outcome is more likely than not",
    "on target": "More likely on target than not",
    "no alarm": "No alarm level is likely to be passed",
}
"""The most urgent first."""
COLUMNS = (
    *("id", "urgency", "levels", "present regimen", "below", "within", "above"),
    *("AUC24", "AUC24 5%", "AUC24 95%"),
    *("best regimen", "best within", "advice", "warnings", "target", "peak", "trough"),
    *("best dose", "best interval", "best duration", "best AUC24", "best peak", "best trough"),
    *("CL", "CL 5%", "CL 95%", "V1", "half-life", "level unit", "model", "checks"),
)
"""The model's other structural lines follow them. Stored workbooks read all those by their place."""
LATER_COLUMNS = ("drug", "AUC unit", "indication", "as of")
_OF_WORKBOOKS = ("decided regimen", "file")

Value = float | str | None
Doubt = tuple[str, str]
"""A warning about the source of the records: its kind, and its words."""


class Review(NamedTuple):
    values: dict[str, Value]
    """By column. What does not apply is absent."""
    checks: tuple[tuple[Finding, str], ...] = ()
    """Each with its words."""
    risk: float = 0.0
    """It orders patients of one urgency."""
    names_rows: bool = False
    """Whether its words may have the number of a row."""
    doubts: tuple[Doubt, ...] = ()


class Entry(NamedTuple):
    """One patient on one drug."""

    id: str
    drug: str
    review: Review | Fault
    file: str = ""
    doubts: tuple[Doubt, ...] = ()


class WardList(NamedTuple):
    columns: Sequence[str]
    reviews: Mapping[str, Review]
    """The most urgent first, by id. Where rows share one, the drug follows it: "A01, gentamicin"."""

    def rows(self) -> list[list[Value]]:
        """Under a header row."""
        return [[*self.columns], *([*map(each.values.get, self.columns)] for each in self.reviews.values())]


def ward_list(models: Sequence[Model], entries: Sequence[Entry]) -> WardList:
    """`models` are those given for the whole ward, if any. Equally urgent rows stay in the order given."""
    order, ids, reviews = list(URGENCIES), Counter(entry.id for entry in entries), dict[str, Review]()
    for number, entry in enumerate(entries, 1):
        key = entry.id if ids[entry.id] == 1 else f"{entry.id}, {entry.drug}"
        reviews[f"{key}, {number}" if key in reviews else key] = _completed(entry)
    ranked = sorted(
        reviews.items(),
        key=lambda pair: (order.index(str(pair[1].values["urgency"])), -round(pair[1].risk, 9)),
    )
    filled = {name for each in reviews.values() for name in each.values}
    columns = (
        *(*COLUMNS, *(_lines(models) if models else ()), *LATER_COLUMNS),
        *_OF_WORKBOOKS * any(entry.file for entry in entries),
        *filter(filled.__contains__, map(str.upper, STRUCTURAL_LINES)),
    )
    return WardList(tuple(dict.fromkeys(columns)), dict(ranked))


def require_drugs(policy: Policy, drugs: Collection[str]) -> None:
    """A target that was written for a list of one drug must not reach the others."""
    for target in policy.targets if len(set(drugs) - {""}) > 1 else ():
        if not target.drug:
            problem = 'the list has several drugs, and one target cannot serve them all. Name its "drug".'
            raise PKError(problem, "targets", target.row)


def _completed(entry: Entry) -> Review:
    made = entry.review
    if isinstance(made, Fault):
        made = Review({"urgency": "no result", "advice": made.reason})
    values = made.values | {"id": entry.id, "drug": entry.drug or made.values.get("drug"), "file": entry.file}
    if entry.doubts:
        kinds = *dict(entry.doubts), values.get("warnings")
        texts = *(f"WARNING: {text}" for _, text in entry.doubts), values.get("checks")
        values["warnings"] = ", ".join(map(str, filter(None, kinds)))
        values["checks"] = " ".join(map(str, filter(None, texts)))
    return made._replace(values=values, doubts=entry.doubts)


def review(case: Case, policy: Policy = Policy(), typed: Typed | None = None) -> Review:  # noqa: B008 (immutable)
    """The numbers are those of PK_ESTIMATE, PK_REGIMEN, PK_DOSE_OPTIONS and PK_PLAN.

    `typed` is a dosing workbook's latest decision, which may be blank. The advice is then that workbook's.
    """
    choice, model, as_of = Choice(case, policy), case.models[0], case.patient.as_of
    found = tuple((each, finding_text(each, case)) for each in findings(choice.posterior))
    names_rows = any(each.rows or each.values.get("aside") for each, _ in found)
    values: dict[str, Value] = {
        "levels": len(case.fitted_levels),
        "warnings": ", ".join(
            dict.fromkeys(each.code for each, _ in found if each.severity != Severity.NOTE)
        ),
        "drug": model.drug,
        "level unit": model.level_unit,
        "AUC unit": scale_and_unit("AUC24", model)[1].strip(),
        "as of": None if as_of is None else case.clock.ward_text(as_of, with_year=True),
        "model": ", ".join(model.name for model in case.models),
        "checks": " ".join(
            f"{each.severity.upper()}: {text}"
            for each, text in sorted(found, key=lambda pair: list(Severity).index(pair[0].severity))
            if not is_about_model(each)
        ),
    }
    if all(each.code != Check.NO_POSTERIOR for each, _ in found):
        values |= _estimates(choice)
    advised = Recommendation(choice)
    try:
        values["indication"] = choice.policy.indication.name if choice.policy.indication else None
        values |= _chances(advised)
        values |= _best(advised) | {"advice": ward_advice(advised)}
    except PKError as error:
        values["advice"], names_rows = without_a_plan(advised, error)[1], True
    if typed is not None and not (choice.stop or choice.strategy.never_doses()):
        values |= _decision(advised, typed)
    urgency, risk = _urgency(advised, values)
    return Review(values | {"urgency": urgency}, found, risk, names_rows)


def _decision(proposed: Recommendation, typed: Typed) -> dict[str, Value]:
    try:
        decided = Recommendation(proposed.choice, typed_regimen(proposed.choice.policy, *typed))
        regimen = regimen_text(decided.chosen) if decided.chosen else None
        return {"advice": proposal_mark(decided) + ward_advice(decided), "decided regimen": regimen}
    except PKError as error:
        return {"advice": without_a_plan(proposed, error)[1]}


def is_about_model(finding: Finding) -> bool:
    """Such a note would be the same for every patient."""
    return finding.severity == Severity.NOTE and (finding.table == "model" or finding.code == Check.ADVICE)


def _lines(models: Sequence[Model]) -> list[str]:
    return [line.upper() for line in STRUCTURAL_LINES if all(line in model.equations for model in models)]


def _estimates(choice: Choice) -> dict[str, Value]:
    posterior, present, lines = choice.posterior, choice.policy.present, _lines(choice.case.models)
    values: dict[str, Value] = {}
    for name in (*lines, *["half-life"] * all("vmax" not in model.equations for model in choice.case.models)):
        distribution = quantity(posterior, name).distribution()
        values |= _spread(name, distribution.quantiles(POINTS if name == "CL" else POINTS[:1]))
    if present and not choice.strategy.never_doses():
        forecast = SteadyForecast(posterior)
        values["present regimen"] = regimen_text(present)
        if not choice.unranked:
            values |= _spread("AUC24", forecast.distribution("AUC24", present).quantiles(POINTS))
            for name in ("peak", "trough"):
                values |= _spread(name, forecast.distribution(name, present).quantiles(POINTS[:1]))
    return values


def _spread(name: str, points: Sequence[float]) -> dict[str, Value]:
    shown = (NO_STEADY_STATE if point == math.inf else point for point in points)
    return dict(zip((name, f"{name} 5%", f"{name} 95%"), shown, strict=False))


def _chances(advised: Recommendation) -> dict[str, Value]:
    """On the present regimen, of a course that is over, or of passing an alarm level."""
    choice, withheld = advised.choice, advised.withheld
    if choice.strategy.never_doses():
        chances = [each.values["chance"] or 0.0 for each in advised.remarks if each.code == Code.ALARM_CHANCE]
        if withheld and withheld.values.get("is_cleared"):
            return {"above": 0.0}
        return {"above": 1.0 if choice.alerts else max(chances, default=0.0)}
    if withheld and (exposure := withheld.values.get("exposure")):
        aim = choice.policy.targets[0]
        return {"target": targets_text(choice, None), "within": exposure.probability(aim.low, aim.high)}
    if withheld:
        return {}
    if not (kept := choice.strategy.kept_up()):
        return {"target": targets_text(choice, None)}
    chances_of = {name: getattr(kept, name) for name in ("below", "within", "above")}
    return {"target": targets_text(choice, kept), "present regimen": regimen_text(kept.regimen), **chances_of}


def _best(advised: Recommendation) -> dict[str, Value]:
    if advised.withheld:
        return {}
    regimen, distribution = advised.option.regimen, advised.choice.assessor.distribution
    values: dict[str, Value] = {
        "best regimen": regimen_text(regimen),
        "best within": advised.option.within,
        **{f"best {part}": getattr(regimen, part) for part in ("dose", "interval", "duration")},
    }
    for name in ("AUC24", "peak", "trough"):
        values |= _spread(f"best {name}", distribution(name, regimen).quantiles(POINTS[:1]))
    return values


def _on_dialysis(advised: Recommendation) -> DialysisPlan | None:
    with suppress(PKError):  # the advice says what is missing
        return advised.on_dialysis
    return None


def _is_by_protocol(advised: Recommendation) -> bool:
    with suppress(PKError):  # the advice says what is missing
        return advised.is_by_protocol and not advised.choice.strategy.never_doses()
    return False


def _urgency(advised: Recommendation, values: Mapping[str, Value]) -> tuple[str, float]:
    """And the risk, which orders patients of one urgency."""
    choice, is_judged = advised.choice, "best regimen" in values
    below, within, above = (float(values.get(name) or 0) for name in ("below", "within", "above"))
    has_plan = is_judged and advised.case.patient.as_of is not None
    is_watched = bool(choice.strategy.never_doses()) and "above" in values
    applies = {
        "hold": advised.transition.hold if has_plan else (_on_dialysis(advised) or choice).hold,
        "stop": choice.stop or any(each.code == Code.CHECK_FIRST for each in choice.alerts),
        "alarm": is_watched and above > choice.policy.practice.alarming_chance,
        "kidney injury": kidney_injury(advised.case),
        "no alarm": is_watched,
        "dialysis": _on_dialysis(advised),
        "not judged": not (is_judged or _is_by_protocol(advised)),
        "no regimen yet": "within" not in values,
        "above target": above > 0.5,
        "below target": below > 0.5,
        "on target": within > 0.5,
    }
    risk = above if is_watched else 1 - within if is_judged and "within" in values else 0.0
    return next(filter(applies.get, applies), "uncertain"), risk

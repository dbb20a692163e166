"""Write the manual's pages on the library: `python -m bayespk_xl.models.library docs/library.md`."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from itertools import groupby
from pathlib import Path

from bayespk_xl.models.description import describe
from bayespk_xl.models.facts import GRADES, spoken
from bayespk_xl.models.language import library_model
from bayespk_xl.models.library import model_names
from bayespk_xl.models.library.default_priors import default_prior
from bayespk_xl.models.model import Model
from bayespk_xl.models.practice import FIGURES, USUAL_PRACTICE
from bayespk_xl.models.protocol import Dosing, FirstRegimen, IntervalNomogram, Limits, Protocol, SafetyLimits

_GENERATED = "<!-- Made from the library's files by: python -m bayespk_xl.models.library docs/library.md -->"
_INDEX = """\
# The library: {models} models of {drugs} drugs

Each drug's page has its targets, first doses, limits and hold levels, and then its models. The first
[indication](dose-choice.md#the-indication) is the default. Some figures hold [for every
drug](library/every-drug.md).

{index}

## How far to trust it

**No pharmacist has reviewed the targets and limits.** They follow hospital protocols and summaries of
guidelines, and are for a hospital to [replace with its own](hospital.md). An MIC that calls for a review
of the drug is our own figure, except vancomycin's, and is no laboratory breakpoint.

**The models' numbers come from public implementations, not from the papers.** Have someone check a model
against its paper before it is used for a patient. The grade says how well the implementations agree:

{grades}

## Which model a patient gets

Give the drug's name as `model`, for its [default prior](models.md#the-default-prior), or give a model's
name.

A patient outside a model's **studied** ranges gets a check. One outside its **eligible** ranges, which
are ours, is from another population and gets a message and no number. So no dose is advised without an
age, even if the model's equations do not use one.

`PK_SUGGEST_MODELS` starts with models made for the patient's setting: `obesity`, `intensive care`,
`blood cancer` or `haemodialysis`. A BMI of 40 or more, and renal replacement, count without being named.
Models whose studied ranges hold come next, and then our own order of preference, which rests on no
comparison of forecasts. A model for another setting, or one that needs a covariate that was not given,
is listed only if no other is. A **reserve** comes after all the others, so it is first only for patients
who have no other model.
"""
_KEY = """\
Defaults that [no pharmacist has reviewed](../library.md#how-far-to-trust-it). **† and "Ours" mark our
own choice.** Amounts are mg, or mg/kg of the dosing weight; times are hours, and rates mg/h. Every limit
applies at once, with [those for every drug](every-drug.md). Where groups overlap, the one further right
counts."""
_STRATEGIES = {
    "monitoring": "No doses are ranked.",
    "titration": "Doses are [titrated](../dose-choice.md#titrated-drugs): none is ranked without a level.",
    "own target": "Doses are [titrated](../dose-choice.md#titrated-drugs), to a target of your own.",
    "forecast": "No doses are ranked; [the present regimen is forecast](../dose-choice.md#titrated-drugs).",
}
_FIELDS = (
    "population",
    "setting",
    "structure",
    "covariates",
    "flags",
    "studied",
    "eligible",
    "grade",
    "citation",
)


def pages(index: Path) -> dict[Path, str]:
    """The index, and in a folder beside it a page for each drug."""
    models = list(map(library_model, model_names()))
    by_drug = {drug: list(of_drug) for drug, of_drug in groupby(models, lambda model: model.drug)}
    rows = (_index_row(drug, of_drug) for drug, of_drug in by_drug.items())
    contents = _INDEX.format(
        models=len(models),
        drugs=len(by_drug),
        index=_table(["Drug", "Indications", "Protocols for", "Models"], rows),
        grades="\n".join(f"- {grade}: {text}" for grade, text in GRADES.items()),
    )
    parts = {f"{drug}.md": _drug(drug, of_drug) for drug, of_drug in by_drug.items()}
    parts["every-drug.md"] = _every_drug()
    return {
        path: "\n\n".join(filter(None, [_GENERATED, *each])) + "\n"
        for path, each in [
            (index, [contents.strip()]),
            *((index.with_name("library") / name, each) for name, each in parts.items()),
        ]
    }


def _index_row(drug: str, models: Sequence[Model]) -> list[str]:
    dosings = [model.dosing for model in models if model.dosing]
    names = dict.fromkeys(each.name for dosing in dosings for each in dosing.indications)
    groups = dict.fromkeys(each.group for dosing in dosings for each in dosing.protocols)
    page = f"library/{drug}.md"
    return [
        f"[{drug.capitalize()}]({page})",
        "; ".join(f"[{name}]({page}#{name.lower().replace(',', '').replace(' ', '-')})" for name in names),
        ", ".join(groups),
        f"[{len(models)}]({page}#models)",
    ]


def _drug(drug: str, models: Sequence[Model]) -> list[str]:
    parts = [f"# {drug.capitalize()}", _KEY]
    sharing: dict[Dosing, list[Model]] = {}
    for model in models:
        if model.dosing:
            sharing.setdefault(model.dosing, []).append(model)
    for dosing, those in sharing.items():
        which = f" with {', '.join(model.name for model in those)}" * (len(sharing) > 1)
        parts += [f"## Dosing{which}", *_dosing(those[0], dosing)]
    index = ([f"[{m.name}](#{m.name})", m.facts.population, m.facts.grade] for m in models if m.facts)
    parts += ["## Models", _table(["Model", "Population", "Grade"], index), *_default_prior(drug)]
    return parts + [part for model in models for part in _model(model)]


def _every_drug() -> list[str]:
    practice = (
        [
            name.replace("_", " "),
            f"{each['value']:g} {each['unit']}".strip(),
            each["meaning"],
            each.get("source", "Ours"),
        ]
        for name, each in FIGURES.items()
    )
    return [
        "# For every drug",
        "[A drug's own page](../library.md), and then your own limits, override any of these by name.",
        _table(["Limit", "Value", "Meaning", "From"], practice),
    ]


def _default_prior(drug: str) -> list[str]:
    prior = default_prior(drug)
    groups = [[each.group, ", ".join(each.models), each.source] for each in prior.groups]
    changed = {"every model": prior.lines, **prior.variants}
    changed |= {f"{name}, for {g.group}": own for g in prior.groups for name, own in g.variants.items()}
    lines = [
        f"- In {name}: "
        + ", ".join(f"`{label}` is `{value}`" for label, value in own.items() if label != "name")
        for name, own in changed.items()
        if own
    ]
    if not (groups or lines):
        return []
    title = f"**The [default prior](../models.md#the-default-prior)**, which `{drug}` stands for as a model:"
    return [title, _table(["For", "Models", "Why"], groups) if groups else "", "\n".join(lines)]


def _model(model: Model) -> list[str]:
    assert model.facts
    described = describe(model)
    rows = [[field.capitalize(), described[field]] for field in _FIELDS if described[field]]
    notes = [f"- **Dispute.** {text}" for text in model.facts.disputes]
    notes += [f"- {text}" for text in model.facts.cautions]
    table = _table(
        ["", ""],
        [
            *rows,
            *[["Suggested", "As a reserve"]] * model.facts.reserve,
            ["Numbers from", model.facts.sources],
        ],
    )
    return [f"### {model.name}", table, "\n".join(notes)]


def _dosing(model: Model, dosing: Dosing) -> list[str]:
    sentences = {
        f"Targets and results are in {model.level_unit}.": True,
        "The levels must state their unit.": model.level_unit_required,
        _STRATEGIES.get(dosing.strategy, ""): dosing.strategy in _STRATEGIES,
        f"**First doses.** {dosing.start}": dosing.start,
        f"A level within {dosing.earliest_level_hours:g} h of a dose is not used, and over "
        f"{dosing.toxic_level:g} † is a stop.": dosing.earliest_level_hours,
        f"**With a high trough.** {dosing.if_high} {dosing.if_toxic}".rstrip(): dosing.if_high,
        f"**Rescue** begins by {dosing.rescue_from_hours:g} h †. {dosing.rescue} "
        f"**If clearance is delayed.** {dosing.rescue_if_delayed} **Above an "
        f"alarm level.** {dosing.rescue_if_alarmed} **Once it has cleared.** {dosing.rescue_when_cleared}": (
            dosing.rescue
        ),
        f"Levels are drawn {', '.join(f'{h:g}' for h in dosing.series_hours)} h † after an infusion ends.": (
            dosing.series_hours
        ),
        f"Rescue ends under {dosing.rescue_until:g}, or {dosing.rescue_until_after_delay:g} after a delay. "
        f"The antidote's time limit is {dosing.antidote_hours:g} h.": dosing.rescue_until_after_delay,
        f"That last is said above {dosing.toxic_level:g} †.": dosing.if_toxic
        and not dosing.earliest_level_hours,
        f"**With a low trough.** {dosing.if_low}": dosing.if_low,
        f"A rise is advised only if {dosing.rise_only_if}.": dosing.rise_only_if,
        f"These words in the indication say so: {', '.join(dosing.uncontrolled)}.": dosing.uncontrolled,
        f"With these, a low level changes nothing: {', '.join(dosing.controlled)}.": dosing.controlled,
        f"A top-up soon after the start is {dosing.top_up_volume:g} L/kg † times what the level lacks of the "
        "middle of the target.": dosing.top_up_volume,
        f"A load may be followed by a pause of {dosing.after_load_hours:g} h †.": dosing.after_load_hours,
        f"In the indication, these tell of toxicity: {', '.join(dosing.toxic_signs)}.": dosing.toxic_signs,
        f"**In kidney injury.** {dosing.if_injured}": dosing.if_injured,
        f"**If pregnancy is possible.** {dosing.if_childbearing}": dosing.if_childbearing,
        f"Over {dosing.label_daily:g} mg a day is off label.": dosing.label_daily < math.inf,
        f"Over {dosing.label_daily_per_kg:g} mg/kg a day is off label.": dosing.label_daily_per_kg < math.inf,
        f"At an MIC of {dosing.review_mic:g} mg/L or more, review the choice of drug.": dosing.review_mic
        < math.inf,
    }
    alarms = [["alarm", str(alarm), alarm.source] for alarm in dosing.alarms]
    alarms += [["delayed clearance", str(level), level.source] for level in dosing.delays]
    alarms += [
        [
            f"delayed clearance, infusions from {dosing.long_infusion_hours:g} h",
            str(level),
            level.source,
        ]
        for level in dosing.long_infusion_delays
    ]
    interactions = [
        [f"on {e.drug}", f"{e.clearance:g}", f"{e.bioavailability:g}", f"{e.outlasts_hours:g} h †", e.source]
        for e in dosing.interactions
    ]
    sensitivities = [
        [
            spoken(each.usual.name),
            "no" if each.usual.is_flag else each.usual.with_unit(each.usual.span),
            each.effect
            + f" A total level is then {'corrected, or else ' * bool(each.correction)}a stop."
            * each.spoils_total,
            each.source,
        ]
        for each in dosing.sensitivities
    ]
    products = [
        [each.name, ", ".join(each.words), f"{each.salt_factor:g}" if each.salt_factor else "refused"]
        for each in dosing.products
    ]
    parts = [
        " ".join([*filter(sentences.get, sentences), *dosing.advice]),
        _table(["Group", "Target", "From"], alarms),
        _table(["Flag", "Clearance times", "Bioavailability times", "Outlasts it by", "From"], interactions),
        _table(["Covariate", "Usual", "Outside that", "From"], sensitivities),
        _table(["Product", "Named by", "Salt factor"], products),
    ]
    usual = {each.group: each for each in dosing.protocols if not each.indication}
    for place, each in enumerate(dosing.indications):
        beside = f' beside those for "{each.variant_of}"' * bool(each.variant_of)
        names = ", ".join((*each.brands, *each.words))
        words = f" Also named by these words{beside}: {names}." * bool(names)
        words += f" A rise is advised only if {each.rise_only_if}." * bool(each.rise_only_if)
        standing = "Only the limits that differ from the default's are shown." if place else "The default."
        parts += [f"### {each.name[0].upper()}{each.name[1:]}", " ".join([standing + words, *each.advice])]
        own = [protocol for protocol in dosing.protocols if protocol.indication == each.name]
        parts += _protocols(own, usual) if place else _protocols(list(usual.values()), {})
    return parts if dosing.indications else parts + _protocols(list(usual.values()), {})


def _protocols(protocols: Sequence[Protocol], usual: Mapping[str, Protocol]) -> list[str]:
    """Limits are left out where they are as in `usual`, or else as for every drug."""
    targets = [
        [protocol.group + kind, str(target), target.source]
        for protocol in protocols
        for kind, listed in (("", protocol.targets), (", continuous", protocol.continuous_targets))
        for target in listed
    ]
    first = [
        [", ".join([each.group, *map(str, row.applies)]), _first_regimen(row), row.source]
        for each in protocols
        for row in each.first_regimens
    ]
    lines = [
        [
            f"{chart.name}, for {chart.dose_per_kg:g} mg/kg",
            f"{interval:g} h",
            _line(chart, levels),
            chart.source,
        ]
        for chart in dict.fromkeys(each.interval_nomogram for each in protocols)
        if chart
        for interval, *levels in chart.lines
    ]
    first += [
        [", ".join([each.group, *map(str, row.applies)]), f"{row}. {row.remark}".rstrip(), row.source]
        for each in protocols
        for row in each.starts
    ]
    limits = [["applies to", *(", ".join(map(str, each.applies)) or "all" for each in protocols)]]
    unstated = {each.name: each.default for each in (*fields(Limits), *fields(SafetyLimits))}
    for name, default in (unstated | vars(USUAL_PRACTICE)).items():
        if any(
            each.settings[name] != usual[each.group].settings[name]
            if usual
            else name in each.ours or each.settings[name] != default
            for each in protocols
        ):
            limits.append([name.replace("_", " "), *(_limit(each, name) for each in protocols)])
    if any(each.strategy in _STRATEGIES for each in protocols):
        limits.append(["ranking", *(_STRATEGIES.get(each.strategy, "As above") for each in protocols)])
    if any(each.monitoring for each in protocols):
        limits.append(["levels", *(each.monitoring for each in protocols)])
    return [
        _table(["Group", "Target", "From"], targets),
        _table(["Group", "Until there is a level", "From"], first),
        _table(["Nomogram for adults", "Interval", "For a level under the line from", "From"], lines),
        _table(["Limit", *(each.group for each in protocols)], limits) if protocols else "",
    ]


def _line(chart: IntervalNomogram, levels: Sequence[float]) -> str:
    return " to ".join(f"{level:g} at {hours:g} h" for level, hours in zip(levels, chart.hours, strict=True))


def _first_regimen(row: FirstRegimen) -> str:
    def span(ends: Sequence[float]) -> str:
        return " to ".join(f"{each:g}" for each in dict.fromkeys(ends))

    if not row.intervals:
        return "by levels"
    dose = f"{span(row.mg)} mg" if row.mg[0] else "the range of the load"
    if row.per_kg:
        dose = f"{span(row.per_kg)} mg/kg" + f", at most {row.mg[1]:g} mg," * (row.mg[1] < math.inf)
    return f"{dose} every {' or '.join(f'{hours:g}' for hours in row.intervals)} h"


def _limit(protocol: Protocol, name: str) -> str:
    value = protocol.settings[name]
    if isinstance(value, bool):
        text = "yes" if value else "no"
    elif isinstance(value, tuple):
        text = ", ".join(f"{hours:g}" for hours in value)
    else:
        text = value if isinstance(value, str) else f"{value:g}" if 0 < value < math.inf else "none"
    return text + " †" * (name in protocol.ours)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(row)} |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body]) if body else ""


if __name__ == "__main__":
    for path, text in pages(Path(sys.argv[1])).items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")

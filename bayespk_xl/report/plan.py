"""A recommendation as lines, one for each thing to know or do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from bayespk_xl.dosing.choice import remarks
from bayespk_xl.dosing.choice.attainment import POINTS, Option
from bayespk_xl.dosing.choice.measurable import tablets
from bayespk_xl.dosing.choice.ranking import Choice
from bayespk_xl.dosing.choice.reasons import Code, Reason
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.targets import COURSE
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.first_order import first_order
from bayespk_xl.dosing.kidney_function import kidney_injury
from bayespk_xl.dosing.regimens import WEEK, is_continuous
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.report.dialysis import dialysis_items
from bayespk_xl.report.formats import (
    capitalised,
    dose_text,
    listed,
    measure_text,
    mg,
    percent,
    regimen_text,
    spread_text,
    target_text,
)
from bayespk_xl.report.headline import rise_condition, summary
from bayespk_xl.report.reasons import reason_text, rules_text
from bayespk_xl.report.templates import Words

_LABELS: dict[str, str] = {Code.BINDING_LIMIT: "dose limits", "tablets": "strengths"}


class Kind(Enum):
    ORDER = auto()
    """A sheet or a note has said these in its heading."""
    REMARK = auto()
    FORECAST = auto()


class Line(NamedTuple):
    """In words and, where it has them, as a number with its 90% interval."""

    kind: Kind
    item: str
    text: str
    value: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def label(self) -> str:
        """What a sheet or a note calls it."""
        return _LABELS.get(self.item, self.item)

    @property
    def labelled(self) -> str:
        return f"{capitalised(self.label)}: {self.text}"


@lru_cache(maxsize=4)
def plan_lines(advised: Recommendation) -> list[Line]:
    """The first line is the action, and the second the summary. A stop withholds all but alarm levels."""
    choice = advised.choice
    choice.refuse(None if choice.unranked else choice.stop)
    action = Action.NO_REGIMEN if advised.action == Action.STOP else advised.action
    lines = [Line(Kind.ORDER, "action", action.value), Line(Kind.ORDER, "summary", summary(advised))]
    if choice.stop:
        lines.append(_remark(choice.stop, advised))
    if not advised.withheld:
        lines += _order(advised)
    if plan := advised.on_dialysis:
        for item, text, numbers, is_said_apart in dialysis_items(advised, plan):
            kind = Kind.ORDER if is_said_apart else Kind.REMARK
            lines.append(Line(kind, item, text, *numbers))
    lines += (_remark(reason, advised) for reason in advised.remarks)
    lines += _whole_course(choice, advised.withheld) if advised.withheld else _forecasts(advised)
    if (
        advised.withheld
        and advised.withheld.code in (Code.FIRST_DOSE, Code.PROTOCOL_ORDER)
        and (aims := targets_text(choice, None))
    ):
        lines.append(Line(Kind.ORDER, "target", aims))
    if present := advised.unchanged:
        lines.append(Line(Kind.ORDER, "target", targets_text(choice, present)))
        lines.append(Line(Kind.FORECAST, "chance", _chances(present), present.within))
        line = _predicted("predicted", choice, present)
        lines.append(
            line._replace(
                text=f"On {regimen_text(present.regimen)}: {line.text}{_in_proportion(choice, present)}"
            )
        )
    if advice := (
        *choice.policy.dosing.advice,
        *(choice.policy.indication.advice if choice.policy.indication else ()),
    ):
        lines.append(Line(Kind.FORECAST, "advice", " ".join(advice)))
    return [*lines, Line(Kind.ORDER, "model", _models(choice))]


def targets_text(choice: Choice, option: Option | None) -> str:
    targets = choice.policy.targets_of(option.regimen) if option else choice.policy.targets
    return " and ".join(target_text(target, choice.case.models[0]) for target in targets)


def ranking_text(choice: Choice) -> list[str]:
    """What must be said beside the regimen ranked first, where no plan is shown."""
    injury = "Creatinine has risen, so there is no steady state: decide the next dose only."
    lead = [injury * bool(kidney_injury(choice.case)), rules_text(choice.bound_by)]
    return [*filter(None, lead), *(reason_text(each, choice.case) for each in remarks.on_ranking(choice))]


def _remark(reason: Reason, advised: Recommendation) -> Line:
    values = reason.values
    item = measure_text(values["alarm"]) if reason.code == Code.ALARM_CHANCE else reason.code.value
    numbers = values.get("rising") or [values.get("chance") if reason.code != Code.POOR_CHANCE else None]
    return Line(Kind.REMARK, item, reason_text(reason, advised.case), *numbers)


def _order(advised: Recommendation) -> Iterator[Line]:
    transition, regimen, clock = advised.transition, advised.option.regimen, advised.case.clock
    yield Line(Kind.ORDER, "regimen", regimen_text(regimen), regimen.dose)
    for first in transition.coming[:1]:
        if transition.first:
            yield Line(Kind.ORDER, transition.first, dose_text(first), first.amount)
        yield Line(Kind.ORDER, "start", clock.ward_text(first.time), clock.cell(first.time))
    yield Line(Kind.ORDER, "target", targets_text(advised.choice, advised.option))
    strengths = advised.choice.policy.limits.strengths
    is_tablets = regimen.oral and advised.case.dose_basis.salt_factor == 1  # else it is another product
    is_tablets = is_tablets and not advised.is_left_to_the_day
    if made_up := strengths and is_tablets and tablets(regimen.dose, strengths):
        each = listed([f"{count} × {mg(strength)}" for strength, count in made_up.items()])
        dose = f" of {mg(regimen.dose)}" * bool(rise_condition(advised))
        yield Line(Kind.REMARK, "tablets", f"Each dose{dose} is {each}.")


def _forecasts(advised: Recommendation) -> Iterator[Line]:
    choice, option, transition = advised.choice, advised.option, advised.transition
    alone = ", from the next dose and those given" * bool(transition.undecided)
    days = advised.next_two_days if option.regimen.interval < WEEK else ()
    for item, spread in zip(("next 24 h", "24 to 48 h"), days, strict=False):
        yield Line(
            Kind.FORECAST, item, f"AUC {spread_text(spread, 'AUC24', choice.case.models[0])}{alone}", *spread
        )
    yield Line(Kind.FORECAST, "chance", _chances(option), option.within)
    predicted = _predicted("predicted", choice, option)
    kept_up = f" That is if {regimen_text(option.regimen)} were kept up." * bool(transition.undecided)
    kept_up += f" That is after the rise to {mg(option.regimen.dose)}." * bool(rise_condition(advised))
    yield predicted._replace(text=predicted.text + kept_up + _in_proportion(choice, option))
    yield from _hand_calculation(choice)
    if transition.past and choice.present and choice.present.regimen != option.regimen:
        line = _predicted("present regimen", choice, choice.present)
        yield line._replace(
            text=f"{regimen_text(choice.present.regimen)}. {line.text} {_chances(choice.present)}"
        )


def _in_proportion(choice: Choice, option: Option) -> str:
    """What a steady or high trough gives by that sum, where the forecast is far from it."""
    latest, policy, regimen = choice.safety.latest, choice.policy, option.regimen
    if not (latest and latest.regimen and latest.is_at_the_end and latest.regimen == policy.present):
        return ""
    is_linear = regimen.interval == latest.regimen.interval and not (
        policy.saturable or latest.level.censored
    )
    is_steady = dose_history(choice.case).since(latest.regimen) == -math.inf
    if not (
        is_linear
        and policy.targets[0].measure == "trough"
        and (is_steady or latest.is_above(policy.trough_range[1]))
    ):
        return ""
    level, words = latest.level.value * regimen.dose / latest.regimen.dose, Words(choice.case)
    ratio, near = level / choice.assessor.spread("trough", regimen).median, policy.practice.least_change
    is_over = (
        level > policy.trough_range[1] and regimen.dose < latest.regimen.dose and not option.is_excessive
    )
    if not (is_over or ratio > near or (is_steady and ratio < 1 / near)):
        return ""
    if regimen.dose == latest.regimen.dose:
        return " That lies between the measured trough and the population's, since one level can mislead."
    then = ", so a further cut may be needed" * is_over
    return words(
        f" In proportion to the measured trough it would be {{level:2}} {{unit}}{then}.", level=level
    )


def _hand_calculation(choice: Choice) -> Iterator[Line]:
    """With our own figures beside it."""
    if choice.policy.saturable or choice.assessor.course or not (found := first_order(choice.case)):
        return
    words, values = Words(choice.case), found._asdict()
    text = "From {levels[0]:reading} and {levels[1]:reading}, by first-order decay: "
    text += "half-life {half_life:2} h"
    if not found.shows_the_peak:
        yield Line(Kind.FORECAST, "hand calculation", words(f"{text}.", **values))
        return
    text += ", peak {peak}"
    if choice.policy.aims_at_peak:
        hours, present = choice.policy.targets[0].hours, choice.policy.present
        values |= {"timed": hours and found.level(hours), "trough": present and found.level(present.interval)}
        text += f", level at {hours:g} h {{timed}}" if hours else ""
        text += ", trough {trough:2}" * bool(present)
    if choice.policy.aims_at_peak or not (found.regimen and found.auc24):
        text += " {unit}."
        if (present := choice.policy.present) and choice.policy.aims_at_peak:
            is_higher = choice.assessor.spread("trough", present).low > found.level(present.interval)
            text += " The fall slows late in the interval, so the true trough is higher." * is_higher
        yield Line(Kind.FORECAST, "hand calculation", words(text, **values))
        return
    ours = choice.assessor.spread("AUC24", found.regimen)
    basis = "at steady state" if found.is_first_dose else "if that was steady state"
    text += f", trough {{trough:level}}, and AUC24 {{auc24}} on {{regimen:regimen}} {basis}. "
    text += "Ours, from the whole record: {ours:area}."
    yield Line(Kind.FORECAST, "hand calculation", words(text, ours=ours, **values), found.auc24)


def _chances(option: Option) -> str:
    within, below, above = (percent(each, "<", ">") for each in (option.within, option.below, option.above))
    return f"On target {within}, too low {below}, too high {above}."


def _predicted(item: str, choice: Choice, option: Option) -> Line:
    """Each target's measure, and at steady state the trough. The numbers are those of the main target."""
    regimen, targets = option.regimen, choice.policy.targets_of(option.regimen)
    asked, is_steady = {measure_text(t): (t.measure, t.hours) for t in targets}, targets[0].measure != COURSE
    if is_steady:
        extra = "AUC24" if is_continuous(regimen) else "trough"
        asked.setdefault(extra, (extra, None))
    if hours := _hour_drawn(choice, regimen):
        asked.setdefault(f"level at {hours:g} h", ("level", hours))
    spreads = {
        name: choice.assessor.spread(measure, regimen, hours) for name, (measure, hours) in asked.items()
    }
    text = "; ".join(f"{n} {spread_text(s, asked[n][0], choice.case.models[0])}" for n, s in spreads.items())
    text += ", at steady state" * is_steady + ", from the population alone" * (not choice.case.fitted_levels)
    if (latest := choice.safety.latest) and latest.level.uncorrected:
        share = latest.level.uncorrected / latest.level.value
        text += f", corrected for albumin: the laboratory's figure will be about {share:.0%} of that"
    return Line(Kind.FORECAST, item, f"{capitalised(text)}.", *next(iter(spreads.values())))


def _hour_drawn(choice: Choice, regimen: Regimen) -> float | None:
    """Of a level that stands for a trough though it was drawn mid-interval, to compare like with like."""
    latest = choice.safety.latest
    if not (latest and latest.regimen and latest.is_trough and not latest.is_at_the_end):
        return None
    hours = round((latest.intervals_after_dose or 0) * latest.regimen.interval)
    return hours if hours < regimen.interval == latest.regimen.interval else None


def _whole_course(choice: Choice, withheld: Reason) -> Iterator[Line]:
    if exposure := withheld.values.get("exposure"):
        target, spread = choice.policy.targets[0], exposure.quantiles(POINTS)
        chance, area = (
            exposure.probability(target.low, target.high),
            spread_text(spread, COURSE, choice.case.models[0]),
        )
        yield Line(Kind.ORDER, "target", targets_text(choice, None))
        yield Line(Kind.FORECAST, "chance", f"On target {percent(chance)}.", chance)
        yield Line(Kind.FORECAST, "predicted", f"Course AUC {area}.", *spread)


def _models(choice: Choice) -> str:
    models = choice.case.models
    if len(models) == 1:
        return models[0].name
    weights = choice.posterior.model_weights
    return ", ".join(f"{model.name} ({percent(w)})" for model, w in zip(models, weights, strict=True))

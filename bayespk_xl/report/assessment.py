"""Where the patient stands, in a line of clinical words."""

from __future__ import annotations

import math

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.attainment import Option
from bayespk_xl.dosing.choice.confirmed import (
    high_trough,
    is_read_by_hand,
    is_unread,
    low_peak,
    measured_peak,
)
from bayespk_xl.dosing.choice.filters import has_surplus
from bayespk_xl.dosing.choice.latest_level import excluded_high_level
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.safety import Rule
from bayespk_xl.dosing.choice.steps import new_interactions
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.dose_history import dose_history
from bayespk_xl.dosing.first_order import first_order
from bayespk_xl.dosing.kidney_function import creatinines_since, is_creeping, kidney_injury
from bayespk_xl.dosing.regimens import DAY, daily
from bayespk_xl.report.dialysis import status_text
from bayespk_xl.report.formats import creatinine_text, listed, measure_text, regimen_text, spread_text
from bayespk_xl.report.reasons import reasons_text
from bayespk_xl.report.record import follows_kidneys, when_drawn
from bayespk_xl.report.templates import Words


def assessment(advised: Recommendation) -> str:
    case, latest = advised.case, advised.choice.safety.latest
    if latest:
        level = _recent_levels(case)
    elif len(given := dose_history(case).given) == 1 and not given[0].every:
        level = Words(case)("One dose so far: {dose:dose} at {dose.time:time}. No level yet.", dose=given[0])
    else:
        level = f"No {'usable ' * bool(case.levels)}level yet." if given else "No dose has been given yet."
    if latest and latest.is_below(advised.choice.policy.trough_range[0]):
        level = f"{level} {_held_before(case)}".rstrip()
    if doubted := excluded_high_level(advised.choice.policy):
        level += Words(case)(
            " The level of {level:reading} is excluded, and must be repeated.", level=doubted
        )
    dialysis = ""
    if case.dialysis.kind != "no":
        dialysis = f"{'After' if case.dialysis.has_stopped else 'On'} {status_text(case)}."
    read = reasons_text((each for each in advised.remarks if each.code == Code.NOMOGRAM), case)
    return " ".join(
        filter(
            None,
            (dialysis, level, read, _exposure(advised), _cause(advised), _signs(advised), _kidneys(advised)),
        )
    )


def _recent_levels(case: Case) -> str:
    """The last two of a day, or a series after one dose as a whole."""
    words, last = Words(case), case.fitted_levels[-1]
    recent = [each for each in case.fitted_levels if last.time - each.time < DAY]
    dosed = max((dose.time for dose in case.given if dose.time < last.time), default=math.inf)
    if (series := [each for each in recent if each.time > dosed])[2:]:
        return words(
            "{count} levels after the dose of {dosed:time}, the last {last:reading}.",
            count=len(series),
            dosed=dosed,
            last=last,
        )
    readings = (words.reading(each) + when_drawn(case, each) for each in recent[-2:])
    return f"Level{'s' * bool(recent[1:])} {' and '.join(readings)}."


def _cause(advised: Recommendation) -> str:
    """An interacting drug that would explain a trough out of range."""
    latest, (floor, ceiling) = advised.choice.safety.latest, advised.choice.policy.trough_range
    if not (latest and latest.is_trough_or_later):
        return ""
    drugs = [
        each.values["interaction"].drug
        for each in advised.remarks
        if each.code == Code.INTERACTION and each.values["is_on"]
        if each.values["time"] is None or each.values["time"] < latest.level.time
        if (latest.is_above(ceiling) if each.values["interaction"].exposure > 1 else latest.is_below(floor))
    ]
    return f"The likely cause is {listed(drugs)}." if drugs else ""


def _signs(advised: Recommendation) -> str:
    return "The indication names signs of toxicity." * advised.shows_toxicity


def _held_before(case: Case) -> str:
    """A dose that was left out in the day or two before the latest level, after which dosing went on."""
    drawn = case.fitted_levels[-1].time
    held = [t for t in dose_history(case).held if drawn - 1.5 * DAY < t < min(drawn, case.given[-1].time)]
    return Words(case)("The held dose of {time:time} lowered it.", time=held[-1]) if held else ""


def _kidneys(advised: Recommendation) -> str:
    case, policy = advised.case, advised.choice.policy
    if kidney_injury(case):
        return "Creatinine shows acute kidney injury."
    before, *_ = since = creatinines_since(case, case.start)
    if is_creeping(case, policy.practice.creatinine_creep):
        itself = f", {case.models[0].drug} too" * bool(policy.dosing.if_injured or policy.safety.level_first)
        return (
            f"Creatinine is up {since[-1] / before - 1:.0%}, from {creatinine_text(before)}: look for "
            f"dehydration, and review every drug that may be the cause{itself}."
        )
    if max(since) >= policy.practice.creatinine_creep * before:
        return f"Creatinine rose by {max(since) / before - 1:.0%}, and is recovering."
    return ""


def _exposure(advised: Recommendation) -> str:
    choice = advised.choice
    if advised.withheld and advised.withheld.code == Code.MONITORING_ONLY:
        return _clearance(advised)
    if choice.stop:
        return "The record must be put right before exposure can be judged."
    if advised.withheld and not advised.unchanged:
        if (advised.on_dialysis or choice).hold:
            return "That is too high for a further dose."
        return "" if advised.on_dialysis else _against_the_range(advised)
    if not dose_history(advised.case).given:
        basis = "size, age and kidneys" if follows_kidneys(advised) else "size and age"
        return f"The first regimen rests on the patient's {basis}, and not on a level."
    if choice.reading:
        return ""
    if any(each.code == Code.NO_TROUGH for each in advised.leading):
        return "That is not a trough, and cannot be read against the target."
    if not advised.withheld and (hold := advised.transition.hold):
        if high_trough(choice.policy):
            return "The trough is too high for a further dose."
        if hold.due > hold.level.time:
            return "The fit expects too much to be left when the next dose is due."
        return "That is too high for a further dose."
    present = choice.present
    if not present:
        is_free = choice.safety.latest and not advised.withheld and not advised.transition.is_hold
        is_single = is_free and len(advised.case.given) == 1 and choice.policy.hold_levels[0] < math.inf
        return _course(advised) or _after_one_dose(advised) * bool(is_single)
    return _by_the_levels(advised, present) or _by_the_forecast(advised, present)


def _after_one_dose(advised: Recommendation) -> str:
    levels = "Those follow" if advised.case.fitted_levels[1:] else "That follows"
    latest, floor = advised.choice.safety.latest, advised.choice.policy.trough_range[0]
    verdict = "the level is low" if latest and latest.is_below(floor) else "nothing calls for a hold"
    return f"{levels} a single dose, and {verdict}."


def _against_the_range(advised: Recommendation) -> str:
    """Where there is no plan to say it."""
    choice = advised.choice
    if not advised.withheld or advised.withheld.code != Code.RENAL_REPLACEMENT:
        return ""
    latest, (floor, ceiling) = choice.safety.latest, choice.policy.trough_range
    if not (latest and latest.is_trough and floor and ceiling < math.inf):
        return ""
    place = "under" if latest.is_below(floor) else "over" if latest.is_above(ceiling) else "in"
    return Words(advised.case)(
        f"That is {place} the range of {{floor:g}} to {{ceiling:level}}.", floor=floor, ceiling=ceiling
    )


def _by_the_levels(advised: Recommendation, present: Option) -> str:
    """Nothing, unless it is they and not the forecast that the plan rests on."""
    choice, lead = advised.choice, f"On {regimen_text(present.regimen)}"
    targets, (floor, ceiling) = choice.policy.targets_of(present.regimen), choice.policy.trough_range
    if any(each.code == Code.CONFIRMED for each in advised.remarks):
        if is_unread(choice.policy):
            return f"That level would put the peak and the trough in range {lead[0].lower()}{lead[1:]}."
        by_hand = is_read_by_hand(choice.policy) and first_order(advised.case) is not None
        what = "levels are" if by_hand or advised.case.fitted_levels[1:] else "level is"
        return f"{lead} the measured {what} on target{', by first-order decay' * by_hand}."
    if low_peak(choice.policy):
        return f"{lead} the levels put the peak under its target."
    history = dose_history(advised.case)
    held = history.held_after(history.administrations[-1], advised.case.now)
    if held and not advised.withheld and advised.action != Action.HOLD and choice.safety.latest:
        return (
            Words(advised.case)("Doses have been held since {time:time}, and may now resume.", time=held[0])
            + f" {lead}, exposure was too high." * present.is_excessive
        )
    latest, bound_by = choice.safety.latest, () if advised.withheld else advised.transition.bound_by
    is_out = latest and latest.is_trough and (latest.is_below(floor) or latest.is_above(ceiling))
    if latest and is_out and latest.is_below(floor) and targets[0].measure == "fT>MIC":
        return f"{lead} that trough is under the MIC, so exposure is too low."
    is_moved = is_out and present.within > 0.5 and advised.regimen not in (None, present.regimen)
    is_moved = is_moved or (is_out and targets[0].measure == "trough" and advised.regimen != present.regimen)
    is_early = any(each.code == Code.AWAITS_LEVEL for each in advised.leading)
    is_low = latest and targets[0].measure == "trough" and latest.is_under_the_floor(floor)
    if latest and latest.is_trough and choice.policy.aims_at_peak and present.below > 0.5 and not is_out:
        return f"{lead} that trough is low enough. No peak has been measured." * (
            not measured_peak(choice.policy)
        )
    is_moved = is_moved or is_low or bool(is_early and floor and latest and latest.is_trough)
    is_overruled = is_moved or not {Rule.LOW_TROUGH, Rule.HIGH_TROUGH}.isdisjoint(bound_by)
    if latest := latest if is_overruled else choice.strategy.deciding_level():
        words, verdict = Words(advised.case), "in range"
        if targets[0].measure == "AUC24" and floor and ceiling < math.inf:
            area = choice.assessor.spread("AUC24", present.regimen)
            verdict += words(
                " ({floor:g} to {ceiling:level}), with an AUC24 of {area:area}",
                floor=floor,
                ceiling=ceiling,
                area=area,
            )
        if latest.is_below(floor):
            verdict = f"low: under {words.level(floor)}"
        elif latest.is_above(ceiling):
            verdict = f"high: over {words.level(ceiling)}"
        name = "trough" if latest.is_at_the_end and not choice.policy.on_infusion else "level"
        return f"{lead} that {name} is {verdict}.{' It is not yet steady.' * is_early}"
    return ""


def _by_the_forecast(advised: Recommendation, present: Option) -> str:
    choice, model = advised.choice, advised.case.models[0]
    basis = "On" if advised.case.fitted_levels else "By the population alone, on"
    lead = f"{basis} {regimen_text(present.regimen)}"
    targets = choice.policy.targets_of(present.regimen)
    shown = [each for each in targets if each.high < math.inf] if present.above > 0.5 else targets[:1]
    over = [t for t in shown if choice.assessor.spread(t.measure, present.regimen, t.hours).median > t.high]
    expected = (
        f"{'forecast ' * (each.measure == 'trough')}{measure_text(each)} "
        + spread_text(choice.assessor.spread(each.measure, present.regimen, each.hours), each.measure, model)
        for each in over or shown
    )
    is_cut = advised.regimen is not None and daily(advised.regimen) < daily(present.regimen)
    surplus = " The trough is many times the MIC: less drug will do, with less risk of toxicity." * (
        is_cut and present.within > 0.5 and has_surplus(choice.assessor, present.regimen)
    )
    surplus = surplus or _why_changed(advised, present)
    return f"{lead}{_newly_on(advised)}, exposure {_verdict(present)}: {'; '.join(expected)}.{surplus}"


def _why_changed(advised: Recommendation, present: Option) -> str:
    """Where the best estimate is on target."""
    if (
        advised.regimen in (None, present.regimen)
        or advised.chosen
        or max(present.below, present.above) > 0.5
    ):
        return ""
    edge = "top" if present.above > present.below else "bottom"
    return f" That is near the {edge} of the range, and the new dose leaves more room."


def _newly_on(advised: Recommendation) -> str:
    changes = new_interactions(advised.choice.posterior, advised.choice.policy)
    drugs = [each.drug for each, change in changes.items() if change > 0]
    return f", once the new {listed(drugs)} takes effect" if drugs else ""


def _clearance(advised: Recommendation) -> str:
    """It is never called normal."""
    choice, case = advised.choice, advised.case
    if delay := next((each for each in choice.alerts if each.code == Code.DELAYED_CLEARANCE), None):
        return (
            f"Clearance {'is' if delay.values['level'] or delay.values['is_alarmed'] else 'may be'} delayed."
        )
    assert advised.withheld
    limit, latest = advised.withheld.values["limit"], choice.safety.latest
    if choice.alerts or choice.stop or not (limit and latest and latest.level.time > case.course_starts[-1]):
        return ""
    if advised.withheld.values["is_cleared"]:
        return Words(case)("That is under {limit:level}.", limit=limit)
    if latest.is_below(limit):
        return "That is lower than the time or the other levels suggest: repeat it before rescue ends."
    if advised.withheld.values["was_delayed"]:
        return Words(case)("After a delay in clearance, it must fall under {limit:level}.", limit=limit)
    return "No level so far shows a delay."


def _course(advised: Recommendation) -> str:
    """Where one dose of a course has been given: what the course would come to at that dose."""
    choice = advised.choice
    if advised.withheld or not (kept := choice.strategy.kept_up()):
        return ""
    target = choice.policy.targets[0]
    spread = spread_text(
        choice.assessor.spread(target.measure, kept.regimen), target.measure, advised.case.models[0]
    )
    return (
        f"Kept at {regimen_text(kept.regimen)}, exposure {_verdict(kept)}: {measure_text(target)} {spread}."
        + _why_changed(advised, kept)
    )


def _verdict(option: Option) -> str:
    """With no chance above a half, the median is in range."""
    chances = {"on target": option.within, "too low": option.below, "too high": option.above}
    likeliest = max(chances, key=lambda each: chances[each])
    if chances[likeliest] > 0.5:
        return f"is {'very likely' if chances[likeliest] > 0.9 else 'probably'} {likeliest}"
    return "is on target at the best estimate"

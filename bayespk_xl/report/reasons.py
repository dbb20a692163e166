"""The words for each of a recommendation's reasons."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.choice.attainment import Spread
from bayespk_xl.dosing.choice.candidates import Limit
from bayespk_xl.dosing.choice.reasons import Code, Reason, Withheld
from bayespk_xl.dosing.choice.safety import Hold, Rule
from bayespk_xl.dosing.kidney_function import KidneyInjury
from bayespk_xl.dosing.records import Level
from bayespk_xl.dosing.regimens import DAY
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.protocol import Target
from bayespk_xl.report import protocol
from bayespk_xl.report.findings import finding_text
from bayespk_xl.report.formats import mg
from bayespk_xl.report.templates import Words

_BREAKS = {
    Rule.LOW_TROUGH: "gives too little for the trough that was measured",
    Rule.HIGH_TROUGH: "gives too much for the trough that was measured",
    Rule.KIDNEY_INJURY: "gives a larger or earlier dose than the present one, in kidney injury",
    Rule.LARGEST_RISE: "raises the daily dose by more than one step allows",
    Rule.FAR_ABOVE: "is far above the protocol",
    Rule.OTHER_PROTOCOL: "is not of the protocol in force",
    Rule.RETITRATE: "does not titrate again after a long gap",
    Rule.RENAL_REPLACEMENT: "is a standing regimen within a week of renal replacement",
}
"""What a regimen that breaks each rule does."""
_BINDS = {
    Rule.HOLD_LEVEL: "Doses are held on the measured level, whatever the forecast.",
    Rule.LOW_TROUGH: "The measured trough outranks the forecast, and calls for no less than this.",
    Rule.HIGH_TROUGH: "The measured trough outranks the forecast, and allows no more than this.",
    Rule.KIDNEY_INJURY: "In kidney injury the next dose is no larger and no sooner than the present one.",
    Rule.NO_DELAY: "The patient is under target, so the next dose is no later than the old order's.",
    Rule.LARGEST_RISE: "The daily dose rises by no more than one step allows.",
    Rule.RENAL_REPLACEMENT: "On renal replacement, only a patient with no dose yet gets a load.",
    Rule.UNACCOUNTED: "There is no load or catch-up dose while the record does not account for every dose.",
}
"""Why a plan is not what the fit alone would give."""
_OUTSIDE = {
    "max_dose": "above the limit of {value:mg} a dose",
    "max_daily": "above the limit of {value:mg} a day",
    "max_infusion_rate": "faster than the limit of {value:mg}/h",
    "infusion_hours": "shorter than the usual infusion of {value:hours}",
    "min_dose": "below the least dose of {value:mg}",
    "doses": "not one of the listed doses",
    "dose_step": "not a multiple of {value:mg}",
    "continuous": "a continuous infusion, which the targets and limits do not provide for",
    "intervals": "not at one of the listed intervals",
}
_BEYOND = {
    "max_daily": "More than {value:mg} a day",
    "max_dose": "More than {value:mg} a dose",
    "min_dose": "Less than {value:mg} a dose",
    "dose_step": "A step of less than {value:mg}",
    "intervals": "An interval longer than {value:hours}",
}


def reason_text(reason: Reason, case: Case) -> str:
    words, template = Words(case), TEMPLATES[reason.code]
    return words(template, **reason.values) if isinstance(template, str) else template(words, **reason.values)


def reasons_text(reasons: Iterable[Reason], case: Case) -> str:
    return " ".join(reason_text(reason, case) for reason in reasons)


def error_text(error: PKError) -> str:
    """Advice that is withheld has its reasons as values. Any other error is in words already."""
    if not isinstance(error, Withheld):
        return str(error)
    *alerts, why = error.reasons
    lead = "Withheld until this is put right. " * (why.code == Code.STOP)
    return f"{reasons_text(alerts, error.case)} {lead}{reason_text(why, error.case)}".lstrip()


def breaches_text(rules: Iterable[Rule]) -> str:
    return "; it ".join(_BREAKS[rule] for rule in dict.fromkeys(rules))


def rules_text(rules: Iterable[Rule]) -> str:
    return " ".join(_BINDS[rule] for rule in rules)


def _outside(words: Words, limit: Limit) -> str:
    return words(_OUTSIDE[limit.name], value=limit.value)


def _hold(words: Words, hold: Hold, is_infused: bool, by: float) -> str:
    order = "Stop the infusion" if is_infused else "Give no further dose"
    repeat = "now" if by <= words.case.now else words("by {by:time}", by=by)
    verdict = "is above {limit:g}"
    if hold.due > hold.level.time:
        when = (
            "now"
            if hold.due <= words.case.now
            else words("at {due:time}, when a dose would be due", due=hold.due)
        )
        verdict = f"puts it near {{carried}} {when}, which is above {{limit:g}}"
    return words(
        f"{order}, and repeat the level {repeat}. The level of {{level:reading}} {verdict}.", **hold._asdict()
    )


def _alarm_passed(words: Words, level: Level, hours: float) -> str:
    excluded = "It is excluded from the fit: act on it unless it is known to be false."
    action = excluded if level.excluded else "Act on the measurement."
    return words(
        f"MEASURED ABOVE THE ALARM LEVEL: {{level:result}} at {{hours}} h. {action}", level=level, hours=hours
    )


def _delayed(
    words: Words,
    level: Level | None,
    hours: float | None,
    injury: KidneyInjury | None,
    expected: Target | None,
    is_alarmed: bool,
    antidote_by: float,
) -> str:
    dosing = words.case.dosing
    signs = (
        [words("{level:result} at {hours} h", level=level, hours=hours)] if level and not is_alarmed else []
    )
    signs += [words("likely to be over {e.high:level} at {e.hours:g} h", e=expected)] if expected else []
    signs += [f"creatinine up {injury.latest / injury.baseline - 1:.0%}"] if injury else []
    verdict = (
        f"CLEARANCE {'IS' if level or is_alarmed else 'MAY BE'} DELAYED: {', with '.join(signs)}".rstrip(": ")
    )
    verb = "Begin or continue" if expected else "Continue"
    said = [f"{verdict}. {verb} rescue, and review its dose now. Tell the consultant."]
    said.append(dosing.rescue_if_delayed)
    if is_alarmed and dosing.rescue_if_alarmed:
        limit = (
            "If it is given, that must be by"
            if words.case.now <= antidote_by
            else "Its usual time limit passed at"
        )
        said += dosing.rescue_if_alarmed, f"{limit} {words.time(antidote_by)} ({dosing.antidote_hours:g} h)."
    return " ".join(filter(None, said))


def _alarm_chance(
    words: Words,
    alarm: Target,
    chance: float | None,
    spread: Spread | None,
    drawn: Level | None,
    passed: Reason | None,
) -> str:
    text = "The chance of being above {limit:g} {unit} is {chance:percent}. Predicted: {spread:spread}."
    if drawn:
        text = "Measured: {drawn:result}; the alarm level is {limit:g}."
    elif chance is None:
        text = "No prediction until the stop is put right."
    lead = reasons_text([passed] if passed else [], words.case)
    return f"{lead} {words(text, limit=alarm.high, chance=chance, spread=spread, drawn=drawn)}".lstrip()


def _end_of_rescue(words: Words, limit: float, time: float | None, earliest: float | None) -> str:
    when = "not expected under {limit:level} " + ("before about {time:time}" if time else "within two weeks")
    if earliest is not None:
        when = "expected under {limit:level} between {earliest:time} and {time:time}"
    return words(
        f"The level is {when}, and may take far longer. Only a measured level ends rescue.",
        limit=limit,
        time=time,
        earliest=earliest,
    )


def _renal_replacement(
    words: Words, waits: bool, is_first: bool, loads: Sequence[float], has_plan: bool
) -> str:
    lead = "No standing regimen is ranked on dialysis or other renal replacement, or within a week of it"
    if has_plan and words.case.patient.as_of is None:
        return f'{lead}. Enter "as of" for a plan.' + " Do not delay the first dose." * is_first
    if has_plan:
        return f"{lead}. The plan has the doses."
    timed = ", after the session on dialysis days" * words.case.dialysis.has_sessions
    review = " Review the present dose today: it may now accumulate." * (not is_first)
    how = " and by levels" if waits else f"{timed}.{review} Dose by the clock, and do not wait for a level"
    usual = words(": the usual load is {low:mg} to {high:mg}", low=loads[0], high=loads[-1]) if loads else ""
    return (
        f"{lead}, and the library has no dose for this patient. Dose by your unit's protocol{how}."
    ) + f" Do not delay the first dose, and give the protocol's full amount{usual}." * is_first


def _needs_level(words: Words, hours: float, has_level: bool, present: Regimen | None) -> str:
    when = words("after {hours:hours} on", hours=hours) if hours else "on"
    dose = "the present dose" if present else "a regular dose"
    return (
        f"{'No level so far can guide a change' if has_level else 'No dose is changed without a level'}: one "
        f"must be drawn {when} {dose}. Until then follow the protocol, or type a regimen to judge."
    )


def _awaits_level(words: Words, hours: float, unless: str, is_so: bool, top_up: DoseEvent | None) -> str:
    """`unless` is what would not wait, after a low level."""
    when = words("after {hours:hours} on", hours=hours) if hours else "on"
    text = f"Any change {'of the regular dose ' * bool(unless)}must rest on a level drawn {when} this dose."
    lead = f"Since {unless}, tell the prescriber, and" if is_so else f"If {unless},"
    if top_up:
        return words(
            f"{text} {lead} give a top-up of {{top_up:dose}} now. Repeat the level tomorrow.",
            top_up=top_up,
        )
    return text + f" {lead} review the dose today." * bool(unless)


def _overdue(words: Words, due: float | None, last: float) -> str:
    question = (
        "Was any dose given after {last:time}?" if due is None else "Was the dose due at {due:time} given?"
    )
    return words(f"{question} If so, enter it first. If not:", due=due, last=last)


def _planned_doses(
    words: Words, overdue: float | None, agree: bool, surplus: DoseEvent | None, is_undecided: bool
) -> str:
    verb = "Review" if is_undecided else "Cancel"
    sentences = {
        "The dose planned for {overdue:time} is taken as not given.": overdue is not None,
        "The planned doses agree with this plan.": agree,
        f"{verb} the planned dose of {{dose.amount:mg}} at {{dose.time:time}}, and any after it.": surplus,
    }
    return words(" ".join(filter(sentences.get, sentences)), overdue=overdue, dose=surplus)


def _kidney_injury(words: Words, injury: KidneyInjury, **outlook: Any) -> str:
    since = ", and is now {injury.latest:creatinine}" * (injury.latest != injury.after)
    text = f"Creatinine has risen from {{injury.baseline:creatinine}} to {{injury.after:creatinine}}{since}. "
    if not outlook:
        text += "The predictions may be too low."
    elif outlook["rising"].median < 1.001 * outlook["settled"].median:
        text += (
            "Check a level and creatinine within 24 h. The model does not follow the rise, so exposure may "
            "be higher than shown."
        )
    else:
        text += (
            "Check a level and creatinine within 24 h. If it goes on to {creatinine:creatinine} in 48 h and "
            "the regimen were kept up, the AUC from 24 to 48 h would be {rising:area}, against "
            "{settled.median} if it stops."
        )
    return words(text, injury=injury, **outlook)


def _poor_chance(words: Words, chance: float | None, is_uncertain: bool, but_for_excess: bool) -> str:
    if but_for_excess:
        return "No regimen has a fair chance of meeting every target without a likely excess. Dose by levels."
    first = "the nearest to target is first" if chance is None else "the best has {chance:percent}"
    cure = "Levels are needed to narrow it down." if is_uncertain else "Dose by levels, or review the drug."
    return words(f"No regimen has a fair chance of meeting every target: {first}. {cure}", chance=chance)


def _binding_limit(words: Words, limit: Limit, is_derived: bool) -> str:
    origin = " These limits only stay near the doses given: enter your own." * is_derived
    beyond = words(_BEYOND[limit.name], value=round(limit.value) if limit.value >= 100 else limit.value)
    ask = " Discuss that, or another drug, with the prescriber." * (not is_derived)
    return f"{beyond} would do better, but the limits do not allow it.{origin}{ask}"


def _typed(
    words: Words, regimen: Regimen, decided: float | None, later: float | None, rules: list[Rule]
) -> str:
    text = "{regimen:regimen}, decided at {decided:time}."
    if later is not None:
        text = (
            "{regimen:regimen} was decided at {decided:time}, before the result of {later:time}. It is no "
            "longer the plan: decide again."
        )
    elif decided is None:
        text = "{regimen:regimen}, with no time of decision: check that it still stands."
    return words(text, regimen=regimen, decided=decided, later=later) + f" It {breaches_text(rules)}." * bool(
        rules
    )


TEMPLATES: dict[Code, str | Callable[..., str]] = {
    **protocol.TEMPLATES,
    Code.HOLD: _hold,
    Code.CHECK_FIRST: "Check before the next dose: the dose on record is far above the protocol's.",
    Code.ALARM_PASSED: _alarm_passed,
    Code.DELAYED_CLEARANCE: _delayed,
    Code.STOP: lambda words, finding: finding_text(finding, words.case),
    Code.RENAL_REPLACEMENT: _renal_replacement,
    Code.RETITRATE: (
        "The last dose on record was over {hours:g} h ago. Do not go back to it: titrate again from the "
        "starting dose."
    ),
    Code.COURSE_COMPLETE: "All {count} doses of the course have been given. Give no more.",
    Code.COURSE_TARGET_REACHED: (
        "The doses given have probably reached the whole course's target already. Give no more before a "
        "review with the prescriber, and check the target and its unit."
    ),
    Code.NO_SAFE_REGIMEN: lambda _, rule: (
        f"Every regimen within the limits {_BREAKS[rule]}. Review the order, or type one to judge."
    ),
    Code.FIRST_DOSE: "The first dose of {drug} comes from the protocol, and not from the model. {start}",
    Code.INDUCTION: (
        "This is induction, for which the protocol sets the doses: the next is due at {due:time}. The target "
        "is for maintenance."
    ),
    Code.NEEDS_LEVEL: _needs_level,
    Code.AWAITS_LEVEL: _awaits_level,
    Code.CONTROLLED: "While the illness is controlled, a low level is no reason for a rise.",
    Code.NEEDS_TARGET: (
        "The target for {drug} depends on the indication and its stage. Enter this patient's to have doses "
        "ranked, or type a regimen to judge."
    ),
    Code.FORECAST_ONLY: (
        "No doses are ranked, since the model cannot say what a change would do. Type a regimen to judge."
    ),
    Code.UNEVEN_DOSES: lambda words, amounts, present: words(
        "The doses on record differ in turn ({amounts:list}), and count as {present:regimen}. The same total "
        "may be divided as before.",
        amounts=list(map(mg, amounts)),
        present=present,
    ),
    Code.WAS_STOPPED: (
        "The record says that the drug was stopped at {time:time}. This advice is for restarting it."
    ),
    Code.OVERDUE: _overdue,
    Code.BREAKS_CAP: lambda words, limit: f"is {_outside(words, limit)}",
    Code.BREAKS_RULE: lambda _, rule: _BREAKS[rule],
    Code.LIKELY_EXCESS: "will probably give too much (a chance of {chance:percent})",
    Code.MAY_SATURATE: "may saturate elimination, so that the level keeps rising",
    Code.MAY_ACCUMULATE: (
        "The model expects a higher level than was measured, so the drug may yet accumulate."
    ),
    Code.ONE_STEP: "A further cut may be needed.",
    Code.TOXIC_SIGNS: lambda words, is_held: words(
        "CALL THE PRESCRIBER NOW. Restart only as they confirm, and once the signs have cleared."
        if is_held
        else "CALL THE PRESCRIBER NOW, who must decide whether {drug} is held or stopped. Only if it goes on:"
    ),
    Code.ONE_STEP_UP: "A further rise may be needed.",
    Code.EXCESS_IF_KEPT_UP: lambda _, is_replaceable: (
        "With regular doses, exposure will probably be too high"
        + ": discuss another antibiotic" * is_replaceable
        + "."
    ),
    Code.LIKELY_TOO_LOW: lambda _, is_kept_up: (
        f"On {'this' if is_kept_up else 'such a'} regimen exposure will probably be too low."
    ),
    Code.HIGH_LEVEL: lambda words, **values: (
        words("The level of {level:result} is above {ceiling:g}", **values)
        + ("." if words.case.dosing.if_high else ": look for toxicity.")
    ),
    Code.NO_TROUGH: "No dose is changed on a level drawn so soon after a tablet: it needs a trough.",
    Code.OFF_LABEL: "The dose is above the label's {most:mg} a day: agree it with the prescriber.",
    Code.PREGNANCY: "{text}",
    Code.TYPED_LAPSED: "The typed regimen is older than the latest result.",
    Code.BREAKS_LIMITS: lambda words, limits: (
        f"Outside the limits: {'; '.join(_outside(words, limit) for limit in limits)}."
    ),
    Code.ON_CRRT: lambda _, waits: (
        "This regimen holds only while the circuit runs at this flow. If it is down for over 4 h, "
        + ("give no further dose until a level has been seen." if waits else "review the dose the same day.")
    ),
    Code.BOUND_BY: lambda _, rules: rules_text(rules),
    Code.PLANNED_DOSES: _planned_doses,
    Code.KIDNEY_INJURY: _kidney_injury,
    Code.BETTER_REGIMEN: "{regimen:regimen}: {chance:percent} on target.",
    Code.POOR_CHANCE: _poor_chance,
    Code.INTENSIVE_CARE: "{caution} Review the dose on the first level.",
    Code.BINDING_LIMIT: _binding_limit,
    Code.INFUSION_GAIN: lambda words, regimen, chance, bag_hours, is_by_mic: words(
        "If the next trough is still low, consider {regimen:regimen}, after a load"
        + ", with a fresh bag every {hours:g} h" * (bag_hours <= DAY)
        + (": {chance:percent} to stay above the MIC." if is_by_mic else ": {chance:percent} on its target."),
        regimen=regimen,
        chance=chance,
        hours=bag_hours,
    ),
    Code.TYPED_REGIMEN: _typed,
    Code.HIGH_MIC: lambda _, mic, is_in_target: (
        f"The MIC is {mic:g} mg/L: review the choice of drug."
        + " Do not raise the target." * (not is_in_target)
    ),
    Code.ALARM_CHANCE: _alarm_chance,
    Code.END_OF_RESCUE: _end_of_rescue,
}

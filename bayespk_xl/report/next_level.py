"""A time for a level, and its purpose, in words."""

from __future__ import annotations

import math
from collections.abc import Container

from bayespk_xl.dosing.choice.confirmed import has_peak, is_read_by_hand, low_peak
from bayespk_xl.dosing.choice.follow_up import needed_by
from bayespk_xl.dosing.choice.next_level import Purpose, Sample, Sampling
from bayespk_xl.dosing.choice.recommendation import Recommendation
from bayespk_xl.dosing.choice.transition import Action
from bayespk_xl.dosing.regimens import DAY, is_continuous
from bayespk_xl.report.formats import listed
from bayespk_xl.report.templates import Words

_SAMPLES = {
    Sample.TROUGH: "trough, just before a dose",
    Sample.PEAK: "peak, {hours:hours} after the end of a dose",
    Sample.AFTER_DOSE: "{hours:hours} after a dose starts",
    Sample.IN_INFUSION: "{hours:.0f} h into the infusion",
    Sample.IN_HOLD: "during the hold",
    Sample.BEFORE_RESTART: "before restarting",
    Sample.BEFORE_DOSE: "before the next dose",
    Sample.BEFORE_DECISION: "before the next decision",
    Sample.PRE_DIALYSIS: "before the session starts",
    Sample.PROTOCOL: "{hours:g} h after the infusion starts",
}
_PURPOSES = {
    Purpose.DOSE_DEPENDS: "A level is needed before the next dose.",
    Purpose.WITHIN_A_DAY: "A level is needed within 24 h.",
    Purpose.DEADLINE: "Do not leave it later than {by:time}.",
    Purpose.UNTIL_SETTLED: "Elimination is saturable, so repeat the level until it has settled.",
    Purpose.OFF_TARGET: "A level is needed while exposure is off target.",
    Purpose.ONLY_CHECK: "It is the first check on the dose.",
    Purpose.LITTLE_GAIN: "A routine check: another level would add little to the choice.",
    Purpose.AFTER_CHANGE: "It checks the change.",
    Purpose.BEFORE_CHANGE: "It shows that the last dose has cleared.",
    Purpose.GAIN: "It should raise the chance of a regimen on target from {now:percent} to {after:percent}.",
    Purpose.GUIDES: "It is the first that can guide a change of dose.",
    Purpose.SETTLED: "By then it shows what the new dose does. Draw it sooner if toxicity is suspected.",
    Purpose.STILL_RISING: "The level may still be rising. Draw it sooner if toxicity is suspected.",
    Purpose.ROUTINE: "It is needed only if the patient is not yet stable.",
    Purpose.LAST_DOSE: "Only the last dose is left, so no level can change a dose.",
    Purpose.SERIES: "Draw them away from the drug's line, and record the exact times.",
    Purpose.PROTOCOL: "As the protocol sets.",
    Purpose.EARLY: "Sooner than is needed, or than the regimen can show.",
    Purpose.TOO_SOON: "Not advised: it falls during or just after a dose.",
}
_FOR_THE_PHARMACIST = (Purpose.GAIN, Purpose.DEADLINE, Purpose.LITTLE_GAIN, Purpose.WITHIN_A_DAY)
"""These help to choose among times. An order names one."""


def sample_text(advised: Recommendation, sampling: Sampling) -> str:
    kind = Words(advised.case)(_SAMPLES[sampling.sample], hours=sampling.hours) if sampling.sample else ""
    if sampling.sample == Sample.TROUGH and not advised.withheld:
        doses = advised.transition.coming + advised.transition.undecided
        ahead = next((dose.time - sampling.time for dose in doses if dose.time >= sampling.time), 0)
        is_early = 1 <= ahead <= DAY / 4
        kind = f"trough, {ahead:.0f} h before a dose" if is_early else kind
        if advised.transition.undecided and sampling.time > advised.transition.start:
            kind = f"trough, {_SAMPLES[Sample.BEFORE_DECISION]}"
    return ", ".join(filter(None, ("the morning round" * sampling.on_round, kind)))


def purpose_text(
    advised: Recommendation, sampling: Sampling, morning: float | None, unsaid: Container[Purpose] = ()
) -> str:
    """The first time also says what is awaited, and what is not known."""
    if sampling.gain is None or sampling.purpose in (None, Purpose.TOO_SOON, Purpose.LAST_DOSE):
        return _PURPOSES[sampling.purpose] if sampling.purpose and sampling.purpose not in unsaid else ""
    case, now, transition = advised.case, advised.choice.leader.within, advised.transition
    awaited = [each.time for each in case.pending if each.time <= case.now]
    sentences = {
        _PURPOSES[sampling.purpose]: sampling.purpose not in unsaid
        and (sampling.purpose != Purpose.DEADLINE or sampling.time < transition.level_by),
        "Repeat it daily during the hold.": transition.is_hold,
        "The result from {awaited:time} is still awaited.": awaited,
        "The times are hours, so the morning round is not known.": morning is None
        and case.clock.origin is None,
    }
    values = {"by": transition.level_by, "now": now, "after": min(now + (sampling.gain or 0), 1)}
    return Words(case)(" ".join(filter(sentences.get, sentences)), awaited=max(awaited, default=0), **values)


def next_level_text(advised: Recommendation, morning: float | None) -> str:
    """The best time and what the ward must know of it. Nothing where there is no dose or protocol."""
    if advised.withheld and not advised.next_level:
        return ""
    best, *others = advised.next_levels(morning)
    if best.purpose == Purpose.SERIES:
        times = (f"{Words(advised.case).time(each.time)} ({each.hours:g} h)" for each in (best, *others))
        return f"a series, timed from the start of the dose: {listed(list(times))}. {_PURPOSES[best.purpose]}"
    when = "now" if best.time <= advised.case.now else Words(advised.case).time(best.time)
    why = purpose_text(advised, best, morning, unsaid=_FOR_THE_PHARMACIST)
    parts = f"{when} ({sample_text(advised, best)}).", why, _wait(advised, best), _peaks(advised, best)
    return " ".join(filter(None, (*parts, _after_a_hold(advised))))


def _after_a_hold(advised: Recommendation) -> str:
    if advised.withheld or advised.action != Action.HOLD or advised.is_one_at_a_time or not advised.doses:
        return ""
    policy, option = advised.choice.policy, advised.option
    if policy.safety.level_first and option.regimen.interval >= DAY and not is_continuous(option.regimen):
        return "After restarting, check a trough before the second dose."
    hours = policy.practice.recheck_hours / (2 if option.is_excessive else 1)
    return Words(advised.case)(
        "Check the new dose by a level about {hours:hours} after restarting.", hours=hours
    )


def _peaks(advised: Recommendation, sampling: Sampling) -> str:
    """After the dose that follows a trough, if it has had none: the protocol's, or one that may be low."""
    policy = advised.choice.policy
    if advised.withheld or sampling.sample != Sample.TROUGH:
        return ""
    dose = next((each for each in advised.doses if each.time >= sampling.time), None)
    hours = policy.protocol.peak_hours if policy.protocol else ()
    is_rise = policy.present and advised.option.regimen.dose > policy.present.dose
    is_short = is_rise or (advised.option.below > 0.5 and not advised.outranks_chances)
    if dose and not hours and (low_peak(policy) or (is_read_by_hand(policy) and is_short)):
        hours = (policy.targets[0].hours or dose.duration + policy.practice.settling_hours / 2,)
    if not (dose and hours) or has_peak(advised.case, dose.amount):
        return ""
    words = Words(advised.case)
    times = listed([words("{t:time} ({h:g} h)", t=dose.time + h, h=h) for h in hours])
    return f"For the peak, draw again after that dose starts: {times}."


def _wait(advised: Recommendation, sampling: Sampling) -> str:
    """Whether a dose waits for the result."""
    if advised.withheld or advised.transition.level_first or advised.transition.course_doses:
        return ""
    policy = advised.choice.policy
    limit = policy.hold_levels[1]
    if (dose := needed_by(advised, sampling.time)) == math.inf or limit == math.inf:
        unless = ", unless creatinine has risen" * (limit < math.inf and policy.safety.cleared_by_kidneys)
        return f"Give that dose without waiting for the result{unless}." * (sampling.sample == Sample.TROUGH)
    if advised.transition.undecided and dose > advised.transition.start:
        return Words(advised.case)(
            "No dose after this one is given until a level is under {x:limit}.", x=limit
        )
    if sampling.sample == Sample.TROUGH:
        return Words(advised.case)("Wait for the result, and give no dose if it is over {x:limit}.", x=limit)
    return Words(advised.case)("The result must be seen before the dose at {dose:time}.", dose=dose)

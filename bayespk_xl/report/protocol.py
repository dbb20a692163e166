"""The words for the reasons that concern the protocol: which it is, and what it asks."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from bayespk_xl.dosing.choice.attainment import Spread
from bayespk_xl.dosing.choice.candidates import Limit
from bayespk_xl.dosing.choice.interval_nomogram import Reading
from bayespk_xl.dosing.choice.nomogram import Nomogram
from bayespk_xl.dosing.choice.policy import LimitRow, TargetRow
from bayespk_xl.dosing.choice.protocol_start import ProtocolOrder
from bayespk_xl.dosing.choice.reasons import Code
from bayespk_xl.dosing.regimens import DAY, THRICE_WEEKLY
from bayespk_xl.kinetics.inputs import DoseEvent, Regimen
from bayespk_xl.models.indication import USUAL_PROTOCOL, Indication
from bayespk_xl.models.protocol import FirstRegimen, Interaction
from bayespk_xl.report.formats import figure, listed
from bayespk_xl.report.templates import Words

_WORTH_SAYING = 1.05
_CAPPED = {"max_dose": "dose", "max_daily": "day"}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _either(names: Sequence[str]) -> str:
    quoted = [f'"{name}"' for name in names]
    return " or ".join(filter(None, (", ".join(quoted[:-1]), *quoted[-1:])))


def _cure(choices: Sequence[str], indication: Indication | None = None) -> str:
    """The ways to answer a question on the protocol."""
    if not choices:
        own = "Enter its targets and limits, or type a regimen to judge."
    else:
        own = f"Enter {_either(choices)} as the indication, or your own targets, or type a regimen to judge."
    if indication and indication.is_product:
        return own
    return f'{own} To change to the usual protocol, write "{USUAL_PROTOCOL}" in the indication.'


def _other_regimen(
    words: Words,
    regimen: Regimen | None,
    dose: DoseEvent,
    indication: Indication | None,
    choices: Sequence[str],
    fitting: Sequence[str],
    is_far_above: bool = False,
) -> str:
    given = words("{regimen:regimen}" if regimen else "{dose:dose}", regimen=regimen, dose=dose)
    if is_far_above:
        question = f"Is {given} right, and for which indication?"
    else:
        which = "product" if indication and indication.is_product else "indication"
        protocol = f'the protocol "{indication.name}"' if indication else "the usual protocol"
        question = f"What is the {which}? {given} is not of {protocol}."
    others = [name for name in choices if not indication or name != indication.name]
    return f"{question} {_cure(fitting or others, indication)}"


def _other_indication(words: Words, named: Sequence[str], is_first: bool, choices: Sequence[str]) -> str:
    if named[1:]:
        said, choices = f"The indication names both {listed(named)}.", named
    else:
        said = (
            f'The indication says "{named[0]}", which has a protocol of its own for {words.model.drug}. The '
            "library has none for this patient."
        )
    return f"{said}{' Do not delay a first dose.' * is_first} {_cure(choices if named[1:] else ())}"


def _protocol(
    _: Words,
    indication: Indication,
    own: Sequence[str],
    group: str,
    is_named: bool,
    doubted: Sequence[str],
    set_aside: Sequence[TargetRow | LimitRow],
) -> str:
    name = f"{indication.name[0].upper()}{indication.name[1:]}"
    text = f"{name}{' (the default)' * (not is_named)}, for {group}."
    if own:
        text = f"Your policy's for {listed(own)}; otherwise {indication.name}, for {group}."
    if doubted:
        text += f" The indication leaves {_either(doubted)} in doubt: enter it plainly to dose for it."
    if set_aside:
        names = (
            row.measure if isinstance(row, TargetRow) else row.name.replace("_", " ") for row in set_aside
        )
        text += f" Not used, as they name no indication: your {listed(list(dict.fromkeys(names)))}."
    return text


def _often(intervals: Sequence[float]) -> str:
    if THRICE_WEEKLY in intervals:
        return "three times a week"
    return f"every {' or '.join(f'{hours:g}' for hours in intervals)} h"


def _row(row: FirstRegimen) -> str:
    ends, unit = (row.per_kg, "mg/kg") if row.per_kg else (row.mg, "mg")
    return f"{' to '.join(f'{each:g}' for each in dict.fromkeys(ends))} {unit} {_often(row.intervals)}"


def _first_regimen(words: Words, table: Nomogram, is_followed: bool, cap: Limit | None) -> str:
    kidneys = f" for a creatinine clearance of {table.clearance:.0f} mL/min" if table.clearance else ""
    kidneys += ", on adjusted weight" * (table.weight == "adjusted")
    if not table.intervals:
        return f"The protocol's regimens are not meant{kidneys}: dose by levels."
    if table.is_for_one_dose:
        return "The first dose is the usual one. With so high a creatinine, levels decide the rest."
    rows = [row for row in table.rows if not any(_covers(other, row) for other in table.rows)]
    is_ours = any(row.source.startswith("Ours") for row in rows)
    whose = "our own default" if is_ours else "the protocol"
    text = f"Until there is a level, {whose} is {' or '.join(map(_row, rows))}{kidneys}."
    if cap:
        text += words(" It is capped at {cap.value:mg} a {each}.", cap=cap, each=_CAPPED[cap.name])
    elif not is_followed:
        text += " For this patient, that would give too much or break a limit."
    return text


def _nomogram(words: Words, reading: Reading) -> str:
    chart = reading.nomogram
    text = f"By the {chart.name} nomogram, the level"
    if reading.scaled > _WORTH_SAYING * words.case.fitted_levels[-1].value:
        text += words(
            " (as {level:level} after {dose:g} mg/kg)", level=reading.scaled, dose=chart.dose_per_kg
        )
    if not reading.interval:
        return f"{text} is too high for any interval."
    return f"{text} calls for a dose {_often([reading.interval])}."


def _covers(one: FirstRegimen, other: FirstRegimen) -> bool:
    ends, inner = one.per_kg or one.mg, other.per_kg or other.mg
    return ends != inner and one.intervals == other.intervals and ends[0] <= inner[0] <= inner[1] <= ends[1]


def _protocol_order(words: Words, orders: Sequence[ProtocolOrder], given: int) -> str:
    first, *others = orders
    words = Words(words.case, first.weight)
    whose = "our own default" if first.start.source.startswith("Ours") else "the protocol's"
    said = [_loads_and_regimen(words, first, given), first.start.remark]
    said += (text for each in others for text in (_other_route(words, each), each.start.remark))
    said.append(f"These doses are {whose}: a level will adjust them.")
    return " ".join(filter(None, dict.fromkeys(said)))


def _loads_and_regimen(words: Words, order: ProtocolOrder, given: int) -> str:
    values = {"regimen": order.regimen, "since": order.since, "second": order.second}
    if not order.loads:
        is_moved = abs(order.second - order.since - order.regimen.interval) > 0.01
        lead = f"Start {{regimen:regimen}} {{since:when}}{', with the next at {second:time}' * is_moved}."
        if given:
            lead = "Loading is complete. " * (given == len(order.start.waits))
            lead += "Go on with {regimen:regimen}: the next dose is due {since:when}."
        return words(lead, **values)
    times = listed([words.when(dose.time) for dose in order.loads])
    count = f"{len(order.loads)} {'more ' * bool(given)}dose{'s' * bool(order.loads[1:])}"
    return words(
        f"Load with {count} of {{dose:dose}}: {times}. Then give {{regimen:regimen}}, from {{since:time}}.",
        dose=order.loads[0],
        **values,
    )


def _other_route(words: Words, order: ProtocolOrder) -> str:
    load = "{dose:dose} for the load, then " * bool(order.loads)
    when = "can take tablets" if order.regimen.oral else "is very ill, or cannot take tablets"
    return words(
        f"If the patient {when}, give instead {load}{{regimen:regimen}}, at the same times.",
        dose=next(iter(order.loads), None),
        regimen=order.regimen,
    )


def _dose_exposure(words: Words, areas: Sequence[tuple[int, DoseEvent, Spread]], each: float) -> str:
    said = (
        words(
            "Dose {place} ({dose.amount:mg}) gave an AUC of {area:area}.", place=place, dose=dose, area=area
        )
        for place, dose, area in areas
    )
    return f"{' '.join(said)} The middle of the target is {figure(each)} a dose."


def _rescue(words: Words, limit: float, is_cleared: bool, is_delayed: bool, by: float, **_: object) -> str:
    dosing = words.case.dosing
    if not (dosing.rescue and words.case.doses):
        return words("Follow the protocol for {drug}, which sets its doses and when levels are drawn.")
    until = f"Go on with rescue until a level is under {words.level(limit)}."
    if is_delayed:
        return until
    if is_cleared:
        return dosing.rescue_when_cleared
    begin = "Continue rescue."
    if words.case.course_starts[-1] + DAY <= words.case.now < by:
        begin = words(
            "Check that rescue has begun, if the protocol's time has come: many start at 24 h, and none "
            "later than {by:time}.",
            by=by,
        )
    elif words.case.now < by:
        begin = words("Begin rescue when the protocol says: after the infusion, and by {by:time}.", by=by)
    return f"{begin} {dosing.rescue} {until}"


def _days(words: Words, times: Sequence[float]) -> str:
    clock = words.case.clock
    if clock.origin is None:
        return f"Keep the same days. The next doses are at {listed([clock.text(t) for t in times])}."
    days = sorted({clock.moment(time).weekday() for time in times})
    return f"{listed([_WEEKDAYS[day] for day in days])}."


def _interaction(
    words: Words, interaction: Interaction, is_on: bool, time: float | None, recheck: float | None
) -> str:
    name, since = interaction.drug.capitalize(), ", from {time:time}," * (time is not None)
    if is_on:
        text = f"{name}{since} is taken to multiply exposure by {{factor:2}}; that varies widely."
    else:
        text = f"{name} was stopped at {{time:time}}. Its effect is counted until {{end:time}}"
        text += (
            f", but fades slowly: expect to need {'more' if interaction.exposure > 1 else 'less'} {{drug}}."
        )
    text += " Check a trough at least every {recheck:hours} until it is steady." * bool(recheck)
    end = (time or 0.0) + interaction.outlasts_hours
    return words(text, time=time, end=end, factor=interaction.exposure, recheck=recheck)


def _ask_interaction(_: Words, interactions: Sequence[Interaction]) -> str:
    drugs = [each.drug for each in interactions]
    return (
        f"Has another drug started or stopped, above all {', '.join(drugs[:-1])} or {drugs[-1]}? If so, "
        f'record it with its time, as "on {drugs[0]}".'
    )


TEMPLATES: dict[Code, str | Callable[..., str]] = {
    Code.FAR_ABOVE: lambda words, **values: _other_regimen(words, **values, is_far_above=True),
    Code.OTHER_REGIMEN: _other_regimen,
    Code.OTHER_INDICATION: _other_indication,
    Code.PROTOCOL: _protocol,
    Code.PROTOCOL_ORDER: _protocol_order,
    Code.MONITORING_ONLY: _rescue,
    Code.DOSE_EXPOSURE: _dose_exposure,
    Code.FIRST_INTERVAL: _first_regimen,
    Code.FIRST_REGIMEN: _first_regimen,
    Code.CONFIRMED: "The measured levels meet the protocol's targets, so the regimen stays.",
    Code.NOMOGRAM: _nomogram,
    Code.SET_DAYS: _days,
    Code.BAGS: "Hang a fresh bag of {amount:mg} every {hours:g} h, since the solution does not keep longer.",
    Code.ASSUMED_MIC: "There is no MIC yet, so {mic:g} mg/L is assumed. Enter it when it is known.",
    Code.MONITORING: "{text}",
    Code.TOXICITY: "{text}",
    Code.LOW_LEVEL: "{text}",
    Code.TEST_DOSE: (
        "{dose.amount:mg} at {dose.time:time} is taken as a test dose. Its levels are fitted, and it does "
        "not count towards the course's doses or exposure."
    ),
    Code.MAY_BE_TEST_DOSE: (
        "{dose.amount:mg} at {dose.time:time} counts as the course's first dose. If it was a test dose, "
        "enter the course's first dose as planned."
    ),
    Code.INTERACTION: _interaction,
    Code.ASK_INTERACTION: _ask_interaction,
}

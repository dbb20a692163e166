"""One view of a consult: plain values, already in words, for the workbook and the page to lay out.

Only what is drawn has numbers. Times are days: a spreadsheet's serial dates, or else hours over 24.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class State(StrEnum):
    NOT_READY = "not ready"
    """Something is missing or cannot be read."""
    STOP = "stop"
    NO_ADVICE = "no advice"
    """There is a fit, but the plan lacks something."""
    NO_REGIMEN = "no regimen"
    BY_PROTOCOL = "by protocol"
    START = "start"
    CONTINUE = "continue"
    CHANGE = "change"
    HOLD = "hold"


class Tone(StrEnum):
    WAITING = "waiting"
    CALM = "calm"
    CAUTION = "caution"
    ALARM = "alarm"


class Typed(NamedTuple):
    """A regimen as the user gave it, with None for each blank."""

    dose: float | None = None
    interval: float | None = None
    duration: float | None = None
    route: str | None = None


class Problem(NamedTuple):
    """The text names the place. The rest is the place as values: a field of the form, if there is one."""

    text: str
    field: str = ""
    row: int | None = None
    column: str = ""


class Check(NamedTuple):
    severity: str
    text: str
    is_of_model: bool = False
    """A note on where the model comes from, which says nothing of this patient."""


class ReadRow(NamedTuple):
    table: str
    row: int | None
    outcome: str
    time: str
    what: str
    value: str
    unit: str
    note: str
    field: str


class RegimenRow(NamedTuple):
    label: str
    text: str
    aim: str
    """The main target's measure, with its median and 90% interval."""
    within: str
    below: str
    above: str
    auc24: str
    peak: str
    trough: str
    remarks: str
    typed: Typed
    """What to enter as a decision, to choose it."""
    median_peak: str
    median_trough: str
    chances: tuple[float, float, float]
    """Below, within and above the target, to draw."""


class PlanLine(NamedTuple):
    label: str
    text: str
    is_caution: bool = False


class NextLevel(NamedTuple):
    when: str
    sample: str
    gain: str
    remarks: str


class ParameterRow(NamedTuple):
    name: str
    population: str
    data_only: str
    patient: str
    """With its 90% interval."""
    shrinkage: str
    model: str


class ModelRow(NamedTuple):
    name: str
    weight: str
    population: str
    citation: str


class Setting(NamedTuple):
    """A target or a limit in force."""

    name: str
    value: str
    source: str


class Mark(NamedTuple):
    time: float
    value: float
    label: str


class Span(NamedTuple):
    """Of time, or of concentration. An end that is open is None."""

    low: float | None
    high: float | None
    label: str


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    is_dated: bool
    now: float
    times: tuple[float, ...]
    median: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    """The ends of the 90% band."""
    given: tuple[Mark, ...]
    planned: tuple[Mark, ...]
    """Doses, in mg."""
    levels: tuple[Mark, ...]
    excluded: tuple[Mark, ...]
    creatinine: tuple[Mark, ...]
    creatinine_unit: str
    target: Span | None
    treatments: tuple[Span, ...]


@dataclass(frozen=True)
class View:
    """Whatever is withheld or not known yet is empty."""

    state: State
    tone: Tone
    headline: str
    title: str = ""
    identity: str = ""
    needs: str = ""
    """What the model in use needs."""
    problems: tuple[Problem, ...] = ()
    rows_used: int | None = None
    rows_set_aside: int | None = None
    rows_text: str = ""
    read: tuple[ReadRow, ...] = ()
    checks_heading: str = ""
    checks: tuple[Check, ...] = ()
    targets_heading: str = ""
    """What the first regimen is scored on."""
    other_targets: str = ""
    """What those of another kind are scored on, if any is among the foremost."""
    ranked: tuple[RegimenRow, ...] = ()
    present: RegimenRow | None = None
    typed: RegimenRow | None = None
    has_plan: bool = False
    is_proposed: bool = False
    """Whether the plan is the regimen ranked first, and nobody has decided on it."""
    plan: tuple[PlanLine, ...] = ()
    next_levels: tuple[NextLevel, ...] = ()
    note: tuple[str, ...] = ()
    """Paragraphs, with an empty one between the parts."""
    parameters: tuple[ParameterRow, ...] = ()
    models: tuple[ModelRow, ...] = ()
    targets: tuple[Setting, ...] = ()
    limits: tuple[Setting, ...] = ()
    chart: Chart | None = None

"""What to aim at and which doses are practical. A hospital overrides any field with `dataclasses.replace`."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from bayespk_xl.errors import PKError
from bayespk_xl.models.facts import Range
from bayespk_xl.models.indication import Indication
from bayespk_xl.models.practice import USUAL_PRACTICE, Practice
from bayespk_xl.models.product import Combination, Product
from bayespk_xl.models.sensitivity import Sensitivity
from bayespk_xl.models.start import Start

MEASURES = (
    "AUC24",
    "peak",
    "trough",
    "average",
    "level",
    "AUC24/MIC",
    "peak/MIC",
    "trough/MIC",
    "average/MIC",
    "fT>MIC",
    "course AUC",
)
PEAK_HOURS = 4
"""A level within so long of a dose tells of its peak."""


@dataclass(frozen=True)
class Target:
    """A range for one measure, in the model's unit for levels. fT>MIC is a fraction of the interval.

    >>> print(Target("level", 6, 10, hours=1))
    level at 1 h 6 to 10
    """

    measure: str
    """One of `MEASURES`. "peak" is the maximum, and "level" the level at `hours`."""
    low: float = 0.0
    high: float = math.inf
    hours: float | None = None
    """After the start of the dose."""
    source: str = field(default="", compare=False)
    """It starts with "Ours" where no source gave a figure."""

    def __post_init__(self) -> None:
        if self.measure not in MEASURES:
            raise PKError(f'"{self.measure}" is not a measure. Use one of {", ".join(MEASURES)}.', "targets")
        if not 0 <= self.low < self.high or (self.low == 0 and self.high == math.inf):
            raise PKError(f"{self.measure} needs a low limit, a high one, or a low below a high.", "targets")
        if self.measure == "fT>MIC" and self.low > 1:
            raise PKError(f"fT>MIC of {self.low:g} is above 1. Enter 40% as 0.4.", "targets")
        if (self.measure == "level") != (self.hours is not None and 0 < self.hours < math.inf):
            raise PKError('"level", and no other measure, needs the hours after the dose starts.', "targets")

    def __str__(self) -> str:
        measure = f"level at {self.hours:g} h" if self.hours else self.measure
        return f"{measure} {Range(measure, self.low, self.high).span}"


@dataclass(frozen=True)
class Limits:
    """Amounts are mg, and those `per_kg` are mg/kg of `dosing_weight`. Every limit applies at once."""

    dose_step: float
    """Every dose is a multiple of this; for a continuous infusion, every daily amount."""
    intervals: tuple[float, ...]
    dose_step_per_kg: float = 0.0
    """If above zero, doses go up by this, and are then rounded to `dose_step`."""
    strengths: tuple[float, ...] = ()
    """Of the tablets. A dose by mouth is made up of whole ones."""
    route: Literal["iv", "oral"] = "iv"
    """For a model with both routes, that of a first regimen."""
    infusion_hours: float = 0.0
    """The length of an infusion, unless `max_infusion_rate` makes it longer. 0 is a bolus."""
    max_infusion_rate: float = math.inf
    """In mg/h."""
    min_dose: float = 0.0
    min_dose_per_kg: float = 0.0
    max_dose: float = math.inf
    max_dose_per_kg: float = math.inf
    max_daily: float = math.inf
    max_daily_per_kg: float = math.inf
    min_load_per_kg: float = 0.0
    max_load_per_kg: float = 0.0
    """0 where no loading dose is given. The caps on other doses do not apply to a load."""
    max_load: float = math.inf
    """It wins over `min_load_per_kg`."""
    dosing_weight: Literal["actual", "adjusted"] = "actual"
    continuous: bool = False
    """Whether a continuous infusion is offered. The daily caps apply to it."""
    min_continuous_load_per_kg: float = 0.0
    max_continuous_load_per_kg: float = 0.0

    def __post_init__(self) -> None:
        for name in (each.name for each in fields(self) if each.type == "float"):
            value = getattr(self, name)
            if not value >= 0 or (value == math.inf and not name.startswith("max_")):
                raise _bad_limit(name, f"{value:g} cannot be. Enter zero or more.")
            if value == 0 and (name == "dose_step" or name.startswith(("max_d", "max_infusion"))):
                raise _bad_limit(name, "0 allows no dose. Enter a number above zero.")
            if name.startswith("min_") and value > getattr(self, f"max_{name[4:]}"):
                raise _bad_limit(name, f"{value:g} is above the maximum. Change one of the two.")
        for_2_kg = 2 * self.max_load_per_kg if self.max_load_per_kg < math.inf else 0.0
        if 0 < self.max_load < max(self.min_dose, self.dose_step, for_2_kg):  # its unit was left out
            raise _bad_limit("max_load", f"{self.max_load:g} mg is too little for a load. For mg/kg, say so.")
        if not (self.intervals or self.continuous) or not all(0 < h < math.inf for h in self.intervals):
            raise _bad_limit("intervals", "enter one or more, in hours, each above zero.")
        if self.route not in ("iv", "oral"):
            raise _bad_limit("route", f'"{self.route}" is not known. Enter "iv" or "oral".')
        if self.dosing_weight not in ("actual", "adjusted"):
            raise _bad_limit(
                "dosing_weight", f'"{self.dosing_weight}" is not "actual" or "adjusted". Enter one.'
            )
        object.__setattr__(self, "strengths", tuple(sorted(set(map(float, self.strengths)))))
        object.__setattr__(self, "intervals", tuple(sorted(set(map(float, self.intervals)))))


def _bad_limit(name: str, problem: str) -> PKError:
    return PKError(f"limits, {name.replace('_', ' ')}: {problem}")


@dataclass(frozen=True)
class SafetyLimits:
    """The levels and steps of the safety rules, in the model's unit and in hours."""

    hold_above: float = math.inf
    """A measured level that would still be above this when a dose is due holds that dose."""
    resume_below: float = math.inf
    continuous_hold_above: float = math.inf
    continuous_resume_below: float = math.inf
    trough_floor: float = 0.0
    trough_ceiling: float = math.inf
    """A target for the trough takes the place of these two."""
    rescue_until: float = 0.0
    """If above zero, it takes the place of the drug's."""
    max_gap_hours: float = math.inf
    """After a longer time with no dose, the drug is titrated again."""
    cleared_by_kidneys: bool = True
    level_first: bool = False
    """Whether, in kidney injury, a level comes before the next dose."""
    waits_for_levels: bool = True
    """If not, as for a beta-lactam, no dose is ever held or made to depend on a level."""

    def __post_init__(self) -> None:
        for kind in ("", "continuous_"):
            if getattr(self, f"{kind}resume_below") > getattr(self, f"{kind}hold_above"):
                object.__setattr__(self, f"{kind}resume_below", getattr(self, f"{kind}hold_above"))
        if self.trough_floor >= self.trough_ceiling:
            raise _bad_limit("trough_floor", f"{self.trough_floor:g} is not below the ceiling. Change one.")


SAFETY_LIMITS = tuple(each.name for each in fields(SafetyLimits))


@dataclass(frozen=True)
class FirstRegimen:
    """A row of the table by which a protocol doses until there is a level."""

    applies: tuple[Range, ...] = ()
    """Ages count in completed days and weeks. `crcl` is Cockcroft-Gault's, on the dosing weight.
    `egfr` is a child's, and counts as normal with no creatinine."""
    intervals: tuple[float, ...] = ()
    """None where the kidneys are too poor for any."""
    per_kg: tuple[float, float] | None = None
    mg: tuple[float, float] = (0.0, math.inf)
    """The range of each dose. With neither, that of the loading dose."""
    source: str = ""
    is_for_one_dose: bool = False
    """Whether levels decide the doses after the first."""

    @property
    def follows_kidneys(self) -> bool:
        return any(each.name == "crcl" for each in self.applies)


@dataclass(frozen=True)
class IntervalNomogram:
    """Straight lines of level against time after a first dose. A level under a line gets its interval.

    >>> lines = IntervalNomogram("Example", 7, (6, 14), ((24, 8, 2), (36, 11, 3)), "")
    >>> lines.interval(10, 4.9), lines.interval(10, 5), lines.interval(10, 7)
    (24, 36, None)
    """

    name: str
    dose_per_kg: float
    hours: tuple[float, float]
    """From the start of the dose."""
    lines: tuple[tuple[float, float, float], ...]
    """The interval, and the level at each of the two times."""
    source: str

    def interval(self, hours: float, level: float) -> float | None:
        share = (hours - self.hours[0]) / (self.hours[1] - self.hours[0])
        return next((h for h, early, late in self.lines if level < early + share * (late - early)), None)


@dataclass(frozen=True)
class Interaction:
    """Another drug, which multiplies the model's parameters while the patient is on it."""

    drug: str
    clearance: float = 1.0
    bioavailability: float = 1.0
    outlasts_hours: float = 0.0
    """For how long after it is stopped."""
    source: str = ""

    @property
    def flag(self) -> str:
        """The covariate that says whether the patient is on it."""
        return f"on_{self.drug}"

    @property
    def exposure(self) -> float:
        """What it multiplies the exposure by."""
        return self.bioavailability / self.clearance


@dataclass(frozen=True)
class Protocol:
    """The default targets and limits for one group of patients, and one indication."""

    group: str
    applies: tuple[Range, ...]
    targets: tuple[Target, ...]
    """All are to be met at once."""
    limits: Limits
    safety: SafetyLimits = SafetyLimits()
    practice: Practice = USUAL_PRACTICE
    continuous_targets: tuple[Target, ...] = ()
    """In place of `targets`, for a continuous infusion."""
    ours: frozenset[str] = frozenset()
    """The limits that are this project's cautious choice. The rest follow hospital protocols."""
    first_regimens: tuple[FirstRegimen, ...] = ()
    """Any row that applies will do."""
    interval_nomogram: IntervalNomogram | None = None
    starts: tuple[Start, ...] = ()
    """For a titrated drug. For each route, the last that applies counts."""
    indication: str = ""
    """Blank for the drug's default."""
    strategy: str = ""
    """Blank for the drug's."""
    monitoring: str = ""
    """When levels are drawn, in words."""
    peak_hours: tuple[float, ...] = ()
    """After the dose that follows a trough, the levels from which a new dose's peak is read."""

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.indication, self.group)))

    @property
    def settings(self) -> dict[str, Any]:
        """Every limit, by name."""
        return vars(self.limits) | vars(self.safety) | vars(self.practice)


@dataclass(frozen=True)
class Dosing:
    """How a drug is dosed. `suitability.protocol_for` picks a patient's protocol."""

    protocols: tuple[Protocol, ...] = ()
    """The last that applies counts, so a narrower group follows a wider one."""
    indications: tuple[Indication, ...] = ()
    """The default first."""
    interactions: tuple[Interaction, ...] = ()
    strategy: str = "steady state"
    """For a course, the user enters the target and the number of doses: the protocol's is only an example."""
    alarms: tuple[Target, ...] = ()
    """Levels not to exceed, at hours after the start of the infusion."""
    delays: tuple[Target, ...] = ()
    """Likewise, the levels above which clearance counts as delayed."""
    long_infusion_delays: tuple[Target, ...] = ()
    long_infusion_hours: float = math.inf
    """After an infusion of this length or more, those count too."""
    rescue_until: float = 0.0
    rescue_until_after_delay: float = 0.0
    """The levels below which rescue ends."""
    antidote_hours: float = math.inf
    """An antidote is given within this long of the infusion's start."""
    rescue_from_hours: float = 0.0
    """Rescue must have begun this long after the infusion did."""
    rescue: str = ""
    rescue_if_delayed: str = ""
    rescue_if_alarmed: str = ""
    rescue_when_cleared: str = ""
    """What the ward is to do at each stage, in sentences."""
    series_hours: tuple[float, ...] = ()
    """For a course, when levels are drawn after the end of an infusion."""
    infusion_hours_by_interval: tuple[tuple[float, float], ...] = ()
    """For a course, each interval whose doses are not infused over the usual time, with their own."""
    course_gap_hours: float = math.inf
    """A dose after a longer wait starts another course or cycle."""
    repeats_in_cycles: bool = False
    """Whether earlier courses are expected in the record."""
    test_dose_per_kg: float = 0.0
    """A single dose of up to this, before such a wait, is a test dose."""
    other_indications: tuple[str, ...] = ()
    """Word stems of indications that are dosed by protocols which the library does not have."""
    start: str = ""
    """What the protocol says of the first doses, where neither the model nor a `Start` gives them."""
    induction_hours: tuple[tuple[float, ...], ...] = ()
    """For each way to start a course, the waits after its doses. The last is that of maintenance."""
    earliest_level_hours: float = 0.0
    """A level drawn sooner after a dose cannot be interpreted, and is not fitted."""
    toxic_level: float = 0.0
    """Such a level is a stop if it is above this, since it may be toxic all the same."""
    if_high: str = ""
    if_low: str = ""
    if_toxic: str = ""
    """What to look into when a trough is out of range, and what is added above `toxic_level`."""
    toxic_signs: tuple[str, ...] = ()
    """Word stems by which an indication tells of toxicity."""
    if_injured: str = ""
    """What to do in kidney injury, for a drug that can cause it and that the kidneys do not clear."""
    if_childbearing: str = ""
    """Said of a patient who could be pregnant."""
    rise_only_if: str = ""
    """Where a low level alone is no reason for more drug, the clause that is."""
    uncontrolled: tuple[str, ...] = ()
    controlled: tuple[str, ...] = ()
    """Word stems by which an indication says that this is so, and that it is not."""
    top_up_volume: float = 0.0
    """In L/kg. Times what a level lacks of the middle of its target, it gives a top-up after a load."""
    after_load_hours: float = 0.0
    """The regular doses may begin this long after a load, and none is missing."""
    label_daily: float = math.inf
    label_daily_per_kg: float = math.inf
    """The label's largest maintenance dose in a day, where the limits allow more."""
    covariate_words: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """How a note says a model's own covariate: a flag's no and yes, or a number's one template."""
    products: tuple[Product, ...] = ()
    """A medication is the first of these that its name fits."""
    combination: Combination | None = None
    sensitivities: tuple[Sensitivity, ...] = ()
    review_mic: float = math.inf
    """From this MIC in mg/L, the choice of drug should be reviewed."""
    advice: tuple[str, ...] = ()
    """Sentences to show beside any result for the drug."""
    intensive_care_caution: str = ""
    """Why forecasts before any level cannot be trusted in intensive care. With it, a level is due early."""

    @property
    def is_given_in_courses(self) -> bool:
        """Or in cycles, and not as a regimen that goes on."""
        return self.course_gap_hours < math.inf

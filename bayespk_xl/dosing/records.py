"""What is on record about a patient. Times are hours, amounts mg, and levels in the model's unit."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

from bayespk_xl.dosing.thresholds import DIALYSIS
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.models.covariates import COVARIATES, SAME_AS, identifier, is_height_in_inches
from bayespk_xl.models.suitability import named_settings

MAX_HOURS = 1e6
_IS_MALE = {"m": 1.0, "male": 1.0, "f": 0.0, "female": 0.0}


class Dose(NamedTuple):
    time: float
    amount: float
    duration: float | None = None
    """0 is a bolus. None, on an intravenous dose, needs the model to give a duration."""
    route: Literal["iv", "oral"] | None = None
    interval: float = 0.0
    """With no repeats, it only says what regimen the dose belongs to."""
    repeats: int = 0
    """Further doses after the first, `interval` apart."""
    steady_state: bool = False
    """The same dose was also given every `interval` for a long time before."""
    planned: bool = False
    row: int = 0
    """Where the user finds it, for messages."""


def dose_rows(doses: Sequence[DoseEvent], planned: bool = False) -> tuple[Dose, ...]:
    return tuple(
        Dose(d.time, d.amount, d.duration, "oral" if d.oral else "iv", d.every, 0, bool(d.every), planned)
        for d in doses
    )


class Level(NamedTuple):
    time: float
    value: float
    censored: Literal["", "<", ">"] = ""
    excluded: bool = False
    confirmed: bool = False
    row: int = 0
    comment: str = ""
    """Why it was excluded or confirmed."""
    unbound: float | None = None
    """The result, if it is of unbound drug. A case then sets `value` to the total that goes with it."""
    uncorrected: float | None = None
    """The result, where a case has corrected `value` for low binding."""


class Pending(NamedTuple):
    """A level that has a time and no result yet."""

    time: float
    row: int = 0


Kind = Literal["HD", "SLED", "CRRT", "PD", "yes", "no"]
"""Of renal replacement. A status of "yes" is one of unknown kind."""


class Treatment(NamedTuple):
    """A session of dialysis, or a spell of CRRT or peritoneal dialysis."""

    start: float
    """Minus infinity for one that was under way before the record."""
    end: float
    """Infinity for one that runs until further notice. A session then gets its usual length."""
    kind: Kind
    row: int = 0
    assumed: bool = False
    """Its time comes from the dialysis days, or its length is the usual one."""
    share: float = 1.0
    """Of its span, that the circuit runs: under 1 for a session whose day is known, and not its time."""


class RowCounts(NamedTuple):
    """What became of the rows of doses, levels and dated results."""

    used: int = 0
    set_aside: int = 0


class Measurement(NamedTuple):
    time: float | None
    """None for a value with no time. An age with no time is the age at the first dose."""
    value: float


Series = tuple[Measurement, ...]


class Patient(NamedTuple):
    covariates: tuple[tuple[str, Series], ...] = ()
    """By identifier, in the units of `models.covariates`. Two measurements at one time make a step."""
    as_of: float | None = None
    """The moment of the decision."""
    details: tuple[tuple[str, str], ...] = ()
    """Text for the note: `identifier`, `indication` and `author`."""
    decided_at: float | None = None
    """When a typed regimen was decided on."""
    all_doses: bool | None = None
    """Whether the record starts with the first dose of the course. None if nobody has said."""
    settings: tuple[str, ...] = ()
    """Those of `models.facts.SETTINGS` that were named, such as "intensive care"."""
    treatments: tuple[Treatment, ...] = ()
    """As recorded. `Case.treatments` completes them."""
    dialysis_days: tuple[int, ...] = ()
    """Of the sessions to come. Monday is 0."""
    dialysis_time: float | None = None
    """The hour of the day at which they start."""
    session_hours: float | None = None
    """Their length."""

    @classmethod
    def of(
        cls,
        as_of: float | None = None,
        setting: str = "",
        treatments: Iterable[Sequence[Any]] = (),
        **covariates: float | str | Iterable[tuple[float, float]] | None,
    ) -> Patient:
        """A patient from numbers, or from (time, value) pairs for what changes. `sex` may be "M" or "F".

        A treatment is its start, its end and its kind, such as (44, 48, "HD").

        >>> Patient.of(weight=80).covariates
        (('weight', (Measurement(time=None, value=80.0),)),)
        """
        series: dict[str, Series] = {}
        for label, given in covariates.items():
            name = identifier(label)
            if name == "sex" and isinstance(given, str):
                if identifier(given) not in _IS_MALE:
                    raise _fault(name, f'the sex "{given[:60]}" is not known. Enter "male" or "female".')
                name, given = "male", _IS_MALE[identifier(given)]
            if (found := _series(name, given)) and series.setdefault(name, found) != found:
                raise _fault(name, f'"{name}" is given twice, with different values. Keep one.')
        _check_values(series)
        return cls(
            tuple(sorted(series.items())),
            as_of,
            settings=named_settings(setting),
            treatments=_checked_treatments(treatments),
        )

    def checked(self, used: Collection[str]) -> Patient:
        """As a case holds it, whose models use these covariates. Nothing that was given is passed over."""
        series = {name: tuple(given) for name, given in self.covariates if given}
        if not series.keys() <= COVARIATES.keys() or not SAME_AS.keys().isdisjoint(used):
            series = with_synonyms(series, used)
            _check_names(series, used)
        _check_values(series)
        for name, time in (("as of", self.as_of), ("decided at", self.decided_at)):
            if time is not None and not abs(time) < MAX_HOURS:
                raise _fault(name, f'"{name}", {time:g} h, is out of range. Check it.')
        settings = self.settings and named_settings(",".join(self.settings))
        if "haemodialysis" in settings:
            status = series.setdefault("renal_replacement", (Measurement(None, 1.0),))
            if not status[-1].value:
                problem = "the setting is haemodialysis, but renal replacement is no. Correct one of them."
                raise _fault("setting", problem)
        if not {*self.dialysis_days} <= {*range(7)} or not 0 <= (self.dialysis_time or 0) < 24:
            raise _fault(
                "dialysis days", "the dialysis days are 0 to 6, and their time is an hour of the day."
            )
        if self.session_hours is not None and (problem := _length_problem("HD", self.session_hours)):
            raise _fault("treatment hours", problem)
        return self._replace(
            covariates=tuple(sorted(series.items())),
            details=tuple(self.details),
            settings=settings,
            treatments=_checked_treatments(self.treatments),
            dialysis_days=tuple(sorted({*self.dialysis_days})),
        )


def _checked_treatments(given: Iterable[Any]) -> tuple[Treatment, ...]:
    """In order, and each once, however often it was entered."""
    found: dict[tuple[float, float, Kind], Treatment] = {}
    for treatment in (Treatment(*each) for each in given):
        start, end, kind = treatment[:3]
        if kind not in get_args(Kind)[:4]:
            problem = f'the treatment "{str(kind)[:60]}" is not known. Enter HD, SLED, CRRT or PD.'
        elif not (abs(start) < MAX_HOURS or (start, end) == (-math.inf, math.inf)):
            problem = f"the time {start:g} h of the {kind} is out of range. Check it."
        else:
            problem = "" if end == math.inf else _length_problem(kind, end - start)
        if problem:
            raise PKError(problem, "patient", treatment.row or None, column="renal_replacement")
        found.setdefault((start, end, kind), treatment)
    return tuple(sorted(found.values()))


def _length_problem(kind: Kind, hours: float) -> str:
    if not 0 < hours < MAX_HOURS:
        return f"the {kind} must end after it starts. Correct its end or its hours."
    if kind in ("HD", "SLED") and hours > DIALYSIS.longest_session_hours:
        return f"a session cannot last {hours:g} h. Give each session a row, with its length in hours."
    return ""


def with_synonyms(series: Mapping[str, Series], used: Collection[str]) -> dict[str, Series]:
    """Each covariate under its usual name, and under any other that a model uses."""
    named = dict(series)
    for own, usual in SAME_AS.items():
        if own in named and named.setdefault(usual, named[own]) != named[own] and own not in used:
            raise _fault(own, f'"{own}" and "{usual}" disagree. Remove one.')
    for own, usual in SAME_AS.items():
        if own not in used:
            named.pop(own, None)
        elif usual in named:
            named.setdefault(own, named[usual])
    return named


def _series(name: str, given: Any) -> Series:
    """In order of time. Two values at one time keep their order."""
    if given is None:
        return ()
    try:
        if not isinstance(given, Iterable):
            return (Measurement(None, float(given)),)
        if not isinstance(given, str):
            pairs = (Measurement(float(time), float(value)) for time, value in given)
            return tuple(sorted(pairs, key=lambda each: each.time or 0.0))
    except (TypeError, ValueError):
        pass
    raise _fault(name, f'"{name}" cannot be read. Enter a number, True or False, or (time, value) pairs.')


def _check_names(series: Mapping[str, Series], used: Collection[str]) -> None:
    """A code for sex means something only to a model that names it, and others may do without."""
    for name in series:
        if name in COVARIATES or name in used:
            continue
        if name != "sex":
            known = sorted({*COVARIATES, *used, "sex"})
            raise _fault(name, f'"{name[:60]}" is not known, and no model uses it. Use {", ".join(known)}.')
        if ("male" in used or "female" in used) and series.keys().isdisjoint(("male", "female")):
            raise _fault(name, f"the sex {series[name][0].value:g} could mean either. Enter male or female.")


def _check_values(series: Mapping[str, Series]) -> None:
    for name, measurements in series.items():
        known = COVARIATES.get(SAME_AS.get(name, name))
        for time, value in measurements:
            if not (known.allows(value) if known else math.isfinite(value)):
                raise _fault(name, _impossible(name, value))
            if time is not None and not abs(time) < MAX_HOURS:
                raise _fault(name, f'the time {time:g} h of "{name}" is out of range. Check it.')
    if "male" in series and "female" in series and series["male"][0].value == series["female"][0].value:
        raise _fault("sex", '"male" and "female" disagree. Remove one.')
    if "height" in series and "weight" in series:
        height, weight = (max([each.value for each in series[name]]) for name in ("height", "weight"))
        if is_height_in_inches(height, weight):
            problem = f"a height of {height:g} cm does not go with a weight of {weight:g} kg."
            raise _fault("height", f"{problem} If it is in inches, enter {height * 2.54:.4g}.")


def _impossible(name: str, value: float) -> str:
    known = COVARIATES.get(SAME_AS.get(name, name))
    if known and known.flag:
        return f'"{name}" cannot be {value:g}. Enter 1 for yes, or 0 for no.'
    if not known or not math.isfinite(value):
        return f'"{name}" cannot be {value:g}. Enter a number, or leave it out.'
    problem = f"the {known.label} cannot be {value:g} {known.unit}."
    if likely := known.likely_unit(value):
        return f"{problem} If it is in {likely}, enter {value * known.factors[likely]:.3g}."
    return f"{problem} Enter the measured value in {known.unit}."


def _fault(name: str, problem: str) -> PKError:
    return PKError(problem, "patient", column=name)

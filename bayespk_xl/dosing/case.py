"""One patient's records under one or more models, validated once."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

from bayespk_xl.dosing.binding import corrected_for_binding
from bayespk_xl.dosing.clock import Clock
from bayespk_xl.dosing.dialysis import Dialysis
from bayespk_xl.dosing.fitting.timeline import Timeline
from bayespk_xl.dosing.records import MAX_HOURS, Dose, Level, Patient, Pending, RowCounts, Treatment
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.episodes import Episode, episode_at, episodes
from bayespk_xl.kinetics.inputs import DoseEvent
from bayespk_xl.models.covariates import COVARIATES, FLOWS
from bayespk_xl.models.indication import Reading, reading
from bayespk_xl.models.language import Candidates, library_model, parse_models
from bayespk_xl.models.library import drug_named
from bayespk_xl.models.model import Model
from bayespk_xl.models.product import AS_THE_MODEL, DoseBasis
from bayespk_xl.models.protocol import Dosing
from bayespk_xl.models.suitability import default_models

MAX_DOSES = 20_000
MAX_LEVELS = 1_000
MIN_INTERVAL = 0.05
_HOURS = Clock()


@dataclass(frozen=True, init=False)
class Case:
    """Doses and levels are kept in order of time, and every dose has its route and duration.

    Several models are averaged. They are of one drug, and share a unit for levels.
    """

    models: tuple[Model, ...]
    patient: Patient
    doses: tuple[Dose, ...]
    levels: tuple[Level, ...]
    pending: tuple[Pending, ...]
    clock: Clock
    withheld: tuple[float, ...]
    """When the record says that a dose was not given, or that an infusion was stopped."""
    stopped: tuple[float, ...]
    """Those of `withheld` at which it says "stopped" or "discontinued"."""
    rows: RowCounts | None
    """None for a case that was not read from tables."""
    resets: tuple[float, ...]
    """When the body is emptied, in order. A level at such a time comes before it, and a dose after."""
    dose_basis: DoseBasis

    def __init__(
        self,
        models: Model | str | Iterable[Model | str],
        patient: Patient,
        doses: Iterable[Dose] = (),
        levels: Iterable[Level] = (),
        pending: Iterable[Pending] = (),
        clock: Clock = _HOURS,
        withheld: Iterable[float] = (),
        stopped: Iterable[float] = (),
        rows: RowCounts | None = None,
        resets: Iterable[float] = (),
        dose_basis: DoseBasis = AS_THE_MODEL,
    ) -> None:
        """A model may be given by its name in the library. A drug's name is this patient's default prior."""
        models, doses, levels = _models(models), tuple(doses), tuple(levels)
        if len(doses) + sum([dose.repeats for dose in doses]) > MAX_DOSES:
            raise PKError(
                f"there are more than {MAX_DOSES:,}. Check the counts, or leave out old doses.", "doses"
            )
        if len(levels) > MAX_LEVELS:
            raise PKError(f"there are more than {MAX_LEVELS:,}. Leave out the oldest.", "levels")
        vars(self).update(
            models=models,
            patient=patient.checked(_covariates(models)),
            doses=_completed(doses, models),
            levels=tuple(sorted(levels)),
            pending=tuple(pending),
            clock=clock,
            withheld=tuple(withheld),
            stopped=tuple(stopped),
            rows=rows,
            resets=tuple(sorted(resets)),
            dose_basis=dose_basis,
        )
        vars(self)["dialysis"] = Dialysis(self.patient, clock, self.start if self.doses else None, self.now)
        if isinstance(models, Candidates):
            self._choose_models(models, doses)
        if any(level.unbound is not None for level in levels):
            vars(self)["levels"] = tuple(sorted(_as_total(level, self.models) for level in levels))
        if any(each.correction for each in self.dosing.sensitivities):
            vars(self)["levels"] = corrected_for_binding(self)
        self._check_steady_state()
        for position, level in enumerate(levels, 1):
            if problem := self._level_problem(level):
                raise PKError(problem, "levels", level.row or position)

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, object]:
        """Another process hashes text and models differently."""
        return {name: value for name, value in vars(self).items() if name != "_hash"}

    @cached_property
    def _hash(self) -> int:
        return hash((self.models, self.patient, self.doses, self.levels))

    @property
    def dialysis(self) -> Dialysis:
        return vars(self)["dialysis"]

    @property
    def treatments(self) -> tuple[Treatment, ...]:
        """Renal replacement on record, and the sessions on the dialysis days for some weeks ahead."""
        return self.dialysis.treatments

    @cached_property
    def given(self) -> tuple[DoseEvent, ...]:
        """Every dose that was given, with repeats written out."""
        return inputs(dose for dose in self.doses if not dose.planned)

    @cached_property
    def given_and_planned(self) -> tuple[DoseEvent, ...]:
        return inputs(self.doses)

    @cached_property
    def episodes(self) -> list[Episode]:
        """The doses given, cut where a reset or a later steady state starts the history afresh."""
        return episodes(self.given, self.resets)

    @cached_property
    def restarts(self) -> frozenset[float]:
        """The times of the doses that begin the later episodes. No dose is missing before one."""
        return frozenset(episode.doses[0].time for episode in self.episodes[1:] if episode.doses)

    @cached_property
    def start(self) -> float:
        """The time of the first dose, from which a model's `time` and its occasions count."""
        doses = self.given or self.given_and_planned
        return doses[0].time if doses else self.now

    @cached_property
    def course_starts(self) -> tuple[float, ...]:
        """`start`, and that of each later cycle, or of the course after a test dose, which may lie ahead."""
        dosing, doses = self.dosing, self.given
        if dosing.repeats_in_cycles:
            later = (
                b.time for a, b in pairwise(doses) if b.time - a.time - a.duration > dosing.course_gap_hours
            )
            return self.start, *later
        if self.may_begin_with_test_dose:
            planned = [dose.time for dose in self.given_and_planned if dose.time > self.start]
            following = doses[1].time if doses[1:] else max([self.now, *planned[:1]])
            is_held = any(self.start < time < following for time in self.withheld)
            if following - self.start - doses[0].duration > dosing.course_gap_hours and not is_held:
                return self.start, following
        return (self.start,)

    @property
    def may_begin_with_test_dose(self) -> bool:
        """Whether the first dose is small enough."""
        if not (self.given and self.dosing.test_dose_per_kg):
            return False
        weight = Timeline(self).baseline.get("weight", 0.0)
        return self.given[0].amount <= self.dosing.test_dose_per_kg * weight

    @property
    def dosing(self) -> Dosing:
        return self.models[0].dosing or Dosing()

    @property
    def indication_text(self) -> str:
        return dict(self.patient.details).get("indication", "")

    @property
    def indication(self) -> Reading:
        """Which of the drug's protocols that text names."""
        return reading(self.indication_text, self.dosing.indications, self.dosing.other_indications)

    @cached_property
    def now(self) -> float:
        """`as of`, or else the latest time on record. What may be planned does not count: a dose that is
        marked so, a pending level, a treatment with an end, or its flow."""
        if self.patient.as_of is not None:
            return self.patient.as_of
        measured = (series for name, series in self.patient.covariates if name not in FLOWS)
        times = [m.time for series in measured for m in series if m.time is not None]
        times += [dose.time for dose in self.given[-1:]] + [level.time for level in self.levels[-1:]]
        return max(times, default=self.doses[0].time if self.doses else 0.0)

    @cached_property
    def fitted_levels(self) -> tuple[Level, ...]:
        """The levels that inform the posterior: not excluded, and drawn with drug on board."""
        drawn = [level for level in self.levels if not level.excluded and self._has_drug(level.time)]
        if self.dosing.earliest_level_hours:
            toxic = self.dosing.toxic_level
            drawn = [
                each for each in drawn if each.confirmed or each.value > toxic or not self.is_early(each)
            ]
        return tuple(drawn)

    def is_early(self, level: Level) -> bool:
        """Before the drug has spread through the body, a level is high and says nothing of the dose."""
        return self._has_drug(level.time) and self.hours_after_dose(level) < self.dosing.earliest_level_hours

    def hours_after_dose(self, level: Level) -> float:
        """Of a level with drug on board."""
        count = bisect_left(self.given, level.time, key=lambda dose: dose.time)
        dose = self.given[max(count - 1, 0)]
        return level.time - dose.time if count else dose.every - (dose.time - level.time) % dose.every

    def _choose_models(self, candidates: Candidates, doses: tuple[Dose, ...]) -> None:
        """By today's flags, and by age and size at the first dose, so that they hold for the course."""
        timeline = Timeline(self)
        flags = {n: v for n, v in timeline.at(self.now).items() if n in COVARIATES and COVARIATES[n].flag}
        models = default_models(
            candidates, timeline.baseline | flags | self.dialysis.flags, self.patient.settings
        )
        wanted = COVARIATES.keys() | _covariates(models)
        covariates = tuple(pair for pair in self.patient.covariates if pair[0] in wanted)
        for name in ("given", "given_and_planned"):
            vars(self).pop(name, None)
        vars(self).update(
            models=models,
            patient=self.patient._replace(covariates=covariates),
            doses=_completed(doses, models),
        )

    def _has_drug(self, time: float) -> bool:
        episode = episode_at(self.episodes, time)
        return bool(episode.doses) and (time > episode.doses[0].time or episode.is_steady)

    def _check_steady_state(self) -> None:
        steady = [dose for dose in self.doses if dose.steady_state]
        for dose in steady:
            if dose.planned:
                raise PKError(
                    "steady state stands for earlier doses, so a planned dose cannot "
                    "have it. Give this row a count instead.",
                    "doses",
                    dose.row,
                )
        for dose in (dose for dose in steady if dose.time in self.restarts):
            for earlier in self.doses:
                if earlier.time < dose.time <= earlier.time + earlier.repeats * earlier.interval:
                    raise PKError(
                        f"its doses run on into the steady state of row "
                        f"{dose.row}, so some could count twice. Lower its count.",
                        "doses",
                        earlier.row,
                    )

    def _level_problem(self, level: Level) -> str:
        if not abs(level.time) < MAX_HOURS:
            return f"the time {level.time:g} h is out of range. Check it."
        if level.excluded:
            return ""
        if level.censored not in ("", "<", ">"):
            return f'censored cannot be {level.censored!r}. Enter "<" or ">", or leave it out.'
        if not 0 <= level.value < math.inf or (level.censored and level.value == 0):
            return (
                f"the level {level.censored}{level.value:g} cannot be. Enter the "
                'result, or "<" and the laboratory\'s limit.'
            )
        if level.value > 0 and level.censored != "<" and not self._has_drug(level.time):
            return (
                f"a level of {level.value:g} at {self.clock.text(level.time)} has "
                "no dose before it. Doses are missing from the history: add them, or correct the time."
            )
        return ""


def _models(given: Model | str | Iterable[Model | str]) -> tuple[Model, ...]:
    if isinstance(given, Candidates):
        return given
    listed = (given,) if isinstance(given, (Model, str)) else tuple(given)
    if len(listed) == 1 and isinstance(name := listed[0], str) and drug_named(name):
        return parse_models([("based on", name)])
    models = tuple([library_model(each) if isinstance(each, str) else each for each in listed])
    if not models:
        raise PKError("there is none. Enter a library name.", "model")
    if len(models) > 1:
        if len({model.level_unit for model in models}) > 1:
            raise PKError("these models measure levels in different units. List models of one drug.", "model")
        if len(drugs := sorted({model.drug for model in models} - {""})) > 1:
            raise PKError(f"the list mixes {' and '.join(drugs)}. List models of one drug.", "model")
    return models


def _covariates(models: Iterable[Model]) -> set[str]:
    return {name for model in models for name in model.covariates}


def _as_total(level: Level, models: tuple[Model, ...]) -> Level:
    """Targets and results are of total drug, with the binding of the model's population."""
    if level.unbound is None:
        return level
    fraction, *others = {model.stated_unbound_fraction for model in models}
    if others or not fraction:
        problem = 'an unbound level needs one "unbound fraction" for all the models. Add that line to them.'
        raise PKError(problem, "levels", level.row)
    return level._replace(value=float(f"{level.unbound / fraction:.12g}"))


def inputs(doses: Iterable[Dose]) -> tuple[DoseEvent, ...]:
    """Completed doses as the kinetics take them: one by one, in order of time."""
    return tuple(
        sorted(
            DoseEvent(
                round((dose.time + repeat * dose.interval) * 3600) / 3600 if repeat else dose.time,
                dose.amount,
                dose.duration or 0.0,
                dose.route == "oral",
                dose.interval if dose.steady_state and not repeat else 0.0,
            )
            for dose in doses
            if dose.amount
            for repeat in range(dose.repeats + 1)
        )
    )


def administration_problem(models: tuple[Model, ...], route: str, duration: float | None) -> str:
    """Why a dose cannot be given this way under these models, or nothing."""
    if route == "oral":
        if duration:
            return "an oral dose has no duration. Clear it, or change the route."
        if any("ka" not in model.equations for model in models):
            return "the dose is oral, but the model has no absorption (KA). Change the route or the model."
    elif route != "iv":
        return f'the route "{route}" is not known. Enter "iv" or "oral".'
    elif models[0].oral_only:
        return f"{models[0].name} describes oral doses only. Change the route or the model."
    elif duration is None:
        return "the infusion has no duration. Enter it in hours, or 0 for a bolus."
    elif not 0 <= duration < MAX_HOURS:
        return f"the duration {duration:g} cannot be. Enter it in hours, or 0 for a bolus."
    return ""


def _completed(doses: Iterable[Dose], models: tuple[Model, ...]) -> tuple[Dose, ...]:
    """The doses in order, each with its route and duration settled."""
    settled: dict[tuple[str | None, float | None], tuple[Any, Any, str]] = {}
    completed = []
    for position, dose in enumerate(doses, 1):
        time, amount, duration, route, interval, repeats, steady_state, planned, row = dose
        known = settled.get((route, duration))
        if known is None:
            known = settled[route, duration] = _administration(route, duration, models)
        own_route, own_duration, problem = known
        if not 0 <= amount < math.inf:
            problem = f"the amount {amount:g} cannot be. Enter it in mg."
        elif repeats and not isinstance(repeats, Integral):
            problem = f"{repeats!r} is not a number of repeats. Enter a whole number."
        elif (repeats or steady_state) and not (interval >= MIN_INTERVAL and repeats >= 0):
            problem = "a repeated or steady-state dose needs an interval. Enter it in hours."
        elif not abs(time) + repeats * interval < MAX_HOURS:
            problem = f"the time {time:g} h or the interval is out of range. Check them."
        if problem:
            raise PKError(problem, "doses", row or position)
        if route is None or duration is None:
            dose = Dose(time, amount, own_duration, own_route, interval, repeats, steady_state, planned, row)
        completed.append(dose)
    return tuple(sorted(completed))


def _administration(
    route: str | None, duration: float | None, models: tuple[Model, ...]
) -> tuple[Any, Any, str]:
    """The route and the duration that these stand for, and what is wrong with them."""
    model = models[0]
    if route is None and (duration or len(model.routes) == 1):
        route = "iv" if duration or model.routes == ("iv",) else "oral"
    if route is None:
        return None, None, 'this drug is given by mouth and by vein. Enter "oral" or "iv" as the route.'
    if duration is None:
        duration = 0.0 if route == "oral" else model.infusion_hours
    return route, duration, administration_problem(models, route, duration)

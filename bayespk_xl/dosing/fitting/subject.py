"""A model applied to one patient: from standardised random effects to the values of the model's lines."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache, partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.time_steps import drifts, followed, refined
from bayespk_xl.dosing.fitting.timeline import MOMENT, STEP_HOURS, Steps, Timeline, regular_cuts, regular_ends
from bayespk_xl.errors import PKError
from bayespk_xl.inference import lattice
from bayespk_xl.inference.products import product
from bayespk_xl.kinetics.episodes import Episode, episode_at
from bayespk_xl.kinetics.inputs import LAG_MARGIN, Array, DoseEvent, Parameters, of_segments
from bayespk_xl.kinetics.linear import DISPOSITION
from bayespk_xl.kinetics.saturable.drift import DRIFT
from bayespk_xl.models.expressions import BASELINE
from bayespk_xl.models.model import AT_STEADY_STATE, STRUCTURAL_LINES, Expression, Model
from bayespk_xl.models.suitability import ineligibility

MAX_EFFECTS = 1024
MAX_CHANGES = 20_000
_APPROXIMATE = 30.0
_LONGEST_LAG = 100
"""In typical lags."""
_PROBES, _PROBE_WIDENING = 32, 1.5
"""The draws on which steps in time are tested, from a prior that is wider by this factor."""

Values = dict[str, Any]
"""Covariates and lines by name: numbers, or arrays that broadcast to (segments, draws)."""


class Segments(NamedTuple):
    """A span of time cut where the parameters change."""

    changes: list[float]
    typical: Values
    occasions: list[int]
    """The occasion of each segment, or nothing if the model has no occasions."""

    def between(self, since: float, until: float) -> Segments:
        first, last = bisect_right(self.changes, since), bisect_left(self.changes, until)
        rows = slice(first, last + 1)
        typical = {name: of_segments(value, rows) for name, value in self.typical.items()}
        return Segments(self.changes[first:last], typical, self.occasions[rows])


class Subject:
    """Its effects are `effects`, between patients, then `occasion_effects` for each fitted occasion."""

    tolerance_factor = 1.0
    """On the errors of a numerical solution of its kinetics."""

    def __init__(self, case: Case, model: Model) -> None:
        self.case, self.model = case, model
        self._plan = plan = _plan(model)
        self.effects, self.occasion_effects = plan.effects, plan.occasion_effects
        self.structural = plan.structural
        self.timeline = Timeline(case, model)
        baseline = self.timeline.baseline
        if reason := ineligibility(model, baseline):
            raise PKError(reason)
        if problem := case.dialysis.problem_with(model, case.given):
            raise PKError(problem, "model")
        if model.ignores_dialysed_creatinine and case.dialysis.always_hides_creatinine:
            baseline = {"creatinine": math.nan} | baseline
        if missing := sorted(model.covariates - baseline.keys()):
            names = ", ".join(dict.fromkeys(_spoken(name) for name in missing))
            raise PKError(f"patient: {model.name} needs {names}. Add it to the patient's details.")
        self._changing = self.timeline.changing(plan.covariates)
        self._fixed: Values = {key: np.float64(baseline[name]) for key, name in plan.inputs}
        self._fixed["time"] = np.float64(0)
        self._fixed[AT_STEADY_STATE] = np.float64(any(dose.every for dose in case.given[:1]))
        self._starts = case.course_starts
        self._baselines = {
            key: [self.timeline.at(time)[name] for time in self._starts]
            for key, name in plan.inputs
            if key.startswith(BASELINE) and self._starts[1:]
        }
        """For each course. `time` and the occasions also count from its start."""
        self._refined: dict[bytes, Array] = {}
        self._at_start = self._typical(self._fixed.copy())

        widening = model.prior_widening * math.sqrt(1 + 1 / model.study_size)
        self._factor = plan.cholesky * np.array(
            [[widening * self._sd(model.log_sds, n)] for n in plan.effects]
        )
        self._occasion_sds = [self._sd(model.occasion_log_sds, name) for name in plan.occasion_effects]
        self.fitted_occasions: list[int] = []
        if plan.occasion_effects and case.fitted_levels:
            until = reach(case.fitted_levels[-1].time, case.episodes)
            self.fitted_occasions = self._occasion_steps(until, case.given)[1]
        self.dimensions = len(plan.effects) + len(self.fitted_occasions) * len(plan.occasion_effects) or 1
        """A model with no effects has one that does nothing, so that it still has draws."""
        if self.dimensions > MAX_EFFECTS:
            raise PKError(
                f"model: this history has {self.dimensions} effects with its occasions, and the limit is "
                f"{MAX_EFFECTS}. Lengthen `occasion hours`, or leave out the oldest doses and levels."
            )

    def approximate(self) -> Subject:
        """The same, solved in about half the steps. That will do to find a start or to fit a proposal."""
        subject = copy(self)
        subject.tolerance_factor = _APPROXIMATE
        return subject

    def typical(self, time: float) -> Values:
        """Covariates and lines with no random effect, at a moment."""
        if not (self._changing or self.model.uses_time or self._baselines):
            return self._at_start
        now = self.timeline.at(time)
        values = self._fixed | {name: np.float64(now[name]) for name in self._changing}
        values |= {key: np.float64(value) for key, value in self._of_course(time).items()}
        return self._typical(values)

    def lasting(self, time: float) -> Values:
        """As `typical`, for a steady state: what settles has settled, and dialysis is a week's average."""
        values, settled = self.typical(time), {}
        if "session_running" in self._changing:
            settled["session_running"] = np.float64(self.case.dialysis.mean_share(time))
        if any(AT_STEADY_STATE in line.names for line in self.model.equations.values()):
            settled[AT_STEADY_STATE] = np.float64(1)
        return self._typical(values | settled) if settled else values

    def segments(self, until: float, doses: Sequence[DoseEvent], history: Sequence[Episode]) -> Segments:
        """From the first dose to `until`. `history` holds the same doses."""
        model, start = self.model, self.case.start
        until = reach(until, history)
        steps: dict[str, Steps] = {name: self.timeline.steps(name, until, doses) for name in self._changing}
        steps |= {key: (list(self._starts[1:]), values) for key, values in self._baselines.items()}
        if model.uses_time:
            edges = self._time_edges(until, doses)
            steps["time"] = edges[1:-1].tolist(), self._elapsed((edges[:-1] + edges[1:]) / 2).tolist()
        occasion_cuts, occasions = self._occasion_steps(until, doses) if self._occasion_sds else ([], [])
        if not steps and not occasion_cuts:
            return Segments([], self._at_start, occasions)
        moments = [time for time in self._own_moments(history) if start <= time < until]
        changes = sorted(
            {
                cut
                for cuts in (
                    occasion_cuts,
                    moments,
                    [time + MOMENT for time in moments],
                    *(c for c, _ in steps.values()),
                )
                for cut in cuts
                if start < cut < until
            }
        )
        if len(changes) > MAX_CHANGES:
            raise PKError(
                f"patient: the covariates change in more than {MAX_CHANGES:,} steps over this history. "
                "Check the dates, or leave out the oldest rows."
            )
        begins = np.array([start, *changes])

        def stepped(cuts: list[float], values: Sequence[float]) -> Any:
            return np.array(values).take(np.searchsorted(cuts, begins, "right"))

        values = self._fixed.copy()
        exact = [self.timeline.at(time) | self._of_course(time) for time in moments]
        for name, step in steps.items():
            column = stepped(*step).astype(float)
            if moments:
                column[np.searchsorted(changes, moments, "right")] = [each[name] for each in exact]
            values[name] = column[:, None] if changes else column[0]
        values = self._typical(values)
        if model.continuous_in_time and "vmax" in self.structural:
            last = edges[min(edges.searchsorted(begins[-1], "right"), len(edges) - 1)]
            values[DRIFT] = drifts(np.append(begins, last), partial(self._vmax_factors, values))
        return Segments(changes, values, occasions and stepped(occasion_cuts, occasions).tolist())

    def smooth_changes(self, segments: Segments) -> set[float]:
        """Those that leave disposition as it was, in every draw."""
        if not segments.changes:
            return set()
        columns: list[Any] = [
            segments.occasions,
            *(segments.typical.get(name) for name in self._plan.disposition_inputs),
        ]
        bends = np.zeros(len(segments.changes), dtype=bool)
        for column in columns:
            if np.size(column) > 1:
                bends |= np.diff(np.ravel(column)) != 0
        return set(compress(segments.changes, ~bends))

    def longest_lag(self, typical: Values) -> float:
        """Of any plausible draw."""
        return float(np.max(typical.get("lag", 0.0))) * (
            _LONGEST_LAG if self.varies("lag") else 1 + LAG_MARGIN
        )

    def at_times(self, typical: Values, times: Sequence[float]) -> Values:
        """Typical values with a row for each time, with the lines taken at that very time."""
        elapsed = np.maximum(self._elapsed(np.array(times, dtype=float) - MOMENT), MOMENT)
        return self._typical(typical | {"time": elapsed[:, None]})

    def occasion(self, time: float) -> int:
        """An earlier course is one occasion."""
        course, last = self._course(time), len(self._starts) - 1
        elapsed = max(time - self._starts[last], 0) / self.model.occasion_hours
        return course + int(min(elapsed + 1e-9, self.model.occasion_count - 1))

    def _course(self, time: float) -> int:
        return max(bisect_right(self._starts, time) - 1, 0)

    def _of_course(self, time: float) -> dict[str, float]:
        course = self._course(time)
        baselines = {key: values[course] for key, values in self._baselines.items()}
        return baselines | {"time": max(time - self._starts[course], 0)}

    def _elapsed(self, times: Array) -> Array:
        starts = np.array(self._starts)
        return times - starts[np.maximum(starts.searchsorted(times, "right") - 1, 0)]

    @property
    def new_occasion(self) -> int:
        """The first that no level has seen."""
        return self.fitted_occasions[-1] + 1 if self.fitted_occasions else 0

    def varies(self, line: str) -> bool:
        """Whether a line differs between draws."""
        return any(name == line for name, *_ in self._plan.random_lines)

    def log_effects(self, points: Array) -> Array:
        """The effects between patients on the log scale, η, as (effects, draws)."""
        return product(self._factor, points[: len(self.effects)])

    def individual(self, typical: Values, between: Array, within: Array | None = None) -> Values:
        """Lines for each draw, from exp(η) and standardised occasion effects (segments, lines, draws)."""
        values = typical.copy()
        for name, expression, effect, occasion_effect in self._plan.random_lines:
            value = typical[name]
            if expression is not None:
                value = expression.evaluate(values)
                if name in self.structural:  # such a draw is impossible, and must not give a plausible curve
                    value = np.where(value >= 0, value, math.nan)
            if effect is not None:
                value = value * between[effect]
            if occasion_effect is not None and within is not None:
                value = value * np.exp(self._occasion_sds[occasion_effect] * within[..., occasion_effect, :])
            values[name] = value
        return values

    def _own_moments(self, history: Sequence[Episode]) -> list[float]:
        """The times of the doses that take the parameters of their very moment, where a step's would differ:
        an oral dose's F and lag, and a steady state. The one that starts the history has the first step's
        covariates, as none are known for the time that it stands for."""
        moving = {name for name in self._changing if self.timeline.measured([name])}
        if self.model.continuous_in_time:
            moving.add("time")
        if not moving:
            return []
        steady = history if "time" in moving else history[1:]
        moments = {episode.doses[0].time for episode in steady if episode.is_steady}
        if not moving.isdisjoint(self.model.dose_sources):
            moments |= {dose.time for episode in history for dose in episode.doses if dose.oral}
        return sorted(moments)

    def _time_edges(self, until: float, doses: Sequence[DoseEvent]) -> Array:
        """Of the steps of `time`. They end where it is compared with a number, and follow its other uses."""
        model, start = self.model, self.case.start
        ends = regular_ends(start, STEP_HOURS, until, doses)
        inner = {each + hours for each in self._starts for hours in (0, *model.time_thresholds)}
        if model.continuous_in_time:
            inner |= {*ends, *self.timeline.measured(self._changing)}
        edges = np.array(sorted({start, ends[-1], *(time for time in inner if start < time < ends[-1])}))
        if model.continuous_in_time:
            key = edges.tobytes()
            if key not in self._refined:
                self._refined = {key: refined(edges, self._probed)}
            edges = self._refined[key]
        return edges

    def _vmax_factors(self, typical: Values, times: Array) -> Array:
        """The typical Vmax at times given as (segments, samples), over that which each segment holds."""
        vmax = self._evaluated(typical | {"time": self._elapsed(times)})["vmax"]
        return np.broadcast_to(vmax / typical["vmax"], times.shape)

    def _probed(self, times: Array) -> Parameters:
        """Some draws' structural lines, as (steps, samples, draws). Covariates stand still in a step."""
        values = self._fixed | {"time": self._elapsed(times)[..., None]}
        if self._changing:
            known = [self.timeline.at(time) for time in times.mean(axis=1).tolist()]
            values |= {n: np.array([each[n] for each in known])[:, None, None] for n in self._changing}
        typical = self._evaluated(values)
        between, within = len(self.effects), len(self.occasion_effects)
        points = lattice.points(_PROBES, between + within + 1) * _PROBE_WIDENING
        values = self.individual(typical, np.exp(self.log_effects(points)), points[between:])
        zeros = np.zeros((*times.shape, 1))
        if "vmax" in self.structural:
            values["vmax"] = values["vmax"] / followed((typical["vmax"] + zeros)[..., 0])[..., None]
        return {name: values[name] + zeros for name in self.structural}

    def _occasion_steps(self, until: float, doses: Sequence[DoseEvent]) -> tuple[list[float], list[int]]:
        model, start = self.model, self._starts[-1]
        cuts = [time for time in self._starts[1:] if time < until]
        until = min(until, start + (model.occasion_count - 0.5) * model.occasion_hours)
        cuts += regular_cuts(
            start, model.occasion_hours, until, [d for d in doses if d.time >= start] if cuts else doses
        )
        return cuts, [0, *map(self.occasion, cuts)]

    def _evaluated(self, values: Values) -> Values:
        """Adds the lines."""
        with np.errstate(all="ignore"):
            for name, expression in self.model.equations.items():
                values[name] = expression.evaluate(values)
        return values

    def _typical(self, values: Values) -> Values:
        self._evaluated(values)
        for name in self.structural:
            value = values[name]
            lowest, highest = (value.min(), value.max()) if type(value) is np.ndarray else (value, value)
            if not ((lowest > 0 or (lowest == 0 and name == "lag")) and highest < math.inf):
                raise self._impossible(
                    self.model.labels.get(name, name), self.model.equations[name], values, value
                )
        return values

    def _sd(self, sds: Mapping[str, Expression], name: str) -> float:
        """The spread of an effect is that at the first dose."""
        if not sds[name].names:
            return sds[name].evaluate(self._at_start)
        return float(self.spread(f"the SD of {self.model.labels.get(name, name)}", sds[name], self._at_start))

    def spread(self, label: str, expression: Expression, values: Values) -> Any:
        with np.errstate(all="ignore"):
            value = expression.evaluate(values)
        if not np.all((value >= 0) & (value < math.inf)):
            raise self._impossible(label, expression, values, value)
        return value

    def _impossible(self, label: str, expression: Expression, values: Values, value: Any) -> PKError:
        row = int(np.argmin(np.nan_to_num(value, nan=-1, posinf=-1)))

        def shown(given: Any) -> str:
            number = np.ravel(given)[min(row, np.size(given) - 1)]
            return f"{number:.4g}" if math.isfinite(number) else "no number"

        sources = sorted(self.model.sources(expression.names))
        cause = ", ".join(f"{name.replace('_', ' ')} {shown(values[name])}" for name in sources)
        if not cause:
            return PKError(
                f"model: {label} comes to {shown(value)}. It must be above zero: correct that line."
            )
        return PKError(
            f"patient: with {cause}, {label} comes to {shown(value)} in {self.model.name}, and it must be "
            "above zero. Check those values and their units, or choose another model."
        )


def reach(until: float, history: Sequence[Episode]) -> float:
    """A level before a steady-state dose needs the parameters at that dose."""
    episode = episode_at(history, until)
    return max(until, episode.doses[0].time + MOMENT) if episode.is_steady else until


class _Plan(NamedTuple):
    """What follows from a model alone."""

    structural: tuple[str, ...]
    effects: tuple[str, ...]
    cholesky: Array
    occasion_effects: tuple[str, ...]
    random_lines: list[tuple[str, Expression | None, int | None, int | None]]
    """Each line that differs between draws, its expression if that differs too, and its effects' places."""
    covariates: tuple[str, ...]
    """Those whose changes count."""
    inputs: tuple[tuple[str, str], ...]
    """Each name that expressions take from the patient, and its covariate."""
    disposition_inputs: frozenset[str]
    """The lines of disposition, and every name that they depend on."""


@lru_cache(maxsize=256)
def _plan(model: Model) -> _Plan:
    def ordered(names: Iterable[str]) -> tuple[str, ...]:
        """Elimination first, as it decides exposure, and never by the order of the table's rows."""
        first = ("cl", "vmax", *STRUCTURAL_LINES)
        return tuple(
            sorted(names, key=lambda name: (first.index(name) if name in first else len(first), name))
        )

    effects, occasion_effects = ordered(model.log_sds), ordered(model.occasion_log_sds)
    places = [list(model.log_sds).index(name) for name in effects]
    correlation = np.array(model.correlation, dtype=float).reshape(len(places), len(places))
    random: dict[str, tuple[str, Expression | None, int | None, int | None]] = {}
    for name, expression in model.equations.items():
        inherited = None if expression.names.isdisjoint(random) else expression
        if inherited or name in effects or name in occasion_effects:
            between, within = (
                names.index(name) if name in names else None for names in (effects, occasion_effects)
            )
            random[name] = name, inherited, between, within
    error = model.error
    others = (model.observed, error.additive_sd, error.proportional_sd, error.log_sd)
    used = {
        name for expression in (*model.equations.values(), *others) if expression for name in expression.names
    }
    disposition = set(DISPOSITION)
    for name, expression in reversed(list(model.equations.items())):
        if name in disposition:
            disposition |= expression.names
    return _Plan(
        tuple(name for name in STRUCTURAL_LINES if name in model.equations),
        effects,
        np.linalg.cholesky(correlation[np.ix_(places, places)]),
        occasion_effects,
        list(random.values()),
        tuple(sorted(model.covariates & used)),
        tuple((prefix + name, name) for name in model.covariates for prefix in ("", "baseline ")),
        frozenset(disposition),
    )


def _spoken(name: str) -> str:
    return "sex" if name in ("male", "female") else name.replace("_", " ")

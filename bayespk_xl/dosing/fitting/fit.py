"""One model's posterior for one patient. The mode and the draws are each computed when first asked for."""

from __future__ import annotations

import math
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.simulator import Simulator
from bayespk_xl.dosing.fitting.stages import stage_ends, stages
from bayespk_xl.dosing.fitting.subject import Subject
from bayespk_xl.dosing.records import Level
from bayespk_xl.errors import PKError
from bayespk_xl.inference.filtered_sampling import filtered_sample
from bayespk_xl.inference.gauss_newton import gauss_newton_mode
from bayespk_xl.inference.importance_sampling import (
    Density,
    FirstDraws,
    Sample,
    Simulation,
    first_draws,
    frugal_draws,
    importance_sample,
)
from bayespk_xl.inference.likelihood import Likelihood
from bayespk_xl.inference.map_search import best_start, multistart_search, single_start_search
from bayespk_xl.inference.newton import Mode, refined_point
from bayespk_xl.inference.particle_filter import StateSpaceModel
from bayespk_xl.inference.prior import Prior
from bayespk_xl.inference.tail_mode_search import find_tail_mode
from bayespk_xl.inference.weighted import Weights
from bayespk_xl.kinetics.inputs import Array
from bayespk_xl.models.model import Model

_SIDES = {"": 0, "<": -1, ">": 1}
_DISPOSITION = {"cl", "v1", "q", "v2", "vmax", "km"}
_SHARED = {
    "case",
    "model",
    "subject",
    "levels",
    "prior",
    "course",
    "likelihood",
    "typical",
    "typical_levels",
    "_failure",
}
_MOST_JOINT_OCCASIONS, _MOST_JOINT_DOSES = 5, 28
_MOST_QUICK_DOSES = 50
"""Of a saturable drug."""
_MOST_SATURABLE_DRAWS = 70_000
_MOST_DOSES_SOLVED = 2e7
"""Saturable doses times draws, over all rounds of adaptation. They take about ten seconds."""
_MOST_DOSES_FILTERED = 1e8
"""Saturable doses times particles, in one round of the filter. They take about twenty seconds."""
_KEPT_STATES = 8
"""Of the last occasions, from which forecasts and curves resume."""
_ROUGH_SHARE = 0.2
"""A rough sample may have five times the usual error."""
_STRONGEST_LINK = 0.99
"""Two levels at one time still have assay errors of their own."""


class Fit:
    _first_draws: FirstDraws | None = None
    """Kept for as long as a more accurate sample may be asked for."""

    def __init__(self, case: Case, model: Model) -> None:
        self.case, self.model = case, model
        self.subject = Subject(case, model)
        self.levels = case.fitted_levels
        self._failure: str | None = None
        self.prior = Prior(
            len(self.subject.effects), model.study_size - 1, model.wide_share, model.wide_factor
        )
        if self.levels:
            self.course = Simulator(self.subject, case.given, [level.time for level in self.levels])
            self.likelihood = self._likelihood()

    def log_density(self, points: Array) -> Array:
        """Prior times likelihood, normalised in full, at standardised effects given as (effects, points)."""
        with np.errstate(all="ignore"):
            return self._log_density(points)

    @cached_property
    def mode(self) -> Draws:
        """The joint mode of the random effects."""
        if self.is_filtered:
            return Draws(
                self.subject, self._gauss_newton_mode(self._rough_mode.point, 3e-5, 200).point[:, None]
            )
        return Draws(self.subject, refined_point(self.log_density, self._modes[0])[:, None])

    @cached_property
    def typical(self) -> Draws:
        """The patient whose effects are all zero."""
        return Draws(self.subject, np.zeros((self.subject.dimensions, 1)))

    @cached_property
    def typical_levels(self) -> Array:
        """That patient's `predictions`."""
        return self._simulation(self.typical).predicted

    @property
    def is_filtered(self) -> bool:
        """Whether a particle filter integrates the occasions out. A joint sample needs many times its draws,
        which is affordable only with few occasions and few doses. A saturable one is frugal, and more
        exact than a filter whose linearisation fails near Vmax."""
        occasions = len(self.subject.fitted_occasions)
        is_long = occasions > 2 and len(self.case.given) > _MOST_JOINT_DOSES and not self._is_costly
        return bool(self.subject.effects) and (occasions > _MOST_JOINT_OCCASIONS or is_long)

    @cached_property
    def sample(self) -> Sample:
        return self.sample_for(1.0)

    def sample_for(self, share: float) -> Sample:
        """One that is accurate enough for a model with this weight in an average."""
        if self._failure is None:
            try:
                with np.errstate(all="ignore"):
                    return self._sample(share)
            except PKError as error:  # giving up takes long, and every cell would ask again
                self._failure = str(error)
        raise PKError(self._failure)

    @property
    def effects(self) -> int:
        """How many bear on a forecast: those fitted, and a new occasion's."""
        return self.subject.dimensions + len(self.subject.occasion_effects)

    @cached_property
    def weights(self) -> Weights:
        return Weights(self.sample.weights, self.effects)

    @cached_property
    def draws(self) -> Draws:
        """They go with `weights`."""
        sample = self.sample
        checkpoints = sample.simulation.states if sample.simulation else {}
        return Draws(
            self.subject, sample.points, lru_cache(maxsize=32)(sample.independent_normal), checkpoints
        )

    @property
    def wide_weight(self) -> float:
        """The posterior probability of the prior's wide component."""
        return float(np.einsum("i,i", self.prior.chance_of_wide(self.sample.points), self.sample.weights))

    def denser(self) -> Fit | None:
        """This fit with more draws, if there can be more. Saturable draws cost far more than others."""
        if self._is_slow:
            return None
        most = _MOST_SATURABLE_DRAWS if "vmax" in self.model.equations else math.inf
        with np.errstate(all="ignore"):
            more = self.sample.denser(self._density, most)
        return self._with(more) if more else None

    def rough(self) -> Fit:
        return self._with(self.sample_for(_ROUGH_SHARE))

    def thinned(self, size: int) -> Fit:
        return self._with(self.sample.thinned(size))

    def _with(self, sample: Sample) -> Fit:
        fit = object.__new__(Fit)
        vars(fit).update(self.without_draws(), sample=sample)
        return fit

    def without_draws(self) -> dict[str, Any]:
        """What another fit of the same model and patient can share."""
        return {name: value for name, value in vars(self).items() if name in _SHARED}

    @property
    def whole(self) -> Fit:
        """With the draws that pooling thinned out."""
        return self

    @property
    def alone(self) -> Fit:
        """As accurate by itself as it would be with no other model beside it."""
        return self

    def predictions(self, draws: Draws) -> Array:
        """Of the fitted levels, as (levels, draws)."""
        return draws.along(self.course, self.course.levels)

    @property
    def predicted(self) -> Array:
        """The `predictions` of its own draws."""
        simulation = self.sample.simulation
        return simulation.predicted if simulation else self.predictions(self.draws)

    def link(self, hours: float) -> float:
        """The correlation of two errors this far apart, if errors correlate."""
        return min(math.exp(-abs(hours) / self.model.error.correlation_hours), _STRONGEST_LINK)

    def discount(self, level: Level) -> float:
        """The power to which a level's factor in the likelihood is raised."""
        return 0.5 ** ((self.levels[-1].time - level.time) / self.model.discount_hours)

    def _sample(self, share: float) -> Sample:
        """With a second compartment, a tiny V1 that empties into it before each level can fit too."""
        if self.is_filtered:
            own = stages(self.subject, self._approximate.subject, self.course.segments)
            model = StateSpaceModel(own, self._approximate._predicted_at, self.likelihood)
            ends = stage_ends(self.subject, self.course.segments)[-_KEPT_STATES:]
            budget = _MOST_DOSES_FILTERED / len(self.case.given) if self._is_costly else math.inf
            return filtered_sample(model, self.prior, self._rough_mode, ends, share, budget)
        modes, effects = self._all_modes if self._is_costly else self._modes, self.subject.effects
        sample_around = self._frugal_sample if self._is_costly else self._usual_sample
        first = sample_around(modes, share)
        if not (self.levels and "v1" in effects and "v2" in self.subject.structural):
            return first
        missed = find_tail_mode(self._log_density, first, modes[0], effects.index("v1"))
        return first if missed is None else sample_around([*modes, missed], share)

    def _usual_sample(self, modes: list[Mode], share: float) -> Sample:
        start = self._first_draws
        if start is None or len(start.modes) < len(modes):
            start = first_draws(self._density, modes, self.prior.df)
        self._first_draws = (self._first_draws or start) if share < 1 else None
        return importance_sample(self._density, start, lambda: self._all_modes, share)

    def _frugal_sample(self, modes: list[Mode], share: float) -> Sample:
        approximate, budget = self._approximate, _MOST_DOSES_SOLVED / len(self.case.given)
        density = (approximate if 0 < share <= _ROUGH_SHARE else self)._density
        start = frugal_draws(
            density, approximate._log_density, modes, self.prior.df, share, self._is_slow, budget
        )
        return importance_sample(density, start, lambda: modes, share, budget)

    @property
    def _density(self) -> Density:
        """For a sample. Along a long or a saturable course, it keeps what the checks and forecasts need."""
        return self._simulated if self._is_costly or self._stretches else self._log_density

    @cached_property
    def _stretches(self) -> list[Simulator]:
        return Draws(self.subject, np.empty((0, 0))).stretches() if self.levels else []

    def _simulation(self, draws: Draws) -> Simulation:
        return draws.through(self._stretches) if self._stretches else Simulation(self.predictions(draws), {})

    def _simulated(self, points: Array) -> tuple[Array, Simulation]:
        simulation, batch = self._simulation(Draws(self.subject, points)), self.course.batch
        parts = (simulation.predicted[:, start : start + batch] for start in range(0, points.shape[1], batch))
        return self._with_prior(points, np.hstack([self._scored(part) for part in parts])), simulation

    def _log_density(self, points: Array) -> Array:
        if not self.levels:
            return self.prior.log_density(points)
        if self.course.occasions or points.shape[1] > self.course.batch:
            return self._with_prior(
                points, Draws(self.subject, points).along(self.course, self.log_likelihood)
            )
        return self._with_prior(points, self.log_likelihood(np.exp(self.subject.log_effects(points)), None))

    def log_likelihood(self, between: Array, within: Array | None) -> Array:
        """As (1, draws). The arguments are those of `Subject.individual`."""
        return self._scored(self.course.levels(between, within))

    def _scored(self, predicted: Array) -> Array:
        return np.add.reduce(self.likelihood.factors(predicted), keepdims=True)

    def _with_prior(self, points: Array, log_likelihood: Array) -> Array:
        return np.fmax(self.prior.log_density(points) + log_likelihood[0], -math.inf)

    @cached_property
    def _modes(self) -> list[Mode]:
        """One start does for an ordinary patient with a few effects on disposition. Others get many."""
        size = self.subject.dimensions
        if not self.levels:
            return [Mode(np.zeros(size), 0.0, np.ones(size), np.eye(size), exact=True)]
        varying = {*self.subject.effects, *self.model.occasion_log_sds}
        if (
            size <= 3
            and not self._has_one_start
            and varying <= _DISPOSITION
            and self.model.error.df == self.prior.df == math.inf
        ):
            with np.errstate(all="ignore"):
                mode = single_start_search(self._log_density, size)
            if mode and self._is_ordinary(mode):
                return [mode]
        return self._all_modes

    @cached_property
    def _all_modes(self) -> list[Mode]:
        approximate, size = self._approximate, self.subject.dimensions
        with np.errstate(all="ignore"):
            if self._has_one_start:
                return [approximate._gauss_newton_mode(best_start(approximate._log_density, size), 0.03, 20)]
            lag = [place for place, name in enumerate(self.subject.effects) if name == "lag"]
            return _possible(multistart_search(self._log_density, size, lag, approximate._log_density))

    @property
    def _approximate(self) -> Fit:
        """For starts and proposals, where the kinetics need not be solved exactly."""
        if not self._is_costly:
            return self
        fit, subject = object.__new__(Fit), self.subject.approximate()
        times = [level.time for level in self.levels]
        course = Simulator(subject, self.case.given, times, segments=self.course.segments)
        vars(fit).update(self.without_draws(), subject=subject, course=course)
        return fit

    @property
    def _is_costly(self) -> bool:
        """Whether levels are fitted along a saturable course, where every draw needs a numerical solution."""
        return bool(self.levels and self.case.given) and "vmax" in self.subject.structural

    @property
    def _is_slow(self) -> bool:
        return self._is_costly and len(self.case.given) > _MOST_QUICK_DOSES

    @property
    def _has_one_start(self) -> bool:
        """Few levels, or the kinks of a lag, leave room for several modes, and so are searched in full."""
        return self._is_slow and len(self.levels) > self.subject.dimensions and not self.subject.varies("lag")

    @cached_property
    def _rough_mode(self) -> Mode:
        return self._approximate._gauss_newton_mode(np.zeros(self.subject.dimensions), 0.2, 4)

    def _gauss_newton_mode(self, start: Array, tolerance: float, most_steps: int) -> Mode:
        with np.errstate(all="ignore"):
            mode = gauss_newton_mode(
                self._predicted_at, self.likelihood, self.prior, start, tolerance, most_steps
            )
        return _possible([mode] if mode else [])[0]

    def _predicted_at(self, points: Array) -> Array:
        return self.predictions(Draws(self.subject, points))

    def _is_ordinary(self, mode: Mode) -> bool:
        """Not far from typical, and not pinned so tightly that another valley could hide beside it."""
        distance = float(mode.point.dot(mode.point))
        if distance > 4 + len(mode.point) or mode.curvatures[-1] > 400:
            return False
        log_likelihood = mode.log_density - self.prior.log_density(mode.point[:, None]).item()
        return self.likelihood.deviance(log_likelihood) < 6 + len(self.levels)

    def _likelihood(self) -> Likelihood:
        levels, model, error = self.levels, self.model, self.model.error
        error_model = self.course.error_model()
        for level in levels:
            if level.value == 0 and (error.log_sd is not None or np.any(error_model.proportional)):
                raise PKError(
                    f"levels, row {level.row}: a level of 0 cannot be fitted after a dose. Enter "
                    '"<" and the laboratory\'s limit, such as <0.5.'
                )
        links = powers = None
        if error.correlation_hours:
            links = [0.0]
            for earlier, later in pairwise(levels):
                links.append(self.link(later.time - earlier.time))
                if earlier.censored and later.censored and links[-1] > 0.01:
                    raise PKError(
                        f"levels, rows {earlier.row} and {later.row}: two censored levels in a row cannot "
                        "have correlated errors. Exclude one, or remove `error correlation hours`."
                    )
        if model.discount_hours < math.inf:
            powers = list(map(self.discount, levels))
        sides = [_SIDES[level.censored] for level in levels]
        return Likelihood([level.value for level in levels], sides, error_model, links, powers)


def _possible(modes: list[Mode]) -> list[Mode]:
    if not modes or modes[0].log_density < -1e8:
        raise PKError(
            "levels: no patient that this model allows could have these levels after these doses. "
            "Check the times, amounts and units."
        )
    return modes

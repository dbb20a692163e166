"""Integrates out the effects of many occasions, for each of many values θ of the effects between patients.

Each θ has a few particles, which go through the history one stage at a time and carry its state. They draw
each stage's effects κ from the posterior of the linearised model, which has seen the later measurements too.
So their weights hold only what is not linear, and resampling keeps that from building up. This is the twisted
particle filter of Vihola, Helske and Franks (Scand J Stat 2020), and its estimate of p(y | θ) is unbiased.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayespk_xl.inference import lattice
from bayespk_xl.inference.gauss_newton import Predictions, derivatives, log_predictions, pairs_around
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.likelihood import Likelihood
from bayespk_xl.inference.products import product
from bayespk_xl.inference.sites import Sites

KEPT_PARTICLES = 8
"""For each θ, at the end."""
_MOST_NUMBERS = 2**23
"""Of κ, in the filter at one time."""
_FORGOTTEN = 0.01
"""An effect that moves a measurement by less than this, in SDs of its error, is left out of the proposal."""
_RESAMPLE_BELOW = 0.88
"""Of the particles, in effective number."""
_SECANT_STEPS = (0.2, 1.7)
"""In θ and in κ. A secant over a κ's whole range makes a safer proposal than a tangent."""
_FURTHEST = 6.0
"""A log prediction further than this from its site tells the proposal no more."""


class Stage(NamedTuple):
    effects: range
    """The rows of κ that it reads. The end of each stage's is at or after that of the one before."""
    measurements: slice
    advance: Callable[[Array, Array, Array | None], tuple[Array, Array]]
    """From θ, those rows and the state before it, to its predictions and the state after it."""
    trial: Callable[[Array, Array, Array | None], tuple[Array, Array]]
    """The same, or a cheaper approximation, for what only shapes a proposal."""


class StateSpaceModel(NamedTuple):
    """Its effects are θ, then κ."""

    stages: Sequence[Stage]
    predictions: Predictions
    likelihood: Likelihood


class Paths(NamedTuple):
    """The particles that reach the end, each with its ancestors' past. Those of one θ are adjacent."""

    effects: Array
    predicted: Array
    states: list[Array]
    weights: Array
    """As (θ, particles). Each row sums to 1."""
    log_correction: Array
    """For each θ, the estimate of ln p(y | θ) less that of the linearised model."""


class LinearisedModel:
    """g = g(θ, κ₀) + bias + J (κ − κ₀), for each θ of `between`. `point` holds κ₀, and the θ of J."""

    def __init__(self, model: StateSpaceModel, between: Array, point: Array, bias: Array | float) -> None:
        self._model, self.between = model, between
        centre = point[len(between) :, None]
        nodes = np.vstack([between, np.repeat(centre, between.shape[1], axis=1)])
        steps = np.repeat(_SECANT_STEPS, [len(between), len(centre)])
        logs = log_predictions(model.predictions(np.column_stack([pairs_around(point, steps), point, nodes])))
        around, middle, logs = np.hsplit(logs, [2 * len(point), 2 * len(point) + 1])
        self.whole_jacobian = derivatives(around, steps)
        intercepts = middle + bias - self.whole_jacobian.dot(point[:, None])
        self.sites = sites = Sites.propagated(model.likelihood, intercepts, self.whole_jacobian)
        self.jacobian, self._firsts = _banded(self.whole_jacobian[:, len(between) :], model.stages, sites)
        offsets = np.clip(logs + bias - sites.centre, -_FURTHEST, _FURTHEST)
        self.offsets = offsets - self.jacobian.dot(centre)
        """From the sites' centres, with κ = 0."""
        precision = sites.precision(self.jacobian)
        self._root = np.linalg.cholesky(precision[::-1, ::-1])[::-1, ::-1].T
        """The lower triangular U with UᵀU as the precision, so that U (κ − mean) is standard normal."""
        pull = product(self.jacobian.T, sites.slope - sites.curvature * self.offsets)
        self.means = product(np.linalg.inv(precision).astype(float), pull)
        self.log_likelihood = (
            sites.at(self.offsets) + (pull * self.means).sum(axis=0) / 2 - np.log(self._root.diagonal()).sum()
        )
        """For each θ, up to the sites' constants."""

    def filtered(self, particles: int) -> Paths:
        """Both the number of θ and that of the particles for each are powers of two."""
        count = self.between.shape[1]
        step = max(_MOST_NUMBERS // (particles * len(self.means)), 1)
        parts = []
        for start in range(0, count, step):
            part, nodes = copy.copy(self), slice(start, start + step)
            part.between, part.offsets, part.means = (
                each[:, nodes] for each in (self.between, self.offsets, self.means)
            )
            parts.append(part._filtered(particles, count, start))
        effects, predicted, states, weights, log_corrections = zip(*parts, strict=True)
        return Paths(
            np.hstack(effects),
            np.hstack(predicted),
            [np.hstack(state) for state in zip(*states, strict=True)],
            np.vstack(weights),
            np.concatenate(log_corrections),
        )

    def _filtered(self, particles: int, count: int, start: int) -> Paths:
        """Its θ are some of `count`, from the one in place `start`."""
        model, nodes = self._model, self.between.shape[1]
        between, random = np.repeat(self.between, particles, axis=1), np.random.RandomState(start)
        window, state = np.empty((0, between.shape[1])), None
        weights, log_correction = np.full((nodes, particles), 1 / particles), np.zeros(nodes)
        steps: list[tuple[Any, ...]] = []
        drawn = 0
        for stage, first in zip(model.stages, self._firsts, strict=True):
            window, ancestors = window[len(window) - (drawn - first) :], None
            if (
                state is not None
                and np.median((weights * weights).sum(axis=1)) * particles > 1 / _RESAMPLE_BELOW
            ):
                ancestors = _resampled(weights, particles, random)
                window, state = window.take(ancestors, axis=1), state.take(ancestors, axis=1)
                weights = np.full_like(weights, 1 / particles)
            scores = self._scores(
                range(drawn, stage.effects.stop), random.permutation(particles), count, start
            )
            window = np.vstack([window, self._drawn(window, first, scores)])
            logs = self._correct(stage, window, between, state, scores) if len(scores) > 1 else 0.0
            predicted, state = stage.advance(between, window[stage.effects.start - first :], state)
            logs += model.likelihood.marginal(stage.measurements).factors(predicted).sum(axis=0)
            logs -= self.sites.at(self._offsets(stage, window), stage.measurements)
            new, drawn = window[drawn - first :].copy(), stage.effects.stop
            log_correction += _reweight(weights, logs)
            steps.append((ancestors, new, predicted, state))

        line, past = np.arange(between.shape[1]), []
        if particles > KEPT_PARTICLES:
            line = _resampled(weights, KEPT_PARTICLES, random)
            weights = np.full((nodes, KEPT_PARTICLES), 1 / KEPT_PARTICLES)
        between = between.take(line, axis=1)
        while steps:
            ancestors, *values = steps.pop()
            past.append([each.take(line, axis=1) for each in values])
            line = line if ancestors is None else ancestors.take(line)
        effects, predictions, states = zip(*reversed(past), strict=True)
        predicted = np.vstack(predictions)
        if model.likelihood.are_correlated:
            together = model.likelihood.factors(predicted) - model.likelihood.marginal().factors(predicted)
            log_correction += _reweight(weights, together.sum(axis=0))
        return Paths(np.vstack([between, *effects]), predicted, list(states), weights, log_correction)

    def _scores(self, rows: range, order: NDArray[np.intp], count: int, start: int) -> Array:
        """Standard normal ones for some rows of κ. The latest get the best coordinates of the lattice."""
        last, size = len(self.between) + len(self.means) + 1, self.between.shape[1]
        runs = slice(start, start + size)
        scores = [lattice.nested_coordinate(count, order, last - row, row - rows.start, runs) for row in rows]
        return np.reshape(scores, (len(rows), size * len(order)))

    def _drawn(self, window: Array, first: int, scores: Array) -> Array:
        """The next rows of κ, given those in `window`, which start at `first`."""
        start = first + len(window)
        end, particles = start + len(scores), scores.shape[1] // self.between.shape[1]
        scale = np.linalg.inv(self._root[start:end, start:end])
        regression = -scale.dot(self._root[start:end, first:start])
        intercepts = self.means[start:end] - product(regression, self.means[first:start])
        return product(regression, window) + product(scale, scores) + np.repeat(intercepts, particles, axis=1)

    def _offsets(self, stage: Stage, window: Array) -> Array:
        """The linearised log predictions of a stage, less the sites' centres."""
        rows, end = stage.measurements, stage.effects.stop
        offsets = np.repeat(self.offsets[rows], window.shape[1] // self.between.shape[1], axis=1)
        return offsets + product(self.jacobian[rows, end - len(window) : end], window)

    def _correct(
        self, stage: Stage, window: Array, between: Array, state: Array | None, scores: Array
    ) -> Array:
        """Moves the new effects in place, along the direction that the measurements feel most, to make up for
        what is not linear. That is seen in a trial with no score along it, so the move keeps volumes. Returns
        the log of the factor that it puts on the weights."""
        rows, new = stage.measurements, slice(stage.effects.stop - len(scores), stage.effects.stop)
        scale, curvature = np.linalg.inv(self._root[new, new]), self.sites.curvature[rows]
        slopes = self.jacobian[rows, new].dot(scale)
        if not (curvature * slopes).any():
            return np.zeros(scores.shape[1])
        direction = np.linalg.eigh(slopes.T.dot(curvature * slopes))[1][:, -1]
        along, step = np.einsum("i,in->n", direction, scores), scale.dot(direction)[:, None]
        window[-len(scores) :] -= step * along
        trial = log_predictions(stage.trial(between, window[-len(stage.effects) :], state)[0])
        missed = np.clip(trial - self.sites.centre[rows] - self._offsets(stage, window), -1, 1)
        moved = along - np.einsum("i,in->n", (curvature * slopes).dot(direction), missed)
        window[-len(scores) :] += step * moved
        return (along * along - moved * moved) / 2


def _banded(jacobian: Array, stages: Sequence[Stage], sites: Sites) -> tuple[Array, list[int]]:
    """Without what each stage has forgotten or cannot yet know; and the first effect that each remembers."""
    banded, firsts, first = np.zeros_like(jacobian), [], jacobian.shape[1]
    felt = np.abs(jacobian) * np.sqrt(sites.curvature) > _FORGOTTEN
    ends = [0, *(stage.effects.stop for stage in stages)]
    for stage, drawn in zip(reversed(stages), ends[-2::-1], strict=True):
        rows = stage.measurements
        first = min(first, drawn, stage.effects.start, *np.flatnonzero(felt[rows].any(axis=0))[:1].tolist())
        banded[rows, first : stage.effects.stop] = jacobian[rows, first : stage.effects.stop]
        firsts.append(first)
    return banded, firsts[::-1]


def _reweight(weights: Array, logs: Array) -> Array:
    """Multiplies by exp(logs) and normalises each row, in place. Returns the logs of the rows' sums."""
    logs = np.fmax(logs, -1e6).reshape(weights.shape) + np.log(weights + 1e-300)
    highest = logs.max(axis=1, keepdims=True)
    np.exp(logs - highest, out=weights)
    totals = weights.sum(axis=1, keepdims=True)
    weights /= totals
    return (highest + np.log(totals))[:, 0]


def _resampled(weights: Array, count: int, random: np.random.RandomState) -> NDArray[np.intp]:
    """The ancestors of `count` particles for each row, by systematic resampling."""
    nodes, particles = weights.shape
    ends = np.minimum(
        np.ceil(weights.cumsum(axis=1) * count - random.random_sample((nodes, 1))), count
    ).astype(np.intp)
    ends[:, -1] = count
    return np.repeat(np.arange(nodes * particles), np.diff(ends, prepend=0).ravel())

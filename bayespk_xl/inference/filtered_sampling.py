"""Importance sampling of the effects between patients, θ, with a particle filter's estimate of p(y | θ).

This is importance sampling squared (Tran, Scharth, Pitt and Kohn 2013). It is exact in the limit of many θ,
however few particles each has. Pilot rounds fit the proposal for θ, and the filter's linearisation.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from bayespk_xl.errors import PKError
from bayespk_xl.inference import lattice
from bayespk_xl.inference.gauss_newton import log_predictions
from bayespk_xl.inference.importance_sampling import Density, Sample, Simulation
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.newton import Mode
from bayespk_xl.inference.nonlinear_proposal import NonlinearProposal
from bayespk_xl.inference.particle_filter import KEPT_PARTICLES, LinearisedModel, StateSpaceModel
from bayespk_xl.inference.prior import Prior
from bayespk_xl.inference.products import product, summed_products
from bayespk_xl.inference.proposal import MixtureComponent, Proposal, effective_sample_size

_PILOT_NODES, _PILOT_PARTICLES, _MOST_PILOTS = 512, 4, 8
_GOOD_EFFICIENCY = 0.25
"""Of a pilot. It must be twice this before a round with more particles, which costs more to repeat."""
_NODES, _FEWEST_PARTICLES, _MOST_PARTICLES = 4096, 4, 64
_LOG_VARIANCE = 0.5
"""Of the filter's estimates. It sets the number of particles."""
_MOST_TERMS = 35
"""Of the polynomial that smooths those estimates. What it cannot follow is taken for noise."""
_TOLERANCE = 0.026
"""For the standard error of a mean of θ, in posterior SDs."""
_LAST_RESORT = 1.15
"""The share of the tolerance that will do once more draws have been tried."""
_FAILED = 1000
"""In the log of a likelihood."""
_MOST_NUMBERS = 2**25
_DF, _INFLATION = 8, 1.15
_WIDE_INFLATION = 1.35
"""After a round whose proposal may have been too narrow."""


@dataclass(frozen=True, eq=False)
class FilteredSample(Sample):
    """The draws come in runs that share their θ. Its proposal is that of θ."""

    between: int = 0
    particles: int = 1
    cavities: Array = field(default_factory=lambda: np.empty(0), repr=False)
    """For each measurement, the mean and variance of its log prediction given the others, in the linearised
    model. That is Laplace's leave-one-out (Vehtari and others, J Mach Learn Res 2016)."""

    def denser(self, log_density: Density, most: float = math.inf) -> None:
        return None

    def independent_normal(self, index: int) -> Array:
        dimension = self.between + index if index < 2 else len(self.points) + 2 + index
        order = np.random.RandomState(index // 2).permutation(self.particles)
        return lattice.nested_coordinate(self._proposal.sizes[0], order, dimension, index)[self.places]


def filtered_sample(
    model: StateSpaceModel,
    prior: Prior,
    mode: Mode,
    state_times: Sequence[float],
    share: float = 1.0,
    budget: float = math.inf,
) -> FilteredSample:
    """Weighted draws of all effects, starting from their joint mode. `share` is as in `importance_sample`.

    It keeps the states after the last few stages, which end at `state_times`. A round has at most `budget`
    particles in all, or the fewest that it can.
    """
    size = max(prior.between, 1)
    first = MixtureComponent(1.0, mode.point[:size], mode.covariance[:size, :size])
    pilot = model._replace(stages=[stage._replace(advance=stage.trial) for stage in model.stages])
    latest = _Round(
        pilot, prior, Proposal([first], _PILOT_NODES, _DF, 1.3), mode.point, 0.0, _PILOT_PARTICLES
    )
    for _ in range(_MOST_PILOTS):
        is_cheap = latest.particles_for(_LOG_VARIANCE) == _FEWEST_PARTICLES
        if latest.efficiency > _GOOD_EFFICIENCY * (1 if is_cheap else 2):
            break
        latest = latest.refitted(pilot, _PILOT_NODES, min(latest.particles_for(4 * _LOG_VARIANCE), 16))
    nodes = _NODES if share > 0.5 else _NODES // 4
    for attempt in range(3):
        particles = latest.particles_for(_LOG_VARIANCE)
        while nodes * min(particles, KEPT_PARTICLES) * len(mode.point) > _MOST_NUMBERS:
            nodes //= 2
        while nodes * particles > budget and particles > _FEWEST_PARTICLES:
            particles //= 2
        latest = latest.refitted(model, nodes, particles)
        error = latest.error * max(share, 0.2) / _TOLERANCE
        if error <= 1 or (attempt and not _LAST_RESORT < error < 10):  # near enough, or hopeless
            break
        nodes *= 2
    if not error <= _LAST_RESORT:
        raise PKError(
            "the posterior of so long a course could not be computed accurately, so no number is given. "
            "Exclude its oldest levels and leave out the doses before them, or try another model."
        )
    return latest.sample(state_times)


class _Round:
    """The weighted paths from one proposal and one linearisation."""

    def __init__(
        self,
        model: StateSpaceModel,
        prior: Prior,
        proposal: Proposal,
        point: Array,
        bias: Array | float,
        particles: int,
    ) -> None:
        self._model, self._prior, self._proposal = model, prior, proposal
        self._bias, self._particles = bias, particles
        between, log_proposal = proposal.draw()
        self._linear = LinearisedModel(model, between, point, bias)
        self._paths = self._linear.filtered(particles)
        self._linear_logs = prior.log_density(between) + self._linear.log_likelihood - log_proposal
        logs = self._linear_logs + self._paths.log_correction
        self._weights = _normalised(logs)
        self._log_marginal_likelihood = float(np.logaddexp.reduce(logs))

    @cached_property
    def _smoothed(self) -> tuple[Array, float]:
        """The logs of the weights, with the filter's part a polynomial in θ; and its variance about that."""
        between, weights = self._linear.between, _tempered(self._linear_logs)
        offsets = between - between.dot(weights)[:, None]
        scores = np.tanh(offsets / np.sqrt(9 * (offsets * offsets).dot(weights))[:, None])
        degree = next((n for n in (4, 3) if math.comb(len(scores) + n, n) <= _MOST_TERMS), 2)
        factors = np.vstack([np.ones(len(weights)), scores])
        basis = factors[list(combinations_with_replacement(range(len(factors)), degree)),].prod(axis=1)
        values = self._paths.log_correction
        low, high = np.quantile(values, [0.02, 1], weights=weights, method="inverted_cdf")
        values = np.maximum(values, low)
        weighted = basis * weights
        coefficients = np.linalg.solve(
            summed_products(weighted, basis) + 1e-9 * np.eye(len(basis)), weighted.dot(values)
        )
        fitted = np.clip(coefficients.dot(basis), low, high)
        return self._linear_logs + fitted, float(((values - fitted) ** 2).dot(weights))

    @property
    def efficiency(self) -> float:
        """Of the proposal for θ, without the filter's noise."""
        return effective_sample_size(_normalised(self._smoothed[0])) / len(self._weights)

    def particles_for(self, log_variance: float) -> int:
        """No more than it has, if half of its draws are effective in spite of the filter's noise."""
        is_even = effective_sample_size(self._weights) > len(self._weights) / 2
        most = self._particles if is_even else _MOST_PARTICLES
        wanted = np.clip(self._particles * self._smoothed[1] / log_variance, _FEWEST_PARTICLES, most)
        return 2 ** math.ceil(math.log2(wanted))

    @cached_property
    def error(self) -> float:
        """As if θ were drawn at random, which its lattice betters.

        Even weights prove nothing if the filter failed for every θ, or the proposal shrank to a point. Then
        the filter is far from the linearised model, or the draws are no narrower for being weighted.
        """
        between = self._linear.between
        offsets = product(
            np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(between)))).astype(float), between
        )
        offsets -= _mean(offsets, self._weights)
        widest = np.linalg.eigvalsh(summed_products(offsets * self._weights, offsets))[-1]
        expected = self._model.likelihood.marginal().factors(np.exp(self._linear.sites.centre)).sum()
        if not (widest < 0.9 and self._paths.log_correction.dot(self._weights) > expected - _FAILED):
            return 1.0
        return effective_sample_size(self._weights) ** -0.5

    def refitted(self, model: StateSpaceModel, nodes: int, particles: int) -> _Round:
        paths, linear, of_nodes = self._paths, self._linear, _tempered(self._smoothed[0])
        weights = (of_nodes[:, None] * paths.weights).ravel()
        point, centre = _mean(paths.effects, weights), _mean(log_predictions(paths.predicted), weights)
        expected = _mean(linear.offsets, of_nodes) + linear.jacobian.dot(point[len(linear.between) :])
        bias = self._bias + centre - linear.sites.centre - expected
        inflation = _INFLATION if self.error < 1 else _WIDE_INFLATION
        proposal = NonlinearProposal(linear.between, of_nodes + 1e-300, nodes, _DF, inflation)
        return _Round(model, self._prior, proposal, point[:, 0], bias, particles)

    def sample(self, state_times: Sequence[float]) -> FilteredSample:
        paths = self._paths
        weights = (self._weights[:, None] * paths.weights).ravel()
        kept = np.flatnonzero(weights > 1e-11)
        last_states = zip(state_times, paths.states[-len(state_times) :], strict=True)
        return FilteredSample(
            paths.effects.take(kept, axis=1),
            weights[kept] / weights[kept].sum(),
            self._log_marginal_likelihood,
            self.error / _TOLERANCE,
            self._proposal,
            kept,
            Simulation(paths.predicted, dict(last_states)).taking(kept),
            particles=paths.weights.shape[1],
            cavities=self._cavities(),
            between=len(self._linear.between),
        )

    def _cavities(self) -> Array:
        linear, jacobian = self._linear, self._linear.whole_jacobian
        variance = (jacobian * np.linalg.solve(linear.sites.precision(jacobian), jacobian.T).T).sum(axis=1)
        offsets = _mean(linear.offsets, self._weights) + linear.jacobian.dot(
            _mean(linear.means, self._weights)
        )
        return np.hstack(linear.sites.cavities(linear.sites.centre + offsets, variance[:, None] + 1e-8))


def _mean(values: Array, weights: Array) -> Array:
    return np.einsum("in,n->i", values, weights)[:, None]


def _normalised(logs: Array) -> Array:
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def _tempered(logs: Array) -> Array:
    """Weights to the highest of some powers that leaves a fifth of the draws effective."""
    for power in 0.7 ** np.arange(40):
        if effective_sample_size(weights := _normalised(power * logs)) > len(logs) / 5:
            break
    return weights

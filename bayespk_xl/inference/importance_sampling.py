"""Adaptive importance sampling on a lattice (quasi-Monte Carlo).

Points xᵢ from a proposal q get weights wᵢ = p(xᵢ) / (n q(xᵢ)), where p is prior × likelihood. Their sum
estimates the marginal likelihood, and Σ wᵢ f(xᵢ) / Σ wᵢ a posterior mean. The proposal starts as Laplace's
approximation at each mode, and is refitted to its own draws until their estimated error is small, as in
mixture population Monte Carlo.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayespk_xl.errors import PKError
from bayespk_xl.inference import lattice
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.newton import Mode
from bayespk_xl.inference.nonlinear_proposal import NonlinearProposal
from bayespk_xl.inference.proposal import (
    MixtureComponent,
    Proposal,
    effective_sample_size,
    fit_mixture,
    split,
)
from bayespk_xl.inference.rosenblatt_proposal import RosenblattProposal, with_defensive_component
from bayespk_xl.inference.transport_proposal import TransportProposal

_TOLERANCE = 0.004
"""For the error that sub-lattices of a quarter of the draws show, in posterior SDs. The whole lattice does
some ten times better. Beyond six effects the tolerance is twice this."""
_LAST_RESORT = 2 * _TOLERANCE
_UNKNOWN_ERROR = 10.0
"""Of draws that are too few to tell. They will do only for a model of next to no weight in an average."""
_SIZE = 4096
_ROUNDS = ((4, 32_768), (8, 65_536), (16, 131_072), (24, 131_072), (32, 131_072), (32, 262_144))
"""Mixture components and draws, for each round of adaptation."""
_TRANSPORT_ROUNDS = ((6, 4096), (12, 8192), (12, 16_384), (12, 16_384), (16, 32_768), (16, 65_536))
"""These come first for a model with few effects in an average, where its sample will be thinned."""
_FRUGAL_ROUNDS = (
    (4, 1 / 8, 1.3),
    (8, 1 / 4, 1.3),
    (12, 1, 1.12),
    (12, 2, 1.12),
    (16, 4, 1.12),
    (16, 8, 1.12),
)
"""Components, draws as a multiple of the usual number, and inflation."""
_STATISTIC_WEIGHTS = np.array([3.5, 7.0, 0.4]) ** 2
"""They put the errors of location, scale and mean on one scale."""
_NONLINEAR_EFFECTS = range(7, 17)
"""With fewer a mixture does as well. With more, a term for each pair costs too much."""
_MINOR_MODES = 2e-4
"""A nonlinear proposal follows one mode, so the others must hold less than this."""
_MOST_DRAWS = 300_000
_MOST_NUMBERS = 2**22


class Simulation(NamedTuple):
    """What was computed on the way to some draws' density, and is too costly to compute again."""

    predicted: Array
    states: Mapping[float, Array]
    """At some times."""

    def taking(self, draws: NDArray[np.intp]) -> Simulation:
        states = {time: state.take(draws, axis=1) for time, state in self.states.items()}
        return Simulation(self.predicted.take(draws, axis=1), states)


Density = Callable[[Array], Array | tuple[Array, Simulation]]
"""A log density. It may give its simulation too, which the sample then keeps."""


@dataclass(frozen=True, eq=False)
class Sample:
    points: Array
    """(effects, draws). Draws of no weight are left out."""
    weights: Array
    """They sum to 1."""
    log_marginal_likelihood: float
    relative_error: float
    """The estimated error of the draws before any thinning, over what is tolerated."""
    _proposal: Proposal = field(repr=False)
    places: NDArray[np.intp] = field(repr=False)
    """Of its draws among all those of the proposal."""
    simulation: Simulation | None = field(repr=False)
    _stride: int = 1

    @property
    def numbers(self) -> int:
        """About how many it holds."""
        return (
            self.points.size + self.weights.size + (self.simulation.predicted.size if self.simulation else 0)
        )

    def denser(self, log_density: Density, most: float = math.inf) -> Sample | None:
        """The same posterior from several times the draws, or None if that would be too many."""
        size = sum(self._proposal.sizes)
        factor = 8 if size <= min(2 * _SIZE, most / 8) else 4
        if self._stride > 1 or factor * size > min(most, _MOST_DRAWS, _MOST_NUMBERS // len(self.points)):
            return None
        return _Round(log_density, self._proposal.enlarged(factor)).sample(self.relative_error / factor)

    def thinned(self, size: int) -> Sample:
        """A rougher copy, from a sub-lattice with about `size` draws at most. It cannot be made denser."""
        stride = self._stride << ((len(self.weights) - 1) // size).bit_length()
        chosen = np.flatnonzero(self.places & (stride - 1) == 0)
        points, weights, kept = self.points.take(chosen, axis=1), self.weights[chosen], self.places[chosen]
        own = self.simulation and self.simulation.taking(chosen)
        weights /= weights.sum()
        return replace(self, points=points, weights=weights, places=kept, simulation=own, _stride=stride)

    def independent_normal(self, index: int) -> Array:
        """For each draw, one of any number of further N(0, 1) effects, on which the data have no bearing."""
        dimension = len(self.points) + index
        return np.concatenate(
            [lattice.coordinate(n, dimension, i) for i, n in enumerate(self._proposal.sizes)]
        )[self.places]


class FirstDraws(NamedTuple):
    """From Laplace's approximation as a pilot sample corrects it. Any accuracy is reached from these."""

    modes: list[Mode]
    df: float
    components: list[MixtureComponent]
    latest: _Round
    relative_error: float | None
    """None if the pilot alone shows that they will not do."""
    nonlinear: bool
    """Whether a nonlinear proposal is worth trying."""


def first_draws(log_density: Density, modes: list[Mode], df: float = math.inf) -> FirstDraws:
    """Around the modes of a density whose prior has unit scale and `df` degrees of freedom."""
    effects = len(modes[0].point)
    sampler = _Sampler(log_density, effects, df)
    components, latest = sampler.pilot(modes)
    minor = 1 - max(each.weight for each in components)
    unimodal, nonlinear = minor < 1e-3, minor < _MINOR_MODES and effects in _NONLINEAR_EFFECTS
    if nonlinear and latest.efficiency < 1 / 3:  # so poor a pilot shows a curved ridge
        return FirstDraws(modes, df, components, latest, None, nonlinear)
    latest = sampler.draw(_allocated(components), sampler.size if unimodal else sampler.multimodal_size)
    error = latest.error / (sampler.unimodal_tolerance if unimodal else sampler.tolerance)
    return FirstDraws(modes, df, components, latest, error, nonlinear)


def importance_sample(
    log_density: Density,
    first: FirstDraws,
    search: Callable[[], list[Mode]],
    share: float = 1.0,
    budget: float = math.inf,
) -> Sample:
    """Weighted draws that are accurate enough.

    `search` looks harder for modes. It is called if the first draws are not good enough. Their error counts
    by `share`, the weight of this density in an average. With a share of 0 the first draws will do. The
    rounds of adaptation take at most `budget` draws in all.
    """
    modes, df, components, latest, error, nonlinear = first
    if error is not None and error * share <= 1:
        return latest.sample(error)
    sampler = _Sampler(log_density, len(modes[0].point), df, share)
    if len(more := search()) > len(modes):
        components, _ = sampler.pilot(more)
        latest = sampler.draw(sampler.defensive(components), sampler.multimodal_size)
    elif nonlinear and (found := sampler.adapt_nonlinear(latest)):
        return found.sample(found.error / sampler.tolerance)
    latest = sampler.adapt_mixture(components, latest, budget)
    return latest.sample(latest.error / sampler.tolerance)


def frugal_draws(
    log_density: Density,
    approximate: Density,
    modes: list[Mode],
    df: float,
    share: float,
    lenient: bool,
    budget: float = math.inf,
) -> FirstDraws:
    """As `first_draws`, for a density that costs far more than fitting a proposal does.

    Each round is one lattice on a mixture that is fitted to the round before. The first are small, and take
    an `approximate` density. If the error counts by a small `share`, a small round may do. If `lenient`, the
    error need only be within the last resort. The larger rounds are left out if they exceed `budget` draws.
    """
    sampler = _Sampler(approximate, len(modes[0].point), df)
    sampler.size = min(sampler.size, 4 * _SIZE)
    components, latest = sampler.pilot(modes)
    tolerance = _LAST_RESORT if lenient else sampler.unimodal_tolerance
    for count, multiple, inflation in _FRUGAL_ROUNDS:
        if multiple > 2 and multiple * sampler.size > budget:
            break
        size, is_pilot = round(multiple * sampler.size), multiple < (1 / 4 if 0 < share < 1 / 4 else 1)
        components = fit_mixture(split(components, count), *latest.tempered(max(size // 4, 2048)), steps=8)
        proposal = RosenblattProposal(with_defensive_component(components), size, inflation)
        latest = _Round(approximate if is_pilot else log_density, proposal)
        if not is_pilot and latest.error * share <= tolerance:
            break
    return FirstDraws(modes, df, components, latest, latest.error / tolerance, False)


class _Sampler:
    """Draws from one density, with the sizes and tolerances that its number of effects calls for."""

    def __init__(self, log_density: Density, effects: int, df: float, share: float = 1.0) -> None:
        self._share = share
        self._log_density, self._effects, many = log_density, effects, effects > 6
        self.size = _SIZE * (16 if many else 4 if effects > 3 else 1)
        self.multimodal_size = max(self.size, 4 * _SIZE)
        self.tolerance = _TOLERANCE * (2 if many else 0.5)
        self.unimodal_tolerance = self.tolerance if many else _TOLERANCE * {4: 0.5, 5: 0.75}.get(effects, 1)
        """With 4 or 5 effects the usual error is small, and a larger one hints at a missed tail."""
        # Heavy tails and width keep the weights smooth, but each effect that has them costs effective draws.
        self._df = min(df, 5 + 3 * max(effects - 4, 0), 30)
        self._inflation = 1 + 0.5 * min(1, 3 / effects)

    def draw(self, components: list[MixtureComponent], size: int, inflation_power: float = 1.0) -> _Round:
        size, inflation = min(size, _MOST_NUMBERS // self._effects), self._inflation**inflation_power
        return _Round(self._log_density, Proposal(components, size, self._df, inflation))

    def pilot(self, modes: list[Mode]) -> tuple[list[MixtureComponent], _Round]:
        """Laplace's approximation at each mode that matters, corrected by a pilot sample; and that sample."""
        largest = max(mode.log_mass for mode in modes)
        modes = [mode for mode in modes if mode.log_mass > largest - 16]
        components = [MixtureComponent(1 / len(modes), mode.point, mode.covariance) for mode in modes]
        # With many effects the mode is a poor guide to the bulk.
        for _ in range(1 if self._effects <= 6 else 2 if len(modes) == 1 and self._effects <= 16 else 6):
            pilot = self.draw(components, self.size // 8 * len(components), 1.3)
            components = fit_mixture(components, pilot.points, pilot.weights)
            if pilot.efficiency > 1 / 5:
                break
        return components, pilot

    def adapt_nonlinear(self, latest: _Round) -> _Round | None:
        """Rounds of a nonlinear proposal, each fitted to the last. None if none is good enough."""
        for size in (8192, 8192, 32_768, 65_536):
            proposal = NonlinearProposal(*latest.truncated(), size, self._df, self._inflation)
            latest = _Round(self._log_density, proposal)
            if size >= 32_768 and latest.error * self._share <= self.tolerance:
                return latest
        return None

    def defensive(self, components: list[MixtureComponent]) -> list[MixtureComponent]:
        """With the prior as a further component, which bounds the weights wherever the others miss."""
        prior = MixtureComponent(1 / 16, np.zeros(self._effects), np.eye(self._effects))
        return [*_allocated(components), prior]

    def adapt_mixture(self, components: list[MixtureComponent], latest: _Round, budget: float) -> _Round:
        """Rounds with ever more components, each fitted to the draws of the round before."""
        effects = self._effects
        early = _TRANSPORT_ROUNDS * (self._share < 1 and effects <= 6)
        rounds = _ROUNDS[: None if effects <= 16 else 2]  # beyond, more rounds gain nothing
        later = [(count, size * max(self.size // _SIZE // 2, 1)) for count, size in rounds]
        for done, (count, size) in enumerate([*early, *later]):
            if (budget := budget - size) < 0:
                break
            fitted = 2 if done < len(early) else max(effects, 2, effects**2 // 16)
            components = split(components, min(count, 1 + 64 * count // effects**2))
            components = fit_mixture(components, *latest.tempered(128 * count * fitted), steps=8)
            if done < len(early):
                latest = _Round(self._log_density, TransportProposal(components, size, self._df))
            else:
                latest = self.draw(self.defensive(components), size, 0.7)
            if latest.error * self._share <= self.tolerance:
                break
        if latest.error * self._share <= _LAST_RESORT:
            return latest
        if budget < 0:
            raise PKError(
                "the posterior of so long a course could not be computed accurately in good time, so no "
                "number is given. Enter only its latest part, with the first dose marked as steady state."
            )
        raise PKError(
            "the posterior could not be computed accurately, so no number is given. This is a limit of "
            "the calculation, and the record may be right. If you find no slip in the doses or levels, try "
            "another model, or dose from the levels by hand."
        )


def _allocated(components: list[MixtureComponent]) -> list[MixtureComponent]:
    """Small components hold the tails, so draws are shared out by the square roots of the weights."""
    total = sum(math.sqrt(each.weight) for each in components)
    return [each._replace(weight=math.sqrt(each.weight) / total) for each in components]


class _Round:
    """The weighted draws from one proposal."""

    def __init__(self, log_density: Density, proposal: Proposal) -> None:
        self._proposal = proposal
        self.points, self._log_proposal = proposal.draw()
        found = log_density(self.points)
        self._simulation = found[1] if isinstance(found, tuple) else None
        self._log_weights = (found[0] if isinstance(found, tuple) else found) - self._log_proposal
        largest = self._log_weights.max()
        self.weights = np.exp(self._log_weights - largest)
        total = self.weights.sum()
        self.weights *= 1 / total
        self._log_marginal_likelihood = largest + math.log(total)

    @property
    def efficiency(self) -> float:
        return effective_sample_size(self.weights) / len(self.weights)

    @cached_property
    def error(self) -> float:
        """The standard error among four sub-lattices of each effect's location, scale and mean."""
        if not effective_sample_size(self.weights) > 500:
            return _UNKNOWN_ERROR
        weights, points = self.weights.astype(np.float32), self.points[:12].astype(np.float32)
        offsets = points - np.einsum("in,n->i", points, weights)[:, None]
        squares = offsets * offsets
        # Location and scale are robust estimates, as quantiles are: one far draw must not rule them.
        bounded = squares + 9 * np.einsum("in,n->i", squares, weights)[:, None]
        terms = np.empty((3 * len(points) + 1, len(weights)), np.float32)
        location, scale, mean = terms[:-1].reshape(3, len(points), -1)
        np.divide(offsets, np.sqrt(bounded, out=bounded), out=location)
        np.multiply(location, location, out=scale)
        squares *= 1 / 3
        np.subtract(squares, offsets, out=mean)
        terms[-1] = 1
        sums = np.einsum("imk,mk->ik", terms.reshape(len(terms), -1, 128), weights.reshape(-1, 128))
        sums = sums.reshape(len(terms), -1, 4).sum(axis=1)
        parts = (sums[:-1] - sums[:-1].sum(axis=1, keepdims=True) * sums[-1]).reshape(3, -1)
        return math.sqrt((parts * parts).sum(axis=1).dot(_STATISTIC_WEIGHTS) / len(points) * 4 / 3)

    def truncated(self) -> tuple[Array, Array]:
        """Few enough points to fit a term for each pair of effects, with the largest weights cut down."""
        every = 2 ** int(math.log2(1 + self.points.size * len(self.points) / 2**21))
        weights = self.weights[::every]
        weights = np.minimum(weights, np.partition(weights, -10)[-10]) + 1e-300
        return self.points[:, ::every], weights / weights.sum()

    def tempered(self, size: int) -> tuple[Array, Array]:
        """At most `size` weighted points of the posterior to a power below 1, by systematic resampling.

        A mixture that is fitted to them covers the tails.
        """
        power = 1 - 0.5 * min(1, 3 / len(self.points))
        logs = power * self._log_weights - (1 - power) * self._log_proposal
        logs = np.minimum(logs, np.partition(logs, -30)[-30])  # truncated, so that no few points rule the fit
        cumulative = np.exp(logs - logs.max()).cumsum()
        picks = cumulative.searchsorted((np.arange(size) + 0.5) * (cumulative[-1] / size))
        chosen, counts = np.unique(picks, return_counts=True)
        return self.points.take(chosen, axis=1), counts / size

    def sample(self, relative_error: float) -> Sample:
        kept = np.flatnonzero(self.weights > 1e-11)
        points, weights = self.points.take(kept, axis=1), self.weights.take(kept)
        weights /= weights.sum()
        own = self._simulation and self._simulation.taking(kept)
        return Sample(
            points, weights, self._log_marginal_likelihood, relative_error, self._proposal, kept, own
        )

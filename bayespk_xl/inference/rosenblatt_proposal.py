"""A proposal that draws a whole mixture from one lattice, by the inverse Rosenblatt transform.

    xᵢ = Fᵢ⁻¹(uᵢ | x₁ … xᵢ₋₁)

Given the effects before it, each is a mixture of logistic distributions, with the conditional means and SDs
of some normal components. A `TransportProposal` keeps only that mixture's mean and SD. This one follows its
skew, long arms and gaps too, at the price of a root for each coordinate. That pays if the density is costly.
"""

from __future__ import annotations

import math

import numpy as np
from scipy.special import ndtr

from bayespk_xl.inference import lattice
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.products import product
from bayespk_xl.inference.proposal import MixtureComponent, Proposal, conditionals, stacked

_SCALE = math.sqrt(3) / math.pi
"""Of the logistic distribution whose SD is 1."""
_TOLERANCE, _MOST_STEPS = 1e-4, 60
"""For a root, in the logit of its probability."""
_FURTHEST = 200.0
"""In scales. It keeps densities above zero."""
_DEFENSIVE_WEIGHT, _DEFENSIVE_VARIANCE = 0.06, 3
_BATCH = 4096


class RosenblattProposal(Proposal):
    def __init__(self, components: list[MixtureComponent], size: int, inflation: float) -> None:
        weights, means, covariances = stacked(components)
        self.sizes, self._weights = [size], weights[:, None] / weights.sum()
        self._intercepts, self._slopes, sds = conditionals(means, covariances)
        self._scales = sds * (_SCALE * inflation)

    def draw(self) -> tuple[Array, Array]:
        (size,) = self.sizes
        chances = ndtr(lattice.points(size, self._slopes.shape[1]))
        points, log_density = np.log(chances / (1 - chances)), np.full(size, math.log(size))
        for start in range(0, size, _BATCH):
            batch, shares = points[:, start : start + _BATCH], self._weights
            for axis, row in enumerate(batch):
                means = self._intercepts[:, axis] + np.zeros(len(row))
                if axis:
                    means += product(self._slopes[:, axis, :axis], batch[:axis])
                row[:], parts = _quantiles(row, shares + np.zeros(len(row)), means, self._scales[:, axis])
                density = parts.sum(axis=0)
                shares = parts / density
                log_density[start : start + _BATCH] += np.log(density)
        return points, log_density


def with_defensive_component(components: list[MixtureComponent]) -> list[MixtureComponent]:
    """It is wider than the whole mixture, and bounds the weights in a tail that the others miss."""
    weights, means, covariances = stacked(components)
    offsets = means - (mean := weights.dot(means))
    covariance = np.einsum("k,kij->ij", weights, covariances + offsets[:, :, None] * offsets[:, None])
    return [*components, MixtureComponent(_DEFENSIVE_WEIGHT, mean, _DEFENSIVE_VARIANCE * covariance)]


def _quantiles(logits: Array, shares: Array, means: Array, scales: Array) -> tuple[Array, Array]:
    """Of logistic mixtures given as (components, points), and each component's part of the density there.

    The logit of the CDF is nearly straight, so Newton's method is quick. Bisection keeps it between the
    components' own quantiles.
    """
    own = means + scales * logits
    found, low, high = np.einsum("kn,kn->n", shares, own), own.min(axis=0), own.max(axis=0)
    parts, left = np.empty_like(own), np.arange(len(logits))
    for _ in range(_MOST_STEPS):
        points = found[left]
        odds = np.exp(((means - points) / scales).clip(-_FURTHEST, _FURTHEST))
        under = 1 / (1 + odds)
        over = shares * odds * under
        parts[:, left] = densities = over * under / scales
        below, above = np.einsum("kn,kn->n", shares, under), over.sum(axis=0)
        gaps = np.log(below / above) - logits
        low, high = np.where(gaps < 0, points, low), np.where(gaps > 0, points, high)
        points = points - gaps * below * above / densities.sum(axis=0)
        points = np.where((low < points) & (points < high), points, (low + high) / 2)
        is_open = np.abs(gaps) > _TOLERANCE
        if not is_open.any():
            break
        left, points, logits, low, high, shares, means = (
            each.compress(is_open, axis=-1) for each in (left, points, logits, low, high, shares, means)
        )
        found[left] = points
    return found, parts

"""The importance sampler's proposal: a mixture of Student-t components, fitted to weighted draws by EM."""

from __future__ import annotations

import copy
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bayespk_xl.inference import lattice
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.principal_axes import principal_axes
from bayespk_xl.inference.products import product, summed_products


class MixtureComponent(NamedTuple):
    weight: float
    mean: Array
    covariance: Array


class Proposal:
    """A deterministic mixture: component k gets nₖ lattice points, and the density is Σ nₖ qₖ(x).

    Each qₖ is independent Student-t coordinates, times `inflation` and the Cholesky factor of the covariance.
    So the first effect depends on the first lattice coordinate alone, and its quantiles are the most exact.
    """

    def __init__(self, components: list[MixtureComponent], size: int, df: float, inflation: float) -> None:
        self.df = df
        self.sizes = [2 ** max(round(math.log2(each.weight * size)), 7) for each in components]
        self._means = [each.mean[:, None] for each in components]
        self._factors = [np.linalg.cholesky(each.covariance) * inflation for each in components]

    def enlarged(self, factor: int) -> Proposal:
        larger = copy.copy(self)
        larger.sizes = [size * factor for size in self.sizes]
        return larger

    def draw(self) -> tuple[Array, Array]:
        """Points as (effects, draws), and ln Σ nₖ qₖ at each."""
        effects, df = len(self._means[0]), self.df
        standard = [lattice.points(size, effects, i, df) for i, size in enumerate(self.sizes)]
        parts = [m + product(f, s) for m, f, s in zip(self._means, self._factors, standard, strict=True)]
        constant = effects * (math.lgamma((df + 1) / 2) - math.lgamma(df / 2) - math.log(df * math.pi) / 2)
        log_constants = [
            math.log(size) + constant - sum(map(math.log, factor.diagonal().tolist()))
            for size, factor in zip(self.sizes, self._factors, strict=True)
        ]
        if len(parts) == 1:
            return parts[0], _log_kernel_on_lattice(self.sizes[0], effects, df) + log_constants[0]
        points = np.concatenate(parts, axis=1)
        density, highest = np.zeros(points.shape[1]), max(log_constants)
        for mean, factor, log_constant in zip(self._means, self._factors, log_constants, strict=True):
            scaled = product(np.linalg.inv(factor) / math.sqrt(df), points - mean)
            density += np.exp(_log_kernel(scaled, df) + (log_constant - highest))
        return points, np.log(density) + highest


def _log_kernel(scaled: Array, df: float) -> Array:
    """−(ν + 1)/2 · ln Π(1 + x²), overwriting x."""
    scaled *= scaled
    scaled += 1
    return np.log(scaled.prod(axis=0)) * (-(df + 1) / 2)


@lru_cache(maxsize=16)
def _log_kernel_on_lattice(size: int, effects: int, df: float) -> Array:
    """That of a single component at its own points, which is the same for every patient."""
    return _log_kernel(lattice.points(size, effects, 0, df) / math.sqrt(df), df)


def effective_sample_size(weights: Array) -> float:
    """Kish's 1 / Σw², for weights that sum to 1."""
    return 1 / float(np.einsum("i,i", weights, weights))


def fit_mixture(
    components: list[MixtureComponent], points: Array, weights: Array, steps: int = 1
) -> list[MixtureComponent]:
    """Steps of weighted EM for a normal mixture, from these components, on weights that sum to 1.

    Each is shrunk towards what it was, the more so the fewer effective draws it has to settle its covariance.
    """
    effects, effective = len(points), effective_sample_size(weights)
    shares, means, covariances = stacked(components)
    for _ in range(steps):
        members = (
            weights[None]
            if len(shares) == 1
            else _responsibilities(shares, means, covariances, points) * weights
        )
        shares = members.sum(axis=1)
        if shares.min() <= 1e-7:
            shares, members, means, covariances = (
                each[shares > 1e-7] for each in (shares, members, means, covariances)
            )
        members = members / shares[:, None]
        centres = summed_products(members, points)
        products = summed_products((members[:, None] * points).reshape(-1, len(weights)), points)
        spreads = products.reshape(covariances.shape) - centres[:, None] * centres[:, :, None]
        counts = shares[:, None] * effective
        means = means + (centres - means) * (counts / (counts + effects / 2))
        covariances = (
            covariances + (spreads - covariances) * (counts / (counts + 1 + effects**2 / 4))[:, None]
        )
    return list(map(MixtureComponent, shares.tolist(), means, covariances))


def stacked(components: list[MixtureComponent]) -> tuple[Array, Array, Array]:
    """Their weights, means and covariances."""
    weights, means, covariances = map(np.array, zip(*components, strict=True))
    return weights, means, covariances


def conditionals(means: Array, covariances: Array) -> tuple[Array, Array, Array]:
    """For each component, the regression of each effect on those before it: intercepts, slopes and SDs."""
    inverses = np.linalg.inv(np.linalg.cholesky(covariances))
    sds = 1 / np.einsum("kii->ki", inverses)[..., None]
    return inverses @ means[..., None] * sds, -inverses * sds, sds


def split(components: list[MixtureComponent], count: int) -> list[MixtureComponent]:
    """More components with the same overall moments: the largest are halved along their principal axes."""
    components = list(components)
    while len(components) < count:
        sizes = [each.weight * each.covariance.trace() for each in components]
        weight, mean, covariance = components.pop(sizes.index(max(sizes)))
        variances, axes = principal_axes(covariance)
        step = axes[:, -1] * (0.7 * math.sqrt(variances[-1]))
        narrower = covariance - step * step[:, None]
        components += [MixtureComponent(weight / 2, mean + sign * step, narrower) for sign in (1, -1)]
    return components


def _responsibilities(weights: Array, means: Array, covariances: Array, points: Array) -> Array:
    """The E step: the probability that each point belongs to each component."""
    inverses = np.linalg.inv(np.linalg.cholesky(covariances))
    log_constants = np.log(np.einsum("kii->ki", inverses)).sum(axis=1) + np.log(weights)
    scaled = product(inverses.reshape(-1, len(points)), points).reshape(len(weights), len(points), -1)
    scaled -= inverses @ means[:, :, None]
    logs = log_constants[:, None] - 0.5 * np.einsum("kin,kin->kn", scaled, scaled)
    densities = np.exp(logs - logs.max(axis=0))
    return densities / densities.sum(axis=0)

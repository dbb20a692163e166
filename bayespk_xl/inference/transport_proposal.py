"""A proposal that follows a normal mixture with one lattice: a triangular (Knothe-Rosenblatt) transport map.

    xᵢ = mᵢ(x₁ … xᵢ₋₁) + sᵢ(x₁ … xᵢ₋₁) zᵢ,    with zᵢ Student-t

Here mᵢ and sᵢ are the mixture's mean and SD of xᵢ, given the effects before it (Gaussian mixture regression).
One large lattice is several times as accurate as a small one for each component, and stays so when thinned.
It bridges the gap between two modes, where the mixture itself does better.
"""

from __future__ import annotations

import numpy as np

from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.principal_axes import principal_axes
from bayespk_xl.inference.products import product
from bayespk_xl.inference.proposal import MixtureComponent, Proposal, conditionals, stacked

_BATCH = 2048


class TransportProposal(Proposal):
    """Its axes are those of the components' mean precision. The widest come first, since the levels tie the
    narrow ones to them."""

    def __init__(self, components: list[MixtureComponent], size: int, df: float) -> None:
        weights, means, covariances = stacked(components)
        effects = means.shape[1]
        super().__init__([MixtureComponent(1.0, np.zeros(effects), np.eye(effects))], size, df, 1.0)
        self._axes = axes = principal_axes(np.einsum("k,kij->ij", weights, np.linalg.inv(covariances)))[1]
        self._log_weights = np.log(weights)[:, None]
        self._intercepts, self._slopes, self._sds = conditionals(means.dot(axes), axes.T @ covariances @ axes)

    def draw(self) -> tuple[Array, Array]:
        points, log_density = super().draw()
        for start in range(0, len(log_density), _BATCH):
            batch = slice(start, start + _BATCH)
            log_density[batch] -= self._transport(points[:, batch])
        return product(self._axes, points), log_density

    def _transport(self, points: Array) -> Array:
        """Turns each z into x, in place. Returns the log of the factor by which that stretches volumes."""
        logs, stretch = self._log_weights, np.ones(points.shape[1])
        for axis, row in enumerate(points):
            sds, means = self._sds[:, axis], self._intercepts[:, axis]
            if axis:
                means = means + product(self._slopes[:, axis, :axis], points[:axis])
            shares = np.exp(logs - logs.max(axis=0))
            shares /= shares.sum(axis=0)
            mean = np.einsum("kn,kn->n", shares, means)
            sd = np.sqrt(np.einsum("kn,kn->n", shares, (means - mean) ** 2 + sds * sds))
            row *= sd
            row += mean
            stretch *= sd
            logs = (logs - np.log(sds)) - (row - means) ** 2 * (0.5 / (sds * sds))
        return np.log(stretch)

"""A proposal for a posterior along a curved ridge: a triangular (autoregressive) transport map.

    xᵢ = mᵢ(x₁ … xᵢ₋₁) + sᵢ(x₁ … xᵢ₋₁) zᵢ,    with mᵢ quadratic, ln sᵢ linear, and zᵢ Student-t

Unlike a mixture it keeps one lattice, which matters with many effects.
"""

from __future__ import annotations

import numpy as np

from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.principal_axes import principal_axes
from bayespk_xl.inference.products import product, summed_products
from bayespk_xl.inference.proposal import MixtureComponent, Proposal

_PENALTY = 1e-3
_BATCH = 4096


class NonlinearProposal(Proposal):
    """Fitted to weighted points by ridge regression, along their principal axes from the widest down.

    Both m and s level off far out, where no points support them.
    """

    def __init__(self, points: Array, weights: Array, size: int, df: float, inflation: float) -> None:
        effects = len(points)
        super().__init__([MixtureComponent(1.0, np.zeros(effects), np.eye(effects))], size, df, inflation)
        self._mean = np.einsum("in,n->i", points, weights)[:, None]
        offsets = points - self._mean
        variances, axes = principal_axes(
            summed_products(offsets * weights, offsets) + 1e-12 * np.eye(effects)
        )
        self._axes = (axes * np.sqrt(variances))[:, ::-1]
        self._log_volume = np.log(variances).sum() / 2
        inverse = np.linalg.inv(self._axes).astype(float)
        scores, basis = product(inverse, offsets), _QuadraticBasis(effects, len(weights))
        for score in scores:
            basis.add(score)
        sums = summed_products(basis.rows * weights, basis.rows)
        self._regressions = []
        for axis, score in enumerate(scores):
            known = _QuadraticBasis.count(axis)
            coefficients = np.linalg.solve(
                sums[:known, :known] + _PENALTY * np.eye(known), sums[:known, known]
            )
            squares = (score - np.einsum("i,in->n", coefficients, basis.rows[:known])) ** 2 * weights
            variance = squares.sum() + 1e-12
            slopes = np.einsum("in,n->i", scores[:axis], squares) / (2 * variance)
            self._regressions.append((coefficients, np.log(variance) / 2, slopes))

    def draw(self) -> tuple[Array, Array]:
        points, log_density = super().draw()
        for start in range(0, len(log_density), _BATCH):
            scores, logs = points[:, start : start + _BATCH], log_density[start : start + _BATCH]
            basis = _QuadraticBasis(*scores.shape)
            for axis, (coefficients, log_sd, slopes) in enumerate(self._regressions):
                log_scale = log_sd + np.tanh(np.einsum("i,in->n", slopes, scores[:axis]))
                scores[axis] *= np.exp(log_scale)
                scores[axis] += np.einsum("i,in->n", coefficients, basis.rows[: len(coefficients)])
                logs -= log_scale
                basis.add(scores[axis])
        return self._mean + product(self._axes, points), log_density - self._log_volume


class _QuadraticBasis:
    """`rows` holds 1, then each score and its products with those so far. Past three SDs, a product grows
    only as fast as a score."""

    def __init__(self, effects: int, size: int) -> None:
        self.rows = np.empty((self.count(effects), size))
        self.rows[0] = 1
        self._damped, self._scores = np.empty((effects, size)), 0

    @staticmethod
    def count(scores: int) -> int:
        return (scores + 1) * (scores + 2) // 2

    def add(self, score: Array) -> None:
        first, self._scores = self.count(self._scores), self._scores + 1
        damped = self._damped[: self._scores]
        self.rows[first], damped[-1] = score, score / np.sqrt(np.sqrt(1 + score * score / 9))
        np.multiply(damped, damped[-1], out=self.rows[first + 1 : self.count(self._scores)])

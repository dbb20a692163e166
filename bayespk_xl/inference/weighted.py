"""Weighted summaries: the moments, quantiles and probabilities of a quantity, from its draws."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

from bayespk_xl.errors import PKError
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.products import product
from bayespk_xl.inference.proposal import effective_sample_size
from bayespk_xl.inference.smoothing import SCORES, blended, smoothed_tables, smoother_matrix

_COARSE = slice(0, len(SCORES), 5)
COARSE_SCORES = SCORES[_COARSE]
_TABLE_PROBABILITIES = ndtr(SCORES)
_HUGE = 1e300
_LOG_HUGE = 690.0
_TIE = 1e-8
"""A value within this share of a limit counts as equal to it."""
_ALLOWANCE = 2.0
"""An empirical quantile can be out by twice its usual error, if the quantity lines up with the lattice."""
_PROBABILITY_TOLERANCE = 0.004
_SORTED_AT_ONCE = 16_384
"""So many numbers stay in the processor's cache."""
_SMOOTHED_ERROR = 0.06
"""The error of a smoothed quantile seldom exceeds this share of the empirical one's."""


class Weights:
    """Importance weights that sum to 1, of lattice points in some number of effects."""

    def __init__(self, weights: Array, effects: int = 3) -> None:
        self.values = weights
        self._error_scale = 4 * effective_sample_size(weights) ** (-0.5 - 0.5 / max(effects, 3))

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """In proportion, as whole numbers, whose running sums are exact and take a quarter of the time."""
        return (self.values * 2.0**52).astype(np.int64)

    def cdf_error(self, probability: Any) -> Any:
        """How far the empirical CDF may be out: 4 √(p (1 − p)) / n^(1/2 + 1/2d), for n effective draws."""
        return self._error_scale * (probability * (1 - probability)) ** 0.5

    def probabilities_around(self, probabilities: tuple[float, ...]) -> Array:
        """Those at `SCORES`, then each of these: as it is, less its error, and plus it."""
        around = [min(max(p + side * self.cdf_error(p), 0), 1) for side in (0, -1, 1) for p in probabilities]
        return np.concatenate([_TABLE_PROBABILITIES, around])


class EmpiricalCdf:
    """The order of the values, and the weight up to and including each."""

    def __init__(self, values: Array, weights: Weights) -> None:
        self._values, self._order = values, _ascending(values)
        self._cumulative = weights.counts.take(self._order).cumsum()

    def at(self, limits: Array) -> Array:
        count = self._values.searchsorted(limits, "right", self._order)
        return self._cumulative.take(count - 1) * (count > 0) / self._cumulative[-1]

    def quantiles(self, probabilities: Array) -> Array:
        wanted = (probabilities * self._cumulative[-1]).astype(np.int64)
        return self._values.take(self._order.take(self._cumulative.searchsorted(wanted)))


def _empirical_quantiles(values: Array, weights: Weights, probabilities: Array) -> Array:
    """Those of `EmpiricalCdf`, for each row."""
    wanted, step = (
        (probabilities * weights.counts.sum()).astype(np.int64),
        _SORTED_AT_ONCE // values.shape[1] + 1,
    )
    draws = []
    for start in range(0, len(values), step):
        order = _ascending(values[start : start + step])
        sums = weights.counts.take(order).cumsum(axis=1)
        draws += [
            own.take(cumulative.searchsorted(wanted)) for own, cumulative in zip(order, sums, strict=True)
        ]
    return np.take_along_axis(values, np.array(draws), axis=1)


def _ascending(values: Array) -> NDArray[np.intp]:
    """As `argsort`, in half the time: each value's last bits are replaced by its place, and go with it.

    Values that differ only in those bits are far closer than a `_TIE`.
    """
    size = values.shape[-1]
    last_bits, numbers = (1 << size.bit_length()) - 1, values.clip(-_HUGE, _HUGE, dtype=float)
    keys = numbers.view(np.int64)
    keys &= ~last_bits
    keys |= np.arange(size)
    numbers.sort()
    if math.isnan(sum(numbers[..., -1:].flat)):
        raise PKError("quantity: it has no value for some plausible parameters. Check the model's lines.")
    keys &= last_bits
    return keys.astype(np.intp, copy=False)


class Distribution:
    """Values may be +∞, as at a saturable steady state that does not exist.

    `denser` gives the same quantity from more draws, or None if there can be no more. It is called for a
    quantile that these draws leave in doubt, such as one in the gap between two modes.
    """

    def __init__(
        self, values: ArrayLike, weights: Weights, denser: Callable[[], Distribution | None] = lambda: None
    ) -> None:
        self._values, self._weights, self._denser = np.asarray(values, dtype=float), weights, denser
        self._factor = 1.0
        self._shared: dict[Any, Any] = {}

    def scaled(self, factor: float) -> Distribution:
        """That of a positive multiple of the quantity, which shares this one's work."""
        result = Distribution(self._values, self._weights, self._denser)
        result._factor, result._shared = self._factor * factor, self._shared
        return result

    @cached_property
    def mean(self) -> float:
        if self._fixed:
            return self._factor * self._values.item()
        mean, largest = self._average(self._values)
        if largest > 0.001 and (denser := self._from_more_draws()):
            return self._factor * denser.mean
        return self._factor * _trusted("mean", mean, largest <= 0.01)

    @cached_property
    def sd(self) -> float:
        if self._fixed:
            return 0.0
        variance, largest = self._average((self._values - self.mean / self._factor) ** 2)
        if largest > 0.01 and (denser := self._from_more_draws()):
            return self._factor * denser.sd
        return self._factor * math.sqrt(_trusted("SD", variance, largest <= 0.05))

    def quantile(self, probability: float) -> float:
        return self.quantiles((probability,))[0]

    def quantiles(self, probabilities: tuple[float, ...]) -> list[float]:
        if self._fixed:
            return [self.mean] * len(probabilities)
        if probabilities not in self._shared:
            self._shared[probabilities] = self._quantiles(probabilities)
        return [value * self._factor for value in self._shared[probabilities]]

    def below(self, limits: ArrayLike, inclusive: Any = False) -> Array:
        """The probability of lying below each limit."""
        limits = np.divide(limits, self._factor)
        if self._fixed:
            return np.where(inclusive, self._values.item() <= limits, self._values.item() < limits) * 1.0
        margin = np.minimum(np.abs(limits), _HUGE) * _TIE + 1 / _HUGE
        empirical = self._cdf().at(limits + margin * (2 * inclusive - 1))
        scores = [np.interp(_logs(limits), table, SCORES) for table in self._smooth_tables()]
        (narrow, wide), error = ndtr(scores), self._weights.cdf_error(empirical)
        found = np.where(np.abs(scores[0]) < SCORES[-1], blended(empirical, narrow, wide, error), empirical)
        # Further apart than the error, the cubics straddle a real edge, and more draws would change nothing.
        apart = np.abs(narrow - wide)
        in_doubt = (apart > _PROBABILITY_TOLERANCE) & (apart < error)
        if in_doubt.any() and (denser := self._from_more_draws()):
            return np.where(in_doubt, denser.below(limits, inclusive), found)
        return found

    def probability(self, low: float = -math.inf, high: float = math.inf) -> float:
        """Of lying in a range, ends included."""
        under, up_to = self.below([low, high], inclusive=np.array([False, True])).tolist()
        return min(max(up_to - under, 0.0), 1.0)

    def density(self, values: Array, step: float) -> Array:
        """Its mean over a step around each value."""
        return np.maximum(self.below(values + step / 2) - self.below(values - step / 2), 0) / step

    @property
    def _fixed(self) -> bool:
        return self._values.size == 1

    def _quantiles(self, probabilities: tuple[float, ...]) -> list[float]:
        empirical = self._cdf().quantiles(self._weights.probabilities_around(probabilities))
        estimates = _log_estimates(empirical[:, None], probabilities)[..., 0].T.tolist()
        found = []
        for index, (narrow, wide, middle, low, high) in enumerate(estimates):
            if abs(middle) > _LOG_HUGE:
                found.append(empirical.item(len(SCORES) + index))
                continue
            smooth = blended(middle, narrow, wide, min(high - middle, middle - low), _ALLOWANCE)
            # What lies beyond the noise is a cubic's bias, which more draws would not change.
            noise = (high - low) / 2
            disagreement = min(max(abs(smooth - wide), abs(smooth - narrow)), noise)
            error = max(noise * _SMOOTHED_ERROR, 1.5 * disagreement)
            probability = probabilities[index]
            tolerance = 0.003 + 0.035 * (probability - 0.5) ** 2  # 0.3% at the median, 1% at the 5% point
            denser = self._from_more_draws() if error > tolerance else None
            found.append(denser.quantile(probability) if denser else math.exp(smooth))
        return found

    def _from_more_draws(self) -> Distribution | None:
        if "denser" not in self._shared:
            self._shared["denser"] = self._denser()
        return self._shared["denser"]

    def _average(self, terms: Array) -> tuple[float, float]:
        """And by what share one draw moves it at most, which is NaN if the average is not finite."""
        weights = self._weights.values
        average, size = (float(np.einsum("i,i", each, weights)) for each in (terms, np.abs(terms)))
        with np.errstate(invalid="ignore"):
            return average, float((np.abs(terms - average) * weights).max()) / (size or 1.0)

    def _cdf(self) -> EmpiricalCdf:
        if "cdf" not in self._shared:
            self._shared["cdf"] = EmpiricalCdf(self._values, self._weights)
        return self._shared["cdf"]

    def _smooth_tables(self) -> list[Array]:
        """The log quantiles at `SCORES`, by each of the two local cubics."""
        if "tables" not in self._shared:
            self._shared["tables"] = smoothed_tables(_logs(self._cdf().quantiles(_TABLE_PROBABILITIES)))
        return self._shared["tables"]


def quantile_table(values: Array, weights: Weights, probabilities: tuple[float, ...]) -> tuple[Array, Array]:
    """For many quantities, as (quantities, draws): their quantiles, and empirical ones at `COARSE_SCORES`."""
    empirical = _empirical_quantiles(values, weights, weights.probabilities_around(probabilities))
    narrow, wide, middle, low, high = _log_estimates(empirical.T, probabilities)
    smooth = np.exp(blended(middle, narrow, wide, np.minimum(high - middle, middle - low), _ALLOWANCE))
    quantiles = np.where(middle > _LOG_HUGE, math.inf, np.where(middle < -_LOG_HUGE, 0.0, smooth))
    return quantiles, np.minimum(empirical[:, _COARSE], _HUGE)


def coarse_table(values: Array, weights: Weights) -> Array:
    """The second part of `quantile_table` alone."""
    return np.minimum(_empirical_quantiles(values, weights, _TABLE_PROBABILITIES[_COARSE]), _HUGE)


def _log_estimates(empirical: Array, probabilities: tuple[float, ...]) -> Array:
    """From quantiles at `probabilities_around`, five estimates of each log quantile, as (5, probabilities,
    quantities): by the narrow cubic, by the wide one, and the empirical one with its low and high ends."""
    logs, size, count = _logs(empirical), len(SCORES), len(probabilities)
    cubics = product(smoother_matrix(probabilities), logs[: size + count])
    return np.concatenate([cubics, logs[size:]]).reshape(5, count, -1)


def _trusted(name: str, moment: float, trusted: bool) -> float:
    if not trusted:
        raise PKError(
            f"statistic: this quantity has so long a tail that its {name} does not exist or is ruled by "
            "extreme values. Ask for the median or a quantile."
        )
    return moment


def _logs(values: Array) -> Array:
    """Finite even for 0 and ∞."""
    return np.log(np.minimum(np.maximum(values, 1 / _HUGE), _HUGE))

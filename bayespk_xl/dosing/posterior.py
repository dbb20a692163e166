"""A patient's posterior under one model or the average of several."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np

from bayespk_xl.dosing.case import Case
from bayespk_xl.dosing.fitting.draws import Draws
from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.dosing.fitting.pool import denser, model_weights, pooled
from bayespk_xl.inference.weighted import Distribution, Weights
from bayespk_xl.kinetics.inputs import Array

Measure = Callable[[Draws], Any]
"""A quantity for each draw: a number, or an array with the draws last."""

_FEWEST_DRAWS = 128
_KEPT_FITS = 128
_KEPT_NUMBERS = 4_000_000


class Posterior:
    """Models are weighted by their marginal likelihoods, from equal prior weights."""

    def __init__(self, case: Case, fits: list[Fit] | None = None) -> None:
        self.case = case
        self.fits = fits or pooled([Fit(case, model) for model in case.models])
        self._numbers = 0

    @cached_property
    def model_weights(self) -> list[float]:
        if len(self.fits) == 1 or not self.case.fitted_levels:
            return [1 / len(self.fits)] * len(self.fits)
        return model_weights([fit.sample for fit in self.fits])

    @cached_property
    def weights(self) -> Weights:
        """Of all models' draws, in the order of `values`."""
        self._holds(sum(fit.whole.sample.numbers for fit in self.fits))
        if len(self.fits) == 1:
            return self.fits[0].weights
        parts = [
            fit.sample.weights * weight for fit, weight in zip(self.fits, self.model_weights, strict=True)
        ]
        return Weights(np.concatenate(parts), max(fit.effects for fit in self.fits))

    @cached_property
    def leading(self) -> Fit:
        """The fit of the most probable model."""
        return self.fits[self.model_weights.index(max(self.model_weights))]

    @property
    def population(self) -> Posterior:
        """What the models say of this patient before any level."""
        return self.without(*range(len(self.case.levels)))

    def without(self, *positions: int) -> Posterior:
        """The posterior if some of `case.levels` were excluded."""
        levels = [
            level._replace(excluded=True) if i in positions else level
            for i, level in enumerate(self.case.levels)
        ]
        return posterior(replace(self.case, levels=tuple(levels)))

    @property
    def rough(self) -> Posterior:
        """One that is sampled only as far as a check needs. An average of models is pooled as it is."""
        return self if self.fits[1:] else self._rough

    @cached_property
    def _rough(self) -> Posterior:
        fit = self.fits[0].rough()
        self._holds(fit.sample.points.size)
        return Posterior(self.case, [fit])

    def thinned(self, size: int) -> Posterior:
        """A rougher copy with about `size` draws at most, for pictures and first passes."""
        shares = zip(self.fits, self.model_weights, strict=True)
        return Posterior(self.case, [fit.thinned(max(round(size * w), _FEWEST_DRAWS)) for fit, w in shares])

    def values(self, measure: Measure) -> Array:
        with np.errstate(all="ignore"):
            parts = [np.asarray(measure(fit.draws)) for fit in self.fits]
        if len(parts) == 1:
            return parts[0]
        return np.concatenate(
            [
                np.broadcast_to(p, (*p.shape[:-1], f.draws.size))
                for p, f in zip(parts, self.fits, strict=True)
            ],
            axis=-1,
        )

    def distribution(self, measure: Measure) -> Distribution:
        def from_more_draws() -> Distribution | None:
            return self._denser.distribution(measure) if self._denser else None

        return Distribution(self.values(measure), self.weights, from_more_draws)

    @cached_property
    def _denser(self) -> Posterior | None:
        if not (fits := denser(self.fits, self.model_weights)):
            return None
        self._holds(8 * self._numbers)
        return Posterior(self.case, fits)

    def _holds(self, more: int) -> None:
        """Small fits are bounded by their count. A large one makes the oldest give way."""
        self._numbers += more
        if self._numbers > _KEPT_NUMBERS / _KEPT_FITS:
            with _lock:
                while len(_kept) > 1 and sum(kept._numbers for kept in _kept.values()) > _KEPT_NUMBERS:
                    del _kept[next(iter(_kept))]

    def at_mode(self, measure: Measure) -> Array:
        """At the joint mode of the leading model's random effects, without the axis of draws."""
        with np.errstate(all="ignore"):
            value = np.asarray(measure(self.leading.mode))
        return value[..., 0] if value.ndim else value


_kept: dict[Case, Posterior] = {}
"""In order of last use."""
_lock = Lock()


def posterior(case: Case) -> Posterior:
    """Memoised on the case's content, in a cache bounded in entries and in memory."""
    with _lock:
        found = _kept.pop(case, None)
        if found is None:
            found = Posterior(case)
            if len(_kept) >= _KEPT_FITS:
                del _kept[next(iter(_kept))]
        _kept[case] = found
        return found


def forget() -> None:
    """Drop the memoised posteriors, where no patient will be asked about twice."""
    with _lock:
        _kept.clear()

"""One sample for an average of models, in which each has draws in proportion to its weight.

The average's error is the sum of each model's times its weight. So a model's first draws give its marginal
likelihood, it is sampled further only if its error times its weight is too large, and it is then thinned.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from copy import copy
from functools import cached_property

from bayespk_xl.dosing.fitting.fit import Fit
from bayespk_xl.inference.importance_sampling import Sample
from bayespk_xl.inference.newton import Mode
from bayespk_xl.inference.proposal import effective_sample_size

_DRAWS = 16_384
"""Of all models together, at most, unless a model's error calls for more."""
_FEWEST_DRAWS = 256
_LITTLE_VARIANCE = 1 / 8
"""Of the most that any model adds."""


def pooled(fits: Sequence[Fit]) -> list[Fit]:
    """Fits whose samples are accurate only together. One by itself is left as it is."""
    pool = _Pool(fits)
    return [_Member(pool, place) for place in range(len(fits))] if fits[1:] else list(fits)


def model_weights(samples: Sequence[Sample]) -> list[float]:
    """In proportion to the marginal likelihoods."""
    logs = [sample.log_marginal_likelihood for sample in samples]
    odds = [math.exp(log - max(logs)) for log in logs]
    return [each / math.fsum(odds) for each in odds]


def denser(fits: Sequence[Fit], weights: Sequence[float]) -> list[Fit] | None:
    """With more draws for the models that add most to the average's variance, if they can have more.

    The draws that were thinned out come first, since they need no sampling.
    """
    variances = [
        w * w / effective_sample_size(fit.sample.weights) for fit, w in zip(fits, weights, strict=True)
    ]
    found = [
        _denser(fit) if variance >= _LITTLE_VARIANCE * max(variances) else None
        for fit, variance in zip(fits, variances, strict=True)
    ]
    return [more or fit for more, fit in zip(found, fits, strict=True)] if any(found) else None


def _denser(fit: Fit) -> Fit | None:
    return fit.whole if len(fit.sample.weights) < len(fit.whole.sample.weights) else fit.whole.denser()


class _Pool:
    def __init__(self, fits: Sequence[Fit]) -> None:
        self.fits = fits

    @cached_property
    def samples(self) -> list[Sample]:
        samples = [fit.sample_for(0.0) for fit in self.fits]
        rough = set(range(len(samples)))
        while rough:  # one at a time, since a better sample changes the weights
            weights = model_weights(samples)
            excess, worst = max((samples[place].relative_error * weights[place], place) for place in rough)
            if excess <= 1:
                break
            samples[worst] = self.fits[worst].sample_for(weights[worst])
            rough.remove(worst)
        return samples


class _Member(Fit):
    """A model's part in a pooled sample."""

    def __init__(self, pool: _Pool, place: int) -> None:
        vars(self).update(pool.fits[place].without_draws())
        self._pool, self._place = pool, place

    @cached_property
    def whole(self) -> Fit:
        return self._with(self._pool.samples[self._place])

    @property
    def alone(self) -> Fit:
        return copy(self._pool.fits[self._place])

    @property
    def _weight(self) -> float:
        return model_weights(self._pool.samples)[self._place]

    @property
    def _modes(self) -> list[Mode]:
        return self._pool.fits[self._place]._modes

    def _sample(self, share: float) -> Sample:
        """Thinning adds independent errors e. If each e √w is within a tolerance, so is that of their sum."""
        whole, weight = self._pool.samples[self._place], self._weight
        wanted = max(weight * _DRAWS, math.sqrt(weight) * whole.relative_error * len(whole.weights))
        return whole.thinned(max(math.ceil(wanted), _FEWEST_DRAWS))

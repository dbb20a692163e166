"""A Vmax that moves smoothly within a segment, as under auto-inhibition, by one factor for all draws."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import Array

DRIFT = "vmax drift"
"""The parameter that holds a `Drift`, or None, for each segment."""
POWERS = np.arange(6)


class Drift(NamedTuple):
    """The log of the factor is a polynomial in the share of the way from `start` to `end`."""

    start: float
    end: float
    coefficients: Array
    """Of `POWERS`."""

    def factors(self, times: Array) -> Any:
        """Beyond either end, it stays as it is there."""
        shares = np.minimum(np.maximum((times - self.start) / (self.end - self.start), 0.0), 1.0)
        return np.exp((shares[..., None] ** POWERS).dot(self.coefficients))

"""What every kinetic solver takes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

Parameters = Mapping[str, Any]
"""`v1`; `cl`, or `vmax` and `km`, or all three; and where the model has them `q`, `v2`, `q3`, `v3`, `ka`,
`f` and `lag`. Units are h, mg and L.

Each is a number or an array that broadcasts to (segments, draws). A segment is the time between two
changes of the parameters. Amounts carry over a change. An oral dose takes the `f` and `lag` of the
segment in which it is given.
"""


def of_segments(parameter: Any, segments: slice | list[int]) -> Any:
    """A parameter's rows. What is the same in all segments stays as it is."""
    return parameter[segments] if np.ndim(parameter) == 2 and len(parameter) > 1 else parameter


def compartment_count(parameters: Parameters) -> int:
    """Amounts are (compartments, draws), in mg: the central one, any peripheral ones, then any gut."""
    return sum(name in parameters for name in ("v1", "v2", "v3", "ka"))


def draw_count(parameters: Parameters, amounts: Array | None = None) -> int:
    if amounts is not None:
        return amounts.shape[1]
    return max([p.shape[-1] for p in parameters.values() if type(p) is np.ndarray and p.ndim] or [1])


LAG_MARGIN = 1e-6
"""As a share of a lag. Rounding can put an arrival on either side of a time, so both sides list the dose."""


class DoseEvent(NamedTuple):
    """One dose. A concentration at exactly its time is the trough before it."""

    time: float
    amount: float
    duration: float = 0.0
    oral: bool = False
    every: float = 0.0
    """If above 0, the same dose was also given at this interval for ever before `time`."""


class Regimen(NamedTuple):
    """A dose repeated for ever. A duration equal to the interval is a continuous infusion."""

    dose: float
    interval: float
    duration: float = 0.0
    oral: bool = False

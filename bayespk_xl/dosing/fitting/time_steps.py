"""Adaptive steps for a model whose parameters are continuous functions of `time`.

The kinetics hold each parameter at its value in the middle of a step. If a rate constant k varies by Δk over
a step of length h, the log of a level is then out by at most about h Δk / 8. Steps are divided until that is
within the tolerance, so they are short only where the parameters move.

The saturable solver follows the typical patient's Vmax within a step, as a `Drift`. So only what that leaves
of Vmax's movement counts.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Array, Parameters
from bayespk_xl.kinetics.saturable.drift import POWERS, Drift

TOLERANCE = 1e-4
"""Of the log of a level, as a root mean square over the probing draws."""
MAX_STEPS = 20_000

_SHARES = np.linspace(1e-6, 1 - 1e-6, 13)
"""Where a step is sampled: not at its very ends, where a comparison may flip."""
_SHORTEST = 1e-4
_MOST_PARTS = 4
_BATCH = 128
_FROM_POLYNOMIAL = _SHARES ** POWERS[:, None]
_TO_POLYNOMIAL = np.linalg.pinv(_FROM_POLYNOMIAL)
_NO_DRIFT = 2e-5


def refined(edges: Array, parameters_at: Callable[[Array], Parameters]) -> Array:
    """Ascending edges, with more between them.

    `parameters_at` takes times as (steps, samples), and gives (steps, samples, draws) or one for all draws.
    """
    begins, lengths = edges[:-1], np.diff(edges)
    found = [edges]
    while len(begins):
        hours = begins[:, None] + lengths[:, None] * _SHARES
        with np.errstate(all="ignore"):
            variation = [
                _variation(parameters_at(hours[i : i + _BATCH])) for i in range(0, len(hours), _BATCH)
            ]
        errors = np.concatenate(variation) * lengths / 8 * (lengths > _SHORTEST)
        counts = np.ceil(np.sqrt(errors / TOLERANCE)).clip(max=_MOST_PARTS).astype(int)
        counts[counts < 2] = 0
        places = np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
        lengths = np.repeat(lengths / np.maximum(counts, 1), counts)
        begins = np.repeat(begins, counts) + places * lengths
        found.append(begins[places > 0])
        if sum(map(len, found)) > MAX_STEPS:
            raise PKError(
                f"model: following its changes with time takes more than {MAX_STEPS:,} steps over this "
                "history. Check the dates, or leave out the oldest rows."
            )
    return np.sort(np.concatenate(found))


def drifts(edges: Array, factors_at: Callable[[Array], Array]) -> NDArray[np.object_]:
    """Between each edge and the next, as (steps, 1). `factors_at` takes and gives (steps, samples)."""
    found = np.full((len(edges) - 1, 1), None)
    with np.errstate(all="ignore"):
        polynomials = _log_polynomials(factors_at(edges[:-1, None] + np.diff(edges)[:, None] * _SHARES))
    for step in np.flatnonzero(np.abs(polynomials).sum(axis=1) > _NO_DRIFT).tolist():
        found[step, 0] = Drift(edges.item(step), edges.item(step + 1), polynomials[step])
    return found


def followed(values: Array) -> Array:
    """The factors by which drifts would follow some values at (steps, samples), around their mean."""
    logs = np.einsum("sp,pn->sn", _log_polynomials(values), _FROM_POLYNOMIAL)
    return np.exp(logs - logs.mean(axis=1, keepdims=True))


def _log_polynomials(values: Array) -> Array:
    """By least squares. They are zero where a value has no log."""
    polynomials = np.einsum("sn,np->sp", np.log(values), _TO_POLYNOMIAL)
    return np.nan_to_num(polynomials, posinf=0.0, neginf=0.0)


def _variation(parameters: Parameters) -> Array:
    """Δk of each step: the sum of each parameter's relative range times the rate constants that it enters.

    A volume also divides the area under the curve, for which it counts as a rate of 1 /h.
    """
    volume = parameters["v1"]
    rates: dict[str, Any] = {"v1": 1.0, "ka": parameters.get("ka", 0.0)}
    rates["cl"] = parameters.get("cl", 0.0) / volume
    rates["vmax"] = rates["km"] = parameters.get("vmax", 0.0) / (parameters.get("km", 1.0) * volume)
    rates["v1"] = rates["v1"] + rates["cl"] + rates["vmax"]
    for flow, peripheral in (("q", "v2"), ("q3", "v3")):
        if flow in parameters:
            rates[peripheral] = parameters[flow] / parameters[peripheral]
            rates[flow] = rates[peripheral] + parameters[flow] / volume
            rates["v1"] = rates["v1"] + parameters[flow] / volume
    total = np.zeros((len(volume), 1))
    for name in sorted(rates.keys() & parameters.keys()):
        value = parameters[name]
        total = total + np.ptp(value, axis=1) * (rates[name] / value).mean(axis=1)
    return np.sqrt(np.square(np.nan_to_num(total, posinf=0.0)).mean(axis=1))

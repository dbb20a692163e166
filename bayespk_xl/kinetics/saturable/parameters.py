"""The parameters of many draws under Michaelis-Menten elimination, and what they have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayespk_xl.kinetics.inputs import Parameters
from bayespk_xl.kinetics.saturable.drift import DRIFT
from bayespk_xl.kinetics.saturable.steps import Rates

Indices = NDArray[np.intp]


def by_segment(parameters: Parameters, count: int) -> tuple[list[Parameters], int]:
    """Each segment's parameters, as numbers where all draws have the same. And how many draws there are."""
    columns: dict[str, Any] = {}
    draws = 1
    for name, value in parameters.items():
        table = np.array(value, dtype=object if name == DRIFT else float, ndmin=2, copy=None)
        draws = max(draws, table.shape[1])
        column = list(table[:, 0] if table.shape[1] == 1 else table)
        columns[name] = column * (count // len(column))
    return [{name: column[n] for name, column in columns.items()} for n in range(count)], draws


def possible_draws(segments: Sequence[Parameters], draws: int) -> Indices:
    """Those with no NaN, which marks a parameter that cannot be."""
    total = sum((value for given in segments for value in given.values() if differs(value)), np.zeros(draws))
    return np.flatnonzero(total == total)


def of_draws(parameters: Parameters, draws: Indices) -> Parameters:
    return {name: value[draws] if differs(value) else value for name, value in parameters.items()}


def batches(segments: Sequence[Parameters], draws: Indices, most: int) -> list[Indices]:
    """Draws with like rate constants go together, since the fast ones need shorter steps."""
    if len(draws) <= most:
        return [draws] if len(draws) else []
    speeds = np.ones(len(draws))
    for given in (segments[0], segments[-1]):
        own = of_draws(given, draws)
        (vmax, half_amount, _), rates = scales(own), Rates.of(own, False)
        speeds *= vmax / half_amount + sum(rates.back, rates.leaving)
    ranks = np.nan_to_num(20 * np.log(speeds), posinf=0, neginf=0).astype(np.int16)  # rounding moves none
    return np.array_split(draws[ranks.argsort(kind="stable")], math.ceil(len(draws) / most))


def differs(value: Any) -> bool:
    """Between draws."""
    return isinstance(value, np.ndarray)


def common_lag(segments: Sequence[Parameters]) -> float:
    """That of all draws in all segments, or 0 if they have none in common."""
    lags = np.hstack([given.get("lag", 0.0) for given in segments])
    return lags.item(0) if lags.min() == lags.max() else 0.0


def equivalent_parameters(parameters: Parameters, vmax: Any, half_amount: Any, absorbed: Any) -> Parameters:
    """Other draws with the same shared rates, and with this Vmax, Km V1 and F."""
    shared = {"v1": 1.0} | {name: value for name, value in parameters.items() if not differs(value)}
    return shared | {"vmax": vmax, "km": half_amount / shared["v1"], "f": absorbed}


def scales(parameters: Parameters) -> list[Any]:
    """Vmax, Km V1 and F. Where the rates are shared, the amounts in the body depend on nothing else."""
    return [parameters["vmax"], parameters["km"] * parameters["v1"], parameters.get("f", 1.0)]


def common_factors(segments: Sequence[Parameters], has_gut: bool) -> list[list[float]]:
    """Each segment's `scales` over the first's, for as long as those and the rates are alike in all draws."""
    first, factors = scales(segments[0]), []
    for given in segments:
        ratios = [np.divide(value, start) for value, start in zip(scales(given), first, strict=True)]
        alike = all(np.ptp(ratio) < 1e-12 * np.min(ratio) for ratio in ratios)
        if not alike or not Rates.of(given, has_gut).are_shared or (has_gut and differs(given.get("lag"))):
            break
        factors.append([ratio.item(0) for ratio in ratios])
    return factors

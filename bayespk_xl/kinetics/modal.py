"""A linear model of one to three compartments as a sum of exponentials.

After a unit bolus the central amount is Σ Aᵢ exp(−λᵢt). So the model acts as independent one-compartment
*phases*, each given the whole dose and emptied at its own rate λᵢ, and the central amount is Σ Aᵢuᵢ over
the amounts uᵢ in them. Arrays here have the shape (segments, phases, draws).
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import Array, Parameters

INSTANT = 1e-100
"""The length of a bolus: an infusion this short gives the same digits, with no division by zero."""

_LEAST_EXPONENT = -300.0
"""An exponential that underflows takes many times as long."""
_LEAST_GAP = 1e-6
"""Between two rates, per hour, if the difference of their exponentials is to keep nine digits."""
_ONE = np.ones((1, 1, 1))


class Phases:
    """`exponents` holds −λ, and `shares` holds A."""

    def __init__(self, parameters: Parameters) -> None:
        volume = parameters["v1"]
        k10 = parameters["cl"] / volume
        self._exchanges = [
            (parameters[flow] / volume, parameters[flow] / parameters[peripheral])
            for flow, peripheral in (("q", "v2"), ("q3", "v3"))
            if flow in parameters
        ]
        if len(self._exchanges) == 2:  # two compartments that return drug equally fast would hide a phase
            (_, k21), (k13, k31) = self._exchanges
            self._exchanges[1] = k13, np.where(np.abs(k31 - k21) < 1e-8 * k21, k21 * (1 + 1e-8), k31)
        exponents, shares = _SOLUTIONS[len(self._exchanges)](k10, *self._exchanges)
        self.exponents: Array = exponents.swapaxes(0, 1)
        self.shares: Array = shares.swapaxes(0, 1)

    def from_compartments(self, amounts: Array, segment: int) -> Array:
        """The amounts in a segment's phases, from the central and peripheral ones."""
        held = amounts[0]
        for place, worth in enumerate(self._bases[1], 1):
            held = held + amounts[place] * worth[segment % len(worth)]
        return held

    def to_compartments(self, held: Array, segment: int) -> Array:
        """The central and peripheral amounts, from those in a segment's phases."""
        vectors = self._bases[0]
        return np.einsum("kin,in->kn", vectors[segment % len(vectors)], held)

    @cached_property
    def _bases(self) -> tuple[Array, list[Array]]:
        """What a unit in each phase puts in each compartment: A, and A k₁₂ / (k₂₁ − λ). And what a unit in
        each peripheral compartment counts for in each phase: k₂₁ / (k₂₁ − λ)."""
        vectors, worths = np.empty((1 + len(self._exchanges), *self.shares.shape)), []
        vectors[0] = self.shares
        for vector, (outward, back) in zip(vectors[1:], self._exchanges, strict=True):
            gaps = with_phase_axis(back) + self.exponents
            np.divide(with_phase_axis(outward), gaps, out=vector)
            vector *= self.shares
            worths.append(np.divide(with_phase_axis(back), gaps, out=gaps))
        return vectors.swapaxes(0, 1), worths


def with_phase_axis(parameter: Any) -> Any:
    """A parameter over (segments, draws), made to broadcast against (segments, phases, draws)."""
    return parameter[:, None] if getattr(parameter, "ndim", 0) == 2 else parameter


def remaining(exponents: Array, hours: Any, out: Array | None = None) -> Array:
    """exp(−λt). Here and below, arrays are reused, as fresh memory costs more than the arithmetic."""
    decay = np.multiply(exponents, hours, out=out)
    return np.exp(decay, out=decay)


def summed(parts: Array, out: Array | None = None) -> Array:
    """Over the phases. Additions are twice as fast as a reduction."""
    total = np.add(parts[:, 0], parts[:, 1] if parts.shape[1] > 1 else 0, out=out)
    if parts.shape[1] > 2:
        total += parts[:, 2]
    return total


def infused(exponents: Array, hours: Any, amount: Any) -> Array:
    """What is left of a dose at the end of its infusion: amount · (1 − exp(−λt)) / λt."""
    left = exponents * hours
    np.expm1(left, out=left)
    left /= exponents
    return left * (amount / hours)


class Absorbed(NamedTuple):
    """Some hours after a unit dose entered the gut."""

    in_phases: Array
    in_gut: Array
    remaining: Array
    """The share that each phase has kept of what it held before."""


def absorbed(exponents: Array, ka: Any, hours: Any) -> Absorbed:
    """A phase holds ka (exp(−λt) − exp(−ka t)) / (ka − λ)."""
    kept, in_gut, gaps = _decay(exponents * hours), _decay(ka * -hours), ka + exponents
    if np.abs(gaps).min() > _LEAST_GAP:
        held = kept - in_gut
        held *= np.divide(ka, gaps, out=gaps)
    else:  # the same, in a slower form that keeps its digits where ka = λ
        apart = np.abs(gaps) * -hours - INSTANT
        held = np.maximum(kept, in_gut) * (np.expm1(apart) / apart) * (ka * hours)
    return Absorbed(held, in_gut, kept)


def _decay(powers: Any) -> Array:
    powers = np.asarray(powers)
    return np.exp(powers.clip(_LEAST_EXPONENT, 0.0, out=powers), out=powers)


def accumulation(exponents: Any, interval: Any) -> Array:
    """Σ exp(−λnτ) over all earlier doses."""
    return -1 / np.expm1(exponents * interval)


def oral_steady_state(exponents: Array, ka: Any, interval: float) -> tuple[Array, Array]:
    """The phases and the gut, just after a unit dose has reached the gut as it does every interval."""
    gut = accumulation(-ka, interval)
    return gut * absorbed(exponents, ka, interval).in_phases * accumulation(exponents, interval), gut


def _one_phase(k10: Any) -> tuple[Array, Array]:
    return -k10 * _ONE, _ONE


def _two_phases(k10: Any, exchange: tuple[Any, Any]) -> tuple[Array, Array]:
    k12, k21 = exchange
    excess = (k10 + (k12 - k21)) * 0.5
    half_gap = np.sqrt(excess * excess + k12 * k21)
    exponents, shares = np.empty((2, 2, *(1,) * (2 - half_gap.ndim), *half_gap.shape))
    np.add(half_gap, excess, out=shares[0])
    np.subtract(half_gap, excess, out=shares[1])
    np.subtract(-k21, shares[0], out=exponents[0])
    np.divide(k10 * k21, exponents[0], out=exponents[1])  # the difference loses the digits of a slow phase
    shares *= 0.5 / half_gap
    return exponents, shares


def _three_phases(k10: Any, second: tuple[Any, Any], third: tuple[Any, Any]) -> tuple[Array, Array]:
    """The largest root of the cubic by Viète's cosine, and the others from the quadratic that is left."""
    (k12, k21), (k13, k31) = second, third
    total = k10 + k12 + k13 + k21 + k31
    pairs = k10 * (k21 + k31) + k21 * k31 + k12 * k31 + k13 * k21
    product = k10 * k21 * k31
    mean = total / 3
    radius = np.sqrt(mean * mean - pairs / 3)
    cosine = (mean * (mean * mean - pairs / 2) + product / 2) / (radius * radius * radius)
    fast = mean + 2 * radius * np.cos(np.arccos(np.clip(cosine, -1, 1)) / 3)
    rest_product = product / fast
    rest_mean = (pairs - rest_product) / (2 * fast)
    middle = rest_mean + np.sqrt(np.maximum(rest_mean * rest_mean - rest_product, 0))
    rates = np.concatenate([fast * _ONE, middle * _ONE, rest_product / middle * _ONE])
    shares = (k21 - rates) * (k31 - rates) / ((rates[[1, 2, 0]] - rates) * (rates[[2, 0, 1]] - rates))
    return -rates, shares


_SOLUTIONS: tuple[Any, ...] = (_one_phase, _two_phases, _three_phases)

"""One step of the Michaelis-Menten equations, for many draws at once.

    y' = M y + (infusion − Vmax a / (K + a)) e₀,    a = y₀,    K = Km V1

The amounts y are central, then peripheral, then the gut if there is one. The method is an implicit
Runge-Kutta one, so no draw is too stiff for a step that suits the others. Yet it needs no iteration: a stage
is linear but for a quadratic in a. With r as the central amount if the stage cleared nothing by Vmax, and g
as the hours for which it does,

    K + a = H + √(H² + g Vmax K),    H = (r + K − g Vmax) / 2
"""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import Array, Parameters
from bayespk_xl.kinetics.saturable import runge_kutta as method
from bayespk_xl.kinetics.saturable.drift import DRIFT

_LARGEST_K = 1e6
"""In doses. Elimination is linear by then, and a larger K would round away the digits of K + a."""
_LEVEL = np.eye(method.ORDER + 1, 1)
"""The curve of an amount that stays as it is."""


class Rates(NamedTuple):
    """M, per hour. Each is a number or an array over the draws."""

    cleared: Any
    outward: tuple[Any, ...]
    """From the central compartment to each of the others."""
    back: tuple[Any, ...]

    @classmethod
    def of(cls, parameters: Parameters, has_gut: bool) -> Rates:
        volume = parameters["v1"]
        sides = [(parameters[q], parameters[v]) for q, v in (("q", "v2"), ("q3", "v3")) if q in parameters]
        return cls(
            parameters["cl"] / volume if "cl" in parameters else 0.0,
            (*(flow / volume for flow, _ in sides), *[0.0] * has_gut),
            (*(flow / side for flow, side in sides), *([parameters["ka"]] if has_gut else [])),
        )

    @property
    def are_shared(self) -> bool:
        """Whether all draws have the same."""
        return not any(isinstance(rate, np.ndarray) for rate in (self.cleared, *self.outward, *self.back))

    @property
    def leaving(self) -> Any:
        """From the central compartment, by all ways together."""
        return sum(self.outward, self.cleared)

    def flows(self, amounts: Array) -> Array:
        """M y."""
        flows = np.empty_like(amounts)
        np.multiply(amounts[0], -self.cleared, out=flows[0])
        for side, (outward, back) in enumerate(zip(self.outward, self.back, strict=True), 1):
            np.subtract(outward * amounts[0], back * amounts[side], out=flows[side])
            flows[0] -= flows[side]
        return flows

    def implicit(self, hours: Any) -> tuple[Any, list[tuple[Any, Any]]]:
        """y = x + hours M y, solved. The central amount is `share` of x₀ + Σ (1 − kept) xᵢ, and each other
        is kept xᵢ + gained y₀. Returns the share, and `kept` and `gained` for each."""
        kept = [1 / (1 + hours * back) for back in self.back]
        gained = [hours * outward * each for outward, each in zip(self.outward, kept, strict=True)]
        return 1 / sum(gained, 1 + hours * self.cleared), list(zip(kept, gained, strict=True))


class Step(NamedTuple):
    """Its arrays are overwritten by the next."""

    amounts: Array
    """At its end."""
    error: Array
    """Of the central amount, less what the other compartments will make good before it is next seen."""
    curve: Array
    rows: Array
    """`curve @ rows` is the central amount as a polynomial in the share of the step, lowest power first."""

    def move(self, amounts: Array) -> None:
        amounts[1:] = self.amounts[1:]
        np.maximum(self.amounts[0], 0.0, out=amounts[0])

    def polynomial(self) -> Array:
        return np.array([weights @ self.rows for weights in self.curve])


class Stepper:
    """For one segment's parameters, each a number or an array over the draws. `dose` is the largest."""

    def __init__(self, parameters: Parameters, has_gut: bool, draws: int, dose: float) -> None:
        self._rates = rates = Rates.of(parameters, has_gut)
        self._drift = parameters.get(DRIFT)
        self._shared = rates.are_shared
        half_amount = parameters["km"] * parameters["v1"]
        shrunk = np.minimum(np.full(draws, _LARGEST_K * dose) / half_amount, 1.0)
        self._half_amount, self._vmax = half_amount * shrunk, parameters["vmax"] * shrunk
        self._capacity = self._vmax * self._half_amount
        self._ends = np.empty((2 + len(rates.back), draws))

    def step(self, amounts: Array, infusion: float, start: Any, hours: Any, unseen: float = 0.0) -> Step:
        """Times are numbers, or arrays over the draws. Nothing is wanted for `unseen` hours after it."""
        made_good = [-np.expm1(-unseen * back) for back in self._rates.back] if unseen > 0 else []
        cleared = self._vmax * amounts[0]
        cleared /= self._half_amount + amounts[0]
        factors = [None] * method.STAGES
        if self._drift:
            first, *factors = self._drift.factors(start + np.multiply.outer(method.TIMES, hours))
            cleared *= first
        elif self._shared and isinstance(hours, float):
            return self._shared_step(amounts, infusion - cleared, infusion, hours, made_good)
        return self._own_step(amounts, infusion - cleared, infusion, hours, made_good, factors)

    def sudden_absorption(self, amounts: Array, infusion: float, start: float, dose: Any, ka: float) -> Step:
        """One step of 1 / ka, the mean absorption time, at whose end an oral dose D enters as a bolus.

        Once the gut would have emptied, the amounts are right to `absorption_error`. Under linear kinetics
        the delay is all it takes, with M² D / 2ka² for the spread of the times of absorption. Saturable
        elimination starts sooner than a bolus has it, and takes

            (Vmax K / ka) (D / (B B₀) − ln(B / B₀) / B)    more,    with B₀ = K + a and B = B₀ + D
        """
        factor = self._drift.factors(np.array(start)) if self._drift else 1.0
        before, flows = self._half_amount + amounts[0], self._rates.flows
        ends, bolus = flows(amounts), np.zeros_like(amounts)
        bolus[0], rise = dose, dose / before
        ends[0] += infusion - factor * (
            self._vmax * amounts[0] / before + self._capacity * (rise - np.log1p(rise)) / (before + dose)
        )
        ends += flows(ends + flows(bolus)) * (0.5 / ka)
        return Step(amounts + bolus + ends * (1 / ka), np.zeros(1), _LEVEL, amounts[:1])

    def absorption_error(self, amounts: Array, start: float, ka: float) -> float:
        """That of `sudden_absorption`, as a mean over the draws. It is of second order in the saturable
        rate over ka, and of third order in the linear ones."""
        factor = self._drift.factors(np.array(start)) if self._drift else 1.0
        leaving = self._rates.leaving
        saturable = factor * self._capacity / np.square(self._half_amount + amounts[0])
        linear = leaving * np.square(sum(self._rates.back, leaving)) / (3 * ka)
        return float((saturable * (saturable / 2 + leaving) + linear).mean()) / (ka * ka)

    def memory_hours(self, central: Array) -> Array:
        """The sum of the time constants, linearised at a central amount. No error outlasts it by much."""
        rates = self._rates
        cleared = rates.cleared + self._capacity / np.square(self._half_amount + central)
        spread = 1 + sum(outward / back for outward, back in zip(rates.outward, rates.back, strict=True))
        return spread / cleared + sum(1 / back for back in rates.back)

    def _own_step(
        self,
        amounts: Array,
        gain: Array,
        infusion: float,
        hours: Any,
        made_good: list[Any],
        drifts: list[Any],
    ) -> Step:
        """`gain` is the infusion less what Vmax clears, at the start. `made_good` holds shares of errors, and
        `drifts` any factor on Vmax at each stage."""
        (rows, stages), half, work = self._stages, self._ends[0], self._ends[1]
        flows = self._rates.flows(amounts)
        flows[0] += gain
        rows[0] = amounts
        np.multiply(flows, hours, rows[1])
        share, sides = self._rates.implicit(method.DIAGONAL * hours)
        clearing, half_share = method.DIAGONAL * hours * share, share * 0.5
        at_most = clearing * self._vmax
        product = at_most * self._half_amount
        offset = self._half_amount - at_most
        if infusion:
            offset += clearing * infusion
        offset *= 0.5
        factors = [(kept, half_share * (1 - kept), gained) for kept, gained in sides]
        for (weights, earlier, start, central, others), drift in zip(stages, drifts, strict=True):
            weights.dot(earlier, start)
            np.multiply(central, half_share, half)
            half += offset
            for other, (_, returned, _) in zip(others, factors, strict=True):
                half += np.multiply(other, returned, work)
            if drift is not None:
                half += np.multiply(at_most, 0.5 - 0.5 * drift, work)
            _root(half, product if drift is None else np.multiply(product, drift, work), central)
            central += half
            central -= self._half_amount
            for other, (kept, _, gained) in zip(others, factors, strict=True):
                other *= kept
                other += np.multiply(central, gained, work)
        error = np.matmul(method.ERROR, rows[:, 0], work)
        for side, part in enumerate(made_good, 1):
            error += part * (method.ERROR @ rows[:, side])
        return Step(rows[-1], error, method.CURVE, rows[:, 0])

    def _shared_step(
        self, amounts: Array, gain: Array, infusion: float, hours: float, made_good: list[Any]
    ) -> Step:
        """The same sums where all draws have one M. Everything but the roots is then linear in a few terms,
        with weights that are worked out once, which takes half of the time."""
        (terms, stages), ends, size = self._terms, self._ends, len(amounts)
        clearing, to_halves, to_ends, to_errors, curve = _shared_weights(self._rates, hours)
        to_error = np.dot([1.0, *made_good], to_errors) if made_good else to_errors[0]
        terms[:size], terms[size + 2], terms[size + 3] = amounts, infusion, gain
        product = clearing * self._capacity
        for weights, (earlier, root) in zip(to_halves, stages, strict=True):
            _root(weights.dot(earlier, root), product, root)
        for weights, end in zip((*to_ends, to_error), ends, strict=True):  # as one, BLAS might start threads
            weights.dot(terms, end)
        return Step(ends[:size], ends[size], curve, terms)

    @cached_property
    def _stages(self) -> tuple[Array, list[tuple[Any, ...]]]:
        """Room for y, h f(y) and each stage's amounts, and the views of it that each stage works on."""
        rows = np.empty((method.STAGES + 2, *self._ends[1:].shape))
        flat = rows.reshape(len(rows), -1)
        return rows, [
            (weights, flat[:row], flat[row], rows[row, 0], list(rows[row, 1:]))
            for row, weights in enumerate(method.FROM_STAGES, 2)
        ]

    @cached_property
    def _terms(self) -> tuple[Array, list[tuple[Array, Array]]]:
        """The same for the terms of `_shared_weights`."""
        size, draws = self._ends[1:].shape
        terms = np.empty((size + 4 + method.STAGES, draws))
        terms[size], terms[size + 1] = self._half_amount, self._vmax
        return terms, [(terms[:row], terms[row]) for row in range(size + 4, len(terms))]


def _root(half: Array, product: Any, out: Array) -> None:
    np.square(half, out)
    out += product
    np.sqrt(out, out)


@lru_cache(maxsize=2048)
def _shared_weights(rates: Rates, hours: float) -> tuple[float, list[Array], list[Array], Array, Array]:
    """g, and weights for each stage's H, for the last amounts, for their errors, and for the curve.

    They are on these terms: the amounts, K, Vmax, the infusion, the first gain, and each stage's root.
    """
    size = 1 + len(rates.back)
    terms = np.eye(size + 4 + method.STAGES)
    half_amount, vmax, infusion, gain = terms[size : size + 4]
    share, sides = rates.implicit(method.DIAGONAL * hours)
    kept, spread = np.array([(0.0, 1.0), *sides]).T[:, :, None]
    clearing, returned = method.DIAGONAL * hours * share, (1 - kept[:, 0]) * (share / 2)
    offset = (half_amount + clearing * (infusion - vmax)) / 2
    stages = np.empty((method.STAGES + 2, size, len(terms)))
    flat = stages.reshape(len(stages), -1)
    stages[0], stages[1] = terms[:size], hours * rates.flows(terms[:size])
    stages[1, 0] += hours * gain
    to_halves = []
    for row, weights in enumerate(method.FROM_STAGES, 2):
        own_root = size + 2 + row
        start = weights.dot(flat[:row]).reshape(size, -1)
        half = returned.dot(start) + offset
        stages[row] = kept * start + spread * (half + terms[own_root] - half_amount)
        to_halves.append(half[:own_root])
    errors = method.ERROR.dot(flat).reshape(size, -1)
    return clearing, to_halves, list(stages[-1]), errors, method.CURVE.dot(stages[:, 0])

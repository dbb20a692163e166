"""Adaptive step size control, from the embedded error estimate of the Runge-Kutta method.

All draws take the same steps. So a step is a few operations on whole arrays, and the result is a smooth
function of the parameters, which can be differenced. The steps hold the root mean square of the draws'
errors to a tolerance. That bounds what reaches a probability or a quantile, yet one far draw cannot rule it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

from bayespk_xl.kinetics.inputs import Array
from bayespk_xl.kinetics.saturable.runge_kutta import ORDER
from bayespk_xl.kinetics.saturable.steps import Step, Stepper

_TOLERANCE = 6e-5
"""For the relative error of a step of order 4. The step that is taken is of order 5."""
_TOLERANCE_FOR_ONE = 8e-6
"""One draw's estimate of its error can be small by chance. This grows with the root of their number."""
_TRACE = 3e-4
"""In doses. Below this amount, errors count as they are and not relative to it."""
_CAREFUL_STEPS, _LEAST_SHARE = 120, 0.02
"""After so many steps between two events, each takes this share of the time so far, whatever its error. That
is short for ordinary draws, and absurd ones cannot stall the integrator."""
NEAR_HOURS = 48.0
"""This soon before a wanted time, every error counts in full."""
_LEAST_LASTING = 0.01
"""The share of an error that always counts, as later doses may slow elimination."""
_FIRST_HOURS = 0.5
_LENGTHS_PER_DOUBLING = 6
"""Steps come in standard lengths, whose weights can be used again."""


class StepSizeController:
    """After an event, it starts with the length that suited the last one of that kind."""

    def __init__(self, dose: float, tolerance_factor: float) -> None:
        """`dose` is the largest, and sets the scale of errors."""
        self._dose, self._slack = dose, tolerance_factor
        self._hours = _FIRST_HOURS
        self._after: dict[str, float] = {}
        self._event: str | None = None

    def restart(self, event: str, time_constant: float = math.inf) -> None:
        """`time_constant` is that of a transient which the event starts."""
        self._event, self._hours = event, self._after.get(event, min(_FIRST_HOURS, time_constant))

    def steps(
        self,
        stepper: Stepper,
        amounts: Array,
        infusion: float,
        start: Any,
        end: Any,
        unseen: float = -math.inf,
    ) -> Iterator[tuple[Any, Any, Step]]:
        """Each with its start and end. They move `amounts` in place.

        Nothing is wanted for `unseen` hours after the end. So drug that is in the wrong compartment for a
        while hardly counts as an error, and an error that will be eliminated counts for less.

        Where the times differ between draws, each step covers the same share of every draw's.
        """
        span = end - start
        left = float(span.mean() if isinstance(span, np.ndarray) else span)
        if left <= 0:
            return
        own = span / left if isinstance(span, np.ndarray) else 1.0
        whole, ideal_before, lasting = left, math.inf, None
        if unseen > NEAR_HOURS:  # at twice the amount now, to allow for the dose
            lasting = np.exp(-unseen / stepper.memory_hours(2 * amounts[0])) + _LEAST_LASTING
        for attempts in count():
            least = _LEAST_SHARE * (whole - left + 0.05) if attempts > _CAREFUL_STEPS else 0.0
            wanted = max(self._hours, least)
            hours = 2 ** (round(math.log2(wanted) * _LENGTHS_PER_DOUBLING) / _LENGTHS_PER_DOUBLING)
            if left < 2.2 * hours:
                hours = left if left < 1.1 * hours else left / 2
            step = stepper.step(amounts, infusion, start, hours * own, unseen + left - hours)
            if lasting is not None:
                np.multiply(step.error, lasting, step.error)
            error_ratio = self._error_ratio(amounts[0], step)
            ideal = 0.9 * hours * (error_ratio + 1e-4) ** (-1 / ORDER)
            if error_ratio > 2 and wanted > least:
                self._hours, ideal_before = max(ideal, hours / 5), math.inf
                continue
            if hours < wanted / 2 and error_ratio < 0.01:  # a sliver between two events says nothing
                ideal = max(ideal, wanted)
            left -= hours
            later = start + hours * own if left else end
            yield start, later, step
            step.move(amounts)
            if self._event:
                self._after[self._event], self._event = ideal, None
            # As a transient dies away the ideal length grows, and it will have grown again.
            self._hours = ideal * min(max(ideal / ideal_before, 1), 1.5)
            start, ideal_before = later, ideal
            if not left:
                return

    def _error_ratio(self, central: Array, step: Step) -> float:
        """The relative errors' root mean square, over the tolerance. A draw with no value has no say."""
        errors = np.abs(step.amounts[0])
        errors += central
        np.minimum(errors, 4 * self._dose, out=errors)  # where many doses pile up, so do errors
        errors += 2 * _TRACE * self._dose
        np.divide(step.error, errors, errors)
        total = float(np.add.reduce(np.square(errors, errors)))  # a long dot product would start threads
        if not math.isfinite(total):
            errors = errors[np.isfinite(errors)]
            total = min(float(errors.sum()), 1e300)
        draws = max(len(errors), 1)
        tolerance = self._slack * min(_TOLERANCE_FOR_ONE * math.sqrt(draws), _TOLERANCE)
        return 2 * math.sqrt(total / draws) / tolerance

"""Doses that can be measured out, or made up of whole tablets."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

_ROUND_STEPS = (0.1, 0.5, 1, 5, 10, 50, 100)
_UNITS_PER_MG = 10_000


def measurable_steps(dose: float, least: float, precision: float) -> list[float]:
    """The least step, and its round multiples that are at most a share of the dose. The largest is first.

    >>> measurable_steps(246, 1, 0.1), measurable_steps(812, 10, 0.1), measurable_steps(3000, 250, 0.1)
    ([10, 5, 1], [50, 10], [250])
    """
    steps = (step for step in reversed(_ROUND_STEPS) if abs(math.remainder(step / least, 1)) < 1e-9)
    return [*(step for step in steps if least < step <= precision * dose), least]


def tablets(dose: float, strengths: Sequence[float]) -> dict[float, int]:
    """The fewest whole tablets that make up a dose, by strength, the largest first. Nothing, if none do.

    >>> tablets(6.5, (0.5, 1, 5)), tablets(1.25, (0.75, 1, 4))
    ({5.0: 1, 1.0: 1, 0.5: 1}, {})
    """
    units = tuple(round(each * _UNITS_PER_MG) for each in strengths)
    step, amount = math.gcd(*units), round(dose * _UNITS_PER_MG)
    if amount % step or amount > 2_000 * step:
        return {}
    fewest = _fewest(amount // step, tuple(each // step for each in units))
    return {
        size * step / _UNITS_PER_MG: count for size, count in sorted(Counter(fewest).items(), reverse=True)
    }


@lru_cache(maxsize=1024)
def _fewest(amount: int, sizes: tuple[int, ...]) -> tuple[int, ...]:
    best: dict[int, tuple[int, ...]] = {0: ()}
    for total in range(1, amount + 1):
        if ways := [(*best[total - size], size) for size in sizes if total - size in best]:
            best[total] = min(ways, key=len)
    return best.get(amount, ())

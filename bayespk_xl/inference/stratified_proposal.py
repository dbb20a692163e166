"""A proposal with a lattice for each stratum of a posterior, such as each component of a mixture prior.

The strata's shares rₖ(x) sum to 1 everywhere, so p = Σ rₖ p. The nₖ points of stratum k integrate rₖ p alone,
with the weights rₖ p / (nₖ qₖ). So each qₖ can be narrow or wide as its stratum is, and its density is needed
only at its own points. This is multiple importance sampling (Veach and Guibas 1995).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.proposal import Proposal

Strata = Callable[[Array], Array]
"""From (effects, points) to the shares, as (strata, points)."""


class StratifiedProposal(Proposal):
    def __init__(self, parts: Sequence[Proposal], strata: Strata) -> None:
        self._parts, self._strata = parts, strata
        self.sizes = [size for part in parts for size in part.sizes]

    def enlarged(self, factor: int) -> Proposal:
        return StratifiedProposal([part.enlarged(factor) for part in self._parts], self._strata)

    def draw(self) -> tuple[Array, Array]:
        points, logs = zip(*(part.draw() for part in self._parts), strict=True)
        shares = [self._strata(own)[place] for place, own in enumerate(points)]
        return np.hstack(points), np.concatenate(logs) - np.log(np.concatenate(shares) + 1e-300)

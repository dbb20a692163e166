"""Follows the amounts through many equal cycles of doses, while solving only a few of them.

One cycle takes the amounts y to P(y). Around the amounts now,

    P(y + δ) = P(y) + J δ + a s² + b s³ + c s⁴

where s is the share of the way that δ has gone to the end of the linear part's path. J comes from
differences, and the rest from three points on the straight line to that end. Two points on the path itself
show what its bend adds. This cheap map is iterated for as long as that, and its last term, hardly matter.
It is an envelope-following method (Petzold, SIAM J Numer Anal 1981;18:455), and needs no steady state.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bayespk_xl.kinetics.inputs import Array

_TOLERANCE = 2e-4
"""For the relative change that the last term and the bend make, as a root mean square over the draws."""
_TRACE = 1e-3
"""In doses. Below this, errors count as they are."""
_DIFFERENCE = 1e-5
_AS_GOOD_AS_LINEAR = 1e-3
"""A relative change of the amounts."""
_SHARES = np.array([0.3, 0.7, 1.0])
_FULL = np.linalg.inv(_SHARES[:, None] ** [2, 3, 4])
_WITHOUT_LAST = np.insert(np.linalg.inv(_SHARES[::2, None] ** [2, 3]), 1, 0.0, axis=1)
_LONGEST_CYCLE = 8
"""In legs."""
FEWEST_CYCLES = 5


class Run(NamedTuple):
    """Equal cycles, one after another."""

    legs: int
    """In each."""
    cycles: int


def equal_cycles(patterns: Sequence[Hashable]) -> dict[int, Run]:
    """The runs among some legs, by the place at which each starts.

    >>> equal_cycles("xababababababa")
    {1: Run(legs=2, cycles=6)}
    """
    runs, first = {}, 0
    while first + FEWEST_CYCLES <= len(patterns):
        for legs in range(1, _LONGEST_CYCLE + 1):
            end = first + legs
            while end < len(patterns) and patterns[end] == patterns[end - legs]:
                end += 1
            if (cycles := (end - first) // legs) >= FEWEST_CYCLES:
                runs[first] = Run(legs, cycles)
                first += legs * cycles
                break
        else:
            first += 1
    return runs


def envelope(
    cycle: Callable[[Array], Array],
    amounts: Array,
    most: int,
    dose: float,
    has_gut: bool,
    tolerance_factor: float,
) -> Array:
    """The amounts after each of one to `most` cycles, as (cycles, compartments, draws).

    `cycle` is P, for several copies of the amounts, as (copies, compartments, draws). Any gut has settled.
    """
    size = len(amounts) - has_gut
    scale = amounts[:size].sum(axis=0) + _TRACE * dose
    difference = _DIFFERENCE * (scale + 0.1 * dose)
    moved = np.eye(size + 1, len(amounts), -1)[:, :, None] * difference
    after = cycle(amounts + moved)
    change, jacobian = after[0] - amounts, (after[1:] - after[0]) / difference

    def linear(offset: Array) -> Array:
        return (offset[..., :size, None, :] * jacobian).sum(axis=-3)

    path = [change]
    for _ in range(most - 1):
        path.append(change + linear(path[-1]))
    if _root_mean_square(np.abs(path[-1]).sum(axis=0) / scale) < _AS_GOOD_AS_LINEAR:
        return np.maximum(amounts + path, 0.0)

    way = path[-1] / np.fmax(-path[-1][:size] / (amounts[:size] + 1e-300), 1.0).max(axis=0)
    checked = [0, round(most**0.5)]
    on_path = np.maximum([path[place] for place in checked], -amounts)
    probes = np.vstack([np.append(0.0, _SHARES)[:, None, None] * way, on_path])
    after = cycle(np.maximum(amounts + probes, 0.0))
    on_line, off_line = np.split(after[1:] - after[0] - linear(probes[1:]), [len(_SHARES)])
    terms = np.zeros((3, 2, *amounts.shape))
    terms[:, 0], terms[:2, 1] = (np.einsum("ij,jcn->icn", each, on_line) for each in (_FULL, _WITHOUT_LAST))
    along = way / ((way * way).sum(axis=0) + (_DIFFERENCE * scale) ** 2)

    def curved(offsets: Array, terms: Array) -> Array:
        share = (offsets * along).sum(axis=1, keepdims=True).clip(-0.5, 1.5)
        return (terms[0] + share * (terms[1] + share * terms[2])) * share * share

    early, later = off_line - curved(on_path, terms[:, :1])
    offsets, path = np.array([change, change]), [change]
    places = np.arange(most - 1)
    shares = np.interp(places, checked, [1, 0]), np.interp(places, [*checked, most - 1], [0, 1, 0])
    for of_early, of_later in zip(*shares, strict=True):
        offsets = change + linear(offsets) + curved(offsets, terms)
        offsets[0] += of_early * early + of_later * later
        held = np.abs(amounts[:size] + offsets[0, :size]) + _TRACE * dose
        error = _root_mean_square((np.abs(offsets[0] - offsets[1])[:size] / held).max(axis=0))
        if error > tolerance_factor * _TOLERANCE:
            break
        path.append(offsets[0])
    return np.maximum(amounts + path, 0.0)


def _root_mean_square(values: Array) -> float:
    """A draw with no value has no say."""
    return float(np.sqrt(np.square(values).sum(where=np.isfinite(values)) / len(values)))

"""The search for the maximum a posteriori (MAP) estimate, and for other modes.

The effects are standardised, so that their prior is near N(0, I). Starts are chosen from a scan of the prior.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bayespk_xl.inference import lattice
from bayespk_xl.inference.lattice import Array
from bayespk_xl.inference.newton import LogDensity, Mode, local_modes
from bayespk_xl.inference.polynomial_surrogate import design_points, surrogate_search

_LINE_SCAN = np.linspace(-1.8, 1.8, 361)


def single_start_search(log_density: LogDensity, effects: int) -> Mode | None:
    """The MAP over a few effects, or None if it is on a kink or the scan hints at another mode."""
    scan = _scan(effects, 128, 1.3)
    values = log_density(_scan_and_design(effects))
    scanned, on_design = values[: scan.shape[1]], values[scan.shape[1] :]
    best = scanned.argmax()
    if scanned.item(best) < scanned.item(0) + 2:
        mode = surrogate_search(log_density, scan[:, 0], on_design)
    else:
        mode = surrogate_search(
            log_density, scan[:, best], log_density(scan[:, [best]] + design_points(effects))
        )
    if mode is None or not mode.smooth:
        return None
    explained = mode.squared_distance(scan[:, best]) < 6 + 4 * (mode.log_density - scanned.item(best))
    return mode if explained else None


def best_start(log_density: LogDensity, effects: int) -> Array:
    """The highest point of a scan of the prior."""
    scan = _scan(effects, 512, 1.3)
    return scan[:, log_density(scan).argmax()]


def multistart_search(
    log_density: LogDensity,
    effects: int,
    nonsmooth: Sequence[int] = (),
    approximate: LogDensity | None = None,
) -> list[Mode]:
    """The distinct modes uphill from well-separated starts, highest first.

    Along a `nonsmooth` effect, such as a lag, kinks can part modes that lie close together. The scan for
    starts takes an `approximate` density, if there is one.
    """
    scan = _scan(effects, 512, 1.8)
    values = (approximate or log_density)(scan)
    starts = [scan[:, 0]]
    for _ in range(10 if effects <= 6 else 3 if effects <= 16 else 1):
        best = scan[:, values.argmax()]
        starts.append(best)
        values[((scan - best[:, None]) ** 2).sum(axis=0) < 1.3 * effects] = -math.inf
        if values.max() == -math.inf:
            break
    modes = local_modes(log_density, starts)
    if modes and nonsmooth:
        starts = [mode.point for mode in modes]
        for axis in nonsmooth:
            line = modes[0].point[:, None] + np.eye(effects)[:, [axis]] * _LINE_SCAN
            starts += [*line.T[::40], line[:, log_density(line).argmax()]]
        modes = local_modes(log_density, starts, radius=0.1)
    return modes


@lru_cache(maxsize=16)
def _scan(effects: int, size: int, width: float) -> Array:
    """Lattice points over the prior, starting with its centre."""
    scan = lattice.points(size, effects) * width * min(1.0, math.sqrt(6 / effects))
    scan[:, 0] = 0
    return scan


@lru_cache(maxsize=8)
def _scan_and_design(effects: int) -> Array:
    """Both in one call of the density."""
    return np.hstack([_scan(effects, 128, 1.3), design_points(effects)])

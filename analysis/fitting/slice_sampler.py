"""Slice sampling on the unit cube, a coordinate at a time (Neal 2003).

The first interval is the whole range, so nothing needs tuning and a chain can cross to a far-off mode.

The points that a chain would try in turn, if each were refused, depend on no density. So several are tried at
once, and the first that lies in the slice is taken. That is the same chain as one that tries them one by one.
"""

from typing import Any

import numpy as np

from analysis.engine.compile import Function, placeholder
from neig_common.arrays import Floats

# (points, context, out): writes the log density of each row of `points`.
log_densities: Function = placeholder("log_densities")
_NARROWEST = 1e-14  # on the edge of a jump, the interval can shrink onto the current point


def sample_chains(
    points: Floats, n_tries: int, context: Any, rng: np.random.Generator, samples: Floats, densities: Floats
) -> None:
    """Run a chain from each row of `points`, with `n_tries` points at once for each.

    Fills `samples`, of shape (chain, sample, coordinate), and their log `densities`. One sample is an update of
    every coordinate.
    """
    n_chains, n_coordinates = points.shape
    tries = np.empty((n_chains * n_tries, n_coordinates), np.float64)
    found = np.empty(len(tries), np.float64)
    density = np.empty(n_chains, np.float64)
    level = np.empty(n_chains, np.float64)  # NaN once the chain has its new point
    ends = np.empty((n_chains, 2), np.float64)
    log_densities(points, context, density)
    for i in range(samples.shape[1]):
        for j in range(n_coordinates):
            for chain in range(n_chains):
                level[chain] = max(density[chain], -1e300) - rng.standard_exponential()
                ends[chain, 0] = 0.0
                ends[chain, 1] = 1.0
            n_moving = n_chains
            while n_moving:
                for row in range(len(tries)):
                    chain = row // n_tries
                    if not np.isnan(level[chain]):
                        _shrink(points[chain], j, ends[chain], rng.random(), tries[row])
                log_densities(tries, context, found)
                for row in range(len(tries)):
                    chain = row // n_tries
                    is_back = tries[row, j] == points[chain, j]
                    if not np.isnan(level[chain]) and (found[row] > level[chain] or is_back):
                        points[chain, j] = tries[row, j]
                        density[chain] = found[row]
                        level[chain] = np.nan
                        n_moving -= 1
            for chain in range(n_chains):
                samples[chain, i, j] = points[chain, j]
                densities[chain, i] = density[chain]


def _shrink(point: Floats, j: int, ends: Floats, uniform: float, out: Floats) -> None:
    """Write the next point to try along coordinate j, and narrow the interval as if it were refused."""
    for k in range(len(point)):
        out[k] = point[k]
    if ends[1] - ends[0] > _NARROWEST:
        out[j] = ends[0] + (ends[1] - ends[0]) * uniform
        ends[0 if out[j] < point[j] else 1] = out[j]

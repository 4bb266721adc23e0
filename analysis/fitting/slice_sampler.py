"""Slice sampling on the unit cube, a coordinate at a time (Neal 2003).

The first interval is the whole range, so nothing needs tuning and a chain can cross to a far-off mode.

The points that a chain would try in turn, if each were rejected, depend on no density. So several are tried at
once, and the first that lies in the slice is taken. That is the same chain as one that tries them one by one.
"""

from typing import Any

import numpy as np

from analysis.engine.compile import Function, placeholder
from neig_common.arrays import Floats

# The target, bound when the sampler is compiled. It takes (points, context, out), and writes into `out` the log
# density of each row of `points`.
log_densities: Function = placeholder("log_densities")
_MIN_WIDTH = 1e-14  # of an interval. On the edge of a jump, it can shrink onto the current point.
_MIN_LOG_DENSITY = -1e300  # stands for −∞, so that a slice has a finite level
_LOW, _HIGH = range(2)  # the ends of an interval


def sample_chains(
    points: Floats,
    n_tries: int,
    context: Any,
    rng: np.random.Generator,
    samples: Floats,
    sample_log_densities: Floats,
) -> None:
    """Run several chains side by side. One sample is an update of every coordinate.

    Parameters
    ----------
    points
        Shape (chain, coordinate): where the chains start. It is overwritten as they move.
    n_tries
        How many points each chain tries at once.
    context
        Passed on to `log_densities`.
    rng
        The source of random numbers.
    samples
        Shape (chain, sample, coordinate). It is filled with the samples.
    sample_log_densities
        Shape (chain, sample). It is filled with the samples' log densities.
    """
    n_chains, n_coordinates = points.shape
    tries = np.empty((n_chains * n_tries, n_coordinates), np.float64)
    try_log_densities = np.empty(len(tries), np.float64)
    current_log_densities = np.empty(n_chains, np.float64)
    # The log height of each chain's slice; NaN once the chain has its new point.
    levels = np.empty(n_chains, np.float64)
    intervals = np.empty((n_chains, 2), np.float64)
    log_densities(points, context, current_log_densities)
    for sample in range(samples.shape[1]):
        for j in range(n_coordinates):
            for chain in range(n_chains):
                log_density = max(current_log_densities[chain], _MIN_LOG_DENSITY)
                levels[chain] = log_density - rng.standard_exponential()
                intervals[chain, _LOW] = 0.0
                intervals[chain, _HIGH] = 1.0
            n_moving = n_chains
            while n_moving:
                for row in range(len(tries)):
                    chain = row // n_tries
                    if not np.isnan(levels[chain]):
                        _propose_and_shrink(points[chain], j, intervals[chain], rng.random(), tries[row])
                log_densities(tries, context, try_log_densities)
                for row in range(len(tries)):
                    chain = row // n_tries
                    is_in_slice = try_log_densities[row] > levels[chain]
                    is_current_point = tries[row, j] == points[chain, j]
                    if not np.isnan(levels[chain]) and (is_in_slice or is_current_point):
                        points[chain, j] = tries[row, j]
                        current_log_densities[chain] = try_log_densities[row]
                        levels[chain] = np.nan
                        n_moving -= 1
            for chain in range(n_chains):
                samples[chain, sample, j] = points[chain, j]
                sample_log_densities[chain, sample] = current_log_densities[chain]


def _propose_and_shrink(point: Floats, j: int, interval: Floats, uniform: float, out: Floats) -> None:
    """Write the next point to try along coordinate j, and narrow the interval as if that point were rejected."""
    for k in range(len(point)):
        out[k] = point[k]
    width = interval[_HIGH] - interval[_LOW]
    if width > _MIN_WIDTH:
        out[j] = interval[_LOW] + width * uniform
        interval[_LOW if out[j] < point[j] else _HIGH] = out[j]

"""Propose several points near a given one, by preconditioned Crank–Nicolson steps (Cotter et al. 2013).

The steps leave a standard multivariate t density as it is. One step leads from the current point to a *hub*, and one
from the hub to each new point. So the current point is no more special than the new ones, and a sampler may choose
among them all by weight.
"""

import math
from functools import cache

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from neig_common.arrays import Floats

_DEGREES_OF_FREEDOM = 3.0  # of the t density. With more, a chain sticks in a tail.


def surround(current: Floats, steps: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Draw candidates near each row of `current`. The first candidate is that row itself.

    Parameters
    ----------
    current
        Shape (row, coordinate).
    steps
        Shape (row, candidate): the size of the step between each candidate and the hub. Near 0 they almost coincide.
        A step of 1 or more is a fresh draw, which has no tie to the hub.
    rng
        The source of random numbers.

    Returns
    -------
    candidates
        Shape (row, candidate, coordinate).
    log_densities
        Shape (row, candidate): their log densities under the standard t, up to a constant.
    """
    n_rows, n_coordinates = current.shape
    candidates = rng.standard_normal((*steps.shape, n_coordinates))
    # A t is a normal with a random scale. The hub's is drawn given the current point, if that is tied to it.
    scales = np.sqrt(_DEGREES_OF_FREEDOM / rng.chisquare(_DEGREES_OF_FREEDOM, steps.shape))
    chi_squares = rng.chisquare(_DEGREES_OF_FREEDOM + n_coordinates, n_rows)
    scales_given_current = np.sqrt((_DEGREES_OF_FREEDOM + np.vecdot(current, current)) / chi_squares)
    np.copyto(scales[:, 0], scales_given_current, where=steps[:, 0] < 1)
    log_densities = np.empty(steps.shape)
    _kernel()(current, steps, scales, candidates, log_densities)
    return candidates, log_densities


@cache
def _kernel() -> Function:
    return compile_kernel(_write_candidates, {})


@never_allocates
def _write_candidates(
    current: Floats, steps: Floats, scales: Floats, candidates: Floats, log_densities: Floats
) -> None:
    """Turn `candidates` from standard normal draws into the results of `surround`, and fill `log_densities`."""
    n_rows, n_candidates, n_coordinates = candidates.shape
    for row in range(n_rows):
        hub = candidates[row, 0]  # borrows the first candidate's place, until the others are drawn
        _take_step(current[row], min(steps[row, 0], 1.0), scales[row, 0], hub)
        for candidate in range(1, n_candidates):
            if steps[row, candidate] < 1:
                _take_step(hub, steps[row, candidate], scales[row, 0], candidates[row, candidate])
            else:
                _take_step(hub, 1.0, scales[row, candidate], candidates[row, candidate])
        for j in range(n_coordinates):
            candidates[row, 0, j] = current[row, j]
        exponent = -(_DEGREES_OF_FREEDOM + n_coordinates) / 2
        for candidate in range(n_candidates):
            squared_length = _squared_length(candidates[row, candidate])
            log_densities[row, candidate] = exponent * math.log(_DEGREES_OF_FREEDOM + squared_length)


def _take_step(start: Floats, step: float, scale: float, noise: Floats) -> None:
    """Replace the standard normal `noise` by the point that a step from `start` reaches."""
    persistence = math.sqrt(1 - step * step)
    for j in range(len(start)):
        noise[j] = persistence * start[j] + step * scale * noise[j]


def _squared_length(point: Floats) -> float:
    total = 0.0
    for j in range(len(point)):
        total += point[j] * point[j]
    return total

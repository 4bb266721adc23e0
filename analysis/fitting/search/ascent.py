"""A race of quasi-Newton ascents (BFGS; Nocedal and Wright 2006, chapter 6), for smooth likelihoods.

Many climbers set out at once, each up its own slope, and the lowest are dropped as they go. Slopes are finite
differences. Unlike a population, which is drawn to the broadest maximum, a climber stays with a narrow one.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.response import BLOCK
from analysis.fitting.search.landscape import LOWEST, Landscape, Peaks
from neig_common.arrays import Bools, Floats, Ints

_FIRST_VARIANTS = 8  # settings of the cheap coordinates, from which each climber takes the best to start with
_MAX_STEPS = 150
_HALF_LIFE = 16  # steps after which half of the climbers have been dropped
_FINALISTS = 8  # who are never dropped
_NUDGE = 1e-7  # along a coordinate, for its slope
_FIRST_STEP = 0.05
_LONGEST_STEP = 0.15
_GROWTH, _SHRINKAGE = 2.5, 0.3  # of a climber's reach, after a step that gains and one that does not
# A climber has arrived who, for _PATIENCE steps in a row, expects to gain less than this share of the tolerance.
_PATIENCE = 3
_ARRIVED = 0.05


class _Climbers(NamedTuple):
    """Arrays with a row per climber."""

    points: Floats
    heights: Floats
    slopes: Floats
    inverse_curvatures: Floats
    reaches: Floats  # the longest step that each may take along any coordinate
    idle_steps: Ints
    targets: Floats  # the point that each tries next


def climb(landscape: Landscape, starts: Floats, tolerance: float, rng: np.random.Generator) -> Peaks:
    """A peak for each climber who was not dropped. They begin at `starts`, of shape (climber, coordinate).

    `tolerance` is how many nats short of their peak a climber may stop.
    """
    n, d = starts.shape
    variants = np.where(landscape.is_cheap, starts[rng.integers(n, size=(_FIRST_VARIANTS, n))], starts)
    points = variants[landscape.heights(variants).argmax(axis=0), np.arange(n)]
    climbers = _Climbers(
        points,
        heights=np.full(n, 2 * LOWEST),
        slopes=np.zeros((n, d)),
        inverse_curvatures=np.zeros((n, d, d)),
        reaches=np.full(n, _FIRST_STEP),
        idle_steps=np.zeros(n, np.int64),
        targets=points.copy(),
    )
    nudges = _NUDGE * np.eye(d + 1, d, -1)[:, None]  # none, and then one along each coordinate
    racing = np.arange(n)
    scratch = np.empty((3, d))
    for step in range(_MAX_STEPS):
        found = landscape.heights(climbers.targets[racing] + nudges)
        _kernel()(tuple(climbers), racing, found, _ARRIVED * tolerance, scratch)
        racing = racing[climbers.idle_steps[racing] < _PATIENCE]
        racing = racing[np.argsort(-climbers.heights[racing], kind="stable")[: _n_kept(n, step)]]
        if not len(racing):
            break
    is_peak: Bools = climbers.idle_steps >= _PATIENCE
    is_peak[racing] = True
    return Peaks(climbers.points[is_peak], climbers.heights[is_peak])


def _n_kept(n_starts: int, step: int) -> int:
    """Whole blocks of lanes, or else the finalists."""
    return max(_FINALISTS, BLOCK * round(n_starts / (1 + (step / _HALF_LIFE) ** 2) / BLOCK))


@cache
def _kernel() -> Function:
    return compile_kernel(_advance, {})


@never_allocates
def _advance(
    arrays: tuple[np.ndarray, ...], racing: Ints, found: Floats, least: float, scratch: Floats
) -> None:
    """Learn from what was `found` at and beside each racing climber's target, move if it is higher, and aim anew."""
    climbers = _Climbers(*arrays)
    step, change = scratch[0], scratch[1]
    for row in range(len(racing)):
        i = racing[row]
        point, slope, target = climbers.points[i], climbers.slopes[i], climbers.targets[i]
        gain = found[0, row] - climbers.heights[i]
        length = 0.0
        for j in range(len(point)):
            new_slope = (found[1 + j, row] - found[0, row]) * (1 / _NUDGE)
            step[j] = target[j] - point[j]
            change[j] = slope[j] - new_slope
            length = max(length, abs(step[j]))
            if gain > 0:
                point[j] = target[j]
                slope[j] = new_slope
        if gain > 0:
            climbers.heights[i] = found[0, row]
            climbers.reaches[i] = min(max(climbers.reaches[i], _GROWTH * length), _LONGEST_STEP)
        else:
            climbers.reaches[i] = _SHRINKAGE * length
        _update_inverse(climbers.inverse_curvatures[i], step, slope, change, scratch[2])
        expected = _aim(point, slope, climbers.inverse_curvatures[i], climbers.reaches[i], target)
        climbers.idle_steps[i] = 0 if max(gain, expected) > least else climbers.idle_steps[i] + 1


def _update_inverse(inverse: Floats, step: Floats, slope: Floats, change: Floats, scratch: Floats) -> None:
    """The BFGS update, given the last `step` and the `change` by which the slope fell along it."""
    d = len(step)
    bend = _dot(step, change)
    if not inverse[0, 0] > 0:  # the first step, or a lost curvature: follow the slope
        scale = _FIRST_STEP / (np.sqrt(_dot(slope, slope)) + 1e-3)
        for j in range(d):
            for k in range(d):
                inverse[j, k] = scale if j == k else 0.0
    elif bend > 1e-14:
        for j in range(d):
            scratch[j] = _dot(inverse[j], change)
        factor = 1 + _dot(change, scratch) / bend
        for j in range(d):
            for k in range(d):
                correction = factor * step[j] * step[k] - step[j] * scratch[k] - scratch[j] * step[k]
                inverse[j, k] += correction * (1 / bend)
    else:  # the slope steepens, so a bolder step will pay
        for j in range(d):
            for k in range(d):
                inverse[j, k] *= _GROWTH


def _aim(point: Floats, slope: Floats, inverse: Floats, reach: float, target: Floats) -> float:
    """Write Newton's step from `point`, cut to `reach`, into `target`. Returns the gain that the slope promises."""
    length = 1e-300
    for j in range(len(point)):
        target[j] = _dot(inverse[j], slope)
        length = max(length, abs(target[j]))
    scale = min(1.0, reach / length)
    expected = scale * _dot(target, slope)
    for j in range(len(point)):
        target[j] = min(max(point[j] + scale * target[j], 0.0), 1.0)
    return expected


def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total

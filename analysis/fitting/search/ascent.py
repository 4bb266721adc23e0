"""A race of ascents, for smooth likelihoods.

Many climbers set out at once, each up their own slope, and the lowest are dropped as they go. Unlike a population,
which is drawn to the broadest maximum, a climber stays with a narrow one.
"""

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.search.climbers import Climbers
from analysis.fitting.search.landscape import Landscape, Peaks
from neig_common.arrays import Floats

_MAX_STEPS = 150
_HALF_LIFE = 20  # steps after which half of the climbers have been dropped
_FINALISTS = 8  # who are never dropped
# A climber has arrived whose progress, for _PATIENCE steps in a row, is under this share of the tolerance.
_PATIENCE = 3
_ARRIVED = 0.05


def climb(landscape: Landscape, starts: Floats, tolerance: float) -> Peaks:
    """A peak for each climber who was not dropped. They begin at `starts`, of shape (climber, coordinate).

    `tolerance` is how many nats short of their peak a climber may stop.
    """
    climbers = Climbers.at(starts, np.arange(starts.shape[1]))
    idle_steps = np.zeros(len(starts), np.int64)
    racing = np.arange(len(starts))
    for step in range(_MAX_STEPS):
        climbers.step(landscape, racing)
        idle_steps[racing] = (idle_steps[racing] + 1) * (climbers.progress[racing] < _ARRIVED * tolerance)
        racing = racing[idle_steps[racing] < _PATIENCE]
        racing = racing[np.argsort(-climbers.heights[racing], kind="stable")[: _n_kept(len(starts), step)]]
        if not len(racing):
            break
    is_peak = idle_steps >= _PATIENCE
    is_peak[racing] = True
    return Peaks(climbers.points[is_peak], climbers.heights[is_peak])


def _n_kept(n_starts: int, step: int) -> int:
    """Whole blocks of lanes, or else the finalists."""
    return max(_FINALISTS, BLOCK * round(n_starts / (1 + (step / _HALF_LIFE) ** 2) / BLOCK))

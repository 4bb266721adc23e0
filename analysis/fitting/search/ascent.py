"""A race of quasi-Newton ascents, for smooth likelihoods.

Many climbers set out at once, each from its own start, and the lowest are dropped as they go. Unlike the population
of an evolutionary search, which is drawn to the broadest maximum, a climber stays with a narrow one.
"""

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.search.climbers import Climbers
from analysis.fitting.search.landscape import Landscape, Peaks
from neig_common.arrays import Floats

_MAX_STEPS = 150
_HALF_LIFE = 20  # steps after which half of the climbers have been dropped
_N_FINALISTS = 8  # the highest of the climbers still moving, which are never dropped
# A climber has converged once its progress has been under this share of the tolerance for `_PATIENCE` steps in a row.
_MIN_PROGRESS = 0.05
_PATIENCE = 3


def climb(landscape: Landscape, starts: Floats, tolerance: float) -> Peaks:
    """Climb from each of `starts`, of shape (climber, coordinate), and return a peak for each that was not dropped.

    `tolerance` is how many nats short of its peak a climber may stop.
    """
    n_starts, n_coordinates = starts.shape
    climbers = Climbers.at(starts, np.arange(n_coordinates))
    n_stalled_steps = np.zeros(n_starts, np.int64)
    active = np.arange(n_starts)
    for step in range(_MAX_STEPS):
        climbers.step(landscape, active)
        has_stalled = climbers.progress[active] < _MIN_PROGRESS * tolerance
        n_stalled_steps[active] = np.where(has_stalled, n_stalled_steps[active] + 1, 0)
        active = active[n_stalled_steps[active] < _PATIENCE]
        best_first = np.argsort(-climbers.heights[active], kind="stable")
        active = active[best_first[: _n_kept(n_starts, step)]]
        if not len(active):
            break
    is_peak = n_stalled_steps >= _PATIENCE
    is_peak[active] = True
    return Peaks(climbers.points[is_peak], climbers.heights[is_peak])


def _n_kept(n_starts: int, step: int) -> int:
    """Return how many climbers go on after this step: whole blocks of vector lanes, or else the finalists."""
    n_survivors = n_starts / (1 + (step / _HALF_LIFE) ** 2)
    return max(_N_FINALISTS, BLOCK * round(n_survivors / BLOCK))

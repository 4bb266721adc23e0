"""Reaction times and misses, as curves."""

import numpy as np

from analysis.behaviour.episodes import NONE
from analysis.behaviour.points import Points, mean_points, time_quantiles
from analysis.data.trials import LATE, MISSED
from analysis.engine.playing_loop import Plays
from neig_common.arrays import Bools, Floats, Ints

# These curves follow learning: their x is the trial after a reversal, or else of the game. Each name of a curve of
# times comes with its quantile.
TIMES_OVER_LEARNING = {"times, 10%": 0.1, "times, median": 0.5, "times, 90%": 0.9}
MISSES = "misses"
# These curves have the `QUANTILES` as their x.
TIMES_BY_ACCURACY = ("time quantiles, best choice", "time quantiles, other choice")
QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


def time_curves(plays: Plays, levels: Floats, level_indices: Ints, is_best: Bools) -> list[Points]:
    """One participant's curves of reaction times, in seconds, and of the share of trials missed by being late.

    Parameters
    ----------
    plays
        The choices and times, with shape (play, trial). A person has one play.
    levels
        The x of each point of the adaptation or learning curve.
    level_indices
        Each trial's index into `levels`. One that is NONE, or past their end, has no place on that curve.
    is_best
        Whether each option is a best one, with shape (trial, option).
    """
    return [
        *_times_over_learning(plays.times, levels, level_indices),
        _misses_over_learning(plays.times, levels, level_indices),
        *_times_by_accuracy(plays, is_best),
    ]


def _times_over_learning(times: Floats, levels: Floats, level_indices: Ints) -> list[Points]:
    """A curve for each quantile in `TIMES_OVER_LEARNING`, over the levels that have any time."""
    shares = np.array(list(TIMES_OVER_LEARNING.values()))
    by_level = [time_quantiles(times[:, level_indices == index], shares) for index in range(len(levels))]
    quantiles = np.array([values for values, _ in by_level])  # (level, share)
    counts = np.array([count for _, count in by_level])
    has_times = counts > 0
    return [
        Points(name, levels[has_times], values[has_times], counts[has_times])
        for name, values in zip(TIMES_OVER_LEARNING, quantiles.T, strict=True)
    ]


def _misses_over_learning(times: Floats, levels: Floats, level_indices: Ints) -> Points:
    """At each level, the share of scored trials on which no answer came in time."""
    is_counted = (level_indices != NONE) & (level_indices < len(levels))
    late = (times[:, is_counted] == LATE).mean(axis=0)
    scored = (~np.isnan(times[:, is_counted])).mean(axis=0)
    return mean_points(MISSES, levels, level_indices[is_counted], late, scored)


def _times_by_accuracy(plays: Plays, is_best: Bools) -> list[Points]:
    """The `QUANTILES` of the times of best choices, and of other choices, on the trials that have a best option."""
    has_best = is_best.any(axis=1)
    chose_best = is_best[np.arange(len(is_best)), plays.choices] & (plays.choices != MISSED)
    curves = []
    for name, is_counted in zip(TIMES_BY_ACCURACY, (chose_best, ~chose_best), strict=True):
        values, count = time_quantiles(np.where(is_counted & has_best, plays.times, np.nan), QUANTILES)
        if count:
            curves.append(Points(name, QUANTILES, values, np.full(len(values), count)))
    return curves

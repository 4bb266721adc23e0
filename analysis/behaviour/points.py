"""One person's curve, as the mean or the quantiles of something at each level."""

from typing import NamedTuple

import numpy as np

from neig_common.arrays import Floats, Ints

_MIN_TIME = 1e-3  # seconds, so that a time of 0 has a logarithm


class Points(NamedTuple):
    """One curve of one participant, or of the model fitted to them. Its arrays have shape (point,).

    Attributes
    ----------
    curve
        The curve's name.
    x, y
        Each point's level, and its height.
    n_trials
        How many trials each point rests on, in one play.
    """

    curve: str
    x: Floats
    y: Floats
    n_trials: Floats


def mean_points(
    curve: str, levels: Floats, level_indices: Ints, sums: np.ndarray, counts: np.ndarray
) -> Points:
    """A curve whose height at each level is the total of `sums` there, over the total of `counts`.

    Parameters
    ----------
    curve
        The curve's name.
    levels
        The x of each possible point. Those with no count are left out.
    level_indices
        Each trial's index into `levels`.
    sums, counts
        What each trial adds to its level's numerator and denominator: say, whether it was correct and whether it
        was answered. Over several plays, these may be shares.
    """
    sum_by_level = np.bincount(level_indices, sums, len(levels)).astype(float)
    count_by_level = np.bincount(level_indices, counts, len(levels)).astype(float)
    has_trials = count_by_level > 0
    n_trials = count_by_level[has_trials]
    return Points(curve, levels[has_trials], sum_by_level[has_trials] / n_trials, n_trials)


def time_quantiles(times: Floats, shares: Floats) -> tuple[Floats, float]:
    """Quantiles of reaction times, averaged over plays.

    Each play has quantiles of its own, so that a model's are as biased by few trials as a person's. They are averaged
    as logarithms, since one long pause would swamp a mean.

    Parameters
    ----------
    times
        Seconds, with shape (play, trial). Any that is infinite or NaN is left out.
    shares
        Which quantiles to find, each from 0 to 1.

    Returns
    -------
    quantiles
        Seconds, one for each share; NaN if there is no time at all.
    n_times
        The mean number of finite times in a play.
    """
    counts = np.isfinite(times).sum(axis=1)
    if not counts.any():
        return np.full(len(shares), np.nan), 0.0
    ordered = np.sort(times[counts > 0], axis=1)  # infinity and NaN go last

    def log_times_at(ranks: Floats) -> Floats:
        times_at_ranks = np.take_along_axis(ordered, ranks.astype(int), axis=1)
        log_times: Floats = np.log(np.maximum(times_at_ranks, _MIN_TIME))
        return log_times

    # A quantile's rank, with shape (play, share), may fall between two times. It is then interpolated.
    ranks = (counts[counts > 0, None] - 1) * shares
    below = log_times_at(np.floor(ranks))
    above = log_times_at(np.ceil(ranks))
    log_quantiles = below + ranks % 1 * (above - below)
    return np.exp(log_quantiles.mean(axis=0)), float(counts.mean())

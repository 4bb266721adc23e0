"""One person's curve, as the mean or the quantiles of something at each level."""

from typing import NamedTuple

import numpy as np

from neig_common.arrays import Floats, Ints

_SHORTEST = 1e-3  # seconds, so that a time of 0 has a logarithm


class Points(NamedTuple):
    curve: str
    x: Floats
    y: Floats
    n_trials: Floats  # in one play


def mean_points(curve: str, levels: Floats, keys: Ints, sums: np.ndarray, counts: np.ndarray) -> Points:
    """Each entry adds its `sums` and `counts` to the level that its key names. Levels with no count are left out."""
    sum_at, count_at = (np.bincount(keys, weights, len(levels)).astype(float) for weights in (sums, counts))
    is_met = count_at > 0
    return Points(curve, levels[is_met], sum_at[is_met] / count_at[is_met], count_at[is_met])


def time_quantiles(times: Floats, shares: Floats) -> tuple[Floats, float]:
    """The quantiles of the finite `times`, of shape (play, trial), and how many such times a play has.

    Each play has quantiles of its own, so that a model's are as biased by few trials as a person's. They are averaged
    as logarithms, since one long pause would swamp a mean. With no time at all they are NaN.
    """
    counts = np.isfinite(times).sum(axis=1)
    if not counts.any():
        return np.full(len(shares), np.nan), 0.0
    ordered = np.sort(times[counts > 0], axis=1)  # infinity and NaN go last
    places = (counts[counts > 0, None] - 1) * shares
    below, above = (
        np.log(np.maximum(np.take_along_axis(ordered, nearest.astype(int), axis=1), _SHORTEST))
        for nearest in (np.floor(places), np.ceil(places))
    )
    return np.exp((below + places % 1 * (above - below)).mean(axis=0)), float(counts.mean())

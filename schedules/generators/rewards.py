"""Rewards that follow their distributions as closely as so few draws can, in an order that tells nothing."""

from collections.abc import Iterable, Iterator

import numpy as np

from neig_common.arrays import Floats, Ints
from neig_common.errors import NeigError
from schedules.generators.common import Z_LIMIT, Check, phase_title
from schedules.spec.distributions import RewardScale
from schedules.spec.phases import Phase
from schedules.spec.task import Task

_MAX_ATTEMPTS = 2_000  # at one distribution's rewards


def draw_rewards(task: Task, phase: Phase, lengths: Ints, rng: np.random.Generator) -> Floats:
    """Draw a phase's rewards, with shape (trial, rank), for episodes of these lengths.

    Each distribution is drawn again until its mean and its order meet the controls. A NeigError says if none does.
    """
    columns = []
    tolerance = np.inf if phase.name == "training" else task.controls.mean_tolerance
    for probabilities, mean in zip(phase.probabilities, phase.means, strict=True):
        for _ in range(_MAX_ATTEMPTS):
            rewards = stratified_rewards(task.rewards, probabilities, lengths, rng)
            if abs(rewards.mean() - mean) <= tolerance and order_signal(rewards, lengths) <= 1:
                break
        else:
            raise NeigError(
                f"controls.mean_tolerance: {phase.n_trials} {phase_title(phase)} trials cannot bring a mean "
                f"within {tolerance:g} of {mean:.2f}. Raise the tolerance or add trials."
            )
        columns.append(rewards)
    return np.column_stack(columns)


def stratified_rewards(
    scale: RewardScale, probabilities: Floats, lengths: Iterable[int], rng: np.random.Generator
) -> Floats:
    """Draw rewards from one distribution over the scale's grid, with shape (trial,).

    For each length n in turn, there is one reward from each of n equally likely strata, in a random order.
    """
    edges = np.cumsum(probabilities)
    quantiles = np.concatenate([(rng.permutation(n) + rng.random(n)) / n for n in lengths])
    return np.asarray(scale.grid[np.searchsorted(edges, quantiles * edges[-1], side="right")])


def check_rewards(task: Task, phase: Phase, rewards: Floats, lengths: Ints) -> Iterator[Check]:
    """Check the strata, means and order of a phase's rewards, which have shape (trial, rank).

    `lengths` holds the number of trials in each episode. A training's means are not checked.
    """
    cumulative = np.cumsum(phase.probabilities, axis=1)
    title = phase_title(phase)
    n_outside = 0
    for episode in np.split(rewards, np.cumsum(lengths)[:-1]):
        n = len(episode)
        index = task.rewards.index(np.sort(episode, axis=0).T)
        stratum = np.arange(n)
        # A reward covers the quantiles from top − mass to top. The k-th lowest must reach into the k-th stratum.
        top = np.take_along_axis(cumulative, index, axis=1)
        mass = np.take_along_axis(phase.probabilities, index, axis=1)
        is_below = top < stratum / n - 1e-9
        is_above = top - mass > (stratum + 1) / n + 1e-9
        n_outside += (is_below | is_above | (mass == 0)).sum()
    where = " in each episode" if phase.generator == "reversals" else ""
    yield Check(f"One {title} reward from each stratum{where}", not n_outside, f"{n_outside} outside")

    if phase.name != "training":
        means = rewards.mean(axis=0)
        tolerance = task.controls.mean_tolerance
        yield Check(
            f"The {title} means are within {tolerance:g} of {phase.means.round(2).tolist()}",
            bool((np.abs(means - phase.means) <= tolerance + 1e-9).all()),
            str(means.round(2).tolist()),
        )
    yield check_order(title, rewards, lengths)


def check_order(title: str, rewards: Floats, lengths: Ints) -> Check:
    """Check that no column of `rewards` has a trend or streaks within episodes of these lengths.

    `rewards` has a row for each trial, and `title` names the trials in the control's description.
    """
    signal = max(order_signal(column, lengths) for column in rewards.T)
    return Check(
        f"The order of {title} rewards has no trend or streaks (|z| ≤ {Z_LIMIT})",
        signal <= 1 + 1e-9,
        f"|z| = {signal * Z_LIMIT:.1f}",
    )


def order_signal(rewards: Floats, lengths: Ints) -> float:
    """How far the order of rewards, with shape (trial,), is from a shuffle of each episode. Up to 1 is allowed.

    It is the larger |z| of the linear trend and the lag-1 dependence, pooled over episodes, as a share of Z_LIMIT.
    """
    trend = trend_variance = lag = lag_variance = 0.0
    for episode in np.split(rewards, np.cumsum(lengths)[:-1]):
        n = len(episode)
        residuals = episode - episode.mean()
        position = np.arange(n) - (n - 1) / 2
        variance = residuals @ residuals / max(n - 1, 1)
        trend += position @ residuals
        trend_variance += position @ position * variance
        lag += residuals[1:] @ residuals[:-1] + residuals @ residuals / n  # a shuffle's mean is −Σr²/n
        lag_variance += (n - 1) * variance**2
    if trend_variance < 1e-18:  # no episode's rewards vary
        return 0.0
    trend_z = abs(trend) / trend_variance**0.5
    lag_z = abs(lag) / lag_variance**0.5
    return float(max(trend_z, lag_z) / Z_LIMIT)

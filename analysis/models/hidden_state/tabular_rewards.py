"""Reward models in which each distribution is a table over the grid, for the filter in `inference` (Sulem 2017).

omniscient
    The tables are the task's true distributions, and nothing is learned. With two distributions, the second is the
    average of all but the best.
frequency
    Each table is a histogram, which starts as a ramp that sums to `prior_weight`. It learns a reward R with the
    credit w by

        table ← table + w·kernel(R)

    where the kernel is a Gaussian about R with the SD `observation_noise`, which sums to 1. The likelihood is the
    table, normalised.
"""

from typing import NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.engine.lanes import any_lane
from analysis.engine.parameters import Params, observation_noise
from analysis.engine.toolkit import TaskView, grid_index
from analysis.models.hidden_state.inference import RewardModel, starting_ramps
from analysis.models.reward_tables import RewardTables, add_reward, change_kernel, make_tables, read_entries
from neig_common.arrays import Floats


class Histograms(NamedTuple):
    """The state of `frequency`.

    Attributes
    ----------
    counts
        A table for each distribution.
    totals, means
        Each table's sum and its mean reward, with shape (distribution,).
    """

    counts: RewardTables
    totals: Floats
    means: Floats


class TrueDistributions(NamedTuple):
    """The state of `omniscient`. It holds plain floats and never lanes, since no parameter moves it.

    Attributes
    ----------
    probabilities
        The probability of each reward, with shape (distribution, grid point).
    means
        Each distribution's mean reward.
    """

    probabilities: Floats
    means: Floats


def mean(state: Histograms | TrueDistributions, p: Params, task: TaskView, d: int) -> float:
    """Return the mean of distribution d, in either model."""
    return float(state.means[d])


def start_from_ramps(p: Params, task: TaskView, n_distributions: int) -> Histograms:
    """Return the first state of `frequency`."""
    counts = starting_ramps(task, n_distributions, p.prior_weight)
    totals = np.empty(n_distributions)
    means = np.empty(n_distributions)
    for d in range(n_distributions):
        totals[d], means[d] = _total_and_mean(counts[d], task)
    return Histograms(make_tables(counts, task, p.observation_noise), totals, means)


def learned_likelihood(state: Histograms, p: Params, task: TaskView, d: int, reward: float) -> float:
    """Return the probability of the grid point nearest to `reward`, under histogram d."""
    count, _ = read_entries(state.counts, d, d, grid_index(task, reward))
    return float(count / state.totals[d])


def learn(state: Histograms, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    """Add the kernel of `reward` to each histogram, weighted by its credit."""
    for d in range(len(credits)):
        if any_lane(credits[d] > 0):
            kernel_mean = add_reward(state.counts, task, d, reward, credits[d])
            state.totals[d] += credits[d]
            state.means[d] += credits[d] / state.totals[d] * (kernel_mean - state.means[d])


def retune(state: Histograms, p: Params, task: TaskView) -> None:
    """Give the kernels of later rewards the current `observation_noise`."""
    change_kernel(state.counts, task, p.observation_noise)


def start_from_truth(p: Params, task: TaskView, n_distributions: int) -> TrueDistributions:
    """Return the state of `omniscient`. With fewer distributions than options, the last averages all that remain."""
    probabilities = np.zeros((n_distributions, len(task.grid)), np.float64)
    means = np.empty(n_distributions, np.float64)
    for rank in range(task.n_options):
        for g in range(len(task.grid)):
            probabilities[min(rank, n_distributions - 1), g] += task.distributions[rank, g]
    for d in range(n_distributions):
        total, means[d] = _total_and_mean(probabilities[d], task)
        for g in range(len(task.grid)):
            probabilities[d, g] *= 1 / total
    return TrueDistributions(probabilities, means)


def true_likelihood(state: TrueDistributions, p: Params, task: TaskView, d: int, reward: float) -> float:
    """Return the probability of the grid point nearest to `reward`, under true distribution d."""
    return float(state.probabilities[d, grid_index(task, reward)])


def _total_and_mean(table: Floats, task: TaskView) -> tuple[float, float]:
    """Return the sum of a table over the grid, and the mean reward under it."""
    total = 0.0
    moment = 0.0
    for g in range(len(task.grid)):
        total += table[g]
        moment += table[g] * task.grid[g]
    return total, moment / total


def _needs_true_distributions(design: Design) -> str | None:
    if len(design.distributions) == design.n_options:
        return None
    return "it needs the true distributions, which only a task with one fixed set of them gives"


OMNISCIENT = RewardModel(
    name="omniscient",
    description="Infers the best option, knowing the true distributions",
    start=start_from_truth,
    likelihood=true_likelihood,
    mean=mean,
    why_not=_needs_true_distributions,
)
FREQUENCY = RewardModel(
    name="frequency",
    description="Infers the best option, learning a histogram for each distribution",
    start=start_from_ramps,
    likelihood=learned_likelihood,
    mean=mean,
    learn=learn,
    retune=retune,
    parameters=lambda design, n_distributions: [observation_noise(design)],
    typical_beta=(15, 45),
)

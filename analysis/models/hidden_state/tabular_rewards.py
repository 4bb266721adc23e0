"""Reward models that hold a table over the grid: the true one, or a learned histogram."""

from typing import NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.engine.lanes import any_lane
from analysis.engine.parameters import Params, observation_noise
from analysis.engine.toolkit import TaskView, grid_index
from analysis.models.hidden_state.inference import RewardModel, starting_ramps
from analysis.models.reward_tables import RewardTables, add_reward, change_kernel, entries, make_tables
from neig_common.arrays import Floats

_UNKNOWN = "it needs the true distributions, which only a task with one fixed set of them gives"


class Tables(NamedTuple):
    counts: RewardTables  # a table for each distribution
    totals: Floats
    means: Floats


class Truth(NamedTuple):
    """Plain floats, since no parameter moves them."""

    probabilities: Floats  # (distribution, grid point)
    means: Floats


def likelihood(tables: Tables, p: Params, task: TaskView, d: int, reward: float) -> float:
    count, _ = entries(tables.counts, d, d, grid_index(task, reward))
    return float(count / tables.totals[d])


def mean(tables: Tables | Truth, p: Params, task: TaskView, d: int) -> float:
    return float(tables.means[d])


def start_from_ramps(p: Params, task: TaskView, n_distributions: int) -> Tables:
    counts = starting_ramps(task, n_distributions, p.prior_weight)
    totals = np.empty(n_distributions)
    means = np.empty(n_distributions)
    for d in range(n_distributions):
        totals[d], means[d] = _total_and_mean(counts[d], task)
    return Tables(make_tables(counts, task, p.observation_noise), totals, means)


def count_reward(tables: Tables, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    for d in range(len(credits)):
        if any_lane(credits[d] > 0):
            centre = add_reward(tables.counts, task, d, reward, credits[d])
            tables.totals[d] += credits[d]
            tables.means[d] += credits[d] / tables.totals[d] * (centre - tables.means[d])


def retune(tables: Tables, p: Params, task: TaskView) -> None:
    change_kernel(tables.counts, task, p.observation_noise)


def start_from_truth(p: Params, task: TaskView, n_distributions: int) -> Truth:
    """With fewer distributions than options, the last is the average of all that remain."""
    probabilities = np.zeros((n_distributions, len(task.grid)), np.float64)
    means = np.empty(n_distributions, np.float64)
    for rank in range(task.n_options):
        for g in range(len(task.grid)):
            probabilities[min(rank, n_distributions - 1), g] += task.distributions[rank, g]
    for d in range(n_distributions):
        total, means[d] = _total_and_mean(probabilities[d], task)
        for g in range(len(task.grid)):
            probabilities[d, g] *= 1 / total
    return Truth(probabilities, means)


def true_likelihood(truth: Truth, p: Params, task: TaskView, d: int, reward: float) -> float:
    return float(truth.probabilities[d, grid_index(task, reward)])


def _total_and_mean(counts: Floats, task: TaskView) -> tuple[float, float]:
    total = 0.0
    moment = 0.0
    for g in range(len(task.grid)):
        total += counts[g]
        moment += counts[g] * task.grid[g]
    return total, moment / total


def _unknown_distributions(design: Design) -> str | None:
    return None if len(design.distributions) == design.n_options else _UNKNOWN


OMNISCIENT = RewardModel(
    "omniscient",
    "Infers the best option, knowing the true distributions",
    lambda design, n_distributions: [],
    start_from_truth, true_likelihood, mean,
    why_not=_unknown_distributions,
)  # fmt: skip
FREQUENCY = RewardModel(
    "frequency",
    "Infers the best option, learning a histogram for each distribution",
    lambda design, n_distributions: [observation_noise(design)],
    start_from_ramps, likelihood, mean, count_reward, retune,
    typical_beta=(15, 45),
)  # fmt: skip

"""Reward models in which each distribution is a normal density, for the filter in `inference` (Sulem 2017).

gaussian
    The densities are learned. With W = `prior_weight` and m₀ = `starting_mean`, a distribution starts from

        n = W,  m = m₀,  a = W/2,  b = a·span²/12

    It learns a reward R with the credit w by these steps, in order:

        n ← n + w
        m ← m + (w/n)·(R − m)
        a ← a + w/2
        b ← b + w·(R − m)²/2

    Its likelihood is the normal density with mean m and variance b/a.
fitted_gaussian
    The densities are fixed. Their means and SDs are the free parameters mean_1, sd_1, mean_2, sd_2 and so on.
"""

from collections.abc import Sequence

import numpy as np

from analysis.data.design import Design
from analysis.engine.lanes import exp
from analysis.engine.numerics import density_by_precision
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import TaskView
from analysis.models.hidden_state.inference import RewardModel, starting_mean
from neig_common.arrays import Floats

# The state has a row for each distribution. In `gaussian` its columns are n, m, a and b.
_N_COLUMNS = 4
COUNT, MEAN, SHAPE, SCALE = range(_N_COLUMNS)
# In `fitted_gaussian` the last two are one over the variance, and the density at the mean, so that no trial divides.
PRECISION = SHAPE
PEAK = SCALE

MIN_SD = 1 / 50  # of a density that is fitted, in units of span


def start_from_prior(p: Params, task: TaskView, n_distributions: int) -> Floats:
    """Return the first state of `gaussian`. Each variance is that of a uniform distribution over the rewards."""
    state = np.empty((n_distributions, _N_COLUMNS))
    for d in range(n_distributions):
        state[d, COUNT] = p.prior_weight
        state[d, MEAN] = starting_mean(task, d, n_distributions)
        state[d, SHAPE] = p.prior_weight / 2
        state[d, SCALE] = state[d, SHAPE] * task.span**2 / 12
    return state


def learn(state: Floats, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    """Update each distribution's mean and variance from `reward`, weighted by its credit."""
    for d in range(len(credits)):
        weight = credits[d]
        state[d, COUNT] += weight
        state[d, MEAN] += weight / state[d, COUNT] * (reward - state[d, MEAN])
        state[d, SHAPE] += weight * 0.5
        state[d, SCALE] += weight * 0.5 * (reward - state[d, MEAN]) ** 2


def learned_likelihood(state: Floats, p: Params, task: TaskView, d: int, reward: float) -> float:
    """Return the density of `reward` under distribution d of `gaussian`."""
    precision = state[d, SHAPE] / state[d, SCALE]
    return density_by_precision(reward, state[d, MEAN], precision)


def start_from_parameters(p: Params, task: TaskView, n_distributions: int) -> Floats:
    """Return the state of `fitted_gaussian`, which only its parameters decide."""
    state = np.empty((n_distributions, _N_COLUMNS))
    set_from_parameters(state, p, task)
    return state


def set_from_parameters(state: Floats, p: Params, task: TaskView) -> None:
    """Set each distribution of `fitted_gaussian` from the current parameters `mean` and `sd`."""
    for d in range(len(state)):
        state[d, MEAN] = p.mean[d]
        state[d, PRECISION] = 1 / p.sd[d] ** 2
        state[d, PEAK] = density_by_precision(0.0, 0.0, state[d, PRECISION])


def fixed_likelihood(state: Floats, p: Params, task: TaskView, d: int, reward: float) -> float:
    """Return the density of `reward` under distribution d of `fitted_gaussian`."""
    return float(state[d, PEAK] * exp(-0.5 * state[d, PRECISION] * (reward - state[d, MEAN]) ** 2))


def mean(state: Floats, p: Params, task: TaskView, d: int) -> float:
    """Return the mean of distribution d, in either model."""
    return float(state[d, MEAN])


def _means_and_sds(design: Design, n_distributions: int) -> list[Parameter]:
    """Return the parameters of `fitted_gaussian`: a mean and an SD for each distribution, in units of reward."""
    scale = design.rewards
    span = scale.span
    means = Parameter(
        "mean",
        scale.min,
        scale.max,
        typical=(scale.mid - span / 4, scale.mid + span / 4),
        limits=(-1e12, 1e12),
        count=n_distributions,
    )
    sds = Parameter(
        "sd",
        span * MIN_SD,
        span,
        typical=(span / 6, span / 3),
        limits=(span / 1e6, 1e12),
        count=n_distributions,
    )
    return [means, sds]


def _count_redundant(free_names: Sequence[str]) -> int:
    """Return 1 if there are two normals with all four of their numbers free, and otherwise 0.

    Two normals act only through their log ratio. That is a quadratic, which has three coefficients.
    """
    free_moments = {name for name in free_names if name.startswith(("mean_", "sd_"))}
    return int(free_moments == {"mean_1", "mean_2", "sd_1", "sd_2"})


def _sort_by_mean(estimates: dict[str, float]) -> dict[str, float]:
    """Return the estimates with the distributions renumbered from the highest mean to the lowest.

    A distribution keeps its number if its mean or its SD is missing, or has levels, as in mean_1[stable].
    """
    plain_means = [name for name in estimates if name.startswith("mean_") and "[" not in name]
    numbers = [name.removeprefix("mean_") for name in plain_means]
    numbers = [number for number in numbers if f"sd_{number}" in estimates]
    highest_first = sorted(numbers, key=lambda number: -estimates[f"mean_{number}"])
    renumbered = dict(estimates)
    for new, old in zip(numbers, highest_first, strict=True):
        renumbered[f"mean_{new}"] = estimates[f"mean_{old}"]
        renumbered[f"sd_{new}"] = estimates[f"sd_{old}"]
    return renumbered


GAUSSIAN = RewardModel(
    name="gaussian",
    description="Infers the best option, learning a normal density for each distribution",
    start=start_from_prior,
    likelihood=learned_likelihood,
    mean=mean,
    learn=learn,
    typical_beta=(15, 45),
)
FITTED_GAUSSIAN = RewardModel(
    name="fitted_gaussian",
    description="Infers the best option from fixed normal densities, fitted to the participant",
    start=start_from_parameters,
    likelihood=fixed_likelihood,
    mean=mean,
    retune=set_from_parameters,
    parameters=_means_and_sds,
    typical_beta=(8, 24),
    redundant=_count_redundant,
    canonical=_sort_by_mean,
)

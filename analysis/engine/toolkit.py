"""What steps are given, and the pieces that several learners share."""

from typing import NamedTuple

import numpy as np

from analysis.engine.compile import checks_own_indices
from analysis.engine.lanes import exp, where
from neig_common.arrays import Floats, Ints

TIE = 1e-9  # numbers closer than this count as equal, so that rounding decides no comparison
_GRID_TOLERANCE = 1e-12  # the share of the span within which a reward counts as lying on a grid point
_MIN_DENSITY = 1e-200  # smaller ones are set to 0, since tiny numbers are slow on some processors


class TaskView(NamedTuple):
    """What a step knows of the task, as its argument `task`.

    Attributes
    ----------
    n_options
        The number of options in this game.
    grid
        The possible rewards, evenly spaced and rising.
    min, max
        The lowest and the highest of them.
    step
        The distance between neighbours on the grid.
    span, mid
        max − min, and the reward midway between them.
    distributions
        Shape (rank, grid point): the task's distributions of reward, best first. It has no rows if they are unknown.
    columns
        This trial's values in the columns that the model names.
    """

    n_options: int
    grid: Floats
    min: float
    max: float
    step: float
    span: float
    mid: float
    distributions: Floats
    columns: Floats


class Seen(NamedTuple):
    """The rewards that one trial showed: the chosen option's, and then the others' in rising order.

    Attributes
    ----------
    n
        How many were shown, which may be 0.
    options, rewards
        For each i below `n`, `options[i]` paid `rewards[i]`.
    """

    n: int
    options: Ints
    rewards: Floats


class GaussianKernel(NamedTuple):
    """The Gaussian kernel that spreads a reward over the grid, tabulated for rewards on its N points.

    Attributes
    ----------
    sd
        Shape (1,): the standard deviation, in units of reward.
    shape
        Shape (2N − 1,): the height at −(N − 1) … N − 1 steps from the reward. The peak is 1.
    scales
        Shape (N,): for each reward, the factor that makes the kernel sum to 1 over the grid.
    shifts
        Shape (N,): for each reward, the kernel's mean minus that reward, since the grid's ends cut it off.
    scratch
        Shape (N,): working space, so that steps need not allocate any.
    """

    sd: Floats
    shape: Floats
    scales: Floats
    shifts: Floats
    scratch: Floats


def grid_index(task: TaskView, reward: float) -> int:
    """Return the position of the grid point that is nearest to a reward. Halves round up.

    Parameters
    ----------
    task : TaskView
        The step's `task`, which holds the grid of possible rewards.
    reward : float
        A reward from `task.min` to `task.max`. That is not checked.

    Returns
    -------
    int
        An index into `task.grid`.
    """
    return int((reward - task.min) * (1 / task.step) + (0.5 + TIE))


def is_on_grid(task: TaskView, reward: float) -> bool:
    """Return whether a reward from `task.min` to `task.max` is a point of the grid, up to rounding."""
    return bool(abs(task.grid[grid_index(task, reward)] - reward) < _GRID_TOLERANCE * task.span)


def volatility_step(belief: Floats, n_states: int, volatility: float) -> None:
    """Let each hidden state keep 1 − volatility of its belief, and share the rest evenly among the other states.

    Parameters
    ----------
    belief : ndarray
        The probability of each state, summing to 1. It is changed in place.
    n_states : int
        How many of its entries, from the first on, are states. There must be at least 2.
    volatility : float
        The probability that the state changes, from 0 to 1.
    """
    inflow = volatility * (1 / (n_states - 1))
    for s in range(n_states):
        belief[s] = (1 - volatility) * belief[s] + inflow * max(1 - belief[s], 0.0)


def normalise(weights: Floats, n: int) -> None:
    """Scale weights so that they sum to 1.

    Parameters
    ----------
    weights : ndarray
        Numbers with a positive sum. They are changed in place.
    n : int
        How many of them, from the first on, to sum and scale.
    """
    total = 0.0
    for i in range(n):
        total += weights[i]
    for i in range(n):
        weights[i] *= 1 / total


def make_bell(task: TaskView, sd: float) -> GaussianKernel:
    """Make the Gaussian kernel with which `add_bell` spreads a reward over the grid.

    It allocates arrays, so call it in `start` and keep the result in the state.

    Parameters
    ----------
    task : TaskView
        The step's `task`, which holds the grid of possible rewards.
    sd : float
        The kernel's standard deviation, in units of reward, such as `p.observation_noise`.

    Returns
    -------
    tuple of ndarray
        The tabulated kernel, for `add_bell` and `reshape_bell`.
    """
    n = len(task.grid)
    bell = GaussianKernel(np.empty(1), np.empty(2 * n - 1), np.empty(n), np.empty(n), np.empty(n))
    reshape_bell(bell, task, sd)
    return bell


def reshape_bell(bell: GaussianKernel, task: TaskView, sd: float) -> None:
    """Give a Gaussian kernel another standard deviation, as `retune` must when that parameter changes its level.

    Parameters
    ----------
    bell : tuple of ndarray
        A kernel from `make_bell`. It is changed in place.
    task : TaskView
        The step's `task`, which holds the grid of possible rewards.
    sd : float
        The new standard deviation, in units of reward.
    """
    n = len(task.grid)
    shape = bell.shape
    scales = bell.scales
    shifts = bell.shifts
    bell.sd[0] = sd
    steepness = -0.5 * (task.step / sd) ** 2
    for distance in range(n):
        density = exp(steepness * distance**2)
        bell.scratch[distance] = where(density > _MIN_DENSITY, density, 0.0)

    # At first, `scales` and `shifts` hold the mass and the moment of one tail, out to each distance.
    tail = 0.0
    moment = 0.0
    for distance in range(n):
        shape[n - 1 - distance] = shape[n - 1 + distance] = bell.scratch[distance]
        tail += bell.scratch[distance]
        moment += distance * task.step * bell.scratch[distance]
        scales[distance] = tail
        shifts[distance] = moment

    # Reward i has tails of i and n − 1 − i steps, as its mirror image has. Both include the peak, hence the − 1.
    for i in range((n + 1) // 2):
        scales[i] = scales[n - 1 - i] = 1 / (scales[i] + scales[n - 1 - i] - 1)
        shift = (shifts[n - 1 - i] - shifts[i]) * scales[i]
        shifts[i] = shift
        shifts[n - 1 - i] = -shift


@checks_own_indices
def add_bell(table: Floats, bell: GaussianKernel, task: TaskView, reward: float, weight: float) -> float:
    """Add a weight to a table over the grid, spread by a Gaussian kernel around a reward.

    Parameters
    ----------
    table : ndarray
        A number for each point of `task.grid`. It is changed in place.
    bell : tuple of ndarray
        A kernel from `make_bell`.
    task : TaskView
        The step's `task`, which holds the grid of possible rewards.
    reward : float
        The kernel's centre, which may lie between grid points.
    weight : float
        How much to add in all.

    Returns
    -------
    float
        The mean reward under the kernel. It differs from `reward` where an end of the grid cuts the kernel off.

    Raises
    ------
    IndexError
        If the table is shorter than the grid, or the reward's `grid_index` lies outside it.
    """
    n = len(task.grid)
    i = grid_index(task, reward)
    if len(table) < n or not 0 <= i < n:
        raise IndexError("the table is shorter than the grid, or the reward lies outside it")
    if is_on_grid(task, reward):
        scale = weight * bell.scales[i]
        first = np.uint64(n - 1 - i)
        for g in range(n):
            table[g] += scale * bell.shape[first + np.uint64(g)]  # unsigned: no test for wrap-around
        return float(reward + bell.shifts[i])

    # Between grid points the tabulated kernel does not serve.
    total = 0.0
    moment = 0.0
    steepness = -0.5 / bell.sd[0] ** 2
    for g in range(n):
        bell.scratch[g] = exp(steepness * (task.grid[g] - reward) ** 2)
        total += bell.scratch[g]
        moment += bell.scratch[g] * task.grid[g]
    scale = weight / total
    for g in range(n):
        table[g] += scale * bell.scratch[g]
    return moment / total

"""Tables over the possible rewards, to which each reward adds a Gaussian kernel.

A learner reads them at one point a trial. In lanes it is cheaper to count the rewards, and to sum their kernels
at that point, than to write every kernel out. Floats are quicker to write out, and so is a reward off the grid.
"""

from typing import NamedTuple

import numpy as np

from analysis.engine.compile import checks_own_indices
from analysis.engine.lanes import is_lanes
from analysis.engine.toolkit import Bell, TaskView, add_bell, grid_index, is_on_grid, make_bell, reshape_bell
from neig_common.arrays import Floats, Ints

_NO_SLOT = -1


class RewardTables(NamedTuple):
    """Each distinct reward that has been counted has a slot."""

    written: Floats  # (table, grid point)
    counted: Floats  # (slot, table): the weight of its kernels, which are not yet written
    points: Ints  # each slot's grid point
    slots: Ints  # each grid point's slot
    n_slots: Ints  # one number
    bell: Bell


def make_tables(start: Floats, task: TaskView, sd: float) -> RewardTables:
    """`start` has shape (table, grid point), and `sd` is the kernel's."""
    n = len(task.grid)
    return RewardTables(
        start,
        np.zeros((n, len(start))),
        np.zeros(n, np.int64),
        np.full(n, _NO_SLOT, np.int64),
        np.zeros(1, np.int64),
        make_bell(task, sd),
    )


def add_reward(tables: RewardTables, task: TaskView, table: int, reward: float, weight: float) -> float:
    """Add `weight` to one table, spread around `reward`. Returns the mean of what was added."""
    if not (is_lanes(tables.bell.sd[0]) and is_on_grid(task, reward)):
        return add_bell(tables.written[table], tables.bell, task, reward, weight)
    i = grid_index(task, reward)
    if tables.slots[i] == _NO_SLOT:
        tables.slots[i] = tables.n_slots[0]
        tables.points[tables.n_slots[0]] = i
        tables.n_slots[0] += 1
    tables.counted[tables.slots[i], table] += weight * tables.bell.scales[i]
    return float(reward + tables.bell.shifts[i])


@checks_own_indices
def entries(tables: RewardTables, one: int, other: int, i: int) -> tuple[float, float]:
    """Two tables' entries at grid point i. They are read together, since they share the kernel."""
    n = len(tables.slots)
    if not 0 <= i < n:
        raise IndexError("the reward lies outside the grid")
    one_sum = tables.written[one, i]
    other_sum = tables.written[other, i]
    kernel = tables.bell.shape[n - 1 :]  # one half, by distance, so that less of it fills the cache
    for slot in range(tables.n_slots[0]):
        density = kernel[np.uint64(abs(tables.points[slot] - i))]  # unsigned: no test for wrap-around
        one_sum += tables.counted[slot, one] * density
        other_sum += tables.counted[slot, other] * density
    return one_sum, other_sum


def change_kernel(tables: RewardTables, task: TaskView, sd: float) -> None:
    """Give later rewards another SD. Those counted so far are first written out with the old one."""
    n = len(task.grid)
    for slot in range(tables.n_slots[0]):
        i = tables.points[slot]
        for table in range(len(tables.written)):
            for g in range(n):
                tables.written[table, g] += tables.counted[slot, table] * tables.bell.shape[n - 1 - i + g]
            tables.counted[slot, table] = 0.0
        tables.slots[i] = _NO_SLOT
    tables.n_slots[0] = 0
    reshape_bell(tables.bell, task, sd)


def rescale(tables: RewardTables, factor: float) -> None:
    for table in range(len(tables.written)):
        for g in range(len(tables.slots)):
            tables.written[table, g] *= factor
        for slot in range(tables.n_slots[0]):
            tables.counted[slot, table] *= factor

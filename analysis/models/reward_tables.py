"""Tables over the grid of possible rewards, to which each reward adds a Gaussian kernel.

The kernel of a reward R is exp(−½((grid − R)/sd)²), normalised to sum to 1.

A learner reads the tables at only one point a trial, so there are two ways to keep them. In lanes it is cheaper to
count how often each reward has come, and to sum the kernels at the point that is read. With plain floats, or for a
reward that lies between grid points, it is cheaper to write the whole kernel out. An entry is the sum of both parts.
"""

from typing import NamedTuple

import numpy as np

from analysis.engine.compile import checks_own_indices
from analysis.engine.lanes import is_lanes
from analysis.engine.toolkit import (
    GaussianKernel,
    TaskView,
    add_bell,
    grid_index,
    is_on_grid,
    make_bell,
    reshape_bell,
)
from neig_common.arrays import Floats, Ints

_NO_SLOT = -1


class RewardTables(NamedTuple):
    """Several tables that share one kernel. Each distinct reward that has been counted has a slot.

    Attributes
    ----------
    written
        The part of each entry that has been written out, with shape (table, grid point).
    counted
        The weight of the kernels that have only been counted, with shape (slot, table).
    point_of_slot
        The grid point of each slot in use.
    slot_of_point
        The slot of each grid point, or −1 if it has none.
    n_slots
        The number of slots in use, as an array of one number so that steps can change it.
    kernel
        The Gaussian kernel, tabulated on the grid.
    """

    written: Floats
    counted: Floats
    point_of_slot: Ints
    slot_of_point: Ints
    n_slots: Ints
    kernel: GaussianKernel


def make_tables(initial: Floats, task: TaskView, sd: float) -> RewardTables:
    """Return tables that start as `initial`, of shape (table, grid point). `sd` is the kernel's, in units of reward."""
    n_points = len(task.grid)
    return RewardTables(
        written=initial,
        counted=np.zeros((n_points, len(initial))),
        point_of_slot=np.zeros(n_points, np.int64),
        slot_of_point=np.full(n_points, _NO_SLOT, np.int64),
        n_slots=np.zeros(1, np.int64),
        kernel=make_bell(task, sd),
    )


def add_reward(tables: RewardTables, task: TaskView, table: int, reward: float, weight: float) -> float:
    """Add `weight` times the kernel of `reward` to the table numbered `table`.

    Returns the kernel's mean, which differs from `reward` where an end of the grid cuts the kernel off.
    """
    if not (is_lanes(tables.kernel.sd[0]) and is_on_grid(task, reward)):
        return add_bell(tables.written[table], tables.kernel, task, reward, weight)
    point = grid_index(task, reward)
    if tables.slot_of_point[point] == _NO_SLOT:
        tables.slot_of_point[point] = tables.n_slots[0]
        tables.point_of_slot[tables.n_slots[0]] = point
        tables.n_slots[0] += 1
    tables.counted[tables.slot_of_point[point], table] += weight * tables.kernel.scales[point]
    return float(reward + tables.kernel.shifts[point])


@checks_own_indices
def read_entries(tables: RewardTables, first: int, second: int, point: int) -> tuple[float, float]:
    """Return the entries of the tables numbered `first` and `second` at one grid point.

    Two are read together because they share the work of looking up the kernel.
    """
    n_points = len(tables.slot_of_point)
    if not 0 <= point < n_points:
        raise IndexError("the reward lies outside the grid")
    first_entry = tables.written[first, point]
    second_entry = tables.written[second, point]
    # The kernel is symmetric, and reading only one half of it takes up less of the processor's cache.
    density_by_distance = tables.kernel.shape[n_points - 1 :]
    for slot in range(tables.n_slots[0]):
        distance = np.uint64(abs(tables.point_of_slot[slot] - point))  # unsigned: no test for wrap-around
        density = density_by_distance[distance]
        first_entry += tables.counted[slot, first] * density
        second_entry += tables.counted[slot, second] * density
    return first_entry, second_entry


def change_kernel(tables: RewardTables, task: TaskView, sd: float) -> None:
    """Give the kernels of later rewards another SD. Those counted so far are first written out with the old one."""
    n_points = len(task.grid)
    for slot in range(tables.n_slots[0]):
        point = tables.point_of_slot[slot]
        for table in range(len(tables.written)):
            for g in range(n_points):
                density = tables.kernel.shape[n_points - 1 - point + g]
                tables.written[table, g] += tables.counted[slot, table] * density
            tables.counted[slot, table] = 0.0
        tables.slot_of_point[point] = _NO_SLOT
    tables.n_slots[0] = 0
    reshape_bell(tables.kernel, task, sd)


def rescale(tables: RewardTables, factor: float) -> None:
    """Multiply every entry of every table by `factor`."""
    for table in range(len(tables.written)):
        for g in range(len(tables.slot_of_point)):
            tables.written[table, g] *= factor
        for slot in range(tables.n_slots[0]):
            tables.counted[slot, table] *= factor

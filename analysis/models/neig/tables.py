"""NEIG's two tables: how likely each reward is from the best option (`HIGH`), and from the others (`LOW`).

Writing every entry on every trial would take most of a fit's time, so the tables are kept in parts:

    entry = 1/N + scale·(kernels + ranges)

The kernels are those of the rewards filed in this table. The ranges come from the rewards filed in the other: each is
flat, and reaches from its reward to an end of the grid. They are held in a Fenwick tree, in which adding a range and
reading an entry each take log N steps (Fenwick 1994, A new data structure for cumulative frequency tables).
"""

from typing import NamedTuple

import numpy as np

from analysis.engine.lanes import any_lane, where
from analysis.engine.toolkit import TaskView, grid_index
from analysis.models.reward_tables import RewardTables, add_reward, make_tables, read_entries, rescale
from neig_common.arrays import Floats

_N_TABLES = 2
HIGH, LOW = range(_N_TABLES)
_TOTAL, _MOMENT = range(2)  # the columns of `Tables.sums`
_MIN_SCALE = 1e-200  # far enough from underflow that one over it is still finite


class Tables(NamedTuple):
    """What NEIG has learned of the rewards, beyond its flat start.

    Attributes
    ----------
    kernels
        The kernels of the rewards filed in each table.
    ranges
        A Fenwick tree of the ranges' heights for each table, with shape (table, N + 1). HIGH's ranges reach up from a
        reward and LOW's reach down, so LOW's tree counts the grid from its top.
    sums
        For each table, the total weight learned and the sum of weight times reward, with shape (table, 2).
    scale
        One number that multiplies all of the above, so that everything can fade at once.
    """

    kernels: RewardTables
    ranges: Floats
    sums: Floats
    scale: Floats


def flat_tables(task: TaskView, sd: float) -> Tables:
    """Return tables in which every entry is 1/N. `sd` is the kernel's, in units of reward."""
    n_points = len(task.grid)
    return Tables(
        kernels=make_tables(np.zeros((_N_TABLES, n_points)), task, sd),
        ranges=np.zeros((_N_TABLES, n_points + 1)),
        sums=np.zeros((_N_TABLES, 2)),
        scale=np.ones(1),
    )


def file_reward(tables: Tables, task: TaskView, reward: float, exploits: bool) -> None:
    """Add a reward's kernel to one table, and a flat range to the other. Each adds a weight of 1.

    If the choice `exploits`, HIGH gains the kernel, and LOW the range from min to the reward: the other options would
    have paid less. Otherwise LOW gains the kernel, and HIGH the range from the reward to max.
    """
    n_points = len(task.grid)
    point = grid_index(task, reward)
    unit_weight = 1 / tables.scale[0]
    # Lanes may differ in whether they exploit, so each table gets a weight that is 0 in the lanes that skip it.
    high_weight = where(exploits, unit_weight, 0.0)
    low_weight = unit_weight - high_weight
    for table in range(_N_TABLES):
        weight = high_weight if table == HIGH else low_weight
        if any_lane(weight > 0):
            kernel_mean = add_reward(tables.kernels, task, table, reward, weight)
            _add_to_sums(tables, table, weight, kernel_mean)

            other_table = 1 - table
            first_point = point if other_table == HIGH else n_points - 1 - point
            height = weight * (1 / (n_points - first_point))
            _add_range(tables.ranges[other_table], first_point, height)
            range_end = task.max if other_table == HIGH else task.min
            _add_to_sums(tables, other_table, weight, (task.grid[point] + range_end) / 2)


def high_and_low(tables: Tables, task: TaskView, reward: float) -> tuple[float, float]:
    """Return the entries of HIGH and of LOW at the grid point nearest to `reward`."""
    n_points = len(task.grid)
    point = grid_index(task, reward)
    high, low = read_entries(tables.kernels, HIGH, LOW, point)
    high += _height_at(tables.ranges[HIGH], point)
    low += _height_at(tables.ranges[LOW], n_points - 1 - point)
    return 1 / n_points + tables.scale[0] * high, 1 / n_points + tables.scale[0] * low


def whole_tables(tables: Tables, task: TaskView) -> Floats:
    """Return every entry of both tables, with shape (table, grid point).

    This is for the state of a model that runs uncompiled, in which every kernel is written out.
    """
    n_points = len(task.grid)
    # `_height_at` for all points at once. A point that has finished rests at node 0, which holds 0.
    heights = np.zeros((_N_TABLES, n_points))
    nodes = np.arange(1, n_points + 1)
    while nodes.any():
        heights += tables.ranges[:, nodes]
        nodes &= nodes - 1
    learned = tables.kernels.written + np.array([heights[HIGH], heights[LOW, ::-1]])
    entries: Floats = 1 / n_points + tables.scale[0] * learned
    return entries


def mean_reward(tables: Tables, task: TaskView, table: int) -> float:
    """Return the mean reward under one table, HIGH or LOW, as if it were normalised."""
    scale = tables.scale[0]
    # The flat start has a weight of 1 and a mean of mid.
    moment = task.mid + scale * tables.sums[table, _MOMENT]
    total = 1 + scale * tables.sums[table, _TOTAL]
    return float(moment / total)


def fade(tables: Tables, forgetting: float) -> None:
    """Move every entry of both tables toward 1/N, by the share `forgetting` of its distance from there.

    Only the scale changes, until it nears underflow. It is then multiplied into the other numbers, and reset to 1.
    """
    tables.scale[0] *= 1 - forgetting
    is_tiny = tables.scale[0] < _MIN_SCALE
    if any_lane(is_tiny):
        factor = where(is_tiny, tables.scale[0], 1.0)
        tables.scale[0] = where(is_tiny, 1.0, tables.scale[0])
        rescale(tables.kernels, factor)
        for table in range(_N_TABLES):
            tables.sums[table, _TOTAL] *= factor
            tables.sums[table, _MOMENT] *= factor
            for node in range(tables.ranges.shape[1]):
                tables.ranges[table, node] *= factor


def _add_to_sums(tables: Tables, table: int, weight: float, mean: float) -> None:
    """Record that a table has gained a kernel or a range with this weight and this mean reward."""
    tables.sums[table, _TOTAL] += weight
    tables.sums[table, _MOMENT] += weight * mean


def _add_range(tree: Floats, first_point: int, height: float) -> None:
    """In a Fenwick tree, add `height` to every point from `first_point` on."""
    node = first_point + 1
    while node < len(tree):
        tree[np.uint64(node)] += height  # unsigned: no test for wrap-around
        node += node & -node  # adds the lowest set bit


def _height_at(tree: Floats, point: int) -> float:
    """Return the summed height of all the ranges in a Fenwick tree that cover `point`."""
    height = 0.0
    node = point + 1
    while node > 0:
        height += tree[np.uint64(node)]
        node &= node - 1  # clears the lowest set bit
    return height

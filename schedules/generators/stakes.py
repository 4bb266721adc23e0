"""Stakes: for each symbol, amounts spread evenly over their range, in a random order of its own."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from neig_common.arrays import Bools, Floats
from schedules.generators.common import Check
from schedules.spec.distributions import RewardScale
from schedules.spec.task import Task


def draw_stakes(task: Task, rows: pd.DataFrame, rng: np.random.Generator) -> dict[str, Floats]:
    """Draw the column stake_SYMBOL for each symbol, NaN where it is not in the trial. Without stakes there are none."""
    if task.stakes is None:
        return {}
    columns = {}
    for symbol in task.symbols:
        is_present = _is_present(rows, symbol)
        stakes = np.full(len(rows), np.nan)
        stakes[is_present] = rng.permutation(_evenly_spread(task.stakes, int(is_present.sum())))
        columns[f"stake_{symbol}"] = stakes
    return columns


def check_stakes(task: Task, rows: pd.DataFrame) -> Iterator[Check]:
    """Check that each symbol's stakes in a schedule's `rows` are spread evenly, if the task has stakes."""
    if (scale := task.stakes) is None:
        return
    uneven = []
    for symbol in task.symbols:
        stakes = np.sort(rows[f"stake_{symbol}"][_is_present(rows, symbol)])
        if not np.allclose(stakes, _evenly_spread(scale, len(stakes))):
            uneven.append(symbol)
    control = f"Each symbol's stakes are spread evenly from {scale.min:g} to {scale.max:g}"
    yield Check(control, not uneven, f"{len(uneven)} symbols differ")


def _is_present(rows: pd.DataFrame, symbol: str) -> Bools:
    """Whether the symbol is in each trial, which it is if it has a reward there."""
    return np.ravel(rows.reindex(columns=[f"reward_{symbol}"]).notna())


def _evenly_spread(scale: RewardScale, count: int) -> Floats:
    """The values at the middles of `count` equal strata of the scale's grid, from the lowest."""
    middles = (2 * np.arange(count) + 1) * len(scale.grid) // max(2 * count, 1)
    return np.asarray(scale.grid[middles])

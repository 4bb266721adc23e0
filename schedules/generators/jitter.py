"""Jittered delays, gaps and trial lengths: evenly spaced values in a random order, so each block keeps its length."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from neig_common.arrays import Floats
from schedules.generators.common import Check
from schedules.spec.timing import Timing

_DECIMALS = 4  # of a second


def jittered(timing: Timing) -> dict[str, tuple[float, float]]:
    """The column of each time that is jittered, with its mean and how far it varies either way, in seconds."""
    columns = {
        "planned_delay": (timing.delay, timing.delay_jitter),
        "planned_length": (timing.trial or 0.0, timing.trial_jitter),
        "planned_gap": (timing.gap or 0.0, timing.gap_jitter),
    }
    return {column: (mean, jitter) for column, (mean, jitter) in columns.items() if jitter}


def draw_jitter(timing: Timing, block_sizes: list[int], rng: np.random.Generator) -> dict[str, Floats]:
    """Draw the column of each jittered time, in seconds with shape (trial,), for blocks of these sizes."""
    columns = {}
    for column, (mean, jitter) in jittered(timing).items():
        blocks = [rng.permutation(_evenly_spaced(mean, jitter, size)) for size in block_sizes]
        columns[column] = np.concatenate(blocks)
    return columns


def check_jitter(timing: Timing, rows: pd.DataFrame) -> Iterator[Check]:
    """Check that each jittered time is spread evenly over its range, in each block of a schedule's `rows`."""
    for column, (mean, jitter) in jittered(timing).items():
        blocks = [np.sort(block) for _, block in rows.groupby("block")[column]]
        yield Check(
            f"In each block, {column} is spread evenly from {mean - jitter:g} to {mean + jitter:g} s",
            all(np.allclose(block, _evenly_spaced(mean, jitter, len(block))) for block in blocks),
            f"{rows[column].min():g} to {rows[column].max():g}, mean {rows[column].mean():.4g}",
        )


def _evenly_spaced(mean: float, jitter: float, count: int) -> Floats:
    """The middles of `count` equal strata from mean − jitter to mean + jitter."""
    return np.linspace(mean - jitter, mean + jitter, 2 * count + 1)[1::2].round(_DECIMALS)

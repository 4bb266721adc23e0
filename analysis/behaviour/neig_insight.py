"""What NEIG learned from a participant's rewards, and how fast."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.learner import Learner
from analysis.models.neig.ordinal import OUTPUTS
from analysis.models.neig.tables import whole_tables
from neig_common.arrays import Floats


@dataclass(frozen=True)
class Insight:
    """Arrays with a row per participant, from their first game."""

    high: Floats  # the learned distributions, normalised
    low: Floats
    informational_value: Floats
    distance: Floats  # after each trial, the mean distance to the final informational value
    exploitation: Floats  # its share of answered trials

    def trials_to(self, distance: float) -> int:
        """After how many trials the mean distance first falls to this."""
        return int(np.argmax(np.nanmean(self.distance, axis=0) <= distance)) + 1


def look_inside(learner: Learner, cases: Iterable[tuple[Floats, Trials]]) -> Insight:
    rows, distances = [], []
    task = learner.task_view()
    for vector, trials in cases:
        tables = learner.watch(vector, trials, lambda state: whole_tables(state.tables, task))
        high, low = np.array(tables).swapaxes(0, 1)
        value = high / (high + low)
        exploitation = np.nanmean(learner.trace(vector, trials).outputs[:, OUTPUTS.index("exploitation")])
        rows.append((high[-1] / high[-1].sum(), low[-1] / low[-1].sum(), value[-1], exploitation))
        distances.append(np.abs(value - value[-1]).mean(axis=1))
    padded = np.full((len(distances), max(map(len, distances))), np.nan)
    for row, distance in zip(padded, distances, strict=True):
        row[: len(distance)] = distance
    highs, lows, values, shares = map(np.array, zip(*rows, strict=True))
    return Insight(highs, lows, values, padded, shares)

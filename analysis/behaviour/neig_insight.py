"""What NEIG learned from a participant's rewards, and how fast."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.data.trials import Trials
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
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


def look_inside(neig: Candidate, cases: Iterable[tuple[Floats, Trials]], workers: Workers) -> Insight:
    """Follow a NEIG through each participant's trials. A case is their parameter vector, with those trials."""
    found = workers.map(_follow, [(neig, *case) for case in cases], "Looking inside NEIG")
    highs, lows, values, distances, shares = zip(*found, strict=True)
    padded = np.full((len(distances), max(map(len, distances))), np.nan)
    for row, distance in zip(padded, distances, strict=True):
        row[: len(distance)] = distance
    return Insight(np.array(highs), np.array(lows), np.array(values), padded, np.array(shares))


def _follow(neig: Candidate, vector: Floats, trials: Trials) -> tuple[Floats, Floats, Floats, Floats, float]:
    """One participant's row of each array of an `Insight`."""
    learner = neig.learner
    task = learner.task_view()
    tables = learner.watch(vector, trials, lambda state: whole_tables(state.tables, task))
    high, low = np.array(tables).swapaxes(0, 1)
    value = high / (high + low)
    distance = np.abs(value - value[-1]).mean(axis=1)
    exploitation = np.nanmean(learner.trace(vector, trials).outputs[:, OUTPUTS.index("exploitation")])
    return high[-1] / high[-1].sum(), low[-1] / low[-1].sum(), value[-1], distance, float(exploitation)

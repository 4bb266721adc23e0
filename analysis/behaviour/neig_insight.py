"""What NEIG learned from a participant's rewards, and how fast."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.data.trials import Trials
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from analysis.models.neig.ordinal import OUTPUTS
from analysis.models.neig.tables import whole_tables
from neig_common.arrays import Floats


@dataclass(frozen=True)
class Insight:
    """What a fitted NEIG learned in each participant's first game.

    Attributes
    ----------
    high, low
        The distributions of reward that it had learned by the game's end, for the best option and for the others.
        Shape (participant, grid point), with each row summing to 1.
    informational_value
        high / (high + low) for each reward at the game's end, from 0 to 1. Shape (participant, grid point).
    distance
        How far the informational value was from that final form after each trial: the absolute difference, averaged
        over rewards. Shape (participant, trial), with NaN after the end of a shorter game.
    exploitation
        The share of choices that exploited the option believed best, over all games. Shape (participant,).
    """

    high: Floats
    low: Floats
    informational_value: Floats
    distance: Floats
    exploitation: Floats

    def trials_to(self, distance: float) -> int:
        """After how many trials the participants' mean `distance` first falls to the one given."""
        return int(np.argmax(np.nanmean(self.distance, axis=0) <= distance)) + 1


class _InsightRow(NamedTuple):
    """One participant's row of each array of an `Insight`."""

    high: Floats
    low: Floats
    informational_value: Floats
    distance: Floats
    exploitation: float


def trace_neig_learning(neig: Candidate, cases: Iterable[tuple[Floats, Trials]], workers: Workers) -> Insight:
    """Follow a NEIG through each participant's trials. A case is their parameter vector, with those trials."""
    rows = workers.map(_follow, [(neig, vector, trials) for vector, trials in cases], "Looking inside NEIG")
    longest_game = max(len(row.distance) for row in rows)
    distances = np.full((len(rows), longest_game), np.nan)
    for padded, row in zip(distances, rows, strict=True):
        padded[: len(row.distance)] = row.distance
    return Insight(
        high=np.array([row.high for row in rows]),
        low=np.array([row.low for row in rows]),
        informational_value=np.array([row.informational_value for row in rows]),
        distance=distances,
        exploitation=np.array([row.exploitation for row in rows]),
    )


def _follow(neig: Candidate, vector: Floats, trials: Trials) -> _InsightRow:
    """Follow a NEIG through one participant's trials."""
    learner = neig.learner
    task = learner.task_view()
    tables = learner.inspect_states(vector, trials, lambda state: whole_tables(state.tables, task))
    high, low = np.array(tables).swapaxes(0, 1)  # each (trial, grid point)
    value = high / (high + low)
    exploitation = np.nanmean(learner.trace(vector, trials).outputs[:, OUTPUTS.index("exploitation")])
    return _InsightRow(
        high=high[-1] / high[-1].sum(),
        low=low[-1] / low[-1].sum(),
        informational_value=value[-1],
        distance=np.abs(value - value[-1]).mean(axis=1),
        exploitation=float(exploitation),
    )

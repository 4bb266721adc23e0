"""Where a criterion ends a run of trials. The booth and simulated players both follow this.

A schedule holds every trial that could be played. A *stage* is an episode, or a part without reversals, whose rest is
skipped once every set in it has met its criterion.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from neig_common.arrays import Bools, Floats, Ints
from schedules.generators.order import segments_of
from schedules.spec.parts import Until
from schedules.spec.task import Task

NOTHING_MET = "nothing"  # in the log, where a stage ran to its end


@dataclass(frozen=True)
class Stage:
    """Consecutive trials, in rounds that hold each set once. The criterion is judged after each round.

    Attributes
    ----------
    first
        The position of its first trial, from 0.
    by_set
        Each trial's position, counted from `first`, with shape (round, set).
    needed
        The number of best choices, or the accuracy, that each set must reach, with shape (set,).
    until
        The form of the criterion.
    shortest
        The fewest rounds that are played, even if the criterion is met sooner.
    """

    first: int
    by_set: Ints
    needed: Floats
    until: Until
    shortest: int

    @property
    def end(self) -> int:
        """The position after its last trial."""
        return self.first + self.by_set.size

    def judge(self, is_best: Bools) -> tuple[Ints, Bools]:
        """The position after the last trial that is played, and whether the criterion was met there.

        `is_best` says whether each trial's choice was the best symbol, with shape (..., trial). Trials after that
        position make no difference, so those that are still to come may be False.
        """
        is_met = np.asarray(self._is_met(is_best[..., self.first + self.by_set]).all(axis=-1))
        is_met[..., : self.shortest - 1] = False
        was_met = np.asarray(is_met.any(axis=-1))
        max_rounds, n_sets = self.by_set.shape
        n_rounds = np.where(was_met, is_met.argmax(axis=-1) + 1, max_rounds)
        return self.first + n_rounds * n_sets, was_met

    def verdict(self, was_met: bool) -> str:
        """The cell of the log's column `met` on the last trial that is played: the kind of criterion, or "nothing"."""
        return self.until.kind if was_met else NOTHING_MET

    def _is_met(self, is_best: Bools) -> Bools:
        """Whether each set meets its criterion after each round. Input and result have shape (..., round, set)."""
        counts = is_best.cumsum(axis=-2)
        if over := self.until.over:
            block_ends = slice(over - 1, None, over)
            counts_in_blocks = np.diff(counts[..., block_ends, :], axis=-2, prepend=0)
            is_met = np.zeros(is_best.shape, bool)
            is_met[..., block_ends, :] = counts_in_blocks / over >= self.needed - 1e-9
            return is_met
        if self.until.in_a_row:
            at_last_error = np.maximum.accumulate(np.where(is_best, 0, counts), axis=-2)
            counts = np.maximum.accumulate(counts - at_last_error, axis=-2)  # the longest run so far
        return np.asarray(counts >= self.needed)


def stages_of(task: Task, played: pd.DataFrame) -> list[Stage]:
    """The stages of one session, in order. A session with no criterion has none.

    `played` is the session's whole schedule less the training, and the stages' positions count its rows.
    """
    if "criterion" not in played:
        return []
    sets = played["set"].to_numpy() if task.sets else np.full(len(played), "")
    criteria = played["criterion"].to_numpy(float)
    stages = []
    for segment in segments_of(task, played):
        if not segment.phases or (until := segment.phases[0].until) is None:
            continue
        phase = segment.phases[0]
        size = segment.n_trials // phase.n_episodes
        shortest = phase.limits[0] if phase.generator == "reversals" else 1
        set_names = [set_phase.set for set_phase in segment.phases]
        for first in range(segment.rows.start, segment.rows.stop, size):
            in_stage = sets[first : first + size]
            by_set = np.column_stack([np.flatnonzero(in_stage == name) for name in set_names])
            stages.append(Stage(first, by_set, criteria[first + by_set[0]], until, shortest))
    return stages

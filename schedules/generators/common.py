"""What the generators share: one set's trials as arrays, and the result of a control."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from neig_common.arrays import Floats, Ints
from schedules.spec.phases import Phase

Z_LIMIT = 3.5  # how many standard errors a statistic may stray before its control fails


class Check(NamedTuple):
    """The result of one control on a schedule.

    Attributes
    ----------
    control
        What must hold, in words for the user.
    passed
        Whether it holds.
    measured
        What was measured, in words for the user.
    """

    control: str
    passed: bool
    measured: str


@dataclass(frozen=True)
class Payoffs:
    """What the symbols pay over consecutive phases of one set.

    Attributes
    ----------
    phases
        The phases, in order.
    ranks
        Each symbol's rank, with 0 for the best and shape (trial, symbol).
    rewards, means
        What each symbol would pay, and the mean from which that was drawn, with shape (trial, symbol).
    reversals
        How many reversals these phases have had before each trial, with shape (trial,).
    """

    phases: list[Phase]
    ranks: Ints
    rewards: Floats
    means: Floats
    reversals: Ints

    def by_phase(self) -> Iterator[tuple[Phase, slice]]:
        """Each phase, with the slice that selects its trials from the arrays."""
        ends = np.cumsum([phase.n_trials for phase in self.phases])
        for phase, end in zip(self.phases, ends, strict=True):
            yield phase, slice(end - phase.n_trials, end)

    def episode_lengths(self, trials: slice) -> Ints:
        """The lengths of the episodes among these trials."""
        return np.unique(self.reversals[trials], return_counts=True)[1]


def phase_title(phase: Phase) -> str:
    """What a control or a message calls a phase: by its part's label, or else training, prime or main."""
    if not phase.label:
        return phase.name
    if phase.game > 1:  # no number, so that later games give the same controls, which are reported once
        return f"'{phase.label}'"
    return f"'{phase.label}' (part {phase.segment + 1})"

"""A task: settings that keep the rules, and the plan of a session that follows from them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import model_validator

from neig_common.arrays import Floats
from schedules.spec.phases import Phase, Segment, phases_in
from schedules.spec.planner import Planner
from schedules.spec.rules import check_rules
from schedules.spec.settings import Settings


class Task(Settings):
    """Everything that decides what a participant plays.

    The settings are checked against each other when a task is made, so that every `Task` describes a possible session.
    """

    @model_validator(mode="after")
    def _keeps_the_rules(self) -> Self:
        check_rules(self)
        return self

    def segments(self, prime_kind: str = "", order: Sequence[str] = ()) -> list[Segment]:
        """The segments of a session after its training, in order. A task that plays a lab's own table has none.

        Parameters
        ----------
        prime_kind
            The kind of prime that opens the session. By default, the first that the task lists, if it has any.
        order
            The label of each segment in turn, where the parts are not played as they are listed.
        """
        if self.generator == "own":
            return []
        return Planner(self).session(prime_kind or next(iter(self.prime_kinds), ""), order)

    def training_segments(self) -> list[Segment]:
        """The one segment of a training, in a list that is empty if the task has no training."""
        return [] if self.generator == "own" else Planner(self).training()

    def phases(self, prime_kind: str = "") -> list[Phase]:
        """The phases of a session after its training, with the parts as they are listed. A transfer has none."""
        return phases_in(self.segments(prime_kind))

    def training_phases(self) -> list[Phase]:
        """The phases of a training: one for each set that it plays."""
        return phases_in(self.training_segments())

    def main_phase(self) -> Phase:
        """The first phase of a session that is neither training nor prime."""
        return next(phase for phase in self.phases() if phase.name == "main")

    @property
    def has_criterion(self) -> bool:
        """Whether a criterion can end any episode or part early."""
        return any(phase.until for phase in self.phases())

    @property
    def has_games(self) -> bool:
        """Whether any part is played as new games, by the setting `games`."""
        return any(segment.is_new_game for segment in self.segments())

    @property
    def known_distributions(self) -> Floats | None:
        """The probability of each reward under each distribution, with shape (rank, grid point), best first.

        None unless the same distributions hold in every main phase.
        """
        tables = [phase.probabilities for phase in self.phases() if phase.name == "main"]
        if not tables or not len(tables[0]):  # a lab's own table, or drift
            return None
        return tables[0] if all(np.array_equal(table, tables[0]) for table in tables) else None

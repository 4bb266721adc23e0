"""What the user says of data that do not describe themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from neig_common.arguments import argument
from neig_common.errors import NeigError
from schedules.spec.task import Task

Rewards = str | Sequence[float]  # "MIN:MAX[:STEP]", or those numbers


@dataclass(frozen=True)
class Hints:
    """How to read a table of trials, as the user gave it to `neig.load` or on the command line.

    Attributes
    ----------
    task
        The task that was played: a built-in one's name, a task file, or the task itself.
    rewards
        The possible rewards, in place of a task.
    options
        All the options, if the choices do not show them.
    columns
        For each role, the column that plays it, or an expression that computes it, or columns with commas between.
    positions
        The codes by which a choice names each of the `offered` columns.
    shown
        Whose rewards were seen where no column says: "chosen", "all" or "none".
    miss
        The choices that stand for a miss.
    where
        Only the rows with one of these values in each of these columns are read.
    ignore
        Columns that play no role, whatever their names.
    in_use
        Columns that the analysis names, as --vary does. They are not refused for their names, or taken for offers.
    opens
        If a trial is several rows, the values in these columns that open one.
    """

    task: str | Path | Task | None = None
    rewards: Rewards | None = None
    options: Sequence[str] | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    positions: Sequence[str] = ()
    shown: str | None = None
    miss: Sequence[str] = ()
    where: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    in_use: Sequence[str] = ()
    opens: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.task is not None and self.rewards is not None:
            raise NeigError(
                f"Give {argument('task')} or {argument('rewards')}, not both: a task has its own rewards."
            )
        if self.shown not in (None, "chosen", "all", "none"):
            raise NeigError(f"{argument('shown')} takes chosen, all or none, not '{self.shown}'.")


class AdvisedError(NeigError):
    """A refusal whose message says what to add. `advice` is the first thing that it offers, as fields of `Hints`.

    Reading goes on as if that were given, so that one refusal can tell all that is wrong.
    """

    def __init__(self, message: str, **advice: Any) -> None:
        super().__init__(message)
        self.advice = advice

    def apply_advice(self, hints: Hints) -> Hints:
        """The hints with the advice taken. A dict or a list adds to what was given; any other value replaces it."""
        changes: dict[str, Any] = {}
        for name, value in self.advice.items():
            given = getattr(hints, name)
            if isinstance(value, dict):
                changes[name] = {**given, **value}
            elif isinstance(value, list):
                changes[name] = [*(given or ()), *value]
            else:
                changes[name] = value
        return replace(hints, **changes)

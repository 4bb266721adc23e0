"""Search for a better task."""

from __future__ import annotations  # so that help() shows the short names of types

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from analysis.models.selection import ParameterSettings
from analysis.report.optimum_report import design_table, separation_table
from analysis.studies.players import Ranges
from neig.api.public import public
from neig.procedures import optimising
from neig.study import Models, Names, PathLike, Study, TableSource, as_names


class OptimumTables(NamedTuple):
    """What `optimise` found. Each table's column `design` says "before" or "after".

    Attributes
    ----------
    design
        A row per part and set of each design: its trials, episodes and drift.
    separation
        By how many nats a player's own model leads each rival, and the players' accuracy in per cent.
    power
        As from `power`, for both designs. `plot` draws it.
    task_text
        The text of the new task file; None if no design did better than the original.
    finding
        The report's opening sentences.
    """

    design: pd.DataFrame
    separation: pd.DataFrame
    power: pd.DataFrame
    task_text: str | None
    finding: list[str]


@public
def optimise(
    task: PathLike,
    models: Models = None,
    *,
    parameter: str | None = None,
    pin: Names = None,
    free: Mapping[str, tuple[float, float]] | None = None,
    free_means: bool = False,
    accuracy: float = 5,
    designs: int = 288,
    parameters: ParameterSettings | None = None,
    ranges: Ranges | None = None,
    from_fits: TableSource = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> OptimumTables:
    """Search for the task that best tells some models apart, or best measures a parameter.

    Parameters
    ----------
    task
        The task to start from: a built-in name or a task file.
    models
        The models to tell apart: built-in names, model files (.py) or `neig.Model` objects.
    parameter
        A parameter to measure instead, as in "neig.volatility".
    pin
        Settings of the task to keep as they are, by their keys in its file, such as "episodes".
    free
        More numbers of the task to search, each with its (low, high) range.
    free_means
        Whether the mean rewards may move.
    accuracy
        By how many percentage points the players' accuracy may move.
    designs
        How many designs to try.
    out
        The new task file (.yaml), which is written only if it does better. The report goes in a folder beside it.

    Returns
    -------
    The tables `design`, `separation` and `power`, the new `task_text`, and the `finding` in sentences.
    """
    study = Study.of(locals())
    search = optimising.TaskSearch(task, parameter, as_names(pin), free or {}, free_means, accuracy, designs)
    optimum, report, task_text = optimising.optimise(study, search)
    return OptimumTables(
        design=design_table(optimum.tasks),
        separation=separation_table(optimum),
        power=optimum.power.reset_index(drop=True),
        task_text=task_text,
        finding=list(report.lead),
    )

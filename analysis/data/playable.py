"""Trials for models to play: a task's whole schedules, and the table that a play of them leaves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.data.games import Games
from analysis.data.labels import label
from analysis.data.readers.columns.options import find_options
from analysis.data.trials import LATE, MISSED, Trials
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import derive_seed
from schedules.columns import column_range
from schedules.criterion import Stage, stages_of
from schedules.generate import generate_schedule
from schedules.spec.task import Task

# What was measured of a person, and so of no simulated player.
MEASURED = frozenset(column_range("side", "gap_end")) - {"reward", "rt"}


def blank_dataset(schedules: pd.DataFrame, task: Task) -> Dataset:
    """A data set of a task's whole schedules, for models to play.

    `schedules` has a row per trial, with its participant and session. Until a model plays it, each trial has the first
    option on offer as its choice, and no reward or time.
    """
    table = schedules.reset_index(drop=True).assign(source="simulated", choice="", reward=np.nan, rt=np.nan)
    roles = frozenset(table.columns)
    options, sets = find_options(table, roles, task.symbols, task)
    design = Design(options, task.rewards, task, sets)
    games = Games(table, roles, design)
    first_offers = zip(games.of_trial.tolist(), games.offered().argmax(axis=1).tolist(), strict=True)
    table["choice"] = [games.options[game][position] for game, position in first_offers]
    stages = {}
    if "criterion" in roles:
        stages = {name: _stages(task, rows) for name, rows in table.groupby("participant", sort=False)}
    return Dataset(design, table, roles, stages=stages).with_described_design()


def follows_criterion(dataset: Dataset) -> bool:
    """Whether these are played trials, of which each person's own choices decided the number and the reversals."""
    return "met" in dataset.roles


def on_whole_schedules(dataset: Dataset, seed: int) -> Dataset:
    """A study under a criterion, with a new schedule of its task in place of each session, for models to play.

    A log lacks the trials that its person skipped, and which a model may need. Columns that hold throughout a session,
    such as the group, are kept. Raises NeigError if the models' trials cannot be made so.
    """
    task = dataset.design.task
    if task is None or not task.has_criterion:
        raise NeigError(
            f"These trials followed a criterion, and their task is unknown. Name it with {argument('task')}."
        )
    if task.parts and set(dataset.labels("condition")) != {label(part.label) for part in task.parts}:
        raise NeigError("These trials followed a criterion, and lack some of their task's parts.")
    by_session = dataset.table.groupby(["participant", "session"], sort=False)
    is_constant = by_session.nunique(dropna=False).max() == 1
    schedules = []
    for (participant, session), _ in by_session:
        schedule = generate_schedule(task, derive_seed(seed, "whole schedule", participant, session))
        schedules.append(
            schedule[schedule["phase"] != "training"].assign(participant=participant, session=session)
        )
    blank = blank_dataset(pd.concat(schedules), task)

    session_columns = [
        name for name in is_constant.index[is_constant] if name not in {*blank.table, *MEASURED}
    ]
    table = blank.table.join(by_session[session_columns].first(), on=["participant", "session"])
    roles = blank.roles | (dataset.roles & set(session_columns))
    whole = replace(dataset, table=table, roles=roles, stages=blank.stages, notes=(), unfinished=frozenset())
    whole.trials  # noqa: B018  (which refuses a column that the models read, and that only played trials have)
    return whole


def as_played(blank: Dataset, plays: Sequence[tuple[str, Trials]]) -> Dataset:
    """The data set that some plays leave, with their choices, rewards and times in place of those of `blank`.

    Parameters
    ----------
    blank
        The trials that were there to be played.
    plays
        For each play, the participant of `blank` whose trials it took, and the trials as it played them. Its rows keep
        that participant's ID.
    """
    rows = []
    for participant, trials in plays:
        positions = np.arange(len(trials)) if trials.played is None else trials.played
        rows.append(blank.rows[participant].start + positions)
    table = blank.table.iloc[np.concatenate(rows)].drop(columns=list(MEASURED & blank.roles))

    times = np.concatenate([_times_or_nan(trials) for _, trials in plays])
    columns = {
        "choice": [name for _, trials in plays for name in trials.names(trials.choices)],
        "reward": np.concatenate([trials.rewards for _, trials in plays]),
        "rt": np.where(times == LATE, np.nan, times),
    }
    table = table.reset_index(drop=True).assign(**columns)
    if blank.design.task and blank.design.task.stakes:
        table["earned"] = table["reward"] * _stakes_chosen(table, blank.design.options)
    if blank.stages:
        criterion_columns = [
            _criterion_columns(blank.trials[participant], trials) for participant, trials in plays
        ]
        table["met"], table["skipped"] = map(np.concatenate, zip(*criterion_columns, strict=True))
    user_columns = set(blank.table.columns) - blank.roles
    added = {"earned", "met", "skipped"} & (set(table.columns) - user_columns)
    return replace(blank, table=table, roles=(blank.roles - MEASURED) | added, stages={})


def _stages(task: Task, rows: pd.DataFrame) -> tuple[Stage, ...]:
    """The stages of all of one participant's sessions, with positions that count on through them."""
    stages: list[Stage] = []
    start = 0
    for _, session in rows.groupby("session", sort=False):
        if session["phase"].iloc[0] != "training":
            stages += [replace(stage, first=start + stage.first) for stage in stages_of(task, session)]
        start += len(session)
    return tuple(stages)


def _times_or_nan(trials: Trials) -> Floats:
    return np.full(len(trials), np.nan) if trials.times is None else trials.times


def _stakes_chosen(table: pd.DataFrame, options: Sequence[str]) -> pd.Series:
    """The stake of the chosen option on each trial; NaN on a miss."""
    stakes = pd.Series(np.nan, table.index)
    for option in options:
        stakes = stakes.mask(table["choice"] == option, table.get(f"stake_{option}"))
    return stakes


def _criterion_columns(whole: Trials, play: Trials) -> tuple[np.ndarray, np.ndarray]:
    """The log's columns `met` and `skipped` for one play of a whole schedule."""
    assert whole.criterion
    assert play.played is not None
    choices = np.full(len(whole), MISSED)
    choices[play.played] = play.choices
    met = np.full(len(whole), "", object)
    for stage in whole.criterion.stages:
        end, was_met = stage.judge(choices == whole.criterion.best)
        met[end - 1] = stage.verdict(bool(was_met))
    return met[play.played], np.diff(play.played, append=len(whole)) - 1

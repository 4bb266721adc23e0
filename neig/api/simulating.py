"""Let models play: to get trials, to see what a design recovers, and to find how many participants it needs."""

from __future__ import annotations  # so that help() shows the short names of types

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from analysis.comparison.ranking import Criterion
from analysis.data.readers.frames import to_frame
from analysis.data.readers.hints import Hints
from analysis.data.readers.load import dataset_from_frame
from analysis.models.selection import ParameterSettings, Varied
from analysis.report.recovery_report import recovery_finding
from analysis.studies.players import Ranges
from analysis.studies.real_trials import make_playable
from analysis.studies.simulated_logs import simulated_log, true_parameters
from analysis.studies.simulation import blank_cohort, played_by
from neig import limits
from neig.api.public import dataset_of, public, warn
from neig.procedures import simulating
from neig.study import Models, Names, OneModel, OneResponse, PathLike, Study, TableSource
from schedules.files.task_file import load_task
from schedules.spec.task import Task

_USUAL_COHORT = 25  # as in the thesis


class RecoveryTables(NamedTuple):
    """What `recover` found. `plot` draws `confusion` and `estimates`.

    Attributes
    ----------
    confusion
        For each true model (rows), the share of its players for whom each model (columns) is the best.
    verdicts
        A row per true model: what a report on its whole cohort would say.
    parameters
        A row per model and parameter: the rank correlation `rho` of estimate with truth, the bias and the error.
    estimates
        A row per player and parameter, with the `true` and the `estimated` value.
    fits
        Every model's fit to every player, as from `fit`, with the player's `true_model`.
    sensitivity
        How the ranking moves with prior_weight and spread, if a model has those.
    finding
        The report's opening sentences.
    """

    confusion: pd.DataFrame
    verdicts: pd.DataFrame
    parameters: pd.DataFrame
    estimates: pd.DataFrame
    fits: pd.DataFrame
    sensitivity: pd.DataFrame
    finding: list[str]


@public
def simulate(
    task: PathLike | pd.DataFrame,
    model: OneModel,
    participants: int | None = None,
    *,
    parameters: ParameterSettings | None = None,
    ranges: Ranges | None = None,
    from_fits: TableSource = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    effects: Mapping[str, float] | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Let a model play a task, or a study's own trials.

    Parameters
    ----------
    task
        A built-in task's name or a task file; or trials from `load`, whose participants' places the players take
        in turn.
    model
        A built-in name, a model file (.py) or a `neig.Model`.
    participants
        How many players. By default 25, or as many as the trials have participants.

    Returns
    -------
    The simulated trials, as from `load`, and a table of each player's true parameters.
    """
    study = replace(Study.of(locals()), models=model)
    if participants is not None:
        limits.COUNT.check("participants", participants)
    source = study.player_source
    if isinstance(task, pd.DataFrame):
        played_task = None
        blank = dataset_of(task, study)
    else:
        played_task = study.players_responding.task_with_deadline(load_task(task))
        blank = blank_cohort(played_task, participants or _USUAL_COHORT, seed)
    blank, selection = study.select(source.add_effect_columns(blank, seed), study.players_responding)
    blank, how_imputed = make_playable(blank, seed)
    if how_imputed:
        warn([how_imputed])
    source.check(selection.candidates)
    players = source.players(selection.only(), blank, seed, participants)
    if played_task is None:
        dataset = played_by(blank, players)
    else:
        dataset = dataset_from_frame(simulated_log(blank, players, played_task), Hints(played_task))
    return to_frame(dataset), true_parameters(players)


@public
def recover(
    task: PathLike | pd.DataFrame,
    models: Models = None,
    participants: int = 20,
    *,
    parameters: ParameterSettings | None = None,
    ranges: Ranges | None = None,
    from_fits: TableSource = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    criterion: Criterion = "evidence",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> RecoveryTables:
    """Find which parameters and which models a task, or a study's own trials, can tell apart.

    Each model plays, and every model is fitted to every player.

    Parameters
    ----------
    task
        A built-in task's name or a task file; or trials from `load`, whose participants' places the players take
        in turn.
    participants
        How many players to simulate for each model.

    Returns
    -------
    The tables `confusion`, `verdicts`, `parameters`, `estimates`, `fits` and `sensitivity`, and the `finding`
    in sentences.
    """
    study = Study.of(locals())
    recovery, _ = simulating.recover(study, _design(task, study), participants)
    return RecoveryTables(
        confusion=recovery.confusion(recovery.criterion),
        verdicts=recovery.verdicts,
        parameters=recovery.parameters,
        estimates=recovery.estimates,
        fits=recovery.fits,
        sensitivity=recovery.sensitivity,
        finding=recovery_finding(recovery),
    )


@public
def power(
    task: PathLike | pd.DataFrame,
    models: Models = ("neig", "nrl"),
    participants: int | Iterable[int] = (),
    *,
    trials: int | Iterable[int] = (),
    change: Mapping[str, float] | None = None,
    pool: int = 100,
    parameters: ParameterSettings | None = None,
    ranges: Ranges | None = None,
    from_fits: TableSource = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    criterion: Criterion = "evidence",
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Find how many participants and trials it takes to name the true model, or to detect a change.

    Parameters
    ----------
    task
        A built-in task's name or a task file; or trials from `load`, whose participants' places the players take
        in turn.
    models
        Built-in names, model files (.py) or `neig.Model` objects. Each is taken as the truth in turn.
    participants
        The sizes of study to try. By default from 5 to 48; with `change`, from 8 to 256.
    trials
        The lengths of session to try. By default an eighth, a quarter, half and all of the task.
    change
        One parameter and a change in it to detect, as in {"learning_rate": 0.1}: between two equal groups or,
        if it follows a column in `vary`, within people. Without it, the aim is to name the true model.
    pool
        How many players to fit for each model and length. The studies are drawn from them.

    Returns
    -------
    A row per true_model, trials and participants, with the `power`, its 95% interval from `low` to `high`, and
    the chance of the `wrong` answer. `plot` draws it.
    """
    study = Study.of(locals())
    design = _design(task, study)
    table, _ = simulating.power(study, design, _as_list(participants), _as_list(trials), pool, change or {})
    return table


def _design(task: PathLike | pd.DataFrame, study: Study) -> Task | simulating.RecordedTrials:
    if isinstance(task, pd.DataFrame):
        return simulating.RecordedTrials(dataset_of(task, study))
    return load_task(task)


def _as_list(counts: int | Iterable[int]) -> list[int]:
    return list(counts) if isinstance(counts, Iterable) else [counts]

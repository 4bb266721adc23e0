"""The files of a simulated cohort: logs as the runner writes them, and the true parameters."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.models.responding import Responding, response_columns
from analysis.models.selection import ParameterSettings, Varied, select_for
from analysis.studies.players import PlayerSource
from analysis.studies.simulation import Player, blank_sessions, played_by
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.output_folder import INCOMPLETE, output_folder
from neig_common.table_writer import csv_text
from schedules.columns import column_range
from schedules.files.cohort import Assignment, draw_cohort
from schedules.files.log_format import SessionInfo, software_versions
from schedules.spec.task import Task

_TRUE_PARAMETERS_FILE = "true_parameters.csv"
_FIRST_COLUMNS = ("participant", "session", "task", "source", "group")


def true_parameters(players: Sequence[Player]) -> pd.DataFrame:
    """A table of the parameters of one model's players, with a row for each. It can be read as a table of fits."""
    rows = [
        {"participant": player.name, "model": player.candidate.name, **player.parameters}
        for player in players
    ]
    return pd.DataFrame(rows).assign(**players[0].candidate.setting_columns)


def simulated_log(blank: Dataset, players: Sequence[Player], task: Task) -> pd.DataFrame:
    """All the players' trials as one table, with its columns in the order of a log.

    The onsets are nominal: each trial lasts the task's typical time.
    """
    table = played_by(blank, players).table
    n_earlier_trials = table.groupby(["participant", "session"], sort=False).cumcount()
    onsets = n_earlier_trials * task.timing.typical_trial
    table = table.assign(group=table.get("group", ""), onset=onsets.astype(np.float64))
    last_columns = [name for name in column_range("choice", "onset") if name in table]
    earlier_columns = dict.fromkeys([*_FIRST_COLUMNS, *table.columns.drop(last_columns)])
    return table[[*earlier_columns, *last_columns]]


def write_cohort(
    task: Task,
    model: str,
    count: int,
    source: PlayerSource,
    settings: ParameterSettings,
    varied: Varied,
    responding: Responding,
    seed: int,
    out: Path,
) -> str:
    """Simulate a cohort, write its logs and true parameters, and return the name of its model.

    Raises NeigError if `out` holds a different simulated cohort, since fits may rest on that.

    Parameters
    ----------
    task
        The task to play.
    model
        The name of a built-in model, or a file with a custom one.
    count
        The number of players.
    source
        Where the players' free parameters come from.
    settings
        The parameters to fix or to free.
    varied
        For each parameter that follows a column, that column.
    responding
        The players' response, deadline and biases.
    seed
        The seed of the schedules, the parameters and the choices.
    out
        The folder to write to.
    """
    task = responding.task_with_deadline(task)
    assignments = list(draw_cohort(task, count, seed))
    blank = source.add_effect_columns(blank_sessions(task, assignments), seed)
    blank, selection = select_for(blank, [model], settings, varied, responding)
    candidate = selection.only()
    source.check([candidate])
    players = source.players(candidate, blank, seed)
    files = _cohort_files(blank, players, task, assignments)

    existing_logs = {path.name: path.read_text(encoding="utf-8") for path in out.glob("*_simulated.csv")}
    if any(files.get(name) != text for name, text in existing_logs.items()):
        raise NeigError(
            f"{out} holds another simulated cohort. Choose another {argument('out')}, or remove it."
        )
    is_written_already = (
        len(existing_logs) >= len(assignments)
        and (out / _TRUE_PARAMETERS_FILE).exists()
        and not (out / INCOMPLETE).exists()
    )
    if not is_written_already:
        inputs = [Path(source.fits.origin)] if source.fits else []
        with output_folder(out, "simulate", files, inputs) as folder:
            folder.publish(files)
    return candidate.name


def _cohort_files(
    blank: Dataset, players: Sequence[Player], task: Task, assignments: Sequence[Assignment]
) -> dict[str, str]:
    """The text of a cohort's files, by name: each session's CSV and JSON, and the true parameters."""
    files: dict[str, str] = {}
    players_by_name = {player.name: player for player in players}
    software = software_versions("numba")
    logs = simulated_log(blank, players, task).groupby(["participant", "session"], sort=False)
    for assignment, (_, log) in zip(assignments, logs, strict=True):
        player = players_by_name[assignment.participant]
        model = {"name": player.candidate.name, "parameters": player.parameters}
        info = SessionInfo(
            participant=player.name,
            session=assignment.session,
            source="simulated",
            task=task,
            seed=assignment.seed,
            condition=assignment.condition,
            software=software,
            model=model | response_columns(player.candidate.learner),
            finished="simulated",
        )
        files[f"{info.stem}.csv"] = csv_text(log)
        files[f"{info.stem}.json"] = info.model_dump_json(indent=2) + "\n"
    files[_TRUE_PARAMETERS_FILE] = csv_text(true_parameters(players))
    return files

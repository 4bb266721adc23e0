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
from schedules.columns import between
from schedules.files.cohort import Assignment, draw_cohort
from schedules.files.log_format import SessionInfo, software_versions
from schedules.spec.task import Task

_TRUTH = "true_parameters.csv"
_FIRST_COLUMNS = ("participant", "session", "task", "source", "group")


def true_parameters(players: Sequence[Player]) -> pd.DataFrame:
    table = pd.DataFrame({"participant": p.name, "model": p.candidate.name, **p.parameters} for p in players)
    return table.assign(**players[0].candidate.setting_columns)


def simulated_log(blank: Dataset, players: Sequence[Player], task: Task) -> pd.DataFrame:
    """Everyone's trials, with nominal onsets."""
    table = played_by(blank, players).table
    onsets = table.groupby(["participant", "session"], sort=False).cumcount() * task.timing.typical_trial
    table = table.assign(group=table.get("group", ""), onset=onsets.astype(np.float64))
    last = [name for name in between("choice", "onset") if name in table]
    return table[[*dict.fromkeys([*_FIRST_COLUMNS, *table.columns.drop(last)]), *last]]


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
    """Returns the model's name. An earlier cohort is never replaced, since fits may rest on it."""
    task = responding.timing(task)
    assignments = list(draw_cohort(task, count, seed))
    blank, selection = select_for(
        source.with_columns(blank_sessions(task, assignments), seed), [model], settings, varied, responding
    )
    source.check([candidate := selection.only()])
    files = _files(blank, source.players(candidate, blank, seed), task, assignments)
    logs = {path.name: path.read_text(encoding="utf-8") for path in out.glob("*_simulated.csv")}
    if any(files.get(name) != text for name, text in logs.items()):
        raise NeigError(
            f"{out} holds another simulated cohort. Choose another {argument('out')}, or remove it."
        )
    if len(logs) < len(assignments) or not (out / _TRUTH).exists() or (out / INCOMPLETE).exists():
        with output_folder(
            out, "simulate", files, [Path(source.fits.origin)] if source.fits else []
        ) as folder:
            folder.publish(files)
    return candidate.name


def _files(
    blank: Dataset, players: Sequence[Player], task: Task, assignments: Sequence[Assignment]
) -> dict[str, str]:
    files = dict[str, str]()
    by_name = {player.name: player for player in players}
    software = software_versions("numba")
    logs = simulated_log(blank, players, task).groupby(["participant", "session"], sort=False)
    for assignment, (_, log) in zip(assignments, logs, strict=True):
        player = by_name[assignment.participant]
        info = SessionInfo(
            participant=player.name, session=assignment.session, source="simulated", task=task,
            seed=assignment.seed, condition=assignment.condition, software=software,
            model={"name": player.candidate.name, "parameters": player.parameters}
            | response_columns(player.candidate.learner), finished="simulated",
        )  # fmt: skip
        files |= {
            f"{info.stem}.csv": csv_text(log),
            f"{info.stem}.json": info.model_dump_json(indent=2) + "\n",
        }
    return files | {_TRUTH: csv_text(true_parameters(players))}

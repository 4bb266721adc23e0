"""What the experimenter needs to know of a session: its state, its quality and the amount due."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from experiment.devices import Row
from experiment.folder import SessionFiles, sessions_in
from experiment.logbook import read_journal
from experiment.payment import earnings
from schedules.errors import NeigError
from schedules.log_format import SessionInfo, onset_errors
from schedules.tables import read_table

_NUMBERS = ("reward", "onset", "onset_planned", "late_frames")


@dataclass(frozen=True)
class Summary:
    participant: str
    task: str
    session: int
    source: str
    state: str
    trials: int
    of_trials: int
    accuracy: float
    misses: int
    onset_error_median_ms: float
    onset_error_p99_ms: float
    late_frames: int
    resumptions: int
    amount_due: float
    currency: str


def summarise(info: SessionInfo, rows: Sequence[Row], running: bool = False) -> Summary:
    log = pd.DataFrame(rows, columns=["phase", "choice", "best", "gap", *_NUMBERS]).fillna({"choice": ""})
    played = log[log["phase"] != "training"]
    judged = played[(played["choice"] != "") & (played["best"] != "")]
    state = "finished" if len(played) == info.task.trials else "running" if running else "unfinished"
    return Summary(
        info.participant, info.task.name, info.session, info.source, state, len(played), info.task.trials,
        accuracy=float((judged["choice"] == judged["best"]).mean()) if len(judged) else np.nan,
        misses=int((played["choice"] == "").sum()),
        **onset_errors(played),
        late_frames=int(played["late_frames"].sum()),
        resumptions=int((log["gap"] == "resume").sum()),
        amount_due=earnings(info.task, rows, info.seed, info.session).total,
        currency=info.task.payment.currency,
    )  # fmt: skip


def folder_status(folder: Path) -> tuple[list[Summary], list[str]]:
    """A summary of each session, and what kept any other from being read."""
    if not folder.is_dir():
        raise NeigError(f"There is no folder {folder}.")
    sessions, problems = sessions_in(folder)
    summaries = []
    for path, info in sessions.items():
        files = SessionFiles(folder, path.stem)
        try:
            rows = read_journal(files.journal) if files.journal.exists() else _rows_of_log(files.log)
            summaries.append(summarise(info, rows, not info.finished and files.is_running))
        except NeigError as error:
            problems.append(str(error))
    problems += [
        f"{log} has no JSON file beside it, so its task and payment are unknown."
        for log in sorted(folder.glob("*_*_s[0-9]*.csv"))
        if not log.name.endswith(".schedule.csv") and not log.with_suffix(".json").exists()
    ]
    if not summaries and not problems:
        raise NeigError(f"{folder} holds no sessions.")
    return summaries, problems


def _rows_of_log(path: Path) -> list[Row]:
    table = read_table(path, ("phase", "trial", "choice"))
    columns = {name: table.words(name) for name in ("phase", "choice", "best", "gap")}
    log = pd.DataFrame(columns | {name: table.numbers(name) for name in ("trial", *_NUMBERS)})
    rows: list[Row] = log.sort_values("trial").to_dict("records")
    return rows

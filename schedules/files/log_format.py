"""A session's log and the JSON file beside it: all that the runner and the analysis share."""

import json
import platform
import unicodedata
from datetime import datetime, timedelta
from importlib import metadata
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from neig_common.errors import NeigError
from neig_common.files import read_text, write_atomically
from schedules.columns import column_range
from schedules.counterbalancing import Counterbalance
from schedules.files.task_file import explain_validation_error
from schedules.spec.task import Task

FORMAT_VERSION = 3
_MAX_INFO_BYTES = 50_000_000
Source = Literal["person", "pilot", "autopilot", "simulated"]

IDENTITY_COLUMNS = tuple(column_range("participant", "group"))
TIME_COLUMNS = tuple(column_range("onset", "trigger"))  # on the session's clock


class QuizTry(BaseModel):
    """One answer to one question of the quiz."""

    question: int  # from 1
    answer: str
    is_right: bool
    seconds: float  # from the question's appearance
    wall_time: str


class SessionInfo(BaseModel):
    """All that is known of a session besides its trials. It is stored as the JSON file beside the log.

    Attributes
    ----------
    format_version
        The version of the log's format.
    participant, session, source
        The participant's ID, the session's number from 1, and who played.
    task, seed, condition
        The task's settings, the session's seed and the counterbalanced condition.
    software
        The versions of the packages, of Python and of the system.
    schedule_from
        The name of the schedule's file, if it was drawn beforehand.
    own_schedule
        Whether the schedule is a lab's own table. `task` then has that table's length, and no design.
    ignored_columns
        The columns of such a table that had no effect.
    task_folder
        Where the task's images and instructions were, if it has any.
    backup
        The folder for a second copy of the session's files, if any.
    language
        The language of the participant's texts.
    details
        The answers in the opening dialog.
    model
        The model that played, if a person did not.
    started, finished
        The local date and time of the start and the end. Each is empty until then.
    debriefed
        Whether the closing pages were read.
    withdrawn, voided
        The date on which the participant withdrew their consent, or the session was declared a mistake, if any.
    runs
        The screen, keys and speed, at the start and at each resumption.
    payment
        What the participant is due.
    may_rescale_bonus
        Whether the final bonus may run from random play to the best.
    patterns
        The pattern of each drawn symbol, as rows of # and . with / between them.
    quiz
        Every answer that was given in the quiz.
    trial_limit
        The number of trials to which a brief pilot is cut.
    """

    format_version: int = FORMAT_VERSION
    participant: str
    session: int
    source: Source
    task: Task
    seed: int
    condition: Counterbalance
    software: dict[str, str]
    schedule_from: str = ""
    own_schedule: bool = False
    ignored_columns: list[str] = []
    task_folder: str = ""
    backup: str = ""
    language: str = ""
    details: dict[str, str] = {}
    model: dict[str, Any] = {}
    started: str = ""
    finished: str = ""
    debriefed: bool = False
    withdrawn: str = ""
    voided: str = ""
    runs: list[dict[str, Any]] = []
    payment: dict[str, Any] = {}
    may_rescale_bonus: bool = True
    patterns: dict[str, str] = {}
    quiz: list[QuizTry] = []
    trial_limit: int | None = None

    @property
    def has_begun(self) -> bool:
        """Whether anyone got through the key check."""
        return any("keys" in run for run in self.runs)

    @property
    def is_closed(self) -> bool:
        """Whether every trial was played, and the closing pages read."""
        return bool(self.finished) and (self.debriefed or self.source == "simulated")

    @property
    def answers(self) -> dict[str, str]:
        """The dialog's answers, besides the group, which the log has."""
        return {name: answer for name, answer in self.details.items() if name != "group"}

    @property
    def stem(self) -> str:
        """The name that the session's files share, without a suffix."""
        return log_stem(self.participant, self.task.name, self.session, self.source)

    @property
    def identity(self) -> dict[str, object]:
        """The cells that say whose session this is on every row of its log, by their column."""
        values = (self.participant, self.session, self.task.name, self.source, self.details.get("group", ""))
        return dict(zip(IDENTITY_COLUMNS, values, strict=True))

    def write(self, path: Path) -> None:
        """Write this as JSON, replacing any file at `path` in one step."""
        write_atomically(path, self.model_dump_json(indent=2) + "\n")


def read_info(path: Path) -> SessionInfo | None:
    """Read the JSON file beside a log. None if there is no such file, or if it is some other program's.

    Raises a NeigError if the file is damaged, or has a newer format.
    """
    if not path.is_file():
        return None
    text = read_text(path, _MAX_INFO_BYTES)
    if '"format_version"' not in text:
        return None
    try:
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise NeigError(f"{path} was written by a newer neig. Upgrade to read it.")
        # Each format only adds fields, whose defaults are what the earlier ones meant.
        # A session that does not name the rule of its bonus began before there were two, and is paid as it was.
        return SessionInfo.model_validate(
            {"may_rescale_bonus": False} | fields | {"format_version": FORMAT_VERSION}
        )
    except (json.JSONDecodeError, KeyError, RecursionError, TypeError, ValidationError) as error:
        cause = explain_validation_error(error) if isinstance(error, ValidationError) else f"{error}."
        raise NeigError(f"{path} is damaged: {cause} Restore it from the backup.") from None


def log_columns(info: SessionInfo, schedule: pd.DataFrame) -> list[str]:
    """The names of the columns in this session's log, in order. Those that it does not use are left out."""
    task = info.task
    has_rating = bool(task.n_rating_levels)
    uses = {
        "confidence": has_rating,
        "confidence_rt": has_rating,
        "rating_on": has_rating,
        "mark_on": task.presentation.mark_choice,
        "earned": task.stakes is not None,
        "total": task.presentation.total is not None,
        "met": "criterion" in schedule,
        "skipped": "criterion" in schedule or info.trial_limit is not None,
    }
    measured = [name for name in column_range("choice", "gap_end") if uses.get(name, True)]
    return [*IDENTITY_COLUMNS, *schedule.columns.drop("task"), *measured]


def log_stem(participant: str, task: str, session: int, source: Source) -> str:
    """The name of a session's files without a suffix, as p01_continuous_s1. Any source but a person is added."""
    stem = f"{participant}_{task}_s{session}"
    return stem if source == "person" else f"{stem}_{source}"


def person_key(participant: str) -> str:
    """The form in which IDs are compared. `p01` and `P01` are one person, as they are one file on Windows."""
    return unicodedata.normalize("NFC", participant).casefold()


def onset_errors(log: pd.DataFrame) -> dict[str, float]:
    """The median and 99th percentile of how far onsets fell from their plan, in milliseconds. NaN with no onsets."""
    errors = 1000 * (log["onset"].astype(float) - log["onset_planned"].astype(float)).abs().dropna()
    median, p99 = errors.quantile([0.5, 0.99]) if len(errors) else (np.nan, np.nan)
    return {"onset_error_median_ms": median, "onset_error_p99_ms": p99}


def wall_time(offset: float = 0.0, base: str | None = None) -> str:
    """The local date and time in ISO format, `offset` seconds after `base` or, by default, after the present."""
    moment = datetime.fromisoformat(base) if base else datetime.now().astimezone()
    return (moment + timedelta(seconds=offset)).isoformat(timespec="milliseconds")


def software_versions(*packages: str) -> dict[str, str]:
    """The versions of neig, NumPy, pandas, these further packages, Python and the operating system, by name."""
    versions = {package: metadata.version(package) for package in ("neig", "numpy", "pandas", *packages)}
    return versions | {"python": platform.python_version(), "system": platform.platform()}

"""A counterbalanced cohort's schedules, and the manifest that says whose each is."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from neig_common.errors import NeigError
from neig_common.seeds import derive_seed
from neig_common.table_reader import read_table
from schedules.counterbalancing import Counterbalance, nth_condition
from schedules.files.log_format import person_key
from schedules.files.schedule_file import with_settings_hash, write_new_tables
from schedules.generate import generate_schedule, require_design
from schedules.spec.task import Task

MANIFEST = "manifest.csv"
MAX_PARTICIPANTS = 5_000


class Assignment(NamedTuple):
    """One session of one participant in a cohort.

    Attributes
    ----------
    participant
        The participant's ID, such as p01.
    session
        The session's number, from 1.
    condition, seed
        The participant's counterbalanced condition and seed, which are the same in all their sessions.
    schedule
        The session's schedule, with a row per trial.
    """

    participant: str
    session: int
    condition: Counterbalance
    seed: int
    schedule: pd.DataFrame

    @property
    def file(self) -> str:
        """The name of the schedule's file in the cohort's folder."""
        return f"{self.participant}_s{self.session}.csv"


def draw_cohort(task: Task, n_participants: int, seed: int) -> Iterator[Assignment]:
    """Draw every session of each participant in turn. A larger cohort from the same seed begins with a smaller one."""
    if not 1 <= n_participants <= MAX_PARTICIPANTS:
        raise NeigError(f"A cohort has 1 to {MAX_PARTICIPANTS} participants, not {n_participants}.")
    require_design(task)
    for number in range(n_participants):
        condition = nth_condition(task, number)
        participant_seed = derive_seed(seed, number)
        for session in range(1, task.sessions + 1):
            schedule = generate_schedule(task, participant_seed, session, condition)
            yield Assignment(f"p{number + 1:02}", session, condition, participant_seed, schedule)


def write_cohort(cohort: list[Assignment], task: Task, folder: Path) -> None:
    """Write each schedule and the manifest into `folder`. If any file exists and differs, none is written."""
    tables = {}
    manifest_rows = []
    for assignment in cohort:
        tables[folder / assignment.file] = with_settings_hash(assignment.schedule, task)
        manifest_rows.append(
            {
                "participant": assignment.participant,
                "session": assignment.session,
                "file": assignment.file,
                "seed": assignment.seed,
                **assignment.condition._asdict(),
            }
        )
    manifest = pd.DataFrame(manifest_rows)
    if task.order != "counterbalanced":
        manifest = manifest.drop(columns="first_part")
    tables[folder / MANIFEST] = manifest
    write_new_tables(tables)


def find_schedule(path: Path, participant: str, session: int, landmarks: Iterable[str] = ()) -> Path:
    """The schedule file for this participant and session, if `path` is a cohort's folder or manifest; else `path`.

    `landmarks` are further column names by which the table's header row can be recognised.
    """
    path = path / MANIFEST if path.is_dir() else path
    table = read_table(path, ("participant", "session", "file", "phase", "trial", *landmarks))
    if "file" not in table:
        return path
    table.require(["participant", "session"])
    names = table.text("participant")
    is_match = (names.map(person_key) == person_key(participant)) & (
        table.whole_numbers("session") == session
    )
    if is_match.sum() != 1:
        raise NeigError(
            f"{path} has {is_match.sum()} rows for participant '{participant}', session {session}, and needs one. "
            f"It lists {', '.join(names.unique()[:4])}…; use one of its IDs, or write yours into it."
        )
    return path.parent / str(table.text("file")[is_match].item())

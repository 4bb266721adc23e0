"""Schedules on disk. One is played only after every cell and control has been checked."""

from pathlib import Path

import numpy as np
import pandas as pd

from neig_common.errors import NeigError
from neig_common.seeds import derive_seed
from neig_common.table_reader import read_table
from neig_common.table_writer import csv_text, write_table
from neig_common.tables import Table
from schedules.controls import check_schedule
from schedules.files.schedule_cells import header_landmarks, parse_cells
from schedules.files.task_file import BUILT_IN, DEFAULT_TASK, load_task
from schedules.generate import TRAINING_BLOCKS, drawn_columns, require_design, with_empty_cells
from schedules.spec.task import Task

_LANDMARKS = ("phase", "block", "trial", "episode", "best")
_OWN_SCHEDULE_HINT = "To play a table of your own as it is, add --own-schedule."


def write_new_tables(tables: dict[Path, pd.DataFrame]) -> None:
    """Write each table to its path, or else none and raise a NeigError, if any file exists and differs.

    A schedule that exists may have been played, so it is never replaced by another.
    """
    for path, table in tables.items():
        if path.exists() and path.read_bytes() != csv_text(table).encode():
            raise NeigError(f"{path} exists already and differs. Choose another --out, or remove it.")
    for path, table in tables.items():
        write_table(table, path)


def with_settings_hash(schedule: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A copy of a schedule with a hash of the task's settings in the column `settings`.

    The task's name is not enough, since an edited copy of a task may have kept it.
    """
    return schedule.assign(settings=_settings_hash(task))


def task_of(path: Path) -> Task:
    """The built-in task for which a schedule file was drawn. Raises a NeigError if it was drawn for another task."""
    table = read_table(path, {*_LANDMARKS, *header_landmarks(load_task(DEFAULT_TASK))})
    name = next(iter(table.words("task")), "") or DEFAULT_TASK
    stored_hash = next(iter(table.words("settings")), "")
    task = load_task(name) if name in BUILT_IN else None
    if task is None or stored_hash not in ("", _settings_hash(task)):
        raise NeigError(f"{path} was drawn for a task of your own. Give its file with --task.")
    return task


def _settings_hash(task: Task) -> str:
    return f"s{derive_seed(task.model_dump_json())}"


def read_schedule(path: Path, task: Task, session: int = 1) -> pd.DataFrame:
    """Read a schedule that was drawn for this task and session, in the form that `generate_schedule` returns.

    Raises a NeigError if a column is missing, a cell is impossible or a control is not met.
    """
    require_design(task)
    table = read_table(path, header_landmarks(task))
    table.refuse_any(
        ~table.words("task").isin(["", task.name.lower()]), "task", f"is not '{task.name}'; give its --task"
    )
    columns = drawn_columns(task)
    if missing := [column for column in columns if column not in table]:
        raise NeigError(f"{path} has no column '{missing[0]}'. {_OWN_SCHEDULE_HINT}")
    # Such a column would change the game, so it must not be passed over.
    if extra := [name for name in ("set", "offered", "shown") if name in table and name not in columns]:
        raise NeigError(
            f"{path} has a column '{extra[0]}', which '{task.name}' does not use. {_OWN_SCHEDULE_HINT}"
        )
    schedule = parse_cells(table, task, columns)
    is_training = schedule["phase"] == "training"
    if is_training.all():
        raise NeigError(f"{path} has no main trials.")
    training_blocks = set(TRAINING_BLOCKS) if task.training and session == 1 else set()
    if set(schedule["block"][is_training]) != training_blocks:
        need = "training blocks 1 and 2" if training_blocks else "no training"
        raise NeigError(f"{path} is not a schedule for session {session} of '{task.name}', which has {need}.")
    _check_rows(table, schedule, task)
    # The trainings come first, block by block, and each run is in the order of its trials.
    order = np.lexsort((schedule["trial"], schedule["block"].where(is_training, 0), ~is_training))
    schedule = schedule.iloc[order].reset_index(drop=True).assign(task=task.name)
    for check in check_schedule(schedule, task):
        if not check.passed:
            raise NeigError(
                f"{path} breaks a control of '{task.name}': {check.control} (found {check.measured}). "
                f"{_OWN_SCHEDULE_HINT}"
            )
    return with_empty_cells(schedule[["task", *columns]])


def _check_rows(table: Table, schedule: pd.DataFrame, task: Task) -> None:
    """Refuse a row whose prime, set, rewards or best symbol this task's design could not have drawn."""
    prime = schedule["prime"].iloc[0] if task.prime else ""
    if task.prime:
        table.refuse_any(schedule["prime"] != prime, "prime", "differs from above")
    phases = [*task.training_phases(), *task.phases(prime)]
    sets = schedule["set"] if task.sets else pd.Series("", schedule.index)
    transfers = [part.label for part in task.parts if part.transfer]
    if transfers:  # their own controls check them
        is_learning = ~(schedule["condition"].isin(transfers) & (sets == ""))
        schedule = schedule[is_learning]
        sets = sets[is_learning]
        table = table.rows(is_learning)
    if task.sets:
        table.refuse_any(~sets.isin(task.sets), "set", f"must be one of {', '.join(task.sets)}")
    for symbol in task.symbols:
        column = f"reward_{symbol}"
        rewards = schedule[column]
        is_in_set = sets.isin([phase.set for phase in phases if symbol in phase.symbols])
        table.refuse_any(is_in_set & ~rewards.isin(task.rewards.grid), column, "is not a reward of this task")
        table.refuse_any(~is_in_set & rewards.notna(), column, "is outside the trial's set, so must be empty")
    possible = {(phase.name, phase.set, phase.has_best) for phase in phases}
    actual = zip(schedule["phase"], sets, schedule["best"] != "", strict=True)
    is_impossible = pd.Series([row not in possible for row in actual], schedule.index)
    table.refuse_any(is_impossible, "best", "disagrees with the design")

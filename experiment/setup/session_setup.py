"""Open a new session or reopen a stored one: settle its schedule and condition, and lock its files."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from experiment.flow.pictures import patterns_for
from experiment.rows import rows_of
from experiment.setup import safeguards
from experiment.setup.answers import answers_on_resuming, answers_on_starting
from experiment.setup.doubts import doubts_about
from experiment.setup.run_options import RunOptions
from experiment.storage.folder import SessionFiles, check_writable, folder_lock
from experiment.storage.journal import Journal
from experiment.storage.stored_session import StoredSession
from neig_common.errors import NeigError
from neig_common.table_writer import write_table
from schedules.counterbalancing import Counterbalance, condition_of, least_used_condition
from schedules.files.cohort import find_schedule
from schedules.files.log_format import (
    SessionInfo,
    log_columns,
    log_stem,
    person_key,
    software_versions,
    wall_time,
)
from schedules.files.own_schedule import ignored_columns, read_own_schedule
from schedules.files.schedule_cells import header_landmarks
from schedules.files.schedule_file import read_schedule, task_of
from schedules.files.task_file import DEFAULT_TASK, load_task, task_path
from schedules.generate import generate_schedule, require_design
from schedules.spec.task import Task

_SEED_LIMIT = 10**9  # a spreadsheet leaves a smaller number as it is

_Opened = Iterator[tuple[SessionInfo, SessionFiles, pd.DataFrame]]


def check_study(options: RunOptions) -> None:
    """Run the checks that do not depend on who the participant is: of the folders and the choice of task."""
    check_writable(options.folder)
    safeguards.check_backup(options)
    safeguards.check_task_is_named(options)


@contextmanager
def open_session(options: RunOptions) -> Iterator[StoredSession]:
    """Start or resume the session that `options` name, and yield it with its files locked.

    Raises `NeigError` if the options do not fit the data folder. A new session in which nobody gets through
    the key check is deleted on exit.
    """
    safeguards.check_participant(options)
    check_study(options)
    open_files = _reopen if options.resume else _open_new
    with open_files(options) as (info, files, schedule):
        if info.task.names_files:
            task_folder = Path(info.task_folder)
            if isinstance(options.task, str):
                task_folder = task_path(options.task).parent
            info.task_folder = str(task_folder.resolve())
        doubts = doubts_about(info, schedule, options)
        if backup := options.backup:
            check_writable(backup)
            info.backup = str(backup.resolve())
        journal = Journal(files.journal, files.log, log_columns(info, schedule), info.identity)
        yield StoredSession(info, files, schedule, journal, doubts)


@contextmanager
def _open_new(options: RunOptions) -> _Opened:
    """Lock a new session, write its schedule and JSON file, and yield its settings, files and schedule."""
    session = options.session or 1
    task = load_task(options.task or DEFAULT_TASK)
    schedule_file = None
    if options.schedule:
        schedule_file = find_schedule(options.schedule, options.participant, session, header_landmarks(task))
    if schedule_file and not options.task and not options.own_schedule:
        task = task_of(schedule_file)
    earlier_sessions = list(safeguards.participant_sessions(options).values())
    # An ID keeps the spelling that it was first given.
    participant = earlier_sessions[0].participant if earlier_sessions else options.participant
    files = SessionFiles(options.folder, log_stem(participant, task.name, session, options.source))
    copies = [SessionFiles(folder, files.stem) for folder in (options.folder, options.backup) if folder]

    with files.locked():
        _refuse_overwriting(copies, has_next_session=session < task.sessions)
        safeguards.check_session_order(options, task.name)
        with folder_lock(options.folder):
            info, schedule = _plan_session(options, participant, task, schedule_file, earlier_sessions)
            write_table(schedule, files.schedule)
            info.write(files.info)
        try:
            yield info, files, schedule
        finally:
            if not info.has_begun:  # free the ID and the condition
                for copy in copies:
                    for path in copy.paths:
                        path.unlink(missing_ok=True)


def _refuse_overwriting(copies: list[SessionFiles], has_next_session: bool) -> None:
    """Raise `NeigError` if any file of a new session exists already, in the data folder or in the backup."""
    existing = []
    for copy in copies:
        existing += copy.existing()
    if existing:
        ways_on = "--resume or the next --session" if has_next_session else "--resume"
        raise NeigError(
            f"{existing[0]} exists, and data are never overwritten. If this is the same person, go on with "
            f"{ways_on}; if not, give another ID."
        )


def _plan_session(
    options: RunOptions,
    participant: str,
    task: Task,
    schedule_file: Path | None,
    earlier_sessions: list[SessionInfo],
) -> tuple[SessionInfo, pd.DataFrame]:
    """Return a new session's settings and schedule. `earlier_sessions` are the participant's, of any task."""
    session = options.session or 1
    seed = secrets.randbelow(_SEED_LIMIT) if options.seed is None else options.seed
    earlier = next((info for info in earlier_sessions if info.task.name == task.name), None)
    if earlier and "group" in earlier.details:
        safeguards.check_group(options, earlier)
    answers = answers_on_starting(task, options, earlier)
    if schedule_file and options.own_schedule:
        condition = Counterbalance("")
        schedule, task = read_own_schedule(schedule_file, task, seed, session)
    else:
        condition, schedule = _choose_schedule(options, task, seed, schedule_file, earlier)
    info = SessionInfo(
        participant=participant,
        session=session,
        source=options.source,
        task=task,
        seed=seed,
        condition=condition,
        software=software_versions(),
        started=wall_time(),
        language=options.language or (earlier.language if earlier else "en"),
        details=answers,
        schedule_from=schedule_file.name if schedule_file else "",
        own_schedule=options.own_schedule,
        trial_limit=options.trial_limit,
    )
    info.ignored_columns = ignored_columns(schedule_file, task) if schedule_file and info.own_schedule else []
    info.patterns = patterns_for(info, rows_of(schedule), earlier_sessions)
    return info, schedule


def _choose_schedule(
    options: RunOptions, task: Task, seed: int, schedule_file: Path | None, earlier: SessionInfo | None
) -> tuple[Counterbalance, pd.DataFrame]:
    """Return a session's condition and schedule, read from `schedule_file` or else drawn from `seed`.

    A drawn one keeps the condition of the participant's `earlier` session, or takes the study's least used.
    """
    require_design(task)
    session = options.session or 1
    if schedule_file:
        schedule = read_schedule(schedule_file, task, session)
        condition = condition_of(schedule, task, session)
        if earlier and earlier.condition.first_prime != condition.first_prime:
            raise NeigError(
                f"{schedule_file} has the prime that '{options.participant}' played in another session."
            )
        if earlier and not earlier.own_schedule:  # this session's first best may have been drawn anew
            return earlier.condition, schedule
        return condition, schedule
    if earlier and earlier.own_schedule:
        raise NeigError(
            f"{earlier.stem} played a table of your own. Give this session's: --schedule FILE --own-schedule."
        )
    conditions_in_use = {
        person_key(info.participant): info.condition
        for info in safeguards.valid_sessions(options.folder).values()
        if (info.task.name, info.source) == (task.name, options.source)
    }
    condition = earlier.condition if earlier else least_used_condition(task, conditions_in_use.values())
    return condition, generate_schedule(task, seed, session, condition)


@contextmanager
def _reopen(options: RunOptions) -> _Opened:
    """Lock the stored session that `options` name, and yield its settings, files and schedule."""
    path, info = _session_to_resume(options)
    files = SessionFiles(options.folder, path.stem)
    with files.locked():
        if backup := options.backup or info.backup:
            safeguards.check_backup_is_ours(files, info, Path(backup))
        safeguards.check_group(options, info)
        if options.trial_limit not in (None, info.trial_limit):
            raise NeigError("A session keeps the length with which it began. Leave out --trials.")
        info.details = answers_on_resuming(info, options)
        info.language = options.language or info.language
        if info.own_schedule:
            schedule, _task = read_own_schedule(files.schedule, info.task, info.seed, info.session)
        else:
            schedule = read_schedule(files.schedule, info.task, info.session)
        yield info, files, schedule


def _session_to_resume(options: RunOptions) -> tuple[Path, SessionInfo]:
    """Return the JSON file and the settings of the one session that `options` can mean.

    A session with trials left is preferred, and then one whose closing pages are unread.
    """
    task_name = load_task(options.task).name if options.task else None
    matching = {
        path: info
        for path, info in safeguards.participant_sessions(options).items()
        if task_name in (None, info.task.name) and options.session in (None, info.session)
    }
    unfinished = {path: info for path, info in matching.items() if not info.finished}
    unclosed = {path: info for path, info in matching.items() if not info.is_closed}
    candidates = unfinished or unclosed or matching
    if not candidates:
        raise NeigError(
            f"{options.folder} has no such session of '{options.participant}' to resume. "
            "Repeat the first command with --resume added; `neig status` lists the sessions and any damage."
        )
    if len(candidates) > 1:
        names = " and ".join(path.stem for path in candidates)
        raise NeigError(f"{names} could each be meant. Say which with --task and --session.")
    return next(iter(candidates.items()))

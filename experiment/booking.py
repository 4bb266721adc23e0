"""All that is settled before the window opens: who plays which schedule, and into which files."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd

from experiment.folder import SessionFiles, check_writable, folder_lock, sessions_in
from experiment.logbook import Logbook
from instructions import Language
from schedules.cohort import find_schedule
from schedules.counterbalancing import Condition, condition_of, least_used
from schedules.errors import NeigError
from schedules.files import is_safe_name
from schedules.generate import generate_schedule
from schedules.log_format import (
    SessionInfo,
    Source,
    log_columns,
    log_stem,
    person_key,
    read_info,
    software_versions,
)
from schedules.schedule_file import read_schedule, task_named_in
from schedules.tables import write_table
from schedules.task import Task
from schedules.task_file import BUILT_IN, load_task

DEFAULT_TASK = "continuous"


@dataclass(frozen=True)
class Request:
    """What the experimenter asked for. On resuming, what is None is taken from the stored session."""

    participant: str
    folder: Path
    task: str | Task | None = None
    session: int | None = None
    schedule: Path | None = None
    language: Language | None = None
    source: Source = "person"
    resume: bool = False
    backup: Path | None = None
    seed: int | None = None
    details: dict[str, str] = field(default_factory=dict)


@dataclass
class Booking:
    """A session that this process alone may write."""

    info: SessionInfo
    files: SessionFiles
    schedule: pd.DataFrame
    logbook: Logbook
    backup: Path | None
    warnings: list[str] = field(default_factory=list)

    def save(self) -> None:
        """Bring every file up to date. A copy that fails is reported, but is no reason to stop."""
        self.warnings.clear()
        self.logbook.catch_up()
        if not self.logbook.is_copied:
            self.warnings.append(
                f"{self.files.log} is open in another program and lacks trials, which are safe in the journal. "
                "Close it, then repeat this command with --resume."
            )
        self.info.write(self.files.info)
        if self.backup:
            try:
                self.files.copy_to(self.backup)
            except OSError as error:
                self.warnings.append(
                    f"The backup to {self.backup} failed ({error.strerror}). Copy the files by hand."
                )


def wall_time(offset: float = 0.0, base: str | None = None) -> str:
    """The local date and time, `offset` seconds after `base` or after now."""
    moment = datetime.fromisoformat(base) if base else datetime.now().astimezone()
    return (moment + timedelta(seconds=offset)).isoformat(timespec="milliseconds")


def check_participant(participant: str) -> None:
    if not is_safe_name(participant):
        raise NeigError(
            f"The ID {participant!r} is no safe file name. Use up to 60 letters and digits, with - _ or . between."
        )


@contextmanager
def book(request: Request) -> Iterator[Booking]:
    check_participant(request.participant)
    for folder in filter(None, (request.folder, request.backup)):
        check_writable(folder)
    if request.backup and request.backup.samefile(request.folder):
        raise NeigError("--backup must be another folder than --data, best on another disk.")
    with (_reopen if request.resume else _open_new)(request) as (info, files, schedule):
        logbook = Logbook(files.journal, files.log, log_columns(info.task))
        yield Booking(info, files, schedule, logbook, request.backup)


Opened = Iterator[tuple[SessionInfo, SessionFiles, pd.DataFrame]]


@contextmanager
def _open_new(request: Request) -> Opened:
    session = request.session or 1
    given = find_schedule(request.schedule, request.participant, session) if request.schedule else None
    named = task_named_in(given) if given else ""
    task = load_task(request.task or (named if named in BUILT_IN else DEFAULT_TASK))
    own = _own_sessions(request).values()
    participant = next((info.participant for info in own), request.participant)
    files = SessionFiles(request.folder, log_stem(participant, task.name, session, request.source))

    with files.locked():
        for folder in filter(None, (request.folder, request.backup)):
            if found := SessionFiles(folder, files.stem).existing():
                raise NeigError(
                    f"{found[0]} exists, and data are never overwritten. "
                    "Continue that session with --resume, or give another --participant or --session."
                )
        with folder_lock(request.folder):
            seed = secrets.randbelow(10**9) if request.seed is None else request.seed
            earlier = next((info for info in own if info.task.name == task.name), None)
            if given:
                schedule = read_schedule(given, task, session)
                condition = condition_of(schedule, task, session)
                if earlier and earlier.condition.first_prime != condition.first_prime:
                    raise NeigError(f"{given} has the prime that '{participant}' played in another session.")
            else:
                condition = earlier.condition if earlier else _first_condition(request, task, session)
                schedule = generate_schedule(task, seed, session, condition)
            info = SessionInfo(
                participant=participant, session=session, source=request.source, task=task, seed=seed,
                condition=condition, software=software_versions(), started=wall_time(),
                language=request.language or (earlier.language if earlier else "en"),
                details=(earlier.details if earlier else {}) | request.details,
            )  # fmt: skip
            write_table(schedule, files.schedule)
            files.journal.touch()
            info.write(files.info)
        try:
            yield info, files, schedule
        finally:
            if not info.runs:  # the window never opened: free the ID and the condition
                for path in files.paths:
                    path.unlink(missing_ok=True)


@contextmanager
def _reopen(request: Request) -> Opened:
    task = load_task(request.task).name if request.task else None
    found = {
        path: info
        for path, info in _own_sessions(request).items()
        if task in (None, info.task.name) and request.session in (None, info.session)
    }
    found = {path: info for path, info in found.items() if not info.finished} or found
    if not found:
        raise NeigError(
            f"{request.folder} has no such session of '{request.participant}' to resume. "
            "Repeat the first command with --resume added; `neig status` lists the sessions and any damage."
        )
    if len(found) > 1:
        names = " and ".join(path.stem for path in found)
        raise NeigError(f"{names} could each be meant. Say which with --task and --session.")
    ((path, info),) = found.items()
    files = SessionFiles(request.folder, path.stem)
    with files.locked():
        if not files.journal.exists():
            raise NeigError(f"{files.journal} is missing, and resuming needs it. Restore it from the backup.")
        if request.backup:
            _check_backup_is_ours(files, info, request.backup)
        info.language = request.language or info.language
        yield info, files, read_schedule(files.schedule, info.task, info.session)


def _own_sessions(request: Request) -> dict[Path, SessionInfo]:
    return {
        path: info
        for path, info in sessions_in(request.folder)[0].items()
        if (person_key(info.participant), info.source) == (person_key(request.participant), request.source)
    }


def _first_condition(request: Request, task: Task, session: int) -> Condition:
    if task.prime and session > 1 and request.source == "person":
        raise NeigError(
            f"{request.folder} has no session 1 of '{request.participant}', on which this session's prime depends. "
            "Check the ID and --data, or give a --schedule."
        )
    peers = {
        person_key(info.participant): info.condition
        for info in sessions_in(request.folder)[0].values()
        if (info.task.name, info.source) == (task.name, request.source)
    }
    return least_used(task, peers.values())


def _check_backup_is_ours(files: SessionFiles, info: SessionInfo, backup: Path) -> None:
    copy = SessionFiles(backup, files.stem)
    theirs = read_info(copy.info) or info
    journal = copy.journal.read_bytes() if copy.journal.exists() else b""
    if theirs.started != info.started or not files.journal.read_bytes().startswith(journal):
        raise NeigError(f"{copy.journal} holds trials that {files.journal} lacks. Check which is right.")

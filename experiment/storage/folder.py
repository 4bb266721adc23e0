"""The data folder: which files make up a session, and who may write them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from neig_common.errors import NeigError
from neig_common.files import read_text, write_atomically
from schedules.files.log_format import SessionInfo, person_key, read_info

_MIN_FREE_BYTES = 20_000_000
_PROBE_BYTES = 4096  # written to try a folder out
_LOCK_TIMEOUT = 0.5  # seconds; `is_running` in another process holds a lock for a moment
_MAX_ERASED_LOG_BYTES = 10**7
_ERASED_LOG = "erased.log"  # a line for each participant: the ID and the date


@dataclass(frozen=True)
class SessionFiles:
    """The paths of one session's files, which need not exist.

    Attributes
    ----------
    folder
        The data folder, or a backup of it.
    stem
        The name that the files share, before their extensions.
    """

    folder: Path
    stem: str

    @property
    def log(self) -> Path:
        """The CSV log, with a row for each trial played."""
        return self.folder / f"{self.stem}.csv"

    @property
    def info(self) -> Path:
        """The JSON file, which holds the session's `SessionInfo`."""
        return self.folder / f"{self.stem}.json"

    @property
    def schedule(self) -> Path:
        """The CSV schedule, with a row for each trial that could be played."""
        return self.folder / f"{self.stem}.schedule.csv"

    @property
    def journal(self) -> Path:
        """The journal, which is the record from which the log is written."""
        return self.folder / f"{self.stem}.journal"

    @property
    def pulses(self) -> Path:
        """The times of the scanner's pulses, one a line, in seconds from the session's start."""
        return self.folder / f"{self.stem}.pulses"

    @property
    def paths(self) -> tuple[Path, ...]:
        """The paths of the journal, log, JSON file, schedule and pulses."""
        return self.journal, self.log, self.info, self.schedule, self.pulses

    def existing(self) -> list[Path]:
        """Return those of the session's files that exist and are not empty, in any letter case."""
        names = {person_key(path.name) for path in self.paths}
        in_folder = visible_files(self.folder, "*")
        return [path for path in in_folder if person_key(path.name) in names and path.stat().st_size]

    def edited_logs(self) -> list[Path]:
        """Return the versions of the log that another program saved, and that were set aside."""
        prefix = f"{self.log.name}.edited-"
        return [path for path in visible_files(self.folder, "*") if path.name.startswith(prefix)]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the session's lock, or raise `NeigError` if another process has it.

        The system drops the lock when its process dies, however it dies.
        """
        try:
            held = _lock(self.folder, person_key(self.stem)).acquire(timeout=_LOCK_TIMEOUT)
        except Timeout:
            raise NeigError(
                f"Another runner has the session {self.stem} open. Close that one first."
            ) from None
        with held:
            yield

    @property
    def is_running(self) -> bool:
        """Whether a process holds the session's lock."""
        try:
            with _lock(self.folder, person_key(self.stem)).acquire(timeout=0):
                return False
        except OSError as error:  # a folder that we may only read has no runner of ours in it
            return isinstance(error, Timeout)


def folder_lock(folder: Path) -> FileLock:
    """Return the lock to hold while choosing a condition, so that booths that start together get different ones."""
    return _lock(folder, ".folder")


def visible_files(folder: Path, pattern: str) -> list[Path]:
    """Return the sorted paths in `folder` that match a glob pattern, except hidden ones.

    On a USB stick or a network drive, macOS puts a hidden ._NAME beside each file.
    """
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def sessions_in(folder: Path) -> tuple[dict[Path, SessionInfo], list[str]]:
    """Return a folder's sessions by the path of their JSON file, and a message for each that is unreadable.

    A damaged file raises no error, since it must not keep another participant waiting.
    """
    sessions = {}
    problems = []
    for path in visible_files(folder, "*_s[0-9]*.json"):
        try:
            if info := read_info(path):
                sessions[path] = info
        except NeigError as error:
            problems.append(str(error))
    return sessions, problems


def erased_participants(folder: Path) -> list[str]:
    """Return the IDs of the participants whose files were erased from this folder."""
    path = folder / _ERASED_LOG
    if not path.is_file():
        return []
    lines = read_text(path, _MAX_ERASED_LOG_BYTES).splitlines()
    return [line.partition(" ")[0] for line in lines]


def record_erasure(folder: Path, participant: str, date: str) -> None:
    """Note in the folder that a participant withdrew on `date`, so that their ID is never used again."""
    if participant not in erased_participants(folder):
        with (folder / _ERASED_LOG).open("a", encoding="utf-8") as file:
            file.write(f"{participant} withdrew on {date}\n")


def check_writable(folder: Path) -> None:
    """Raise `NeigError` unless a file can be written in `folder`, and its disk has room for a session."""
    try:
        # Not tempfile, which on Windows takes a refusal for a name in use, and tries billions of others.
        probe = folder / f".{uuid.uuid4().hex}.tmp"
        write_atomically(probe, bytes(_PROBE_BYTES))
        probe.unlink()
    except OSError as error:
        raise NeigError(f"Cannot write in {folder} ({error.strerror}). Choose another folder.") from None
    if shutil.disk_usage(folder).free < _MIN_FREE_BYTES:
        raise NeigError(f"The disk of {folder} has less than {_MIN_FREE_BYTES // 10**6} MB free. Make room.")


def _lock(folder: Path, name: str) -> FileLock:
    return FileLock(folder / ".locks" / f"{name}.lock")

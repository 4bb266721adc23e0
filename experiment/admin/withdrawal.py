"""Take sessions out of a study: a participant who withdraws their consent, or a session started by mistake."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from itertools import count
from pathlib import Path

from experiment.storage.folder import (
    SessionFiles,
    erased_participants,
    record_erasure,
    sessions_in,
    visible_files,
)
from neig_common.errors import NeigError
from neig_common.files import write_atomically
from neig_common.table_reader import read_table
from schedules.files.log_format import SessionInfo, person_key, read_info

_RESULT_FILES = ("fits.csv", "participants.tsv")  # the files of a fit and of a BIDS export that list people
_SEARCH_DEPTH = 3  # folders down


@dataclass
class Changes:
    """What a withdrawal, a voiding or the undoing of either has done.

    Attributes
    ----------
    sessions
        The sessions concerned.
    files
        The files that were marked, renamed or erased.
    problems
        A message for each backup that could not be found or read, and so is unchanged.
    """

    sessions: list[SessionInfo]
    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def withdraw(participant: str, folder: Path, erase: bool = False) -> Changes:
    """Mark all of a participant's sessions as withdrawn, in the backup too. With `erase`, delete their files."""
    sessions = sessions_of(participant, folder)
    changes = Changes(list(sessions.values()))
    with _all_copies_locked(sessions, changes) as copies:
        for files, info in reversed(copies):  # originals first, in case a backup cannot be written
            info.withdrawn = info.withdrawn or date.today().isoformat()
            info.write(files.info)
            if not erase:
                changes.files.append(files.info)
        if erase:
            for files, info in copies:  # a backup first, since only its original says where it is
                record_erasure(files.folder, info.participant, info.withdrawn)
                # The JSON file goes last: a log without it would not say that it is withdrawn.
                for path in [*_data_files(files), files.info]:
                    path.unlink()
                    changes.files.append(path)
    return changes


def undo_withdrawal(participant: str, folder: Path) -> Changes:
    """Take the mark of withdrawal off all of a participant's sessions, in the backup too."""
    if person_key(participant) in map(person_key, erased_participants(folder)):
        raise NeigError(f"The files of '{participant}' were erased, so their withdrawal cannot be undone.")
    sessions = sessions_of(participant, folder)
    changes = Changes(list(sessions.values()))
    with _all_copies_locked(sessions, changes) as copies:
        marked = [(files, info) for files, info in copies if info.withdrawn]
        if not marked:
            raise NeigError(f"'{participant}' has not withdrawn, so there is nothing to undo.")
        for files, info in marked:
            info.withdrawn = ""
            info.write(files.info)
            changes.files.append(files.info)
    return changes


def void(participant: str, folder: Path, task: str | None = None, session: int | None = None) -> Changes:
    """Mark one session as a mistake and rename its files, which frees its ID and its condition.

    Nothing is deleted. `task` and `session` say which session, if the participant has several.
    """
    # One that is marked but still has its own name was being voided when the command was killed.
    candidates = {
        files: info
        for files, info in _matching_sessions(participant, folder, task, session).items()
        if not info.voided or files.stem == info.stem
    }
    if not candidates:
        raise NeigError(f"{folder} has no such session of '{participant}'. `neig status` lists them.")
    original, info = _single_session(candidates, "--task and --session")
    changes = Changes([info])
    with original.locked():
        copies = _copies(original, info, changes)
        stem = _voided_stem(list(copies), info)
        changes.files = _rename_copies(copies, stem, voided=date.today().isoformat())
    return changes


def undo_voiding(
    participant: str,
    folder: Path,
    task: str | None = None,
    session: int | None = None,
    number: int | None = None,
) -> Changes:
    """Bring back a voided session under its original name.

    `task`, `session` and `number` say which, if there are several. `number` follows _voided in its files' names.
    """
    candidates = {}
    for files, info in _matching_sessions(participant, folder, task, session).items():
        is_renamed = files.stem != info.stem
        has_number = number is None or files.stem.endswith(f"_voided{number}")
        if info.voided and is_renamed and has_number:
            candidates[files] = info
    if not candidates:
        raise NeigError(f"{folder} has no such voided session of '{participant}'. `neig status` lists them.")
    voided, info = _single_session(candidates, "--task, --session and --number")
    changes = Changes([info])
    with SessionFiles(folder, info.stem).locked():
        copies = _copies(voided, info, changes)
        for copy in copies:
            if in_the_way := SessionFiles(copy.folder, info.stem).existing():
                raise NeigError(
                    f"{in_the_way[0]} exists, so the voided session cannot have its name back. Void that one first."
                )
        changes.files = _rename_copies(copies, info.stem, voided="")
    return changes


def results_listing(participant: str, folder: Path) -> list[Path]:
    """Find the fits and BIDS exports that list a participant, under the data folder's parent and the working folder."""
    paths: set[Path] = set()
    for root in {folder.resolve().parent, Path.cwd()}:
        for depth in range(_SEARCH_DEPTH + 1):
            for name in _RESULT_FILES:
                paths.update(root.glob("*/" * depth + name))
    return sorted(path for path in paths if _lists_participant(path, participant))


def sessions_of(participant: str, folder: Path) -> dict[SessionFiles, SessionInfo]:
    """Return all of a participant's sessions in a data folder, voided ones too.

    Raises `NeigError` if there is none, or if one of their logs has no readable JSON file.
    """
    sessions, problems = sessions_in(folder)
    participant_sessions = {
        SessionFiles(folder, path.stem): info
        for path, info in sessions.items()
        if person_key(info.participant) == person_key(participant)
    }
    # A log whose JSON file is damaged or gone could not be marked, and would still be fitted.
    logs = (log for log in visible_files(folder, "*_*_s[0-9]*.csv") if not log.stem.endswith(".schedule"))
    for log in logs:
        has_their_id = person_key(log.name).startswith(person_key(participant) + "_")
        if has_their_id and log.with_suffix(".json") not in sessions and _lists_participant(log, participant):
            cause = next((p for p in problems if log.stem in p), f"{log} has no JSON file beside it.")
            raise NeigError(f"{cause} Nothing was changed; restore that file, or move the log away.")
    if not participant_sessions:
        raise NeigError(f"{folder} has no session of '{participant}'. `neig status` lists the sessions.")
    return participant_sessions


def _matching_sessions(
    participant: str, folder: Path, task: str | None, session: int | None
) -> dict[SessionFiles, SessionInfo]:
    """Return a participant's sessions of this task and with this number. None matches any."""
    return {
        files: info
        for files, info in sessions_of(participant, folder).items()
        if task in (None, info.task.name) and session in (None, info.session)
    }


def _single_session(
    candidates: dict[SessionFiles, SessionInfo], options: str
) -> tuple[SessionFiles, SessionInfo]:
    """Return the one session that is meant, preferring a person's to a pilot's of the same ID.

    If several remain, the error tells the user to choose with the command-line `options`.
    """
    by_people = {files: info for files, info in candidates.items() if info.source == "person"}
    candidates = by_people or candidates
    if len(candidates) > 1:
        names = " and ".join(files.stem for files in candidates)
        raise NeigError(f"{names} could each be meant. Say which with {options}; `neig status` lists them.")
    return next(iter(candidates.items()))


def _voided_stem(copies: list[SessionFiles], info: SessionInfo) -> str:
    """Return the stem that a killed `void` already gave this session, or else the first free in every folder."""
    for files in copies:
        if stem := _stem_given_by_void(files, info):
            return stem

    def is_free(stem: str) -> bool:
        return not any(SessionFiles(copy.folder, stem).existing() for copy in copies)

    stems = (f"{info.stem}_voided{number}" for number in count(1))
    return next(filter(is_free, stems))


def _rename_copies(copies: dict[SessionFiles, SessionInfo], stem: str, voided: str) -> list[Path]:
    """Give each copy of a session this stem and this date of voiding, or, if any file resists, change nothing.

    Returns the new JSON files.
    """
    try:
        with ExitStack() as undo:
            for files, info in copies.items():
                if files.stem != stem:
                    _rename_copy(files, SessionFiles(files.folder, stem), info, voided, undo)
            undo.pop_all()
    except OSError as error:
        # An atomic write fails on its temporary file, whose name would mean nothing to the user.
        path = error.filename2 if Path(error.filename or "").suffix == ".tmp" else error.filename
        raise NeigError(
            f"{path or 'A file'} cannot be changed ({error.strerror}), so the session is as it was. "
            "Close any program that has it open, such as Excel, and repeat the command."
        ) from None
    return [SessionFiles(files.folder, stem).info for files in copies]


def _rename_copy(
    old: SessionFiles, new: SessionFiles, info: SessionInfo, voided: str, undo: ExitStack
) -> None:
    """Move one copy of a session from `old` to `new`. Each step that succeeds leaves its reverse on `undo`."""
    # Marked under both names while the files move, so that after a kill no log is without its mark.
    marked = info.model_copy(update={"voided": voided or info.voided})
    for path in (old.info, new.info):
        before = path.read_bytes() if path.exists() else None
        marked.write(path)
        undo.callback(_restore, path, before)
    for path in _data_files(old):
        renamed = path.with_name(new.stem + path.name.removeprefix(old.stem))
        if renamed.exists() and renamed.stat().st_size:
            raise NeigError(f"{renamed} exists, and data are never overwritten. Move it away first.")
        path.replace(renamed)
        undo.callback(renamed.rename, path)
    old.info.unlink()
    undo.callback(marked.write, old.info)
    if not voided:
        info.model_copy(update={"voided": ""}).write(new.info)


def _restore(path: Path, content: bytes | None) -> None:
    """Put back a file's earlier content, or delete the file if it had none."""
    if content is None:
        path.unlink()
    else:
        write_atomically(path, content)


def _data_files(files: SessionFiles) -> list[Path]:
    """Return those of a session's files that exist, edited logs included, besides its JSON file."""
    edited_logs = files.edited_logs()
    return edited_logs + [path for path in files.paths if path != files.info and path.exists()]


@contextmanager
def _all_copies_locked(
    sessions: dict[SessionFiles, SessionInfo], changes: Changes
) -> Iterator[list[tuple[SessionFiles, SessionInfo]]]:
    """Lock these sessions against runners, and yield all their copies, each backup before its original."""
    with ExitStack() as locks:
        for files in sessions:
            locks.enter_context(files.locked())
        copies: list[tuple[SessionFiles, SessionInfo]] = []
        for files, info in sessions.items():
            copies += _copies(files, info, changes).items()
        yield copies


def _copies(files: SessionFiles, info: SessionInfo, changes: Changes) -> dict[SessionFiles, SessionInfo]:
    """Return a session's backup, if it has one, and then its original, each with the settings stored there.

    A backup that is missing or damaged is noted in `changes.problems`.
    """
    backup = SessionFiles(Path(info.backup), files.stem)
    if not info.backup or (backup.folder.is_dir() and backup.folder.samefile(files.folder)):
        return {files: info}
    if not backup.info.exists():  # `void` may have been stopped once it had renamed the backup
        backup = SessionFiles(backup.folder, _stem_given_by_void(backup, info) or backup.stem)
    with suppress(NeigError):  # a damaged backup must not keep the original in the study
        if (backup_info := read_info(backup.info)) and backup_info.started == info.started:
            return {backup: backup_info, files: info}
    changes.problems.append(
        f"The backup of {files.stem} was not found in {info.backup}, or is damaged, so it is unchanged. "
        "Find it, and repeat this command with its folder as --data."
    )
    return {files: info}


def _stem_given_by_void(files: SessionFiles, info: SessionInfo) -> str | None:
    """Return the stem under which `void` has put this session, or part of it, in the folder of `files`."""
    sessions, _problems = sessions_in(files.folder)
    for path, other in sessions.items():
        if path.stem.startswith(f"{info.stem}_voided") and other.started == info.started:
            return path.stem
    return None


def _lists_participant(path: Path, participant: str) -> bool:
    """Return whether the table at `path` names this participant. One that cannot be read does not."""
    try:
        table = read_table(path, ("participant", "participant_id"))
        names = [*table.text("participant"), *table.text("participant_id").str.removeprefix("sub-")]
    except (NeigError, OSError):  # not one of ours
        return False
    return person_key(participant) in map(person_key, names)

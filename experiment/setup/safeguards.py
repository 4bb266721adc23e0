"""Check a run's options against the data folder. Each check raises `NeigError` on what is surely a slip."""

from pathlib import Path

from experiment.rows import trial_key
from experiment.setup.run_options import RunOptions
from experiment.storage.folder import SessionFiles, erased_participants, sessions_in
from experiment.storage.journal import read_trials
from neig_common.errors import NeigError
from neig_common.files import is_safe_name
from schedules.files.log_format import SessionInfo, person_key, read_info
from schedules.files.task_file import DEFAULT_TASK


def valid_sessions(folder: Path) -> dict[Path, SessionInfo]:
    """Return a folder's sessions that are neither voided nor withdrawn, by the path of their JSON file."""
    sessions, _problems = sessions_in(folder)
    return {path: info for path, info in sessions.items() if not (info.voided or info.withdrawn)}


def participant_sessions(options: RunOptions) -> dict[Path, SessionInfo]:
    """Return the valid sessions with this run's participant and source, by the path of their JSON file."""
    return {
        path: info
        for path, info in valid_sessions(options.folder).items()
        if (person_key(info.participant), info.source) == (person_key(options.participant), options.source)
    }


def check_participant(options: RunOptions) -> None:
    """Refuse an ID that cannot be part of a file name, or that belongs to someone who withdrew."""
    participant = options.participant
    folder = options.folder
    if not is_safe_name(participant):
        raise NeigError(
            f"The ID {participant!r} is no safe file name. Use up to 60 letters and digits, with - _ or . between."
        )
    sessions, _problems = sessions_in(folder)
    withdrawn = [info.participant for info in sessions.values() if info.withdrawn]
    if person_key(participant) in map(person_key, [*withdrawn, *erased_participants(folder)]):
        raise NeigError(f"'{participant}' has withdrawn from this study. Give anyone else another ID.")


def check_task_is_named(options: RunOptions) -> None:
    """Refuse to fall back on the default task in a folder that holds sessions of another."""
    if options.task or options.resume or (options.schedule and not options.own_schedule):
        return
    sessions = valid_sessions(options.folder).values()
    study = [info for info in sessions if info.source == "person"] or sessions
    if other_tasks := sorted({info.task.name for info in study} - {DEFAULT_TASK}):
        raise NeigError(
            f"{options.folder} holds sessions of '{other_tasks[0]}', and no --task was given. Say which task to run."
        )


def check_session_order(options: RunOptions, task: str) -> None:
    """Refuse a person's session of the named task unless the folder holds all their earlier ones."""
    session = options.session or 1
    stored_numbers = {
        info.session for info in participant_sessions(options).values() if info.task.name == task
    }
    if options.source != "person":
        return
    missing = [number for number in range(1, session) if number not in stored_numbers]
    if missing:
        raise NeigError(
            f"{options.folder} has no session {missing[0]} of '{options.participant}' in '{task}', which must come "
            f"before session {session}. Check the ID, --task and --data. If it ran elsewhere, copy its files here."
        )


def check_group(options: RunOptions, stored: SessionInfo) -> None:
    """Refuse a group other than the one in the participant's `stored` session."""
    group = stored.details.get("group", "")
    if options.details.get("group", group).lower() != group.lower():
        first_group = f"the group {group!r}" if group else "no group"
        raise NeigError(
            f"'{stored.participant}' began in {first_group}. Check the ID; if it is right, leave the group out."
        )


def check_backup(options: RunOptions) -> None:
    """Refuse a backup folder whose parent does not exist, or that is the data folder itself."""
    if (backup := options.backup) is None:
        return
    if not backup.resolve().parent.is_dir():
        raise NeigError(f"--backup: there is no folder {backup.parent}. Is the drive plugged in?")
    if backup.exists() and backup.samefile(options.folder):
        raise NeigError("--backup must be another folder than --data, best on another disk.")


def check_backup_is_ours(files: SessionFiles, info: SessionInfo, backup: Path) -> None:
    """Refuse to resume if that would overwrite a backup of another session, or one with other trials."""
    copy = SessionFiles(backup, files.stem)
    backup_info = read_info(copy.info) or info
    if backup_info.started != info.started or not _choices(copy) <= _choices(files):
        raise NeigError(
            f"{copy.journal} holds trials that {files.journal} lacks. Copy the right one over the other."
        )


def _choices(files: SessionFiles) -> set[object]:
    """Return the key and the choice of each trial that these files hold."""
    return {(trial_key(row), row.get("choice") or "") for row in read_trials(files.journal, files.log)}

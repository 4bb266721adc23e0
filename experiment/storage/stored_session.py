"""A session that this process alone may write, and its backup."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from experiment.storage.folder import SessionFiles
from experiment.storage.journal import Journal, append_to_disk
from neig_common.files import write_atomically
from schedules.files.log_format import SessionInfo


@dataclass
class StoredSession:
    """An open session: its settings, schedule and trials, and the files that hold them.

    Attributes
    ----------
    info
        The contents of its JSON file.
    files
        The paths of its files in the data folder.
    schedule
        Every trial that could be played.
    journal
        The trials played so far.
    doubts
        Warnings about the setup, for the experimenter to read before the start.
    warnings
        What went wrong in the latest save.
    is_backed_up
        Whether the latest save reached the backup.
    unsaved_pulses
        The scanner's pulses that are not yet on disk, in seconds from the session's start.
    """

    info: SessionInfo
    files: SessionFiles
    schedule: pd.DataFrame
    journal: Journal
    doubts: list[str]
    warnings: list[str] = field(default_factory=list)
    is_backed_up: bool = False
    unsaved_pulses: list[float] = field(default_factory=list)

    def save(self) -> None:
        """Bring every file up to date. A copy that fails is reported, but is no reason to stop."""
        self.warnings = []
        self.is_backed_up = False
        try:
            self._save_originals()
        finally:
            self._save_backup()

    def save_pulses(self) -> None:
        """Append the scanner's unsaved pulses to their file."""
        if self.unsaved_pulses:
            append_to_disk(self.files.pulses, "".join(f"{time:.5f}\n" for time in self.unsaved_pulses))
            self.unsaved_pulses.clear()

    def _save_originals(self) -> None:
        self.save_pulses()
        self.journal.update_log()
        if not self.journal.is_copied:
            self.warnings.append(
                f"{self.files.log} is open in another program and lacks trials, which are safe in the journal. "
                "Close it, then repeat this command with --resume."
            )
        try:
            self.info.write(self.files.info)
        except PermissionError:  # on Windows, a virus scanner reading it is enough
            self.warnings.append(
                f"{self.files.info} was locked. To update it, repeat this command with --resume."
            )

    def _save_backup(self) -> None:
        """Copy the session to its backup folder, if it has one.

        The log and the JSON file are written from memory, since on a full data disk the originals are out of
        date.
        """
        if not self.info.backup:
            return
        files = self.files
        backup = SessionFiles(Path(self.info.backup), self.files.stem)
        try:
            # samefile raises if the drive is gone, rather than make a folder in its place.
            if backup.folder.samefile(files.folder):
                return
            for path in filter(Path.exists, (files.journal, files.schedule, files.pulses)):
                write_atomically(backup.folder / path.name, path.read_bytes())
            write_atomically(backup.log, self.journal.log_text())
            self.info.write(backup.info)
            self.is_backed_up = True
        except OSError as error:
            self.warnings.append(
                f"The backup to {self.info.backup} failed ({error.strerror}). Copy the files by hand."
            )

"""A session's trials on disk.

The journal is the record: a line of JSON is forced to disk before each outcome is shown, another is added
as it appears, and a last one when the trial ends. The CSV log is a copy for people and programs to read. It
can therefore be half-written, locked by Excel or saved by it, and still be made whole again.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pandas as pd

from experiment.rows import Row, trial_key
from neig_common.errors import NeigError
from neig_common.files import sync_to_disk, write_atomically
from neig_common.table_reader import read_table
from neig_common.table_writer import csv_line
from neig_common.tables import format_cell
from schedules.columns import describe_column


def read_journal(path: Path) -> list[Row]:
    """Return a journal's latest entry for each trial, in order of play.

    A last line that a crash cut short is ignored, since it was never acted on.
    """
    rows = {}
    *complete_lines, _unfinished = path.read_bytes().split(b"\n")
    for number, line in enumerate(complete_lines, 1):
        try:
            row = json.loads(line)
            rows[trial_key(row)] = row
        except (ValueError, KeyError, TypeError):
            raise NeigError(
                f"{path} is damaged at line {number}. Remove it, and --resume rebuilds it from the log."
            ) from None
    return list(rows.values())


def read_log(path: Path) -> list[Row]:
    """Return a CSV log's rows as the journal would give them, less any that a crash cut short."""
    table = read_table(path, ("phase", "trial", "choice"))
    table.require(("phase", "block", "trial"))
    if "wall_time" in table:
        table = table.rows(table.text("wall_time") != "")
    columns = {}
    for name in table.cells.columns:
        columns[name] = table.numbers(name) if _is_numeric_column(name) else table.text(name)
    rows = []
    for record in pd.DataFrame(columns).to_dict("records"):
        # Empty cells are left out, except `best`, which every row is expected to have.
        row = {
            name: _int_if_whole(value)
            for name, value in record.items()
            if name == "best" or format_cell(value)
        }
        rows.append(row)
    return sorted(rows, key=_order_of_play)


def read_trials(journal: Path, log: Path) -> list[Row]:
    """Return every trial that was played: those in the journal, then any that only the log has."""
    rows = read_journal(journal) if journal.exists() else []
    return rows + _only_in_log(log, rows)


class Journal:
    """Writes a session's journal, and keeps its CSV log in step with it.

    Opening one repairs both files: it drops a line that a crash cut short, journals any trials that only the
    log has, and rewrites the log if it is behind.

    Parameters
    ----------
    path, log
        The paths of the journal and of the log. Neither need exist.
    columns
        The log's columns.
    identity
        The cells that are the same on every row, such as the participant's ID.

    Attributes
    ----------
    rows
        The latest entry for each trial, in order of play. The list is updated in place.
    log_is_current
        Whether the log holds every row, except at most the one in play.
    """

    def __init__(self, path: Path, log: Path, columns: Sequence[str], identity: Row) -> None:
        self.path = path
        self.log = log
        self.planned_columns = list(columns)
        self.columns = list(columns)
        path.touch()
        self.rows = read_journal(path)
        end_of_last_line = path.read_bytes().rfind(b"\n") + 1
        os.truncate(path, end_of_last_line)
        for row in _only_in_log(log, self.rows):
            self.record(row | identity)
        self.is_copied = False
        self.update_log()

    def record(self, row: Row, wait_for_disk: bool = True) -> None:
        """Append an entry for a new trial, or a newer one for the latest trial.

        Without `wait_for_disk`, the entry survives the death of the process, but perhaps not a power cut.
        """
        line = json.dumps(row) + "\n"
        if wait_for_disk:
            append_to_disk(self.path, line)
        else:
            with self.path.open("ab") as file:
                file.write(line.encode())
        if self.rows and trial_key(self.rows[-1]) == trial_key(row):
            self.rows.pop()
        self.rows.append(row)

    def complete(self, row: Row) -> None:
        """Journal a trial that has ended, and append it to the log if that is up to date and not locked."""
        self.record(row)
        if self.is_copied:
            try:
                append_to_disk(self.log, _log_line(row, self.columns))
            except PermissionError:  # Excel has it open; the journal holds the row until the next break
                self.is_copied = False

    def update_log(self) -> None:
        """Bring the log level with the journal. If someone has changed it, their version is kept aside."""
        if "shown" not in self.columns and any("shown" in row for row in self.rows):
            self.columns.append("shown")  # a trial was cut off before its outcome, and the log must say so
        text = self.log_text().encode()
        self.is_copied = False
        with suppress(PermissionError):
            on_disk = self.log.read_bytes() if self.log.exists() else b""
            # A log that is merely behind is the start of the full text, with or without an added `shown`.
            is_unedited = text.startswith(on_disk) or self._text(self.planned_columns).encode().startswith(
                on_disk
            )
            if not is_unedited:
                edited_name = f"{self.log.name}.edited-{datetime.now():%Y%m%d-%H%M%S-%f}"
                self.log.rename(self.log.with_name(edited_name))
            if on_disk != text:
                write_atomically(self.log, text)
            self.is_copied = True

    def log_text(self) -> str:
        """Return the whole CSV log, header included, as it should be on disk."""
        return self._text(self.columns)

    def _text(self, columns: Sequence[str]) -> str:
        return csv_line(columns) + "".join(_log_line(row, columns) for row in self.rows)


def _log_line(row: Row, columns: Sequence[str]) -> str:
    """Return a row as a line of the log. One with no `shown` showed the chosen symbol's reward."""
    cells = {"shown": "chosen"} | row
    return csv_line(cells.get(column) for column in columns)


def _only_in_log(log: Path, journalled: Sequence[Row]) -> list[Row]:
    """Return the log's trials that are not among `journalled`, as when a journal was lost or restored."""
    keys = set(map(trial_key, journalled))
    try:
        return [row for row in read_log(log) if trial_key(row) not in keys]
    except NeigError:  # no log, or one spoilt past reading, has nothing to add
        return []


def _is_numeric_column(name: str) -> bool:
    """Return whether the journal holds this column's cells as numbers."""
    if name in ("session", "block", "game"):  # labels to the analysis, but counted here
        return True
    column = describe_column(name)
    return column is not None and column.type not in ("text", "label")


def _int_if_whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _order_of_play(row: Row) -> tuple[bool, int, int]:
    return row["phase"] != "training", row["block"], row["trial"]


def append_to_disk(path: Path, text: str) -> None:
    """Append text to a file, and return only once it has reached the disk."""
    with path.open("ab") as file:
        file.write(text.encode())
        file.flush()
        sync_to_disk(file.fileno())

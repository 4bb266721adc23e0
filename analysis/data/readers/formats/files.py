"""Find the files that hold trials, and hand each to its reader."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from analysis.data.readers.columns.roles import (
    assign_roles,
    has_column_for,
    holds_trials,
    is_from_neig,
    landmarks,
    with_suitable_roles,
)
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.formats.bids import BIDS_ENDINGS, bids_files, is_bids, read_bids, superseded_files
from analysis.data.readers.formats.builder import loop_counters, read_builder
from analysis.data.readers.formats.events import with_a_row_per_trial
from analysis.data.readers.formats.log import read_log
from analysis.data.readers.formats.plain import read_plain
from analysis.data.readers.hints import Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged
from neig_common.table_reader import OTHER_FORMATS, WORKBOOKS, NoHeaderError, other_format, read_table
from neig_common.tables import Table
from schedules.files.log_format import read_info

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)
_HIDDEN_PREFIXES = (".", "~$")  # the second is that of Excel's lock files
_OUTPUT_COLUMNS = ("episode", "file", "model")  # one of these marks a schedule or a table of results
_MAX_LISTED_FILES = 10  # in a note


@dataclass
class _FolderContents:
    """A folder's tables, sorted by kind. Schedules and results are in none of these.

    Attributes
    ----------
    logs
        neig's own logs.
    plain_tables
        Any other tables of trials.
    skipped
        The files that might have held trials, by their suffixes, and do not.
    header_errors
        For each of those in which no header was found, the message that says so.
    """

    logs: dict[Path, Table] = field(default_factory=dict)
    plain_tables: dict[Path, Table] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)
    header_errors: list[str] = field(default_factory=list)


def read_files(paths: Sequence[Path], hints: Hints, notes: list[str]) -> list[TrialFile]:
    """Read the trials in these files and folders: each file once, however many of the paths lead to it.

    A sentence is added to `notes` for each kind of file that a folder has, and that is left out.
    """
    tables = {}
    for given in paths:
        if not given.exists():
            raise NeigError(f"There is no file or folder {given}.")
        by_path = _read_folder(given, hints, notes) if given.is_dir() else {given: _read_table(given, hints)}
        for path, table in by_path.items():
            tables[path.resolve()] = path, table
    is_alone = len(tables) == 1
    return [read_trials(table, hints, path, is_alone) for path, table in tables.values()]


def read_trials(table: Table, hints: Hints, path: Path | None = None, is_alone: bool = True) -> TrialFile:
    """Give a table's columns their roles and bring it to a row per trial, as its kind of file requires.

    `path` is None for a table in memory. `is_alone` says that no other table is read with it.
    """
    if path and (info := read_info(path.with_suffix(".json"))):
        return read_log(table, path, info, hints)
    file = assign_roles(table, hints)
    file = with_a_row_per_trial(file, hints)
    file = with_suitable_roles(file, hints)
    if path and path.name.endswith(BIDS_ENDINGS):
        file = read_bids(file, path)
    elif loop_counters(table):
        file = read_builder(file)
    return read_plain(file, path, hints, is_alone)


def _read_table(path: Path, hints: Hints) -> Table:
    choice_column = hints.columns.get("choice", "choice").lower()
    return read_table(path, landmarks(hints), choice_column)


def _read_folder(folder: Path, hints: Hints, notes: list[str]) -> dict[Path, Table]:
    """A folder's logs; or, if it has none, its tables of trials. Schedules and results are passed over."""
    paths = _visible_files(folder)
    info_files = {path for path in paths if path.suffix == ".json" and read_info(path)}
    contents = _sort_tables(paths, info_files, hints)
    logs = contents.logs
    tables = contents.plain_tables
    if not logs and not tables:
        _refuse_folder(folder, paths, contents, hints)

    if logs:
        _note_left_out(list(tables), "not logs", notes)
    else:
        has_choice = {path: has_column_for(table, "choice", hints) for path, table in tables.items()}
        superseded = superseded_files(has_choice)
        tables = {path: table for path, table in tables.items() if path not in superseded}
        _note_left_out(superseded, "the trials are in the other kind of BIDS file", notes)
        _note_left_out(contents.skipped, "not tables of trials", notes)
    in_other_formats = [path for path in paths if path.suffix.lower() in (*OTHER_FORMATS, ".dat")]
    _note_left_out(in_other_formats, "not CSV or xlsx", notes)
    logged_stems = {path.stem for path, table in logs.items() if len(table.cells)}
    without_logs = [path for path in sorted(info_files) if path.stem not in logged_stems]
    _note_left_out(without_logs, "their logs are missing or empty", notes)
    return logs or tables


def _visible_files(folder: Path) -> list[Path]:
    """The files at any depth that are not hidden, sorted. Of a BIDS data set, only its events and behaviour files."""

    def is_hidden(path: Path) -> bool:
        return any(part.startswith(_HIDDEN_PREFIXES) for part in path.relative_to(folder).parts)

    paths = bids_files(folder) if is_bids(folder) else folder.rglob("*")
    return [path for path in sorted(paths) if path.is_file() and not is_hidden(path)]


def _sort_tables(paths: list[Path], info_files: set[Path], hints: Hints) -> _FolderContents:
    """Read each of these files that may be a table, and sort it by kind. `info_files` are the sessions' JSON files."""
    contents = _FolderContents()
    for path in paths:
        if path.suffix.lower() not in _TABLE_SUFFIXES:
            continue
        has_info = path.with_suffix(".json") in info_files
        try:
            table = _read_table(path, hints)
        except NoHeaderError as error:
            if has_info:
                raise
            contents.header_errors.append(str(error))
            contents.skipped.append(path)
            continue
        # The first holds a model's trial-wise variables, and the second the groups.
        if "probability_chosen" in table or path.name == "participants.tsv":
            continue
        is_result = "model" in table and "choice" not in table and not hints.columns
        if has_info or ("phase" in table and "choice" in table and is_from_neig(table)):
            contents.logs[path] = table
        elif holds_trials(table, hints) and not is_result:
            contents.plain_tables[path] = table
        elif not any(name in table for name in _OUTPUT_COLUMNS):
            contents.skipped.append(path)
    return contents


def _refuse_folder(folder: Path, paths: list[Path], contents: _FolderContents, hints: Hints) -> NoReturn:
    """Raise NeigError for a folder that holds no trials, saying if possible what is wrong with one of its files."""
    for path in contents.skipped:
        if path.name.endswith(BIDS_ENDINGS):
            read_trials(_read_table(path, hints), hints, path)  # which says what is lacking
    format_errors = [other_format(path) for path in paths if path.suffix.lower() in OTHER_FORMATS]
    errors = contents.header_errors + format_errors
    example = f" {errors[0]}" if errors else ""
    raise NeigError(
        f"{folder} holds no logs, and no tables with a choice and a reward (see {argument('columns')}).{example}"
    )


def _note_left_out(paths: list[Path], reason: str, notes: list[str]) -> None:
    if paths:
        notes.append(f"Left out, as {reason}: {abridged((path.name for path in paths), _MAX_LISTED_FILES)}.")

"""Find the files that hold trials, and hand each to its reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.data.readers.columns.roles import (
    assign_roles,
    has_column_for,
    holds_trials,
    is_ours,
    landmarks,
    with_suitable_roles,
)
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.formats.bids import BIDS_ENDINGS, bids_files, is_bids, read_events, superseded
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

_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)


def read_files(paths: Sequence[Path], hints: Hints, notes: list[str]) -> list[TrialFile]:
    """Each file once, however many of the paths lead to it."""
    tables = {}
    for given in paths:
        if not given.exists():
            raise NeigError(f"There is no file or folder {given}.")
        for path, table in _scan(given, hints, notes) if given.is_dir() else [(given, _read(given, hints))]:
            tables[path.resolve()] = path, table
    return [read_trials(table, hints, path, len(tables) == 1) for path, table in tables.values()]


def read_trials(table: Table, hints: Hints, path: Path | None = None, is_alone: bool = True) -> TrialFile:
    """`is_alone` says that no other table is read with it."""
    if path and (info := read_info(path.with_suffix(".json"))):
        return read_log(table, path, info, hints)
    file = with_suitable_roles(with_a_row_per_trial(assign_roles(table, hints), hints), hints)
    if path and path.name.endswith(BIDS_ENDINGS):
        file = read_events(file, path)
    elif loop_counters(table):
        file = read_builder(file)
    return read_plain(file, path, hints, is_alone)


def _read(path: Path, hints: Hints) -> Table:
    return read_table(path, landmarks(hints), hints.columns.get("choice", "choice").lower())


def _scan(folder: Path, hints: Hints, notes: list[str]) -> Iterator[tuple[Path, Table]]:
    """A folder's logs; or, if it has none, its tables of trials. Schedules and results are passed over."""
    paths = [
        path
        for path in sorted(bids_files(folder) if is_bids(folder) else folder.rglob("*"))
        if path.is_file() and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    sessions = {path for path in paths if path.suffix == ".json" and read_info(path)}
    logs = {}
    tables = {}
    skipped = []
    unread = []  # why files were no tables at all
    for path in (path for path in paths if path.suffix.lower() in _SUFFIXES):
        has_info = path.with_suffix(".json") in sessions
        try:
            table = _read(path, hints)
        except NoHeaderError as error:
            if has_info:
                raise
            unread.append(str(error))
            skipped.append(path)
            continue
        if (
            "probability_chosen" in table or path.name == "participants.tsv"
        ):  # a model's variables, or the groups
            continue
        if has_info or ("phase" in table and "choice" in table and is_ours(table)):
            logs[path] = table
        elif holds_trials(table, hints) and ("model" not in table or "choice" in table or hints.columns):
            tables[path] = table
        elif not any(name in table for name in ("episode", "file", "model")):
            skipped.append(path)
    if not logs and not tables:
        for path in skipped:
            if path.name.endswith(BIDS_ENDINGS):
                read_trials(_read(path, hints), hints, path)  # which says what is lacking
        unread += [other_format(path) for path in paths if path.suffix.lower() in OTHER_FORMATS]
        example = f" {unread[0]}" if unread else ""
        raise NeigError(
            f"{folder} holds no logs, and no tables with a choice and a reward (see {argument('columns')}).{example}"
        )
    logged = {path.stem for path, table in logs.items() if len(table.cells)}
    twins = superseded({path: has_column_for(table, "choice", hints) for path, table in tables.items()})
    omissions = {
        "the trials are in the other kind of BIDS file": [] if logs else twins,
        "not logs" if logs else "not tables of trials": list(tables) if logs else skipped,
        "not CSV or xlsx": [path for path in paths if path.suffix.lower() in (*OTHER_FORMATS, ".dat")],
        "their logs are missing or empty": [path for path in sorted(sessions) if path.stem not in logged],
    }
    for reason, left_out in omissions.items():
        if left_out:
            notes.append(f"Left out, as {reason}: {abridged((path.name for path in left_out), 10)}.")
    yield from logs.items() or ((path, tables[path]) for path in tables if path not in twins)

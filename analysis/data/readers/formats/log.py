"""Read one of neig's own logs, with the JSON file beside it."""

from dataclasses import replace
from pathlib import Path

from analysis.data.labels import label
from analysis.data.readers.columns.roles import (
    OPTIONS_BY_SIDE,
    ROLES,
    assign_roles,
    landmarks,
    with_suitable_roles,
)
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.formats.plain import without_practice
from analysis.data.readers.hints import Hints
from neig_common.errors import NeigError
from neig_common.tables import Table, column_name
from schedules.columns import COLUMNS, OPTION_COLUMNS
from schedules.files.log_format import SessionInfo
from schedules.spec.settings import DEFAULT_DIALOG


def read_log(table: Table, path: Path, info: SessionInfo, hints: Hints) -> TrialFile:
    """The trials of the log at `path`, without training, and with a column for each answer to its session's dialog.

    `table` holds the log's cells, and `info` its JSON file. A log from which trials were lost is refused, unless the
    user selects rows.
    """
    answers = _dialog_answers(table, info, hints)
    with_answers = replace(table, cells=table.cells.assign(**answers))
    file = with_suitable_roles(assign_roles(with_answers, hints), hints)
    table = file.table

    if not info.finished and path.suffix == ".csv" and not path.read_bytes().endswith(b"\n"):
        # A crash may have cut off the last row. --resume restores it.
        is_last = table.cells.index.to_series() == table.cells.index.max()
        is_cut_off = is_last & (table.words("wall_time") == "")
        file = file.rows(~is_cut_off)

    is_same_id = (table.text("participant", label) == label(info.participant)).all()
    if is_same_id and file.column("participant") == "participant":
        file = file.with_values("participant", info.participant)  # Excel makes 007 into 7

    file = without_practice(replace(file, info=info, dialog_columns=tuple(answers)))
    if not hints.where:
        _refuse_lost_trials(file, info)
    return file


def _dialog_answers(log: Table, info: SessionInfo, hints: Hints) -> dict[str, str]:
    """The dialog's answers by column. A field gets the prefix dialog_ if its name means something else in a log."""
    # A condition may well be the session's, where the task has no parts to label.
    reserved = {*COLUMNS, *ROLES, *landmarks(hints), *OPTIONS_BY_SIDE, "model"} - {"condition"}
    reserved -= set(map(column_name, hints.columns.values()))
    columns = {}
    for field in dict.fromkeys([*info.task.dialog, *info.answers]):
        name = column_name(field)
        # A note is for the experimenter alone. A field of the lab's own is a column even where it is blank.
        if field in ("group", "note") or (field in DEFAULT_DIALOG and field not in info.answers):
            continue
        if name in log or name in reserved or name.partition("_")[0] in OPTION_COLUMNS:
            name = f"dialog_{name}"
        columns[name] = info.answers.get(field, "")
    return columns


def _refuse_lost_trials(file: TrialFile, info: SessionInfo) -> None:
    """Refuse a log with a gap in its trial numbers, or a finished one that ends too soon.

    Trials that a criterion or a brief pilot left out are not lost: the row before says that they were skipped.
    """
    log = file.table
    remedy = "Restore the log, or rebuild it with neig run --resume"
    numbers = log.whole_numbers("trial").sort_values()
    n_skipped = log.numbers("skipped").fillna(0).reindex(numbers.index)
    last_accounted_for = numbers + n_skipped
    follows_gap = numbers - last_accounted_for.shift(fill_value=0) > 1
    log.refuse_any(follows_gap, "trial", f"follows a gap. {remedy}")
    n_expected = info.task.trials - int((last_accounted_for - numbers).sum())
    if info.finished and len(numbers) < n_expected:
        raise NeigError(f"{log.origin} has {len(numbers)} of its session's {n_expected} trials. {remedy}.")

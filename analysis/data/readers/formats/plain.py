"""Read any lab's table with a row per trial."""

from pathlib import Path

from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import Hints
from analysis.data.readers.validation.pooling import refuse_several_people
from analysis.data.readers.validation.rows import MISS_PATTERN, refuse_non_trial_rows
from neig_common.errors import NeigError

_PRACTICE_LABELS = ("training", "practice")


def read_plain(file: TrialFile, path: Path | None, hints: Hints, is_alone: bool) -> TrialFile:
    """The file without its practice and its other events, and with a participant on every row.

    If no column names the participant, the name of the file at `path` does. `path` is None for a table in memory,
    and `is_alone` says that no other table is read with it.
    """
    if file.table.blank_rows and "participant" not in file.roles and "trial" not in file.roles:
        cause = "it is empty, which may or may not be a miss. Write NA, or remove it"
        file.table.refuse(file.table.blank_rows[0], cause)
    file = without_other_events(without_practice(file), file.column("phase"))
    if not file.is_from_neig:
        refuse_non_trial_rows(file)
    if "participant" in file.roles:
        return file
    refuse_several_people(file, hints, is_alone)
    if path is None:
        raise NeigError(f"{file.table.origin} has no column 'participant'.")
    note = "With no participant column, each file is taken as one person."
    return file.with_values("participant", path.stem).with_note(note)


def without_practice(file: TrialFile) -> TrialFile:
    """The file without the rows whose phase or block is "training" or "practice".

    A column called phase or block says so even if its role is another, such as the session or the set.
    """
    for column in sorted(file.role_columns & {file.column("phase"), file.column("block"), "phase", "block"}):
        is_practice = file.table.words(column).isin(_PRACTICE_LABELS)
        if is_practice.any() and not file.is_from_neig:
            file = file.with_note(
                f"Rows left out, as their {column} is training or practice: {is_practice.sum():,}."
            )
        file = file.rows(~is_practice)
    return file


def without_other_events(file: TrialFile, column: str) -> TrialFile:
    """The file without each kind of row, by `column`, that never has a choice or a reward, unless it names a miss."""
    if column not in file.table or file.is_from_neig:
        return file
    kinds = file.table.words(column)
    has_answer = (file.labels("choice") != "") | (file.labels("reward") != "")
    is_trial = kinds.isin(kinds[has_answer].unique()) | kinds.str.contains(MISS_PATTERN.pattern)
    if is_trial.all():
        return file
    note = f"Events that are not trials were left out: {', '.join(sorted(kinds[~is_trial].unique()))}."
    return file.rows(is_trial).with_note(note)

"""From files, folders or a pandas table to a `Dataset`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.readers.columns import rewards
from analysis.data.readers.columns.design import find_design, refuse_doubtful_scale
from analysis.data.readers.columns.trial_file import IN_MEMORY, TrialFile
from analysis.data.readers.columns.typed import FILE, ROW, refuse_first, typed_roles, user_columns
from analysis.data.readers.formats.files import read_files, read_trials
from analysis.data.readers.hints import AdvisedError, Hints
from analysis.data.readers.validation import ordering, people
from analysis.data.readers.validation.checks import check_dataset
from analysis.data.readers.validation.names import refuse_suggestive_names
from analysis.data.readers.validation.offers import refuse_unread_offers
from analysis.data.readers.validation.structure import refuse_hidden_games
from analysis.data.readers.validation.unused import is_in_use, parts_within_games, varying_columns
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import as_table, column_name, factorize, format_cell, map_distinct
from schedules.files.log_format import person_key

_MAX_FAULTS = 8  # in one refusal
_MAX_LISTED_WORDS = 20  # in a message


def load_dataset(paths: Sequence[Path], hints: Hints) -> Dataset:
    """Read and check the trials in these files and folders, as one data set.

    Raises NeigError if anything is wrong or unclear, listing as many faults as can be found at once.
    """

    def read(hints: Hints) -> Dataset:
        notes: list[str] = []
        files = people.without_withdrawn(read_files(paths, hints, notes), notes)
        return _build_dataset(files, hints, notes)

    return _read_or_list_faults(read, hints)


def dataset_from_frame(frame: pd.DataFrame, hints: Hints) -> Dataset:
    """Read and check the trials in a pandas table, as `load_dataset` does those in a file."""
    table = as_table(frame, IN_MEMORY)

    def read(hints: Hints) -> Dataset:
        return _build_dataset([read_trials(table, hints)], hints, notes=[])

    return _read_or_list_faults(read, hints)


def _read_or_list_faults(read: Callable[[Hints], Dataset], hints: Hints) -> Dataset:
    """Return `read(hints)`, or raise one NeigError for all the faults that can be found.

    If a refusal says what to add, the trials are read again as if that were given, to find the next fault.
    """
    faults: list[str] = []
    while len(faults) < _MAX_FAULTS:
        try:
            dataset = read(hints)
        except NeigError as error:
            if str(error) in faults:  # the advice did not help
                break
            faults.append(str(error))
            if not isinstance(error, AdvisedError):
                break
            hints = error.apply_advice(hints)
        else:
            if not faults:
                return dataset
            break
    if len(faults) == 1:
        raise NeigError(faults[0])
    listed = "\n".join(f"{number}. {fault}" for number, fault in enumerate(faults, 1))
    raise NeigError(
        f"Several things are unclear. Each assumes that you took the first advice above it.\n{listed}"
    )


def _build_dataset(files: list[TrialFile], hints: Hints, notes: list[str]) -> Dataset:
    """Join the files' trials, put them in order, settle their design and rewards, and check them."""
    ignored = [column_name(name) for name in hints.ignore]
    _refuse_unknown_ignored(files, ignored)
    _refuse_absent_words(files)

    trials, roles = _join_files(files, hints, notes)
    if "source" in roles:
        trials = people.with_one_kind_of_player(trials, notes)
    _, origins = factorize(trials[FILE])
    origins_in_use = set(origins)
    files = [file for file in files if file.table.origin in origins_in_use]
    if "task" in roles:
        _refuse_mixed_tasks(trials)
    trials = people.with_one_spelling(trials, roles)

    trials = ordering.with_trial_numbers(trials, has_onsets="onset" in roles)
    if not files[0].is_from_neig:
        trials = ordering.with_restarts_settled(trials, roles, files[0])
    if len(files) > 1:
        trials = ordering.without_copies(trials, notes)
    trials = ordering.in_order_of_play(trials, roles, notes)

    roles &= set(trials.columns)
    dataset = Dataset(find_design(files, trials, roles, hints, notes), trials, frozenset(roles))
    dataset = rewards.with_option_columns(dataset, ignored)
    dataset = rewards.with_unchosen_rewards(dataset)
    dataset = rewards.with_earned_rewards(dataset, has_rewards=all("reward" in file.roles for file in files))
    refuse_doubtful_scale(dataset, files, hints)

    unfinished = _unfinished_participants(dataset, files)
    if unfinished:
        notes.append(f"Unfinished sessions are used as far as they go: {', '.join(unfinished)}.")
    dataset = replace(
        dataset,
        notes=tuple(notes),
        unfinished=frozenset(unfinished),
        personal=frozenset(name for file in files for name in file.dialog_columns) - roles,
        sources=frozenset(name for file in files for name in file.sources),
    )
    dataset = check_dataset(dataset)
    _refuse_misreadings(dataset, files[0], hints)
    return dataset


def _refuse_unknown_ignored(files: Sequence[TrialFile], ignored: list[str]) -> None:
    """Refuse a column that is to be ignored, and that no file has."""
    columns = dict.fromkeys(name for file in files for name in file.table.cells.columns)
    unknown = [name for name in ignored if name not in columns]
    if files and unknown:
        raise NeigError(
            f"{argument('ignore')}: there is no column '{unknown[0]}'. {suggest(unknown[0], columns)}"
        )


def _refuse_absent_words(files: Sequence[TrialFile]) -> None:
    """Refuse an expression that compares with a word that no file has. Some files may well lack it."""
    computed_columns = dict.fromkeys(name for file in files for name in file.formulas)
    for name in computed_columns:
        files_with_column = [file for file in files if name in file.formulas]
        formulas = [file.formulas[name] for file in files_with_column]
        absent = frozenset.intersection(*(formula.absent_words for formula in formulas))
        if not absent:
            continue
        present: set[str] = set()
        for file in files_with_column:
            for source in formulas[0].sources:
                present.update(file.table.words(source).unique())
        raise NeigError(
            f"{argument('columns')}: no row has the '{min(absent)}' of {formulas[0].expression}. "
            f"There are: {abridged(sorted(present - {''}), _MAX_LISTED_WORDS)}."
        )


def _refuse_mixed_tasks(trials: pd.DataFrame) -> None:
    """Refuse trials whose column `task` has more than one name."""
    named = trials[trials["task"] != ""]
    if len(named):
        cause = "the task is '{task}', unlike that before"
        remedy = f"Fit each task apart, or add {argument(columns={'session': 'task'})}"
        refuse_first(named, named["task"] != named["task"].iloc[0], cause, remedy)


def _unfinished_participants(dataset: Dataset, files: Sequence[TrialFile]) -> list[str]:
    keys = {person_key(file.info.participant) for file in files if file.info and not file.info.finished}
    return [name for name in dataset.participants if person_key(name) in keys]


def _refuse_misreadings(dataset: Dataset, file: TrialFile, hints: Hints) -> None:
    """Refuse trials whose unused columns suggest that they were misread. `file` is the first that was read."""
    settled = {column_name(name) for name in (*hints.ignore, *hints.where, *hints.opens, *dataset.personal)}
    settled |= {f"{name}_original" for name in settled}
    unused = [name for name in varying_columns(dataset) if not is_in_use(name, settled)]
    unexplained = [name for name in unused if not is_in_use(name, hints.in_use)]
    refuse_suggestive_names(dataset, unexplained, file)
    if file.is_from_neig:
        return
    refuse_unread_offers(dataset, unexplained, file.table.origin)
    headings = {name: name for name in unused}
    for role in parts_within_games(dataset):
        if file.column(role) not in dataset.sources:
            headings[role] = file.column(role) or role
    refuse_hidden_games(dataset, headings, file.table.origin)


def _join_files(files: Sequence[TrialFile], hints: Hints, notes: list[str]) -> tuple[pd.DataFrame, set[str]]:
    """All the files' typed columns in one table, and the names of those that have a role.

    A user's column whose name is taken by a role gets the suffix _original. The files' notes are added to `notes`.
    """
    with_rows = [file for file in files if len(file.table.cells)]
    if not with_rows:
        origin = files[0].table.origin if files else "This"
        reason = f"none that {argument('where')} selects" if hints.where else "training aside"
        raise NeigError(f"{origin} has no trials, {reason}. {' '.join(notes)}".strip())
    counts: Counter[str] = Counter()
    role_table = _stack_tables([typed_roles(file, hints, counts) for file in with_rows])
    user_table = _stack_tables([user_columns(file) for file in with_rows])
    user_table = user_table.rename(
        columns=lambda name: f"{name}_original" if column_name(name) in role_table else name
    )
    if "forced" in role_table:  # it has become text if some files lack it
        role_table["forced"] = role_table["forced"].isin([True, "True"])
    notes += dict.fromkeys(note for file in files for note in file.table.notes)
    notes += [f"{phrase}: {count:,}." for phrase, count in counts.items() if count]
    return pd.concat([role_table, user_table], axis=1), set(role_table.columns) - {FILE, ROW}


def _stack_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Put tables one under another. A column that is text in one is text in all, and empty in those that lack it."""
    if len(tables) == 1:
        return tables[0].reset_index(drop=True)
    stacked = pd.concat(tables, ignore_index=True)
    text_columns = [name for name, column in stacked.items() if not pd.api.types.is_numeric_dtype(column)]
    return stacked.assign(**{name: map_distinct(stacked[name], format_cell) for name in text_columns})

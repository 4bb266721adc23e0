"""From files, folders or a pandas table to a `Dataset`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.readers.columns import rewards
from analysis.data.readers.columns.design import find_design, refuse_doubtful_scale
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import FILE, ROW, other_columns, refuse_first, typed_roles
from analysis.data.readers.formats.files import read_files, read_trials
from analysis.data.readers.hints import AdvisedError, Hints
from analysis.data.readers.validation import people
from analysis.data.readers.validation.checks import checked
from analysis.data.readers.validation.names import refuse_telling_names
from analysis.data.readers.validation.offers import refuse_unread_offers
from analysis.data.readers.validation.ordering import (
    in_order,
    numbered,
    with_restarts_settled,
    without_copies,
)
from analysis.data.readers.validation.structure import refuse_hidden_games
from analysis.data.readers.validation.unused import is_in_use, undivided_by, varying_columns
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import as_table, column_name, factorize, format_cell, map_distinct
from schedules.files.log_format import person_key

_MAX_FAULTS = 8  # in one refusal


def load_dataset(paths: Sequence[Path], hints: Hints) -> Dataset:
    def read(hints: Hints) -> Dataset:
        notes: list[str] = []
        return _assemble(people.without_withdrawn(read_files(paths, hints, notes), notes), hints, notes)

    return _with_every_fault(read, hints)


def dataset_from_frame(frame: pd.DataFrame, hints: Hints) -> Dataset:
    table = as_table(frame, "the table")
    return _with_every_fault(lambda hints: _assemble([read_trials(table, hints)], hints, []), hints)


def _with_every_fault(read: Callable[[Hints], Dataset], hints: Hints) -> Dataset:
    """If a refusal says what to add, read again as if that were given, so that all the faults are told at once."""
    faults: list[str] = []
    while len(faults) < _MAX_FAULTS:
        try:
            dataset = read(hints)
        except NeigError as error:
            if str(error) in faults:
                break
            faults.append(str(error))
            if not isinstance(error, AdvisedError):
                break
            hints = error.followed(hints)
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


def _assemble(files: list[TrialFile], hints: Hints, notes: list[str]) -> Dataset:
    ignored = [column_name(name) for name in hints.ignore]
    known = {name: None for file in files for name in file.table.cells.columns}
    if files and (unknown := [name for name in ignored if name not in known]):
        raise NeigError(
            f"{argument('ignore')}: there is no column '{unknown[0]}'. {suggest(unknown[0], known)}"
        )
    _refuse_absent_words(files)
    trials, roles = _join(files, hints, notes)
    if "source" in roles:
        trials = people.one_kind_of_player(trials, notes)
    origins = set(factorize(trials[FILE])[1])
    files = [file for file in files if file.table.origin in origins]
    if "task" in roles and len(named := trials[trials["task"] != ""]):
        cause = "the task is '{task}', unlike that before"
        cure = f"Fit each task apart, or add {argument(columns={'session': 'task'})}"
        refuse_first(named, named["task"] != named["task"].iloc[0], cause, cure)
    trials = numbered(people.with_one_spelling(trials, roles), "onset" in roles)
    if not files[0].is_ours:
        trials = with_restarts_settled(trials, roles, files[0])
    trials = in_order(without_copies(trials, notes) if len(files) > 1 else trials, roles, notes)

    roles &= set(trials.columns)
    dataset = Dataset(find_design(files, trials, roles, hints, notes), trials, frozenset(roles))
    dataset = rewards.with_unchosen_rewards(rewards.with_option_columns(dataset, ignored))
    dataset = rewards.with_earned_rewards(dataset, all("reward" in file.roles for file in files))
    refuse_doubtful_scale(dataset, files, hints)
    stopped = {person_key(file.info.participant) for file in files if file.info and not file.info.finished}
    unfinished = [name for name in dataset.participants if person_key(name) in stopped]
    if unfinished:
        notes.append(f"Unfinished sessions are used as far as they go: {', '.join(unfinished)}.")
    answers = frozenset(name for file in files for name in file.answers) - roles
    sources = frozenset(name for file in files for name in file.sources)
    dataset = checked(
        replace(
            dataset, notes=tuple(notes), unfinished=frozenset(unfinished), personal=answers, sources=sources
        )
    )
    _refuse_misreadings(dataset, files[0], hints)
    return dataset


def _refuse_absent_words(files: Sequence[TrialFile]) -> None:
    """A word that an expression compares with may be absent from some files, but not from all."""
    for name in dict.fromkeys(name for file in files for name in file.formulas):
        own = [file for file in files if name in file.formulas]
        if absent := frozenset.intersection(*(file.formulas[name].absent for file in own)):
            formula = own[0].formulas[name]
            seen = {
                word
                for file in own
                for source in formula.sources
                for word in file.table.words(source).unique()
            }
            raise NeigError(
                f"{argument('columns')}: no row has the '{min(absent)}' of {formula.expression}. "
                f"There are: {abridged(sorted(seen - {''}), 20)}."
            )


def _refuse_misreadings(dataset: Dataset, file: TrialFile, hints: Hints) -> None:
    """By the columns that were not used. `file` is the first that was read."""
    settled = {column_name(name) for name in (*hints.ignore, *hints.where, *hints.opens, *dataset.personal)}
    settled |= {f"{name}_original" for name in settled}
    unused = [name for name in varying_columns(dataset) if not is_in_use(name, settled)]
    unexplained = [name for name in unused if not is_in_use(name, hints.in_use)]
    refuse_telling_names(dataset, unexplained, file)
    if not file.is_ours:
        refuse_unread_offers(dataset, unexplained, file.table.origin)
        parts = [name for name in undivided_by(dataset) if file.column(name) not in dataset.sources]
        headings = {name: file.column(name) or name for name in parts}
        refuse_hidden_games(dataset, {name: name for name in unused} | headings, file.table.origin)


def _join(files: Sequence[TrialFile], hints: Hints, notes: list[str]) -> tuple[pd.DataFrame, set[str]]:
    """All the files' typed columns in one table, and the names of those that have a role."""
    counts: Counter[str] = Counter()
    filled = [file for file in files if len(file.table.cells)]
    if not filled:
        reason = f"none that {argument('where')} selects" if hints.where else "training aside"
        raise NeigError(
            f"{files[0].table.origin if files else 'This'} has no trials, {reason}. {' '.join(notes)}".strip()
        )
    own = _stack([typed_roles(file, hints, counts) for file in filled])
    others = _stack([other_columns(file) for file in filled])
    others = others.rename(columns=lambda name: f"{name}_original" if column_name(name) in own else name)
    if "forced" in own:
        own["forced"] = own["forced"].isin([True, "True"])
    notes += dict.fromkeys(note for file in files for note in file.table.notes)
    notes += [f"{what}: {count:,}." for what, count in counts.items() if count]
    return pd.concat([own, others], axis=1), set(own.columns) - {FILE, ROW}


def _stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """A column that is text in one file is text in all, and empty in those that lack it."""
    if len(parts) == 1:
        return parts[0].reset_index(drop=True)
    whole = pd.concat(parts, ignore_index=True)
    text = [name for name, column in whole.items() if not pd.api.types.is_numeric_dtype(column)]
    return whole.assign(**{name: map_distinct(whole[name], format_cell) for name in text})

"""Merge the rows of a table in which a trial is several rows, one for each of its events."""

import re
from dataclasses import replace

import pandas as pd

from analysis.data.labels import label
from analysis.data.readers.columns.roles import SHOWN_BY_TRUTH, with_computed_column
from analysis.data.readers.columns.trial_file import Formula, TrialFile
from analysis.data.readers.hints import Hints
from analysis.data.readers.validation.rows import refuse_event_rows
from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, column_name

_MAX_SUGGESTED_EVENTS = 30  # among which a misspelt one is looked for


def with_a_row_per_trial(file: TrialFile, hints: Hints) -> TrialFile:
    """The file with each trial's events merged into one row, where `hints.opens` says which events open a trial.

    Each column takes its first value within the trial, and expressions are computed from those. Without
    `hints.opens` the file is returned as it is, or refused if its rows seem to be events.
    """
    if not hints.opens:
        refuse_event_rows(file)
        return file
    is_opening = _opening_rows(file.table, hints)

    # What comes before a session's first trial belongs to none.
    sessions = file.labels("participant") + "\n" + file.labels("session")
    is_new_session = sessions != sessions.shift()
    row_numbers = file.table.cells.index.to_series()
    first_row = row_numbers.where(is_opening | is_new_session).ffill().astype(int)
    file = file.rows(is_opening[first_row].set_axis(first_row.index))
    trial_of_row = first_row[file.table.cells.index]  # a trial goes by the number of its first row

    event_tests = _event_tests(file, trial_of_row)
    _refuse_two_answers(file, hints, trial_of_row, event_tests)
    return _merge_rows(file, trial_of_row, event_tests)


def _opening_rows(table: Table, hints: Hints) -> pd.Series:
    """Whether each row is one of the events that open a trial."""
    is_opening = pd.Series(False, table.cells.index)
    for heading, values in hints.opens.items():
        column = column_name(heading)
        if column not in table:
            hint = suggest(column, table.cells.columns)
            raise NeigError(f"{argument('opens')}: {table.origin} has no column '{heading}'. {hint}")
        events = table.text(column, label)
        is_opening |= events.isin([label(value) for value in values])
        if not is_opening.any():
            hint = suggest(label(values[0]), events.unique()[:_MAX_SUGGESTED_EVENTS])
            raise NeigError(
                f"{argument('opens')}: no row of {table.origin} has '{values[0]}' as its {heading}. {hint}"
            )
    return is_opening


def _event_tests(file: TrialFile, trial_of_row: pd.Series) -> dict[str, Formula]:
    """The computed columns that look for an event, as trial_type=='win' does, by name.

    They are the comparisons that read a column which changes within a trial.
    """

    def changes_within_a_trial(column: str) -> bool:
        return bool(_differs_from_first(file.table, column, trial_of_row).any())

    return {
        name: formula
        for name, formula in file.formulas.items()
        if formula.is_boolean and any(map(changes_within_a_trial, formula.sources))
    }


def _refuse_two_answers(
    file: TrialFile, hints: Hints, trial_of_row: pd.Series, event_tests: dict[str, Formula]
) -> None:
    """Refuse a trial with two choices or two rewards that differ.

    They may be a placeholder and the real one, or two trials, if the second's opening was not named.
    """
    opening_columns = set(map(column_name, hints.opens))
    cause = (
        "differs from an earlier one in its trial. "
        f"Name every event that opens a trial with {argument('opens')}, or empty one"
    )
    for role in ("choice", "reward"):
        if file.column(role) not in event_tests:
            for column in set(file.sources_of(role)) - opening_columns:
                file.table.refuse_any(_differs_from_first(file.table, column, trial_of_row), column, cause)


def _merge_rows(file: TrialFile, trial_of_row: pd.Series, event_tests: dict[str, Formula]) -> TrialFile:
    """The file with one row for each trial. Computed columns other than `event_tests` are computed again."""
    table = file.table
    merged = table.cells.loc[trial_of_row.unique()].copy()
    for name in file.distinct_columns:
        cells = table.cells[name]
        if name in event_tests:
            merged[name] = _test_over_events(cells, event_tests[name], trial_of_row)
        else:
            first_values = cells[table.words(name) != ""].groupby(trial_of_row).first()
            merged[name] = first_values.reindex(merged.index).fillna(merged[name])

    to_recompute = {name: formula for name, formula in file.formulas.items() if name not in event_tests}
    merged = merged.drop(columns=list(to_recompute))
    file = replace(file, table=replace(table, cells=merged, blank_rows=()))
    for formula in to_recompute.values():
        file = with_computed_column(file, formula.role, formula.expression)
    return file


def _differs_from_first(table: Table, column: str, trial_of_row: pd.Series) -> pd.Series:
    """For each filled cell of a column, whether it differs from the first of its trial."""
    values = table.words(column, label)
    values = values[values != ""]
    return values != values.groupby(trial_of_row[values.index]).transform("first")


def _test_over_events(cells: pd.Series, formula: Formula, trial_of_row: pd.Series) -> pd.Series:
    """A comparison's result on each trial: == holds if it does of any event, and != or `not` if it does of all."""
    truths = (cells == "chosen") if formula.role == "shown" else cells
    by_trial = truths.groupby(trial_of_row)
    is_negation = re.search(r"!=|\bnot\b", formula.expression)
    truths = by_trial.min() if is_negation else by_trial.max()
    return truths.map(SHOWN_BY_TRUTH) if formula.role == "shown" else truths

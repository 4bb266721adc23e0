"""Tables in which a trial is several rows, one for each of its events, or in which some rows are no trial at all."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.labels import label
from analysis.data.readers.columns.roles import with_computed
from analysis.data.readers.columns.trial_file import Formula, TrialFile
from analysis.data.readers.hints import AdvisedError, Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import Table, column_name

NAMES_A_MISS = re.compile(r"miss|time.?out|no.?resp|too.?(?:slow|late)")
_FIRST_ROWS = 100  # which settle most tables
_MAX_KINDS = 8  # of event, in one piece of advice
_MAX_EVENTS = 6  # in a trial whose events are to be guessed
_MOST_OPENINGS = 1.5  # to each choice; an event that is more frequent comes twice in a trial
_SOUNDS_LIKE_A_WIN = re.compile(r"(?<!no.)\b(win|won|gain|reward|correct)")


def with_a_row_per_trial(file: TrialFile, hints: Hints) -> TrialFile:
    """Under --opens, each column takes its first value within the trial, and expressions are computed from those."""
    if not hints.opens:
        _refuse_events(file)
        return file
    table = file.table
    opens = pd.Series(False, table.cells.index)
    for heading, values in hints.opens.items():
        if (column := column_name(heading)) not in table:
            hint = suggest(column, table.cells.columns)
            raise NeigError(f"{argument('opens')}: {table.origin} has no column '{heading}'. {hint}")
        kinds = table.text(column, label)
        opens |= kinds.isin([label(value) for value in values])
        if not opens.any():
            hint = suggest(label(values[0]), kinds.unique()[:30])
            raise NeigError(
                f"{argument('opens')}: no row of {table.origin} has '{values[0]}' as its {heading}. {hint}"
            )

    # What comes before a session's first trial belongs to none.
    whose = file.labels("participant") + "\n" + file.labels("session")
    is_new_session = whose != whose.shift()
    first_row = table.cells.index.to_series().where(opens | is_new_session).ffill().astype(int)
    file = file.rows(opens[first_row].set_axis(first_row.index))
    table = file.table
    trial = first_row[table.cells.index]
    # A comparison may look for an event, by a column that changes within the trial.
    searches = {
        name: formula
        for name, formula in file.formulas.items()
        if formula.is_truth and any(_second_values(table, source, trial).any() for source in formula.sources)
    }
    for role in ("choice", "reward"):
        for column in set(file.read_for(role)) - set(map(column_name, hints.opens)):
            if file.column(role) not in searches:
                # Two may be a placeholder and the real one, or two trials, if the second's opening was not named.
                cause = (
                    "differs from an earlier one in its trial. "
                    f"Name every event that opens a trial with {argument('opens')}, or empty one"
                )
                table.refuse_any(_second_values(table, column, trial), column, cause)

    merged = table.cells.loc[trial.unique()].copy()
    for name in table.cells.columns[~table.cells.columns.duplicated(keep=False)]:
        cells = table.cells[name]
        if name in searches:
            merged[name] = _over_events(cells, searches[name], trial)
        else:
            firsts = cells[table.words(name) != ""].groupby(trial).first()
            merged[name] = firsts.reindex(merged.index).fillna(merged[name])
    again = {name: formula for name, formula in file.formulas.items() if name not in searches}
    file = replace(file, table=replace(table, cells=merged.drop(columns=list(again)), blank_rows=()))
    for formula in again.values():
        file = with_computed(file, formula.role, formula.expression)
    return file


def _second_values(table: Table, column: str, trial: pd.Series) -> pd.Series:
    """Whether each filled cell differs from the first of its trial."""
    values = table.words(column, label)
    values = values[values != ""]
    return values != values.groupby(trial[values.index]).transform("first")


def _over_events(cells: pd.Series, formula: Formula, trial: pd.Series) -> pd.Series:
    """== holds of a trial if it does of any event, and != if it does of all."""
    truths = (cells == "chosen") if formula.role == "shown" else cells
    is_denial = re.search(r"!=|\bnot\b", formula.expression)
    truths = truths.groupby(trial).min() if is_denial else truths.groupby(trial).max()
    return truths.map({True: "chosen", False: "none"}) if formula.role == "shown" else truths


def refuse_other_rows(file: TrialFile) -> None:
    """Rows with words where the trial's number should be, such as BEGIN TASK, if one column tells them from trials."""
    if "trial" not in file.roles:
        return
    is_trial = (
        file.table.text(file.column("trial"), lambda cell: "yes" if label(cell).isdecimal() else "") != ""
    )
    if is_trial.all() or (file.labels("choice")[~is_trial] != "").any():
        return
    if found := _marker_of(file, is_trial):
        column, kinds = found
        advice = argument(where={column: kinds})
        raise AdvisedError(
            f"{file.table.origin}, row {is_trial.idxmin()}: it has no trial number and no choice, so it may be no "
            f"trial. To read only the trials, add {advice}.",
            where={column: kinds},
        )


def _refuse_events(file: TrialFile) -> None:
    table = file.table
    if file.is_ours:
        return
    if "choice" not in file.roles:
        if "trial_type" in table:
            _refuse_named_events(file)
        return
    head = replace(file, table=replace(table, cells=table.cells.iloc[:_FIRST_ROWS]))
    if ((head.labels("choice") != "") & (head.labels("reward") != "")).any():
        return
    has_choice = file.labels("choice") != ""
    has_reward = file.labels("reward") != ""
    if has_choice.any() and has_reward.any() and not (has_choice & has_reward).any():
        message = (
            f"{table.origin} seems to have a row for each event, since no row has both a choice and a reward."
        )
        if found := _marker_of(file, has_choice):
            column, kinds = found
            kinds = _openings(table.words(column, label), kinds)
            advice = argument(opens={column: kinds})
            raise AdvisedError(
                f"{message} Name the event that opens a trial, as in {advice}.", opens={column: kinds}
            )
        raise NeigError(
            f"{message} Name the event that opens a trial with {argument(opens={'COLUMN': 'VALUE'})}."
        )


def _openings(events: pd.Series, answers: list[str]) -> list[str]:
    """The event before each answer, since a miss has it too; or else the answers, and any that name a miss."""
    n_answers = events.isin(answers).sum()
    for kind in events.iloc[: events.isin(answers).argmax()].unique():
        if n_answers <= (events == kind).sum() <= _MOST_OPENINGS * n_answers:
            return [kind]
    return [kind for kind in events.unique() if kind in answers or NAMES_A_MISS.search(kind)]


def _refuse_named_events(file: TrialFile) -> None:
    """The choice and the outcome may be in nothing but the names of events, which then come round in a cycle."""
    table = file.table
    kinds = table.words("trial_type")
    for length in range(2, _MAX_EVENTS + 1):
        steps = [sorted(set(kinds.iloc[start::length])) for start in range(length)]
        is_cycle = sum(map(len, steps)) == kinds.nunique() <= _MAX_KINDS
        if is_cycle and len(steps[0]) > 1 and len(steps[-1]) == 2 and len(kinds) >= 4 * length:
            win = next(filter(_SOUNDS_LIKE_A_WIN.search, steps[-1]), steps[-1][0])
            columns = {"choice": "trial_type", "reward": f"trial_type=='{win}'"}
            advice = argument(opens={"trial_type": steps[0]}, columns=columns)
            raise AdvisedError(
                f"{table.origin} has no column 'choice', and each trial seems to be {length} events. If the first "
                f"names the choice, and '{win}' is the win, add {advice}.",
                opens={"trial_type": steps[0]},
                columns=columns,
            )
    raise NeigError(
        f"{table.origin} has no column 'choice'. Say which it is with {argument(columns={'choice': 'NAME'})}; "
        "there are: "
        f"{abridged(table.cells.columns, 60)}. If a trial is several rows, also name each event that opens one, with "
        f"{argument(opens={'trial_type': 'VALUE'})}. Its events are {abridged(kinds.unique(), 20)}."
    )


def _marker_of(file: TrialFile, rows: pd.Series) -> tuple[str, list[str]] | None:
    """An unused column, and the few values that it has on all of these rows and on no other."""
    found = []
    for column in file.unused:
        kinds = file.table.words(column, label)
        inside = sorted(kinds[rows].unique())
        if (
            inside
            and all(inside)
            and len(inside) <= _MAX_KINDS
            and not np.isin(inside, kinds[~rows].unique()).any()
        ):
            found.append((column, inside))
    return min(found, key=lambda marker: len(marker[1]), default=None)

"""Notice that a table's rows are not one to a trial: that a trial is several events, or that some rows are no trial."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.labels import label
from analysis.data.readers.columns.roles import MAX_LISTED_COLUMNS
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import AdvisedError
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged

MISS_PATTERN = re.compile(r"miss|time.?out|no.?resp|too.?(?:slow|late)")  # in an event's name
_WIN_PATTERN = re.compile(r"(?<!no.)\b(win|won|gain|reward|correct)")
_N_FIRST_ROWS = 100  # which settle most tables
_MAX_KINDS = 8  # of event, in one piece of advice
_MAX_LISTED_EVENTS = 20  # in a message
_MAX_EVENTS_PER_TRIAL = 6  # in a trial whose events are to be guessed
_MIN_CYCLES = 4  # fewer could come round by chance
_MAX_OPENINGS_PER_CHOICE = 1.5  # an event that is more frequent comes twice in a trial


class _Marker(NamedTuple):
    """A column, and the values in it that mark some rows and no others."""

    column: str
    values: list[str]


def refuse_non_trial_rows(file: TrialFile) -> None:
    """Refuse rows with no choice and no trial number, such as BEGIN TASK, if one column tells them from trials."""
    if "trial" not in file.roles:
        return
    numbers = file.table.text(file.column("trial"), lambda cell: cell if label(cell).isdecimal() else "")
    is_trial = numbers != ""
    if is_trial.all() or (file.labels("choice")[~is_trial] != "").any():
        return
    if marker := _find_marker(file, is_trial):
        where = {marker.column: marker.values}
        raise AdvisedError(
            f"{file.table.origin}, row {is_trial.idxmin()}: it has no trial number and no choice, so it may be no "
            f"trial. To read only the trials, add {argument(where=where)}.",
            where=where,
        )


def refuse_event_rows(file: TrialFile) -> None:
    """Refuse another lab's table that seems to have a row for each event, and say which event may open a trial."""
    table = file.table
    if file.is_from_neig:
        return
    if "choice" not in file.roles:
        if "trial_type" in table:
            raise _missing_choice_error(file)
        return
    head = replace(file, table=replace(table, cells=table.cells.iloc[:_N_FIRST_ROWS]))
    if ((head.labels("choice") != "") & (head.labels("reward") != "")).any():
        return
    has_choice = file.labels("choice") != ""
    has_reward = file.labels("reward") != ""
    if not has_choice.any() or not has_reward.any() or (has_choice & has_reward).any():
        return

    message = (
        f"{table.origin} seems to have a row for each event, since no row has both a choice and a reward."
    )
    if marker := _find_marker(file, has_choice):
        opens = {marker.column: _guess_openings(table.words(marker.column, label), marker.values)}
        raise AdvisedError(
            f"{message} Name the event that opens a trial, as in {argument(opens=opens)}.", opens=opens
        )
    raise NeigError(
        f"{message} Name the event that opens a trial with {argument(opens={'COLUMN': 'VALUE'})}."
    )


def _guess_openings(events: pd.Series, answers: list[str]) -> list[str]:
    """The kinds of event that seem to open a trial, given each row's kind and the kinds that hold a choice.

    An event that comes before each answer is best, since a miss has it too. Without one, they are the answers, and
    any events that name a miss.
    """
    is_answer = events.isin(answers)
    n_answers = is_answer.sum()
    for kind in events.iloc[: is_answer.argmax()].unique():
        if n_answers <= (events == kind).sum() <= _MAX_OPENINGS_PER_CHOICE * n_answers:
            return [kind]
    return [kind for kind in events.unique() if kind in answers or MISS_PATTERN.search(kind)]


def _missing_choice_error(file: TrialFile) -> NeigError:
    """The error for a table that has the column trial_type, but no choices.

    The choice and the outcome may be in nothing but the names of events, which then come round in a cycle: first one
    of several choices, and last one of two outcomes. If they do, the error advises reading them so.
    """
    table = file.table
    events = table.words("trial_type")
    n_kinds = events.nunique()
    for length in range(2, _MAX_EVENTS_PER_TRIAL + 1):
        kinds_by_step = [sorted(set(events.iloc[step::length])) for step in range(length)]
        each_kind_has_one_step = sum(map(len, kinds_by_step)) == n_kinds
        is_cycle = each_kind_has_one_step and n_kinds <= _MAX_KINDS and len(events) >= _MIN_CYCLES * length
        choices = kinds_by_step[0]
        outcomes = kinds_by_step[-1]
        if is_cycle and len(choices) > 1 and len(outcomes) == 2:
            win = next(filter(_WIN_PATTERN.search, outcomes), outcomes[0])
            opens = {"trial_type": choices}
            columns = {"choice": "trial_type", "reward": f"trial_type=='{win}'"}
            return AdvisedError(
                f"{table.origin} has no column 'choice', and each trial seems to be {length} events. If the first "
                f"names the choice, and '{win}' is the win, add {argument(opens=opens, columns=columns)}.",
                opens=opens,
                columns=columns,
            )
    return NeigError(
        f"{table.origin} has no column 'choice'. Say which it is with {argument(columns={'choice': 'NAME'})}; "
        f"there are: {abridged(table.cells.columns, MAX_LISTED_COLUMNS)}. "
        "If a trial is several rows, also name each event that opens one, with "
        f"{argument(opens={'trial_type': 'VALUE'})}. Its events are {abridged(events.unique(), _MAX_LISTED_EVENTS)}."
    )


def _find_marker(file: TrialFile, is_marked: pd.Series) -> _Marker | None:
    """The unused column that tells the marked rows from all others by the fewest values; None if none does by a few."""
    markers = []
    for column in file.unused_columns:
        cells = file.table.words(column, label)
        values = sorted(cells[is_marked].unique())
        is_short_list = 1 <= len(values) <= _MAX_KINDS and "" not in values
        if is_short_list and not np.isin(values, cells[~is_marked].unique()).any():
            markers.append(_Marker(column, values))
    return min(markers, key=lambda marker: len(marker.values), default=None)

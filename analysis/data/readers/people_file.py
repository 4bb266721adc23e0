"""Add a table with a row per participant or per session, such as ages or a crossover's drugs, to the trials."""

from collections import Counter
from dataclasses import replace

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.labels import label
from analysis.data.readers.columns.roles import ROLES
from analysis.data.readers.columns.typed import group_names
from analysis.data.readers.validation.people import stated_and_first_groups
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import Table, column_name
from schedules.files.log_format import person_key

ID_COLUMNS = ("participant", *ROLES["participant"])
_SESSION_COLUMNS = ("session", *ROLES["session"])
_MAX_LISTED_PARTICIPANTS = 3  # in a message
_MAX_LISTED_SESSIONS = 4


def with_people(dataset: Dataset, people: Table) -> Dataset:
    """The data set with the columns of `people`. A person or a session that is not listed gets empty cells.

    A `group` column gives the groups. The other columns are personal: results repeat only those that are
    asked for. One that has the name of a field of the dialog takes the place of its answers. Any other that the
    trials have already must agree with them, and fills their empty cells.
    """
    table = dataset.table
    row_of_trial = _row_of_each_trial(dataset, people)
    existing = {column_name(name): name for name in table.columns}
    added = {}
    notes = list(dataset.notes)
    for column in people.cells.columns.drop([*ID_COLUMNS, *_SESSION_COLUMNS], errors="ignore"):
        cells = group_names(people, column, is_from_neig=False) if column == "group" else people.typed(column)
        values = cells.reindex(row_of_trial).set_axis(table.index)
        if not pd.api.types.is_numeric_dtype(values):
            values = values.fillna("")
        name = existing.get(column)
        if name is None:
            name = "group" if column == "group" else people.headings.get(column, column)
        elif name in dataset.personal:
            notes.append(f"'{name}' is taken from {people.origin}, and not from the dialog's answers.")
        else:
            values = _fill_if_agreed(
                table[name], values, table["participant"], f"'{name}' in {people.origin}"
            )
        added[name] = values
    roles = dataset.roles
    if "group" in added:
        added["group"] = _one_group_each(added["group"], table["participant"], people.origin)
        roles |= {"group"}
    personal = dataset.personal | (added.keys() - {"group", *table.columns})
    return replace(dataset, table=table.assign(**added), roles=roles, notes=tuple(notes), personal=personal)


def _row_of_each_trial(dataset: Dataset, people: Table) -> pd.Series:
    """The row of `people` that describes each trial's participant, or its session; NaN if none does."""
    id_column = next((name for name in ID_COLUMNS if name in people), None)
    if id_column is None:
        raise NeigError(f"{people.origin} has no column 'participant'.")
    names = people.text(id_column, person_key)
    names = names[names != ""]
    listed_names = _listed_names(dataset.participants, names)
    if not listed_names:
        examples = ", ".join(dataset.participants[:_MAX_LISTED_PARTICIPANTS])
        raise NeigError(f"{people.origin} lists none of the participants, who are {examples}…")

    # Each trial finds its row by the listed name, and by the session if the rows have one.
    listed = pd.DataFrame({"name": names})
    trials = pd.DataFrame({"name": dataset.table["participant"].map(listed_names).fillna("").astype(str)})
    session_column = next((name for name in _SESSION_COLUMNS if name in people), None)
    if session_column is None:
        cause = "is listed twice. For a row for each session, add a column 'session'"
    else:
        cause = "is listed twice for one session"
        listed["session"] = people.words(session_column, lambda word: label(word.removeprefix("ses-")))
        people.refuse_any(listed["session"] == "", session_column, "is empty; every row needs one")
        trials["session"] = dataset.table["session"]
    people.refuse_any(listed.duplicated(), id_column, cause)
    rows = trials.merge(listed.assign(row=listed.index), how="left")["row"]
    if rows.isna().all():
        sessions = ", ".join(dataset.table["session"].unique()[:_MAX_LISTED_SESSIONS])
        raise NeigError(f"{people.origin} lists none of the participants' sessions, which are {sessions}.")
    return rows


def _listed_names(participants: list[str], names: pd.Series) -> dict[str, str]:
    """The name under which each participant is listed in `names`, for those who are.

    It is their ID; or else, if no one else could be meant, their ID as a spreadsheet (7 for 007) or BIDS writes it.
    """
    distinct_names = set(names)
    names_by_label: dict[str, list[str]] = {}
    for name in distinct_names:
        names_by_label.setdefault(label(name.removeprefix("sub-")), []).append(name)
    n_with_label = Counter(map(label, participants))
    listed_names = {}
    for participant in participants:
        candidates = names_by_label.get(label(participant), [])
        if person_key(participant) in distinct_names:
            listed_names[participant] = person_key(participant)
        elif len(candidates) == 1 and n_with_label[label(participant)] == 1:
            listed_names[participant] = candidates[0]
    return listed_names


def _one_group_each(groups: pd.Series, participants: pd.Series, origin: str) -> pd.Series:
    """Each person's group on all their trials, though only one of their sessions may give it."""
    stated, first = stated_and_first_groups(groups, participants)
    differs = stated.notna() & (stated != first)
    if differs.any():
        trial = differs.idxmax()
        raise NeigError(
            f"{origin} puts participant '{participants[trial]}' in two groups, {first[trial]!r} and "
            f"{stated[trial]!r}. Correct one; or, if it does change, rename that column and use {argument('vary')}."
        )
    return first.fillna("")


def _fill_if_agreed(
    in_trials: pd.Series, listed: pd.Series, participants: pd.Series, source: str
) -> pd.Series:
    """A column of the trials, with its empty cells filled from `listed`. Cells that both have must agree.

    `source` is what the message calls `listed`.
    """

    def is_empty(values: pd.Series) -> pd.Series:
        return values.isna() | (values == "")

    def as_labels(values: pd.Series) -> pd.Series:
        return values.astype(str).map(label).str.lower()

    differs = ~is_empty(in_trials) & ~is_empty(listed) & (as_labels(in_trials) != as_labels(listed))
    if differs.any():
        raise NeigError(
            f"{source} differs from that of the trials, for participant '{participants[differs].iloc[0]}'."
        )
    return in_trials.mask(is_empty(in_trials), listed)

"""Settle who is in the data: whose sessions count, and one spelling for each person and group."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.data.labels import label
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import refuse_first
from neig_common.errors import NeigError
from neig_common.tables import factorize, map_distinct
from schedules.files.log_format import person_key

MAX_PARTICIPANTS = 20_000
_STAND_IN_SOURCES = ("pilot", "autopilot", "simulated")  # a log's `source`, where no real participant played


def without_withdrawn(files: Sequence[TrialFile], notes: list[str]) -> list[TrialFile]:
    """The files without the logs of anyone who withdrew from any session, and without any copy of a voided session.

    Their numbers are added to `notes`.
    """
    sessions = [file.info for file in files if file.info]
    withdrawn = {person_key(info.participant) for info in sessions if info.withdrawn}
    voided = {(info.stem, info.started) for info in sessions if info.voided}
    if withdrawn:
        notes.append(f"Participants left out, as they withdrew: {len(withdrawn)}.")
    if voided:
        notes.append(f"Sessions left out, as they were voided: {len(voided)}.")

    def is_left_out(file: TrialFile) -> bool:
        info = file.info
        if info is None:
            return False
        return person_key(info.participant) in withdrawn or (info.stem, info.started) in voided

    return [file for file in files if not is_left_out(file)]


def with_one_kind_of_player(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The trials of people, if there are any; or else of pilots; or else of models. `notes` gets what is left out."""
    is_person = ~trials["source"].isin(_STAND_IN_SOURCES)
    is_pilot = trials["source"] == "pilot"
    if is_person.any():
        is_kept = is_person
        players = "people"
    elif is_pilot.any():
        is_kept = is_pilot
        players = "pilots"
    else:
        return trials
    if not is_kept.all():
        sessions = trials[~is_kept].drop_duplicates(["source", "participant", "session"])
        counts = ", ".join(f"{count} {source}" for source, count in sessions["source"].value_counts().items())
        notes.append(f"Only {players} are used. Sessions left out: {counts}.")
    return trials[is_kept]


def with_one_spelling(trials: pd.DataFrame, roles: Collection[str]) -> pd.DataFrame:
    """The trials with one spelling of each participant's ID, and one group for each participant.

    IDs such as 01 and 1 are refused, since a spreadsheet may have split one person in two. So are too many people.
    """
    trials = trials.assign(participant=_unify_case(trials["participant"]))
    codes, _ = factorize(trials["participant"])
    # Codes go by first rows, so a person's first row is where the highest code so far rises.
    highest_code = np.maximum.accumulate(codes)
    first_trials = trials.iloc[np.flatnonzero(np.diff(highest_code, prepend=-1))]
    if len(first_trials) > MAX_PARTICIPANTS:
        raise NeigError(f"There are more than {MAX_PARTICIPANTS:,} participants, which is the limit.")
    if "source" in roles:  # a log's JSON file keeps its ID
        first_trials = first_trials[first_trials["source"] == ""]
    cause = "participant '{participant}' has another's number, written otherwise. Use one ID each"
    refuse_first(first_trials, first_trials["participant"].map(label).duplicated(), cause)
    return with_one_group(trials) if "group" in roles else trials


def with_one_group(trials: pd.DataFrame) -> pd.DataFrame:
    """The trials with each person's group on all of their rows, or with no column of groups if no one has any.

    A person who is in two groups is refused.
    """
    if (trials["group"] == "").all():  # an empty column would clash with one that a script merges in
        return trials.drop(columns="group")
    groups, first_groups = stated_and_first_groups(trials["group"], trials["participant"])
    cause = (
        "participant '{participant}' is in two groups. Correct the group, or give each person their own ID"
    )
    refuse_first(trials, groups.notna() & (groups != first_groups), cause)
    return trials.assign(group=first_groups.fillna(""))


def stated_and_first_groups(groups: pd.Series, participants: pd.Series) -> tuple[pd.Series, pd.Series]:
    """For each row, the group that it states, and the first that its participant's rows state; NaN where none is.

    Groups that differ only in letter case are spelt alike.
    """
    stated = _unify_case(groups).mask(groups == "")
    return stated, stated.groupby(participants).transform("first")


def _unify_case(column: pd.Series) -> pd.Series:
    """A column of names in which those that differ only in letter case are spelt alike, as the last to sort is."""
    _, names = factorize(column)
    spelling = {person_key(name): name for name in sorted(names)}
    return map_distinct(column, lambda name: spelling[person_key(name)])

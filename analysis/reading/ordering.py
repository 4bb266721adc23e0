"""Put trials in the order in which they were played, or say why that cannot be known."""

from typing import NoReturn

import pandas as pd

from analysis.reading.parsing import MAX_SESSION_TRIALS, label, natural_key
from schedules.errors import NeigError
from schedules.log_format import person_key

_SESSION = ["participant", "session"]


def refuse(trial: pd.Series, cause: str) -> NoReturn:
    raise NeigError(f"{trial['file']}, row {trial['row']}: {cause}.")


def in_order(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    trials = _number_trials(_unify_names(trials))
    trials = _drop_copies(trials, notes)
    if (again := trials.duplicated([*_SESSION, "trial"])).any():
        trial = trials[again].iloc[0]
        refuse(
            trial,
            f"participant '{trial['participant']}' has trial {trial['trial']} twice. If learning starts anew "
            "there, add a session column (or --column session=NAME); if not, number the trials through "
            "and remove any duplicate row",
        )
    _refuse_contrary_onsets(trials)
    if unnumbered := _unnumbered(trials["session"]):
        notes.append(f"The sessions are taken to have come in this order: {', '.join(unnumbered)}.")
    trials = trials.sort_values([*_SESSION, "trial"], key=_sort_key).reset_index(drop=True)
    sessions = trials.groupby(_SESSION, sort=False)
    if sessions.size().max() > MAX_SESSION_TRIALS:
        refuse(trials.iloc[sessions.cumcount().argmax()], f"a session may have {MAX_SESSION_TRIALS:,} trials")
    if (skips := sessions["trial"].diff() > 1).any():
        trial = trials[skips].iloc[0]
        notes.append(
            f"Trial numbers skip in {skips.sum()} places (first at {trial['file']}, row {trial['row']}). "
            "The rows given are taken as consecutive; to mark a missed trial, keep its row with no choice."
        )
    return trials


def _sort_key(column: pd.Series) -> pd.Series:
    if column.name == "trial":
        return column
    names = (column.name == "session" and _unnumbered(column)) or sorted(column.unique(), key=natural_key)
    return column.map({name: rank for rank, name in enumerate(names)})


def _unnumbered(sessions: pd.Series) -> list[str]:
    """Names such as pre and post, as they first appear; none if the sessions have numbers to go by."""
    names = list(sessions.unique())
    return names if len(names) > 1 and not all(any(map(str.isdecimal, name)) for name in names) else []


def _refuse_contrary_onsets(trials: pd.DataFrame) -> None:
    if "onset" in trials:
        steps = trials.groupby(["file", *_SESSION])[["onset", "trial"]].diff()
        only_forward = ~(steps["onset"] <= 0).groupby([trials[key] for key in ("file", *_SESSION)]).transform(
            "any"
        )
        if (back := only_forward & (steps["onset"] > 0) & (steps["trial"] < 0)).any():
            refuse(
                trials[back].iloc[0],
                "the trial number goes back while the onset goes on. Renumber or remove it",
            )


def _unify_names(trials: pd.DataFrame) -> pd.DataFrame:
    trials = trials.assign(participant=_one_spelling(trials["participant"]))
    firsts = trials.drop_duplicates("participant")
    if "source" in firsts:  # a log's JSON file keeps its ID
        firsts = firsts[firsts["source"] == ""]
    if (alike := firsts["participant"].map(label).duplicated()).any():
        trial = firsts[alike].iloc[0]
        refuse(
            trial,
            f"participant '{trial['participant']}' has another's number, written otherwise. Use one ID each",
        )
    if "group" in trials:
        group = _one_spelling(trials["group"]).mask(trials["group"] == "")
        first = group.groupby(trials["participant"]).transform("first")
        if (changes := group.notna() & (group != first)).any():
            trial = trials[changes].iloc[0]
            refuse(
                trial, f"participant '{trial['participant']}' is in two groups; give each person their own ID"
            )
        trials["group"] = first.fillna("")
    return trials


def _one_spelling(column: pd.Series) -> pd.Series:
    """Names that differ only in letter case are the same."""
    names = sorted(column.unique())
    spelling = {person_key(name): name for name in names}
    return column.map({name: spelling[person_key(name)] for name in names})


def _number_trials(trials: pd.DataFrame) -> pd.DataFrame:
    """Without trial numbers, the rows are taken in order, as long as no onset says otherwise."""
    own_session = trials.groupby(["file", *_SESSION])
    numbers = own_session.cumcount() + 1
    if "onset" in trials and (back := (own_session["onset"].diff() < 0) & trials["trial"].isna()).any():
        refuse(trials[back].iloc[0], "the onset goes back in time. Add a trial column, or a session column")
    return trials.assign(trial=trials["trial"].fillna(numbers).astype(int))


def _drop_copies(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    shared = trials[trials.groupby(_SESSION)["file"].transform("nunique") > 1]
    copies = []
    for (participant, session), rows in shared.groupby(_SESSION):
        (first_file, first), *others = rows.sort_values("trial").groupby("file", sort=False)
        for file, other in others:
            content = [part[["trial", "choice", "reward"]].reset_index(drop=True) for part in (first, other)]
            if content[0].equals(content[1]):
                copies += other.index.tolist()
            elif other["trial"].isin(first["trial"]).any():
                raise NeigError(
                    f"{first_file} and {file} both hold session {session} of participant '{participant}', "
                    "and they differ. Move the wrong one away, or give each its own session number."
                )
    if copies:
        notes.append(
            f"Identical copies were read once: {trials.loc[copies, 'file'].nunique()} files left out."
        )
    return trials.drop(index=copies)

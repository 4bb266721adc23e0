"""Put trials in the order in which they were played, or say why that cannot be known."""

import re
from collections.abc import Collection
from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.data.games import group_numbers
from analysis.data.labels import natural_key
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import FILE, ROW, refuse, refuse_first
from analysis.data.readers.hints import AdvisedError
from analysis.data.readers.validation.unused import PART_LABELS
from neig_common.arguments import argument
from neig_common.arrays import Bools, Ints
from neig_common.errors import NeigError
from neig_common.tables import column_name, factorize, format_cell, value_codes

MAX_SESSION_TRIALS = 100_000
_SESSION_KEYS = ["participant", "session"]
# A date such as 3/11 or 03.11.2024, whose numbers do not sort in the order of time.
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])\d\d?(/\d|([.-])\d\d?\2\d)")


def with_trial_numbers(trials: pd.DataFrame, has_onsets: bool) -> pd.DataFrame:
    """The trials, with any that lack a number counted from 1 within their file and session, in the order of the rows.

    If the trials have onsets, numbers or rows that contradict those are refused.
    """
    if not has_onsets and not trials["trial"].hasnans:
        return trials
    sessions = group_numbers(trials, [FILE, *_SESSION_KEYS])
    by_session = trials[["trial", "onset"] if has_onsets else ["trial"]].groupby(sessions)
    if has_onsets:
        steps = by_session.diff()
        onset_goes_back = (steps["onset"] < 0) & trials["trial"].isna()
        cause = "the onset goes back in time. Add a trial column, or a session column"
        refuse_first(trials, onset_goes_back, cause)

        onsets_always_rise = ~(steps["onset"] <= 0).groupby(sessions).transform("any")
        number_goes_back = onsets_always_rise & (steps["onset"] > 0) & (steps["trial"] < 0)
        cause = "the trial number goes back while the onset goes on. Renumber or remove it"
        refuse_first(trials, number_goes_back, cause)
    return trials.assign(trial=trials["trial"].fillna(by_session.cumcount() + 1).astype(int))


def with_restarts_settled(trials: pd.DataFrame, roles: Collection[str], file: TrialFile) -> pd.DataFrame:
    """Renumber or refuse trials whose numbers start again, within a session, with each level of some column.

    Learning may or may not start again too. That is no question if the column is the set, or if no reward is shown
    from then on, so such trials are numbered through. Otherwise the user must say. `file` is the first that was read.
    """
    sessions = group_numbers(trials, [FILE, *_SESSION_KEYS])
    numbers = trials["trial"].to_numpy()
    if _is_in_order(sessions, numbers):
        return trials
    keys = pd.DataFrame({"session": sessions, "trial": numbers})
    if not keys.duplicated().any():
        return trials

    order = np.argsort(sessions, kind="stable")
    is_same_session = np.diff(sessions[order]) == 0

    def rows_after(is_step: Bools) -> Bools:
        """The rows to which these steps lead within a session. A step goes from one row to the next in `order`."""
        is_after = np.zeros(len(trials), bool)
        is_after[order[1:]] = is_same_session & is_step
        return is_after

    is_restart = rows_after(np.diff(numbers[order]) <= 0)
    label_columns = [name for name in (*PART_LABELS, "set") if name in roles]
    user_columns = [name for name in trials.columns if name not in roles and name not in (FILE, ROW)]
    for name in label_columns + user_columns:
        levels = value_codes(trials[name])
        is_change = rows_after(np.diff(levels[order]) != 0)
        if not np.array_equal(is_change, is_restart):
            continue
        is_after_restart = pd.Series(is_restart).groupby(sessions).cummax().to_numpy()
        if name == "set" or ("shown" in roles and (trials["shown"][is_after_restart] == "none").all()):
            return trials.assign(trial=keys.groupby("session").cumcount().to_numpy() + 1)
        _refuse_restart(trials.iloc[int(is_restart.argmax())], name, roles, file)
    return trials


def _refuse_restart(trial: pd.Series, name: str, roles: Collection[str], file: TrialFile) -> NoReturn:
    """Raise AdvisedError at a trial whose number starts again with the column `name`, listing what that may mean."""
    column = file.column(name) if name in roles else column_name(name)
    if_continuing = argument(ignore=file.column("trial"))
    if "session" in file.roles:
        if_afresh = argument(columns={"game": column}, ignore=file.column("trial"))
        advice: dict[str, object] = {"columns": {"game": column}, "ignore": [file.column("trial")]}
    else:
        if_afresh = argument(columns={"session": column})
        advice = {"columns": {"session": column}}
    if_hidden = argument(columns={"shown": f"{column}!='{format_cell(trial[name])}'"})
    raise AdvisedError(
        f"{trial[FILE]}, row {trial[ROW]}: participant '{trial['participant']}' has trial {trial['trial']} twice, as "
        f"the numbers start again with each '{column}'. If learning starts afresh too, it is a session column: add "
        f"{if_afresh}. If it goes on, add {if_continuing} to take the rows in their order. If it is a test without "
        f"feedback, add {if_hidden}.",
        **advice,
    )


def without_copies(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """The trials with only one copy of a session that several files hold, and a note if any was left out.

    Copies that differ are refused. Files may share a session if they hold different trials of it.
    """
    file_codes, _ = pd.factorize(trials[FILE])
    files_by_session = pd.Series(file_codes).groupby(group_numbers(trials, _SESSION_KEYS))
    is_in_several_files = files_by_session.transform("min") != files_by_session.transform("max")
    copied_rows = []
    for (participant, session), rows in trials[is_in_several_files.to_numpy()].groupby(_SESSION_KEYS):
        (first_file, first), *later_files = rows.sort_values("trial").groupby(FILE, sort=False)
        for file, other in later_files:
            if _answers(first).equals(_answers(other)):
                copied_rows += other.index.tolist()
            elif other["trial"].isin(first["trial"]).any():
                raise NeigError(
                    f"{first_file} and {file} both hold session {session} of participant '{participant}', "
                    "and they differ. Move the wrong one away, or give each its own session number."
                )
    if not copied_rows:
        return trials
    n_files = trials.loc[copied_rows, FILE].nunique()
    notes.append(f"Identical copies were read once: {n_files} files left out.")
    return trials.drop(index=copied_rows)


def _answers(trials: pd.DataFrame) -> pd.DataFrame:
    """The columns by which two copies of a session are compared."""
    return trials[["trial", "choice", "reward"]].reset_index(drop=True)


def in_order_of_play(trials: pd.DataFrame, roles: Collection[str], notes: list[str]) -> pd.DataFrame:
    """The trials sorted by participant, session and number, with a fresh index.

    A number that comes twice in a session is refused, and so is a session that is too long. A gap in the numbers adds
    a sentence to `notes`, as do sessions whose names tell no order.
    """
    person_ranks = _natural_ranks(trials["participant"])
    session_ranks = _session_ranks(trials, notes)
    ranks = person_ranks * (session_ranks.max() + 1) + session_ranks
    if not _is_in_order(ranks, trials["trial"].to_numpy()):
        order = np.lexsort([trials["trial"], ranks])
        trials = trials.iloc[order]
        ranks = ranks[order]
    trials = trials.reset_index(drop=True)

    continues_session = np.diff(ranks, prepend=-1) == 0
    steps = np.diff(trials["trial"], prepend=0)
    is_repeat = continues_session & (steps == 0)
    if is_repeat.any():
        _refuse_repeated_number(trials, int(is_repeat.argmax()))

    starts = np.flatnonzero(~continues_session)
    lengths = np.diff(starts, append=len(trials))
    if lengths.max() > MAX_SESSION_TRIALS:
        first_too_many = starts[lengths.argmax()] + MAX_SESSION_TRIALS
        refuse(trials.iloc[first_too_many], f"a session may have {MAX_SESSION_TRIALS:,} trials")

    # A log says how many trials it skipped on purpose after each row.
    n_skipped_before = trials["skipped"].shift().fillna(0).to_numpy() if "skipped" in roles else 0
    follows_gap = continues_session & (steps > 1 + n_skipped_before)
    if follows_gap.any():
        trial = trials.iloc[follows_gap.argmax()]
        notes.append(
            f"Trial numbers skip in {follows_gap.sum()} places (first at {trial[FILE]}, row {trial[ROW]}). "
            "The rows given are taken as consecutive; to mark a missed trial, keep its row with no choice."
        )
    return trials


def _is_in_order(sessions: Ints, numbers: Ints) -> bool:
    """Whether each row is in a later session than the last, or in the same with a higher trial number."""
    session_steps = np.diff(sessions)
    return bool(((session_steps > 0) | ((session_steps == 0) & (np.diff(numbers) > 0))).all())


def _refuse_repeated_number(trials: pd.DataFrame, position: int) -> NoReturn:
    """Raise NeigError for the trial at `position`, which has the same number as the one before."""
    first = trials.iloc[position - 1]
    second = trials.iloc[position]
    only_one_has_choice = (first["choice"] == "") != (second["choice"] == "")
    only_one_has_reward = pd.isna(first["reward"]) != pd.isna(second["reward"])
    if only_one_has_choice and only_one_has_reward:
        remedy = (
            "If a trial has a row for each event, name the event that opens it with "
            f"{argument(opens={'COLUMN': 'VALUE'})}"
        )
    else:
        remedy = (
            "If another session or person starts there, add a session column (or "
            f"{argument(columns={'session': 'NAME'})}, or "
            f"{argument(columns={'participant': 'NAME'})}); if not, number the trials through and remove any "
            "duplicate row"
        )
    refuse(
        second,
        f"participant '{second['participant']}' has trial {second['trial']} twice, in two rows. {remedy}",
    )


def _natural_ranks(names: pd.Series) -> Ints:
    """Each row's rank, from 0, among the distinct names, where p2 comes before p10."""
    codes, distinct = factorize(names)
    sorted_codes = sorted(range(len(distinct)), key=lambda code: natural_key(distinct[code]))
    rank_of_code = np.argsort(sorted_codes)
    ranks: Ints = rank_of_code[codes]
    return ranks


def _session_ranks(trials: pd.DataFrame, notes: list[str]) -> Ints:
    """A number for each row, which sorts a person's sessions in the order of play.

    Sessions go by their numbers if their names differ in nothing else. Names such as pre and post, and most dates,
    tell no order, so those go by their first rows, and a note says so.
    """
    _, names = factorize(trials["session"])
    patterns = {re.sub(r"\d+", "0", name) for name in names}
    if len(patterns) == 1 and not any(map(_DAY_OR_MONTH_FIRST.search, names)):
        return _natural_ranks(trials["session"])
    ranks = group_numbers(trials, _SESSION_KEYS)
    _, first_rows = np.unique(ranks, return_index=True)
    sessions = trials[_SESSION_KEYS].iloc[first_rows]
    is_later_session = sessions["participant"].duplicated()
    if is_later_session.any():
        example = sessions["participant"][is_later_session].iloc[0]
        example_sessions = sessions["session"][sessions["participant"] == example]
        notes.append(
            "Each person's sessions are taken in the order of their rows, "
            f"as for '{example}': {', '.join(example_sessions)}."
        )
    return ranks

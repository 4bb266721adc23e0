"""Put trials in the order in which they were played, or say why that cannot be known."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from analysis.data.games import group_numbers
from analysis.data.labels import natural_key
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import FILE, ROW, refuse, refuse_first
from analysis.data.readers.hints import AdvisedError
from analysis.data.readers.validation.unused import LABELS_OF_PARTS, codes_of
from neig_common.arguments import argument
from neig_common.arrays import Ints
from neig_common.errors import NeigError
from neig_common.tables import column_name, factorize, format_cell

MAX_SESSION_TRIALS = 100_000
_SESSION = ["participant", "session"]
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d/.-])\d\d?(/\d|([.-])\d\d?\2\d)")


def numbered(trials: pd.DataFrame, has_onsets: bool) -> pd.DataFrame:
    """Without trial numbers, the rows are taken in order, as long as no onset says otherwise."""
    if not has_onsets and not trials["trial"].hasnans:
        return trials
    own_session = trials[["trial", *(["onset"] if has_onsets else [])]].groupby(
        keys := group_numbers(trials, [FILE, *_SESSION])
    )
    if has_onsets:
        steps = own_session.diff()
        back = (steps["onset"] < 0) & trials["trial"].isna()
        refuse_first(trials, back, "the onset goes back in time. Add a trial column, or a session column")
        only_forward = ~(steps["onset"] <= 0).groupby(keys).transform("any")
        back = only_forward & (steps["onset"] > 0) & (steps["trial"] < 0)
        refuse_first(
            trials, back, "the trial number goes back while the onset goes on. Renumber or remove it"
        )
    return trials.assign(trial=trials["trial"].fillna(own_session.cumcount() + 1).astype(int))


def with_restarts_settled(trials: pd.DataFrame, roles: Collection[str], file: TrialFile) -> pd.DataFrame:
    """Where the trials' numbers start again with each level of some column, learning may or may not do so too.

    It cannot where no reward is shown from then on, so those trials are numbered on. Otherwise the user must say.
    """
    sessions = group_numbers(trials, [FILE, *_SESSION])
    numbers = trials["trial"].to_numpy()
    if _is_in_order(sessions, numbers):
        return trials
    keys = pd.DataFrame({"session": sessions, "trial": numbers})
    if not keys.duplicated().any():
        return trials
    by_session = np.argsort(sessions, kind="stable")
    is_restart = np.zeros(len(trials), bool)
    is_restart[by_session[1:]] = (np.diff(sessions[by_session]) == 0) & (np.diff(numbers[by_session]) <= 0)

    others = [name for name in trials.columns if name not in roles and name not in (FILE, ROW)]
    for name in [*(name for name in (*LABELS_OF_PARTS, "set") if name in roles), *others]:
        levels = codes_of(trials[name])
        is_change = np.zeros(len(trials), bool)
        is_change[by_session[1:]] = (np.diff(sessions[by_session]) == 0) & (np.diff(levels[by_session]) != 0)
        if not np.array_equal(is_change, is_restart):
            continue
        is_later = pd.Series(is_restart).groupby(sessions).cummax().to_numpy()
        if name == "set" or ("shown" in roles and (trials["shown"][is_later] == "none").all()):
            return trials.assign(trial=keys.groupby("session").cumcount().to_numpy() + 1)
        _refuse_restarts(trials, int(is_restart.argmax()), name, roles, file)
    return trials


def _refuse_restarts(
    trials: pd.DataFrame, position: int, name: str, roles: Collection[str], file: TrialFile
) -> None:
    trial = trials.iloc[position]
    column = file.column(name) if name in roles else column_name(name)
    going_on = argument(ignore=file.column("trial"))
    if "session" in file.roles:
        afresh = argument(columns={"game": column}, ignore=file.column("trial"))
        advice: dict[str, object] = {"columns": {"game": column}, "ignore": [file.column("trial")]}
    else:
        afresh = argument(columns={"session": column})
        advice = {"columns": {"session": column}}
    hiding = argument(columns={"shown": f"{column}!='{format_cell(trial[name])}'"})
    raise AdvisedError(
        f"{trial[FILE]}, row {trial[ROW]}: participant '{trial['participant']}' has trial {trial['trial']} twice, as "
        f"the numbers start again with each '{column}'. If learning starts afresh too, it is a session column: add "
        f"{afresh}. If it goes on, add {going_on} to take the rows in their order. If it is a test without "
        f"feedback, add {hiding}.",
        **advice,
    )


def without_copies(trials: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    sessions = pd.Series(pd.factorize(trials[FILE])[0]).groupby(group_numbers(trials, _SESSION))
    shared = trials[(sessions.transform("min") != sessions.transform("max")).to_numpy()]
    copies = []
    for (participant, session), rows in shared.groupby(_SESSION):
        (first_file, first), *others = rows.sort_values("trial").groupby(FILE, sort=False)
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
        notes.append(f"Identical copies were read once: {trials.loc[copies, FILE].nunique()} files left out.")
    return trials.drop(index=copies) if copies else trials


def in_order(trials: pd.DataFrame, roles: Collection[str], notes: list[str]) -> pd.DataFrame:
    people = _natural_ranks(trials["participant"])
    sessions = _session_ranks(trials, notes)
    ranks = people * (sessions.max() + 1) + sessions
    if not _is_in_order(ranks, trials["trial"].to_numpy()):
        order = np.lexsort([trials["trial"], ranks])
        trials = trials.iloc[order]
        ranks = ranks[order]
    trials = trials.reset_index(drop=True)
    continues = np.diff(ranks, prepend=-1) == 0
    steps = np.diff(trials["trial"], prepend=0)
    if (again := continues & (steps == 0)).any():
        _refuse_repeated(trials, int(again.argmax()))
    starts = np.flatnonzero(~continues)
    if (lengths := np.diff(starts, append=len(trials))).max() > MAX_SESSION_TRIALS:
        refuse(
            trials.iloc[starts[lengths.argmax()] + MAX_SESSION_TRIALS],
            f"a session may have {MAX_SESSION_TRIALS:,} trials",
        )
    left_out = trials["skipped"].shift().fillna(0).to_numpy() if "skipped" in roles else 0
    if (skips := continues & (steps > 1 + left_out)).any():
        trial = trials.iloc[skips.argmax()]
        notes.append(
            f"Trial numbers skip in {skips.sum()} places (first at {trial[FILE]}, row {trial[ROW]}). "
            "The rows given are taken as consecutive; to mark a missed trial, keep its row with no choice."
        )
    return trials


def _is_in_order(sessions: Ints, numbers: Ints) -> bool:
    steps = np.diff(sessions)
    return bool(((steps > 0) | ((steps == 0) & (np.diff(numbers) > 0))).all())


def _refuse_repeated(trials: pd.DataFrame, position: int) -> None:
    first = trials.iloc[position - 1]
    second = trials.iloc[position]
    if (first["choice"] == "") != (second["choice"] == "") and pd.isna(first["reward"]) != pd.isna(
        second["reward"]
    ):
        cure = (
            "If a trial has a row for each event, name the event that opens it with "
            f"{argument(opens={'COLUMN': 'VALUE'})}"
        )
    else:
        cure = (
            "If another session or person starts there, add a session column (or "
            f"{argument(columns={'session': 'NAME'})}, or "
            f"{argument(columns={'participant': 'NAME'})}); if not, number the trials through and remove any "
            "duplicate row"
        )
    refuse(
        second,
        f"participant '{second['participant']}' has trial {second['trial']} twice, in two rows. {cure}",
    )


def _natural_ranks(names: pd.Series) -> Ints:
    codes, distinct = factorize(names)
    keys = [natural_key(name) for name in distinct]
    ranks: Ints = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[codes]
    return ranks


def _session_ranks(trials: pd.DataFrame, notes: list[str]) -> Ints:
    """By their numbers if they differ in nothing else. Names such as pre and post, and most dates, tell no order."""
    names = factorize(trials["session"])[1]
    patterns = {re.sub(r"\d+", "0", name) for name in names}
    if len(patterns) == 1 and not any(map(_DAY_OR_MONTH_FIRST.search, names)):
        return _natural_ranks(trials["session"])
    ranks = group_numbers(trials, _SESSION)
    firsts = trials[_SESSION].iloc[np.unique(ranks, return_index=True)[1]]
    if (several := firsts["participant"].duplicated()).any():
        example = firsts["participant"][several].iloc[0]
        notes.append(
            "Each person's sessions are taken in the order of their rows, "
            f"as for '{example}': {', '.join(firsts['session'][firsts['participant'] == example])}."
        )
    return ranks

"""Find the options, and those of each set."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from analysis.data.design import MAX_OPTIONS, Grouped
from analysis.data.games import group_numbers, transfer_rows
from analysis.data.labels import label, natural_key
from analysis.data.readers.columns.typed import FILE, refuse
from neig_common.arguments import argument
from neig_common.errors import NeigError
from schedules.columns import OFFER_SEPARATOR
from schedules.spec.task import Task

_MAX_LISTED_OPTIONS = 12  # in a message
_RARITY = 10  # an option is rare if it is chosen this many times less often than by chance


def find_options(
    trials: pd.DataFrame, roles: Collection[str], given: Sequence[str] | None, task: Task | None
) -> tuple[tuple[str, ...], Grouped]:
    """Find the options' names, and refuse any that do not look like those of one bandit.

    Parameters
    ----------
    trials
        A table of typed columns. Its choices, best options and offers name the options.
    roles
        The columns of `trials` that have a role.
    given
        The options, if the user listed them.
    task
        The task, if it is known. Its symbols are the options if the trials name any of them. A table may also call
        them by other names, such as 1 and 2, since no model depends on which is which.

    Returns
    -------
    options
        Every option's name.
    sets
        Each set's name with its options; empty if there is no column of sets.
    """
    is_transfer = transfer_rows(trials, roles)
    if is_transfer.any():  # they offer the sets' options, and add none
        trials = trials[~is_transfer]
    names_by_set = _names_by_set(trials, roles)
    seen = sorted({name for names in names_by_set.values() for name in names}, key=natural_key)
    if not given and task and set(seen) & set(map(label, task.symbols)):
        given = task.symbols
    options = tuple(dict.fromkeys(map(label, given))) if given else tuple(seen)
    _refuse_wrong_count(options, trials, roles, task)

    options_by_set = {}
    if "set" in roles:
        for set_name, names in names_by_set.items():
            options_by_set[set_name] = tuple(option for option in options if option in names)

    if not given and "offered" not in roles and len(options) > 2:
        trials_by_set = trials.groupby("set", sort=False) if "set" in roles else [("", trials)]
        for set_name, set_trials in trials_by_set:
            set_options = options_by_set.get(set_name, options)
            if len(set_options) > 2:
                _refuse_separate_games(set_trials, roles)
                _refuse_stray_options(set_trials, set_options, options)
    return options, tuple(options_by_set.items())


def _names_by_set(trials: pd.DataFrame, roles: Collection[str]) -> dict[str, set[str]]:
    """The options that each set's trials name, with the sets in natural order. Without sets, the one key is empty."""
    names_by_set: dict[str, set[str]] = {}
    for column in ("choice", "best", "offered"):
        if column not in roles:
            continue
        if "set" in roles:
            distinct = trials[["set", column]].drop_duplicates().to_numpy().tolist()
        else:
            distinct = [["", cell] for cell in trials[column].unique()]
        for set_name, cell in distinct:
            names = cell.split(OFFER_SEPARATOR) if column == "offered" else [cell]
            names_by_set.setdefault(set_name, set()).update(filter(None, names))
    return {set_name: names_by_set[set_name] for set_name in sorted(names_by_set, key=natural_key)}


def _refuse_wrong_count(
    options: tuple[str, ...], trials: pd.DataFrame, roles: Collection[str], task: Task | None
) -> None:
    """Refuse too few options, too many for one game, or another number than the task has."""
    if task and len(options) != len(task.symbols):
        raise NeigError(
            f"The choices are {', '.join(options)}, but '{task.name}' has {len(task.symbols)} symbols."
        )
    every_game_has_all = "set" not in roles and "offered" not in roles
    if len(options) < 2 or (len(options) > MAX_OPTIONS and every_game_has_all):
        listed = ", ".join(options[:_MAX_LISTED_OPTIONS])
        raise NeigError(
            f"{trials[FILE].iloc[0]}: there must be 2 to {MAX_OPTIONS} options, but there are {len(options)} "
            f"({listed}). Check the choice column, list them with {argument(options='A,B')}, or name "
            f"the column that tells their sets apart with {argument(columns={'set': 'NAME'})}."
        )


def _refuse_separate_games(trials: pd.DataFrame, roles: Collection[str]) -> None:
    """Refuse participants, sessions or blocks that share no option with others, since they were no single bandit."""
    answered = trials[trials["choice"] != ""]
    choices, names = pd.factorize(answered["choice"])
    columns = [column for column in ("participant", "session", "block") if column in roles]
    for depth, column in enumerate(columns, 1):
        stretches = group_numbers(answered, columns[:depth])
        counts = coo_array((np.ones(len(choices)), (stretches, choices)))  # (stretch, option)
        # Two options are linked if some stretch has choices of both.
        _, cluster_of_option = connected_components(counts.T @ counts)
        clusters = np.flatnonzero(np.bincount(cluster_of_option) > 1)  # those with a choice to make
        if len(clusters) > 1:
            first, second = clusters[:2]
            first_options = ", ".join(names[cluster_of_option == first])
            second_options = ", ".join(names[cluster_of_option == second])
            refuse(
                answered.iloc[np.argmax(cluster_of_option[choices] == second)],
                f"this {column} has the options {second_options}, and shares none with another's {first_options}. "
                f"Name the column that tells such sets apart with {argument(columns={'set': 'NAME'})}; it may also "
                "be the session's",
            )


def _refuse_stray_options(
    trials: pd.DataFrame, set_options: tuple[str, ...], all_options: tuple[str, ...]
) -> None:
    """Refuse an option of one set that may be a typing error, or a code for a miss.

    That is one that is rare or always pays the same, unless it was both chosen and named as the best.
    """
    for option in set_options:
        chosen = trials[trials["choice"] == option]
        was_best = trials[trials["best"] == option]
        is_rare = len(chosen) < len(trials) / (_RARITY * len(set_options))
        is_doubtful = is_rare or chosen["reward"].nunique() == 1
        if is_doubtful and (was_best.empty or chosen.empty):
            refuse(
                (was_best if chosen.empty else chosen).iloc[0],
                f"'{option}' is seldom chosen or always pays the same, so it may be a slip or a code for a miss. "
                f"Correct it, declare it with {argument(miss=option)}, or confirm with "
                f"{argument(options=','.join(all_options))}",
            )

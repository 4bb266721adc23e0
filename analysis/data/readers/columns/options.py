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


def find_options(
    trials: pd.DataFrame, roles: Collection[str], given: Sequence[str] | None, task: Task | None
) -> tuple[tuple[str, ...], Grouped]:
    """A table may call a task's symbols by other names, such as 1 and 2. No model depends on which is which."""
    if (is_transfer := transfer_rows(trials, roles)).any():  # they offer the sets' options, and add none
        trials = trials[~is_transfer]
    named = _named_by_set(trials, roles)
    seen = sorted({name for names in named.values() for name in names}, key=natural_key)
    if not given and task and set(seen) & set(map(label, task.symbols)):
        given = task.symbols
    options = tuple(dict.fromkeys(map(label, given))) if given else tuple(seen)
    if task and len(options) != len(task.symbols):
        raise NeigError(
            f"The choices are {', '.join(options)}, but '{task.name}' has {len(task.symbols)} symbols."
        )
    if len(options) < 2 or (len(options) > MAX_OPTIONS and not {"set", "offered"} & set(roles)):
        raise NeigError(
            f"{trials[FILE].iloc[0]}: there must be 2 to {MAX_OPTIONS} options, but there are {len(options)} "
            f"({', '.join(options[:12])}). Check the choice column, list them with {argument(options='A,B')}, or name "
            f"the column that tells their sets apart with {argument(columns={'set': 'NAME'})}."
        )
    sets = tuple(
        (name, tuple(o for o in options if o in own)) for name, own in named.items() if "set" in roles
    )
    if not given and "offered" not in roles and len(options) > 2:
        for name, rows in trials.groupby("set", sort=False) if "set" in roles else [("", trials)]:
            if len(own := dict(sets).get(name, options)) > 2:
                _refuse_separate_games(rows, roles)
                _refuse_strays(rows, own, options)
    return options, sets


def _named_by_set(trials: pd.DataFrame, roles: Collection[str]) -> dict[str, set[str]]:
    named: dict[str, set[str]] = {}
    for column in (column for column in ("choice", "best", "offered") if column in roles):
        if "set" in roles:
            distinct = trials[["set", column]].drop_duplicates().to_numpy().tolist()
        else:
            distinct = [["", cell] for cell in trials[column].unique()]
        for name, cell in distinct:
            names = cell.split(OFFER_SEPARATOR) if column == "offered" else [cell]
            named.setdefault(name, set()).update(filter(None, names))
    return dict(sorted(named.items(), key=lambda item: natural_key(item[0])))


def _refuse_separate_games(trials: pd.DataFrame, roles: Collection[str]) -> None:
    """Stretches that share no option were no single bandit."""
    answered = trials[trials["choice"] != ""]
    choices, names = pd.factorize(answered["choice"])
    columns = [column for column in ("participant", "session", "block") if column in roles]
    for depth, column in enumerate(columns, 1):
        stretches = group_numbers(answered, columns[:depth])
        chosen = coo_array((np.ones(len(choices)), (stretches, choices)))
        clusters = connected_components(chosen.T @ chosen)[1]
        if len(large := np.flatnonzero(np.bincount(clusters) > 1)) > 1:
            one, other = (", ".join(names[clusters == cluster]) for cluster in large[:2])
            refuse(
                answered.iloc[np.argmax(clusters[choices] == large[1])],
                f"this {column} has the options {other}, and shares none with another's {one}. Name the column "
                f"that tells such sets apart with {argument(columns={'set': 'NAME'})}; it may also be the session's",
            )


def _refuse_strays(trials: pd.DataFrame, own: tuple[str, ...], options: tuple[str, ...]) -> None:
    """A typing error, or a code for a miss, must not pass for one more option."""
    for option in own:
        chosen = trials[trials["choice"] == option]
        was_best = trials[trials["best"] == option]
        rare = len(chosen) < len(trials) / (10 * len(own)) or chosen["reward"].nunique() == 1
        if rare and (was_best.empty or chosen.empty):
            refuse(
                (was_best if chosen.empty else chosen).iloc[0],
                f"'{option}' is seldom chosen or always pays the same, so it may be a slip or a code for a miss. "
                f"Correct it, declare it with {argument(miss=option)}, or confirm with "
                f"{argument(options=','.join(options))}",
            )

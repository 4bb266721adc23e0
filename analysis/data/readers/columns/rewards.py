"""Bring the rewards to one form: what was earned, and what each option would have paid."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.labels import label
from analysis.data.readers.columns.typed import FILE, refuse_first
from analysis.data.readers.hints import AdvisedError
from analysis.data.trials import MISSED, SHOWN_ALL
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import as_table, column_name
from schedules.columns import ONLY_IN_LOGS, OPTION_COLUMNS

_REBUILD = (
    "Columns that hold only the options that were not chosen cannot say which is which: rebuild them as one for each "
    "option, as in reward_A, reward_B and reward_C"
)


def with_option_columns(dataset: Dataset, ignored: Collection[str]) -> Dataset:
    """Give columns such as reward_A their role, now that the options are known."""
    table = dataset.table
    roles = set(dataset.roles)
    options = {column_name(option): option for option in dataset.design.options}
    for column in table.columns.drop(list(ignored), errors="ignore"):
        what, _, name = column.partition("_")
        has_role = what in OPTION_COLUMNS and ("source" in roles or what not in ("place", *ONLY_IN_LOGS))
        if has_role and label(name) in options:
            values = table[column]
            if what != "place" and not pd.api.types.is_numeric_dtype(values):
                refuse_first(table, _is_no_number(values), f"{column} is not a number")
                values = as_table(table, "the table").numbers(column).to_numpy()
            roles.add(role := f"{what}_{options[label(name)]}")
            table = table.rename(columns={column: role}).assign(**{role: values})
    return replace(dataset, table=table, roles=frozenset(roles))


def with_unchosen_rewards(dataset: Dataset) -> Dataset:
    """Move unchosen_reward into the column of the option that was passed over."""
    if "unchosen_reward" not in dataset.roles:
        return dataset
    table = dataset.table.copy()
    games = dataset.games
    if "shown" not in dataset.roles:
        raise AdvisedError(
            f"{table[FILE].iloc[0]} has unchosen_reward, which may or may not have been seen. "
            f"Add {argument(shown='all')} or {argument(shown='chosen')}.",
            shown="all",
        )
    unchosen = table.pop("unchosen_reward").to_numpy()
    choices = games.positions("choice")
    slots = np.arange(games.width)
    offered = games.offered() | ((games.sizes == 2)[:, None] & (slots < 2))
    others = offered & (slots != choices[:, None])
    known = (choices != MISSED) & ~np.isnan(unchosen)
    refuse_first(
        table,
        known & (others.sum(axis=1) != 1),
        f"unchosen_reward needs exactly two options on offer. {_REBUILD}",
    )
    passed_over = np.array([(*o, *[""] * (games.width - len(o))) for o in games.options])[
        games.of_trial, others.argmax(axis=1)
    ]
    columns = {}
    for option in dataset.design.options:
        values = table.get(f"reward_{option}", np.nan)
        values = np.where(known & (passed_over == option), unchosen, values)
        columns[f"reward_{option}"] = np.where(
            (table["choice"] == option) & np.isnan(values), table["reward"], values
        )
    return replace(
        dataset, table=table.assign(**columns), roles=(dataset.roles - {"unchosen_reward"}) | set(columns)
    )


def with_earned_rewards(dataset: Dataset, has_rewards: bool) -> Dataset:
    """A table without a reward column earns what the chosen option's column says."""
    if has_rewards and "shown" not in dataset.roles:
        return dataset
    games = dataset.games
    table = dataset.table
    choices = games.positions("choice")
    payoffs = games.by_option("reward")
    shown = games.shown()
    if (shown == SHOWN_ALL).any() and np.isnan(payoffs).all():
        raise NeigError(
            f"{table[FILE].iloc[0]} shows all rewards, but has only the chosen one. Name the others with "
            f"{argument(columns={'unchosen_reward': 'NAME'})} if there are two options, "
            f"{argument(columns={'reward_OPTION': 'NAME'})} for each option, or "
            f"{argument(columns={'rewards': 'A,B'})} for each position of the offer. {_REBUILD}."
        )
    if has_rewards:
        return dataset
    if np.isnan(payoffs).all():
        raise NeigError(
            f"{table[FILE].iloc[0]} has no column 'reward'. Say which it is with "
            f"{argument(columns={'reward': 'NAME'})}, or give one "
            f"for each position of the offer with {argument(columns={'rewards': 'A,B'})}."
        )
    earned = np.where(choices == MISSED, np.nan, payoffs[np.arange(len(table)), choices])
    return replace(dataset, table=table.assign(reward=earned))


def _is_no_number(values: pd.Series) -> pd.Series:
    words = as_table(values.to_frame("cells"), "").words(
        "cells", lambda word: word.replace(",", ".").replace("−", "-")
    )
    return pd.to_numeric(words, errors="coerce").isna() & ~words.isin(["", "true", "false"])

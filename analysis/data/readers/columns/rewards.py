"""Bring the rewards to one form: what was earned, and what each option would have paid."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.labels import label
from analysis.data.readers.columns.trial_file import IN_MEMORY
from analysis.data.readers.columns.typed import FILE, refuse_first
from analysis.data.readers.hints import AdvisedError
from analysis.data.trials import MISSED, SHOWN_ALL
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import as_table, column_name
from schedules.columns import ONLY_IN_LOGS, OPTION_COLUMNS

_REBUILD_ADVICE = (
    "Columns that hold only the options that were not chosen cannot say which is which: rebuild them as one for each "
    "option, as in reward_A, reward_B and reward_C"
)


def with_option_columns(dataset: Dataset, ignored: Collection[str]) -> Dataset:
    """The data set in which columns such as reward_A have their role, unless they are `ignored`.

    Only once the options are known can such a column be told from one like reward_total.
    """
    table = dataset.table
    roles = set(dataset.roles)
    options = {column_name(option): option for option in dataset.design.options}
    for column in table.columns.drop(list(ignored), errors="ignore"):
        quantity, _, name = column.partition("_")
        is_from_neig = "source" in roles
        has_role = quantity in OPTION_COLUMNS and (is_from_neig or quantity not in ("place", *ONLY_IN_LOGS))
        if has_role and label(name) in options:
            values = table[column]
            if quantity != "place" and not pd.api.types.is_numeric_dtype(values):
                refuse_first(table, _is_not_a_number(values), f"{column} is not a number")
                values = as_table(table, IN_MEMORY).numbers(column).to_numpy()
            role = f"{quantity}_{options[label(name)]}"
            roles.add(role)
            table = table.rename(columns={column: role}).assign(**{role: values})
    return replace(dataset, table=table, roles=frozenset(roles))


def with_unchosen_rewards(dataset: Dataset) -> Dataset:
    """The data set with any column unchosen_reward replaced by one such as reward_A for each option.

    Each trial's unchosen reward goes to the option that was passed over, and its reward to the one that was chosen.
    """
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
    positions = np.arange(games.width)
    # In a game of two, the other option is meant even on a forced trial.
    offered = games.offered() | ((games.sizes == 2)[:, None] & (positions < 2))
    is_passed_over = offered & (positions != choices[:, None])  # (trial, option)
    is_known = (choices != MISSED) & ~np.isnan(unchosen)
    refuse_first(
        table,
        is_known & (is_passed_over.sum(axis=1) != 1),
        f"unchosen_reward needs exactly two options on offer. {_REBUILD_ADVICE}",
    )
    names_by_game = []
    for options in games.options:
        padding = [""] * (games.width - len(options))
        names_by_game.append([*options, *padding])
    passed_over = np.array(names_by_game)[games.of_trial, is_passed_over.argmax(axis=1)]

    columns = {}
    for option in dataset.design.options:
        values = table.get(f"reward_{option}", np.nan)
        values = np.where(is_known & (passed_over == option), unchosen, values)
        takes_reward = (table["choice"] == option) & np.isnan(values)
        columns[f"reward_{option}"] = np.where(takes_reward, table["reward"], values)
    roles = (dataset.roles - {"unchosen_reward"}) | set(columns)
    return replace(dataset, table=table.assign(**columns), roles=roles)


def with_earned_rewards(dataset: Dataset, has_rewards: bool) -> Dataset:
    """The data set with each trial's reward taken from the chosen option's column, unless it `has_rewards` already.

    Raises NeigError if the options have no such columns, though the rewards need them or a trial shows all rewards.
    """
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
            f"{argument(columns={'rewards': 'A,B'})} for each position of the offer. {_REBUILD_ADVICE}."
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


def _is_not_a_number(values: pd.Series) -> pd.Series:
    """Whether each cell is something other than a number, a truth value or a spelling of an empty cell."""
    table = as_table(values.to_frame("cells"), "")
    words = table.words("cells", lambda word: word.replace(",", ".").replace("−", "-"))
    return pd.to_numeric(words, errors="coerce").isna() & ~words.isin(["", "true", "false"])

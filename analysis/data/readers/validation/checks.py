"""Check typed trials against their design. These checks run again on a table that a script has changed."""

from dataclasses import replace

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.design import MAX_OPTIONS
from analysis.data.readers.columns.typed import FILE, ROW, refuse, refuse_first
from analysis.data.trials import MISSED, NO_HOME, SHOWN_NONE
from neig_common.arguments import argument
from neig_common.errors import NeigError


def checked(dataset: Dataset) -> Dataset:
    """The data set, described, and without the games that offer no choice."""
    table = dataset.table
    games = dataset.games
    scale = dataset.design.rewards
    if games.is_transfer.any():
        _refuse_homeless_options(dataset)
    choices = games.positions("choice")
    rewards = table["reward"].to_numpy()
    trials = np.arange(len(table))
    missed = (table["choice"] == "").to_numpy()
    offered = games.offered()[trials, choices] & (choices != MISSED)
    if "offered" in dataset.roles:
        cause = "choice '{choice}' is not on offer ({offered})"
        cure = f"If it is a position, see {argument('positions')}; if a miss, {argument('miss')}"
        refuse_first(table, ~missed & ~offered & (table["offered"] != "").to_numpy(), cause, cure)
    for column, wrong in (
        ("choice", ~missed & ~offered),
        ("best", ~table["best"].isin(["", *dataset.design.options])),
    ):
        if wrong.any():
            trial = table.iloc[wrong.argmax()]
            options = games.options[games.of_trial[wrong.argmax()]]
            refuse(trial, f"{column} '{trial[column]}' is not one of the options {', '.join(options)}")
    if games.sizes.max() > MAX_OPTIONS:
        cause = (
            f"this game has {games.sizes.max()} options, and the limit is {MAX_OPTIONS}. See "
            f"{argument(columns={'set': 'NAME'})}"
        )
        refuse(table.iloc[games.sizes.argmax()], cause)

    cause = "choice '{choice}' has no reward"
    cure = (
        f"For a missed trial leave both empty, or declare its code with {argument('miss')}. "
        "If no reward was seen, add a column 'shown' with none on such trials"
    )
    refuse_first(table, ~missed & np.isnan(rewards) & (games.shown() != SHOWN_NONE), cause, cure)
    cause = "reward '{reward:g}' has no choice"
    cure = f"For a missed trial leave both empty, or declare it with {argument(miss='CODE')}"
    refuse_first(table, missed & (np.nan_to_num(rewards) != 0), cause, cure)
    rewards = np.where(missed, np.nan, rewards)
    for column in [
        "reward",
        *(name for o in dataset.design.options if (name := f"reward_{o}") in dataset.roles),
    ]:
        values = rewards if column == "reward" else table[column].to_numpy(float)
        if (outside := (values < scale.min) | (values > scale.max)).any():
            cause = f"{column} {values[outside][0]:g} is outside the range {scale.min:g} to {scale.max:g}"
            refuse(table.iloc[outside.argmax()], cause)
    if any(role.startswith("reward_") for role in dataset.roles):
        differs = np.abs(games.by_option("reward")[trials, choices] - rewards) > 1e-9
        refuse_first(table, differs, "the reward differs from reward_{choice}, though that was chosen")

    table = table.assign(reward=rewards).drop(columns=[FILE, ROW])
    if (no_choice := games.sizes < 2).all():
        raise NeigError(
            "Every game has a single option, so there is no choice to fit. Check the column 'set'."
        )
    if not no_choice.any():
        return dataset.with_same_games(table=table).described()
    count = f"{len(np.unique(games.of_trial[no_choice])):,}, of {no_choice.sum():,} trials"
    notes = (*dataset.notes, f"Games left out, as they have a single option: {count}.")
    return replace(dataset, table=table[~no_choice].reset_index(drop=True), notes=notes).described()


def _refuse_homeless_options(dataset: Dataset) -> None:
    table = dataset.table
    games = dataset.games
    meaning = "with no set and no reward shown, this is a transfer trial"
    cure = "If it is not one, give it a set"
    refuse_first(
        table, games.sizes == 0, f"{meaning}, so it needs its options in the column 'offered'. {cure}"
    )
    is_homeless = (games.homes() == NO_HOME) & (np.arange(games.width) < games.sizes[:, None])
    if len(found := np.argwhere(is_homeless & games.is_transfer[:, None])):
        row, place = found[0]
        option = games.options[games.of_trial[row]][place]
        refuse(
            table.iloc[row],
            f"{meaning}, so its option '{option}' must belong to exactly one set of that session. {cure}",
        )

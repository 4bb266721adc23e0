"""Check typed trials against their design. These checks run again on a table that a script has changed."""

from dataclasses import replace

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.design import MAX_OPTIONS
from analysis.data.readers.columns.typed import FILE, ROW, refuse, refuse_first
from analysis.data.trials import MISSED, NO_HOME, SHOWN_NONE
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats
from neig_common.errors import NeigError

_REWARD_TOLERANCE = 1e-9  # two rewards that differ by less differ by rounding alone


def check_dataset(dataset: Dataset) -> Dataset:
    """Raise NeigError at a trial that contradicts itself or the design, or else return the data set ready for use.

    Its table then has no columns FILE and ROW, no reward on a miss, and no game with a single option. Its design says
    which kinds of trial occur.
    """
    table = dataset.table
    is_miss = (table["choice"] == "").to_numpy()
    if dataset.games.is_transfer.any():
        _refuse_homeless_options(dataset)
    _refuse_unknown_options(dataset, is_miss)
    _refuse_large_games(dataset)
    _refuse_unpaired_rewards(dataset, is_miss)
    rewards = np.where(is_miss, np.nan, table["reward"].to_numpy())
    _refuse_impossible_rewards(dataset, rewards)

    table = table.assign(reward=rewards).drop(columns=[FILE, ROW])
    games = dataset.games
    has_one_option = games.sizes < 2
    if has_one_option.all():
        raise NeigError(
            "Every game has a single option, so there is no choice to fit. Check the column 'set'."
        )
    if not has_one_option.any():
        return dataset.with_same_games(table=table).with_described_design()
    count = f"{len(np.unique(games.of_trial[has_one_option])):,}, of {has_one_option.sum():,} trials"
    notes = (*dataset.notes, f"Games left out, as they have a single option: {count}.")
    return replace(
        dataset, table=table[~has_one_option].reset_index(drop=True), notes=notes
    ).with_described_design()


def _refuse_homeless_options(dataset: Dataset) -> None:
    """Refuse a transfer trial that has no offer, or that offers an option which was not learned in exactly one set."""
    table = dataset.table
    games = dataset.games
    meaning = "with no set and no reward shown, this is a transfer trial"
    remedy = "If it is not one, give it a set"
    refuse_first(
        table, games.sizes == 0, f"{meaning}, so it needs its options in the column 'offered'. {remedy}"
    )
    is_option = np.arange(games.width) < games.sizes[:, None]
    is_homeless = (games.homes() == NO_HOME) & is_option & games.is_transfer[:, None]
    if is_homeless.any():
        row, position = np.argwhere(is_homeless)[0]
        option = games.options[games.of_trial[row]][position]
        refuse(
            table.iloc[row],
            f"{meaning}, so its option '{option}' must belong to exactly one set of that session. {remedy}",
        )


def _refuse_unknown_options(dataset: Dataset, is_miss: Bools) -> None:
    """Refuse a choice that was not on offer, and a best option that is none of the design's."""
    table = dataset.table
    games = dataset.games
    choices = games.positions("choice")
    was_offered = games.offered()[np.arange(len(table)), choices] & (choices != MISSED)
    is_wrong_choice = ~is_miss & ~was_offered
    if "offered" in dataset.roles:
        cause = "choice '{choice}' is not on offer ({offered})"
        remedy = f"If it is a position, see {argument('positions')}; if a miss, {argument('miss')}"
        refuse_first(table, is_wrong_choice & (table["offered"] != "").to_numpy(), cause, remedy)
    is_wrong_best = ~table["best"].isin(["", *dataset.design.options])
    for column, is_wrong in (("choice", is_wrong_choice), ("best", is_wrong_best)):
        if is_wrong.any():
            row = is_wrong.argmax()
            trial = table.iloc[row]
            options = games.options[games.of_trial[row]]
            refuse(trial, f"{column} '{trial[column]}' is not one of the options {', '.join(options)}")


def _refuse_large_games(dataset: Dataset) -> None:
    sizes = dataset.games.sizes
    if sizes.max() > MAX_OPTIONS:
        cause = (
            f"this game has {sizes.max()} options, and the limit is {MAX_OPTIONS}. See "
            f"{argument(columns={'set': 'NAME'})}"
        )
        refuse(dataset.table.iloc[sizes.argmax()], cause)


def _refuse_unpaired_rewards(dataset: Dataset, is_miss: Bools) -> None:
    """Refuse a choice with no reward, unless none was shown, and a miss with any reward but 0."""
    table = dataset.table
    rewards = table["reward"].to_numpy()
    cause = "choice '{choice}' has no reward"
    remedy = (
        f"For a missed trial leave both empty, or declare its code with {argument('miss')}. "
        "If no reward was seen, add a column 'shown' with none on such trials"
    )
    refuse_first(table, ~is_miss & np.isnan(rewards) & (dataset.games.shown() != SHOWN_NONE), cause, remedy)

    cause = "reward '{reward:g}' has no choice"
    remedy = f"For a missed trial leave both empty, or declare it with {argument(miss='CODE')}"
    refuse_first(table, is_miss & (np.nan_to_num(rewards) != 0), cause, remedy)


def _refuse_impossible_rewards(dataset: Dataset, rewards: Floats) -> None:
    """Refuse a reward that is off the scale, or unlike the chosen option's. `rewards` has NaN on each miss."""
    table = dataset.table
    scale = dataset.design.rewards
    option_columns = [f"reward_{option}" for option in dataset.design.options]
    for column in ["reward", *(name for name in option_columns if name in dataset.roles)]:
        values = rewards if column == "reward" else table[column].to_numpy(float)
        is_outside = (values < scale.min) | (values > scale.max)
        if is_outside.any():
            cause = f"{column} {values[is_outside][0]:g} is outside the range {scale.min:g} to {scale.max:g}"
            refuse(table.iloc[is_outside.argmax()], cause)

    if any(role.startswith("reward_") for role in dataset.roles):
        games = dataset.games
        chosen_payoffs = games.by_option("reward")[np.arange(len(table)), games.positions("choice")]
        differs = np.abs(chosen_payoffs - rewards) > _REWARD_TOLERANCE
        refuse_first(table, differs, "the reward differs from reward_{choice}, though that was chosen")

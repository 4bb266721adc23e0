"""Fill in the rewards that options would have paid, so that models can play a study's own trials."""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.games import group_numbers
from analysis.data.trials import MISSED, SHOWN_NONE
from neig_common.arrays import Ints
from neig_common.seeds import generator

# A correlation. At twice this, simulated drift still hardly raised the rate of false rejections.
_MAX_PERSISTENCE = 0.1
_MIN_VARIANCE = 1e-12  # below this, a series is taken as constant
# An option's standing is 0 if another is the best, 1 if it is, and this if none is named, as in a tie.
_NO_BEST = 2
_N_STANDINGS = 3
HOW_IMPUTED = (
    "The unchosen rewards are unknown. Each was drawn from the rewards that these people got from an option "
    "of the same standing: the best of its set, or not."
)


def knows_every_reward(dataset: Dataset) -> bool:
    """Whether every reward that another choice would have shown is known, for every participant."""
    return all(trials.can_be_replayed for trials in dataset.trials.values())


def has_best_option(dataset: Dataset) -> bool:
    """Whether any trial says which option was the best."""
    return bool((dataset.table["best"] != "").any())


def can_be_imputed(dataset: Dataset) -> bool:
    """Whether `with_every_reward` comes near enough to the truth for a model to be tested on it.

    It does not where rewards drift, or differ between blocks or people. Then one reward foretells the next of its
    case and game, in level or in spread.
    """
    return has_best_option(dataset) and _persistence(dataset) < _MAX_PERSISTENCE


def with_every_reward(dataset: Dataset, seed: int) -> Dataset:
    """The data set with each unknown reward of an option on offer drawn from those earned in like cases.

    Cases are alike in their set, and in whether the option was the best. Where the best is never named, they are
    the same option in the same game. Trials that show no reward need none, and get none.
    """
    if knows_every_reward(dataset):
        return dataset
    table = dataset.table
    games = dataset.games
    payoffs = np.concatenate([trials.payoffs for trials in dataset.trials.values()])
    cases = _cases(dataset)
    is_unknown = np.isnan(payoffs) & games.offered() & (games.shown() != SHOWN_NONE)[:, None]

    paid = np.flatnonzero(table["reward"].notna())
    cases_paid = cases[paid, games.positions("choice")[paid]]
    order = np.argsort(cases_paid, kind="stable")
    # In that order, each case's rewards lie together, from `start` to before `stop`.
    start = np.searchsorted(cases_paid[order], cases[is_unknown], "left")
    stop = np.searchsorted(cases_paid[order], cases[is_unknown], "right")
    # A case that no one met takes any reward.
    was_met = stop > start
    drawn = generator(seed, "unchosen").integers(
        np.where(was_met, start, 0), np.where(was_met, stop, len(paid))
    )
    payoffs[is_unknown] = table["reward"].to_numpy()[paid[order[drawn]]]

    columns = {}
    for option in dataset.design.options:
        positions = np.concatenate([trials.positions_of(option) for trials in dataset.trials.values()])
        columns[f"reward_{option}"] = np.where(
            positions == MISSED, np.nan, payoffs[np.arange(len(table)), positions]
        )
    return replace(dataset, table=table.assign(**columns), roles=dataset.roles | set(columns))


def _persistence(dataset: Dataset) -> float:
    """How well one reward foretells the next of its case and game, as a correlation less twice its standard error.

    It is worked out for the rewards' deviations from their case's mean, and for the sizes of those deviations. The
    greater is returned, and never less than 0.
    """
    games = dataset.games
    paid = np.flatnonzero(dataset.table["reward"].notna())
    cases = _cases(dataset)[paid, games.positions("choice")[paid]]
    rewards = pd.Series(dataset.table["reward"].to_numpy()[paid])
    deviations = rewards - rewards.groupby(cases).transform("mean")
    spreads = deviations.abs() - deviations.abs().groupby(cases).transform("mean")
    correlations = [0.0]
    for series in (deviations, spreads):
        products = (series * series.groupby([games.of_trial[paid], cases]).shift()).dropna()
        variance = (series**2).mean()
        if len(products) and variance > _MIN_VARIANCE:
            correlations.append(products.mean() / variance - 2 / np.sqrt(len(products)))
    return float(max(correlations))


def _cases(dataset: Dataset) -> Ints:
    """A number for each option on each trial, the same for like cases, with shape (trial, option)."""
    games = dataset.games
    options = np.arange(games.width)
    if not has_best_option(dataset):
        return np.array(games.of_trial[:, None] * games.width + options)
    best = games.positions("best")[:, None]
    standings = np.where(best == MISSED, _NO_BEST, options == best)
    sets = group_numbers(dataset.table, ["set"] if "set" in dataset.roles else [])
    return np.array(_N_STANDINGS * sets[:, None] + standings)

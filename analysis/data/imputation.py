"""Fill in the rewards that options would have paid, so that models can play a study's own trials."""

from dataclasses import replace

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.games import group_numbers
from analysis.data.trials import MISSED, SHOWN_NONE
from neig_common.arrays import Ints
from neig_common.seeds import generator

HOW_IMPUTED = (
    "The unchosen rewards are unknown. Each was drawn from the rewards that these people got from an option "
    "of the same standing: the best of its set, or not."
)


def knows_every_reward(dataset: Dataset) -> bool:
    return all(trials.can_be_replayed for trials in dataset.trials.values())


def names_the_best(dataset: Dataset) -> bool:
    return bool((dataset.table["best"] != "").any())


def with_every_reward(dataset: Dataset, seed: int) -> Dataset:
    """Each unknown reward of an option on offer is drawn from those that were earned in like cases.

    Cases are alike in their set, and in whether the option was the best. Where the best is never named, they are
    the same option in the same game. That is right only if nothing reverses or drifts, so no test may rest on it.
    """
    if knows_every_reward(dataset):
        return dataset
    table, games = dataset.table, dataset.games
    payoffs = np.concatenate([trials.payoffs for trials in dataset.trials.values()])
    cases = _cases(dataset)
    is_unknown = np.isnan(payoffs) & games.offered() & (games.shown() != SHOWN_NONE)[:, None]

    paid = np.flatnonzero(table["reward"].notna())
    cases_paid = cases[paid, games.positions("choice")[paid]]
    order = np.argsort(cases_paid, kind="stable")
    first, end = (np.searchsorted(cases_paid[order], cases[is_unknown], side) for side in ("left", "right"))
    # A case that no one met takes any reward.
    drawn = generator(seed, "unchosen").integers(
        np.where(end > first, first, 0), np.where(end > first, end, len(paid))
    )
    payoffs[is_unknown] = table["reward"].to_numpy()[paid[order[drawn]]]

    columns = {}
    for option in dataset.design.options:
        places = np.concatenate([trials.positions_of(option) for trials in dataset.trials.values()])
        columns[f"reward_{option}"] = np.where(
            places == MISSED, np.nan, payoffs[np.arange(len(table)), places]
        )
    return replace(dataset, table=table.assign(**columns), roles=dataset.roles | set(columns))


def _cases(dataset: Dataset) -> Ints:
    """A number for each kind of case, with shape (trial, option)."""
    games = dataset.games
    options = np.arange(games.width)
    if not names_the_best(dataset):
        return np.add.outer(games.of_trial * games.width, options)
    best = games.positions("best")[:, None]
    standings = np.where(best == MISSED, 2, options == best)
    return 3 * group_numbers(dataset.table, sorted({"set"} & dataset.roles))[:, None] + standings

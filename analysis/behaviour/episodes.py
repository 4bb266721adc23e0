"""Where each trial falls among its game's reversals, and which choice would have been the best."""

from dataclasses import dataclass

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.imputation import knows_every_reward
from analysis.data.trials import MISSED, Trials
from neig_common.arrays import Bools, Floats, Ints
from schedules.generators.episodes import reversal_type

NONE = -1


@dataclass(frozen=True)
class Layout:
    """A value per trial, or NONE where it has none."""

    best: Ints  # of the options on offer, where there is a choice
    is_best: Bools  # (trial, option): that one, and any that the task makes as good
    position: Ints  # in its game, from 0
    episode: Ints  # from 0 in each game
    since_reversal: Ints  # from 0; NONE unless the episode began with a new best option
    since_change: Ints  # likewise, but counting reversals that leave the best option in place
    reversal_type: Ints
    half: Ints  # of the game


def best_on_offer(dataset: Dataset) -> dict[str, Ints]:
    """If the best option is not on offer, the ranks decide. NONE where nothing says, or there is no choice."""
    best = dataset.games.positions("best")
    ranks = dataset.games.by_option("rank")
    found = {}
    for name, rows in dataset.rows.items():
        trials = dataset.trials[name]
        own = best[rows]
        offered_ranks = np.where(trials.offered, ranks[rows], np.inf)
        by_rank = np.where(np.isnan(offered_ranks).any(axis=1), NONE, offered_ranks.argmin(axis=1))
        on_offer = np.where(trials.offered[np.arange(len(own)), own], own, by_rank)
        found[name] = np.where((own != MISSED) & (trials.n_offered > 1), on_offer, NONE)
    return found


def judged_trials(trials: Trials, best: Ints) -> Bools:
    """The trials that count toward accuracy: free choices that were answered, with a `best` option on offer."""
    return np.asarray(trials.scored & (best != NONE))


def accuracy(trials: Trials, best: Ints) -> float:
    """The share of the judged trials on which the `best` option was chosen, from 0 to 1; NaN if none is judged."""
    is_correct = (trials.choices == best)[judged_trials(trials, best)]
    return float(is_correct.mean()) if len(is_correct) else np.nan


def best_by_mean_reward(trials: Trials) -> Ints:
    """The option on offer that paid most over its whole game, for data that do not name the best."""
    known = ~np.isnan(trials.payoffs)
    sums, counts = (
        np.column_stack([np.bincount(trials.games, column) for column in values.T])
        for values in (np.nan_to_num(trials.payoffs), known)
    )
    means = np.where(trials.offered, (sums / np.maximum(counts, 1))[trials.games], -np.inf)
    return np.where(trials.n_offered > 1, means.argmax(axis=1), NONE)


def layouts_of(dataset: Dataset) -> dict[str, Layout]:
    """A prime has no place in them: its easier episodes would pass for a decline over the session.

    Nor has a transfer trial, on which nothing is learned.
    """
    table = dataset.table
    games = dataset.games
    is_main = (
        (table["phase"] != "prime").to_numpy() if "phase" in dataset.roles else np.full(len(table), True)
    )
    is_main = is_main & ~games.is_transfer
    best = games.positions("best")
    ranks = games.by_option("rank")
    episodes = table["episode"].to_numpy(float) if "episode" in dataset.roles else np.full(len(table), np.nan)
    layout = np.full((6, len(table)), NONE)
    main = np.flatnonzero(is_main)
    main = main[np.argsort(games.of_trial[main], kind="stable")]
    for game in np.split(main, np.flatnonzero(np.diff(games.of_trial[main])) + 1) if len(main) else []:
        layout[:, game] = _episodes(best[game], ranks[game, : games.sizes[game[0]]], episodes[game])
    targets = best_on_offer(dataset)
    is_unnamed = (best == MISSED).all()
    n_tied = _n_tied_for_best(dataset) if is_unnamed else 0
    if is_unnamed and not n_tied and knows_every_reward(dataset):
        targets = {name: best_by_mean_reward(trials) for name, trials in dataset.trials.items()}

    layouts = {}
    for name, rows in dataset.rows.items():
        trials = dataset.trials[name]
        if n_tied:
            is_best = (ranks[rows] <= n_tied) & trials.offered & (trials.n_offered > 1)[:, None]
        else:
            is_best = targets[name][:, None] == np.arange(games.width)
        is_best &= is_main[rows, None]
        one_best = np.where(is_best.any(axis=1), is_best.argmax(axis=1), NONE)
        layouts[name] = Layout(one_best, is_best, *layout[:, rows])
    return layouts


def _n_tied_for_best(dataset: Dataset) -> int:
    """How many options share the highest mean, as the two good decks of the Iowa task do; 0 unless some are worse."""
    design = dataset.design
    if not len(design.distributions) or f"rank_{design.options[0]}" not in dataset.roles:
        return 0
    means = design.distributions @ design.rewards.grid
    return int(np.count_nonzero(means > means[0] - 1e-6)) % len(means)


def _episodes(best: Ints, ranks: Floats, logged: Floats) -> Ints:
    trials = np.arange(len(best))
    has_ranks = not np.isnan(ranks).any()
    # A plain table shows a reversal only by a new best option, perhaps after trials on which none was.
    held = best[np.maximum.accumulate(np.where(best != MISSED, trials, 0))]
    new_best = np.concatenate([[False], (held[1:] != held[:-1]) & (held[:-1] != MISSED)])
    changes = np.concatenate([[False], (ranks[1:] != ranks[:-1]).any(axis=1)]) if has_ranks else new_best
    if not np.isnan(logged).any():  # means that drift past each other make no reversal
        changes = changes & (np.diff(logged, prepend=logged[0]) != 0)
    episode = np.cumsum(changes)
    first = np.maximum.accumulate(np.where(changes, trials, 0))

    kinds = np.full(len(best), NONE)
    for trial in np.flatnonzero(changes) if has_ranks and ranks.shape[1] == 3 else []:
        kinds[trial] = reversal_type(ranks[trial - 1].astype(np.int64), ranks[trial].astype(np.int64))
    since = np.where(episode > 0, trials - first, NONE)
    half = (first >= len(best) / 2).astype(int)  # an episode stays whole
    return np.array([trials, episode, np.where(new_best[first], since, NONE), since, kinds[first], half])

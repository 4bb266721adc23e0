"""Where each trial falls among its game's reversals, and which choice would have been the best."""

from dataclasses import dataclass

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.imputation import knows_every_reward
from analysis.data.trials import MISSED, Trials
from neig_common.arrays import Bools, Floats, Ints
from schedules.generators.episodes import reversal_type

NONE = -1  # in an array of whole numbers, for a trial that has no such value
_N_PLACE_FIELDS = 6  # those of `Layout`, from `position` to `half`
_TIE_TOLERANCE = 1e-6  # reward units; means that differ by less are equal


@dataclass(frozen=True)
class Layout:
    """The best option on each of one participant's trials, and that trial's place among its game's reversals.

    Arrays have shape (trial,), except for `is_best`. They hold NONE where a trial has no such value.

    Attributes
    ----------
    best
        The best of the options on offer, where there is a choice.
    is_best
        True for that option, and for any that the task makes as good. Shape (trial, option).
    position
        The trial's number in its game, from 0.
    episode
        The episode's number in its game, from 0.
    since_reversal
        The trial's number in its episode, from 0; NONE unless that episode began with a new best option.
    since_change
        The trial's number in its episode, from 0, even after a reversal that left the best option in place. It is
        NONE in a game's first episode.
    reversal_type
        With three options, how the episode began: 1 if the best option became the worst, 2 if it became the middle
        one, and 3 if it stayed the best.
    half
        0 if the episode began in the first half of its game, and 1 if in the second.
    """

    best: Ints
    is_best: Bools
    position: Ints
    episode: Ints
    since_reversal: Ints
    since_change: Ints
    reversal_type: Ints
    half: Ints


def best_on_offer(dataset: Dataset) -> dict[str, Ints]:
    """By participant, the best of the options on offer on each trial.

    That is the option in the column `best` or, if it is not on offer, the one of best rank. It is NONE where the
    data do not say, or there is no choice.
    """
    best = dataset.games.positions("best")
    ranks = dataset.games.by_option("rank")
    by_participant = {}
    for name, rows in dataset.rows.items():
        trials = dataset.trials[name]
        named_best = best[rows]
        offered_ranks = np.where(trials.offered, ranks[rows], np.inf)
        best_by_rank = np.where(np.isnan(offered_ranks).any(axis=1), NONE, offered_ranks.argmin(axis=1))
        is_offered = trials.offered[np.arange(len(named_best)), named_best]
        best_offered = np.where(is_offered, named_best, best_by_rank)
        by_participant[name] = np.where((named_best != MISSED) & (trials.n_offered > 1), best_offered, NONE)
    return by_participant


def judged_trials(trials: Trials, best: Ints) -> Bools:
    """The trials that count toward accuracy: free choices that were answered, with a `best` option on offer."""
    return np.asarray(trials.scored & (best != NONE))


def accuracy(trials: Trials, best: Ints) -> float:
    """The share of the judged trials on which the `best` option was chosen, from 0 to 1; NaN if none is judged."""
    is_correct = (trials.choices == best)[judged_trials(trials, best)]
    return float(is_correct.mean()) if len(is_correct) else np.nan


def best_by_mean_reward(trials: Trials) -> Ints:
    """On each trial, the option on offer with the highest mean reward over its whole game; NONE if there is no choice.

    This stands in for the best option where the data do not name it.
    """

    def sum_by_game(values: np.ndarray) -> np.ndarray:
        """Sum an array of shape (trial, option) to shape (game, option)."""
        return np.column_stack([np.bincount(trials.games, column) for column in values.T])

    sums = sum_by_game(np.nan_to_num(trials.payoffs))
    counts = sum_by_game(~np.isnan(trials.payoffs))
    means = np.where(trials.offered, (sums / np.maximum(counts, 1))[trials.games], -np.inf)
    return np.where(trials.n_offered > 1, means.argmax(axis=1), NONE)


def layouts_of(dataset: Dataset) -> dict[str, Layout]:
    """The layout of each participant's trials.

    A prime has no place in it, since its easier episodes would pass for a decline over the session. Nor has a
    transfer trial, on which nothing is learned.

    If the data never name the best option, the task's own means decide; failing those, the mean rewards do, provided
    that every reward is known.
    """
    games = dataset.games
    is_main = ~games.is_transfer
    if "phase" in dataset.roles:
        is_main = is_main & (dataset.table["phase"] != "prime").to_numpy()
    best = games.positions("best")
    ranks = games.by_option("rank")
    places = _places_in_games(dataset, is_main, best, ranks)

    best_options = best_on_offer(dataset)
    is_unnamed = (best == MISSED).all()
    n_tied = _n_tied_for_best(dataset) if is_unnamed else 0
    if is_unnamed and not n_tied and knows_every_reward(dataset):
        best_options = {name: best_by_mean_reward(trials) for name, trials in dataset.trials.items()}

    layouts = {}
    for name, rows in dataset.rows.items():
        trials = dataset.trials[name]
        if n_tied:
            is_best = (ranks[rows] <= n_tied) & trials.offered & (trials.n_offered > 1)[:, None]
        else:
            is_best = best_options[name][:, None] == np.arange(games.width)
        is_best &= is_main[rows, None]
        one_best = np.where(is_best.any(axis=1), is_best.argmax(axis=1), NONE)
        layouts[name] = Layout(one_best, is_best, *places[:, rows])
    return layouts


def _n_tied_for_best(dataset: Dataset) -> int:
    """How many options share the task's highest mean, as the two good decks of the Iowa task do.

    It is 0 if they all do, or if the task's distributions or the options' ranks are unknown.
    """
    design = dataset.design
    if not len(design.distributions) or f"rank_{design.options[0]}" not in dataset.roles:
        return 0
    means = design.distributions @ design.rewards.grid  # best first
    n_tied = int(np.count_nonzero(means > means[0] - _TIE_TOLERANCE))
    return n_tied if n_tied < len(means) else 0


def _places_in_games(dataset: Dataset, is_main: Bools, best: Ints, ranks: Floats) -> Ints:
    """Apply `_places_in_game` to every game of a data set. Shape (field, trial), with NONE unless `is_main`."""
    table = dataset.table
    games = dataset.games
    places = np.full((_N_PLACE_FIELDS, len(table)), NONE)
    if not is_main.any():
        return places
    logged_episodes = np.full(len(table), np.nan)
    if "episode" in dataset.roles:
        logged_episodes = table["episode"].to_numpy(float)
    main_rows = np.flatnonzero(is_main)
    main_rows = main_rows[np.argsort(games.of_trial[main_rows], kind="stable")]
    game_starts = np.flatnonzero(np.diff(games.of_trial[main_rows])) + 1
    for rows in np.split(main_rows, game_starts):
        n_options = games.sizes[rows[0]]
        places[:, rows] = _places_in_game(best[rows], ranks[rows, :n_options], logged_episodes[rows])
    return places


def _places_in_game(best: Ints, ranks: Floats, logged_episodes: Floats) -> Ints:
    """Find one game's reversals, and place each of its trials among them.

    Parameters
    ----------
    best
        The best option on each trial; MISSED where none is named.
    ranks
        Each option's rank, from 1 for the best, with shape (trial, option); NaN if unknown.
    logged_episodes
        The log's column `episode`; NaN if there is none.

    Returns
    -------
    array
        Shape (field, trial), for the six fields of `Layout` from `position` to `half`, in that order.
    """
    position = np.arange(len(best))
    has_ranks = not np.isnan(ranks).any()
    # A plain table shows a reversal only by a new best option, perhaps after trials on which none was.
    latest_best = best[np.maximum.accumulate(np.where(best != MISSED, position, 0))]
    is_new_best = np.concatenate(
        [[False], (latest_best[1:] != latest_best[:-1]) & (latest_best[:-1] != MISSED)]
    )
    is_reversal = is_new_best
    if has_ranks:
        is_reversal = np.concatenate([[False], (ranks[1:] != ranks[:-1]).any(axis=1)])
    if not np.isnan(logged_episodes).any():
        # Means that drift past each other make no reversal.
        is_reversal = is_reversal & (np.diff(logged_episodes, prepend=logged_episodes[0]) != 0)
    episode = np.cumsum(is_reversal)
    episode_start = np.maximum.accumulate(np.where(is_reversal, position, 0))

    types = np.full(len(best), NONE)
    if has_ranks and ranks.shape[1] == 3:
        for trial in np.flatnonzero(is_reversal):
            types[trial] = reversal_type(ranks[trial - 1].astype(np.int64), ranks[trial].astype(np.int64))
    since_change = np.where(episode > 0, position - episode_start, NONE)
    since_reversal = np.where(is_new_best[episode_start], since_change, NONE)
    half = (episode_start >= len(best) / 2).astype(int)  # an episode stays whole
    return np.array([position, episode, since_reversal, since_change, types[episode_start], half])

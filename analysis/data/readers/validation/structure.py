"""Ask the choices whether a column that divides nothing in fact divides the learning, whatever its name.

A softmax over delta rules is fitted to everyone at once, twice: on the games as they were read, and with values and
habits kept apart for each level of the column. If that split explains the choices far better, the table is refused.
An option's value is a running mean of its rewards, and its habit a running mean of whether it was chosen.

A column that follows from the choice, such as `accuracy`, gives the choice away to a split model's habits. So unless
the column is plainly the experimenter's, the split must win by its values alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.conditional_logit import fit_conditional_logit
from analysis.data.dataset import Dataset
from analysis.data.readers.hints import AdvisedError
from analysis.data.trials import SHOWN_ALL, SHOWN_CHOSEN, Trials
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.tables import column_name, value_codes

# The gains in nats that refuse a table. docs/your-data.md gives their rates of error. Where levels follow one another,
# only the few trials after each change can tell, and a needless fresh start costs the split dearly.
_GAIN_IF_INTERLEAVED = 15.0
_GAIN_IF_CONSECUTIVE = 6.0
# This is needed too of values alone, since any split can make up a little for a rule that is not people's own.
_GAIN_PER_TRIAL = 0.02
# The least share of trials on which a shuffled column changes. `best` changes far less often.
_MIN_SHUFFLED_CHANGE_RATE = 0.25
_MAX_ROWS = 20_000  # that are fitted
# Trials, on average. A column with more levels than that allows is a measure, and no label.
_MIN_GAME_LENGTH = 4
_LEARNING_RATES = np.array([0.15, 0.6])  # any rate between them is near a mixture of the two
_FADING_RATES = np.array([0.3, 1.0])  # of values that fade when unchosen; at 1, this is win-stay, lose-shift
_HABIT_RATES = np.array([0.2, 1.0])
_RIDGE = 0.01  # keeps a weight finite where it predicts every choice
_TOLERANCE = 0.05  # nats
_NEGLIGIBLE_WEIGHT = 1e-6  # a delta rule looks no further back once the past weighs less than this


class _Split(NamedTuple):
    """A column whose levels seem to be learned apart.

    Attributes
    ----------
    column
        Its name in the data set's table.
    gain
        By how many nats the choices are then better explained.
    interleaves
        Whether its levels take turns, or else follow one another.
    """

    column: str
    gain: float
    interleaves: bool


def refuse_hidden_games(dataset: Dataset, headings: Mapping[str, str], origin: str) -> None:
    """Refuse trials whose choices are far better explained if the levels of some column are learned apart.

    `headings` has the columns to try, each with what the user's table calls it. `origin` is what the message calls
    that table.
    """
    split = max(_find_splits(dataset, list(headings)), key=lambda split: split.gain, default=None)
    if split is None:
        return
    heading = headings[split.column]
    key = column_name(heading)
    role = dividing_role(dataset, split.interleaves)
    evidence = (
        f"the choices are explained far better, by {split.gain:.0f} nats, if each level of '{heading}' is "
        "learned apart"
    )
    if split.interleaves:
        meaning = "Its levels take turns. If they are pairs, cues or contexts"
    else:
        meaning = "Its levels follow one another. If learning starts afresh with each"
    raise AdvisedError(
        f"{origin}: {evidence}. {meaning}, add {argument(columns={role: key})}. "
        f"If learning goes on across them, add {argument(ignore=key)}.",
        columns={role: key},
    )


def dividing_role(dataset: Dataset, interleaves: bool) -> str:
    """The role that would make a column divide the games: "session", "set" or "game", and if possible a free one.

    `interleaves` says whether the column's levels take turns, as sets do.
    """
    if not interleaves and dataset.table["session"].nunique() == 1:
        return "session"
    roles = ("set", "game") if interleaves else ("game", "set")
    return next((role for role in roles if role not in dataset.roles), roles[0])


def _find_splits(dataset: Dataset, names: Sequence[str]) -> list[_Split]:
    """Those of the named columns that divide the learning. Of several that divide the trials alike, only the first."""
    if not names:
        return []
    if len(dataset.table) > _MAX_ROWS:
        dataset = replace(dataset, table=dataset.table.iloc[:_MAX_ROWS])
    model = _PooledModel(Trials.concatenate(list(dataset.trials.values())))
    splits = []
    tried = set()
    for name in names:
        levels = value_codes(dataset.table[name])[model.is_kept]
        n_levels = levels.max(initial=0) + 1
        split_games, _ = pd.factorize(model.games * n_levels + levels)
        n_games = split_games.max(initial=0) + 1
        n_trials = len(split_games)
        is_finer = n_games > model.games.max(initial=0) + 1
        if not is_finer or n_trials < _MIN_GAME_LENGTH * n_games or split_games.tobytes() in tried:
            continue
        tried.add(split_games.tobytes())

        # Games that follow one another have one change fewer than their number.
        n_changes = np.count_nonzero(np.diff(split_games[np.argsort(model.games, kind="stable")]))
        interleaves = n_changes >= n_games
        is_shuffled = n_changes > _MIN_SHUFFLED_CHANGE_RATE * n_trials and model.is_balanced(split_games)
        threshold = _GAIN_IF_INTERLEAVED if interleaves else _GAIN_IF_CONSECUTIVE
        if is_shuffled or not interleaves:
            gain = model.gain_of(split_games)
        else:
            threshold = max(threshold, _GAIN_PER_TRIAL * n_trials)
            gain = model.gain_by_values(split_games, threshold)
        if gain > threshold:
            splits.append(_Split(name, gain, interleaves))
    return splits


class _PooledModel:
    """A softmax over values and habits, fitted to everyone's choices at once, apart from any transfer trials.

    Its methods take `split_games`, which numbers each kept trial's game in some finer division than `games`.

    Attributes
    ----------
    is_kept
        Whether each of the trials that were given is no transfer trial.
    games
        Each kept trial's game as it was read, from 0.
    """

    def __init__(self, trials: Trials) -> None:
        self.is_kept = ~trials.is_transfer
        kept = self.is_kept
        self.games = pd.factorize(trials.games[kept])[0]
        self._offered = trials.offered[kept]
        self._is_scored = trials.scored[kept]
        self._is_chosen = trials.choices[kept, None] == np.arange(trials.offered.shape[1])
        is_answered = trials.answered[kept, None]
        shown = trials.shown[kept, None]
        payoffs = trials.payoffs[kept]
        is_shown = (self._is_chosen & (shown == SHOWN_CHOSEN)) | (is_answered & (shown == SHOWN_ALL))
        self._is_seen = is_shown & ~np.isnan(payoffs)
        self._is_answered = np.broadcast_to(is_answered, payoffs.shape)
        # Values start at the mean reward, and are in SDs of the rewards, so that no scale matters.
        seen = payoffs[self._is_seen] if self._is_seen.any() else np.zeros(1)
        self._rewards = np.nan_to_num((payoffs - seen.mean()) / (seen.std() or 1.0))
        self._values = self._values_in(self.games)
        self._habits = self._habits_in(self.games)
        self._baseline_of_values = self._log_likelihood(self._values)
        self._baseline_of_both = self._log_likelihood(self._values, self._habits)

    def is_balanced(self, split_games: Ints) -> bool:
        """Whether most games are split into parts with equally many free trials, as only a design gives them."""
        is_free = self._offered.sum(axis=1) > 1
        game_of_part = pd.Series(self.games).groupby(split_games).first()
        lengths_by_game = pd.Series(np.bincount(split_games, is_free)).groupby(game_of_part)
        is_evenly_split = (lengths_by_game.nunique() == 1) & (lengths_by_game.size() > 1)
        return bool(is_evenly_split.mean() > 0.5)

    def gain_of(self, split_games: Ints) -> float:
        """By how many nats values and habits in the split games beat those in the games that were read."""
        values = self._values_in(split_games)
        habits = self._habits_in(split_games)
        return self._log_likelihood(values, habits) - self._baseline_of_both

    def gain_by_values(self, split_games: Ints, threshold: float) -> float:
        """By how many nats values alone gain from the split.

        This is the lesser of their gain with no habits, and their gain when both models have both sets of habits. The
        second is worked out only if the first exceeds `threshold`.
        """
        values = self._values_in(split_games)
        gain = self._log_likelihood(values) - self._baseline_of_values
        if gain <= threshold:
            return gain
        habits = [self._habits, self._habits_in(split_games)]
        gain_with_habits = self._log_likelihood(values, *habits) - self._log_likelihood(self._values, *habits)
        return min(gain, gain_with_habits)

    def _values_in(self, games: Ints) -> Floats:
        """Values that last while unseen, and then values that fade, with shape (rate, option, trial)."""
        lasting = _delta_rule(games, self._is_seen, self._rewards, _LEARNING_RATES)
        fading = _delta_rule(games, self._is_answered, self._rewards * self._is_seen, _FADING_RATES)
        return np.concatenate([lasting, fading])

    def _habits_in(self, games: Ints) -> Floats:
        """How much each option was chosen of late, with shape (rate, option, trial)."""
        return _delta_rule(games, self._is_answered, self._is_chosen.astype(float), _HABIT_RATES)

    def _log_likelihood(self, *predictors: Floats) -> float:
        """The log-likelihood, less a slight ridge penalty, of a softmax over these predictors at its best weights.

        Each has shape (predictor, option, trial).
        """
        scored = self._is_scored
        fit = fit_conditional_logit(
            np.concatenate(predictors)[..., scored],
            self._offered[scored].T,
            self._is_chosen[scored].T.astype(float),
            precision=_RIDGE,
            tolerance=_TOLERANCE,
        )
        return float(fit.log_posterior)


def _delta_rule(games: Ints, is_updated: Bools, targets: Floats, rates: Floats) -> Floats:
    """Each option's value before each trial, from 0 in each game, with shape (rate, option, trial).

    Where `is_updated`, a value moves towards its target by the rate. Both that and `targets` have shape
    (trial, option). A prefix scan takes the place of a loop over trials.
    """
    order = np.argsort(games, kind="stable")
    continues = np.diff(games[order]) == 0  # whether the next trial is of the same game
    step_sizes = rates[:, None, None] * is_updated[order[:-1]].T * continues
    # The value after trial t is decay[t] × the value `reach` trials before + increment[t].
    # Each pass doubles `reach`, until the first term is nothing.
    decay = (1 - step_sizes) * continues
    increment = step_sizes * targets[order[:-1]].T
    reach = 1
    while reach < len(continues) and decay.max() > _NEGLIGIBLE_WEIGHT:
        increment[..., reach:] += decay[..., reach:] * increment[..., :-reach]
        decay[..., reach:] *= decay[..., :-reach]
        decay[..., :reach] = 0
        reach *= 2
    values = np.zeros((len(rates), is_updated.shape[1], len(games)))
    values[..., order[1:]] = increment
    return values

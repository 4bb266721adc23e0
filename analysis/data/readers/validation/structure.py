"""Ask the choices whether a column that divides nothing in fact divides the learning, whatever its name.

A softmax over delta rules is fitted to everyone at once, twice: on the games as they were read, and with values and
habits kept apart for each level of the column. If that split explains the choices far better, the table is refused.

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
from analysis.data.readers.validation.unused import codes_of
from analysis.data.trials import SHOWN_ALL, SHOWN_CHOSEN, Trials
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.tables import column_name

# The gains in nats that refuse a table. docs/your-data.md gives their rates of error. Where levels follow one another,
# only the few trials after each change can tell, and a needless fresh start costs the split dearly.
_GAIN_IF_INTERLEAVED = 15.0
_GAIN_IF_IN_TURN = 6.0
# This is needed too of values alone, since any split can make up a little for a rule that is not people's own.
_GAIN_PER_TRIAL = 0.02
# The least share of trials on which a shuffled column changes. `best` changes far less often.
_SHUFFLED = 0.25
_ROWS = 20_000  # that are asked
# Trials, on average. A column with more levels than that allows is a measure, and no label.
_SHORTEST_GAME = 4
_LEARNING_RATES = np.array([0.15, 0.6])  # any rate between them is near a mixture of the two
_FADING_RATES = np.array([0.3, 1.0])  # of values that fade when unchosen; at 1, this is win-stay, lose-shift
_HABIT_RATES = np.array([0.2, 1.0])
_RIDGE = 0.01  # keeps a weight finite where it predicts every choice
_TOLERANCE = 0.05  # nats


class Split(NamedTuple):
    column: str
    gain: float  # in nats
    interleaves: bool  # whether its levels take turns, or else follow one another


def refuse_hidden_games(dataset: Dataset, headings: Mapping[str, str], origin: str) -> None:
    """`headings` has the columns to ask about, each with what the user's table calls it."""
    split = max(splits(dataset, list(headings)), key=lambda split: split.gain, default=None)
    if split is None:
        return
    heading = headings[split.column]
    key = column_name(heading)
    role = divider_for(dataset, split.interleaves)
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


def divider_for(dataset: Dataset, interleaves: bool) -> str:
    """The role that would make a column divide the games, without taking the place of one that does already."""
    if not interleaves and dataset.table["session"].nunique() == 1:
        return "session"
    roles = ("set", "game") if interleaves else ("game", "set")
    return next((role for role in roles if role not in dataset.roles), roles[0])


def splits(dataset: Dataset, names: Sequence[str]) -> list[Split]:
    """Those of these columns that divide the learning."""
    if not names:
        return []
    head = dataset if len(dataset.table) <= _ROWS else replace(dataset, table=dataset.table.iloc[:_ROWS])
    choices = _Choices(Trials.as_one(list(head.trials.values())))
    found = []
    asked = set()
    for name in names:
        levels = codes_of(head.table[name])[choices.is_kept]
        games = pd.factorize(choices.games * (levels.max(initial=0) + 1) + levels)[0]
        n_games = games.max(initial=0) + 1
        is_finer = n_games > choices.games.max(initial=0) + 1
        if not is_finer or len(games) < _SHORTEST_GAME * n_games or games.tobytes() in asked:
            continue
        asked.add(games.tobytes())
        n_changes = np.count_nonzero(np.diff(games[np.argsort(choices.games, kind="stable")]))
        interleaves = n_changes >= n_games
        is_shuffled = n_changes > _SHUFFLED * len(games) and choices.are_balanced(games)
        needed = _GAIN_IF_INTERLEAVED if interleaves else _GAIN_IF_IN_TURN
        if is_shuffled or not interleaves:
            gain = choices.gain_of(games)
        else:
            needed = max(needed, _GAIN_PER_TRIAL * len(games))
            gain = choices.gain_by_values(games, needed)
        if gain > needed:
            found.append(Split(name, gain, interleaves))
    return found


class _Choices:
    """A study's choices, apart from any transfer trials, and models of them that are fitted to everyone at once."""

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
        self._is_seen = (
            (self._is_chosen & (shown == SHOWN_CHOSEN)) | (is_answered & (shown == SHOWN_ALL))
        ) & ~np.isnan(payoffs)
        self._is_answered = np.broadcast_to(is_answered, payoffs.shape)
        # Values start at the mean reward, and are in SDs of the rewards, so that no scale matters.
        seen = payoffs[self._is_seen] if self._is_seen.any() else np.zeros(1)
        self._rewards = np.nan_to_num((payoffs - seen.mean()) / (seen.std() or 1.0))
        self._values = self._values_in(self.games)
        self._habits = self._habits_in(self.games)
        self._with_values = self._log_likelihood(self._values)
        self._with_both = self._log_likelihood(self._values, self._habits)

    def are_balanced(self, parts: Ints) -> bool:
        """Whether most games have as many free choices in each of these parts, as only a design gives them."""
        is_free = self._offered.sum(axis=1) > 1
        game_of_part = pd.Series(self.games).groupby(parts).first()
        n_trials = pd.Series(np.bincount(parts, is_free)).groupby(game_of_part)
        return bool(((n_trials.nunique() == 1) & (n_trials.size() > 1)).mean() > 0.5)

    def gain_of(self, games: Ints) -> float:
        """By how many nats values and habits in these finer games beat those in the games that were read."""
        return self._log_likelihood(self._values_in(games), self._habits_in(games)) - self._with_both

    def gain_by_values(self, games: Ints, needed: float) -> float:
        """The lesser of the values' gain with no habits, and their gain when both models have both sets of habits.

        The second is not worked out if the first is less than `needed`.
        """
        values = self._values_in(games)
        gain = self._log_likelihood(values) - self._with_values
        if gain <= needed:
            return gain
        habits = [self._habits, self._habits_in(games)]
        return min(gain, self._log_likelihood(values, *habits) - self._log_likelihood(self._values, *habits))

    def _values_in(self, games: Ints) -> Floats:
        kept = _delta_rule(games, self._is_seen, self._rewards, _LEARNING_RATES)
        fading = _delta_rule(games, self._is_answered, self._rewards * self._is_seen, _FADING_RATES)
        return np.concatenate([kept, fading])

    def _habits_in(self, games: Ints) -> Floats:
        return _delta_rule(games, self._is_answered, self._is_chosen.astype(float), _HABIT_RATES)

    def _log_likelihood(self, *predictors: Floats) -> float:
        """Of a softmax over these, each with shape (predictor, option, trial), at its best weights."""
        scored = self._is_scored
        found = fit_conditional_logit(
            np.concatenate(predictors)[..., scored],
            self._offered[scored].T,
            self._is_chosen[scored].T.astype(float),
            precision=_RIDGE,
            tolerance=_TOLERANCE,
        )
        return float(found.log_posterior)


def _delta_rule(games: Ints, is_updated: Bools, targets: Floats, rates: Floats) -> Floats:
    """Each option's value before each trial, from 0 in each game, with shape (rate, option, trial).

    `is_updated` and `targets` have shape (trial, option).
    """
    order = np.argsort(games, kind="stable")
    continues = np.diff(games[order]) == 0
    steps = rates[:, None, None] * is_updated[order[:-1]].T * continues
    # The value after trial t is keep[t] × the value before it + add[t]. Each pass doubles how far back these reach.
    keep = (1 - steps) * continues
    add = steps * targets[order[:-1]].T
    reach = 1
    while reach < len(continues) and keep.max() > 1e-6:
        add[..., reach:] += keep[..., reach:] * add[..., :-reach]
        keep[..., reach:] *= keep[..., :-reach]
        keep[..., :reach] = 0
        reach *= 2
    values = np.zeros((len(rates), is_updated.shape[1], len(games)))
    values[..., order[1:]] = add
    return values

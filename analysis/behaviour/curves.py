"""Adaptation, learning, switch and other curves, computed in one way for people and for models.

Curves are passed about as one long table, with a row for each point of each participant's curves. Its columns are:

source
    `PEOPLE`, or the name of a model.
curve
    The curve's name, such as "adaptation", "switch" or "adaptation, type 1".
participant
    Whose trials, or whose fitted model, the point comes from.
x
    The point's *level*: a trial number, a reward, a lag or a quantile.
y
    Its height: a share from 0 to 1, a regression weight in log odds, or a time in seconds.
n_trials
    How many trials it rests on. For a model, that is the mean over its replays.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.behaviour.episodes import NONE, layouts_of
from analysis.behaviour.lags import N_LAGS, lag_weights
from analysis.behaviour.points import Points, mean_points
from analysis.behaviour.time_curves import MISSES, time_curves
from analysis.behaviour.transfer import Symbols
from analysis.data.dataset import MAX_LEVELS, Dataset
from analysis.data.games import group_numbers
from analysis.data.imputation import can_be_imputed, knows_every_reward, with_every_reward
from analysis.data.labels import natural_key
from analysis.data.playable import as_played, follows_criterion, on_whole_schedules
from analysis.data.trials import MISSED, SHOWN_NONE, Trials
from analysis.engine.learner import Learner
from analysis.engine.playing_loop import Plays
from analysis.models.candidate import Candidate
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError
from neig_common.seeds import generator

PEOPLE = "people"  # the source of the participants' own curves
LAG_CURVES = ("reward lags", "choice lags")
N_BINS = 10  # of reward, in the switch curve
MIN_TRIALS = 20  # over all participants, for a point to be drawn as sound and tested
_MAX_POINTS = 20  # in an adaptation or learning curve
_MAX_SETS = 8  # for each to have a learning curve of its own
_LAG_REPLAYS = 4  # how many of a model's replays enter the regression on lags


@dataclass(frozen=True)
class _AccuracyCurve:
    """How trials are sorted into the points of one curve of accuracy.

    Attributes
    ----------
    name
        The curve's name.
    levels
        The x of each point.
    level_indices
        By participant, each trial's index into `levels`. One that is NONE, or past their end, is not counted.
    """

    name: str
    levels: Floats
    level_indices: Mapping[str, Ints]


class Curves:
    """The curves that a data set allows, ready to be computed for its people or for a fitted model.

    Parameters
    ----------
    dataset
        The people's trials.
    seed
        For imputing unknown rewards, and for drawing new schedules under a criterion.
    like
        The curves of another data set, whose levels these take, so that the two can be compared point by point.

    Attributes
    ----------
    cohort
        The trials, by participant.
    scale
        The possible rewards.
    layouts
        By participant, the best option on each trial, and where that trial falls among the reversals.
    is_imputed
        Whether some rewards that a replay needs are unknown, and so have to be imputed.
    chance
        The accuracy of guessing, from 0 to 1; None if no trial has a best option.
    conditions
        The levels of each column by which curves are also given, under names from `in_condition`.
    """

    def __init__(self, dataset: Dataset, seed: int = 0, like: "Curves | None" = None) -> None:
        self.cohort = dataset.trials
        self.scale = dataset.design.rewards
        self.layouts = layouts_of(dataset)
        self._like = like
        self._dataset = dataset
        self._seed = seed
        self.is_imputed = not knows_every_reward(dataset)
        self.chance = self._chance_accuracy()
        self._bin_rewards()

        if self.chance is None:
            # There is no accuracy to draw, but reaction times can still be followed over the game.
            self._accuracy_curves: list[_AccuracyCurve] = []
            self._progress = self._learning_curves(dataset)[0]
        else:
            self._accuracy_curves = self._adaptation_curves() or self._learning_curves(dataset)
            self._progress = self._accuracy_curves[0]

        self._has_deadline = dataset.design.deadline is not None
        self._symbols: Symbols | None = None
        if dataset.design.transfer_sizes:
            self._symbols = Symbols(dataset, like._symbols if like else None)
        self.conditions: dict[str, list[str]] = {}
        # By column and level, and then by participant: which trials belong to that condition.
        self._condition_masks: dict[tuple[str, str], dict[str, Bools]] = {}
        self._find_conditions(dataset)

    @cached_property
    def whole_schedules(self) -> Dataset | None:
        """New whole schedules of the task, on which models can meet its criterion by their own choices.

        It is None if the trials followed no criterion, or if such schedules cannot be drawn.
        """
        if not follows_criterion(self._dataset):
            return None
        try:
            return on_whole_schedules(self._dataset, self._seed)
        except NeigError:
            return None

    @cached_property
    def playable(self) -> Mapping[str, Trials]:
        """The trials that models play, by participant.

        They are the `whole_schedules` if there are any, and otherwise the `cohort` with its unknown rewards imputed.
        """
        return (self.whole_schedules or with_every_reward(self._dataset, self._seed)).trials

    @cached_property
    def can_replay(self) -> bool:
        """Whether the `playable` trials are sound enough to test a model on. If not, it predicts one step ahead."""
        if follows_criterion(self._dataset):
            return self.whole_schedules is not None
        return not self.is_imputed or can_be_imputed(self._dataset)

    @property
    def progress(self) -> str:
        """The name of the curve along whose x reaction times are followed too: "adaptation", or else "learning"."""
        return self._progress.name

    def of_people(self, cohort: Mapping[str, Trials] | None = None) -> pd.DataFrame:
        """The table of the participants' own curves.

        A `cohort` of simulated players may stand in for them, with other answers to the `playable` trials.
        """
        if cohort and self.whole_schedules:
            return self._of_criterion_plays(PEOPLE, {name: [trials] for name, trials in cohort.items()})
        points = {}
        for name, trials in (cohort or self.cohort).items():
            points[name] = self._choice_points(name, trials, trials.choices[None])
            if trials.times is not None:
                points[name] += self._time_points(name, Plays(trials.choices[None], trials.times[None]))
        return _table(PEOPLE, points)

    def of_model(
        self,
        candidate: Candidate,
        vectors: Mapping[str, Floats],
        replays: int,
        seed: int,
        cohort: Mapping[str, Trials] | None = None,
    ) -> pd.DataFrame:
        """The table of a fitted model's curves.

        Those of choices come from replays if `can_replay`, and otherwise from predictions one step ahead of the
        participant's own choices. Those of reaction times always come from replays.

        Parameters
        ----------
        candidate
            The model.
        vectors
            Its parameter vector for each participant.
        replays
            How many times it plays each participant's schedule.
        seed
            For its answers in those replays.
        cohort
            Simulated players who stand in for the participants, as in `of_people`.
        """
        learner = candidate.learner
        if self.whole_schedules:
            plays = {
                name: self._play_whole_schedules(learner, name, vector, replays, seed)
                for name, vector in vectors.items()
            }
            return self._of_criterion_plays(candidate.name, plays)
        points = {}
        for name, vector in vectors.items():
            if self.can_replay or learner.response.is_timed:
                trials = (cohort or self.playable)[name]
                rng = generator(seed, "replay", learner.name, trials.fingerprint)
                replayed = learner.replay(vector, trials, rng, replays)
            if self.can_replay:
                points[name] = self._choice_points(name, trials, replayed.choices)
            else:
                trials = (cohort or self.cohort)[name]
                predicted = learner.trace(vector, trials).probabilities
                points[name] = self._choice_points(name, trials, trials.choices[None], predicted)
            if learner.response.is_timed:
                points[name] += self._time_points(name, replayed)
        return _table(candidate.name, points)

    def _play_whole_schedules(
        self, learner: Learner, participant: str, vector: Floats, n_plays: int, seed: int
    ) -> list[Trials]:
        """A model's plays of one participant's whole schedules, each with only the trials that it met."""
        schedules = self.playable[participant]
        rng = generator(seed, "replay", learner.name, participant)
        plays = learner.replay(vector, schedules, rng, n_plays)
        is_timed = learner.response.is_timed
        return [
            schedules.with_choices(choices, times if is_timed else None)
            for choices, times in zip(plays.choices, plays.times, strict=True)
        ]

    def _of_criterion_plays(self, source: str, plays: Mapping[str, Sequence[Trials]]) -> pd.DataFrame:
        """The table of curves from each participant's plays under a criterion.

        Each such play has trials of its own, so a participant's plays are pooled as if they were their sessions.
        """
        assert self.whole_schedules
        named_plays = [(name, trials) for name in plays for trials in plays[name]]
        played = as_played(self.whole_schedules, named_plays)
        play_numbers = np.repeat(np.arange(len(named_plays)), [len(trials) for _, trials in named_plays])
        sessions = group_numbers(played.table.assign(play=play_numbers), ["play", "session"])
        played = replace(played, table=played.table.assign(session=sessions))
        curves = Curves(played, like=self).of_people()
        n_plays = curves["participant"].map({name: len(plays[name]) for name in plays})
        return curves.assign(source=source, n_trials=curves["n_trials"] / n_plays)

    def _choice_points(
        self, participant: str, trials: Trials, choices: Ints, predicted: Floats | None = None
    ) -> list[Points]:
        """One participant's curves of accuracy, switching, transfer and lags.

        `choices` has shape (play, trial). If a model's probabilities are `predicted`, with shape (trial, option),
        they are what is counted, and `choices` only give the history that each trial follows.
        """
        if predicted is None:
            options = range(trials.offered.shape[1])
            choice_shares = np.column_stack([(choices == option).mean(axis=0) for option in options])
        else:
            choice_shares = predicted * trials.answered[:, None]
        points = [
            *self._accuracy_points(participant, choice_shares),
            *self._switch_points(participant, trials, choices, predicted),
        ]
        if self._symbols:
            points += self._symbols.shares(participant, trials, choice_shares)
        return points + self._lag_points(trials, choices, predicted)

    def _accuracy_points(self, participant: str, choice_shares: Floats) -> Iterator[Points]:
        """Yield each curve of accuracy, and the `progress` curve within each condition too.

        `choice_shares` is the share of plays in which each option was chosen, with shape (trial, option).
        """
        layout = self.layouts[participant]
        correct = (choice_shares * layout.is_best).sum(axis=1)
        answered = choice_shares.sum(axis=1).round(9)  # probabilities sum to 1 only within rounding error
        for curve in self._accuracy_curves:
            indices = curve.level_indices[participant]
            is_counted = (layout.best != NONE) & (indices != NONE) & (indices < len(curve.levels))
            masks = {curve.name: is_counted}
            if curve is self._progress:
                for (column, level), is_in in self._condition_masks.items():
                    masks[in_condition(curve.name, column, level)] = is_counted & is_in[participant]
            for label, mask in masks.items():
                yield mean_points(label, curve.levels, indices[mask], correct[mask], answered[mask])

    def _switch_points(
        self, participant: str, trials: Trials, choices: Ints, predicted: Floats | None
    ) -> Iterator[Points]:
        """Yield the share of switches after each level of reward, over all trials and within each condition.

        A switch needs a reward that was seen, and a next trial on which staying is one of several choices.
        """
        following = trials.neighbours(-1)
        rows = np.flatnonzero(
            (trials.shown != SHOWN_NONE) & (following >= 0) & (trials.n_offered[following] > 1)
        )
        next_rows = following[rows]
        # From here on, arrays have shape (play, pair of trials).
        first = choices[:, rows]
        second = choices[:, next_rows]
        switched = second != first if predicted is None else 1 - predicted[next_rows, first]
        reward_bins = np.searchsorted(self._reward_edges, trials.payoffs)[rows, first]
        could_stay = (first != MISSED) & (second != MISSED) & trials.offered[next_rows, first]

        masks = {"switch": could_stay}
        for (column, level), is_in in self._condition_masks.items():
            masks[in_condition("switch", column, level)] = could_stay & is_in[participant][rows]
        for label, mask in masks.items():
            indices = reward_bins[mask]
            points = mean_points(label, self._reward_levels, indices, switched[mask], np.ones(len(indices)))
            yield points._replace(n_trials=points.n_trials / len(choices))

    def _lag_points(self, trials: Trials, choices: Ints, predicted: Floats | None) -> list[Points]:
        """The weights of past rewards and of past choices; none unless the free choices outnumber those weights."""
        n_free = np.count_nonzero(trials.scored & ~trials.is_transfer)
        if n_free <= 2 * N_LAGS:
            return []
        lags = np.arange(1, N_LAGS + 1, dtype=np.float64)
        counts = np.full(N_LAGS, float(n_free))
        by_curve = lag_weights(trials, choices[:_LAG_REPLAYS], self.scale, predicted)
        return [
            Points(curve, lags, weights, counts) for curve, weights in zip(LAG_CURVES, by_curve, strict=True)
        ]

    def _time_points(self, participant: str, plays: Plays) -> list[Points]:
        """One participant's curves of reaction times, and of misses if there was a deadline."""
        curves = time_curves(
            plays,
            levels=self._progress.levels,
            level_indices=self._progress.level_indices[participant],
            is_best=self.layouts[participant].is_best,
        )
        return [points for points in curves if points.curve != MISSES or self._has_deadline]

    def _chance_accuracy(self) -> float | None:
        """The mean chance of guessing a best option, over all trials that have one; None if there are none."""
        by_participant = []
        for name, layout in self.layouts.items():
            by_trial = layout.is_best.sum(axis=1) / self.cohort[name].n_offered.clip(min=1)
            by_participant.append(by_trial[layout.best != NONE])
        chances = np.concatenate(by_participant)
        return float(chances.mean()) if len(chances) else None

    def _find_conditions(self, dataset: Dataset) -> None:
        """Note the levels and trials of each column that a parameter follows, or else of the column `condition`."""
        columns = dict(dataset.design.levels) or {"condition"} & dataset.roles
        for column in columns:
            labels = dataset.labels(column).to_numpy()
            levels = sorted(set(labels) - {""}, key=natural_key)
            if 2 <= len(levels) <= MAX_LEVELS:
                self.conditions[column] = levels
                for level in levels:
                    self._condition_masks[column, level] = {
                        name: labels[rows] == level for name, rows in dataset.rows.items()
                    }

    def _bin_rewards(self) -> None:
        """Set the levels of the switch curve: each reward where there are few, or else `N_BINS` of equal width."""
        cohort = (self._like or self).cohort
        rewards = np.unique(np.concatenate([trials.payoffs.ravel() for trials in cohort.values()]))
        rewards = rewards[~np.isnan(rewards)]
        edges = np.linspace(self.scale.min, self.scale.max, N_BINS + 1)
        self._reward_levels = rewards if 0 < len(rewards) <= N_BINS else (edges[1:] + edges[:-1]) / 2
        self._reward_edges = (self._reward_levels[1:] + self._reward_levels[:-1]) / 2

    def _adaptation_curves(self) -> list[_AccuracyCurve]:
        """The curves of accuracy for a task with reversals; none if the best option never changes.

        The first is by the trial since a reversal. Then come the same for each half of the game and each type of
        reversal, and last, accuracy by episode.
        """
        layouts = self.layouts
        reference = (self._like or self).layouts.values()
        since = np.concatenate([layout.since_reversal for layout in reference])
        n_episodes_reaching = np.bincount(since[since != NONE])
        if not len(n_episodes_reaching):
            return []
        # The curve runs for as long as half of the episodes last.
        n_points = min(int((n_episodes_reaching >= n_episodes_reaching[0] / 2).sum()), _MAX_POINTS)
        levels = np.arange(n_points, dtype=np.float64) + 1

        indices = {name: layout.since_reversal for name, layout in layouts.items()}
        curves = [_AccuracyCurve("adaptation", levels, indices)]
        for half, label in enumerate(("first half", "second half")):
            indices = {
                name: np.where(layout.half == half, layout.since_reversal, NONE)
                for name, layout in layouts.items()
            }
            curves.append(_AccuracyCurve(f"adaptation, {label}", levels, indices))
        for kind in (1, 2, 3):
            indices = {
                name: np.where(layout.reversal_type == kind, layout.since_change, NONE)
                for name, layout in layouts.items()
            }
            curves.append(_AccuracyCurve(f"adaptation, type {kind}", levels, indices))

        n_episodes = max(int(layout.episode.max()) for layout in reference) + 1
        episodes = np.arange(n_episodes, dtype=np.float64) + 1
        indices = {name: layout.episode for name, layout in layouts.items()}
        return [*curves, _AccuracyCurve("episode", episodes, indices)]

    def _learning_curves(self, dataset: Dataset) -> list[_AccuracyCurve]:
        """The curves of accuracy where nothing reverses: by the trial of the game, over all sets and for each.

        In long games, neighbouring trials share a point, whose x is their middle.
        """
        longest_game = max(int(layout.position.max()) for layout in (self._like or self).layouts.values()) + 1
        trials_per_point = -(-longest_game // _MAX_POINTS)  # rounded up
        levels = np.arange(0, longest_game, trials_per_point) + (trials_per_point + 1) / 2
        indices = {
            name: np.where(layout.position == NONE, NONE, layout.position // trials_per_point)
            for name, layout in self.layouts.items()
        }
        curves = [_AccuracyCurve("learning", levels, indices)]
        set_names = [name for name, _ in dataset.design.sets]
        if 1 < len(set_names) <= _MAX_SETS:
            for set_name in set_names:
                is_in_set = (dataset.table["set"] == set_name).to_numpy()
                indices_in_set = {
                    name: np.where(is_in_set[rows], indices[name], NONE)
                    for name, rows in dataset.rows.items()
                }
                curves.append(_AccuracyCurve(f"learning, set {set_name}", levels, indices_in_set))
        return curves


def in_condition(curve: str, column: str, level: str) -> str:
    """The name of a curve over the trials of one condition."""
    return f"{curve}, where {column} is {level}"


def by_level(curves: pd.DataFrame, source: str, curve: str, values: str = "y") -> pd.DataFrame:
    """One source's curve, with a row per participant and a column per level; NaN where someone lacks a level.

    `values` is the column of `curves` that fills the cells.
    """
    return _rows(curves, source, curve).pivot(index="participant", columns="x", values=values)


def thin_levels(curves: pd.DataFrame, source: str, curve: str) -> list[float]:
    """The levels of one source's curve that rest on too few trials to be trusted: under `MIN_TRIALS` in all."""
    totals = _rows(curves, source, curve).groupby("x")["n_trials"].sum()
    return list(totals.index[totals < MIN_TRIALS])


def _rows(curves: pd.DataFrame, source: str, curve: str) -> pd.DataFrame:
    return curves[(curves["source"] == source) & (curves["curve"] == curve)]


def _table(source: str, by_participant: Mapping[str, Iterable[Points]]) -> pd.DataFrame:
    """One source's points as a table of curves."""

    def rows() -> Iterator[tuple[object, ...]]:
        for participant, curves in by_participant.items():
            for points in curves:
                for x, y, n_trials in np.column_stack([points.x, points.y, points.n_trials]).tolist():
                    yield source, points.curve, participant, x, y, n_trials

    return pd.DataFrame(rows(), columns=["source", "curve", "participant", "x", "y", "n_trials"])

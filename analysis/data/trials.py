"""One participant's trials, in the form that models read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from neig_common.arrays import Bools, Floats, Ints
from schedules.criterion import Stage

MISSED = -1  # in place of an option's position, where there is none
SKIPPED = -2  # in place of a simulated choice, on a trial that a criterion left out
NO_HOME = -1  # in `Trials.homes`, where there is no option of a transfer trial
LATE = np.inf  # the time of a free trial that was missed, where the deadline is known
SHOWN_CHOSEN, SHOWN_ALL, SHOWN_NONE = range(3)  # whose rewards were seen


class Criterion(NamedTuple):
    """What decides which trials of a schedule a player meets.

    Attributes
    ----------
    stages
        The runs of trials that the criterion can cut short, in order.
    best
        The position of the best option, with shape (trial,).
    """

    stages: tuple[Stage, ...]
    best: Ints


@dataclass(frozen=True)
class Trials:
    """One participant's trials, as arrays with a row per trial in the order of play.

    A game is the trials of one set in one session, and has a learner of its own. An option is given by its
    position among its game's, and arrays by option are as wide as the design's largest game.

    A session's transfer trials with the same offer count as a game too, but one with no learner: each option takes its
    value from its *home*, the game in which it was learned.

    Attributes
    ----------
    choices
        The chosen option's position, or MISSED. Shape (trial,).
    rewards
        What the choice paid, in reward units, whether or not it was seen; NaN if missed or unknown. Shape (trial,).
    games
        The game's number, from 0 in the order of first trials. Those of transfer trials come last. Shape (trial,).
    options
        The names of each game's options.
    offered
        Whether each option could be chosen. Shape (trial, option).
    shown
        Whose rewards were seen: SHOWN_CHOSEN, SHOWN_ALL or SHOWN_NONE. Shape (trial,).
    payoffs
        What each option would have paid, in reward units; NaN if unknown. Shape (trial, option).
    levels
        For each column that a parameter follows, the level's position among those in the design. Shape (trial,).
    numbers
        The values of each column that a lab's model reads. Shape (trial,).
    by_option
        The values of each bias, under its parameter's name, and of each column that a lab's response reads.
        Shape (trial, option).
    times
        Reaction times in seconds, or LATE; NaN on a trial that is not scored. Shape (trial,). None unless times are
        modelled.
    homes
        Each option's home on transfer trials, and NO_HOME elsewhere. Shape (trial, option). None unless the design has
        transfer trials.
    criterion
        What decides which trials a play skips, if these are a whole schedule of a task with a criterion.
    played
        After such a play, each trial's position in that schedule. Shape (trial,).
    """

    choices: Ints
    rewards: Floats
    games: Ints
    options: tuple[tuple[str, ...], ...]
    offered: Bools
    shown: Ints
    payoffs: Floats
    levels: Mapping[str, Ints] = field(default_factory=dict)
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    by_option: Mapping[str, Floats] = field(default_factory=dict)
    times: Floats | None = None
    homes: Ints | None = None
    criterion: Criterion | None = None
    played: Ints | None = None

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def answered(self) -> Bools:
        """Whether each trial has a choice, forced or free."""
        answered: Bools = self.choices != MISSED
        return answered

    @property
    def is_transfer(self) -> Bools:
        """Whether each trial is a transfer trial."""
        return np.full(len(self), False) if self.homes is None else self.homes[:, 0] != NO_HOME

    @cached_property
    def n_offered(self) -> Ints:
        """The number of options on offer on each trial."""
        counts: Ints = np.count_nonzero(self.offered, axis=1)
        return counts

    @cached_property
    def scored(self) -> Bools:
        """Whether each trial counts as a choice, by being answered and not forced."""
        return self.answered & (self.n_offered > 1)

    @property
    def n_scored(self) -> int:
        """The number of trials that were answered and not forced."""
        return int(self.scored.sum())

    @property
    def can_be_replayed(self) -> bool:
        """Whether every reward that another choice would have shown is known."""
        is_played = self.answered if self.times is None else self.answered | (self.times == LATE)
        has_feedback = is_played & (self.shown != SHOWN_NONE)
        return not np.isnan(self.payoffs[self.offered & has_feedback[:, None]]).any()

    @cached_property
    def by_game(self) -> Ints:
        """The trials' positions, sorted by game, and within each in the order of play."""
        return np.argsort(self.games, kind="stable")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of every field's contents, in hexadecimal, by which the same trials are known again."""
        digest = hashlib.sha256()
        for attribute in fields(self):
            value = getattr(self, attribute.name)
            if value is None:
                continue
            named_items = value.items() if isinstance(value, Mapping) else [("", value)]
            for name, item in named_items:
                content = b""
                if isinstance(item, np.ndarray):
                    # NaN and zero each have more than one spelling in bytes.
                    content = (np.nan_to_num(item, nan=np.inf) + 0.0).tobytes()
                digest.update(name.encode() + (content or repr(item).encode()))
        return digest.hexdigest()

    def neighbours(self, lag: int) -> Ints:
        """For each trial, the position of the one `lag` earlier in its game (later, if negative), or -1 if none is."""
        order = self.by_game
        neighbours = np.full(len(self), -1)
        shifted = np.arange(len(self)) - lag
        inside = np.flatnonzero((shifted >= 0) & (shifted < len(self)))
        positions = order[inside]
        lagged = order[shifted[inside]]
        neighbours[positions] = np.where(self.games[positions] == self.games[lagged], lagged, -1)
        return neighbours

    @cached_property
    def last_choices(self) -> Ints:
        """For each trial, the last choice made before it in its game, however many misses lie between.

        It is MISSED before a game's first answer, and on transfer trials.
        """
        order = self.by_game
        choices = self.choices[order]
        games = self.games[order]
        latest_answer = np.maximum.accumulate(np.where(choices != MISSED, np.arange(len(self)), -1))
        previous_answer = np.concatenate([[-1], latest_answer[:-1]])
        last = np.empty(len(self), np.int64)
        is_same_game = (previous_answer >= 0) & (games[previous_answer] == games)
        last[order] = np.where(is_same_game, choices[previous_answer], MISSED)
        last[self.is_transfer] = MISSED
        return last

    def first(self, n_trials: int) -> Self:
        """The first `n_trials` trials, without the games that are numbered after all of theirs."""
        cut = self._at(slice(n_trials))
        # Transfer trials are numbered last, so with one of them every game stays, even a home that has yet to begin.
        return replace(cut, options=self.options[: cut.games.max(initial=-1) + 1])

    def _at(self, rows: slice | Ints) -> Self:
        """The trials at these positions. They are no longer a whole schedule, so they have no criterion."""
        cut: dict[str, Any] = {}
        for attribute in fields(self):
            name = attribute.name
            value = getattr(self, name)
            if isinstance(value, np.ndarray):
                cut[name] = value[rows]
            elif isinstance(value, Mapping):
                cut[name] = {column: values[rows] for column, values in value.items()}
        return replace(self, criterion=None, **cut)

    @classmethod
    def concatenate(cls, people: Sequence[Self]) -> Self:
        """Join several people's trials, as if one person had played all their games, which are numbered on."""
        joined: dict[str, Any] = {}
        for attribute in fields(cls):
            name = attribute.name
            values = [getattr(trials, name) for trials in people]
            if isinstance(values[0], np.ndarray):
                joined[name] = np.concatenate(values)
            elif isinstance(values[0], Mapping):
                joined[name] = {
                    column: np.concatenate([columns[column] for columns in values]) for column in values[0]
                }
        first_games = np.cumsum([0, *(len(trials.options) for trials in people[:-1])])
        shifts = np.repeat(first_games, list(map(len, people)))
        joined["games"] += shifts
        if "homes" in joined:
            joined["homes"] = np.where(joined["homes"] == NO_HOME, NO_HOME, joined["homes"] + shifts[:, None])
        return cls(options=tuple(options for trials in people for options in trials.options), **joined)

    def with_choices(self, choices: Ints, times: Floats | None = None) -> Self:
        """The same trials with other answers, and the rewards that those earn. Any SKIPPED ones are left out."""
        rewards = np.where(choices == MISSED, np.nan, self.payoffs[np.arange(len(self)), choices])
        answered = replace(self, choices=choices, rewards=rewards, times=times)
        if self.criterion is None:
            return answered
        played = np.flatnonzero(choices != SKIPPED)
        return replace(answered._at(played), played=played)

    def positions_of(self, option: str) -> Ints:
        """The position of the named option on each trial; MISSED where the trial's game has no such option."""
        in_each_game = [names.index(option) if option in names else MISSED for names in self.options]
        positions: Ints = np.array(in_each_game)[self.games]
        return positions

    def names(self, positions: Ints) -> list[str]:
        """The name of the option at each trial's position in `positions`; empty for MISSED."""
        pairs = zip(self.games.tolist(), positions.tolist(), strict=True)
        return ["" if position == MISSED else self.options[game][position] for game, position in pairs]

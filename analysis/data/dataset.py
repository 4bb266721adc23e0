"""A study's trials, checked and in order, with what is known of its design."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.data.design import Design
from analysis.data.games import Games
from analysis.data.labels import label, natural_key
from analysis.data.option_columns import option_values
from analysis.data.trials import LATE, MISSED, NO_HOME, SHOWN_ALL, SHOWN_NONE, Criterion, Trials
from neig_common.arguments import argument
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import Table, as_table, column_name, factorize
from schedules.criterion import Stage

MAX_LEVELS = 6  # of a column that a parameter follows
_MAX_LISTED_LEVELS = 8  # in a message
_LATE_SHARE_OF_DEADLINE = 0.9  # a miss with an earlier time than this was not late
_NOUN_BY_SOURCE = {
    "pilot": "pilot participant",
    "autopilot": "simulated player",
    "simulated": "simulated player",
}


class _Arrays(NamedTuple):
    """The whole table's trials, as the fields of `Trials` that have these names."""

    choices: Ints
    offered: Bools
    shown: Ints
    payoffs: Floats


@dataclass(frozen=True)
class Dataset:
    """A study's trials as one table, from which `trials` gives each participant's arrays.

    Attributes
    ----------
    design
        What a model may know of the experiment.
    table
        A row per trial, a participant at a time, in the order of play. It always has participant, session, trial,
        choice, reward, rt and best. An option is given by its name, and no option by an empty string.
    roles
        The columns that have neig's meaning for their names. The others are the user's own, whatever their names.
    notes
        Sentences for the user on what reading left out or assumed.
    unfinished
        The participants who have an unfinished session.
    numeric_columns
        The columns that a lab's model reads.
    personal
        The columns from the dialog or --people that no one has asked for, and which results therefore leave out.
    sources
        The columns from which a role was computed.
    option_columns
        The names that a lab's response reads for each option, such as "stake" for stake_A and stake_B.
    is_timed
        Whether reaction times are modelled.
    stages
        Each participant's stages, if the table holds whole schedules of a task with a criterion, for models to play.
    """

    design: Design
    table: pd.DataFrame
    roles: frozenset[str]
    notes: tuple[str, ...] = ()
    unfinished: frozenset[str] = field(default_factory=frozenset)
    numeric_columns: tuple[str, ...] = ()
    personal: frozenset[str] = frozenset()
    sources: frozenset[str] = frozenset()
    option_columns: tuple[str, ...] = ()
    is_timed: bool = False
    stages: Mapping[str, tuple[Stage, ...]] = field(default_factory=dict)

    def with_described_design(self) -> Self:
        """The data set with a design that says which sizes of game and kinds of trial its table holds."""
        games = self.games
        choices, _, shown, payoffs = self._arrays
        answered = choices != MISSED
        sizes = games.sizes[games.firsts]
        is_transfer = games.is_transfer[games.firsts]
        known_payoffs = payoffs[~np.isnan(payoffs)]
        is_seen = ~np.isnan(payoffs[answered & (shown == SHOWN_ALL)])  # (trial that shows all, option)
        design = replace(
            self.design,
            sizes=tuple(np.unique(sizes[~is_transfer]).tolist()),
            transfer_sizes=tuple(np.unique(sizes[is_transfer]).tolist()),
            largest_offer=int(self.n_offered.max()),
            limits_offers=bool((self.n_offered < games.sizes).any()),
            pays_extremes_only=bool(np.isin(known_payoffs, self.design.rewards.grid[[0, -1]]).all()),
            hides_rewards=bool((answered & (shown == SHOWN_NONE) & ~games.is_transfer).any()),
            shows_unchosen=bool((is_seen.sum(axis=1) > 1).any()),
        )
        described = self.with_same_games(design=design)
        # The table is the same, so these cached properties need not be worked out again.
        vars(described).update(_arrays=self._arrays, n_offered=self.n_offered)
        return described

    def with_same_games(self, **changes: Any) -> Self:
        """A copy with these fields changed, which reuses the cached `games`.

        The changes must touch no row's game, offer, choice or rewards by option.
        """
        changed = replace(self, **changes)
        vars(changed).update(games=self.games)
        return changed

    @cached_property
    def n_offered(self) -> Ints:
        """The number of options on offer on each row of the table."""
        return np.asarray(np.einsum("ij->i", self._arrays.offered.view(np.int8)), np.int64)

    @cached_property
    def games(self) -> Games:
        """The table's division into games, which are numbered on through all participants."""
        return Games(self.table, self.roles, self.design)

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each participant's trials lie in the table."""
        codes, names = factorize(self.table["participant"])
        bounds = np.searchsorted(codes, np.arange(len(names) + 1)).tolist()
        return {
            name: slice(*start_and_stop) for name, start_and_stop in zip(names, pairwise(bounds), strict=True)
        }

    @cached_property
    def trials(self) -> dict[str, Trials]:
        """Each participant's trials as arrays, by ID. Raises NeigError if a column that models read is lacking."""
        choices, offered, shown, payoffs = self._arrays
        games = self.games
        rewards = np.array(self.table["reward"], dtype=float)
        levels = {
            column: np.array(pd.Index(names).get_indexer(self.labels(column)), dtype=np.int64)
            for column, names in self.design.levels
        }
        numbers = {column: self._numbers(column) for column in self.numeric_columns}
        by_option = {name: self.by_option(name) for name in self.option_columns}
        by_option |= {bias.parameter: self.by_option(bias.name) / bias.divisor for bias in self.design.biases}
        times = self._times() if self.is_timed else None
        homes = games.homes() if self.design.transfer_sizes else None
        best = games.positions("best") if self.stages else None
        by_participant = {}
        for participant, rows in self.rows.items():
            # In `Trials`, each participant's games count from 0.
            game_numbers = games.of_trial[rows]
            first_game = game_numbers.min()
            renumbered_homes = None
            if homes is not None:
                renumbered_homes = np.where(homes[rows] == NO_HOME, NO_HOME, homes[rows] - first_game)
            by_participant[participant] = Trials(
                choices=choices[rows],
                rewards=rewards[rows],
                games=game_numbers - first_game,
                options=tuple(games.options[first_game : game_numbers.max() + 1]),
                offered=offered[rows],
                shown=shown[rows],
                payoffs=payoffs[rows],
                levels=_slice_columns(levels, rows),
                numbers=_slice_columns(numbers, rows),
                by_option=_slice_columns(by_option, rows),
                times=None if times is None else times[rows],
                homes=renumbered_homes,
                criterion=None if best is None else Criterion(self.stages[participant], best[rows]),
            )
        return by_participant

    @cached_property
    def is_free(self) -> Bools:
        """Whether each trial offered a choice. Of a forced one that was missed, the offer may be unknown."""
        is_free: Bools = self.n_offered > 1
        if "forced" in self.roles:
            is_free = is_free & ~self.table["forced"].to_numpy(bool)
        return is_free

    def by_option(self, name: str) -> Floats:
        """A number for each option, as `option_values` finds it under this name, with shape (trial, option).

        An option on offer must have one on every free trial that a model may score. Elsewhere, an empty cell is 0.
        """
        choices, offered, _, _ = self._arrays
        values = self.games.by_position(
            option_values(name, as_table(self.table, "the trials"), self.design.options)
        )
        scores_misses = self.is_timed and self.design.deadline is not None
        needs_values = self.is_free & ((choices != MISSED) | scores_misses)
        self._refuse_empty(needs_values & (offered & np.isnan(values)).any(axis=1), name)
        return np.nan_to_num(values)

    @property
    def participants(self) -> list[str]:
        """The participants' IDs, in the table's order."""
        return list(self.rows)

    @property
    def groups(self) -> dict[str, str]:
        """Each participant's group; empty if no one has any."""
        if "group" not in self.roles or not (self.table["group"] != "").any():
            return {}
        return dict(self.table.groupby("participant", sort=False)["group"].first())

    @property
    def noun(self) -> str:
        """What to call one of those who played: "participant", "pilot participant" or "simulated player"."""
        sources = self.table["source"].unique() if "source" in self.roles else []
        nouns = {_NOUN_BY_SOURCE.get(source, "participant") for source in sources}
        return nouns.pop() if len(nouns) == 1 else "participant"

    @property
    def is_simulated(self) -> bool:
        """Whether models made all the choices."""
        return self.noun == _NOUN_BY_SOURCE["simulated"]

    @property
    def carried_columns(self) -> list[str]:
        """The columns that results may repeat: the group, and the user's own but for personal ones that are unused."""
        used = {
            column_name(name)
            for name in (*dict(self.design.levels), *self.numeric_columns, *self.option_columns)
        }
        withheld = {name for name in self.personal if column_name(name) not in used}
        user_columns = [
            name for name in self.table.columns if name not in self.roles and name not in withheld
        ]
        return ["group", *user_columns] if self.groups else user_columns

    def with_requested_columns(self, columns: Iterable[str]) -> Self:
        """The data set with these columns, such as covariates, no longer personal, so that results may repeat them."""
        asked = set(map(column_name, columns))
        personal = frozenset(name for name in self.personal if column_name(name) not in asked)
        return self if personal == self.personal else replace(self, personal=personal)

    def of(self, participant: str) -> pd.DataFrame:
        """One participant's rows of the table."""
        return self.table.iloc[self.rows[participant]]

    def without(self, participants: Collection[str]) -> Self:
        """The data set without these participants' trials. Its design stays as it is."""
        return replace(self, table=self.table[~self.table["participant"].isin(participants)])

    def with_levels(self, columns: Iterable[str]) -> Self:
        """The data set with these columns' levels in its design, so that parameters can follow them.

        Each column needs a level on every trial, 2 to MAX_LEVELS levels in all, and someone who has more than one.
        """
        levels = []
        for column in dict.fromkeys(map(column_name, columns)):
            labels = self.labels(column)
            self._refuse_empty(labels == "", column)
            names = sorted(labels.unique(), key=natural_key)
            if not 2 <= len(names) <= MAX_LEVELS:
                raise NeigError(
                    f"{argument('vary')} needs a column with 2 to {MAX_LEVELS} levels, and '{column}' has "
                    f"{len(names)}: {abridged(names, _MAX_LISTED_LEVELS)}."
                )
            if labels.groupby(self.table["participant"].to_numpy()).nunique().max() == 1:
                raise NeigError(
                    f"{argument('vary')}: nobody has more than one level of '{column}'. To compare people, "
                    f"use {argument(covariates=column)}, or make it the group."
                )
            levels.append((column, tuple(names)))
        return replace(self, design=replace(self.design, levels=tuple(levels))) if levels else self

    def missing_level_notes(self) -> list[str]:
        """A sentence for each level of which someone has no answered trial, naming those people."""
        lacking = {}
        for column, levels in self.design.levels:
            for position, level in enumerate(levels):
                lacking[f"{column} = {level}"] = [
                    name
                    for name, trials in self.trials.items()
                    if position not in trials.levels[column][trials.answered]
                ]
        return [
            f"For want of trials with {level}, these get no estimate of that level: {', '.join(names)}."
            for level, names in lacking.items()
            if names
        ]

    def with_model_inputs(
        self, numeric_columns: Iterable[str], option_columns: Iterable[str], is_timed: bool
    ) -> Self:
        """The data set whose `trials` carry the columns that some models read, and reaction times if `is_timed`.

        The arguments take the place of the fields of the same names.
        """
        numeric = tuple(dict.fromkeys(numeric_columns))
        by_option = tuple(dict.fromkeys(option_columns))
        if (numeric, by_option, is_timed) == (self.numeric_columns, self.option_columns, self.is_timed):
            return self
        table = self._with_feedback_due() if is_timed else self.table
        return replace(
            self, table=table, numeric_columns=numeric, option_columns=by_option, is_timed=is_timed
        )

    @cached_property
    def _arrays(self) -> _Arrays:
        """The whole table as arrays. The chosen option's payoff is the reward, wherever that is known."""
        games = self.games
        choices = games.positions("choice")
        payoffs = games.by_option("reward")
        rewards = self.table["reward"].to_numpy()
        paid = np.flatnonzero((choices != MISSED) & ~np.isnan(rewards))
        payoffs[paid, choices[paid]] = rewards[paid]
        return _Arrays(choices, games.offered(), games.shown(), payoffs)

    def _times(self) -> Floats:
        """Each row's time in seconds, as in `Trials.times`.

        Where the deadline is known, a free trial that was missed is LATE. But a miss with a time well within the
        deadline was a wrong key or a trial that was set aside, so it is NaN, as forced trials are.
        """
        rt = self.table["rt"].to_numpy(float)
        time_if_missed = np.full(len(rt), np.nan)
        if deadline := self.design.deadline:
            is_early = (rt > 0) & (rt < _LATE_SHARE_OF_DEADLINE * deadline)
            time_if_missed[~is_early] = LATE
        times = np.where(self._arrays.choices == MISSED, time_if_missed, rt)
        return np.where(self.is_free, times, np.nan)

    def _with_feedback_due(self) -> pd.DataFrame:
        """The table, in which each miss shows what an answer would have, since a simulated player may be in time.

        Other labs often log `none` for a miss. It then takes the feedback of the last answered trial of its game, or
        else of the next.
        """
        table = self.table
        if "shown" not in self.roles or "source" in self.roles:
            return table
        missed = table["choice"] == ""
        by_game = table["shown"].mask(missed).groupby(self.games.of_trial)
        due = by_game.ffill().fillna(by_game.bfill()).fillna("")
        is_unclear = missed & (table["shown"] == "none") & ~self.games.is_transfer
        return table.assign(shown=table["shown"].mask(is_unclear, due))

    def _table_with_column(self, column: str) -> Table:
        """The trials as a `Table`. Raises NeigError unless it has this column."""
        table = as_table(self.table, "the trials")
        if column_name(column) not in table:
            raise NeigError(f"The trials have no column '{column}'. {suggest(column, table.cells.columns)}")
        return table

    def labels(self, column: str) -> pd.Series:
        """A column's cells as labels. Only NA and n/a are taken for empty, since "none" may be a level."""
        return self._table_with_column(column).text(
            column, lambda text: "" if text.lower() in ("na", "n/a") else label(text)
        )

    def _numbers(self, column: str) -> Floats:
        """A column as floats. Only a miss may have an empty cell, which is then 0."""
        numbers = self._table_with_column(column).numbers(column_name(column))
        self._refuse_empty(numbers.isna() & (self._arrays.choices != MISSED), column)
        return np.array(numbers.fillna(0.0))

    def _refuse_empty(self, is_empty: pd.Series | Bools, column: str) -> None:
        """Raise NeigError at the first trial that lacks a value in this column, if there is one."""
        if is_empty.any():
            trial = self.table.iloc[is_empty.argmax()]
            raise NeigError(
                f"'{column}' is empty on trial {trial['trial']} of participant '{trial['participant']}'. "
                "Every trial needs a value."
            )


def _slice_columns(columns: Mapping[str, np.ndarray], rows: slice) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}

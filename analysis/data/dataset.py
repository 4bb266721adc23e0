"""A study's trials, checked and in order, with what is known of its design."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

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

MAX_LEVELS = 6
_WELL_WITHIN = 0.9  # of the deadline
_PLAYERS = {"pilot": "pilot participant", "autopilot": "simulated player", "simulated": "simulated player"}


@dataclass(frozen=True)
class Dataset:
    """`table` has a row per trial, a participant at a time, in the order of play.

    It always has participant, session, trial, choice, reward, rt and best. An option is given by its name,
    and no option by an empty string. Columns outside `roles` are the user's own, whatever their names.
    """

    design: Design
    table: pd.DataFrame
    roles: frozenset[str]
    notes: tuple[str, ...] = ()  # what reading left out or assumed
    unfinished: frozenset[str] = field(default_factory=frozenset)  # participants
    numeric_columns: tuple[str, ...] = ()  # that a lab's model reads
    personal: frozenset[str] = frozenset()  # columns from the dialog or --people that no one has asked for
    sources: frozenset[str] = frozenset()  # columns from which a role was computed
    option_columns: tuple[str, ...] = ()  # that a lab's response reads
    is_timed: bool = False  # whether reaction times are modelled
    # By participant, if the table holds whole schedules of a task with a criterion, for models to play.
    stages: Mapping[str, tuple[Stage, ...]] = field(default_factory=dict)

    def described(self) -> Self:
        """With a design that says which kinds of trial the table holds."""
        games = self.games
        choices, _, shown, payoffs = self._arrays
        answered = choices != MISSED
        sizes = games.sizes[games.firsts]
        is_transfer = games.is_transfer[games.firsts]
        design = replace(
            self.design,
            sizes=tuple(np.unique(sizes[~is_transfer]).tolist()),
            transfer_sizes=tuple(np.unique(sizes[is_transfer]).tolist()),
            largest_offer=int(self.n_offered.max()),
            limits_offers=bool((self.n_offered < games.sizes).any()),
            pays_extremes_only=bool(
                np.isin(payoffs[~np.isnan(payoffs)], self.design.rewards.grid[[0, -1]]).all()
            ),
            hides_rewards=bool((answered & (shown == SHOWN_NONE) & ~games.is_transfer).any()),
            shows_unchosen=bool(
                ((~np.isnan(payoffs[answered & (shown == SHOWN_ALL)])).sum(axis=1) > 1).any()
            ),
        )
        described = self.with_same_games(design=design)
        vars(described).update(_arrays=self._arrays, n_offered=self.n_offered)
        return described

    def with_same_games(self, **changes: Any) -> Self:
        """As `replace`, for changes that touch no row's game, offer, choice or rewards by option."""
        changed = replace(self, **changes)
        vars(changed).update(games=self.games)
        return changed

    @cached_property
    def n_offered(self) -> Ints:
        return np.asarray(np.einsum("ij->i", self._arrays[1].view(np.int8)), np.int64)

    @cached_property
    def games(self) -> Games:
        return Games(self.table, self.roles, self.design)

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each participant's trials lie in the table."""
        codes, names = factorize(self.table["participant"])
        bounds = np.searchsorted(codes, np.arange(len(names) + 1)).tolist()
        return {name: slice(*ends) for name, ends in zip(names, pairwise(bounds), strict=True)}

    @cached_property
    def trials(self) -> dict[str, Trials]:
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
        found = {}
        for participant, rows in self.rows.items():
            own = games.of_trial[rows]
            first = own.min()
            found[participant] = Trials(
                choices[rows],
                rewards[rows],
                own - first,
                tuple(games.options[first : own.max() + 1]),
                offered[rows],
                shown[rows],
                payoffs[rows],
                _part(levels, rows),
                _part(numbers, rows),
                _part(by_option, rows),
                None if times is None else times[rows],
                None if homes is None else np.where(homes[rows] == NO_HOME, NO_HOME, homes[rows] - first),
                None if best is None else Criterion(self.stages[participant], best[rows]),
            )
        return found

    @cached_property
    def is_free(self) -> Bools:
        """Whether each trial offered a choice. Of a forced one that was missed, the offer may be unknown."""
        is_free: Bools = self.n_offered > 1
        return is_free & ~self.table["forced"].to_numpy(bool) if "forced" in self.roles else is_free

    def by_option(self, name: str) -> Floats:
        """A number for each option, as `option_values` finds it, with shape (trial, option); 0 where none is needed."""
        choices, offered, _, _ = self._arrays
        values = self.games.by_position(
            option_values(name, as_table(self.table, "the trials"), self.design.options)
        )
        counts = self.is_free & ((choices != MISSED) | (self.is_timed and self.design.deadline is not None))
        self._refuse_empty(counts & (offered & np.isnan(values)).any(axis=1), name)
        return np.nan_to_num(values)

    @property
    def participants(self) -> list[str]:
        return list(self.rows)

    @property
    def groups(self) -> dict[str, str]:
        """Each participant's group; empty if no one has any."""
        if "group" not in self.roles or not (self.table["group"] != "").any():
            return {}
        return dict(self.table.groupby("participant", sort=False)["group"].first())

    @property
    def noun(self) -> str:
        """What to call one of those who played."""
        sources = self.table["source"].unique() if "source" in self.roles else []
        nouns = {_PLAYERS.get(source, "participant") for source in sources}
        return nouns.pop() if len(nouns) == 1 else "participant"

    @property
    def is_simulated(self) -> bool:
        return self.noun == _PLAYERS["simulated"]

    @property
    def carried_columns(self) -> list[str]:
        """The group and the user's own columns, which results may repeat. Personal ones must be asked for."""
        used = {
            column_name(name)
            for name in (*dict(self.design.levels), *self.numeric_columns, *self.option_columns)
        }
        withheld = {name for name in self.personal if column_name(name) not in used}
        own = [name for name in self.table.columns if name not in self.roles and name not in withheld]
        return ["group", *own] if self.groups else own

    def asking_for(self, columns: Iterable[str]) -> Self:
        """With these personal columns, such as covariates, among those that results may repeat."""
        asked = set(map(column_name, columns))
        personal = frozenset(name for name in self.personal if column_name(name) not in asked)
        return self if personal == self.personal else replace(self, personal=personal)

    def of(self, participant: str) -> pd.DataFrame:
        return self.table.iloc[self.rows[participant]]

    def without(self, participants: Collection[str]) -> Self:
        return replace(self, table=self.table[~self.table["participant"].isin(participants)])

    def with_levels(self, columns: Iterable[str]) -> Self:
        """Ready for parameters that follow these columns."""
        levels = []
        for column in dict.fromkeys(map(column_name, columns)):
            labels = self.labels(column)
            self._refuse_empty(labels == "", column)
            if not 2 <= len(names := sorted(labels.unique(), key=natural_key)) <= MAX_LEVELS:
                raise NeigError(
                    f"{argument('vary')} needs a column with 2 to {MAX_LEVELS} levels, and '{column}' has "
                    f"{len(names)}: "
                    f"{abridged(names, 8)}."
                )
            if labels.groupby(self.table["participant"].to_numpy()).nunique().max() == 1:
                raise NeigError(
                    f"{argument('vary')}: nobody has more than one level of '{column}'. To compare people, "
                    f"use {argument(covariates=column)}, or make it the group."
                )
            levels.append((column, tuple(names)))
        return replace(self, design=replace(self.design, levels=tuple(levels))) if levels else self

    def lacking_levels(self) -> list[str]:
        """A sentence for each level of which someone has no answered trial."""
        found = {
            f"{column} = {level}": [
                name for name, own in self.trials.items() if k not in own.levels[column][own.answered]
            ]
            for column, levels in self.design.levels
            for k, level in enumerate(levels)
        }
        return [
            f"For want of trials with {level}, these get no estimate of that level: {', '.join(names)}."
            for level, names in found.items()
            if names
        ]

    def reading(self, numeric_columns: Iterable[str], option_columns: Iterable[str], is_timed: bool) -> Self:
        """Ready for models whose steps read these columns, and which may score reaction times."""
        numeric = tuple(dict.fromkeys(numeric_columns))
        by_option = tuple(dict.fromkeys(option_columns))
        if (numeric, by_option, is_timed) == (self.numeric_columns, self.option_columns, self.is_timed):
            return self
        table = self._with_feedback_due() if is_timed else self.table
        return replace(
            self, table=table, numeric_columns=numeric, option_columns=by_option, is_timed=is_timed
        )

    @cached_property
    def _arrays(self) -> tuple[Ints, Bools, Ints, Floats]:
        games = self.games
        choices = games.positions("choice")
        payoffs = games.by_option("reward")
        rewards = self.table["reward"].to_numpy()
        paid = np.flatnonzero((choices != MISSED) & ~np.isnan(rewards))
        payoffs[paid, choices[paid]] = rewards[paid]
        return choices, games.offered(), games.shown(), payoffs

    def _times(self) -> Floats:
        """A miss with a time well within the deadline was not late, but a wrong key or a trial that was set aside."""
        rt = self.table["rt"].to_numpy(float)
        of_a_miss = np.full(len(rt), np.nan)
        if deadline := self.design.deadline:
            of_a_miss[~((rt > 0) & (rt < _WELL_WITHIN * deadline))] = LATE
        return np.where(self.is_free, np.where(self._arrays[0] == MISSED, of_a_miss, rt), np.nan)

    def _with_feedback_due(self) -> pd.DataFrame:
        """The table, in which each miss shows what an answer would have, since a simulated player may be in time.

        Other labs often log `none` for a miss. It then takes the feedback of its game's nearest answered trial.
        """
        table = self.table
        if "shown" not in self.roles or "source" in self.roles:
            return table
        missed = table["choice"] == ""
        by_game = table["shown"].mask(missed).groupby(self.games.of_trial)
        due = by_game.ffill().fillna(by_game.bfill()).fillna("")
        is_unclear = missed & (table["shown"] == "none") & ~self.games.is_transfer
        return table.assign(shown=table["shown"].mask(is_unclear, due))

    def _with_column(self, column: str) -> Table:
        table = as_table(self.table, "the trials")
        if column_name(column) not in table:
            raise NeigError(f"The trials have no column '{column}'. {suggest(column, table.cells.columns)}")
        return table

    def labels(self, column: str) -> pd.Series:
        """As written, since "none" may be a level."""
        return self._with_column(column).text(
            column, lambda text: "" if text.lower() in ("na", "n/a") else label(text)
        )

    def _numbers(self, column: str) -> Floats:
        numbers = self._with_column(column).numbers(column_name(column))
        self._refuse_empty(numbers.isna() & (self._arrays[0] != MISSED), column)
        return np.array(numbers.fillna(0.0))

    def _refuse_empty(self, is_empty: pd.Series | Bools, column: str) -> None:
        if is_empty.any():
            trial = self.table.iloc[is_empty.argmax()]
            raise NeigError(
                f"'{column}' is empty on trial {trial['trial']} of participant '{trial['participant']}'. "
                "Every trial needs a value."
            )


def _part(columns: Mapping[str, np.ndarray], rows: slice) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}

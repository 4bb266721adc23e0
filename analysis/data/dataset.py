"""A study's trials, checked and in order, with what is known of its design."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from analysis.data.design import Design
from analysis.data.games import Games
from analysis.data.labels import label, natural_key
from analysis.data.trials import MISSED, SHOWN_ALL, SHOWN_NONE, Trials
from neig_common.arrays import Bools, Floats, Ints
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, as_table, column_name

MAX_LEVELS = 6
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

    def described(self) -> Self:
        """With a design that says which kinds of trial the table holds."""
        games, (choices, offered, shown, payoffs) = self.games, self._arrays
        answered = choices != MISSED
        design = replace(
            self.design,
            sizes=tuple(np.unique(games.sizes).tolist()),
            limits_offers=bool(offered.sum() < games.sizes.sum()),
            pays_extremes_only=bool(
                np.isin(payoffs[~np.isnan(payoffs)], self.design.rewards.grid[[0, -1]]).all()
            ),
            hides_rewards=bool((answered & (shown == SHOWN_NONE)).any()),
            shows_unchosen=bool(
                ((~np.isnan(payoffs[answered & (shown == SHOWN_ALL)])).sum(axis=1) > 1).any()
            ),
        )
        described = replace(self, design=design)
        vars(described).update(games=games, _arrays=self._arrays)  # these stay as they are
        return described

    @cached_property
    def games(self) -> Games:
        return Games(self.table, self.roles, self.design)

    @cached_property
    def rows(self) -> dict[str, slice]:
        """Where each participant's trials lie in the table."""
        codes, names = pd.factorize(self.table["participant"])
        bounds = np.searchsorted(codes, np.arange(len(names) + 1)).tolist()
        return {name: slice(*ends) for name, ends in zip(names.tolist(), pairwise(bounds), strict=True)}

    @cached_property
    def trials(self) -> dict[str, Trials]:
        (choices, offered, shown, payoffs), games = self._arrays, self.games
        rewards = np.array(self.table["reward"], dtype=float)
        levels = {
            column: np.array(pd.Index(names).get_indexer(self.labels(column)), dtype=np.int64)
            for column, names in self.design.levels
        }
        numbers = {column: self._numbers(column) for column in self.numeric_columns}
        found = {}
        for participant, rows in self.rows.items():
            own = games.of_trial[rows]
            found[participant] = Trials(
                choices[rows], rewards[rows], own - own[0], tuple(games.options[own[0] : own.max() + 1]),
                offered[rows], shown[rows], payoffs[rows], _part(levels, rows), _part(numbers, rows),
            )  # fmt: skip
        return found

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
        used = {column_name(name) for name in (*dict(self.design.levels), *self.numeric_columns)}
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
                    f"--vary needs a column with 2 to {MAX_LEVELS} levels, and '{column}' has {len(names)}: "
                    f"{', '.join(names[:8])}{'…' * (len(names) > 8)}."
                )
            if labels.groupby(self.table["participant"].to_numpy()).nunique().max() == 1:
                raise NeigError(
                    f"--vary: nobody has more than one level of '{column}'. To compare people, "
                    f"use --covariate {column}, or make it the group."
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

    def with_numbers(self, columns: Iterable[str]) -> Self:
        """Ready for models whose steps read these columns."""
        return replace(self, numeric_columns=wanted) if (wanted := tuple(dict.fromkeys(columns))) else self

    @cached_property
    def _arrays(self) -> tuple[Ints, Bools, Ints, Floats]:
        games = self.games
        choices, payoffs, rewards = (
            games.positions("choice"),
            games.by_option("reward"),
            self.table["reward"].to_numpy(),
        )
        paid = np.flatnonzero((choices != MISSED) & ~np.isnan(rewards))
        payoffs[paid, choices[paid]] = rewards[paid]
        return choices, games.offered(), games.shown(), payoffs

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

    def _refuse_empty(self, is_empty: pd.Series, column: str) -> None:
        if is_empty.any():
            trial = self.table.iloc[is_empty.argmax()]
            raise NeigError(
                f"'{column}' is empty on trial {trial['trial']} of participant '{trial['participant']}'. "
                "Every trial needs a value."
            )


def _part(columns: Mapping[str, np.ndarray], rows: slice) -> dict[str, np.ndarray]:
    return {name: values[rows] for name, values in columns.items()}

"""Divide a table of trials into games, and give each option its position in its game."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.data.design import Design
from analysis.data.trials import MISSED, NO_HOME, SHOWN_ALL, SHOWN_CHOSEN, SHOWN_NONE
from neig_common.arrays import Bools, Floats, Ints
from neig_common.tables import factorize, map_distinct
from schedules.columns import OFFER_SEPARATOR

# The code for each word of the column `shown`.
SHOWN_CODES = {"": SHOWN_CHOSEN, "chosen": SHOWN_CHOSEN, "all": SHOWN_ALL, "none": SHOWN_NONE}


class Games:
    """The games of a whole table, and its columns as arrays in which an option is a position in its game.

    Parameters
    ----------
    table
        A row per trial, as in `Dataset.table`.
    roles
        The columns that have neig's meaning for their names. No other is read.
    design
        It gives the options of each set.

    Attributes
    ----------
    is_transfer
        Whether each trial is a transfer trial. Shape (trial,).
    of_trial
        The number of each trial's game, from 0 through the whole table. Shape (trial,).
    first_rows
        The position of each game's first row. Shape (game,).
    options
        The names of each game's options.
    sizes
        The number of options in each trial's game. Shape (trial,).
    width
        The length of the option axis of arrays.
    """

    def __init__(self, table: pd.DataFrame, roles: Collection[str], design: Design) -> None:
        self.table = table
        self.roles = roles
        self.is_transfer = transfer_rows(table, roles)
        self.of_trial = self._number_games()
        starts = np.flatnonzero(np.diff(self.of_trial, prepend=-1))
        _, first_starts = np.unique(self.of_trial[starts], return_index=True)
        self.firsts = starts[first_starts]
        self._positions: dict[str, Ints] = {}
        self.options = self._find_options(design)
        # Games with the same options are of one kind, so that most work is done once for each kind.
        kind_of = {options: kind for kind, options in enumerate(dict.fromkeys(self.options))}
        self._kinds = list(kind_of)
        kind_of_game = np.array([kind_of[options] for options in self.options], dtype=np.int64)
        self._kind_of_trial = kind_of_game[self.of_trial]
        self.sizes = np.array([len(options) for options in self._kinds], dtype=np.int64)[self._kind_of_trial]
        self.width = design.width if design.sizes else int(self.sizes.max())

    def positions(self, column: str) -> Ints:
        """The position of the option that a column names on each trial; MISSED if it names none of the game's."""
        if column not in self._positions:
            self._positions[column] = self._by_kind(
                column, lambda options, name: options.index(name) if name in options else MISSED
            )
        return self._positions[column].copy()

    def offered(self) -> Bools:
        """Whether each option could be chosen, with shape (trial, option).

        An empty offer stands for all of the game's options. An answered trial marked `forced` offers only its choice.
        """

        def mask(options: tuple[str, ...], offer: str) -> list[bool]:
            named = offer.split(OFFER_SEPARATOR) if offer else options
            padding = [False] * (self.width - len(options))
            return [option in named for option in options] + padding

        positions = np.arange(self.width)
        if "offered" in self.roles:
            offered: Bools = self._by_kind("offered", mask)
        else:
            offered = np.array([mask(options, "") for options in self._kinds]).take(
                self._kind_of_trial, axis=0
            )
        if "forced" in self.roles:
            choices = self.positions("choice")
            forced = self.table["forced"].to_numpy(bool) & (choices != MISSED)
            offered[forced] = positions == choices[forced, None]
        return offered

    def shown(self) -> Ints:
        """Whose rewards were seen on each trial: SHOWN_CHOSEN, which is the default, SHOWN_ALL or SHOWN_NONE."""
        if "shown" not in self.roles:
            return np.full(len(self.table), SHOWN_CHOSEN)
        return np.array(map_distinct(self.table["shown"], SHOWN_CODES.get, int))

    def by_option(self, prefix: str) -> Floats:
        """The columns PREFIX_OPTION, such as reward_circle, with shape (trial, option); NaN where there is none."""
        names = {
            option for options in self._kinds for option in options if f"{prefix}_{option}" in self.roles
        }
        return self.by_position({name: self.table[f"{prefix}_{name}"].to_numpy(float) for name in names})

    def by_position(self, columns: Mapping[str, Floats]) -> Floats:
        """Arrange a column for each option's name as one array of shape (trial, option); NaN where there is none."""
        values = np.full((len(self.table), self.width), np.nan)
        for kind, options in enumerate(self._kinds):
            rows = self._kind_of_trial == kind
            for position, option in enumerate(options):
                if option in columns:
                    values[rows, position] = columns[option][rows]
        return values

    def homes(self) -> Ints:
        """On transfer trials, the game in which each option was learned, with shape (trial, option).

        It is NO_HOME on other trials, and unless exactly one named set of that session has the option. If that set
        was played as several games, the home is the last to have begun.
        """
        firsts = self.firsts
        sessions = group_numbers(self.table, ["participant", "session"])[firsts].tolist()
        learned_in = defaultdict(list)
        sets = self.table["set"].iloc[firsts].tolist()
        for game, name in enumerate(sets):
            if name and len(self.options[game]) > 1:
                for option in self.options[game]:
                    learned_in[sessions[game], option].append(game)
        homes = np.full((len(firsts), self.width), NO_HOME)
        for game in np.flatnonzero(self.is_transfer[firsts]):
            for position, option in enumerate(self.options[game]):
                candidates = learned_in[sessions[game], option]
                if len({sets[home] for home in candidates}) == 1:
                    begun = [home for home in candidates if firsts[home] < firsts[game]]
                    homes[game, position] = begun[-1] if begun else candidates[0]
        return homes[self.of_trial]

    def _number_games(self) -> Ints:
        """Number each trial's game in the order of first trials, but each participant's transfer trials last."""
        columns = [column for column in ("participant", "session", "set", "game") if column in self.roles]
        if not self.is_transfer.any():
            return group_numbers(self.table, columns)
        offers = self.table["offered"].where(self.is_transfer, "") if "offered" in self.roles else ""
        keys = self.table[columns].assign(is_transfer=self.is_transfer, offer=offers)
        numbers = group_numbers(keys, list(keys))
        # One integer sorts by participant, then by whether the trial is a transfer, and then by game.
        stretches = 2 * group_numbers(keys, ["participant"]) + self.is_transfer
        ranks: Ints = np.unique(stretches * len(numbers) + numbers, return_inverse=True)[1]
        return ranks

    def _find_options(self, design: Design) -> list[tuple[str, ...]]:
        """Each game's options: those that its offers name, or all of its set's if any offer is empty."""
        firsts = self.firsts
        options_of_set = dict(design.sets)
        sets = self.table["set"].iloc[firsts].tolist() if "set" in self.roles else [""] * len(firsts)
        options = [options_of_set.get(name, design.options) for name in sets]
        if "offered" in self.roles:
            offers = pd.DataFrame(
                {"game": self.of_trial, "offer": self.table["offered"].array}
            ).drop_duplicates()
            named: list[set[str]] = [set() for _ in firsts]
            for game, offer in zip(offers["game"].tolist(), offers["offer"].tolist(), strict=True):
                named[game].update(offer.split(OFFER_SEPARATOR))
            for game, names in enumerate(named):
                if self.is_transfer[firsts[game]]:
                    options[game] = tuple(sorted(names - {""}))
                elif "" not in names:
                    options[game] = tuple(option for option in options[game] if option in names)
        return options

    def _by_kind(self, column: str, function: Callable[[tuple[str, ...], str], object]) -> Any:
        """An array of `function(options, cell)` for each trial, with one call for each distinct pair."""
        codes, texts = factorize(self.table[column])
        if len(self._kinds) == 1:
            return np.array([function(self._kinds[0], text) for text in texts])[codes]
        pair_of_trial, pairs = pd.factorize(self._kind_of_trial * len(texts) + codes)
        results = []
        for pair in pairs:
            kind, code = divmod(pair, len(texts))
            results.append(function(self._kinds[kind], texts[code]))
        return np.array(results)[pair_of_trial]


def transfer_rows(table: pd.DataFrame, roles: Collection[str]) -> Bools:
    """Whether each row is a transfer trial: in a table with sets, one that belongs to none and shows no reward."""
    if "set" not in roles or "shown" not in roles:
        return np.full(len(table), False)
    has_no_set = table["set"] == ""
    if has_no_set.all():
        return np.full(len(table), False)
    return np.array(has_no_set & (table["shown"] == "none"))


def group_numbers(table: pd.DataFrame, columns: list[str]) -> Ints:
    """Number each row by its combination of values in these columns, from 0 in the order of first rows."""
    numbers: Ints = np.zeros(len(table), np.int64)
    for column in columns:
        codes, distinct = factorize(table[column])
        if len(distinct) > 1:
            numbers = pd.factorize(numbers * len(distinct) + codes)[0] if numbers.any() else codes
    return numbers

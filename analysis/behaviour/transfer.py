"""How often each symbol is chosen on transfer trials, when it is on offer."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from analysis.behaviour.points import Points
from analysis.data.dataset import Dataset
from analysis.data.trials import MISSED, NO_HOME, Trials
from neig_common.arrays import Bools, Floats

# Each symbol is a curve of one point, named by this prefix and its label. The point's x is its mean reward.
TRANSFER = "transfer, "
_MAX_SYMBOLS = 24  # with more, there are no such curves

SymbolKey = tuple[str, str]  # a symbol's set, and its standing there or else its name


class Symbols:
    """The symbols of a study's transfer trials, matched across participants.

    People seldom see the same shape pay the same, so a symbol is known by its set and its *standing* there, such as
    "best" or "rank 2". Only where the trials give no standing is it known by its name.

    Parameters
    ----------
    dataset
        A study that has transfer trials.
    like
        The symbols of another data set. Any that is among them takes the label and the mean reward that it has there.
    """

    def __init__(self, dataset: Dataset, like: "Symbols | None" = None) -> None:
        numbers: dict[SymbolKey, int] = {}
        names = defaultdict(set)
        rewards = defaultdict(list)
        # By participant, each option's symbol number, with shape (trial, option). It is NO_HOME except at transfer.
        self._numbers_by_option = {
            participant: np.full(trials.offered.shape, NO_HOME)
            for participant, trials in dataset.trials.items()
        }
        for symbol in _symbols_offered(dataset):
            number = numbers.setdefault(symbol.key, len(numbers))
            self._numbers_by_option[symbol.participant][symbol.is_offered] = number
            names[symbol.key].add(symbol.name)
            rewards[symbol.key].append(symbol.rewards)
        self._labels: list[str] = []
        if len(numbers) <= _MAX_SYMBOLS:
            self._labels = [_label(key, names[key]) for key in numbers]
        self._mean_rewards: list[float] = [
            _mean_of_known(np.concatenate(rewards[key]), if_unknown=dataset.design.rewards.mid)
            for key in numbers
        ]
        self._numbers: dict[SymbolKey, int] = numbers
        if like and like._labels:
            for key in numbers.keys() & like._numbers.keys():
                self._labels[numbers[key]] = like._labels[like._numbers[key]]
                self._mean_rewards[numbers[key]] = like._mean_rewards[like._numbers[key]]

    def shares(self, participant: str, trials: Trials, choice_shares: Floats) -> list[Points]:
        """A one-point curve for each symbol: how often it was chosen, of the answered transfer trials that offered it.

        `choice_shares` is the share of plays in which each option was chosen, with shape (trial, option).
        """
        if not self._labels:
            return []
        numbers = self._numbers_by_option[participant]
        on_offer = (numbers != NO_HOME) & trials.offered & (trials.n_offered > 1)[:, None]
        answered = np.broadcast_to(choice_shares.sum(axis=1, keepdims=True), choice_shares.shape)
        n_chosen = np.bincount(numbers[on_offer], choice_shares[on_offer], len(self._labels)).astype(float)
        n_offers = np.bincount(numbers[on_offer], answered[on_offer], len(self._labels)).astype(float)
        return [
            Points(
                curve=TRANSFER + label,
                x=np.array([self._mean_rewards[number]]),
                y=n_chosen[[number]] / n_offers[number],
                n_trials=n_offers[[number]],
            )
            for number, label in enumerate(self._labels)
            if n_offers[number]
        ]


class _Symbol(NamedTuple):
    """One option of one participant's game, its *home*, which comes back on transfer trials."""

    participant: str
    name: str
    key: SymbolKey
    is_offered: Bools  # where it comes back, with shape (trial, option)
    rewards: Floats  # what it would have paid on each trial at home; NaN where unknown


def _symbols_offered(dataset: Dataset) -> Iterator[_Symbol]:
    """Yield every option that comes back on a transfer trial, with the standing that it had when last at home."""
    sets = dataset.table["set"].to_numpy()
    ranks = dataset.games.by_option("rank")
    best = dataset.games.positions("best")
    for participant, trials in dataset.trials.items():
        assert trials.homes is not None
        width = trials.homes.shape[1]
        names_by_game = np.array([(*options, *[""] * (width - len(options))) for options in trials.options])
        names = names_by_game[trials.games]  # (trial, option)
        for home in np.unique(trials.homes[trials.homes != NO_HOME]):
            at_home = np.flatnonzero(trials.games == home)
            last_row = dataset.rows[participant].start + at_home[-1]
            for option, name in enumerate(trials.options[home]):
                is_offered = (trials.homes == home) & (names == name)
                if is_offered.any():
                    standing = _standing(option, len(trials.options[home]), ranks[last_row], best[last_row])
                    key = (sets[last_row], standing or name)
                    yield _Symbol(participant, name, key, is_offered, trials.payoffs[at_home, option])


def _standing(option: int, n_options: int, ranks: Floats, best: int) -> str:
    """An option's standing on one trial, in words: from its rank, or in a pair from `best`; empty if unknown."""
    rank = ranks[option]
    if rank == 1:
        return "best"
    if rank == n_options:
        return "worst"
    if not np.isnan(rank):
        return f"rank {rank:g}"
    if best != MISSED and n_options == 2:
        return "best" if option == best else "worst"
    return ""


def _label(key: SymbolKey, names: set[str]) -> str:
    """A symbol's set, followed by its name if everyone saw the same one, and otherwise by its standing."""
    set_name, standing = key
    return f"{set_name}: {min(names) if len(names) == 1 else standing}"


def _mean_of_known(rewards: Floats, if_unknown: float) -> float:
    known = rewards[~np.isnan(rewards)]
    return float(known.mean()) if len(known) else if_unknown

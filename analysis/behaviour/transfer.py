"""How often each symbol is chosen on transfer trials, when it is on offer."""

from collections import defaultdict

import numpy as np

from analysis.behaviour.points import Points
from analysis.data.dataset import Dataset
from analysis.data.trials import MISSED, NO_HOME, Trials
from neig_common.arrays import Floats, Ints

TRANSFER = "transfer, "  # each symbol is a curve of one point, whose x is that symbol's mean reward
_MAX_SYMBOLS = 24

Key = tuple[str, str]  # a symbol's set, and its standing there or else its name


class Symbols:
    """The symbols of a study's transfer trials.

    People seldom see the same shape pay the same, so a symbol is known by its set and its standing there. Only where
    the trials give no standing is it known by its name.
    """

    def __init__(self, dataset: Dataset) -> None:
        numbers: dict[Key, int] = {}
        names = defaultdict(set)
        rewards = defaultdict(list)
        self._of_options: dict[
            str, Ints
        ] = {}  # by participant, with shape (trial, option); NO_HOME elsewhere
        ranks, best = dataset.games.by_option("rank"), dataset.games.positions("best")
        for participant, trials in dataset.trials.items():
            if trials.homes is None:
                continue
            rows = dataset.rows[participant]
            sets = dataset.table["set"].to_numpy()[rows]
            offered_names = np.array(
                [(*own, *[""] * (trials.homes.shape[1] - len(own))) for own in trials.options]
            )
            symbols = np.full(trials.homes.shape, NO_HOME)
            for home in np.unique(trials.homes[trials.homes != NO_HOME]):
                at_home = np.flatnonzero(trials.games == home)
                last = at_home[-1]
                for k, name in enumerate(trials.options[home]):
                    if (is_it := (trials.homes == home) & (offered_names[trials.games] == name)).any():
                        standing = _standing(
                            k, len(trials.options[home]), ranks[rows][last], best[rows][last]
                        )
                        key = (sets[last], standing or name)
                        symbols[is_it] = numbers.setdefault(key, len(numbers))
                        names[key].add(name)
                        rewards[key].append(trials.payoffs[at_home, k])
            self._of_options[participant] = symbols
        is_readable = len(numbers) <= _MAX_SYMBOLS
        self._labels = [_label(key, names[key]) for key in numbers if is_readable]
        self._mean_rewards = [
            _mean(np.concatenate(rewards[key]), dataset.design.rewards.mid) for key in numbers
        ]

    def shares(self, participant: str, trials: Trials, chosen: Floats) -> list[Points]:
        """`chosen` is how often each option was, on each trial, with shape (trial, option)."""
        if not self._labels:
            return []
        symbols = self._of_options[participant]
        on_offer = (symbols != NO_HOME) & trials.offered & (trials.n_offered > 1)[:, None]
        answered = np.broadcast_to(chosen.sum(axis=1, keepdims=True), chosen.shape)
        wins, offers = (
            np.bincount(symbols[on_offer], own[on_offer], len(self._labels)).astype(float)
            for own in (chosen, answered)
        )
        return [
            Points(TRANSFER + label, np.array([self._mean_rewards[j]]), wins[[j]] / offers[j], offers[[j]])
            for j, label in enumerate(self._labels)
            if offers[j]
        ]


def _standing(option: int, n_options: int, ranks: Floats, best: int) -> str:
    if not np.isnan(ranks[option]):
        return (
            "best"
            if ranks[option] == 1
            else "worst"
            if ranks[option] == n_options
            else f"rank {ranks[option]:g}"
        )
    if best != MISSED and n_options == 2:
        return "best" if option == best else "worst"
    return ""


def _label(key: Key, names: set[str]) -> str:
    return f"{key[0]}: {min(names) if len(names) == 1 else key[1]}"


def _mean(rewards: Floats, if_unknown: float) -> float:
    known = rewards[~np.isnan(rewards)]
    return float(known.mean()) if len(known) else if_unknown

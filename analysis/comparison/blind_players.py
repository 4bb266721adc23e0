"""The BIC of players who ignore the rewards, each fitted to one participant by maximum likelihood.

Each such player sorts the options of every trial into classes, and chooses among those on offer in proportion to a
weight for each class. `habits` has a population of similar players, for the evidence.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from analysis.comparison.habits import game_kinds
from analysis.data.trials import MISSED, Trials
from neig_common.arrays import Bools, Floats, Ints

_SCALING_STEPS = 100
_MIN_EXPOSURE = 1e-300  # a class that is never on offer would otherwise give 0/0


class _Player(NamedTuple):
    classes: Ints  # (trial, option), from −1
    n_params: int


def blind_bics(trials: Trials) -> list[float]:
    """Return one participant's BIC under each of four players who ignore the rewards.

    In order, they guess; like some options; repeat or alternate; and have likings that depend on the last choice.
    """
    scored = trials.scored
    _, width = trials.offered.shape
    positions = np.arange(width)
    last_choices = trials.last_choices[scored, None]
    # An option has one number in all the games that have the same options.
    option_numbers = game_kinds(trials)[scored, None] * width + positions
    n_likings = [len(options) - 1 for options in dict.fromkeys(trials.options)]  # for each kind of game

    # A player who goes by the last choice has none at first, and then puts every option in the class −1.
    is_first = last_choices == MISSED
    players = [
        _Player(np.zeros_like(option_numbers), n_params=0),
        _Player(option_numbers, n_params=sum(n_likings)),
        _Player(np.where(is_first, -1, positions == last_choices), n_params=1),
        _Player(
            np.where(is_first, -1, option_numbers * width + last_choices),
            n_params=sum(n * (n + 1) for n in n_likings),
        ),
    ]
    bics = []
    for player in players:
        log_likelihood = _max_log_likelihood(
            player.classes + 1, trials.offered[scored], trials.choices[scored]
        )
        bics.append(-2 * log_likelihood + player.n_params * np.log(trials.n_scored))
    return bics


def _max_log_likelihood(classes: Ints, offered: Bools, choices: Ints) -> float:
    """Return the log-likelihood of the choices at the best weight for each class.

    `classes`, which count from 0, and `offered` have shape (trial, option). The weights are found by iterative scaling:
    Hunter (2004), MM algorithms for generalized Bradley-Terry models, Annals of Statistics.
    """
    # Trials that offer the same classes and choose the same class are counted once.
    chosen_classes = classes[np.arange(len(choices)), choices]
    rows = pd.DataFrame(np.column_stack([np.where(offered, classes, -1), chosen_classes]))
    distinct = rows.value_counts()
    counts = distinct.to_numpy(float)
    table = np.array(distinct.index.tolist()) + 1  # class 0 is then "not on offer", whose weight stays 0
    on_offer = table[:, :-1]
    chosen = table[:, -1]

    n_classes = table.max() + 1
    wins = np.bincount(chosen, counts, n_classes)
    weights: Floats = (wins > 0).astype(float)
    for _ in range(_SCALING_STEPS):
        # A class's exposure is the number of wins expected of it, over its weight.
        exposure_of_row = counts / weights[on_offer].sum(axis=1)
        exposures = np.bincount(on_offer.ravel(), np.repeat(exposure_of_row, on_offer.shape[1]), n_classes)
        weights = wins / np.maximum(exposures, _MIN_EXPOSURE)
    probabilities = weights[chosen] / weights[on_offer].sum(axis=1)
    return float(xlogy(counts, probabilities).sum())

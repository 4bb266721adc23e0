"""Is there any sign of learning? The best model has to beat every player who ignores the rewards."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import xlogy

from analysis.comparison.verdict import STRONG_BIC, judge
from analysis.history import MISSED, History

RANDOM = "random"


@dataclass(frozen=True)
class Learning:
    in_the_group: bool
    n_learners: int  # participants whose own evidence is strong


def assess_learning(
    fits: pd.DataFrame, winner: str, histories: Mapping[str, History], n_options: int
) -> Learning:
    bic = fits.pivot(index="participant", columns="model", values="bic")
    blind = np.array([_blind_bics(histories[participant], n_options) for participant in bic.index])
    if RANDOM in bic:
        blind = np.column_stack([blind, bic[RANDOM]])
    in_the_group = all(judge(np.column_stack([own, bic[winner]])).beaten == [0] for own in blind.T)
    return Learning(in_the_group, int((blind.min(axis=1) - bic.min(axis=1) > STRONG_BIC).sum()))


def _blind_bics(history: History, n_options: int) -> list[float]:
    """Four habits with closed-form fits: none, a liking for some option, repeating, and both at once."""
    answered = history.choices != MISSED
    choices, last, k = history.choices[answered], history.last_choices()[answered], n_options
    follows = np.zeros((k + 1, k))  # by the last choice; the final row is for a session's first
    np.add.at(follows, (last, choices), 1)
    stays, moves, guess = np.trace(follows[:k]), follows[:k].sum() - np.trace(follows[:k]), -np.log(k)
    fitted = [
        (len(choices) * guess, 0),
        (_multinomial(follows.sum(axis=0)), k - 1),
        (_multinomial(np.array([stays, moves])) - moves * np.log(k - 1) + follows[k].sum() * guess, 1),
        (sum(map(_multinomial, follows[:k])) + follows[k].sum() * guess, k * (k - 1)),
    ]
    return [-2 * height + n_params * np.log(len(choices)) for height, n_params in fitted]


def _multinomial(counts: np.ndarray) -> float:
    return float(xlogy(counts, counts / max(counts.sum(), 1)).sum())

"""Decide which model wins, and from which rivals the data cannot separate it.

A *gap* is the winner's log evidence less a rival's, in nats.
"""

from dataclasses import dataclass

import numpy as np

from analysis.comparison.statistics import ALPHA, holm_over_pairs, paired_t_test
from analysis.fitting.cohort import MIN_GROUP
from neig_common.arrays import Bools, Floats

STRONG = 3.0  # the gap that counts as strong evidence, in nats: a Bayes factor of about 20
BIC_PER_NAT = 2  # since −BIC/2 approximates the log evidence
_MARGIN_IN_ERRORS = 2.0  # the Monte Carlo standard errors by which a gap must exceed STRONG


@dataclass(frozen=True)
class Verdict:
    """The winner, and what became of each rival. Models are given by position, and listed best first.

    Attributes
    ----------
    winner
        The model with the highest summed evidence.
    p_values
        For each model, the corrected p of its gap. It is NaN for the winner, and for all in too small a group.
    beaten
        The rivals that the winner beats.
    adds_nothing
        The rivals that are not beaten, but contain the winner and fit no better.
    not_separated
        The other rivals that are not beaten.
    """

    winner: int
    p_values: Floats
    beaten: list[int]
    adds_nothing: list[int]
    not_separated: list[int]


def judge(log_evidence: Floats, errors: Floats | None = None, contains: Bools | None = None) -> Verdict:
    """Return the model with the most evidence, and which rivals it beats.

    A rival is beaten if the summed evidence is strongly against it and, in a group, a paired t-test agrees.
    With too few participants for that, each one's own evidence must be strongly against it.

    Parameters
    ----------
    log_evidence
        In nats, with shape (participant, model).
    errors
        Its Monte Carlo errors, with the same shape. By default it has none.
    contains
        Shape (model, model): whether the row's model contains the column's. By default none does.
    """
    totals = log_evidence.sum(axis=0)
    winner = int(totals.argmax())
    gaps = log_evidence[:, [winner]] - log_evidence
    sum_errors = 0.0 if errors is None else gap_errors(errors)[winner]
    is_beaten, p_values = judge_gaps(gaps, sum_errors)
    contains_winner = np.full(len(totals), False) if contains is None else contains[:, winner]

    best_first = np.argsort(-totals, kind="stable").tolist()
    rivals = [k for k in best_first if k != winner]
    return Verdict(
        winner=winner,
        p_values=p_values,
        beaten=[k for k in rivals if is_beaten[k]],
        adds_nothing=[k for k in rivals if not is_beaten[k] and contains_winner[k]],
        not_separated=[k for k in rivals if not is_beaten[k] and not contains_winner[k]],
    )


def judge_gaps(gaps: Floats, errors: Floats | float) -> tuple[Bools, Floats]:
    """Return whether each model is beaten, by the rule of `judge`, and its corrected p-value.

    `gaps` has shape (participant, model), and `errors` has the Monte Carlo error of each model's summed gap.
    """
    n_participants, n_models = gaps.shape
    if n_participants < MIN_GROUP:
        is_beaten = np.asarray((gaps > STRONG).all(axis=0))
        return is_beaten, np.full(n_models, np.nan)
    p_values = holm_over_pairs(paired_t_test(gaps).p)
    return (p_values < ALPHA) & is_strong(gaps, errors), p_values


def is_strong(gaps: Floats, errors: Floats | float) -> Bools:
    """Return whether each model's summed gap is strong evidence against it, beyond that sum's Monte Carlo error.

    `gaps` has shape (participant, model), and `errors` has the error of each model's sum.
    """
    return np.asarray(gaps.sum(axis=0) > STRONG + _MARGIN_IN_ERRORS * errors)


def gap_errors(errors: Floats) -> Floats:
    """Return the Monte Carlo error of the summed gap between each two models, with shape (model, model).

    `errors` are those of the evidence, with shape (participant, model). They are taken to be independent.
    """
    variances = (errors**2).sum(axis=0)
    pair_errors: Floats = np.sqrt(variances[:, None] + variances)
    return pair_errors


def idle_supersets(log_evidence: Floats, errors: Floats, contains: Bools) -> Bools:
    """Return, for each model, whether it contains another over which its gain falls short of strong evidence.

    Held-out evidence charges almost nothing for an idle parameter, so such a model would split the other's votes.
    The arguments are those of `judge`.
    """
    totals = log_evidence.sum(axis=0)
    gains = totals[:, None] - totals  # of the row's model over the column's
    margins = STRONG + _MARGIN_IN_ERRORS * gap_errors(errors)
    is_idle: Bools = (contains & (gains <= margins)).any(axis=1)
    return is_idle

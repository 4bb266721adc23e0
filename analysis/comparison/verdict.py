"""Which model wins, and from which rivals the data cannot separate it."""

from dataclasses import dataclass

import numpy as np

from analysis.comparison.statistics import ALPHA, holm_over_pairs, paired_t_test
from analysis.fitting.cohort import MIN_GROUP
from neig_common.arrays import Bools, Floats

STRONG = 3.0  # nats, or twice as many points of BIC: a Bayes factor of about 20
_ERRORS = 2.0  # Monte Carlo standard errors that a gap must exceed as well


@dataclass(frozen=True)
class Verdict:
    winner: int  # the highest summed evidence
    p_values: Floats  # against each rival, corrected; NaN for the winner and for too small a group
    beaten: list[int]
    adds_nothing: list[int]  # not beaten, but it contains the winner and fits no better
    not_separated: list[int]


def judge(log_evidence: Floats, errors: Floats | None = None, contains: Bools | None = None) -> Verdict:
    """`log_evidence` and its `errors` have shape (participant, model); contains[a, b] says that a contains b.

    A rival is beaten if the summed evidence is strongly against it and, in a group, a paired t-test agrees.
    With too few participants for that, each one's own evidence must be strongly against it.
    """
    totals = log_evidence.sum(axis=0)
    winner = int(totals.argmax())
    gaps = log_evidence[:, [winner]] - log_evidence
    is_beaten, p_values = judge_gaps(gaps, 0.0 if errors is None else gap_errors(errors)[winner])
    is_superset = np.full(len(totals), False) if contains is None else contains[:, winner]
    others = [k for k in np.argsort(-totals, kind="stable").tolist() if k != winner]
    kinds = (is_beaten, ~is_beaten & is_superset, ~is_beaten & ~is_superset)
    return Verdict(winner, p_values, *([k for k in others if kind[k]] for kind in kinds))


def judge_gaps(gaps: Floats, errors: Floats | float) -> tuple[Bools, Floats]:
    """Whether each model is beaten, and its corrected p, from how far it trails: shape (participant, model)."""
    if len(gaps) < MIN_GROUP:
        return np.asarray((gaps > STRONG).all(axis=0)), np.full(gaps.shape[1], np.nan)
    p_values = holm_over_pairs(paired_t_test(gaps).p)
    return (p_values < ALPHA) & is_strong(gaps, errors), p_values


def is_strong(gaps: Floats, errors: Floats | float) -> Bools:
    """Whether each model's summed gap is strong evidence against it, beyond the sum's Monte Carlo error."""
    return np.asarray(gaps.sum(axis=0) > STRONG + _ERRORS * errors)


def gap_errors(errors: Floats) -> Floats:
    """The Monte Carlo error of the gap between each two models' sums, from errors of shape (participant, model)."""
    variances = (errors**2).sum(axis=0)
    between: Floats = np.sqrt(variances[:, None] + variances)
    return between


def idle_supersets(log_evidence: Floats, errors: Floats, contains: Bools) -> Bools:
    """For each model, whether it contains another and gains no more on it than chance might give.

    Held-out evidence charges almost nothing for an idle parameter, so such a model would split the other's votes.
    """
    totals = log_evidence.sum(axis=0)
    margins = STRONG + _ERRORS * gap_errors(errors)
    is_idle: Bools = (contains & (totals[:, None] - totals <= margins)).any(axis=1)
    return is_idle

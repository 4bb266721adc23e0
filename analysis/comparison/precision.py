"""Estimate each model's evidence only as precisely as the conclusion needs.

The evidence is a Monte Carlo estimate, made at one of a few levels of precision. Every model starts at the roughest,
level 0, and moves up for as long as its error could change the verdict. docs/fitting.md describes the levels.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.comparison.verdict import gap_errors, is_strong, judge_gaps
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP, Fitter
from analysis.fitting.population.evidence.levels import LEVELS, ModelEvidence, estimate_evidence
from analysis.models.candidate import Candidate, nesting_matrix
from neig_common.arrays import Bools, Floats, Ints

_ROUGH_LEVEL = 0
_STANDARD_LEVEL = 1
_FINEST_LEVEL = len(LEVELS) - 1

_PLAUSIBLE_SHIFT = 2.0  # the standard errors by which a gap might move, if it were estimated more precisely
_FINEST_ERROR_RATIO = 2  # the finest level has four times the runs of the one before, and so half the error
_POORER_MODE_LOSS = 1.0  # the nats a person that a rough run may lose unseen, by settling in a poorer mode


def estimate_evidence_as_needed(
    candidates: Sequence[Candidate], cohort: Mapping[str, Trials], fits: pd.DataFrame, fitter: Fitter
) -> dict[str, ModelEvidence]:
    """Return each model's evidence, by name, refined until no model's is too coarse for the comparison.

    The result is empty if the cohort is too small for a population.

    Parameters
    ----------
    candidates
        The models to compare.
    cohort
        Each participant's trials, by name.
    fits
        The table of those models' fits to those participants, from which the estimation starts.
    fitter
        Provides the workers, the seed and the store of finished runs.
    """
    if len(cohort) < MIN_GROUP:
        return {}
    contains = nesting_matrix(candidates)
    evidence: dict[str, ModelEvidence] = {}
    next_levels = dict.fromkeys(candidates, _ROUGH_LEVEL)
    while next_levels:
        evidence |= estimate_evidence(next_levels, cohort, fits, fitter)
        levels = np.array([estimate.level for estimate in evidence.values()])
        log_evidence = np.column_stack([estimate.log_evidence for estimate in evidence.values()])
        errors = np.column_stack([estimate.error for estimate in evidence.values()])
        coarse = np.flatnonzero(too_coarse(log_evidence, errors, levels, contains))
        # Only the roughest are refined, since that may settle the doubts about the others too.
        roughest = [k for k in coarse if levels[k] == levels[coarse].min()]
        next_levels = {candidates[k]: int(levels[k]) + 1 for k in roughest}
    return evidence


def too_coarse(log_evidence: Floats, errors: Floats, levels: Ints, contains: Bools) -> Bools:
    """Return, for each model, whether its evidence needs a finer level.

    The rough level serves only a model that trails, and does not contain the winner, and whose verdict would stand
    if it had settled in a poorer mode. The finest is for a rival whose verdict would change if its gap moved by two
    standard errors, and then for the winner too. A model whose evidence has no error never needs more.

    Parameters
    ----------
    log_evidence, errors
        The evidence and its Monte Carlo error, in nats, with shape (participant, model).
    levels
        The level at which each model's evidence was estimated.
    contains
        Shape (model, model): whether the row's model contains the column's.
    """
    winner = log_evidence.sum(axis=0).argmax()
    contains_winner = contains[:, winner]
    gaps = log_evidence[:, [winner]] - log_evidence
    sum_errors = gap_errors(errors)[winner]
    shifts = _PLAUSIBLE_SHIFT * sum_errors / len(gaps)  # shared evenly among the participants
    shifts[winner] = 0

    beaten_if_smaller, _ = judge_gaps(gaps - shifts, sum_errors)
    beaten_if_larger, _ = judge_gaps(gaps + shifts, sum_errors / _FINEST_ERROR_RATIO)
    # Beaten or not, a model that contains the winner adds nothing to it.
    could_change = beaten_if_larger & ~beaten_if_smaller & ~contains_winner
    could_change[winner] = could_change.any()

    mode_losses = np.where(shifts > 0, _POORER_MODE_LOSS, 0.0)
    smallest_gaps = gaps - shifts - mode_losses
    beaten_in_any_mode, _ = judge_gaps(smallest_gaps, sum_errors)
    is_settled = is_strong(smallest_gaps, sum_errors) & (beaten_in_any_mode == beaten_if_larger)

    needed_levels = np.where(is_settled & ~contains_winner, _ROUGH_LEVEL, _STANDARD_LEVEL)
    needed_levels[could_change] = _FINEST_LEVEL
    is_coarse: Bools = (levels < needed_levels) & errors.any(axis=0)
    return is_coarse

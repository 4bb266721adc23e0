"""Spend the evidence's precision where it could change a conclusion."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.comparison.verdict import gap_errors, is_strong, judge_gaps
from analysis.data.trials import Trials
from analysis.fitting.cohort import MIN_GROUP, Fitter
from analysis.fitting.population.evidence.levels import LEVELS, Weighed, weigh
from analysis.models.candidate import Candidate, nesting
from neig_common.arrays import Bools, Floats, Ints

_DOUBT = 2.0  # standard errors by which a gap might move
_POORER_MODE = 1.0  # nats a person that a rough run may lose unseen, by settling in one


def weigh_as_needed(
    candidates: Sequence[Candidate], cohort: Mapping[str, Trials], fits: pd.DataFrame, fitter: Fitter
) -> dict[str, Weighed]:
    """Each model's evidence, by name, refined until `too_coarse` has no doubts. Empty for too small a cohort."""
    if len(cohort) < MIN_GROUP:
        return {}
    contains = nesting(candidates)
    weighed: dict[str, Weighed] = {}
    wanted = dict.fromkeys(candidates, 0)
    while wanted:
        weighed |= weigh(wanted, cohort, fits, fitter)
        levels = np.array([found.level for found in weighed.values()])
        log_evidence = np.column_stack([found.log_evidence for found in weighed.values()])
        errors = np.column_stack([found.error for found in weighed.values()])
        doubtful = np.flatnonzero(too_coarse(log_evidence, errors, levels, contains))
        # The roughest first, since the doubts about the others may go with theirs.
        wanted = {candidates[k]: int(levels[k]) + 1 for k in doubtful if levels[k] == levels[doubtful].min()}
    return weighed


def too_coarse(log_evidence: Floats, errors: Floats, levels: Ints, contains: Bools) -> Bools:
    """For each model, whether a finer level is called for. The first arguments are those of `judge`.

    The rough level serves only a model that trails, and does not contain the winner, and whose verdict would stand
    if it had settled in a poorer mode. The finest is for a rival whose verdict would change if its gap moved by two
    standard errors, and then for the winner too.
    """
    winner = log_evidence.sum(axis=0).argmax()
    gaps = log_evidence[:, [winner]] - log_evidence
    between = gap_errors(errors)[winner]
    shifts = _DOUBT * between / len(gaps)
    shifts[winner] = 0
    beaten_at_least, _ = judge_gaps(gaps - shifts, between)
    beaten_at_most, _ = judge_gaps(gaps + shifts, between / 2)  # as the finest level would leave it
    # Beaten or not, a model that contains the winner adds nothing to it.
    could_change = beaten_at_most & ~beaten_at_least & ~contains[:, winner]
    could_change[winner] = could_change.any()
    least_gaps = gaps - shifts - _POORER_MODE * (shifts > 0)
    beaten_in_any_mode, _ = judge_gaps(least_gaps, between)
    is_settled = is_strong(least_gaps, between) & (beaten_in_any_mode == beaten_at_most)
    needs = np.where(could_change, len(LEVELS) - 1, ~is_settled | contains[:, winner])
    is_coarse: Bools = (levels < needs) & errors.any(axis=0)
    return is_coarse

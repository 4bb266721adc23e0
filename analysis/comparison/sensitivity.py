"""Show how far the ranking depends on two values that the thesis leaves open: `prior_weight` and `spread`.

Both belong to the hidden-state learners, which fix them at 10 and at 0. docs/models.md gives the reasons.
"""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.cohort import Fitter
from analysis.models.candidate import Candidate

_OTHER_RULINGS = (("prior_weight", 1.0), ("prior_weight", 100.0), ("spread", 1.0))  # the ends of their ranges
_AS_FITTED = "as fitted"


def ruling_sensitivity(
    cohort: Mapping[str, Trials], candidates: Sequence[Candidate], fits: pd.DataFrame, fitter: Fitter
) -> pd.DataFrame:
    """Refit the models that have these parameters at other values, and return how the ranking by BIC moves.

    Parameters
    ----------
    cohort
        Each participant's trials, by name.
    candidates
        The models that were compared.
    fits
        The table of their fits to this cohort.
    fitter
        Runs the new fits.

    Returns
    -------
    table
        A row per model, with its mean BIC above the best model's: in the column "as fitted", and in one for each
        other ruling, such as "spread = 1". It is empty if no model has either parameter.
    """
    mean_bics = {_AS_FITTED: fits.groupby("model")["bic"].mean()}
    for name, value in _OTHER_RULINGS:
        affected = [candidate for candidate in candidates if name in candidate.learner.space.names]
        if not affected:
            continue
        label = f"{name} = {value:g}"
        changed = [candidate.with_overrides({name: value}) for candidate in affected]
        refits = fitter.fit(cohort, changed, f"Refitting with {label}").table
        # The models that the ruling does not affect keep their BIC.
        mean_bics[label] = refits.groupby("model")["bic"].mean().combine_first(mean_bics[_AS_FITTED])
    if len(mean_bics) == 1:
        return pd.DataFrame()
    table = pd.DataFrame(mean_bics).sort_values(_AS_FITTED)
    return (table - table.min()).reset_index()

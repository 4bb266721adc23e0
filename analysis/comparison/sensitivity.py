"""How far the ranking depends on two values that the thesis leaves open: prior_weight and spread."""

from collections.abc import Mapping, Sequence

import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.cohort import Fitter
from analysis.models.candidate import Candidate

_RULINGS = (("prior_weight", 1.0), ("prior_weight", 100.0), ("spread", 1.0))


def ruling_sensitivity(
    cohort: Mapping[str, Trials], candidates: Sequence[Candidate], fits: pd.DataFrame, fitter: Fitter
) -> pd.DataFrame:
    """Each model's mean BIC above the best, as fitted and under each other ruling. Empty if none applies."""
    bic = {"as fitted": fits.groupby("model")["bic"].mean()}
    for name, value in _RULINGS:
        if changed := [c.with_overrides({name: value}) for c in candidates if name in c.learner.space.names]:
            label = f"{name} = {value:g}"
            refits = fitter.fit(cohort, changed, f"Refitting with {label}").table
            bic[label] = refits.groupby("model")["bic"].mean().combine_first(bic["as fitted"])
    table = pd.DataFrame(bic).sort_values("as fitted")
    return (table - table.min()).reset_index() if len(bic) > 1 else pd.DataFrame()

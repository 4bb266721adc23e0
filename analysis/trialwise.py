"""A model's variables on every trial, ready to be fMRI or EEG regressors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.dataset import CARRIED_COLUMNS, Dataset
from analysis.fitting.estimates import Estimate
from analysis.history import MISSED


def trialwise_table(dataset: Dataset, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Values and probabilities are from before the choice; a model's own outputs come with the reward."""
    parts = []
    for participant, candidate, vector in estimates:
        rows, history = dataset.by_participant[participant], dataset.histories[participant]
        trace = candidate.learner.trace(vector, history)
        columns = {}
        for name, by_option in (("value", trace.values), ("probability", trace.probabilities)):
            chosen = by_option[np.arange(len(history)), history.choices]
            columns[f"{name}_chosen"] = np.where(history.choices == MISSED, np.nan, chosen)
            columns |= {
                f"{name}_{option}": by_option[:, k] for k, option in enumerate(dataset.design.options)
            }
        columns |= dict(zip(candidate.learner.model.outputs, trace.outputs.T, strict=True))
        part = rows[[name for name in CARRIED_COLUMNS if name in rows]].assign(**columns)
        part.insert(1, "model", candidate.name)
        parts.append(part)
    return pd.concat(parts, ignore_index=True)

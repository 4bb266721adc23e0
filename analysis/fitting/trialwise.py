"""A model's variables on every trial, ready to be fMRI or EEG regressors."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.fitting.estimates import Estimate
from neig_common.arrays import Floats

# Of the columns with a role, those that a regressor needs. The group and the user's own columns are copied too.
_COPIED_ROLES = (
    "participant", "session", "block", "trial", "onset", "press", "reward_on", "trigger", "rt", "choice", "reward",
    "earned", "condition", "game", "set", "cue", "offered", "forced", "shown", "confidence", "rating_on",
)  # fmt: skip


def trialwise_table(dataset: Dataset, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Return a row for each trial of each estimate's participant, with the model's variables on that trial.

    Values and choice probabilities are from before the choice. A model's own outputs, such as a prediction error,
    come with the reward. A user's column that has the name of a variable gets the suffix `_original`.
    """
    role_columns = [name for name in _COPIED_ROLES if name in dataset.roles]
    user_columns = dataset.carried_columns
    tables = []
    for estimate in estimates:
        rows = dataset.of(estimate.participant)
        variables = _model_variables(dataset, estimate)
        renames = {name: f"{name}_original" for name in ("model", *variables)}
        parts = [
            rows[role_columns].drop(columns=list(variables), errors="ignore"),
            pd.DataFrame(variables, index=rows.index),
            rows[user_columns].rename(columns=renames),
        ]
        table = pd.concat(parts, axis=1)
        table.insert(1, "model", estimate.candidate.name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _model_variables(dataset: Dataset, estimate: Estimate) -> dict[str, Floats]:
    """Return each variable by its column's name, with shape (trial,). An option that is not offered has NaN."""
    learner = estimate.candidate.learner
    trials = dataset.trials[estimate.participant]
    trace = learner.trace(estimate.vector, trials)
    rows = np.arange(len(trials))
    variables = {}
    for name, by_option in (("value", trace.values), ("probability", trace.probabilities)):
        variables[f"{name}_chosen"] = np.where(trials.answered, by_option[rows, trials.choices], np.nan)
        for option in dataset.design.options:
            positions = trials.positions_of(option)
            variables[f"{name}_{option}"] = np.where(positions >= 0, by_option[rows, positions], np.nan)
    return variables | dict(zip(learner.model.outputs, trace.outputs.T, strict=True))

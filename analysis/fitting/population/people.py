"""A table of each person's posterior medians and intervals, which serves wherever a table of fits does."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats

QUANTILES = (0.5, 0.025, 0.975)  # the median, and the ends of the central 95% interval


def people_table(candidate: Candidate, cohort: Mapping[str, Trials], quantiles: Floats) -> pd.DataFrame:
    """Return a row per person, with each parameter's median and each free one's `…_low` and `…_high`.

    `quantiles` are at `QUANTILES` on the probit scale, with shape (person, quantile, parameter). The table is in the
    parameters' own units, with NaN for a level that a person lacks.
    """
    space = candidate.learner.space
    rows = []
    for (name, trials), vectors in zip(cohort.items(), space.from_probit(quantiles), strict=True):
        lacking = dict.fromkeys(space.unreached_parameters(trials), np.nan)
        median, low, high = (space.named(vector) | lacking for vector in vectors)
        row: dict[str, object] = {"participant": name, "model": candidate.name}
        if candidate.learner.name != candidate.name:
            row["variant_of"] = candidate.learner.name
        row |= median
        for parameter in space.free_names:
            row[f"{parameter}_low"] = low[parameter]
            row[f"{parameter}_high"] = high[parameter]
        rows.append(row)
    return pd.DataFrame(rows).assign(**candidate.setting_columns)

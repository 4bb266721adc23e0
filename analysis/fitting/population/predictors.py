"""What is known of each person and may move their parameters: their group, and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.labels import natural_key
from analysis.fitting.cohort import MIN_GROUP
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import as_table, column_name

MAX_GROUPS = 12
EVERYONE = "all"
_COLLINEAR = 0.999  # the share of a covariate's variance that the other predictors explain


@dataclass(frozen=True)
class Predictors:
    """`matrix` has a row per person: a column for each group, and then for each covariate, centred."""

    matrix: Floats
    groups: list[str]
    covariates: list[str] = field(default_factory=list)  # as effects, such as "age, per SD of 12.3"

    @classmethod
    def none(cls, n_people: int) -> Self:
        return cls(np.ones((n_people, 1)), [EVERYONE])

    @classmethod
    def of(cls, dataset: Dataset, covariates: Sequence[str]) -> Self:
        people = dataset.participants
        if len(people) < MIN_GROUP:
            raise NeigError(f"A hierarchical fit needs at least {MIN_GROUP} participants, not {len(people)}.")
        labels = list(dataset.groups.values()) or [EVERYONE] * len(people)
        if "" in labels:
            raise NeigError(
                f"Participant '{people[labels.index('')]}' has no group. Give one to all, or to none."
            )
        if len(groups := sorted(set(labels), key=str.casefold)) > MAX_GROUPS:
            raise NeigError(f"There are {len(groups)} groups; the limit is {MAX_GROUPS}.")
        matrix = np.array([[label == group for group in groups] for label in labels], dtype=float)
        names = list[str]()
        for covariate in dict.fromkeys(covariates):
            for name, values in covariate_columns(dataset, covariate).items():
                residual = values - matrix @ np.linalg.lstsq(matrix, values)[0]
                if residual.var() <= (1 - _COLLINEAR) * values.var():
                    raise NeigError(
                        f"{argument('covariates')}: '{covariate}' only repeats the groups or the other covariates, "
                        "so its effect cannot be told from theirs. Leave it out."
                    )
                matrix = np.column_stack([matrix, values])
                names = [*names, name]
        return cls(matrix, groups, names)


def covariate_values(dataset: Dataset, covariate: str) -> pd.Series:
    """Each participant's, as numbers or as lower-case text."""
    table = as_table(dataset.table, "the trials")
    column = column_name(covariate)
    if column not in table:
        raise NeigError(
            f"{argument('covariates')}: there is no column '{covariate}' in the trials or in {argument('people')}. "
            f"{suggest(column, table.cells.columns)}"
        )
    cells = table.typed(column)
    cells = (
        cells
        if pd.api.types.is_numeric_dtype(cells)
        else dataset.labels(column).str.lower().replace("", None).set_axis(cells.index)
    )
    by_person = cells.groupby(table.cells["participant"], sort=False)
    if (counts := by_person.nunique()).max() > 1:
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' changes within participant '{counts.idxmax()}'. "
            f"A covariate has one value a person; for a condition, use {argument('vary')}."
        )
    if len(lacking := counts.index[counts == 0]):
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' is missing for {abridged(lacking, 8)}. "
            f"Fill it in, or leave them out with {argument('exclude')}."
        )
    if (values := by_person.first()).nunique() == 1:
        raise NeigError(f"{argument('covariates')}: '{covariate}' is the same for everyone.")
    return values.rename(covariate)


def covariate_columns(dataset: Dataset, covariate: str) -> dict[str, Floats]:
    """A number is standardised. Text gives a column for each level but the first."""
    values = covariate_values(dataset, covariate)
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float)
        return {
            f"{covariate}, per SD of {numbers.std(ddof=1):.3g}": (numbers - numbers.mean())
            / numbers.std(ddof=1)
        }
    first, *others = sorted(values.unique(), key=natural_key)
    if len(others) >= MAX_GROUPS or len(others) >= len(values) / 2:
        word = next((value for value in values if not value.replace(".", "").isdecimal()), first)
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' has {len(others) + 1} values, and '{word}' is no "
            "number. Correct it."
        )
    return {
        f"{covariate}: {level} − {first}": ((values == level) - (values == level).mean()).to_numpy()
        for level in others
    }

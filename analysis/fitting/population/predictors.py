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

MAX_GROUPS = 12  # also the most levels of a covariate that is text
EVERYONE = "all"  # the name of the one group, where the data have none
_COLLINEAR = 0.999  # a covariate is refused if the other predictors explain this share of its variance


@dataclass(frozen=True)
class Predictors:
    """The design matrix of the population's means.

    Attributes
    ----------
    matrix
        Shape (person, predictor): a column of 0 and 1 for each group, and then the covariates' columns, centred.
    groups
        The groups' names, in the order of their columns.
    covariates
        A label for each covariate's column that names its effect, such as "age, per SD of 12.3".
    """

    matrix: Floats
    groups: list[str]
    covariates: list[str] = field(default_factory=list)

    @classmethod
    def none(cls, n_people: int) -> Self:
        """Return the predictors of a single group with no covariates."""
        return cls(np.ones((n_people, 1)), [EVERYONE])

    @classmethod
    def of(cls, dataset: Dataset, covariates: Sequence[str]) -> Self:
        """Build the predictors from a data set's groups, and from its columns named in `covariates`.

        Raises a `NeigError` if there are too few people, or if the groups or a covariate cannot be used.
        """
        people = dataset.participants
        if len(people) < MIN_GROUP:
            raise NeigError(f"A hierarchical fit needs at least {MIN_GROUP} participants, not {len(people)}.")
        groups, matrix = _group_columns(dataset)
        labels = []
        for covariate in dict.fromkeys(covariates):
            for label, values in covariate_columns(dataset, covariate).items():
                if _is_collinear(values, matrix):
                    raise NeigError(
                        f"{argument('covariates')}: '{covariate}' only repeats the groups or the other covariates, "
                        "so its effect cannot be told from theirs. Leave it out."
                    )
                matrix = np.column_stack([matrix, values])
                labels.append(label)
        return cls(matrix, groups, labels)


def _group_columns(dataset: Dataset) -> tuple[list[str], Floats]:
    """Return the groups' names, and who is in each as 0 or 1, with shape (person, group)."""
    people = dataset.participants
    memberships = list(dataset.groups.values()) or [EVERYONE] * len(people)
    if "" in memberships:
        raise NeigError(
            f"Participant '{people[memberships.index('')]}' has no group. Give one to all, or to none."
        )
    groups = sorted(set(memberships), key=str.casefold)
    if len(groups) > MAX_GROUPS:
        raise NeigError(f"There are {len(groups)} groups; the limit is {MAX_GROUPS}.")
    matrix = np.zeros((len(memberships), len(groups)))
    for person, group in enumerate(memberships):
        matrix[person, groups.index(group)] = 1
    return groups, matrix


def _is_collinear(values: Floats, matrix: Floats) -> bool:
    coefficients, *_ = np.linalg.lstsq(matrix, values)
    residuals = values - matrix @ coefficients
    return bool(residuals.var() <= (1 - _COLLINEAR) * values.var())


def covariate_values(dataset: Dataset, covariate: str) -> pd.Series:
    """Return each participant's value of a covariate, as a number or as lower-case text.

    Raises a `NeigError` if the column is absent, changes within a participant, is missing for one, or is constant.
    """
    table = as_table(dataset.table, "the trials")
    column = column_name(covariate)
    if column not in table:
        raise NeigError(
            f"{argument('covariates')}: there is no column '{covariate}' in the trials or in {argument('people')}. "
            f"{suggest(column, table.cells.columns)}"
        )
    cells = table.typed(column)
    if not pd.api.types.is_numeric_dtype(cells):
        cells = dataset.labels(column).str.lower().replace("", None).set_axis(cells.index)
    by_person = cells.groupby(table.cells["participant"], sort=False)
    n_values = by_person.nunique()
    if n_values.max() > 1:
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' changes within participant '{n_values.idxmax()}'. "
            f"A covariate has one value a person; for a condition, use {argument('vary')}."
        )
    without_value = n_values.index[n_values == 0]
    if len(without_value):
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' is missing for {abridged(without_value, 8)}. "
            f"Fill it in, or leave them out with {argument('exclude')}."
        )
    values = by_person.first()
    if values.nunique() == 1:
        raise NeigError(f"{argument('covariates')}: '{covariate}' is the same for everyone.")
    return values.rename(covariate)


def covariate_columns(dataset: Dataset, covariate: str) -> dict[str, Floats]:
    """Return a covariate's columns of the design matrix, each of shape (person,), by the label of its effect.

    Numbers give one standardised column. Text gives a centred indicator for each level but the first.
    """
    values = covariate_values(dataset, covariate)
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy(float)
        sd = numbers.std(ddof=1)
        return {f"{covariate}, per SD of {sd:.3g}": (numbers - numbers.mean()) / sd}

    reference, *levels = sorted(values.unique(), key=natural_key)
    if len(levels) >= MAX_GROUPS or len(levels) >= len(values) / 2:
        # So many levels are most likely numbers, one of which was mistyped.
        words = (value for value in values if not value.replace(".", "").isdecimal())
        word = next(words, reference)
        raise NeigError(
            f"{argument('covariates')}: '{covariate}' has {len(levels) + 1} values, and '{word}' is no "
            "number. Correct it."
        )
    columns = {}
    for level in levels:
        has_level = values == level
        columns[f"{covariate}: {level} − {reference}"] = (has_level - has_level.mean()).to_numpy()
    return columns

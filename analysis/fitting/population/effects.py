"""From draws of a population to draws of each quantity that is reported."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from analysis.engine.space import Space, base_name
from analysis.fitting.population.model import Structure
from analysis.fitting.population.predictors import Predictors
from neig_common.arrays import Floats

Contrast = tuple[str, str]  # the names of two free parameters; the second is subtracted from the first


class Quantity(NamedTuple):
    """The posterior draws of one reported number.

    Attributes
    ----------
    kind
        "median", "sd", "group", "level", "interaction", "covariate", "contrast" or "correlation".
    parameter
        The parameter that it concerns. For a contrast, it names both.
    label
        Which one of its kind it is, such as a group's name or "volatile − stable".
    draws
        Shape (chain, draw).
    """

    kind: str
    parameter: str
    label: str
    draws: Floats

    @property
    def name(self) -> str:
        """The name under which the draws are stored; see `quantity_name`."""
        return quantity_name(self.kind, self.parameter, self.label)


def quantity_name(kind: str, parameter: str, label: str) -> str:
    """Return a quantity's name, which is unique within a model and has no slash, since netCDF allows none."""
    label = "" if label == parameter else label.removeprefix(f"{kind} ")
    return f"{kind} {parameter} {label}".strip().replace("/", "⁄")


def find_contrast(text: str, names: Sequence[str]) -> Contrast | None:
    """Return the two different parameters that `text` names as "A-B", or None unless both are among `names`."""
    text = text.replace("−", "-")
    # A level's name may hold a hyphen too, so each hyphen is tried.
    for position, character in enumerate(text):
        if character != "-":
            continue
        first = text[:position].strip()
        second = text[position + 1 :].strip()
        if first != second and first in names and second in names:
            return first, second
    return None


def quantities(
    populations: Floats,
    space: Space,
    structure: Structure,
    predictors: Predictors,
    contrasts: Sequence[Contrast],
) -> Iterator[Quantity]:
    """Yield every reported quantity, from `populations` of shape (chain, draw, coordinate).

    Medians and their differences are in each parameter's own units, at the covariates' means. SDs and covariates'
    effects are on the probit scale. A difference between levels, or a contrast, is averaged over the groups.
    """
    coefficients, sds, correlations = structure.split(populations)
    names = space.free_names
    groups = predictors.groups
    # The probit keeps order, so a mean on its scale is a median in the parameter's own units.
    group_medians = space.from_probit(coefficients[..., : len(groups), :])[..., space.free]
    by_parameter = np.moveaxis(group_medians, (-1, -2), (0, 1))  # (parameter, group, chain, draw)
    medians = dict(zip(names, by_parameter, strict=True))

    for j, name in enumerate(names):
        for group, draws in zip(groups, medians[name], strict=True):
            yield Quantity("median", name, group, draws)
        yield Quantity("sd", name, "", sds[..., j])
        for label, draws in _group_differences(medians[name], groups):
            yield Quantity("group", name, label, draws)

    for pair, (j, k) in enumerate(structure.pairs):
        base = base_name(names[j])
        if base != base_name(names[k]):
            continue  # correlated for a contrast's sake, and not levels of one parameter
        first = _level_name(names[j])
        second = _level_name(names[k])
        differences = medians[names[k]] - medians[names[j]]
        yield from _effect_and_interactions("level", base, f"{second} − {first}", differences, groups)
        yield Quantity("correlation", base, f"correlation of {first} and {second}", correlations[..., pair])

    for predictor, covariate in enumerate(predictors.covariates, start=len(groups)):
        for j, name in enumerate(names):
            yield Quantity("covariate", name, covariate, coefficients[..., predictor, j])

    for first, second in contrasts:
        label = f"{first} − {second}"
        yield from _effect_and_interactions(
            "contrast", label, label, medians[first] - medians[second], groups
        )


def _level_name(name: str) -> str:
    """Return "stable" for "learning_rate[stable]"."""
    return name[len(base_name(name)) + 1 : -1]


def _group_differences(by_group: Floats, groups: Sequence[str]) -> Iterator[tuple[str, Floats]]:
    """Yield a label and the difference for each pair of groups, from draws of shape (group, chain, draw)."""
    for earlier, later in combinations(range(len(groups)), 2):
        yield f"{groups[later]} − {groups[earlier]}", by_group[later] - by_group[earlier]


def _effect_and_interactions(
    kind: str, parameter: str, label: str, by_group: Floats, groups: Sequence[str]
) -> Iterator[Quantity]:
    """Yield an effect's mean over the groups, then how it differs between them. Shape: (group, chain, draw)."""
    yield Quantity(kind, parameter, label, by_group.mean(axis=0))
    for group_label, draws in _group_differences(by_group, groups):
        yield Quantity("interaction", parameter, f"({label}) × ({group_label})", draws)

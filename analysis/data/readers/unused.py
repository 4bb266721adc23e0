"""Notice the user's own columns that say that the trials are not plain. This runs once, on loading."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.labels import label
from analysis.data.option_columns import column_prefix
from neig_common.errors import NeigError
from neig_common.tables import column_name, format_cell

# Words in a column's name, and how to have such a column read.
_TELLING = {
    r"pairs?|cues?|contexts?": "If it tells which options a trial is about, add --column set={name}",
    r"forced": "If it marks the trials with one option, add --column forced={name}",
    r"unchosen|counterfactual|fore?gone": (
        "If it is what the other option would have paid, add --column unchosen_reward={name} and --shown"
    ),
    r"loss(es)?": "If it is part of the reward, add both as in --column reward=gain+{name}, with losses below zero",
}
_PLACES = ("left", "right", "middle", "centre", "center", "top")


def varying_columns(dataset: Dataset) -> list[str]:
    """The user's own columns that vary within a person."""
    table = dataset.table
    same_person = np.diff(pd.factorize(table["participant"])[0]) == 0

    def varies(column: pd.Series) -> bool:
        codes = pd.factorize(column.astype(str) if column.dtype == object else column)[0]
        return bool((same_person & (np.diff(codes) != 0)).any())

    return [name for name in table.columns if name not in dataset.roles and varies(table[name])]


def is_in_use(column: str, in_use: Collection[str]) -> bool:
    """Whether the analysis names it, or names the family of a column such as stake_A."""
    used = {column_prefix(column_name(name)) for name in in_use}
    return column_name(column) in used or column_name(column).rpartition("_")[0] in used


def refuse_telling_columns(dataset: Dataset, flagged: Collection[str], origin: str) -> None:
    names = [name for name in varying_columns(dataset) if not is_in_use(name, flagged)]
    for name in names:
        cures = [
            cure for pattern, cure in _TELLING.items() if any(re.fullmatch(pattern, w) for w in _words(name))
        ]
        if cures:
            raise NeigError(
                f"{origin}: the column '{name}' varies within a person, but is not used. "
                f"{cures[0].format(name=name)}. If it does not matter, add --ignore {name}."
            )
        places = [other for other in names if _stem(other) == _stem(name) and other != name]
        if (
            "left" in _words(name)
            and any("right" in _words(o) for o in places)
            and not _is_spared(dataset, [name, *places])
        ):
            both = ",".join([name, *places])
            raise NeigError(
                f"{origin}: the columns {both} vary within a person, but are not used. If they name the options "
                f"on offer, add --column offered={both}. If they do not matter, add --ignore {both}."
            )


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _stem(name: str) -> list[str]:
    return ["" if word in _PLACES else word for word in _words(name)]


def _is_spared(dataset: Dataset, columns: list[str]) -> bool:
    """Where the choice names the option, and every option is always there, its place changes nothing."""
    options = set(dataset.design.options)
    if options & set(_PLACES) or (
        "offered" not in dataset.roles and dataset.design.max_options > len(columns)
    ):
        return False
    values = {
        label(format_cell(value)) for column in columns for value in dataset.table[column].unique().tolist()
    }
    could_be_sides = all(option.lstrip("-").isdecimal() for option in options) or options == {"l", "r"}
    names_others = not all(pd.api.types.is_numeric_dtype(dataset.table[column]) for column in columns)
    return values - {""} <= options or not (
        could_be_sides or (names_others and len(values - {""}) > len(options))
    )

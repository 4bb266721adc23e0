"""The columns that a reading has made no use of."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.option_columns import column_prefix
from neig_common.arrays import Ints
from neig_common.tables import column_name, value_codes

_N_FIRST_ROWS = 1_000  # which settle most columns
# These have a role, but one that divides nothing: learning carries on across them.
PART_LABELS = ("block", "condition", "phase")


def varying_columns(dataset: Dataset) -> list[str]:
    """The user's own columns that vary within a person, apart from those from which a role was computed."""
    table = dataset.table
    names = [
        name
        for name in table.columns
        if name not in dataset.roles and column_name(name).removesuffix("_original") not in dataset.sources
    ]
    return _varying_within(table, names, value_codes(table["participant"])) if names else []


def parts_within_games(dataset: Dataset) -> list[str]:
    """Those of the columns block, condition and phase that vary within a game, so that learning goes on across them."""
    names = [name for name in PART_LABELS if name in dataset.roles]
    return _varying_within(dataset.table, names, dataset.games.of_trial)


def is_in_use(column: str, in_use: Collection[str]) -> bool:
    """Whether `in_use` names a column, or its family, as "stake" does for stake_A."""
    used = {column_prefix(column_name(name)) for name in in_use}
    name = column_name(column)
    family, _, _ = name.rpartition("_")
    return name in used or family in used


def _varying_within(table: pd.DataFrame, names: Iterable[str], groups: Ints) -> list[str]:
    """Those of the named columns that have two values within some group. `groups` has a number for each row."""

    def varies(name: str, n_rows: int) -> bool:
        codes = value_codes(table[name].iloc[:n_rows])
        group_of_row = groups[:n_rows]
        # Any one of a group's codes will do, to compare the others with.
        code_of_group = np.empty(group_of_row.max() + 1, codes.dtype)
        code_of_group[group_of_row] = codes
        return bool((codes != code_of_group[group_of_row]).any())

    return [name for name in names if varies(name, _N_FIRST_ROWS) or varies(name, len(table))]

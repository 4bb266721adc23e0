"""Read trials."""

from __future__ import annotations  # so that help() shows the short names of types

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from analysis.data.readers.frames import to_frame
from analysis.data.readers.hints import Hints, Rewards
from analysis.data.readers.load import dataset_from_frame, load_dataset
from analysis.data.readers.summary import summarise
from neig.api.public import public, warn
from neig.study import Names, PathLike, as_names


@public
def load(
    source: PathLike | Sequence[PathLike] | pd.DataFrame,
    *,
    task: PathLike | None = None,
    rewards: Rewards | None = None,
    options: Names = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    positions: Names = None,
    shown: Literal["chosen", "all", "none"] | None = None,
    miss: Names = None,
    where: Mapping[str, Names] | None = None,
    opens: Mapping[str, Names] | None = None,
    ignore: Names = None,
) -> pd.DataFrame:
    """Read and check trials, and print what was understood of them.

    Parameters
    ----------
    source
        Logs, plain tables, folders of them, or a table in memory.
    task
        A built-in task's name or a task file. A plain table needs this or `rewards`; neig's logs need neither.
    rewards
        The possible rewards, as (min, max) or (min, max, step).
    options
        All the options, if the choices do not show them.
    columns
        The table's column for each of our names, as in {"set": "pair", "offered": ["left", "right"]}; or an
        expression over its columns, as in {"rt": "RT/1000"}.
    positions
        The codes by which a choice names each of the `offered` columns.
    shown
        Whose rewards were seen, if no column says: "chosen", "all" or "none".
    miss
        The choices that stand for a miss.
    where
        Keep only the rows with these values in these columns, as in {"phase": "test"}.
    opens
        If a trial is several rows, the values in these columns that open one.
    ignore
        Columns that play no role, whatever their names.

    Returns
    -------
    A row per trial. It keeps the design in `attrs`, where the other functions find it.
    """
    hints = Hints(
        task=task,
        rewards=rewards,
        options=as_names(options) or None,
        columns={role: _as_expression(role, names) for role, names in (columns or {}).items()},
        positions=as_names(positions),
        shown=shown,
        miss=as_names(miss, split=False),
        where=_values_by_column(where),
        opens=_values_by_column(opens),
        ignore=as_names(ignore),
    )
    if isinstance(source, pd.DataFrame):
        dataset = dataset_from_frame(source, hints)
    else:
        paths = [source] if isinstance(source, PathLike) else source
        dataset = load_dataset([Path(path) for path in paths], hints)
    warn(dataset.notes)
    print(summarise(dataset), file=sys.stderr)
    return to_frame(dataset)


def _as_expression(role: str, names: str | Sequence[str]) -> str:
    """Several columns as the command would name them: a sum for the reward, and otherwise a list."""
    if isinstance(names, str):
        return names
    separator = "+" if role == "reward" else ","
    return separator.join(names)


def _values_by_column(given: Mapping[str, Names] | None) -> dict[str, list[str]]:
    return {column: as_names(values, split=False) for column, values in (given or {}).items()}

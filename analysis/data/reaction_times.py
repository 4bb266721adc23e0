"""Check reaction times before they are modelled. No time is ever cut: the responses have room for any."""

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from neig_common.arguments import argument
from neig_common.errors import NeigError

_LONGEST_MEDIAN = 30.0  # seconds. In milliseconds, no median is as short.
_ROUNDING = 1e-4  # seconds by which a logged time may pass the deadline


def refuse_impossible_times(dataset: Dataset) -> None:
    """Raise NeigError if times are absent, negative, past the deadline or in milliseconds, or if deadlines differ.

    Only answered trials with a choice to make are looked at.
    """
    if dataset.design.deadlines_differ:
        raise NeigError("These sessions had different deadlines. To model their times, fit each task apart.")
    table = dataset.table
    timed = table[dataset.is_free & (table["choice"] != "").to_numpy() & table["rt"].notna().to_numpy()]
    if timed.empty:
        raise NeigError(
            "That response models reaction times, and these trials have none. "
            f"If a column holds them, add {argument(columns={'rt': 'NAME'})}."
        )
    medians = timed.groupby("participant", sort=False)["rt"].median()
    slow = medians[medians > _LONGEST_MEDIAN]
    if len(slow):
        raise NeigError(
            f"The reaction times look like milliseconds: participant '{slow.index[0]}' has a median of "
            f"{slow.iloc[0]:g}. Divide them with {argument(columns={'rt': 'rt/1000'})}, where the second rt "
            "is your column's name."
        )
    deadline = dataset.design.deadline or np.inf
    _refuse_times(timed, timed["rt"] < 0, "is negative. Where a time is unknown, leave its cell empty")
    _refuse_times(
        timed,
        timed["rt"] > deadline + _ROUNDING,
        f"is past the deadline of {deadline:g} s. Give the true one with {argument('deadline')}, or mark "
        "the trial as missed",
    )


def _refuse_times(trials: pd.DataFrame, is_wrong: pd.Series, cause: str) -> None:
    """Raise NeigError at the first trial whose reaction time is wrong, if there is one."""
    if is_wrong.any():
        trial = trials[is_wrong].iloc[0]
        raise NeigError(
            f"Participant '{trial['participant']}', session {trial['session']}, trial {trial['trial']}: "
            f"the reaction time {trial['rt']:g} {cause}."
        )

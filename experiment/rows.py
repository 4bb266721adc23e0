"""Helpers for rows: single trials of a schedule or a log, each a dict from column name to value.

A cell whose value is missing (NaN) is left out, so `"choice" in row` tells whether a trial was answered. The
columns are described in `schedules.columns`.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from schedules.columns import OFFER_SEPARATOR
from schedules.spec.task import Task

Row = dict[str, Any]


def trial_key(row: Row) -> tuple[str, int, int]:
    """Return the phase, block and trial number, which together identify a trial within its session."""
    return row["phase"], row["block"], row["trial"]


def symbols_in_play(task: Task, row: Row) -> list[str]:
    """Return the symbols that have a reward on this trial, whether or not they can be chosen."""
    return [symbol for symbol in task.symbols if f"reward_{symbol}" in row]


def offered(task: Task, row: Row) -> list[str]:
    """Return the symbols that can be chosen on this trial: those that the row lists, or else all of the task's."""
    return row["offered"].split(OFFER_SEPARATOR) if row.get("offered") else list(task.symbols)


def earned_by(row: Row, symbol: str) -> float:
    """Return what choosing `symbol` earns on this trial: its reward, times its stake if it has one."""
    return round(float(row[f"reward_{symbol}"] * row.get(f"stake_{symbol}", 1)), 10)


def answered_with(row: Row, symbol: str) -> Row:
    """Return the cells that choosing `symbol` fills: `choice`, `side`, `reward` and, with stakes, `earned`."""
    cells = {"choice": symbol, "side": row[f"place_{symbol}"], "reward": row[f"reward_{symbol}"]}
    if f"stake_{symbol}" in row:
        cells["earned"] = earned_by(row, symbol)
    return cells


def training_trials(rows: Sequence[Row], block: int) -> list[Row]:
    """Return the rows that belong to one block of the training."""
    return [row for row in rows if row["phase"] == "training" and row["block"] == block]


def main_trials(rows: Sequence[Row]) -> list[Row]:
    """Return the rows that are not training. Those of a prime count as main trials."""
    return [row for row in rows if row["phase"] != "training"]


def trials_passed(rows: Sequence[Row]) -> int:
    """Count the schedule's main trials that were played or skipped, given the rows of a log so far."""
    if not rows or rows[-1]["phase"] == "training":
        return 0
    return int(rows[-1]["trial"] + rows[-1].get("skipped", 0))


def rows_of(schedule: pd.DataFrame) -> list[Row]:
    """Convert a schedule to a list of rows, leaving out the cells that are NaN."""
    return [
        {name: value for name, value in row.items() if not pd.isna(value)}
        for row in schedule.to_dict("records")
    ]


def chose_best(row: Row) -> bool:
    """Return whether the best symbol was chosen on this trial. A miss gives False."""
    return bool(row.get("choice") == row["best"])

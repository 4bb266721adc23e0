"""A trial of a schedule or a log, as its cells by column. A cell with no number in it is left out."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from schedules.columns import OFFER_SEPARATOR
from schedules.spec.task import Task

Row = dict[str, Any]


def trial_key(row: Row) -> tuple[str, int, int]:
    return row["phase"], row["block"], row["trial"]


def offered(task: Task, row: Row) -> list[str]:
    return row["offered"].split(OFFER_SEPARATOR) if row.get("offered") else list(task.symbols)


def earned_by(row: Row, symbol: str) -> float:
    """What choosing this symbol brings: its reward, times its stake if it has one."""
    return round(float(row[f"reward_{symbol}"] * row.get(f"stake_{symbol}", 1)), 10)


def answered_with(row: Row, symbol: str) -> Row:
    """The cells that choosing this symbol fills."""
    cells = {"choice": symbol, "side": row[f"place_{symbol}"], "reward": row[f"reward_{symbol}"]}
    return cells | {"earned": earned_by(row, symbol)} if f"stake_{symbol}" in row else cells


def main_trials(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row["phase"] != "training"]


def trials_passed(rows: Sequence[Row]) -> int:
    """How many of the schedule's main trials lie behind these rows of a log, whether played or skipped."""
    if not rows or rows[-1]["phase"] == "training":
        return 0
    return int(rows[-1]["trial"] + rows[-1].get("skipped", 0))


def rows_of(schedule: pd.DataFrame) -> list[Row]:
    return [
        {name: value for name, value in row.items() if not pd.isna(value)}
        for row in schedule.to_dict("records")
    ]


def chose_best(row: Row) -> bool:
    """Whether the best symbol was chosen on this trial. It was not on a miss."""
    return bool(row.get("choice") == row["best"])

"""Turn the cells of a schedule file into typed columns, and refuse a row that contradicts itself."""

from collections.abc import Iterable

import pandas as pd

from neig_common.tables import Table
from schedules.columns import OFFER_SEPARATOR, schedule_columns
from schedules.spec.task import Task

_RANKS = range(1, 7)  # a trial has at most six symbols


def parse_cells(table: Table, task: Task, columns: Iterable[str]) -> pd.DataFrame:
    """Parse those of `columns` that the table has, which must include every symbol's reward.

    A symbol with no reward is not in that trial. Raises a NeigError that names a cell, if one is impossible or
    contradicts its row.
    """
    parsed = {column: _parse_column(table, task, column) for column in columns if column in table}
    cells = pd.DataFrame(parsed, index=table.cells.index)
    reward_columns = [f"reward_{symbol}" for symbol in task.symbols]
    is_present = cells[reward_columns].notna().set_axis(task.symbols, axis=1)  # a column for each symbol
    table.refuse_any(~is_present.any(axis=1), reward_columns[0], "is empty, as are the row's other rewards")
    has_too_many = is_present.sum(axis=1) > len(task.places)
    table.refuse_any(has_too_many, reward_columns[0], "is one of more rewards than there are keys")
    _check_stakes(table, task, cells, is_present)
    _check_one_for_each_symbol("rank", table, task, cells, is_present)
    _check_one_for_each_symbol("place", table, task, cells, is_present)
    _check_best_and_offered(table, task, cells, is_present)
    return cells


def header_landmarks(task: Task) -> list[str]:
    """The column names by which the header row of this task's schedules is recognised."""
    return schedule_columns(task.symbols)


def _check_stakes(table: Table, task: Task, cells: pd.DataFrame, is_present: pd.DataFrame) -> None:
    """Where there are stakes, each symbol of a trial needs one within their range, and no other symbol may have one."""
    if (scale := task.stakes) is None:
        return
    for symbol in task.symbols:
        column = f"stake_{symbol}"
        if column in cells:
            is_stake = cells[column].between(scale.min, scale.max)
            cause = (
                f"must be a stake from {scale.min:g} to {scale.max:g}, just where reward_{symbol} is filled"
            )
            table.refuse_any(is_stake != is_present[symbol], column, cause)


def _check_one_for_each_symbol(
    quantity: str, table: Table, task: Task, cells: pd.DataFrame, is_present: pd.DataFrame
) -> None:
    """If the table gives any rank (or place), each symbol of a trial needs a different one, and no other has any."""
    columns = [f"{quantity}_{symbol}" for symbol in task.symbols]
    if not any(column in cells for column in columns):
        return
    table.require(columns)
    values = cells[columns].mask(cells[columns] == "")
    n_present = is_present.sum(axis=1)
    for symbol, column in zip(task.symbols, columns, strict=True):
        cause = f"must be filled just where reward_{symbol} is"
        table.refuse_any(values[column].notna() != is_present[symbol], column, cause)
        if quantity == "rank":
            is_rank = values[column].isin(_RANKS) & (values[column] <= n_present)
            table.refuse_any(is_present[symbol] & ~is_rank, column, "is not a possible rank")
    table.refuse_any(values.nunique(axis=1) < n_present, columns[0], "clashes in this row")


def _check_best_and_offered(table: Table, task: Task, cells: pd.DataFrame, is_present: pd.DataFrame) -> None:
    """The best symbol and those on offer must be in the trial, and the best must have rank 1."""
    for symbol in task.symbols:
        for column in {"best", "offered"}.intersection(cells):
            is_named = cells[column].str.split(OFFER_SEPARATOR).map(lambda names, name=symbol: name in names)
            table.refuse_any(is_named & ~is_present[symbol], column, f"needs a reward_{symbol}")
        rank_column = f"rank_{symbol}"
        if "best" in cells and rank_column in cells:
            disagrees = (cells["best"] == symbol) & (cells[rank_column] != 1)
            table.refuse_any(disagrees, "best", f"disagrees with {rank_column}")


def _parse_column(table: Table, task: Task, column: str) -> pd.Series:
    """One column as words, whole numbers or numbers, according to its name."""
    allowed_words = {
        "prime": task.prime_kinds,
        "phase": ["training", "prime", "main"],
        "shown": ["", "chosen", "all", "none"],
        "best": ["", *task.symbols],
        "cue": ["", *task.cues],
    }
    allowed_words |= {f"place_{symbol}": ["", *task.places] for symbol in task.symbols}
    if column in allowed_words:
        return _parse_words(table, column, allowed_words[column])
    if column in ("set", "condition"):
        names = [*task.sets] if column == "set" else [part.label for part in task.parts]
        return table.words(column).replace({name.lower(): name for name in names})
    if column == "offered":
        return _parse_offers(table, task)
    if column in ("block", "trial", "game", "episode"):
        return table.whole_numbers(column)
    return _parse_numbers(table, task, column)


def _parse_words(table: Table, column: str, allowed: list[str]) -> pd.Series:
    """A column whose cells must be among `allowed`, in any letter case. They are returned as `allowed` spells them."""
    # As words, "none" would be an empty cell.
    words = table.text(column).str.lower() if column == "shown" else table.words(column)
    words = words.map({word.lower(): word for word in allowed})
    table.refuse_any(words.isna(), column, f"must be one of {', '.join(filter(None, allowed))}")
    return words


def _parse_offers(table: Table, task: Task) -> pd.Series:
    """The column `offered`, without spaces. A cell may name each of the task's symbols at most once."""

    def split(cell: str) -> list[str]:
        return [symbol.strip() for symbol in cell.split(OFFER_SEPARATOR)] if cell else []

    offers = table.words("offered").map(split)
    is_wrong = offers.map(lambda offer: len(set(offer) & set(task.symbols)) < len(offer))
    table.refuse_any(is_wrong, "offered", f"must be like {OFFER_SEPARATOR.join(task.symbols[:2])}")
    return offers.map(OFFER_SEPARATOR.join)


def _parse_numbers(table: Table, task: Task, column: str) -> pd.Series:
    """A column of numbers, NaN where empty. Rewards must be in the task's range, and complete ranks become integers."""
    numbers = table.numbers(column).round(10)
    if column.startswith("reward_"):
        scale = task.rewards
        cause = f"is not a reward of this task, whose 'rewards' go from {scale.min:g} to {scale.max:g}"
        table.refuse_any((numbers < scale.min) | (numbers > scale.max), column, cause)
    is_whole = column.startswith("rank_") and numbers.isin(_RANKS).all()
    return numbers.astype("int64") if is_whole else numbers

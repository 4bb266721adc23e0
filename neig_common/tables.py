"""A table from a file or from memory, and its columns as text or numbers."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from neig_common.arrays import Ints
from neig_common.errors import NeigError

DASHES = frozenset({"-", "--", "–", "—"})
# Every spelling of an empty cell, in lower case.
EMPTY = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "<na>", "[]"}) | DASHES
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")  # the apostrophe that keeps a spreadsheet from running a cell
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # such as 1,250, which has two readings
_LONG_COLUMN_ROWS = 50_000  # beyond this, `factorize` looks for stretches of equal cells
_PROBED_ROWS = (1, 2, 20)  # if these equal the first row, a column seems to come in such stretches
_SAMPLED_CELLS = 20  # at the top of a column, which show whether it holds words
_WHOLE_NUMBER_LIMIT = 1e15  # a float holds every whole number below this exactly
_MAX_QUOTED_LENGTH = 40  # characters of a cell, in a message
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Table:
    """A table's cells, with methods that read a column as text or numbers, and that refuse a cell by its row.

    Unless a method says otherwise, a column that the table lacks reads as empty throughout.

    Attributes
    ----------
    origin
        What messages call the table, such as its file's path.
    cells
        The cells, under the names that `column_name` gives. The index holds each row's number, from 1, which in a file
        counts the header too. A file's cells are all text.
    headings
        Each column's heading as it was written, by its name in `cells`.
    comma_is_decimal
        Whether a comma is expected to mark decimals, as in a file with semicolons between its cells.
    blank_rows
        The numbers of the rows of empty cells that lay among the others, and were left out.
    notes
        Sentences for the user on what reading left out or assumed.
    """

    origin: str
    cells: pd.DataFrame
    headings: Mapping[str, str] = field(default_factory=dict)
    comma_is_decimal: bool = False
    blank_rows: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

    def __contains__(self, column: str) -> bool:
        return column in self.cells.columns

    def rows(self, keep: pd.Series) -> Self:
        """The table with only the rows where `keep` is true. They keep their numbers."""
        return self if keep.all() else replace(self, cells=self.cells[keep])

    def with_note(self, note: str) -> Self:
        """The table with one more sentence in its `notes`."""
        return replace(self, notes=(*self.notes, note))

    def require(self, columns: Iterable[str]) -> None:
        """Raise NeigError unless the table has all of these columns."""
        if missing := [column for column in columns if column not in self]:
            raise NeigError(f"{self.origin} has no column '{missing[0]}'.")

    def text(self, column: str, convert: Callable[[str], str] = str) -> pd.Series:
        """A column as it was written, less any surrounding spaces and any apostrophe that guards a formula.

        `convert` is then applied to each distinct cell, the empty one included.
        """
        if column not in self:
            return filled(convert(""), self.cells.index)
        return map_distinct(
            self._column(column), lambda cell: convert(_FORMULA_GUARD.sub("", format_cell(cell).strip()))
        )

    def words(self, column: str, convert: Callable[[str], str] = str) -> pd.Series:
        """A column in lower case, with every spelling of "nothing" empty. `convert` is applied to the other cells."""
        return self.text(column, lambda text: "" if text.lower() in EMPTY else convert(text.lower()))

    def numbers(self, column: str) -> pd.Series:
        """A column as floats: NaN where a cell is empty, and 1 and 0 for True and False.

        Decimal commas are read. Raises NeigError at a cell that is no finite number, or if a comma or a point could
        mark either decimals or thousands.
        """
        cells = self._column(column)
        if (numbers := self._plain_numbers(cells)) is None:
            words = self.words(column)
            mark = "." if self.comma_is_decimal else ","  # the one that is not expected
            marked = [word for word in words.unique() if mark in word]
            if marked and all(_THOUSANDS.fullmatch(word.replace("−", "-")) for word in marked):
                cause = f"is unclear: its '{mark}' could mark decimals or thousands"
                self.refuse_any(words.isin(marked), column, cause)
            numbers = map_distinct(words, _to_float, float)
        self.refuse_any(np.isinf(numbers), column, "is not a number")
        return numbers

    def whole_numbers(self, column: str) -> pd.Series:
        """A column as integers. Raises NeigError at any other cell, even an empty one."""
        numbers = self.numbers(column)
        is_whole = (numbers.round() == numbers) & (numbers.abs() < _WHOLE_NUMBER_LIMIT)
        self.refuse_any(~is_whole, column, "must be a whole number")
        return numbers.astype(np.int64)

    def typed(self, column: str) -> pd.Series:
        """A column of unknown meaning, as numbers if nothing is lost by that, or else as text.

        A column of a table in memory that does not hold text keeps its type.
        """
        cells = self._column(column)
        if not isinstance(cells.dtype, pd.StringDtype):
            return cells
        if _begins_with_words(cells):
            return self.text(column)
        # A code such as 007, or one of many digits, would change as a number.
        if not cells.str.match(r"(?i)0\d|\d{16}|true|false").any():
            try:
                numbers = self.numbers(column)
                return numbers.astype(np.int64) if (numbers.round() == numbers).all() else numbers
            except NeigError:
                pass
        return self.text(column)

    def refuse_any(self, wrong: pd.Series, column: str, cause: str) -> None:
        """Raise NeigError at the first row that is `wrong`, if there is one.

        The message names the row and the column, quotes the cell, and ends with `cause`, such as "is not a number".
        """
        if wrong.any():
            row = wrong.idxmax()
            self.refuse(row, f"{column} {self.text(column)[row][:_MAX_QUOTED_LENGTH]!r} {cause}")

    def refuse(self, row: int, cause: str) -> NoReturn:
        """Raise NeigError, naming the table and this row. `cause` has no full stop."""
        raise NeigError(f"{self.origin}, row {row}: {cause}.")

    def _column(self, column: str) -> pd.Series:
        """A column's raw cells, or NaN throughout if there is none. A name that two columns share is refused."""
        if column not in self:
            return pd.Series(np.nan, index=self.cells.index)
        cells = self.cells[column]
        if cells.ndim > 1:
            raise NeigError(f"{self.origin} has two columns called '{column}'. Rename or remove one.")
        return cells

    def _plain_numbers(self, cells: pd.Series) -> pd.Series | None:
        """The cells as floats by the fast route, or None unless all are empty or numbers as a program writes them."""
        if pd.api.types.is_numeric_dtype(cells):
            return cells.astype(float)
        if self.comma_is_decimal or not isinstance(cells.dtype, pd.StringDtype):
            return None
        if _begins_with_words(cells):  # on which the conversion is slow to fail
            return None
        try:
            return cells.mask(cells == "").astype("float64[pyarrow]").astype(float)
        except ValueError:
            return None


def as_table(frame: pd.DataFrame, origin: str) -> Table:
    """Wrap a pandas table, to be checked as a file is. Its columns keep their types, and its rows count from 1."""
    cells = pd.DataFrame(frame)  # without the attrs, which pandas would copy at every step
    cells.index = pd.RangeIndex(1, len(frame) + 1)
    cells.columns = [column_name(str(heading)) for heading in frame.columns]
    return Table(origin, cells, dict(zip(cells.columns, map(str, frame.columns), strict=True)))


def filled(text: str, index: pd.Index) -> pd.Series:
    """A column that has the same text on every row of `index`."""
    return pd.Series(pd.array(pa.repeat(pa.scalar(text, pa.large_string()), len(index)), "str"), index)


def map_distinct(column: pd.Series, function: Callable[[Any], object], dtype: type = str) -> pd.Series:
    """Apply `function` to each cell of a column, calling it only once for each distinct value."""
    codes, distinct = factorize(column)
    values = [function(value) for value in distinct]
    if dtype is str and column.dtype == "str" and values == distinct:
        return pd.Series(column.array, index=column.index)
    mapped = pd.array(values, "str") if dtype is str else np.array(values, dtype)
    return pd.Series(mapped.take(codes), column.index)


def factorize(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Number a column's distinct values from 0, in the order of their first rows. A missing value counts as one.

    Returns
    -------
    codes
        The number of each row's value.
    distinct
        The values, in the order of their numbers.
    """
    cells = column.array
    is_long_text = len(cells) > _LONG_COLUMN_ROWS and column.dtype == "str"
    if is_long_text and all(cells[row] == cells[0] for row in _PROBED_ROWS):
        # It seems to come in long stretches, as IDs do. To find their ends is faster than to hash every cell.
        starts = np.flatnonzero(np.concatenate([[True], cells[1:] != cells[:-1]]))
        codes, distinct = cells.take(starts).factorize(use_na_sentinel=False)
        return np.repeat(codes, np.diff(starts, append=len(cells))), distinct.tolist()
    codes, distinct = cells.factorize(use_na_sentinel=False)
    return codes, distinct.tolist()


def value_codes(column: pd.Series) -> Ints:
    """The codes of `factorize`, for a column that may hold anything. Objects, such as lists, are compared as text."""
    codes, _ = factorize(column.astype(str) if column.dtype == object else column)
    return codes


def column_name(heading: str) -> str:
    """The name by which a heading is looked up: in lower case, with underscores for spaces."""
    return "_".join(heading.lower().split())


def format_cell(value: object) -> str:
    """A value as the text of a cell: empty if it is missing, and a float in full, but with no final ".0"."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        is_nan = value != value
        return "" if is_nan else repr(float(value)).removesuffix(".0")
    return "" if pd.isna(value) is True else str(value)


def _begins_with_words(cells: pd.Series) -> bool:
    """Whether one of the first cells is plainly no number, and no spelling of "nothing"."""
    words = {cell.lower() for cell in cells.array[:_SAMPLED_CELLS].tolist() if isinstance(cell, str)}
    return any(word.isalpha() for word in words - EMPTY)


def _to_float(word: str) -> float:
    """The number that a lower-case word spells: NaN if it is empty, and infinity if it is no number."""
    if word in _TRUTH_VALUES:
        return _TRUTH_VALUES[word]
    try:
        return float(word.replace("−", "-").replace(",", ".") or "nan")
    except ValueError:
        return np.inf

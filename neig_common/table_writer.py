"""Write CSV in which text stays text, even in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from neig_common.files import write_atomically
from neig_common.tables import format_cell

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")


def csv_line(cells: Iterable[object], separator: str = ",") -> str:
    """One row as a line of CSV, with its line break."""
    return _lines([map(_guarded, cells)], separator)


def csv_text(frame: pd.DataFrame, separator: str = ",") -> str:
    """A table as CSV text, with its header and without its index."""
    columns = [[_guarded(name), *map(_guarded, column.tolist())] for name, column in frame.items()]
    return _lines(zip(*columns, strict=True), separator)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Save a table as CSV. The file is written whole or not at all."""
    write_atomically(path, csv_text(frame))


def _lines(rows: Iterable[Iterable[str]], separator: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _guarded(cell: object) -> str:
    """A cell as text, with an apostrophe before any that a spreadsheet would run as a formula. Reading removes it."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_START) and not re.fullmatch(r"-\d+(\.\d+)?", cell):
        return f"'{cell}"
    return format_cell(cell)

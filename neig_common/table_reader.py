"""Read a CSV, TSV or xlsx file as people and spreadsheets save it."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from neig_common.errors import NeigError
from neig_common.files import check_size, read_text
from neig_common.tables import Table, column_name, format_cell

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 1_000
HEADER_WITHIN = 30  # rows from the top, among which the header is looked for
_MAX_HEADER_LENGTH = 100_000  # characters that are read of each of those rows
_SPARE_COLUMNS = 8  # which take the extra cells of a row that is too long
_MAX_QUOTED_LENGTH = 150  # characters of a row, in a message
_NUMERIC_SHARE_OF_DATA = 0.5  # a first row with this share of numbers is data, and no header
WORKBOOKS = (".xlsx", ".xlsm")
_RECIPE = "docs/your-data.md has a recipe"
_E_PRIME_LOG = f"an E-Prime log, and no table. Export its .edat file from E-DataAid as text; {_RECIPE}"
# By suffix, what each kind of file that is not read is, and how to get a table from it.
OTHER_FORMATS = {
    ".mat": f"a MATLAB file. Put its trials in a table with a row each, and save that with writetable; {_RECIPE}",
    ".parquet": "a Parquet file. Read it with pandas, and save it as CSV or pass it to neig.load",
    ".sav": "an SPSS file. Save it as CSV",
    ".dta": "a Stata file. Save it as CSV",
    ".psydat": "a PsychoPy pickle. Use the CSV file that was saved with it",
    **dict.fromkeys((".rds", ".rdata", ".rda"), f"an R file. Save its table with write.csv; {_RECIPE}"),
    **dict.fromkeys((".pkl", ".pickle"), f"a Python pickle, which can run code when it is opened; {_RECIPE}"),
    **dict.fromkeys(
        (".edat", ".edat2", ".edat3"), f"an E-Prime file. Export it from E-DataAid as text; {_RECIPE}"
    ),
    **dict.fromkeys(
        (".xls", ".xlsb", ".ods", ".numbers"), "a kind of workbook that is not read. Save it as xlsx"
    ),
}


class NoHeaderError(NeigError):
    """The file is not the kind of table that was asked for."""


def read_table(path: Path, landmarks: Collection[str], decisive: str = "trial") -> Table:
    """Read a file's table as text, finding its separator and its header by the names that it is expected to have.

    Parameters
    ----------
    path
        A file of delimited text, or a workbook.
    landmarks
        Names of columns that it may have, as `column_name` gives them. The header is the early row with most of them.
    decisive
        In a workbook, a sheet whose header has this column and another landmark holds data. Only one sheet may.

    Raises
    ------
    NoHeaderError
        If the file is no table, or has none of the landmarks.
    NeigError
        If it is missing, damaged, too large or of a format that is not read.
    """
    if not path.is_file():
        raise NeigError(f"There is no file {path}.")
    if path.suffix.lower() in OTHER_FORMATS:
        raise NeigError(other_format(path))
    if path.suffix.lower() in WORKBOOKS:
        return _read_workbook(path, landmarks, decisive)
    return _read_delimited(path, landmarks)


def other_format(path: Path) -> str:
    """A message that says what a file with a suffix in OTHER_FORMATS is, and how to get a table from it."""
    return f"{path} is {OTHER_FORMATS[path.suffix.lower()]}."


def _read_delimited(path: Path, landmarks: Collection[str]) -> Table:
    """Read a text file, with whichever separator gives a row the most landmarks."""
    text = unicodedata.normalize("NFC", read_text(path, MAX_BYTES)).rstrip("\0\x1a")
    content = text.encode().replace(b"\0", b"\x01")
    del text
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Refused before it is parsed, which would take many times its size. Some programs leave every other line blank.
    max_lines = 2 * (MAX_ROWS + HEADER_WITHIN)
    if content.count(b"\n") > max_lines:
        raise NeigError(
            f"{path} has more than {max_lines:,} lines, and the limit is {MAX_ROWS:,} rows. Split it."
        )
    top_lines = [line.decode()[:_MAX_HEADER_LENGTH] for line in islice(io.BytesIO(content), HEADER_WITHIN)]
    if top_lines and top_lines[0].startswith("*** Header Start ***"):
        raise NoHeaderError(f"{path} is {_E_PRIME_LOG}.")
    top_rows = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in top_lines]
        for mark in ",;\t|"
    }
    separator = max(top_rows, key=lambda mark: _most_landmarks(top_rows[mark], landmarks))
    header_position = _find_header(top_rows[separator], landmarks, path)
    header = top_rows[separator][header_position]
    from_header = content.split(b"\n", header_position)[-1]
    cells = _regular_cells(from_header, separator, len(header))
    if cells is None:
        cells = _any_cells(from_header, separator, len(header), path, header_position)
    cells.index += header_position + 1
    if b'"' in content:
        _refuse_swallowed_rows(cells, separator, len(header), path)
    table = _table_from_cells(str(path), cells, len(header), comma_is_decimal=separator == ";")
    # A line with no separator at all is mere spacing.
    empty_cells = rb"\n[ ]*[%s][ %s]*\n" % (separator.encode(), separator.encode())
    is_spacing = table.blank_rows and not re.search(empty_cells, content)
    return replace(table, blank_rows=()) if is_spacing else table


def _regular_cells(content: bytes, separator: str, width: int) -> pd.DataFrame | None:
    """Parse `width` columns with Arrow, or return None unless every row is whole and quoted as a program would.

    This is several times as fast as `_any_cells`.
    """
    if b'"' in content and (b' "' in content or content.count(b'"') % 2):
        return None
    names = [str(position) for position in range(width)]
    try:
        cells = arrow_csv.read_csv(
            pa.py_buffer(content),
            arrow_csv.ReadOptions(use_threads=False, column_names=names),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    return cells.combine_chunks().to_pandas().set_axis(range(width), axis=1)


def _any_cells(content: bytes, separator: str, width: int, path: Path, n_skipped: int) -> pd.DataFrame:
    """Parse untidy text with pandas. Short rows are filled, and a few spare columns take what is too long.

    `n_skipped` is the number of the file's lines before `content`, so that a message can name the right row.
    """
    try:
        return pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            names=range(width + _SPARE_COLUMNS),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        location = re.search(r"(row|line) (\d+)", str(error))
        if location is None:
            raise NoHeaderError(f"{path} is not a table. Save it as CSV or xlsx.") from None
        unit, number = location.groups()
        row = n_skipped + int(number)
        # pandas places an open quotation by its "row", from 0, and a row that is too long by its "line", from 1.
        if unit == "row":
            raise NeigError(f"{path}, row {row + 1}: a quotation mark is never closed.") from None
        raise NeigError(f"{path}, row {row}: more cells than columns.") from None


def _read_workbook(path: Path, landmarks: Collection[str], decisive: str) -> Table:
    """Read a workbook's one sheet of data or, if none has the `decisive` column, the one with the most landmarks."""
    check_size(path, MAX_BYTES // 4)
    try:
        book = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    except (zipfile.BadZipFile, KeyError):
        raise NeigError(f"{path} is not an Excel workbook. Save it again as xlsx or CSV.") from None
    sheets = {name: cells.map(format_cell).astype(str) for name, cells in book.items() if len(cells)}
    top_rows = {name: cells[:HEADER_WITHIN].to_numpy().tolist() for name, cells in sheets.items()}
    data_sheets = [
        name
        for name, rows in top_rows.items()
        if any(_count_landmarks(row, [decisive]) and _count_landmarks(row, landmarks) > 1 for row in rows)
    ]
    if len(data_sheets) > 1:
        raise NeigError(
            f"{path} has data in the sheets {', '.join(data_sheets)}. Save each as a file of its own."
        )
    by_landmarks = sorted(top_rows, key=lambda name: -_most_landmarks(top_rows[name], landmarks))
    sheet = next(iter(data_sheets or by_landmarks), "")
    header_position = _find_header(top_rows.get(sheet, []), landmarks, path)
    cells = sheets.pop(sheet).rename(index=lambda row: row + 1)[header_position:]
    table = _table_from_cells(str(path), cells, cells.shape[1], comma_is_decimal=False)
    if sheets:
        return table.with_note(f"Only the sheet '{sheet}' is read, and not {', '.join(sheets)}.")
    return table


def _count_landmarks(row: Iterable[str], landmarks: Collection[str]) -> int:
    return len({column_name(cell) for cell in row}.intersection(landmarks))


def _most_landmarks(rows: list[list[str]], landmarks: Collection[str]) -> int:
    return max((_count_landmarks(row, landmarks) for row in rows), default=0)


def _find_header(top_rows: list[list[str]], landmarks: Collection[str], path: Path) -> int:
    """The position, from 0, of the first of the rows with the most landmarks. A file with none is refused."""
    counts = [_count_landmarks(row, landmarks) for row in top_rows]
    if not any(counts):
        first_row = next((", ".join(row) for row in top_rows if any(row)), "")[:_MAX_QUOTED_LENGTH]
        cells = [cell for cell in re.split(r"[,;|\s]+", first_row) if cell]
        is_number = [bool(re.match(r"[-+.]?\d", cell)) for cell in cells]
        if cells and np.mean(is_number) >= _NUMERIC_SHARE_OF_DATA:
            raise NoHeaderError(
                f"{path} has no header: it begins with {first_row!r}. Add a row that names the columns."
            )
        raise NoHeaderError(f"{path} has none of the expected columns; it begins with {first_row!r}.")
    position = counts.index(max(counts))
    if len(top_rows[position]) > MAX_COLUMNS:
        raise NeigError(f"{path} has {len(top_rows[position])} columns; the limit is {MAX_COLUMNS}.")
    return position


def _refuse_swallowed_rows(cells: pd.DataFrame, separator: str, width: int, path: Path) -> None:
    """Refuse a cell that holds whole rows, as when two stray quotation marks enclose all that lies between them."""
    for _, column in cells.items():
        for row, cell in column[column.str.contains("\n", regex=False)].items():
            # A cell that spans just two rows has no whole line, but has one row's worth of separators.
            lines = cell.split("\n")[1:-1] or [cell]
            if width > 1 and all(line.count(separator) == width - 1 for line in lines):
                raise NeigError(f"{path}, row {row}: a quotation mark is not closed on its line.")


def _table_from_cells(origin: str, cells: pd.DataFrame, width: int, comma_is_decimal: bool) -> Table:
    """Make a Table of cells whose first row is a header of `width` columns.

    Columns with no heading, blank rows and repeats of the header are left out.
    """
    cells = cells.apply(lambda column: column.str.strip())
    header = cells.iloc[0]
    if cells.shape[1] > width:
        _refuse_overlong_rows(origin, cells, width)
    named_columns = header.index[header != ""]
    blanks = _rows_like(cells, pd.Series("", header.index))
    # The header recurs where files were pasted one under another.
    left_out = blanks.union(_rows_like(cells, header[named_columns]))
    body = cells[named_columns].iloc[1:]
    if len(left_out) > 1:  # the first is the header itself
        body = body.drop(index=left_out[1:])
    if len(body) > MAX_ROWS:
        raise NeigError(f"{origin} has more than {MAX_ROWS:,} rows, which is the limit. Split it.")
    inner_blanks = blanks[(blanks > body.index[0]) & (blanks < body.index[-1])] if len(body) else []
    headings = {column_name(heading): heading for heading in header[named_columns]}
    body.columns = [column_name(heading) for heading in header[named_columns]]
    return Table(origin, body, headings, comma_is_decimal, blank_rows=tuple(inner_blanks))


def _refuse_overlong_rows(origin: str, cells: pd.DataFrame, width: int) -> None:
    """Refuse the first row that has a filled cell beyond the header's `width` columns."""
    is_overlong = (cells.iloc[:, width:] != "").any(axis=1)
    if not is_overlong.any():
        return
    row = is_overlong.idxmax()
    cause = "Is there an unquoted decimal comma?"
    if cells.loc[row].str.contains('"', regex=False).any():
        cause = 'It has quotation marks within a cell. Each must be doubled, as in "Say ""yes"", then go".'
    raise NeigError(f"{origin}, row {row}: more cells than columns. {cause}")


def _rows_like(cells: pd.DataFrame, row: pd.Series) -> pd.Index:
    """The numbers of the rows that have `row`'s value in each of its columns."""
    for column, value in row.items():
        cells = cells.iloc[np.flatnonzero(cells[column] == value)]
        if cells.empty:
            break
    return cells.index

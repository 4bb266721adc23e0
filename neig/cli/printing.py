"""Results go to the standard output, and all else to the standard error."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from analysis.report.document import Document


def note(message: str) -> None:
    """Tell the user something, without mixing it into a table that they may be redirecting."""
    print(message, file=sys.stderr)


def put_table(table: "pd.DataFrame", out: Path | None) -> None:
    """Write a table as CSV: to `out`, which must not exist yet, or else to the terminal."""
    from neig_common.files import write_new
    from neig_common.table_writer import csv_text

    if out is None:
        print(csv_text(table), end="")
    else:
        write_new(out, csv_text(table))
        note(f"Table: {out}")


def print_lead(report: "Document", folder: Path) -> None:
    """Print a report's opening sentences, and where its page is."""
    from analysis.report.document import PAGE

    print(report.subtitle, *report.lead, f"Report: {(folder / PAGE).resolve()}", sep="\n")

"""Read a PsychoPy Builder or Pavlovia log. It also has rows for instructions, breaks and practice."""

import pandas as pd

from analysis.data.readers.columns.trial_file import TrialFile
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import Table


def loop_counters(table: Table) -> list[str]:
    return [name for name in table.cells.columns if name.endswith(".thisn")]


def read_builder(file: TrialFile) -> TrialFile:
    """A trial's row counts its loop."""
    counters = loop_counters(file.table)
    named = file.column("trial") not in ("", "trial", "trial_number")
    outcome = "reward" if "reward" in file.roles else "choice"
    for role in ("session", "set", "block"):
        # Pavlovia writes an outer loop's counter only on the row that closes each pass.
        if file.column(role) in counters and not (file.labels(role)[file.labels(outcome) != ""] != "").any():
            file = file.with_values(role, file.labels(role).replace("", None).bfill().ffill())
    if named:
        file = file.rows(file.labels("trial") != "")
        if file.column("trial") not in counters:
            return file
    table = file.table
    answered = file.labels(outcome) != ""
    used = [name for name in counters if (table.words(name)[answered] != "").any()]
    if not used or any((table.words(name)[answered] == "").any() for name in used):
        raise NeigError(
            f"{table.origin} has rewards in several loops ({', '.join(used)}), perhaps one for practice. "
            f"Name the loop to fit with {argument(columns={'trial': 'LOOP.thisN'})}."
        )
    file = file.rows(pd.concat([table.words(name) != "" for name in used], axis=1).all(axis=1))
    outer = [name for name in used if name in (file.column("session"), file.column("block"))]
    order = _order_of_play(file.table, list(dict.fromkeys(outer + used)))
    if (
        "trial" in file.roles and not named
    ):  # a column of the conditions file, which Builder may have shuffled
        shuffled = file.table.numbers(file.column("trial"))[order.sort_values(kind="stable").index].diff() < 0
        cause = f"is not the order of play. Give {argument(columns={'trial': used[-1]})}"
        file.table.refuse_any(shuffled, file.column("trial"), cause)
        return file
    return file.with_values("trial", order)


def _order_of_play(table: Table, counters: list[str]) -> pd.Series:
    if "thisrow.t" in table and table.numbers("thisrow.t").notna().all():
        return table.numbers("thisrow.t").rank(method="dense").astype(int)
    # Builder writes the outer loop's columns first.
    order = pd.DataFrame({name: table.numbers(name) for name in counters}).groupby(counters).ngroup() + 1
    if len(counters) > 1:
        table.refuse_any(order.diff() < 0, counters[-1], "is out of order; restore the rows' original order")
    return order

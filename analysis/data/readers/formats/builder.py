"""Read a PsychoPy Builder or Pavlovia log. It also has rows for instructions, breaks and practice."""

import pandas as pd

from analysis.data.readers.columns.trial_file import TrialFile
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import Table


def loop_counters(table: Table) -> list[str]:
    """The columns such as trials.thisN, in which Builder counts each loop's passes. Other tables have none."""
    return [name for name in table.cells.columns if name.endswith(".thisn")]


def read_builder(file: TrialFile) -> TrialFile:
    """The rows of a Builder log that are trials, with trial numbers that follow the order of play.

    A trial's row is one that has a count from every loop in which rewards (or, without those, choices) occur. But if
    the user named a column of trial numbers that is no loop's counter, it is any row with such a number.
    """
    counters = loop_counters(file.table)
    is_trial_named = file.column("trial") not in ("", "trial", "trial_number")
    outcome = "reward" if "reward" in file.roles else "choice"
    file = _with_outer_loops_filled(file, counters, outcome)
    if is_trial_named:
        file = file.rows(file.labels("trial") != "")
        if file.column("trial") not in counters:
            return file

    loops = _trial_loops(file, counters, outcome)
    has_count = pd.concat([file.table.words(name) != "" for name in loops], axis=1)
    file = file.rows(has_count.all(axis=1))
    outer_loops = [name for name in loops if name in (file.column("session"), file.column("block"))]
    order = _order_of_play(file.table, list(dict.fromkeys(outer_loops + loops)))
    if is_trial_named or "trial" not in file.roles:
        return file.with_values("trial", order)

    # The numbers are a column of the conditions file, whose rows Builder may have shuffled.
    column = file.column("trial")
    numbers_as_played = file.table.numbers(column)[order.sort_values(kind="stable").index]
    cause = f"is not the order of play. Give {argument(columns={'trial': loops[-1]})}"
    file.table.refuse_any(numbers_as_played.diff() < 0, column, cause)
    return file


def _with_outer_loops_filled(file: TrialFile, counters: list[str], outcome: str) -> TrialFile:
    """Fill in a loop's counter that serves as the session, the set or the block, if no row with an `outcome` has it.

    Pavlovia writes an outer loop's counter only on the row that closes each pass.
    """
    for role in ("session", "set", "block"):
        if file.column(role) in counters:
            counts = file.labels(role)
            has_outcome = file.labels(outcome) != ""
            if not (counts[has_outcome] != "").any():
                file = file.with_values(role, counts.replace("", None).bfill().ffill())
    return file


def _trial_loops(file: TrialFile, counters: list[str], outcome: str) -> list[str]:
    """The counters of the loops that hold the trials. Every row with an `outcome` must be in all of them."""
    table = file.table
    has_outcome = file.labels(outcome) != ""
    loops = [name for name in counters if (table.words(name)[has_outcome] != "").any()]
    if not loops or any((table.words(name)[has_outcome] == "").any() for name in loops):
        raise NeigError(
            f"{table.origin} has rewards in several loops ({', '.join(loops)}), perhaps one for practice. "
            f"Name the loop to fit with {argument(columns={'trial': 'LOOP.thisN'})}."
        )
    return loops


def _order_of_play(table: Table, counters: list[str]) -> pd.Series:
    """Number the rows from 1: by their times if all have one, or else by `counters`, outermost first."""
    if "thisrow.t" in table and table.numbers("thisrow.t").notna().all():
        return table.numbers("thisrow.t").rank(method="dense").astype(int)
    # Builder writes the outer loop's columns first.
    counts = pd.DataFrame({name: table.numbers(name) for name in counters})
    order = counts.groupby(counters).ngroup() + 1
    if len(counters) > 1:
        table.refuse_any(order.diff() < 0, counters[-1], "is out of order; restore the rows' original order")
    return order

"""One table of trials, with the role of each column that has one.

A *role* is the meaning that neig gives a column, such as "choice" or "reward", whatever the file calls that column.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import pandas as pd

from analysis.data.design import StoredDesign
from analysis.data.labels import label
from neig_common.tables import Table
from schedules.files.log_format import SessionInfo
from schedules.spec.task import Task

IN_MEMORY = "the table"  # the origin of a table that came from a script, and so has no path


class Formula(NamedTuple):
    """How a column was computed from others.

    Attributes
    ----------
    role
        The role that it was computed for.
    expression
        What the user typed, such as "gain+loss".
    sources
        The columns that the expression reads.
    is_boolean
        Whether the expression gives true or false, and not a number.
    absent_words
        The words that it compares with, and that no row has.
    """

    role: str
    expression: str
    sources: tuple[str, ...]
    is_boolean: bool
    absent_words: frozenset[str]


@dataclass(frozen=True)
class TrialFile:
    """A table of trials while it is being read, with all that is known of it so far.

    Attributes
    ----------
    table
        The cells, with any computed columns.
    roles
        For each role, the column that plays it; or one for each position of an offer.
    is_from_neig
        Whether it is one of neig's logs, or an export of logs.
    info
        The contents of the JSON file beside a log.
    stored_design
        The design that neig saved with a BIDS data set.
    dialog_columns
        The columns that were added from the answers to the session's dialog.
    formulas
        How each computed column was made, by its name.
    """

    table: Table
    roles: Mapping[str, tuple[str, ...]]
    is_from_neig: bool = False
    info: SessionInfo | None = None
    stored_design: StoredDesign | None = None
    dialog_columns: tuple[str, ...] = ()
    formulas: Mapping[str, Formula] = field(default_factory=dict)

    @property
    def task(self) -> Task | None:
        """The task that was played, if a log's JSON file or a stored design says."""
        if self.info:
            return self.info.task
        return self.stored_design.task if self.stored_design else None

    @property
    def role_columns(self) -> set[str]:
        """The columns that play a role."""
        return {name for names in self.roles.values() for name in names}

    @property
    def sources(self) -> set[str]:
        """The columns from which others were computed."""
        return {name for formula in self.formulas.values() for name in formula.sources}

    @property
    def distinct_columns(self) -> pd.Index:
        """The names of the table's columns, without any name that two of them share."""
        names = self.table.cells.columns
        return names[~names.duplicated(keep=False)]

    @property
    def unused_columns(self) -> list[str]:
        """The columns that play no role, and from which none was computed."""
        used = self.sources | self.role_columns
        return [name for name in self.distinct_columns if name not in used]

    def column(self, role: str) -> str:
        """The first column that plays a role; or "" if none does, which `Table` reads as empty throughout."""
        return self.roles.get(role, ("",))[0]

    def sources_of(self, role: str) -> tuple[str, ...]:
        """The columns from which a role was computed, or else just the column that plays it."""
        column = self.column(role)
        return self.formulas[column].sources if column in self.formulas else (column,)

    def labels(self, role: str) -> pd.Series:
        """A role's cells in their standard spelling; "" where a cell is empty, or if no column plays the role."""
        return self.table.words(self.column(role), label)

    def rows(self, keep: pd.Series) -> Self:
        """The file with only the rows where `keep` is true."""
        return replace(self, table=self.table.rows(keep))

    def with_note(self, note: str) -> Self:
        """The file with one more sentence for the user on what reading left out or assumed."""
        return replace(self, table=self.table.with_note(note))

    def with_role(self, role: str, columns: tuple[str, ...]) -> Self:
        """The file with a role given to these columns."""
        return replace(self, roles={**self.roles, role: columns})

    def with_values(self, role: str, values: object) -> Self:
        """The file with a role's cells set to `values`, which is a column or one value for all rows."""
        column = self.column(role)
        if not column:
            # No heading ends in a space, so this spares a column that has the role's name but not the role.
            column = f"{role} " if role in self.table else role
        table = replace(self.table, cells=self.table.cells.assign(**{column: values}))
        return replace(self, table=table).with_role(role, (column,))

"""Notice that a table with no participant column may hold several people."""

import re
from typing import NamedTuple

import pandas as pd

from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import AdvisedError, Hints
from neig_common.arguments import argument
from neig_common.tables import column_name

_MIN_STRETCH = 10  # rows; fewer could not be fitted as a person
_PERSON_COLUMN = re.compile(
    r"(id|s|sub|subj|subject|sujet|participant|person|p|pp|ppt|vp|user|worker|player|prolific|rat|mouse|animal)"
    r"[_.]?(id|idx|pid|n|no|nr|num|number|code|name|#)?"
)


class _Candidate(NamedTuple):
    """A column that may tell people apart. The likeliest sorts first."""

    leaves_repeats: bool  # whether a trial number still comes twice within one of its levels
    rank_by_levels: int
    column: str


def refuse_several_people(file: TrialFile, hints: Hints, is_alone: bool) -> None:
    """Refuse a table with an unused column that is named as people's are, or that cuts it into long stretches.

    Stretches are taken for one person's runs or episodes where the trials are numbered on through them. So they are
    where the table is not alone, since each of several tables is usually a person.
    """
    table = file.table
    ignored = set(map(column_name, hints.ignore))
    columns = [name for name in file.unused_columns if name not in ignored]
    suspects = []
    for name in filter(_PERSON_COLUMN.fullmatch, columns):
        n_levels = table.words(name).replace("", None).nunique()
        if 1 < n_levels <= len(table.cells) / 2:  # with more, it numbers the rows
            suspects.append(name)
    if not suspects and is_alone:
        suspects = _columns_in_stretches(file, columns)
    if suspects:
        name = suspects[0]
        raise AdvisedError(
            f"{table.origin} has no column 'participant', and '{name}' may tell several people apart. If so, add "
            f"{argument(columns={'participant': name})}; if they are one person's sessions, "
            f"{argument(columns={'session': name})}; if it does not matter, {argument(ignore=name)}.",
            columns={"participant": name},
        )


def _columns_in_stretches(file: TrialFile, columns: list[str]) -> list[str]:
    """Those of `columns` whose values each fill one long stretch of rows, the likeliest to be people first."""
    numbers = pd.DataFrame({role: file.labels(role) for role in ("session", "trial")})
    has_numbers = "trial" in file.roles
    if has_numbers and not numbers.duplicated().any():
        return []
    candidates = []
    for name in columns:
        values = file.table.words(name)
        counts = values.value_counts()
        n_levels = len(counts)
        n_stretches = (values != values.shift()).sum()
        if 1 < n_levels == n_stretches and "" not in counts and counts.median() >= _MIN_STRETCH:
            leaves_repeats = has_numbers and numbers.assign(person=values).duplicated().any()
            # People are finer than their groups. If the trials' numbers tell, they are the coarsest that will do.
            rank_by_levels = n_levels if has_numbers and not leaves_repeats else -n_levels
            candidates.append(_Candidate(leaves_repeats, rank_by_levels, name))
    return [candidate.column for candidate in sorted(candidates)]

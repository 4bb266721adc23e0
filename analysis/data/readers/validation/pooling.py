"""Notice that a table with no participant column may hold several people."""

import re

import pandas as pd

from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import AdvisedError, Hints
from neig_common.arguments import argument
from neig_common.tables import column_name

_SHORTEST_STRETCH = 10  # rows; fewer could not be fitted as a person
_PERSON = re.compile(
    r"(id|s|sub|subj|subject|sujet|participant|person|p|pp|ppt|vp|user|worker|player|prolific|rat|mouse|animal)"
    r"[_.]?(id|idx|pid|n|no|nr|num|number|code|name|#)?"
)


def refuse_several_people(file: TrialFile, hints: Hints, is_alone: bool) -> None:
    """By a column that cuts it into long stretches, or that is named as people's are.

    Stretches are taken for one person's runs or episodes where the trials are numbered on through them, and where the
    table is one of several, since each of those is usually a person.
    """
    table = file.table
    ignored = set(map(column_name, hints.ignore))
    columns = [name for name in file.unused if name not in ignored]
    suspects = [
        name
        for name in filter(_PERSON.fullmatch, columns)
        if 1 < table.words(name).replace("", None).nunique() <= len(table.cells) / 2
    ]
    if not suspects and is_alone:
        suspects = _cutting_columns(file, columns)
    if suspects:
        name = suspects[0]
        raise AdvisedError(
            f"{table.origin} has no column 'participant', and '{name}' may tell several people apart. If so, add "
            f"{argument(columns={'participant': name})}; if they are one person's sessions, "
            f"{argument(columns={'session': name})}; if it does not matter, {argument(ignore=name)}.",
            columns={"participant": name},
        )


def _cutting_columns(file: TrialFile, columns: list[str]) -> list[str]:
    """Those whose values each fill one long stretch, the likeliest to be people first."""
    numbers = pd.DataFrame({role: file.labels(role) for role in ("session", "trial")})
    has_numbers = "trial" in file.roles
    if has_numbers and not numbers.duplicated().any():
        return []
    found = []
    for name in columns:
        values = file.table.words(name)
        counts = values.value_counts()
        n_stretches = (values != values.shift()).sum()
        if 1 < len(counts) == n_stretches and "" not in counts and counts.median() >= _SHORTEST_STRETCH:
            leaves_repeats = has_numbers and numbers.assign(person=values).duplicated().any()
            # People are finer than their groups. If the trials' numbers tell, they are the coarsest that will do.
            fineness = len(counts) if has_numbers and not leaves_repeats else -len(counts)
            found.append((leaves_repeats, fineness, name))
    return [name for *_, name in sorted(found)]

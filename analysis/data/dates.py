"""Take dates and clock times out of trials that are to be shared, since they can identify a participant."""

import re
from dataclasses import replace

import pandas as pd

from analysis.data.dataset import Dataset
from schedules.files.log_format import TIME_COLUMNS

# A month's name in English or French, whole or cut short.
_MONTH = (
    r"(?<![a-z])(jan(uary|v|vier)?|feb(ruary)?|f[eé]v(r|rier)?|mar(ch|s)?|apr(il)?|avr(il)?|ma[iy]|june?|juin|july?"
    r"|juil(let)?|aug(ust)?|ao[uû]t|sep(t|tember|tembre)?|oct(ober|obre)?|nov(ember|embre)?|d[eé]c(ember|embre)?)"
    r"(?![a-z])"
)
_YEAR = r"(19|20)\d\d"
# In a name that must otherwise be kept, only what can hardly be anything but a date or a time.
_SURELY_A_DATE = re.compile(
    rf"(?<!\d)({_YEAR}([-/._]\d\d?[-/._]\d|[01]\d[0-3]\d(\d{{4}}|\d{{6}})?(?!\d))|\d\d?[-/._]\d\d?[-/._]{_YEAR})"
    rf"|\d/\d\d?/\d\d|\d:\d\d:\d\d|\d[-/._ ]?{_MONTH}[-/._ ]?\d\d",
    re.IGNORECASE,
)
# Numbering sessions loses nothing that a fit needs, so the least sign of a date is enough.
_PERHAPS_A_DATE = re.compile(rf"\d{{4}}|\d[-/._:h ]\d|{_MONTH}", re.IGNORECASE)
_NAMED_COLUMNS = ("participant", "group", "task", "phase", "condition", "block", "set")
# In seconds. A session's own clock or a scanner's starts within an hour of its trials.
_LATEST_FIRST_ONSET = 3600
_EARLIEST_UNIX_TIME = 1e8  # in 1973
_TIME_DECIMALS = 5


def without_dates(dataset: Dataset) -> Dataset:
    """The same trials, with numbers in place of dated names, and clock times counted from each first trial."""
    table = dataset.table.copy()
    design = dataset.design
    if "onset" in dataset.roles:
        table = _on_the_sessions_clocks(table, [name for name in TIME_COLUMNS if name in dataset.roles])
    if any(map(_PERHAPS_A_DATE.search, table["session"].unique())):
        by_person = table.groupby("participant", sort=False)["session"]
        table["session"] = by_person.transform(lambda sessions: sessions.map(_numbers_for(sessions)))
    for column in _NAMED_COLUMNS:
        if column in dataset.roles and any(map(_SURELY_A_DATE.search, table[column].astype(str).unique())):
            numbers = _numbers_for(table[column])
            table[column] = table[column].map(numbers).fillna("")
            if column == "set":
                sets = tuple((numbers[name], options) for name, options in design.sets if name in numbers)
                design = replace(design, sets=sets)
    return replace(dataset, table=table, design=design)


def _numbers_for(names: pd.Series) -> dict[str, str]:
    """A number for each name but the empty one, as text, from 1 in the order of their first rows."""
    return {name: str(number) for number, name in enumerate(names[names != ""].unique(), 1)}


def _on_the_sessions_clocks(table: pd.DataFrame, time_columns: list[str]) -> pd.DataFrame:
    """The table with each session whose onsets look like clock times counted from its earliest onset instead."""
    sessions = [table["participant"], table["session"]]
    onsets = table["onset"]
    # Among Unix times, a 0 or a −1 is a code for a lost onset, and must not pass for the session's start.
    is_unix = onsets.groupby(sessions).transform("max") > _EARLIEST_UNIX_TIME
    onsets = onsets.mask(is_unix & (onsets <= 0))
    first_onset = onsets.groupby(sessions).transform("min")
    is_clock_time = first_onset > _LATEST_FIRST_ONSET
    table = table.assign(onset=onsets)
    for column in time_columns:
        table[column] = table[column].mask(is_clock_time, (table[column] - first_onset).round(_TIME_DECIMALS))
    return table

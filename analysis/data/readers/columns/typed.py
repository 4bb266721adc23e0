"""From one table's cells to typed columns, refusing whatever could be read in two ways."""

from collections import Counter
from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.data.games import SHOWN_CODES
from analysis.data.labels import label
from analysis.data.readers.columns.positions import by_option_from_positions, offer_from_positions
from analysis.data.readers.columns.roles import (
    BY_POSITION,
    FORCED_CODES,
    require_role,
    shown_words,
    standard_offer,
)
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import DASHES, EMPTY, Table, factorize, filled, map_distinct
from schedules.columns import COLUMNS, ONLY_IN_LOGS, OPTION_COLUMNS

# Where each trial came from. No heading begins with a space, so these clash with none of the user's.
FILE = " file"
ROW = " row"
# Every table of typed columns has these, even if no column of its file plays them.
CORE_ROLES = ("participant", "session", "trial", "choice", "reward", "rt", "best")
_OPTION_PREFIXES = tuple(f"{quantity}_" for quantity in OPTION_COLUMNS if quantity not in ONLY_IN_LOGS)


def refuse(trial: pd.Series, cause: str) -> NoReturn:
    """Raise NeigError, naming the file and the row that a trial came from. `cause` has no full stop."""
    raise NeigError(f"{trial[FILE]}, row {trial[ROW]}: {cause}.")


def refuse_first(trials: pd.DataFrame, wrong: pd.Series | np.ndarray, cause: str, remedy: str = "") -> None:
    """Raise NeigError at the first trial that is `wrong`, if there is one.

    `cause` may name columns in braces, which that trial's values replace. `remedy` is added as it is.
    """
    if wrong.any():
        trial = trials.iloc[wrong.argmax()]
        refuse(trial, ". ".join(filter(None, [cause.format_map(trial), remedy])))


def typed_roles(file: TrialFile, hints: Hints, counts: Counter[str] | None = None) -> pd.DataFrame:
    """A file's columns that have a role, each under its role's name and of its role's type, with FILE and ROW.

    `counts`, if given, tallies what was set aside, under a phrase for the user.
    """
    table = file.table
    roles = [role for role in dict.fromkeys([*CORE_ROLES, *file.roles]) if _is_kept(role)]
    columns = {role: _typed_column(file, role) for role in roles}

    if hints.miss:
        answers = pd.concat([table.text(column, label) for column in file.sources_of("choice")], axis=1)
        is_miss = answers.isin([label(code) for code in hints.miss]).any(axis=1)
        columns["choice"] = columns["choice"].mask(is_miss, "")
        if counts is not None:
            n_rewarded_misses = int((is_miss & columns["reward"].notna()).sum())
            counts["Declared misses whose logged reward was set aside"] += n_rewarded_misses
        columns["reward"] = columns["reward"].mask(is_miss)

    if len(file.roles.get("offered", ())) > 1:
        from_positions = offer_from_positions(file, columns["choice"], hints)
        if "leftmost" in columns:  # the file's own column comes first
            del from_positions["leftmost"]
        columns |= from_positions
    elif hints.positions:
        raise NeigError(
            f"{argument('positions')} needs one offered option in each of several columns: "
            f"{argument(columns={'offered': 'A,B'})}."
        )
    columns |= by_option_from_positions(file, columns.get("offered"), hints)

    if hints.shown:
        if "shown" in columns:
            columns["shown"] = columns["shown"].replace("", hints.shown)
        else:
            columns["shown"] = pd.Series(hints.shown, index=table.cells.index)

    has_option_rewards = any(name.startswith("reward_") for name in [*table.cells, *columns])
    if not has_option_rewards:
        require_role(file, "reward")
    columns[FILE] = filled(table.origin, table.cells.index)
    return pd.DataFrame(columns | {ROW: table.cells.index}, copy=False)


def user_columns(file: TrialFile) -> pd.DataFrame:
    """A file's columns that have no role, under their headings as written.

    Those that may belong to an option, such as reward_A, are named in lower case, so that they can be found later.
    """
    table = file.table
    role_columns = file.role_columns
    columns = {}
    for name in file.distinct_columns:
        if name not in role_columns:
            heading = name if name.startswith(_OPTION_PREFIXES) else table.headings.get(name, name).strip()
            columns[heading] = table.typed(name)
    return pd.DataFrame(columns, index=table.cells.index)


def group_names(table: Table, column: str, is_from_neig: bool) -> pd.Series:
    """A column of groups or conditions as written, with "" where a cell is empty.

    "None" can be a group, such as no treatment, and so can "-", as against "+". In neig's own files, so can anything
    but BIDS's n/a.
    """
    empty = {"", "n/a"} if is_from_neig else EMPTY - DASHES - {"none"}
    return table.text(column, lambda text: "" if text.lower() in empty else text)


def _is_kept(role: str) -> bool:
    """Whether a role becomes a column. Those by position become one for each option, and private ones none."""
    is_private = role in COLUMNS and COLUMNS[role].private
    return role not in BY_POSITION and not is_private


def _typed_column(file: TrialFile, role: str) -> pd.Series:
    """The column that plays a role, as text, numbers or truth values. A cell that does not suit it is refused."""
    table = file.table
    column = file.column(role)
    match role:
        case "participant":
            return _participant_ids(file)
        case "session":
            sessions = file.labels(role) if column else filled("1", table.cells.index)
            table.refuse_any(sessions == "", column, "is empty; every row needs one")
            return sessions
        case "trial":  # with no column, NaN throughout until the rows are numbered
            return table.whole_numbers(column) if column else table.numbers(column)
        case "group" | "condition":
            return group_names(table, column, file.is_from_neig)
        case "offered":
            return table.words(column, standard_offer)
        case "shown":
            words = shown_words(file)
            table.refuse_any(~words.isin(SHOWN_CODES), column, "must be chosen, all or none")
            return words
        case "forced":
            words = file.labels(role)
            table.refuse_any(~words.isin(FORCED_CODES), column, "must be 1 or 0, true or false")
            return map_distinct(words, FORCED_CODES.get, bool)
    is_label = role.startswith("place_") or (role in COLUMNS and COLUMNS[role].type in ("label", "text"))
    return file.labels(role) if is_label else table.numbers(column)


def _participant_ids(file: TrialFile) -> pd.Series:
    """Each row's ID as written. One that is empty or holds a control character is refused."""
    table = file.table
    column = file.column("participant")
    names = table.text(column)
    _, distinct = factorize(names)
    # The runner allows an ID such as NA, which in any other table may be a lost cell.
    empty = {""} if file.is_from_neig else EMPTY
    if unnamed := [name for name in distinct if name.lower() in empty]:
        table.refuse_any(names.isin(unnamed), column, "is empty, or reads as empty; every row needs an ID")
    # Control characters sort before the space.
    if unprintable := [name for name in distinct if min(name) < " "]:
        cause = "holds a tab, a line break or another unseen character"
        table.refuse_any(names.isin(unprintable), column, cause)
    return names

"""Find which of a table's columns plays which role."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import get_args

import pandas as pd

from analysis.data.games import SHOWN_CODES
from analysis.data.labels import label
from analysis.data.readers.columns.expressions import MissingColumnError, compute, names_in
from analysis.data.readers.columns.trial_file import Formula, TrialFile
from analysis.data.readers.hints import Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError, abridged, suggest
from neig_common.tables import EMPTY, Table, column_name
from schedules.columns import COLUMNS, OFFER_SEPARATOR
from schedules.files.log_format import Source

# Each role that a column takes by its name, and the names that stand in for it: hBayesDM's, BIDS's and common ones.
ROLES: dict[str, tuple[str, ...]] = {
    "participant": ("subjid", "participant_id", "subject", "subject_id", "subj"),
    "session": ("session_id",),
    "trial": ("trial_number",),
    "reward": ("outcome",),
    "rt": ("response_time", "reaction_time"),
}
ROLES |= dict.fromkeys(
    ("choice", "best", "group", "onset", "block", "phase", "task", "side", "condition"), ()
)
ROLES |= dict.fromkeys(("set", "offered", "shown", "forced", "unchosen_reward", "leftmost"), ())
# Each takes a column for each position, in the order of the offer, and gives one such as reward_A for each option.
BY_POSITION = {"rewards": "reward", "stakes": "stake", "places": "place"}
_ONLY_IF_NAMED = ("game", *BY_POSITION)  # roles that no column takes by its name alone
_LANDMARKS = ("participant", "session", "trial", "choice", "reward", "rt", "best", "group", "onset", "block")

OPTIONS_BY_SIDE = ("option_left", "option_right")
_REWARDS_BY_SIDE = ("reward_left", "reward_right")
FORCED_CODES = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("", "0", "false", "no"), False)
SHOWN_BY_TRUTH = {True: "chosen", False: "none"}  # what an expression for the role `shown` means

# Another lab's table may use one of these names for something else, such as `shown` for a time.
_AMBIGUOUS_ROLES = ("set", "offered", "shown", "forced")
_MIN_SUITABLE_SHARE = 0.8  # of such a column's filled cells, if it is to keep its role
_MIN_CELLS_TO_JUDGE_SETS = 10  # among fewer, a set may well occur only once
MAX_LISTED_COLUMNS = 60  # in a message


def landmarks(hints: Hints) -> set[str]:
    """The column names by which a file's header is known: the usual ones, and any that the user gave."""
    aliases = [alias for role_aliases in ROLES.values() for alias in role_aliases]
    named = [name for expression in hints.columns.values() for name in names_in(expression)]
    return {*_LANDMARKS, *aliases, *named}


def has_column_for(table: Table, role: str, hints: Hints) -> bool:
    """Whether a table has a column that could play this role, by its name or by the user's word."""
    named = {column_name(given): names_in(expression) for given, expression in hints.columns.items()}
    return any(name in table for name in (*named.get(role, [role]), *ROLES[role]))


def holds_trials(table: Table, hints: Hints) -> bool:
    """Whether a table has a column of choices or of rewards."""
    return has_column_for(table, "choice", hints) or has_column_for(table, "reward", hints)


def is_from_neig(table: Table) -> bool:
    """Whether a table is one of neig's logs or exports, as its column `source` shows."""
    return "source" in table and bool(table.words("source").isin(get_args(Source)).any())


def assign_roles(table: Table, hints: Hints) -> TrialFile:
    """Keep the rows that `hints.where` selects, and give each role its column.

    Columns that the user names come first, and are never read as anything else. Next come those with a role's own
    name, and then those with one of its aliases.
    """
    from_neig = is_from_neig(table)
    file = _with_named_roles(TrialFile(_select_rows(table, hints), {}, from_neig), hints)
    free_columns = _free_columns(file, hints)
    roles: dict[str, tuple[str, ...]] = {
        name: (name,) for name in free_columns if name in ROLES or (from_neig and name in COLUMNS)
    }
    for role, aliases in ROLES.items():
        if role in roles or role in file.roles:
            continue
        candidates = tuple(alias for alias in aliases if alias in free_columns)
        if len(candidates) > 1:
            raise NeigError(
                f"{table.origin}: '{candidates[0]}' and '{candidates[1]}' could each be the {role}. "
                f"Say which with {argument(columns={role: 'NAME'})}."
            )
        if candidates:
            roles[role] = candidates
    return replace(file, roles={**roles, **file.roles})


def with_suitable_roles(file: TrialFile, hints: Hints) -> TrialFile:
    """Revise the roles of a file that has a row per trial. Raises NeigError if it has no choices.

    A column loses a role that it has by its name alone, and that its values do not suit. Columns such as option_left
    and reward_left become the offer and its rewards.
    """
    require_role(file, "choice")
    named_roles = set(map(column_name, hints.columns))
    free_columns = set(_free_columns(file, hints))
    for role in _AMBIGUOUS_ROLES:
        is_by_name_alone = role in file.roles and role not in named_roles and not file.is_from_neig
        if is_by_name_alone and _suitable_share(file, role) < _MIN_SUITABLE_SHARE:
            file = _without_role(file, role)

    if "offered" not in file.roles and free_columns.issuperset(OPTIONS_BY_SIDE):
        file = file.with_role("offered", OPTIONS_BY_SIDE)
    offer_columns = file.roles.get("offered", ())
    has_rewards = any(role.partition("_")[0] in ("reward", "rewards") for role in file.roles)
    if len(offer_columns) == 2 and not has_rewards and free_columns.issuperset(_REWARDS_BY_SIDE):
        file = file.with_role("rewards", tuple(f"reward_{side}" for side in sides_of(offer_columns)))
    return file


def with_computed_column(file: TrialFile, role: str, expression: str) -> TrialFile:
    """The file with one more column, computed for this role, which has the expression for its name."""
    is_reward = role.startswith("reward")
    values, sources, is_unknown, absent_words = compute(file.table, expression, is_reward)
    if role == "choice":  # "None" may be a condition's name, but as an answer it is a miss
        for source in sources:
            is_unknown = is_unknown | (file.table.words(source) == "")
    is_boolean = pd.api.types.is_bool_dtype(values)
    if role == "shown" and is_boolean:
        values = values.map(SHOWN_BY_TRUTH)
    elif is_reward or role == "choice" or not is_boolean:
        values = values.astype(float).mask(is_unknown)
    else:
        values = values.astype(float)
    name = column_name(expression)
    table = replace(file.table, cells=file.table.cells.assign(**{name: values}))
    formula = Formula(role, expression, sources, is_boolean, absent_words)
    return replace(file, table=table, formulas={**file.formulas, name: formula})


def sides_of(columns: Sequence[str]) -> list[str]:
    """The side, "left" or "right", of each of two columns of offers; empty unless there are two.

    The first is the left one, unless their names say otherwise, as stim_right and stim_left or stim_r and stim_l do.
    """
    if len(columns) != 2:
        return []
    first, second = columns
    differences = [(one, other) for one, other in zip_longest(first, second) if one != other]
    is_right_first = ("right" in first and "left" in second) or differences == [("r", "l")]
    return ["right", "left"] if is_right_first else ["left", "right"]


def require_role(file: TrialFile, role: str) -> None:
    """Raise NeigError, listing the file's columns, unless one of them plays this role."""
    if role not in file.roles:
        raise NeigError(
            f"{file.table.origin} has no column '{role}'. Say which it is with {argument(columns={role: 'NAME'})}; "
            f"there are: {abridged(file.table.cells.columns, MAX_LISTED_COLUMNS)}."
        )


def shown_words(file: TrialFile) -> pd.Series:
    """The cells of the role `shown`, in lower case. In this column "none" is a value, and no empty cell."""
    return file.table.text(
        file.column("shown"), lambda text: "" if text.lower() in EMPTY - {"none"} else text.lower()
    )


def standard_offer(cell: str) -> str:
    """An offer such as "A|B", with each option named once and in its standard spelling."""
    names = [label(name) for name in cell.split(OFFER_SEPARATOR)]
    return OFFER_SEPARATOR.join(dict.fromkeys(name for name in names if name))


def _select_rows(table: Table, hints: Hints) -> Table:
    """The rows that have one of the values of `hints.where` in each of its columns."""
    for heading, values in hints.where.items():
        column = column_name(heading)
        if column not in table:
            suggestion = suggest(column, table.cells.columns)
            raise NeigError(f"{argument('where')}: {table.origin} has no column '{heading}'. {suggestion}")
        table = table.rows(table.text(column, label).isin([label(value) for value in values]))
    return table


def _free_columns(file: TrialFile, hints: Hints) -> list[str]:
    """The columns that have no role yet, and that the user has not asked to ignore."""
    taken = {*map(column_name, hints.ignore), *file.role_columns}
    return [name for name in file.table.cells.columns if name not in taken]


def _with_named_roles(file: TrialFile, hints: Hints) -> TrialFile:
    """The file with the roles of --column. A column of exactly the name given comes before any list or expression."""
    for given, expression in hints.columns.items():
        role = column_name(given)
        is_of_an_option = role.partition("_")[0] in BY_POSITION.values() and "_" in role  # as reward_A is
        if role not in (*ROLES, *_ONLY_IF_NAMED) and not is_of_an_option:
            raise NeigError(
                f"{argument('columns')}: we have no column '{role}'. {suggest(role, [*ROLES, *_ONLY_IF_NAMED])}"
            )
        is_list = role in ("offered", *BY_POSITION) and column_name(expression) not in file.table
        items = expression.split(",") if is_list else [expression]
        try:
            for item in items:
                if column_name(item) not in file.table:
                    file = with_computed_column(file, role, item)
        except MissingColumnError:
            if file.is_from_neig and role in file.table:  # neig's logs need no renaming
                continue
            raise
        file = file.with_role(role, tuple(map(column_name, items)))
    return file


def _suitable_share(file: TrialFile, role: str) -> float:
    """The share of a column's filled cells that make sense in one of the ambiguous roles; NaN if none is filled."""
    cells = shown_words(file) if role == "shown" else file.labels(role)
    cells = cells[cells != ""]
    if role == "set":  # a set comes up more than once
        suits = cells.duplicated(keep=False) | (len(cells) < _MIN_CELLS_TO_JUDGE_SETS)
    elif role == "offered":  # an offer holds its choice, or else the column lists options somewhere
        counts = pd.DataFrame({"offer": cells, "choice": file.labels("choice")[cells.index]}).value_counts()
        holds_choice = [
            choice in standard_offer(offer).split(OFFER_SEPARATOR) for offer, choice in counts.index
        ]
        lists_options = cells.str.contains("|", regex=False).any()
        suits = pd.Series(holds_choice, dtype=bool).repeat(counts.to_numpy()) | lists_options
    else:
        suits = cells.isin(SHOWN_CODES if role == "shown" else FORCED_CODES)
    return float(suits.mean())


def _without_role(file: TrialFile, role: str) -> TrialFile:
    """The file with a role taken from a column that does not suit it, and a note that says so."""
    roles = {name: columns for name, columns in file.roles.items() if name != role}
    note = f"The values of '{role}' do not suit that role, so it is kept as an ordinary column."
    return replace(file, roles=roles).with_note(note)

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

# Each role, and the names that stand in for its own: hBayesDM's, BIDS's and common ones.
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
SIDES = ("option_left", "option_right")
FORCED_CODES = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("", "0", "false", "no"), False)
_MAX_LISTED = 60  # columns, in a message
_LANDMARKS = ("participant", "session", "trial", "choice", "reward", "rt", "best", "group", "onset", "block")
# Each takes a column for each position, in the order of the offer, and gives one such as reward_A for each option.
BY_POSITION = {"rewards": "reward", "stakes": "stake", "places": "place"}
_REWARDS_BY_SIDE = ("reward_left", "reward_right")
_ONLY_IF_NAMED = ("game", *BY_POSITION)


def landmarks(hints: Hints) -> set[str]:
    """The names by which a header is known."""
    named = [name for expression in hints.columns.values() for name in names_in(expression)]
    return {*_LANDMARKS, *(alias for aliases in ROLES.values() for alias in aliases), *named}


def has_column_for(table: Table, role: str, hints: Hints) -> bool:
    named = {column_name(role): names_in(expression) for role, expression in hints.columns.items()}
    return any(name in table for name in (*named.get(role, [role]), *ROLES[role]))


def holds_trials(table: Table, hints: Hints) -> bool:
    return has_column_for(table, "choice", hints) or has_column_for(table, "reward", hints)


def is_ours(table: Table) -> bool:
    return "source" in table and bool(table.words("source").isin(get_args(Source)).any())


def assign_roles(table: Table, hints: Hints) -> TrialFile:
    """Columns that the user names come first, and are never read as anything else."""
    ours = is_ours(table)
    file = _with_named_roles(TrialFile(_selected(table, hints), {}, ours), hints)
    table = file.table
    named = dict(file.roles)
    taken = {*map(column_name, hints.ignore), *(name for names in named.values() for name in names)}
    free = [name for name in table.cells.columns if name not in taken]
    roles: dict[str, tuple[str, ...]] = {
        name: (name,) for name in free if name in ROLES or (ours and name in COLUMNS)
    }
    for role, aliases in ROLES.items():
        if role not in roles and role not in named and (found := tuple(a for a in aliases if a in free)):
            if len(found) > 1:
                raise NeigError(
                    f"{table.origin}: '{found[0]}' and '{found[1]}' could each be the {role}. "
                    f"Say which with {argument(columns={role: 'NAME'})}."
                )
            roles[role] = found
    return replace(file, roles=roles | named)


def with_suitable_roles(file: TrialFile, hints: Hints) -> TrialFile:
    """Once each row is a trial: drop the roles that a column had by its name alone, and add those of the two sides."""
    require(file, "choice")
    named = set(map(column_name, hints.columns))
    taken = {*map(column_name, hints.ignore), *(name for names in file.roles.values() for name in names)}
    free = [name for name in file.table.cells.columns if name not in taken]
    file = _without_unsuited(
        file, [role for role in ("set", "offered", "shown", "forced") if role not in named]
    )
    if "offered" not in file.roles and all(side in free for side in SIDES):
        file = replace(file, roles={**file.roles, "offered": SIDES})
    has_rewards = any(role.partition("_")[0] in ("reward", "rewards") for role in file.roles)
    if len(file.roles.get("offered", ())) == 2 and not has_rewards and set(_REWARDS_BY_SIDE) <= set(free):
        rewards = tuple(f"reward_{side}" for side in sides_of(file.roles["offered"]))
        file = replace(file, roles={**file.roles, "rewards": rewards})
    return file


def sides_of(columns: Sequence[str]) -> list[str]:
    """The side of each of two columns of offers. The first is the left one, unless their names say otherwise."""
    if len(columns) != 2:
        return []
    first, second = columns
    differences = [pair for pair in zip_longest(first, second) if pair[0] != pair[1]]
    is_right_first = ("right" in first and "left" in second) or differences == [("r", "l")]
    return ["right", "left"] if is_right_first else ["left", "right"]


def require(file: TrialFile, role: str) -> None:
    if role not in file.roles:
        raise NeigError(
            f"{file.table.origin} has no column '{role}'. Say which it is with {argument(columns={role: 'NAME'})}; "
            f"there are: {abridged(file.table.cells.columns, _MAX_LISTED)}."
        )


def shown_words(file: TrialFile) -> pd.Series:
    """Here "none" is a value, and no empty cell."""
    return file.table.text(
        file.column("shown"), lambda text: "" if text.lower() in EMPTY - {"none"} else text.lower()
    )


def offer_of(cell: str) -> str:
    return OFFER_SEPARATOR.join(dict.fromkeys(filter(None, map(label, cell.split(OFFER_SEPARATOR)))))


def _selected(table: Table, hints: Hints) -> Table:
    for heading, values in hints.where.items():
        if (column := column_name(heading)) not in table:
            raise NeigError(
                f"{argument('where')}: {table.origin} has no column '{heading}'. {suggest(column, table.cells.columns)}"
            )
        table = table.rows(table.text(column, label).isin([label(value) for value in values]))
    return table


def _with_named_roles(file: TrialFile, hints: Hints) -> TrialFile:
    """With the roles of --column. A column of exactly that name comes before any list or expression."""
    for given, expression in hints.columns.items():
        role = column_name(given)
        is_of_an_option = role.partition("_")[0] in BY_POSITION.values() and "_" in role
        if role not in (*ROLES, *_ONLY_IF_NAMED) and not is_of_an_option:
            raise NeigError(
                f"{argument('columns')}: we have no column '{role}'. {suggest(role, [*ROLES, *_ONLY_IF_NAMED])}"
            )
        is_list = role in ("offered", *BY_POSITION) and column_name(expression) not in file.table
        items = expression.split(",") if is_list else [expression]
        try:
            for item in items:
                if column_name(item) not in file.table:
                    file = with_computed(file, role, item)
        except MissingColumnError:
            if file.is_ours and role in file.table:  # our own logs need no renaming
                continue
            raise
        file = replace(file, roles={**file.roles, role: tuple(map(column_name, items))})
    return file


def with_computed(file: TrialFile, role: str, expression: str) -> TrialFile:
    """With one more column, which has the expression for its name."""
    values, sources, is_unknown, absent = compute(file.table, expression, role.startswith("reward"))
    if role == "choice":  # "None" may be a condition's name, but as an answer it is a miss
        for source in sources:
            is_unknown = is_unknown | (file.table.words(source) == "")
    is_true_or_false = pd.api.types.is_bool_dtype(values)
    if role == "shown" and is_true_or_false:
        values = values.map({True: "chosen", False: "none"})
    elif role.startswith("reward") or role == "choice" or not is_true_or_false:
        values = values.astype(float).mask(is_unknown)
    else:
        values = values.astype(float)
    name = column_name(expression)
    table = replace(file.table, cells=file.table.cells.assign(**{name: values}))
    formula = Formula(role, expression, sources, is_true_or_false, absent)
    return replace(file, table=table, formulas={**file.formulas, name: formula})


def _without_unsuited(file: TrialFile, roles: list[str]) -> TrialFile:
    """An older table may use one of these names for something else, such as `shown` for a time."""
    for role in (role for role in roles if role in file.roles and not file.is_ours):
        cells = shown_words(file) if role == "shown" else file.labels(role)
        cells = cells[cells != ""]
        if role == "set":
            suits = cells.duplicated(keep=False) | (len(cells) < 10)
        elif role == "offered":
            pairs = pd.DataFrame(
                {"offer": cells, "choice": file.labels("choice")[cells.index]}
            ).value_counts()
            names = [choice in offer_of(offer).split(OFFER_SEPARATOR) for offer, choice in pairs.index]
            suits = (
                pd.Series(names, dtype=bool).repeat(pairs.to_numpy())
                | cells.str.contains("|", regex=False).any()
            )
        else:
            suits = cells.isin(SHOWN_CODES if role == "shown" else FORCED_CODES)
        if suits.mean() < 0.8:
            file = replace(file, roles={name: own for name, own in file.roles.items() if name != role})
            file = file.with_note(
                f"The values of '{role}' do not suit that role, so it is kept as an ordinary column."
            )
    return file

"""From one table's cells to typed columns, refusing whatever could be read in two ways."""

from collections import Counter
from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.data.games import SHOWN_CODES
from analysis.data.labels import label
from analysis.data.option_columns import EMPTY_PLACE
from analysis.data.readers.columns.roles import (
    BY_POSITION,
    FORCED_CODES,
    offer_of,
    require,
    shown_words,
    sides_of,
)
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.hints import Hints
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.tables import DASHES, EMPTY, Table, factorize, filled, map_distinct
from schedules.columns import COLUMNS, OFFER_SEPARATOR, ONLY_IN_LOGS, OPTION_COLUMNS

# Where each trial came from. No heading begins with a space, so these clash with none of the user's.
FILE = " file"
ROW = " row"
ALWAYS = ("participant", "session", "trial", "choice", "reward", "rt", "best")
_PER_OPTION = tuple(f"{what}_" for what in OPTION_COLUMNS if what not in ONLY_IN_LOGS)


def refuse(trial: pd.Series, cause: str) -> NoReturn:
    raise NeigError(f"{trial[FILE]}, row {trial[ROW]}: {cause}.")


def refuse_first(trials: pd.DataFrame, wrong: pd.Series | np.ndarray, cause: str, cure: str = "") -> None:
    """Refuse the first trial that is `wrong`. `cause` may name its columns in braces; `cure` is added as it is."""
    if wrong.any():
        trial = trials.iloc[wrong.argmax()]
        refuse(trial, ". ".join(filter(None, [cause.format_map(trial), cure])))


def typed_roles(file: TrialFile, hints: Hints, counts: Counter[str] | None = None) -> pd.DataFrame:
    """The columns that have a role, under the roles' names."""
    table = file.table
    roles = [role for role in dict.fromkeys([*ALWAYS, *file.roles]) if _is_kept(role)]
    columns = {role: _typed(file, role) for role in roles}
    if hints.miss:
        answers = pd.concat([table.text(column, label) for column in file.read_for("choice")], axis=1)
        is_miss = answers.isin([label(code) for code in hints.miss]).any(axis=1)
        columns["choice"] = columns["choice"].mask(is_miss, "")
        if counts is not None:
            counts["Rewards logged on a declared miss were set aside"] += int(
                (is_miss & columns["reward"].notna()).sum()
            )
        columns["reward"] = columns["reward"].mask(is_miss)
    if len(file.roles.get("offered", ())) > 1:
        by_position = _options_by_position(file, columns["choice"], hints)
        if "leftmost" in columns:
            del by_position["leftmost"]
        columns |= by_position
    elif hints.positions:
        raise NeigError(
            f"{argument('positions')} needs one offered option in each of several columns: "
            f"{argument(columns={'offered': 'A,B'})}."
        )
    columns |= _by_option(file, columns, hints)
    if "shown" not in columns and hints.shown:
        columns["shown"] = pd.Series(hints.shown, index=table.cells.index)
    elif hints.shown:
        columns["shown"] = columns["shown"].replace("", hints.shown)
    if "reward" not in file.roles and not any(
        name.startswith("reward_") for name in [*table.cells, *columns]
    ):
        require(file, "reward")
    return pd.DataFrame(
        columns | {FILE: filled(table.origin, table.cells.index), ROW: table.cells.index}, copy=False
    )


def other_columns(file: TrialFile) -> pd.DataFrame:
    """The user's own, as they were headed. Those that may belong to an option are in lower case."""
    table = file.table
    used = {name for names in file.roles.values() for name in names}
    names = table.cells.columns[~table.cells.columns.duplicated(keep=False)]
    return pd.DataFrame(
        {
            name if name.startswith(_PER_OPTION) else table.headings.get(name, name).strip(): table.typed(
                name
            )
            for name in names
            if name not in used
        },
        index=table.cells.index,
    )


def group_names(table: Table, column: str, is_ours: bool) -> pd.Series:
    """As written. "None" can be a group, such as no treatment, and so can "-", as against "+"."""
    empty = {"", "n/a"} if is_ours else EMPTY - DASHES - {"none"}
    return table.text(column, lambda text: "" if text.lower() in empty else text)


def _is_kept(role: str) -> bool:
    return role not in BY_POSITION and (role not in COLUMNS or not COLUMNS[role].private)


def _typed(file: TrialFile, role: str) -> pd.Series:
    table = file.table
    column = file.column(role)
    match role:
        case "participant":
            return _participants(file)
        case "session":
            sessions = file.labels(role) if column else filled("1", table.cells.index)
            table.refuse_any(sessions == "", column, "is empty; every row needs one")
            return sessions
        case "trial":
            return table.whole_numbers(column) if column else table.numbers(column)
        case "group" | "condition":
            return group_names(table, column, file.is_ours)
        case "offered":
            return table.words(column, offer_of)
        case "shown":
            table.refuse_any(
                ~(words := shown_words(file)).isin(SHOWN_CODES), column, "must be chosen, all or none"
            )
            return words
        case "forced":
            table.refuse_any(
                ~(words := file.labels(role)).isin(FORCED_CODES), column, "must be 1 or 0, true or false"
            )
            return map_distinct(words, FORCED_CODES.get, bool)
    is_label = role.startswith("place_") or (role in COLUMNS and COLUMNS[role].type in ("label", "text"))
    return file.labels(role) if is_label else table.numbers(column)


def _participants(file: TrialFile) -> pd.Series:
    table = file.table
    column = file.column("participant")
    names = table.text(column)
    distinct = factorize(names)[1]
    # The runner allows an ID such as NA, which in any other table may be a lost cell.
    if unnamed := [name for name in distinct if name.lower() in ({""} if file.is_ours else EMPTY)]:
        table.refuse_any(names.isin(unnamed), column, "is empty, or reads as empty; every row needs an ID")
    if unseen := [name for name in distinct if min(name) < " "]:
        table.refuse_any(names.isin(unseen), column, "holds a tab, a line break or another unseen character")
    return names


def _options_by_position(file: TrialFile, choices: pd.Series, hints: Hints) -> dict[str, pd.Series]:
    """The offer, from a column for each position; and the choice, if it names a position."""
    places = [file.table.words(column, label) for column in file.roles["offered"]]
    offers = map_distinct(places[0].str.cat(places[1:], sep=OFFER_SEPARATOR), offer_of)
    sides = sides_of(file.roles["offered"])
    leftmost = places[sides.index("left") if sides else 0]
    leftmost = leftmost.mask((leftmost == "") & (offers != ""), EMPTY_PLACE)
    codes = [label(code) for code in hints.positions] or sides
    if hints.positions and len(codes) != len(places):
        raise NeigError(
            f"{argument('positions')} needs a code for each of {', '.join(file.roles['offered'])}."
        )
    names_an_option = any(place.isin(codes).any() for place in places)
    if not hints.positions and (names_an_option or not choices.isin(codes).any()):
        return {"offered": offers, "leftmost": leftmost}
    file.table.refuse_any(
        ~choices.isin(["", *codes]), file.column("choice"), f"is none of {', '.join(codes)}"
    )
    chosen = choices.case_when([(choices == code, place) for code, place in zip(codes, places, strict=True)])
    file.table.refuse_any((chosen == "") & (choices != ""), file.column("choice"), "names an empty position")
    return {"offered": offers, "leftmost": leftmost, "choice": chosen, "side": choices}


def _by_option(file: TrialFile, columns: dict[str, pd.Series], hints: Hints) -> dict[str, pd.Series]:
    """A column such as reward_A for each option, from those that are given for each position."""
    found = {}
    for role, what in BY_POSITION.items():
        if role not in file.roles:
            continue
        options = _option_at_each_position(file, columns, hints, role)
        if len(options) != len(file.roles[role]):
            raise NeigError(
                f"{argument('columns')} {role} needs a column for each of the {len(options)} positions, in their order."
            )
        table = file.table
        values = [
            table.words(name, label) if what == "place" else table.numbers(name) for name in file.roles[role]
        ]
        for name in sorted({name for position in options for name in position.unique()} - {""}):
            nothing = pd.Series("" if what == "place" else np.nan, table.cells.index)
            cases = [(position == name, cells) for position, cells in zip(options, values, strict=True)]
            found[f"{what}_{name}"] = nothing.case_when(cases)
    return found


def _option_at_each_position(
    file: TrialFile, columns: dict[str, pd.Series], hints: Hints, role: str
) -> list[pd.Series]:
    """By the columns of the offer, or the order within its one column, or else that of --options."""
    if len(file.roles.get("offered", ())) > 1:
        return [file.table.words(column, label) for column in file.roles["offered"]]
    if "offered" in columns:
        offers = columns["offered"].str.split(OFFER_SEPARATOR, expand=True)
        return [offers[position].fillna("") for position in offers]
    if not hints.options:
        raise NeigError(
            f"{argument('columns')} {role} goes by position, and nothing says which option is in which. Add "
            f"{argument(columns={'offered': 'A,B'})}; "
            f"or, if the options never move, list them in that order with {argument(options='A,B')}."
        )
    return [pd.Series(label(name), file.table.cells.index) for name in hints.options]

"""Hand trials to a script as a pandas table, and take them back after it may have changed them."""

import weakref
from functools import lru_cache

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.design import Design, StoredDesign
from analysis.data.readers.columns.trial_file import IN_MEMORY, TrialFile
from analysis.data.readers.columns.typed import CORE_ROLES, typed_roles
from analysis.data.readers.hints import Hints
from analysis.data.readers.validation.checks import check_dataset
from analysis.data.readers.validation.ordering import in_order_of_play
from analysis.data.readers.validation.people import with_one_group
from neig_common.errors import NeigError
from neig_common.tables import as_table
from schedules.columns import COLUMNS

# Without one of these, the same trials would be read as other games. So a script may not drop them.
_GAME_COLUMNS = frozenset({"set", "game", "offered", "shown", "forced"})
# By the id of each table that a script has passed and still holds: a copy of it as last read, and the result.
_CACHE: dict[int, tuple[pd.DataFrame, Dataset]] = {}


def to_frame(dataset: Dataset) -> pd.DataFrame:
    """A data set's table, with its design and all else that `from_frame` needs in `attrs`."""
    frame = dataset.table.copy(deep=False)
    frame.attrs = {  # plain values, which Parquet can keep
        "design": StoredDesign.of(dataset.design).model_dump_json(),
        "roles": sorted(dataset.roles),
        "unfinished": sorted(dataset.unfinished),
        "personal": sorted(dataset.personal),
        "notes": dataset.notes,
    }
    return frame


def from_frame(frame: pd.DataFrame) -> Dataset:
    """Check a table that came from `to_frame`, and which a script may have changed, and make it a data set again.

    A script may pass one table many times, as to `score`. It is read again only if it has changed.
    """
    if cached := _CACHE.get(id(frame)):
        copy, dataset = cached
        if frame.attrs == copy.attrs and frame.equals(copy):
            return dataset
    else:
        weakref.finalize(frame, _CACHE.pop, id(frame), None)
    copy = frame.copy()
    dataset = _read_frame(copy)
    _CACHE[id(frame)] = copy, dataset
    return dataset


def _read_frame(frame: pd.DataFrame) -> Dataset:
    """Type, sort and check a table's trials again, under the design in its `attrs`."""
    if "design" not in frame.attrs:
        raise NeigError(
            "These trials carry no design. Pass them through neig.load(trials, task=... or rewards=...)."
        )
    design = _parse_design(frame.attrs["design"])
    table = as_table(frame, IN_MEMORY)
    table.require(["participant", "choice", "reward"])
    if frame.empty:
        raise NeigError("These trials have no rows.")
    roles = _roles_of(frame, design)
    stored_game_columns = _GAME_COLUMNS.intersection(frame.attrs.get("roles", ()))
    table.require((roles & _GAME_COLUMNS) | stored_game_columns)

    retyped_roles = roles & {*CORE_ROLES, *_GAME_COLUMNS, "group"}
    file = TrialFile(table, {role: (role,) for role in retyped_roles}, is_from_neig="source" in roles)
    retyped = typed_roles(file, Hints())
    if "trial" not in roles:
        retyped["trial"] = np.arange(len(retyped))
    untouched = table.cells.set_axis(frame.columns, axis=1).drop(columns=retyped.columns, errors="ignore")
    trials = pd.concat([retyped, untouched], axis=1)
    if "group" in roles:
        trials = with_one_group(trials)
    notes: list[str] = []
    trials = in_order_of_play(trials, roles, notes)

    dataset = Dataset(
        design,
        trials,
        roles=frozenset((roles | set(CORE_ROLES)) & set(trials.columns)),
        notes=_merge_notes(tuple(frame.attrs.get("notes", ())), notes),
        unfinished=frozenset(frame.attrs.get("unfinished", ())),
        personal=frozenset(frame.attrs.get("personal", ())),
    )
    return check_dataset(dataset)


def _roles_of(frame: pd.DataFrame, design: Design) -> set[str]:
    """The table's columns that have a role.

    A column that the script added has none, whatever its name, unless it is the group or an option's reward or rank.
    """
    by_option = {f"{quantity}_{option}" for quantity in ("reward", "rank") for option in design.options}
    # Version 0.1 stored no roles, and kept no column without one.
    stored_roles = set(frame.attrs.get("roles", COLUMNS.keys() - _GAME_COLUMNS))
    roles = stored_roles | by_option | {"group"}
    return roles & set(frame.columns)


def _merge_notes(from_loading: tuple[str, ...], from_checking: list[str]) -> tuple[str, ...]:
    """The notes from loading, and then the new ones. One that differs only in the place in its brackets is not new."""
    beginnings = {note.partition("(")[0] for note in from_loading}
    new_notes = [note for note in from_checking if note.partition("(")[0] not in beginnings]
    return (*from_loading, *new_notes)


@lru_cache(maxsize=16)
def _parse_design(stored: str) -> Design:
    return StoredDesign.model_validate_json(stored).design()

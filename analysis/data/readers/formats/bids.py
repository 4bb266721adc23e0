"""Read a BIDS events or behaviour file, with what its name and its data set say."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from analysis.data.bids import DESIGN_FILE
from analysis.data.design import StoredDesign
from analysis.data.labels import label
from analysis.data.readers.columns.trial_file import TrialFile
from analysis.data.readers.columns.typed import group_names
from analysis.data.readers.formats.plain import without_other_events
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.files import read_text
from neig_common.table_reader import read_table
from schedules.files.log_format import person_key

_EVENTS_ENDING = "_events.tsv"
_BEHAVIOUR_ENDING = "_beh.tsv"
BIDS_ENDINGS = (_EVENTS_ENDING, _BEHAVIOUR_ENDING)
_ENTITY = re.compile(r"(?:^|_)(sub|ses|task|run)-([A-Za-z0-9+]+)")
_MAX_DEPTH = 4  # folders above a file: its data type's, its session's, its subject's and the data set's
_MAX_DESIGN_BYTES = 1_000_000


def is_bids(folder: Path) -> bool:
    """Whether a folder is the top of a BIDS data set."""
    return (folder / "dataset_description.json").is_file()


def bids_files(folder: Path) -> list[Path]:
    """The events and behaviour files of all of a BIDS data set's subjects."""
    return [path for ending in BIDS_ENDINGS for path in folder.glob(f"sub-*/**/*{ending}")]


def superseded_files(has_choice: Mapping[Path, bool]) -> list[Path]:
    """The files to leave out where a data set has both events and behaviour files. Events with choices come first.

    `has_choice` says of each file whether it has a column of choices.
    """
    events = [path for path in has_choice if has_choice[path] and path.name.endswith(_EVENTS_ENDING)]
    event_runs = {path.name.removesuffix(_EVENTS_ENDING) for path in events}
    event_tasks = {_entities(path).get("task") for path in events}
    behaviour = [path for path in has_choice if path.name.endswith(_BEHAVIOUR_ENDING)]
    behaviour_runs = {path.name.removesuffix(_BEHAVIOUR_ENDING) for path in behaviour}

    def is_superseded(path: Path) -> bool:
        if path.name.endswith(_BEHAVIOUR_ENDING):
            is_another_task = bool(event_tasks) and _entities(path).get("task") not in event_tasks
            return path.name.removesuffix(_BEHAVIOUR_ENDING) in event_runs or is_another_task
        return not has_choice[path] and path.name.removesuffix(_EVENTS_ENDING) in behaviour_runs

    return list(filter(is_superseded, has_choice))


def read_bids(file: TrialFile, path: Path) -> TrialFile:
    """The trials of the BIDS file at `path`, with their group and any design that neig stored in the data set.

    The file's name gives the participant, the session and the task, unless columns do. Each run is a session, so
    learning restarts with it.
    """
    entities = _entities(path)
    file = without_other_events(file, "trial_type")
    from_name = {
        "participant": entities.get("sub"),
        "session": " run ".join(entities[key] for key in ("ses", "run") if key in entities),
        "task": entities.get("task"),
    }
    for role, value in from_name.items():
        if value and role not in file.roles:
            file = file.with_values(role, value)
    if "sub" in entities and (listing := _find_above(path, "participants.tsv")):
        file = _with_group(file, entities["sub"], listing)
    if design_path := _find_above(path, DESIGN_FILE):
        try:
            design = StoredDesign.model_validate_json(read_text(design_path, _MAX_DESIGN_BYTES))
        except ValidationError:
            raise NeigError(
                f"{design_path} is damaged. Remove it, and give {argument('task')} or {argument('rewards')}."
            ) from None
        file = replace(file, stored_design=design)
    return file


def _entities(path: Path) -> dict[str, str]:
    """The labels in a BIDS file's name, such as {"sub": "01", "task": "bandit"}."""
    return dict(_ENTITY.findall(path.name))


def _find_above(path: Path, name: str) -> Path | None:
    """The nearest file of this name in the folders that hold `path`, or None."""
    for folder in path.resolve().parents[:_MAX_DEPTH]:
        if (folder / name).is_file():
            return folder / name
    return None


def _with_group(file: TrialFile, subject: str, listing: Path) -> TrialFile:
    """The file with the group that participants.tsv gives its subject, if any. Its own groups must agree."""
    people = read_table(listing, ("participant_id",))
    # Listings often leave out the prefix, and a spreadsheet then makes 01 into 1.
    names = people.text("participant_id", lambda name: name.removeprefix("sub-"))
    is_subject = names == subject
    if not is_subject.any():
        is_subject = names.map(label) == label(subject)
    listed_groups = group_names(people.rows(is_subject), "group", file.is_from_neig)
    group = next(iter(listed_groups), "")
    if not group:
        return file
    column = file.column("group")
    groups_in_file = group_names(file.table, column, file.is_from_neig).map(person_key)
    differs = ~groups_in_file.isin(["", person_key(group)])
    file.table.refuse_any(differs, column, f"is '{group}' in {listing}. Make them agree")
    return file.with_values("group", group)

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

BIDS_ENDINGS = ("_events.tsv", "_beh.tsv")
_ENTITY = re.compile(r"(?:^|_)(sub|ses|task|run)-([A-Za-z0-9+]+)")


def is_bids(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file()


def bids_files(folder: Path) -> list[Path]:
    return [path for ending in BIDS_ENDINGS for path in folder.glob(f"sub-*/**/*{ending}")]


def superseded(has_choice: Mapping[Path, bool]) -> list[Path]:
    """The tables to leave out where trials are in both kinds of file. Events come first, if they have choices."""
    events, behaviour = BIDS_ENDINGS
    with_choices = [path for path in has_choice if has_choice[path] and path.name.endswith(events)]
    runs = {path.name.removesuffix(events) for path in with_choices}
    tasks = set(map(_task_of, with_choices))
    other_runs = {path.name.removesuffix(behaviour) for path in has_choice if path.name.endswith(behaviour)}

    def is_superseded(path: Path) -> bool:
        if path.name.endswith(behaviour):
            return path.name.removesuffix(behaviour) in runs or bool(tasks and _task_of(path) not in tasks)
        return not has_choice[path] and path.name.removesuffix(events) in other_runs

    return list(filter(is_superseded, has_choice))


def _task_of(path: Path) -> str | None:
    return dict(_ENTITY.findall(path.name)).get("task")


def read_events(file: TrialFile, path: Path) -> TrialFile:
    """Each run is a session: learning restarts."""
    entities = dict(_ENTITY.findall(path.name))
    session = " run ".join(entities[key] for key in ("ses", "run") if key in entities)
    file = without_other_events(file, "trial_type")
    for role, value in {
        "participant": entities.get("sub"),
        "session": session,
        "task": entities.get("task"),
    }.items():
        if value and role not in file.roles:
            file = file.with_values(role, value)
    if "sub" in entities and (listing := _above(path, "participants.tsv")):
        file = _with_group(file, entities["sub"], listing)
    if design := _above(path, DESIGN_FILE):
        try:
            return replace(file, stored=StoredDesign.model_validate_json(read_text(design, 1_000_000)))
        except ValidationError:
            raise NeigError(
                f"{design} is damaged. Remove it, and give {argument('task')} or {argument('rewards')}."
            ) from None
    return file


def _above(events: Path, name: str) -> Path | None:
    return next((folder / name for folder in events.resolve().parents[:4] if (folder / name).is_file()), None)


def _with_group(file: TrialFile, subject: str, listing: Path) -> TrialFile:
    people = read_table(listing, ("participant_id",))
    # Listings often leave out the prefix, and a spreadsheet then makes 01 into 1.
    names = people.text("participant_id", lambda name: name.removeprefix("sub-"))
    is_theirs = names == subject
    if not is_theirs.any():
        is_theirs = names.map(label) == label(subject)
    listed = group_names(people.rows(is_theirs), "group", file.is_ours)
    if not (group := next(iter(listed), "")):
        return file
    differs = ~group_names(file.table, file.column("group"), file.is_ours).map(person_key).isin(
        ["", person_key(group)]
    )
    file.table.refuse_any(differs, file.column("group"), f"is '{group}' in {listing}. Make them agree")
    return file.with_values("group", group)

"""Write trials as a behavioural BIDS data set, which `neig fit` reads back."""

import json
import re
import unicodedata
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.data.dates import without_dates
from analysis.data.design import StoredDesign
from analysis.data.option_columns import column_prefix, columns_by_option
from analysis.data.trials import MISSED
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.files import scratch_folder, write_atomically
from neig_common.table_writer import csv_text
from neig_common.tables import as_table
from schedules.columns import COLUMNS, OFFER_SEPARATOR, Column, describe_column

_BIDS_VERSION = "1.10.0"
DESIGN_FILE = "code/neig-design.json"  # within the data set's folder
_MAX_LABEL_LENGTH = 40  # characters
_TIME_DECIMALS = 5
_DURATION = Column("seconds", "How long the options were shown, in seconds.")
_BIAS_COLUMN_MEANING = "A property of the option whose name ends this one."


def export_bids(dataset: Dataset, folder: Path, authors: list[str], licence: str | None) -> None:
    """Write the trials as a BIDS data set, without dates or clock times. It appears whole or not at all.

    `folder` must be new or empty. Any `authors` and `licence` go into dataset_description.json.
    """
    if folder.exists() and any(folder.iterdir()):
        raise NeigError(
            f"{folder} is not empty. Choose another {argument('out')}, so that no old file stays in the data set."
        )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder.resolve().parent, ".neig-") as scratch:
        draft = scratch / "dataset"
        _write_dataset(without_dates(dataset), draft, authors, licence)
        if folder.exists():
            folder.resolve().rmdir()
        draft.rename(folder.resolve())


def _write_dataset(dataset: Dataset, folder: Path, authors: list[str], licence: str | None) -> None:
    """Write all of the data set's files: the events, the participants, their sidecars and the descriptions."""
    design = dataset.design
    events = _events(dataset)
    task_name = design.task.name if design.task else "bandit"
    task_label = _bids_label(task_name)
    subjects = _subject_labels(events["participant"])
    _write_sessions(events, subjects, task_label, folder)
    _write_participants(subjects, dataset.groups, folder)

    bias_columns = {column: {"Description": _BIAS_COLUMN_MEANING} for column in _bias_columns(dataset)}
    sidecar = {"TaskName": task_name} | bias_columns | _describe(events.columns)
    _write_json(sidecar, folder / f"task-{task_label}_events.json")
    _write_json(StoredDesign.of(design).model_dump(mode="json"), folder / DESIGN_FILE)

    title = f"{'Simulated choices' if dataset.is_simulated else 'Choices'} in a bandit task ({task_name})"
    description = {"Name": title, "BIDSVersion": _BIDS_VERSION, "DatasetType": "raw"}
    origin = {"GeneratedBy": [{"Name": "neig", "Version": metadata.version("neig")}]}
    credit = {key: value for key, value in {"Authors": authors, "License": licence}.items() if value}
    _write_json(description | origin | credit, folder / "dataset_description.json")
    write_atomically(
        folder / "README",
        f"{title}\n\nOn each trial, one option was chosen and paid a reward from "
        f"{design.rewards.min:g} to {design.rewards.max:g}. There are {len(subjects)} participants. "
        "Training trials, dates and clock times are left out. "
        f"task-{task_label}_events.json describes the columns, and {DESIGN_FILE} the design.\n",
    )


def _write_sessions(events: pd.DataFrame, subjects: dict[str, str], task_label: str, folder: Path) -> None:
    """Write a file of events for each session. `subjects` has each participant's BIDS label."""
    is_numbered = events["session"].str.fullmatch("[0-9]+").all()
    for participant, trials in events.groupby("participant", sort=False):
        for position, (session, rows) in enumerate(trials.groupby("session", sort=False), 1):
            # Names such as pre and post would lose their order among the folders.
            session_label = session if is_numbered else f"{position:03}"
            sub = f"sub-{subjects[participant]}"
            ses = f"ses-{session_label}"
            _write_tsv(rows, folder / sub / ses / "beh" / f"{sub}_{ses}_task-{task_label}_events.tsv")


def _write_participants(subjects: dict[str, str], groups: dict[str, str], folder: Path) -> None:
    """Write participants.tsv, with each person's BIDS label, ID and any group, and its sidecar."""
    people = pd.DataFrame(
        {"participant_id": [f"sub-{label}" for label in subjects.values()], "participant": list(subjects)}
    )
    if groups:
        people["group"] = people["participant"].map(groups)
    _write_tsv(people, folder / "participants.tsv")
    _write_json(_describe(people.columns[1:]), folder / "participants.json")


def _events(dataset: Dataset) -> pd.DataFrame:
    """The table to export, which begins with onset and duration, as BIDS asks.

    It has only neig's own columns and those of any biases, since a user's others may identify someone.
    """
    table = dataset.table
    events = table[[name for name in table if name in dataset.roles and _column_schema(name)]]
    events = events.assign(**_bias_columns(dataset))
    if "forced" in dataset.roles:
        offers = events.get("offered", pd.Series("", index=table.index))
        games = dataset.games
        whole_offers = pd.Series([OFFER_SEPARATOR.join(options) for options in games.options])  # by game
        offers = offers.mask(offers == "", whole_offers.iloc[games.of_trial].to_numpy())
        is_forced = table["forced"] & (games.positions("choice") != MISSED)
        events = events.assign(offered=offers.mask(is_forced, table["choice"]))
    duration = None
    if {"symbols_off", "onset"} <= dataset.roles:
        duration = (table["symbols_off"] - table["onset"]).round(_TIME_DECIMALS)
    events = events.assign(onset=events.get("onset"), duration=duration)
    events = events.rename(columns={"rt": "response_time"})
    return events[list(dict.fromkeys(["onset", "duration", *events.columns]))]


def _bias_columns(dataset: Dataset) -> dict[str, pd.Series]:
    """The columns that the design's biases read for each option, such as stake_a, by name."""
    table = as_table(dataset.table, "the trials")
    columns = {}
    for bias in dataset.design.biases:
        for heading in columns_by_option(column_prefix(bias.name), table, dataset.design.options).values():
            columns[heading] = table.cells[heading].set_axis(dataset.table.index)
    return columns


def _column_schema(name: str) -> Column | None:
    """The type and meaning of an exported column; None if it is not one of neig's."""
    return {"response_time": COLUMNS["rt"], "duration": _DURATION}.get(name) or describe_column(name)


def _describe(names: Iterable[str]) -> dict[str, object]:
    """A sidecar's entry for each of these columns that is one of neig's."""
    entries: dict[str, object] = {}
    for name in names:
        if column := _column_schema(name):
            units = {"Units": "s"} if column.type == "seconds" else {}
            entries[name] = {"Description": column.meaning} | units
    return entries


def _bids_label(name: str) -> str:
    """A name cut down to letters and digits, which are all that BIDS allows; "x" if it has none."""
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))[:_MAX_LABEL_LENGTH] or "x"


def _subject_labels(names: pd.Series) -> dict[str, str]:
    """Each participant's BIDS label. If two would be alike, all are numbered instead."""
    labels = {name: _bids_label(name) for name in names.unique()}
    if len({label.lower() for label in labels.values()}) == len(labels):
        return labels
    return {name: f"{number:03}" for number, name in enumerate(labels, 1)}


def _write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Save a table with tabs between its cells, and n/a in the empty ones."""
    cells = table.astype(object)
    write_atomically(path, csv_text(cells.mask(cells.isna() | (cells == ""), "n/a"), separator="\t"))


def _write_json(content: object, path: Path) -> None:
    write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")

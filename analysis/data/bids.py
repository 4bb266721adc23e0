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
from schedules.columns import COLUMNS, OFFER_SEPARATOR, Column, describe

_BIDS_VERSION = "1.10.0"
DESIGN_FILE = "code/neig-design.json"
_DURATION = Column("seconds", "How long the options were shown, in seconds.")
_OWN_COLUMN = "A property of the option whose name ends this one."


def export_bids(dataset: Dataset, folder: Path, authors: list[str], licence: str | None) -> None:
    """The data set appears whole or not at all."""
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
    design = dataset.design
    events = _events(dataset)
    name = design.task.name if design.task else "bandit"
    task = _label(name)
    subjects = _labels(events["participant"])
    is_numbered = events["session"].str.fullmatch("[0-9]+").all()
    for participant, own in events.groupby("participant", sort=False):
        for position, (session, rows) in enumerate(own.groupby("session", sort=False), 1):
            # Names such as pre and post would lose their order among the folders.
            sub = f"sub-{subjects[participant]}"
            ses = f"ses-{session if is_numbered else f'{position:03}'}"
            _write_tsv(rows, folder / sub / ses / "beh" / f"{sub}_{ses}_task-{task}_events.tsv")

    people = pd.DataFrame(
        {"participant_id": [f"sub-{label}" for label in subjects.values()], "participant": list(subjects)}
    )
    if dataset.groups:
        people["group"] = people["participant"].map(dataset.groups)
    _write_tsv(people, folder / "participants.tsv")
    _write_json(_describe(people.columns[1:]), folder / "participants.json")
    own_columns = {column: {"Description": _OWN_COLUMN} for column in _bias_columns(dataset)}
    _write_json(
        {"TaskName": name} | own_columns | _describe(events.columns), folder / f"task-{task}_events.json"
    )
    _write_json(StoredDesign.of(design).model_dump(mode="json"), folder / DESIGN_FILE)

    title = f"{'Simulated choices' if dataset.is_simulated else 'Choices'} in a bandit task ({name})"
    description = {"Name": title, "BIDSVersion": _BIDS_VERSION, "DatasetType": "raw"}
    origin = {"GeneratedBy": [{"Name": "neig", "Version": metadata.version("neig")}]}
    credit = {key: value for key, value in {"Authors": authors, "License": licence}.items() if value}
    _write_json(description | origin | credit, folder / "dataset_description.json")
    write_atomically(
        folder / "README",
        f"{title}\n\nOn each trial, one option was chosen and paid a reward from "
        f"{design.rewards.min:g} to {design.rewards.max:g}. There are {len(subjects)} participants. "
        f"Training trials, dates and clock times are left out. task-{task}_events.json describes the columns, and "
        f"{DESIGN_FILE} the design.\n",
    )


def _events(dataset: Dataset) -> pd.DataFrame:
    """Only the columns of the schema, and those of any biases, since a user's others may identify someone."""
    table = dataset.table
    events = table[[name for name in table if name in dataset.roles and _column(name)]]
    events = events.assign(**_bias_columns(dataset))
    if "forced" in dataset.roles:
        offers = events.get("offered", pd.Series("", index=table.index))
        everything = pd.Series([OFFER_SEPARATOR.join(o) for o in dataset.games.options]).iloc[
            dataset.games.of_trial
        ]
        is_forced = table["forced"] & (dataset.games.positions("choice") != MISSED)
        events = events.assign(
            offered=offers.mask(offers == "", everything.to_numpy()).mask(is_forced, table["choice"])
        )
    timed = {"symbols_off", "onset"} <= dataset.roles
    duration = (table["symbols_off"] - table["onset"]).round(5) if timed else None
    events = events.assign(onset=events.get("onset"), duration=duration).rename(
        columns={"rt": "response_time"}
    )
    return events[list(dict.fromkeys(["onset", "duration", *events.columns]))]


def _bias_columns(dataset: Dataset) -> dict[str, pd.Series]:
    table = as_table(dataset.table, "the trials")
    return {
        heading: table.cells[heading].set_axis(dataset.table.index)
        for bias in dataset.design.biases
        for heading in columns_by_option(column_prefix(bias.name), table, dataset.design.options).values()
    }


def _column(name: str) -> Column | None:
    return {"response_time": COLUMNS["rt"], "duration": _DURATION}.get(name) or describe(name)


def _describe(names: Iterable[str]) -> dict[str, object]:
    return {
        name: {"Description": column.meaning} | ({"Units": "s"} if column.type == "seconds" else {})
        for name in names
        if (column := _column(name))
    }


def _label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))[:40] or "x"


def _labels(names: pd.Series) -> dict[str, str]:
    """BIDS allows letters and digits only. If that makes two names alike, all are numbered instead."""
    labels = {name: _label(name) for name in names.unique()}
    if len({label.lower() for label in labels.values()}) == len(labels):
        return labels
    return {name: f"{number:03}" for number, name in enumerate(labels, 1)}


def _write_tsv(table: pd.DataFrame, path: Path) -> None:
    cells = table.astype(object)
    write_atomically(path, csv_text(cells.mask(cells.isna() | (cells == ""), "n/a"), separator="\t"))


def _write_json(content: object, path: Path) -> None:
    write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")

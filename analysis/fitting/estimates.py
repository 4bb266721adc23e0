"""Parameters given in a table, such as fits.csv, matched to participants and models."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from analysis.dataset import Dataset
from analysis.design import Design
from analysis.models.learner import Likelihood
from analysis.models.selection import Candidate, select_models
from schedules.distributions import Floats
from schedules.errors import NeigError
from schedules.log_format import person_key
from schedules.tables import Table

LANDMARKS = ("participant", "model")


class Estimate(NamedTuple):
    participant: str
    candidate: Candidate
    vector: Floats


def estimates_of(fits: pd.DataFrame, candidate: Candidate) -> dict[str, Floats]:
    """One model's vectors by participant, from a table that we made."""
    rows = fits[fits["model"] == candidate.name].to_dict("records")
    return {row["participant"]: candidate.learner.space.vector(row) for row in rows}


def read_estimates(table: Table, design: Design, model_files: Sequence[str] = ()) -> list[Estimate]:
    table.require(LANDMARKS)
    if table.cells.empty:
        raise NeigError(f"{table.origin} has no rows.")
    candidates = {c.name: c for c in select_models(design, model_files).candidates} if model_files else {}
    estimates, columns = [], {}
    for row, participant, model in zip(table.cells.index, table.text("participant"), table.words("model"), strict=True):
        try:
            if model not in candidates:
                (candidates[model],) = select_models(design, [model.removesuffix(".py") or "?"]).candidates
        except (NeigError, ValueError) as error:
            table.refuse(row, f"{str(error).rstrip('.')}. For a model of your own, add --models FILE.py")
        space = candidates[model].learner.space
        columns |= {name: table.numbers(name) for name in space.names if name not in columns}
        try:
            vector = space.vector({name: columns[name][row] for name in space.names})
        except NeigError as error:
            table.refuse(row, str(error).rstrip("."))
        estimates.append(Estimate(participant, candidates[model], vector))
    return estimates


def match_participants(estimates: Sequence[Estimate], known: Collection[str], origin: str) -> list[Estimate]:
    spelling = {person_key(name): name for name in known}
    for estimate in estimates:
        if person_key(estimate.participant) not in spelling:
            raise NeigError(
                f"{origin} has the participant '{estimate.participant}', who is not in the data "
                f"({', '.join(list(known)[:5])}…). A spreadsheet may have dropped leading zeros."
            )
    return [estimate._replace(participant=spelling[person_key(estimate.participant)]) for estimate in estimates]


def score(dataset: Dataset, estimates: Sequence[Estimate]) -> pd.DataFrame:
    rows = [
        (participant, candidate.name, Likelihood(candidate.learner, dataset.histories[participant])(vector))
        for participant, candidate, vector in estimates
    ]
    return pd.DataFrame(rows, columns=["participant", "model", "log_likelihood"])

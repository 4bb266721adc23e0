"""Parameters given in a table, such as fits.csv, matched to participants and models."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.engine.likelihood import Likelihood
from analysis.models.built_in import BUILT_IN
from analysis.models.candidate import Candidate, describe_scale
from analysis.models.responding import Responding, refuse_dropped_parts
from analysis.models.selection import Varied, Wanted, find_models, select_for
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.tables import Table, column_name
from schedules.files.log_format import person_key
from schedules.spec.distributions import RewardScale

LANDMARKS = ("participant", "model")


class Estimate(NamedTuple):
    participant: str
    candidate: Candidate
    vector: Floats


def estimates_of(fits: pd.DataFrame, candidate: Candidate) -> dict[str, Floats]:
    """One model's vectors by participant, from a table that we made. A level that someone lacks gets a stand-in."""
    space = candidate.learner.space
    rows = fits[fits["model"] == candidate.name].to_dict("records")
    return {row["participant"]: space.vector(row, lacking=space.free_names) for row in rows}


def is_excluded(fits: Table) -> pd.Series:
    """Whether each row is of someone who was left out of the conclusions. A spreadsheet may write TRUE, or 1."""
    return fits.numbers("excluded") == 1


def rows_of(table: Table, candidate: Candidate) -> Table:
    return table.rows(table.words("model") == candidate.name)


def parameter_rows(own: Table, candidate: Candidate) -> dict[int, dict[str, float]]:
    """For each of a model's `own` rows, the values that it gives for that model's parameters."""
    space = candidate.learner.space
    by_level = [name for name in own.cells.columns if name.partition("[")[0] in space.base_names]
    names = [name for name in dict.fromkeys([*space.names, *by_level]) if column_name(name) in own]
    columns = {name: own.numbers(column_name(name)).tolist() for name in names}
    return {row: {name: columns[name][i] for name in names} for i, row in enumerate(own.cells.index)}


def estimates_for(
    dataset: Dataset,
    table: Table,
    own_models: Sequence[Wanted] | None,
    varied: Varied | None = None,
    responding: Responding | None = None,
) -> tuple[Dataset, list[Estimate]]:
    """An estimate for each row, and the data set with the columns that their models read."""
    table.require(LANDMARKS)
    if table.cells.empty:
        raise NeigError(f"{table.origin} has no rows.")
    _refuse_other_scale(table, dataset.design.rewards)
    given = responding or Responding()
    wanted = _models_named(table, dataset, own_models)
    dataset, selection = select_for(dataset, wanted, None, varied, given.completed_by(table))
    spelling = {person_key(name): name for name in dataset.participants}
    names = table.text("participant", person_key)
    cause = (
        f"is not in the data, which have {', '.join(dataset.participants[:3])}… A spreadsheet may have "
        "dropped leading zeros"
    )
    table.refuse_any(~names.isin(spelling), "participant", cause)
    estimates = {}
    participants = names.to_dict()
    for candidate in selection.candidates:
        rows = rows_of(table, candidate)
        refuse_dropped_parts(rows, candidate.learner, may_differ=given.response is not None)
        space = candidate.learner.space
        for row, values in parameter_rows(rows, candidate).items():
            participant = spelling[participants[row]]
            try:
                vector = space.vector(values, space.lacking(dataset.trials[participant]))
            except NeigError as error:
                table.refuse(row, str(error).rstrip("."))
            estimates[row] = Estimate(participant, candidate, vector)
    return dataset, [estimates[row] for row in table.cells.index]


def score(dataset: Dataset, estimates: Sequence[Estimate]) -> pd.DataFrame:
    found = np.empty(len(estimates))
    by_model = sorted(range(len(estimates)), key=lambda i: estimates[i].candidate.name)
    for _, group in groupby(by_model, lambda i: estimates[i].candidate.name):
        positions = list(group)
        own = [estimates[i] for i in positions]
        people, names = pd.factorize(np.array([estimate.participant for estimate in own], dtype=object))
        likelihood = Likelihood(own[0].candidate.learner, [dataset.trials[name] for name in names])
        found[positions] = likelihood.many(np.array([estimate.vector for estimate in own]), people)
    rows = {"participant": [e.participant for e in estimates], "model": [e.candidate.name for e in estimates]}
    return pd.DataFrame(rows | {"log_likelihood": found})


def _refuse_other_scale(table: Table, scale: RewardScale) -> None:
    """Values are in units of the range, and tables lie on its grid, so no estimate means the same on another."""
    stated = table.text("rewards")
    own = describe_scale(scale)
    table.refuse_any(
        (stated != "") & (stated != own),
        "rewards",
        f"is the scale of these fits, but that of the trials is {own}. Read the trials on the fits' "
        "scale, or fit them again",
    )


def _models_named(table: Table, dataset: Dataset, own_models: Sequence[Wanted] | None) -> list[Wanted]:
    """A model that is not among the user's own must be built in, or a variant of either."""
    wanted: list[Wanted] = list(own_models or ())
    given = {c.name for c in find_models(dataset.design, wanted).candidates} if wanted else set()
    models = table.words("model")
    bases = table.words("variant_of")
    for row in models.drop_duplicates().index:
        name = models[row]
        base = bases[row] or models[row]
        if name not in given:
            if base not in BUILT_IN and base not in given:
                table.refuse(
                    row, f"there is no model '{base}'. For one of your own, add {argument(models='FILE.py')}"
                )
            wanted.append(name if name == base else (name, base))
    return wanted

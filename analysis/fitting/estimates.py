"""Parameters given in a table, such as fits.csv, matched to participants and models."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.dataset import Dataset
from analysis.engine.likelihood import Likelihood
from analysis.engine.space import base_name
from analysis.models.built_in import BUILT_IN
from analysis.models.candidate import Candidate, describe_scale
from analysis.models.responding import Responding, refuse_dropped_parts
from analysis.models.selection import ModelRequest, Varied, find_models, select_for
from neig_common.arguments import argument
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.tables import Table, column_name
from schedules.files.log_format import person_key
from schedules.spec.distributions import RewardScale

REQUIRED_COLUMNS = ("participant", "model")  # the columns that every table of parameters must have


class Estimate(NamedTuple):
    """One participant's parameters under one model. `vector` holds them all, fixed ones too, in the space's order."""

    participant: str
    candidate: Candidate
    vector: Floats


def vectors_by_participant(fits: pd.DataFrame, candidate: Candidate) -> dict[str, Floats]:
    """Return one model's parameter vectors by participant, from a table of fits that `Fitter` made.

    The parameter of a level that a participant lacks gets a typical value.
    """
    space = candidate.learner.space
    rows = fits[fits["model"] == candidate.name].to_dict("records")
    return {row["participant"]: space.vector(row, lacking=space.free_names) for row in rows}


def is_excluded(fits: Table) -> pd.Series:
    """Return whether each row is of someone left out of the conclusions. A spreadsheet may write TRUE, or 1."""
    return fits.numbers("excluded") == 1


def rows_of_model(table: Table, candidate: Candidate) -> Table:
    """Return the rows of a table of parameters whose `model` is this candidate."""
    return table.rows(table.words("model") == candidate.name)


def parameter_rows(rows: Table, candidate: Candidate) -> dict[int, dict[str, float]]:
    """Return the values that each of one model's `rows` gives its parameters, by the row's index and then by name."""
    space = candidate.learner.space
    # These include columns for levels, such as beta[stable], even if the candidate has no such level.
    in_table = [name for name in rows.cells.columns if base_name(name) in space.base_names]
    names = [name for name in dict.fromkeys([*space.names, *in_table]) if column_name(name) in rows]
    columns = {name: rows.numbers(column_name(name)).tolist() for name in names}
    values_by_row = {}
    for position, row in enumerate(rows.cells.index):
        values_by_row[row] = {name: columns[name][position] for name in names}
    return values_by_row


def match_estimates(
    dataset: Dataset,
    table: Table,
    custom_models: Sequence[ModelRequest] | None,
    varied: Varied | None = None,
    responding: Responding | None = None,
) -> tuple[Dataset, list[Estimate]]:
    """Check a user's table of parameters, and match each row to a participant and a model.

    Parameters
    ----------
    dataset
        The trials of at least the table's participants.
    table
        A row per estimate, with the columns `participant` and `model`, and one for each parameter.
    custom_models
        The user's own models, which the table may name besides the built-in ones.
    varied
        The parameters that follow a column, as in the fit.
    responding
        The response's settings. The table supplies those that are not given.

    Returns
    -------
    The data set with the columns that the models read, and an estimate for each row, in the table's order.
    """
    table.require(REQUIRED_COLUMNS)
    if table.cells.empty:
        raise NeigError(f"{table.origin} has no rows.")
    _refuse_other_scale(table, dataset.design.rewards)
    responding = responding or Responding()
    models = _models_named(table, dataset, custom_models)
    dataset, selection = select_for(dataset, models, None, varied, responding.completed_by(table))
    participants = _match_participants(table, dataset)
    estimates = {}
    for candidate in selection.candidates:
        rows = rows_of_model(table, candidate)
        refuse_dropped_parts(rows, candidate.learner, may_differ=responding.response is not None)
        space = candidate.learner.space
        for row, values in parameter_rows(rows, candidate).items():
            participant = participants[row]
            try:
                vector = space.vector(values, space.unreached_parameters(dataset.trials[participant]))
            except NeigError as error:
                table.refuse(row, str(error).rstrip("."))
            estimates[row] = Estimate(participant, candidate, vector)
    return dataset, [estimates[row] for row in table.cells.index]


def score(dataset: Dataset, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Return a row per estimate, with its `participant`, its `model` and its `log_likelihood` in nats."""
    participants = [estimate.participant for estimate in estimates]
    models = [estimate.candidate.name for estimate in estimates]
    log_likelihoods = np.empty(len(estimates))
    # All of one model's estimates are scored in one call, which is much faster than one by one.
    for model in sorted(set(models)):
        positions = [i for i, name in enumerate(models) if name == model]
        people, names = pd.factorize(np.array([participants[i] for i in positions], dtype=object))
        learner = estimates[positions[0]].candidate.learner
        likelihood = Likelihood(learner, [dataset.trials[name] for name in names])
        vectors = np.array([estimates[i].vector for i in positions])
        log_likelihoods[positions] = likelihood.many(vectors, people)
    return pd.DataFrame({"participant": participants, "model": models, "log_likelihood": log_likelihoods})


def _match_participants(table: Table, dataset: Dataset) -> dict[int, str]:
    """Return each row's participant as the data set spells them. Refuses a row whose participant is not there."""
    names_by_key = {person_key(name): name for name in dataset.participants}
    keys = table.text("participant", person_key)
    cause = (
        f"is not in the data, which have {', '.join(dataset.participants[:3])}… A spreadsheet may have "
        "dropped leading zeros"
    )
    table.refuse_any(~keys.isin(names_by_key), "participant", cause)
    return {row: names_by_key[key] for row, key in keys.items()}


def _refuse_other_scale(table: Table, scale: RewardScale) -> None:
    """Refuse estimates that were fitted on another reward scale than that of the trials.

    Values are in units of the range, and models' tables lie on its grid, so no estimate means the same on another.
    """
    fits_scale = table.text("rewards")
    trials_scale = describe_scale(scale)
    table.refuse_any(
        (fits_scale != "") & (fits_scale != trials_scale),
        "rewards",
        f"is the scale of these fits, but that of the trials is {trials_scale}. Read the trials on the fits' "
        "scale, or fit them again",
    )


def _models_named(
    table: Table, dataset: Dataset, custom_models: Sequence[ModelRequest] | None
) -> list[ModelRequest]:
    """Return the user's own models and the table's others, each of which must be built in or a variant of either."""
    models: list[ModelRequest] = list(custom_models or ())
    custom_names = set()
    if models:
        custom_names = {candidate.name for candidate in find_models(dataset.design, models).candidates}
    names = table.words("model")
    bases = table.words("variant_of")
    for row in names.drop_duplicates().index:
        name = names[row]
        if name in custom_names:
            continue
        base = bases[row] or name
        if base not in BUILT_IN and base not in custom_names:
            table.refuse(
                row, f"there is no model '{base}'. For one of your own, add {argument(models='FILE.py')}"
            )
        models.append(name if name == base else (name, base))
    return models

"""Run models at given parameters: their likelihoods, their variables on each trial, and their curves."""

from __future__ import annotations  # so that help() shows the short names of types

import pandas as pd

from analysis.behaviour.curves import Curves
from analysis.data.dataset import Dataset
from analysis.fitting import estimates
from analysis.fitting.trialwise import trialwise_table
from analysis.models.selection import Varied, select_for
from neig.api.public import checked_frame, dataset_of, public
from neig.study import Models, Names, OneResponse, Study, TableSource
from neig_common.tables import as_table


@public
def score(
    trials: pd.DataFrame,
    parameters: pd.DataFrame,
    models: Models = None,
    *,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    people: TableSource = None,
) -> pd.DataFrame:
    """Compute log-likelihoods at given parameters.

    Parameters
    ----------
    trials
        From `load` or `simulate`.
    parameters
        A table from `fit`, or any with the columns participant, model and one for each parameter. A table from
        `fit` states its own response, deadline and biases, but `vary` must be given again.
    models
        The files or `neig.Model` objects of any models of your own that the table names.

    Returns
    -------
    A row for each row of `parameters`, with its log-likelihood in nats.
    """
    study = Study(models, vary=vary, response=response, deadline=deadline, biases=biases, people=people)
    return estimates.score(*_with_estimates(dataset_of(trials, study), parameters, study))


@public
def trialwise(
    trials: pd.DataFrame,
    parameters: pd.DataFrame,
    models: Models = None,
    *,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    people: TableSource = None,
) -> pd.DataFrame:
    """Compute a model's variables on every trial, as regressors for imaging.

    Parameters
    ----------
    trials
        From `load` or `simulate`.
    parameters
        A table from `fit`, or any with the columns participant, model and one for each parameter. A table from
        `fit` states its own response, deadline and biases, but `vary` must be given again.
    models
        The files or `neig.Model` objects of any models of your own that the table names.

    Returns
    -------
    A row per trial and model, with the values, the choice probabilities and the model's own variables.
    """
    study = Study(models, vary=vary, response=response, deadline=deadline, biases=biases, people=people)
    return trialwise_table(*_with_estimates(dataset_of(trials, study), parameters, study))


@public
def curves(
    trials: pd.DataFrame,
    fits: pd.DataFrame | None = None,
    models: Models = None,
    *,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    people: TableSource = None,
    replays: int = 100,
    seed: int = 0,
) -> pd.DataFrame:
    """Compute each participant's behavioural curves, and those of their fitted models.

    Parameters
    ----------
    trials
        From `load` or `simulate`.
    fits
        A table from `fit`, or any with the columns participant, model and one for each parameter. A table from
        `fit` states its own response, deadline and biases, but `vary` must be given again.
        Without it, only the participants' curves are computed.
    models
        The files or `neig.Model` objects of any models of your own that the table names.

    Returns
    -------
    A row per point, with the columns source, curve, participant, x, y and n_trials. `plot` draws it.
    """
    study = Study.of(locals())
    dataset = dataset_of(trials, study)
    fitted: list[estimates.Estimate] = []
    if fits is None:
        # Any model will do here: it only settles whether reaction times are read.
        dataset, _ = select_for(dataset, study.requested_models or ["random"], responding=study.responding)
    else:
        dataset, fitted = _with_estimates(dataset, fits, study)
    curve_maker = Curves(dataset, seed)
    tables = [curve_maker.of_people()]
    for candidate in dict.fromkeys(estimate.candidate for estimate in fitted):
        vectors = {one.participant: one.vector for one in fitted if one.candidate == candidate}
        tables.append(curve_maker.of_model(candidate, vectors, replays, seed))
    return pd.concat(tables, ignore_index=True)


def _with_estimates(
    dataset: Dataset, parameters: pd.DataFrame, study: Study
) -> tuple[Dataset, list[estimates.Estimate]]:
    """The trials with the columns that the table's models read, and each of its rows as a model with parameters."""
    table = as_table(checked_frame(parameters, "parameters"), "the parameters")
    return estimates.match_estimates(dataset, table, study.requested_models, study.vary, study.responding)

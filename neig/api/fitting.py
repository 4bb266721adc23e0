"""Fit models to trials, and rank them."""

from __future__ import annotations  # so that help() shows the short names of types

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.comparison.ranking import Comparison, Criterion, compare_models
from analysis.fitting.fit import Method
from analysis.fitting.population.hierarchical import HierarchicalFit
from analysis.fitting.slice_fit import N_SAMPLES
from analysis.models.built_in import BUILT_IN
from analysis.models.selection import ParameterSettings, Priors, Varied
from analysis.report.fit_report import write_results
from neig.api.public import checked_frame, dataset_of, public, warn
from neig.procedures.fitting import analyse, unfitted_notes
from neig.study import Models, Names, OneResponse, PathLike, Study, TableSource


@public
def fit(
    trials: pd.DataFrame,
    models: Models = None,
    *,
    parameters: ParameterSettings | None = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    priors: Priors | None = None,
    people: TableSource = None,
    exclude: Names = None,
    exclude_if: Names = None,
    criterion: Criterion = "evidence",
    method: Method = "search",
    samples: int = N_SAMPLES,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Fit models to each participant.

    Parameters
    ----------
    trials
        From `load` or `simulate`.
    out
        A folder for the tables. Finished fits are kept there for next time, with the slice method's samples.

    Returns
    -------
    The table of fits.csv: a row per participant and model, with the scores and a column per parameter.
    """
    study = Study.of(locals())
    results = analyse(study, dataset_of(trials, study), pools_levels=False)
    warn(results.dataset.missing_level_notes())
    if out is not None:
        write_results(results, Path(out), report=False, inputs=study.input_files)
    warn(unfitted_notes(results))
    return results.all_fits


@public
def population(
    trials: pd.DataFrame,
    models: Models,
    *,
    parameters: ParameterSettings | None = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    people: TableSource = None,
    covariates: Names = None,
    contrasts: Names = None,
    exclude: Names = None,
    exclude_if: Names = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> HierarchicalFit:
    """Fit each model's population, and estimate what changes its parameters.

    Parameters
    ----------
    trials
        From `load` or `simulate`.

    Returns
    -------
    An object with the tables `effects`, `population`, `differences` and `people`, and each model's `draws`.
    """
    study = replace(Study.of(locals()), hierarchical=True)
    results = analyse(study, dataset_of(trials, study), compares=False)
    warn(results.dataset.missing_level_notes())
    hierarchy = results.fit_hierarchically(results.selection.candidates)
    warn(
        f"The chains of {model} did not converge, so it has no intervals." for model in hierarchy.unconverged
    )
    return hierarchy


@public
def report(
    trials: pd.DataFrame,
    out: PathLike,
    models: Models = None,
    *,
    parameters: ParameterSettings | None = None,
    vary: Varied | None = None,
    response: OneResponse = None,
    deadline: float | None = None,
    biases: Names = None,
    priors: Priors | None = None,
    people: TableSource = None,
    covariates: Names = None,
    contrasts: Names = None,
    hierarchical: bool = False,
    exclude: Names = None,
    exclude_if: Names = None,
    holdout: float | None = None,
    sensitivity: bool = False,
    replays: int = 100,
    criterion: Criterion = "evidence",
    method: Method = "search",
    samples: int = N_SAMPLES,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Do all that `neig fit` does: fit, compare, answer the questions, and write the tables and the report.

    Parameters
    ----------
    trials
        From `load` or `simulate`.

    Returns
    -------
    The path of report.html.
    """
    study = Study.of(locals())
    results = analyse(study, dataset_of(trials, study))
    warn(results.dataset.missing_level_notes())
    return write_results(results, Path(out), inputs=study.input_files)


@public
def compare(
    fits: pd.DataFrame, families: Mapping[str, str] | None = None, criterion: Criterion = "evidence"
) -> Comparison:
    """Rank the models of a table of fits.

    Parameters
    ----------
    fits
        From `fit`, or read from fits.csv. Anyone whom it marks as `excluded` is left out.
    families
        The family of each of some models, by name, to regroup them.
    criterion
        "evidence" or "bic". Where the fits have no evidence that can be compared, BIC is used, with a warning.

    Returns
    -------
    An object with the tables `ranking`, `paired` and `families`, the `winner`, and the lists `beaten`,
    `adds_nothing` and `not_separated`.
    """
    usual_families = {name: model.family for name, model in BUILT_IN.items()}
    comparison = compare_models(checked_frame(fits, "fits"), usual_families | dict(families or {}), criterion)
    if comparison.why_bic:
        warn([f"The models are ranked by BIC, since {comparison.why_bic}."])
    if comparison.too_coarse:
        rough = ", ".join(comparison.too_coarse)
        warn([f"The evidence of {rough} is too rough for this comparison. Fit just the models compared."])
    return comparison

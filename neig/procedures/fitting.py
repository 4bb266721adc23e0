"""Fit a study's models to its participants."""

from dataclasses import replace

from analysis.data.dataset import Dataset
from analysis.pipeline import Results
from neig.study import Study


def analyse(study: Study, dataset: Dataset, *, compares: bool = True, pools_levels: bool = True) -> Results:
    """Check the study against its trials, and return results that are worked out as they are asked for.

    Parameters
    ----------
    compares
        Whether the models will be ranked. If so, `rl_mid` joins them where `rl` would lose by its start alone.
    pools_levels
        Whether a parameter that follows a column is reason enough to sample the population.
    """
    dataset, selection = study.select(dataset.with_requested_columns(study.plan.covariates), study.responding)
    if compares:
        selection = selection.with_fair_start()
    return Results(dataset, selection, study.fitter, replace(study.plan, pools_levels=pools_levels))


def unfitted_notes(results: Results) -> list[str]:
    """A sentence for each participant who could not be fitted, with the reason."""
    return [
        f"Participant '{participant}' is not fitted: {reason}."
        for participant, reason in results.fitted.unusable.items()
    ]

"""The evidence at fixed, seeded levels of precision. Each run is saved, so no result depends on what was resumed.

The likeliest population is not always unique: one odd person may widen it, or count as an outlier. So the finer
levels average several independent runs, whose spread enters the error.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.compile import fingerprint
from analysis.fitting.cohort import Fitter
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.fit import code_fingerprint
from analysis.fitting.population.evidence.cross_validation import FINE, ROUGH, Effort, cohort_evidence
from analysis.fitting.population.evidence.summary import summarise_run
from analysis.fitting.store import Store
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats


class Level(NamedTuple):
    """A level of precision: the effort of one run, and how many independent runs are averaged."""

    effort: Effort
    n_runs: int


LEVELS = (Level(ROUGH, n_runs=1), Level(FINE, n_runs=3), Level(FINE, n_runs=12))
# A run that trails the best by this many times (1 nat + its error) settled in a poorer mode, and is left out.
_POOR_MODE_GAP = 6
_COHORT_HASH_LENGTH = 8  # short, since it stands in every row of fits.csv


@dataclass(frozen=True)
class ModelEvidence:
    """One model's evidence at one level of precision, combined over that level's runs.

    Attributes
    ----------
    level
        The position in `LEVELS`.
    log_evidence, error
        Shape (person,), in nats: the held-out evidence, and its Monte Carlo standard error.
    pareto_k
        Shape (person,): the highest of the runs.
    ess
        Shape (person,): the effective sample size, summed over the runs.
    unlike
        Shape (person,): the posterior probability of being an outlier, unlike the rest.
    quantiles
        Shape (person, quantile, parameter): the posterior median and the 95% interval's ends, on the probit scale.
    means
        Shape (parameter,): the population's means on the probit scale.
    information
        Shape (parameter, parameter): the precision that a typical person's choices add to the population's.
    """

    level: int
    log_evidence: Floats
    error: Floats
    pareto_k: Floats
    ess: Floats
    unlike: Floats
    quantiles: Floats
    means: Floats
    information: Floats

    @classmethod
    def of(cls, level: int, runs: Sequence[Mapping[str, object]]) -> Self:
        """Combine runs, each as `summarise_run` gives it, without any that settled in a poorer mode."""
        by_run = {}  # each array gains a first axis, of runs
        for name in runs[0]:
            by_run[name] = np.array([run[name] for run in runs], float)
        # Runs are judged on their training folds. By the held-out scores, people would choose their own population.
        fits = by_run.pop("fit")
        total_errors = np.linalg.norm(by_run["error"], axis=1)
        is_kept = fits >= fits.max() - _POOR_MODE_GAP * (1 + total_errors)
        kept = {name: values[is_kept] for name, values in by_run.items()}

        combined = {name: values.mean(axis=0) for name, values in kept.items()}
        combined["error"] = _error_of_mean(kept["log_evidence"], kept["error"])
        combined["pareto_k"] = kept["pareto_k"].max(axis=0)
        combined["ess"] = kept["ess"].sum(axis=0)
        return cls(level, **combined)


def _error_of_mean(log_evidence: Floats, errors: Floats) -> Floats:
    """Return the error of each person's mean over runs, from arrays of shape (run, person).

    A person's variance is no less than their spread over the runs, and people's variances add up to no less than the
    spread of the runs' sums.
    """
    n_runs, n_people = log_evidence.shape
    variances = (errors**2).mean(axis=0)
    if n_runs > 1:
        variances = np.maximum(variances, log_evidence.var(axis=0, ddof=1))
        shortfall = log_evidence.sum(axis=1).var(ddof=1) - variances.sum()
        variances += max(shortfall, 0) / n_people
    errors_of_mean: Floats = np.sqrt(variances / n_runs)
    return errors_of_mean


def estimate_evidence(
    levels: Mapping[Candidate, int], cohort: Mapping[str, Trials], fits: pd.DataFrame, fitter: Fitter
) -> dict[str, ModelEvidence]:
    """Return each model's held-out evidence by its name, and reuse any run that is already stored.

    Parameters
    ----------
    levels
        The models, each with its level of precision as a position in `LEVELS`.
    cohort
        Each participant's trials. The results' arrays follow this order.
    fits
        The table of separate fits, of at least these models and participants.
    fitter
        Gives the seed, the workers, and the folder in which runs are stored.
    """
    store = Store(fitter.folder)
    seed = fitter.settings.seed
    cohort_hash = cohort_fingerprint(cohort)
    jobs = {}
    run_keys: dict[Candidate, list[str]] = {}
    for candidate, level in levels.items():
        by_person = vectors_by_participant(fits, candidate)
        estimates = np.array([by_person[name] for name in cohort])
        effort, n_runs = LEVELS[level]
        # The level itself is not hashed, so a finer one reuses the runs of a coarser one with the same effort.
        model_key = fingerprint(
            candidate.learner.fingerprint,
            candidate.learner.name,
            cohort_hash,
            estimates,
            effort,
            seed,
            code_fingerprint(),
        )
        run_keys[candidate] = [f"{model_key}-{run}" for run in range(n_runs)]
        for run, key in enumerate(run_keys[candidate]):
            jobs[key] = (candidate, list(cohort.values()), estimates, effort, (seed, run))

    runs = {key: stored for key in jobs if (stored := store.get(key))}
    missing = [key for key in jobs if key not in runs]
    label = "Refining evidence" if any(levels.values()) else "Weighing evidence"
    for position, summary in fitter.workers.as_completed(_run, [jobs[key] for key in missing], label):
        store.put(missing[position], summary)
        runs[missing[position]] = summary

    evidence = {}
    for candidate, level in levels.items():
        evidence[candidate.name] = ModelEvidence.of(level, [runs[key] for key in run_keys[candidate]])
    return evidence


def cohort_fingerprint(cohort: Mapping[str, Trials]) -> str:
    """Return a short hash of everyone's trials. Each person's evidence depends on who else is in the cohort."""
    return "c" + fingerprint([trials.fingerprint for trials in cohort.values()])[:_COHORT_HASH_LENGTH]


def with_evidence(
    fits: pd.DataFrame, cohort: Mapping[str, Trials], weighed: Mapping[str, ModelEvidence]
) -> pd.DataFrame:
    """Return the table of fits with the evidence's columns, which are NaN for other participants and models."""
    if not weighed:
        return fits
    tables = []
    for model, evidence in weighed.items():
        columns = {
            "participant": list(cohort),
            "model": model,
            "log_evidence": evidence.log_evidence,
            "log_evidence_error": evidence.error,
            "evidence_level": evidence.level,
            "pareto_k": evidence.pareto_k,
            "unlike_the_rest": evidence.unlike,
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables).assign(cohort=cohort_fingerprint(cohort))
    return fits.merge(table, how="left", on=["participant", "model"])


def _run(
    candidate: Candidate, cohort: Sequence[Trials], estimates: Floats, effort: Effort, seed: tuple[int, int]
) -> dict[str, object]:
    """Make one run, and return its summary as lists, which can be stored as JSON."""
    summary = summarise_run(cohort_evidence(candidate, cohort, estimates, effort, seed))
    return {name: values.tolist() for name, values in summary.items()}

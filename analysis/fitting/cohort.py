"""Fit several models to many participants, each participant separately."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.fit import Fit, FitSettings, fit_key, fit_one, information_criteria
from analysis.fitting.store import Store
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from neig_common.arguments import argument
from neig_common.errors import NeigError

MIN_SCORED = 10  # answered, scored trials that a participant needs to be fitted
MIN_GROUP = 5  # with fewer participants, nothing is said of a population
MAX_RUN_GAP = 0.5  # nats between the two best independent runs, above which a fit is flagged
# A fit that only serves to compile a model is kept this small.
_COMPILING_TRIALS = 3  # counted from the first scored trial
_COMPILING_SAMPLES = 20


@dataclass(frozen=True)
class CohortFit:
    """The separate fits of a cohort.

    Attributes
    ----------
    table
        A row per participant and model, as in fits.csv.
    posteriors
        With the slice method, a row per participant, model and free parameter. Otherwise it is empty.
    unusable
        The participants who could not be fitted, each with the reason.
    n_reused
        How many fits were read from an earlier run's files.
    """

    table: pd.DataFrame
    posteriors: pd.DataFrame
    unusable: dict[str, str]
    n_reused: int


@dataclass(frozen=True)
class _Job:
    """One model to fit to one participant, with the key under which the fit is stored."""

    participant: str
    trials: Trials
    candidate: Candidate
    key: str


@dataclass(frozen=True)
class Fitter:
    """Fits cohorts in parallel, and reuses the fits that are already on disk.

    Attributes
    ----------
    settings
        The method, its effort and the seed.
    workers
        Where the fits run.
    folder
        Where finished fits are kept. With None, none is kept.
    """

    settings: FitSettings = field(default_factory=FitSettings)
    workers: Workers = field(default_factory=Workers)
    folder: Path | None = None

    def fit(
        self, cohort: Mapping[str, Trials], candidates: Sequence[Candidate], label: str = "Fitting"
    ) -> CohortFit:
        """Fit each candidate to each participant's trials. `label` names the progress bar.

        A participant with too few trials, or with no finite likelihood under some model, is left out for every
        model. Raises a `NeigError` if that leaves no one.
        """
        has_priors = any(candidate.priors for candidate in candidates)
        if self.settings.method == "slice" and has_priors:
            raise NeigError(
                f"Only the default search takes {argument('priors')}. The slice method has the thesis's flat one."
            )
        unusable = participants_with_too_few_trials(cohort, candidates)
        jobs = [
            _Job(participant, trials, candidate, fit_key(candidate, trials, self.settings))
            for participant, trials in cohort.items()
            for candidate in candidates
            if participant not in unusable
        ]
        fits, n_reused = self._load_or_fit(jobs, label)

        for job in jobs:
            if not math.isfinite(fits[job.key].log_likelihood):
                unusable[job.participant] = f"the model '{job.candidate.name}' gives no finite likelihood"
        jobs = [job for job in jobs if job.participant not in unusable]
        if not jobs:
            participant, reason = next(iter(unusable.items()))
            raise NeigError(f"No participant can be fitted. For '{participant}': {reason}.")

        table = pd.DataFrame([_fit_row(job, fits[job.key]) for job in jobs])
        if not has_priors:
            table = table.drop(columns="log_posterior")
        table = table.merge(_describe_models(candidates), how="left", on="model")
        return CohortFit(table, _posteriors_table(jobs, fits), unusable, n_reused)

    def _load_or_fit(self, jobs: list[_Job], label: str) -> tuple[dict[str, Fit], int]:
        """Return every job's fit by its key, and how many of them were read from disk."""
        store = Store(self.folder)
        fits = {}
        for job in jobs:
            if stored := store.get(job.key):
                fits[job.key] = Fit(**stored)
        n_reused = len(fits)
        # Jobs with the same key are the same fit, which runs once.
        missing_by_key = {job.key: job for job in jobs if job.key not in fits}
        missing = list(missing_by_key.values())

        # One worker compiles each kernel, and the others then find it on disk.
        one_per_learner = {job.candidate.learner.fingerprint: job for job in missing}.values()
        if len(missing) > len(one_per_learner):
            arguments = [(job.candidate, job.trials, self.settings) for job in one_per_learner]
            self.workers.map(_compile, arguments, "Preparing")

        arguments = [(job.candidate, job.trials, self.settings) for job in missing]
        for position, (fit, samples) in self.workers.as_completed(fit_one, arguments, label):
            key = missing[position].key
            fits[key] = fit
            store.put(key, asdict(fit), samples)
        return fits, n_reused


def participants_with_too_few_trials(
    cohort: Mapping[str, Trials], candidates: Sequence[Candidate]
) -> dict[str, str]:
    """Return the participants who have too few trials for a fit, each with the reason in words."""
    response = candidates[0].learner.response
    needs = "a choice to make and a reaction time" if response.is_timed else "a choice to make"
    reasons = {}
    for participant, trials in cohort.items():
        count = np.count_nonzero(response.scored(trials) & trials.answered)
        if count < MIN_SCORED:
            reasons[participant] = f"only {count} answered trials with {needs}, of the {MIN_SCORED} needed"
    return reasons


def _compile(candidate: Candidate, trials: Trials, settings: FitSettings) -> None:
    """Fit a few trials, so that the model's compiled kernels are written to the disk cache."""
    first_scored = int(np.argmax(candidate.learner.response.scored(trials)))
    quick_settings = FitSettings(settings.method, samples=_COMPILING_SAMPLES, thorough=False)
    fit_one(candidate, trials.first(first_scored + _COMPILING_TRIALS), quick_settings)


def _describe_models(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """Return a row per model, with what a table of fits must state to be compared or simulated from by itself."""
    rows = []
    for candidate in candidates:
        base_model = candidate.learner.name
        nested = [other.name for other in candidates if candidate.contains(other)]
        priors = [f"{name}={prior.text}" for name, prior in candidate.free_priors.items()]
        rows.append(
            {
                "model": candidate.name,
                "variant_of": "" if base_model == candidate.name else base_model,
                "contains": " ".join(nested),
                **candidate.setting_columns,
                "priors": "; ".join(priors),
            }
        )
    table = pd.DataFrame(rows)
    empty_columns = [name for name in ("variant_of", "priors") if (table[name] == "").all()]
    return table.drop(columns=empty_columns)


def _fit_row(job: _Job, fit: Fit) -> dict[str, object]:
    learner = job.candidate.learner
    n_trials = learner.n_scored(job.trials)
    n_params = learner.n_params - len(learner.space.unreached_parameters(job.trials))
    return {
        "participant": job.participant,
        "model": job.candidate.name,
        "n_trials": n_trials,
        "n_params": n_params,
        "log_likelihood": fit.log_likelihood,
        "log_posterior": fit.log_likelihood + fit.log_prior,
        **information_criteria(fit.log_likelihood, n_params, n_trials),
        "on_bound": " ".join(fit.on_bound),
        "uninformed": " ".join(fit.uninformed),
        "run_gap": fit.run_gap,
        "runs_disagree": fit.run_gap > MAX_RUN_GAP,
        **fit.parameters,
    }


def _posteriors_table(jobs: Sequence[_Job], fits: Mapping[str, Fit]) -> pd.DataFrame:
    """Return a row for each parameter that the slice method sampled, with the name of the samples' file."""
    rows = []
    for job in jobs:
        for parameter, summary in fits[job.key].posterior.items():
            rows.append(
                {
                    "participant": job.participant,
                    "model": job.candidate.name,
                    "parameter": parameter,
                    **summary,
                    "file": Store.samples_file(job.key),
                }
            )
    return pd.DataFrame(rows)

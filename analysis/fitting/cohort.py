"""Fit several models to many participants."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.fitting.fit import Fit, FitSettings, criteria, fit_key, fit_one
from analysis.fitting.store import Store
from analysis.fitting.workers import Workers
from analysis.models.selection import Candidate
from neig_common.errors import NeigError
from schedules.distributions import RewardScale

MIN_SCORED = 10
MIN_GROUP = 5  # with fewer participants, nothing is said of a population
DISAGREEMENT = 0.5  # nats between the two best independent runs, from which a fit is flagged


@dataclass(frozen=True)
class CohortFit:
    table: pd.DataFrame  # fits.csv
    posteriors: pd.DataFrame  # a row per parameter, with the slice method
    unusable: dict[str, str]  # participants, with the reasons
    n_reused: int


@dataclass(frozen=True)
class Fitter:
    settings: FitSettings = field(default_factory=FitSettings)
    workers: Workers = field(default_factory=Workers)
    folder: Path | None = None  # where finished fits are kept

    def fit(
        self, cohort: Mapping[str, Trials], candidates: Sequence[Candidate], label: str = "Fitting"
    ) -> CohortFit:
        unusable = {
            participant: f"only {trials.n_scored} answered trials with a choice to make, of the {MIN_SCORED} needed"
            for participant, trials in cohort.items()
            if trials.n_scored < MIN_SCORED
        }
        jobs = [
            _Job(participant, trials, candidate, fit_key(candidate.learner, trials, self.settings))
            for participant, trials in cohort.items()
            for candidate in candidates
            if participant not in unusable
        ]
        fits, n_reused = self._complete(jobs, label)
        for job in jobs:
            if not math.isfinite(fits[job.key].log_likelihood):
                unusable[job.participant] = f"the model '{job.candidate.name}' gives no finite likelihood"
        jobs = [job for job in jobs if job.participant not in unusable]
        if not jobs:
            participant, reason = next(iter(unusable.items()))
            raise NeigError(f"No participant can be fitted. For '{participant}': {reason}.")
        posteriors = [
            {"participant": job.participant, "model": job.candidate.name, "parameter": name, **summary}
            | {"file": Store.samples_file(job.key)}
            for job in jobs
            for name, summary in fits[job.key].posterior.items()
        ]
        table = pd.DataFrame([_row(job, fits[job.key]) for job in jobs])
        table = table.merge(_descriptions(candidates), how="left", on="model")
        return CohortFit(table, pd.DataFrame(posteriors), unusable, n_reused)

    def _complete(self, jobs: list["_Job"], label: str) -> tuple[dict[str, Fit], int]:
        store = Store(self.folder)
        fits = {job.key: Fit(**kept) for job in jobs if (kept := store.get(job.key))}
        n_reused = len(fits)
        missing = list({job.key: job for job in jobs if job.key not in fits}.values())
        # One worker compiles each kernel, and the others then find it on disk.
        firsts = {job.candidate.learner.fingerprint: job for job in missing}.values()
        if len(missing) > len(firsts):
            self.workers.map(
                _compile, [(job.candidate, job.trials, self.settings) for job in firsts], "Preparing"
            )
        arguments = [(job.candidate, job.trials, self.settings) for job in missing]
        for position, (fit, samples) in self.workers.as_completed(fit_one, arguments, label):
            fits[missing[position].key] = fit
            store.put(missing[position].key, asdict(fit), samples)
        return fits, n_reused


@dataclass(frozen=True)
class _Job:
    participant: str
    trials: Trials
    candidate: Candidate
    key: str


def _compile(candidate: Candidate, trials: Trials, settings: FitSettings) -> None:
    fit_one(
        candidate,
        trials.first(int(np.argmax(trials.scored)) + 3),
        FitSettings(settings.method, samples=20, thorough=False),
    )


def describe_scale(scale: RewardScale) -> str:
    return f"{scale.min:g} to {scale.max:g} by {scale.step:g}"


def _descriptions(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """What a table of fits must say of its models, to be compared or simulated from without them."""
    table = pd.DataFrame(
        {
            "model": own.name,
            "variant_of": "" if own.learner.name == own.name else own.learner.name,
            "contains": " ".join(other.name for other in candidates if own.contains(other)),
            "rewards": describe_scale(own.design.rewards),
        }
        for own in candidates
    )
    return table if (table["variant_of"] != "").any() else table.drop(columns="variant_of")


def _row(job: _Job, fit: Fit) -> dict[str, object]:
    learner = job.candidate.learner
    n_trials, n_params = job.trials.n_scored, learner.n_params - len(learner.space.lacking(job.trials))
    return {
        "participant": job.participant,
        "model": job.candidate.name,
        "n_trials": n_trials,
        "n_params": n_params,
        "log_likelihood": fit.log_likelihood,
        **criteria(fit.log_likelihood, n_params, n_trials),
        "on_bound": " ".join(fit.on_bound),
        "uninformed": " ".join(fit.uninformed),
        "run_gap": fit.run_gap,
        "runs_disagree": fit.run_gap > DISAGREEMENT,
        **fit.parameters,
    }

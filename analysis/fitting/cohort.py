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
from analysis.models.candidate import Candidate
from neig_common.arguments import argument
from neig_common.errors import NeigError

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
        if self.settings.method == "slice" and any(candidate.priors for candidate in candidates):
            raise NeigError(
                f"Only the default search takes {argument('priors')}. The slice method has the thesis's flat one."
            )
        unusable = too_short(cohort, candidates)
        jobs = [
            _Job(participant, trials, candidate, fit_key(candidate, trials, self.settings))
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
        if not any(candidate.priors for candidate in candidates):
            table = table.drop(columns="log_posterior")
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


def too_short(cohort: Mapping[str, Trials], candidates: Sequence[Candidate]) -> dict[str, str]:
    """The participants who have too few trials for a fit, with the reasons."""
    response = candidates[0].learner.response
    needs = "a choice to make and a reaction time" if response.is_timed else "a choice to make"
    counts = {
        name: np.count_nonzero(response.scored(trials) & trials.answered) for name, trials in cohort.items()
    }
    return {
        name: f"only {count} answered trials with {needs}, of the {MIN_SCORED} needed"
        for name, count in counts.items()
        if count < MIN_SCORED
    }


@dataclass(frozen=True)
class _Job:
    participant: str
    trials: Trials
    candidate: Candidate
    key: str


def _compile(candidate: Candidate, trials: Trials, settings: FitSettings) -> None:
    fit_one(
        candidate,
        trials.first(int(np.argmax(candidate.learner.response.scored(trials))) + 3),
        FitSettings(settings.method, samples=20, thorough=False),
    )


def _descriptions(candidates: Sequence[Candidate]) -> pd.DataFrame:
    """What a table of fits must say of its models, to be compared or simulated from without them."""
    table = pd.DataFrame(
        {
            "model": own.name,
            "variant_of": "" if own.learner.name == own.name else own.learner.name,
            "contains": " ".join(other.name for other in candidates if own.contains(other)),
            **own.setting_columns,
            "priors": "; ".join(f"{name}={prior.text}" for name, prior in own.free_priors.items()),
        }
        for own in candidates
    )
    return table.drop(columns=[name for name in ("variant_of", "priors") if (table[name] == "").all()])


def _row(job: _Job, fit: Fit) -> dict[str, object]:
    learner = job.candidate.learner
    n_trials = learner.n_scored(job.trials)
    n_params = learner.n_params - len(learner.space.lacking(job.trials))
    return {
        "participant": job.participant,
        "model": job.candidate.name,
        "n_trials": n_trials,
        "n_params": n_params,
        "log_likelihood": fit.log_likelihood,
        "log_posterior": fit.log_likelihood + fit.log_prior,
        **criteria(fit.log_likelihood, n_params, n_trials),
        "on_bound": " ".join(fit.on_bound),
        "uninformed": " ".join(fit.uninformed),
        "run_gap": fit.run_gap,
        "runs_disagree": fit.run_gap > DISAGREEMENT,
        **fit.parameters,
    }

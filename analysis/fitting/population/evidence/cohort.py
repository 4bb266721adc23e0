"""Refine a cohort's importance samples and its population in turn, until each person's evidence is precise."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.compile import fingerprint
from analysis.engine.likelihood import Likelihood
from analysis.fitting.cohort import MIN_GROUP, Fitter
from analysis.fitting.estimates import estimates_of
from analysis.fitting.fit import code_fingerprint
from analysis.fitting.population.evidence.draws import Draws, Normal, Sampler
from analysis.fitting.population.evidence.folds import N_FOLDS, Cohort
from analysis.fitting.store import Store
from analysis.models.selection import Candidate
from neig_common.arrays import Floats
from neig_common.seeds import generator

_ROUGH_SIZE, _FINAL_SIZE = 40, 170  # effective sample sizes, while the population settles and after
_MAX_ERROR = 0.097  # nats
_ROUGH_ROUNDS, _FINAL_ROUNDS = 15, 6


class Evidence(NamedTuple):
    log_evidence: Floats
    error: Floats
    population: Normal  # of everyone
    draws: list[Draws]


def cohort_evidence(candidate: Candidate, cohort: Sequence[Trials], estimates: Floats, seed: int) -> Evidence:
    """`estimates` are the separate fits' vectors, which say where to begin looking."""
    learner, space = candidate.learner, candidate.learner.space
    likelihoods = [Likelihood(learner, trials) for trials in cohort]
    if not len(space.free):
        exact = np.array([likelihood(space.defaults) for likelihood in likelihoods])
        draws = [Draws(np.empty((1, 0)), np.array([value])) for value in exact]
        return Evidence(exact, np.zeros(len(cohort)), Normal(np.empty(0), np.empty(0)), draws)
    starts = space.to_probit(estimates, margin=0.01)
    population = Normal(np.median(starts, axis=0).clip(-1.5, 1.5), starts.std(axis=0).clip(0.15, 0.3))
    samplers = [
        Sampler(
            partial(_at_points, likelihood),
            start,
            population,
            generator(seed, "evidence", learner.name, trials.fingerprint),
        )
        for likelihood, start, trials in zip(likelihoods, starts, cohort, strict=True)
    ]
    for _ in range(_ROUGH_ROUNDS):
        for sampler in samplers:
            sampler.refine(population, _ROUGH_SIZE, _FINAL_SIZE)
        population, gain = Cohort([sampler.draws for sampler in samplers]).population(population)
        if gain < 1 + len(cohort) * len(space.free) / _ROUGH_SIZE:  # no more than noise would
            break

    folds, sizes = np.arange(len(cohort)) % N_FOLDS, np.full(len(cohort), float(_FINAL_SIZE))
    populations = [population] * len(cohort)
    for number in range(_FINAL_ROUNDS):
        for sampler, own_population, size in zip(samplers, populations, sizes, strict=True):
            sampler.refine(own_population, size, size)
        pooled = Cohort([sampler.draws for sampler in samplers])
        population = pooled.population(population)[0] if number < 2 else population
        found = pooled.held_out(population, folds)
        errors, populations = np.hypot(found.own_error, found.population_error), found.populations
        if (errors > _MAX_ERROR).mean() <= 0.04 and found.own_error.max() <= _MAX_ERROR:
            break
        # Someone far from the others is sensitive to the population, which everyone's draws decide.
        sizes[errors > _MAX_ERROR] *= 1.6
        sizes *= 1.6 if np.quantile(found.population_error, 0.93, method="higher") > 0.85 * _MAX_ERROR else 1
    return Evidence(found.log_evidence, errors, population, [sampler.draws for sampler in samplers])


def with_evidence(
    fits: pd.DataFrame, cohort: Mapping[str, Trials], candidates: Sequence[Candidate], fitter: Fitter
) -> pd.DataFrame:
    """The fits, with the evidence of each row whose participant is in `cohort`."""
    if len(cohort) < MIN_GROUP:
        return fits
    seed, store, everyone = fitter.settings.seed, Store(fitter.folder), list(cohort.values())
    mark = "c" + fingerprint([trials.fingerprint for trials in everyone])[:8]
    jobs = {}
    for candidate in candidates:
        by_person = estimates_of(fits, candidate)
        starts = np.array([by_person[name] for name in cohort])
        jobs[fingerprint(candidate.learner.fingerprint, mark, starts, seed, code_fingerprint()), candidate.name] = (
            candidate, everyone, starts, seed,
        )  # fmt: skip
    found = {job: kept for job in jobs if (kept := store.get(job[0]))}
    # The costliest first, so that no core is left idle at the end.
    missing = sorted(jobs.keys() - found.keys(), key=lambda job: (-jobs[job][0].learner.n_params, job))
    for position, own in fitter.workers.as_completed(
        _columns, [jobs[job] for job in missing], "Weighing evidence"
    ):
        store.put(missing[position][0], own)
        found[missing[position]] = own
    table = pd.concat(
        pd.DataFrame({"participant": list(cohort), "model": model, **own, "cohort": mark})
        for (_, model), own in found.items()
    )
    return fits.drop(columns=table.columns[2:], errors="ignore").merge(
        table, how="left", on=["participant", "model"]
    )


def _columns(
    candidate: Candidate, cohort: Sequence[Trials], estimates: Floats, seed: int
) -> dict[str, list[float]]:
    found = cohort_evidence(candidate, cohort, estimates, seed)
    return {"log_evidence": found.log_evidence.tolist(), "log_evidence_error": found.error.tolist()}


def _at_points(likelihood: Likelihood, points: Floats) -> Floats:
    return likelihood.many(likelihood.learner.space.from_probit(points))

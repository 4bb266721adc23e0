"""One run of one model's held-out evidence for a cohort.

The people are dealt into eight folds, each with a population that only the other folds' people ever move.

1. Sample each person's posterior, and move every fold's population toward its mode. Repeat until they settle.
2. Sample each person afresh, and score them under their own fold's population.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.population.evidence.draws import Draws, Population, Sampler, effective_size, normalised
from analysis.fitting.population.evidence.em import Cohort
from analysis.fitting.posterior import pareto_k
from analysis.models.selection import Candidate
from neig_common.arrays import Floats, Ints
from neig_common.seeds import generator

N_FOLDS = 8
MAX_PARETO_K = 0.7  # above it, an importance sample's error cannot be trusted (Vehtari et al. 2024)


class Effort(NamedTuple):
    """Effective sample sizes for each person."""

    settling: tuple[int, ...]  # the populations settle with each in turn
    final: int


ROUGH = Effort(settling=(25,), final=60)
FINE = Effort(settling=(25, 100), final=250)
_MAX_ROUNDS = 20  # at each sample size
# Nats a parameter that a round may gain from noise alone, where the sample size equals the cohort's.
_SETTLED = 0.15
_MAX_DOUBLINGS = 2  # of a final sample whose Pareto k is too high
_FIRST_SD = 0.5  # wide, so that no one counts as unlike the rest too early


class Evidence(NamedTuple):
    """Each has an entry for each person."""

    log_evidence: Floats
    error: Floats  # from Monte Carlo
    pareto_k: Floats
    populations: list[Population]  # estimated without them
    draws: list[Draws]


def cohort_evidence(
    candidate: Candidate,
    cohort: Sequence[Trials],
    estimates: Floats,
    effort: Effort,
    seed: tuple[object, ...],
) -> Evidence:
    """`estimates` are the separate fits' vectors, which say where to begin looking."""
    learner, space, n = candidate.learner, candidate.learner.space, len(cohort)
    likelihoods = [Likelihood(learner, trials) for trials in cohort]
    if not len(space.free):
        exact = np.array([likelihood(space.defaults) for likelihood in likelihoods])
        draws = [Draws(np.empty((0, 1)), np.array([value])) for value in exact]
        return Evidence(
            exact, np.zeros(n), np.full(n, np.nan), [Population(np.empty(0), np.empty(0))] * n, draws
        )

    rng = generator(*seed, "evidence", learner.name)
    maxima = space.to_probit(estimates, margin=0.01)
    samplers = [
        Sampler(partial(_at_points, likelihood), maximum, rng)
        for likelihood, maximum in zip(likelihoods, maxima, strict=True)
    ]
    people = np.arange(n)
    folds = people % N_FOLDS
    by_fold = [
        Population(
            np.median(maxima[folds != fold], axis=0).clip(-1.5, 1.5), np.full(len(space.free), _FIRST_SD)
        )
        for fold in range(folds.max() + 1)
    ]
    for ess in effort.settling:
        before, by_fold = _settle(samplers, by_fold, folds, ess)

    populations = [by_fold[fold] for fold in folds]
    ks = [_draw_finally(*pair, effort) for pair in zip(samplers, populations, strict=True)]
    draws = [sampler.draws for sampler in samplers]
    pooled = Cohort.of(draws)
    log_evidence = score_folds(pooled, by_fold, people, folds)
    error = _errors(draws, populations, log_evidence - score_folds(pooled, before, people, folds))
    return Evidence(log_evidence, error, np.array(ks), populations, draws)


def covering(populations: Sequence[Population]) -> Population:
    """One normal with the moments of them all."""
    means, sds = np.array(populations).swapaxes(0, 1)
    return Population(means.mean(axis=0), np.sqrt((sds**2).mean(axis=0) + means.var(axis=0)))


def improve_folds(
    cohort: Cohort, by_fold: Sequence[Population], people: Ints, folds: Ints
) -> list[Population]:
    """Move each fold's population by the other folds' people. `folds` gives the fold of each of `people`."""
    return [cohort.improve(population, people[folds != fold]) for fold, population in enumerate(by_fold)]


def score_folds(cohort: Cohort, by_fold: Sequence[Population], people: Ints, folds: Ints) -> Floats:
    """The log evidence of each of `people`, under their own fold's population."""
    log_evidence = np.empty(len(people))
    for fold, population in enumerate(by_fold):
        log_evidence[folds == fold] = cohort.log_evidence(population, people[folds == fold])
    return log_evidence


def _settle(
    samplers: Sequence[Sampler], by_fold: list[Population], folds: Ints, ess: float
) -> tuple[list[Population], list[Population]]:
    """The folds' populations before the last round, and after it."""
    people = np.arange(len(samplers))
    noise = _SETTLED * len(by_fold[0].means) * np.sqrt(len(samplers) / ess)
    for _ in range(_MAX_ROUNDS):
        shared = covering(by_fold)  # a person's draws serve every fold
        for sampler in samplers:
            sampler.adapt(shared, ess)
        cohort = Cohort.of([sampler.draws for sampler in samplers])
        moved = improve_folds(cohort, by_fold, people, folds)
        gains = [
            (cohort.log_evidence(new) - cohort.log_evidence(old))[folds != fold].sum()
            for fold, (old, new) in enumerate(zip(by_fold, moved, strict=True))
        ]
        before, by_fold = by_fold, moved
        if np.mean(gains) < noise:
            break
    return before, by_fold


def _draw_finally(sampler: Sampler, population: Population, effort: Effort) -> float:
    """Returns the Pareto k of the sample that is kept."""
    sampler.adapt(population, effort.settling[-1])
    for doubling in range(1 + _MAX_DOUBLINGS):
        sampler.draw_afresh(population, effort.final * 2**doubling)
        if (k := pareto_k(sampler.draws.log_weights(population))) <= MAX_PARETO_K:
            break
    return k


def _errors(draws: Sequence[Draws], held_out: Sequence[Population], changes: Floats) -> Floats:
    """From each person's own draws, and from their population, whose last move made these `changes`.

    What the changes have in common is shared out too, so that the errors' squares add up to that of the sum.
    """
    sizes = [effective_size(normalised(own.log_weights(p))) for own, p in zip(draws, held_out, strict=True)]
    from_draws = 1 / np.array(sizes) - 1 / np.array([len(own.log_ratios) for own in draws])
    errors: Floats = np.sqrt(np.maximum(from_draws, 0) + changes**2 + changes.sum() ** 2 / len(changes))
    return errors


def _at_points(likelihood: Likelihood, points: Floats) -> Floats:
    return likelihood.many(likelihood.learner.space.from_probit(points))

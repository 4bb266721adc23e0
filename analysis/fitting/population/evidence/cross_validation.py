"""One run of one model's held-out evidence for a cohort.

The people are dealt into eight folds. Each fold has a population that is fitted only to the other folds' people,
who are its *training* people.

1. Sample each person's posterior, and move every fold's population toward its mode. Repeat until they settle.
   If there are two starts, do so from each.
2. Sample each person afresh, and score them under their own fold's population.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.population.evidence.draws import Draws, Population, Sampler
from analysis.fitting.population.evidence.em import CohortDraws
from analysis.fitting.population.evidence.starts import starting_means
from analysis.fitting.posterior import pareto_k
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats, Ints
from neig_common.seeds import generator

N_FOLDS = 8
MAX_PARETO_K = 0.7  # above it, an importance sample's error cannot be trusted (Vehtari et al. 2024)


class Effort(NamedTuple):
    """The effective sample sizes that one run aims at for each person.

    Attributes
    ----------
    settling_ess
        The populations settle with each of these in turn.
    final_ess
        That of the fresh sample on which the person is scored.
    """

    settling_ess: tuple[int, ...]
    final_ess: int


ROUGH = Effort(settling_ess=(25,), final_ess=60)
FINE = Effort(settling_ess=(25, 100), final_ess=250)
_MAX_ROUNDS = 20  # at each sample size
# Nats a parameter that a round may gain from noise alone, where each person's ESS equals the number of people.
_NOISE_PER_PARAMETER = 0.15
_CLEAR_LEAD = 3.0  # nats by which a second start must beat the first, to be beyond the noise of rough draws
_MAX_DOUBLINGS = 2  # of a final sample whose Pareto k is too high
_FIRST_SD = 0.5  # wide, so that no one counts as an outlier too early
_START_MARGIN = 0.01  # of a parameter's range. An estimate on a bound would be infinite on the probit scale.


class EvidenceRun(NamedTuple):
    """The result of one run.

    Attributes
    ----------
    log_evidence, error
        Shape (person,), in nats: the held-out evidence, and its Monte Carlo standard error.
    pareto_k
        Shape (person,): that of the final sample's weights; NaN if the model has no free parameter.
    populations
        For each person, the population that was estimated without them.
    draws
        Each person's final importance sample.
    fit
        The summed log evidence of a fold's training people, averaged over the folds.
    """

    log_evidence: Floats
    error: Floats
    pareto_k: Floats
    populations: list[Population]
    draws: list[Draws]
    fit: float = 0.0


def cohort_evidence(
    candidate: Candidate,
    cohort: Sequence[Trials],
    estimates: Floats,
    effort: Effort,
    seed: tuple[object, ...],
) -> EvidenceRun:
    """Estimate each person's log evidence under a population that was fitted without them.

    Parameters
    ----------
    candidate
        The model.
    cohort
        Each person's trials.
    estimates
        The separate fits' whole vectors, a row per person, which say where to begin looking.
    effort
        The sample sizes to aim at.
    seed
        Seeds the run, together with the model's name.
    """
    learner = candidate.learner
    space = learner.space
    likelihoods = [Likelihood(learner, trials) for trials in cohort]
    if not len(space.free):
        return _exact_evidence(np.array([likelihood(space.defaults) for likelihood in likelihoods]))

    rng = generator(*seed, "evidence", learner.name)
    maxima = space.to_probit(estimates, margin=_START_MARGIN)
    people = np.arange(len(cohort))
    folds = people % N_FOLDS
    first_ess, *later_ess = effort.settling_ess
    attempts = []
    for start in starting_means(learner, cohort, maxima, folds, rng):
        samplers = [
            Sampler(likelihood.at_probit, maximum, rng)
            for likelihood, maximum in zip(likelihoods, maxima, strict=True)
        ]
        by_fold = [Population(means, np.full(len(means), _FIRST_SD)) for means in start]
        attempts.append(_settle(samplers, by_fold, folds, first_ess))
    settled = _best_for_each_fold(attempts)
    for target_ess in later_ess:
        settled = _settle(settled.samplers, settled.by_fold, folds, target_ess)

    populations = [settled.by_fold[fold] for fold in folds]
    pareto_ks = []
    for sampler, population in zip(settled.samplers, populations, strict=True):
        pareto_ks.append(_draw_final_sample(sampler, population, effort))
    draws = [sampler.draws for sampler in settled.samplers]
    pooled = CohortDraws.of(draws)
    log_evidence = score_folds(pooled, settled.by_fold, people, folds)
    last_changes = log_evidence - score_folds(pooled, settled.previous_by_fold, people, folds)
    errors = _monte_carlo_errors(draws, populations, last_changes)
    fit = float(settled.training_evidence.mean())
    return EvidenceRun(log_evidence, errors, np.array(pareto_ks), populations, draws, fit)


def merge_populations(populations: Sequence[Population]) -> Population:
    """Return one normal with the means and the variances of an equal mixture of these populations."""
    means, sds = np.array(populations).swapaxes(0, 1)  # each (population, parameter)
    return Population(means.mean(axis=0), np.sqrt((sds**2).mean(axis=0) + means.var(axis=0)))


def improve_folds(
    cohort: CohortDraws, by_fold: Sequence[Population], people: Ints, folds: Ints
) -> list[Population]:
    """Return each fold's population, moved toward the mode that its training people give.

    `people` are positions in `cohort`, and `folds` gives the fold of each.
    """
    return [cohort.improve(population, people[folds != fold]) for fold, population in enumerate(by_fold)]


def score_folds(cohort: CohortDraws, by_fold: Sequence[Population], people: Ints, folds: Ints) -> Floats:
    """Return the log evidence of each of `people`, under their own fold's population.

    `people` are positions in `cohort`, and `folds` gives the fold of each.
    """
    log_evidence = np.empty(len(people))
    for fold, population in enumerate(by_fold):
        log_evidence[folds == fold] = cohort.log_evidence(population, people[folds == fold])
    return log_evidence


def _exact_evidence(log_likelihoods: Floats) -> EvidenceRun:
    """Return the evidence of a model with no free parameter, which is each person's log-likelihood."""
    n_people = len(log_likelihoods)
    return EvidenceRun(
        log_evidence=log_likelihoods,
        error=np.zeros(n_people),
        pareto_k=np.full(n_people, np.nan),
        populations=[Population(np.empty(0), np.empty(0))] * n_people,
        draws=[Draws(np.empty((0, 1)), np.array([value])) for value in log_likelihoods],
    )


class _Settled(NamedTuple):
    """The folds' populations once they have stopped moving, with each person's sampler."""

    samplers: list[Sampler]
    previous_by_fold: list[Population]  # before the last round
    by_fold: list[Population]
    training_evidence: Floats  # (fold,)


def _settle(samplers: list[Sampler], by_fold: list[Population], folds: Ints, target_ess: float) -> _Settled:
    """Sample the people and move the populations in turn, until a round gains no more than noise would."""
    people = np.arange(len(samplers))
    n_parameters = len(by_fold[0].means)
    noise = _NOISE_PER_PARAMETER * n_parameters * np.sqrt(len(samplers) / target_ess)
    for _ in range(_MAX_ROUNDS):
        shared = merge_populations(by_fold)  # a person's draws serve every fold
        for sampler in samplers:
            sampler.adapt(shared, target_ess)
        cohort = CohortDraws.of([sampler.draws for sampler in samplers])
        previous_by_fold = by_fold
        by_fold = improve_folds(cohort, previous_by_fold, people, folds)
        training_evidence = _training_evidence(cohort, by_fold, folds)
        gains = training_evidence - _training_evidence(cohort, previous_by_fold, folds)
        if np.mean(gains) < noise:
            break
    return _Settled(samplers, previous_by_fold, by_fold, training_evidence)


def _training_evidence(cohort: CohortDraws, by_fold: Sequence[Population], folds: Ints) -> Floats:
    """Return the summed log evidence of each fold's training people under its population, with shape (fold,)."""
    sums = np.empty(len(by_fold))
    for fold, population in enumerate(by_fold):
        sums[fold] = cohort.log_evidence(population, np.flatnonzero(folds != fold)).sum()
    return sums


def _best_for_each_fold(attempts: Sequence[_Settled]) -> _Settled:
    """Give each fold the first attempt's population, unless its training people clearly prefer a later one.

    The samplers are those of the attempt that most folds chose.
    """
    evidence = np.array([attempt.training_evidence for attempt in attempts])  # (attempt, fold)
    favouring_first = np.vstack([evidence[0] + _CLEAR_LEAD, evidence[1:]])
    chosen = favouring_first.argmax(axis=0)
    most_chosen = int(np.bincount(chosen).argmax())
    return _Settled(
        samplers=attempts[most_chosen].samplers,
        previous_by_fold=[attempts[choice].previous_by_fold[fold] for fold, choice in enumerate(chosen)],
        by_fold=[attempts[choice].by_fold[fold] for fold, choice in enumerate(chosen)],
        training_evidence=evidence[chosen, np.arange(len(chosen))],
    )


def _draw_final_sample(sampler: Sampler, population: Population, effort: Effort) -> float:
    """Leave in `sampler` the draws on which its person is scored, and return their Pareto k."""
    sampler.adapt(population, effort.settling_ess[-1])
    for n_doublings in range(1 + _MAX_DOUBLINGS):
        sampler.draw_afresh(population, effort.final_ess * 2**n_doublings)
        k = pareto_k(sampler.draws.log_weights(population))
        if k <= MAX_PARETO_K:
            break
    return k


def _monte_carlo_errors(
    draws: Sequence[Draws], populations: Sequence[Population], last_changes: Floats
) -> Floats:
    """Return the error of each person's log evidence, in nats, from their own draws and from their population.

    `last_changes`, of shape (person,), are what the populations' last move did to the log evidence. What they have in
    common is shared out too, so that the errors' squares add up to that of the sum.
    """
    ess = np.array([sample.ess(population) for sample, population in zip(draws, populations, strict=True)])
    n_draws = np.array([len(sample.log_ratios) for sample in draws])
    sampling_variances = np.maximum(1 / ess - 1 / n_draws, 0)
    shared_variance = last_changes.sum() ** 2 / len(last_changes)
    errors: Floats = np.sqrt(sampling_variances + last_changes**2 + shared_variance)
    return errors

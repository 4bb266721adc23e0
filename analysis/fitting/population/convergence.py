"""Run four chains of one model's population until they agree."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.fitting.estimates import vectors_by_participant
from analysis.fitting.population.effects import Quantity, find_contrast, quantities
from analysis.fitting.population.mcmc import Chain
from analysis.fitting.population.model import Structure
from analysis.fitting.population.predictors import Predictors
from analysis.fitting.posterior import Summary, summarise
from analysis.fitting.workers import Workers
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats
from neig_common.seeds import generator

# The chains, and the limits that every reported quantity must meet, follow Vehtari et al. (2021).
N_CHAINS = 4
MAX_R_HAT = 1.01
MIN_ESS = 400
MAX_ROUNDS = 64_000  # of each chain
_PILOT_ROUNDS = 250  # whose draws only shape the chains' proposals
_FIRST_ROUNDS = 500  # before the first check. Each later stretch doubles the total.
# After this many rounds, chains are given up if their present rate would not reach the ESS below by the last round.
_ROUNDS_BEFORE_GIVING_UP = 8_000
_HOPELESS_ESS = MIN_ESS / 2
_START_MARGIN = 0.02  # of a parameter's range. An estimate on a bound would be infinite on the probit scale.
_MAX_PROGRESS = 0.95  # that the bar shows until the chains have converged


class Posterior(NamedTuple):
    """The result of one model's chains.

    Attributes
    ----------
    summaries
        Each reported quantity of the population, with the summary of its draws.
    people
        Shape (chain, draw, person, parameter), on the probit scale. These draws are thinned.
    converged
        Whether every quantity met `MAX_R_HAT` and `MIN_ESS`.
    """

    summaries: list[tuple[Quantity, Summary]]
    people: Floats
    converged: bool


def sample_population(
    candidate: Candidate,
    cohort: Mapping[str, Trials],
    fits: pd.DataFrame,
    workers: Workers,
    seed: int,
    predictors: Predictors | None,
    contrasts: Sequence[str] = (),
    max_rounds: int = MAX_ROUNDS,
) -> Posterior:
    """Sample one model's population and its people, until the chains converge or are given up.

    Parameters
    ----------
    candidate
        The model, which must have a free parameter.
    cohort
        Each participant's trials.
    fits
        The table of their separate fits, near which the chains start.
    workers
        Where the chains run.
    seed
        Seeds the chains.
    predictors
        The participants' groups and covariates. With None, the population is blind to those and to levels too.
    contrasts
        Differences between two parameters, each as "A-B". One that this model lacks is ignored.
    max_rounds
        The most rounds that a chain keeps.
    """
    space = candidate.learner.space
    is_blind = predictors is None
    predictors = predictors or Predictors.none(len(cohort))
    contrast_pairs = [pair for text in contrasts if (pair := find_contrast(text, space.free_names))]
    structure = Structure.of(space.free_names, predictors.matrix, contrast_pairs, is_blind)

    estimates = vectors_by_participant(fits, candidate)
    start = space.to_probit(np.array([estimates[name] for name in cohort]), margin=_START_MARGIN)
    chains = [
        Chain(structure, start, generator(seed, "hierarchy", candidate.learner.name, number))
        for number in range(N_CHAINS)
    ]

    def reported_quantities(populations: Floats) -> list[Quantity]:
        every_quantity = quantities(populations, space, structure, predictors, contrast_pairs)
        if is_blind:
            return [quantity for quantity in every_quantity if quantity.kind in ("median", "sd")]
        return list(every_quantity)

    trials = list(cohort.values())
    return _run_to_convergence(chains, candidate, trials, reported_quantities, workers, max_rounds)


def _run_to_convergence(
    chains: Sequence[Chain],
    candidate: Candidate,
    cohort: list[Trials],
    reported_quantities: Callable[[Floats], list[Quantity]],
    workers: Workers,
    max_rounds: int,
) -> Posterior:
    """Run the chains in stretches of doubling length, and check the reported quantities after each."""
    population_stretches = []
    people_stretches = []
    stretch_length = min(_FIRST_ROUNDS, max_rounds)
    with workers.one_bar(f"Pooling {candidate.name}") as (quiet_workers, show_progress):

        def advance(
            chains: Sequence[Chain], n_rounds: int, earlier_draws: Floats | None
        ) -> tuple[Sequence[Chain], Floats, Floats]:
            jobs = [(chain, candidate, cohort, n_rounds, earlier_draws) for chain in chains]
            advanced, populations, people = zip(*quiet_workers.map(_run_chain, jobs, ""), strict=True)
            return advanced, np.array(populations), np.array(people)

        # The pilot's draws are not kept. They let each chain propose what any of them has visited.
        chains, draws, _ = advance(chains, min(_PILOT_ROUNDS, stretch_length), None)
        while True:
            chains, populations, people = advance(chains, stretch_length, draws)
            population_stretches.append(populations)
            people_stretches.append(people)
            draws = np.concatenate(population_stretches, axis=1)  # (chain, draw, coordinate)
            n_rounds = draws.shape[1]

            summaries = _summarise_each(reported_quantities(draws))
            r_hat = float(np.max([summary["r_hat"] for _, summary in summaries]))
            ess = float(np.min([summary["ess"] for _, summary in summaries]))
            converged = r_hat < MAX_R_HAT and ess > MIN_ESS
            progress = 1.0 if converged else min(ess / MIN_ESS, _MAX_PROGRESS)
            show_progress(progress, f"R-hat {r_hat:.3f} after {n_rounds:,} rounds")

            projected_ess = ess * max_rounds / n_rounds
            is_hopeless = n_rounds >= _ROUNDS_BEFORE_GIVING_UP and projected_ess < _HOPELESS_ESS
            stretch_length = min(n_rounds, max_rounds - n_rounds)
            if converged or is_hopeless or stretch_length == 0:
                return Posterior(summaries, np.concatenate(people_stretches, axis=1), converged)


def _summarise_each(reported: Sequence[Quantity]) -> list[tuple[Quantity, Summary]]:
    summaries = summarise({str(i): quantity.draws for i, quantity in enumerate(reported)})
    return list(zip(reported, summaries.values(), strict=True))


def _run_chain(
    chain: Chain, candidate: Candidate, cohort: list[Trials], n_rounds: int, earlier_draws: Floats | None
) -> tuple[Chain, Floats, Floats]:
    """Run one stretch in a worker, after learning from all chains' `earlier_draws` (chain, draw, coordinate).

    Returns the chain itself, since a worker changes only its own copy, and then the draws of `Chain.run`.
    """
    likelihood = Likelihood(candidate.learner, cohort)

    def log_likelihoods(points: Floats) -> Floats:
        n_people, n_candidates, n_parameters = points.shape
        people = np.arange(n_people).repeat(n_candidates)
        return likelihood.at_probit(points.reshape(-1, n_parameters), people).reshape(n_people, n_candidates)

    if earlier_draws is not None:
        chain.learn_from(earlier_draws.reshape(-1, earlier_draws.shape[-1]))
    return chain, *chain.run(log_likelihoods, n_rounds)

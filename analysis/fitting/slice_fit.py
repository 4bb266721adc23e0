"""The fitting procedure of Sulem (2017): slice-sampling chains, then gradient ascent from each one's best sample."""

import math
from typing import Any

import numpy as np
from scipy.optimize import minimize

from analysis.engine.likelihood import Likelihood
from analysis.engine.scoring_loop import score_vectors
from analysis.engine.space import value_at
from analysis.fitting.search.restarts import Maximum
from analysis.fitting.slice_sampler import sample_chains
from neig_common.arrays import Floats

# As in the thesis.
N_CHAINS = 3
N_SAMPLES = 30_000


def sample_and_climb(
    likelihood: Likelihood, rng: np.random.Generator, n_samples: int
) -> tuple[Maximum, Floats]:
    """Run `N_CHAINS` chains of `n_samples` from random starts, and climb from the best sample of each.

    Returns the highest maximum, and the free parameters' samples in their own units, with shape
    (chain, draw, parameter). No burn-in is removed.
    """
    learner = likelihood.learner
    space = learner.space
    n_tries = max(1, learner.width // N_CHAINS)  # so that the chains' tries together fill the vector lanes
    n_rows = N_CHAINS * n_tries
    vectors = np.tile(space.defaults, (1, n_rows, 1))
    people = np.zeros(n_rows, np.int64)
    context = (space.free, space.scales, vectors, people, likelihood.arrays)

    samples = np.empty((N_CHAINS, n_samples, len(space.free)))
    log_likelihoods = np.empty((N_CHAINS, n_samples))
    starts = rng.random((N_CHAINS, len(space.free)))
    arguments = (starts, n_tries, context, rng, samples, log_likelihoods)
    learner.run_scoring(sample_chains, *arguments, log_densities=_log_likelihoods_at)

    best_samples = samples[np.arange(N_CHAINS), log_likelihoods.argmax(axis=1)]
    maxima = [_climb(likelihood, sample) for sample in best_samples]
    best, second, *_ = sorted(maxima, key=lambda maximum: -maximum.log_likelihood)
    run_gap = best.log_likelihood - second.log_likelihood
    return Maximum(best.vector, best.log_likelihood, run_gap), space.from_unit(samples)[..., space.free]


def _log_likelihoods_at(points: Floats, context: Any, out: Floats) -> None:
    """Write into `out` the log-likelihood of each of `points`, of shape (row, coordinate), in the unit cube.

    The prior is flat on that cube, so this is the sampler's log density.
    """
    free, scales, vectors, people, arrays = context
    for row in range(len(points)):
        for j in range(len(free)):
            vectors[0, row, free[j]] = value_at(points[row, j], scales[j])
    score_vectors(vectors, people[: len(points)], arrays, out)
    for row in range(len(points)):
        if math.isnan(out[row]):
            out[row] = -np.inf


def _climb(likelihood: Likelihood, start: Floats) -> Maximum:
    """Climb from a point of the unit cube, and return the better of the start and the end, with no run gap."""
    space = likelihood.learner.space

    def cost(point: Floats) -> Any:
        return -likelihood.floored(space.from_unit(point[None]))[0]

    end = minimize(cost, start, bounds=[(0, 1)] * len(start)).x
    vectors = space.from_unit(np.array([start, end]))
    log_likelihoods = np.nan_to_num(likelihood.many(vectors), nan=-np.inf)
    return Maximum(vectors[log_likelihoods.argmax()], float(log_likelihoods.max()), run_gap=0.0)

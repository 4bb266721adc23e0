"""The fitting procedure of Sulem (2017): slice-sampling chains, then gradient ascent from each one's best."""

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

N_CHAINS = 3
N_SAMPLES = 30_000


def sample_and_climb(
    likelihood: Likelihood, rng: np.random.Generator, n_samples: int
) -> tuple[Maximum, Floats]:
    """The maximum, and the free parameters' samples with shape (chain, draw, parameter)."""
    space = likelihood.learner.space
    n_tries = max(1, likelihood.learner.width // N_CHAINS)
    n_rows = N_CHAINS * n_tries
    vectors = np.tile(space.defaults, (1, n_rows, 1))
    context = (space.free, space.scales, vectors, np.zeros(n_rows, np.int64), likelihood.arrays)
    samples = np.empty((N_CHAINS, n_samples, len(space.free)))
    log_likelihoods = np.empty((N_CHAINS, n_samples))
    starts = rng.random((N_CHAINS, len(space.free)))
    arguments = (starts, n_tries, context, rng, samples, log_likelihoods)
    likelihood.learner.run_scoring(sample_chains, *arguments, log_densities=_log_likelihoods_at)
    bests = samples[np.arange(N_CHAINS), log_likelihoods.argmax(axis=1)]
    maxima = [_climb(likelihood, best) for best in bests]
    (best, maximum), (second, _), *_ = sorted(maxima, key=lambda found: -found[0])
    return Maximum(maximum, best, best - second), space.from_unit(samples)[..., space.free]


def _log_likelihoods_at(points: Floats, context: Any, out: Floats) -> None:
    """The prior is flat on the unit cube."""
    free, scales, vectors, people, arrays = context
    for row in range(len(points)):
        for j in range(len(free)):
            vectors[0, row, free[j]] = value_at(points[row, j], scales[j])
    score_vectors(vectors, people[: len(points)], arrays, out)
    for row in range(len(points)):
        if math.isnan(out[row]):
            out[row] = -np.inf


def _climb(likelihood: Likelihood, start: Floats) -> tuple[float, Floats]:
    space = likelihood.learner.space
    found = minimize(
        lambda unit: -likelihood.floored(space.from_unit(unit[None]))[0], start, bounds=[(0, 1)] * len(start)
    )
    vectors = space.from_unit(np.array([start, found.x]))
    log_likelihoods = np.nan_to_num(likelihood.many(vectors), nan=-np.inf)
    return float(log_likelihoods.max()), vectors[log_likelihoods.argmax()]

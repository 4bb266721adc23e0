"""Slide the population's means and its people together, along the ridge on which their parameters trade off.

A small learning rate with a large `beta` fits almost as well as the reverse. Far along such a ridge the guides fit
no one, so the other moves are seldom accepted. This one needs no guide: each person keeps their offset from the mean.
"""

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.population.candidates import CohortLikelihood
from analysis.fitting.population.model import Structure, coefficient_log_prior
from neig_common.arrays import Bools, Floats

_LOG_SPACINGS = np.log([0.02, 0.4])  # between the points tried, in the ridge's SDs


def find_ridge(populations: Floats, structure: Structure) -> Floats:
    """One SD along the main axis of the coefficients' correlations, from draws of shape (draw, coordinate)."""
    coefficients = populations[:, : structure.n_coefficients]
    sds = coefficients.std(axis=0)
    _, spreads, axes = np.linalg.svd((coefficients - coefficients.mean(axis=0)) / sds, full_matrices=False)
    ridge = np.zeros(populations.shape[1])
    ridge[: len(sds)] = sds * axes[0] * spreads[0] / np.sqrt(len(populations))
    return ridge


def slide(
    population: Floats,
    people: Floats,
    is_unlike: Bools,
    ridge: Floats,
    structure: Structure,
    likelihood: CohortLikelihood,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The population and the people, moved to one of some evenly spaced points along the ridge, by posterior density.

    Their present point has a random place among those, so none is special. Those unlike the rest stay where they are.
    """
    distances = (np.arange(BLOCK) - rng.integers(BLOCK)) * np.exp(rng.uniform(*_LOG_SPACINGS))
    populations = population + distances[:, None] * ridge
    shifts = np.where(is_unlike[:, None], 0.0, structure.predictors @ structure.split(ridge)[0])
    points = people[:, None] + distances[:, None] * shifts[:, None]
    log_priors = coefficient_log_prior(populations[:, : structure.n_coefficients]).sum(axis=1)
    chosen = (log_priors + likelihood(points).sum(axis=0) + rng.gumbel(size=BLOCK)).argmax()
    return populations[chosen], points[:, chosen]

"""Slide the population's means and its people together, along the ridge on which their parameters trade off.

A small learning rate with a large `beta` fits almost as well as the reverse. Far along such a ridge the guides fit
no one, so the other moves are seldom accepted. This one needs no guide: each person keeps their offset from the mean.
"""

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.population.candidates import CohortLikelihood
from analysis.fitting.population.model import Structure, coefficient_log_prior
from neig_common.arrays import Bools, Floats

# The spacing of the points tried is log-uniform between these, in the ridge's SDs, so that it needs no tuning.
_LOG_SPACING_BOUNDS = np.log([0.02, 0.4])


def find_ridge(populations: Floats, structure: Structure) -> Floats:
    """Return a step of one SD along the first principal axis of the standardised coefficients.

    `populations` are draws of shape (draw, coordinate). The step has shape (coordinate,), and is 0 in the SDs and the
    correlations.
    """
    coefficients = populations[:, : structure.n_coefficients]
    sds = coefficients.std(axis=0)
    standardised = (coefficients - coefficients.mean(axis=0)) / sds
    _, singular_values, axes = np.linalg.svd(standardised, full_matrices=False)
    ridge = np.zeros(populations.shape[1])
    ridge[: len(sds)] = sds * axes[0] * singular_values[0] / np.sqrt(len(populations))
    return ridge


def slide(
    population: Floats,
    people: Floats,
    is_outlier: Bools,
    ridge: Floats,
    structure: Structure,
    likelihood: CohortLikelihood,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Move the population and the people to one of some evenly spaced points along `ridge`, by posterior density.

    Their present point has a random place among those, so none is special. Outliers stay where they are.
    Returns the population, of shape (coordinate,), and the people, of shape (person, parameter).
    """
    present = rng.integers(BLOCK)
    spacing = np.exp(rng.uniform(*_LOG_SPACING_BOUNDS))
    distances = (np.arange(BLOCK) - present) * spacing
    populations = population + distances[:, None] * ridge  # (point, coordinate)

    ridge_coefficients, _, _ = structure.split(ridge)
    shifts = np.where(is_outlier[:, None], 0.0, structure.predictors @ ridge_coefficients)
    points = people[:, None] + distances[:, None] * shifts[:, None]  # (person, point, parameter)

    log_priors = coefficient_log_prior(populations[:, : structure.n_coefficients]).sum(axis=1)
    log_posteriors = log_priors + likelihood(points).sum(axis=0)
    # With Gumbel noise added, the greatest is a draw in proportion to the densities.
    chosen = (log_posteriors + rng.gumbel(size=BLOCK)).argmax()
    return populations[chosen], points[:, chosen]

"""Move the population while the people stand still, by Metropolis steps in the centred parameterisation.

This needs no likelihood, and mixes well where each person's data say much.
"""

import math
from functools import cache

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.fitting.population.model import (
    Structure,
    StructureArrays,
    locate_sds,
    log_prior,
    squared_distance,
    write_normal,
)
from analysis.fitting.population.triangles import log_determinant
from neig_common.arrays import Bools, Floats

_N_SWEEPS = 2  # through all of the population's coordinates
_STEP = 2.4  # standard errors: the best for a random walk in one dimension (Gelman, Roberts and Gilks 1996)
_LOG_SD_SCALE = math.sqrt(0.5)  # a log SD's standard error is this over √n. Correlations take the same steps.


def redraw_population(
    population: Floats, people: Floats, is_outlier: Bools, structure: Structure, rng: np.random.Generator
) -> Floats:
    """Return a population after Metropolis steps along each coordinate, given `people` of shape (person, parameter).

    The people marked in `is_outlier`, of shape (person,), are ignored.
    """
    members = people[~is_outlier]
    structure = structure._replace(predictors=structure.predictors[~is_outlier])
    moved = population.copy()
    normals = rng.standard_normal((_N_SWEEPS, len(population)))
    uniforms = rng.random((_N_SWEEPS, len(population)))
    n_parameters = members.shape[1]
    means = np.empty_like(members)
    whitener = np.empty((n_parameters, n_parameters))
    _kernel()(moved, members, tuple(structure), normals, uniforms, means, whitener)
    return moved


@cache
def _kernel() -> Function:
    return compile_kernel(_sweep, {})


@never_allocates
def _sweep(
    population: Floats,
    people: Floats,
    structure: StructureArrays,
    normals: Floats,
    uniforms: Floats,
    means: Floats,
    whitener: Floats,
) -> None:
    """Update `population` in place. The random numbers have shape (sweep, coordinate); the last two are scratch."""
    first_sd, n_slots = locate_sds(population, structure)
    log_density = _log_posterior(population, people, structure, means, whitener)
    for sweep in range(len(normals)):
        for j in range(len(population)):
            # A coefficient's standard error is in proportion to its slot's SD.
            scale = math.exp(population[first_sd + j % n_slots]) if j < first_sd else _LOG_SD_SCALE
            before = population[j]
            population[j] += _STEP * scale / math.sqrt(1 + len(people)) * normals[sweep, j]
            proposed_log_density = _log_posterior(population, people, structure, means, whitener)
            if math.log(uniforms[sweep, j]) < proposed_log_density - log_density:
                log_density = proposed_log_density
            else:
                population[j] = before


def _log_posterior(
    population: Floats, people: Floats, structure: StructureArrays, means: Floats, whitener: Floats
) -> float:
    """Return the log density of the population given the people, up to a constant; NaN if it is impossible."""
    write_normal(population, structure, means, whitener)
    total = log_prior(population, structure) + len(people) * log_determinant(whitener)
    for person in range(len(people)):
        total -= 0.5 * squared_distance(people[person], means[person], whitener)
    return total

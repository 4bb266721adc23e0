"""Move the population while the people stand still. It needs no likelihood, and serves where their data say much."""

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

_N_SWEEPS = 2
_STEP = 2.4  # standard errors: the best for a random walk in one dimension (Gelman, Roberts and Gilks 1996)


def redraw_population(
    population: Floats, people: Floats, is_unlike: Bools, structure: Structure, rng: np.random.Generator
) -> Floats:
    """A population after Metropolis steps along each coordinate, given `people` of shape (person, parameter).

    Those who are unlike the rest have no say.
    """
    people = people[~is_unlike]
    structure = structure._replace(predictors=structure.predictors[~is_unlike])
    moved = population.copy()
    shape = (_N_SWEEPS, len(population))
    scratch = (np.empty_like(people), np.empty((people.shape[1], people.shape[1])))
    _kernel()(moved, people, tuple(structure), rng.standard_normal(shape), rng.random(shape), *scratch)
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
    first_sd, n_slots = locate_sds(population, structure)
    density = _log_posterior(population, people, structure, means, whitener)
    for sweep in range(len(normals)):
        for j in range(len(population)):
            # A coefficient's standard error is in proportion to its slot's SD.
            scale = math.exp(population[first_sd + j % n_slots]) if j < first_sd else math.sqrt(0.5)
            before = population[j]
            population[j] += _STEP * scale / math.sqrt(1 + len(people)) * normals[sweep, j]
            proposed = _log_posterior(population, people, structure, means, whitener)
            if math.log(uniforms[sweep, j]) < proposed - density:
                density = proposed
            else:
                population[j] = before


def _log_posterior(
    population: Floats, people: Floats, structure: StructureArrays, means: Floats, whitener: Floats
) -> float:
    write_normal(population, structure, means, whitener)
    total = log_prior(population, structure) + len(people) * log_determinant(whitener)
    for i in range(len(people)):
        total -= 0.5 * squared_distance(people[i], means[i], whitener)
    return total

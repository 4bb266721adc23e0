"""A normal approximation to each person's posterior that follows the population as it moves.

A normal curve stands in for each person's likelihood, as a *site* does in expectation propagation (Minka 2001).
Times the population's normal, it gives that person's *guide*. A point's *offset* is its place within the guide, in
the guide's own SDs. Where the data say much, the guide stays put as the population moves; where they say little,
it moves along (the partial non-centring of Papaspiliopoulos, Roberts and Sköld 2007).

A poor guide only slows the chain: the weights are exact whatever it is.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.fitting.population.model import (
    Structure,
    StructureArrays,
    log_prior,
    squared_distance,
    write_normal,
)
from analysis.fitting.population.triangles import cholesky, invert_lower, log_determinant
from neig_common.arrays import Bools, Floats


class Sites(NamedTuple):
    """Normal stand-ins for people's likelihoods. At a point z, each is exp(shift·z − ½ z·precision·z).

    Attributes
    ----------
    precisions
        Shape (person, parameter, parameter).
    shifts
        Shape (person, parameter): each precision times its site's mean.
    """

    precisions: Floats
    shifts: Floats

    @classmethod
    def flat(cls, n_people: int, n_parameters: int) -> Self:
        """Return sites that say nothing, so that each guide is the population's normal."""
        return cls(np.zeros((n_people, n_parameters, n_parameters)), np.zeros((n_people, n_parameters)))


class Guides:
    """Everyone's guide under one population: point = centre + offset @ factor.

    Attributes
    ----------
    population
        Shape (coordinate,).
    means, whitener
        The population's normal, as `write_normal` gives it.
    centres
        Shape (person, parameter): the guides' means.
    factors
        Shape (person, parameter, parameter): lower triangles F, for which a guide's covariance is FᵀF.
    log_prior
        The population's log prior, or NaN if its correlations are impossible together.
    """

    def __init__(self, population: Floats, structure: Structure, sites: Sites) -> None:
        n_people, n_parameters = sites.shifts.shape
        self.population = population
        self.means = np.empty((n_people, n_parameters))
        self.whitener = np.empty((n_parameters, n_parameters))
        self.centres = np.empty((n_people, n_parameters))
        self.factors = np.empty((n_people, n_parameters, n_parameters))
        self._arrays = (self.means, self.whitener, self.centres, self.factors)
        self.log_prior: float = _compiled(_write_guides)(population, tuple(structure), *sites, *self._arrays)

    def write_points(self, offsets: Floats, mask: Bools, points: Floats, log_weights: Floats) -> None:
        """Write the `points` that lie at `offsets`, wherever `mask` is true.

        `offsets` and `points` have shape (person, candidate, parameter), and the others (person, candidate).
        Each offset's log density under the population's normal is added to `log_weights`, up to a constant.
        """
        _compiled(_write_points)(offsets, mask, *self._arrays, points, log_weights)

    def locate(self, people: Floats) -> tuple[Floats, Floats]:
        """Return the offsets of `people`, both of shape (person, parameter), and their log densities (person,).

        The densities are those of the points under the population's normal, up to a constant.
        """
        offsets = np.empty_like(people)
        log_densities = np.empty(len(people))
        _compiled(_write_offsets)(people, *self._arrays, offsets, log_densities)
        return offsets, log_densities

    def match_moments(self, offset_means: Floats, offset_covariances: Floats) -> Sites:
        """Return the sites whose guides, under this population, have the moments of each person's offsets.

        The means have shape (person, parameter), and the covariances (person, parameter, parameter).
        """
        centres = self.centres + np.einsum("ij,ijk->ik", offset_means, self.factors)
        # Where the population is standard normal, a guide's precision along each axis is 1 plus the site's.
        whitened_factors = self.factors @ self.whitener.T
        variances, axes = np.linalg.eigh(whitened_factors.mT @ offset_covariances @ whitened_factors)
        # A guide may be no wider than the population, or a wider population would leave it with no variance.
        added_precisions = np.maximum(1 / variances - 1, 0)
        axes = self.whitener.T @ axes
        precisions = axes * added_precisions[:, None] @ axes.mT
        population_precision = self.whitener.T @ self.whitener
        shifts = np.einsum("ijk,ik->ij", precisions, centres) + (centres - self.means) @ population_precision
        return Sites(precisions, shifts)


@cache
def _compiled(loop: Function) -> Function:
    return compile_kernel(loop, {})


@never_allocates
def _write_guides(
    population: Floats,
    structure: StructureArrays,
    site_precisions: Floats,
    site_shifts: Floats,
    means: Floats,
    whitener: Floats,
    centres: Floats,
    factors: Floats,
) -> float:
    """Fill the last four arguments, which are the arrays of `Guides`, and return its `log_prior`."""
    write_normal(population, structure, means, whitener)
    n_people, n_parameters = means.shape
    for person in range(n_people):
        factor = factors[person]
        centre = centres[person]
        # A product of two normals adds their precisions, here in `factor`, and their shifts, here in `centre`.
        for j in range(n_parameters):
            centre[j] = site_shifts[person, j]
            for k in range(n_parameters):
                precision = 0.0
                for m in range(max(j, k), n_parameters):
                    precision += whitener[m, j] * whitener[m, k]
                factor[j, k] = precision + site_precisions[person, j, k] if k <= j else 0.0
                centre[j] += precision * means[person, k]
        cholesky(factor)
        invert_lower(factor)
        # The mean is the covariance, factorᵀ·factor, times the shift. Multiply by each triangle in place.
        for j in range(n_parameters - 1, -1, -1):
            centre[j] *= factor[j, j]
            for k in range(j):
                centre[j] += factor[j, k] * centre[k]
        for k in range(n_parameters):
            centre[k] *= factor[k, k]
            for j in range(k + 1, n_parameters):
                centre[k] += factor[j, k] * centre[j]
    is_possible = log_determinant(whitener) < np.inf  # false for NaN too
    return log_prior(population, structure) if is_possible else np.nan


@never_allocates
def _write_points(
    offsets: Floats,
    mask: Bools,
    means: Floats,
    whitener: Floats,
    centres: Floats,
    factors: Floats,
    points: Floats,
    log_weights: Floats,
) -> None:
    """The loop of `Guides.write_points`."""
    n_people, n_candidates, n_parameters = offsets.shape
    log_normaliser = log_determinant(whitener)
    for person in range(n_people):
        log_jacobian = log_determinant(factors[person])  # from offsets to points
        for candidate in range(n_candidates):
            if not mask[person, candidate]:
                continue
            for k in range(n_parameters):
                value = centres[person, k]
                for j in range(k, n_parameters):
                    value += offsets[person, candidate, j] * factors[person, j, k]
                points[person, candidate, k] = value
            distance = squared_distance(points[person, candidate], means[person], whitener)
            log_weights[person, candidate] += log_normaliser + log_jacobian - 0.5 * distance


@never_allocates
def _write_offsets(
    people: Floats,
    means: Floats,
    whitener: Floats,
    centres: Floats,
    factors: Floats,
    offsets: Floats,
    log_densities: Floats,
) -> None:
    """The loop of `Guides.locate`, which solves point = centre + offset @ factor by back substitution."""
    n_people, n_parameters = people.shape
    log_normaliser = log_determinant(whitener)
    for person in range(n_people):
        for k in range(n_parameters - 1, -1, -1):
            residual = people[person, k] - centres[person, k]
            for j in range(k + 1, n_parameters):
                residual -= offsets[person, j] * factors[person, j, k]
            offsets[person, k] = residual / factors[person, k, k]
        distance = squared_distance(people[person], means[person], whitener)
        log_densities[person] = log_normaliser - 0.5 * distance

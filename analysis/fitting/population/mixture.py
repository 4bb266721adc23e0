"""A mixture of multivariate t densities, fitted to weighted points, from which to draw more (Cappé et al. 2008).

Points have shape (dimension, point), so that the loops over them run in vector lanes. In those loops `i` counts
points, `c` components, and `j` and `k` dimensions.
"""

import math
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.fitting.population.triangles import cholesky, invert_lower, log_determinant
from neig_common.arrays import Floats, Ints

_EM_STEPS = 6  # few, since a proposal need only be roughly right
# A component's covariance is drawn toward that of all the points, which weighs as much as this many effective points
# for each dimension. That keeps a component with few points from collapsing.
_PRIOR_POINTS = 0.3
_MIN_DEGREES_OF_FREEDOM = 6  # tails heavy enough that no importance weight runs away
_TINY = 1e-300  # keeps a sum that is divided by above 0


class Mixture(NamedTuple):
    """A weighted sum of multivariate t densities.

    Attributes
    ----------
    shares
        Shape (component,). They sum to 1.
    means
        Shape (component, dimension).
    whiteners
        Shape (component, dimension, dimension): the inverse of the Cholesky factor of each scale matrix.
    """

    shares: Floats
    means: Floats
    whiteners: Floats

    @classmethod
    def around(cls, mean: Floats, sds: Floats) -> Self:
        """Return a single component with no correlations, from its mean and its scales, of shape (dimension,)."""
        return cls(np.ones(1), mean[None], np.diag(1 / sds)[None])

    @classmethod
    def fitted(cls, points: Floats, weights: Floats, n_components: int, rng: np.random.Generator) -> Self:
        """Fit a mixture by EM from random centres, to `points` whose `weights`, of shape (point,), sum to 1."""
        n_dimensions, n_points = points.shape
        centres = points.T[resample(weights, n_components, rng)]
        mixture = cls(np.empty(n_components), centres, np.zeros((n_components, n_dimensions, n_dimensions)))
        responsibilities = np.empty((n_components, n_points))
        scratch = np.empty((n_dimensions + 1, max(n_points, n_dimensions)))
        overall_covariance = np.zeros((n_dimensions, n_dimensions))
        _compiled(_fit_by_em)(points, weights, *mixture, responsibilities, scratch, overall_covariance)
        return mixture

    @classmethod
    def blend(cls, *parts: tuple[float, Self]) -> Self:
        """Join several mixtures into one. Each of `parts` is (share, mixture), and the shares sum to 1."""
        return cls(
            np.concatenate([share * part.shares for share, part in parts]),
            np.concatenate([part.means for _, part in parts]),
            np.concatenate([part.whiteners for _, part in parts]),
        )

    def draw(self, n_points: int, rng: np.random.Generator) -> Floats:
        """Return draws of shape (dimension, point). Each component gives its share, and they come in that order."""
        n_dimensions = self.means.shape[1]
        degrees = _degrees_of_freedom(n_dimensions)
        normals = rng.standard_normal((n_dimensions, n_points))
        points: Floats = normals * np.sqrt(degrees / rng.chisquare(degrees, n_points))
        ends = np.ceil(np.cumsum(self.shares) * n_points - rng.random()).astype(np.int64)
        ends[-1] = n_points
        _compiled(_transform_draws)(points, ends, self.means, self.whiteners)
        return points

    def log_density(self, points: Floats) -> Floats:
        """Return the log density at `points`, of shape (dimension, point), with shape (point,)."""
        n_dimensions, n_points = points.shape
        degrees = _degrees_of_freedom(n_dimensions)
        densities = np.zeros(n_points)
        _compiled(_add_densities)(points, *self, densities, np.empty((2, n_points)))
        log_gamma_ratio = math.lgamma((degrees + n_dimensions) / 2) - math.lgamma(degrees / 2)
        log_normaliser = log_gamma_ratio - n_dimensions / 2 * math.log(degrees * math.pi)
        log_densities: Floats = log_normaliser + np.log(densities)
        return log_densities


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return `count` positions drawn by their `weights`, which sum to 1, by systematic resampling."""
    evenly_spaced = (np.arange(count) + rng.random()) / count
    return np.searchsorted(np.cumsum(weights)[:-1], evenly_spaced)


def _degrees_of_freedom(n_dimensions: int) -> int:
    """Return degrees that make the density's exponent a whole number, so that it takes only multiplications."""
    return _MIN_DEGREES_OF_FREEDOM + n_dimensions % 2


@cache
def _compiled(loop: Function) -> Function:
    return compile_kernel(loop, {})


@never_allocates
def _transform_draws(points: Floats, ends: Ints, means: Floats, whiteners: Floats) -> None:
    """Turn standard t draws into the mixture's, in place. Component c takes those up to ends[c]."""
    for c in range(len(ends)):
        first = ends[c - 1] if c else 0
        # Solve whitener·(point − mean) = draw by forward substitution.
        for j in range(len(points)):
            row = points[j][first : ends[c]]
            for k in range(j):
                earlier_row = points[k][first : ends[c]]
                for i in range(len(row)):
                    row[i] -= whiteners[c, j, k] * (earlier_row[i] - means[c, k])
            for i in range(len(row)):
                row[i] = means[c, j] + row[i] * (1 / whiteners[c, j, j])


@never_allocates
def _add_densities(
    points: Floats, shares: Floats, means: Floats, whiteners: Floats, out: Floats, scratch: Floats
) -> None:
    """Add each component's `_write_density` to `out`, of shape (point,). `scratch` has shape (2, point)."""
    for c in range(len(shares)):
        _write_density(points, shares[c], means[c], whiteners[c], scratch[0], scratch[1])
        for i in range(len(out)):
            out[i] += scratch[0, i]


def _write_density(
    points: Floats, share: float, mean: Floats, whitener: Floats, out: Floats, scratch: Floats
) -> None:
    """Write one component's density times its share, without the constant that all components have in common."""
    n_dimensions, n_points = points.shape
    # First `out` gathers the squared Mahalanobis distances, with one whitened dimension at a time in `scratch`.
    for i in range(n_points):
        out[i] = 0.0
    for j in range(n_dimensions):
        for i in range(n_points):
            scratch[i] = 0.0
        for k in range(j + 1):
            row = points[k]
            factor = whitener[j, k]
            centre = mean[k]
            for i in range(n_points):
                scratch[i] += factor * (row[i] - centre)
        for i in range(n_points):
            out[i] += scratch[i] ** 2
    # Then it becomes peak × (degrees / (degrees + distance²)) to a whole power.
    degrees = _degrees_of_freedom(n_dimensions)
    peak = share * math.exp(log_determinant(whitener))
    for i in range(n_points):
        scratch[i] = degrees / (degrees + out[i])
        out[i] = peak
    for _ in range((degrees + n_dimensions) // 2):
        for i in range(n_points):
            out[i] *= scratch[i]


@never_allocates
def _fit_by_em(
    points: Floats,
    weights: Floats,
    shares: Floats,
    means: Floats,
    whiteners: Floats,
    responsibilities: Floats,
    scratch: Floats,
    overall_covariance: Floats,
) -> None:
    """Fill a mixture's `shares`, `means` and `whiteners`, starting from the centres in `means`.

    The last three arguments are working space. `scratch` has a row for each dimension, and a spare one that is long
    enough for a mean or for a number a point.
    """
    n_dimensions, n_points = points.shape
    n_components = len(shares)
    # On the scale of the weights, an effective point weighs the sum of their squares.
    prior_weight = 0.0
    for i in range(n_points):
        prior_weight += _PRIOR_POINTS * n_dimensions * weights[i] ** 2
    overall_mean = scratch[n_dimensions][:n_dimensions]
    _write_moments(points, weights, overall_mean, overall_covariance, scratch)
    for j in range(n_dimensions):
        overall_covariance[j, j] *= 1 + prior_weight  # positive definite, however few the points
    for c in range(n_components):  # all start with the same share and shape
        shares[c] = 1.0
        _write_whitener(whiteners[c], 0.0, overall_covariance, 1.0, n_components)

    totals = scratch[n_dimensions]
    for _ in range(_EM_STEPS if n_components > 1 else 1):
        for c in range(n_components):
            _write_density(points, shares[c], means[c], whiteners[c], responsibilities[c], scratch[0])
            for i in range(n_points):
                totals[i] = responsibilities[c, i] + (totals[i] if c else _TINY)
        for c in range(n_components):
            for i in range(n_points):
                responsibilities[c, i] *= weights[i] / totals[i]
            shares[c] = _write_moments(points, responsibilities[c], means[c], whiteners[c], scratch)
            _write_whitener(whiteners[c], shares[c], overall_covariance, prior_weight, n_components)


def _write_moments(
    points: Floats, weights: Floats, mean: Floats, covariance: Floats, deviations: Floats
) -> float:
    """Write the weighted mean and the covariance's lower triangle, and return the total weight.

    `deviations` is working space, at least as large as `points`.
    """
    n_dimensions, n_points = points.shape
    total = _TINY
    for i in range(n_points):
        total += weights[i]
    for j in range(n_dimensions):
        centre = 0.0
        for i in range(n_points):
            centre += weights[i] * points[j, i]
        centre /= total
        mean[j] = centre
        for i in range(n_points):
            deviations[j, i] = points[j, i] - centre
        for k in range(j + 1):
            product = 0.0
            for i in range(n_points):
                product += weights[i] * deviations[j, i] * deviations[k, i]
            covariance[j, k] = product / total
    return total


def _write_whitener(
    covariance: Floats, weight: float, overall_covariance: Floats, prior_weight: float, n_components: int
) -> None:
    """Replace a component's covariance by its whitener, after averaging it with its part of the overall covariance."""
    for j in range(len(overall_covariance)):
        for k in range(j + 1):
            weighted_sum = weight * covariance[j, k] + prior_weight * overall_covariance[j, k] / n_components
            covariance[j, k] = weighted_sum / (weight + prior_weight)
    cholesky(covariance)
    invert_lower(covariance)

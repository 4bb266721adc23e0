"""A mixture of multivariate t densities, fitted to weighted points, from which to draw more."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaln

from neig_common.arrays import Floats

_DEGREES = 7.0  # of freedom: tails heavy enough that no weight runs away
_EM_STEPS = 8


@dataclass(frozen=True)
class Mixture:
    shares: Floats
    means: Floats  # (component, dimension)
    factors: Floats  # (component, dimension, dimension): the Cholesky factors of their scales

    @classmethod
    def around(cls, mean: Floats, sds: Floats) -> Self:
        return cls(np.ones(1), mean[None], np.diag(sds)[None])

    @classmethod
    def fitted(cls, points: Floats, weights: Floats, n_components: int, rng: np.random.Generator) -> Self:
        """By EM from random centres. Each component is drawn toward the whole, by the weight of a few points."""
        kept = weights > 1e-3 * weights.max() / n_components
        points, weights = points[kept], weights[kept] / weights[kept].sum()
        n_dimensions, mean = points.shape[1], weights @ points
        whole = (points - mean).T * weights @ (points - mean) + 1e-8 * np.eye(n_dimensions)
        pull = 0.3 * n_dimensions * (weights @ weights)
        if n_components == 1:
            return cls(
                np.ones(1),
                mean[None],
                np.linalg.cholesky((whole + pull * np.diag(np.diag(whole))) / (1 + pull))[None],
            )
        factors = np.tile(np.linalg.cholesky(whole / n_components), (n_components, 1, 1))
        mixture = cls(
            np.full(n_components, 1 / n_components), rng.choice(points, n_components, p=weights), factors
        )
        for _ in range(_EM_STEPS):
            log_parts = mixture._log_parts(points)
            parts = np.exp(log_parts - log_parts.max(axis=0))
            parts *= weights / parts.sum(axis=0)
            shares = parts.sum(axis=1) + 1e-12
            means = parts @ points / shares[:, None]
            centred = points - means[:, None]
            scatter = (centred * parts[..., None]).swapaxes(1, 2) @ centred
            scales = (scatter + pull * whole / n_components) / (shares + pull)[:, None, None]
            mixture = cls(shares / shares.sum(), means, np.linalg.cholesky(scales))
        return mixture

    def blended(self, other: Self, share: float) -> Self:
        shares = np.concatenate([(1 - share) * self.shares, share * other.shares])
        return type(self)(
            shares, np.vstack([self.means, other.means]), np.vstack([self.factors, other.factors])
        )

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        components = np.searchsorted(np.cumsum(self.shares)[:-1], (np.arange(count) + rng.random()) / count)
        noise = rng.standard_normal((count, self.means.shape[1])) * np.sqrt(
            _DEGREES / rng.chisquare(_DEGREES, (count, 1))
        )
        points: Floats = self.means[components] + np.einsum("nij,nj->ni", self.factors[components], noise)
        return points

    def log_density(self, points: Floats) -> Floats:
        log_parts = self._log_parts(points)
        top = log_parts.max(axis=0)
        density: Floats = top + np.log(np.exp(log_parts - top).sum(axis=0))
        return density

    def _log_parts(self, points: Floats) -> Floats:
        """Shape (component, point)."""
        d = points.shape[1]
        whitened = np.linalg.inv(self.factors) @ (points.T - self.means[..., None])
        constant = gammaln((_DEGREES + d) / 2) - gammaln(_DEGREES / 2) - d / 2 * np.log(_DEGREES * np.pi)
        scale = np.log(self.shares) + constant - np.log(np.einsum("cii->ci", self.factors)).sum(axis=1)
        parts: Floats = scale[:, None] - (_DEGREES + d) / 2 * np.log1p((whitened**2).sum(axis=1) / _DEGREES)
        return parts

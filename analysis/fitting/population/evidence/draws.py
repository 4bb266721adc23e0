"""One person's importance sample: points on the probit scale, drawn where their likelihood is high."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from analysis.fitting.population.evidence.proposal import Mixture
from neig_common.arrays import Floats

_FIRST_BATCH = 160
_MAX_DRAWS = 30_000  # for one person, all told
_WIDENING = 1.15  # of the population that a proposal is fitted for, since that will move
_GOOD_EFFICIENCY = 0.3  # effective draws for each one made
_MAX_COMPONENTS = 12
_DEFENSIVE = 0.08  # the share of draws that come from a wider proposal, and again from the population


class Normal(NamedTuple):
    """A population on the probit scale."""

    means: Floats
    sds: Floats

    def log_density(self, points: Floats) -> Floats:
        density: Floats = -0.5 * (((points - self.means) / self.sds) ** 2).sum(axis=1)
        return density - np.log(np.sqrt(2 * np.pi) * self.sds).sum()  # type: ignore[no-any-return]


class Draws(NamedTuple):
    """Under any population, the evidence is the mean of exp(log_ratio) times its density."""

    points: Floats
    log_ratios: Floats  # the likelihood over the density of drawing the point

    def weights(self, population: Normal) -> Floats:
        return _normalised(self.log_ratios + population.log_density(self.points))

    def joined(self, other: Self) -> Self:
        return type(self)(
            np.vstack([self.points, other.points]), np.concatenate([self.log_ratios, other.log_ratios])
        )

    def thinned(self, population: Normal, count: int, rng: np.random.Generator) -> Self:
        """Fewer draws, with the same evidence under this population."""
        log_densities, weights = population.log_density(self.points), self.weights(population)
        kept = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(count) + rng.random()) / count)
        log_evidence = np.logaddexp.reduce(self.log_ratios + log_densities) - np.log(len(weights))
        return type(self)(self.points[kept], log_evidence - log_densities[kept])


class Sampler:
    """Adapts a proposal to one person. Only draws made since it last changed are counted, so they are unbiased."""

    def __init__(
        self,
        log_likelihood: Callable[[Floats], Floats],
        estimate: Floats,
        population: Normal,
        rng: np.random.Generator,
    ) -> None:
        self._log_likelihood, self._rng, self._spent, self._n_fits = log_likelihood, rng, 0, 0
        near, far = (Mixture.around(estimate, share * population.sds) for share in (0.15, 0.5))
        self._proposal = near.blended(far, 0.5).blended(Mixture.around(*population), 0.3)
        self.draws, self._earlier = self._draw(_FIRST_BATCH), list[Draws]()

    def refine(self, population: Normal, wanted: float, in_the_end: float) -> None:
        """Draw until the effective sample size under `population` is that `wanted`, or the budget is spent.

        The size that will be wanted `in_the_end` decides whether a better proposal is worth its cost.
        """
        before = self._spent
        while (size := _effective_size(self.draws.weights(population))) < wanted and self._spent < _MAX_DRAWS:
            count, lately = len(self.draws.points), self._spent - before
            missing = (wanted - size) * count / size
            # A new proposal starts from nothing, so it pays only while much remains to draw.
            to_come = (in_the_end - size) * count / size
            if to_come > in_the_end / _GOOD_EFFICIENCY + lately / 2 and self._spent < 0.7 * _MAX_DRAWS:
                self._refit(Normal(population.means, _WIDENING * population.sds))
                self.draws = self._draw(_FIRST_BATCH + lately // 5)
            else:
                self.draws = self.draws.joined(self._draw(int(np.clip(1.1 * missing, 50, count))))

    def _refit(self, population: Normal) -> None:
        self._earlier = [self.draws, *self._earlier[: min(self._n_fits, 3)]]
        pooled = reduce(Draws.joined, self._earlier)
        log_weights, d = pooled.log_ratios + population.log_density(pooled.points), len(population.means)
        # Where a few points hold all the weight, flatten the weights and approach the peak by stages.
        least = max(5 * d + 5, len(log_weights) / 20)
        weights = next(
            w
            for power in 0.7 ** np.arange(60)
            if _effective_size(w := _normalised(power * log_weights)) >= least
        )
        n_components = int(
            np.clip(
                _effective_size(weights) // (d * d + 3 * d + 5), 1, min(1 + self._n_fits, _MAX_COMPONENTS)
            )
        )
        fitted = Mixture.fitted(pooled.points, weights, n_components, self._rng)
        wider = replace(fitted, factors=2 * fitted.factors)
        self._proposal = fitted.blended(wider, _DEFENSIVE).blended(Mixture.around(*population), _DEFENSIVE)
        self._n_fits += 1

    def _draw(self, count: int) -> Draws:
        points, self._spent = self._proposal.draw(count, self._rng), self._spent + count
        log_likelihoods = np.nan_to_num(self._log_likelihood(points), nan=-1e12, neginf=-1e12)
        return Draws(points, log_likelihoods - self._proposal.log_density(points))


def _normalised(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()  # type: ignore[no-any-return]


def _effective_size(weights: Floats) -> float:
    return float(1 / (weights @ weights))

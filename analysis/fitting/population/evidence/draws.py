"""One person's importance sample: points on the probit scale, drawn where their posterior is."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.population.mixture import Mixture, resample
from analysis.fitting.population.model import UNLIKE
from neig_common.arrays import Floats

_GROWTH = 1.4  # of a batch, after each that falls short
_LEAST_EFFICIENCY = 1 / 40  # effective draws for each one made, which limits a batch
_GOOD_EFFICIENCY = 0.4  # from which a proposal is kept as it is
_WIDENING = 1.15  # of the population that a proposal is fitted for, since that will move
_MAX_COMPONENTS = 16
# Some draws always come from the population, and from around the person's own maximum, so no mode is lost for good.
_FROM_POPULATION = 0.08
_FROM_ESTIMATE = 0.04
_REACHES = (0.05, 0.2)  # SDs of those around the maximum


class Population(NamedTuple):
    """The normal part of a population that has no predictors and no correlations."""

    means: Floats
    sds: Floats

    def log_parts(self, points: Floats) -> tuple[Floats, Floats]:
        """The log densities of being at each point as one of the rest, and as unlike them."""
        standardised = (points - self.means[:, None]) / self.sds[:, None]
        constant = -len(points) / 2 * np.log(2 * np.pi)
        like = np.log(1 - UNLIKE) + constant - np.log(self.sds).sum() - 0.5 * (standardised**2).sum(axis=0)
        return like, np.log(UNLIKE) + constant - 0.5 * (points**2).sum(axis=0)


class Draws(NamedTuple):
    """Under any population, the evidence is the mean of exp(log_ratio) times the population's density."""

    points: Floats  # (parameter, draw)
    log_ratios: Floats  # the likelihood over the density of drawing the point

    def log_weights(self, population: Population) -> Floats:
        log_weights: Floats = self.log_ratios + np.logaddexp(*population.log_parts(self.points))
        return log_weights

    def joined(self, other: Self) -> Self:
        return type(self)(
            np.hstack([self.points, other.points]), np.hstack([self.log_ratios, other.log_ratios])
        )

    def thinned(self, population: Population, count: int, rng: np.random.Generator) -> Self:
        """Fewer draws, with the same evidence under this population."""
        log_weights = self.log_weights(population)
        kept = resample(normalised(log_weights), count, rng)
        log_evidence = np.logaddexp.reduce(log_weights) - np.log(len(log_weights))
        return type(self)(
            self.points.take(kept, axis=1), log_evidence + (self.log_ratios - log_weights)[kept]
        )


class Sampler:
    """Adapts a proposal to one person, whose maximum likelihood is at `estimate`. `draws` holds the last batch."""

    def __init__(
        self, log_likelihood: Callable[[Floats], Floats], estimate: Floats, rng: np.random.Generator
    ) -> None:
        self._log_likelihood = log_likelihood
        self._rng = rng
        self._near_estimate = Mixture.blend(
            *((1 / len(_REACHES), Mixture.around(estimate, np.full(len(estimate), sd))) for sd in _REACHES)
        )
        self._fitted = self._near_estimate
        self._efficiency = _GOOD_EFFICIENCY
        self.draws = self._earlier = Draws(np.empty((len(estimate), 0)), np.empty(0))

    def adapt(self, population: Population, target_ess: float) -> None:
        """Draw ever larger batches, each from a better proposal, until one has this effective sample size."""
        wider = Population(population.means, _WIDENING * population.sds)
        count = target_ess / max(self._efficiency, _LEAST_EFFICIENCY**0.5)
        while True:
            if self._efficiency < _GOOD_EFFICIENCY:
                self._refit(wider)
            self._draw(wider, 1.2 * count)
            ess = effective_size(normalised(self.draws.log_weights(population)))
            self._efficiency = ess / len(self.draws.log_ratios)
            count *= _GROWTH
            if ess >= target_ess or count > target_ess / _LEAST_EFFICIENCY:
                return

    def draw_afresh(self, population: Population, target_ess: float) -> None:
        """One batch, sized beforehand. One that was kept for its even weights would understate its own error."""
        wider = Population(population.means, _WIDENING * population.sds)
        self._refit(wider)
        self._draw(wider, target_ess / max(self._efficiency, _LEAST_EFFICIENCY))

    def _refit(self, population: Population) -> None:
        pooled = self.draws.joined(self._earlier)
        log_weights = pooled.log_weights(population)
        d = len(population.means)
        # Where a few points hold all the weight, flatten the weights, and so approach the peak by stages.
        least = min(max(5 * d + 5, len(log_weights) / 20), len(log_weights) / 3)
        while effective_size(weights := normalised(log_weights)) < least:
            log_weights *= 0.6
        n_numbers = d * (d + 3) / 2 + 1  # in a component
        n_components = int(np.clip(effective_size(weights) / (1.5 * n_numbers), 1, _MAX_COMPONENTS))
        kept = np.flatnonzero(weights > 1e-3 * weights.max())
        weights = weights[kept]
        self._fitted = Mixture.fitted(
            pooled.points.take(kept, axis=1), weights / weights.sum(), n_components, self._rng
        )

    def _draw(self, population: Population, count: float) -> None:
        proposal = Mixture.blend(
            (1 - _FROM_POPULATION - _FROM_ESTIMATE, self._fitted),
            (_FROM_POPULATION, Mixture.around(*population)),
            (_FROM_ESTIMATE, self._near_estimate),
        )
        points = proposal.draw(BLOCK * int(np.ceil(count / BLOCK)), self._rng)
        log_likelihoods = self._log_likelihood(points.T)
        self._earlier = self.draws
        self.draws = Draws(points, log_likelihoods - proposal.log_density(points))


def normalised(log_weights: Floats) -> Floats:
    """Weights that sum to 1."""
    weights: Floats = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return weights


def effective_size(weights: Floats) -> float:
    """Kish's, of weights that sum to 1."""
    return float(1 / (weights @ weights))

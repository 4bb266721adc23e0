"""One person's importance sample: points on the probit scale, drawn where their posterior is.

The proposal is a mixture that is refitted to its own weighted draws (Cappé et al. 2008). A batch's *efficiency* is its
effective sample size (ESS) over its number of draws.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.population.mixture import Mixture, resample
from analysis.fitting.population.model import OUTLIER_PROBABILITY
from neig_common.arrays import Floats

# The size of a batch.
_BATCH_MARGIN = 1.2  # times the size that should just reach the target ESS, so that most batches do
_BATCH_GROWTH = 1.4  # after each batch that falls short
_MIN_EFFICIENCY = 1 / 40  # the lowest that is made up for by drawing more
_MIN_FIRST_EFFICIENCY = _MIN_EFFICIENCY**0.5  # the same for the first batch of each adaptation

# The proposal.
_GOOD_EFFICIENCY = 0.4  # from which a proposal is kept as it is
# A proposal is fitted for a population with SDs this many times as wide, since the population will move.
_WIDENING = 1.15
# Some draws always come from the population, and from around the person's own maximum, so no mode is lost for good.
_SHARE_FROM_POPULATION = 0.08
_SHARE_NEAR_ESTIMATE = 0.04
_SDS_NEAR_ESTIMATE = (0.05, 0.2)  # of a narrow and a broad component, since the peak's width is unknown

# A refit. It tempers the weights until their ESS is enough for a covariance and a fair share of the draws.
_MIN_ESS_PER_DIMENSION = 5  # counting one dimension more than there are parameters
_MIN_DRAWS_PER_ESS = 3  # so that the aim can be reached, however few the draws
_MAX_DRAWS_PER_ESS = 20
_TEMPERING = 0.6  # multiplies the log weights, each time
_ESS_PER_COMPONENT_PARAMETER = 1.5  # that each of the mixture's components needs
_MAX_COMPONENTS = 16
_NEGLIGIBLE_WEIGHT = 1e-3  # of the greatest. Lighter draws are left out of the fit, to save time.


class Population(NamedTuple):
    """The normal part of a population that has no predictors and no correlations.

    Its `means` and `sds` are on the probit scale, each with shape (parameter,).
    """

    means: Floats
    sds: Floats

    def log_parts(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the log densities of being at each point and a member of the normal, and there and an outlier.

        `points` have shape (parameter, draw), and each result (draw,). The two densities add up to the population's.
        """
        standardised = (points - self.means[:, None]) / self.sds[:, None]
        log_normaliser = -len(points) / 2 * np.log(2 * np.pi)
        log_member_peak = np.log(1 - OUTLIER_PROBABILITY) + log_normaliser - np.log(self.sds).sum()
        log_member = log_member_peak - 0.5 * (standardised**2).sum(axis=0)
        log_outlier = np.log(OUTLIER_PROBABILITY) + log_normaliser - 0.5 * (points**2).sum(axis=0)
        return log_member, log_outlier


class Draws(NamedTuple):
    """One person's importance sample, which can be weighed under any population.

    Attributes
    ----------
    points
        Shape (parameter, draw), on the probit scale.
    log_ratios
        Shape (draw,): the logarithm of the likelihood over the density of drawing the point.
    """

    points: Floats
    log_ratios: Floats

    def log_weights(self, population: Population) -> Floats:
        """Return the log importance weights, of shape (draw,). The weights' mean estimates the marginal likelihood."""
        log_weights: Floats = self.log_ratios + np.logaddexp(*population.log_parts(self.points))
        return log_weights

    def ess(self, population: Population) -> float:
        """Return the effective sample size of the draws under this population."""
        return effective_size(normalised(self.log_weights(population)))

    def joined(self, other: Self) -> Self:
        """Return these draws followed by the `other` ones."""
        points = np.hstack([self.points, other.points])
        log_ratios = np.hstack([self.log_ratios, other.log_ratios])
        return type(self)(points, log_ratios)

    def thinned(self, population: Population, count: int, rng: np.random.Generator) -> Self:
        """Resample `count` draws, which have equal weights and the same evidence under this population."""
        log_weights = self.log_weights(population)
        kept = resample(normalised(log_weights), count, rng)
        log_evidence = np.logaddexp.reduce(log_weights) - np.log(len(log_weights))
        log_ratios = log_evidence + (self.log_ratios - log_weights)[kept]
        return type(self)(self.points.take(kept, axis=1), log_ratios)


class Sampler:
    """An adaptive importance sampler of one person's posterior. Its attribute `draws` holds the last batch.

    Parameters
    ----------
    log_likelihood
        From points on the probit scale, of shape (draw, parameter), to the person's log-likelihoods (draw,).
    estimate
        Shape (parameter,): the person's separate fit on the probit scale, around which the first batch is drawn.
    rng
        The source of random numbers.
    """

    def __init__(
        self, log_likelihood: Callable[[Floats], Floats], estimate: Floats, rng: np.random.Generator
    ) -> None:
        n_parameters = len(estimate)
        self._log_likelihood = log_likelihood
        self._rng = rng
        share = 1 / len(_SDS_NEAR_ESTIMATE)
        parts = [(share, Mixture.around(estimate, np.full(n_parameters, sd))) for sd in _SDS_NEAR_ESTIMATE]
        self._near_estimate = Mixture.blend(*parts)
        self._fitted = self._near_estimate
        self._efficiency = _GOOD_EFFICIENCY  # so that no refit is tried before there are draws
        self.draws = Draws(np.empty((n_parameters, 0)), np.empty(0))
        self._previous_draws = self.draws

    def adapt(self, population: Population, target_ess: float) -> None:
        """Draw ever larger batches, each from a better proposal, until one has `target_ess` or they grow too large."""
        wider = _widened(population)
        n_draws = target_ess / max(self._efficiency, _MIN_FIRST_EFFICIENCY)
        while True:
            if self._efficiency < _GOOD_EFFICIENCY:
                self._refit(wider)
            self._draw(wider, _BATCH_MARGIN * n_draws)
            ess = self.draws.ess(population)
            self._efficiency = ess / len(self.draws.log_ratios)
            n_draws *= _BATCH_GROWTH
            if ess >= target_ess or n_draws > target_ess / _MIN_EFFICIENCY:
                return

    def draw_afresh(self, population: Population, target_ess: float) -> None:
        """Refit the proposal, and draw one batch whose size is set beforehand to give about `target_ess`.

        A batch that was kept for its even weights, as in `adapt`, would understate its own error.
        """
        wider = _widened(population)
        self._refit(wider)
        self._draw(wider, target_ess / max(self._efficiency, _MIN_EFFICIENCY))

    def _refit(self, population: Population) -> None:
        """Fit the mixture to the last two batches, weighed under this population."""
        pooled = self.draws.joined(self._previous_draws)
        n_parameters = len(population.means)
        weights = _tempered_weights(pooled.log_weights(population), n_parameters)
        # The numbers in one component's mean, covariance and share.
        per_component = n_parameters * (n_parameters + 3) / 2 + 1
        affordable = effective_size(weights) / (_ESS_PER_COMPONENT_PARAMETER * per_component)
        n_components = int(np.clip(affordable, 1, _MAX_COMPONENTS))

        kept = np.flatnonzero(weights > _NEGLIGIBLE_WEIGHT * weights.max())
        points = pooled.points.take(kept, axis=1)
        weights = weights[kept]
        self._fitted = Mixture.fitted(points, weights / weights.sum(), n_components, self._rng)

    def _draw(self, population: Population, n_draws: float) -> None:
        """Replace `draws` by a new batch, whose size is rounded up to whole blocks of vector lanes."""
        proposal = Mixture.blend(
            (1 - _SHARE_FROM_POPULATION - _SHARE_NEAR_ESTIMATE, self._fitted),
            (_SHARE_FROM_POPULATION, Mixture.around(population.means, population.sds)),
            (_SHARE_NEAR_ESTIMATE, self._near_estimate),
        )
        points = proposal.draw(BLOCK * int(np.ceil(n_draws / BLOCK)), self._rng)
        log_likelihoods = self._log_likelihood(points.T)
        self._previous_draws = self.draws
        self.draws = Draws(points, log_likelihoods - proposal.log_density(points))


def _widened(population: Population) -> Population:
    return Population(population.means, _WIDENING * population.sds)


def _tempered_weights(log_weights: Floats, n_parameters: int) -> Floats:
    """Return weights that sum to 1, flattened if a few hold nearly all. The proposal then nears the peak by stages."""
    n_draws = len(log_weights)
    min_ess = max(_MIN_ESS_PER_DIMENSION * (n_parameters + 1), n_draws / _MAX_DRAWS_PER_ESS)
    min_ess = min(min_ess, n_draws / _MIN_DRAWS_PER_ESS)
    weights = normalised(log_weights)
    while effective_size(weights) < min_ess:
        log_weights = log_weights * _TEMPERING
        weights = normalised(log_weights)
    return weights


def normalised(log_weights: Floats) -> Floats:
    """Return weights that sum to 1, from their logarithms up to a constant. Both have shape (draw,)."""
    weights: Floats = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return weights


def effective_size(weights: Floats) -> float:
    """Return Kish's effective sample size of `weights` that sum to 1."""
    return float(1 / (weights @ weights))

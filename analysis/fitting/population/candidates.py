"""The people's side of a chain: surround each person with candidates, and weigh them under any population.

Here a candidate is a possible value of one person's parameters. It is held as an offset in the person's guide, so it
moves along when the population does. In a few candidates the person is an outlier, and has a guide that ignores the
population. In the rest they are a *member* of the population's normal.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.response import BLOCK
from analysis.fitting.population.crank_nicolson import surround
from analysis.fitting.population.guides import Guides, Sites
from analysis.fitting.population.model import OUTLIER_PROBABILITY, Structure
from neig_common.arrays import Bools, Floats

# From points on the probit scale, of shape (person, candidate, parameter), to finite log-likelihoods of shape
# (person, candidate).
CohortLikelihood = Callable[[Floats], Floats]

_TARGET_MOVE_RATE = 0.6  # the share of rounds in which a person should move, toward which their step adapts
_FIRST_STEP = 0.5  # as `surround` takes it
_MIN_STEP = 0.03
_MAX_STEP = 1.5  # From 1 on a draw is fresh, and the room above keeps one bad round from ending that.
# The share of a person's candidates that are outliers stays within these, so that they can always change sides.
_MIN_OUTLIER_SHARE = 1 / BLOCK
_MAX_OUTLIER_SHARE = 0.75
_PRIOR_ROUNDS = 2.0  # when a guide is refitted, its present shape weighs as much as this many rounds' draws
_MEMBER, _OUTLIER = range(2)  # along an array's `role` axis


class Ensemble(NamedTuple):
    """Everyone's candidates under one population.

    Attributes
    ----------
    population
        Shape (coordinate,).
    points
        Shape (person, candidate, parameter).
    weights
        Shape (person, candidate). They sum to 1 for each person.
    log_posterior
        The population's, up to a constant, with each person's candidates summed over.
    """

    population: Floats
    points: Floats
    weights: Floats
    log_posterior: float


class Candidates(NamedTuple):
    """Everyone's candidates, in the form that no population changes. The first is each person's current point.

    Attributes
    ----------
    offsets
        Shape (person, candidate, parameter): each candidate's place in its guide.
    is_outlier
        Shape (person, candidate).
    points
        Shape (person, candidate, parameter). Only the outliers' are filled in.
    log_weights
        Shape (person, candidate): each log weight without the likelihood, and for a member also without the
        population's density.
    """

    offsets: Floats
    is_outlier: Bools
    points: Floats
    log_weights: Floats

    def weigh(self, guides: Guides, likelihood: CohortLikelihood) -> Ensemble:
        """Return the candidates' points and weights under the population that the `guides` follow."""
        points = self.points.copy()
        weights = self.log_weights.copy()  # logarithms, until the kernel normalises them in place
        guides.write_points(self.offsets, ~self.is_outlier, points, weights)
        weights += likelihood(points)
        log_marginal = _kernel()(weights)
        return Ensemble(guides.population, points, weights, guides.log_prior + log_marginal)


class PeopleProposal:
    """Draws candidates, and learns from their weights where to draw the next.

    `n_coordinates` is the length of a population with this `structure`.
    """

    def __init__(self, structure: Structure, n_coordinates: int) -> None:
        n_people = len(structure.predictors)
        n_parameters = len(structure.slots)
        self._structure = structure
        self._standard_normal = np.zeros(n_coordinates)  # as a population, which is that of the outliers
        self._sites = Sites.flat(n_people, n_parameters)
        self._outlier_guides = Guides(self._standard_normal, structure, self._sites)
        self._outlier_shares = np.full((n_people, 1), _MIN_OUTLIER_SHARE)  # of each person's candidates
        self._steps = np.full((2, n_people, 1), _FIRST_STEP)  # (role, person, 1)
        # By role and person, the weighted sum of the outer products of (1, offset). So the corner holds the total
        # weight, the rest of the first row the sum of the offsets, and the remainder the sum of their products.
        self._moments = np.zeros((2, n_people, 1 + n_parameters, 1 + n_parameters))

    def guides(self, population: Floats) -> Guides:
        """Return everyone's guide as a member of `population`, of shape (coordinate,)."""
        return Guides(population, self._structure, self._sites)

    def propose(self, people: Floats, guides: Guides, rng: np.random.Generator) -> Candidates:
        """Draw `BLOCK` candidates around each of `people`, of shape (person, parameter).

        Whether a person is an outlier at their current point is drawn afresh, given the population of the `guides`.
        """
        member_offsets, member_log_densities = guides.locate(people)
        outlier_offsets, outlier_log_densities = self._outlier_guides.locate(people)
        log_odds = (
            outlier_log_densities
            - member_log_densities
            + math.log(OUTLIER_PROBABILITY / (1 - OUTLIER_PROBABILITY))
        )
        is_outlier = rng.random((len(people), BLOCK)) < self._outlier_shares
        is_outlier[:, 0] = rng.logistic(size=len(people)) < log_odds

        current_offsets = np.where(is_outlier[:, :1], outlier_offsets, member_offsets)
        steps = np.where(is_outlier, self._steps[_OUTLIER], self._steps[_MEMBER])
        offsets, log_proposal_densities = surround(current_offsets, steps, rng)

        # The prior probability of each role, over the probability of proposing it.
        outlier_log_ratios = np.log(OUTLIER_PROBABILITY / self._outlier_shares)
        member_log_ratios = np.log((1 - OUTLIER_PROBABILITY) / (1 - self._outlier_shares))
        log_weights = np.where(is_outlier, outlier_log_ratios, member_log_ratios) - log_proposal_densities
        points = np.empty_like(offsets)
        self._outlier_guides.write_points(offsets, is_outlier, points, log_weights)
        return Candidates(offsets, is_outlier, points, log_weights)

    def adapt(self, candidates: Candidates, weights: Floats, rate: float) -> None:
        """Lengthen the steps of those who are likely to move, and shorten the others', in their current role.

        `weights` are those of an `Ensemble`, and `rate` scales the change in a log step.
        """
        is_outlier = candidates.is_outlier[:, :1]
        staying_probabilities = weights[:, :1]
        factors = np.exp(rate * (1 - _TARGET_MOVE_RATE - staying_probabilities))
        is_current_role = [~is_outlier, is_outlier]
        steps = self._steps * np.where(is_current_role, factors, 1.0)
        self._steps = steps.clip(_MIN_STEP, _MAX_STEP)

    def accumulate(self, candidates: Candidates, weights: Floats) -> None:
        """Add the candidates, with `weights` of shape (person, candidate), to the moments that `refit` matches."""
        terms = np.concatenate([np.ones((*weights.shape, 1)), candidates.offsets], axis=2)
        weights_by_role = weights * np.array([~candidates.is_outlier, candidates.is_outlier])
        self._moments += (terms * weights_by_role[..., None]).mT @ terms

    def refit(self, typical_population: Floats) -> None:
        """Match the guides, and each person's share of outlier candidates, to the moments since the last refit.

        The members' offsets are read as if all had been drawn under `typical_population`, of shape (coordinate,).
        """
        member_weights, outlier_weights = self._moments[..., 0, :1]
        outlier_shares = outlier_weights / (member_weights + outlier_weights)
        self._outlier_shares = outlier_shares.clip(_MIN_OUTLIER_SHARE, _MAX_OUTLIER_SHARE)

        # Offsets that fit the present guide are standard normal, and the moments of those are the identity.
        moments = self._moments + _PRIOR_ROUNDS * np.eye(self._moments.shape[-1])
        moments /= moments[..., :1, :1]
        means = moments[..., 0, 1:]
        covariances = moments[..., 1:, 1:] - means[..., :, None] * means[..., None, :]

        guides = self.guides(typical_population)
        if np.isfinite(guides.log_prior):  # a mean of possible correlations may be impossible
            self._sites = guides.match_moments(means[_MEMBER], covariances[_MEMBER])
        outlier_sites = self._outlier_guides.match_moments(means[_OUTLIER], covariances[_OUTLIER])
        self._outlier_guides = Guides(self._standard_normal, self._structure, outlier_sites)
        self._moments[:] = 0


@cache
def _kernel() -> Function:
    return compile_kernel(_normalise, {})


@never_allocates
def _normalise(log_weights: Floats) -> float:
    """Turn each row of `log_weights`, of shape (person, candidate), into weights that sum to 1, in place.

    Returns the sum of the logarithms of the rows' totals.
    """
    log_marginal = 0.0
    for row in log_weights:
        largest = row[0]
        for candidate in range(BLOCK):
            largest = max(largest, row[candidate])
        total = 0.0
        for candidate in range(BLOCK):
            row[candidate] = exp(row[candidate] - largest)
            total += row[candidate]
        for candidate in range(BLOCK):
            row[candidate] *= 1 / total
        log_marginal += largest + math.log(total)
    return log_marginal

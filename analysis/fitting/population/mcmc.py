"""Sample a population and each person in it together, by ensemble Monte Carlo (Neal 2011).

Only the likelihood's values are used, so jumps do no harm. One round has four steps.

1. Redraw the population, and who is unlike the rest, with the people held still.
2. Surround each person with candidates, one for each vector lane, and weigh each by its posterior density. In
   a few of them the person is unlike the rest, and has a guide that ignores the population.
3. Propose another population, and carry every candidate along at the same offset in its guide. Accept on each
   person's summed weights, which all but integrate the people out.
4. Move each person to one of their candidates, by weight.

A chain runs in stretches of doubling length, and fits its proposals anew after each. Adapting ever more rarely
leaves the posterior as it is (Chimisov, Łatuszyński and Roberts 2018).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.engine.response import BLOCK
from analysis.fitting.population.centred import redraw_population
from analysis.fitting.population.guides import Guides, Sites
from analysis.fitting.population.model import UNLIKE, Structure
from analysis.fitting.population.proposals import PopulationProposal, surround
from neig_common.arrays import Bools, Floats

# From points on the probit scale, of shape (person, candidate, parameter), to finite logarithms for each.
CohortLikelihood = Callable[[Floats], Floats]

_WARM_UP = (20, 20, 40, 80)  # rounds in each stretch whose draws are dropped
_PERSON_MOVES = 0.6  # the share of rounds in which a person should move
_SHORTEST_STEP = 0.03
_UNLIKE_SHARES = (1 / BLOCK, 0.75)  # the least and the most of a person's candidates
_ADAPTATION = 0.3  # of log step sizes, in the first round. It fades with the root of the rounds.
_TRUST = 2.0  # rounds that a guide's present shape weighs, against a stretch's draws
_ROUNDS_PER_PERSON_DRAW = 4  # to keep memory down


class _Candidates(NamedTuple):
    """Each has shape (person, candidate) or more. The first candidate is where the person now is."""

    offsets: Floats
    is_unlike: Bools
    # The prior probability of being like or unlike, over the density of proposing the candidate.
    log_ratios: Floats
    unlike_points: Floats  # where the offsets lie for someone unlike the rest,
    unlike_densities: Floats  # and their log densities there


class _Ensemble(NamedTuple):
    population: Floats
    points: Floats  # (person, candidate, parameter)
    shares: Floats  # (person, candidate): the weights, summing to 1 for each person
    log_posterior: float  # of the population, with each person's weights summed


class Chain:
    """One Markov chain. It holds no likelihood, so it can go to another worker and run on.

    `estimates` are each person's separate fit on the probit scale, with shape (person, parameter).
    """

    def __init__(self, structure: Structure, estimates: Floats, rng: np.random.Generator) -> None:
        n, d = estimates.shape
        self._structure = structure
        self._rng = rng
        centre = np.median(estimates, axis=0)
        shrunk = centre + rng.uniform(0.2, 0.6) * (estimates - centre)  # separate estimates lie too far apart
        self._people = shrunk + 0.1 * rng.standard_normal((n, d))
        self._is_unlike = np.full(n, False)
        self._population = structure.first_guess(self._people)
        self._n_rounds = 0
        # The proposals, which adapt:
        self._sites = Sites.flat(n, d)
        self._unlike_guides = self._standard_guides(self._sites)
        self._unlike_shares = np.full((n, 1), 1 / BLOCK)  # of each person's candidates
        self._person_steps = np.full((2, n, 1), 0.5)  # as one of the rest, and as unlike them
        self._proposal = PopulationProposal(self._population, 1 / np.sqrt(n))

    def run(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        """Draws of the population, and fewer of the people. The first call warms up."""
        if not self._n_rounds:
            for length in _WARM_UP:
                self._stretch(likelihood, length)
        return self._stretch(likelihood, n_rounds)

    def learn_from(self, populations: Floats) -> None:
        """Propose populations like these draws, of shape (draw, coordinate), which may be other chains' too."""
        self._proposal.refit(populations, self._rng)

    def _stretch(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        n, d = self._people.shape
        populations = np.empty((n_rounds, len(self._population)))
        people = []
        # For each person as like and as unlike the rest: the weighted sums of products of (1, offset).
        moments = np.zeros((2, n, 1 + d, 1 + d))
        for i in range(n_rounds):
            candidates, shares = self._round(likelihood)
            populations[i] = self._population
            if i % _ROUNDS_PER_PERSON_DRAW == 0:
                people.append(self._people.astype(np.float32))
            if i % _ROUNDS_PER_PERSON_DRAW == 0 or n_rounds <= _WARM_UP[-1]:
                terms = np.concatenate([np.ones((n, BLOCK, 1)), candidates.offsets], axis=2)
                weights = shares * np.array([~candidates.is_unlike, candidates.is_unlike])
                moments += (terms * weights[..., None]).mT @ terms
        self._proposal.refit(populations, self._rng)
        self._refit_people(moments)
        return populations, np.array(people)

    def _round(self, likelihood: CohortLikelihood) -> tuple[_Candidates, Floats]:
        """Returns the candidates with their shares."""
        rng = self._rng
        population = redraw_population(self._population, self._people, self._is_unlike, self._structure, rng)

        guides = Guides(population, self._structure, self._sites)
        log_odds = self._unlike_guides.log_densities(self._people) - guides.log_densities(self._people)
        self._is_unlike = rng.logistic(size=len(log_odds)) < log_odds + np.log(UNLIKE / (1 - UNLIKE))
        candidates = self._candidates(guides)
        ensemble = _weigh(guides, candidates, likelihood)

        proposed, log_ratio = self._proposal.propose(population, rng)
        guides = Guides(proposed, self._structure, self._sites)
        is_accepted = False
        if np.isfinite(guides.log_prior):
            rival = _weigh(guides, candidates, likelihood)
            is_accepted = np.log(rng.random()) < rival.log_posterior - ensemble.log_posterior + log_ratio
            ensemble = rival if is_accepted else ensemble

        everyone = np.arange(len(self._people))
        chosen = (ensemble.shares[:, :-1].cumsum(axis=1) < rng.random((len(everyone), 1))).sum(axis=1)
        self._adapt_steps(1 - ensemble.shares[:, 0], is_accepted)
        self._people = ensemble.points[everyone, chosen]
        self._is_unlike = candidates.is_unlike[everyone, chosen]
        self._population = ensemble.population
        return candidates, ensemble.shares

    def _candidates(self, guides: Guides) -> _Candidates:
        is_unlike = self._rng.random((len(self._people), BLOCK)) < self._unlike_shares
        is_unlike[:, 0] = self._is_unlike
        current = np.where(
            self._is_unlike[:, None],
            self._unlike_guides.offsets_of(self._people),
            guides.offsets_of(self._people),
        )
        like_steps, unlike_steps = self._person_steps
        offsets, log_proposals = surround(current, np.where(is_unlike, unlike_steps, like_steps), self._rng)
        odds = np.where(is_unlike, UNLIKE / self._unlike_shares, (1 - UNLIKE) / (1 - self._unlike_shares))
        return _Candidates(
            offsets, is_unlike, np.log(odds) - log_proposals, *self._unlike_guides.place(offsets)
        )

    def _adapt_steps(self, chances_of_moving: Floats, is_accepted: bool) -> None:
        self._n_rounds += 1
        rate = _ADAPTATION / np.sqrt(1 + self._n_rounds / _WARM_UP[0])
        used = (self._is_unlike.astype(np.int64), np.arange(len(self._people)), 0)
        steps = self._person_steps[used] * np.exp(rate * (chances_of_moving - _PERSON_MOVES))
        self._person_steps[used] = steps.clip(_SHORTEST_STEP, 1.0)
        self._proposal.adapt(is_accepted, rate)

    def _refit_people(self, moments: Floats) -> None:
        like_weights, unlike_weights = moments[..., 0, :1]
        self._unlike_shares = (unlike_weights / (like_weights + unlike_weights)).clip(*_UNLIKE_SHARES)
        moments = moments + _TRUST * np.eye(moments.shape[-1])
        moments /= moments[..., :1, :1]
        means = moments[..., 0, 1:]
        covariances = moments[..., 1:, 1:] - means[..., :, None] * means[..., None, :]
        guides = Guides(self._proposal.centre, self._structure, self._sites)
        if np.isfinite(guides.log_prior):  # a mean of possible correlations may be impossible
            self._sites = guides.matching(means[0], covariances[0])
        self._unlike_guides = self._standard_guides(self._unlike_guides.matching(means[1], covariances[1]))

    def _standard_guides(self, sites: Sites) -> Guides:
        """Under the standard normal, which is the population whose every coordinate is 0."""
        return Guides(np.zeros(len(self._population)), self._structure, sites)


def _weigh(guides: Guides, candidates: _Candidates, likelihood: CohortLikelihood) -> _Ensemble:
    points, log_densities = guides.place(candidates.offsets)
    is_unlike = candidates.is_unlike
    points[is_unlike] = candidates.unlike_points[is_unlike]
    log_densities[is_unlike] = candidates.unlike_densities[is_unlike]
    log_weights = likelihood(points) + log_densities + candidates.log_ratios
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - top)
    totals = weights.sum(axis=1, keepdims=True)
    return _Ensemble(
        guides.population, points, weights / totals, guides.log_prior + (top + np.log(totals)).sum()
    )

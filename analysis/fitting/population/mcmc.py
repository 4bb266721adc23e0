"""Sample a population and each person in it together, by ensemble Monte Carlo (Neal 2011).

Only the likelihood's values are used, so jumps do no harm. One round has four steps.

1. Redraw the population, with the people held still.
2. Surround each person with candidates, one for each vector lane, and weigh each by its posterior density.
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
from analysis.fitting.population.model import Structure
from neig_common.arrays import Floats

# From points on the probit scale, of shape (person, candidate, parameter), to (person, candidate).
CohortLikelihood = Callable[[Floats], Floats]

_WARM_UP = (20, 20, 40, 80, 160)  # rounds in each stretch whose draws are dropped
_DEGREES = 8.0  # of freedom, in the t density about which proposals are drawn
_PERSON_MOVES = 0.6  # the share of rounds in which a person should move,
_POPULATION_MOVES = 0.3  # and in which step 3 should be accepted
_ADAPTATION = 0.3  # of log step sizes, in the first round. It fades with the root of the rounds.
_TRUST = 2.0  # rounds that a proposal's present shape weighs, against a stretch's draws
_ROUNDS_PER_PERSON_DRAW = 4  # to keep memory down


class _Ensemble(NamedTuple):
    guides: Guides
    points: Floats  # (person, candidate, parameter)
    shares: Floats  # (person, candidate): the weights, summing to 1 for each person
    log_posterior: float  # of the population, with each person's weights summed


class Chain:
    """One Markov chain. It holds no likelihood, so it can go to another worker and run on.

    `estimates` are each person's separate fit on the probit scale, with shape (person, parameter).
    """

    def __init__(self, structure: Structure, estimates: Floats, rng: np.random.Generator) -> None:
        self._structure = structure
        self._rng = rng
        centre = np.median(estimates, axis=0)
        shrunk = centre + rng.uniform(0.2, 0.6) * (estimates - centre)  # separate estimates lie too far apart
        self._people = shrunk + 0.1 * rng.standard_normal(estimates.shape)
        self._population = structure.first_guess(self._people)
        self._n_rounds = 0
        # What is adapted:
        self._sites = Sites.flat(*estimates.shape)
        self._centre = self._population
        self._factor = np.eye(len(self._centre)) / np.sqrt(len(estimates))
        self._person_steps = np.full(len(estimates), 0.5)
        self._population_step = np.full(1, 0.2)

    def run(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        """Draws of the population, and fewer of the people. The first call warms up."""
        if not self._n_rounds:
            for length in _WARM_UP:
                self._stretch(likelihood, length)
        return self._stretch(likelihood, n_rounds)

    def _stretch(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        n, d = self._people.shape
        populations = np.empty((n_rounds, len(self._population)))
        people = []
        first_moments = np.zeros((n, d))
        second_moments = np.zeros((n, d, d))
        for i in range(n_rounds):
            offsets, shares = self._round(likelihood)
            populations[i] = self._population
            if i % _ROUNDS_PER_PERSON_DRAW == 0:
                people.append(self._people.astype(np.float32))
            first_moments += (shares[:, None] @ offsets)[:, 0]
            second_moments += (offsets * shares[..., None]).mT @ offsets
        self._refit(populations, first_moments / n_rounds, second_moments / n_rounds)
        return populations, np.array(people)

    def _round(self, likelihood: CohortLikelihood) -> tuple[Floats, Floats]:
        """Returns the candidates' offsets and shares."""
        rng = self._rng
        population = redraw_population(self._population, self._people, self._structure, rng)

        guides = Guides(population, self._structure, self._sites)
        offsets, log_proposals = _surround(guides.offsets_of(self._people), self._person_steps, BLOCK, rng)
        ensemble = _weigh(guides, offsets, log_proposals, likelihood)

        standardised = np.linalg.solve(self._factor, population - self._centre)
        (pair,), ((before, after),) = _surround(standardised[None], self._population_step, 2, rng)
        guides = Guides(self._centre + self._factor @ pair[1], self._structure, self._sites)
        is_accepted = False
        if np.isfinite(guides.log_density):
            rival = _weigh(guides, offsets, log_proposals, likelihood)
            is_accepted = np.log(rng.random()) < rival.log_posterior - ensemble.log_posterior + before - after
            ensemble = rival if is_accepted else ensemble

        chosen = (ensemble.shares[:, :-1].cumsum(axis=1) < rng.random((len(offsets), 1))).sum(axis=1)
        self._people = ensemble.points[np.arange(len(chosen)), chosen]
        self._population = ensemble.guides.population

        self._n_rounds += 1
        rate = _ADAPTATION / np.sqrt(1 + self._n_rounds / _WARM_UP[0])
        self._person_steps = _adapted(self._person_steps, rate * (1 - ensemble.shares[:, 0] - _PERSON_MOVES))
        self._population_step = _adapted(self._population_step, rate * (is_accepted - _POPULATION_MOVES))
        return offsets, ensemble.shares

    def _refit(self, populations: Floats, first_moments: Floats, second_moments: Floats) -> None:
        """Fit the proposals to a stretch: its populations, and the moments of each person's offsets."""
        n_rounds, size = populations.shape
        self._centre = populations.mean(axis=0)
        gaps = populations - self._centre
        # Few draws give poor covariances, so those are drawn toward 0.
        variances = (_TRUST * (self._factor**2).sum(axis=1) + (gaps**2).sum(axis=0)) / (_TRUST + n_rounds)
        weight = 4 * size
        self._factor = np.linalg.cholesky((gaps.T @ gaps + weight * np.diag(variances)) / (n_rounds + weight))

        covariances = second_moments - first_moments[:, :, None] * first_moments[:, None]
        covariances = (n_rounds * covariances + _TRUST * np.eye(first_moments.shape[1])) / (n_rounds + _TRUST)
        guides = Guides(self._centre, self._structure, self._sites)
        if np.isfinite(guides.log_density):  # a mean of correlations' inverse tangents may be impossible
            self._sites = guides.matching(first_moments, covariances)


def _surround(current: Floats, steps: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Candidates near each row of `current`, with shape (row, candidate, coordinate). The first is that row itself.

    They are exchangeable draws from a standard t density, whose logarithm at each is returned too. All lie one
    Crank–Nicolson step (Cotter et al. 2013) from a hub, which is one from the row. At a step of 1 they are fresh.
    """
    n, d = current.shape
    scales = np.sqrt((_DEGREES + (current**2).sum(axis=1)) / rng.chisquare(_DEGREES + d, n))
    candidates = rng.standard_normal((n, count, d)) * (steps * scales)[:, None, None]
    kept = np.sqrt(1 - steps**2)[:, None]
    hubs = kept * current + candidates[:, 0]
    candidates += (kept * hubs)[:, None]
    candidates[:, 0] = current
    return candidates, -(_DEGREES + d) / 2 * np.log(_DEGREES + np.vecdot(candidates, candidates))


def _weigh(guides: Guides, offsets: Floats, log_proposals: Floats, likelihood: CohortLikelihood) -> _Ensemble:
    points, log_densities = guides.place(offsets)
    log_weights = (
        np.fmax(likelihood(points), -1e12) + log_densities - log_proposals
    )  # NaN counts as impossible
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - top)
    totals = weights.sum(axis=1, keepdims=True)
    return _Ensemble(guides, points, weights / totals, guides.log_density + (top + np.log(totals)).sum())


def _adapted(steps: Floats, change: Floats | float) -> Floats:
    adapted: Floats = np.minimum(steps * np.exp(change), 1.0)
    return adapted

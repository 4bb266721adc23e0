"""Sample a population and each person in it together, by ensemble Monte Carlo (Neal 2011).

Only the likelihood's values are used, so jumps do no harm. One round has four steps.

1. Redraw the population, and who is unlike the rest, with the people held still.
2. Surround each person with candidates, one for each vector lane, and weigh each by its posterior density.
3. Twice: propose another population, and carry every candidate along at the same offset in its guide. Accept on
   each person's summed weights, which all but integrate the people out.
4. Move each person to one of their candidates, by weight.

A chain that has needed many rounds also begins each by sliding everyone along the posterior's ridge.

A chain runs in stretches of doubling length, and fits its proposals anew after each. Adapting ever more rarely
leaves the posterior as it is (Chimisov, Łatuszyński and Roberts 2018).
"""

import math

import numpy as np

from analysis.fitting.population.candidates import Candidates, CohortLikelihood, Ensemble, PeopleProposal
from analysis.fitting.population.centred import redraw_population
from analysis.fitting.population.model import Structure
from analysis.fitting.population.proposals import PopulationProposal
from analysis.fitting.population.ridge import find_ridge, slide
from neig_common.arrays import Floats

_WARM_UP = (20, 20, 40, 80)  # rounds in each stretch whose draws are dropped
_ROUNDS_BEFORE_SLIDING = 1_400  # by which most have converged, and so never pay for it
_PROPOSALS = 2  # of a population, in a round
_ADAPTATION = 0.3  # of log step sizes, in the first round. It fades with the root of the rounds.
_THINNING = 4  # rounds for each draw of the people that is kept and learned from, to save memory and time
# A chain starts each person at a random share of their gap from the median, since separate estimates lie too far apart.
_SHRINKAGE = (0.2, 0.6)
_JITTER = 0.1


class Chain:
    """One Markov chain. It holds no likelihood, so it can go to another worker and run on.

    `estimates` are each person's separate fit on the probit scale, with shape (person, parameter).
    """

    def __init__(self, structure: Structure, estimates: Floats, rng: np.random.Generator) -> None:
        self._structure = structure
        self._rng = rng
        centre = np.median(estimates, axis=0)
        shrunk = centre + rng.uniform(*_SHRINKAGE) * (estimates - centre)
        self._people = shrunk + _JITTER * rng.standard_normal(estimates.shape)
        self._is_unlike = np.full(len(estimates), False)
        self._population = structure.first_guess(self._people)
        self._n_rounds = 0
        self._ridge: Floats | None = None
        self._people_proposal = PeopleProposal(structure, len(self._population))
        self._population_proposal = PopulationProposal(self._population, 1 / math.sqrt(len(estimates)))

    def run(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        """Draws of the population, and fewer of the people. The first call warms up."""
        if not self._n_rounds:
            for length in _WARM_UP:
                self._stretch(likelihood, length, thinning=1)
        return self._stretch(likelihood, n_rounds, _THINNING)

    def learn_from(self, populations: Floats) -> None:
        """Propose populations like these draws, of shape (draw, coordinate), which may be other chains' too."""
        self._population_proposal.refit(populations, self._rng)
        if self._n_rounds >= _ROUNDS_BEFORE_SLIDING:
            self._ridge = find_ridge(populations, self._structure)

    def _stretch(self, likelihood: CohortLikelihood, n_rounds: int, thinning: int) -> tuple[Floats, Floats]:
        populations = np.empty((n_rounds, len(self._population)))
        people = []
        for i in range(n_rounds):
            self._n_rounds += 1
            rate = _ADAPTATION / math.sqrt(1 + self._n_rounds / _WARM_UP[0])
            candidates, shares = self._round(likelihood, rate)
            populations[i] = self._population
            if i % thinning == 0:
                people.append(self._people.astype(np.float32))
                self._people_proposal.adapt(candidates, shares, rate)
                self._people_proposal.remember(candidates, shares)
        self.learn_from(populations)
        self._people_proposal.refit(self._population_proposal.centre)
        return populations, np.array(people)

    def _round(self, likelihood: CohortLikelihood, rate: float) -> tuple[Candidates, Floats]:
        """Returns the candidates with their shares."""
        rng = self._rng
        if self._ridge is not None:
            self._population, self._people = slide(
                self._population, self._people, self._is_unlike, self._ridge, self._structure, likelihood, rng
            )
        population = redraw_population(self._population, self._people, self._is_unlike, self._structure, rng)

        guides = self._people_proposal.guides(population)
        candidates = self._people_proposal.propose(self._people, guides, rng)
        ensemble = candidates.weigh(guides, likelihood)

        for _ in range(_PROPOSALS):
            moved = self._try_population(ensemble, candidates, likelihood)
            self._population_proposal.adapt(moved is not ensemble, rate)
            ensemble = moved

        everyone = np.arange(len(self._people))
        chosen = (ensemble.shares[:, :-1].cumsum(axis=1) < rng.random((len(everyone), 1))).sum(axis=1)
        self._people = ensemble.points[everyone, chosen]
        self._is_unlike = candidates.is_unlike[everyone, chosen]
        self._population = ensemble.population
        return candidates, ensemble.shares

    def _try_population(
        self, ensemble: Ensemble, candidates: Candidates, likelihood: CohortLikelihood
    ) -> Ensemble:
        """One Metropolis–Hastings step. Returns `ensemble` itself if the proposal is rejected."""
        proposed, log_ratio = self._population_proposal.propose(ensemble.population, self._rng)
        guides = self._people_proposal.guides(proposed)
        if not math.isfinite(guides.log_prior):
            return ensemble
        rival = candidates.weigh(guides, likelihood)
        log_acceptance = rival.log_posterior - ensemble.log_posterior + log_ratio
        return rival if -self._rng.standard_exponential() < log_acceptance else ensemble

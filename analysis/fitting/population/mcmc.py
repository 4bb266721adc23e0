"""Sample a population and each person in it together, by ensemble Monte Carlo (Neal 2011).

Only the likelihood's values are used, so jumps do no harm. One round has four steps.

1. Redraw the population (`centred`), and who is an outlier, with the people held still.
2. Surround each person with `candidates`, one for each vector lane, and weigh each by its posterior density.
3. Twice: propose another population (`proposals`), and carry every candidate along at the same offset in its guide
   (`guides`). Accept on each person's summed weights, which all but integrate the people out.
4. Move each person to one of their candidates, by weight.

A chain that has needed many rounds also begins each by sliding everyone along the posterior's `ridge`.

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
_ROUNDS_BEFORE_SLIDING = 1_400  # by which most chains have converged, and so never pay for it
_PROPOSALS_PER_ROUND = 2  # of a population
# Log step sizes adapt at this rate at first. It fades with the root of the rounds, counted in first stretches.
_ADAPTATION_RATE = 0.3
_THINNING = 4  # rounds for each draw of the people that is kept and learned from, to save memory and time
# Separate estimates lie too far apart. So a chain starts each person at a share of their gap from the median, which
# it draws from this range, and adds noise so that no two chains start alike.
_START_SHRINKAGE = (0.2, 0.6)
_START_JITTER = 0.1  # an SD on the probit scale


class Chain:
    """One Markov chain. It holds no likelihood, so it can be sent to another worker and run on.

    Parameters
    ----------
    structure
        The form of the population.
    estimates
        Shape (person, parameter): each person's separate fit on the probit scale, near which the chain starts.
    rng
        The chain's own source of random numbers.
    """

    def __init__(self, structure: Structure, estimates: Floats, rng: np.random.Generator) -> None:
        n_people = len(estimates)
        self._structure = structure
        self._rng = rng
        centre = np.median(estimates, axis=0)
        shrunk = centre + rng.uniform(*_START_SHRINKAGE) * (estimates - centre)
        self._people = shrunk + _START_JITTER * rng.standard_normal(estimates.shape)
        self._is_outlier = np.full(n_people, False)
        self._population = structure.first_guess(self._people)
        self._n_rounds = 0
        self._ridge: Floats | None = None
        self._people_proposal = PeopleProposal(structure, len(self._population))
        self._population_proposal = PopulationProposal(self._population, sd=1 / math.sqrt(n_people))

    def run(self, likelihood: CohortLikelihood, n_rounds: int) -> tuple[Floats, Floats]:
        """Run `n_rounds` more rounds, after a warm-up if this is the first call.

        Returns a draw of the population for each round, with shape (draw, coordinate), and thinned draws of the
        people, with shape (draw, person, parameter).
        """
        if not self._n_rounds:
            for length in _WARM_UP:
                self._run_stretch(likelihood, length, thinning=1)
        return self._run_stretch(likelihood, n_rounds, _THINNING)

    def learn_from(self, populations: Floats) -> None:
        """Propose populations like these draws, of shape (draw, coordinate), which may be other chains' too."""
        self._population_proposal.refit(populations, self._rng)
        if self._n_rounds >= _ROUNDS_BEFORE_SLIDING:
            self._ridge = find_ridge(populations, self._structure)

    def _run_stretch(
        self, likelihood: CohortLikelihood, n_rounds: int, thinning: int
    ) -> tuple[Floats, Floats]:
        """Return draws as `run` does, and then refit the proposals to them."""
        populations = np.empty((n_rounds, len(self._population)))
        people = []
        for i in range(n_rounds):
            self._n_rounds += 1
            adaptation_rate = _ADAPTATION_RATE / math.sqrt(1 + self._n_rounds / _WARM_UP[0])
            candidates, weights = self._run_round(likelihood, adaptation_rate)
            populations[i] = self._population
            if i % thinning == 0:
                people.append(self._people.astype(np.float32))
                self._people_proposal.adapt(candidates, weights, adaptation_rate)
                self._people_proposal.accumulate(candidates, weights)
        self.learn_from(populations)
        self._people_proposal.refit(self._population_proposal.centre)
        return populations, np.array(people)

    def _run_round(self, likelihood: CohortLikelihood, adaptation_rate: float) -> tuple[Candidates, Floats]:
        """Take the four steps. Returns the candidates, and their final weights with shape (person, candidate)."""
        rng = self._rng
        if self._ridge is not None:
            self._population, self._people = slide(
                self._population,
                self._people,
                self._is_outlier,
                self._ridge,
                self._structure,
                likelihood,
                rng,
            )
        population = redraw_population(self._population, self._people, self._is_outlier, self._structure, rng)

        guides = self._people_proposal.guides(population)
        candidates = self._people_proposal.propose(self._people, guides, rng)
        ensemble = candidates.weigh(guides, likelihood)

        for _ in range(_PROPOSALS_PER_ROUND):
            next_ensemble = self._try_population(ensemble, candidates, likelihood)
            is_accepted = next_ensemble is not ensemble
            self._population_proposal.adapt(is_accepted, adaptation_rate)
            ensemble = next_ensemble

        # The last weight is left out of the sums, so that rounding can never choose beyond the last candidate.
        everyone = np.arange(len(self._people))
        cumulative_weights = ensemble.weights[:, :-1].cumsum(axis=1)
        chosen = (cumulative_weights < rng.random((len(everyone), 1))).sum(axis=1)
        self._people = ensemble.points[everyone, chosen]
        self._is_outlier = candidates.is_outlier[everyone, chosen]
        self._population = ensemble.population
        return candidates, ensemble.weights

    def _try_population(
        self, ensemble: Ensemble, candidates: Candidates, likelihood: CohortLikelihood
    ) -> Ensemble:
        """Take one Metropolis–Hastings step. Returns `ensemble` itself if the proposal is rejected."""
        population, log_hastings_ratio = self._population_proposal.propose(ensemble.population, self._rng)
        guides = self._people_proposal.guides(population)
        if not math.isfinite(guides.log_prior):
            return ensemble
        proposed = candidates.weigh(guides, likelihood)
        log_acceptance = proposed.log_posterior - ensemble.log_posterior + log_hastings_ratio
        log_uniform = -self._rng.standard_exponential()
        return proposed if log_uniform < log_acceptance else ensemble

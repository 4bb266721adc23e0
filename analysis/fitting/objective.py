"""What the search maximises: the likelihood, times any priors."""

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats, Ints

_EXCLUDED = -1e6  # stands for the logarithm of a prior density of 0


class Objective(Likelihood):
    """One person's log posterior, up to a constant. Without priors it is their log-likelihood."""

    def __init__(self, candidate: Candidate, trials: Trials) -> None:
        super().__init__(candidate.learner, trials)
        space = candidate.learner.space
        places = dict(zip(space.free_names, space.free, strict=True))
        lacking = space.lacking(trials)
        self._priors = {
            places[name]: prior.distribution
            for name, prior in candidate.free_priors.items()
            if name not in lacking
        }

    def many(self, vectors: Floats, people: Ints | None = None) -> Floats:
        log_likelihoods = super().many(vectors, people)
        return log_likelihoods + self.log_prior(vectors) if self._priors else log_likelihoods

    def log_prior(self, vectors: Floats) -> Floats:
        """Where a prior is 0 it slopes toward the prior's median instead, so that a search can find its way in."""
        space = self.learner.space
        total = np.zeros(vectors.shape[:-1])
        for place, distribution in self._priors.items():
            values = vectors[..., place]
            heights = distribution.logpdf(values)
            if not np.isfinite(heights).all():
                distances = np.abs(values - distribution.median()) / (space.high[place] - space.low[place])
                heights = np.where(np.isfinite(heights), heights, _EXCLUDED * (1 + distances))
            total += heights
        return total

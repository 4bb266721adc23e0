"""What the search maximises: the likelihood, times any priors."""

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.likelihood import Likelihood
from analysis.models.candidate import Candidate
from neig_common.arrays import Floats, Ints

# Stands for the logarithm of a prior density of 0. It is finite, so that it can have a slope.
_LOG_ZERO_PRIOR = -1e6


class Objective(Likelihood):
    """One participant's log posterior, up to a constant, with the interface of a `Likelihood`.

    If the candidate has no priors, it is the log-likelihood.
    """

    def __init__(self, candidate: Candidate, trials: Trials) -> None:
        super().__init__(candidate.learner, trials)
        space = candidate.learner.space
        positions = dict(zip(space.free_names, space.free, strict=True))
        lacking = space.unreached_parameters(trials)
        self._priors = {
            positions[name]: prior.distribution
            for name, prior in candidate.free_priors.items()
            if name not in lacking
        }

    def many(self, vectors: Floats, people: Ints | None = None) -> Floats:
        """Return the log-likelihood plus the log prior at each vector. Shapes are as in `Likelihood.many`."""
        log_likelihoods = super().many(vectors, people)
        return log_likelihoods + self.log_prior(vectors) if self._priors else log_likelihoods

    def log_prior(self, vectors: Floats) -> Floats:
        """Return the summed log priors of `vectors`, of shape (…, parameter), with shape (…).

        Where a prior's density is 0, the result is very low and rises toward the prior's median, so that a search
        can find its way in.
        """
        space = self.learner.space
        total = np.zeros(vectors.shape[:-1])
        for position, distribution in self._priors.items():
            values = vectors[..., position]
            log_densities = distribution.logpdf(values)
            is_finite = np.isfinite(log_densities)
            if not is_finite.all():
                range_width = space.high[position] - space.low[position]
                distances = np.abs(values - distribution.median()) / range_width
                log_densities = np.where(is_finite, log_densities, _LOG_ZERO_PRIOR * (1 + distances))
            total += log_densities
        return total

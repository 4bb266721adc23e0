"""Where to begin looking for a population's means.

The median of people's own maxima usually serves. But a model can have two regimes, such as never forgetting and
forgetting at once, and the median may then lie in the worse. So one set of parameters is fitted to a few people
together, several times, and the one farthest from the median is tried too.
"""

from collections.abc import Sequence

import numpy as np

from analysis.data.trials import Trials
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.fitting.search.restarts import search
from neig_common.arrays import Floats, Ints

# A start is kept within this of 0 on the probit scale. Maxima often lie on a bound, where the likelihood has no slope.
_MAX_PROBIT = 1.5
# A second start is tried if it is this far from the first in some parameter, on the same scale.
_MIN_DISTANCE = 1.5
_N_POOLED_FITS = 6
_POOLED_TRIALS = 1_600  # about as many go into each pooled fit, which limits its cost
_MIN_POOLED_PEOPLE = 2


def starting_means(
    learner: Learner, cohort: Sequence[Trials], maxima: Floats, folds: Ints, rng: np.random.Generator
) -> list[Floats]:
    """Return one start or two for the folds' means, each with shape (fold, parameter).

    `maxima` are the separate fits on the probit scale, with shape (person, parameter), and `folds` gives each
    person's fold. The first start is, for each fold, the median of the other folds' people.
    """
    n_folds = folds.max() + 1
    medians = np.array([np.median(maxima[folds != fold], axis=0) for fold in range(n_folds)])
    medians = medians.clip(-_MAX_PROBIT, _MAX_PROBIT)

    n_trials = sum(len(trials) for trials in cohort)
    n_pooled = max(_MIN_POOLED_PEOPLE, _POOLED_TRIALS * len(cohort) // n_trials)
    pooled_maxima = np.array([_pooled_maximum(learner, cohort, n_pooled, rng) for _ in range(_N_POOLED_FITS)])
    distances = np.abs(pooled_maxima - medians.mean(axis=0)).max(axis=1)
    if distances.max() < _MIN_DISTANCE:
        return [medians]
    farthest = pooled_maxima[distances.argmax()]
    return [medians, np.tile(farthest, (n_folds, 1))]


def _pooled_maximum(
    learner: Learner, cohort: Sequence[Trials], n_people: int, rng: np.random.Generator
) -> Floats:
    """Fit one set of parameters to `n_people` chosen at random, and return it on the probit scale."""
    chosen = rng.permutation(len(cohort))[:n_people]
    pooled = Trials.concatenate([cohort[person] for person in chosen])
    maximum = search(Likelihood(learner, pooled), rng, thorough=False)
    return learner.space.to_probit(maximum.vector).clip(-_MAX_PROBIT, _MAX_PROBIT)

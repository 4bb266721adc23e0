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

_FARTHEST = 1.5  # on the probit scale. Maxima often lie on a bound, where the likelihood has no slope.
_APART = 1.5  # in some parameter, from which a start is worth trying
_N_OPINIONS = 6
_POOLED_TRIALS = 1_600  # for each
_MIN_POOLED = 2  # people


def starting_means(
    learner: Learner, cohort: Sequence[Trials], maxima: Floats, folds: Ints, rng: np.random.Generator
) -> list[Floats]:
    """One start or two, each with shape (fold, parameter). `maxima` are on the probit scale."""
    medians = np.array([np.median(maxima[folds != fold], axis=0) for fold in range(folds.max() + 1)])
    medians = medians.clip(-_FARTHEST, _FARTHEST)
    n_pooled = max(_MIN_POOLED, _POOLED_TRIALS * len(cohort) // sum(map(len, cohort)))
    opinions = np.array([_pooled_maximum(learner, cohort, n_pooled, rng) for _ in range(_N_OPINIONS)])
    distances = np.abs(opinions - medians.mean(axis=0)).max(axis=1)
    if distances.max() < _APART:
        return [medians]
    return [medians, np.tile(opinions[distances.argmax()], (len(medians), 1))]


def _pooled_maximum(
    learner: Learner, cohort: Sequence[Trials], count: int, rng: np.random.Generator
) -> Floats:
    pooled = Trials.as_one([cohort[i] for i in rng.permutation(len(cohort))[:count]])
    shared = search(Likelihood(learner, pooled), rng, thorough=False).vector
    return learner.space.to_probit(shared).clip(-_FARTHEST, _FARTHEST)

"""`bimodal`: a reward model in which each distribution is a mixture of two normals, updated as rewards come.

With W = `prior_weight` and m₀ = `starting_mean`, a distribution starts with the count n = W, and two components:

    share = ½,  m = m₀ ± span/4,  a = W/4,  b = a·span²/48

A component's variance is b/a. To learn a reward R with the credit w, n gains w. Each component's responsibility μ is
its part of the sum of the two normal densities at R, whatever their shares. Then, in order,

    m     ← m + (w·μ/n)·(R − m)
    a     ← a + w·μ/2
    b     ← b + w·μ·(R − m)²/2
    share ← share + (w/n)·(μ − share)

The likelihood is the mixture's density. It serves the filter in `inference` (Sulem 2017).
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from analysis.engine.lanes import any_lane, exp
from analysis.engine.numerics import density_by_precision
from analysis.engine.parameters import Params
from analysis.engine.toolkit import TaskView
from analysis.models.hidden_state.inference import RewardModel, starting_mean
from neig_common.arrays import Floats

N_COMPONENTS = 2
# A component is a row with these columns: its share, m, a, and the precision a/b.
N_COLUMNS = 4
SHARE, MEAN, SHAPE, PRECISION = range(N_COLUMNS)

# Between the two components. Odds this far from 1 are as good as certain, and leave room below overflow.
MAX_LOG_ODDS = 380.0


class Mixtures(NamedTuple):
    """The state of `bimodal`.

    Attributes
    ----------
    components
        The numbers that describe each component, with shape (distribution, component, column).
    counts
        Each distribution's n: the prior weight, plus the credit that it has had.
    """

    components: Floats
    counts: Floats


class HasComponents(Protocol):
    """The state of any reward model that holds mixtures of two normals."""

    @property
    def components(self) -> Floats:
        """The numbers that describe each component, with shape (distribution, component, column)."""


def start(p: Params, task: TaskView, n_distributions: int) -> Mixtures:
    """Return the first mixtures. Each component has the variance of a uniform distribution over half the range."""
    components = np.empty((n_distributions, N_COMPONENTS, N_COLUMNS))
    for d in range(n_distributions):
        for c in range(N_COMPONENTS):
            component = components[d, c]
            component[SHARE] = 0.5
            component[MEAN] = starting_mean(task, d, n_distributions) + (c - 0.5) * task.span / 2
            component[SHAPE] = p.prior_weight / 4
            component[PRECISION] = 48 / task.span**2
    return Mixtures(components, np.full(n_distributions, p.prior_weight))


def likelihood(state: HasComponents, p: Params, task: TaskView, d: int, reward: float) -> float:
    """Return the density of `reward` under mixture d."""
    density = 0.0
    for c in range(N_COMPONENTS):
        component = state.components[d, c]
        density += component[SHARE] * density_by_precision(reward, component[MEAN], component[PRECISION])
    return density


def mean(state: HasComponents, p: Params, task: TaskView, d: int) -> float:
    """Return the mean of mixture d."""
    mixture = state.components[d]
    return float(mixture[0, SHARE] * mixture[0, MEAN] + mixture[1, SHARE] * mixture[1, MEAN])


def learn(state: Mixtures, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    """Update both components of each mixture from `reward`, weighted by the mixture's credit."""
    for d in range(len(credits)):
        weight = credits[d]
        if not any_lane(weight > 0):
            continue
        mixture = state.components[d]
        odds = _density_ratio(mixture, reward)
        first_responsibility = 1 / (1 + odds)
        state.counts[d] += weight
        rate = weight / state.counts[d]
        for c in range(N_COMPONENTS):
            component = mixture[c]
            responsibility = first_responsibility * odds if c else first_responsibility
            component[MEAN] += rate * responsibility * (reward - component[MEAN])
            # a gains `gain`, and b gains `gain` times the squared error. So the precision a/b changes by this ratio.
            gain = 0.5 * weight * responsibility
            squared_error = (reward - component[MEAN]) ** 2
            new_shape = component[SHAPE] + gain
            ratio = new_shape / (component[SHAPE] + gain * component[PRECISION] * squared_error)
            component[PRECISION] *= ratio
            component[SHAPE] = new_shape
            component[SHARE] += rate * (responsibility - component[SHARE])


def _density_ratio(mixture: Floats, reward: float) -> float:
    """Return the second component's density at `reward` over the first's. It stays finite where both underflow."""
    peak_ratio = math.sqrt(mixture[1, PRECISION] / mixture[0, PRECISION])
    first_z_squared = mixture[0, PRECISION] * (reward - mixture[0, MEAN]) ** 2
    second_z_squared = mixture[1, PRECISION] * (reward - mixture[1, MEAN]) ** 2
    return peak_ratio * exp(min(0.5 * (first_z_squared - second_z_squared), MAX_LOG_ODDS))


BIMODAL = RewardModel(
    name="bimodal",
    description="Infers the best option, learning two modes for each distribution as rewards come",
    start=start,
    likelihood=likelihood,
    mean=mean,
    learn=learn,
    full_by_default=False,
)

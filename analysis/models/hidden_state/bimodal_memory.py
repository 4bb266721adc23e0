"""`bimodal_memory`: a reward model that remembers every reward, and refits a mixture of two normals to them.

Each distribution starts with the components of `bimodal`, and with a histogram over the grid: a ramp that sums to
`prior_weight`. To learn a reward R with the credit w, the histogram gains w at R. The mixture then takes three steps
of expectation-maximisation (EM), from where it was:

    E   Each point of the histogram is divided between the components, in proportion to share·density.
    M   Each component takes the share, the mean and the variance of its part. A variance is at least (span/50)².

The likelihood is the mixture's density. It serves the filter in `inference` (Sulem 2017). The number of steps is our
ruling.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.engine.lanes import any_lane, exp, where
from analysis.engine.parameters import Params
from analysis.engine.toolkit import TaskView, grid_index
from analysis.models.hidden_state.bimodal_rewards import (
    MAX_LOG_ODDS,
    MEAN,
    N_COLUMNS,
    N_COMPONENTS,
    PRECISION,
    SHARE,
    likelihood,
    mean,
)
from analysis.models.hidden_state.bimodal_rewards import start as start_mixtures
from analysis.models.hidden_state.gaussian_rewards import MIN_SD
from analysis.models.hidden_state.inference import RewardModel, starting_ramps
from neig_common.arrays import Floats

EM_STEPS = 3
# The E step takes the grid in stretches. Over an eighth of it, the log odds between two components no narrower than
# MIN_SD change by under 320. So odds that are capped at MAX_LOG_ODDS where a stretch begins stay finite, and where the
# cap acts they stay too far from 1 to matter.
_N_STRETCHES = 8
_MIN_SHARE = 1e-250  # below it, a component has too little of the histogram to be refitted
_MIN_MASS = 1e-300  # keeps one over the mass finite


class Memory(NamedTuple):
    """The state of `bimodal_memory`.

    Attributes
    ----------
    components
        The numbers that describe each component, with shape (distribution, component, column).
    counts
        The sum of each distribution's histogram.
    histograms
        The rewards remembered, with shape (distribution, grid point).
    work_mixture, work_histogram
        Room for the components and the histogram of the distribution that is being refitted.
    work_parts
        Room for each component's part of that histogram, with shape (component, grid point).
    """

    components: Floats
    counts: Floats
    histograms: Floats
    work_mixture: Floats
    work_histogram: Floats
    work_parts: Floats


def start(p: Params, task: TaskView, n_distributions: int) -> Memory:
    """Return the first state: the mixtures that `bimodal` starts with, and a ramp for each histogram."""
    components, counts = start_mixtures(p, task, n_distributions)
    n_points = len(task.grid)
    return Memory(
        components=components,
        counts=counts,
        histograms=starting_ramps(task, n_distributions, p.prior_weight),
        work_mixture=np.empty((N_COMPONENTS, N_COLUMNS)),
        work_histogram=np.empty(n_points),
        work_parts=np.empty((N_COMPONENTS, n_points)),
    )


def learn(state: Memory, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    """Add `reward` to each histogram, weighted by its credit, and refit every mixture that had any credit.

    Most rewards go to just one distribution, but not to the same one in every lane. So each lane copies the
    distribution that it must refit into the room for that, and one pass of EM then serves all the lanes.
    """
    for d in range(len(credits)):
        state.histograms[d, grid_index(task, reward)] += credits[d]
        state.counts[d] += credits[d]
    current = _next_credited(credits, -1.0)
    while any_lane(current < len(credits)):
        total = _load_distribution(state, current)
        for _ in range(EM_STEPS):
            _e_step(state.work_mixture, state.work_histogram, state.work_parts, task)
            _m_step(state.work_mixture, state.work_parts, total, task)
        _store_mixture(state, current)
        current = _next_credited(credits, current)


def _next_credited(credits: Floats, after: float) -> float:
    """Return the number of the first distribution beyond `after` that has any credit, or infinity if none has.

    The numbers are floats, since they may differ between lanes.
    """
    first = np.inf
    for d in range(len(credits)):
        first = min(first, where((credits[d] > 0) & (after < d), d, np.inf))
    return first


def _load_distribution(state: Memory, current: float) -> float:
    """Copy the distribution numbered `current` into `work_mixture` and `work_histogram`. Returns its count."""
    total = 0.0
    for d in range(len(state.counts)):
        # A lane with nothing left to refit works on distribution 0, and its result is never stored.
        is_copied = (current == d) | (d == 0)
        total = where(is_copied, state.counts[d], total)
        for g in range(len(state.work_histogram)):
            state.work_histogram[g] = where(is_copied, state.histograms[d, g], state.work_histogram[g])
        for c in range(N_COMPONENTS):
            for j in range(N_COLUMNS):
                state.work_mixture[c, j] = where(
                    is_copied, state.components[d, c, j], state.work_mixture[c, j]
                )
    return total


def _store_mixture(state: Memory, current: float) -> None:
    """Copy `work_mixture` back into the distribution numbered `current`."""
    for d in range(len(state.counts)):
        for c in range(N_COMPONENTS):
            for j in range(N_COLUMNS):
                state.components[d, c, j] = where(
                    current == d, state.work_mixture[c, j], state.components[d, c, j]
                )


def _e_step(mixture: Floats, histogram: Floats, parts: Floats, task: TaskView) -> None:
    """Divide the histogram between the two components, and write the result into `parts`.

    The log odds of the second are a quadratic along the grid. So from one point to the next the odds grow by a
    ratio, which itself grows by a constant factor, and a whole stretch of the grid needs only two exponentials.
    """
    precision_0 = mixture[0, PRECISION]
    precision_1 = mixture[1, PRECISION]
    log_peak_odds = np.log(mixture[1, SHARE] / mixture[0, SHARE] * math.sqrt(precision_1 / precision_0))
    curvature = (precision_0 - precision_1) * task.step**2  # the second difference of the log odds
    ratio_growth = exp(curvature)
    stretch = max(1, len(histogram) // _N_STRETCHES)
    for first_point in range(0, len(histogram), stretch):
        gap_0 = task.grid[first_point] - mixture[0, MEAN]
        gap_1 = task.grid[first_point] - mixture[1, MEAN]
        log_odds = log_peak_odds + 0.5 * (precision_0 * gap_0**2 - precision_1 * gap_1**2)
        odds = exp(min(max(log_odds, -MAX_LOG_ODDS), MAX_LOG_ODDS))
        ratio = exp((precision_0 * gap_0 - precision_1 * gap_1) * task.step + 0.5 * curvature)
        end = min(first_point + stretch, len(histogram))
        for g in range(np.uint64(first_point), np.uint64(end)):  # unsigned: no test for wrap-around
            parts[0, g] = histogram[g] / (1 + odds)
            parts[1, g] = parts[0, g] * odds
            odds *= ratio
            ratio *= ratio_growth


def _m_step(mixture: Floats, parts: Floats, total: float, task: TaskView) -> None:
    """Refit each component to its part of a histogram that sums to `total`."""
    for c in range(N_COMPONENTS):
        # Moments are taken about mid, which loses fewer digits where the rewards lie far from 0.
        mass = 0.0
        first_moment = 0.0
        second_moment = 0.0
        for g in range(len(task.grid)):
            x = task.grid[g] - task.mid
            mass += parts[c, g]
            first_moment += parts[c, g] * x
            second_moment += parts[c, g] * (x * x)

        component = mixture[c]
        component[SHARE] = mass / total
        inverse_mass = 1 / max(mass, _MIN_MASS)
        offset = first_moment * inverse_mass
        variance = max(second_moment * inverse_mass - offset**2, (task.span * MIN_SD) ** 2)
        has_mass = component[SHARE] > _MIN_SHARE
        component[MEAN] = where(has_mass, task.mid + offset, component[MEAN])
        component[PRECISION] = where(has_mass, 1 / variance, component[PRECISION])


BIMODAL_MEMORY = RewardModel(
    name="bimodal_memory",
    description="Infers the best option, refitting two modes to every reward it remembers",
    start=start,
    likelihood=likelihood,
    mean=mean,
    learn=learn,
    full_by_default=False,
)

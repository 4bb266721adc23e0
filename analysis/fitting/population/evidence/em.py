"""Move a population toward its posterior mode, given people's importance samples.

This is Monte Carlo EM (Wei and Tanner 1990), and one call takes a few steps only. That settles whatever the data
determine well. Along a direction of which they say almost nothing, more steps would follow the draws' noise, so the
caller draws afresh and calls again.

A person's *membership* is their posterior probability of belonging to the population's normal, and so of being no
outlier.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.fitting.population.evidence.draws import Draws, Population
from analysis.fitting.population.model import LOG_SD_SPREAD, OUTLIER_PROBABILITY, TYPICAL_SD
from neig_common.arrays import Floats, Ints

# With momentum, noise carries a population by the square of the steps, over the root of the effective draws.
# So the steps are limited to this many times the fourth root of those draws.
_STEPS_PER_ROOT_ESS = 1.3
_MAX_STEPS = 20
# Once the ESS falls below this share of its first value, the population has moved beyond what the draws cover.
_MIN_ESS_SHARE = 0.5
_MAX_LOG_SD_STEP = 0.4
_MOMENTUM_DELAY = 3  # Nesterov's momentum at step k is k / (k + 3)
_MIN_LOG_WEIGHT = -100.0  # against the greatest. Anything less is negligible, and its square could underflow.
_TINY = 1e-300  # keeps a division finite if everyone is an outlier
_MEAN, _LOG_SD = range(2)  # the rows of gradients and of moves, which have shape (2, parameter)


class CohortDraws(NamedTuple):
    """Everyone's importance samples, end to end.

    Attributes
    ----------
    points
        Shape (parameter, draw), on the probit scale.
    log_ratios
        Shape (draw,), as in `Draws`.
    bounds
        Shape (person + 1,): person i's draws run from bounds[i] to bounds[i + 1].
    log_outlier
        Shape (person,): each person's log evidence as an outlier, plus the log prior probability of being one.
        No population changes it.
    """

    points: Floats
    log_ratios: Floats
    bounds: Ints
    log_outlier: Floats

    @classmethod
    def of(cls, draws: Sequence[Draws]) -> Self:
        """Join the importance samples of several people, one for each."""
        points = np.hstack([person.points for person in draws])
        log_ratios = np.hstack([person.log_ratios for person in draws])
        bounds = np.cumsum([0, *(len(person.log_ratios) for person in draws)])
        # An outlier is standard normal. So score everyone as a member of that, and exchange the prior probabilities.
        standard_normal = Population(np.zeros(len(points)), np.ones(len(points)))
        members_only = cls(points, log_ratios, bounds, log_outlier=np.full(len(draws), -np.inf))
        log_outlier = members_only.log_evidence(standard_normal) + math.log(
            OUTLIER_PROBABILITY / (1 - OUTLIER_PROBABILITY)
        )
        return cls(points, log_ratios, bounds, log_outlier)

    def log_evidence(self, population: Population, people: Ints | None = None) -> Floats:
        """Return the log evidence, in nats, of each person at the positions `people`; by default of everyone."""
        if people is None:
            people = np.arange(len(self.log_outlier))
        out = np.empty(len(people))
        _compiled(_write_evidence)(tuple(self), people, *population, *self._scratch(), out)
        return out

    def improve(self, population: Population, people: Ints) -> Population:
        """Return a population nearer to the mode that the data of `people` give. One listed twice counts twice."""
        moved = Population(population.means.copy(), population.sds.copy())
        moves = np.zeros((2, len(moved.means)))
        _compiled(_take_steps)(tuple(self), people, *moved, *self._scratch(), moves)
        return moved

    def _scratch(self) -> tuple[Floats, Floats]:
        """Return working space for any one person's weights, and for the gradients."""
        weights = np.empty(np.diff(self.bounds).max())
        gradients = np.empty((2, len(self.points)))
        return weights, gradients


CohortArrays = tuple[
    Floats, Floats, Ints, Floats
]  # a `CohortDraws` as a plain tuple, which kernels take faster


@cache
def _compiled(loop: Function) -> Function:
    return compile_kernel(loop, {})


@never_allocates
def _write_evidence(
    cohort: CohortArrays,
    people: Ints,
    means: Floats,
    sds: Floats,
    weights: Floats,
    gradients: Floats,
    out: Floats,
) -> None:
    """Write the log evidence of each of `people` into `out`."""
    for row in range(len(people)):
        log_evidence, _, _ = _e_step(cohort, people[row], means, sds, weights, gradients)
        out[row] = log_evidence


@never_allocates
def _take_steps(
    cohort: CohortArrays,
    people: Ints,
    means: Floats,
    sds: Floats,
    weights: Floats,
    gradients: Floats,
    moves: Floats,
) -> None:
    """Update `means` and `sds` in place, by Fisher scoring with Nesterov's momentum.

    As in EM, a step divides by the information that complete data would have. `moves` holds the last step, and must
    begin as zeros.
    """
    first_ess = 0.0
    for step in range(_MAX_STEPS):
        # The gradients begin as those of the log prior, and each person adds theirs.
        for j in range(len(means)):
            gradients[_MEAN, j] = -means[j] * sds[j]
            gradients[_LOG_SD, j] = -math.log(sds[j] / TYPICAL_SD) / LOG_SD_SPREAD**2
        n_members = 0.0
        summed_log_ess = 0.0
        for person in people:
            _, membership, ess = _e_step(cohort, person, means, sds, weights, gradients)
            n_members += membership
            summed_log_ess += membership * math.log(ess)
        typical_ess = math.exp(summed_log_ess / (n_members + _TINY))  # the members' geometric mean
        if step == 0:
            first_ess = typical_ess

        if typical_ess < _MIN_ESS_SHARE * first_ess:
            for j in range(len(means)):  # take half of the last step back
                means[j] -= moves[_MEAN, j] / 2
                sds[j] /= math.exp(moves[_LOG_SD, j] / 2)
            return
        if step > _STEPS_PER_ROOT_ESS * (n_members * first_ess) ** 0.25:
            return

        momentum = step / (step + _MOMENTUM_DELAY)
        for j in range(len(means)):
            mean_step = sds[j] * gradients[_MEAN, j] / (n_members + sds[j] ** 2)
            moves[_MEAN, j] = momentum * moves[_MEAN, j] + mean_step
            log_sd_step = gradients[_LOG_SD, j] / (2 * n_members + LOG_SD_SPREAD**-2)
            log_sd_move = momentum * moves[_LOG_SD, j] + log_sd_step
            moves[_LOG_SD, j] = min(max(log_sd_move, -_MAX_LOG_SD_STEP), _MAX_LOG_SD_STEP)
            means[j] += moves[_MEAN, j]
            sds[j] *= math.exp(moves[_LOG_SD, j])


def _e_step(
    cohort: CohortArrays, person: int, means: Floats, sds: Floats, weights: Floats, gradients: Floats
) -> tuple[float, float, float]:
    """Return one person's log evidence, their membership, and their effective sample size as a member.

    Adds the log evidence's gradient to `gradients`: by each mean, in units of its SD, and by each log SD.
    `weights` is working space.
    """
    points, log_ratios, bounds, log_outlier = cohort
    first = bounds[person]
    end = bounds[person + 1]
    n_draws = end - first

    # The draws' log weights under the normal, without its normalising constant.
    person_log_ratios = log_ratios[first:end]
    for i in range(n_draws):
        weights[i] = person_log_ratios[i]
    normaliser = 1.0
    for j in range(len(means)):
        row = points[j][first:end]
        mean = means[j]
        inverse_sd = 1 / sds[j]
        normaliser *= sds[j] * math.sqrt(2 * math.pi)
        for i in range(n_draws):
            weights[i] -= 0.5 * ((row[i] - mean) * inverse_sd) ** 2

    # The weights themselves, as shares of the largest.
    largest = -np.inf
    for i in range(n_draws):
        largest = max(largest, weights[i])
    total = 0.0
    sum_of_squares = 0.0
    for i in range(n_draws):
        weights[i] = exp(max(weights[i] - largest, _MIN_LOG_WEIGHT))
        total += weights[i]
        sum_of_squares += weights[i] ** 2

    # The evidence is the sum of the member's and the outlier's parts, added without leaving the log scale.
    log_member = largest + math.log((1 - OUTLIER_PROBABILITY) * total / n_draws / normaliser)
    log_gap = abs(log_member - log_outlier[person])
    log_evidence = max(log_member, log_outlier[person]) + math.log1p(math.exp(-log_gap))
    membership = math.exp(log_member - log_evidence)

    for j in range(len(means)):
        row = points[j][first:end]
        mean = means[j]
        inverse_sd = 1 / sds[j]
        first_moment = 0.0
        second_moment = 0.0
        for i in range(n_draws):
            standardised = (row[i] - mean) * inverse_sd
            first_moment += weights[i] * standardised
            second_moment += weights[i] * standardised**2
        gradients[_MEAN, j] += membership * first_moment / total
        gradients[_LOG_SD, j] += membership * (second_moment / total - 1)
    return log_evidence, membership, total**2 / sum_of_squares

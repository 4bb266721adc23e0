"""Estimate a population from people's importance samples, and score those who were left out of it.

The estimate is the mode over the means and the log SDs, under the priors of the hierarchical fit. That
on each SD is also multiplied by exp(−(0.07/SD)²), which keeps a small cohort's SDs off zero.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.fitting.population.evidence.draws import Draws, Normal
from neig_common.arrays import Floats, Ints

N_FOLDS = 8
_SD_FLOOR = 0.07
# Along a direction of which each person's data say almost nothing, the draws' noise would steer the estimate.
# So it is held near its start, by this share of what a person who was measured exactly would weigh.
_INERTIA = 0.04
_MAX_STEPS = 20
_CONVERGED = 2e-3  # nats still expected


class HeldOut(NamedTuple):
    """A value for each person."""

    log_evidence: Floats
    own_error: Floats  # Monte Carlo error from their own draws
    population_error: Floats  # and from the others', through the population
    populations: list[Normal]


class _Moments(NamedTuple):
    """For each person under one population. Slopes are per SD of each mean, and per log SD."""

    log_evidence: Floats
    effective_size: Floats
    gradient: Floats
    covariance: Floats  # of the gradient over the person's posterior


class Cohort:
    def __init__(self, draws: Sequence[Draws]) -> None:
        self.points = np.array(np.vstack([own.points for own in draws]).T, order="C")
        self.log_ratios = np.concatenate([own.log_ratios for own in draws])
        self.bounds = np.cumsum([0, *(len(own.points) for own in draws)])

    def population(self, start: Normal) -> tuple[Normal, float]:
        """Of everyone, and the nats that it gains on `start`."""
        found = self._maximise(start, np.full(len(self.bounds) - 1, True))
        return found[0], float(found[1].log_evidence.sum() - self._moments(start).log_evidence.sum())

    def held_out(self, start: Normal, folds: Ints) -> HeldOut:
        """Each fold is scored under the population of all the others."""
        log_evidence, own_error, population_error = np.empty((3, len(folds)))
        populations = {}
        for fold in np.unique(folds):
            left_out = folds == fold
            populations[fold], found, inverse = self._maximise(start, ~left_out)
            noise = (found.covariance[~left_out] / found.effective_size[~left_out, None, None]).sum(axis=0)
            reach = found.gradient[left_out] @ inverse
            log_evidence[left_out] = found.log_evidence[left_out]
            own_error[left_out] = np.sqrt(np.abs(1 / found.effective_size - 1 / np.diff(self.bounds)))[
                left_out
            ]
            population_error[left_out] = np.sqrt(np.abs((reach @ noise * reach).sum(axis=1)))
        return HeldOut(log_evidence, own_error, population_error, [populations[fold] for fold in folds])

    def _maximise(self, start: Normal, included: np.ndarray) -> tuple[Normal, _Moments, Floats]:
        """By Newton's method. Returns the inverse of the curvature too."""
        d, inertia = len(start.means), _INERTIA * included.sum()
        best, least, step, trial = -np.inf, 0.0, np.zeros(2 * d), start
        for _ in range(_MAX_STEPS):
            moments = self._moments(trial)
            moved = np.concatenate([(trial.means - start.means) / start.sds, np.log(trial.sds / start.sds)])
            value = moments.log_evidence[included].sum() + _log_prior(trial) - 0.5 * inertia * moved @ moved
            # Far from where they were drawn, the draws would favour whatever they happen to fit.
            size = np.median(moments.effective_size[included])
            if (value > best and size > least) or not least:
                population, best, found, least = trial, value, moments, least or size / 3
                gradient, curvature = _slopes(population, found, included)
                scales = np.concatenate([population.sds / start.sds, np.ones(d)])
                gradient -= inertia * moved * scales
                values, vectors = np.linalg.eigh(curvature + np.diag(inertia * scales**2))
                inverse = vectors / np.maximum(np.abs(values), inertia) @ vectors.T
                step = inverse @ gradient
                step /= max(1.0, np.abs(step).max() / 0.7)
            else:
                step /= 3
            if step @ gradient < 2 * _CONVERGED:
                break
            trial = Normal(population.means + population.sds * step[:d], population.sds * np.exp(step[d:]))
        return population, found, inverse

    def _moments(self, population: Normal) -> _Moments:
        n, size = len(self.bounds) - 1, 2 * len(population.means)
        moments = _Moments(np.empty(n), np.empty(n), np.empty((n, size)), np.empty((n, size, size)))
        scratch = np.empty((size + 1, np.diff(self.bounds).max()))
        _kernel()(self.points, self.log_ratios, self.bounds, *population, scratch, *moments)
        return moments


def _log_prior(population: Normal) -> float:
    means, sds = population
    return float(np.sum(-0.5 * means**2 - 0.5 * sds**2 + np.log(sds) - (_SD_FLOOR / sds) ** 2))


def _slopes(population: Normal, found: _Moments, included: np.ndarray) -> tuple[Floats, Floats]:
    """The gradient of the log posterior, and its curvature (Louis 1982)."""
    (means, sds), n = population, included.sum()
    floor = 2 * (_SD_FLOOR / sds) ** 2
    by_mean, by_sd = np.split(found.gradient[included].sum(axis=0), 2)
    complete = np.block(
        [
            [np.diag(n + sds**2), np.diag(2 * by_mean)],
            [np.diag(2 * by_mean), np.diag(2 * (by_sd + n + sds**2 + floor))],
        ]
    )
    gradient = np.concatenate([by_mean - means * sds, by_sd + 1 - sds**2 + floor])
    return gradient, complete - found.covariance[included].sum(axis=0)


@cache
def _kernel() -> Function:
    return compile_kernel(_fill_moments, {})


@never_allocates
def _fill_moments(
    points: Floats, log_ratios: Floats, bounds: Ints, means: Floats, sds: Floats, scratch: Floats,
    log_evidence: Floats, effective_size: Floats, gradient: Floats, covariance: Floats,
) -> None:  # fmt: skip
    d = len(means)
    for i in range(len(bounds) - 1):
        n, weights, constant = bounds[i + 1] - bounds[i], scratch[2 * d], 0.0
        own_ratios = log_ratios[bounds[i] : bounds[i + 1]]
        for s in range(n):
            weights[s] = own_ratios[s]
        for j in range(d):
            own, by_mean, by_sd = points[j][bounds[i] : bounds[i + 1]], scratch[j], scratch[d + j]
            mean, scale, constant = means[j], 1 / sds[j], constant + math.log(sds[j] * math.sqrt(2 * math.pi))
            for s in range(n):
                u = (own[s] - mean) * scale
                by_mean[s], by_sd[s], weights[s] = u, u * u - 1, weights[s] - 0.5 * u * u
        top, total, squares = -np.inf, 0.0, 0.0
        for s in range(n):
            top = max(top, weights[s])
        for s in range(n):
            weights[s] = exp(max(weights[s] - top, -100.0))
            total, squares = total + weights[s], squares + weights[s] ** 2
        log_evidence[i], effective_size[i] = top + math.log(total / n) - constant, total**2 / squares
        for j in range(2 * d):
            first = 0.0
            for s in range(n):
                first += weights[s] * scratch[j, s]
            gradient[i, j] = first / total
            for k in range(j + 1):
                second = 0.0
                for s in range(n):
                    second += weights[s] * scratch[j, s] * scratch[k, s]
                covariance[i, j, k] = covariance[i, k, j] = second / total - gradient[i, j] * gradient[i, k]

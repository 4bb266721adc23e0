"""The default method: differential evolution over the learner, with Newton steps for the choice rule.

The likelihood jumps in the learner's parameters but is smooth in the choice rule's, and one pass of the
learner serves every setting of the rule. So only the learner's few parameters are searched blindly, by a
shrinking population (Storn and Price 1997; Tanabe and Fukunaga 2014) in which each member carries its own
best rule. Independent runs are made until two agree on the maximum.
"""

from dataclasses import dataclass

import numpy as np

from analysis.fitting.newton import tune_many
from analysis.models.learner import Likelihood
from analysis.models.space import N_RULE
from schedules.distributions import Floats

AGREEMENT = 0.05  # nats between runs that found the same maximum


@dataclass(frozen=True)
class Maximum:
    vector: Floats
    log_likelihood: float
    run_gap: float  # how far the second-best independent run fell short


@dataclass(frozen=True)
class _Effort:
    scan: int  # points that first cover the space
    members: tuple[int, int]  # at the first generation and at the last
    generations: int
    max_runs: int


def _effort(n_dimensions: int, jumps: bool) -> _Effort:
    if n_dimensions == 0:
        return _Effort(scan=8, members=(4, 4), generations=1, max_runs=2)
    if jumps:
        n = n_dimensions
        return _Effort(scan=400 * n, members=(60 * n, 12 * n), generations=10 + 10 * n, max_runs=4)
    n = n_dimensions
    return _Effort(scan=30 * n, members=(12 * n, 4 + 2 * n), generations=3 * n * n + 4 * n + 2, max_runs=4)


def search(likelihood: Likelihood, rng: np.random.Generator) -> Maximum:
    profile = _Profile(likelihood)
    effort = _effort(len(profile.columns), likelihood.learner.model.jumps)
    runs: list[tuple[float, Floats]] = []
    while len(runs) < 2 or (len(runs) < effort.max_runs and runs[0][0] - runs[1][0] > AGREEMENT):
        runs.append(_evolve(profile, effort, rng))
        runs.sort(key=lambda run: -run[0])
    return Maximum(runs[0][1], likelihood(runs[0][1]), runs[0][0] - runs[1][0])


class _Profile:
    """The likelihood at points of the learner's unit cube, each with its best choice rule."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.space = likelihood, likelihood.learner.space
        self.columns = [int(i) for i in self.space.free if i >= N_RULE]
        fixed = self.space.defaults[:N_RULE]
        self.box = np.where(np.isnan(fixed), [self.space.low[:N_RULE], self.space.high[:N_RULE]], fixed)
        self.tune = likelihood.learner.rule_kernel(tune_many)

    def __call__(self, points: Floats, rules: Floats, bars: Floats) -> tuple[Floats, Floats]:
        # The cosine crowds points toward the bounds, where narrow ridges lie: a tiny learning rate, a huge beta.
        vectors = self.space.from_unit(0.5 - 0.5 * np.cos(np.pi * points), self.columns)
        vectors[:, :N_RULE] = np.minimum(np.maximum(rules, self.box[0]), self.box[1])
        heights = np.empty(len(points))
        for batch, margins in self.likelihood.margins(vectors):
            self.tune(margins, self.likelihood.repeats, vectors[batch], self.box, bars[batch], heights[batch])
        return vectors, heights


def _evolve(profile: _Profile, effort: _Effort, rng: np.random.Generator) -> tuple[float, Floats]:
    points, vectors, heights = _scan(profile, effort, rng)
    for size in np.geomspace(*effort.members, effort.generations).round().astype(int):
        order = np.argsort(-heights, kind="stable")[:size]
        points, vectors, heights = points[order], vectors[order], heights[order]
        new_points, rules = _propose(points, vectors[:, :N_RULE], rng)
        new_vectors, new_heights = profile(new_points, rules, heights)
        won = new_heights > heights
        points[won], vectors[won], heights[won] = new_points[won], new_vectors[won], new_heights[won]
    best = heights.argmax()
    return float(heights[best]), vectors[best]


def _scan(profile: _Profile, effort: _Effort, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """A Latin hypercube. Its first points set the bar that spares the others most of their Newton steps."""
    n, n_dimensions = effort.scan, len(profile.columns)
    strata = rng.permuted(np.tile(np.arange(n), (n_dimensions, 1)), axis=1).T
    points = (strata + rng.random(strata.shape)) / n
    rules = np.column_stack([10 ** rng.uniform(0, 2, n), rng.uniform(0.02, 0.3, n), np.zeros(n)])
    few = min(n, max(16, n // 10))
    vectors, heights = profile(points[:few], rules[:few], np.full(few, -np.inf))
    warm = rng.random(n) < 0.7
    rules[warm] = vectors[rng.choice(np.argsort(-heights)[: max(1, few // 3)], warm.sum()), :N_RULE]
    bar = np.sort(heights)[-max(1, few * effort.members[0] // n)]
    more_vectors, more_heights = profile(points[few:], rules[few:], np.full(n - few, bar))
    return points, np.vstack([vectors, more_vectors]), np.concatenate([heights, more_heights])


def _propose(points: Floats, rules: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A rival for each member; members come best first."""
    n = len(points)
    dice = rng.random((8, n))
    elite, one, other = (dice[0] * max(2, n // 4)).astype(int), (dice[1] * n).astype(int), (dice[2] * n).astype(int)
    pull = 0.4 + 0.6 * dice[3, :, None]
    moves = pull * (points[elite] - points + points[one] - points[other])
    # Steps of every size find both the narrow cells of a jumpy likelihood and its far-off basins.
    wanders = dice[4] < 0.4
    moves[wanders] = (rng.standard_normal(points.shape) * 10 ** (-3.3 + 2.8 * dice[5, :, None]))[wanders]
    # A soft rule with few lapses and a sharp one with many can each be a local maximum.
    rules, leaps = rules.copy(), dice[6] < 0.15
    rules[leaps, 0] *= 10 ** (3 * dice[7, leaps] - 1)
    rules[leaps, 1] = 0.05 + 0.75 * rules[leaps, 1]
    return np.minimum(np.maximum(points + moves, 0), 1), rules

"""A run of differential evolution (Storn and Price 1997), for likelihoods that jump.

Each generation, every member of a shrinking population is compared with a mutant of itself, and the better stays.
The jumps lie in the costly coordinates alone (see `Landscape`). So a mutant first climbs a few steps along the cheap
ones, and a good learner is not lost for want of a fitting response.
"""

from functools import cache

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.response import BLOCK
from analysis.fitting.search.climbers import Climbers
from analysis.fitting.search.landscape import Landscape, Peaks
from neig_common.arrays import Bools, Floats

_GENERATIONS_PER_COORDINATE = 32  # counting the costly coordinates only
_MEMBER_STEPS = 7  # that each member climbs at the start
_MUTANT_STEPS = 3  # fewer, since a mutant inherits its member's inverse Hessian
_GAIN_PER_LEAD = 9  # a run may yet gain this many times the lead of its best member over its median one
_MIN_IMPROVEMENT = 0.03  # nats above the best of earlier runs, which a run must be able to reach to go on

# Most mutants move by the difference between two random members plus a pull toward the best, times a random weight.
_MIN_WEIGHT = 0.4
_MAX_WEIGHT = 1.1
_PULL_TO_BEST = 0.7
# The rest take a random step, whose size is log-uniform. That finds the narrow cells between jumps.
_RANDOM_STEP_SHARE = 0.35
_MIN_LOG10_STEP = -3.2
_MAX_LOG10_STEP = -1.4
# What each of a mutant's uniform numbers decides. From the last on, there is one for each coordinate.
_KIND, _SIZE, _FIRST_DONOR, _SECOND_DONOR, _FIRST_COORDINATE = range(5)


def evolve(
    landscape: Landscape,
    starts: Floats,
    best_so_far: float,
    tolerance: float,
    length: float,
    rng: np.random.Generator,
) -> Peaks:
    """Evolve a population, and return its best member as a single peak.

    Parameters
    ----------
    landscape
        The log-likelihood to maximise.
    starts
        Shape (member, coordinate). The population shrinks geometrically from these to one block of vector lanes.
    best_so_far
        The greatest height of earlier runs. The run ends once it is unlikely to pass that.
    tolerance
        The run also ends once it is unlikely to gain this many nats.
    length
        Multiplies the number of generations.
    rng
        The source of random numbers.
    """
    cheap_axes = np.flatnonzero(landscape.is_cheap)
    members = Climbers.at(starts, cheap_axes)
    _take_steps(landscape, members, _MEMBER_STEPS)
    points = members.points
    heights = members.heights
    inverse_hessians = members.inverse_hessians

    n_generations = round(length * _GENERATIONS_PER_COORDINATE * landscape.n_costly)
    n_blocks = np.geomspace(len(starts) / BLOCK, 1, n_generations).round().astype(int)
    for n_members in (BLOCK * n_blocks).tolist():
        survivors = np.argsort(-heights, kind="stable")[:n_members]
        points = points[survivors]
        heights = heights[survivors]
        inverse_hessians = inverse_hessians[survivors]

        possible_gain = _GAIN_PER_LEAD * (heights[0] - heights[n_members // 2])
        needed_gain = best_so_far + _MIN_IMPROVEMENT - heights[0]
        if possible_gain < max(tolerance, needed_gain):
            break

        mutant_points = np.empty_like(points)
        uniforms = rng.random((n_members, _FIRST_COORDINATE + points.shape[1]))
        _kernel()(points, landscape.is_cheap, uniforms, mutant_points)
        mutants = Climbers.at(mutant_points, cheap_axes, inverse_hessians)
        _take_steps(landscape, mutants, _MUTANT_STEPS)
        is_better = mutants.heights >= heights
        points[is_better] = mutants.points[is_better]
        heights[is_better] = mutants.heights[is_better]
    best = [heights.argmax()]
    return Peaks(points[best], heights[best])


def _take_steps(landscape: Landscape, climbers: Climbers, n_steps: int) -> None:
    everyone = np.arange(len(climbers.points))
    for _ in range(n_steps):
        climbers.step(landscape, everyone)


@cache
def _kernel() -> Function:
    return compile_kernel(_write_mutants, {})


@never_allocates
def _write_mutants(members: Floats, is_cheap: Bools, uniforms: Floats, mutants: Floats) -> None:
    """Write a mutant of each member. Both arrays have shape (member, coordinate), and the members come best first."""
    n_members = len(members)
    for i in range(n_members):
        uniform = uniforms[i]
        member = members[i]
        first_donor = members[int(uniform[_FIRST_DONOR] * n_members)]
        second_donor = members[int(uniform[_SECOND_DONOR] * n_members)]
        step_size = exp(np.log(10) * (_MIN_LOG10_STEP + (_MAX_LOG10_STEP - _MIN_LOG10_STEP) * uniform[_SIZE]))
        weight = _MIN_WEIGHT + (_MAX_WEIGHT - _MIN_WEIGHT) * uniform[_SIZE]
        for j in range(len(member)):
            if uniform[_KIND] >= _RANDOM_STEP_SHARE:
                pull = _PULL_TO_BEST * (members[0, j] - member[j])
                move = weight * (pull + first_donor[j] - second_donor[j])
            else:
                move = 0.0 if is_cheap[j] else 2 * step_size * (2 * uniform[_FIRST_COORDINATE + j] - 1)
            mutants[i, j] = min(max(member[j] + move, 0.0), 1.0)

"""A run of differential evolution (Storn and Price 1997), for likelihoods that jump.

Each generation, every member of a shrinking population meets a rival, and the better stays. A rival is tried with
several settings of the cheap coordinates, so that a good learner is not lost for want of a fitting response.
"""

from functools import cache

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.response import BLOCK
from analysis.fitting.search.landscape import LOWEST, Landscape, Peaks
from neig_common.arrays import Bools, Floats, Ints

_GENERATIONS = 42  # for each costly coordinate; half as many for the first
_VARIANTS = 12  # of each rival
_HOPE = 4  # a run may yet gain this many times the lead of its best member over its median one
_WORTHWHILE = 0.03  # nats above the best so far

# Most rivals follow the difference between two members, and a pull toward the best, for a random stride.
_STRIDE = (0.4, 1.1)
_PULL = 0.7
# A share of them wander instead, by a step of any size, which finds the narrow cells between jumps.
_WANDER = 0.35
_WANDER_DECADES = (-3.2, -1.4)
# And a share of the variants draw their cheap coordinates anew, since another kind of response may suit.
_FRESH = 0.15
_KIND, _SIZE, _ONE, _OTHER, _FIRST_COORDINATE = range(5)  # what each of a rival's random numbers decides


def evolve(
    landscape: Landscape, starts: Floats, mark: float, tolerance: float, rng: np.random.Generator
) -> Peaks:
    """One peak, from a population that begins at `starts`, of shape (member, coordinate).

    The run ends once it cannot hope to gain `tolerance` nats, or to pass `mark`, the best height so far.
    """
    write_rivals, keep_better = _kernels()
    members = starts.copy()
    heights = np.full(len(members), LOWEST)
    ranking = np.arange(len(members))
    n_variants = _VARIANTS if landscape.is_cheap.any() else 1
    n_blocks = np.geomspace(len(members) / BLOCK, 1, round(_GENERATIONS * (landscape.n_costly - 0.5)))
    for size in (BLOCK * n_blocks.round().astype(int)).tolist():
        ranking = ranking[:size]
        rivals = np.empty((n_variants, size, members.shape[1]))
        uniforms = rng.random((n_variants, size, _FIRST_COORDINATE + members.shape[1]))
        write_rivals(members, ranking, landscape.is_cheap, uniforms, rivals)
        keep_better(members, heights, ranking, rivals, landscape.heights(rivals))
        best = heights[ranking[0]]
        hope = _HOPE * (best - heights[ranking[size // 2]])
        if hope < max(tolerance, mark + _WORTHWHILE - best):
            break
    return Peaks(members[ranking[:1]], heights[ranking[:1]])


@cache
def _kernels() -> tuple[Function, Function]:
    return compile_kernel(_write_rivals, {}), compile_kernel(_keep_better, {})


@never_allocates
def _write_rivals(members: Floats, ranking: Ints, is_cheap: Bools, uniforms: Floats, rivals: Floats) -> None:
    """Rival i is that of the member ranked i. Its later variants differ from the first in cheap coordinates only."""
    n = len(ranking)
    best = members[ranking[0]]
    low, high = _WANDER_DECADES
    for variant in range(len(rivals)):
        for i in range(n):
            u = uniforms[variant, i]
            own = members[ranking[i]]
            one = members[ranking[int(u[_ONE] * n)]]
            other = members[ranking[int(u[_OTHER] * n)]]
            reach = exp(np.log(10) * (low + (high - low) * u[_SIZE]))
            stride = _STRIDE[0] + (_STRIDE[1] - _STRIDE[0]) * u[_SIZE]
            for j in range(len(own)):
                if variant and not is_cheap[j]:
                    x = rivals[0, i, j]
                elif u[_KIND] < _WANDER:
                    is_held = is_cheap[j] and variant == 0 and len(rivals) > 1
                    x = own[j] if is_held else own[j] + 2 * reach * (2 * u[_FIRST_COORDINATE + j] - 1)
                elif variant and u[_KIND] < _WANDER + _FRESH:
                    x = u[_FIRST_COORDINATE + j]
                else:
                    x = own[j] + stride * (_PULL * (best[j] - own[j]) + one[j] - other[j])
                rivals[variant, i, j] = min(max(x, 0.0), 1.0)


@never_allocates
def _keep_better(members: Floats, heights: Floats, ranking: Ints, rivals: Floats, found: Floats) -> None:
    """Replace each member that a variant of its rival matches, and sort `ranking` anew, best first."""
    for i in range(len(ranking)):
        member = ranking[i]
        for variant in range(len(rivals)):
            if found[variant, i] >= heights[member]:
                heights[member] = found[variant, i]
                for j in range(members.shape[1]):
                    members[member, j] = rivals[variant, i, j]
        place = i
        while place and heights[ranking[place - 1]] < heights[member]:
            ranking[place] = ranking[place - 1]
            place -= 1
        ranking[place] = member

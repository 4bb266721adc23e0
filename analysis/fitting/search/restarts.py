"""Make rounds of runs until the maximum is unlikely to rise.

A round is a run of differential evolution where the likelihood jumps, and a race of ascents where it is smooth.

The restart rule: the first round starts anywhere, and each later one in a random corner or, every other time where
the likelihood jumps, around a contender. Contenders are the distinct maxima found so far that come near the best,
and each makes it likelier that a higher one is still unseen. So the search makes a set number of rounds for each
contender, up to five: more if the learner has many parameters or the session is short.
"""

from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from analysis.engine.likelihood import MIN_LOG_LIKELIHOOD, Likelihood
from analysis.engine.response import BLOCK
from analysis.fitting.search.ascent import climb
from analysis.fitting.search.evolution import evolve
from analysis.fitting.search.landscape import Landscape, Peaks
from analysis.fitting.search.starts import draw_starts
from neig_common.arrays import Floats

_CONTENDER_GAP = 1.3  # nats below the best, within which a maximum is a contender
_CONTENDER_BIN = 0.1  # nats. Maxima whose gaps fall in the same bin of this width count as one.
_MAX_CONTENDERS = 5
_TOLERANCE = 0.002  # nats by which a run may end short of its own peak
_ROUGH_TOLERANCE = 0.3  # the same, in a search that is not thorough
# A session with fewer scored trials than this has more maxima and costs less, so it gets more effort in proportion.
_LONG_SESSION = 480
_MAX_SHORTNESS = 3.0  # the most that this proportion, the *shortness*, can be
_CONFINED_SHARE = 0.55  # the probability that a corner confines a coordinate to one end
_BOX_SIDES = (0.06, 0.18)  # the least and the greatest side of the box around a contender
_NEAR_BOUND = 1e-3  # the share of its range within which an estimate is tried on the bound
_ROUNDING = 1e-9  # nats that moving onto a bound may lose

# The effort of a round, tuned on 60 people of Lee et al. (2023). Starts come in blocks of vector lanes.
# Where the likelihood jumps:
_JUMPY_BLOCKS_PER_COORDINATE = 1.4  # counting the costly coordinates only
_JUMPY_MAX_BLOCKS = 4
_JUMPY_MIN_ROUNDS = 2.0  # for each contender
_JUMPY_BASE_ROUNDS = 0.6
_JUMPY_ROUNDS_PER_SQUARE = 0.4  # of the number of costly coordinates
_JUMPY_MAX_COORDINATES = 3  # beyond which the rounds grow no further
_JUMPY_CORNER_SIDE = 0.7
_JUMPY_CONCENTRATION = 2.5
# Where it is smooth:
# The blocks for 0, 1, … costly coordinates. With more of those, the last is scaled by the shortness.
_SMOOTH_BLOCKS = (1, 2, 4, 4, 4)
_SMOOTH_CORNER_SIDE = 0.37
_SMOOTH_BASE_CONCENTRATION = 0.7
_SMOOTH_CONCENTRATION_PER_SHORTNESS = 0.6


@dataclass(frozen=True)
class Maximum:
    """The best parameters that a search found.

    Attributes
    ----------
    vector
        Shape (parameter,): all the parameters, fixed ones too, in their own units.
    log_likelihood
        In nats, at `vector`. It includes the log prior if an `Objective` with priors was searched.
    run_gap
        The nats by which the second-best independent run fell short; 0 if there was only one.
    """

    vector: Floats
    log_likelihood: float
    run_gap: float


def search(
    likelihood: Likelihood, rng: np.random.Generator, thorough: bool = True, length: float = 1.0
) -> Maximum:
    """Find the parameters that maximise one participant's likelihood.

    Parameters
    ----------
    likelihood
        If it holds several participants, the first is fitted.
    rng
        The source of random numbers.
    thorough
        If false, one short round is made. That serves where a nat is no matter, as in an average over many.
    length
        Where the likelihood jumps, it multiplies a round's generations. At a quarter, a short round ends about half
        a nat too low.
    """
    space = likelihood.learner.space
    if not len(space.free):
        return Maximum(space.defaults, likelihood(space.defaults), run_gap=0.0)
    landscape = Landscape(likelihood)
    has_jumps = likelihood.learner.has_jumps and landscape.n_costly > 0
    n_scored = max(likelihood.n_scored[0], 1)
    shortness = float(np.clip(_LONG_SESSION / n_scored, 1, _MAX_SHORTNESS if thorough else 1))
    choose_effort = _effort_with_jumps if has_jumps else _effort_if_smooth
    effort = choose_effort(landscape.n_costly, shortness)
    tolerance = _TOLERANCE if thorough else _ROUGH_TOLERANCE

    n_coordinates = len(landscape.is_cheap)
    peaks = Peaks(np.empty((0, n_coordinates)), np.empty(0))
    low = np.zeros(n_coordinates)
    high = np.ones(n_coordinates)
    for n_rounds in count(1):
        starts = draw_starts(landscape, low, high, effort.n_starts, effort.concentration, rng)
        if has_jumps:
            best_so_far = peaks.heights.max(initial=MIN_LOG_LIKELIHOOD)
            new_peaks = evolve(landscape, starts, best_so_far, tolerance, length, rng)
        else:
            new_peaks = climb(landscape, starts, tolerance)
        peaks = _merge_best_first(peaks, new_peaks)
        contenders = _contenders(peaks)
        rounds_needed = effort.rounds_per_contender * min(len(contenders), _MAX_CONTENDERS)
        if not thorough or n_rounds >= rounds_needed:
            break
        if has_jumps and n_rounds % 2 == 0:
            low, high = _box_around(rng.choice(contenders), rng)
        else:
            low, high = _random_corner(n_coordinates, effort.corner_side, rng)

    best_point = peaks.points[0]
    vector = landscape.vectors(best_point.reshape(1, 1, -1)).ravel()
    vector = _snap_to_bounds(likelihood, vector)
    return Maximum(vector, likelihood(vector), run_gap=float(np.ptp(peaks.heights[:2])))


class _Effort(NamedTuple):
    """How hard to search. It grows with the costly coordinates, since maxima multiply with each."""

    n_starts: int  # in a round
    rounds_per_contender: float
    corner_side: float  # the length to which a corner confines a coordinate
    concentration: float  # of the starts, as `draw_starts` takes it


def _effort_with_jumps(n_costly: int, shortness: float) -> _Effort:
    n_blocks = min(round(_JUMPY_BLOCKS_PER_COORDINATE * n_costly), _JUMPY_MAX_BLOCKS)
    rounds = _JUMPY_BASE_ROUNDS + _JUMPY_ROUNDS_PER_SQUARE * min(n_costly, _JUMPY_MAX_COORDINATES) ** 2
    return _Effort(
        n_starts=BLOCK * n_blocks,
        rounds_per_contender=max(_JUMPY_MIN_ROUNDS, shortness * rounds),
        corner_side=_JUMPY_CORNER_SIDE,
        concentration=_JUMPY_CONCENTRATION,
    )


def _effort_if_smooth(n_costly: int, shortness: float) -> _Effort:
    is_listed = n_costly < len(_SMOOTH_BLOCKS)
    n_blocks = _SMOOTH_BLOCKS[n_costly] if is_listed else round(_SMOOTH_BLOCKS[-1] * shortness)
    return _Effort(
        n_starts=BLOCK * n_blocks,
        rounds_per_contender=shortness,
        corner_side=_SMOOTH_CORNER_SIDE,
        # A rate near 0 tells only over many trials, so a long session has more of its maxima near the bounds.
        concentration=_SMOOTH_BASE_CONCENTRATION + _SMOOTH_CONCENTRATION_PER_SHORTNESS * shortness,
    )


def _random_corner(n_coordinates: int, side: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of a box that confines some coordinates to a length `side` at one end.

    Starting in it keeps a run away from the broadest maximum, which attracts most runs.
    """
    is_confined = rng.random(n_coordinates) < _CONFINED_SHARE
    is_high = rng.random(n_coordinates) < 0.5
    low = np.where(is_confined & is_high, 1 - side, 0.0)
    high = np.where(is_confined & ~is_high, side, 1.0)
    return low, high


def _box_around(contender: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return the lower and upper ends of a small box of random size around a point, cut to the unit cube."""
    side = np.exp(rng.uniform(*np.log(_BOX_SIDES)))
    return np.maximum(contender - side / 2, 0), np.minimum(contender + side / 2, 1)


def _contenders(peaks: Peaks) -> Floats:
    """Return the distinct peaks near the best, with shape (contender, coordinate). `peaks` must come best first."""
    gaps = peaks.heights[0] - peaks.heights
    is_first_in_bin = np.diff(gaps // _CONTENDER_BIN, prepend=-1) > 0
    contenders: Floats = peaks.points[is_first_in_bin & (gaps < _CONTENDER_GAP)]
    return contenders


def _merge_best_first(earlier: Peaks, later: Peaks) -> Peaks:
    points = np.concatenate([earlier.points, later.points])
    heights = np.concatenate([earlier.heights, later.heights])
    order = np.argsort(-heights, kind="stable")
    return Peaks(points[order], heights[order])


def _snap_to_bounds(likelihood: Likelihood, vector: Floats) -> Floats:
    """Put each estimate that is near a bound onto it, where that loses nothing. A run only approaches a bound."""
    space = likelihood.learner.space
    for position, share in zip(space.free, space.to_unit(vector), strict=True):
        if min(share, 1 - share) < _NEAR_BOUND:
            snapped = vector.copy()
            snapped[position] = space.low[position] if share < 0.5 else space.high[position]
            before, after = likelihood.many(np.array([vector, snapped]))
            if after >= before - _ROUNDING:
                vector = snapped
    return vector

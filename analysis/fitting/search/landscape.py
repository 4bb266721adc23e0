"""The likelihood as the search sees it: a height at each point of a unit cube, with a coordinate a free parameter."""

from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.likelihood import Likelihood
from analysis.engine.space import value_at
from neig_common.arrays import Bools, Floats, Ints

# A coordinate maps to a share of its parameter's range by the logistic of an odd polynomial. The two low terms let
# the coordinate's middle cover the range about evenly. The last brings its ends within 10⁻¹⁴ of the bounds on a log
# scale, since narrow maxima lie there: a volatility of 10⁻⁸ is another learner than one of 10⁻³.
_LINEAR_TERM = 3.5
_CUBIC_TERM = 5
_EDGE_TERM = 24
_EDGE_POWER = 23


class Peaks(NamedTuple):
    """Where some independent runs ended: `points` of shape (run, coordinate), and `heights` of shape (run,)."""

    points: Floats
    heights: Floats


class Landscape:
    """One participant's log-likelihood, or *height*, as a function on the unit cube.

    Attributes
    ----------
    is_cheap
        Shape (coordinate,). Moving along a *cheap* coordinate, such as the softmax's `beta`, needs no new pass of the
        learner through the trials. The others are *costly*.
    n_costly
        The number of costly coordinates.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        self._space = likelihood.learner.space
        self.is_cheap: Bools = ~likelihood.learner.is_read_by_pass[self._space.free]
        self.n_costly = int(np.count_nonzero(~self.is_cheap))

    def heights(self, points: Floats) -> Floats:
        """Return the log-likelihoods of `points`, of shape (variant, row, coordinate), with shape (variant, row).

        A row's variants cost little if they differ in cheap coordinates only. No height is NaN or infinitely low.
        """
        return self._likelihood.floored(self.vectors(points))

    def vectors(self, points: Floats) -> Floats:
        """Turn `points`, of shape (variant, row, coordinate), into vectors of shape (variant, row, parameter)."""
        space = self._space
        vectors = np.empty((*points.shape[:2], len(space.defaults)))
        _kernel()(points, space.defaults, space.free, space.scales, vectors)
        return vectors


@cache
def _kernel() -> Function:
    return compile_kernel(_write_vectors, {})


@never_allocates
def _write_vectors(points: Floats, defaults: Floats, free: Ints, scales: Floats, out: Floats) -> None:
    """Write each point's parameter vector. A later variant copies the first, and converts only what differs."""
    for variant in range(points.shape[0]):
        for row in range(points.shape[1]):
            for i in range(len(defaults)):
                out[variant, row, i] = out[0, row, i] if variant else defaults[i]
            for j in range(len(free)):
                if variant == 0 or points[variant, row, j] != points[0, row, j]:
                    share = _share_of_range(points[variant, row, j])
                    # An unsigned index spares numba's test for a negative one.
                    out[variant, row, np.uint64(free[j])] = value_at(share, scales[j])


def _share_of_range(coordinate: float) -> float:
    """Return how far through its parameter's range a coordinate lies. Both run from 0 to 1."""
    centred = 2 * coordinate - 1
    logit = _LINEAR_TERM * centred + _CUBIC_TERM * centred**3 + _EDGE_TERM * centred**_EDGE_POWER
    return 1 / (1 + exp(-logit))

"""The likelihood as the search sees it: a height at each point of a unit cube, with a coordinate a free parameter."""

from functools import cache
from typing import NamedTuple

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.engine.lanes import exp
from analysis.engine.likelihood import Likelihood
from analysis.engine.space import value_at
from neig_common.arrays import Bools, Floats, Ints

# A coordinate's middle covers the parameter's range about evenly. Its ends come within 10⁻¹⁴ of the bounds on a log
# scale, since narrow maxima lie there: a volatility of 10⁻⁸ is another learner than one of 10⁻³.


class Peaks(NamedTuple):
    """Where some independent runs ended."""

    points: Floats  # (run, coordinate)
    heights: Floats


class Landscape:
    def __init__(self, likelihood: Likelihood) -> None:
        self._likelihood = likelihood
        space = likelihood.learner.space
        self._scales = (space.defaults, space.free, space.scales)
        # Moving along a cheap coordinate needs no new pass of the learner.
        self.is_cheap: Bools = ~likelihood.learner.is_read_by_pass[space.free]
        self.n_costly = int(np.count_nonzero(~self.is_cheap))

    def heights(self, points: Floats) -> Floats:
        """The log-likelihoods of `points`, of shape (variant, row, coordinate), with shape (variant, row)."""
        return self._likelihood.floored(self.vectors(points))

    def vectors(self, points: Floats) -> Floats:
        """Whole parameter vectors, with shape (variant, row, parameter)."""
        vectors = np.empty((*points.shape[:2], len(self._scales[0])))
        _kernel()(points, *self._scales, vectors)
        return vectors


@cache
def _kernel() -> Function:
    return compile_kernel(_write_vectors, {})


@never_allocates
def _write_vectors(points: Floats, defaults: Floats, free: Ints, scales: Floats, out: Floats) -> None:
    for variant in range(points.shape[0]):
        for row in range(points.shape[1]):
            for i in range(len(defaults)):
                out[variant, row, i] = out[0, row, i] if variant else defaults[i]
            for j in range(len(free)):
                if variant == 0 or points[variant, row, j] != points[0, row, j]:
                    share = _share_of_range(points[variant, row, j])
                    out[variant, row, np.uint64(free[j])] = value_at(share, scales[j])


def _share_of_range(coordinate: float) -> float:
    t = 2 * coordinate - 1
    return 1 / (1 + exp(-(3.5 * t + 5 * t**3 + 24 * t**23)))

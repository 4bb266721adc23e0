"""Minimise a noisy cost in the unit cube, by an evolution strategy that adapts each coordinate's spread.

It is the rank-μ update of Hansen (2016), with a diagonal covariance (Ros and Hansen 2008). The centre moves to a
weighted mean of the better half of each generation, so noise averages out, and no lucky point is ever kept.

References
----------
Hansen (2016). The CMA evolution strategy: a tutorial. arXiv:1604.00772.
Ros and Hansen (2008). A simple modification in CMA-ES achieving linear time and space complexity. PPSN X.
"""

import numpy as np

from neig_common.arrays import Floats

_MAX_SD = 0.35  # also the first SD, with which the points cover the cube
_MIN_SD = 0.04  # keeps the search from collapsing onto noise
_LEARNING_RATE = 0.6  # of the variances
_OVERHANG = 0.2  # how far the centre may lie outside the cube, so that most points can lie right on a face


class EvolutionStrategy:
    """An evolution strategy in a unit cube of `n_coordinates` dimensions, which starts at the middle.

    For each generation, call `draw`, find each point's cost, and pass the costs to `update`.
    """

    def __init__(self, n_coordinates: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._centre = np.full(n_coordinates, 0.5)
        self._sds = np.full(n_coordinates, _MAX_SD)
        self._steps = np.empty((0, n_coordinates))

    @property
    def centre(self) -> Floats:
        """The best estimate of the minimum so far, with shape (coordinate,)."""
        return self._centre.clip(0, 1)

    def draw(self, count: int) -> Floats:
        """Draw an even `count` of points in pairs that mirror each other, with shape (point, coordinate)."""
        half = self._sds * self._rng.standard_normal((count // 2, len(self._sds)))
        self._steps = np.vstack([half, -half])
        points: Floats = (self._centre + self._steps).clip(0, 1)
        return points

    def update(self, costs: Floats) -> None:
        """Move the centre and the SDs, given the costs of the last points drawn. An impossible point's is infinite."""
        best = np.argsort(costs, kind="stable")[: len(costs) // 2]
        best = best[np.isfinite(costs[best])]
        if not len(best):
            return
        weights = np.log((len(best) + 0.5) / np.arange(1, len(best) + 1))
        weights /= weights.sum()
        steps = self._steps[best]
        self._centre = (self._centre + weights @ steps).clip(-_OVERHANG, 1 + _OVERHANG)
        variances = (1 - _LEARNING_RATE) * self._sds**2 + _LEARNING_RATE * weights @ steps**2
        self._sds = np.sqrt(variances).clip(_MIN_SD, _MAX_SD)

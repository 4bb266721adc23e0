"""Minimise a noisy cost in the unit cube, by an evolution strategy that adapts each coordinate's spread.

It is the rank-μ update of Hansen (2016), with a diagonal covariance (Ros and Hansen 2008). The centre moves to a
weighted mean of the better half of each generation, so noise averages out, and no lucky point is ever kept.
"""

import numpy as np

from neig_common.arrays import Floats

_FIRST_SD = 0.35
_LEAST_SD = 0.04
_LEARNING_RATE = 0.6  # of the variances
_OVERHANG = 0.2  # how far the centre may lie outside the cube, so that most points can lie right on a face


class Strategy:
    """Call `draw`, find each point's cost, and pass those to `update`."""

    def __init__(self, n_coordinates: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._centre = np.full(n_coordinates, 0.5)
        self._sds = np.full(n_coordinates, _FIRST_SD)
        self._steps = np.empty((0, n_coordinates))

    @property
    def centre(self) -> Floats:
        """The best guess so far."""
        return self._centre.clip(0, 1)

    def draw(self, count: int) -> Floats:
        """An even `count` of points, of shape (point, coordinate), in pairs that mirror each other."""
        half = self._sds * self._rng.standard_normal((count // 2, len(self._sds)))
        self._steps = np.vstack([half, -half])
        points: Floats = (self._centre + self._steps).clip(0, 1)
        return points

    def update(self, costs: Floats) -> None:
        """`costs` are those of the last points drawn. An impossible point's is infinite."""
        best = np.argsort(costs, kind="stable")[: len(costs) // 2]
        best = best[np.isfinite(costs[best])]
        if not len(best):
            return
        weights = np.log((len(best) + 0.5) / np.arange(1, len(best) + 1))
        weights /= weights.sum()
        steps = self._steps[best]
        self._centre = (self._centre + weights @ steps).clip(-_OVERHANG, 1 + _OVERHANG)
        variances = (1 - _LEARNING_RATE) * self._sds**2 + _LEARNING_RATE * weights @ steps**2
        self._sds = np.sqrt(variances).clip(_LEAST_SD, _FIRST_SD)

"""How a chain proposes its next population, and any points near a given one."""

import math
from functools import cache

import numpy as np

from analysis.engine.compile import Function, compile_kernel, never_allocates
from analysis.fitting.population.mixture import Mixture
from neig_common.arrays import Floats

# Of freedom, in the t density about which steps are taken. With more, a chain sticks in a tail.
_DEGREES = 3.0
_ACCEPTANCE = 0.3  # that a population's step adapts toward
_LONGEST_STEP = 0.5  # since leaps cover the rest
_TRUST = 2.0  # draws for each coordinate, which the present shape weighs against new ones
_DRAWS_PER_NUMBER = 3  # that a component of the mixture needs
_MAX_COMPONENTS = 8
_MAX_DRAWS = 4_000
_LEAPS = 0.8  # the share of proposals, once there is a mixture


class PopulationProposal:
    """Either a step from the present population, or a leap to a fresh draw from a mixture fitted to earlier ones.

    Leaps follow curved ridges, and cross between modes, such as where one odd person is or is not unlike the rest.
    """

    def __init__(self, centre: Floats, sd: float) -> None:
        self.centre = centre
        self._factor = sd * np.eye(len(centre))
        self._step = 0.2
        self._mixture: Mixture | None = None
        self._has_leapt = False

    def propose(self, population: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
        """Another population, and the log of the Hastings ratio."""
        self._has_leapt = False
        if self._mixture is not None and rng.random() < _LEAPS:
            self._has_leapt = True
            pair = np.column_stack([population, self._mixture.draw(1, rng)])
            before, after = self._mixture.log_density(pair)
            return pair[:, 1].copy(), before - after
        standardised = np.linalg.solve(self._factor, population - self.centre).astype(float)
        (pair,), ((before, after),) = surround(standardised[None], np.full((1, 2), self._step), rng)
        return self.centre + self._factor @ pair[1], before - after

    def adapt(self, is_accepted: bool, rate: float) -> None:
        if not self._has_leapt:
            self._step = min(self._step * np.exp(rate * (is_accepted - _ACCEPTANCE)), _LONGEST_STEP)

    def refit(self, populations: Floats, rng: np.random.Generator) -> None:
        """To draws of shape (draw, coordinate)."""
        populations = populations[:: 1 + len(populations) // _MAX_DRAWS]
        count, size = populations.shape
        self.centre = populations.mean(axis=0)
        gaps = populations - self.centre
        variances = (_TRUST * (self._factor**2).sum(axis=1) + (gaps**2).sum(axis=0)) / (_TRUST + count)
        weight = _TRUST * size  # few draws give poor covariances, so those are drawn toward 0
        self._factor = np.linalg.cholesky((gaps.T @ gaps + weight * np.diag(variances)) / (count + weight))
        if n_components := min(count // (_DRAWS_PER_NUMBER * size**2), _MAX_COMPONENTS):
            points = np.array(populations.T, order="C")
            self._mixture = Mixture.fitted(points, np.full(count, 1 / count), n_components, rng)


def surround(current: Floats, steps: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Candidates near each row of `current`, with shape (row, candidate, coordinate). The first is that row itself.

    Each lies one Crank–Nicolson step (Cotter et al. 2013) from a common hub, so none is special, and each follows a
    standard t density, whose logarithm is returned too. `steps` has shape (row, candidate). A step of 1 or more is a
    fresh draw, which has no tie to the hub.
    """
    n, d = current.shape
    candidates = rng.standard_normal((*steps.shape, d))
    # A t is a normal with a random scale. The hub's is drawn given the present point, if that is tied to it.
    scales = np.sqrt(_DEGREES / rng.chisquare(_DEGREES, steps.shape))
    given_current = np.sqrt((_DEGREES + np.vecdot(current, current)) / rng.chisquare(_DEGREES + d, n))
    np.copyto(scales[:, 0], given_current, where=steps[:, 0] < 1)
    log_densities = np.empty(steps.shape)
    _kernel()(current, steps, scales, candidates, log_densities)
    return candidates, log_densities


@cache
def _kernel() -> Function:
    return compile_kernel(_write_candidates, {})


@never_allocates
def _write_candidates(
    current: Floats, steps: Floats, scales: Floats, candidates: Floats, log_densities: Floats
) -> None:
    """`candidates` come as standard normal draws."""
    n, n_candidates, d = candidates.shape
    for i in range(n):
        hub = candidates[i, 0]
        _take_step(current[i], min(steps[i, 0], 1.0), scales[i, 0], hub)
        for c in range(1, n_candidates):
            if steps[i, c] < 1:
                _take_step(hub, steps[i, c], scales[i, 0], candidates[i, c])
            else:
                _take_step(hub, 1.0, scales[i, c], candidates[i, c])
        for j in range(d):
            candidates[i, 0, j] = current[i, j]
        for c in range(n_candidates):
            log_densities[i, c] = -(_DEGREES + d) / 2 * math.log(_DEGREES + _squared_length(candidates[i, c]))


def _take_step(start: Floats, step: float, scale: float, noise: Floats) -> None:
    """Replace `noise` by the point that the step reaches."""
    kept = math.sqrt(1 - step * step)
    for j in range(len(start)):
        noise[j] = kept * start[j] + step * scale * noise[j]


def _squared_length(point: Floats) -> float:
    total = 0.0
    for j in range(len(point)):
        total += point[j] * point[j]
    return total

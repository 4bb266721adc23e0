"""How a chain proposes its next population."""

import numpy as np

from analysis.fitting.population.crank_nicolson import surround
from analysis.fitting.population.mixture import Mixture
from neig_common.arrays import Floats

_FIRST_STEP = 0.2  # as `surround` takes it
_MAX_STEP = 0.5  # since leaps cover longer distances
_TARGET_ACCEPTANCE = 0.3  # toward which the step adapts
_LEAP_SHARE = 0.8  # of the proposals, once there is a mixture
# In a refit, the present variances weigh as much as this many draws, and zero covariances as this many a coordinate.
_PRIOR_DRAWS = 2.0
_DRAWS_PER_ENTRY = 3  # that a component of the mixture needs, for each entry of its covariance matrix
# These two limit the time that a refit takes.
_MAX_COMPONENTS = 8
_MAX_DRAWS = 4_000


class PopulationProposal:
    """Either a step from the present population, or a leap to a fresh draw from a mixture fitted to earlier ones.

    Leaps follow curved ridges, and cross between modes, such as where one odd person is or is not an outlier.

    Parameters
    ----------
    centre
        Shape (coordinate,): a first guess at the posterior's mean. `refit` updates the attribute of this name.
    sd
        A first guess at the posterior's SD along every coordinate.
    """

    def __init__(self, centre: Floats, sd: float) -> None:
        self.centre = centre
        self._cholesky = sd * np.eye(len(centre))  # of the posterior's covariance
        self._step = _FIRST_STEP
        self._mixture: Mixture | None = None
        self._last_was_leap = False

    def propose(self, population: Floats, rng: np.random.Generator) -> tuple[Floats, float]:
        """Return another population, of shape (coordinate,), and the logarithm of the Hastings ratio."""
        if self._mixture is not None and rng.random() < _LEAP_SHARE:
            self._last_was_leap = True
            both = np.column_stack([population, self._mixture.draw(1, rng)])
            log_density_before, log_density_after = self._mixture.log_density(both)
            return both[:, 1].copy(), log_density_before - log_density_after

        self._last_was_leap = False
        standardised = np.linalg.solve(self._cholesky, population - self.centre).astype(float)
        # One row with two candidates: the present population, and the proposal.
        candidates, log_densities = surround(standardised[None], np.full((1, 2), self._step), rng)
        _, proposed = candidates[0]
        log_density_before, log_density_after = log_densities[0]
        return self.centre + self._cholesky @ proposed, log_density_before - log_density_after

    def adapt(self, is_accepted: bool, rate: float) -> None:
        """Lengthen the step if the last proposal was accepted, and shorten it if not. A leap changes nothing."""
        if not self._last_was_leap:
            self._step = min(self._step * np.exp(rate * (is_accepted - _TARGET_ACCEPTANCE)), _MAX_STEP)

    def refit(self, populations: Floats, rng: np.random.Generator) -> None:
        """Fit the steps' centre and shape to draws of shape (draw, coordinate), and a mixture if they are enough."""
        thinning = 1 + len(populations) // _MAX_DRAWS
        populations = populations[::thinning]
        n_draws, n_coordinates = populations.shape
        self.centre = populations.mean(axis=0)
        deviations = populations - self.centre

        old_variances = (self._cholesky**2).sum(axis=1)
        variances = (_PRIOR_DRAWS * old_variances + (deviations**2).sum(axis=0)) / (_PRIOR_DRAWS + n_draws)
        # Few draws give poor covariances, so those are drawn toward 0.
        shrinkage = _PRIOR_DRAWS * n_coordinates
        covariance = (deviations.T @ deviations + shrinkage * np.diag(variances)) / (n_draws + shrinkage)
        self._cholesky = np.linalg.cholesky(covariance)

        n_components = min(n_draws // (_DRAWS_PER_ENTRY * n_coordinates**2), _MAX_COMPONENTS)
        if n_components:
            points = np.array(populations.T, order="C")
            self._mixture = Mixture.fitted(points, np.full(n_draws, 1 / n_draws), n_components, rng)

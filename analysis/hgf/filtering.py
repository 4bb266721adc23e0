"""Run the filter over a series of inputs, and turn its predictions into responses."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from analysis.engine.compile import Function, compile_kernel
from analysis.engine.numerics import sigmoid
from analysis.hgf.update import capped_exp, predicted_logit, update_parent, update_tendency
from neig_common.arrays import Floats
from neig_common.errors import NeigError

Rule = Literal["classic", "enhanced"]

# The columns of a trajectory. The last two repeat for each Gaussian level.
PREDICTION, _MU1, _FIRST_MU, _FIRST_SIGMA = range(4)


@dataclass(frozen=True)
class Filter:
    """The settings of a hierarchical Gaussian filter (Mathys et al. 2011, 2014). `run` applies it to inputs.

    Its Gaussian levels begin at 2 for binary inputs, and at 1 for `continuous` ones. Each but the top takes random
    steps with the variance exp(kappa·x + omega), where x is the level above. See docs/hgf.md.

    Parameters
    ----------
    omega : float or tuple of float
        The tonic log volatility of each Gaussian level but the top, lowest first. There is one more Gaussian level
        than there are omegas.
    log_theta : float
        The log of the variance of the top level's steps.
    kappa : float or tuple of float
        How strongly each of those levels is coupled to the one above: one number for all, or one for each omega.
    perceptual_noise : float
        The inputs' variance. With binary inputs, 0 takes each as it is. Continuous inputs need more than 0.
    rule : {"classic", "enhanced"}
        How the levels above the lowest Gaussian one are updated. The classic rule fails where a precision would not
        be positive, which the enhanced one avoids.
    first_beliefs : tuple of float, optional
        The mean and variance of each Gaussian level in turn, lowest first. By default the first mean is 0, and all
        else 1.
    continuous : bool
        Whether the inputs are continuous, and not binary.
    """

    omega: float | tuple[float, ...] = -3.0
    log_theta: float = -6.0
    kappa: float | tuple[float, ...] = 1.0
    perceptual_noise: float = 0.0
    rule: Rule = "classic"
    first_beliefs: tuple[float, ...] | None = None
    continuous: bool = False

    def __post_init__(self) -> None:
        if self.rule not in ("classic", "enhanced"):
            raise NeigError(f"The rule is 'classic' or 'enhanced', not {self.rule!r}.")
        n_omegas = np.size(self.omega)
        n_beliefs = 2 * (n_omegas + 1)
        kappa_fits = np.shape(self.kappa) in ((), (n_omegas,))
        if not kappa_fits or (self.first_beliefs and len(self.first_beliefs) != n_beliefs):
            raise NeigError(
                f"With {n_omegas} omegas, give one kappa or {n_omegas}, and {n_beliefs} first_beliefs."
            )
        _, first_variances = self.start
        if not (self.perceptual_noise >= 0 and (first_variances > 0).all()):
            raise NeigError("perceptual_noise and the sigmas are variances, and cannot be negative.")
        if self.continuous and self.perceptual_noise == 0:
            raise NeigError("Continuous inputs need a perceptual_noise above 0.")

    @property
    def levels(self) -> range:
        """The numbers of the Gaussian levels, lowest first, such as 2 and 3 for the usual binary filter."""
        lowest = 1 if self.continuous else 2
        return range(lowest, lowest + np.size(self.omega) + 1)

    @property
    def couplings(self) -> Floats:
        """The kappas and the omegas, as two rows with a column for each Gaussian level below the top."""
        return np.array(np.broadcast_arrays(self.kappa, np.atleast_1d(self.omega)), dtype=float)

    @property
    def start(self) -> Floats:
        """The first means and the first variances, as two rows with a column for each Gaussian level."""
        beliefs = self.first_beliefs or (0, *[1] * (2 * len(self.levels) - 1))
        return np.array(np.reshape(beliefs, (-1, 2)).T, dtype=float, order="C")

    def run(self, inputs: ArrayLike) -> pd.DataFrame:
        """Filter a series of inputs. A missing input leaves the beliefs as they are.

        Parameters
        ----------
        inputs : array_like
            Shape (trial,): finite numbers, or NaN for a missing input. Without `perceptual_noise` they must lie from 0
            to 1.

        Returns
        -------
        DataFrame
            A row per trial, with the `input`, the `prediction` before it, and the beliefs after it: `mu1`, and a
            mean and a variance for each Gaussian level, as `mu2` and `sigma2`.

        Raises
        ------
        NeigError
            If the inputs are not as above, or if the classic rule fails on them.
        """
        series = self.checked(inputs)
        trajectory = self.trajectory(series)
        if len(trajectory) < len(series):
            raise NeigError(
                f"The classic rule fails at trial {len(trajectory) + 1}: a level's precision is not positive. "
                "Try a lower omega, log_theta or kappa, or rule='enhanced'."
            )
        # With continuous inputs "mu1" comes twice, and the Gaussian level's replaces the unused first one.
        columns = ["prediction", "mu1"]
        for level in self.levels:
            columns += [f"mu{level}", f"sigma{level}"]
        return pd.DataFrame({"input": series} | dict(zip(columns, trajectory.T, strict=True)))

    def checked(self, inputs: ArrayLike) -> Floats:
        """Return the inputs as an array of floats, or raise a `NeigError` if this filter cannot take them.

        Parameters
        ----------
        inputs : array_like
            Shape (trial,): finite numbers, or NaN for a missing input. Without `perceptual_noise` they must lie from 0
            to 1.
        """
        series = np.array(inputs, dtype=float)
        if series.ndim != 1 or np.isinf(series).any():
            raise NeigError("The inputs must be one series of finite numbers, with NaN for a missing one.")
        if self.perceptual_noise == 0 and ((series < 0) | (series > 1)).any():
            raise NeigError("Without perceptual_noise, inputs must lie from 0 to 1.")
        return series

    def trajectory(self, series: Floats) -> Floats:
        """Filter inputs that are already checked, without the cost of a table.

        Parameters
        ----------
        series : ndarray
            Shape (trial,): the inputs, as `checked` returns them.

        Returns
        -------
        ndarray
            A row per trial: the prediction, a binary filter's mu1 (or else NaN), and the mean and variance of each
            Gaussian level. If the classic rule fails, the rows end before that trial.
        """
        out = np.empty((len(series), _FIRST_MU + 2 * len(self.levels)))
        theta = capped_exp(self.log_theta)
        noise = float(self.perceptual_noise)
        enhanced = self.rule == "enhanced"
        n_filtered = _kernel()(
            series, self.start, self.couplings, theta, noise, enhanced, bool(self.continuous), out
        )
        return out[:n_filtered]


def response_probability(prediction: ArrayLike, zeta: float) -> Floats:
    """Return the probability of responding 1 to a binary filter's prediction: sigmoid(zeta·logit(prediction)).

    Parameters
    ----------
    prediction : array_like
        Predicted probabilities that the input is 1, such as the column `prediction` of `Filter.run`.
    zeta : float
        The inverse decision noise. At 1 responses match the prediction, and higher values make them more
        deterministic.

    Returns
    -------
    ndarray
        Probabilities, in the shape of `prediction`.
    """
    probability: Floats = expit(zeta * logit(np.asarray(prediction, dtype=float)))
    return probability


def respond(prediction: ArrayLike, zeta: float, seed: int = 0) -> Floats:
    """Draw a response to each of a binary filter's predictions, with the `response_probability`.

    Parameters
    ----------
    prediction : array_like
        Shape (trial,): predicted probabilities that the input is 1, such as the column `prediction` of `Filter.run`.
    zeta : float
        The inverse decision noise. At 1 responses match the prediction, and higher values make them more
        deterministic.
    seed : int
        Seeds the draws.

    Returns
    -------
    ndarray
        Shape (trial,): 0.0 or 1.0.
    """
    probability = response_probability(prediction, zeta)
    return (np.random.default_rng(seed).random(len(probability)) < probability).astype(float)


@cache
def _kernel() -> Function:
    return compile_kernel(_filter, {})


def _filter(
    series: Floats,
    beliefs: Floats,
    couplings: Floats,
    theta: float,
    noise: float,
    enhanced: bool,
    continuous: bool,
    out: Floats,
) -> int:
    """Write the trajectory into `out`, and return the number of trials before the classic rule failed, or of all.

    `beliefs` begins as `Filter.start`, and is changed in place. Index 0 is the lowest Gaussian level.
    """
    mu = beliefs[0]
    sigma = beliefs[1]
    kappa = couplings[0]
    omega = couplings[1]
    steps = np.full(len(mu), theta)  # the variance of each level's step; the top's stays theta
    for t in range(len(series)):
        out[t, PREDICTION] = mu[0] if continuous else sigmoid(predicted_logit(mu[0]))
        out[t, _MU1] = np.nan
        if not math.isnan(series[t]):
            for i in range(len(mu) - 1):
                steps[i] = capped_exp(kappa[i] * mu[i + 1] + omega[i])

            # The input updates the lowest level.
            old_mu = mu[0]
            old_sigma = sigma[0]
            predicted = sigma[0] + steps[0]
            if continuous:
                gain = predicted / (predicted + noise)
                new_mu = old_mu + gain * (series[t] - old_mu)
                new_sigma = gain * noise
                mu[0] = new_mu
                sigma[0] = new_sigma
            else:
                out[t, _MU1], mu[0], sigma[0] = update_tendency(old_mu, predicted, series[t], noise)

            # The change in each level then updates the one above it.
            for i in range(1, len(mu)):
                spread = sigma[i - 1] + (mu[i - 1] - old_mu) ** 2
                child_sigma = old_sigma
                old_mu = mu[i]
                old_sigma = sigma[i]
                mu[i], sigma[i], _ = update_parent(
                    old_mu,
                    old_sigma + steps[i],
                    child_sigma,
                    steps[i - 1],
                    spread,
                    kappa[i - 1],
                    omega[i - 1],
                    enhanced,
                )
        for i in range(len(mu)):
            if math.isnan(sigma[i]):
                return t
            out[t, _FIRST_MU + 2 * i] = mu[i]
            out[t, _FIRST_SIGMA + 2 * i] = sigma[i]
    return len(series)

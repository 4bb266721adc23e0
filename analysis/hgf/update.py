"""The filter's updates, a level at a time (Mathys et al. 2011, 2014), in the notation of docs/hgf.md.

Every sigma, and the perceptual noise, is a variance. The functions take floats and lanes alike.
"""

import math

from analysis.engine.lanes import exp, where
from analysis.engine.numerics import sigmoid

_MAX_LOGIT = math.log(0.999 / 0.001)
MAX_EXPONENT = 20.0  # of a step's variance, so that a search does not overflow
_MIN_NOISE = 1e-300  # `where` computes both of its sides, so a noise of 0 must not divide


def predicted_logit(mu2: float) -> float:
    """Return the logit of a binary filter's prediction: mu2, clipped to a prediction from 0.001 to 0.999."""
    return min(max(mu2, -_MAX_LOGIT), _MAX_LOGIT)


def update_tendency(mu2: float, predicted: float, u: float, noise: float) -> tuple[float, float, float]:
    """Update levels 1 and 2 of a binary filter with one input.

    Parameters
    ----------
    mu2, predicted
        Level 2's mean, and its predicted variance: sigma2 plus the variance of its step.
    u, noise
        The input and its variance. With a noise of 0, mu1 is the input itself.

    Returns
    -------
    mu1, and the new mu2 and sigma2.
    """
    logit = predicted_logit(mu2)
    prediction = sigmoid(logit)
    mu1 = where(noise > 0, sigmoid(logit + (u - 0.5) / max(noise, _MIN_NOISE)), u)
    sigma2 = predicted / (1 + predicted * prediction * (1 - prediction))
    return mu1, mu2 + sigma2 * (mu1 - prediction), sigma2


def update_parent(
    mu: float,
    predicted: float,
    child_sigma: float,
    step: float,
    spread: float,
    kappa: float,
    omega: float,
    enhanced: bool,
) -> tuple[float, float, float]:
    """Update a level that sets the volatility of the level below it, its child.

    Parameters
    ----------
    mu, predicted
        The level's mean, and its predicted variance: its sigma plus the variance of its own step.
    child_sigma
        The child's variance before the trial.
    step
        The variance of the child's step, exp(kappa·mu + omega).
    spread
        The child's variance after the trial, plus the squared change in its mean.
    kappa, omega
        The coupling to the child, and the child's tonic log volatility.
    enhanced
        Whether to use the enhanced rule, which cannot fail, in place of the classic one.

    Returns
    -------
    The new mean, the new variance, and the child's `step` at the new mean. Where the classic rule gives a precision
    that is not positive, the mean and the variance are NaN.
    """
    inverse = 1 / (child_sigma + step)
    w = step * inverse  # the step's share of the child's predicted variance
    delta = spread * inverse - 1  # the volatility prediction error
    if enhanced:
        mu += 0.5 * kappa * predicted * w * delta
        step = capped_exp(kappa * mu + omega)
        inverse = 1 / (child_sigma + step)
        gain = max(0.0, _precision_gain(kappa, step * inverse, spread * inverse - 1))
        return mu, predicted / (1 + predicted * gain), step
    precision = 1 / predicted + _precision_gain(kappa, w, delta)
    sigma = 1 / where(precision > 0, precision, math.nan)
    mu += 0.5 * kappa * sigma * w * delta
    return mu, sigma, capped_exp(kappa * mu + omega)


def capped_exp(exponent: float) -> float:
    """Return e to the `exponent`, which is first capped at `MAX_EXPONENT`."""
    return exp(min(exponent, MAX_EXPONENT))


def _precision_gain(kappa: float, w: float, delta: float) -> float:
    """Return g(w, δ), which a trial adds to a parent's precision. It may be negative."""
    return 0.5 * kappa**2 * w * (w + (2 * w - 1) * delta)

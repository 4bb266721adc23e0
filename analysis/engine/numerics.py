"""Functions for compiled steps, which take floats and lanes alike."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import erfcx

from analysis.engine.lanes import exp, where
from neig_common.arrays import Floats

NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)  # the standard normal's density at 0

# With t = (x − c)/(x + c), which maps all x ≥ 0 into ±1, Mills's ratio times x + c is nearly a polynomial in t
# (Shepherd and Laframboise 1981). This degree gives 14 digits.
_MILLS_CENTRE = 5.0
_MILLS_DEGREE = 21


def _scaled_mills_ratio(t: Floats) -> Floats:
    """Return Mills's ratio times x + c, at the x that each t stands for."""
    x = _MILLS_CENTRE * (1 + t) / (1 - t)
    scaled: Floats = (x + _MILLS_CENTRE) * math.sqrt(math.pi / 2) * erfcx(x / math.sqrt(2))
    return scaled


def _mills_coefficients() -> tuple[float, ...]:
    """Return the coefficients of the polynomial in t, highest first, as Horner's rule takes them."""
    polynomial = Chebyshev.interpolate(_scaled_mills_ratio, _MILLS_DEGREE).convert(kind=Polynomial)
    lowest_first = np.asarray(polynomial.coef).tolist()
    return tuple(reversed(lowest_first))


_MILLS_SERIES = _mills_coefficients()


def sigmoid(x: float) -> float:
    """Return the logistic function, 1/(1 + exp(−x)).

    Parameters
    ----------
    x : float
        Log odds.

    Returns
    -------
    float
        The probability with those log odds.
    """
    return 1 / (1 + exp(-x))


def normal_density(x: float, mean: float, variance: float) -> float:
    """Return the density of a normal distribution.

    Parameters
    ----------
    x : float
        Where to evaluate it.
    mean : float
        The distribution's mean.
    variance : float
        Its variance (not its standard deviation), above 0.

    Returns
    -------
    float
        The density at `x`.
    """
    return density_by_precision(x, mean, 1 / variance)


def density_by_precision(x: float, mean: float, precision: float) -> float:
    """Return the density at `x` of the normal distribution with this mean and a variance of 1/`precision`."""
    return exp(-0.5 * precision * (x - mean) ** 2) * math.sqrt(precision * (1 / (2 * math.pi)))


def mills_ratio(x: float) -> float:
    """Return the standard normal's tail beyond |x| over its density at x, with the sign of x (positive at 0)."""
    inverse = 1 / (abs(x) + _MILLS_CENTRE)
    t = 1 - 2 * _MILLS_CENTRE * inverse
    total = 0.0
    for coefficient in _MILLS_SERIES:
        total = total * t + coefficient
    return where(x < 0, -inverse, inverse) * total


def normal_cdf(x: float) -> float:
    """Return Φ(x), the standard normal's cumulative distribution function.

    Parameters
    ----------
    x : float
        A z-score.

    Returns
    -------
    float
        The probability of a value below `x`.
    """
    return where(x < 0, 0.0, 1.0) - NORMAL_PEAK * exp(-0.5 * x * x) * mills_ratio(x)

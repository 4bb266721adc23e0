"""When one noisy accumulator first reaches its bound: the Wald distribution, for a drift of either sign.

The noise is 1, and it starts at 0. A density or a probability can be far too small for a float, so each is a pair
(factor, exponent) that stands for factor·e^exponent.
"""

import math

import numpy as np

from analysis.engine.lanes import any_lane, exp, where
from analysis.engine.numerics import NORMAL_PEAK, mills_ratio

Scaled = tuple[float, float]  # (factor, exponent)


def passage_density(bound: float, drift: float, time: float) -> Scaled:
    """Return the density of first reaching the bound at this time, as (factor, exponent)."""
    inverse = 1 / time
    gap = drift * time - bound
    return NORMAL_PEAK * bound * inverse * math.sqrt(inverse), -0.5 * gap * gap * inverse


def passage_survival(bound: float, drift: float, time: float) -> Scaled:
    """Return the probability of not having reached the bound by this time, as (factor, exponent).

    It is Φ(−x) − exp(2·drift·bound)·Φ(−y), with x and y as below. Both terms are the normal density at x times a Mills
    ratio, apart from a whole 1 in Φ where x or y is negative.
    """
    per_sd = 1 / math.sqrt(time)
    x = (drift * time - bound) * per_sd
    y = (drift * time + bound) * per_sd
    tails = NORMAL_PEAK * (mills_ratio(x) - mills_ratio(y))
    exponent = -0.5 * x * x
    whole = 1.0
    if any_lane(y < 0):
        whole = where(y < 0, 1 - exp(2 * drift * bound), 1.0)
    factor = where(x < 0, whole + tails * exp(exponent), tails)
    return factor, where(x < 0, 0.0, exponent)


def draw_passage(bound: float, drift: float, rng: np.random.Generator) -> float:
    """Draw the time at which the accumulator first reaches the bound; infinity if it never does.

    The method is that of Michael, Schucany and Haas (1976): a chi-squared draw fits two times, and one is picked.
    """
    if drift < 0 and rng.random() > exp(2 * drift * bound):
        return math.inf
    speed = abs(drift)  # one that arrives against its drift takes as long as one that goes with it
    chi_squared = rng.standard_normal() ** 2
    root = math.sqrt(chi_squared * (chi_squared + 4 * bound * speed))
    earlier = 2 * bound**2 / (2 * bound * speed + chi_squared + root)
    if rng.random() * (bound + speed * earlier) <= bound:
        return earlier
    return (bound / speed) ** 2 / earlier

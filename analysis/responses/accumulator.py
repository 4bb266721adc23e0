"""When one noisy accumulator first reaches its bound: the Wald distribution, for a drift of either sign.

The noise is 1, and it starts at 0. A density or a probability can be far too small for a float, so each is a pair
(factor, exponent) that stands for factor·e^exponent.
"""

import math

import numpy as np

from analysis.engine.lanes import any_lane, exp, where
from analysis.engine.numerics import NORMAL_PEAK, mills_ratio

Scaled = tuple[float, float]


def passage_density(bound: float, drift: float, time: float) -> Scaled:
    """Of reaching the bound at this time."""
    inverse = 1 / time
    gap = drift * time - bound
    return NORMAL_PEAK * bound * inverse * math.sqrt(inverse), -0.5 * gap * gap * inverse


def passage_survival(bound: float, drift: float, time: float) -> Scaled:
    """The probability of not having reached it yet: Φ(−x) − exp(2·drift·bound)·Φ(−y), with x and y as below.

    Both terms are the normal density at x times a Mills ratio, apart from a whole 1 in Φ where x or y is negative.
    """
    per_sd = 1 / math.sqrt(time)
    x = (drift * time - bound) * per_sd
    y = (drift * time + bound) * per_sd
    tails = NORMAL_PEAK * (mills_ratio(x) - mills_ratio(y))
    exponent = -0.5 * x * x
    whole = 1.0
    if any_lane(y < 0):
        whole = where(y < 0, 1 - exp(2 * drift * bound), 1.0)
    return where(x < 0, whole + tails * exp(exponent), tails), where(x < 0, 0.0, exponent)


def draw_passage(bound: float, drift: float, rng: np.random.Generator) -> float:
    """The time at which it reaches the bound, or infinity if it never does (Michael, Schucany and Haas 1976)."""
    if drift < 0 and rng.random() > exp(2 * drift * bound):
        return math.inf
    speed = abs(drift)  # one that arrives against its drift takes as long as one that goes with it
    square = rng.standard_normal() ** 2
    earlier = 2 * bound**2 / (2 * bound * speed + square + math.sqrt(square * (square + 4 * bound * speed)))
    if rng.random() * (bound + speed * earlier) <= bound:
        return earlier
    return (bound / speed) ** 2 / earlier

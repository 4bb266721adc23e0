"""Functions for compiled steps, which take floats and lanes alike."""

import math

from analysis.engine.lanes import exp


def sigmoid(x: float) -> float:
    return 1 / (1 + exp(-x))


def normal_density(x: float, mean: float, variance: float) -> float:
    return density_by_precision(x, mean, 1 / variance)


def density_by_precision(x: float, mean: float, precision: float) -> float:
    """The normal density, given one over its variance."""
    return exp(-0.5 * precision * (x - mean) ** 2) * math.sqrt(precision * (1 / (2 * math.pi)))

"""Change the shape of a reward distribution, while holding its mean at a given value."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from neig_common.arrays import Floats
from schedules.spec.distributions import Distribution, Mode, RewardScale

# A mode's SD lies between these shares of the range of rewards in use.
_MIN_SD = 0.02
_MAX_SD = 0.2
_FLAT_SHARES = (-0.4, 0.2)  # the range of the flat share. What lies below 0 becomes 0, which is often best.
_MAX_BEND = 4.0  # the most that the quadratic or the cubic term adds to a log weight
_MAX_TILT = 6.0  # for two modes, the largest log odds between them

# The distributions of one shape. It takes a tilt, and the larger that is, the more weight goes to high rewards.
_Family = Callable[[float], Distribution]


def mean_of(distribution: Distribution, scale: RewardScale) -> float:
    """The mean reward of a distribution, on the grid of `scale`."""
    return float(distribution.probabilities(scale) @ scale.grid)


def n_shape_coordinates(distribution: Distribution) -> int:
    """The number of coordinates that `reshaped` needs for this distribution."""
    if distribution.weights:
        # With two rewards, the mean leaves nothing to choose. A third allows a quadratic term, and a fourth a cubic.
        n_rewards = sum(1 for weight in distribution.weights.values() if weight)
        return min(2, max(0, n_rewards - 2))
    # The places of two modes, their SD, and any flat share.
    return 4 if distribution.flat else 3


def reshaped(
    original: Distribution, shape: Floats, mean: float, used: tuple[float, float], scale: RewardScale
) -> Distribution:
    """A distribution with a new shape and the given mean. Raises ValueError if that shape cannot have the mean.

    Parameters
    ----------
    original
        Decides the form. Modes become two, one on each side of the mean. Weights keep their rewards, and their logs are
        bent by a cubic.
    shape
        Coordinates from 0 to 1, as many as `n_shape_coordinates` gives.
    mean
        The mean reward that the result must have.
    used
        The lowest and highest reward at which a mode may lie.
    scale
        The task's scale of rewards.
    """
    family = (
        _bent_weights(original, shape) if original.weights else _two_modes(original, shape, mean, used, scale)
    )

    def error_of_mean(tilt: float) -> float:
        return mean_of(family(tilt), scale) - mean

    try:
        tilt = brentq(error_of_mean, -_MAX_TILT, _MAX_TILT, xtol=1e-6)
    except ValueError:
        raise ValueError(f"no distribution of this shape has the mean {mean:g}") from None
    return family(tilt)


def _two_modes(
    original: Distribution, shape: Floats, mean: float, used: tuple[float, float], scale: RewardScale
) -> _Family:
    """Mixtures of a normal mode below the mean and one above it, whose tilt is the log odds of the upper one."""
    low, high = used
    decimals = 2 - int(np.floor(np.log10(scale.span)))  # three significant digits of the scale
    # The root and the square give most shapes narrow modes far from the mean, since models differ most on those.
    distances = np.sqrt(shape[:2])
    breadth = shape[2] ** 2
    centres = np.round(mean + (np.array(used) - mean) * distances, decimals)
    sd = round((high - low) * _MIN_SD * (_MAX_SD / _MIN_SD) ** breadth, decimals)
    sd = max(sd, scale.step / 2)
    flat = 0.0
    if original.flat:
        flat = max(0.0, round(float(np.interp(shape[3], [0, 1], _FLAT_SHARES)), 2))

    def family(tilt: float) -> Distribution:
        weights = (1 - flat) / (1 + np.exp([tilt, -tilt]))
        modes = [
            Mode(mean=centre, sd=sd, weight=_four_digits(weight))
            for centre, weight in zip(centres, weights, strict=True)
        ]
        return Distribution(modes=tuple(modes), flat=flat)

    return family


def _bent_weights(original: Distribution, shape: Floats) -> _Family:
    """The original's weights, with a polynomial in the reward added to their logs.

    `shape` gives its quadratic and cubic terms, and the tilt is its linear term.
    """
    possible = sorted((reward, weight) for reward, weight in original.weights.items() if weight)
    rewards, weights = np.array(possible).T
    positions = np.interp(rewards, rewards[[0, -1]], [-1, 1])
    coefficients = _MAX_BEND * (2 * shape - 1)
    bend = sum(coefficient * positions**power for power, coefficient in enumerate(coefficients, 2))

    def family(tilt: float) -> Distribution:
        bent = weights * np.exp(bend + tilt * positions)
        probabilities = map(_four_digits, bent / bent.sum())
        return Distribution(weights=dict(zip(rewards.tolist(), probabilities, strict=True)))

    return family


def _four_digits(number: float) -> float:
    """Round to four significant digits, so that the task file is easy to read."""
    return float(f"{number:.4g}")

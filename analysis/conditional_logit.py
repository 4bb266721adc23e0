"""The conditional logit (McFadden 1974): a softmax whose utilities are weighted sums of predictors.

Its log-likelihood is concave, so Newton's method finds the best weights in a few steps.
"""

from typing import NamedTuple

import numpy as np

from neig_common.arrays import Bools, Floats

_MAX_STEPS = 30
_LONGEST_STEP = 2.0  # in any one weight; far from the peak, a whole step can overshoot
_MAX_UTILITY = 50.0  # in log odds, which keeps every sum of odds finite and above 0


class LogitFit(NamedTuple):
    """The peak of a conditional logit's posterior. Leading axes are those of the problems solved together.

    Attributes
    ----------
    weights
        Shape (..., predictor).
    log_posterior
        The log-likelihood less the ridge penalty, in nats. Shape (...).
    curvature
        Minus the Hessian of that, with shape (..., predictor, predictor).
    """

    weights: Floats
    log_posterior: Floats
    curvature: Floats


def fit_conditional_logit(
    predictors: Floats,
    offered: Bools,
    counts: Floats,
    precision: Floats | float,
    tolerance: float,
    offsets: Floats | None = None,
) -> LogitFit:
    """Find the most probable weights, under a normal prior about 0.

    Parameters
    ----------
    predictors
        Shape (predictor, option, trial).
    offered
        Shape (option, trial).
    counts
        How often each option was chosen, with shape (option, trial). They need not be whole numbers.
    precision
        One over the prior's variance, for every weight. An array gives a problem for each of its values.
    tolerance
        The search stops once a step promises less than this many nats.
    offsets
        A fixed part of each utility, with shape (..., option, trial). Leading axes give several problems.
    """
    # Only differences of utility matter. Measuring them from the first option leaves one option less to work on.
    contrasts = predictors[:, 1:] - predictors[:, :1]
    fixed = np.zeros((1, 1)) if offsets is None else offsets[..., 1:, :] - offsets[..., :1, :]
    flat = contrasts.reshape(len(contrasts), -1)
    n_choices = counts.sum(axis=0)
    observed = flat @ counts[1:].ravel()
    problems = np.broadcast_shapes(np.shape(precision), fixed.shape[:-2])
    precisions = np.asarray(precision)[..., None]

    weights = np.zeros((*problems, len(contrasts)))
    for steps_left in reversed(range(_MAX_STEPS)):
        utilities = (weights @ flat).reshape(*problems, *contrasts.shape[1:]) + fixed
        utilities = utilities.clip(-_MAX_UTILITY, _MAX_UTILITY)
        odds = np.exp(utilities) * offered[1:]
        totals = offered[0] + odds.sum(axis=-2)
        weighted = contrasts * (odds * (n_choices / totals)[..., None, :])[..., None, :, :]
        expected = weighted.sum(axis=-2)  # (..., predictor, trial)
        slope = observed - expected.sum(axis=-1) - precisions * weights
        curvature = (
            weighted.reshape(*problems, *flat.shape) @ flat.T
            - expected @ (expected / np.where(n_choices > 0, n_choices, 1)).mT
            + precisions[..., None] * np.eye(len(contrasts))
        )
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        promised = (step * slope).sum(axis=-1) / 2
        if promised.max() < tolerance or not steps_left:
            break
        weights += step / np.maximum(np.abs(step).max(axis=-1, keepdims=True) / _LONGEST_STEP, 1)

    log_likelihood = (counts[1:] * utilities).sum(axis=(-2, -1)) - np.log(totals) @ n_choices
    penalty = (precisions * weights**2).sum(axis=-1) / 2
    # So near the peak, the last step and what it gains can be taken on trust.
    is_near = promised < tolerance
    return LogitFit(
        weights + step * is_near[..., None], log_likelihood - penalty + promised * is_near, curvature
    )

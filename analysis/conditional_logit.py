"""The conditional logit: a softmax whose utilities are weighted sums of predictors.

Among the options on offer,

    P(k) ∝ exp(offset[k] + Σ_j weight[j]·predictor[j, k])

Its log-likelihood is concave, so Newton's method finds the best weights in a few steps.

After McFadden (1974), Conditional logit analysis of qualitative choice behavior, in Frontiers in Econometrics.
"""

from typing import NamedTuple

import numpy as np

from neig_common.arrays import Bools, Floats

_MAX_STEPS = 30  # far more than a problem with a finite peak needs
_LONGEST_STEP = 2.0  # in any one weight; far from the peak, a whole step can overshoot
_MAX_UTILITY = 50.0  # in log odds, which keeps every sum of odds finite and above 0


class LogitFit(NamedTuple):
    """The peak of a conditional logit's posterior. Leading axes are those of the problems solved together.

    Attributes
    ----------
    weights
        The most probable weights, with shape (..., predictor).
    log_posterior
        The log-likelihood less the ridge penalty, in nats. Shape (...).
    curvature
        Minus the Hessian of the log posterior, with shape (..., predictor, predictor).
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
        Each predictor's value for each option, with shape (predictor, option, trial).
    offered
        Whether each option was on offer, with shape (option, trial).
    counts
        How often each option was chosen, with shape (option, trial). They need not be whole numbers.
    precision
        One over the prior's variance, for every weight. An array gives a problem for each of its values.
    tolerance
        The search stops once a step promises less than this many nats.
    offsets
        A fixed part of each utility, with shape (..., option, trial). Leading axes give several problems.

    Returns
    -------
    fit
        The weights, with the log posterior and its curvature there. If the search runs out of steps, they are those
        of the last point reached.
    """
    # Only differences of utility matter. Measuring them from the first option leaves one option less to work on.
    contrasts = predictors[:, 1:] - predictors[:, :1]
    offset_contrasts = np.zeros((1, 1)) if offsets is None else offsets[..., 1:, :] - offsets[..., :1, :]
    n_predictors = len(contrasts)
    flat_contrasts = contrasts.reshape(n_predictors, -1)
    n_choices = counts.sum(axis=0)  # on each trial
    n_choices_or_one = np.where(n_choices > 0, n_choices, 1)
    observed = flat_contrasts @ counts[1:].ravel()  # each predictor, summed over the choices made
    problems = np.broadcast_shapes(np.shape(precision), offset_contrasts.shape[:-2])
    precisions = np.asarray(precision)[..., None]

    weights = np.zeros((*problems, n_predictors))
    for steps_left in reversed(range(_MAX_STEPS)):
        # Each option's odds against the first, and from those the choices that the model expects.
        utilities = (weights @ flat_contrasts).reshape(*problems, *contrasts.shape[1:]) + offset_contrasts
        utilities = utilities.clip(-_MAX_UTILITY, _MAX_UTILITY)
        odds = np.exp(utilities) * offered[1:]
        total_odds = offered[0] + odds.sum(axis=-2)
        expected_counts = odds * (n_choices / total_odds)[..., None, :]  # (..., option, trial)

        # The gradient is what was observed less what is expected. The curvature is the predictors' covariance.
        weighted = contrasts * expected_counts[..., None, :, :]
        expected = weighted.sum(axis=-2)  # (..., predictor, trial)
        gradient = observed - expected.sum(axis=-1) - precisions * weights
        second_moments = weighted.reshape(*problems, *flat_contrasts.shape) @ flat_contrasts.T
        squared_means = expected @ (expected / n_choices_or_one).mT
        curvature = second_moments - squared_means + precisions[..., None] * np.eye(n_predictors)

        step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
        promised_gain = (step * gradient).sum(axis=-1) / 2  # in nats, if the log posterior were a quadratic
        if promised_gain.max() < tolerance or not steps_left:
            break
        longest = np.abs(step).max(axis=-1, keepdims=True)
        weights += step / np.maximum(longest / _LONGEST_STEP, 1)

    log_likelihood = (counts[1:] * utilities).sum(axis=(-2, -1)) - np.log(total_odds) @ n_choices
    penalty = (precisions * weights**2).sum(axis=-1) / 2
    # So near the peak, the last step and what it gains can be taken on trust.
    has_converged = promised_gain < tolerance
    return LogitFit(
        weights=weights + step * has_converged[..., None],
        log_posterior=log_likelihood - penalty + promised_gain * has_converged,
        curvature=curvature,
    )

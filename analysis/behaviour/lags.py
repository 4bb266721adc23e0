"""The logistic regression of choice on past rewards and choices, by lag (Lau and Glimcher 2005).

An option's log odds gain, for each earlier trial of the game on which it was chosen, that lag's weight of
choice, plus its weight of reward times the reward seen. Rewards run from −1 to 1 over their range.
"""

import numpy as np

from analysis.conditional_logit import fit_conditional_logit
from analysis.data.trials import MISSED, SHOWN_NONE, Trials
from neig_common.arrays import Floats, Ints
from schedules.spec.distributions import RewardScale

N_LAGS = 5
_PRIOR_SD = 2.5  # keeps a weight finite where it predicts every choice
_TOLERANCE = 0.01  # nats a play


def lag_weights(trials: Trials, choices: Ints, scale: RewardScale, predicted: Floats | None = None) -> Floats:
    """Shape (reward or choice, lag), from `choices` of shape (play, trial).

    Given a model's `predicted` probabilities, those are regressed in place of the choices.
    """
    n_plays, n_trials = choices.shape
    n_options = trials.offered.shape[1]
    answered = choices != MISSED
    scored = np.flatnonzero(answered.any(axis=0) & (trials.n_offered > 1) & ~trials.is_transfer)
    chosen = (choices == np.arange(n_options)[:, None, None]).astype(float)  # (option, play, trial)
    seen = np.where(trials.shown == SHOWN_NONE, np.nan, trials.payoffs[np.arange(n_trials), choices])
    paid = chosen * np.nan_to_num((seen - scale.mid) / (scale.span / 2))
    earlier = [trials.neighbours(lag)[scored] for lag in range(1, N_LAGS + 1)]
    predictors = np.array([past[..., rows] * (rows >= 0) for past in (paid, chosen) for rows in earlier])
    # A trial that was missed in one play has no choice there, and so counts for nothing.
    counts = chosen if predicted is None else predicted.T[:, None] * answered
    found = fit_conditional_logit(
        predictors.reshape(2 * N_LAGS, n_options, -1),
        np.tile(trials.offered[scored].T, n_plays),
        counts[..., scored].reshape(n_options, -1),
        precision=n_plays / _PRIOR_SD**2,
        tolerance=n_plays * _TOLERANCE,
    )
    return found.weights.reshape(2, N_LAGS)

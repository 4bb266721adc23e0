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
    """Regress one participant's choices, or a model's, on the rewards and choices of the last `N_LAGS` trials.

    Parameters
    ----------
    trials
        The offers, and what each option would have paid.
    choices
        Shape (play, trial). All plays enter one regression.
    scale
        The possible rewards.
    predicted
        A model's probability of each option, with shape (trial, option). If given, these are regressed in place of
        the choices, on the history that the choices make.

    Returns
    -------
    array
        The weights in log odds, with shape (2, lag): those of past rewards, and then those of past choices.
    """
    n_plays, n_trials = choices.shape
    n_options = trials.offered.shape[1]
    answered = choices != MISSED
    scored = np.flatnonzero(answered.any(axis=0) & (trials.n_offered > 1) & ~trials.is_transfer)
    seen_rewards = np.where(trials.shown == SHOWN_NONE, np.nan, trials.payoffs[np.arange(n_trials), choices])
    # These two have shape (option, play, trial).
    chosen = (choices == np.arange(n_options)[:, None, None]).astype(float)
    paid = chosen * np.nan_to_num((seen_rewards - scale.mid) / (scale.span / 2))
    # A row of -1 lies before the game's first trial, and its predictor is set to 0.
    rows_by_lag = [trials.neighbours(lag)[scored] for lag in range(1, N_LAGS + 1)]
    predictors = np.array([past[..., rows] * (rows >= 0) for past in (paid, chosen) for rows in rows_by_lag])
    # A trial that was missed in one play has no choice there, and so counts for nothing.
    counts = chosen if predicted is None else predicted.T[:, None] * answered
    fit = fit_conditional_logit(
        predictors=predictors.reshape(2 * N_LAGS, n_options, -1),
        offered=np.tile(trials.offered[scored].T, n_plays),
        counts=counts[..., scored].reshape(n_options, -1),
        precision=n_plays / _PRIOR_SD**2,
        tolerance=n_plays * _TOLERANCE,
    )
    return fit.weights.reshape(2, N_LAGS)

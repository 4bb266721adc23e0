"""`vkf` and `vkf_binary`: the volatile Kalman filter, which learns how fast each option drifts.

Each option has a mean Q, a variance w that starts at `noise_variance`, and a volatility z that starts at
`initial_volatility`. In `vkf`, rewards and Q are in units of span, Q starts at mid, and V = Q. For each reward R
that is seen,

    g  = (w + z)/(w + z + noise_variance)
    Δ  = g·(R − Q)
    Q  ← Q + Δ
    w′ = (1 − g)·(w + z)
    z  ← z + volatility_rate·(Δ² + w′ + w − 2(1 − g)·w − z)

and w′ is the new w. On such a trial, each unseen option has w ← w + z.

`vkf_binary` is for two possible rewards. Its Q is the log odds of the higher one and starts at 0, V = logistic(Q),
and Δ = √(w + z)·(o − V), where o is 1 for the higher reward and 0 for the lower.

After Piray and Daw (2020), A simple model for learning in volatile environments, PLOS Computational Biology.
"""

import math

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.numerics import sigmoid
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats

State = tuple[Floats, Floats, Floats]  # the means Q, variances w and volatilities z, each of shape (option,)

VOLATILITY_RATE = Parameter("volatility_rate", 0, 1, typical=(0.2, 0.7))
_VARIANCE_LIMITS = (1e-12, 1e6)
PARAMETERS = (
    VOLATILITY_RATE,
    Parameter("initial_volatility", 0.0001, 1, log=True, typical=(0.005, 0.05), limits=_VARIANCE_LIMITS),
    Parameter("noise_variance", 0.001, 1, log=True, typical=(0.03, 0.08), limits=_VARIANCE_LIMITS),
)
BINARY_PARAMETERS = (
    VOLATILITY_RATE,
    Parameter("initial_volatility", 0.01, 10, log=True, typical=(0.1, 1), limits=_VARIANCE_LIMITS),
    Parameter("noise_variance", 0.01, 10, log=True, typical=(0.1, 1), limits=_VARIANCE_LIMITS),
)


def start(p: Params, task: TaskView) -> State:
    """Return the first state of `vkf`, whose means are in units of span."""
    means = np.full(task.n_options, task.mid / task.span)
    variances = np.full(task.n_options, p.noise_variance)
    volatilities = np.full(task.n_options, p.initial_volatility)
    return means, variances, volatilities


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's mean, in units of span, into `out`."""
    means, _, _ = state
    for k in range(task.n_options):
        out[k] = means[k]


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    """Filter each graded reward that was seen.

    Returns the chosen option's prediction error, in units of reward, and its updated volatility.
    """
    means, variances, volatilities = state
    chosen_error = seen.rewards[0] - means[choice] * task.span
    _diffuse(state, task, seen)
    for i in range(seen.n):
        k = seen.options[i]
        gain = variances[k] / (variances[k] + p.noise_variance)
        change = gain * (seen.rewards[i] * (1 / task.span) - means[k])
        _update_option(state, p, k, gain, change)
    return chosen_error, volatilities[choice]


def start_binary(p: Params, task: TaskView) -> State:
    """Return the first state of `vkf_binary`, whose means are the log odds of the higher reward."""
    means = np.zeros(task.n_options)
    variances = np.full(task.n_options, p.noise_variance)
    volatilities = np.full(task.n_options, p.initial_volatility)
    return means, variances, volatilities


def values_binary(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's probability of paying the higher reward into `out`."""
    means, _, _ = state
    for k in range(task.n_options):
        out[k] = sigmoid(means[k])


def observe_binary(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    """Filter each binary reward that was seen.

    Returns the chosen option's prediction error, in units of reward, and its updated volatility.
    """
    means, variances, volatilities = state
    chosen_error = seen.rewards[0] - task.min - sigmoid(means[choice]) * task.span
    _diffuse(state, task, seen)
    for i in range(seen.n):
        k = seen.options[i]
        gain = variances[k] / (variances[k] + p.noise_variance)
        outcome = 1.0 if seen.rewards[i] > task.mid else 0.0
        change = math.sqrt(variances[k]) * (outcome - sigmoid(means[k]))
        _update_option(state, p, k, gain, change)
    return chosen_error, volatilities[choice]


def _diffuse(state: State, task: TaskView, seen: Seen) -> None:
    """Add each option's volatility to its variance, if any reward was seen on this trial."""
    _, variances, volatilities = state
    if seen.n:
        for k in range(task.n_options):
            variances[k] += volatilities[k]


def _update_option(state: State, p: Params, k: int, gain: float, change: float) -> None:
    """Move option k's mean by `change`, and update its variance and its volatility. It follows `_diffuse`."""
    means, variances, volatilities = state
    previous_variance = variances[k] - volatilities[k]
    means[k] += change
    variances[k] = gain * p.noise_variance  # which equals (1 − g)·(w + z)
    # The expected squared step of the true mean. (1 − g)·w is the covariance of its old and its new value.
    squared_step = change**2 + variances[k] + previous_variance - 2 * (1 - gain) * previous_variance
    volatilities[k] += p.volatility_rate * (squared_step - volatilities[k])


def _has_binary_form(design: Design) -> str | None:
    return "with two possible rewards its authors use vkf_binary" if design.is_binary else None


def _needs_two_rewards(design: Design) -> str | None:
    return None if design.is_binary else "it needs just two possible rewards"


MODELS = (
    Model(
        name="vkf",
        description="Tracks each option's mean, and how fast it drifts (Piray and Daw 2020)",
        family="kalman",
        parameters=PARAMETERS,
        start=start,
        values=values,
        observe=observe,
        outputs=("prediction_error", "current_volatility"),
        jumps=False,
        why_not_by_default=_has_binary_form,
    ),
    Model(
        name="vkf_binary",
        description="Tracks each option's odds of paying, and how fast they drift (Piray and Daw 2020)",
        family="kalman",
        parameters=BINARY_PARAMETERS,
        start=start_binary,
        values=values_binary,
        observe=observe_binary,
        outputs=("prediction_error", "current_volatility"),
        jumps=False,
        why_not=_needs_two_rewards,
    ),
)

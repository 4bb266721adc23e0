"""The volatile Kalman filter, which learns how fast each option drifts (Piray and Daw 2020)."""

import math

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.numerics import sigmoid
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats

State = tuple[Floats, Floats, Floats]  # the means, their variances and the volatilities

VOLATILITY_RATE = Parameter("volatility_rate", 0, 1, typical=(0.2, 0.7))
_LIMITS = (1e-12, 1e6)


def start(p: Params, task: TaskView) -> State:
    """The means are in units of span."""
    n = task.n_options
    return np.full(n, task.mid / task.span), np.full(n, p.noise_variance), np.full(n, p.initial_volatility)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    for k in range(task.n_options):
        out[k] = state[0][k]


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    means, variances, volatilities = state
    chosen_error = seen.rewards[0] - means[choice] * task.span
    _diffuse(state, task, seen)
    for i in range(seen.n):
        k = seen.options[i]
        gain = variances[k] / (variances[k] + p.noise_variance)
        _move_mean(state, p, k, gain, gain * (seen.rewards[i] * (1 / task.span) - means[k]))
    return chosen_error, volatilities[choice]


def start_binary(p: Params, task: TaskView) -> State:
    """The means are log odds of the higher reward."""
    n = task.n_options
    return np.zeros(n), np.full(n, p.noise_variance), np.full(n, p.initial_volatility)


def values_binary(state: State, p: Params, task: TaskView, out: Floats) -> None:
    for k in range(task.n_options):
        out[k] = sigmoid(state[0][k])


def observe_binary(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    means, variances, volatilities = state
    chosen_error = seen.rewards[0] - task.min - sigmoid(means[choice]) * task.span
    _diffuse(state, task, seen)
    for i in range(seen.n):
        k = seen.options[i]
        gain = variances[k] / (variances[k] + p.noise_variance)
        outcome = 1.0 if seen.rewards[i] > task.mid else 0.0
        _move_mean(state, p, k, gain, math.sqrt(variances[k]) * (outcome - sigmoid(means[k])))
    return chosen_error, volatilities[choice]


def _diffuse(state: State, task: TaskView, seen: Seen) -> None:
    """On a trial where any reward is seen, every option's variance gains its volatility."""
    _, variances, volatilities = state
    if seen.n:
        for k in range(task.n_options):
            variances[k] += volatilities[k]


def _move_mean(state: State, p: Params, k: int, gain: float, change: float) -> None:
    """Move option k's mean by `change`, and update its variance and its volatility."""
    means, variances, volatilities = state
    before = variances[k] - volatilities[k]
    means[k] += change
    variances[k] = gain * p.noise_variance
    spread = change**2 + variances[k] + before - 2 * (1 - gain) * before
    volatilities[k] += p.volatility_rate * (spread - volatilities[k])


def _has_binary_form(design: Design) -> str | None:
    return "with two possible rewards its authors use vkf_binary" if design.is_binary else None


def _needs_two_rewards(design: Design) -> str | None:
    return None if design.is_binary else "it needs just two possible rewards"


MODELS = (
    Model(
        "vkf",
        (
            VOLATILITY_RATE,
            Parameter("initial_volatility", 0.0001, 1, log=True, typical=(0.005, 0.05), limits=_LIMITS),
            Parameter("noise_variance", 0.001, 1, log=True, typical=(0.03, 0.08), limits=_LIMITS),
        ),
        start,
        values,
        observe=observe,
        outputs=("prediction_error", "current_volatility"),
        description="Tracks each option's mean, and how fast it drifts (Piray and Daw 2020)",
        family="kalman",
        jumps=False,
        why_not_by_default=_has_binary_form,
    ),
    Model(
        "vkf_binary",
        (
            VOLATILITY_RATE,
            Parameter("initial_volatility", 0.01, 10, log=True, typical=(0.1, 1), limits=_LIMITS),
            Parameter("noise_variance", 0.01, 10, log=True, typical=(0.1, 1), limits=_LIMITS),
        ),
        start_binary,
        values_binary,
        observe=observe_binary,
        outputs=("prediction_error", "current_volatility"),
        description="Tracks each option's odds of paying, and how fast they drift (Piray and Daw 2020)",
        family="kalman",
        jumps=False,
        why_not=_needs_two_rewards,
    ),
)

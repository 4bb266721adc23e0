"""A Kalman filter for each option, with a bonus for uncertainty (Daw et al. 2006)."""

import math

import numpy as np

from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # the means, and their variances in units of the reward noise

PARAMETERS = (
    Parameter("drift_variance", 0.001, 10, log=True, typical=(0.1, 1), limits=(0, 1e6)),
    Parameter("decay", 0, 1, typical=(0.02, 0.25)),
    Parameter("bonus", -1, 1, typical=(-0.1, 0.15), limits=(-1e3, 1e3)),
    Parameter("initial_variance", 0.01, 100, log=True, fixed=1, limits=(0, 1e9)),
)


def start(p: Params, task: TaskView) -> State:
    return np.full(task.n_options, task.mid), np.full(task.n_options, p.initial_variance)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    means, variances = state
    for k in range(task.n_options):
        out[k] = means[k] * (1 / task.span) + p.bonus * math.sqrt(variances[k])


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    means, variances = state
    outputs = seen.rewards[0] - means[choice], variances[choice] / (variances[choice] + 1)
    for i in range(seen.n):
        k = seen.options[i]
        variances[k] = gain = variances[k] / (variances[k] + 1)  # as (1 − gain)·v is the gain itself
        means[k] += gain * (seen.rewards[i] - means[k])
    return outputs


def drift(state: State, p: Params, task: TaskView) -> None:
    means, variances = state
    for k in range(task.n_options):
        means[k] += p.decay * (task.mid - means[k])
        variances[k] = (1 - p.decay) ** 2 * variances[k] + p.drift_variance


MODEL = Model(
    "kalman", PARAMETERS, start, values, drift=drift, observe=observe, outputs=("prediction_error", "gain"),
    description="Tracks each option's drifting mean, and may seek or shun uncertainty (Daw et al. 2006)",
    family="kalman", jumps=False,
)  # fmt: skip

"""`kalman`: a Kalman filter for each option, with a bonus for uncertainty.

Each option has a mean Q, which starts at mid, and a variance v, which starts at `initial_variance`. Variances are in
units of the variance of the reward noise. The value is V = Q/span + bonus·√v. For each reward R that is seen,

    g = v/(v + 1)
    Q ← Q + g·(R − Q)
    v ← (1 − g)·v

Every trial then ends, for every option, with

    Q ← Q + decay·(mid − Q)
    v ← (1 − decay)²·v + drift_variance

After Daw, O'Doherty, Dayan, Seymour and Dolan (2006), Cortical substrates for exploratory decisions in humans, Nature.
"""

import math

import numpy as np

from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # the means Q and their variances v, each with shape (option,)

PARAMETERS = (
    Parameter("drift_variance", 0.001, 10, log=True, typical=(0.1, 1), limits=(0, 1e6)),
    Parameter("decay", 0, 1, typical=(0.02, 0.25)),
    Parameter("bonus", -1, 1, typical=(-0.1, 0.15), limits=(-1e3, 1e3)),
    Parameter("initial_variance", 0.01, 100, log=True, fixed=1, limits=(0, 1e9)),
)


def start(p: Params, task: TaskView) -> State:
    """Return a mean of mid and a variance of `initial_variance` for each option."""
    return np.full(task.n_options, task.mid), np.full(task.n_options, p.initial_variance)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = Q/span + bonus·√v into `out`."""
    means, variances = state
    for k in range(task.n_options):
        out[k] = means[k] * (1 / task.span) + p.bonus * math.sqrt(variances[k])


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    """Filter each reward that was seen. Returns the chosen option's prediction error and its Kalman gain."""
    means, variances = state
    chosen_error = seen.rewards[0] - means[choice]
    chosen_gain = variances[choice] / (variances[choice] + 1)
    for i in range(seen.n):
        k = seen.options[i]
        gain = variances[k] / (variances[k] + 1)
        variances[k] = gain  # which equals (1 − gain)·v
        means[k] += gain * (seen.rewards[i] - means[k])
    return chosen_error, chosen_gain


def drift(state: State, p: Params, task: TaskView) -> None:
    """End a trial: every mean decays toward mid, and every variance shrinks with it and gains `drift_variance`."""
    means, variances = state
    for k in range(task.n_options):
        means[k] += p.decay * (task.mid - means[k])
        variances[k] = (1 - p.decay) ** 2 * variances[k] + p.drift_variance


MODEL = Model(
    name="kalman",
    description="Tracks each option's drifting mean, and may seek or shun uncertainty (Daw et al. 2006)",
    family="kalman",
    parameters=PARAMETERS,
    start=start,
    values=values,
    observe=observe,
    drift=drift,
    outputs=("prediction_error", "gain"),
    jumps=False,
)

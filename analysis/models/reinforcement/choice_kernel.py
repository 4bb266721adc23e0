"""`rl_kernel`: the delta rule with a choice kernel, which is a fading trace of past choices.

Q starts at mid and follows the delta rule. Each option's trace C starts at 0. After every answer, whether or not a
reward is shown,

    C[k] ← C[k] + kernel_rate·([k was chosen] − C[k])

and the value is V = Q/span + kernel_weight·C. The trace takes the place of `repetition`, which is fixed at 0.

After Wilson and Collins (2019), Ten simple rules for the computational modeling of behavioral data, eLife.
"""

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import (
    DELTA_RULES,
    LEARNING_RATE,
    delta_rule,
    initial_value_at_mid,
    unchosen_rate,
)
from analysis.responses.utility import BETA, LAPSE, REPETITION
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # Q and the trace C, each with shape (option,)


def parameters(design: Design) -> list[Parameter]:
    """Return the parameters of the delta rule and of the choice kernel."""
    return [
        LEARNING_RATE,
        unchosen_rate(design),
        Parameter("kernel_rate", 0, 1, typical=(0.1, 0.5)),
        Parameter("kernel_weight", -1, 1, typical=(0.05, 0.25)),
        initial_value_at_mid(design),
    ]


def start(p: Params, task: TaskView) -> State:
    """Return Q at `initial_value` and a trace of 0 for each option."""
    return np.full(task.n_options, p.initial_value), np.zeros(task.n_options)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = Q/span + kernel_weight·C into `out`."""
    q, trace = state
    for k in range(task.n_options):
        out[k] = q[k] * (1 / task.span) + p.kernel_weight * trace[k]


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Update the trace from the choice, and Q from the rewards. Returns the chosen option's prediction error."""
    q, trace = state
    for k in range(task.n_options):
        was_chosen = k == choice
        trace[k] += p.kernel_rate * (was_chosen - trace[k])
    return delta_rule(q, p, task, choice, seen)


MODEL = Model(
    name="rl_kernel",
    description="The delta rule, with a fading trace of past choices (Wilson and Collins 2019)",
    family="reinforcement",
    parameters=parameters,
    start=start,
    values=values,
    observe=observe,
    outputs=("prediction_error",),
    choice_rule=(BETA, LAPSE, REPETITION.fixed_at(0)),
    jumps=False,
    contains=DELTA_RULES,
)

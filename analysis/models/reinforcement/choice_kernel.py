"""The delta rule with a choice kernel: a fading trace of past choices (Wilson and Collins 2019)."""

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import (
    DELTA_RULES,
    LEARNING_RATE,
    delta_rule,
    starting_at_mid,
    unchosen_rate,
)
from analysis.responses.utility import BETA, LAPSE, REPETITION
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # Q, and the trace


def parameters(design: Design) -> list[Parameter]:
    kernel = [
        Parameter("kernel_rate", 0, 1, typical=(0.1, 0.5)),
        Parameter("kernel_weight", -1, 1, typical=(0.05, 0.25)),
    ]
    return [LEARNING_RATE, unchosen_rate(design), *kernel, starting_at_mid(design)]


def start(p: Params, task: TaskView) -> State:
    return np.full(task.n_options, p.initial_value), np.zeros(task.n_options)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    q, trace = state
    for k in range(task.n_options):
        out[k] = q[k] * (1 / task.span) + p.kernel_weight * trace[k]


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    q, trace = state
    for k in range(task.n_options):
        trace[k] += p.kernel_rate * ((k == choice) - trace[k])
    return delta_rule(q, p, task, choice, seen)


MODEL = Model(
    "rl_kernel", parameters, start, values, observe=observe, outputs=("prediction_error",),
    description="The delta rule, with a fading trace of past choices (Wilson and Collins 2019)",
    family="reinforcement", choice_rule=(BETA, LAPSE, REPETITION.fixed_at(0)), jumps=False, contains=DELTA_RULES,
)  # fmt: skip

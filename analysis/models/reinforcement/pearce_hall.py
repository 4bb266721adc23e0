"""The delta rule with a rate that follows recent surprise (Li et al. 2011)."""

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import DELTA_RULES, rate_of, starting_at_mid
from analysis.models.reinforcement.delta_rule import values as values_of_q
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # Q, and the associability


def parameters(design: Design) -> list[Parameter]:
    """The associability stays small on graded rewards, so the rates go above 1."""
    own, unchosen = (
        Parameter(name, 0.01, 10, log=True, typical=(0.7, 2), limits=(0, 1e3))
        for name in ("learning_rate", "unchosen_rate")
    )
    associability = Parameter("associability_rate", 0, 1, typical=(0.3, 0.9))
    return [own, unchosen.only_if(design.shows_unchosen), associability, starting_at_mid(design)]


def start(p: Params, task: TaskView) -> State:
    return np.full(task.n_options, p.initial_value), np.ones(task.n_options)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    values_of_q(state[0], p, task, out)


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    q, associability = state
    outputs = seen.rewards[0] - q[choice], associability[choice]
    for i in range(seen.n):
        k = seen.options[i]
        error = seen.rewards[i] - q[k]
        q[k] += min(1.0, rate_of(p, i) * associability[k]) * error
        associability[k] += p.associability_rate * (abs(error) * (1 / task.span) - associability[k])
    return outputs


MODEL = Model(
    "pearce_hall", parameters, start, values, observe=observe, outputs=("prediction_error", "associability"),
    description="The delta rule, learning faster after surprises (Li et al. 2011)",
    family="reinforcement", jumps=False, contains=DELTA_RULES,
)  # fmt: skip

"""`pearce_hall`: the delta rule with a learning rate that follows recent surprise.

Each option has an expected reward Q, which starts at mid, and an associability A, which starts at 1. V = Q/span.
For each reward R that is seen, with the error e = R − Q,

    Q ← Q + min(1, learning_rate·A)·e
    A ← A + associability_rate·(|e|/span − A)

An unchosen option's reward is learned at `unchosen_rate` in place of `learning_rate`.

After Li, Schiller, Schoenbaum, Phelps and Daw (2011), Differential roles of human striatum and amygdala in
associative learning, Nature Neuroscience.
"""

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import DELTA_RULES, initial_value_at_mid, learning_rate_for
from analysis.models.reinforcement.delta_rule import values as values_of_q
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # Q and the associability A, each with shape (option,)


def parameters(design: Design) -> list[Parameter]:
    """Return the two learning rates, the rate of the associability, and the start of Q."""
    return [
        _learning_rate("learning_rate"),
        _learning_rate("unchosen_rate").only_if(design.shows_unchosen),
        Parameter("associability_rate", 0, 1, typical=(0.3, 0.9)),
        initial_value_at_mid(design),
    ]


def _learning_rate(name: str) -> Parameter:
    """Return a rate that may exceed 1, since the associability that multiplies it stays small on graded rewards."""
    return Parameter(name, 0.01, 10, log=True, typical=(0.7, 2), limits=(0, 1e3))


def start(p: Params, task: TaskView) -> State:
    """Return Q at `initial_value` and an associability of 1 for each option."""
    return np.full(task.n_options, p.initial_value), np.ones(task.n_options)


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = Q/span into `out`."""
    q, _ = state
    values_of_q(q, p, task, out)


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float]:
    """Update each seen option. Returns the chosen option's prediction error, and its associability before that."""
    q, associability = state
    chosen_error = seen.rewards[0] - q[choice]
    chosen_associability = associability[choice]
    for i in range(seen.n):
        k = seen.options[i]
        error = seen.rewards[i] - q[k]
        rate = min(1.0, learning_rate_for(p, i) * associability[k])
        q[k] += rate * error
        surprise = abs(error) * (1 / task.span)
        associability[k] += p.associability_rate * (surprise - associability[k])
    return chosen_error, chosen_associability


MODEL = Model(
    name="pearce_hall",
    description="The delta rule, learning faster after surprises (Li et al. 2011)",
    family="reinforcement",
    parameters=parameters,
    start=start,
    values=values,
    observe=observe,
    outputs=("prediction_error", "associability"),
    jumps=False,
    contains=DELTA_RULES,
)

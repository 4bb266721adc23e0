"""`range`: the delta rule on rewards that are rescaled to the range of the options' latest rewards.

Q and each option's latest reward start at mid, and V = Q/span. Let `low` and `high` be the lowest and the highest of
the latest rewards, this trial's included. For each reward R that is seen,

    x = (R − low)/(high − low), or ½ if high = low
    Q ← Q + learning_rate·(min + span·x^exponent − Q)

An unchosen option's reward is learned at `unchosen_rate` in place of `learning_rate`.

After Bavard and Palminteri (2023), The functional form of value normalization in human reinforcement learning, eLife.
"""

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import (
    LEARNING_RATE,
    initial_value_at_mid,
    learning_rate_for,
    unchosen_rate,
)
from analysis.models.reinforcement.delta_rule import values as values_of_q
from neig_common.arrays import Floats

State = tuple[Floats, Floats]  # Q and the latest reward, each with shape (option,)


def parameters(design: Design) -> list[Parameter]:
    """Return the parameters of the delta rule, and the exponent that bends the rescaled rewards."""
    exponent = Parameter("exponent", 0.05, 50, log=True, typical=(0.7, 4), limits=(0, 1e6))
    return [LEARNING_RATE, unchosen_rate(design), exponent, initial_value_at_mid(design)]


def start(p: Params, task: TaskView) -> State:
    """Return Q at `initial_value` and a latest reward of mid for each option."""
    latest = np.full(task.n_options, task.mid, np.float64)  # plain floats, since no parameter moves them
    return np.full(task.n_options, p.initial_value), latest


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = Q/span into `out`."""
    q, _ = state
    values_of_q(q, p, task, out)


def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Move each seen option's Q toward its rescaled reward. Returns the chosen option's error on that scale."""
    q, latest = state
    for i in range(seen.n):
        latest[seen.options[i]] = seen.rewards[i]

    low = np.inf
    high = -np.inf
    for k in range(task.n_options):
        low = min(low, latest[k])
        high = max(high, latest[k])

    chosen_error = np.nan
    for i in range(seen.n):
        k = seen.options[i]
        position = (seen.rewards[i] - low) / (high - low) if high > low else 0.5
        # The ends of the range, 0 and 1, need no power.
        bent_position = position**p.exponent if 0 < position < 1 else position
        error = task.min + task.span * bent_position - q[k]
        q[k] += learning_rate_for(p, i) * error
        if i == 0:
            chosen_error = error
    return (chosen_error,)


def _needs_unchosen_rewards(design: Design) -> str | None:
    return None if design.shows_unchosen else "it is meant for trials that show the unchosen rewards"


MODEL = Model(
    name="range",
    description="The delta rule, on each reward's place in the range of the latest (Bavard and Palminteri 2023)",
    family="reinforcement",
    parameters=parameters,
    start=start,
    values=values,
    observe=observe,
    outputs=("prediction_error",),
    jumps=False,
    why_not_by_default=_needs_unchosen_rewards,
)

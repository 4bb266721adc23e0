"""NEIG, the ordinal learner of Sulem (2017).

It holds a belief about which option is the best, and two tables of how likely each reward is from the best
option (`high`) and from the others (`low`). A reward is filed in one table; to the other it says only that
the unchosen options would have paid less, or more.
"""

from typing import Any, NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.engine.compile import Function
from analysis.engine.lanes import where
from analysis.engine.model import Model, no_reason
from analysis.engine.parameters import Parameter, Params, observation_noise, volatility
from analysis.engine.toolkit import TIE, Seen, TaskView, grid_index, normalise, volatility_step
from analysis.models.neig.tables import HIGH, LOW, Tables, file_reward, flat_tables, high_and_low, mean_reward
from analysis.models.reward_tables import change_kernel
from analysis.responses.utility import choice_rule
from neig_common.arrays import Floats

OUTPUTS = ("informational_value", "exploitation", "belief_update", "predicted_reward", "fictive_reward")


class State(NamedTuple):
    belief: Floats
    tables: Tables


def parameters(design: Design) -> list[Parameter]:
    return [volatility(design), observation_noise(design)]


def start(p: Params, task: TaskView) -> State:
    return State(np.full(task.n_options, 1 / task.n_options), flat_tables(task, p.observation_noise))


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    for k in range(task.n_options):
        out[k] = state.belief[k]


def retune(state: State, p: Params, task: TaskView) -> None:
    change_kernel(state.tables.kernels, task, p.observation_noise)


def believed_best(belief: Floats, task: TaskView, option: int) -> Any:
    return belief[option] > 0.5 + TIE


def leads(belief: Floats, task: TaskView, option: int) -> Any:
    best_other = -np.inf
    for k in range(task.n_options):
        if k != option:
            best_other = max(best_other, belief[k])
    return belief[option] > best_other + TIE


def observer(exploits: Function) -> Function:
    """The learning step, given what it means for a choice to exploit."""

    def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, ...]:
        if not seen.n:
            return np.nan, np.nan, np.nan, np.nan, np.nan
        before = state.belief[choice]
        exploited = exploits(state.belief, task, choice)
        reward = seen.rewards[0]
        predicted = before * mean_reward(state.tables, task, HIGH)
        predicted += (1 - before) * mean_reward(state.tables, task, LOW)
        for i in range(seen.n):
            file_reward(state.tables, task, seen.rewards[i], exploits(state.belief, task, seen.options[i]))
        for i in range(seen.n):
            weigh_reward(state, task, seen.options[i], seen.rewards[i])
        fictive = (task.grid[grid_index(task, reward)] + where(exploited, task.min, task.max)) / 2
        value = informational_value(state, task, reward)
        return value, where(exploited, 1.0, 0.0), state.belief[choice] - before, predicted, fictive

    return observe


def update(
    state: State, task: TaskView, choice: int, reward: float, exploits: bool
) -> tuple[float, float, float]:
    """Learn from one reward. Returns its informational value, `exploits` as 0 or 1, and the change in belief."""
    before = state.belief[choice]
    file_reward(state.tables, task, reward, exploits)
    weigh_reward(state, task, choice, reward)
    return informational_value(state, task, reward), where(exploits, 1.0, 0.0), state.belief[choice] - before


def weigh_reward(state: State, task: TaskView, option: int, reward: float) -> None:
    high, low = high_and_low(state.tables, task, reward)
    for k in range(task.n_options):
        state.belief[k] *= high if k == option else low
    normalise(state.belief, task.n_options)


def informational_value(state: State, task: TaskView, reward: float) -> float:
    high, low = high_and_low(state.tables, task, reward)
    return high / (high + low)


def drift(state: State, p: Params, task: TaskView) -> None:
    volatility_step(state.belief, task.n_options, p.volatility)


def _same_as_neig(design: Design) -> str | None:
    return "with two options it is the same as neig" if design.n_options == 2 else None


def _model(name: str, description: str, exploits: Function, why_not: Function = no_reason) -> Model:
    return Model(
        name, parameters, start, values, drift=drift, observe=observer(exploits), retune=retune,
        outputs=OUTPUTS, description=description, family="ordinal", choice_rule=choice_rule((8, 16)),
        why_not=why_not,
    )  # fmt: skip


MODELS = (
    _model("neig", "Infers the best option, assuming that rewards rank the options", believed_best),
    _model(
        "neig_argmax",
        "As neig, exploiting whenever the chosen option leads, even below 50%",
        leads,
        why_not=_same_as_neig,
    ),
)

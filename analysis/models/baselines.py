"""Players that learn no values. Any account of learning has to beat them."""

import numpy as np

from analysis.engine.model import Model
from analysis.engine.parameters import Params
from analysis.engine.toolkit import TaskView
from analysis.responses.utility import LAPSE, REPETITION, choice_rule
from neig_common.arrays import Floats


def start(p: Params, task: TaskView) -> Floats:
    return np.zeros(task.n_options)


def values(state: Floats, p: Params, task: TaskView, out: Floats) -> None:
    for k in range(task.n_options):
        out[k] = state[k]


def judge_last_reward(state: Floats, p: Params, task: TaskView, choice: int, reward: float) -> None:
    for k in range(task.n_options):
        state[k] = 0.0
    if abs(reward - task.mid) > 1e-12 * task.span:
        state[choice] = 0.5 if reward > task.mid else -0.5


MODELS = (
    Model(
        "random", (), start, values,
        description="Ignores rewards; may tend to repeat its last choice",
        family="baseline", choice_rule=(REPETITION,), jumps=False,
    ),
    Model(
        "wsls", (), start, values, judge_last_reward,
        description="Stays after a reward above the middle of the range, shifts after one below",
        family="baseline", choice_rule=(choice_rule((1.5, 4))[0], LAPSE.fixed_at(0), REPETITION), jumps=False,
    ),
)  # fmt: skip

"""Players that learn no values. Any account of learning has to beat them.

random
    V = 0 for every option. Its only parameter is `repetition`.
wsls
    Win-stay, lose-shift. After a reward R, the chosen option has V = ½·sign(R − mid), and every other has V = 0.
    `lapse` is fixed at 0, since `beta` already says how reliably the rule is followed.

The state is the array of V, with shape (option,).
"""

import numpy as np

from analysis.engine.model import Model
from analysis.engine.parameters import Params
from analysis.engine.toolkit import TaskView
from analysis.responses.utility import LAPSE, REPETITION, choice_rule
from neig_common.arrays import Floats

_MID_TOLERANCE = 1e-12  # in units of span: a reward this near mid is neither a win nor a loss


def start(p: Params, task: TaskView) -> Floats:
    """Return a value of 0 for each option."""
    return np.zeros(task.n_options)


def values(state: Floats, p: Params, task: TaskView, out: Floats) -> None:
    """Copy each option's value into `out`."""
    for k in range(task.n_options):
        out[k] = state[k]


def learn_win_or_loss(state: Floats, p: Params, task: TaskView, choice: int, reward: float) -> None:
    """Give the chosen option a value of ½ after a win or −½ after a loss, and every other option 0."""
    for k in range(task.n_options):
        state[k] = 0.0
    if abs(reward - task.mid) > _MID_TOLERANCE * task.span:
        state[choice] = 0.5 if reward > task.mid else -0.5


_WSLS_BETA, _, _ = choice_rule((1.5, 4))

MODELS = (
    Model(
        name="random",
        description="Ignores rewards; may tend to repeat its last choice",
        family="baseline",
        parameters=(),
        start=start,
        values=values,
        choice_rule=(REPETITION,),
        jumps=False,
    ),
    Model(
        name="wsls",
        description="Stays after a reward above the middle of the range, shifts after one below",
        family="baseline",
        parameters=(),
        start=start,
        values=values,
        learn=learn_win_or_loss,
        choice_rule=(_WSLS_BETA, LAPSE.fixed_at(0), REPETITION),
        jumps=False,
    ),
)

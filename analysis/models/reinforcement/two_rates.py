"""The delta rule with one rate for good news and another for bad (Frank et al. 2007)."""

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import (
    DELTA_RULES,
    start,
    starting_at_mid,
    unchosen_rate,
    values,
)
from neig_common.arrays import Floats


def parameters(design: Design) -> list[Parameter]:
    rates = [Parameter(name, 0, 1, typical=(0.2, 0.7)) for name in ("rate_up", "rate_down")]
    return [*rates, unchosen_rate(design), starting_at_mid(design)]


def observe(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    chosen_error = seen.rewards[0] - q[choice]
    for i in range(seen.n):
        error = seen.rewards[i] - q[seen.options[i]]
        own = p.rate_up * max(error, 0.0) + p.rate_down * min(error, 0.0)
        q[seen.options[i]] += p.unchosen_rate * error if i else own
    return (chosen_error,)


MODEL = Model(
    "rl_dual", parameters, start, values, observe=observe, outputs=("prediction_error",),
    description="Learns at one rate from good news and at another from bad (Frank et al. 2007)",
    family="reinforcement", jumps=False, contains=DELTA_RULES,
)  # fmt: skip

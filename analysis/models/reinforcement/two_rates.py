"""Delta rules with two rates: for good and bad news, or for news that confirms a choice and news that does not."""

from analysis.data.design import Design
from analysis.engine.lanes import where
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


def confirmation_parameters(design: Design) -> list[Parameter]:
    return [
        Parameter("rate_confirm", 0, 1, typical=(0.2, 0.7)),
        Parameter("rate_disconfirm", 0, 1, typical=(0.05, 0.4)),
        starting_at_mid(design),
    ]


def observe_confirming(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Good news of the chosen option confirms the choice, and so does any other news of the rest."""
    chosen_error = seen.rewards[0] - q[choice]
    for i in range(seen.n):
        error = seen.rewards[i] - q[seen.options[i]]
        confirms = error <= 0 if i else error > 0
        q[seen.options[i]] += where(confirms, p.rate_confirm, p.rate_disconfirm) * error
    return (chosen_error,)


def _same_as_rl_dual(design: Design) -> str | None:
    return None if design.shows_unchosen else "with no unchosen reward shown it is the same as rl_dual"


MODELS = (
    Model(
        "rl_dual",
        parameters,
        start,
        values,
        observe=observe,
        outputs=("prediction_error",),
        description="Learns at one rate from good news and at another from bad (Frank et al. 2007)",
        family="reinforcement",
        jumps=False,
        contains=DELTA_RULES,
    ),
    Model(
        "rl_confirm",
        confirmation_parameters,
        start,
        values,
        observe=observe_confirming,
        outputs=("prediction_error",),
        description="Learns at one rate from news that confirms its choice, and at another from the rest "
        "(Palminteri et al. 2017)",
        family="reinforcement",
        jumps=False,
        why_not_by_default=_same_as_rl_dual,
        # It cannot match a delta rule that has a rate of its own for unchosen rewards.
        contains=lambda design: () if design.shows_unchosen else DELTA_RULES,
    ),
)

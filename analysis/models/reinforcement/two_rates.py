"""Delta rules whose learning rate depends on the news.

Q starts at mid, and V = Q/span. For each reward R that is seen, Q ← Q + rate·(R − Q).

rl_dual
    For the chosen option, the rate is `rate_up` where R > Q and otherwise `rate_down`. For an unchosen option it is
    `unchosen_rate`. After Frank, Moustafa, Haughey, Curran and Hutchison (2007), Genetic triple dissociation reveals
    multiple roles for dopamine in reinforcement learning, PNAS.
rl_confirm
    The rate is `rate_confirm` where the option was chosen and R > Q, or was not chosen and R ≤ Q. Otherwise it is
    `rate_disconfirm`. After Palminteri, Lefebvre, Kilford and Blakemore (2017), Confirmation bias in human
    reinforcement learning, PLOS Computational Biology.
"""

from analysis.data.design import Design
from analysis.engine.lanes import where
from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.reinforcement.delta_rule import (
    DELTA_RULES,
    initial_value_at_mid,
    start,
    unchosen_rate,
    values,
)
from neig_common.arrays import Floats


def dual_parameters(design: Design) -> list[Parameter]:
    """Return the parameters of `rl_dual`."""
    return [
        Parameter("rate_up", 0, 1, typical=(0.2, 0.7)),
        Parameter("rate_down", 0, 1, typical=(0.2, 0.7)),
        unchosen_rate(design),
        initial_value_at_mid(design),
    ]


def observe_dual(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Update each seen option's Q by the rule of `rl_dual`. Returns the chosen option's prediction error."""
    chosen_error = seen.rewards[0] - q[choice]
    for i in range(seen.n):
        k = seen.options[i]
        error = seen.rewards[i] - q[k]
        change_if_chosen = p.rate_up * max(error, 0.0) + p.rate_down * min(error, 0.0)
        q[k] += change_if_chosen if i == 0 else p.unchosen_rate * error
    return (chosen_error,)


def confirmation_parameters(design: Design) -> list[Parameter]:
    """Return the parameters of `rl_confirm`."""
    return [
        Parameter("rate_confirm", 0, 1, typical=(0.2, 0.7)),
        Parameter("rate_disconfirm", 0, 1, typical=(0.05, 0.4)),
        initial_value_at_mid(design),
    ]


def observe_confirming(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Update each seen option's Q by the rule of `rl_confirm`. Returns the chosen option's prediction error."""
    chosen_error = seen.rewards[0] - q[choice]
    for i in range(seen.n):
        k = seen.options[i]
        error = seen.rewards[i] - q[k]
        confirms_choice = error > 0 if i == 0 else error <= 0
        q[k] += where(confirms_choice, p.rate_confirm, p.rate_disconfirm) * error
    return (chosen_error,)


def _same_as_rl_dual(design: Design) -> str | None:
    return None if design.shows_unchosen else "with no unchosen reward shown it is the same as rl_dual"


def _special_cases_of_rl_confirm(design: Design) -> tuple[str, ...]:
    """Return the delta rules, unless they have a separate rate for unchosen rewards, which it cannot match."""
    return () if design.shows_unchosen else DELTA_RULES


MODELS = (
    Model(
        name="rl_dual",
        description="Learns at one rate from good news and at another from bad (Frank et al. 2007)",
        family="reinforcement",
        parameters=dual_parameters,
        start=start,
        values=values,
        observe=observe_dual,
        outputs=("prediction_error",),
        jumps=False,
        contains=DELTA_RULES,
    ),
    Model(
        name="rl_confirm",
        description="Learns at one rate from news that confirms its choice, and at another from the rest "
        "(Palminteri et al. 2017)",
        family="reinforcement",
        parameters=confirmation_parameters,
        start=start,
        values=values,
        observe=observe_confirming,
        outputs=("prediction_error",),
        jumps=False,
        contains=_special_cases_of_rl_confirm,
        why_not_by_default=_same_as_rl_dual,
    ),
)

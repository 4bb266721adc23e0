"""Delta-rule learners, and the pieces that the other reinforcement learners share.

Each option has an expected reward Q, in units of reward, which starts at `initial_value`. Its value is V = Q/span.
When the chosen option pays R,

    δ = learning_rate·(R − Q[chosen])
    Q[chosen] ← Q[chosen] + δ

The models differ in where Q starts, and in what happens to the other options:

    Model       initial_value   Each other Q
    rl          fixed at 0      stays
    rl_mid      fixed at mid    stays
    rl_forget   free            gains forgetting·(initial_value − Q)
    nrl         fixed at mid    loses δ/(K − 1)
    nrl_free    free            loses δ/(K − 1)

Where the rewards of unchosen options are shown too, each gives a δ of its own, at `unchosen_rate`. Every δ is
computed from the values before the trial. The state is the array of Q, with shape (option,).

`rl`, `nrl` and `nrl_free` follow Sulem (2017), An ordinal generative model of Bayesian inference for human
decision-making in continuous reward environments (PhD thesis). `rl_mid` and `rl_forget` are ours.
"""

from collections.abc import Callable, Sequence

import numpy as np

from analysis.data.design import Design
from analysis.engine.compile import Function
from analysis.engine.model import Model, no_reason
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from neig_common.arrays import Floats

# For the `contains` of a model that extends the delta rule. It contains whichever of them starts where it does.
DELTA_RULES = ("rl", "rl_mid")
LEARNING_RATE = Parameter("learning_rate", 0, 1, typical=(0.2, 0.7))
FORGETTING = Parameter("forgetting", 0, 1, typical=(0.1, 0.6))


def unchosen_rate(design: Design) -> Parameter:
    """Return the parameter `unchosen_rate`, which exists only if the design shows unchosen rewards."""
    return Parameter("unchosen_rate", 0, 1, typical=(0.1, 0.6)).only_if(design.shows_unchosen)


def initial_value(design: Design) -> Parameter:
    """Return the free parameter `initial_value`. Its range is that of the rewards, widened to include 0."""
    scale = design.rewards
    low = min(scale.min, 0)
    high = max(scale.max, 0)
    typical = (scale.mid - scale.span / 5, scale.mid + scale.span / 5)
    return Parameter("initial_value", low, high, typical=typical, limits=(-1e12, 1e12))


def initial_value_at_mid(design: Design) -> Parameter:
    """Return the parameter `initial_value`, fixed at the middle of the rewards."""
    return initial_value(design).fixed_at(design.rewards.mid)


def start(p: Params, task: TaskView) -> Floats:
    """Return each option's Q at the start of a game."""
    return np.full(task.n_options, p.initial_value)


def values(q: Floats, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = Q/span into `out`."""
    for k in range(task.n_options):
        out[k] = q[k] * (1 / task.span)


def learning_rate_for(p: Params, i: int) -> float:
    """Return the learning rate for the i-th reward seen on a trial. Reward 0 is the chosen option's."""
    return p.unchosen_rate if i else p.learning_rate  # type: ignore[no-any-return]


def delta_rule(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Move each seen option's Q toward its reward. Returns the chosen option's prediction error, R − Q."""
    chosen_error = seen.rewards[0] - q[choice]
    for i in range(seen.n):
        k = seen.options[i]
        q[k] += learning_rate_for(p, i) * (seen.rewards[i] - q[k])
    return (chosen_error,)


def learn_and_forget(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Move each seen option's Q toward its reward, and every other Q toward `initial_value`.

    Nothing is forgotten on a trial that shows no reward. Returns the chosen option's prediction error.
    """
    chosen_error = seen.rewards[0] - q[choice]
    n_updated = task.n_options if seen.n else 0
    for k in range(n_updated):
        rate = p.forgetting
        target = p.initial_value
        for i in range(seen.n):
            if seen.options[i] == k:
                rate = learning_rate_for(p, i)
                target = seen.rewards[i]
        q[k] += rate * (target - q[k])
    return (chosen_error,)


def learn_normalised(q: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
    """Give each seen option its δ, and take that evenly from the other options, so that the sum of Q stays the same.

    Returns the chosen option's prediction error.
    """
    chosen_error = seen.rewards[0] - q[choice]
    share = 1 / (task.n_options - 1)
    total_delta = 0.0
    for i in range(seen.n):
        total_delta += learning_rate_for(p, i) * (seen.rewards[i] - q[seen.options[i]])
    for k in range(task.n_options):
        delta = 0.0  # stays 0 if this option's reward was not seen
        for i in range(seen.n):
            delta += learning_rate_for(p, i) * (seen.rewards[i] - q[k]) * (seen.options[i] == k)
        # The option gains its δ, and loses a share of the others': δ − (total − δ)·share.
        q[k] += delta * (1 + share) - total_delta * share
    return (chosen_error,)


def _special_cases_of_rl_forget(design: Design) -> list[str]:
    """Return the names of the models that `rl_forget` contains on this design.

    With two options and only the chosen reward seen, forgetting at the learning rate is the same as normalising.
    """
    if design.max_options == 2 and not design.shows_unchosen:
        return [*DELTA_RULES, "nrl", "nrl_free"]
    return [*DELTA_RULES]


def _same_as_rl(design: Design) -> str | None:
    return "where the middle of the rewards is 0 it is the same as rl" if design.rewards.mid == 0 else None


def _make_model(
    name: str,
    description: str,
    observe: Function,
    extra_parameters: Callable[[Design], list[Parameter]],
    contains: Sequence[str] | Callable[[Design], Sequence[str]] = (),
    why_not_by_default: Callable[[Design], str | None] = no_reason,
) -> Model:
    """Return a delta-rule model that has the two learning rates and then `extra_parameters`."""

    def parameters(design: Design) -> list[Parameter]:
        return [LEARNING_RATE, unchosen_rate(design), *extra_parameters(design)]

    return Model(
        name=name,
        description=description,
        family="reinforcement",
        parameters=parameters,
        start=start,
        values=values,
        observe=observe,
        outputs=("prediction_error",),
        jumps=False,
        contains=contains,
        why_not_by_default=why_not_by_default,
    )


MODELS = (
    _make_model(
        name="rl",
        description="Moves the chosen option's value toward its reward",
        observe=delta_rule,
        extra_parameters=lambda design: [initial_value(design).fixed_at(0)],
        contains=["rl_mid"],  # once its start is freed
    ),
    _make_model(
        name="rl_mid",
        description="As rl, starting at the middle of the rewards and not at 0",
        observe=delta_rule,
        extra_parameters=lambda design: [initial_value_at_mid(design)],
        contains=["rl"],  # once its start is freed
        why_not_by_default=_same_as_rl,
    ),
    _make_model(
        name="rl_forget",
        description="As rl, while unseen values decay toward a free starting value",
        observe=learn_and_forget,
        extra_parameters=lambda design: [FORGETTING, initial_value(design)],
        contains=_special_cases_of_rl_forget,
    ),
    _make_model(
        name="nrl",
        description="As rl, while the other values move the opposite way",
        observe=learn_normalised,
        extra_parameters=lambda design: [initial_value_at_mid(design)],
    ),
    _make_model(
        name="nrl_free",
        description="As nrl, with a free starting value",
        observe=learn_normalised,
        extra_parameters=lambda design: [initial_value(design)],
        contains=["nrl"],
    ),
)

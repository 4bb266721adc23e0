"""`neig` and `neig_argmax`: the ordinal learner, which assumes that rewards rank the options.

The learner holds a belief about which option is the best, 1/K at first, and V is that belief. It also holds two tables
over the grid, which start at 1/N: how likely each reward is from the best option (`high`), and from the others (`low`).
A reward is filed in one table. To the other it says only that the unchosen options would have paid less, or more.

When option j pays R, at grid index i counted from 0:

1. If belief[j] > ½, the choice *exploits*: `high` gains the kernel of R, and each of low[0…i] gains 1/(i + 1).
   Otherwise `low` gains the kernel, and each of high[i…N−1] gains 1/(N − i). The kernel is a Gaussian about R with
   the SD `observation_noise`, which sums to 1. The tables are never normalised.
2. belief[j] is multiplied by high[i] and every other belief by low[i], and the beliefs are normalised.
3. The trial ends with belief ← (1 − volatility)·belief + volatility·(1 − belief)/(K − 1).

Where several rewards are seen, step 1 is taken for each of them, and then step 2 for each.

The model is that of Sulem (2017), An ordinal generative model of Bayesian inference for human decision-making in
continuous reward environments (PhD thesis, Université Pierre et Marie Curie; HAL tel-01897446). `neig` follows its
pseudo-code. `neig_argmax` follows its prose, in which a choice exploits if its belief exceeds every other.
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

# The trial-wise variables, all of the chosen option's reward.
OUTPUTS = (
    "informational_value",  # high/(high + low) at the reward, once it is filed
    "exploitation",  # 1 if the choice exploited, and otherwise 0
    "belief_update",  # the change in the belief that the chosen option is the best
    "predicted_reward",  # the two tables' means, weighted by that belief, before the reward
    "fictive_reward",  # the mean of the range that was filed for the unchosen options
)


class State(NamedTuple):
    """What NEIG knows within a game.

    Attributes
    ----------
    belief
        The probability that each option is the best, with shape (option,).
    tables
        The tables `high` and `low`.
    """

    belief: Floats
    tables: Tables


def parameters(design: Design) -> list[Parameter]:
    """Return the parameters `volatility` and `observation_noise`, with ranges that suit the design."""
    return [volatility(design), observation_noise(design)]


def start(p: Params, task: TaskView) -> State:
    """Return NEIG's state at the start of a game: equal beliefs, and flat tables.

    Parameters
    ----------
    p
        The model's parameters, as a step is given them. They must include `observation_noise`, the SD of the kernel
        that each reward adds to a table, in units of reward.
    task
        The task, as a step is given it.

    Returns
    -------
    state
        A named tuple. `state.belief` is the probability that each option is the best, with shape (option,), and
        `state.tables` holds how likely each reward is from the best option and from the others.
    """
    belief = np.full(task.n_options, 1 / task.n_options)
    return State(belief, flat_tables(task, p.observation_noise))


def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
    """Write the belief that each option is the best into `out`."""
    for k in range(task.n_options):
        out[k] = state.belief[k]


def retune(state: State, p: Params, task: TaskView) -> None:
    """Give the kernels of later rewards the current `observation_noise`."""
    change_kernel(state.tables.kernels, task, p.observation_noise)


def is_probably_best(belief: Floats, task: TaskView, option: int) -> Any:
    """Return whether the belief in `option` exceeds ½, which is when a choice exploits in `neig`."""
    return belief[option] > 0.5 + TIE


def is_likeliest_best(belief: Floats, task: TaskView, option: int) -> Any:
    """Return whether the belief in `option` exceeds every other, which is when a choice exploits in `neig_argmax`."""
    highest_other = -np.inf
    for k in range(task.n_options):
        if k != option:
            highest_other = max(highest_other, belief[k])
    return belief[option] > highest_other + TIE


def make_observe(exploits: Function) -> Function:
    """Return NEIG's learning step, given the rule `exploits(belief, task, option)` for whether a choice exploits."""

    def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, ...]:
        """Learn from every reward that was seen. Returns the `OUTPUTS`, which are NaN if there was none."""
        if not seen.n:
            return np.nan, np.nan, np.nan, np.nan, np.nan
        reward = seen.rewards[0]
        prior_belief = state.belief[choice]
        exploited = exploits(state.belief, task, choice)
        predicted_reward = prior_belief * mean_reward(state.tables, task, HIGH)
        predicted_reward += (1 - prior_belief) * mean_reward(state.tables, task, LOW)

        # All rewards are filed before any belief moves, so that each is judged by the beliefs before the trial.
        for i in range(seen.n):
            file_reward(state.tables, task, seen.rewards[i], exploits(state.belief, task, seen.options[i]))
        for i in range(seen.n):
            update_beliefs(state, task, seen.options[i], seen.rewards[i])

        range_end = where(exploited, task.min, task.max)
        fictive_reward = (task.grid[grid_index(task, reward)] + range_end) / 2
        return (
            informational_value(state, task, reward),
            where(exploited, 1.0, 0.0),
            state.belief[choice] - prior_belief,
            predicted_reward,
            fictive_reward,
        )

    return observe


def update(
    state: State, task: TaskView, choice: int, reward: float, exploits: bool
) -> tuple[float, float, float]:
    """Learn from one reward as NEIG does: file it in the tables, and then update the beliefs.

    This does not take the volatility step, which belongs in the model's `drift`.

    Parameters
    ----------
    state
        NEIG's state, as `start_neig` returns it. It is changed in place.
    task
        The task, as a step is given it.
    choice
        The option that paid, counted from 0.
    reward
        What it paid, in units of reward.
    exploits
        Whether to file the reward as one from the best option. NEIG's own rule is
        `state.belief[choice] > 0.5 + TIE`.

    Returns
    -------
    informational_value
        high/(high + low) at this reward, from the updated tables. Above ½, it speaks for the chosen option.
    exploitation
        `exploits`, as 1.0 or 0.0.
    belief_update
        The change in the belief that the chosen option is the best.
    """
    prior_belief = state.belief[choice]
    file_reward(state.tables, task, reward, exploits)
    update_beliefs(state, task, choice, reward)
    belief_update = state.belief[choice] - prior_belief
    return informational_value(state, task, reward), where(exploits, 1.0, 0.0), belief_update


def update_beliefs(state: State, task: TaskView, option: int, reward: float) -> None:
    """Apply Bayes' rule to the beliefs, given that `option` paid `reward`."""
    high, low = high_and_low(state.tables, task, reward)
    for k in range(task.n_options):
        state.belief[k] *= high if k == option else low
    normalise(state.belief, task.n_options)


def informational_value(state: State, task: TaskView, reward: float) -> float:
    """Return high/(high + low) at `reward`: from 0 to 1, how far it says that the option that paid it is the best."""
    high, low = high_and_low(state.tables, task, reward)
    return high / (high + low)


def drift(state: State, p: Params, task: TaskView) -> None:
    """End a trial with the volatility step, which allows that the best option may have changed."""
    volatility_step(state.belief, task.n_options, p.volatility)


def _same_as_neig(design: Design) -> str | None:
    return "with two options it is the same as neig" if design.n_options == 2 else None


def _make_model(name: str, description: str, exploits: Function, why_not: Function = no_reason) -> Model:
    return Model(
        name=name,
        description=description,
        family="ordinal",
        parameters=parameters,
        start=start,
        values=values,
        observe=make_observe(exploits),
        drift=drift,
        retune=retune,
        outputs=OUTPUTS,
        choice_rule=choice_rule((8, 16)),
        why_not=why_not,
    )


NEIG = _make_model(
    name="neig",
    description="Infers the best option, assuming that rewards rank the options",
    exploits=is_probably_best,
)
NEIG_ARGMAX = _make_model(
    name="neig_argmax",
    description="As neig, exploiting whenever the chosen option leads, even below 50%",
    exploits=is_likeliest_best,
    why_not=_same_as_neig,
)
MODELS = (NEIG, NEIG_ARGMAX)

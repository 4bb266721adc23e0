"""The Bayesian filter over hidden states that every hidden-state learner shares.

A hidden state says which of D distributions of reward each option draws from. A model joins a `RewardModel` to one of
three forms:

    Name ends in   Hidden states S                   D   V(a)
    nothing        K: which option is the target     2   the probability that a draws from the target distribution
    _full          K!: every assignment              K   the same
    _ev            K!                                K   a's expected reward, over span

Where D = K, the target is the distribution with the highest current mean, and the first on a tie. Otherwise it is the
first. Beliefs in the states start uniform. When option j pays R:

1. The likeliest states share a credit of 1. With `spread` = 1 each state takes its belief instead, and values between
   mix the two. A distribution's credit w is that of the states in which j draws from it.
2. Each distribution learns R with the weight w.
3. Each state's belief is multiplied by the updated likelihood of R, and the beliefs are normalised.
4. The trial ends with belief ← (1 − volatility)·belief + volatility·(1 − belief)/(S − 1).

Where several rewards are seen, steps 1 and 2 are taken for each of them, and then step 3 for each.

After Sulem (2017), An ordinal generative model of Bayesian inference for human decision-making in continuous reward
environments (PhD thesis). The rule for credit and the starting distributions are our rulings; see docs/models.md.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from analysis.data.design import Design
from analysis.engine.compile import Function
from analysis.engine.lanes import where
from analysis.engine.model import Model, no_change, no_reason, no_redundancy, unchanged_values
from analysis.engine.parameters import Interval, Parameter, Params, volatility
from analysis.engine.toolkit import TIE, Seen, TaskView, normalise, volatility_step
from analysis.responses.utility import choice_rule
from neig_common.arrays import Floats, Ints

SPREAD = Parameter("spread", 0, 1, fixed=0)
PRIOR_WEIGHT = Parameter("prior_weight", 1, 100, log=True, fixed=10, limits=(0.01, 1e6))

MAX_FULL_OPTIONS = 4  # the forms with K! states stop here
# Indexed by K: K!, and every assignment of distributions to options, with shape (hidden state, option).
_N_ASSIGNMENTS = (1, 1, 2, 6, 24)
_ASSIGNMENTS = tuple(np.array(list(permutations(range(max(k, 1))))) for k in range(MAX_FULL_OPTIONS + 1))

_LIKELIHOOD_FLOOR = 1e-300  # a reward that no distribution explains would otherwise give 0/0
_MEAN_TIE = 1e-12  # in units of span: two means this close are equally high
_EV_BETA_FACTOR = 4  # expected values lie closer together than beliefs, so typical players have a higher beta


def no_parameters(design: Design, n_distributions: int) -> list[Parameter]:
    """Return no parameters, for a reward model that adds none."""
    return []


def learn_nothing(state: Any, p: Params, task: TaskView, reward: float, credits: Floats) -> None:
    """Leave the state as it is, for a reward model whose distributions are fixed."""


@dataclass(frozen=True)
class RewardModel:
    """How the distributions of reward are represented and learned. They are numbered by d, from 0 for the best.

    Attributes
    ----------
    name, description
        Those of the model in its plain form.
    start(p, task, n_distributions) -> state
        Begins a game. The other steps are given this state, and change it in place.
    likelihood(state, p, task, d, reward) -> float
        The probability or the density of the reward under distribution d.
    mean(state, p, task, d) -> float
        The mean of distribution d, in units of reward.
    learn(state, p, task, reward, credits)
        Learns one reward. `credits` has each distribution's weight for it, and sums to 1.
    retune(state, p, task)
        Renews whatever `start` derived from a parameter that has changed its level.
    parameters(design, n_distributions)
        Its parameters, besides `volatility`, `spread` and `prior_weight`.
    typical_beta
        The range of simulated players' `beta`. It is higher where the distributions overlap, since beliefs stay weak.
    full_by_default
        Whether the `_full` and `_ev` forms are among the default models, with more than two options.
    why_not, redundant, canonical
        As in `Model`.
    """

    name: str
    description: str
    start: Function
    likelihood: Function
    mean: Function
    learn: Function = learn_nothing
    retune: Function = no_change
    parameters: Callable[[Design, int], Sequence[Parameter]] = no_parameters
    typical_beta: Interval = (3, 9)
    full_by_default: bool = True
    why_not: Callable[[Design], str | None] = no_reason
    redundant: Callable[[Sequence[str]], int] = no_redundancy
    canonical: Callable[[dict[str, float]], dict[str, float]] = unchanged_values

    @property
    def learns(self) -> bool:
        """Whether the distributions change with the rewards."""
        return self.learn is not learn_nothing


class State(NamedTuple):
    """What a hidden-state learner knows within a game.

    Attributes
    ----------
    belief
        The probability of each hidden state.
    assignment
        The distribution that each option draws from in each state, with shape (hidden state, option).
    scratch
        Room for a number per distribution, since steps may make no arrays.
    distributions
        The state of the reward model.
    """

    belief: Floats
    assignment: Ints
    scratch: Floats
    distributions: Any


class _Form(NamedTuple):
    """One of the three forms of a model, with what it adds to the reward model's name and description."""

    suffix: str
    note: str
    is_full: bool  # whether every assignment of K distributions to the options is a state
    by_expected_value: bool


_FORMS = (
    _Form("", "", is_full=False, by_expected_value=False),
    _Form("_full", "; tracks every rank", is_full=True, by_expected_value=False),
    _Form("_ev", "; tracks every rank, picks by expected value", is_full=True, by_expected_value=True),
)


def starting_mean(task: TaskView, d: int, n_distributions: int) -> float:
    """Return the mean that distribution d starts from. The means fall evenly through the range of rewards."""
    return task.min + task.span * (n_distributions - d) / (n_distributions + 1)


def starting_ramps(task: TaskView, n_distributions: int, weight: float) -> Floats:
    """Return the tables that learned histograms start from, with shape (distribution, grid point).

    Each is a straight line that sums to `weight`. The slopes run evenly from 1, which favours high rewards, to −1.
    """
    n_points = len(task.grid)
    ramps = np.empty((n_distributions, n_points))
    for d in range(n_distributions):
        slope = 1 - 2 * d / (n_distributions - 1)
        for g in range(n_points):
            position = 2 * (g + 0.5) / n_points - 1  # from −1 to 1 along the grid
            ramps[d, g] = weight * (1 + slope * position) / n_points
    return ramps


def make_models(reward_model: RewardModel) -> list[Model]:
    """Return the plain, `_full` and `_ev` models that use this reward model."""
    return [_make_model(reward_model, form) for form in _FORMS]


def _make_model(reward_model: RewardModel, form: _Form) -> Model:
    def parameters(design: Design) -> list[Parameter]:
        n_distributions = design.n_options if form.is_full else 2
        declared = [volatility(design), *reward_model.parameters(design, n_distributions)]
        if reward_model.learns:
            declared += [SPREAD, PRIOR_WEIGHT]
        return declared

    def why_not(design: Design) -> str | None:
        if form.is_full and design.n_options > MAX_FULL_OPTIONS:
            return f"the full structure stops at {MAX_FULL_OPTIONS} options"
        return reward_model.why_not(design)

    def why_not_by_default(design: Design) -> str | None:
        if form.is_full and design.n_options == 2:
            return "with two options it adds little or nothing to the plain form"
        if form.is_full and not reward_model.full_by_default:
            return "slow, and not in the thesis"
        return None

    sizes = _full_sizes if form.is_full else _plain_sizes
    low_beta, high_beta = reward_model.typical_beta
    beta_factor = _EV_BETA_FACTOR if form.by_expected_value else 1
    return Model(
        name=reward_model.name + form.suffix,
        description=reward_model.description + form.note,
        family="hidden state",
        parameters=parameters,
        start=_make_start(reward_model.start, sizes, form.is_full),
        values=_make_values(reward_model.mean, sizes, form.by_expected_value),
        observe=_make_observe(reward_model.learn, reward_model.likelihood, sizes, reward_model.learns),
        drift=_make_drift(sizes),
        retune=_make_retune(reward_model.retune),
        outputs=("surprise",),
        choice_rule=choice_rule((beta_factor * low_beta, beta_factor * high_beta)),
        jumps=reward_model.learns,  # the credit jumps where another state becomes the likeliest
        why_not=why_not,
        why_not_by_default=why_not_by_default,
        redundant=reward_model.redundant,
        canonical=reward_model.canonical,
    )


def _plain_sizes(task: TaskView) -> tuple[int, int]:
    """Return the numbers of hidden states and of distributions in the plain form."""
    return task.n_options, 2


def _full_sizes(task: TaskView) -> tuple[int, int]:
    """Return the numbers of hidden states and of distributions in the `_full` and `_ev` forms."""
    return _N_ASSIGNMENTS[task.n_options], task.n_options


# Compiled code cannot look into a `RewardModel`, so each step below closes over the plain functions that it calls.


def _make_start(start_distributions: Function, sizes: Function, is_full: bool) -> Function:
    def start(p: Params, task: TaskView) -> State:
        """Return uniform beliefs, and the reward model's starting distributions."""
        n_states, n_distributions = sizes(task)
        assignment = np.empty((n_states, task.n_options), np.int64)
        for s in range(n_states):
            for k in range(task.n_options):
                if is_full:
                    assignment[s, k] = _ASSIGNMENTS[task.n_options][s, k]
                else:
                    assignment[s, k] = 0 if k == s else 1
        belief = np.full(n_states, 1 / n_states)
        scratch = np.empty(n_distributions)
        return State(belief, assignment, scratch, start_distributions(p, task, n_distributions))

    return start


def _make_values(mean: Function, sizes: Function, by_expected_value: bool) -> Function:
    def values(state: State, p: Params, task: TaskView, out: Floats) -> None:
        """Write each option's value into `out`: the worth of its distribution, averaged over the beliefs."""
        n_states, n_distributions = sizes(task)
        worth = state.scratch
        target = 0.0  # a float, since it may differ between lanes
        if n_distributions == task.n_options:
            highest_mean = -np.inf
            for d in range(n_distributions):
                worth[d] = mean(state.distributions, p, task, d) * (1 / task.span)
                is_higher = worth[d] > highest_mean + _MEAN_TIE
                target = where(is_higher, d, target)
                highest_mean = where(is_higher, worth[d], highest_mean)
        if not by_expected_value:
            for d in range(n_distributions):
                worth[d] = where(target == d, 1.0, 0.0)
        for k in range(task.n_options):
            value = 0.0
            for s in range(n_states):
                value += state.belief[s] * worth[state.assignment[s, k]]
            out[k] = value

    return values


def _make_observe(learn: Function, likelihood: Function, sizes: Function, learns: bool) -> Function:
    def observe(state: State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float]:
        """Update the distributions, and then the beliefs. Returns the chosen reward's surprise, in nats."""
        n_states, n_distributions = sizes(task)
        if learns:
            for i in range(seen.n):
                _assign_credit(state, n_states, n_distributions, seen.options[i], p.spread)
                learn(state.distributions, p, task, seen.rewards[i], state.scratch)

        surprise = np.nan
        likelihoods = state.scratch
        for i in range(seen.n):
            option = seen.options[i]
            reward = seen.rewards[i]
            for d in range(n_distributions):
                likelihoods[d] = max(likelihood(state.distributions, p, task, d, reward), _LIKELIHOOD_FLOOR)
            evidence = 0.0
            for s in range(n_states):
                state.belief[s] *= likelihoods[state.assignment[s, option]]
                evidence += state.belief[s]
            normalise(state.belief, n_states)
            if i == 0:
                surprise = -np.log(evidence)
        return (surprise,)

    return observe


def _make_drift(sizes: Function) -> Function:
    def drift(state: State, p: Params, task: TaskView) -> None:
        """End a trial with the volatility step, which allows that the hidden state may have changed."""
        n_states, _ = sizes(task)
        volatility_step(state.belief, n_states, p.volatility)

    return drift


def _make_retune(retune_distributions: Function) -> Function:
    def retune(state: State, p: Params, task: TaskView) -> None:
        """Let the reward model renew whatever it derived from the parameters."""
        retune_distributions(state.distributions, p, task)

    return retune


def _assign_credit(state: State, n_states: int, n_distributions: int, option: int, spread: float) -> None:
    """Write each distribution's credit for a reward of `option` into `state.scratch`.

    With `spread` = 0 the likeliest states share the credit, and with 1 each state takes its belief.
    """
    highest_belief = 0.0
    for s in range(n_states):
        highest_belief = max(highest_belief, state.belief[s])
    n_likeliest = 0.0
    for s in range(n_states):
        n_likeliest += where(state.belief[s] >= highest_belief - TIE, 1.0, 0.0)

    for d in range(n_distributions):
        state.scratch[d] = 0.0
    for s in range(n_states):
        winner_share = where(state.belief[s] >= highest_belief - TIE, 1 / n_likeliest, 0.0)
        state.scratch[state.assignment[s, option]] += (1 - spread) * winner_share + spread * state.belief[s]

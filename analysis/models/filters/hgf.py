"""`hgf` and `hgf_leak`: a hierarchical Gaussian filter that tracks whether the first of two options is the better.

This is the three-level binary filter, with the enhanced update of `analysis.hgf.update`. Level 2 (mean μ2, variance
σ2) holds the log odds that the first option is the better, and level 3 (μ3, σ3) how fast they change. μ2 starts at 0,
and the other three at 1. Before each input,

    σ2 gains exp(kappa·μ3 + omega), the step variance
    σ3 gains θ = exp(log_theta)

With x = (R − min)/span, the input is x for a reward of the first option and 1 − x for one of the second. Where both
are seen, it is the mean of the two. It is read through a noise of variance `perceptual_noise`. The values are
V = ±½·logit of the prediction, so `beta` is the filter's ζ. A miss changes nothing in `hgf`. In `hgf_leak`, every trial
ends with

    μ2 ← (1 − leak)·μ2

The filter is that of Mathys, Daunizeau, Friston and Stephan (2011), A Bayesian foundation for individual learning
under uncertainty, Frontiers in Human Neuroscience. Its use on graded rewards and the leak are ours.
"""

from dataclasses import replace

import numpy as np

from analysis.data.design import Design
from analysis.engine.model import Model
from analysis.engine.numerics import sigmoid
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.hgf.update import capped_exp, predicted_logit, update_parent, update_tendency
from analysis.responses.utility import choice_rule
from neig_common.arrays import Floats

# The state is one array with these entries. The last two are kept so that no trial has to compute them twice.
_N_ENTRIES = 6
MU2, SIGMA2, MU3, SIGMA3, STEP_VARIANCE, THETA = range(_N_ENTRIES)

ENHANCED = True  # the update that cannot give a negative variance, as the classic one can
LEAK = Parameter("leak", 0, 1, typical=(0.1, 0.4))

# With more omega or less noise than these ranges allow, the filter turns chaotic on graded rewards.
PARAMETERS = (
    Parameter("omega", -8, 1, typical=(-3, -0.5), limits=(-100, 20)),
    Parameter("log_theta", -8, 1, typical=(-7, -3), limits=(-100, 20)),
    Parameter("perceptual_noise", 0.1, 10, log=True, typical=(0.12, 0.4), limits=(0, 1e9)),
    Parameter("kappa", 0, 3, fixed=1),
)


def start(p: Params, task: TaskView) -> Floats:
    """Return the first state, with μ2 = 0 and σ2 = μ3 = σ3 = 1."""
    state = np.ones(_N_ENTRIES)
    state[MU2] = 0.0
    retune(state, p, task)
    return state


def retune(state: Floats, p: Params, task: TaskView) -> None:
    """Compute the step variance and θ from the current parameters."""
    state[STEP_VARIANCE] = capped_exp(p.kappa * state[MU3] + p.omega)
    state[THETA] = capped_exp(p.log_theta)


def values(state: Floats, p: Params, task: TaskView, out: Floats) -> None:
    """Write two values into `out` whose difference is the predicted log odds that the first option is the better."""
    out[0] = 0.5 * predicted_logit(state[MU2])
    out[1] = -out[0]


def observe(state: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, ...]:
    """Filter this trial's input, if a reward was seen.

    Returns the chosen option's prediction error. Then come, for the first option, the prediction before the trial,
    and μ1, μ2, σ2, μ3 and σ3 after it.
    """
    previous_mu2 = state[MU2]
    previous_sigma2 = state[SIGMA2]

    total_input = 0.0
    for i in range(seen.n):
        x = (seen.rewards[i] - task.min) / task.span
        total_input += x if seen.options[i] == 0 else 1 - x

    mu1 = np.nan
    if seen.n:
        predicted_sigma2 = previous_sigma2 + state[STEP_VARIANCE]
        mu1, state[MU2], state[SIGMA2] = update_tendency(
            previous_mu2, predicted_sigma2, total_input / seen.n, p.perceptual_noise
        )
        squared_change = state[SIGMA2] + (state[MU2] - previous_mu2) ** 2  # expected, under the posterior
        predicted_sigma3 = state[SIGMA3] + state[THETA]
        state[MU3], state[SIGMA3], state[STEP_VARIANCE] = update_parent(
            state[MU3],
            predicted_sigma3,
            previous_sigma2,
            state[STEP_VARIANCE],
            squared_change,
            p.kappa,
            p.omega,
            ENHANCED,
        )

    prediction = sigmoid(predicted_logit(previous_mu2))
    chosen_error = mu1 - prediction if choice == 0 else prediction - mu1
    return chosen_error, prediction, mu1, state[MU2], state[SIGMA2], state[MU3], state[SIGMA3]


def leak(state: Floats, p: Params, task: TaskView) -> None:
    """End a trial of `hgf_leak` by drawing μ2 toward 0, which is indifference."""
    state[MU2] *= 1 - p.leak


def _needs_two_options(design: Design) -> str | None:
    return "it tracks two options only" if design.n_options != 2 else None


_HGF = Model(
    name="hgf",
    description="Hierarchical Gaussian filter: learns which option is better, and how fast that changes",
    family="hgf",
    parameters=PARAMETERS,
    start=start,
    values=values,
    observe=observe,
    retune=retune,
    outputs=("prediction_error", "prediction", "mu1", "mu2", "sigma2", "mu3", "sigma3"),
    choice_rule=choice_rule((4, 10)),
    jumps=False,
    why_not=_needs_two_options,
)
_HGF_LEAK = replace(
    _HGF,
    name="hgf_leak",
    description="As hgf, while its belief leaks back toward indifference",
    parameters=(*PARAMETERS, LEAK),
    drift=leak,
    contains=("hgf",),
)
MODELS = (_HGF, _HGF_LEAK)

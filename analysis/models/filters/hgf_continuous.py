"""`hgf_continuous`: a two-level continuous hierarchical Gaussian filter for each option.

The input is u = (R − mid)/span. Level 1 (mean μ1, variance σ1) tracks the option's mean input, and V = μ1. Level 2
(μ2, σ2) tracks how fast that mean changes. μ1 and μ2 start at 0, σ1 at 1/12 and σ2 at 1. For each reward that is seen,

    s  = σ1 + exp(μ2 + omega)
    g  = s/(s + noise_variance)
    μ1 ← μ1 + g·(u − μ1)
    σ1 ← g·noise_variance

Then σ2 gains θ = exp(log_theta), and level 2 takes the enhanced update of `analysis.hgf.update`, with κ = 1. Every
trial ends with μ1 ← (1 − leak)·μ1. An unseen option's σ1 then gains exp(μ2 + omega), while its level 2 rests.

The filter is that of Mathys et al. (2014), Uncertainty in perception and the Hierarchical Gaussian Filter, Frontiers
in Human Neuroscience. The starting values, the leak and the rule for unseen options are ours.
"""

import numpy as np

from analysis.engine.model import Model
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.hgf.update import capped_exp, update_parent
from analysis.models.filters.hgf import ENHANCED, LEAK
from neig_common.arrays import Floats

# The state has a row for each option, with these columns. STEP_VARIANCE is exp(μ2 + omega), and WAS_SEEN is 1 from
# the option's reward until the end of that trial.
_N_COLUMNS = 7
MU1, SIGMA1, MU2, SIGMA2, STEP_VARIANCE, THETA, WAS_SEEN = range(_N_COLUMNS)

_INITIAL_SIGMA1 = 1 / 12  # the variance of a uniform distribution over the range of rewards
_KAPPA = 1.0

# With less omega or noise, or more theta, one surprise throws the second level far off, and the filter turns chaotic.
PARAMETERS = (
    Parameter("omega", -7, 0, typical=(-5, -3), limits=(-100, 20)),
    Parameter("log_theta", -8, 0, typical=(-3, -0.5), limits=(-100, 20)),
    Parameter("noise_variance", 0.01, 1, log=True, typical=(0.03, 0.08), limits=(1e-12, 1e6)),
    LEAK,
)


def start(p: Params, task: TaskView) -> Floats:
    """Return the first state, with a row for each option's filter."""
    state = np.zeros((task.n_options, _N_COLUMNS))
    for k in range(task.n_options):
        state[k, SIGMA1] = _INITIAL_SIGMA1
        state[k, SIGMA2] = 1.0
    retune(state, p, task)
    return state


def retune(state: Floats, p: Params, task: TaskView) -> None:
    """Compute each option's step variance and θ from the current parameters."""
    for k in range(task.n_options):
        state[k, STEP_VARIANCE] = capped_exp(state[k, MU2] + p.omega)
        state[k, THETA] = capped_exp(p.log_theta)


def values(state: Floats, p: Params, task: TaskView, out: Floats) -> None:
    """Write each option's V = μ1 into `out`."""
    for k in range(task.n_options):
        out[k] = state[k, MU1]


def observe(state: Floats, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, float, float]:
    """Filter each reward that was seen.

    Returns the chosen option's prediction error, in units of reward, and its updated σ1 and μ2.
    """
    chosen_error = seen.rewards[0] - task.mid - state[choice, MU1] * task.span
    for i in range(seen.n):
        row = state[seen.options[i]]
        u = (seen.rewards[i] - task.mid) * (1 / task.span)

        previous_sigma1 = row[SIGMA1]
        predicted_sigma1 = previous_sigma1 + row[STEP_VARIANCE]
        gain = predicted_sigma1 / (predicted_sigma1 + p.noise_variance)
        change = gain * (u - row[MU1])
        row[MU1] += change
        row[SIGMA1] = gain * p.noise_variance
        row[WAS_SEEN] = 1.0

        predicted_sigma2 = row[SIGMA2] + row[THETA]
        squared_change = row[SIGMA1] + change**2  # expected, under the posterior
        row[MU2], row[SIGMA2], row[STEP_VARIANCE] = update_parent(
            row[MU2],
            predicted_sigma2,
            previous_sigma1,
            row[STEP_VARIANCE],
            squared_change,
            _KAPPA,
            p.omega,
            ENHANCED,
        )
    return chosen_error, state[choice, SIGMA1], state[choice, MU2]


def drift(state: Floats, p: Params, task: TaskView) -> None:
    """End a trial: every μ1 leaks toward 0, and each unseen option's σ1 gains its step variance."""
    for k in range(task.n_options):
        state[k, MU1] *= 1 - p.leak
        state[k, SIGMA1] += state[k, STEP_VARIANCE] * (1 - state[k, WAS_SEEN])
        state[k, WAS_SEEN] = 0.0


MODEL = Model(
    name="hgf_continuous",
    description="Hierarchical Gaussian filter: tracks each option's mean, and how fast it changes (Mathys et al. 2014)",
    family="hgf",
    parameters=PARAMETERS,
    start=start,
    values=values,
    observe=observe,
    drift=drift,
    retune=retune,
    outputs=("prediction_error", "sigma1", "mu2"),
    jumps=False,
)

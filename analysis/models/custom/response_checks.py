"""Try a custom response before any fit, together with the learner that it is to serve."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from analysis.engine.compile import interpret_kernel
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.engine.model import CustomResponse
from analysis.engine.parameters import Params
from analysis.engine.response import Offer
from analysis.engine.toolkit import TaskView
from analysis.models.custom.awkward_trials import make_awkward_trials
from analysis.models.custom.checks import check_names
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

# A density is integrated over these times, in seconds: from 0.1 ms to over two hours, in even steps of log time.
_LOG_STEP = 0.005
_TIMES = np.exp(np.arange(-9, 9, _LOG_STEP))
_MASS_TOLERANCE = 0.02  # a density that jumps is integrated only roughly
_CHECKED_TRIAL = 5  # counted from 0 among the free choices; by then the options' values differ
_N_DRAWS = 2_000
_MIN_P_VALUE = 1e-6  # so low that a correct response is all but never refused


class _StepArguments(NamedTuple):
    """The arguments with which every step of a response begins, on one trial."""

    state: Any
    p: Params
    task: TaskView
    values: Floats
    offer: Offer


def check_response(learner: Learner, custom: CustomResponse, also_compiled: bool) -> None:
    """Run a custom response on made-up trials, and raise an error at its first mistake.

    `learner` must have `custom` as its response. It runs uncompiled, where an error has a line number, and then
    compiled if `also_compiled`.
    """
    rng = generator("rehearsal")
    trials = make_awkward_trials(learner, rng)
    check_names(learner)
    vector = learner.space.draw_typical(rng, {})
    if custom.probabilities is not None:
        learner.trace(vector, trials, compiled=False)
    else:
        trial_numbers = iter(range(len(trials)))

        def check_one_trial(
            state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats
        ) -> None:
            if next(trial_numbers) == _CHECKED_TRIAL:
                _check_density(custom, _StepArguments(state, p, task, values, offer), rng)

        learner.inspect_choices(vector, trials, check_one_trial)
    if also_compiled:
        Likelihood(learner, trials)(vector)
        learner.trace(vector, trials)


def _check_density(custom: CustomResponse, arguments: _StepArguments, rng: np.random.Generator) -> None:
    """Raise a NeigError unless the density integrates to 1 over options and times, and `draw` follows it."""
    log_density = interpret_kernel(custom.steps["log_density"], {})
    draw = interpret_kernel(custom.steps["draw"], {})
    options = np.flatnonzero(arguments.offer.offered).tolist()

    log_densities = []
    for option in options:
        log_densities.append([log_density(*arguments, option, time) for time in _TIMES])
    masses = np.exp(log_densities) * _TIMES * _LOG_STEP  # (option, time), since dt = t·d(log t)
    if not abs(masses.sum() - 1) < _MASS_TOLERANCE:  # NaN fails too
        raise NeigError(
            f"the density of '{custom.name}' integrates to {masses.sum():.3g} over the options on offer and all "
            "times, and not to 1. Is it that of the choice and the time together, in seconds?"
        )

    answers = [draw(*arguments, rng) for _ in range(_N_DRAWS)]
    if not all(choice in options for choice, _ in answers):
        raise NeigError(f"`draw` of '{custom.name}' must return an option on offer, and then its time.")

    # With the options' time axes laid end to end, the mass below a correctly drawn answer is uniform from 0 to 1.
    mass_below = (masses.cumsum().reshape(masses.shape) - masses / 2) / masses.sum()
    quantiles = [np.interp(time, _TIMES, mass_below[options.index(choice)]) for choice, time in answers]
    if not stats.kstest(quantiles, "uniform").pvalue > _MIN_P_VALUE:
        raise NeigError(f"the answers that '{custom.name}' draws do not follow its `log_density`.")

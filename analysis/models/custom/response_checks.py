"""Try a lab's response before any fit, on the learner that it is to serve."""

from typing import Any

import numpy as np
from scipy import stats

from analysis.engine.compile import interpret_kernel
from analysis.engine.learner import Learner
from analysis.engine.likelihood import Likelihood
from analysis.engine.model import CustomResponse
from analysis.engine.parameters import Params
from analysis.engine.response import Offer
from analysis.engine.toolkit import TaskView
from analysis.models.custom.checks import awkward_trials, check_names
from neig_common.arrays import Floats
from neig_common.errors import NeigError
from neig_common.seeds import generator

_LOG_STEP = 0.005
_TIMES = np.exp(np.arange(-9, 9, _LOG_STEP))  # seconds
_MASS_TOLERANCE = 0.02  # a density that jumps is integrated only roughly
_TRIED_TRIAL = 5  # of the free ones, by which the values differ
_N_DRAWS = 2_000
_NO_CHANCE = 1e-6  # a p-value


def check_response(learner: Learner, custom: CustomResponse, compiled: bool) -> None:
    """Run it uncompiled, where an error has a line number; and then `compiled` too, if asked."""
    rng = generator("rehearsal")
    trials = awkward_trials(learner, rng)
    check_names(learner)
    vector = learner.space.draw_typical(rng, {})
    if custom.probabilities is not None:
        learner.trace(vector, trials, compiled=False)
    else:
        n_seen = iter(range(len(trials)))

        def look(state: Any, p: Params, task: TaskView, values: Floats, offer: Offer, out: Floats) -> None:
            if next(n_seen) == _TRIED_TRIAL:
                _check_density(custom, (state, p, task, values, offer), rng)

        learner.watch_choices(vector, trials, look)
    if compiled:
        Likelihood(learner, trials)(vector)
        learner.trace(vector, trials)


def _check_density(custom: CustomResponse, trial: tuple[Any, ...], rng: np.random.Generator) -> None:
    """It must integrate to 1 over options and times, and `draw` must follow it."""
    log_density, draw = (interpret_kernel(custom.steps[name], {}) for name in ("log_density", "draw"))
    options = np.flatnonzero(trial[-1].offered).tolist()
    masses = np.exp([[log_density(*trial, k, time) for time in _TIMES] for k in options]) * _TIMES * _LOG_STEP
    if not abs(masses.sum() - 1) < _MASS_TOLERANCE:
        raise NeigError(
            f"the density of '{custom.name}' integrates to {masses.sum():.3g} over the options on offer and all "
            "times, and not to 1. Is it that of the choice and the time together, in seconds?"
        )
    # With the options laid end to end, the mass below a right draw is uniform.
    below = (masses.cumsum().reshape(masses.shape) - masses / 2) / masses.sum()
    answers = [draw(*trial, rng) for _ in range(_N_DRAWS)]
    if not all(choice in options for choice, _ in answers):
        raise NeigError(f"`draw` of '{custom.name}' must return an option on offer, and then its time.")
    shares = [np.interp(time, _TIMES, below[options.index(choice)]) for choice, time in answers]
    if not stats.kstest(shares, "uniform").pvalue > _NO_CHANCE:
        raise NeigError(f"the answers that '{custom.name}' draws do not follow its `log_density`.")

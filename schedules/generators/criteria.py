"""The number that a set must reach under a criterion. A range of best choices is drawn anew for each episode."""

from collections.abc import Iterator

import numpy as np

from neig_common.arrays import Floats
from schedules.generators.common import Check, phase_title
from schedules.spec.parts import Until
from schedules.spec.phases import Phase


def draw_criteria(phase: Phase, rng: np.random.Generator) -> Floats:
    """Draw each episode's criterion, and repeat it to shape (trial,). It is NaN if the phase has no criterion."""
    if phase.until is None:
        return np.full(phase.n_trials, np.nan)
    return np.repeat(rng.choice(_allowed_criteria(phase.until), phase.n_episodes), phase.lengths[-1])


def check_criteria(phase: Phase, criteria: Floats) -> Iterator[Check]:
    """Check that each episode has one criterion, which the task allows. `criteria` has shape (trial,)."""
    if phase.until is None:
        return
    allowed = _allowed_criteria(phase.until)
    by_episode = criteria.reshape(phase.n_episodes, -1)
    allowed_text = f"{allowed[0]:g}" if len(allowed) == 1 else f"{allowed[0]:g} to {allowed[-1]:g}"
    is_constant_in_episodes = (by_episode == by_episode[:, :1]).all()
    yield Check(
        f"Each {phase_title(phase)} episode has one criterion, of {allowed_text}",
        bool(np.isin(criteria, allowed).all() and is_constant_in_episodes),
        f"{criteria.min():g} to {criteria.max():g}",
    )


def _allowed_criteria(until: Until) -> Floats:
    """The values that a criterion can take: each number of best choices in its range, or its one accuracy."""
    if until.best:
        return np.arange(until.best[0], until.best[1] + 1, dtype=np.float64)
    return np.array([until.accuracy], np.float64).round(10)

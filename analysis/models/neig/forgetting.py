"""`neig_forget`: NEIG with tables that fade.

On each trial that shows a reward, before the reward is filed, every entry of both tables moves toward its flat start:

    entry ← entry + forgetting·(1/N − entry)

All else is as in `ordinal`. This variant is ours. It takes up a question that Sulem (2017) leaves open: what happens
when the distributions of reward change.
"""

from dataclasses import replace

from analysis.data.design import Design
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.neig import ordinal
from analysis.models.neig.tables import fade

_observe_as_neig = ordinal.make_observe(ordinal.is_probably_best)


def parameters(design: Design) -> list[Parameter]:
    """Return NEIG's parameters, and `forgetting`."""
    return [*ordinal.parameters(design), Parameter("forgetting", 0, 1, typical=(0.05, 0.3))]


def observe(state: ordinal.State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, ...]:
    """Fade the tables if a reward was seen, and then learn as NEIG does. Returns the `ordinal.OUTPUTS`."""
    if seen.n:
        fade(state.tables, p.forgetting)
    return _observe_as_neig(state, p, task, choice, seen)  # type: ignore[no-any-return]


MODEL = replace(
    ordinal.NEIG,
    name="neig_forget",
    description="As neig, while what it has learned of the rewards fades",
    parameters=parameters,
    observe=observe,
    contains=("neig",),
)

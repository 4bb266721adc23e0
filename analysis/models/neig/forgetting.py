"""NEIG with tables that fade, for the thesis's question of what happens when the distributions change."""

from dataclasses import replace

from analysis.data.design import Design
from analysis.engine.parameters import Parameter, Params
from analysis.engine.toolkit import Seen, TaskView
from analysis.models.neig import ordinal
from analysis.models.neig.tables import fade

_observe_as_neig = ordinal.observer(ordinal.believed_best)


def parameters(design: Design) -> list[Parameter]:
    return [*ordinal.parameters(design), Parameter("forgetting", 0, 1, typical=(0.05, 0.3))]


def observe(state: ordinal.State, p: Params, task: TaskView, choice: int, seen: Seen) -> tuple[float, ...]:
    if seen.n:
        fade(state.tables, p.forgetting)
    return _observe_as_neig(state, p, task, choice, seen)  # type: ignore[no-any-return]


MODEL = replace(
    ordinal.MODELS[0], name="neig_forget", parameters=parameters, observe=observe, contains=("neig",),
    description="As neig, while what it has learned of the rewards fades",
)  # fmt: skip

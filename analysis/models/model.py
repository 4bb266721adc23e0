"""What it takes to define a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.binder import Function
from analysis.design import Design
from analysis.models.parameters import CHOICE_RULE, Parameter


def no_drift(state: object, p: object, task: object) -> None:
    """Nothing happens between trials."""


def no_reason(design: Design) -> None:
    """The model suits every design."""


def no_redundancy(free: Sequence[str]) -> int:
    return 0


@dataclass(frozen=True)
class Model:
    """A learner. Likelihood, simulation and trial-wise variables all come from its four steps.

    Steps are plain functions in the part of Python that numba compiles. `p` has a field per parameter,
    and `task` is a `TaskView`.

    Attributes
    ----------
    parameters
        The learner's own, or a function from the `Design` to them. The choice rule's are added.
    start(p, task) -> state
        Begins a session. The state is an array or a tuple of arrays, which the other steps change in place.
    values(state, p, task, out)
        Writes the value of each option into `out`, before the choice.
    learn(state, p, task, choice, reward) -> tuple of floats, or None
        Runs on answered trials, and returns the variables named in `outputs`.
    drift(state, p, task)
        Runs at the end of every trial, missed or not.
    jumps
        Whether thresholds can make the likelihood jump. The search then looks harder.
    why_not, why_not_by_default
        Functions from the `Design` to a reason for leaving the model out, or to None.
    redundant
        From the free parameters' names, how many of them add no freedom and so do not count in BIC.
    """

    name: str
    parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]]
    start: Function
    values: Function
    learn: Function
    drift: Function = no_drift
    outputs: tuple[str, ...] = ()
    description: str = ""
    family: str = "custom"
    choice_rule: Sequence[Parameter] = CHOICE_RULE
    jumps: bool = True
    why_not: Callable[[Design], str | None] = no_reason
    why_not_by_default: Callable[[Design], str | None] = no_reason
    redundant: Callable[[Sequence[str]], int] = no_redundancy

    def learner_parameters(self, design: Design) -> Sequence[Parameter]:
        return self.parameters(design) if callable(self.parameters) else self.parameters

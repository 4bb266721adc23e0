"""What it takes to define a model: a learner, and perhaps a response of its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.data.design import Design
from analysis.engine.compile import Function
from analysis.engine.parameters import Parameter
from neig_common.errors import NeigError

STEPS = ("start", "values", "learn", "observe", "drift", "retune")


def is_plain_name(name: str) -> bool:
    """Whether it can name a model or a response: up to 40 lower-case letters, digits and underscores."""
    return re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) is not None


def no_learning(state: object, p: object, task: object, choice: int, outcome: object) -> None:
    """The outcome changes nothing here."""


def no_change(state: object, p: object, task: object) -> None:
    """The state stays as it is."""


def no_reason(design: Design) -> None:
    """The model suits every design."""


def as_it_is(values: dict[str, float]) -> dict[str, float]:
    return values


def no_redundancy(free: Sequence[str]) -> int:
    return 0


@dataclass(frozen=True)
class CustomResponse:
    """A response of your own, which turns a learner's values into an answer. See docs/own-response.md.

    Give either `probabilities`, or both `log_density` and `draw`. They are steps, as a `Model`'s are. `values` has
    each option's V, and `offer` has `offered`, `last_choice` and `columns`.

    Attributes
    ----------
    parameters
        All its own, or a function from the `Design` to them. Not even `beta` is added.
    probabilities(state, p, task, values, offer, out)
        Writes the probability of each option on offer into `out`, which begins as zeros.
    log_density(state, p, task, values, offer, choice, rt) -> float
        Of that choice and that reaction time, in seconds, together.
    draw(state, p, task, values, offer, rng) -> (choice, rt)
        One answer from that density. `rng` is a NumPy generator.
    columns
        Numeric columns of the trials. `offer.columns[j, k]` is the j-th for option k: from the columns NAME_A,
        NAME_B, …, or else from the one column NAME.
    why_not
        A function from the `Design` to a reason why the response does not apply, or to None.
    """

    name: str
    parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]]
    probabilities: Function | None = None
    log_density: Function | None = None
    draw: Function | None = None
    columns: tuple[str, ...] = ()
    description: str = ""
    why_not: Callable[[Design], str | None] = no_reason

    def __post_init__(self) -> None:
        if set(self.steps) not in ({"probabilities"}, {"log_density", "draw"}):
            raise NeigError(
                f"The response '{self.name}' needs either probabilities, or both log_density and draw."
            )

    @property
    def steps(self) -> dict[str, Function]:
        steps = {"probabilities": self.probabilities, "log_density": self.log_density, "draw": self.draw}
        return {name: step for name, step in steps.items() if step is not None}


@dataclass(frozen=True)
class Model:
    """A learner. Its likelihood, simulation and trial-wise variables all come from its steps.

    Steps are plain functions in the part of Python that numba compiles. `p` has a field per parameter,
    and `task` is a `TaskView`.

    Attributes
    ----------
    parameters
        The learner's own, or a function from the `Design` to them. The response's are added.
    start(p, task) -> state
        Begins a game. The state is an array or a tuple of arrays, which the other steps change in place.
    values(state, p, task, out)
        Writes the value of each option into `out`, before the choice.
    learn(state, p, task, choice, reward) -> tuple of floats, or None
        Runs where the chosen reward was seen, and returns the variables named in `outputs`.
    observe(state, p, task, choice, seen)
        Runs after it on every answered trial, with all that was `Seen`. Without `learn`, it returns the outputs.
    drift(state, p, task)
        Runs at the end of every trial, missed or not.
    retune(state, p, task)
        Runs where a parameter changes its level, to renew whatever `start` derived from it.
    columns
        Numeric columns of the trials, which steps find in `task.columns` in this order.
    choice_rule
        Those of the response's parameters that the model has, with its own ranges; by default all.
    jumps
        Whether thresholds can make the likelihood jump. The search then looks harder.
    why_not, why_not_by_default
        Functions from the `Design` to a reason for leaving the model out, or to None.
    redundant
        From the free parameters' names, how many of them add no freedom and so do not count in BIC.
    canonical
        Where several settings give the same choices: from the parameters by name, to the one to report.
    contains
        The models that are special cases of this one, or a function from the `Design` to them.
    response
        One of your own, which this model keeps whatever the others of a run have.
    """

    name: str
    parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]]
    start: Function
    values: Function
    learn: Function = no_learning
    drift: Function = no_change
    outputs: tuple[str, ...] = ()
    description: str = ""
    family: str = "custom"
    choice_rule: Sequence[Parameter] | None = None
    jumps: bool = True
    why_not: Callable[[Design], str | None] = no_reason
    why_not_by_default: Callable[[Design], str | None] = no_reason
    redundant: Callable[[Sequence[str]], int] = no_redundancy
    observe: Function = no_learning
    retune: Function = no_change
    columns: tuple[str, ...] = ()
    canonical: Callable[[dict[str, float]], dict[str, float]] = as_it_is
    contains: Sequence[str] | Callable[[Design], Sequence[str]] = ()
    response: CustomResponse | None = None

    @property
    def steps(self) -> dict[str, Function]:
        return {name: getattr(self, name) for name in STEPS}

    def learner_parameters(self, design: Design) -> Sequence[Parameter]:
        return self.parameters(design) if callable(self.parameters) else self.parameters

    def special_cases(self, design: Design) -> Sequence[str]:
        return self.contains(design) if callable(self.contains) else self.contains

    def reason_against(self, design: Design) -> str | None:
        """A model applies if it applies to every game, with the same parameters."""
        if reason := next(filter(None, map(self.why_not, design.by_size)), None):
            return reason
        names = {
            tuple(s.name for p in self.learner_parameters(own) for s in p.scalars()) for own in design.by_size
        }
        return (
            "its parameters depend on the number of options, which differs between games"
            if len(names) > 1
            else None
        )

    def reason_not_default(self, design: Design) -> str | None:
        return self.reason_against(design) or next(
            filter(None, map(self.why_not_by_default, design.by_size)), None
        )

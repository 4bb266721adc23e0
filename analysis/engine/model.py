"""What it takes to define a model: a learner, and perhaps a response of its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analysis.data.design import Design
from analysis.engine.compile import Function
from analysis.engine.parameters import Parameter, all_scalars
from neig_common.errors import NeigError

STEPS = ("start", "values", "learn", "observe", "drift", "retune")


def is_plain_name(name: str) -> bool:
    """Return whether `name` suits a model or a response: a letter, then up to 39 of a–z, 0–9 and _, in lower case."""
    return re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) is not None


def no_learning(state: object, p: object, task: object, choice: int, outcome: object) -> None:
    """Ignore the outcome. This is the default of the steps `learn` and `observe`."""


def no_change(state: object, p: object, task: object) -> None:
    """Leave the state as it is. This is the default of the steps `drift` and `retune`."""


def no_reason(design: Design) -> None:
    """Give no reason against any design. This is the default of `why_not`."""


def unchanged_values(values: dict[str, float]) -> dict[str, float]:
    """Return the parameters' values unchanged. This is the default of `Model.canonical`."""
    return values


def no_redundancy(free: Sequence[str]) -> int:
    """Count none of the free parameters as redundant. This is the default of `Model.redundant`."""
    return 0


@dataclass(frozen=True)
class CustomResponse:
    """A response of your own, which turns a learner's values into an answer. See docs/own-response.md.

    Give either `probabilities`, or both `log_density` and `draw`. They are steps, as a `Model`'s are, and are given
    the same `state`, `p` and `task`. `values` has each option's V, and `offer` has `offered`, `last_choice` and
    `columns`.

    Parameters
    ----------
    name : str
        Up to 40 lower-case letters, digits and underscores, beginning with a letter.
    parameters : sequence of Parameter, or callable
        All of the response's parameters, or a function from the `Design` to them. Not even `beta` is added.
    probabilities : callable, optional
        `probabilities(state, p, task, values, offer, out)` writes the probability of each option on offer into
        `out`, which begins as zeros.
    log_density : callable, optional
        `log_density(state, p, task, values, offer, choice, rt)` returns the log of the joint density of that
        choice and that reaction time, in seconds.
    draw : callable, optional
        `draw(state, p, task, values, offer, rng)` returns one `(choice, rt)` from that density. `rng` is a NumPy
        generator.
    columns : tuple of str
        Numeric columns of the trials. `offer.columns[j, k]` is the j-th for option k: from the columns NAME_A,
        NAME_B, …, or else from the one column NAME.
    description : str
        A sentence for the report's methods.
    why_not : callable
        A function from the `Design` to a reason why the response does not apply, or to None.
    jumps : bool
        Whether thresholds can make the probabilities jump, as in an ε-greedy rule. The search then looks harder.
    """

    name: str
    parameters: Sequence[Parameter] | Callable[[Design], Sequence[Parameter]]
    probabilities: Function | None = None
    log_density: Function | None = None
    draw: Function | None = None
    columns: tuple[str, ...] = ()
    description: str = ""
    why_not: Callable[[Design], str | None] = no_reason
    jumps: bool = True

    def __post_init__(self) -> None:
        if set(self.steps) not in ({"probabilities"}, {"log_density", "draw"}):
            raise NeigError(
                f"The response '{self.name}' needs either probabilities, or both log_density and draw."
            )

    @property
    def steps(self) -> dict[str, Function]:
        """The steps that were given, by name."""
        steps = {"probabilities": self.probabilities, "log_density": self.log_density, "draw": self.draw}
        return {name: step for name, step in steps.items() if step is not None}


@dataclass(frozen=True)
class Model:
    """A learning model. Its likelihood, simulation and trial-wise variables all come from its steps.

    Steps are plain functions in the part of Python that numba compiles. `p` has a field per parameter, `task` is a
    `TaskView`, and `choice` counts from 0. See docs/own-model.md.

    Parameters
    ----------
    name : str
        Up to 40 lower-case letters, digits and underscores, beginning with a letter.
    parameters : sequence of Parameter, or callable
        The learner's parameters, or a function from the `Design` to them. The response's are added.
    start : callable
        `start(p, task)` begins a game and returns the state: an array or a tuple of arrays, which the other steps
        change in place.
    values : callable
        `values(state, p, task, out)` writes the value of each option into `out`, before the choice.
    learn : callable, optional
        `learn(state, p, task, choice, reward)` runs where the chosen reward was seen. It returns a tuple with a
        float for each name in `outputs`, or None if there are none.
    drift : callable, optional
        `drift(state, p, task)` runs at the end of every trial, missed or not.
    outputs : tuple of str
        The names of the variables that `learn` returns, which become columns of the trial-wise table.
    description : str
        What the model does, for the report.
    family : str
        The name of the group of models that it belongs to.
    choice_rule : sequence of Parameter, optional
        Those of `beta`, `lapse` and `repetition` that the model has, with its own ranges; by default all three.
    jumps : bool
        Whether thresholds can make the likelihood jump. The search then looks harder.
    why_not : callable, optional
        A function from the `Design` to a reason why the model does not apply, or to None.
    why_not_by_default : callable, optional
        A function from the `Design` to a reason for leaving the model out unless it is asked for, or to None.
    redundant : callable, optional
        A function from the free parameters' names to how many of them add no freedom, and so do not count in BIC.
    observe : callable, optional
        `observe(state, p, task, choice, seen)` runs after `learn` on every answered trial, with all the rewards
        that were `Seen`. In a model without `learn`, it returns the outputs.
    retune : callable, optional
        `retune(state, p, task)` runs where a parameter changes its level, to renew whatever `start` derived from it.
    columns : tuple of str
        Numeric columns of the trials, which steps find in `task.columns` in this order.
    canonical : callable, optional
        Where several settings give the same choices: a function from the parameters' values, by name, to the
        setting to report.
    contains : sequence of str, or callable
        The names of the models that are special cases of this one, or a function from the `Design` to them.
    response : Response, optional
        A response of your own, which this model keeps whatever the others of a run have.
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
    canonical: Callable[[dict[str, float]], dict[str, float]] = unchanged_values
    contains: Sequence[str] | Callable[[Design], Sequence[str]] = ()
    response: CustomResponse | None = None

    @property
    def steps(self) -> dict[str, Function]:
        """All six steps by name, including those that were left at their defaults."""
        return {name: getattr(self, name) for name in STEPS}

    def learner_parameters(self, design: Design) -> Sequence[Parameter]:
        """Return the learner's parameters on a design, without the response's.

        Parameters
        ----------
        design : Design
            The experiment that the model is to be used on.
        """
        return self.parameters(design) if callable(self.parameters) else self.parameters

    def special_cases(self, design: Design) -> Sequence[str]:
        """Return the names of the models that are special cases of this one on a design.

        Parameters
        ----------
        design : Design
            The experiment that the model is to be used on.
        """
        return self.contains(design) if callable(self.contains) else self.contains

    def reason_against(self, design: Design) -> str | None:
        """Return why the model does not apply to a design, or None if it does.

        It applies if it applies to games of every size, with the same parameters.

        Parameters
        ----------
        design : Design
            The experiment that the model is to be used on.
        """
        if reason := _first_reason(self.why_not, design):
            return reason
        names_by_size = set()
        for sized_design in design.by_size:
            scalars = all_scalars(self.learner_parameters(sized_design))
            names_by_size.add(tuple(scalar.name for scalar in scalars))
        if len(names_by_size) > 1:
            return "its parameters depend on the number of options, which differs between games"
        return None

    def reason_not_default(self, design: Design) -> str | None:
        """Return why the model is not among a design's default models, or None if nothing keeps it out.

        Parameters
        ----------
        design : Design
            The experiment that the model is to be used on.
        """
        return self.reason_against(design) or _first_reason(self.why_not_by_default, design)


def _first_reason(why_not: Callable[[Design], str | None], design: Design) -> str | None:
    """Return the first reason that `why_not` gives for any of the design's sizes of game, or None."""
    for sized_design in design.by_size:
        if reason := why_not(sized_design):
            return reason
    return None

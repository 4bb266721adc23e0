"""What the user says of how people respond: by which response, under what deadline, and with which biases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.design import Bias
from analysis.data.labels import label
from analysis.data.option_columns import OPTION, SIDE, option_values
from analysis.engine.learner import Learner
from analysis.engine.model import CustomResponse
from analysis.engine.space import base_name
from analysis.models.custom.loading import LabResponse, read_response
from analysis.responses.built_in import RESPONSES
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, as_table, column_name
from schedules.spec.task import Task

_STAKE = "stake"
_DEADLINES = (0.05, 60.0)  # the shortest and the longest, in seconds


@dataclass(frozen=True)
class Responding:
    """The options --response, --deadline and --bias.

    Attributes
    ----------
    response
        A built-in name, the path of a file, or a lab's object. By default the softmax.
    biases
        Such as "stake", "side" or "option:A".
    divisors, fitted_deadline
        Those of an earlier fit. Any other bias's divisor is found from the trials, and their own deadline comes first.
    to_play
        Whether models are to play the trials. Then the people's own times and deadline do not matter.
    """

    response: str | Path | CustomResponse | None = None
    deadline: float | None = None
    biases: Sequence[str] = ()
    divisors: Mapping[str, float] = field(default_factory=dict)
    fitted_deadline: float | None = None
    to_play: bool = False

    def __post_init__(self) -> None:
        shortest, longest = _DEADLINES
        is_possible = isinstance(self.deadline, Real) and shortest <= self.deadline <= longest
        if self.deadline is not None and not is_possible:
            raise NeigError(
                f"{argument('deadline')} is in seconds, from {shortest:g} to {longest:g}, not {self.deadline!r}."
            )

    def find_response(self) -> str | LabResponse:
        """The name of a built-in one, or a lab's."""
        if isinstance(self.response, CustomResponse):
            return LabResponse.of(self.response)
        if (name := str(self.response or SOFTMAX.name).strip()).endswith(".py"):
            return read_response(Path(name))
        if name.lower() not in RESPONSES:
            raise NeigError(
                f"There is no response '{name}'. {suggest(name, RESPONSES)} "
                f"For one of your own, add {argument(response='FILE.py')}."
            )
        return name.lower()

    def applied_to(self, dataset: Dataset) -> Dataset:
        """With the deadline and the biases in its design."""
        design = dataset.design
        if self.deadline is not None and self.deadline != design.deadline:
            if design.task and "source" in dataset.roles and not self.to_play:
                known = (
                    f"their deadline, {design.deadline:g} s"
                    if design.deadline
                    else "that they had no deadline"
                )
                raise NeigError(f"These logs know {known}. Leave out {argument('deadline')}.")
            design = replace(design, stated_deadline=self.deadline)
        elif design.deadline is None:
            design = replace(design, stated_deadline=self.fitted_deadline)
        names = dict.fromkeys([*default_biases(dataset), *map(_bias_name, self.biases)])
        design = replace(design, biases=tuple(self._bias(name, dataset) for name in names))
        return dataset if design == dataset.design else replace(dataset, design=design)

    def timing(self, task: Task) -> Task:
        """The task with this deadline, so that simulated logs know it."""
        if self.deadline is None:
            return task
        return task.model_copy(update={"timing": task.timing.with_response(self.deadline)})

    def completed_by(self, fits: Table) -> Self:
        """With whatever a table of fits states, where the user said nothing."""
        biases = self.biases or list(filter(None, _stated(fits, "biases").split(", ")))
        headings = {bias.name: _divisor_column(bias) for bias in map(Bias, map(_bias_name, biases))}
        # A lab's response is known by its name alone, so it has to be given again.
        built_in = fits.rows(fits.words("response").isin(RESPONSES)) if "response" in fits else fits
        response = _stated(built_in, "response")
        return replace(
            self,
            response=self.response or response or None,
            biases=biases,
            divisors={name: fits.numbers(own).max() for name, own in headings.items() if _stated(fits, own)},
            fitted_deadline=float(fits.numbers("deadline").max()) if _stated(fits, "deadline") else None,
        )

    def _bias(self, name: str, dataset: Dataset) -> Bias:
        values = dataset.by_option(name)
        offered = dataset.games.offered()
        highest = np.where(offered, values, -np.inf).max(axis=1)
        lowest = np.where(offered, values, np.inf).min(axis=1)
        if (highest == lowest).all():
            message = f"{argument(biases=name)} never differs between the options on offer, so it can draw no choice."
            if not _is_indicator(name):
                message += f" It takes a column for each option, as in {name}_A and {name}_B."
            raise NeigError(message)
        if name in self.divisors:
            return Bias(name, float(self.divisors[name]))
        if name in default_biases(dataset) and dataset.design.task and dataset.design.task.stakes:
            return Bias(name, dataset.design.task.stakes.max)
        columns = option_values(name, as_table(dataset.table, "the trials"), dataset.design.options)
        return Bias(name, float(np.nanmax(np.abs(list(columns.values())))))


def default_biases(dataset: Dataset) -> tuple[str, ...]:
    """No choice in a task with stakes can be understood without them."""
    task = dataset.design.task
    has_columns = any(f"{_STAKE}_{option}" in dataset.roles for option in dataset.design.options)
    return (_STAKE,) if task and task.stakes and has_columns else ()


def response_columns(learner: Learner) -> dict[str, object]:
    """What a table of parameters must state of the response, for `completed_by`. A plain softmax has none."""
    response = learner.response
    design = learner.design
    columns: dict[str, object] = {} if response is SOFTMAX else {"response": response.name}
    if response.is_timed:
        columns["timed"] = True
    if learner.deadline:
        columns["deadline"] = learner.deadline
    if biases := [bias for bias in design.biases if bias.parameter in response.columns(design)]:
        columns["biases"] = ", ".join(bias.name for bias in biases)
        columns |= {_divisor_column(bias): bias.divisor for bias in biases if not _is_indicator(bias.name)}
    return columns


def refuse_dropped_parts(fits: Table, learner: Learner, may_differ: bool) -> None:
    """A table's other columns are ignored, but not those that show that a part of the response was forgotten.

    `fits` are the rows of this learner's model. Unless the response `may_differ`, it must be the one that they state.
    """
    has = {base_name(name) for name in learner.space.names}
    if not may_differ and "response" in fits:
        is_other = ~fits.words("response").isin(["", learner.response.name])
        fits.refuse_any(
            is_other,
            "response",
            f"is not the one in use. For one of your own, add {argument(response='FILE.py')}",
        )
    if not may_differ and "nondecision" in fits and "nondecision" not in has:
        cause = f"belongs to a response with times. Add {argument(response='diffusion')} or race"
        fits.refuse_any(fits.words("nondecision") != "", "nondecision", cause)
    for column in fits.cells.columns:
        if column.startswith("bias_") and base_name(column).removesuffix("_divisor") not in has:
            is_used = ~fits.words(column).isin(["", "0"])
            fits.refuse_any(
                is_used, column, f"is no parameter of {learner.name} here. Add it with {argument('biases')}"
            )


def _bias_name(text: str) -> str:
    before, colon, option = text.partition(":")
    return OPTION + label(option) if column_name(before) + colon == OPTION else column_name(text)


def _is_indicator(name: str) -> bool:
    return name == SIDE or name.startswith(OPTION)


def _divisor_column(bias: Bias) -> str:
    return f"{bias.parameter}_divisor"


def _stated(fits: Table, column: str) -> str:
    """The one value that the rows give in this column, if any."""
    if column not in fits:
        return ""
    cells = fits.words(column)
    first = next(filter(None, cells), "")
    fits.refuse_any(
        ~cells.isin(["", first]), column, f"differs from the '{first}' above. Take each run's fits apart"
    )
    return first

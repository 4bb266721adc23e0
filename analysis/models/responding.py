"""The settings of the response: which response is used, under what deadline, and with which biases.

They come from the user, or from the columns in which a table of earlier fits states them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np

from analysis.data.dataset import Dataset
from analysis.data.design import Bias, Design
from analysis.data.labels import label
from analysis.data.option_columns import OPTION, SIDE, option_values
from analysis.engine.learner import Learner
from analysis.engine.model import CustomResponse
from analysis.engine.space import base_name
from analysis.models.custom.loading import PickledResponse, read_response
from analysis.responses.built_in import RESPONSES
from analysis.responses.softmax import SOFTMAX
from neig_common.arguments import argument
from neig_common.errors import NeigError, suggest
from neig_common.tables import Table, as_table, column_name
from schedules.spec.task import Task

_STAKE = "stake"
# In seconds. The upper end catches a deadline that was given in milliseconds.
_MIN_DEADLINE = 0.05
_MAX_DEADLINE = 60.0


@dataclass(frozen=True)
class Responding:
    """The options --response, --deadline and --bias.

    Attributes
    ----------
    response
        The name of a built-in response, the path of a Python file, or a custom response. By default the softmax.
    deadline
        The seconds within which an answer had to come, if the user states them.
    biases
        The names of what may draw a choice besides its value, such as "stake", "side" or "option:A".
    divisors
        By bias, the number by which an earlier fit divided its columns. Any other divisor is found from the trials.
    fitted_deadline
        The deadline of an earlier fit, in seconds. It applies only if neither the user nor the trials give one.
    to_play
        Whether models are to play the trials. The participants' own times and deadline then do not matter.
    """

    response: str | Path | CustomResponse | None = None
    deadline: float | None = None
    biases: Sequence[str] = ()
    divisors: Mapping[str, float] = field(default_factory=dict)
    fitted_deadline: float | None = None
    to_play: bool = False

    def __post_init__(self) -> None:
        is_possible = isinstance(self.deadline, Real) and _MIN_DEADLINE <= self.deadline <= _MAX_DEADLINE
        if self.deadline is not None and not is_possible:
            raise NeigError(
                f"{argument('deadline')} is in seconds, from {_MIN_DEADLINE:g} to {_MAX_DEADLINE:g}, "
                f"not {self.deadline!r}."
            )

    def find_response(self) -> str | PickledResponse:
        """Return the name of the built-in response, or the custom one, which is read from its file if need be."""
        if isinstance(self.response, CustomResponse):
            return PickledResponse.of(self.response)
        name = str(self.response or SOFTMAX.name).strip()
        if name.endswith(".py"):
            return read_response(Path(name))
        if name.lower() not in RESPONSES:
            raise NeigError(
                f"There is no response '{name}'. {suggest(name, RESPONSES)} "
                f"For one of your own, add {argument(response='FILE.py')}."
            )
        return name.lower()

    def applied_to(self, dataset: Dataset) -> Dataset:
        """Return the data set with the deadline and the biases in its design, its task's default biases included."""
        design = self._design_with_deadline(dataset)
        names = dict.fromkeys([*default_biases(dataset), *map(_bias_name, self.biases)])
        design = replace(design, biases=tuple(self._make_bias(name, dataset) for name in names))
        return dataset if design == dataset.design else replace(dataset, design=design)

    def task_with_deadline(self, task: Task) -> Task:
        """Return the task with this deadline, if one is stated, so that simulated logs record it."""
        if self.deadline is None:
            return task
        return task.model_copy(update={"timing": task.timing.with_response(self.deadline)})

    def completed_by(self, fits: Table) -> Self:
        """Return these settings, filled in from a table of fits wherever the user gave none."""
        biases = self.biases or [name for name in _stated_value(fits, "biases").split(", ") if name]
        # A table knows a custom response by its name alone, so the user has to give that again.
        built_in_fits = fits.rows(fits.words("response").isin(RESPONSES)) if "response" in fits else fits
        fitted_response = _stated_value(built_in_fits, "response")

        divisors = {}
        for name in map(_bias_name, biases):
            column = _divisor_column(Bias(name))
            if _stated_value(fits, column):
                divisors[name] = fits.numbers(column).max()

        fitted_deadline = float(fits.numbers("deadline").max()) if _stated_value(fits, "deadline") else None
        return replace(
            self,
            response=self.response or fitted_response or None,
            biases=biases,
            divisors=divisors,
            fitted_deadline=fitted_deadline,
        )

    def _design_with_deadline(self, dataset: Dataset) -> Design:
        """Return the design with the deadline that applies. Logs that are to be fitted may not be contradicted."""
        design = dataset.design
        if self.deadline is not None and self.deadline != design.deadline:
            is_from_logs = design.task and "source" in dataset.roles
            if is_from_logs and not self.to_play:
                seconds = design.deadline
                logged = f"their deadline, {seconds:g} s" if seconds else "that they had no deadline"
                raise NeigError(f"These logs know {logged}. Leave out {argument('deadline')}.")
            return replace(design, stated_deadline=self.deadline)
        if design.deadline is None:
            return replace(design, stated_deadline=self.fitted_deadline)
        return design

    def _make_bias(self, name: str, dataset: Dataset) -> Bias:
        """Return a bias with its divisor: an earlier fit's, the task's highest stake, or its largest absolute value."""
        _refuse_constant_bias(name, dataset)
        if name in self.divisors:
            return Bias(name, float(self.divisors[name]))
        task = dataset.design.task
        if name in default_biases(dataset) and task and task.stakes:
            return Bias(name, task.stakes.max)
        columns = option_values(name, as_table(dataset.table, "the trials"), dataset.design.options)
        largest = np.nanmax(np.abs(list(columns.values())))
        return Bias(name, float(largest))


def default_biases(dataset: Dataset) -> tuple[str, ...]:
    """Return the biases that apply unasked: "stake" in a task with stakes, whose choices make no sense without it."""
    task = dataset.design.task
    has_columns = any(f"{_STAKE}_{option}" in dataset.roles for option in dataset.design.options)
    return (_STAKE,) if task and task.stakes and has_columns else ()


def response_columns(learner: Learner) -> dict[str, object]:
    """Return the columns in which a table of parameters states its response, deadline and biases, with their values.

    `Responding.completed_by` reads them back. A plain softmax has none.
    """
    response = learner.response
    design = learner.design
    columns: dict[str, object] = {}
    if response is not SOFTMAX:
        columns["response"] = response.name
    if response.is_timed:
        columns["timed"] = True
    if learner.deadline:
        columns["deadline"] = learner.deadline
    biases = [bias for bias in design.biases if bias.parameter in response.columns(design)]
    if biases:
        columns["biases"] = ", ".join(bias.name for bias in biases)
    for bias in biases:
        if not _is_indicator(bias.name):
            columns[_divisor_column(bias)] = bias.divisor
    return columns


def refuse_dropped_parts(fits: Table, learner: Learner, may_differ: bool) -> None:
    """Raise a NeigError if the fits were made with a response or a bias that the learner lacks.

    A table's unknown columns are otherwise ignored, so such a part would be dropped unseen.

    Parameters
    ----------
    fits
        The rows of this learner's model in a table of parameters.
    learner
        The learner that is to take those parameters.
    may_differ
        Whether the learner may have another response than the fits had. Biases are checked either way.
    """
    parameter_names = {base_name(name) for name in learner.space.names}
    if not may_differ and "response" in fits:
        is_other_response = ~fits.words("response").isin(["", learner.response.name])
        cause = f"is not the one in use. For one of your own, add {argument(response='FILE.py')}"
        fits.refuse_any(is_other_response, "response", cause)
    if not may_differ and "nondecision" in fits and "nondecision" not in parameter_names:
        cause = f"belongs to a response with times. Add {argument(response='diffusion')} or race"
        fits.refuse_any(fits.words("nondecision") != "", "nondecision", cause)
    for column in fits.cells.columns:
        if column.startswith("bias_") and base_name(column).removesuffix("_divisor") not in parameter_names:
            is_used = ~fits.words(column).isin(["", "0"])
            cause = f"is no parameter of {learner.name} here. Add it with {argument('biases')}"
            fits.refuse_any(is_used, column, cause)


def _refuse_constant_bias(name: str, dataset: Dataset) -> None:
    """Raise a NeigError if the options on offer have equal values of this bias on every trial."""
    values = dataset.by_option(name)
    offered = dataset.games.offered()
    highest = np.where(offered, values, -np.inf).max(axis=1)
    lowest = np.where(offered, values, np.inf).min(axis=1)
    if (highest == lowest).all():
        message = (
            f"{argument(biases=name)} never differs between the options on offer, so it can draw no choice."
        )
        if not _is_indicator(name):
            message += f" It takes a column for each option, as in {name}_A and {name}_B."
        raise NeigError(message)


def _bias_name(text: str) -> str:
    """Return the standard spelling of a bias that the user typed: "option:" and a label, or a column's name."""
    prefix, colon, option = text.partition(":")
    if column_name(prefix) + colon == OPTION:
        return OPTION + label(option)
    return column_name(text)


def _is_indicator(name: str) -> bool:
    """Return whether a bias is just 0 or 1 for each option, and so needs no divisor."""
    return name == SIDE or name.startswith(OPTION)


def _divisor_column(bias: Bias) -> str:
    return f"{bias.parameter}_divisor"


def _stated_value(fits: Table, column: str) -> str:
    """Return the one value that the rows give in this column, or "" if none does. Rows that differ are refused."""
    if column not in fits:
        return ""
    cells = fits.words(column)
    first = next(filter(None, cells), "")
    differs = ~cells.isin(["", first])
    fits.refuse_any(differs, column, f"differs from the '{first}' above. Take each run's fits apart")
    return first

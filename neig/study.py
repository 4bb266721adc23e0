"""The one description of a study. The command's options and the Python functions' arguments both fill it in."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import pandas as pd

from analysis.comparison.ranking import Criterion
from analysis.data.dataset import Dataset
from analysis.data.readers.people_file import ID_COLUMNS, with_people
from analysis.engine.model import CustomResponse, Model
from analysis.fitting.cohort import Fitter
from analysis.fitting.estimates import REQUIRED_COLUMNS
from analysis.fitting.fit import FitSettings, Method
from analysis.fitting.slice_fit import N_SAMPLES
from analysis.fitting.workers import Workers
from analysis.models.responding import Responding
from analysis.models.selection import ModelRequest, ParameterSettings, Priors, Selection, Varied, select_for
from analysis.pipeline import Plan
from analysis.studies.players import PlayerSource, Ranges
from neig import limits
from neig_common.arguments import argument
from neig_common.errors import NeigError
from neig_common.output_folder import OutputFolder, output_folder
from neig_common.table_reader import read_table
from neig_common.tables import Table, as_table, format_cell

PathLike = str | Path
OneModel = PathLike | Model
Models = OneModel | Iterable[OneModel] | Mapping[str, OneModel] | None
OneResponse = PathLike | CustomResponse | None
Names = str | float | Iterable[str | float] | None
TableSource: TypeAlias = PathLike | pd.DataFrame | None

_DEFAULT_HOLDOUT_SHARE = 0.25


@dataclass(frozen=True)
class Study:
    """Which models to try, how people respond, what to ask, and how to run.

    `help()` on each public function shows the descriptions below, for the arguments that it takes.

    Attributes
    ----------
    models
        Built-in names, model files (.py) or `neig.Model` objects; by default all the built-in ones that apply.
        A dictionary names variants, as in {"neig": "neig", "plain": "neig"}.
    parameters
        Fixes or frees some parameters, as in {"lapse": 0, "plain.repetition": 0, "rl.initial_value": "free"}.
    vary
        The column that each of some parameters follows, as in {"learning_rate": "condition"}. The parameter then
        has a value for each level, named as in "learning_rate[stable]".
    priors
        A prior for each of some parameters, such as {"beta": "gamma(1.2, 500)"} or one of SciPy's distributions.
        The search then maximises the posterior.
    response
        "softmax", the default; "diffusion" or "race", which model reaction times too; or a file (.py) or a
        `neig.Response` of your own.
    deadline
        In seconds, for a response with times. A free trial that was missed then counts as late.
    biases
        Each adds a parameter: "side", "option:A", or NAME for the columns NAME_A, NAME_B, …
    people
        A table or its file, with a row per participant or per session, and columns such as group, age or drug.
    covariates
        Columns on which each parameter's population mean depends.
    contrasts
        Differences between two parameters to estimate, as in "rate_up-rate_down".
    hierarchical
        Whether to sample every model's population, and not only the leading model's when a question needs it.
    exclude
        Participants to leave out of the conclusions. They are still fitted.
    exclude_if
        Rules that leave participants out of the conclusions, as in "accuracy<0.55".
    holdout
        The share of each person's last trials to predict from the earlier ones. True stands for a quarter.
    sensitivity
        Whether to refit with other values of prior_weight and spread.
    replays
        How often a fitted model plays each participant's schedule, for its curves.
    criterion
        What ranks the models: held-out "evidence", or the thesis's "bic", which is quicker.
    method
        "search" for the maximum; or "slice", the thesis's sampler, which is far slower.
    samples
        The length of each chain of the slice method.
    ranges
        The (low, high) range from which to draw each of some players' parameters, as in {"lapse": (0, 0.1)}.
        The others come from `from_fits`, or else from their typical ranges.
    from_fits
        A table of fits or its file, such as a pilot's, whose participants lend the players their parameters.
    effects
        Shifts of the players' parameters on the probit scale, as in {"learning_rate:age": 0.3}: per SD of a
        made-up score or, for the column "group", in the second of two groups.
    seed
        The same seed gives the same result.
    jobs
        How many processes to use; by default one for each core.
    scheduler
        The address of a Dask cluster to run on.
    out
        A folder for the tables and the report. Finished fits are kept there, and reused next time.
    progress
        Whether to show progress bars.
    """

    # The models
    models: Models = None
    parameters: ParameterSettings | None = None
    vary: Varied | None = None
    priors: Priors | None = None
    # The response
    response: OneResponse = None
    deadline: float | None = None
    biases: Names = None
    # The questions
    people: TableSource = None
    covariates: Names = None
    contrasts: Names = None
    hierarchical: bool = False
    exclude: Names = None
    exclude_if: Names = None
    holdout: float | None = None
    sensitivity: bool = False
    replays: int = 100
    # The fits
    criterion: Criterion = "evidence"
    method: Method = "search"
    samples: int = N_SAMPLES
    # Simulated players
    ranges: Ranges | None = None
    from_fits: TableSource = None
    effects: Mapping[str, float] | None = None
    # The run
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    out: PathLike | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        limits.SAMPLES.check("samples", self.samples)
        limits.REPLAYS.check("replays", self.replays)
        for keyword in ("parameters", "vary", "priors", "ranges", "effects"):
            check_dictionary(keyword, getattr(self, keyword))

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """The study that a function's arguments describe. Those that are not named as a field here are passed over."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    @cached_property
    def requested_models(self) -> list[ModelRequest]:
        """`models` as a list, which is empty if it asks for the default ones."""
        if self.models is None:
            return []
        if isinstance(self.models, Mapping):
            return [(name, _model_or_text(model)) for name, model in self.models.items()]
        if isinstance(self.models, OneModel):
            return [_model_or_text(self.models)]
        return [_model_or_text(model) for model in self.models]

    @cached_property
    def responding(self) -> Responding:
        """How the participants responded."""
        return Responding(self.response, self.deadline, as_names(self.biases))

    @cached_property
    def players_responding(self) -> Responding:
        """How simulated players respond: as the study says, and otherwise as in any fits that they come from."""
        responding = replace(self.responding, to_play=True)
        pilot = self.player_source.fits
        return responding if pilot is None else responding.completed_by(pilot)

    @cached_property
    def player_source(self) -> PlayerSource:
        """Where simulated players' parameters come from."""
        pilot = _as_table(self.from_fits, "the fits", REQUIRED_COLUMNS)
        return PlayerSource(self.ranges or {}, pilot, self.effects or {})

    @cached_property
    def plan(self) -> Plan:
        """What to work out beyond the fits."""
        share = _DEFAULT_HOLDOUT_SHARE if self.holdout is True else self.holdout
        return Plan(
            exclude=as_names(self.exclude, split=False),
            exclude_if=as_names(self.exclude_if, split=False),
            replays=self.replays,
            holdout=None if share is False else share,
            hierarchical=self.hierarchical,
            sensitivity=self.sensitivity,
            criterion=self.criterion,
            covariates=as_names(self.covariates),
            contrasts=as_names(self.contrasts),
        )

    @cached_property
    def fitter(self) -> Fitter:
        """What fits the models: by which method, on which processes, and where it keeps finished fits."""
        settings = FitSettings(self.method, self.seed, self.samples)
        workers = Workers(self.jobs, self.scheduler, self.progress)
        return Fitter(settings, workers, None if self.out is None else Path(self.out))

    @property
    def input_files(self) -> list[Path]:
        """The files that the study itself names, which no result may replace."""
        return [Path(source) for source in (self.people, self.from_fits) if isinstance(source, PathLike)]

    def holding_folder(
        self, command: str, names: Iterable[str], inputs: Iterable[Path] = ()
    ) -> AbstractContextManager[OutputFolder | None]:
        """Hold `out` while a command works, and check first that it may write these files. None without `out`."""
        if self.out is None:
            return nullcontext()
        return output_folder(Path(self.out), command, names, [*self.input_files, *inputs])

    def with_people(self, dataset: Dataset) -> Dataset:
        """The trials, with the columns of `people` if there is such a table."""
        table = _as_table(self.people, "people", ID_COLUMNS)
        return dataset if table is None else with_people(dataset, table)

    def select(self, dataset: Dataset, responding: Responding) -> tuple[Dataset, Selection]:
        """The trials with every column that the models read, and the models with their settings."""
        return select_for(dataset, self.requested_models, self.parameters, self.vary, responding, self.priors)


def as_names(given: Names, split: bool = True) -> list[str]:
    """One name or several, as a list of text. With `split`, a single text may hold several between commas."""
    if given is None:
        return []
    if isinstance(given, str):
        return [name.strip() for name in given.split(",")] if split else [given]
    if isinstance(given, Iterable):
        return [format_cell(name) for name in given]
    return [format_cell(given)]


def check_dictionary(keyword: str, given: object) -> None:
    """Refuse the text of an option, such as "lapse=0", or a list of them, where Python takes a dictionary."""
    if isinstance(given, str | list | tuple) and given:
        raise NeigError(f"{argument(keyword)} takes a dictionary by name, not {given!r}.")


def _model_or_text(model: OneModel) -> str | Model:
    return model if isinstance(model, Model) else str(model)


def _as_table(source: TableSource, name: str, landmarks: Collection[str]) -> Table | None:
    """A table in memory, which messages call `name`; or a file, whose header has one of the `landmarks`."""
    if source is None:
        return None
    if isinstance(source, pd.DataFrame):
        return as_table(source, name)
    return read_table(Path(source), landmarks)

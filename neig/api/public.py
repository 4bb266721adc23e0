"""What every public function shares: its help, messages in Python's terms, and the check of a table of trials."""

import inspect
import re
import warnings
from collections.abc import Callable, Iterable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

import pandas as pd

import neig
from analysis.data.dataset import Dataset
from analysis.data.readers.frames import from_frame
from neig.study import Study
from neig_common.arguments import Caller, called_from
from neig_common.errors import NeigError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Advice on an argument that the caller lacks points to the first of these that has it.
_FUNCTIONS = ("load", "fit", "report", "population", "simulate", "recover", "power", "optimise")
_PARAMETERS = "Parameters\n----------\n"
_RETURNS = "Returns\n-------\n"


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function's messages name Python's arguments, and complete its docstring from that of `Study`."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with called_from(
            Caller(is_python=True, name=function.__name__, takes=partial(_keywords, function.__name__))
        ):
            return function(*arguments, **keywords)

    call.__doc__ = _with_every_argument(function)
    return call


def warn(messages: Iterable[str]) -> None:
    """Issue each message as a warning, against the line of the user's script that called the public function."""
    for message in messages:
        warnings.warn(message, stacklevel=4)


def checked_frame(given: object, keyword: str) -> pd.DataFrame:
    """The argument of this name, which must be a DataFrame."""
    if not isinstance(given, pd.DataFrame):
        raise NeigError(f"`{keyword}` must be a pandas DataFrame, not a {type(given).__name__}.")
    return given


def dataset_of(trials: pd.DataFrame, study: Study) -> Dataset:
    """A script's trials, with the study's `people`. They are checked again, since it may have changed the rows."""
    dataset = study.with_people(from_frame(checked_frame(trials, "trials")))
    n_known_notes = len(trials.attrs.get("notes", ()))
    warn(dataset.notes[n_known_notes:])
    return dataset


def _keywords(caller: str) -> dict[str, list[str]]:
    """The names of the arguments of the calling function and of each that advice may point to, by function."""
    return {name: list(inspect.signature(getattr(neig, name)).parameters) for name in (*_FUNCTIONS, caller)}


def _with_every_argument(function: Callable[..., object]) -> str:
    """The function's docstring, with a description of each argument: its own, or else the one in `Study`."""
    introduction, _, rest = (inspect.getdoc(function) or "").partition(_PARAMETERS)
    described_here, _, returns = rest.partition(_RETURNS)
    descriptions = _descriptions(inspect.getdoc(Study) or "") | _descriptions(described_here)
    names = inspect.signature(function).parameters
    entries = "".join(f"{name}\n{descriptions[name]}" for name in names if name in descriptions)
    return f"{introduction}{_PARAMETERS}{entries}\n{_RETURNS}{returns}"


def _descriptions(docstring: str) -> dict[str, str]:
    """Each name that has a line to itself, with the indented lines under it."""
    return dict(re.findall(r"^(\w+)\n((?: +.+\n)+)", docstring + "\n", flags=re.MULTILINE))

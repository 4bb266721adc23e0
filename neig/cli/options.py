"""Options that several commands share. A command's parameter is named as in Python, and its option may differ."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from neig import limits
from neig.cli.parsing import all_listed, assignments, intervals, listed, numbers

if TYPE_CHECKING:
    from neig.study import Study

Paths = Annotated[list[Path], Argument(metavar="PATH...", help="Logs or tables, or folders of them.")]
Out = Annotated[Path, Option(metavar="DIR", help="Where to write.")]
TableOut = Annotated[Path | None, Option(metavar="FILE.csv", help="Write the table to this new file.")]
TaskName = Annotated[str, Option(help="A built-in task, such as continuous, or a YAML file.")]
Params = Annotated[Path, Option(metavar="FILE.csv", help="Columns participant, model and the parameters.")]

# The models
Models = Annotated[
    str | None,
    Option(
        metavar="A,B",
        help="Names, model files (.py), variants (NAME=MODEL), or 'default' for all that apply.",
    ),
]
ModelFiles = Annotated[str | None, Option(metavar="FILE.py", help="The files of any models of your own.")]
Parameters = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="NAME=VALUE",
        help="Fix a parameter; NAME=free frees it; MODEL.NAME is for one model.",
    ),
]
Vary = Annotated[
    list[str] | None,
    Option(metavar="NAME=COLUMN", help="A value of the parameter for each level of the column."),
]
Priors = Annotated[
    list[str] | None,
    Option(
        "--prior", metavar="NAME=FAMILY(…)", help="Maximise the posterior, as with 'beta=gamma(1.2, 500)'."
    ),
]

# The response
Response = Annotated[
    str | None,
    Option(
        metavar="NAME", help="softmax; diffusion or race, with reaction times; or a file (.py) of your own."
    ),
]
Deadline = Annotated[
    float | None, Option(metavar="SECONDS", help="For a response with times. neig's logs know their own.")
]
Biases = Annotated[
    list[str] | None,
    Option(
        "--bias", metavar="NAME", help="Add a bias: side, option:A, or NAME for the columns NAME_A, NAME_B, …"
    ),
]

# The questions
People = Annotated[
    Path | None, Option(metavar="FILE", help="A row per participant or per session: group, age, drug.")
]
Covariates = Annotated[
    list[str] | None, Option("--covariate", metavar="COLUMN", help="Does it change the parameters?")
]
Contrasts = Annotated[list[str] | None, Option("--contrast", metavar="A-B", help="Do two parameters differ?")]
Hierarchical = Annotated[bool, Option("--hierarchical", help="Also fit every model's population.")]
Exclude = Annotated[list[str] | None, Option(metavar="ID[,ID]", help="Leave these out of the conclusions.")]
ExcludeIf = Annotated[
    list[str] | None, Option(metavar="RULE", help='Leave out those who meet a rule, as in "accuracy<0.55".')
]
Holdout = Annotated[bool, Option("--holdout", help="Also score each model on later, unfitted trials.")]
HoldoutShare = Annotated[
    float | None, Option(min=0.01, max=0.9, help="The share of trials to hold out.  [default: 0.25]")
]
Sensitivity = Annotated[bool, Option("--sensitivity", help="Also refit with other prior_weight and spread.")]
Replays = Annotated[
    int, Option(min=limits.REPLAYS.low, max=limits.REPLAYS.high, help="Of each schedule; the thesis used 1.")
]

# The fits
Criterion = Annotated[
    Literal["evidence", "bic"], Option(help="What ranks the models: held-out evidence, or the thesis's BIC.")
]
Method = Annotated[Literal["search", "slice"], Option(help="slice is the thesis's, and far slower.")]
Samples = Annotated[int, Option(min=limits.SAMPLES.low, max=limits.SAMPLES.high, help="In each slice chain.")]

# Simulated players
Ranges = Annotated[
    list[str] | None, Option("--range", metavar="NAME=LOW:HIGH", help="Where to draw a parameter from.")
]
FromFits = Annotated[
    Path | None, Option(metavar="fits.csv", help="Take players' parameters from these fits.")
]
Effects = Annotated[
    list[str] | None,
    Option(
        "--effect",
        metavar="NAME:COLUMN=SIZE",
        help="Shift a parameter on the probit scale, by group or by a made-up score.",
    ),
]

# The run
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(min=1, max=1024, help="Processes to use.  [default: all cores]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]

# How the text of an option becomes the value that a `Study` takes. Typer has parsed the others already.
_PARSERS: Mapping[str, Callable[[Any], object]] = {
    "models": listed,
    "parameters": partial(assignments, "--set"),
    "vary": partial(assignments, "--vary"),
    "priors": partial(assignments, "--prior"),
    "biases": all_listed,
    "covariates": all_listed,
    "ranges": partial(intervals, "--range"),
    "effects": partial(numbers, "--effect"),
}


def study_of(options: Mapping[str, Any]) -> "Study":
    """The study that a command's options describe, by the names of its parameters. It shows progress bars."""
    from neig.study import Study

    parsed = {name: parse(options[name]) for name, parse in _PARSERS.items() if name in options}
    return Study.of({**options, **parsed, "progress": True})

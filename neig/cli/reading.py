"""The options that say how to read a table of trials, which several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from neig.cli.parsing import all_listed, assignments, listed, values_by_name
from neig.cli.printing import note
from neig_common.errors import NeigError

if TYPE_CHECKING:
    from analysis.data.dataset import Dataset
    from analysis.data.readers.hints import Hints
    from analysis.models.responding import Responding
    from neig.study import Study


def _hints(
    task: Annotated[
        str | None, Option(help="The task: a built-in name or a YAML file. Logs need none.")
    ] = None,
    rewards: Annotated[
        str | None, Option(metavar="MIN:MAX[:STEP]", help="The possible rewards of a plain table.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="The column that plays a role, or an expression such as RT/1000."),
    ] = None,
    options: Annotated[
        str | None, Option(metavar="A,B", help="The options, if the choices do not show them all.")
    ] = None,
    positions: Annotated[
        str | None, Option(metavar="0,1", help="How a choice names each column of offers.")
    ] = None,
    shown: Annotated[Literal["chosen", "all", "none"] | None, Option(help="Whose rewards were seen.")] = None,
    miss: Annotated[list[str] | None, Option(metavar="CODE", help="A choice that stands for a miss.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COLUMN=VALUE", help="Only those rows.")] = None,
    opens: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="An event that opens a trial of several rows.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="It plays no role, whatever its name.")
    ] = None,
) -> "Hints":
    """What these options say of a table."""
    from analysis.data.readers.hints import Hints

    return Hints(
        task=task,
        rewards=rewards,
        options=listed(options),
        columns=assignments("--column", column),
        positions=listed(positions) or (),
        shown=shown,
        miss=miss or (),
        where=values_by_name("--where", where),
        opens=values_by_name("--opens", opens),
        ignore=tuple(all_listed(ignore)),
    )


def reads_trials(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `_hints` in place of its keyword `hints`."""
    shared = inspect.signature(_hints).parameters
    its_own = [
        parameter for name, parameter in inspect.signature(command).parameters.items() if name != "hints"
    ]

    @wraps(command)
    def call(**arguments: Any) -> None:
        hints = _hints(**{name: arguments.pop(name) for name in shared})
        command(**arguments, hints=hints)

    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*its_own, *shared.values())
    ]
    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def read_data(paths: list[Path], hints: "Hints", study: "Study", responding: "Responding") -> "Dataset":
    """Read trials, add the study's `people`, and print what was understood.

    A column that the study or the response uses is not reported as unused.
    """
    from analysis.data.readers.load import load_dataset
    from analysis.data.readers.summary import summarise

    if not paths:
        raise NeigError("Name the logs or tables to read.")
    columns_in_use = [*(study.vary or {}).values(), *responding.biases]
    dataset = study.with_people(load_dataset(paths, replace(hints, in_use=columns_in_use)))
    for message in (*dataset.notes, summarise(dataset, columns_in_use)):
        note(message)
    return dataset

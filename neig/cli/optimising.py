"""The command that searches for a better task."""

from pathlib import Path
from typing import Annotated

from typer import Option

from neig import limits
from neig.cli import options as opt
from neig.cli.options import study_of
from neig.cli.parsing import all_listed, intervals
from neig.cli.printing import print_lead

_MEANS = "means"  # the one value of --free that takes no range


def optimise(
    seed: opt.Seed,
    out: Annotated[Path, Option(metavar="FILE.yaml", help="The new task. Its report goes beside it.")],
    task: opt.TaskName = "continuous",
    models: Annotated[str | None, Option(metavar="A,B", help="The models to tell apart.")] = None,
    parameter: Annotated[
        str | None, Option(metavar="MODEL.NAME", help="Measure this parameter best, instead.")
    ] = None,
    pin: Annotated[
        list[str] | None, Option(metavar="KEY", help="Keep this setting of the task, such as episodes.")
    ] = None,
    free: Annotated[
        list[str] | None,
        Option(metavar="KEY=LOW:HIGH", help="Search this number of the task too; 'means' frees the means."),
    ] = None,
    accuracy: Annotated[
        float,
        Option(
            min=limits.ACCURACY_SHIFT.low,
            max=limits.ACCURACY_SHIFT.high,
            metavar="POINTS",
            help="How far the players' accuracy may move.",
        ),
    ] = 5,
    designs: Annotated[
        int, Option(min=limits.DESIGNS.low, max=limits.DESIGNS.high, help="How many to try.")
    ] = 288,
    parameters: opt.Parameters = None,
    ranges: opt.Ranges = None,
    from_fits: opt.FromFits = None,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Search for the task that best tells some models apart, or best measures a parameter."""
    study = study_of(locals())
    from neig.procedures import optimising

    freed = free or []
    search = optimising.TaskSearch(
        task=task,
        parameter=parameter,
        pin=all_listed(pin),
        free=intervals("--free", [item for item in freed if item != _MEANS]),
        free_means=_MEANS in freed,
        accuracy=accuracy,
        designs=designs,
    )
    result = optimising.optimise(study, search)
    print_lead(result.report, optimising.report_folder(out))
    print(f"Wrote {out}." if result.task_text else f"{out} was not written: keep the task as it is.")

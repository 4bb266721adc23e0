"""Commands that work on simulated players."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from neig import limits
from neig.cli import options as opt
from neig.cli.options import study_of
from neig.cli.parsing import counts, listed, numbers
from neig.cli.printing import print_lead
from neig.cli.reading import read_data, reads_trials
from neig_common.errors import NeigError, suggest

if TYPE_CHECKING:
    from analysis.data.readers.hints import Hints
    from neig.procedures.simulating import RecordedTrials
    from neig.study import Study
    from schedules.spec.task import Task

TrialsToPlay = Annotated[
    list[Path] | None, Argument(metavar="[PATH...]", help="Play a study's own trials, and not a task's.")
]


def simulate(
    model: Annotated[str, Option(help="A name, or a model file.")],
    out: opt.Out,
    task: opt.TaskName = "continuous",
    participants: Annotated[int, Option(min=limits.COUNT.low, help="How many players.")] = 25,
    parameters: opt.Parameters = None,
    ranges: opt.Ranges = None,
    from_fits: opt.FromFits = None,
    vary: opt.Vary = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    effects: opt.Effects = None,
    seed: opt.Seed = 0,
) -> None:
    """Write the logs of simulated players. Parameters that are not set are drawn from typical ranges."""
    study = study_of(locals())
    from analysis.studies.simulated_logs import write_cohort
    from schedules.files.task_file import load_task

    played_task = load_task(task)
    name = write_cohort(
        played_task,
        model,
        participants,
        study.player_source,
        study.parameters or {},
        study.vary or {},
        study.players_responding,
        seed,
        out,
    )
    print(
        f"Wrote {participants} simulated {name} players of '{played_task.name}' to {out}; "
        "true_parameters.csv has their parameters."
    )


@reads_trials
def recover(
    paths: TrialsToPlay = None,
    out: opt.Out = Path("recovery"),
    models: opt.Models = None,
    participants: Annotated[
        int, Option(min=limits.RECOVERY_PLAYERS.low, help="Simulated for each model.")
    ] = 20,
    parameters: opt.Parameters = None,
    ranges: opt.Ranges = None,
    from_fits: opt.FromFits = None,
    vary: opt.Vary = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    criterion: opt.Criterion = "evidence",
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
    *,
    hints: "Hints",
) -> None:
    """Find which parameters and which models a task, or a study's own trials, can tell apart."""
    study = study_of(locals())
    from neig.procedures import simulating

    _, make_report = simulating.recover(study, _design(paths, hints, study), participants)
    print_lead(make_report(), out)


@reads_trials
def power(
    paths: TrialsToPlay = None,
    out: opt.Out = Path("power"),
    models: opt.Models = "neig,nrl",
    change: Annotated[
        str | None,
        Option(
            metavar="NAME=SIZE",
            help="Detect this change in a parameter: between two groups, or with --vary within people.",
        ),
    ] = None,
    participants: Annotated[
        str | None, Option(metavar="N,N", help="Sizes of study.  [default: 5 to 48; with --change, 8 to 256]")
    ] = None,
    trials: Annotated[
        str | None, Option(metavar="N,N", help="Lengths of session.  [default: ⅛, ¼, ½ and all of the task]")
    ] = None,
    pool: Annotated[int, Option(min=limits.POOL.low, help="Players fitted for each model and length.")] = 100,
    parameters: opt.Parameters = None,
    ranges: opt.Ranges = None,
    from_fits: opt.FromFits = None,
    vary: opt.Vary = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    criterion: opt.Criterion = "evidence",
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
    *,
    hints: "Hints",
) -> None:
    """Find how many participants and trials it takes to name the true model, or to detect a change."""
    study = study_of(locals())
    from neig.procedures import simulating

    table, make_report = simulating.power(
        study,
        _design(paths, hints, study),
        participants=counts("--participants", participants),
        trials=counts("--trials", trials),
        pool=pool,
        change=numbers("--change", [change]) if change else {},
    )
    print(table.round(2).to_string(index=False))
    print_lead(make_report(), out)


def reproduce(
    out: opt.Out = Path("reproduction"),
    only: Annotated[
        str | None, Option(metavar="A,B", help="Some of the simulations; a wrong name lists them.")
    ] = None,
    people_trials: Annotated[
        Path | None, Option("--people", help="A table with rewards of 0 or 1, for the poster's figure 6.")
    ] = None,
    participants: Annotated[int, Option(min=3, help="Simulated for each figure.")] = 25,
    hgf_fits: Annotated[
        int, Option(min=1, max=1_000_000, help="For the poster's recovery of the HGF.")
    ] = 10_000,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
) -> None:
    """Redo the simulations of the thesis and of the HGF poster."""
    study = study_of(locals())
    from analysis.data.readers.hints import Hints
    from analysis.report.document import PAGE, document_files
    from analysis.report.reproduction_report import reproduction_report
    from analysis.studies.reproduction import EXPERIMENTS
    from analysis.studies.reproduction.common import ReproductionSettings
    from neig_common.output_folder import output_folder

    names = listed(only) or list(EXPERIMENTS)
    if unknown := [name for name in names if name not in EXPERIMENTS]:
        raise NeigError(f"--only: there is no simulation '{unknown[0]}'. {suggest(unknown[0], EXPERIMENTS)}")
    inputs = [people_trials] if people_trials else []
    dataset = read_data(inputs, Hints(rewards="0:1"), study, study.responding) if inputs else None
    bench = ReproductionSettings(study.fitter, participants, hgf_fits, dataset)
    results = []
    with output_folder(out, "reproduce", [PAGE], inputs) as folder:
        for name in names:
            results.append(EXPERIMENTS[name](bench))
            for claim in results[-1].claims:
                print(f"[{claim.figure}] {claim.quantity}")
                print(f"    source: {claim.source}")
                print(f"    ours:   {claim.ours}", flush=True)
        folder.publish(document_files(reproduction_report(results, bench), study.fitter.workers))
    print(f"Report: {(out / PAGE).resolve()}")


def _design(paths: list[Path] | None, hints: "Hints", study: "Study") -> "Task | RecordedTrials":
    """What the players play: the trials in these files, or else the task."""
    from analysis.data.readers.hints import Hints
    from neig.procedures.simulating import RecordedTrials
    from schedules.files.task_file import DEFAULT_TASK, load_task

    if paths:
        return RecordedTrials(read_data(paths, hints, study, study.players_responding), paths)
    if hints != Hints(hints.task):
        raise NeigError("The options that say how to read a table need its PATH.")
    return load_task(hints.task or DEFAULT_TASK)

"""Commands that take trials in."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from neig.cli import options as opt
from neig.cli.options import study_of
from neig.cli.parsing import listed
from neig.cli.printing import note, put_table
from neig.cli.reading import read_data, reads_trials

if TYPE_CHECKING:
    from analysis.data.readers.hints import Hints
    from analysis.engine.parameters import Parameter
    from analysis.pipeline import Results


def models(
    task: opt.TaskName = "continuous", models: opt.ModelFiles = None, response: opt.Response = None
) -> None:
    """List the models, with their parameters on a task."""
    study = study_of(locals())
    from analysis.models.built_in import BUILT_IN
    from analysis.models.selection import select_models
    from analysis.studies.simulation import task_design
    from schedules.files.task_file import load_task

    design = task_design(load_task(task))
    selection = select_models(design, study.requested_models, response=study.responding.find_response())
    for candidate in selection.candidates:
        space = candidate.learner.space
        print(f"{candidate.name}: {candidate.learner.model.description}")
        for parameter in space.parameters:
            if parameter.name in space.names:
                print(_parameter_line(parameter))
    for name, reason in selection.left_out.items():
        print(f"{name}: {BUILT_IN[name].description}\n    Not fitted by default here: {reason}.")


def _parameter_line(parameter: "Parameter") -> str:
    """Its name, the range searched, and its fixed value or typical range."""
    searched = f"{parameter.low:g} to {parameter.high:g}"
    if parameter.log:
        searched += ", log scale"
    if parameter.fixed is None:
        low, high = parameter.typical or (parameter.low, parameter.high)
        usual = f"typically {low:.3g} to {high:.3g}"
    else:
        usual = f"fixed at {parameter.fixed:g}"
    return f"    {parameter.name:20}{searched:28}{usual}"


@reads_trials
def fit(
    paths: opt.Paths,
    out: opt.Out,
    models: opt.Models = None,
    parameters: opt.Parameters = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    priors: opt.Priors = None,
    criterion: opt.Criterion = "evidence",
    vary: opt.Vary = None,
    people: opt.People = None,
    covariates: opt.Covariates = None,
    contrasts: opt.Contrasts = None,
    hierarchical: opt.Hierarchical = False,
    method: opt.Method = "search",
    samples: opt.Samples = 30_000,
    exclude: opt.Exclude = None,
    exclude_if: opt.ExcludeIf = None,
    replays: opt.Replays = 100,
    holdout: opt.Holdout = False,
    holdout_share: opt.HoldoutShare = None,
    sensitivity: opt.Sensitivity = False,
    report: Annotated[bool, Option(help="Write report.html.")] = True,
    seed: opt.Seed = 0,
    jobs: opt.Jobs = None,
    scheduler: opt.Scheduler = None,
    *,
    hints: "Hints",
) -> None:
    """Fit and compare models, and write a report."""
    study = study_of(locals())
    from neig.procedures.fitting import analyse

    dataset = read_data(paths, hints, study, study.responding)
    excluded = []
    for text in exclude or ():
        # An ID may itself hold a comma.
        excluded += [text] if text in dataset.participants else listed(text) or []
    study = replace(study, exclude=excluded, holdout=holdout_share or holdout)
    conclude(analyse(study, dataset), out, report, [*paths, *study.input_files])


def conclude(results: "Results", out: Path, report: bool, inputs: list[Path], command: str = "fit") -> None:
    """Work the results out, write them to `out`, and print the finding. No result may replace one of the `inputs`."""
    from analysis.report.fit_report import write_results
    from analysis.report.sections.effects import effect_sentences
    from neig.procedures.fitting import unfitted_notes

    left_out = results.selection.left_out
    for reason in dict.fromkeys(left_out.values()):
        names = [name for name in left_out if left_out[name] == reason]
        note(f"Not fitted, since {reason}: {', '.join(names)}.")
    for sentence in results.dataset.missing_level_notes():
        note(sentence)
    page = write_results(results, out, report, inputs, command)
    for sentence in unfitted_notes(results):
        note(sentence)
    fitted = results.fitted
    if fitted.n_reused:
        note(f"Reused {fitted.n_reused} finished fits.")
    if n_doubtful := fitted.table["runs_disagree"].sum():
        note(
            f"In {n_doubtful} of {len(fitted.table)} fits the independent runs disagree; see runs_disagree in fits.csv."
        )
    print(*results.finding, *effect_sentences(results), f"Fits: {out / 'fits.csv'}", sep="\n")
    if report:
        print(f"Report: {page.resolve()}")


@reads_trials
def score(
    paths: opt.Paths,
    params: opt.Params,
    models: opt.ModelFiles = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    vary: opt.Vary = None,
    people: opt.People = None,
    out: opt.TableOut = None,
    *,
    hints: "Hints",
) -> None:
    """Print log-likelihoods at given parameters, as CSV."""
    study = study_of(locals())
    from analysis.fitting import estimates
    from neig_common.table_reader import read_table

    table = read_table(params, estimates.REQUIRED_COLUMNS)
    dataset = read_data(paths, hints, study, study.responding.completed_by(table))
    dataset, rows = estimates.match_estimates(
        dataset, table, study.requested_models, study.vary, study.responding
    )
    put_table(estimates.score(dataset, rows), out)


@reads_trials
def trialwise(
    paths: opt.Paths,
    params: opt.Params,
    models: Annotated[
        str | None, Option(metavar="A,B", help="Only these: names, or files of your own.")
    ] = None,
    response: opt.Response = None,
    deadline: opt.Deadline = None,
    biases: opt.Biases = None,
    vary: opt.Vary = None,
    people: opt.People = None,
    out: opt.TableOut = None,
    *,
    hints: "Hints",
) -> None:
    """Print models' variables on every trial, with onsets, as CSV."""
    study = study_of(locals())
    from analysis.fitting.estimates import REQUIRED_COLUMNS, match_estimates
    from analysis.fitting.trialwise import trialwise_table
    from analysis.models.selection import find_models
    from neig_common.table_reader import read_table

    table = read_table(params, REQUIRED_COLUMNS)
    dataset = read_data(paths, hints, study, study.responding.completed_by(table))
    names = listed(models) or []
    # A variant is known by the table that holds it. Whatever else is asked for is a file, whose models have names.
    in_the_table = set(table.words("model"))
    files = [name for name in names if name not in in_the_table]
    if files:
        names += [candidate.name for candidate in find_models(dataset.design, files).candidates]
    if names:
        table = table.rows(table.words("model").isin(names))
    put_table(trialwise_table(*match_estimates(dataset, table, files, study.vary, study.responding)), out)


@reads_trials
def export_bids(
    paths: opt.Paths,
    out: opt.Out,
    author: Annotated[list[str] | None, Option(help="For dataset_description.json; repeat for each.")] = None,
    license_: Annotated[str | None, Option("--license", help="Such as CC0.")] = None,
    deadline: opt.Deadline = None,
    biases: Annotated[
        list[str] | None, Option("--bias", metavar="NAME", help="Keep the columns of this bias too.")
    ] = None,
    *,
    hints: "Hints",
) -> None:
    """Write a behavioural BIDS data set."""
    study = study_of(locals())
    from analysis.data import bids

    dataset = study.responding.applied_to(read_data(paths, hints, study, study.responding))
    bids.export_bids(dataset, out, author or [], license_)
    print(f"Wrote {len(dataset.participants)} {dataset.noun}s to {out}.")

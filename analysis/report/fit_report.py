"""The report on a fit: the finding first, then the argument for it."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from analysis.data.design import Design
from analysis.pipeline import Results
from analysis.report.document import PAGE, Document, publish_with_report
from analysis.report.sections.behaviour import behaviour_section
from analysis.report.sections.comparison import comparison_section
from analysis.report.sections.effects import effects_section
from analysis.report.sections.falsification import falsification_section, winner_outcome
from analysis.report.sections.inside_neig import neig_section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.parameters import parameter_section
from analysis.report.sections.population import population_section
from analysis.report.sections.prediction import prediction_section
from analysis.report.sections.quality import quality_section
from neig_common.errors import plural
from neig_common.output_folder import output_folder

# In the order of the page.
_SECTIONS = (
    effects_section,
    comparison_section,
    prediction_section,
    falsification_section,
    behaviour_section,
    parameter_section,
    population_section,
    neig_section,
    quality_section,
    methods_section,
)


def write_results(
    results: Results, out: Path, report: bool = True, inputs: Collection[Path] = (), command: str = "fit"
) -> Path:
    """Work out a fit's results, and write its tables and its report as one whole run.

    Parameters
    ----------
    results
        The analysis. Whatever it has not yet computed is computed here, once the folder has been checked.
    out
        The output folder.
    report
        Whether to make the report, as well as the tables.
    inputs
        The files that the run read, which must not be overwritten.
    command
        The name of the command, which the folder records as its writer.

    Returns
    -------
    Path
        Where the report's page is, or would be if there were one.
    """
    file_names = list(results.table_names)
    make_report = None
    if report:
        file_names.append(PAGE)
        make_report = partial(fit_report, results)
    with output_folder(out, command, file_names, inputs) as folder:
        publish_with_report(
            folder, results.tables(), make_report, results.fitter.workers, results.posterior_draw_files()
        )
    return out / PAGE


def fit_report(results: Results) -> Document:
    """Build the report on a fit, with the finding at its top and then every section."""
    return Document(
        title="Which model fits?",
        subtitle=_subtitle(results),
        lead=_lead(results),
        sections=[build_section(results) for build_section in _SECTIONS],
    )


def _subtitle(results: Results) -> str:
    """A line on what was fitted: the participants, their trials, the task and the number of models."""
    data = results.included
    n_people = len(data.participants)
    n_models = len(results.candidates)
    parts = [
        f"{n_people} {plural(n_people, data.noun)}",
        f"{len(data.table):,} trials",
        _describe_task(results.dataset.design),
        f"{n_models} {plural(n_models, 'model')}",
    ]
    if data.is_timed:
        parts.append("fitted to choices and reaction times")
    return ", ".join(parts)


def _describe_task(design: Design) -> str:
    """The task in a few words: by its name if it is known, or else by its number of sets or of options."""
    if design.task:
        return f"the task “{design.task.name}”"
    if len(design.sets) > 1:
        return f"{len(design.sets)} sets"
    return f"{design.n_options} options"


def _lead(results: Results) -> list[str]:
    """The finding, how the winner fared on the people's curves, and any caveat about whose data these are."""
    data = results.included
    sentences = list(results.finding)
    if results.learning.in_the_group:
        sentences.append(winner_outcome(results))
    if data.is_simulated:
        sentences.append(
            "These data are simulated: for “people” and “participants” below, read “simulated players”."
        )
    elif data.noun != "participant":
        sentences.append("These are pilot sessions, and no part of the study.")
    n_people = len(results.dataset.participants)
    n_left_out = n_people - len(data.participants)
    if n_left_out:
        sentences.append(
            f"{n_left_out} of {n_people} participants are left out; “Data quality” says who and why."
        )
    return [sentence for sentence in sentences if sentence]

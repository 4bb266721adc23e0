"""The report on a fit: the finding first, then the argument for it."""

from analysis.inquiry import Inquiry
from analysis.report.document import Document
from analysis.report.sections.behaviour import behaviour_section
from analysis.report.sections.comparison import comparison_section, prediction_section
from analysis.report.sections.falsification import falsification_section, winner_outcome
from analysis.report.sections.inside_neig import neig_section
from analysis.report.sections.methods import methods_section
from analysis.report.sections.parameters import parameter_section, population_section
from analysis.report.sections.quality import quality_section

_SECTIONS = (
    comparison_section,
    falsification_section,
    prediction_section,
    behaviour_section,
    parameter_section,
    population_section,
    neig_section,
    quality_section,
    methods_section,
)


def fit_report(inquiry: Inquiry) -> Document:
    data, design = inquiry.included, inquiry.dataset.design
    n, n_left_out = len(data.participants), len(inquiry.dataset.participants) - len(data.participants)
    who = ("simulated player" if data.is_simulated else "participant") + "s" * (n > 1)
    setting = f"the task “{design.task.name}”" if design.task else f"{design.n_options} options"
    lead = [*inquiry.finding, winner_outcome(inquiry) if inquiry.learning.in_the_group else ""]
    if data.is_simulated:
        lead.append("These data are simulated: for “people” and “participants”, read “simulated players”.")
    if n_left_out:
        lead.append(
            f"{n_left_out} of {n + n_left_out} participants are left out; “Data quality” says who and why."
        )
    models = f"{len(inquiry.candidates)} model" + "s" * (len(inquiry.candidates) > 1)
    subtitle = f"{n} {who}, {len(data.trials):,} trials, {setting}, {models}"
    return Document(
        "Which model fits?", subtitle, list(filter(None, lead)), [build(inquiry) for build in _SECTIONS]
    )

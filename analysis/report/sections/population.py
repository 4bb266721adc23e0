"""The population's medians and spread."""

from analysis.pipeline import Results
from analysis.report.document import Block, Section, Sheet
from analysis.report.sections.effects import unconverged_sentence


def population_section(results: Results) -> Section:
    """Build the section on each parameter's median and SD over people. It is empty without a hierarchical fit."""
    hierarchy = results.hierarchy
    if hierarchy is None:
        return Section("Population", [])
    blocks: list[Block] = [
        "Each person's pooled estimates are in hierarchical_fits.csv. They are drawn toward everyone, and not toward "
        "their own group or level. That makes differences smaller, so take their sizes from “Effects”."
    ]
    leading = [candidate.name for candidate in results.leading_models]
    # The section on effects has already named any leading model that did not converge.
    unconverged = [model for model in hierarchy.unconverged if model not in leading]
    if unconverged:
        blocks.append(unconverged_sentence(unconverged))

    population = hierarchy.population
    caption = "The population's median with its 95% interval, and the SD between people on the probit scale."
    blocks.append(
        Sheet("winner_population", population[population["model"].isin(leading)], caption, folded=True)
    )
    if results.plan.hierarchical:
        blocks.append(Sheet("population", population, "The population of every model.", shown=False))
    caption = "The group differences of every model pooled."
    blocks.append(Sheet("group_differences", hierarchy.differences, caption, shown=False))
    return Section("Population", blocks)

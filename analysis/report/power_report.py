"""The report of a power study."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.style import draw_chance, line_style, panels, tidy
from analysis.studies.power import ENOUGH, needed


def power_finding(table: pd.DataFrame, aim: str | None) -> list[str]:
    largest = table["participants"].max()
    by_model = [("", table)] if aim is None else table.groupby("true_model", sort=False)
    return [
        f"Participants needed to {aim} {ENOUGH:.0%} of the time, in all:"
        if aim
        else f"Participants needed to name the true model {ENOUGH:.0%} of the time, whichever it is:",
        *(
            f"{model and f'{model}, '}with {trials} trials each: {n or f'more than {largest}'}"
            for model, rows in by_model
            for trials, n in needed(rows).items()
        ),
        "This holds for players like those simulated. Real people are seldom one model, so take it as a floor.",
    ]


def power_report(table: pd.DataFrame, subtitle: str, aim: str | None = None) -> Document:
    """`aim` is the change to detect, if the study is not to name the true model."""
    success = (
        "a two-sided t-test of the separate estimates finds the change, at p < .05"
        if aim
        else "a study's report names the true model and separates it from every rival"
    )
    caption = f"The chance that {success}. Bands are 95% intervals of the simulation's error."
    wrong = "finding the opposite change" if aim else "naming a rival"
    blocks: list[Block] = [
        Chart("power", power_figure(table), caption),
        Sheet("power", table, f"“Wrong” is the chance of {wrong} instead."),
    ]
    return Document("Power", subtitle, power_finding(table, aim), [Section("Power", blocks)])


def power_figure(table: pd.DataFrame) -> Figure:
    """Power against participants: a panel for each true model, and a curve for each length and any `design`."""
    labels = table["trials"].astype(str) + " trials"
    if "design" in table:
        labels = table["design"] + ", " + labels
    by_model = table.assign(line=labels.to_numpy()).groupby("true_model", sort=False)
    figure, all_axes = panels(len(by_model), columns=2, share=True)
    for axes, (model, rows) in zip(all_axes, by_model, strict=True):
        for position, (name, line) in enumerate(rows.groupby("line", sort=False)):
            colour, dash = line_style(position)
            axes.plot(
                line["participants"],
                line["power"],
                dash,
                color=colour,
                marker="o",
                markersize=3,
                label=name,
            )
            axes.fill_between(
                line["participants"], line["low"], line["high"], color=colour, alpha=0.14, linewidth=0
            )
        draw_chance(axes, ENOUGH)
        axes.set_ylim(0, 1.02)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        tidy(axes, "Participants", "Power", f"If {model} is true")
    all_axes[-1].legend(frameon=False, loc="lower right")
    return figure

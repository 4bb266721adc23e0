"""The report of a power study."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.style import draw_reference_line, line_style, panels, tidy
from analysis.studies.power import TARGET_POWER, participants_needed


def power_report(table: pd.DataFrame, subtitle: str, aim: str | None = None) -> Document:
    """Build the report of a power study, with the numbers of participants needed at its top.

    Parameters
    ----------
    table
        A row for each `true_model` and number of `trials` and of `participants`, with the `power` and its 95%
        interval, from `low` to `high`.
    subtitle
        A line on what was simulated.
    aim
        What a study must do to succeed, in words such as "detect a change of 0.1 in lapse". If None, it must name
        the true model.
    """
    if aim:
        success = "a two-sided t-test of the separate estimates finds the change, at p < .05"
        mistake = "finding the opposite change"
    else:
        success = "a study's report names the true model and separates it from every rival"
        mistake = "naming a rival"
    figure = power_figure(table)
    caption = f"The chance that {success}. Bands are 95% intervals of the simulation's error."
    blocks: list[Block] = [
        Chart("power", figure, caption),
        Sheet("power", table, f"“Wrong” is the chance of {mistake} instead."),
    ]
    return Document("Power", subtitle, _lead(table, aim), [Section("Power", blocks)])


def power_figure(table: pd.DataFrame) -> Figure:
    """Draw power against the number of participants, with a panel for each true model.

    `table` is as for `power_report`, and each length of session has a curve. So has each value of any column `design`.
    """
    labels = table["trials"].astype(str) + " trials"
    if "design" in table:
        labels = table["design"] + ", " + labels
    by_model = table.assign(line=labels.to_numpy()).groupby("true_model", sort=False)
    figure, all_axes = panels(len(by_model), columns=2, share=True)
    for axes, (model, rows) in zip(all_axes, by_model, strict=True):
        for position, (label, line) in enumerate(rows.groupby("line", sort=False)):
            colour, dash = line_style(position)
            sizes = line["participants"]
            axes.plot(sizes, line["power"], dash, color=colour, marker="o", markersize=3, label=label)
            axes.fill_between(sizes, line["low"], line["high"], color=colour, alpha=0.14, linewidth=0)
        draw_reference_line(axes, TARGET_POWER)
        axes.set_ylim(0, 1.02)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        tidy(axes, "Participants", "Power", f"If {model} is true")
    all_axes[-1].legend(frameon=False, loc="lower right")
    return figure


def describe_needed(n_needed: int | None, largest_tried: int) -> str:
    """The number of participants needed, as text. None means that even the largest study tried was too small."""
    return str(n_needed) if n_needed else f"more than {largest_tried}"


def _lead(table: pd.DataFrame, aim: str | None) -> list[str]:
    """How many participants are needed at each length of session; with an `aim`, for each true model apart."""
    if aim:
        lines = [f"Participants needed to {aim} {TARGET_POWER:.0%} of the time, in all:"]
        by_prefix = {f"{model}, ": rows for model, rows in table.groupby("true_model", sort=False)}
    else:
        lines = [
            f"Participants needed to name the true model {TARGET_POWER:.0%} of the time, whichever it is:"
        ]
        by_prefix = {"": table}
    largest = table["participants"].max()
    for prefix, rows in by_prefix.items():
        for n_trials, n_needed in participants_needed(rows).items():
            lines.append(f"{prefix}with {n_trials} trials each: {describe_needed(n_needed, largest)}")
    lines.append(
        "This holds for players like those simulated. Real people are seldom one model, so take it as a floor."
    )
    return lines

"""Figures that set models against the people in reaction times, misses and transfer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.behaviour.curves import PEOPLE
from analysis.behaviour.time_curves import MISSES, TIMES_BY_ACCURACY, TIMES_OVER_LEARNING
from analysis.behaviour.transfer import TRANSFER
from analysis.report.curve_plots import add_pair_legend, available, axis_labels, draw_pair, line_of
from analysis.report.style import BLACK, BLUE, colour_of, draw_chance, panels, tidy


def times_figure(curves: pd.DataFrame, model: str, progress: str) -> Figure:
    """`progress` is the curve whose x the times and the misses share."""
    trial, _ = axis_labels(progress)
    kinds = [
        (list(TIMES_OVER_LEARNING), "Over learning", trial, "Reaction time (s)"),
        (list(TIMES_BY_ACCURACY), "By accuracy", "Quantile", "Reaction time (s)"),
        ([MISSES], "Misses", trial, "Share of trials missed"),
    ]
    kinds = [kind for kind in kinds if available(curves, kind[0])]
    figure, all_axes = panels(len(kinds), columns=max(2, len(kinds)), height=2.9)
    for axes, (names, title, x_label, y_label) in zip(all_axes, kinds, strict=True):
        for position, name in enumerate(names):
            people = line_of(curves, PEOPLE, name, name.rpartition(", ")[2])
            colour = colour_of(position) if len(names) > 1 else BLACK
            draw_pair(axes, people, line_of(curves, model, name), colour, geometric=name != MISSES)
        axes.set_ylim(0, 1.2 * axes.get_ylim()[1])
        tidy(axes, x_label, y_label, title)
        if len(names) > 1:
            axes.legend(
                frameon=False,
                fontsize=8,
                ncols=len(names),
                loc="upper left",
                columnspacing=1,
                handlelength=1.2,
            )
        if title == "By accuracy":
            axes.set_xticks([0.1, 0.3, 0.5, 0.7, 0.9])
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_pair_legend(figure, model)
    return figure


def transfer_shares(curves: pd.DataFrame) -> pd.DataFrame:
    """A row per source and symbol, from the poorest symbol to the richest: the mean share over participants."""
    points = curves[curves["curve"].str.startswith(TRANSFER)]
    points = points.assign(symbol=points["curve"].str.removeprefix(TRANSFER), mean_reward=points["x"])
    shares = points.groupby(["mean_reward", "symbol", "source"])["y"].agg(share="mean", standard_error="sem")
    return shares.reset_index()[["source", "symbol", "mean_reward", "share", "standard_error"]]


def transfer_figure(shares: pd.DataFrame, models: Sequence[str], chance: float) -> Figure:
    """A panel for each model, over the people's bars. `shares` is from `transfer_shares`."""
    people = shares[shares["source"] == PEOPLE].set_index("symbol")
    places = np.arange(len(people))
    columns = max(2, min(5, 32 // len(people)))
    figure, all_axes = panels(len(models), columns, height=1.5, share=True)
    figure.set_figheight(figure.get_figheight() + 1)
    for position, (axes, model) in enumerate(zip(all_axes, models, strict=True)):
        axes.bar(
            places, people["share"], yerr=people["standard_error"], color="0.82", error_kw={"linewidth": 0.8}
        )
        fitted = shares[shares["source"] == model].set_index("symbol")["share"].reindex(people.index)
        axes.plot(places, fitted, "o", color=BLUE, markersize=4)
        draw_chance(axes, chance)
        axes.set_ylim(0, 1)
        tidy(axes, title=model)
        is_lowest = position >= len(models) - columns
        axes.set_xticks(
            places, people.index if is_lowest else [], rotation=50, ha="right", rotation_mode="anchor"
        )
    figure.supxlabel("Symbol, by rising mean reward", fontsize=10)
    figure.supylabel("Share of its offers chosen", fontsize=10)
    return figure

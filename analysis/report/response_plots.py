"""Figures that set models against the people in reaction times, misses and transfer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from analysis.behaviour.curves import PEOPLE
from analysis.behaviour.time_curves import MISSES, QUANTILES, TIMES_BY_ACCURACY, TIMES_OVER_LEARNING
from analysis.behaviour.transfer import TRANSFER
from analysis.report.curve_plots import add_pair_legend, available_curves, axis_labels, draw_pair, line_of
from analysis.report.style import BLACK, BLUE, colour_of, draw_reference_line, panels, tidy

_BARS_PER_ROW = 32  # about as many as can be labelled across the page


class _TimePanel(NamedTuple):
    """One panel of `times_figure`: the names of its curves, and its labels."""

    curve_names: list[str]
    title: str
    x_label: str
    y_label: str


def times_figure(curves: pd.DataFrame, model: str, progress: str) -> Figure:
    """Draw the people's reaction times and misses against one model's.

    Parameters
    ----------
    curves
        A table of the people's curves and the model's. A panel is left out if the table has none of its curves.
    model
        The model's name.
    progress
        The curve whose x the times and the misses share: "adaptation" or "learning".
    """
    trial_label, _ = axis_labels(progress)
    over_learning = _TimePanel(list(TIMES_OVER_LEARNING), "Over learning", trial_label, "Reaction time (s)")
    by_accuracy = _TimePanel(list(TIMES_BY_ACCURACY), "By accuracy", "Quantile", "Reaction time (s)")
    misses = _TimePanel([MISSES], "Misses", trial_label, "Share of trials missed")
    shown = [
        panel for panel in (over_learning, by_accuracy, misses) if available_curves(curves, panel.curve_names)
    ]

    figure, all_axes = panels(len(shown), columns=max(2, len(shown)), height=2.9)
    for axes, panel in zip(all_axes, shown, strict=True):
        n_curves = len(panel.curve_names)
        for position, name in enumerate(panel.curve_names):
            people = line_of(curves, PEOPLE, name, label=name.split(", ")[-1])
            colour = colour_of(position) if n_curves > 1 else BLACK
            draw_pair(axes, people, line_of(curves, model, name), colour, geometric=name != MISSES)
        _, top = axes.get_ylim()
        axes.set_ylim(0, 1.2 * top)  # leaves room for the legend
        tidy(axes, panel.x_label, panel.y_label, panel.title)
        if n_curves > 1:
            axes.legend(
                frameon=False, fontsize=8, ncols=n_curves, loc="upper left", columnspacing=1, handlelength=1.2
            )
        if panel is by_accuracy:
            axes.set_xticks(QUANTILES)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
    add_pair_legend(figure, model)
    return figure


def transfer_shares(curves: pd.DataFrame) -> pd.DataFrame:
    """How often each symbol was chosen at transfer, as the mean over participants, from a table of curves.

    There is a row per `source` and `symbol`, by rising `mean_reward`, with the `share` and its `standard_error`.
    The table is empty if there are no curves of transfer.
    """
    points = curves[curves["curve"].str.startswith(TRANSFER)]
    points = points.assign(symbol=points["curve"].str.removeprefix(TRANSFER), mean_reward=points["x"])
    shares = points.groupby(["mean_reward", "symbol", "source"])["y"].agg(share="mean", standard_error="sem")
    return shares.reset_index()[["source", "symbol", "mean_reward", "share", "standard_error"]]


def transfer_figure(shares: pd.DataFrame, models: Sequence[str], chance: float) -> Figure:
    """Draw a panel for each model, with its share of each symbol as a dot over the people's bar.

    `shares` is the table from `transfer_shares`, and `chance` is the share that guessing would give.
    """
    people = shares[shares["source"] == PEOPLE].set_index("symbol")
    x = np.arange(len(people))
    n_columns = max(2, min(5, _BARS_PER_ROW // len(people)))
    figure, all_axes = panels(len(models), n_columns, height=1.5, share=True)
    figure.set_figheight(figure.get_figheight() + 1)  # an inch for the symbols' labels
    for position, (axes, model) in enumerate(zip(all_axes, models, strict=True)):
        axes.bar(x, people["share"], yerr=people["standard_error"], color="0.82", error_kw={"linewidth": 0.8})
        model_shares = shares[shares["source"] == model].set_index("symbol")["share"]
        axes.plot(x, model_shares.reindex(people.index), "o", color=BLUE, markersize=4)
        draw_reference_line(axes, chance)
        axes.set_ylim(0, 1)
        tidy(axes, title=model)
        is_lowest_in_column = position >= len(models) - n_columns
        labels = people.index if is_lowest_in_column else []
        axes.set_xticks(x, labels, rotation=50, ha="right", rotation_mode="anchor")
    figure.supxlabel("Symbol, by rising mean reward", fontsize=10)
    figure.supylabel("Share of its offers chosen", fontsize=10)
    return figure

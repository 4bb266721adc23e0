"""One look for all figures. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from neig_common.figures import PlainTextFigure

BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
BLACK, GREY = "#111111", "#8A8A8A"
_COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
_DASHES = ("-", "--", "-.", ":")
WIDTH = 10.0  # inches


def line_style(position: int) -> tuple[str, str]:
    """A colour and a dash, so that lines differ in print too."""
    return colour_of(position), _DASHES[position % len(_DASHES)]


def colour_of(position: int) -> str:
    return _COLOURS[position % len(_COLOURS)]


def new_figure(width: float = WIDTH, height: float = 3.4) -> Figure:
    return PlainTextFigure(figsize=(width, height), layout="constrained")


def panels(count: int, columns: int, height: float = 3.2, share: bool = False) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row."""
    columns, width = min(columns, count), WIDTH * min(1.0, max(count / columns, 0.55))
    rows = math.ceil(count / columns)
    figure = new_figure(width, height * rows + 0.3)
    axes = list(figure.subplots(rows, columns, squeeze=False, sharey=share).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def tidy(axes: Axes, x_label: str = "", y_label: str = "", title: str = "") -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.set_title(title, fontsize=10, loc="left")
    axes.tick_params(labelsize=9)


def use_log_scale(axes: Axes) -> None:
    """For y, once its limits are known, with enough plain labels however narrow they are."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    multiples = (1,) if high / low > 100 else (1, 2, 5) if high / low > 8 else (1, 1.5, 2, 3, 5, 7)
    axes.yaxis.set_major_locator(LogLocator(subs=multiples))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())


def draw_mean(
    axes: Axes,
    levels: pd.DataFrame,
    label: str,
    colour: str = BLACK,
    dash: str = "-",
    geometric: bool = False,
) -> None:
    """The mean over the rows, with a band of one standard error. A `geometric` one is that of the logarithms."""
    x = levels.columns.to_numpy(float)
    values = levels.map(np.log) if geometric else levels
    lines = values.mean().to_numpy() + np.outer([-1, 1], values.sem().to_numpy())
    low, high = np.exp(lines) if geometric else lines
    mean = np.exp(values.mean().to_numpy()) if geometric else values.mean().to_numpy()
    axes.plot(
        x, mean, color=colour, linestyle=dash, label=label, marker="o" if len(x) <= 10 else "", markersize=3
    )
    axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0)
    if (x % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def draw_chance(axes: Axes, level: float) -> None:
    axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":", zorder=0)


def draw_matrix(axes: Axes, table: pd.DataFrame, colour_map: str, low: float, high: float) -> None:
    """A table as shaded cells, each with its number."""
    axes.imshow(table, cmap=colour_map, vmin=low, vmax=high, aspect="auto")
    axes.set_xticks(range(table.shape[1]), table.columns, rotation=40, ha="right", fontsize=9)
    axes.set_yticks(range(table.shape[0]), table.index, fontsize=9)
    for row, values in enumerate(table.to_numpy()):
        for column, value in enumerate(values):
            if abs(value) >= 0.005:
                colour = "white" if abs(value) > 0.6 * high else BLACK
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8, color=colour)

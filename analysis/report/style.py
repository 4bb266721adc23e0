"""One look for all figures. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from neig_common.figures import PlainTextFigure

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
VERMILION = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
BLACK = "#111111"
GREY = "#8A8A8A"
_COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
_DASHES = ("-", "--", "-.", ":")

WIDTH = 10.0  # inches, of a figure that spans the page
_MIN_WIDTH_SHARE = 0.55  # of that, so that a lone panel has room for its labels
_MARGIN_HEIGHT = 0.3  # inches, beyond the rows of panels
_MAX_MARKED_POINTS = 10  # a longer curve is a plain line
_MIN_PRINTED_VALUE = 0.005  # in a matrix; anything smaller would read 0.00
_DARK_CELL = 0.6  # the share of a matrix's colour scale beyond which black numbers are hard to read


def line_style(position: int) -> tuple[str, str]:
    """The colour and the dash of a panel's line at this position, from 0. Dashes let lines differ in print too."""
    return colour_of(position), _DASHES[position % len(_DASHES)]


def colour_of(position: int) -> str:
    """The colour of a panel's line or group at this position, from 0. The colours repeat once all are used."""
    return _COLOURS[position % len(_COLOURS)]


def new_figure(width: float = WIDTH, height: float = 3.4) -> Figure:
    """An empty figure of this size in inches, which lays itself out and reads no text as mathematics."""
    return PlainTextFigure(figsize=(width, height), layout="constrained")


def panels(count: int, columns: int, height: float = 3.2, share: bool = False) -> tuple[Figure, list[Axes]]:
    """Make a figure with a grid of empty panels.

    Parameters
    ----------
    count
        The number of panels.
    columns
        How many panels would span the page. With fewer than that, the figure is narrower.
    height
        The height of one row, in inches.
    share
        Whether the panels share their y axis.

    Returns
    -------
    figure
        The whole figure.
    all_axes
        Its panels, row by row.
    """
    width = WIDTH * min(1.0, max(count / columns, _MIN_WIDTH_SHARE))
    n_columns = min(columns, count)
    n_rows = math.ceil(count / n_columns)
    figure = new_figure(width, height * n_rows + _MARGIN_HEIGHT)
    all_axes = list(figure.subplots(n_rows, n_columns, squeeze=False, sharey=share).flat)
    for spare in all_axes[count:]:
        spare.remove()
    return figure, all_axes[:count]


def tidy(axes: Axes, x_label: str = "", y_label: str = "", title: str = "") -> None:
    """Set a panel's labels and title, clearing any that is not given, and remove its top and right borders."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(x_label)
    axes.set_ylabel(y_label)
    axes.set_title(title, fontsize=10, loc="left")
    axes.tick_params(labelsize=9)


def use_log_scale(axes: Axes) -> None:
    """Make a panel's y axis logarithmic, with plain numbers as labels.

    Call it once the axis's limits are known: the narrower they are, the more ticks each power of ten gets.
    """
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    multiples: tuple[float, ...]
    if high / low > 100:
        multiples = (1,)
    elif high / low > 8:
        multiples = (1, 2, 5)
    else:
        multiples = (1, 1.5, 2, 3, 5, 7)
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
    """Draw the mean of the participants' curves, with a band of one standard error either side.

    Parameters
    ----------
    axes
        The panel to draw on.
    levels
        The curves, with a row per participant and a column per value of x. NaN is left out.
    label
        The line's name in a legend.
    colour, dash
        The line's style, in Matplotlib's terms.
    geometric
        Whether to take the mean and its error over logarithms, as suits reaction times.
    """
    x = levels.columns.to_numpy(float)
    values = levels.map(np.log) if geometric else levels
    mean = values.mean().to_numpy()
    standard_error = values.sem().to_numpy()
    low = mean - standard_error
    high = mean + standard_error
    if geometric:
        low, mean, high = np.exp([low, mean, high])
    marker = "o" if len(x) <= _MAX_MARKED_POINTS else ""
    axes.plot(x, mean, color=colour, linestyle=dash, label=label, marker=marker, markersize=3)
    axes.fill_between(x, low, high, color=colour, alpha=0.14, linewidth=0)
    if (x % 1 == 0).all():
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))


def draw_reference_line(axes: Axes, level: float) -> None:
    """Draw a dotted line across a panel, at a height to compare with, such as chance."""
    axes.axhline(level, color=GREY, linewidth=0.8, linestyle=":", zorder=0)


def draw_matrix(axes: Axes, table: pd.DataFrame, colour_map: str, low: float, high: float) -> None:
    """Draw a table as cells, each with its number, shaded by a Matplotlib colour map that runs from `low` to `high`."""
    n_rows, n_columns = table.shape
    axes.imshow(table, cmap=colour_map, vmin=low, vmax=high, aspect="auto")
    axes.set_xticks(range(n_columns), table.columns, rotation=40, ha="right", fontsize=9)
    axes.set_yticks(range(n_rows), table.index, fontsize=9)
    for row, values in enumerate(table.to_numpy()):
        for column, value in enumerate(values):
            if abs(value) >= _MIN_PRINTED_VALUE:
                colour = "white" if abs(value) > _DARK_CELL * high else BLACK
                axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=8, color=colour)

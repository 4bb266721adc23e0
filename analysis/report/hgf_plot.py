"""Draw the beliefs of a hierarchical Gaussian filter, trial by trial."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, FigureBase
from numpy.typing import ArrayLike

from analysis.report.style import BLUE, GREY, ORANGE, new_figure, tidy

_RESPONSE_OFFSET = 0.15  # binary responses are drawn this far outside 0 and 1, clear of the inputs


def plot_trajectory(trajectory: pd.DataFrame, responses: ArrayLike | None = None) -> Figure:
    """Draw a filter's beliefs over trials, with a panel for each level and the highest at the top.

    Parameters
    ----------
    trajectory
        A table from `Filter.run`.
    responses
        One for each trial, to draw beside the inputs.

    Returns
    -------
    Figure
        Each level from the second up has its mean, with a band of one SD either side. The bottom panel has the
        inputs and their predictions.
    """
    figure = new_figure(9, 5.5)
    draw_trajectory(figure, trajectory, responses)
    return figure


def draw_trajectory(figure: FigureBase, trajectory: pd.DataFrame, responses: ArrayLike | None = None) -> None:
    """Draw the panels of `plot_trajectory` in an empty figure or subfigure."""
    trials = np.arange(1, len(trajectory) + 1)
    # From the highest down to the second. There cannot be more levels than columns.
    levels = [level for level in range(len(trajectory.columns), 1, -1) if f"sigma{level}" in trajectory]
    *level_axes, input_axes = figure.subplots(len(levels) + 1, sharex=True, squeeze=False)[:, 0]
    is_binary = "sigma1" not in trajectory

    for axes, level in zip(level_axes, levels, strict=True):
        meaning = "Tendency" if is_binary and level == 2 else "Volatility"
        mean = trajectory[f"mu{level}"]
        sd = np.sqrt(trajectory[f"sigma{level}"])
        axes.plot(trials, mean, color=BLUE)
        axes.fill_between(trials, mean - sd, mean + sd, color=BLUE, alpha=0.15, linewidth=0)
        tidy(axes, y_label=f"{meaning}, μ{level}")

    input_axes.scatter(trials, trajectory["input"], s=4, color=GREY, label="input")
    if responses is not None:
        heights = responses
        if is_binary:
            heights = (1 + 2 * _RESPONSE_OFFSET) * np.asarray(responses, dtype=float) - _RESPONSE_OFFSET
        input_axes.scatter(trials, heights, s=8, marker="|", color=ORANGE, label="response")
    input_axes.plot(trials, trajectory["prediction"], color=BLUE, label="prediction")
    input_axes.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 0.98), frameon=False)
    tidy(input_axes, "Trial", "Input and prediction")

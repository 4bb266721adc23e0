"""Figures of adaptation, learning, switch and lag curves.

Throughout, `curves` is a table of curves, as described in `analysis.behaviour.curves`.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.behaviour.curves import LAG_CURVES, MIN_TRIALS, PEOPLE, by_level, thin_levels
from analysis.report.style import BLACK, colour_of, draw_mean, draw_reference_line, line_style, panels, tidy

MAIN_CURVES = ("adaptation", "learning", "switch")
_AXIS_LABELS = {
    "adaptation": ("Trial after the reversal", "Share of best choices"),
    "learning": ("Trial of the game", "Share of best choices"),
    "episode": ("Episode", "Share of best choices"),
    "switch": ("Reward received", "Share of switches"),
    "reward lags": ("Trials back", "Weight (log odds)"),
    "choice lags": ("Trials back", "Weight (log odds)"),
}
_MARK_HEIGHT = 0.98  # of the marks of a difference, just under the top of an axis of shares


class Line(NamedTuple):
    """One curve of the people or of a model, ready to be drawn.

    Attributes
    ----------
    label
        Its name in a legend.
    levels
        Its heights, with a row per participant and a column per level.
    thin
        The levels that rest on too few trials to be trusted.
    """

    label: str
    levels: pd.DataFrame
    thin: list[float]


def line_of(curves: pd.DataFrame, source: str, curve: str, label: str = "") -> Line:
    """Pick one source's curve out of a table of curves. Without a `label`, the line is named after its source."""
    rows = curves[(curves["source"] == source) & (curves["curve"] == curve)]
    return Line(
        label=label or source,
        levels=by_level(rows, source, curve),
        thin=thin_levels(rows, source, curve) if "n_trials" in rows else [],
    )


def axis_labels(curve: str) -> tuple[str, str]:
    """The labels of x and y for a curve. One such as "adaptation, type 1" has those of "adaptation"."""
    return _AXIS_LABELS[curve.split(",")[0]]


def available_curves(curves: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those of the `names` that occur in a table of curves, in the order given."""
    present = set(curves["curve"].unique())
    return [name for name in names if name in present]


def thin_caption(curves: pd.DataFrame) -> str:
    """A sentence to add to a caption, to explain hollow points; empty if these curves have none."""
    n_trials = curves.groupby(["source", "curve", "x"])["n_trials"].sum()
    if (n_trials < MIN_TRIALS).any():
        return f" A hollow point rests on fewer than {MIN_TRIALS} trials in all, and is not tested."
    return ""


def draw_lines(axes: Axes, curve: str, lines: Sequence[Line], chance: float | None, title: str = "") -> None:
    """Draw a panel of one kind of curve, with each line's mean and standard error.

    The people's line is black, and so is a line that stands alone. Thin levels are drawn as hollow points.

    Parameters
    ----------
    axes
        The panel to draw on.
    curve
        The curve's name, which decides the labels and limits of the axes.
    lines
        What to draw.
    chance
        The accuracy of guessing, to mark on a curve of accuracy; or None.
    title
        The panel's title.
    """
    coloured = [line.label for line in lines if line.label != PEOPLE and len(lines) > 1]
    for label, levels, thin in lines:
        colour, dash = line_style(coloured.index(label)) if label in coloured else (BLACK, "-")
        is_thin = np.tile(levels.columns.isin(thin), (len(levels), 1))
        draw_mean(axes, levels.mask(is_thin), label, colour, dash)
        if thin:
            axes.plot(thin, levels[thin].mean(), "o", color=colour, markerfacecolor="none", markersize=4)
    _finish_panel(axes, curve, chance, title)


def overlay_figure(
    curves: pd.DataFrame,
    sources: Sequence[str],
    chance: float | None = None,
    names: Sequence[str] = MAIN_CURVES,
) -> Figure:
    """Draw a panel for each curve, with a line for each source.

    Parameters
    ----------
    curves
        A table of curves.
    sources
        Whose lines to draw, such as `PEOPLE` and the names of models.
    chance
        The accuracy of guessing, to mark on curves of accuracy; or None.
    names
        The curves to draw. Any that the table lacks is skipped.
    """
    names = available_curves(curves, names)
    height = 3.5 if len(names) < 3 else 2.6
    figure, all_axes = panels(max(len(names), 1), columns=max(len(names), 2), height=height)
    for axes, name in zip(all_axes, names, strict=False):
        title = name.capitalize() if name in LAG_CURVES else f"{name.title()} curve"
        lines = [line_of(curves, source, name) for source in sources]
        draw_lines(axes, name, lines, chance, title)
    if len(sources) > 1:
        add_legend(figure, all_axes[0])
    return figure


def add_legend(figure: Figure, axes: Axes) -> None:
    """Put one panel's legend above the whole figure, where it hides nothing."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles, labels, frameon=False, loc="outside upper center", ncols=min(len(labels), 6), fontsize=9
    )


def draw_pair(axes: Axes, people: Line, model: Line, colour: str, geometric: bool = False) -> None:
    """Draw the people's mean with its band, and a model's mean as a dashed line of the same colour.

    Both leave out the people's thin levels. If `geometric`, the means are taken over logarithms.
    """
    sound_levels = people.levels.columns.difference(people.thin)
    draw_mean(axes, people.levels[sound_levels], people.label, colour, geometric=geometric)
    model_heights = model.levels.reindex(columns=sound_levels)
    model_means = np.exp(np.log(model_heights).mean()) if geometric else model_heights.mean()
    axes.plot(sound_levels, model_means, color=colour, linestyle="--", linewidth=1.3)


def add_pair_legend(figure: Figure, model: str) -> None:
    """Add a legend for lines from `draw_pair`: solid for the people, and dashed for the model named."""
    handles = [Line2D([], [], color=BLACK, linestyle=dash, linewidth=1.3) for dash in ("-", "--")]
    figure.legend(handles, [PEOPLE, model], frameon=False, loc="outside upper center", ncols=2, fontsize=9)


def split_curves_figure(
    lines: Mapping[str, Sequence[tuple[Line, Line]]], chance: float | None, legend_title: str
) -> Figure:
    """Draw the people against one model, with a panel for each curve and a colour for each group or condition.

    Parameters
    ----------
    lines
        By the name of the curve, a pair for each group or condition: the people's line, and then the model's.
    chance
        The accuracy of guessing, to mark on curves of accuracy; or None.
    legend_title
        What the colours stand for, such as "group".
    """
    figure, all_axes = panels(len(lines), columns=2, height=2.9)
    for axes, (curve, pairs) in zip(all_axes, lines.items(), strict=True):
        for position, (people, model) in enumerate(pairs):
            draw_pair(axes, people, model, colour_of(position))
        _finish_panel(axes, curve, chance, f"{curve.title()} curve")
    all_axes[-1].legend(frameon=False, title=legend_title, fontsize=9, title_fontsize=9)
    add_pair_legend(figure, model.label)
    return figure


def by_model_figure(
    curves: pd.DataFrame, curve: str, models: Sequence[str], points: pd.DataFrame, alpha: float
) -> Figure:
    """Draw one curve in a panel for each model, over the people's, with a mark at each level where the two differ.

    Parameters
    ----------
    curves
        A table of the people's curves and the models'.
    curve
        The name of the one to draw.
    models
        The models' names, in the order of their panels.
    points
        The tests at each level, from `Falsification.points`. If it is empty, nothing is marked.
    alpha
        The corrected p-value under which a level is marked.
    """
    figure, all_axes = panels(len(models), columns=5, height=1.9, share=True)
    curves = curves[curves["curve"] == curve]
    people = line_of(curves, PEOPLE, curve)
    for axes, model in zip(all_axes, models, strict=True):
        draw_lines(axes, curve, [people, line_of(curves, model, curve)], chance=None)
        if not points.empty:
            differs = (points["model"] == model) & (points["curve"] == curve) & (points["p_holm"] < alpha)
            marked = points["x"][differs]
            axes.plot(marked, [_MARK_HEIGHT] * len(marked), "v", color=BLACK, markersize=3)
        tidy(axes, title=model)
    x_label, y_label = axis_labels(curve)
    figure.supxlabel(x_label, fontsize=10)
    figure.supylabel(y_label, fontsize=10)
    return figure


def _finish_panel(axes: Axes, curve: str, chance: float | None, title: str) -> None:
    """Give a panel the limits, the reference line and the labels that suit its curve."""
    if curve in LAG_CURVES:
        draw_reference_line(axes, 0)
    else:
        axes.set_ylim(-0.02, 1.02)
        if chance and curve != "switch":
            draw_reference_line(axes, chance)
    tidy(axes, *axis_labels(curve), title)

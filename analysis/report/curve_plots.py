"""Figures of curves."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.behaviour.curves import LAG_CURVES, MIN_TRIALS, PEOPLE, by_level, thin_levels
from analysis.report.style import BLACK, colour_of, draw_chance, draw_mean, line_style, panels, tidy

MAIN_CURVES = ("adaptation", "learning", "switch")
THIN_CAPTION = f" A hollow point rests on fewer than {MIN_TRIALS} trials in all, and is not tested."
_AXES = {
    "adaptation": ("Trial after the reversal", "Share of best choices"),
    "learning": ("Trial of the game", "Share of best choices"),
    "episode": ("Episode", "Share of best choices"),
    "switch": ("Reward received", "Share of switches"),
    "reward lags": ("Trials back", "Weight (log odds)"),
    "choice lags": ("Trials back", "Weight (log odds)"),
}


class Line(NamedTuple):
    label: str
    levels: pd.DataFrame  # participants by levels
    thin: list[float]


def line_of(curves: pd.DataFrame, source: str, curve: str, label: str = "") -> Line:
    own = curves[(curves["source"] == source) & (curves["curve"] == curve)]
    return Line(
        label or source,
        by_level(own, source, curve),
        thin_levels(own, source, curve) if "n_trials" in own else [],
    )


def axis_labels(curve: str) -> tuple[str, str]:
    return _AXES[curve.split(",")[0]]


def available(curves: pd.DataFrame, names: Sequence[str]) -> list[str]:
    present = set(curves["curve"].unique())
    return [name for name in names if name in present]


def thin_caption(curves: pd.DataFrame) -> str:
    return THIN_CAPTION * bool(
        (curves.groupby(["source", "curve", "x"])["n_trials"].sum() < MIN_TRIALS).any()
    )


def draw_lines(axes: Axes, curve: str, lines: Sequence[Line], chance: float | None, title: str = "") -> None:
    """People are black, and so is a line that stands alone."""
    coloured = [line.label for line in lines if line.label != PEOPLE and len(lines) > 1]
    for label, levels, thin in lines:
        colour, dash = line_style(coloured.index(label)) if label in coloured else (BLACK, "-")
        draw_mean(
            axes, levels.mask(np.tile(levels.columns.isin(thin), (len(levels), 1))), label, colour, dash
        )
        if thin:
            axes.plot(thin, levels[thin].mean(), "o", color=colour, markerfacecolor="none", markersize=4)
    if curve in LAG_CURVES:
        draw_chance(axes, 0)
    else:
        axes.set_ylim(-0.02, 1.02)
        if chance and curve != "switch":
            draw_chance(axes, chance)
    tidy(axes, *axis_labels(curve), title)


def overlay(
    curves: pd.DataFrame,
    sources: Sequence[str],
    chance: float | None = None,
    names: Sequence[str] = MAIN_CURVES,
) -> Figure:
    """A panel for each of these curves that there is, with a line for each source."""
    names = available(curves, names)
    figure, all_axes = panels(
        max(len(names), 1), columns=max(len(names), 2), height=3.5 if len(names) < 3 else 2.6
    )
    for axes, name in zip(all_axes, names, strict=False):
        title = name.capitalize() if name in LAG_CURVES else f"{name.title()} curve"
        draw_lines(axes, name, [line_of(curves, source, name) for source in sources], chance, title)
    if len(sources) > 1:
        add_legend(figure, all_axes[0])
    return figure


def add_legend(figure: Figure, axes: Axes) -> None:
    """That of one panel, in a row above them all, where it hides nothing."""
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(
        handles, labels, frameon=False, loc="outside upper center", ncols=min(len(labels), 6), fontsize=9
    )


def draw_pair(axes: Axes, people: Line, model: Line, colour: str, geometric: bool = False) -> None:
    """The people's mean with its band, and the model's as a dashed line of the same colour."""
    sound = people.levels.columns.difference(people.thin)
    draw_mean(axes, people.levels[sound], people.label, colour, geometric=geometric)
    levels = model.levels.reindex(columns=sound)
    means = np.exp(np.log(levels).mean()) if geometric else levels.mean()
    axes.plot(sound, means, color=colour, linestyle="--", linewidth=1.3)


def add_pair_legend(figure: Figure, model: str) -> None:
    """What the two kinds of line from `draw_pair` stand for."""
    handles = [Line2D([], [], color=BLACK, linestyle=dash, linewidth=1.3) for dash in ("-", "--")]
    figure.legend(handles, [PEOPLE, model], frameon=False, loc="outside upper center", ncols=2, fontsize=9)


def split_curves(
    lines: Mapping[str, Sequence[tuple[Line, Line]]], chance: float | None, legend_title: str
) -> Figure:
    """A panel for each curve, and in it a colour for each pair of the people's line and a model's."""
    figure, all_axes = panels(len(lines), columns=2, height=2.9)
    for axes, (curve, pairs) in zip(all_axes, lines.items(), strict=True):
        for position, (people, model) in enumerate(pairs):
            draw_pair(axes, people, model, colour_of(position))
        draw_lines(axes, curve, [], chance, f"{curve.title()} curve")
    all_axes[-1].legend(frameon=False, title=legend_title, fontsize=9, title_fontsize=9)
    add_pair_legend(figure, model.label)
    return figure


def small_multiples(
    curves: pd.DataFrame, curve: str, models: Sequence[str], points: pd.DataFrame, alpha: float
) -> Figure:
    """A panel for each model over the people, with a mark where the two differ."""
    figure, all_axes = panels(len(models), columns=5, height=1.9, share=True)
    curves = curves[curves["curve"] == curve]
    people = line_of(curves, PEOPLE, curve)
    for axes, model in zip(all_axes, models, strict=True):
        draw_lines(axes, curve, [people, line_of(curves, model, curve)], None)
        if not points.empty:
            marked = points["x"][
                (points["model"] == model) & (points["curve"] == curve) & (points["p_holm"] < alpha)
            ]
            axes.plot(marked, [0.98] * len(marked), "v", color=BLACK, markersize=3)
        tidy(axes, title=model)
    x_label, y_label = axis_labels(curve)
    figure.supxlabel(x_label, fontsize=10)
    figure.supylabel(y_label, fontsize=10)
    return figure

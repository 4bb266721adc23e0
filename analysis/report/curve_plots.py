"""Figures of adaptation and switch curves."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.behaviour.curves import PEOPLE, by_level
from analysis.report.style import BLACK, draw_chance, draw_mean, line_style, panels, tidy

_AXES = {
    "adaptation": ("Trial after the reversal", "Share of best choices"),
    "episode": ("Episode", "Share of best choices"),
    "switch": ("Reward received", "Share of switches"),
}
Line = tuple[str, pd.DataFrame]  # a label, and participants by levels


def axis_labels(curve: str) -> tuple[str, str]:
    return _AXES[curve.split(",")[0]]


def available(curves: pd.DataFrame, names: Sequence[str]) -> list[str]:
    present = set(curves["curve"].unique())
    return [name for name in names if name in present]


def draw_lines(axes: Axes, curve: str, lines: Sequence[Line], n_options: int | None, title: str = "") -> None:
    """People are black, and so is a line that stands alone."""
    coloured = [label for label, _ in lines if label != PEOPLE and len(lines) > 1]
    for label, levels in lines:
        draw_mean(
            axes, levels, label, *(line_style(coloured.index(label)) if label in coloured else (BLACK, "-"))
        )
    if n_options and curve != "switch":
        draw_chance(axes, 1 / n_options)
    axes.set_ylim(-0.02, 1.02)
    tidy(axes, *axis_labels(curve), title)


def overlay(curves: pd.DataFrame, sources: Sequence[str], n_options: int | None = None) -> Figure:
    """The adaptation and switch curves, with a line for each source."""
    names = available(curves, ("adaptation", "switch"))
    figure, all_axes = panels(len(names), columns=2, height=3.5)
    for axes, name in zip(all_axes, names, strict=True):
        draw_lines(
            axes, name, [(s, by_level(curves, s, name)) for s in sources], n_options, f"{name.title()} curve"
        )
    if len(sources) > 1:
        all_axes[-1].legend(frameon=False)
    return figure


def small_multiples(
    curves: pd.DataFrame, curve: str, models: Sequence[str], points: pd.DataFrame, alpha: float
) -> Figure:
    """A panel for each model over the people, with a mark where the two differ."""
    figure, all_axes = panels(len(models), columns=5, height=1.9, share=True)
    people = by_level(curves, PEOPLE, curve)
    for axes, model in zip(all_axes, models, strict=True):
        draw_lines(axes, curve, [(PEOPLE, people), (model, by_level(curves, model, curve))], None)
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

"""What the people did."""

import pandas as pd
from matplotlib.figure import Figure

from analysis.behaviour.curves import PEOPLE, by_level
from analysis.behaviour.effects import behavioural_effects, curves_by_prime
from analysis.inquiry import Inquiry
from analysis.report.curve_plots import available, draw_lines, overlay
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import panels

_BREAKDOWNS = {
    "By half of the session": ("adaptation, first half", "adaptation, second half"),
    "By type of reversal": ("adaptation, type 1", "adaptation, type 2", "adaptation, type 3"),
    "By episode": ("episode",),
}


def behaviour_section(inquiry: Inquiry) -> Section:
    curves, n_options = inquiry.curves[inquiry.curves["source"] == PEOPLE], inquiry.dataset.design.n_options
    if curves.empty:
        return Section("Behaviour", [])
    is_several = len(inquiry.included.participants) > 1
    caption = "Means over participants, ± one standard error. " * is_several + "A dotted line is chance."
    blocks: list[Block] = [Chart("behaviour", overlay(curves, [PEOPLE], n_options), caption)]
    if available(curves, ["adaptation"]):
        kinds = (
            " After type 1 the best option has become the worst; after type 2, the middle one; "
            "after type 3, it stays."
        )
        caption = "Accuracy, broken down." + kinds * bool(available(curves, ["adaptation, type 1"]))
        blocks.append(Chart("accuracy", _breakdowns(curves, n_options), caption))
    else:
        blocks.append(
            "These data show no reversal of the best option (column best), so there is no adaptation curve."
        )
    if len(primed := curves_by_prime(inquiry.included)):
        figure = overlay(primed, list(primed["source"].unique()), n_options)
        blocks.append(Chart("primes", figure, "The main trials, by the prime that came before them."))
    effects = behavioural_effects(curves, primed).dropna(axis=1, how="all")
    caption = "Paired t-tests across participants; d is the standardised effect."
    blocks.append(Sheet("effects", effects, caption if is_several else "One participant allows no test."))
    return Section("Behaviour", blocks)


def _breakdowns(curves: pd.DataFrame, n_options: int) -> Figure:
    present = {title: found for title, names in _BREAKDOWNS.items() if (found := available(curves, names))}
    figure, all_axes = panels(len(present), columns=len(present))
    for axes, (title, names) in zip(all_axes, present.items(), strict=True):
        lines = [(name.split(", ")[-1], by_level(curves, PEOPLE, name)) for name in names]
        draw_lines(axes, names[0], lines, n_options, title)
        if len(lines) > 1:
            axes.legend(frameon=False, loc="lower right")
    return figure

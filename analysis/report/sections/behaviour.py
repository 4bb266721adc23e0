"""What the people did."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from analysis.behaviour.curves import LAG_CURVES, PEOPLE
from analysis.behaviour.effects import behavioural_effects, curves_by_prime
from analysis.pipeline import Results
from analysis.report.curve_plots import MAIN_CURVES, available, draw_lines, line_of, overlay, thin_caption
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import panels

_BREAKDOWNS = {
    "By half of the session": ("adaptation, first half", "adaptation, second half"),
    "By type of reversal": ("adaptation, type 1", "adaptation, type 2", "adaptation, type 3"),
    "By episode": ("episode",),
}


def behaviour_section(results: Results) -> Section:
    curves, chance = results.curves[results.curves["source"] == PEOPLE], results.curve_maker.chance
    if curves.empty:
        return Section("Behaviour", [])
    is_several = len(results.included.participants) > 1
    caption = (
        "Means over participants, ± one standard error. " * is_several
        + "A dotted line is chance among the offers."
    )
    blocks: list[Block] = [
        Chart(
            "behaviour",
            overlay(curves, [PEOPLE], chance),
            caption + thin_caption(curves[curves["curve"].isin(MAIN_CURVES)]),
        )
    ]
    if available(curves, ["adaptation"]):
        kinds = (
            " After type 1 the best option has become the worst; after type 2, the middle one; "
            "after type 3, it stays."
        )
        caption = "Accuracy, broken down." + kinds * bool(available(curves, ["adaptation, type 1"]))
        blocks.append(Chart("accuracy", _breakdowns(curves, chance), caption + thin_caption(curves)))
    elif available(curves, ["learning"]):
        inferred = (
            " These data do not name the best option, so it is the one on "
            "offer that paid most over the whole game."
        )
        is_inferred = bool((results.included.table["best"] == "").all())
        blocks.append(
            "No reversal is marked in these data, so learning curves stand in for adaptation curves."
            + inferred * is_inferred
        )
        if by_set := [name for name in curves["curve"].unique() if name.startswith("learning, ")]:
            figure = _breakdowns(curves, None, {"By set": by_set})
            blocks.append(Chart("accuracy", figure, "Learning, by set." + thin_caption(curves)))
    else:
        blocks.append(
            "These data say neither which option was the best (column best) nor what each would have paid, "
            "so there is no adaptation or learning curve."
        )
    if available(curves, LAG_CURVES):
        caption = (
            "The logistic regression of choice on the game's past rewards and choices. A reward's "
            "weight is that of the "
            "highest reward against a middling one."
        )
        blocks.append(Chart("lags", overlay(curves, [PEOPLE], names=LAG_CURVES), caption))
    if len(primed := curves_by_prime(results.included)):
        figure = overlay(primed, list(primed["source"].unique()), chance)
        blocks.append(Chart("primes", figure, "The main trials, by the prime that came before them."))
    effects = behavioural_effects(curves, primed).dropna(axis=1, how="all")
    caption = "Paired t-tests across participants; d is the standardised effect."
    blocks.append(Sheet("effects", effects, caption if is_several else "One participant allows no test."))
    return Section("Behaviour", blocks)


def _breakdowns(
    curves: pd.DataFrame, chance: float | None, kinds: Mapping[str, Sequence[str]] = _BREAKDOWNS
) -> Figure:
    present = {title: found for title, names in kinds.items() if (found := available(curves, names))}
    figure, all_axes = panels(len(present), columns=max(2, len(present)))
    for axes, (title, names) in zip(all_axes, present.items(), strict=True):
        lines = [line_of(curves, PEOPLE, name, name.split(", ", 1)[-1]) for name in names]
        draw_lines(axes, names[0], lines, chance, title)
        if len(lines) > 1:
            axes.legend(frameon=False, loc="lower right")
    return figure

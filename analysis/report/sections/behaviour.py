"""What the people did, beyond the curves on which the models are tested."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from analysis.behaviour.curves import PEOPLE
from analysis.behaviour.effects import behavioural_effects, curves_by_prime
from analysis.data.dataset import Dataset
from analysis.data.imputation import has_best_option
from analysis.pipeline import Results
from analysis.report.curve_plots import available_curves, draw_lines, line_of, overlay_figure, thin_caption
from analysis.report.document import Block, Chart, Section, Sheet
from analysis.report.style import panels

# By the title of each panel, the curves in it.
_ADAPTATION_BREAKDOWNS = {
    "By half of the game": ("adaptation, first half", "adaptation, second half"),
    "By type of reversal": ("adaptation, type 1", "adaptation, type 2", "adaptation, type 3"),
    "By episode": ("episode",),
}


def behaviour_section(results: Results) -> Section:
    """Build the section on the people's accuracy, and on the effects of practice, types of reversal and primes."""
    curves = results.curves[results.curves["source"] == PEOPLE]
    chance = results.curve_maker.chance
    if curves.empty:
        return Section("Behaviour", [])
    blocks: list[Block] = []
    if available_curves(curves, ["adaptation"]):
        blocks.append(_adaptation_chart(curves, chance))
    elif available_curves(curves, ["learning"]):
        blocks += _learning_blocks(curves, results.included)
    else:
        blocks.append(
            "These data say neither which option was the best (column best) nor what each would have paid, "
            "so there is no adaptation or learning curve."
        )

    primed = curves_by_prime(results.included)
    if len(primed):
        figure = overlay_figure(primed, list(primed["source"].unique()), chance)
        blocks.append(Chart("primes", figure, "The main trials, by the prime that came before them."))

    effects = behavioural_effects(curves, primed).dropna(axis=1, how="all")
    if len(results.included.participants) == 1:
        caption = "One participant allows no test."
    else:
        caption = "Paired t-tests across participants; d is the standardised effect."
    blocks.append(Sheet("effects", effects, caption))
    return Section("Behaviour", blocks)


def _adaptation_chart(curves: pd.DataFrame, chance: float | None) -> Chart:
    """The people's accuracy in a task with reversals, broken down in each way that their curves allow."""
    caption = "The people's accuracy, broken down."
    if available_curves(curves, ["adaptation, type 1"]):
        caption += (
            " After type 1 the best option has become the worst; after type 2, the middle one; "
            "after type 3, it stays."
        )
    drawn = [name for names in _ADAPTATION_BREAKDOWNS.values() for name in names]
    caption += thin_caption(curves[curves["curve"].isin(drawn)])
    return Chart("accuracy", _breakdown_figure(curves, chance, _ADAPTATION_BREAKDOWNS), caption)


def _learning_blocks(curves: pd.DataFrame, dataset: Dataset) -> list[Block]:
    """For a task without reversals: why it has learning curves, and a figure of them by set if there are any."""
    text = "No reversal is marked in these data, so learning curves stand in for adaptation curves."
    if not has_best_option(dataset):
        text += " The best option is not named, so it is the one on offer that paid most over the whole game."
    blocks: list[Block] = [text]
    by_set = [name for name in curves["curve"].unique() if name.startswith("learning, set ")]
    if by_set:
        figure = _breakdown_figure(curves, chance=None, breakdowns={"By set": by_set})
        caption = "The people's learning, by set." + thin_caption(curves[curves["curve"].isin(by_set)])
        blocks.append(Chart("accuracy", figure, caption))
    return blocks


def _breakdown_figure(
    curves: pd.DataFrame, chance: float | None, breakdowns: Mapping[str, Sequence[str]]
) -> Figure:
    """Draw the people's curves. `breakdowns` names those of each panel by its title; a panel with none is skipped."""
    shown = {}
    for title, names in breakdowns.items():
        if present := available_curves(curves, names):
            shown[title] = present
    figure, all_axes = panels(len(shown), columns=max(2, len(shown)), height=2.4)
    for axes, (title, names) in zip(all_axes, shown.items(), strict=True):
        lines = [line_of(curves, PEOPLE, name, label=name.split(", ", 1)[-1]) for name in names]
        draw_lines(axes, names[0], lines, chance, title)
        if len(lines) > 1:
            axes.legend(frameon=False, loc="lower right")
    return figure

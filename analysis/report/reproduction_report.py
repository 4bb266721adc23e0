"""The report of the reproduction: the sources' figures, drawn from our tables.

Plain figure numbers are those of the thesis (Sulem 2017), and the others those of the HGF poster of Mathys et al.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.behaviour.curves import PEOPLE
from analysis.behaviour.neig_insight import Insight
from analysis.data.design import Design
from analysis.engine.numerics import normal_density
from analysis.hgf.filtering import response_probability
from analysis.report.curve_plots import draw_lines, line_of, overlay_figure
from analysis.report.document import Block, Chart, Document, Section, Sheet
from analysis.report.hgf_plot import draw_trajectory
from analysis.report.sections.inside_neig import insight_figure
from analysis.report.style import BLACK, BLUE, GREY, line_style, new_figure, panels, tidy
from analysis.studies.reproduction.common import ReproductionSettings, Result


def reproduction_report(results: list[Result], bench: ReproductionSettings) -> Document:
    """Build the report of the simulations run on a `bench`: a table of their claims, and then each one's figures."""
    lead = [
        "The sources' simulations, redone and set beside the originals.",
        "The thesis's human data are not public. Where it reports people, simulated NEIG players stand in, with "
        "parameters picked by eye and not fitted: a match there is no evidence about people.",
    ]
    claims = pd.DataFrame(claim for result in results for claim in result.claims)
    sections = [_result_section(result) for result in results]
    subtitle = (
        f"Sulem (2017) and the HGF poster of Mathys et al.; {bench.n_players} simulated players, "
        f"{bench.n_hgf_fits:,} HGF fits, seed {bench.seed}"
    )
    summary = Section("Side by side", [Sheet("reproduction", claims, "Every comparison.")])
    return Document("Reproduction", subtitle, lead, [summary, *sections])


def _result_section(result: Result) -> Section:
    blocks: list[Block] = []
    for figure_name, arguments in result.data.items():
        blocks += _FIGURES[figure_name](*arguments)
    return Section(result.title, blocks)


def _figure_17(curves: pd.DataFrame) -> list[Block]:
    """The adaptation and switch curves of players with two options."""
    figure = overlay_figure(curves, [PEOPLE], chance=0.5)
    return [Chart("figure_17", figure, "Figure 17, with simulated NEIG players.")]


def _figures_20_34(insight: Insight, design: Design) -> list[Block]:
    """What NEIG learns of the rewards, and how fast."""
    return [Chart("figures_20_34", insight_figure(insight, design), "Figures 20 and 34.")]


def _figure_35(insight: Insight, design: Design) -> list[Block]:
    """What NEIG learns when it is fitted to an omniscient player."""
    caption = (
        "Figure 35. The player knows the distributions and the true rate of reversals, 1/26; beta is 12 "
        "and lapse 0.05."
    )
    return [Chart("figure_35", insight_figure(insight, design), caption)]


def _figures_28_31(curves_by_model: dict[str, pd.DataFrame]) -> list[Block]:
    """Adaptation after each type of reversal among three options, for the players of two models."""
    figure, all_axes = panels(2, columns=2, share=True)
    for axes, (model, curves) in zip(all_axes, curves_by_model.items(), strict=True):
        lines = [line_of(curves, PEOPLE, f"adaptation, type {kind}", f"type {kind}") for kind in (1, 2, 3)]
        draw_lines(axes, "adaptation", lines, chance=1 / 3, title=model)
    all_axes[-1].legend(frameon=False)
    return [Chart("figures_28_31", figure, "Figures 28 and 31, with simulated players.")]


def _figure_33(table: pd.DataFrame, n_practice: int, n_test: int) -> list[Block]:
    """How well each model plays, once its parameters are tuned."""
    caption = (
        f"Figure 33. Tuned on {n_practice} schedules, without lapses or a repetition bias, and scored on "
        f"{n_test} others."
    )
    return [Sheet("figure_33", table, caption)]


def _poster_2(series: pd.DataFrame) -> list[Block]:
    """The filter's means at levels 2 and 3, over the range that a particle filter gives on the same inputs."""
    figure, all_axes = panels(2, columns=2)
    for axes, level in zip(all_axes, (2, 3), strict=True):
        low = series[f"x{level}_low"]
        high = series[f"x{level}_high"]
        axes.fill_between(series.index, low, high, color=GREY, alpha=0.3, linewidth=0)
        axes.plot(series[f"mu{level}"], color=BLUE)
        tidy(axes, "Trial", f"Level {level}")
    caption = (
        "Poster figure 2, on the first series drawn from the filter's world†: its mean (blue) and a "
        "particle filter's range."
    )
    return [Chart("poster_2", figure, caption)]


def _poster_3_4(trajectories: dict[str, pd.DataFrame]) -> list[Block]:
    """Noise in perception (α) and in decision (ζ): their shapes, and then trajectories under them."""
    figure, (density_axes, response_axes) = panels(2, columns=2)
    inputs = np.linspace(-1, 2, 1200)
    predictions = np.linspace(0.001, 0.999, 400)
    for position, noise in enumerate((0.001, 0.1)):
        colour, dash = line_style(position)
        densities = [(normal_density(u, 0, noise) + normal_density(u, 1, noise)) / 2 for u in inputs]
        density_axes.plot(inputs, densities, dash, color=colour, label=f"α = {noise}")
    for position, zeta in enumerate((64, 6, 1, 0.5)):
        colour, dash = line_style(position)
        probabilities = response_probability(predictions, zeta)
        response_axes.plot(predictions, probabilities, dash, color=colour, label=f"ζ = {zeta}")
    density_axes.legend(frameon=False)
    response_axes.legend(frameon=False)
    tidy(density_axes, "Input", "Density")
    tidy(response_axes, "Prediction", "P(response = 1)")
    caption = "Poster figure 4, on a stable, volatile, stable series†."
    return [
        Chart("poster_3", figure, "Poster figure 3."),
        _trajectories_chart("poster_4", trajectories, caption),
    ]


def _poster_5(fits: pd.DataFrame, truth: dict[str, float]) -> list[Block]:
    """A histogram of each parameter's estimates over many simulated fits, with its true value."""
    figure, all_axes = panels(len(truth), columns=4, height=2.5)
    for axes, (name, true) in zip(all_axes, truth.items(), strict=True):
        # A few wild estimates would squeeze the rest into one bar.
        low, high = fits[name].quantile([0.002, 0.998])
        axes.hist(fits[name].clip(low, high), bins=40, color=BLUE)
        axes.axvline(true, color=BLACK, linestyle="--")
        tidy(axes, name, "Fits" if axes is all_axes[0] else "")
    caption = (
        "Poster figure 5: 640 decisions at ω = −2.5† and ln ϑ = −6†. Dashes mark the truth. The likelihood is flat "
        "for small α, so its estimate leans on the prior, as does that of ϑ, whose prior is centred on the truth."
    )
    return [Chart("poster_5", figure, caption), Sheet("poster_5", fits, "Every fit.", shown=False)]


def _poster_6(table: pd.DataFrame, trajectories: dict[str, pd.DataFrame]) -> list[Block]:
    """The filter fitted to people: two of their trajectories, and a table of everyone's fits."""
    caption = (
        f"Each person's MAP fit. {table['log_evidence'].isna().sum()} of {len(table)} have no evidence: their "
        "best fit lies beside a cliff in the likelihood, where the filter turns unstable."
    )
    chart = _trajectories_chart(
        "poster_6", trajectories, "Poster figure 6, for the first two people of the table given."
    )
    return [chart, Sheet("poster_6", table, caption, folded=True)]


def _trajectories_chart(name: str, trajectories: dict[str, pd.DataFrame], caption: str) -> Chart:
    """Up to two trajectories side by side. They are given by title, and each has a column `response`."""
    figure = new_figure(height=5.5)
    halves = figure.subfigures(1, 2, squeeze=False)[0]
    for half, (title, trajectory) in zip(halves, trajectories.items(), strict=False):
        draw_trajectory(half, trajectory, trajectory["response"])
        half.suptitle(title, fontsize=10)
    return Chart(name, figure, caption)


# By its key in `Result.data`, the function that draws a figure from the values stored there.
_FIGURES: dict[str, Callable[..., list[Block]]] = {
    "17": _figure_17,
    "20, 34": _figures_20_34,
    "35": _figure_35,
    "28, 31": _figures_28_31,
    "33": _figure_33,
    "poster 2": _poster_2,
    "poster 3, 4": _poster_3_4,
    "poster 5": _poster_5,
    "poster 6": _poster_6,
}

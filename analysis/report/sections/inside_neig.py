"""What NEIG, as fitted, made of the rewards."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from analysis.behaviour.neig_insight import Insight, trace_neig_learning
from analysis.data.design import Design
from analysis.pipeline import Results
from analysis.report.document import Chart, Section, Sheet
from analysis.report.style import BLUE, VERMILION, draw_mean, draw_reference_line, panels, tidy

_NEIG_MODELS = ("neig", "neig_argmax")
_MAX_TRIALS_SHOWN = 200


def neig_section(results: Results) -> Section:
    """Build the section on what the best-ranked NEIG learned, and how fast. It is empty if no NEIG was fitted."""
    ranked_neigs = [
        name for name in results.comparison.models if results.candidates[name].model in _NEIG_MODELS
    ]
    if not ranked_neigs:
        return Section("Inside NEIG", [])
    name = ranked_neigs[0]
    cohort = results.included.trials
    estimates = results.estimates(name)
    cases = [(estimates[participant], trials) for participant, trials in cohort.items()]
    insight = trace_neig_learning(results.candidates[name], cases, results.fitter.workers)

    text = (
        f"As {name} reads them, {insight.exploitation.mean():.0%} of the choices exploit the option believed best. "
        f"The informational value comes within 5 points of its final form after {insight.trials_to(0.05)} trials, "
        f"and within 2 after {insight.trials_to(0.02)}. This describes the model, whether or not it fits best."
    )
    caption = (
        "What was learned by the end of the first game, and how fast. "
        "Thin lines are the true distributions, if known."
    )
    chart = Chart("inside_neig", insight_figure(insight, results.dataset.design), caption)
    table = pd.DataFrame({"participant": list(cohort), "exploitation": insight.exploitation})
    table["trials_to_within_5%"] = (insight.distance <= 0.05).argmax(axis=1) + 1
    sheet = Sheet("inside_neig", table, "Each participant.", shown=False)
    return Section("Inside NEIG", [text, chart, sheet])


def insight_figure(insight: Insight, design: Design) -> Figure:
    """Draw NEIG's learned distributions, the informational value of each reward, and how fast that value settled.

    Each is the mean over participants. The `design` gives the possible rewards and, if known, the true distributions.
    """
    figure, (learned_axes, value_axes, distance_axes) = panels(3, columns=3, height=2.4)
    grid = design.rewards.grid
    truth = design.distributions  # (option, grid point), best first
    draw_mean(learned_axes, pd.DataFrame(insight.high, columns=grid), "best option", BLUE)
    draw_mean(learned_axes, pd.DataFrame(insight.low, columns=grid), "the others", VERMILION, "--")
    if len(truth):
        learned_axes.plot(grid, truth[0], color=BLUE, linewidth=0.5)
        learned_axes.plot(grid, truth[1:].mean(axis=0), color=VERMILION, linewidth=0.5)
    _, top = learned_axes.get_ylim()
    learned_axes.set_ylim(0, 1.3 * top)  # leaves room for the legend
    learned_axes.legend(frameon=False, ncols=2, fontsize=8, loc="upper center")
    tidy(learned_axes, "Reward", "Probability", "Learned distributions")

    draw_mean(value_axes, pd.DataFrame(insight.informational_value, columns=grid), label="")
    draw_reference_line(value_axes, 0.5)
    value_axes.set_ylim(0, 1)
    tidy(value_axes, "Reward", "high / (high + low)", "Informational value")

    distance = insight.distance[:, :_MAX_TRIALS_SHOWN]
    trials = np.arange(1, distance.shape[1] + 1)
    draw_mean(distance_axes, pd.DataFrame(distance, columns=trials), label="")
    distance_axes.set_ylim(bottom=0)
    tidy(distance_axes, "Trial", "Distance to the final value", "Convergence")
    return figure
